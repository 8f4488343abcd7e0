#!/usr/bin/env python3
"""Detectors as layers in YAML."""
import math
import os
import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from detectors import SENSITIVE, exported, near, output, scan, validate, write_rays
from tap import CONFIG, ROOT, expect, main, run, test

BARREL = "{r: 4 cm, z: [-100, 150], x_over_x0: 0.5 %, pitch: [20 um, 40 um]}"
DISC = "{z: -200, r: [30, 250], x_over_x0: 0.002, pitch: [0.05, 0.05]}"
PLANE = "{z: 300, x: [-20, 90], y: [0, 120], x_over_x0: 0.001, pitch: [0.1, 0.1], module: [30, 30]}"
STRIPS = "{r: 300, z: [-200, 200], x_over_x0: 0.01, pitch: 80 um, stereo: 40 mrad, gap: 2}"


def write_layers(*layers):
    Path("d.yaml").write_text("version: 1\nlayers:\n" + "".join(f"  - {layer}\n" for layer in layers))
    return "d.yaml"


def sensors_on(rays):
    return [[row for row in rows if row["type"] == SENSITIVE] for rows in scan("d.yaml", rays)]


def outwards(count, z_min, z_max):
    return [((0, 0, z_min + (z_max - z_min) * (i + 0.5) / count), (math.cos(i + 0.1), math.sin(i + 0.1), 0))
            for i in range(count)]


@test
def a_track_meets_each_layer_once():
    write_layers(BARREL, DISC, PLANE)
    validate("detector", "d.yaml")
    found = sensors_on(outwards(400, -100, 150) + [((0, 0, 151), (1, 0, 0))])
    assert [len(rows) for rows in found] == [1] * 400 + [0]
    radii = [rows[0]["path"] for rows in found[:-1]]
    near([sum(radii) / 400], [40], 0.01)
    near(radii, [40] * 400, 0.14)
    places = [(r * math.cos(r), r * math.sin(r)) for r in range(31, 249)] + [(29, 1), (252, 1)]
    found = sensors_on([((x, y, -150), (0, 0, -1)) for x, y in places])
    assert [[row["z"] for row in rows] for rows in found] == [[-200]] * 218 + [[]] * 2
    places = [(x + 0.1, y + 0.1) for x in range(-25, 100, 5) for y in range(-5, 130, 5)]
    found = sensors_on([((x, y, 200), (0, 0, 1)) for x, y in places])
    assert [len(rows) for rows in found] == [-20 < x < 90 and 0 < y < 120 for x, y in places]


@test
def material_is_that_stated_on_sensors_and_passive_layers():
    write_layers("{r: 20, z: [-50, 50], x_over_x0: 0.003}", "{z: 50, r: [0, 10], x_over_x0: 0.02}",
                 "{z: -50, x: [1, 5], y: [1, 9], x_over_x0: 0.04}", BARREL, STRIPS)
    rays = [((0, 0, 1), (1, 0.05, 0)), ((1, 1, 0), (0, 0, 1)), ((2, 8, 0), (0, 0, -1)), ((-2, 8, 0), (0, 0, -1))]
    validate("material", "d.yaml", events__path=write_rays(rays), validate__write_scan="true")
    near([float(row["tX0"]) for row in output("material_scan")], [0.018, 0.02, 0.04, 0], 1e-7)


def simulate(**settings):
    run(CONFIG / "simulate.yaml", settings={"detector.path": "d.yaml", "events.count": 1, "events.eta_min": -0.3,
                                            "events.eta_max": 0.3, "events.vertex_sigma": "[0, 0, 0]", **settings})
    return output("measurements")


@test
def pitches_give_the_errors_and_stereo_strips_come_in_pairs():
    write_layers(BARREL, STRIPS)
    rows = simulate()
    assert Counter(int(row["geometry_id"]) >> 36 for row in rows) == {8 << 20 | 2: 100, 8 << 20 | 4: 200}
    for row in rows:
        if int(row["geometry_id"]) >> 36 & 15 == 2:
            near([12 * float(row["var_local0"]), 12 * float(row["var_local1"])], [0.02**2, 0.04**2], 1e-7)
        else:
            assert row["local_key"] == "\x02"
            near([12 * float(row["var_local0"])], [0.08**2], 1e-7)
    inner, outer = sensors_on([((0, 0, 30), (1, 0.02, 0))])[0][1:]
    near([outer["path"] - inner["path"]], [2], 0.02)
    near([outer["l0"] - inner["l0"]], [2 * math.sin(0.02) * (30 - 50)], 0.2)


@test
def the_shipped_detectors_are_valid():
    for name in ("barrel", "epic-like"):
        validate("detector", ROOT / f"detectors/{name}.yaml")
        assert not output("findings")
        validate("navigation", ROOT / f"detectors/{name}.yaml", events__count=300)
    layers = {s["source"] >> 36 for volume in exported()["geometry"]["volumes"] for s in volume["surfaces"]
              if s["type"] == SENSITIVE}
    (volume,) = exported(ROOT / "detectors/barrel.yaml", "again")["geometry"]["volumes"]
    assert {s["source"] >> 36 for s in volume["surfaces"] if s["type"] == SENSITIVE} == layers


@test
def a_fault_names_its_line():
    def refused(*parts, **settings):
        expect(run(CONFIG / "navigation.yaml", status=1, settings={"detector.path": "d.yaml", **settings}).stderr, *parts)

    for layer, text in (("{r: 50, z: [9, -9], x_over_x0: 0}", "z: found [9, -9], expected a range that ascends"),
                        ("{r: -50, z: [-9, 9], x_over_x0: 0}", "r: found -50, expected 0 to"),
                        ("{r: 5 GeV, z: [-9, 9], x_over_x0: 0}", "r: found the unit GeV"),
                        ("{r: 50, z: 9, x_over_x0: 0}", "expected a barrel"),
                        ("{r: 50, z: [-9, 9]}", "found a layer without x_over_x0"),
                        ("{r: 50, z: [-9, 9], x_over_x0: thin}", "x_over_x0: found 'thin', expected a number"),
                        ("{r: 50, z: [-9, 9], x_over_x0: 0, pich: 1}", "found 'pich', expected r,"),
                        ("{r: 50, r: 60}", "found 'r' twice"),
                        ("{r: 50, z: [-9, 9], x_over_x0: 0, pitch: [1, 2, 3]}", "pitch: found 3 numbers"),
                        ("{r: 50, z: [-9, 9], x_over_x0: 0, stereo: 0.1}", "'stereo' needs a pitch"),
                        ("{r: 50, z: [-9, 9], x_over_x0: 0, pitch: [1, 1], stereo: 0.1}", "'stereo' needs strips"),
                        ("{r: 50, z: [-9, 9], x_over_x0: 0, pitch: 1 um, module: [99, 9]}", "'module' needs at most"),
                        ("{r: 50, z: [-9, 9}", "did not find expected"),
                        (BARREL, "found a layer in the place of that on line 3")):
        write_layers(BARREL, layer)
        refused("d.yaml:4: " + text)
    write_layers(BARREL)
    refused("found 'thickness', which has no effect", **{"detector.thickness": 1})
    refused("found 'pitch', which has no effect", **{"detector.pitch": "[1, 1]"})
    for text, message in (("", "d.yaml:1: expected `version: 1`"), ("version: 2\n", "d.yaml:1: version: found '2'"),
                          ("version: 1\nlayers: []\n", "d.yaml:2: layers: expected a list"), ("[" * 2000, "limit of 1000")):
        Path("d.yaml").write_text(text)
        refused(message)


main()
