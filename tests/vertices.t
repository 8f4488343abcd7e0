#!/usr/bin/env python3
"""Primary vertices and the beam spot, from tracks whose origins are known."""
import collections
import json
import math
import os
import statistics
import sys
from pathlib import Path
from random import Random

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from perigees import HEADER, collision, write_tracks
from tap import CONFIG, contents, data, expect, main, read_csv, result, run, sagitta, test, write_csv

SIGMA = [0.015, 0.015, 55]
SIMULATED = """version: 1
steps:
  detector: {plugin: detector, builtin: barrel}
  field: {plugin: field, bz: 2}
  beam: {plugin: beam, position: [0.3, -0.2, 0], sigma: [0.015, 0.015, 55]}
  events: {plugin: generator, count: 12, particles: 20, pileup: 20, pileup_particles: 15, pileup_eta_max: 2, pileup_v0s: 1}
  simulate: {plugin: simulate}
  measurements: {plugin: measurements}
  candidates: {plugin: truth_tracks}
  fit: {plugin: track_fit}
  vertices: {plugin: vertexing}
  v0s: {plugin: v0_finding}
  output: {plugin: csv_writer, collections: [tracks, vertices]}
  performance: {plugin: performance}
"""


def find(*arguments, backend="cpu", status=0, path="events", output="out", **settings):
    settings = {"events.path": path, **{key.replace("__", "."): value for key, value in settings.items()}}
    done = run(CONFIG / "vertexing.yaml", *arguments, backend=backend, status=status, output=output, settings=settings)
    return done.stdout + done.stderr


def numbers(rows):
    rows = [{key: float(value) for key, value in row.items()} for row in rows]
    assert all(math.isfinite(value) for row in rows for value in row.values())
    return rows


def vertices(event=0, output="out"):
    return numbers(result("vertices", event, output))


def matches(first, second, window):
    """How many pairs there can be, one to one."""
    count, left = 0, sorted(second)
    for z in sorted(first):
        left = [other for other in left if other >= z - window]
        if left and left[0] <= z + window:
            count, left = count + 1, left[1:]
    return count


def make_events(count, pileup, middle=(0, 0), tilt=(0, 0), width=0.015, tracks=(10, 50), hard=False):
    """Writes the events, and gives the places of each one's collisions."""
    random, events = Random(1), []
    for event in range(count):
        depths = [random.gauss(0, 55) for _ in range(pileup)]
        events.append([(*(m + t * z + random.gauss(0, width) for m, t in zip(middle, tilt)), z) for z in depths])
        write_tracks([row for i, place in enumerate(events[-1])
                      for row in collision(random, place, random.randint(*tracks), 4 if hard and i == 0 else 0.6)], event)
    return events


@test
def collisions_are_found_at_pile_up_200(backend):
    events = make_events(2, 200, hard=True)
    find(backend=backend, beam__sigma=SIGMA)
    for event, places in enumerate(events):
        found, depths = vertices(event), [place[2] for place in places]
        pairs = matches([v["z"] for v in found], depths, 0.1)
        assert pairs >= 160 and pairs >= 0.97 * len(found), (pairs, len(found))
        assert abs(found[0]["z"] - depths[0]) < 0.1
        assert [v["sum_pt2"] for v in found] == sorted((v["sum_pt2"] for v in found), reverse=True)
        tracks = numbers(result("tracks", event, "events"))
        by_track, by_vertex = collections.Counter(), collections.defaultdict(list)
        for link in numbers(result("vertex_tracks", event)):
            track = tracks[int(link["track_id"])]
            by_track[link["track_id"]] += link["weight"]
            by_vertex[link["vertex_id"]].append(link["weight"] * (math.sin(track["theta"]) / track["qop"])**2)
        assert len({v["leading_track"] for v in found}) > 0.97 * len(found)
        assert max(by_track.values()) < 1.0001 and sum(by_track.values()) > 0.9 * len(tracks)
        assert sum(map(len, by_vertex.values())) > 1.5 * len(tracks)
        for i, v in enumerate(found):
            assert (v["vertex_id"], v["n_tracks"]) == (i, len(by_vertex[i])) and math.isclose(v["sum_pt2"], sum(by_vertex[i]), rel_tol=1e-4)


@test
def pulls_are_one_wide_with_and_without_the_beam(backend):
    events = make_events(40, 15)
    errors = []
    for constrained in (True, False):
        find(backend=backend, beam__sigma=SIGMA, vertices__beam_constraint=str(constrained).lower())
        pairs = [(min(found, key=lambda v: abs(v["z"] - place[2])), place) for event, places in enumerate(events)
                 for found in [vertices(event)] for place in places if sorted(abs(place[2] - p[2]) for p in places)[1] > 2]
        assert len(pairs) > 400 and {v["constrained"] for v, _ in pairs} == {constrained}
        for i, axis in enumerate("xyz"):
            pulls = [(v[axis] - place[i]) / math.sqrt(v["var_" + axis]) for v, place in pairs]
            assert abs(statistics.mean(pulls)) < 0.15 and 0.9 < statistics.stdev(pulls) < 1.1, (axis, statistics.stdev(pulls))
        assert 0.9 < sum(v["chi2"] for v, _ in pairs) / sum(v["ndf"] for v, _ in pairs) < 1.1
        errors.append(statistics.mean(v["var_x"] for v, _ in pairs))
    assert errors[0] < min(0.015**2, 0.7 * errors[1])


@test
def one_collision_is_one_vertex_whatever_its_size(backend):
    random, sizes = Random(2), [3, 10, 100, 1000, 5000]
    for event, size in enumerate(sizes):
        write_tracks(collision(random, (0, 0, 7), size, 2), event)
    find(backend=backend)
    for event, size in enumerate(sizes):
        [v] = vertices(event)
        assert abs(v["z"] - 7) < 4 * math.sqrt(v["var_z"]) and v["n_tracks"] > 0.95 * size


@test
def a_beam_that_has_moved_is_found_and_read_back(backend):
    make_events(25, 25, middle=(0.3, -0.2), tilt=(4e-4, -2e-4), width=0.03)
    find(backend=backend, output="first", beam__sigma=SIGMA)
    assert {v["constrained"] for v in vertices(0, "first")} == {0}
    [beam] = numbers(read_csv("first/beam.csv"))
    for axis, middle, tilt in (("x", 0.3, 4e-4), ("y", -0.2, -2e-4)):
        assert abs(beam[axis] - middle - tilt * beam["z"]) < 0.005 and abs(beam["tilt_" + axis] - tilt) < 8e-5, beam
        assert abs(beam["sigma_" + axis] - 0.03) < 0.004, beam
    assert abs(beam["z"]) < 8 and abs(beam["sigma_z"] - 55) < 6
    find(backend=backend, beam__path="first/beam.csv", events__line=[0, 0])
    assert {v["constrained"] for v in vertices()} == {1}
    [again] = numbers(read_csv("out/beam.csv"))
    assert all(abs(again[name] - beam[name]) < 0.002 for name in ("x", "y", "sigma_x"))
    for text, message in [("x,y,z\n", "found no row"), ("x,y,z\n0,0,0\n1,1,1\n", "beam.csv:3: found a second row"),
                          ("x,y,z,sigma_x\n0,0,0,-1\n", "'sigma_x': found -1")]:
        Path("beam.csv").write_text(text)
        expect(find(status=1, beam__path="beam.csv"), message)


@test
def a_wide_beam_far_from_the_stated_one(backend):
    [places] = make_events(1, 20, middle=(4, 3), width=0.3, tracks=(40, 60))
    find(backend=backend)
    found = [[v[axis] for axis in "xyz"] for v in vertices()]
    assert sum(min(math.dist(place, v) for v in found) < 0.1 for place in places) >= 18 and len(found) <= 21


@test
def results_repeat_to_the_byte(backend):
    make_events(5, 30)
    write_tracks([], 2)
    find("--threads", 1, "--batch", 1, backend=backend, output="alone")
    find("--threads", 3, "--batch", 4, "--streams", 2, "--force-replay", backend=backend)
    assert contents("out") == contents("alone") and Path("out/beam.csv").read_bytes() == Path("alone/beam.csv").read_bytes()
    find(output="host")
    sagitta("compare", "out", "host")


@test
def tracks_that_fix_no_point_give_no_vertex(backend):
    [track] = collision(Random(3), (0, 0, 1), 1, 3)
    extreme = [[1e30, *track[1:]], [*track[:3], 0, *track[4:]], [*track[:5], 1e-38, 1e-38, *track[7:10], 0, 0]]
    for event, rows in enumerate([[], [track], [track] * 2, [track] * 500, extreme * 3]):
        write_tracks(rows, event)
    for sigma in ([0, 0, 0], SIGMA):
        expect(find("--batch", 5, backend=backend, beam__sigma=sigma), "no vertex to estimate it from")
        assert not any(result(name, event) for name in ("vertices", "vertex_tracks") for event in range(5))


@test
def impossible_tracks_are_refused():
    tracks = collision(Random(4), (0, 0, 1), 3)
    for column, value, message in [(5, 0, "'var_d0': found 0"), (6, -1, "'var_z0': found -1"), (10, 1, "not positive definite"),
                                   (3, 4, "'theta': found 4"), (0, "nan", "d0")]:
        write_tracks([*tracks, tracks[0][:column] + [value] + tracks[0][column + 1:]])
        expect(find(status=1), "tracks.csv:5:", message)
    write_csv("all.csv", "event," + HEADER, [[i // 2, i, *row] for i, row in enumerate(tracks)])
    expect(find(status=1, path="all.csv"), "all.csv:4:", "found event 1 after 0")
    write_csv("failed.csv", HEADER + ",status", [[i + 7, *row, 0] for i, row in enumerate(tracks)] + [[0] * 13 + [2]])
    find(path="failed.csv")
    assert sorted(link["track_id"] for link in result("vertex_tracks")) == ["7", "8", "9"]


@test
def atlas_tracks_give_its_vertices(backend):
    name = "data/vertex/vertexing_event_mu20_{}.csv.gz".format
    theirs = [float(v["posZ"]) for v in read_csv(data(name("vertices_AMVF")))]
    find(backend=backend, path=data(name("tracks")), beam__path=data(name("beamspot")))
    found = vertices()
    assert matches([v["z"] for v in found], theirs, 0.2) >= 22 and len(found) <= 28
    assert all(math.hypot(v["x"] + 0.5, v["y"] + 0.5) < 0.03 for v in found) and 10 < found[0]["sum_pt2"] < 1e4


@test
def simulated_tracks_give_a_report_and_the_same_vertices_from_a_file(backend):
    Path("w.yaml").write_text(SIMULATED)
    run("w.yaml", backend=backend, output="events")
    report = json.loads(Path("events/performance.json").read_text())
    figures = report["vertices"]
    assert figures["found"]["value"] > 0.9 and figures["fake"]["value"] < 0.05 and figures["split"]["value"] < 0.02
    assert figures["found"]["passed"] + figures["fake"]["passed"] + figures["split"]["passed"] <= figures["count"]
    assert 0 < figures["merged"]["passed"] <= figures["found"]["total"] - figures["found"]["passed"]
    assert figures["hardest_first"]["passed"] == 12 and len(figures["found"]["by_density"]) >= 2
    assert all(0.85 < figures[axis]["pull"]["width"] < 1.15 for axis in "xyz"), figures
    assert abs(report["v0s"]["k0s"]["peak"] - 0.4976) < 0.002 and abs(report["v0s"]["lambda"]["peak"] - 1.1157) < 0.002
    expect(Path("events/performance.html").read_text(), "<h2>Vertices", "Merged collisions", "<h2>V0s", "mass (MeV)")
    find(backend=backend, beam__position=[0.3, -0.2, 0], beam__sigma=SIGMA)
    assert all(result("vertices", event) == result("vertices", event, "events") for event in range(12))
    find(backend=backend)  # the file states its own line
    assert abs(vertices()[0]["x"] - 0.3) < 0.1


@test
def a_trackml_event_from_cells():
    settings = {"detector.path": data("data/trackml/detectors.csv.gz"), "events.path": data("data/trackml/full")}
    run(CONFIG / "trackml-vertexing.yaml", settings=settings)
    figures = json.loads(Path("out/performance.json").read_text())["vertices"]
    print("#", {name: figures[name]["passed"] for name in ("found", "merged", "split", "fake", "hardest_first")})
    assert figures["found"]["total"] == 153 and figures["found"]["passed"] >= 118 and figures["fake"]["value"] <= 0.035
    assert figures["hardest_first"]["passed"] == 1 and len(result("v0s", 21000)) > 100
    forward = [t for t in numbers(result("tracks", 21000)) if 3.6 < abs(1 / math.tan(t["theta"])) < 10]
    assert 0.85 < statistics.median(abs(t["d0"]) / math.sqrt(t["var_d0"]) for t in forward) / 0.6745 < 1.25


main()
