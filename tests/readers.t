#!/usr/bin/env python3
"""The detector and event readers, and the demo."""
import json
import math
import os
import sys
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from tap import (CONFIG, ROOT, contents, data, expect, main, read_csv, result, run, test,
                 write_csv)

DETECTOR = ("volume_id,layer_id,module_id,cx,cy,cz,rot_xu,rot_yu,rot_zu,rot_xv,rot_yv,rot_zv,"
            "module_maxhu,module_hv,pitch_u,pitch_v")
MODULES = [(8, 4, 1, 70, 0, 0, 0, 1, 0, 0, 0, 1, 5, 10, 0.5, 2),
           (8, 2, 1, 30, 0, 0, 0, 1, 0, 0, 0, 1, 5, 10, 0.5, 2),
           (7, 2, 3, 20, 0, -600, 1, 0, 0, 0, 1, 0, 5, 10, 0.5, 3)]
HITS = [(20, 8, 2, 1), (5, 7, 2, 3), (6, 13, 2, 1), (7, 8, 4, 1)]
CELLS = [(20, 3, 4, 0.5), (5, 19, 6, 0.25), (6, 1, 1, 1), (7, 0, 0, 2), (20, 3, 4, 1)]


def geometry_id(volume, layer, module):
    return volume << 56 | layer << 36 | module << 8


def cells_written(event=0):
    ids = [int(row["geometry_id"]) for row in result("cells.modules", event)]
    assert ids == sorted(set(ids))
    return [(ids[int(row["module"])], int(row["channel0"]), int(row["channel1"]), float(row["value"]))
            for row in result("cells", event)]


def trackml(modules=MODULES, hits=HITS, cells=CELLS, status=0, **settings):
    write_csv("detectors.csv", DETECTOR, modules)
    write_csv("in/event000000000-hits.csv", "hit_id,volume_id,layer_id,module_id", hits)
    write_csv("in/event000000000-cells.csv", "hit_id,ch0,ch1,value", cells)
    return run(CONFIG / "trackml-seeding.yaml", status=status, settings={
        "detector.path": "detectors.csv", "events.path": "in", "output.all_blocks": "true",
        "output.collections": "[cells, spacepoints]",
        **{key.replace("__", "."): value for key, value in settings.items()}}).stderr


@test
def trackml_cells_keep_their_order():
    Path("in").mkdir()
    Path("in/event000000000-truth.csv").write_text("hit_id,particle_id\n")
    for path in ["in", "in/", "in/event000000000-cells.csv", "in/event000000000-hits.csv",
                 "in/event000000000-truth.csv"]:
        trackml(events__path=path)
        assert cells_written() == [
            (geometry_id(8, 2, 1), 3, 4, 0.5), (geometry_id(7, 2, 3), 19, 6, 0.25),
            (geometry_id(8, 4, 1), 0, 0, 2), (geometry_id(8, 2, 1), 3, 4, 1)]
    trackml(events__volumes="[7]")
    assert cells_written() == [(geometry_id(7, 2, 3), 19, 6, 0.25)]


@test
def trackml_modules_are_placed_and_shifted():
    trackml(detector__shift_local0="[0.125]", detector__shift_local1="[-1]")
    points = [[float(row[c]) for c in "xyz"] for row in result("spacepoints")]
    assert points == [[24.75, 9.5, -600], [30, -3.125, -2], [70, -4.625, -10]], points
    assert result("spacepoints.events") == [{"n_innermost": "1", "beyond_innermost": "2"}]


@test
def trackml_faults():
    hits, cells = "in/event000000000-hits.csv", "in/event000000000-cells.csv"
    for change, message in [
        (dict(cells=CELLS + [(8, 0, 0, 1)]), f"{cells}:7: found hit_id 8, expected one of those in {hits}"),
        (dict(hits=[]), f"{cells}:2: found hit_id 20"),
        (dict(cells=[(7, 20, 0, 1)]), f"{cells}:2: channel0 is outside module {geometry_id(8, 4, 1)} "
                                      "(volume 8, layer 4, module 1): found 20, expected 0 to 19"),
        (dict(cells=[(7, 0, 65536, 1)]), "found 65536, expected 0 to 9"),
        (dict(hits=HITS + [(9, 8, 2, 2)]), f"{hits}:6: unknown module {geometry_id(8, 2, 2)} (volume 8, layer 2, module 2)"),
        (dict(hits=HITS + [(5, 8, 2, 1)]), f"{hits}:6: found hit_id 5 again, after line 3"),
        (dict(hits=[(1, 256, 2, 1)]), f"{hits}:2: found volume 256, layer 2, module 1, expected at most 255"),
        (dict(modules=MODULES + MODULES[:1]), "detectors.csv: lines 2 and 5 both describe"),
        (dict(modules=[]), "detectors.csv: found no modules"),
        (dict(modules=[MODULES[0][:-1] + (0,)]), "detectors.csv:2: found module_hv 10 and pitch_v 0"),
        (dict(modules=[MODULES[0][:6] + (1,) + MODULES[0][7:]]), "expected a rotation"),
        (dict(events__from="hits"), "hits become 'given_measurements', which no step takes"),
        (dict(detector__shift_local0="[1, 2]"), "found 2 values, expected 1, one for each of shift_volumes"),
    ]:
        expect(trackml(status=1, **change), message)
    Path("in/event000000002-hits.csv").write_text("hit_id,volume_id,layer_id,module_id\n")
    expect(trackml(status=1), "event000000002-hits.csv: expected the event's cells file beside it")
    expect(trackml(status=1, events__path="in/event000000002-hits.csv"),
           "expected in/event000000002-cells.csv or .csv.gz beside it")


@test
def trackml_cells_are_those_of_the_reference():
    run(CONFIG / "trackml-seeding.yaml", settings={
        "detector.path": data("data/trackml/detectors.csv.gz"), "events.path": data("data/trackml/small"),
        "output.collections": "[cells]", "output.all_blocks": "true"})
    expected = read_csv(data("reference/traccc/event000000001-cells.csv.gz"))
    found = cells_written(1)
    assert [cell[:3] for cell in found] == [
        (int(row["geometry_id"]), int(row["channel0"]), int(row["channel1"])) for row in expected]
    assert all(math.isclose(cell[3], float(row["value"]), rel_tol=2e-7) for cell, row in zip(found, expected))


@test
def trackml_strips_lie_near_their_hits():
    run(CONFIG / "trackml-seeding.yaml", settings={
        "detector.path": data("data/trackml/detectors.csv.gz"), "events.path": data("data/trackml/small"),
        "events.volumes": "[12, 13, 14, 16, 17, 18]", "output.collections": "[spacepoints]"})
    hits = {}
    for row in read_csv(data("data/trackml/small/event000000001-hits.csv.gz")):
        key = geometry_id(*(int(row[c + "_id"]) for c in ("volume", "layer", "module")))
        hits.setdefault(key, []).append([float(row[c]) for c in "xyz"])
    misses = sorted(min(math.dist(hit, [float(row[c]) for c in "xyz"]) for hit in hits[int(row["geometry_id"])])
                    for row in result("spacepoints", 1))
    assert len(misses) > 2000 and misses[len(misses) * 98 // 100] < 0.05


def even(bins, low, high):
    return {"type": "equidistant", "bins": bins, "min": low, "max": high}


def entry(binning, **key):
    return {**key, "value": {"geometric": {"segmentation": {"binningdata": binning}}}}


def acts(entries, cells, conditions=None, status=0):
    text = entries if isinstance(entries, str) else json.dumps({"entries": entries}, indent=1)
    Path("d.json").write_text(text)
    write_csv("cells.csv", "geometry_id,channel0,channel1,value", [(*cell, 1) for cell in cells])
    settings = {"detector.path": "d.json", "events.path": "cells.csv"}
    if conditions is not None:
        Path("c.json").write_text(json.dumps({"entries": conditions}))
        settings["detector.conditions"] = "c.json"
    done = run(CONFIG / "clustering.yaml", settings=settings, status=status)
    return done.stderr if status else [
        (float(row["local0"]), float(row["local1"]), int(row["dimensions"])) for row in result("measurements")]


PIXELS = [even(4, 0, 4), even(4, 0, 8)]
DESIGNS = [
    entry([even(2, 0, 32), even(2, 0, 64)]),
    entry([even(4, 0, 2), even(1, -8, 8)], volume=2, layer=4),
    entry(PIXELS, volume=2),
    entry([{"type": "arbitrary", "bins": 2, "edges": [0, 1, 6]},
           {"type": "arbitrary", "boundaries": [-4, 0, 1]}], volume=2, layer=4, sensitive=7),
    {"volume": 9, "value": {"smearing": []}},
]
PLACES = [(geometry_id(1, 2, 1), 1, 0), (geometry_id(2, 2, 1), 1, 0), (geometry_id(2, 2, 5), 1, 0),
          (geometry_id(2, 4, 1), 1, 0), (geometry_id(2, 4, 7) + 2, 1, 0)]


@test
def the_most_specific_design_holds():
    expected = [(24, 16, 2), (1.5, 1, 2), (1.5, 1, 2), (0.75, 0, 1), (3.5, -2, 2)]
    assert acts(DESIGNS, PLACES) == expected
    assert acts(DESIGNS, PLACES, conditions=DESIGNS) == expected
    assert acts("\ufeff" + json.dumps({"entries": DESIGNS}, indent=1).replace("\n", "\r\n"), PLACES) == expected


@test
def conditions_may_be_finer_or_coarser():
    shifts = [entry({"shift": [0.25, -1]}, volume=2), entry({"shift": [8, 0]}, volume=2, layer=2, sensitive=5)]
    assert acts(DESIGNS, PLACES, shifts) == [(24, 16, 2), (1.75, 0, 2), (9.5, 1, 2), (1, -1, 1), (3.75, -3, 2)]
    expect(acts(DESIGNS, PLACES, [entry({"shift": [1]})], status=1),
           "c.json: entries[0]: 'shift': found [1], expected a list of two numbers")


@test
def acts_faults():
    good, cell = entry(PIXELS, volume=2), (geometry_id(2, 2, 1), 0, 0)
    expect(acts([good], [cell, (geometry_id(3, 2, 1), 0, 0)], status=1), "cells.csv:3: unknown module", "(volume 3, layer 2, module 1)")
    expect(acts([good], [(cell[0], 0, 4)], status=1), "cells.csv:2: channel1 is outside module", "found 4, expected 0 to 3")
    for entries, message in [
        ('{\n"entries": [\n}', "d.json:3: found \"}\", which is not JSON"),
        ('{\n"entries": [', "d.json:2: found the end of the file"),
        ('{"entries": []}\n{}', "d.json:2: found \"{}\", which is not JSON: expected the end of the file"),
        ("[" * 100000, "d.json:1: JSON is nested deeper than the limit of 64 levels"),
        ("null", "d.json: 'entries': found nothing, expected a list"),
        ([], "d.json: found no entry with a 'geometric' segmentation"),
        ([good, good], "d.json: entries 0 and 1 both describe"),
        ([good, 3], "entries[1]: 'value': found nothing, expected an object"),
        ([entry(PIXELS, volume="2")], "entries[0]: 'volume': found \"2\", expected a whole number"),
        ([entry(PIXELS[:1])], "expected a list of two axes"),
        ([entry([even(0, 0, 1), PIXELS[1]])], "found an axis of 0 bins, expected 1 to 65536"),
        ([entry([even(65537, 0, 1), PIXELS[1]])], "found an axis of 65537 bins"),
        ([entry([even(2, 1, 0), PIXELS[1]])], "found bin 0 from 1 to 0.5, expected edges that ascend"),
        ([entry([even(2, math.nan, 1), PIXELS[1]])], "'min': found NaN, expected a finite number"),
        ([entry([{"type": "arbitrary", "bins": 3, "edges": [0, 1]}, PIXELS[1]])], "'edges': found [0,1]"),
    ]:
        expect(acts(entries, [cell], status=1), message)


@test
def ideal_helices_give_seeds_for_its_particles(backend):
    run(ROOT / "tests/lib/helices.yaml", backend=backend, settings={"events.count": 1, "events.particles": 200})
    params = [[float(row[c]) for c in ("phi", "theta", "qop")] for row in result("params")]
    particles = [[float(row[c]) for c in ("phi", "theta", "qop")] for row in result("particles")]
    found = sum(any(abs(math.remainder(p[0] - phi, math.tau)) < 0.1 and abs(p[1] - theta) < 0.003
                    and abs(p[2] - qop) < 0.05 for p in params) for phi, theta, qop in particles)
    assert len(particles) == 200 and found >= 190, found


@test
def demo_events_depend_on_seed_and_number_alone():
    def cells(count, seed):
        run(ROOT / "tests/lib/helices.yaml", settings={"events.count": count, "events.seed": seed,
                                            "events.particles": 20, "output.collections": "[cells]"})
        return list(contents("out").values())

    three = cells(3, 1)
    assert cells(2, 1) == three[:2]
    assert len(set(three + cells(3, 2))) == 6


main()
