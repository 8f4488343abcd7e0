#!/usr/bin/env python3
"""Ambiguity resolution, against the greedy rule taken one removal at a time."""
import os
import random
import sys
from collections import Counter
from fractions import Fraction
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from tap import expect, main, result, run, test


def resolve(backend, candidates, scores=(), status=0, source="", **settings):
    members = [hit for hits in candidates for hit in hits]
    source = source or (f"sizes: {[len(hits) for hits in candidates]}, members: {members}, "
                        f"measurements: {max(members, default=-1) + 1}, scores: {list(scores)}")
    Path("resolve.yaml").write_text(f"""version: 1
steps:
  events: {{plugin: given_candidates, {source}}}
  resolve: {{plugin: ambiguity}}
  output: {{plugin: csv_writer, all_blocks: true, collections: [candidates]}}
""")
    done = run("resolve.yaml", backend=backend, status=status,
               settings={"resolve." + key: value for key, value in settings.items()})
    if status:
        return done.stderr
    rows, kept = result("candidates"), result("candidates.members")
    survivors = [int(row["seed"]) for row in rows]
    for row, seed in zip(rows, survivors):
        first, count = int(row["first_member"]), int(row["n_measurements"])
        assert [int(m["measurement"]) for m in kept[first:first + count]] == candidates[seed]
    assert len(kept) == sum(len(candidates[seed]) for seed in survivors)
    return survivors


def greedy(candidates, scores, max_shared_meas=1, max_shared_fraction=1):
    alive = [row for row, hits in enumerate(candidates) if len(hits) >= 3]
    while True:
        uses = Counter(hit for row in alive for hit in candidates[row])
        shared = {row: sum(uses[hit] > 1 for hit in candidates[row]) for row in alive}
        offenders = [(Fraction(n, len(candidates[row])), -scores[row], row)
                     for row, n in shared.items()
                     if n >= max_shared_meas or n > max_shared_fraction * len(candidates[row])]
        if not offenders:
            return alive
        alive.remove(max(offenders)[2])


@test
def random_tangles_end_as_the_greedy_rule_has_it(backend):
    chance = random.Random(7)
    candidates = [chance.sample(range(5000), chance.randint(2, 9)) for _ in range(1100)]
    scores = [chance.randint(-3, 3) for _ in candidates]
    for settings in [{}, {"max_shared_meas": 3}, {"max_shared_meas": 9, "max_shared_fraction": 0.5}]:
        expected = greedy(candidates, scores, **settings)
        assert 100 < len(expected) < 900
        assert resolve(backend, candidates, scores, **settings) == expected, settings


@test
def ties_go_to_the_score_and_then_to_the_first_row(backend):
    candidates = [[0, 1, 2]] * 3 + [[3, 4, 5]] * 3 + [[6, 7, 8], [6, 7, 8, 9], [10, 11]]
    assert resolve(backend, candidates, [-2, -1, -3, 5, 5, 5, 9, 1]) == [1, 3, 7]


@test
def a_long_chain_is_resolved_link_by_link(backend):
    candidates = [[2 * i, 2 * i + 1, 2 * i + 2] for i in range(200)]
    assert resolve(backend, candidates, range(200)) == greedy(candidates, range(200))


@test
def no_candidates_give_none(backend):
    assert resolve(backend, []) == []


@test
def members_that_point_nowhere_are_refused(backend):
    for source in ["sizes: [3, 3], members: [0, 1, 2, 1, 2, 3], measurements: 3",
                   "sizes: [3, 4000], members: [0, 1, 2, 1, 2, 3], measurements: 4"]:
        expect(resolve(backend, [], status=1, source=source), "'resolve'", "row 1", "members")


main()
