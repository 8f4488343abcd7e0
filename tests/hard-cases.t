#!/usr/bin/env python3
"""Inputs that have broken tracking codes, through whole chains and at full size.

The tests of each algorithm hold the cases that concern it alone."""
import csv
import gzip
import json
import math
import os
import random
import shutil
import sys
from collections import defaultdict
from itertools import product
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from muons import SEEDED, event_file, reconstruct, simulate
from plain_seeding import Seeder, single
from seed_events import run_seeding, triple, write_events
from tap import CONFIG, contents, data, main, read_csv, result, run, test, write_csv

STAGES = ("measurements", "spacepoints", "seeds", "params", "tracks", "track_hits", "track_states")
CHAINS = [(SEEDED, STAGES), (CONFIG / "acts-tracking.yaml", STAGES[:2] + STAGES[4:])]
CELLS = "geometry_id,channel0,channel1,value"
FULL_EVENT = "data/trackml/sorted/event000021000-cells.csv.gz"
CLUSTERING_MEGABYTES = 30  # for a full event, as docs/limits.md states


def files_of(event, stages):
    return [Path(f"out/event{event:09d}-{stage}.csv").read_bytes() for stage in stages]


def report():
    return json.loads(Path("report.json").read_text())


def cluster(backend, *arguments):
    run(CONFIG / "clustering.yaml", "--batch", 1, "--report", "report.json", *arguments, backend=backend,
        settings={"detector.path": data("data/trackml/pixel-digitization.json"), "events.path": "events",
                  "output.collections": "[measurements]"})


@test
def small_events_straight_after_a_full_one_hold_nothing_stale_at_any_stage(backend):
    simulate(events__count=1, simulate__readout="cells")
    full = [[row[name] for name in CELLS.split(",")] for row in read_csv(event_file("cells"))]
    layer = [cell for cell in full if int(cell[0]) >> 36 == int(full[len(full) // 2][0]) >> 36]
    shutil.rmtree("events")
    for event, cells in enumerate([[], full[:1], layer, full, [], full, full[:1], full, layer, full]):
        write_csv(event_file("cells", event), CELLS, cells)
    for batch, (workflow, stages) in product((1, 2, 3), CHAINS):
        reconstruct("--streams", 1, "--batch", batch, backend=backend, workflow=workflow,
                    output__collections=",".join(stages))
        assert [files_of(event, stages) for event in (4, 6, 8)] == [files_of(event, stages) for event in (0, 1, 2)]
        assert all(files_of(event, stages) == files_of(3, stages) for event in (5, 7, 9)) and len(result("tracks", 3)) > 90
        assert [len(result("measurements", event)) for event in (4, 6)] == [0, 1] and len(result("measurements", 8)) > 20
        assert not any(result(stage, event) for stage in stages[-3:] for event in (4, 6, 8))


@test
def straight_tracks_repeated_points_and_no_field_give_finite_tracks(backend):
    simulate(events__count=1, field__bz=0, simulate__scattering="false", simulate__sigma="[1e-6, 1e-6]")
    rows = [{**row, "var_local0": 1e-4, "var_local1": 1e-4} for row in read_csv(event_file("measurements"))]
    shutil.rmtree("events")
    for event, copies in enumerate((1, 2)):
        write_csv(event_file("measurements", event), ",".join(list(rows[0])[1:]),
                  [list(row.values())[1:] for row in rows * copies])
    for field, known in ((2, 2), (0, 2), (0, 0)):
        reconstruct(backend=backend, workflow=SEEDED, field__bz=field, seeds__b_field_in_z=2, params__b_field=f"[0, 0, {known}]",
                    output__collections=",".join(STAGES))
        for event in (0, 1):
            rejected = {row["rejected"] for row in result("params", event)}
            assert (rejected, len(result("tracks", event)) >= 95) == (({"0"}, True) if known else ({"1"}, False))
            for stage in STAGES:
                for row in result(stage, event):
                    assert all(math.isfinite(float(value)) for value in row.values()), (field, known, stage, row)
    for field in (2, 0):
        reconstruct(backend=backend, field__bz=field)
        for event in (0, 1):
            assert len(result("tracks", event)) >= 95
            assert all(math.isfinite(float(value)) for row in result("tracks", event) for value in row.values())


def cluster_sizes(channels):
    left, sizes = set(channels), []
    while left:
        found = [left.pop()]
        for x, y in found:
            near = {(x + dx, y + dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1)} & left
            left -= near
            found += near
        sizes.append(len(found))
    return sorted(sizes)


@test
def the_cells_of_ten_full_events_overlaid_stay_within_the_memory_budget(backend):
    """Each copy moves on by a few modules within its layer."""
    modules, layers = defaultdict(list), defaultdict(list)
    with gzip.open(data(FULL_EVENT), "rt") as file:
        for row in csv.DictReader(file):
            modules[int(row["geometry_id"])].append((int(row["channel0"]), int(row["channel1"]), row["value"]))
    for number in modules:
        layers[number >> 36].append(number)
    copies = [{number: modules[layer[(i + 3 * copy) % len(layer)]] for layer in layers.values()
               for i, number in enumerate(layer)} for copy in range(10)]
    write_csv("events/event0-cells.csv", CELLS,
              ((number, *cell) for copy in copies for number, cells in copy.items() for cell in cells))
    cluster(backend, "--streams", 1)
    print(f"# {report()['memory_bytes'] / 1e6:.0f} MB")
    assert report()["memory_bytes"] <= 10 * CLUSTERING_MEGABYTES * 1e6
    found = defaultdict(list)
    with open("out/event000000000-measurements.csv") as file:
        for row in csv.DictReader(file):
            found[int(row["geometry_id"])].append(int(row["n_cells"]))
    assert found.keys() == modules.keys()
    for number in random.Random(1).sample(sorted(modules), 200):
        assert sorted(found[number]) == cluster_sizes(cell[:2] for copy in copies for cell in copy[number]), number


@test
def sixteen_streams_of_full_events_of_cells_stay_within_the_memory_budget(backend):
    os.mkdir("events")
    results = []
    for count in (1, 16):
        for event in range(len(os.listdir("events")), count):
            os.symlink(data(FULL_EVENT), f"events/event{event}-cells.csv.gz")
        cluster(backend, "--streams", count)
        results += contents("out").values()
    print(f"# {report()['memory_bytes'] / 1e6:.0f} MB")
    assert report()["memory_bytes"] <= 16 * CLUSTERING_MEGABYTES * 1e6
    assert len(results) == 17 and len(set(results)) == 1
    assert len(result("measurements")) == len(read_csv(data("reference/traccc/event000021000-measurements.csv.gz")))


@test
def a_wedge_of_ten_full_events_overlaid_gives_the_seeds_of_a_brute_force_search(backend):
    """The density of the whole overlay, at a size that a slow device can take."""
    event = [(complex(float(row["x"]), float(row["y"])), single(float(row["z"])))
             for row in read_csv(data("reference/traccc/event000021000-spacepoints.csv.gz"))]
    turned = [(xy * complex(math.cos(0.61 * copy), math.sin(0.61 * copy)), z) for copy in range(10) for xy, z in event]
    points = [(single(xy.real), single(xy.imag), z) for xy, z in turned if abs(xy.imag) < 0.08 * xy.real]
    write_events([points])
    run_seeding(backend)
    plain, found = Seeder(points), defaultdict(list)
    for row in result("seeds"):
        found[int(row["middle"])].append(triple(row))
    middles = random.Random(1).sample(sorted(plain.points), 12)
    assert sum(len(found[middle]) for middle in middles) >= 10
    for middle in middles:
        assert sorted(found[middle]) == sorted(seed[:3] for seed in plain.seeds_of(middle)), middle


main()
