#!/usr/bin/env python3
"""A detector from a table of planes, and a test beam in it."""
import json
import math
import os
import statistics
import sys
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from muons import dotted, event_file, simulate
from plane_tables import BEAM, HEADER, TELESCOPE, near, plane_id, sensors
from tap import CONFIG, data, expect, main, read_csv, result, run, test, write_csv

FIT = """version: 1
steps:
  detector: {plugin: detector, path: planes.csv}
  field: {plugin: field, by: 1}
  beam: {plugin: beam, sigma: [1, 1, 0], momentum: 5}
  events: {plugin: generator, count: 1, particles: 1000, divergence: 2 mrad}
  simulate: {plugin: simulate}
  measurements: {plugin: measurements}
  candidates: {plugin: truth_tracks}
  fit: {plugin: track_fit, mass: 0.1056583755}
  output: {plugin: csv_writer, collections: [tracks]}
"""


def table(text, **settings):
    Path("planes.csv").write_text(text)
    return sensors(detector__path="planes.csv", **settings)


def material(x=0):
    """The radiation lengths that a ray along z crosses."""
    write_csv("ray.csv", "x,y,z,px,py,pz,q", [(x, 0, -500, 0, 0, 1, 1)])
    run(CONFIG / "material-scan.yaml", settings={"detector.path": "planes.csv", "events.path": "ray.csv"})
    return float(result("material")[0]["sX0"])


@test
def the_reference_tables_are_read():
    found = sensors(detector__path=data("data/telescope/planes.csv"))
    assert [(row["channels0"], row["channels1"], row["cz"]) for row in found.values()][::5] == [
        (1152, 576, 0), (1152, 576, 160)]
    found = sensors(detector__path=data("data/velo/planes.csv"), detector__pitch="[0.05, 0.1]")
    assert len(found) == 52
    near(found[plane_id(0)], cx=-13.5, cy=-12, cz=-287.499, high0=36.5, channels0=1460, channels1=780)


@test
def shifts_rotations_and_flips_place_a_plane():
    found = table("plane,z [cm],x,y [um],rx [deg],ry [deg],rz [deg],flip_columns,flip_rows,columns,rows,pitch_column,pitch_row\n"
                  "7,3,,,,,,yes,0,65536,3,0.001,0.7\n"
                  "2,1,1.5,-200,0,0,90,0,0,256,1,0.08,20\n"
                  "0,2,0,0,30,0,90,0,1,1,100,10,0.1\n")
    assert list(found) == [plane_id(0), plane_id(2), plane_id(7)]
    near(found[plane_id(7)], cz=30, ux=-1, vy=1, channels0=65536, channels1=3, high0=32.768, dimensions=2)
    near(found[plane_id(2)], cx=1.5, cy=-0.2, uy=1, vx=-1, channels0=256, channels1=1, dimensions=1, subspace=0)
    near(found[plane_id(0)], uy=1, vx=math.sqrt(0.75), vz=-0.5, channels0=1, channels1=100, subspace=1)


@test
def material_is_that_of_the_row_and_may_be_passive():
    found = table(HEADER + ",x_over_x0\n0,0,100,100,0.1,0.1,0.0937,\n1,10,,,,,,0.02\n"
                  "2,20,200,100,0.1,0.1,0.05,0.004\n3,30,0,0,0,0,0.937,\n")
    assert list(found) == [plane_id(0), plane_id(2)]
    assert abs(material() - 0.035) < 1e-6 and abs(material(x=7) - 0.034) < 1e-6


@test
def faults_name_their_line_and_cause():
    good = "0,0,10,10,0.1,0.1,0.05"
    for text, *parts in [
            (f"{HEADER}\n{good}\n{good}\n", "planes.csv:3", "plane 0 again"),
            (f"{HEADER}\n", "no sensors"),
            (f"{HEADER}\n{good}\n1,5,10,,0.1,0.1,0.05\n", "planes.csv:3", "rows and pitch_row"),
            (f"{HEADER}\n{good}\n1,5,,,,,\n", "planes.csv:3", "no channels and no material"),
            (f"{HEADER}\n0,0,70000,10,0.1,0.1,0.05\n", "'columns'", "65536"),
            (f"{HEADER}\n0,0,10,10,-0.1,0.1,0.05\n", "'pitch_column'"),
            (f"{HEADER}\n0,,10,10,0.1,0.1,0.05\n", "'z'"),
            (f"{HEADER}\n4096{good[1:]}\n", "'plane'", "4095"),
            (f"{HEADER},rz\n{good},90\n", "[deg]"),
            (f"{HEADER},ry [deg]\n{good},90\n", "90.0 degrees"),
            (f"{HEADER},angle_z\n{good},0.1\n", "'angle_z'", "rz"),
            (f"{HEADER},flip_rows\n{good},maybe\n", "maybe"),
            (f"{HEADER},x_min,x_max\n{good},-1,1\n", "do not fill"),
            (f"{HEADER},x_min\n{good},-1\n", "x_max")]:
        expect(table(text, status=1), *parts)
    for name, value in [("thickness", 1), ("pitch", "[1, 1]"), ("planes", 3), ("thickness_volumes", "[]")]:
        expect(table(f"{HEADER}\n{good}\n", status=1, **{f"detector__{name}": value}), name, "no effect")


def bend(workflow=CONFIG / "simulate.yaml", **settings):
    """How much a particle's azimuth changes from the first hit to the last."""
    if workflow == CONFIG / "simulate.yaml":
        settings = {**BEAM, "simulate__scattering": "false", "events__particles": 1, "events__count": 1, **settings}
    run(workflow, "--report", "report.json", output="events", settings=dotted(settings))
    first, *_, last = (math.atan2(float(hit["tpy"]), float(hit["tpx"])) for hit in read_csv(event_file("hits")))
    return abs(last - first)


@test
def only_a_table_of_planes_has_no_field_by_default():
    write_csv("planes.csv", HEADER, TELESCOPE)
    assert bend(detector__builtin="telescope") > 0.05
    for settings, bends in [({}, False), ({"field__bz": 2}, True)]:
        assert (bend(detector__path="planes.csv", **settings) > 0.01) == bends
    for settings in [dict(detector__path="planes.csv"), dict(detector__path="planes.csv", field__bz=2),
                     dict(detector__builtin="telescope", field__bz=0)]:
        expected = bend(**settings)
        Path("again.yaml").write_text(json.dumps(json.loads(Path("report.json").read_text())["workflow"]))
        assert bend(workflow="again.yaml") == expected
    expect(run(CONFIG / "simulate.yaml", status=1, settings=dotted(dict(
        BEAM, detector__path="planes.csv", field__scale=2))).stderr, "scale", "no effect")


@test
def a_test_beam_has_its_spot_divergence_and_momentum():
    write_csv("planes.csv", HEADER + ",ry [deg]", [(*row, 30) for row in TELESCOPE])
    simulate(**dict(BEAM, detector__path="planes.csv", events__count=1, events__particles=2000,
                    events__divergence="[1 mrad, 2 mrad]", beam__sigma="[1, 0.5, 55]", beam__tilt="[0.003, 0]"))
    rows = [{key: float(value) for key, value in row.items()} for row in read_csv(event_file("particles_initial"))]
    for values, mean, width in [([row["vx"] for row in rows], 0, 1), ([row["vy"] for row in rows], 0, 0.5),
                                ([row["px"] / row["pz"] for row in rows], 0.003, 0.001),
                                ([row["py"] / row["pz"] for row in rows], 0, 0.002)]:
        assert abs(statistics.mean(values) - mean) < 0.1 * width and abs(statistics.stdev(values) / width - 1) < 0.06
    assert all(abs(math.hypot(row["px"], row["py"], row["pz"]) - 5) < 1e-5 for row in rows)
    assert len(read_csv(event_file("hits"))) == 6 * 2000
    for name in ["p_max", "eta_max"]:
        expect(run(CONFIG / "simulate.yaml", status=1, settings=dotted({**BEAM, f"events__{name}": 3})).stderr,
               name, "no effect")


@test
def the_kalman_fit_works_in_a_table(backend):
    write_csv("planes.csv", HEADER + ",rx,flip_rows", [(*row, 0.1 * row[0], row[0] % 2) for row in TELESCOPE])
    Path("fit.yaml").write_text(FIT)
    run("fit.yaml", backend=backend)
    tracks = result("tracks")
    assert len(tracks) == 1000 and all(track["n_measurements"] == "6" for track in tracks)
    ratio = sum(float(track["chi2"]) for track in tracks) / sum(int(track["ndf"]) for track in tracks)
    assert abs(ratio - 1) < 0.06, ratio


main()
