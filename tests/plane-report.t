#!/usr/bin/env python3
"""The report on a stack of planes: its figures, its maps, and why it finds nothing."""
import base64
import json
import os
import random
import re
import sys
import zlib
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from tap import CONFIG, expect, main, run, test, write_csv

PITCH, COLUMNS, ROWS = 0.02, 400, 200
COARSE = 10  # plane 3 has pixels this many times as large


def telescope(change=lambda plane, x, y: (x, y), events=1500, coarse=1, **settings):
    """Straight tracks through six planes. `change` gives a hit's place, or None to lose it."""
    dice, rows = random.Random(1), []
    sizes = [coarse if plane == 3 else 1 for plane in range(6)]
    write_csv("planes.csv", "plane,z,columns,rows,pitch_column,pitch_row,thickness",
              [(i, 30 * i, COLUMNS // n, ROWS // n, PITCH * n, PITCH * n, 0.001) for i, n in enumerate(sizes)])
    for event in range(events):
        x, y, tx, ty = dice.uniform(-4, 4), dice.uniform(-2, 2), dice.gauss(0, 5e-4), dice.gauss(0, 5e-4)
        for plane, size in enumerate(sizes):
            at = change(plane, x + 30 * plane * tx, y + 30 * plane * ty)
            if at and abs(at[0]) < 4 and abs(at[1]) < 2:
                rows.append((event, plane, int((at[0] + 4) / PITCH / size), int((at[1] + 2) / PITCH / size)))
    write_csv("pixels.csv", "event,plane,column,row", rows)
    done = run(CONFIG / "telescope.yaml", settings={
        "detector.path": "planes.csv", "events.path": "pixels.csv", "beam.momentum": 120,
        **{key.replace("__", "."): value for key, value in settings.items()}})
    return json.loads(Path("out/planes.json").read_text()), done.stdout


def near(efficiency, value):
    assert abs(efficiency["value"] - value) < 3.5 * efficiency["error"] < 0.05, efficiency


@test
def planes_have_their_efficiency_and_unbiased_residuals():
    dice = random.Random(2)
    losses = {1: 0.2, 4: 0.1}
    figures, _ = telescope(lambda plane, x, y: None if dice.random() < losses.get(plane, 0) else (x, y))
    assert figures["why"] == [] and figures["tracks"] > 1400 and 950 < figures["tracks_on_all_planes"] < 1150
    for plane in figures["planes"]:
        near(plane["efficiency"], 1 - losses.get(plane["plane"], 0))
        for axis in ("residual0", "residual1"):
            assert abs(plane[axis]["mean"]) < 1e-3 and PITCH / 12**0.5 < plane[axis]["core"] < PITCH / 2, plane


def share(found, keep):
    bins = [i for i in range(len(found["total"])) if keep(i % found["local0"]["bins"] / found["local0"]["bins"])]
    return sum(found["passed"][i] for i in bins) / sum(found["total"][i] for i in bins)


@test
def a_plane_under_test_shows_where_it_loses_hits():
    figures, text = telescope(lambda plane, x, y: None if plane == 3 and x % 0.2 < 0.05 else (x, y),
                              coarse=COARSE, detector__under_test=3)
    plane = figures["planes"][3]
    near(plane["efficiency"], 0.75)
    assert share(plane["in_pixel"], lambda u: 0.05 < u < 0.18) < 0.02
    assert share(plane["in_pixel"], lambda u: 0.3 < u < 0.9) > 0.98 and plane["hits_on_tracks"] == 0
    expect(text, f"plane_3_efficiency: {plane['efficiency']['value']:.6g}", "plane_3_efficiency_error: ")
    figures, _ = telescope(lambda plane, x, y: None if plane == 3 and x > 2 else (x, y), detector__under_test=3)
    found = figures["planes"][3]["over_sensor"]
    assert share(found, lambda u: u < 0.73) > 0.99 and share(found, lambda u: u > 0.76) == 0


@test
def tracks_at_masked_channels_and_the_edge_are_left_out():
    write_csv("mask.csv", "plane,column,row", [(3, column, row) for column in range(0, 400, 10) for row in range(ROWS)])
    figures, _ = telescope(detector__under_test=3, detector__mask="mask.csv")
    efficiency = figures["planes"][3]["efficiency"]
    assert efficiency["value"] > 0.995 and 0.5 < efficiency["total"] / figures["tracks"] < 0.8, efficiency


@test
def it_says_why_nothing_is_found():
    shifts = [0, 1, -0.5, -0.7, 1.1, -0.1]
    for change, reason in [
            (lambda plane, x, y: (x, y) if plane < 2 else None, "only 2 that are not under test have hits"),
            (lambda plane, x, y: None if plane == 4 else (x, y), "no hits on plane 4:"),
            (lambda plane, x, y: (x + shifts[plane], y), "mm (plane 4, in x): run align.yaml"),
            (lambda plane, x, y: (x, -y if plane == 2 else y), "y on plane 2 goes against y on plane 1"),
            (lambda plane, x, y: (y, x) if plane == 5 else (x, y), "x on plane 5 goes with y on plane 4"),
            (lambda plane, x, y: (x * 1e3 % 8 - 4, y * 1e3 % 4 - 2) if plane == 1 else (x, y),
             "the hits of plane 1 go with no neighbour's")]:
        figures, text = telescope(change, events=500)
        expect("\n".join(figures["why"]), reason)
        expect(text, reason)
        expect(Path("out/planes.html").read_text(), reason)
    figures, _ = telescope(lambda plane, x, y: (x + 0.1 * (plane == 3), y), events=500, detector__under_test=3)
    assert re.search(r"plane 3, under test, is off by 0\.(09|10)", figures["why"][0]), figures["why"]
    figures, _ = telescope(events=300, detector__under_test=3, find__min_measurements=6)
    expect(figures["why"][0], "find.min_measurements is at most the 5 planes that make tracks")
    assert telescope(events=0)[0]["why"] == ["the input has no events"]


@test
def a_plane_that_fails_for_a_time_is_named():
    for last, end, settings in ((600, "the end", {}), (400, "event 400", dict(detector__under_test=2))):
        events = iter(range(600))
        figures, text = telescope(lambda plane, x, y: (-x, -y) if plane == 2 and 320 <= next(events) < last else (x, y),
                                  events=600, **settings)
        assert len(figures["why"]) == 1, figures["why"]
        for told in (text, Path("out/planes.html").read_text()):
            expect(told, f"plane 2 has a hit for 0% of the tracks from about event 320 to {end}, and 100%")
    events = iter(range(600))
    _, text = telescope(lambda plane, x, y: None if plane == 2 and next(events) >= 320 else (x, y), events=600,
                        find__min_measurements=6)
    expect(text, "tracks take 0% of the hits from about event 320 to the end")


@test
def the_page_has_sound_pictures_and_keeps_text_as_text():
    telescope(events=300, report__title="<script>")
    page = Path("out/planes.html").read_text()
    assert "<script>" not in page and "nan" not in re.sub(r"base64,[^\"]*", "", page)
    pictures = [base64.b64decode(text) for text in re.findall(r"base64,([^\"]*)", page)]
    assert len(pictures) == 1 + 6 + 10 + 24
    for png in pictures:
        width, height = (int.from_bytes(png[at:at + 4], "big") for at in (16, 20))
        pixels = zlib.decompress(png[png.index(b"IDAT") + 4:])
        assert len(pixels) == (width + 1) * height and any(pixels)


main()
