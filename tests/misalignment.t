#!/usr/bin/env python3
"""Alignment constants from a file or drawn at random, and by run."""
import math
import os
import shutil
import statistics
import sys
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from muons import Outcome, dotted, event_file, reconstruct, simulate
from plane_tables import BEAM, HEADER, TELESCOPE, near, plane_id, sensors
from tap import CONFIG, contents, expect, main, read_csv, result, run, test, write_csv

POINTS = """version: 1
steps:
  detector: {plugin: detector, path: planes.csv, alignment: alignment.csv}
  events: {plugin: acts_cells, path: cells}
  clusters: {plugin: ccl}
  spacepoints: {plugin: spacepoints}
  output: {plugin: csv_writer, collections: [spacepoints]}
"""
READING = """version: 1
steps:
  detector: {plugin: detector}
  events: {plugin: acts_events, path: events}
  output: {plugin: csv_writer, collections: [truth, cells, given_measurements]}
"""


def aligned(text, **settings):
    write_csv("planes.csv", HEADER, TELESCOPE)
    Path("alignment.csv").write_text(text)
    return sensors(detector__path="planes.csv", detector__alignment="alignment.csv", **settings)


@test
def a_sensor_is_turned_about_its_centre_and_then_shifted():
    third = 120 / math.sqrt(3)
    found = aligned("plane,dx [um],dz,rx [deg],ry [deg],rz [deg],sigma_dx\n"
                    f"4,250,-2,0,0,30,9\n1,0,0,{third},{third},{third},9\n")
    near(found[plane_id(4)], cx=0.25, cy=0, cz=118, ux=math.sqrt(0.75), uy=0.5, vx=-0.5)
    near(found[plane_id(1)], cz=30, uy=1, vz=1)
    near(found[plane_id(2)], cx=0, cz=60, ux=1)
    near(aligned(f"geometry_id,plane,dy\n{plane_id(3)},3,1\n")[plane_id(3)], cy=1)


@test
def faults_name_their_line_and_cause():
    for text, *parts in [("plane,dx\n1,0\n6,0\n", "alignment.csv:3", "plane 6"),
                         ("plane,dx\n1,0\n2,0\n1,1\n", "alignment.csv:4", "again, after line 2"),
                         ("geometry_id,dx\n77,0\n", "alignment.csv:2", "sensor 77"),
                         (f"geometry_id,plane,dx\n{plane_id(1)},2,0\n", "on plane 1"),
                         ("sensor,dx\n1,0\n", "geometry_id"),
                         ("plane,x,y\n1,0,0\n", "no constants"),
                         ("plane,dx,dy\n1,,0\n", "'dx'", "nothing"),
                         ("plane,rz\n1,90\n", "'rz'", "90"),
                         ("run,plane,dx\n3,1,0\n", "run 0", "first run, 3")]:
        expect(aligned(text, status=1), *parts)
    expect(aligned("plane,dx\n", status=1, detector__misalign_shift=1), "misalign_shift", "no effect")
    barrel = dict(status=1, detector__builtin="barrel")
    expect(sensors(**barrel, detector__misalign_seed=2), "misalign_seed", "no effect")
    expect(sensors(**barrel, detector__misalign_shift="1,2"), "one, or three")
    Path("alignment.csv").write_text("plane,dx\n2,0\n")
    expect(sensors(**barrel, detector__alignment="alignment.csv"), "no stack")


@test
def constants_hold_from_their_run_to_the_next(backend):
    write_csv("planes.csv", HEADER, TELESCOPE)
    write_csv("alignment.csv", "run,plane,dx", [(7, 0, 3), (2, 0, 1), (2, 1, 2)])
    runs = {2: (1, 2), 6: (1, 2), 7: (3, 0), 900: (3, 0)}
    for number in runs:
        write_csv(f"cells/event000000000-run{number}-cells.csv", "geometry_id,channel0,channel1,value",
                  [(plane_id(plane), 500, 250, 1) for plane in (0, 1)])
    Path("points.yaml").write_text(POINTS)
    run("points.yaml", backend=backend)
    for number, shifts in runs.items():
        points = read_csv(f"out/event000000000-run{number}-spacepoints.csv")
        assert [round(float(point["x"]) - 0.01, 4) for point in points] == list(shifts), (number, points)


@test
def drawn_constants_are_written_and_give_the_same_events():
    settings = dict(events__count=1, detector__misalign_shift="[0.1, 0.2, 0]", detector__misalign_rotation="1 mrad")
    simulate(**settings)
    drawn, events = read_csv(shutil.copy("events/true-alignment.csv", "true.csv")), contents("events")
    assert [int(row["geometry_id"]) for row in drawn] == list(sensors(detector__builtin="barrel"))
    for name, width in dict(dx=0.1, dy=0.2, dz=0, rx=1e-3, ry=1e-3, rz=1e-3).items():
        assert abs(statistics.pstdev([float(row[name]) for row in drawn], 0) - width) <= 0.05 * width, name
    simulate(events__count=1, detector__alignment="true.csv")
    assert contents("events") == events and not Path("events/true-alignment.csv").exists()
    simulate(**settings, detector__misalign_seed=2)
    assert contents("events") != events


@test
def written_hits_show_the_misalignment_and_the_constants_undo_it():
    write_csv("planes.csv", HEADER, TELESCOPE)
    write_csv("alignment.csv", "plane,dx,rz", [(2, 4, 0), (4, 0, 0.1)])
    moved = dict(detector__path="planes.csv", detector__alignment="alignment.csv")
    simulate(**dict(BEAM, events__divergence=0, events__particles=50), events__count=1, **moved,
             simulate__scattering="false", simulate__readout="cells")
    starts = {row["particle_id"]: (float(row["vx"]), float(row["vy"])) for row in read_csv(event_file("particles_initial"))}

    def misses(hits):
        return {int(hit["geometry_id"]) for hit in hits
                if math.dist(starts[hit["particle_id"]], (float(hit["tx"]), float(hit["ty"]))) > 1e-4}

    assert misses(read_csv(event_file("hits"))) == {plane_id(2), plane_id(4)}
    Path("read.yaml").write_text(READING)
    for settings, expected in [(moved, set()), (dict(detector__path="planes.csv"), {plane_id(2), plane_id(4)})]:
        run("read.yaml", settings=dotted(settings))
        assert len(result("truth")) == 300 and misses(result("truth")) == expected
    local = []
    for settings in (moved, dict(detector__path="planes.csv")):
        run("read.yaml", settings=dotted(dict(settings, events__from="hits")))
        local.append(result("given_measurements"))
    assert local[0] == local[1] and len(local[0]) == 300


def crossed(placed, ray):
    """The rectangles that a ray meets, as (distance from their edge, id)."""
    def dot(a, b):
        return sum(x * y for x, y in zip(a, b))
    for key, s in placed.items():
        u, v, off = [s["ux"], s["uy"], s["uz"]], [s["vx"], s["vy"], s["vz"]], [s["c" + a] - x for a, x in zip("xyz", ray)]
        w = [u[i - 2] * v[i - 1] - u[i - 1] * v[i - 2] for i in range(3)]
        path = dot(off, w) / dot(ray[3:6], w)
        at = [path * d - x for d, x in zip(ray[3:6], off)]
        margin = min(s["high0"] - abs(dot(at, u)), s["high1"] - abs(dot(at, v)))
        if path > 0 and margin > -0.01:
            yield margin, key


@test
def sensors_that_leave_their_volume_are_still_met(backend):
    barrel = dict(detector__layer_radii="[32, 42]", detector__barrel_half_length=80, detector__disc_positions="[]")
    for settings, rays in [
            (dict(barrel, detector__builtin="barrel"),
             [(0, 0, 0, math.cos(i), math.sin(i), i / 30 - 2.5, 1) for i in range(150)]),
            (dict(detector__builtin="telescope"),
             [(19.5 * math.cos(i), 0, -20, 0.02 * math.cos(i), 0.01, 1, 1) for i in range(50)])]:
        settings.update(detector__misalign_shift=3, detector__misalign_rotation=0.03)
        placed = sensors(**settings)
        write_csv("rays.csv", "x,y,z,px,py,pz,q", rays)
        run(CONFIG / "navigation.yaml", backend=backend,
            settings=dotted(dict(settings, events__path="rays.csv", field__bz=0)))
        met = {(int(row["track_id"]), int(row["geometry_id"])) for row in result("crossings") if row["type"] == "1"}
        exact = {(i, key): margin for i, ray in enumerate(rays) for margin, key in crossed(placed, ray)}
        inside = {key for key, margin in exact.items() if margin > 0.01}
        assert len(inside) > len(rays) and inside <= met <= set(exact), (inside - met, met - set(exact))


@test
def tracks_come_back_with_the_true_constants(backend):
    simulate(events__count=2, events__eta_min=-3, events__eta_max=3,
             detector__misalign_shift=1, detector__misalign_rotation="20 mrad")
    reconstruct(backend=backend, detector__alignment="events/true-alignment.csv")
    outcome = Outcome()
    assert outcome.efficiency() > 0.97 and all(width < 1.2 for _, width in outcome.pulls().values()), str(outcome)
    reconstruct(backend=backend)
    assert len(result("tracks")) < 30


main()
