#!/usr/bin/env python3
"""The navigator and the steppers, on detectors made here."""
import math
import os
import random
import sys
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from plain_crossings import all_shapes, crossings
from tap import CONFIG, contents, main, run, test, write_csv
from transport import (BAD_START, EXIT, LEFT_WORLD, MOMENTUM_LIMIT, MUON, NO_PORTAL, OUTSIDE, PATH_LIMIT, RECTANGLE,
                       RING, STEP_LIMIT, TUBE, along, box, by_track, direction, facing, free_tracks, helix, momentum,
                       position, sequence, surface, table, transport, tube, unit, write_detector)

PRECISIONS = ("single", "double")
ORIGIN = (0, 0, 0)


def random_starts(count, least, most, spread=0, seed=1):
    rng = random.Random(seed)
    return [([rng.uniform(-spread, spread) for _ in range(3)],
             direction(rng.uniform(-math.pi, math.pi), math.acos(rng.uniform(-1, 1)),
                       rng.uniform(least, most)), rng.choice((-1, 1))) for _ in range(count)]


def navigate(backend, starts, world=None, **parameters):
    transport("navigate", backend, world=world, tracks=free_tracks(starts), **parameters)
    return by_track(table("crossings")), table("summary")


def statuses(summary):
    return [row["status"] for row in summary]


def assert_crossings(rows, expected):
    assert sequence(rows) == [index for _, index, _, _ in expected], (sequence(rows), expected)
    for row, (path, _, l0, l1) in zip(rows, expected):
        assert math.dist((row["path"], row["l0"], row["l1"]), (path, l0, l1)) < 0.01, (row, path, l0, l1)


@test
def slow_tracks_in_a_tilted_field_cross_what_an_exact_helix_crosses(backend):
    surfaces, starts = all_shapes(), random_starts(120, 0.1, 1, 100)
    world = {**write_detector([surfaces]), "field.bx": 1, "field.by": 1, "field.bz": 1}
    expected = [crossings(surfaces, helix(*start, (1, 1, 1)), 800) for start in starts]
    assert len({surfaces[row[1]]["masks"][0]["shape"] for rows in expected for row in rows}) == 8
    for precision in PRECISIONS:
        tracks, _ = navigate(backend, starts, world, precision=precision, path_limit=800)
        for i, rows in enumerate(expected):
            assert_crossings(tracks[i], rows)


@test
def short_chords_through_a_cylinder_are_found_in_a_tilted_field(backend):
    surfaces, rng, starts = tube(150, 150) + [surface(TUBE, (19, -140, 140))], random.Random(4), []
    for _ in range(150):
        # A track that dips just under the surface, taken back by some way.
        phi, q, back = rng.uniform(-3, 3), rng.choice((-1, 1)), rng.uniform(5, 40)
        inside = direction(phi, math.pi / 2, 19 - rng.uniform(0.02, 0.2))
        curve = helix(inside, direction(phi + math.pi / 2, rng.uniform(0.5, 2.6), 0.1), q, (1, 1, 1))
        starts.append((curve(-back), along(ORIGIN, 50, along(curve(1e-3 - back), -1, curve(-1e-3 - back))), q))
    world = {**write_detector([surfaces]), "field.bx": 1, "field.by": 1, "field.bz": 1}
    tracks, _ = navigate(backend, starts, world, path_limit=80)
    for i, start in enumerate(starts):
        assert_crossings(tracks[i], crossings(surfaces, helix(*start, (1, 1, 1)), 80, 0.5))


@test
def rays_cross_all_shapes_and_ignore_the_field(backend):
    surfaces, starts = all_shapes(), random_starts(100, 0.1, 1, 100, seed=2)
    tracks, _ = navigate(backend, starts, write_detector([surfaces]), stepper="line")
    for i, (r, p, _) in enumerate(starts):
        assert_crossings(tracks[i], crossings(surfaces, lambda s: along(r, s, unit(p)), 800, 8))


@test
def a_constant_map_gives_the_crossings_of_the_constant_field(backend):
    nodes = [f"{x} {y} {z} 0.5 -1 2" for x in (-400, 0, 400) for y in (-400, 400) for z in (-400, 400)]
    Path("map.txt").write_text("\n".join(nodes) + "\n")
    surfaces, starts = all_shapes(), random_starts(40, 0.1, 1, 100, seed=3)
    world = {**write_detector([surfaces]), "field.path": "map.txt"}
    tracks, _ = navigate(backend, starts, world, path_limit=800)
    for i, start in enumerate(starts):
        assert_crossings(tracks[i], crossings(surfaces, helix(*start, (0.5, -1, 2)), 800))


def four_tubes():
    """Two layers in r and two in z, which meet at r = 50, z = 100."""
    def volume(r0, r1, z0, z1, inner, outer, low, high):
        walls = [surface(TUBE, (r1, z0, z1), link=outer),
                 surface(RING, (r0, r1), (0, 0, z0), link=low),
                 surface(RING, (r0, r1), (0, 0, z1), link=high)]
        return walls + [surface(TUBE, (r0, z0, z1), link=inner)] * (r0 > 0)
    return [volume(0, 50, -100, 100, None, 1, EXIT, 2), volume(50, 90, -100, 100, 0, EXIT, EXIT, 3),
            volume(0, 50, 100, 180, None, 3, 0, EXIT), volume(50, 90, 100, 180, 2, EXIT, 1, EXIT)]


@test
def rays_through_the_edge_of_a_cylinder_and_a_disc_leave_the_world(backend):
    world = write_detector(four_tubes())
    starts = [(ORIGIN, (50 * math.cos(phi), 50 * math.sin(phi), 100 + offset), 1)
              for offset in (0, 1e-6, -1e-6, 1e-4, -1e-4) for phi in (0, 0.3, 1, math.pi / 2, -2.5)]
    for precision in PRECISIONS:
        for settings in ({"stepper": "line"}, {"stepper": "rk"}):
            tracks, summary = navigate(backend, starts, world, precision=precision, **settings)
            assert statuses(summary) == [LEFT_WORLD] * len(starts)
            for rows in tracks.values():
                assert [row["volume"] for row in rows] in ([1, 3, 3], [2, 3, 3])
                assert abs(rows[-1]["path"] - math.hypot(90, 180)) < 0.01


@test
def planes_at_one_place_are_all_reported_once(backend):
    places = [20, 20] + [40] * 9 + [60 - i / 10000 for i in range(6)] + [80.003, 80.0015, 80] + [100]
    planes = [surface(RECTANGLE, (50, 50), (0, 0, z), thickness=0.1) for z in places]
    world = write_detector([tube(200, 100) + planes])
    starts = [((1, 2, 0), direction(phi, 0.3, 0.3), 1) for phi in range(6)]
    for step, collection in (("navigate", "crossings"), ("propagate", "states"), ("material", "material_steps")):
        transport(step, backend, world=world, tracks=free_tracks(starts))
        tracks = by_track(table(collection))
        assert len(tracks) == len(starts)
        for rows in tracks.values():
            assert sorted(index for index in sequence(rows) if index >= 3) == list(range(3, 3 + len(places)))
            assert all(b.get("path", 0) > a.get("path", 0) - 1e-3 for a, b in zip(rows, rows[1:]))


@test
def single_precision_reports_each_plane_once_far_from_the_origin(backend):
    planes = [surface(RECTANGLE, (900, 900), (0, 0, z), facing((0.3, 0.2, 1))) for z in range(1000, 40000, 1000)]
    starts = [(ORIGIN, direction(phi, 0.01, 10), 1) for phi in range(30)]
    tracks, _ = navigate(backend, starts, write_detector([tube(2000, 41000) + planes]), path_limit=1e5)
    assert all(sequence(tracks[i]) == [*range(3, 42), 2] for i in range(30))


@test
def loopers_and_tracks_along_the_axis_end_with_a_status(backend):
    starts = [(ORIGIN, (pt, 0, 0), 1) for pt in (0.05, 0.1, 0.2, 0.35)]
    starts += [(ORIGIN, (0, 0, 1), 1), (ORIGIN, (0, 0, -1), -1)]
    surfaces = tube(700, 300) + [surface(TUBE, (100, -10, 10))]
    tracks, summary = navigate(backend, starts, write_detector([surfaces]))
    assert statuses(summary) == [PATH_LIMIT] * 3 + [LEFT_WORLD] * 3
    assert all(abs(row["path"] - 5000) < 0.01 and row["n_steps"] < 1500 for row in summary[:3])
    for i in range(4):
        assert_crossings(tracks[i], crossings(surfaces, helix(*starts[i], (0, 0, 2)), 5000))
    assert [position(tracks[i][0]) for i in (4, 5)] == [(0, 0, 300), (0, 0, -300)]


@test
def each_way_to_end_has_its_status(backend):
    open_tube = tube(100, 100)[:2]
    starts = [(ORIGIN, (1, 0, 0), 1), (ORIGIN, (0, 0, 1), 1), ((0, 0, 500), (0, 0, -1), 1),
              (ORIGIN, (0.01, 0, 0), 1), (ORIGIN, (0.025, 0, 0), 1), (ORIGIN, (1e12, 0, 0), 1)]
    write_csv("bound.csv", "surface,l0,l1,phi,theta,qop", [(2, 0, 0, 0, 1, 1)])
    world = write_detector([open_tube])
    tracks, summary = navigate(backend, starts, world, min_momentum="20 MeV", max_steps=50, record="final")
    assert statuses(summary) == [LEFT_WORLD, NO_PORTAL, OUTSIDE, MOMENTUM_LIMIT, STEP_LIMIT, BAD_START]
    assert [row["finished"] for row in summary] == [1, 0, 0, 0, 0, 0]
    assert [sequence(tracks[i]) for i in range(6)] == [[0]] + [[-1]] * 5
    transport("navigate", backend, world=world, tracks="bound.csv")
    assert statuses(table("summary")) == [BAD_START] and not table("crossings")


def restarts(backend, starts, world, **parameters):
    """Starts again from every crossing, and expects the rest of them."""
    tracks, _ = navigate(backend, starts, world, **parameters)
    tails = [(rows[k:], starts[i][2]) for i, rows in tracks.items() for k in range(len(rows))]
    again, summary = navigate(backend, [(position(rows[0]), momentum(rows[0]), q) for rows, q in tails],
                              world, **parameters)
    assert statuses(summary) == [LEFT_WORLD] * len(tails)
    for i, (rows, _) in enumerate(tails):
        assert [(row["volume"], row["surface"]) for row in again[i]] == \
               [(row["volume"], row["surface"]) for row in rows]
        assert again[i][0]["path"] == 0
    return tracks


@test
def a_track_restarted_at_any_crossing_has_the_same_remaining_crossings(backend):
    for precision in PRECISIONS:
        tracks = restarts(backend, random_starts(40, 0.5, 5, 5), None, precision=precision)
        assert len({row["volume"] for rows in tracks.values() for row in rows}) > 5


def two_boxes():
    return [box(ORIGIN, 50, (EXIT, 1) + (EXIT,) * 4) + [surface(RECTANGLE, (30, 30), (20, 0, 0), facing((1, 0, 0)))],
            box((100, 0, 0), 50, (0,) + (EXIT,) * 5)]


@test
def volumes_need_not_be_tubes(backend):
    world = write_detector(two_boxes())
    starts = [(ORIGIN, (9, 0, 0), 1), ((120, 3, 4), (-9, 0, 0), 1), ((-50, 0, 0), (9, 0, 0), 1),
              (ORIGIN, (9, 9, 9), 0), ((100, 60, 0), (0, -1, 0), 1)]
    tracks, summary = navigate(backend, starts, world)
    assert statuses(summary) == [LEFT_WORLD] * 4 + [OUTSIDE]
    assert [sequence(tracks[i]) for i in range(3)] == [[6, 7, 8], [1, 6, 0], [0, 6, 7, 8]]
    assert math.dist(position(tracks[3][-1]), (50, 50, 50)) < 0.01
    restarts(backend, random_starts(60, 0.2, 1, 40), world)


@test
def starts_at_round_numbers_are_found_in_a_box(backend):
    starts = [((x, y, z), (0, 0, 9), 1) for x in range(-90, 100, 10) for y in range(-75, 100, 25)
              for z in range(-90, 100, 10)]
    _, summary = navigate(backend, starts, write_detector([box(ORIGIN, 100, (EXIT,) * 6)]))
    assert statuses(summary) == [LEFT_WORLD] * len(starts)


@test
def going_backwards_retraces_the_track(backend):
    world = {"field.solenoid_radius": 300, "field.solenoid_length": 1000}
    starts = random_starts(40, 0.5, 2)
    for field in ({}, world):
        forth, _ = navigate(backend, starts, field)
        ends = [(position(forth[i][-1]), momentum(forth[i][-1]), q) for i, (_, _, q) in enumerate(starts)]
        back, _ = navigate(backend, ends, field, direction="backward")
        for i, rows in forth.items():
            sensors = [row for row in reversed(rows) if row["type"]]
            assert back[i][0]["surface"] == rows[-1]["surface"]
            retraced = [row for row in back[i] if row["type"]][:len(sensors)]
            assert sequence(retraced) == sequence(sensors)
            for a, b in zip(retraced, sensors):
                assert abs(a["path"] - (b["path"] - rows[-1]["path"])) < 0.02 and a["t"] < 0


@test
def time_advances_with_the_particles_speed(backend):
    starts = [(ORIGIN, (0.2, 0, 0.3), 1), (ORIGIN, (0.2, 0, 0.3), -2), (ORIGIN, (0.2, 0, 0.3), 0)]
    for settings, mass in (({}, MUON), ({"particle": "proton"}, 0.938272), ({"mass": "2 GeV"}, 2)):
        tracks, summary = navigate(backend, starts, **settings)
        for row in [row for rows in tracks.values() for row in rows] + summary:
            assert math.isclose(row["t"], row["path"] * math.sqrt(1 + mass ** 2 / 0.13), rel_tol=1e-5)
            assert math.isclose(math.hypot(*momentum(row)), math.sqrt(0.13), rel_tol=1e-5)
        assert summary[2]["y"] == 0 and summary[0]["y"] < 0 < summary[1]["y"]


@test
def steps_obey_their_limit_and_are_recorded(backend):
    starts = random_starts(20, 0.3, 2)
    surfaces, _ = navigate(backend, starts)
    last, _ = navigate(backend, starts, record="final")
    steps, summary = navigate(backend, starts, record="steps", max_step="3 mm")
    for i, start in enumerate(starts):
        assert last[i] == surfaces[i][-1:]
        assert [row["step"] for row in steps[i]] == list(range(int(summary[i]["n_steps"])))
        assert [index for index in sequence(steps[i]) if index >= 0] == sequence(surfaces[i])
        assert max(b["path"] - a["path"] for a, b in zip(steps[i], steps[i][1:])) < 3.002
        curve = helix(*start, (0, 0, 2))
        assert all(math.dist(position(row), curve(row["path"])) < 0.01 for row in steps[i])


@test
def a_track_may_cross_any_number_of_surfaces(backend):
    world = {"detector.builtin": "telescope", "detector.planes": 2000, "detector.plane_spacing": 2}
    tracks, _ = navigate(backend, [(ORIGIN, (0, 0, 5), 1), (ORIGIN, (0.001, 0, 5), 1)], world)
    for rows in tracks.values():
        assert [round(row["z"], 2) for row in rows if row["type"] == 1] == list(range(0, 4000, 2))


@test
def a_plugin_can_bring_its_own_actor(backend):
    text = (CONFIG / "navigation.yaml").read_text().replace("[crossings, summary]", "[crossings, ends]")
    Path("own.yaml").write_text(text + "  own: {plugin: third_sensor}\n")
    run("own.yaml", backend=backend, settings={"events.count": 100})
    tracks, ends = by_track(table("crossings")), table("ends")
    assert {row["status"] for row in ends} >= {100}
    for i, end in enumerate(ends):
        sensors = [row["surface"] for row in tracks[i] if row["type"] == 1]
        expected = (100, sensors[2]) if len(sensors) > 2 else (LEFT_WORLD, tracks[i][-1]["surface"])
        assert (end["status"], end["surface"]) == expected


@test
def output_is_the_same_however_the_work_is_arranged(backend):
    for event, count in enumerate((300, 0, 1, 5000, 70)):
        starts = random_starts(count, 0.3, 5, 3, seed=event)
        free_tracks(starts, f"events/event{event:09d}-tracks.csv")
    for step, settings in (("navigate", {}), ("propagate", {"record": "final"}), ("material", {})):
        transport(step, backend, "--threads", 1, "--streams", 1, "--batch", 1, tracks="events", **settings)
        expected = contents("out")
        assert len(expected) == 10
        transport(step, backend, "--threads", 3, "--streams", 2, "--batch", 3, "--force-replay",
                  tracks="events", schedule="sync", **settings)
        assert contents("out") == expected
        transport(step, backend, "--batch", 5, tracks="events", schedule="unsync", sort="false", **settings)
        assert contents("out") == expected


main()
