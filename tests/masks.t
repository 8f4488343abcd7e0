#!/usr/bin/env python3
"""Dead and hot channels: from a file, by run, and found from the cells."""
import json
import os
import random
import shutil
import sys
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from muons import SEEDED, dotted, event_file, owners_of, reconstruct, simulate
from plane_tables import BEAM, HEADER, TELESCOPE, plane_id, sensors
from tap import contents, data, expect, main, read_csv, result, run, test, write_csv
from track_truth import hits_of_tracks

CLUSTERING = """version: 1
steps:
  detector: {plugin: detector, path: planes.csv}
  events: {plugin: acts_cells, path: cells}
  clusters: {plugin: ccl}
  output: {plugin: csv_writer, collections: [measurements, clusters, cluster_sizes, cell_labels]}
"""
LEARNING = """version: 1
steps:
  detector: {plugin: detector, path: planes.csv}
  events: {plugin: csv_events, path: pixels.csv}
  hot: {plugin: hot_pixels}
  clusters: {plugin: ccl}
  output: {plugin: csv_writer, one_file: true, collections: [measurements]}
"""


def cluster(events, *arguments, **options):
    """`events` has lists of (plane, column, row, charge), by the middle of a file's name."""
    write_csv("planes.csv", HEADER, TELESCOPE)
    shutil.rmtree("cells", ignore_errors=True)
    for name, cells in events.items():
        write_csv(f"cells/event{name}-cells.csv", "geometry_id,channel0,channel1,value",
                  [(plane_id(plane), *rest) for plane, *rest in cells])
    Path("w.yaml").write_text(CLUSTERING)
    return run("w.yaml", *arguments, **options)


@test
def masked_cells_give_what_their_absence_does(backend):
    rng = random.Random(1)
    mask = {(plane, rng.randrange(70), rng.randrange(70)) for plane in (0, 1, 2, 5) for _ in range(500)}
    mask |= {(1, 7, ""), (1, "", 30), (3, "", "")}
    write_csv("mask.csv", "plane,column,row", sorted(mask, key=str) * 2)

    def is_masked(plane, column, row, _):
        return bool(mask & {(plane, column, row), (plane, column, ""), (plane, "", row), (plane, "", "")})

    events = [[(3, 1, 1, 1)], [], [(0, 1, 1, 1), (3, 1, 1, 1)], [(3, 1, 1, 1), (4, 1, 1, 1)]]
    for size, side in [(5, 4), (300, 30), (900, 70), (2300, 70)]:
        cells = [(plane, rng.randrange(side), rng.randrange(side), rng.uniform(0.1, 1))
                 for plane in range(6) for _ in range(size if plane < 4 else 20)]
        events += [cells, sorted(cells, key=lambda c: (c[0], c[2], c[1])), rng.sample(cells, len(cells))]
    named = {f"{i:09d}": cells for i, cells in enumerate(events)}
    for settings in [{}, {"clusters.min_cell_charge": 0.3, "clusters.min_cluster_charge": 0.5}]:
        cluster({name: [c for c in cells if not is_masked(*c)] for name, cells in named.items()},
                backend=backend, output="clean", settings=settings)
        cluster(named, backend=backend, settings={**settings, "detector.mask": "mask.csv"})
        for event, cells in enumerate(events):
            assert result("measurements", event) == result("measurements", event, "clean"), event
            clean = iter(result("cell_labels", event, "clean"))
            labels = ["-1" if is_masked(*cell) else next(clean)["measurement"] for cell in cells]
            assert [row["measurement"] for row in result("cell_labels", event)] == labels, event
            rows = [(int(row["cell"]), row["measurement"]) for row in result("clusters", event)]
            assert sorted(rows) == list(enumerate(labels)), event
            for number, row in enumerate(result("cluster_sizes", event)):
                own = rows[int(row["first"]):][:int(row["size"])]
                assert own == sorted(own) and {label for _, label in own} == {str(number)}, event
    masked = {"detector.mask": "mask.csv"}
    cluster(named, backend=backend, settings=masked)
    cluster(named, "--batch", 3, backend=backend, output="again", settings={**masked, "clusters.min_cluster_charge": 0.01})
    assert contents("out") == contents("again")


@test
def a_mask_holds_from_its_run_to_the_next(backend):
    Path("mask.csv").write_text(f"run,geometry_id,channel0,channel1\n1,{plane_id(0)},5,5\n4,,,\n6,{plane_id(1)},,\n")
    runs = {1: [1], 3: [1], 4: [0, 1], 9: [0]}
    cluster({f"000000000-run{number}": [(0, 5, 5, 1), (1, 5, 5, 1)] for number in runs},
            backend=backend, settings={"detector.mask": "mask.csv"})
    for number, planes in runs.items():
        assert [int(row["geometry_id"]) for row in read_csv(f"out/event000000000-run{number}-measurements.csv")] == [
            plane_id(plane) for plane in planes], number


@test
def faults_name_their_line_and_cause():
    write_csv("planes.csv", HEADER, TELESCOPE)
    for text, *parts in [("plane,column,row\n0,1,1\n0,1,500\n", "mask.csv:3", "row 500", "0 to 499"),
                         ("plane,column,row\n9,1,1\n", "plane 9"),
                         ("plane,column,row\n0,-1,1\n", "'column'"),
                         ("plane,column,row\n,1,1\n", "'plane'"),
                         ("run,plane,column,row\n0,,1,1\n", "no sensor"),
                         ("run,plane,column,row\n,0,1,1\n", "'run'"),
                         ("plane,x,y\n0,1,1\n", "'column' and 'row'"),
                         ("column,row\n1,1\n", "geometry_id")]:
        Path("mask.csv").write_text(text)
        expect(sensors(status=1, detector__path="planes.csv", detector__mask="mask.csv"), *parts)


@test
def a_dead_sensor_gives_no_hit_and_no_hole(backend):
    simulate(events__count=1, events__eta_min=-1, events__eta_max=1, detector__layer_radii="[32, 72, 116, 172, 230]")
    ids = {row["measurement_id"]: int(row["geometry_id"]) for row in read_csv(event_file("measurements"))}
    dead = [key for key in sensors(detector__builtin="barrel") if key >> 36 == 8 << 20 | 6]
    write_csv("mask.csv", "geometry_id", [(key,) for key in dead])
    reconstruct(backend=backend, detector__mask="mask.csv", detector__layer_radii="[32, 72, 116, 172, 230]")
    tracks = result("tracks")
    assert len(tracks) > 0.95 * len(set(owners_of(0).values())) and not any(int(track["n_holes"]) for track in tracks)
    assert set(ids.values()) & set(dead)
    assert not {ids[hit] for hits in hits_of_tracks(0).values() for hit in hits} & set(dead)


@test
def a_given_seed_on_a_dead_sensor_is_not_followed(backend):
    simulate(events__count=1, events__eta_min=-1, events__eta_max=1)
    dead = [key for key in sensors(detector__builtin="barrel") if key >> 36 in (8 << 20 | 4, 8 << 20 | 6)]
    write_csv("mask.csv", "geometry_id", [(key,) for key in dead])
    reconstruct(backend=backend, workflow=SEEDED, detector__mask="mask.csv", output__collections="[seeds, passes]")
    assert len(result("seeds")) > 100 and [row["n_seeds"] for row in result("passes")] == ["0", "0"]


@test
def simulation_leaves_masked_channels_empty():
    write_csv("planes.csv", HEADER, TELESCOPE)
    write_csv("mask.csv", "plane,column", [(2, ""), *((1, column) for column in range(500))])
    simulate(**dict(BEAM, events__count=1, events__particles=100), detector__path="planes.csv",
             detector__mask="mask.csv", simulate__readout="cells")
    left = {(int(row["geometry_id"]), int(row["channel0"]) < 500) for row in read_csv(event_file("cells"))}
    assert left == {(plane_id(plane), side) for plane in (0, 3, 4, 5) for side in (False, True)} | {(plane_id(1), False)}


def learn(header="event,plane,column,row", pixels=None, workflow=LEARNING, **settings):
    """The rows of mask.csv, without their geometry ids."""
    if pixels:
        write_csv("pixels.csv", header, pixels)
    Path("w.yaml").write_text(workflow)
    run("w.yaml", "--report", "report.json", settings=dotted(settings))
    return {tuple(int(value) for key, value in row.items() if key != "geometry_id" and value)
            for row in read_csv("out/mask.csv")}


@test
def hot_channels_are_found_and_beams_are_spared():
    rng = random.Random(2)
    write_csv("planes.csv", HEADER, [
        *TELESCOPE[:4], (4, 120, 12, 12, 1, 1, 0.3), (5, 150, 256, 1, 0.08, 20, 0.3), (6, 180, 80, 336, 0.25, 0.05, 0.2)])
    beams = [lambda: (rng.randrange(1000), rng.randrange(500)),             # wide
             lambda: (rng.gauss(500, 0.6), rng.gauss(250, 0.6)) if rng.random() < 0.5 else beams[0](),
             lambda: (rng.gauss(500, 0.05), rng.gauss(250, 0.05)),          # a pencil, on a corner
             lambda: (rng.uniform(100, 108), rng.uniform(0, 8)),            # with sharp edges
             lambda: (rng.gauss(6, 1), rng.gauss(6, 1)),
             lambda: (rng.gauss(128, 20), 0),
             lambda: (40, rng.gauss(100, 2))]
    hot = {(0, 0, 0): 1, (0, 999, 17): 0.005, (1, 30, 30): 0.01, (4, 1, 10): 0.1, (5, 130, 0): 0.5, (5, 3, 0): 0.01,
           **{(0, 50, row): 0.02 for row in range(100, 120)}, **{(0, 70 + i, 9 + j): 0.02 for i in (0, 1) for j in (0, 1)}}
    events = [[(plane, *map(int, beam())) for plane, beam in enumerate(beams)] for _ in range(4000)]
    clean = [(event, *cell) for event, cells in enumerate(events) for cell in cells]
    noisy = sorted(clean + [(event, *cell) for event in range(4000) for cell, rate in hot.items() if rng.random() < rate])
    found = learn(pixels=noisy)
    assert found == set(hot), found ^ set(hot)
    assert '"hot_channels":%d' % len(hot) in json.dumps(json.loads(Path("report.json").read_text()), separators=",:")
    learnt = Path("out/measurements.csv").read_bytes()
    Path("w.yaml").write_text(LEARNING.replace("  hot: {plugin: hot_pixels}\n", ""))
    run("w.yaml", output="again", settings={"detector.mask": "out/mask.csv"})
    assert Path("again/measurements.csv").read_bytes() == learnt
    for count in (1, 30, 300):
        assert not learn(pixels=clean[:7 * count]), count
    for number in [lambda i: i // 8, lambda i: i % 50]:  # frames for several triggers; a run many times over
        found = learn(pixels=[(i, *cell) for i in range(2000) for cell in events[number(i)]])
        assert not found, (number(99), found)


@test
def each_run_has_its_own_hot_channels():
    rng = random.Random(3)
    write_csv("planes.csv", HEADER, TELESCOPE[:1])
    pixels = [(number, event, 0, *cell) for number, own in [(2, (5, 5)), (3, None), (8, (9, 9))] for event in range(100)
              for cell in [(rng.randrange(20, 1000), rng.randrange(500)), own, (5, 5) if event == 0 else None] if cell]
    assert learn("run,event,plane,column,row", pixels) == {(2, 0, 5, 5), (3,), (8, 0, 9, 9)}
    learnt = read_csv("out/measurements.csv")
    assert len(learnt) == 302
    Path("w.yaml").write_text(LEARNING.replace("  hot: {plugin: hot_pixels}\n", ""))
    run("w.yaml", output="again", settings={"detector.mask": "out/mask.csv"})
    assert read_csv("again/measurements.csv") == learnt


@test
def nothing_is_hot_in_a_simulated_barrel_or_without_cells():
    simulated = """version: 1
steps:
  detector: {plugin: detector, builtin: barrel}
  field: {plugin: field}
  events: {plugin: generator, count: 20, particles: 300}
  simulate: {plugin: simulate, readout: cells}
  hot: {plugin: hot_pixels}
"""
    assert not learn(workflow=simulated)
    write_csv("planes.csv", HEADER, TELESCOPE)
    write_csv("pixels.csv", "event,plane,x,y,z", [(event, 0, 1, 1, 0) for event in range(50)])
    Path("w.yaml").write_text(LEARNING.replace("{plugin: ccl}", "{plugin: measurements}"))
    run("w.yaml")
    assert len(read_csv("out/measurements.csv")) == 50 and not Path("out/mask.csv").exists()


@test
def the_measured_run_has_the_hot_pixels_of_its_plain_analysis():
    pixels = data("data/telescope/pixels.csv.gz")
    fired = {}
    for row in read_csv(pixels):
        fired.setdefault((int(row["plane"]), int(row["column"]), int(row["row"])), set()).add(row["event"])
    plain = {pixel for pixel, events in fired.items() if len(events) > 0.002 * 4999}
    found = learn(detector__path=data("data/telescope/planes.csv"), events__path=pixels)
    assert len(found & plain) > 0.97 * len(plain) and len(found) < 1.25 * len(plain), (len(found), len(plain))


main()
