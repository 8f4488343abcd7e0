#!/usr/bin/env python3
"""V0s, from the tracks of decays whose places and momenta are known."""
import math
import os
import statistics
import sys
from pathlib import Path
from random import Random

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from perigees import any_momentum, collision, measured, perigee, write_tracks
from tap import CONFIG, contents, main, result, run, test

PION, PROTON = 0.13957039, 0.93827209
KINDS = [("mass_k0s", 0.497611, PION, PION), ("mass_lambda", 1.115683, PROTON, PION), ("mass_antilambda", 1.115683, PION, PROTON)]


def find(*arguments, backend, output="out", **settings):
    Path("w.yaml").write_text(f"""version: 1
include: {CONFIG / "vertexing.yaml"}
steps:
  events: {{path: events}}
  v0s: {{plugin: v0_finding}}
  output: {{collections: [v0s]}}
""")
    run("w.yaml", *arguments, backend=backend, output=output, settings={key.replace("__", "."): value for key, value in settings.items()})


def v0s(event=0):
    return {(int(row["positive"]), int(row["negative"])): {key: float(value) for key, value in row.items()} for row in result("v0s", event)}


def decay(random, kind, start=(0, 0, 0), scale=1):
    """Where it happens, the daughters' momenta there, and their tracks."""
    _, mass, first, second = kind
    boost = [p / mass for p in any_momentum(random, 2)]
    life = random.uniform(20, 120) / math.hypot(*boost[:2])
    place = [s + life * b for s, b in zip(start, boost)]
    size = math.sqrt((mass**2 - (first + second)**2) * (mass**2 - (first - second)**2)) / (2 * mass)
    own = [random.gauss(0, 1) for _ in range(3)]
    own = [size * x / math.hypot(*own) for x in own]
    along = sum(x * b for x, b in zip(own, boost)) / (math.hypot(1, *boost) + 1)
    momenta = [[sign * x + (sign * along + math.hypot(size, m)) * b for x, b in zip(own, boost)] for sign, m in ((1, first), (-1, second))]
    return place, momenta, [measured(random, perigee(place, p, charge), scale) for p, charge in zip(momenta, (1, -1))]


@test
def exact_tracks_give_exact_decays(backend):
    random = Random(1)
    decays = [decay(random, KINDS[i % 3], scale=0) for i in range(90)]
    write_tracks([track for _, _, tracks in decays for track in tracks])
    find(backend=backend, v0s__min_impact=1000)
    assert not v0s()
    find(backend=backend)
    found, count = v0s(), 0
    assert list(found) == sorted(found)
    for i, (place, momenta, _) in enumerate(decays):
        v0, (column, mass, _, _) = found.get((2 * i, 2 * i + 1)), KINDS[i % 3]
        if v0:
            count += 1
            assert math.dist(place, [v0[axis] for axis in "xyz"]) < 0.02 and abs(v0[column] - mass) < 2e-5 and v0["chi2"] < 0.01, (v0, place)
            for prefix, p in zip(("positive_p", "negative_p", "p"), (*momenta, map(sum, zip(*momenta)))):
                assert math.dist(list(p), [v0[prefix + axis] for axis in "xyz"]) < 1e-4
    assert count >= 85


@test
def measured_decays_among_prompt_tracks_of_a_beam_that_has_moved(backend):
    random, start, events = Random(2), (0.3, -0.2, 5), []
    for event in range(20):
        events.append([decay(random, KINDS[0], start) for _ in range(20)])
        write_tracks([track for _, _, tracks in events[-1] for track in tracks] + collision(random, start, 200), event)
    find("--threads", 1, "--batch", 1, backend=backend)
    pairs = [(found[2 * i, 2 * i + 1], place) for event, decays in enumerate(events) for found in [v0s(event)]
             for i, (place, _, _) in enumerate(decays) if (2 * i, 2 * i + 1) in found]
    assert len(pairs) > 380 and sum(len(v0s(event)) for event in range(20)) < 1.3 * len(pairs)
    assert abs(statistics.mean(v0["mass_k0s"] for v0, _ in pairs) - 0.497611) < 5e-4
    assert 0.8 < statistics.mean(v0["chi2"] for v0, _ in pairs) < 1.2
    for i, axis in enumerate("xyz"):
        assert 0.87 < statistics.stdev((v0[axis] - place[i]) / math.sqrt(v0["var_" + axis]) for v0, place in pairs) < 1.13
    find("--threads", 3, "--batch", 7, "--force-replay", backend=backend, output="again")
    assert contents("again") == contents("out")


@test
def what_is_no_decay_from_the_beam_gives_nothing(backend):
    random = Random(3)
    good, aside = decay(random, KINDS[0], scale=0)[2], decay(random, KINDS[0], (8, 8, 0), scale=0)[2]
    alike = [good[0], [*good[1][:4], -good[1][4], *good[1][5:]]]
    for event, rows in enumerate([good, [], good[:1], [good[0]] * 3, alike, aside]):
        write_tracks(rows, event)
    find("--batch", 6, backend=backend)
    assert [len(v0s(event)) for event in range(6)] == [1, 0, 0, 0, 0, 0]
    find(backend=backend, field__bz=0)
    assert not v0s()


main()
