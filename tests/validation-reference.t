#!/usr/bin/env python3
"""The exhaustive scan against detray's traces, and validation on real detectors."""
import itertools
import os
import sys

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from detectors import near, output, validate
from tap import data, main, read_csv, test, write_csv

DETRAY = ("toy", "telescope", "wire-chamber")
LISTS = ("data/odd/surfaces.csv.gz", "data/trackml/detectors.csv.gz")


def by_track(rows):
    return {track: list(group) for track, group in itertools.groupby(rows, lambda row: row["track_id"])}


@test
def the_scan_has_the_crossings_of_detrays_traces():
    for name, tracks in itertools.product(DETRAY, ("ray", "helix_pt0.5", "helix_pt10")):
        def reference(part):
            return data(f"reference/detray/{name}/{tracks}_{part}.csv.gz")
        validate("navigation", data(f"data/detray/{name}"), events__path=reference("tracks"),
                 validate__write_scan="true")
        ours = by_track(output("ray_scan" if tracks == "ray" else "helix_scan"))
        theirs = by_track(read_csv(reference("trace")))
        trusted = [row["track_id"] for row in read_csv(reference("summary")) if row["trusted"] == "1"]
        assert len(trusted) > 480
        # detray counts 0.001 mm from a surface as on it, and its steps err too.
        tolerance = 1e-8 if tracks == "ray" else 2e-3
        for track in trusted:
            near(*([float(row[key]) for row in rows[track] for key in ("surface", "path", "x", "y", "z", "l0", "l1")]
                   for rows in (ours, theirs)), tolerance)


@test
def the_scan_has_detrays_material_sums():
    for name in (*DETRAY, "toy-maps"):
        validate("material", data(f"data/detray/{name}"), validate__write_scan="true",
                 events__path=data(f"reference/detray/{name}/material_tracks.csv.gz"))
        theirs = read_csv(data(f"reference/detray/{name}/material_sums.csv.gz"))
        near(*([float(row[key]) for row in rows for key in ("sX0", "sL0", "tX0", "tL0")]
               for rows in (output("material_scan"), theirs)), 1e-9)


@test
def real_detectors_have_no_findings():
    for name in (*(f"data/detray/{name}" for name in (*DETRAY, "toy-maps")), *LISTS):
        validate("detector", data(name))
        assert not output("findings"), name


@test
def a_track_that_runs_along_a_wire_in_a_skew_field_crosses_it(backend):
    write_csv("along.csv", "x,y,z,px,py,pz,q", [(-315.601001, 396.605413, 54.644559, -0.04757732, -0.02565488, -0.95772928, -1)])
    validate("navigation", data("data/detray/wire-chamber"), backend=backend, events__path="along.csv",
             field__bx=1, field__by=1, field__bz=1, validate__write_scan="true")
    assert output("helix_scan")[0]["surface"] == "64" and not output("findings") and not output("near_edge")


@test
def navigation_passes_on_the_surface_lists_with_100000_tracks(backend):
    for name in LISTS:
        validate("navigation", data(name), backend=backend, events__count=100000)
        assert not output("findings") and len(output("near_edge")) < 100, name


main()
