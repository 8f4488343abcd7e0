#!/usr/bin/env python3
"""Given only the facts of a tracker, acts-tracking.yaml finds its particles.

SAGITTA_TEST_TRACKERS names other seeds to try, as FIRST:END."""
import os
import sys
from collections import Counter

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from muons import owners_of
from tap import CONFIG, SANITIZED, data, main, run, test
from track_truth import Matching, hits_of_tracks
from trackers import random_tracker

SEEDS = range(*map(int, os.environ.get("SAGITTA_TEST_TRACKERS", "0:4" if SANITIZED else "0:16").split(":")))
EVENTS = 5


def figures(backend, facts):
    """The efficiency for muons of 0.1 to 10 GeV that cross four sensors, and the share of fakes and of repeats."""
    run(CONFIG / "simulate.yaml", output="events",
        settings={**facts, "events.count": EVENTS, "events.p_min": 0.1, "events.p_max": 10})
    run(CONFIG / "acts-tracking.yaml", backend=backend, settings={**facts, "events.path": "events"})
    sums = Counter()
    for event in range(EVENTS):
        owners = owners_of(event)
        matching = Matching(hits_of_tracks(event), owners)
        wanted = [particle for particle, n in Counter(owners.values()).items() if n >= 4]
        sums.update(wanted=len(wanted), found=sum(particle in matching.matches for particle in wanted),
                    tracks=matching.n_judged, fakes=len(matching.fakes), repeats=matching.n_repeats)
    assert sums["wanted"] > 100, sums
    return sums["found"] / sums["wanted"], sums["fakes"] / sums["tracks"], sums["repeats"] / sums["tracks"]


def judge(backend, trackers):
    failed, all_repeats = [], []
    for facts, words in trackers:
        efficiency, fakes, repeats = figures(backend, facts)
        print(f"# {efficiency:.3f} found, {fakes:.3f} fakes, {repeats:.3f} repeats: {words}", flush=True)
        all_repeats.append(repeats)
        if efficiency < 0.98 or fakes > 0.01:
            failed.append(words)
    assert not failed, failed
    assert sum(all_repeats) <= 0.01 * len(all_repeats)


@test
def random_trackers(backend):
    judge(backend, (random_tracker(seed) for seed in SEEDS))


@test
def other_peoples_detectors(backend):
    epic = {"detector.path": data("data/epic-like/surfaces.csv.gz"), "detector.pitch": [0.02, 0.02],
            "field.bz": 1.7, "detector.thickness": 0.05, "detector.thickness_volumes": [2, 3, 4, 5],
            "detector.thickness_values": [0.24, 0.52, 0.24, 0.24]}
    toy = {"detector.path": data("data/detray/toy")}
    judge(backend, [(toy, "toy"), ({**toy, "field.bz": 0}, "toy without a field"), (epic, "ePIC-like"),
                    ({"detector.path": data("data/odd/surfaces.csv.gz")}, "ODD")])


main()
