#!/usr/bin/env python3
"""The validation workflows and the pictures, on detectors made here."""
import json
import math
import os
import sys
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from xml.etree import ElementTree

from detectors import (CONCENTRIC, OUTSIDE, PASSIVE, RECTANGLE, SENSITIVE, can, every_shape, near, output, slab,
                       surface, three_volumes, validate, volumes_of, write_files, write_rays)
from tap import CONFIG, contents, expect, main, run, test, write_csv

SVG = "{http://www.w3.org/2000/svg}"

# The transport sees `detector` and `field`; the validation sees `true_*`.
DECEIVED = """version: 1
steps:
  detector: {plugin: detector, path: detector, outputs: {detector: false_detector}}
  true_detector: {plugin: detector, path: truth, outputs: {geometry: true_geometry}}
  field: {plugin: field}
  true_field: {plugin: field, outputs: {field: true_field}}
  events: {plugin: tracks, count: 1000, p_max: 5}
"""
NAVIGATION = """  navigate: {plugin: navigator}
  validate: {plugin: validate_navigation, helices: [crossings, summary], inputs: {field: true_field}}
"""
MATERIAL = """  material: {plugin: material}
  validate: {plugin: validate_material}
"""


def findings():
    return {(row["severity"], row["check"], row["volume"], row["surface"]) for row in output("findings")}


def picture(name):
    return ElementTree.parse(f"out/event000000000-{name}.svg").getroot()


def deceived(steps, seen, truth, **settings):
    write_files("detector", **seen)
    write_files("truth", **truth)
    Path("deceived.yaml").write_text(DECEIVED + steps)
    return run("deceived.yaml", status=1, settings=settings).stderr


@test
def sound_detectors_have_no_findings():
    for path in (None, write_files("shapes", **every_shape()), write_files(geometry={"volumes": three_volumes()})):
        validate("detector", path)
        assert not findings()
    assert picture("detector-xy").tag == picture("detector-rz").tag == SVG + "svg"


@test
def each_flaw_of_a_detector_is_found_on_its_surfaces():
    def errors(check, *surfaces):
        return {("error", check, str((index >= 3) + (index >= 8)), str(index)) for index in surfaces}

    def mask(volume, index, number=0, **changes):
        return lambda v: v[volume]["surfaces"][index]["masks"][number].update(changes)

    def move(volume, index, centre):
        return lambda v: v[volume]["surfaces"][index]["transform"].update(translation=centre)

    def cut_off(v):
        mask(0, 0, 1, volume_link=OUTSIDE)(v)
        mask(1, 3, volume_link=OUTSIDE)(v)
    cases = [
        (mask(2, 3, boundaries=[50, 199.99]), errors("closure", 9, 11), "do not close the volume"),
        (lambda v: v[0]["surfaces"].pop(), {("error", "closure", "0", "0")}, "r = 50.000, z = 300.000 mm"),
        (mask(0, 0, volume_link=2), errors("link", 0, 3), "links to volume 2 (v2), but volume 1 (v1) lies behind"),
        (mask(1, 1, volume_link=1), errors("link", 4), "no other volume's portal lies behind"),
        (mask(1, 1, volume_link=7), errors("link", 4), "found a link to volume 7"),
        (mask(1, 4, boundaries=[9, 1]), errors("mask", 7), "found the ring boundaries [9, 1]"),
        (move(1, 4, [0, 0, 100]), errors("reach", 7), ": this sensitive surface lies outside its volume"),
        (move(2, 4, [11, 0, 100]), errors("reach", 12), "part of this sensitive surface lies outside"),
        (cut_off, errors("link", 0, 6, 8, 10) | errors("reach", 12) | {("warning", "reach", "2", "")},
         "no links lead to its volume"),
    ]
    for change, expected, text in cases:
        volumes = three_volumes()
        change(volumes)
        message = validate("detector", write_files(geometry={"volumes": volumes}), status=1).stderr
        assert findings() == expected, (text, findings())
        expect(message, text, "findings.csv")
        marked = any(group.get("stroke") == "#d7191c" and len(group) for group in picture("detector-rz").iter())
        assert marked or "boundaries" in text


@test
def all_bad_material_is_listed():
    planes = [surface(SENSITIVE, RECTANGLE, (5, 5), centre=(0, 0, z)) for z in range(30)]
    path = write_files(geometry={"volumes": volumes_of(planes + can())}, homogeneous_material={
        "volumes": [{"volume_link": 0, "surface_material": [slab(i, 9 - i) for i in range(30)]}]})
    expect(validate("detector", path, status=1).stderr, "validation found 20 errors")
    assert findings() == {("error", "material", "0", str(i)) for i in range(10, 30)}
    expect(validate("material", path, status=1).stderr, "surface 19 (global 19)", "and 10 more faults")


@test
def warnings_do_not_fail():
    parts = [surface(PASSIVE, CONCENTRIC, (20, -2000, 2000))] + [
        {**surface(SENSITIVE, RECTANGLE, (5, 5), centre=(0, 0, z)), "source": 77} for z in (1, 2)]
    validate("detector", write_files(geometry={"volumes": volumes_of(parts + can())}))
    assert findings() == {("warning", "reach", "0", "0"), ("warning", "id", "0", "2")}


@test
def impossible_material_gets_a_warning():
    planes = [surface(SENSITIVE, RECTANGLE, (5, 5), centre=(0, 0, z)) for z in range(3)]
    material = [slab(0, 1), slab(1, 1, params=[93.7, 465, 28, 14, 2.33, 0, 0]),
                slab(2, 1, params=[93.7, 465, 14, 28, 1.3e21, 0, 0])]
    validate("detector", write_files(geometry={"volumes": volumes_of(planes + can())}, homogeneous_material={
        "volumes": [{"volume_link": 0, "surface_material": material}]}))
    assert findings() == {("warning", "material", "0", "1"), ("warning", "material", "0", "2")}


@test
def names_stay_text_in_findings_and_pictures():
    volumes = three_volumes()
    volumes[0].update(name='=1,"2"\n<b>', surfaces=volumes[0]["surfaces"][:2])
    path = Path(write_files(geometry={"volumes": volumes}), "geometry.json")
    path.write_text(path.read_text().replace('"fixture"', json.dumps("<script>&")))
    validate("detector", "detector", status=1)
    assert output("findings")[0]["text"].startswith('volume 0 (=1,"2" <b>), surface 0')
    assert "<script>&: x-y" in [text.text for text in picture("detector-xy").iter(SVG + "text")]


@test
def the_navigator_passes_on_every_shape_in_a_skew_field(backend):
    for path in (write_files("shapes", **every_shape()), write_files(geometry={"volumes": three_volumes()}), None):
        validate("navigation", path, backend=backend, events__count=3000, events__momentum="p", events__p_min=0.1,
                 events__p_max=1, events__vertex_spread="[20, 20, 50]", field__bx=1, field__by=1, field__bz=1,
                 validate__write_scan="true")
        assert not findings() and len(output("near_edge")) < 10
        if path == "shapes":
            assert {int(row["surface"]) for row in output("helix_scan")} == set(range(11))


@test
def double_precision_backward_tracks_and_bound_starts_pass(backend):
    path = write_files(**every_shape())
    starts = {0: (150, 0.5), 1: (30, 20), 2: (1, 50), 3: (5, -7), 4: (50, 2), 5: (3, 4), 6: (-4, 9), 7: (6, -9)}
    write_csv("starts.csv", "surface,l0,l1,phi,theta,qop",
              [(index, *local, i - 3, 0.4 + 0.3 * i, (-1) ** i) for index, local in starts.items() for i in range(7)])
    validate("navigation", path, backend=backend, events__path="starts.csv", navigate__direction="backward",
             navigate_rays__precision="double", validate__write_scan="true")
    for name in ("ray_scan", "helix_scan"):
        first = [row for row in output(name) if row["step"] == "0"]
        near([float(row[key]) for row in first for key in ("surface", "path", "l0", "l1")],
             [value for index, local in starts.items() for _ in range(7) for value in (index, 0, *local)], 1e-8)
    assert all(float(row["path"]) < 1e-8 for row in output("helix_scan"))


@test
def the_scan_finds_every_turn_of_a_looper():
    radius = 0.03 / (2 * 2.99792458e-4)
    write_csv("looper.csv", "x,y,z,px,py,pz,q", [(0, 0, 0, 0.03, 0, 0.006, 1)])
    path = write_files(geometry={"volumes": volumes_of([surface(SENSITIVE, CONCENTRIC, (radius, -900, 900)), *can()])})
    validate("navigation", path, events__path="looper.csv", validate__write_scan="true")
    angles = [2 * math.pi * (turn + part) for turn in range(15) for part in (1 / 6, 5 / 6)]
    near([float(row["z"]) for row in output("helix_scan")],
         [a * radius / 5 for a in angles if a * radius / 5 < 900] + [1000], 1e-8)


@test
def a_navigator_that_misses_invents_or_strays_is_caught():
    whole, cut = every_shape(), every_shape()
    cut["geometry"]["volumes"][0]["surfaces"][2]["masks"][0]["boundaries"][2] = 0
    for seen, truth, text in ((cut, whole, "missed at path"), (whole, cut, "off the surface")):
        expect(deceived(NAVIGATION, seen, truth), "helix: track ", "surface 2 (global 2)", text)
        assert findings() == {("error", "helix", "0", "2")}
        assert len(picture("helix-rz").findall(f".//{SVG}g[@class='track']")) > 0
    expect(deceived(NAVIGATION, every_shape(), every_shape(), **{"field.bz": 2.001}), "from the exact curve")


@test
def a_sensor_outside_its_volume_and_a_hole_fail_the_navigation():
    volumes = three_volumes()
    volumes[1]["surfaces"][4]["transform"]["translation"] = [0, 0, 100]
    message = validate("navigation", write_files(geometry={"volumes": volumes}), status=1, events__count=200).stderr
    expect(message, "surface 4 (global 7): missed", "it lies outside its volume there")
    path = write_files(geometry={"volumes": volumes_of(can()[:2])})
    expect(validate("navigation", path, status=1, events__count=200).stderr, "lost")
    expect(validate("navigation", status=1, events__count=1, events__vertex="[0, 900, 0]").stderr, "in no volume")
    expect(validate("navigation", status=1, events__count=1, field__solenoid_radius=900,
                    field__solenoid_length=900).stderr, "expected a constant field")


@test
def a_difference_within_the_margin_is_listed_apart():
    def plane(half):
        return {"geometry": {"volumes": volumes_of([surface(SENSITIVE, RECTANGLE, (half, 9), centre=(0, 0, 9)), *can()])}}
    rays = write_rays([((x, 0, 0), (0, 0, 1)) for x in (4.9, 4.9999, 4.95)])
    expect(deceived(NAVIGATION, plane(4.92), plane(5), **{"events.path": rays}), "validation found 1 error;")
    assert [row["track_id"] for row in output("findings")] == ["2"]
    assert [row["track_id"] for row in output("near_edge")] == ["1"]


@test
def material_passes_and_is_plotted_against_eta(backend):
    validate("material", write_files("shapes", **every_shape()), backend=backend, events__theta_steps=50)
    assert not findings() and len(output("near_edge")) < 25
    path = write_files(geometry={"volumes": volumes_of([surface(PASSIVE, CONCENTRIC, (20, -900, 900)), *can()])},
                       homogeneous_material={"volumes": [{"volume_link": 0, "surface_material": [slab(0, 2)]}]})
    validate("material", path, backend=backend, events__theta_steps=80, events__phi_steps=3)
    rows = output("material_profile")
    for key, length in (("sX0", 100), ("sL0", 400)):
        near([float(row[key]) for row in rows], [2 / length * math.cosh(i / 10 - 3.95) for i in range(80)], 1e-8)
    assert len(picture("material-X0").findall(f".//{SVG}circle")) == 80 and picture("material-L0") is not None


@test
def material_that_is_half_a_percent_off_is_caught():
    seen = every_shape()
    seen["homogeneous_material"]["volumes"][0]["surface_material"][2]["thickness"] *= 1.005
    expect(deceived(MATERIAL, seen, every_shape()), "material: track ", "found sX0 = ")
    assert len(output("findings")) > 500


@test
def results_do_not_depend_on_threads_and_no_tracks_is_no_error():
    for kind, size in (("navigation", "events__count"), ("material", "events__theta_steps")):
        files = []
        for threads in (1, 3):
            validate(kind, write_files(**every_shape()), "--threads", threads, validate__write_scan="true",
                     **{size: 1000 if kind == "navigation" else 10})
            files.append(contents("out"))
        assert files[0] == files[1]
        validate(kind, "detector", events__path=write_rays([]))
        assert not findings()


@test
def a_picture_shows_the_chosen_tracks_and_their_crossings():
    rays = write_rays([((0, 0, 0), (1, 0, -1)), ((0, 0, 0), (0, 0, 1)), ((0, 0, 0), (0, 1, 1))])
    settings = {"detector.path": write_files(geometry={"volumes": three_volumes()}), "events.path": rays,
                "picture.r_max": 400, "picture.z_range": "[-400, 400]", "field.bz": 0}
    run(CONFIG / "picture.yaml", settings={**settings, "picture.track_ids": "[2]"})
    for name, place in (("picture-xy", [0.5, 0.3]), ("picture-rz", [0.7, 0.6])):
        root = picture(name)
        frame = {key: float(value) for key, value in root.find(f"{SVG}clipPath/{SVG}rect").items()}
        dots = {dot[0].text: dot for dot in root.iter(SVG + "circle")}
        assert list(dots) == [f"track 2, surface {index}" for index in (8, 12, 9)]
        dot = dots["track 2, surface 12"]
        near([(float(dot.get("cx")) - frame["x"]) / frame["width"],
              (float(dot.get("cy")) - frame["y"]) / frame["height"]], place, 1e-3)
    expect(run(CONFIG / "picture.yaml", settings={**settings, "picture.track_ids": "[3]"}, status=1).stderr,
           "there is no track 3")


main()
