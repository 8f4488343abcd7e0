#!/usr/bin/env python3
"""Seeds and their parameters as the starts of tracks."""
import math
import os
import sys
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from tap import contents, expect, main, result, run, test

POINTS = [32, 0, 5, 72, 1, 15, 116, 4, 26,  # bends one way
          32, 0, 5, 72, -1, -5, 116, -4, -16,  # the other way
          0, 30, 0, 0, 70, 0, 0, 110, 0]  # not at all


def convert(backend, seeds, *flags, other_seeds=None, status=0, **settings):
    """With `other_seeds`, the parameters are not those of the seeds."""
    Path("w.yaml").write_text(f"""version: 1
steps:
  events: {{plugin: given_seeds, points: {POINTS}, seeds: {seeds}}}
  fitted: {{plugin: given_seeds, points: {POINTS}, seeds: {other_seeds or seeds},
           outputs: {{spacepoints: other_points, seeds: other_seeds}}}}
  params: {{plugin: track_params, inputs: {{seeds: other_seeds}}}}
  tracks: {{plugin: seed_tracks}}
  output: {{plugin: csv_writer, collections: [params, tracks], all_blocks: true}}
""")
    return run("w.yaml", *flags, backend=backend, status=status,
               settings={f"tracks.{name}": value for name, value in settings.items()})


def numbers(collection):
    return [{name: float(value or "nan") for name, value in row.items()}
            for row in result(collection)]


@test
def a_track_starts_at_its_bottom_point_with_its_parameters(backend):
    seeds = [3, 4, 5, 0, 0, 0, 0, 1, 2, 6, 7, 8]
    convert(backend, seeds, max_p="500 GeV")
    params, tracks = numbers("params"), numbers("tracks")
    assert [row["rejected"] for row in params] == [0, 2, 0, 0]
    assert [row["track_id"] for row in tracks] == [0, 2, 3]
    assert tracks[0]["q"] == -tracks[1]["q"]
    elements = [row["element"] for row in numbers("tracks.elements")]
    assert len(elements) == 21 * len(tracks)
    for track in tracks:
        seed = int(track["track_id"])
        given, bottom = params[seed], 3 * seeds[3 * seed]
        assert [track[axis] for axis in "xyz"] == POINTS[bottom:bottom + 3]
        px, py, pz = (track["p" + axis] for axis in "xyz")
        p = math.hypot(px, py, pz)
        assert abs(math.atan2(py, px) - given["phi"]) < 1e-6
        assert abs(math.acos(pz / p) - given["theta"]) < 1e-6
        assert math.isclose(track["q"] / p, given["qop"] if seed < 3 else track["q"] / 500,
                            rel_tol=1e-6)
        across = max(given["var_local0"], given["var_local1"])
        diagonal = [across, across, *(given["var_" + x] for x in ("phi", "theta", "qop", "time"))]
        wanted = [diagonal[i] * (i == k) for i in range(6) for k in range(i + 1)]
        first = int(track["covariance"])
        assert all(math.isclose(a, b, rel_tol=1e-6)
                   for a, b in zip(elements[first:first + 21], wanted, strict=True))
    once = contents("out")
    convert(backend, seeds, "--force-replay", max_p="500 GeV")
    assert contents("out") == once


@test
def no_seeds_give_no_tracks(backend):
    convert(backend, [])
    assert result("tracks") == []


@test
def seeds_that_do_not_match_are_refused(backend):
    expect(convert(backend, [0, 1, 2], other_seeds=[0, 1, 2, 3, 4, 5], status=1).stderr,
           "step 'tracks'", "params and seeds differ in length")
    expect(convert(backend, [0, 1, 2, 9, 1, 2], other_seeds=[0, 1, 2] * 2, status=1).stderr,
           "row 1", "bottom point is not a row of the spacepoints")


main()
