#!/usr/bin/env python3
"""The beam, sensors as ACTS lists them, and the settings of a detector that are refused."""
import json
import math
import os
import statistics
import sys
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from detectors import SENSITIVE, exported, near, output, scan, validate
from tap import CONFIG, expect, main, run, test, write_csv

COLUMNS = ("geometry_id,module_id,cx,cy,cz,rot_xu,rot_xv,rot_xw,rot_yu,rot_yv,rot_yw,rot_zu,rot_zv,rot_zw,bounds_type,"
           "bound_param0,bound_param1,bound_param2,bound_param3,module_t,pitch_u,pitch_v")
SENSOR = 7 << 56 | 2 << 36
FORWARD = {"events.momentum": "p", "events.eta_min": 20, "events.eta_max": 20, "events.count": 1, "field.bz": 0}


def write_list(*sensors):
    """Each is its z, its bounds and their type, and perhaps its extra byte and readout."""
    write_csv("s.csv", COLUMNS, [
        (SENSOR | (i + 1) << 8 | more.get("extra", 0), i + 1, 0, 0, z, 1, 0, 0, 0, 1, 0, 0, 0, 1, *bounds,
         *more.get("readout", (-1, -1, -1))) for i, (z, bounds, more) in enumerate(sensors)])
    return "s.csv"


def simulate(status=0, **settings):
    settings = {key.replace("__", "."): value for key, value in settings.items()}
    done = run(CONFIG / "simulate.yaml", status=status, settings=settings)
    return done.stdout + done.stderr


def shoot(x, y, **settings):
    return simulate(**FORWARD, detector__path="s.csv", events__particles=1, beam__position=[x, y, 0],
                    beam__sigma=[0, 0, 0], **settings)


@test
def the_generator_follows_the_beam_unless_it_has_its_own_vertex():
    def vertices(**settings):
        Path("w.yaml").write_text("""version: 1
steps:
  beam: {plugin: beam, position: [5, -2, 30], sigma: [0, 0.5, 20], tilt: [10 mrad, 0]}
  events: {plugin: generator, count: 1, particles: 1, pileup: 1000, pileup_particles: 3}
  output: {plugin: csv_writer, collections: [particles]}
""")
        run("w.yaml", settings=settings)
        return list(zip(*{tuple(float(row[key]) for key in ("vx", "vy", "vz")) for row in output("particles")}))

    xs, ys, zs = vertices()
    near(xs, [5 + 0.01 * (z - 30) for z in zs], 1e-5)
    near([(statistics.mean(ys) + 2) / 0.5, (statistics.mean(zs) - 30) / 20], [0, 0], 0.12)
    near([statistics.stdev(ys) / 0.5, statistics.stdev(zs) / 20], [1, 1], 0.1)
    assert vertices(**{"events.vertex": [1, 2, 3], "events.vertex_sigma": [0, 0, 0]}) == [(1,), (2,), (3,)]


def crossed(rays):
    return [[(row["l0"], row["l1"]) for row in rows if row["type"] == SENSITIVE] for rows in scan("s.csv", rays)]


@test
def a_mask_may_lie_off_its_frame_or_be_turned():
    def in_trapezoid(x, y):
        x, y = x * math.cos(0.5) - y * math.sin(0.5), x * math.sin(0.5) + y * math.cos(0.5)
        return abs(y) < 20 and abs(x) < 7 + y / 10

    places = [(x + 0.25, y + 0.25) for x in range(-24, 44, 2) for y in range(-24, 24, 2)]
    for bounds, holds in (((6, 10, -4, 40, 12), lambda x, y: 10 < x < 40 and -4 < y < 12), ((7, 5, 9, 20, 0.5), in_trapezoid)):
        write_list((100, bounds, {}), (-100, (6, -50, -50, 50, 50), {}))
        validate("detector", "s.csv")
        assert crossed([((x, y, 0), (0, 0, 1)) for x, y in places]) == [[p] if holds(*p) else [] for p in places]
        expect(run(CONFIG / "write-detray.yaml", settings={"detector.path": "s.csv"}, status=1).stderr, "found 1 masks", "move_frames")
        run(CONFIG / "write-detray.yaml", settings={"detector.path": "s.csv", "output.move_frames": "true"}, output="exported")
        assert [sum(row["type"] == SENSITIVE for row in rows) for rows in scan(
            "exported", [((x, y, 0), (0, 0, 1)) for x, y in places])] == [holds(*p) for p in places]
        Path("exported").rename(f"exported{bounds[0]}")


@test
def channels_count_from_the_edge_of_a_rectangle_off_its_frame():
    write_list((100, (6, 10, -4, 40, 12), {"readout": (0.2, 0.5, 2)}))
    shoot(30.2, 5, simulate__readout="cells")
    assert [(row["channel0"], row["channel1"]) for row in output("cells")] == [("40", "4")]
    shoot(30.2, 5)
    (row,) = output("measurements")
    near([float(row["local0"]), float(row["local1"])], [30.2, 5], 2.5)
    near([12 * float(row["var_local0"]), 12 * float(row["var_local1"])], [0.25, 4], 1e-5)


@test
def a_cylinder_may_span_a_part_of_the_turn():
    angles = [i / 20 + 0.01 for i in range(-62, 62)]
    for half, middle in ((0.4, 1), (0.5, 3), (2.5, -1)):
        write_list((0, (1, 30, 40, half, middle), {}))
        validate("detector", "s.csv")
        found = crossed([((0, 0, 5), (math.cos(a), math.sin(a), 0)) for a in angles])
        for angle, places in zip(angles, found):
            near([v for place in places for v in place], [30 * angle, 5] * (math.cos(angle - middle) > math.cos(half)), 1e-6)
        validate("navigation", "s.csv", events__count=500, events__p_min=0.01, events__p_max=0.1,
                 events__vertex_spread="[5, 5, 5]", navigate__path_limit=300)
    expect(run(CONFIG / "write-detray.yaml", settings={"detector.path": "s.csv"}, status=1).stderr, "a part of a cylinder")


def write_entries(name, *entries):
    Path(name).write_text(json.dumps({"entries": [{**where, "value": value} for where, value in entries]}))
    return name


def design(bins, **more):
    return {"geometric": {"segmentation": {"binningdata": [{"bins": bins, "min": -10, "max": 10}] * 2}, **more}}


@test
def digitization_goes_by_the_extra_byte():
    write_list(*((z, (6, -10, -10, 10, 10), {"extra": extra}) for z, extra in ((10, 0), (20, 1), (30, 2))))
    write_entries("d.json", ({"volume": 7}, design(20)), ({"volume": 7, "extra": 1}, design(40)))
    write_entries("c.json", ({"volume": 7, "layer": 2}, {"shift": [0, 0]}))
    for more in ({}, {"detector__conditions": "c.json"}):
        shoot(0.2, 0.2, detector__digitization="d.json", simulate__readout="cells", **more)
        assert [row["channel0"] for row in output("cells")] == ["10", "20", "10"]


@test
def a_sensors_thickness_is_that_of_its_digitization_its_row_or_its_material():
    def paths(**settings):
        Path("w.yaml").write_text("""version: 1
steps:
  detector: {plugin: detector, path: s.csv, thickness: 0.5}
  events: {plugin: demo_events, count: 1, particles: 1, noise: 0, bz: 0, max_eta: 0, max_z: 0}
  output: {plugin: csv_writer, collections: [cells]}
""")
        run("w.yaml", settings=settings)
        return sum(float(row["value"]) for row in output("cells"))

    def write_ring(thickness):
        write_csv("s.csv", COLUMNS, [
            (SENSOR | (i + 1) << 8, i + 1, 300 * math.cos(a), 300 * math.sin(a), 0, -math.sin(a), 0, math.cos(a), math.cos(a),
             0, math.sin(a), 0, 1, 0, 6, -9.4279, -9, 9.4279, 9, thickness, -1, -1)
            for i, a in ((i, math.pi * i / 50) for i in range(100))])

    write_ring(-1)
    near([paths()], [0.5], 1e-3)
    write_ring(0.2)
    near([paths()], [0.2], 1e-3)
    near([paths(**{"detector.digitization": write_entries("d.json", ({}, design(20, thickness=0.1)))})], [0.1], 1e-3)


@test
def the_thickness_assumed_for_a_list_is_told():
    write_list((100, (6, -10, -10, 10, 10), {}))
    expect(shoot(0, 0), "assumed_thickness", "0.3 mm on each sensor")
    assert "assumed" not in shoot(0, 0, detector__thickness=0.3) + simulate(events__count=1)


@test
def settings_without_effect_are_refused():
    write_list((100, (6, -10, -10, 10, 10), {"readout": (-1, 0.1, 0.1)}))
    exported("s.csv")
    write_entries("d.json", ({}, design(20)))
    for idle, settings in (("thickness", dict(path="exported", thickness=1)),
                           ("tube_radii", dict(path="exported", tube_radii=[5], tube_thicknesses=[1])),
                           ("tube_radii", dict(tube_radii=[5], tube_thicknesses=[1])),
                           ("head_on_radius", dict(head_on_radius=100)),
                           ("tube_material", dict(path="s.csv", tube_material=[1] * 5)),
                           ("builtin", dict(path="s.csv", builtin="telescope")),
                           ("layer_radii", dict(path="s.csv", layer_radii=[50])),
                           ("tilt", dict(builtin="telescope", tilt=0)),
                           ("planes", dict(planes=3)),
                           ("pitch", dict(path="s.csv", pitch=[1, 1])),
                           ("pitch", dict(digitization="d.json", pitch=[1, 1])),
                           ("thickness_volumes", dict(thickness_volumes=[8, 5], thickness_values=[1, 1])),
                           ("pitch_volumes", dict(pitch_volumes=[5], pitch_local0=[1])),
                           ("shift_volumes", dict(shift_volumes=[5], shift_local0=[1]))):
        text = simulate(1, **{f"detector__{key}": value for key, value in settings.items()})
        expect(text, f"found '{idle}', which has no effect", "no sensor in volume 5, only in 7, 8, 9" * ("volumes" in idle))


@test
def a_path_given_later_replaces_the_settings_before_it():
    write_list((100, (6, -10, -10, 10, 10), {}))
    exported("s.csv")
    Path("w.yaml").write_text(f"version: 1\ninclude: {CONFIG / 'navigation.yaml'}\nsteps:\n  events: {{count: 1}}\n"
                              "  detector: {tilt: 0, thickness: 1, shift_volumes: [9], shift_local0: [1]}\n")
    done = run("w.yaml", settings={"detector.path": "exported"})
    expect(done.stdout + done.stderr, "shift_volumes", "no sensor in volume 9")


@test
def tracks_are_either_read_or_generated():
    write_csv("t.csv", "x,y,z,px,py,pz,q", [(0, 0, 0, 1, 0, 0, 1)])
    for idle, more in (("p_min", {"events.path": "t.csv"}), ("count", {"events.generate": "grid"}), ("phi_steps", {})):
        done = run(CONFIG / "navigation.yaml", status=1, settings={f"events.{idle}": 2, **more})
        expect(done.stderr, f"found '{idle}', which has no effect")


main()
