#!/usr/bin/env python3
"""Track finding in the built-in detector, through acts-tracking.yaml."""
import os
import random
import sys
from collections import defaultdict
from unittest import mock

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from muons import (SEEDED, Outcome, assert_same_bytes, assert_unit_pulls, event_file, owners_of,
                   reconstruct, simulate)
from tap import contents, expect, main, read_csv, result, test, write_csv
from track_truth import Matching, hits_of_tracks

CROWD = dict(events__count=2, events__particles=50, events__pileup=40)
EIGHT_LAYERS = dict(detector__layer_radii="[32, 60, 90, 120, 160, 220, 290, 370]")
CENTRAL = dict(events__count=1, events__particles=300, events__p_min=2, events__p_max=2,
               events__eta_min=-0.7, events__eta_max=0.7, **EIGHT_LAYERS)


def rewrite_measurements(change):
    """Without their maps, the events have no truth."""
    rows = read_csv(event_file("measurements"))
    write_csv(event_file("measurements"), ",".join(rows[0]), [row.values() for row in change(rows)])
    for path in event_file("measurements").parent.glob("*-simhit-map.csv"):
        path.unlink()


def layer_of(row):
    return int(row["geometry_id"]) >> 36 & 0xfff


def layers():
    return sorted({layer_of(row) for row in read_csv(event_file("measurements"))})


@test
def muons_are_found_with_all_their_hits_and_unit_pulls(backend):
    simulate(events__count=60, events__particles=100)
    reconstruct(backend=backend)
    outcome = Outcome()
    print("#", outcome)
    assert outcome.efficiency() >= 0.99 and outcome.n_tracks <= 1.002 * outcome.n_found
    assert outcome.n_hits_found >= 0.995 * outcome.n_hits
    assert_unit_pulls(outcome.pulls())


@test
def the_whole_chain_follows_the_field(backend):
    for bz in [-2, 0.5, 4]:
        simulate(field__bz=bz, **{**CENTRAL, "events__p_min": 1, "events__p_max": 1})
        reconstruct(backend=backend, field__bz=bz, **EIGHT_LAYERS)
        outcome = Outcome(bz)
        assert outcome.efficiency() >= 0.99 and outcome.n_hits_found >= 0.99 * outcome.n_hits, bz
        assert all(abs(mean) < 0.2 and 0.8 < width < 1.2 for mean, width in outcome.pulls().values())


@test
def strips_join_tracks_with_one_coordinate_each(backend):
    simulate(**CENTRAL)
    owners, strips = owners_of(0), layers()[4:]
    rewrite_measurements(lambda rows: [
        {**row, "local_key": "2", "local1": 0, "var_local1": 0} if layer_of(row) in strips else row
        for row in rows])
    reconstruct(backend=backend, output__collections="[tracks, track_hits, track_states]", **EIGHT_LAYERS)
    matching = Matching(hits_of_tracks(), owners)
    assert len(matching.matches) >= 297 and matching.completeness() > 0.99
    coordinates = defaultdict(int)
    for state in result("track_states"):
        coordinates[state["track_id"]] += 1 if layer_of(state) in strips else 2
    assert all(int(t["ndf"]) == coordinates[t["track_id"]] - 5 for t in result("tracks"))


@test
def a_dead_layer_is_a_hole_within_the_limits(backend):
    simulate(**CENTRAL)
    owners, dead = owners_of(0), layers()[5]
    lost = {row["measurement_id"] for row in read_csv(event_file("measurements")) if layer_of(row) == dead}
    rewrite_measurements(lambda rows: [row for row in rows if row["measurement_id"] not in lost])
    owners = {hit: owner for hit, owner in owners.items() if hit not in lost}
    reconstruct(backend=backend, **EIGHT_LAYERS)
    matching = Matching(hits_of_tracks(), owners)
    assert len(matching.matches) >= 297 and matching.completeness() > 0.99
    assert sum(track["n_holes"] in "12" for track in result("tracks")) > 250
    reconstruct(backend=backend, find__max_holes=0, **EIGHT_LAYERS)
    assert {track["n_holes"] for track in result("tracks")} == {"0"}
    assert Matching(hits_of_tracks(), owners).completeness() < 0.8


@test
def branching_sees_through_decoys(backend):
    """Each hit of one layer gets a twin close by, which often fits better at first."""
    simulate(**CENTRAL)
    chance, decoyed = random.Random(1), layers()[5]
    rewrite_measurements(lambda rows: rows + [
        {**row, "measurement_id": 10**6 + i, "local0": float(row["local0"]) + chance.choice([-0.1, 0.1])}
        for i, row in enumerate(rows) if layer_of(row) == decoyed])

    def decoys_taken(**settings):
        reconstruct(backend=backend, **EIGHT_LAYERS, **settings)
        assert len(result("tracks")) >= 297
        return sum(int(row["hit_id"]) >= 10**6 for row in result("track_hits"))

    alone, branching = decoys_taken(find__max_branches_per_surface=1), decoys_taken()
    print(f"# decoys taken: {alone} without branching, {branching} with it")
    assert branching < 0.7 * alone


@test
def given_seeds_alone_are_followed_and_give_a_track_once(backend):
    simulate(**CENTRAL)
    reconstruct(backend=backend, workflow=SEEDED, output__collections="[seeds, found]", **EIGHT_LAYERS)
    assert len(result("seeds")) > 1000 and 297 <= len(result("found")) <= 305
    assert len({row["seed"] for row in result("found")}) == len(result("found"))
    reconstruct(backend=backend, workflow=SEEDED, seeds__min_pt=4, **EIGHT_LAYERS)
    assert len(result("tracks")) < 30


@test
def the_order_of_the_measurements_does_not_matter(backend):
    simulate(**CROWD)
    reconstruct(backend=backend)
    before = sorted(hits_of_tracks().values())
    rewrite_measurements(lambda rows: random.Random(1).sample(rows, len(rows)))
    reconstruct(backend=backend)
    assert len(before) > 300 and sorted(hits_of_tracks().values()) == before


@test
def threads_batches_and_replays_change_no_byte(backend):
    simulate(**{**CROWD, "events__count": 3})
    assert_same_bytes(backend, [["--threads", 1, "--batch", 1], ["--batch", 3, "--force-replay"]],
                      output__collections="[found, tracks, track_states]")


@test
def the_cpus_vectors_change_no_byte():
    simulate(**CROWD)
    outputs = []
    for level in "012":
        with mock.patch.dict(os.environ, SAGITTA_CPU_LEVEL=level):
            reconstruct(output__collections="[found, passes]")
        outputs.append(contents("out"))
    assert len(result("found")) > 300 and outputs[0] == outputs[1] == outputs[2]


@test
def events_without_tracks_give_empty_files(backend):
    simulate(**CROWD)
    for keep in [lambda rows: [row for row in rows if layer_of(row) == layer_of(rows[0])][:50],
                 lambda rows: rows[:1], lambda rows: []]:
        rewrite_measurements(keep)
        reconstruct("--batch", 2, backend=backend)
        assert result("tracks") == result("track_hits") == [] and len(result("tracks", 1)) > 300


@test
def a_measurement_without_an_error_is_refused(backend):
    simulate(events__count=1)
    rewrite_measurements(lambda rows: [{**rows[0], "var_local0": 1e-20}] + rows[1:])
    expect(reconstruct(backend=backend, status=1).stderr, "variance")


@test
def limits_that_contradict_each_other_are_refused():
    simulate(events__count=1)
    done = reconstruct(status=1, find__min_measurements=9, find__max_measurements=5)
    expect(done.stderr, "min_measurements is 9", "max_measurements, which is 5")


main()
