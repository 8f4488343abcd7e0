#!/usr/bin/env python3
"""Seeds and track parameters of TrackML events, against those of traccc."""
import json
import math
import os
import random
import sys
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from plain_seeding import Seeder, single
from seed_events import run_seeding, triple, write_events
from tap import CONFIG, Skip, contents, data, main, read_csv, result, run, test

MEGABYTES_PER_EVENT = 60


def reference(event, name):
    return data(f"reference/traccc/event{event:09d}-{name}.csv.gz")


def by_triple(seeds, params):
    assert len(seeds) == len(params)
    return {triple(seed): {**seed, **row} for seed, row in zip(seeds, params)}


def assert_like_reference(event):
    seeds = result("seeds", event)
    found = by_triple(seeds, result("params", event))
    wanted = by_triple(read_csv(reference(event, "seeds")), read_csv(reference(event, "params")))
    common = found.keys() & wanted.keys()
    print(f"# event {event}: {len(seeds)} seeds, {len(common)} of the reference's {len(wanted)}")
    assert len(common) >= 0.9995 * max(len(seeds), len(wanted))
    for key in common:
        ours, theirs = found[key], wanted[key]
        assert ours["rejected"] == "0"
        for name, tolerance in (("weight", 0.02), ("z_vertex", 0.01), ("phi", 1e-5),
                                ("theta", 1e-5), ("qop", 1e-4),
                                ("var_qop", 1e-3 * float(theirs["var_qop"]))):
            difference = float(ours[name]) - float(theirs[name])
            if name == "phi":
                difference = math.remainder(difference, 2 * math.pi)
            assert abs(difference) <= tolerance, (name, ours, theirs)


def link_events(sources):
    Path("events").mkdir()
    for number, event in sources.items():
        os.symlink(reference(event, "spacepoints"), f"events/event{number:09d}-spacepoints.csv.gz")


def memory_megabytes():
    return json.loads(Path("report.json").read_text())["memory_bytes"] / 1e6


@test
def spacepoints_give_the_reference_seeds_and_parameters(backend):
    events = (1, 1001, 21000)
    link_events({event: event for event in events})
    run_seeding(backend)
    for event in events:
        assert_like_reference(event)


@test
def cells_give_the_reference_seeds_and_parameters(backend):
    for folder, event in (("small", 1), ("full", 21000)):
        run(CONFIG / "trackml-seeding.yaml", backend=backend,
            settings={"detector.path": data("data/trackml/detectors.csv.gz"),
                      "events.path": data(f"data/trackml/{folder}")})
        assert_like_reference(event)
        measurements = result("measurements", event)
        for seed, row in zip(result("seeds", event), result("params", event)):
            bottom = measurements[int(seed["bottom"])]
            assert all(row[name] == bottom[name] for name in ("geometry_id", "local0", "local1"))


@test
def sixteen_streams_of_full_events_stay_within_the_memory_budget(backend):
    link_events({number: 21000 for number in range(21000, 21016)})
    run_seeding(backend, "--streams", 16, "--batch", 1, "--report", "report.json")
    assert_like_reference(21000)
    assert len(set(contents("out").values())) == 2
    print(f"# {memory_megabytes():.0f} MB")
    assert memory_megabytes() <= 16 * MEGABYTES_PER_EVENT


@test
def ten_full_events_overlaid_stay_within_the_memory_budget(backend):
    if backend == "sycl":
        raise Skip("takes minutes on SYCL's CPU device")
    event = [(complex(float(row["x"]), float(row["y"])), single(float(row["z"])))
             for row in read_csv(reference(21000, "spacepoints"))]
    points = []
    for copy in range(10):
        turn = complex(math.cos(0.61 * copy), math.sin(0.61 * copy))
        points += [(single((xy * turn).real), single((xy * turn).imag), z) for xy, z in event]
    write_events([points])
    run_seeding(backend, "--streams", 1, "--batch", 1, "--report", "report.json")
    print(f"# {memory_megabytes():.0f} MB")
    assert memory_megabytes() <= 10 * MEGABYTES_PER_EVENT

    plain = Seeder(points)
    found = {middle: [] for middle in random.Random(1).sample(sorted(plain.points), 24)}
    with open("out/event000000000-seeds.csv") as file:
        assert next(file) == "bottom,middle,top,weight,z_vertex\n"
        for line in file:
            bottom, middle, top, weight, _ = line.split(",")
            found.get(int(middle), []).append((int(bottom), int(top), float(weight)))
    assert sum(map(len, found.values())) >= 20
    for middle, seeds in found.items():
        expected = sorted((b, t, weight) for b, _, t, weight, _ in plain.seeds_of(middle))
        assert [seed[:2] for seed in sorted(seeds)] == [seed[:2] for seed in expected], middle
        assert all(abs(a[2] - b[2]) < 0.02 for a, b in zip(sorted(seeds), expected)), middle


main()
