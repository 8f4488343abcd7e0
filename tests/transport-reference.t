#!/usr/bin/env python3
"""Navigation, material and covariances against detray's numbers."""
import math
import os
import sys

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from tap import data, main, read_csv, test
from transport import as_events, by_track, numbers, position, same_bytes_in_packs, sequence, table, transport

HELICES = ["helix_pt0.5", "helix_pt1", "helix_pt10"]


def world(detector):
    return {"detector.path": data(f"data/detray/{detector}")}


def path(detector, name):
    return data(f"reference/detray/{detector}/{name}.csv.gz")


def reference(detector, name):
    return numbers(read_csv(path(detector, name)))


def at_least(share, flags, what):
    flags = list(flags)
    print(f"# {what}: {sum(flags)} of {len(flags)}")
    assert flags and sum(flags) >= share * len(flags), what


def same_place(ours, theirs):
    near = all(abs(math.remainder(ours[name] - theirs[name], 2 * math.pi)) < 0.01
               for name in ("l0", "l1"))
    return (near and math.dist(position(ours), position(theirs)) < 0.01
            and abs(ours["path"] - theirs["path"]) < 0.01
            and all(ours[name] == theirs[name] for name in ("step", "volume", "type")))


def compare_traces(detector, name, event, sequences, places):
    ours, theirs = by_track(table("crossings", event)), by_track(reference(detector, f"{name}_trace"))
    summary = reference(detector, f"{name}_summary")
    trusted = [int(row["track_id"]) for row in summary if row["trusted"]]
    equal = [i for i in trusted if sequence(ours[i]) == sequence(theirs[i])]
    at_least(sequences, (i in equal for i in trusted), f"{detector} {name} sequences")
    at_least(places, (same_place(*pair) for i in equal for pair in zip(ours[i], theirs[i])),
             f"{detector} {name} places")
    assert all(row["finished"] for row in table("summary", event))
    if len(trusted) < len(summary):
        for i, rows in by_track(reference(detector, f"{name}_exhaustive")).items():
            assert sequence(ours[i]) == sequence(rows), (name, i)


def navigation(backend, precision, ray_share):
    for detector in ("toy", "telescope", "wire-chamber"):
        transport("navigate", backend, world=world(detector), precision=precision,
                  tracks=path(detector, "ray_tracks"), stepper="line")
        compare_traces(detector, "ray", 0, ray_share, max(ray_share, 0.999))
        transport("navigate", backend, world=world(detector), precision=precision,
                  tracks=as_events(path(detector, f"{name}_tracks") for name in HELICES))
        for event, name in enumerate(HELICES):
            compare_traces(detector, name, event, 0.998, 0.999)


@test
def rays_and_helices_in_single_precision(backend):
    navigation(backend, "single", 0.998)


@test
def rays_and_helices_in_double_precision(backend):
    navigation(backend, "double", 1)


def close(ours, theirs, names):
    return all(abs(ours[name] - theirs[name]) <= 1e-3 * abs(theirs[name]) + 1e-12 for name in names)


def material(backend, precision):
    for detector in ("toy", "toy-maps", "telescope", "wire-chamber"):
        transport("material", backend, world=world(detector), precision=precision,
                  tracks=path(detector, "material_tracks"))
        # The path through a thin wire is beyond single precision.
        paths = detector != "wire-chamber" or precision == "double"
        names = ["finished", "n_records", "tX0", "tL0"] + (["sX0", "sL0"] if paths else [])
        pairs = list(zip(table("material"), reference(detector, "material_sums"), strict=True))
        at_least(0.99, (close(*pair, names) for pair in pairs), f"{detector} sums")
        # detray gives no angles for a track without records.
        assert all(abs(a[name] - b[name]) < 1e-5
                   for a, b in pairs if b["n_records"] for name in ("eta", "phi"))
        ours, theirs = by_track(table("material_steps")), by_track(reference(detector, "material_steps"))
        names = ["step", "volume", "type", "thickness", "X0", "L0"] + ["path_in_material"] * paths
        at_least(0.99, (sequence(ours[i]) == sequence(rows) and
                        all(close(*pair, names) for pair in zip(ours[i], rows))
                        for i, rows in theirs.items()), f"{detector} records")


@test
def material_in_single_precision(backend):
    material(backend, "single")


@test
def material_in_double_precision(backend):
    material(backend, "double")


def same_state(ours, theirs):
    limits = {"path": 0.01, "l0": 0.01, "l1": 0.01, "phi": 3e-5, "theta": 3e-5,
              "qop": 1e-5 * abs(theirs["qop"]), "t": 0}
    return all(abs(math.remainder(ours[name] - theirs[name], 2 * math.pi)) <= limit
               for name, limit in limits.items())


def same_covariance(ours, theirs):
    return all(abs(ours[f"c{i}{j}"] - theirs[f"c{i}{j}"]) <=
               0.01 * math.sqrt(theirs[f"c{i}{i}"] * theirs[f"c{j}{j}"])
               for i in range(6) for j in range(6))


def covariances(backend, precision):
    for detector in ("toy", "toy-maps", "telescope", "wire-chamber"):
        trusted = [int(row["track_id"]) for row in reference(detector, "cov_start") if row["trusted"]]
        for name, applied in (("cov_states", "true"), ("cov_states_nomat", "false")):
            transport("propagate", backend, world=world(detector), precision=precision,
                      tracks=path(detector, "cov_start"), compat="detray", material=applied)
            ours = {(row["track_id"], row["step"], row["surface"]): row for row in table("states")}
            theirs = [row for row in reference(detector, name) if row["track_id"] in trusted]
            pairs = [(ours.get((row["track_id"], row["step"], row["surface"])), row) for row in theirs]
            assert sum(key[0] in trusted for key in ours) <= 1.002 * len(theirs)
            at_least(0.99, (a is not None and same_state(a, b) and same_covariance(a, b)
                            for a, b in pairs), f"{detector} {name}")


@test
def covariances_in_single_precision(backend):
    covariances(backend, "single")


@test
def covariances_in_double_precision(backend):
    covariances(backend, "double")


@test
def packs_of_tracks_give_the_bytes_of_single_ones():
    slow = {"events.count": 300, "events.p_min": 0.1, "events.p_max": 2}
    for detector in ("toy", "toy-maps", "wire-chamber", "telescope"):
        same_bytes_in_packs({**world(detector), **slow})
    same_bytes_in_packs({"detector.path": data("data/odd/surfaces.csv.gz"), **slow})


main()
