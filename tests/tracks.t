#!/usr/bin/env python3
"""The track source: files, the grid and the random gun."""
import math
import os
import statistics
import sys
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from detectors import near
from tap import contents, expect, main, result, run, test, write_csv

WORKFLOW = """version: 1
steps:
  events: {plugin: tracks}
  output: {plugin: csv_writer, collections: [tracks], all_blocks: true}
"""
FREE, BOUND = "track_id,x,y,z,t,px,py,pz,q", "surface,l0,l1,phi,theta,qop"


def tracks(*arguments, status=0, **settings):
    Path("tracks.yaml").write_text(WORKFLOW)
    done = run("tracks.yaml", *arguments, status=status,
               settings={f"events.{key}": value for key, value in settings.items()})
    return done.stderr if status else [{key: float(value) for key, value in row.items()} for row in result("tracks")]


def read(header, *rows, **options):
    write_csv("in.csv", header, rows)
    return tracks(path="in.csv", **options)


def pick(row, keys):
    return [row[key] for key in keys.split(",")]


def theta(row):
    return math.atan2(math.hypot(row["px"], row["py"]), row["pz"])


def uniform(values, low, high):
    """Kolmogorov's test, which chance fails once in a thousand times."""
    assert low <= min(values) and max(values) <= high
    gap = max(abs((value - low) / (high - low) - (i + 0.5) / len(values)) for i, value in enumerate(sorted(values)))
    assert gap * math.sqrt(len(values)) < 1.95


@test
def free_parameters_keep_every_digit():
    values = [7, 0.1 + 0.2, -1e-17, 3, 4, math.pi, 1 / 3, -2, -1]
    (row,) = read(FREE, values)
    assert pick(row, FREE) == values and pick(row, "surface,covariance") == [-1, -1]
    assert list(result("tracks.defaults")[0].values()) == ["0.02", "0.05", "0.001", "0.002", "0.01", "1"]
    assert read(FREE) == []


@test
def bound_parameters_give_a_momentum_and_can_be_read_back():
    first, second = read(BOUND, (5, 1.5, -2, math.pi / 2, math.pi / 3, -0.25), (6, 0, 0, 0, math.pi / 2, 2))
    near(pick(first, "track_id,surface,l0,l1,px,py,pz,q"), [0, 5, 1.5, -2, 0, math.sqrt(12), 2, -1])
    near(pick(second, "track_id,px,q"), [1, 0.5, 1])
    Path("out/event000000000-tracks.csv").rename("written.csv")
    assert tracks(path="written.csv") == [first, second]
    helium, neutral = read(BOUND + ",q", (0, 0, 0, 0, 0, 0.5, 2), (0, 0, 0, 0, 0, 0.5, 0))
    assert pick(helium, "pz,q") == [4, 2] and pick(neutral, "pz,q") == [2, 0]


@test
def a_covariance_may_be_either_triangle():
    diagonal = ",".join(f"c{i}{i}" for i in range(6))
    rows = read(f"{BOUND},{diagonal},c01,c42", *[(0, 0, 0, 0, 1, 1, 1, 2, 3, 4, 5, 6, 0.5, -0.25)] * 2)
    assert [row["covariance"] for row in rows] == [0, 21]
    assert [float(row["element"]) for row in result("tracks.elements")] == 2 * [
        1, 0.5, 2, 0, 0, 3, 0, 0, 0, 4, 0, 0, -0.25, 0, 5, 0, 0, 0, 0, 0, 6]


@test
def a_folder_holds_an_event_per_file():
    for event in (0, 12):
        write_csv(f"events/event{event:09d}-tracks.csv", FREE, [(event, 0, 0, 0, 0, 1, 0, 0, 1)])
    tracks(path="events")
    assert result("tracks", 12)[0]["track_id"] == "12"


@test
def an_event_keeps_the_run_in_its_name():
    write_csv("events/event000000000-tracks.csv", FREE, [(0, 0, 0, 0, 0, 1, 0, 0, 1)])
    for number in (3, 4):
        write_csv(f"events/event000000007-run{number}-tracks.csv", FREE, [(number, 0, 0, 0, 0, 1, 0, 0, 1)])
    tracks(path="events")
    for number in (3, 4):
        assert result(f"run{number}-tracks", 7)[0]["track_id"] == str(number)


@test
def bad_tracks_are_refused():
    for header, row, text in ((FREE, (0, 0, 0, 0, 0, 0, 0, 0, 1), "found a momentum of 0 GeV"),
                              (FREE, (0, 1e30, 0, 0, 0, 1, 0, 0, 1), "expected at most 1e+15"),
                              (FREE, (0, 0, 0, 0, 0, "nan", 0, 0, 1), "nan"),
                              (FREE + ",c00", (0, 0, 0, 0, 0, 1, 0, 0, 1, 1), "expected the column c11 too"),
                              (BOUND, (0, 0, 0, 0, 1, 0), "found qop 0"),
                              (BOUND + ",q", (0, 0, 0, 0, 1, 1, -1), "with the sign of the charge, -1"),
                              (BOUND, (0, 0, 0, 0, 90, 1), "theta 90, expected radians"),
                              (BOUND, (2**32, 0, 0, 0, 1, 1), "expected a surface's global index")):
        expect(read(header, row, status=1), "in.csv:2: ", text)
    expect(read("x,y,z,px,py,pz", status=1), "in.csv", "q")
    expect(tracks(status=1, p_min=200), "found 200, expected at most p_max, 100")
    expect(tracks(status=1, charges="[]"), "expected at least one")


@test
def the_grid_has_a_track_in_the_middle_of_each_cell():
    rows = tracks(generate="grid", theta_steps=2, phi_steps=3, uniform="eta", eta_min=0, eta_max=2, phi_min=0,
                  phi_max=3, momentum="pt", p_min=2, p_max=2, charges="[-1]", vertex="[1, 2, 3]")
    near([value for row in rows for value in pick(row, "x,y,z,px,py,pz,q")],
         [value for eta in (1.5, 0.5) for phi in (0.5, 1.5, 2.5)
          for value in (1, 2, 3, 2 * math.cos(phi), 2 * math.sin(phi), 2 * math.sinh(eta), -1)])


@test
def the_gun_draws_the_distributions_asked_for():
    rows = tracks(vertex_spread="[0, 0.5, 50]")
    edge = 2 * math.atan(math.exp(-3))
    uniform([math.hypot(*pick(row, "px,py,pz")) for row in rows], 1, 100)
    uniform([math.atan2(row["py"], row["px"]) for row in rows], -math.pi, math.pi)
    uniform([theta(row) for row in rows], edge, math.pi - edge)
    uniform([statistics.NormalDist(0, 50).cdf(row["z"]) for row in rows], 0, 1)
    assert {row["q"] for row in rows} == {-1, 1} and abs(sum(row["q"] for row in rows)) < 330
    assert abs(statistics.correlation([row["y"] for row in rows], [row["z"] for row in rows])) < 0.033
    assert {row["x"] for row in rows} == {0}


@test
def a_track_depends_on_its_seed_event_and_number_alone():
    rows = tracks("--threads", 1, count=50, events=3)
    files = contents("out")
    assert len({files[f"event00000000{event}-tracks.csv"] for event in range(3)}) == 3
    tracks("--threads", 3, "--batch", 2, count=50, events=3)
    assert contents("out") == files
    assert tracks(count=20) == rows[:20] != tracks(count=20, seed=2)
    ordered = sorted(rows, key=lambda row: abs(theta(row) - math.pi / 2))
    assert tracks(count=50, sorted="true") == [{**row, "track_id": i} for i, row in enumerate(ordered)]


main()
