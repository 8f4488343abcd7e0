#!/usr/bin/env python3
"""Whole events and their truth, the modules of any detector, and hit ids."""
import json
import math
import os
import shutil
import statistics
import sys
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from tap import contents, data, expect, main, read_csv, result, run, test, write_csv

WORKFLOW = """version: 1
steps:
  detector: {plugin: detector, builtin: telescope, planes: 3, pitch: [0.5, 1]}
  events: {plugin: %s, path: in}
  clusters: {plugin: ccl, outputs: {measurements: cluster_measurements}}
  measurements: {plugin: measurements}
  spacepoints: {plugin: spacepoints}
  output:
    plugin: csv_writer
    all_blocks: true
    collections: [measurements, hit_ids, spacepoints, truth, particles]
"""
FIRST, SECOND = (1 << 56 | layer << 36 | 1 << 8 for layer in (2, 4))
BIG = 2**63 + 1
CELLS = "geometry_id,measurement_id,channel0,channel1,timestamp,value"
MEASUREMENTS = "measurement_id,geometry_id,local_key,local0,local1,var_local0,var_local1"
HITS = "particle_id,geometry_id,tx,ty,tz,tpx,tpy,tpz"
MAP = "measurement-simhit-map"


def read(plugin="acts_events", *arguments, backend="cpu", status=0, **settings):
    Path("w.yaml").write_text(WORKFLOW % plugin)
    done = run("w.yaml", *arguments, backend=backend, status=status,
               settings={key.replace("__", "."): value for key, value in settings.items()})
    return done.stdout + done.stderr


def put(suffix, header, rows, event=0):
    write_csv(f"in/event{event:09d}-{suffix}.csv", header, rows)


def columns(collection, names, event=0):
    return [tuple(json.loads(row[name]) for name in names.split()) for row in result(collection, event)]


def put_acts(keys=("\x06", "\x02", "\x04")):
    put("measurements", MEASUREMENTS, [(0, SECOND, keys[0], 1, 2, 0.25, 0.5), (1, FIRST, keys[1], 3, 9, 0.25, 0),
                                       (2, FIRST, keys[2], 9, -4, 0, 0.5)])
    put("hits", HITS, [(7, FIRST, 3, 0, 0, 0, 0, 1), (BIG, SECOND, 1, 2, 50, 0, 0, 2), (8, SECOND, 1, 2, 50, 0, 0, 3)])
    put(MAP, "measurement_id,hit_id", [(1, 0), (0, 1), (0, 2)])
    put("particles_initial", "particle_id,particle_type,vx,vy,vz,px,py,pz,m,q", [(BIG, -13, 0, 0, -1, 0, 0, 2, 0.125, 1)])


@test
def acts_measurements_are_sorted_and_keep_their_ids():
    for keys in ["\x06\x02\x04", "624", "FBD", ("70", "2.0", "4")]:
        put_acts(keys)
        read()
        assert columns("measurements", "geometry_id local0 local1 dimensions subspace") == [
            (FIRST, 0, -4, 1, 1), (FIRST, 3, 0, 1, 0), (SECOND, 1, 2, 2, 0)]
    assert math.isclose(columns("measurements", "var_local1")[1][0], 40**2 / 12, rel_tol=1e-6)
    assert columns("hit_ids", "hit_id") == [(2,), (1,), (0,)]
    assert columns("spacepoints", "x y z") == [(1, 2, 50)]
    assert columns("truth", "hit_id particle_id tpz") == [(0, 8, 3), (0, BIG, 2), (1, 7, 1)]
    assert columns("particles", "particle_id particle_type vz m q") == [(BIG, -13, -1, 0.125, 1)]


@test
def the_summary_tells_of_events_that_lack_their_file():
    for plugin, suffix, header in [
        ("acts_events", "measurements", MEASUREMENTS), ("acts_events", "cells", CELLS), ("acts_cells", "cells", CELLS),
        ("trackml_events", "hits", "hit_id,x,y,z,volume_id,layer_id,module_id"),
        ("spacepoints_csv", "spacepoints", "x,y,z"), ("tracks", "tracks", "track_id,x,y,z,t,px,py,pz,q"),
    ]:
        shutil.rmtree("in", ignore_errors=True)
        alone = "version: 1\nsteps:\n  events: {plugin: %s, path: in}\n"
        Path("w.yaml").write_text((WORKFLOW if plugin.endswith("events") else alone) % plugin)
        for event, label in [(0, ""), (2, "run7-"), (3, "")]:
            put(label + suffix, header, [], event)
            put(label + "other", "a", [], event)
        write_csv("in/event3-notes.csv", "a", [])
        assert "left_out" not in run("w.yaml").stdout
        put("other", "a", [], event=2)
        put("run7-other", "a", [], event=3)
        told = f"2 files whose event has no {suffix} file, such as event000000002-other.csv"
        expect(run("w.yaml", "--report", "report.json").stdout, "3 events in", "left_out: " + told)
        expect(Path("report.json").read_text(), told)
        assert "left_out" not in run("w.yaml", "--set", f"events.path=in/event000000000-{suffix}.csv").stdout


@test
def truth_may_be_absent():
    put_acts()
    read()
    before = contents("out")
    for suffix in (MAP, "hits", "particles_initial"):
        os.remove(f"in/event000000000-{suffix}.csv")
        read()
        assert not result("truth") and columns("truth.events", "complete") == [(0,)]
    assert not result("particles")
    assert all(data == before[name] for name, data in contents("out").items() if "measurements" in name)


@test
def acts_faults():
    for suffix, header, row, message in [
        ("measurements", MEASUREMENTS, (0, FIRST, 8, 0, 0, 1, 1), "measurements.csv:2: found local_key '8', expected"),
        ("measurements", MEASUREMENTS, (0, FIRST, "both", 0, 0, 1, 1), "found local_key 'both'"),
        ("measurements", MEASUREMENTS, (0, FIRST, 6, 0, 0, 1, 0), "found var_local1 0, expected more than 0"),
        ("measurements", MEASUREMENTS, (0, 5, 6, 0, 0, 1, 1), "measurements.csv:2: unknown module 5"),
        (MAP, "measurement_id,hit_id", (0, 3), "map.csv:2: found hit_id 3, expected a row number below 3"),
        (MAP, "measurement_id,hit_id", (3, 0), "map.csv:2: found measurement_id 3, expected one of those in in/event0"),
        ("hits", HITS[:-4], (7, FIRST, 3, 0, 0, 0, 1), "hits.csv:2: found a column 'tpy', expected 'tpz' too"),
        ("particles_initial", "particle_id,vx", (1, 0), "particles_initial.csv"),
    ]:
        put_acts()
        put(suffix, header, [row])
        expect(read(status=1), message)
    expect(read(status=1, events__from="cells"), "expected files named like event000000001-cells.csv")


@test
def an_id_is_defined_once():
    for suffix, name in [("measurements", "measurement_id 0"), ("particles_initial", f"particle_id {BIG}")]:
        put_acts()
        path = Path(f"in/event000000000-{suffix}.csv")
        lines = path.read_text().splitlines(keepends=True)
        path.write_text("".join(lines + lines[1:2]))
        expect(read(status=1), f"{path}:{len(lines) + 1}: found {name} again, after line 2")


@test
def hits_that_name_no_particle_give_no_truth():
    put_acts()
    put("hits", "geometry_id,tx,ty,tz", [(FIRST, 3, 0, 0)] * 3)
    read()
    assert not result("truth") and columns("truth.events", "complete") == [(0,)]


@test
def a_named_file_that_is_broken_is_not_passed_over():
    put_acts()
    put("cells", "geometry_id,row,column,value", [(FIRST, 1, 1, 1)])
    expect(read(status=1, events__path="in/event000000000-cells.csv"), "cells.csv:1: expected a column 'channel0'")
    Path("mine.csv").write_text(MEASUREMENTS, encoding="utf-16")
    expect(read(status=1, events__path="mine.csv"), "mine.csv:1: found UTF-16")


@test
def trackml_truth_must_lead_somewhere():
    put("hits", "hit_id,x,y,z,volume_id,layer_id,module_id", [(20, 1, 2, 50, 1, 4, 1), (10, -3, 4, 0, 1, 2, 1)])
    put("particles", "particle_id,vx,vy,vz,px,py,pz,q", [(9, 0, 0, 0, 0, 0, 1, 1), (7, 0, 0, 0, 0, 0, 1, 1)])
    put("truth", "hit_id,particle_id", [(20, 7), (10, 0)])
    read("trackml_events")
    assert columns("truth", "hit_id particle_id") == [(10, 0), (20, 7)]
    for header, row, message in [
        ("", (99, 7), "found hit_id 99, expected one of those in in/event000000000-hits.csv"),
        ("", (20, 8), "found particle_id 8, expected one of those in in/event000000000-particles.csv"),
        (",tx,tz", (20, 7, 1, 50), "found a column 'tx', expected 'ty' too"),
    ]:
        put("truth", "hit_id,particle_id" + header, [row])
        expect(read("trackml_events", status=1), "truth.csv:2: " + message)


@test
def a_cluster_takes_the_hit_with_most_charge(backend):
    put("cells", CELLS, [(SECOND, 4, 9, 9, 0, 1), (FIRST, BIG, 1, 1, 0, 2), (FIRST, 5, 2, 1, 0, 3), (FIRST, BIG, 2, 1, 0, 2),
                         (FIRST, 9, 30, 30, 0, 1), (FIRST, 6, 31, 31, 0, 1)])
    put("cells", CELLS, [], event=1)
    put("cells", "geometry_id,channel0,channel1,value", [(FIRST, 1, 1, 1), (FIRST, 5, 5, 1)], event=2)
    put("cells", CELLS, [(FIRST, 3, 0, 0, 0, 0)], event=3)
    put("cells", CELLS, [(FIRST, i, i % 80, i // 80 % 40, 0, 1 + (i == 777)) for i in range(90000)], event=4)
    for arguments in [(), ("--force-replay", "--batch", 3)]:
        read("acts_events", *arguments, backend=backend)
        assert [columns("hit_ids", "hit_id", event) for event in range(5)] == [
            [(BIG,), (6,), (4,)], [], [(0,), (1,)], [(3,)], [(777,)]]
    assert columns("measurements", "n_cells charge") == [(2, 7), (2, 2), (1, 1)]


@test
def true_hits_are_smeared():
    put("hits", HITS, [(1, SECOND, 2, -3, 50, 0, 0, 1)] * 4000)
    for settings, sigmas in [({}, (0.5 / 12**0.5, 1 / 12**0.5)), ({"events__sigma": "[0.01, 0.02]"}, (0.01, 0.02))]:
        expect(read(**settings), "hits")
        for axis, (middle, sigma) in enumerate(zip((2, -3), sigmas)):
            values, variances = zip(*columns("measurements", f"local{axis} var_local{axis}"))
            assert abs(statistics.mean(values) - middle) < 0.06 * sigma
            assert abs(statistics.stdev(values) / sigma - 1) < 0.04
            assert math.isclose(variances[0], sigma**2, rel_tol=1e-5)
    assert sorted(columns("hit_ids", "hit_id")) == columns("truth", "hit_id") == [(i,) for i in range(4000)]


@test
def trackml_starts_from_cells_or_hits():
    put("hits", "hit_id,x,y,z,volume_id,layer_id,module_id", [(20, 1, 2, 50, 1, 4, 1), (10, -3, 4, 0, 1, 2, 1)])
    put("truth", "hit_id,particle_id,weight", [(20, BIG, 0.5)])
    read("trackml_events")
    assert columns("spacepoints", "x y z") == [(-3, 4, 0), (1, 2, 50)]
    assert columns("hit_ids", "hit_id") == [(10,), (20,)]
    assert columns("truth", "hit_id particle_id geometry_id weight") == [(20, BIG, SECOND, 0.5)]
    expect(read("trackml_events", status=1, events__from="cells"), "found no events")
    put("cells", "hit_id,ch0,ch1,value", [(20, 0, 0, 1)])
    read("trackml_events")
    assert columns("spacepoints", "x y z") == [(-19.75, -19.5, 50)] and columns("hit_ids", "hit_id") == [(20,)]
    read("trackml_events", events__from="hits", events__path="in/event000000000-truth.csv")
    assert len(result("measurements")) == 2


@test
def a_digitization_file_segments_the_detector():
    axes = [{"type": "equidistant", "bins": bins, "min": -20, "max": 20} for bins in (1, 4)]
    Path("d.json").write_text(json.dumps({"entries": [
        {"volume": 1, "layer": 2, "value": {"geometric": {"segmentation": {"binningdata": axes}}}}]}))
    put("cells", CELLS, [(FIRST, 0, 0, 3, 0, 1)])
    expect(read(detector__digitization="d.json", detector__shift_volumes="[1]", detector__shift_local1="[0.5]"),
           "sensors_without_digitization")
    assert columns("measurements", "local0 local1 dimensions subspace") == [(0, 15.5, 1, 1)]
    read(detector__pitch_volumes="[1]", detector__pitch_local0="[100]")
    assert columns("measurements", "local0 local1 dimensions subspace") == [(0, -16.5, 1, 1)]
    put("cells", CELLS, [(SECOND, 0, 0, 3, 0, 1)])
    expect(read(status=1, detector__digitization="d.json"), "cells.csv:2: unknown module")
    expect(read(status=1, detector__builtin="barrel", detector__digitization="d.json"), "no entry of")


@test
def trackml_hits_and_clusters_agree():
    places = []
    for origin in ("hits", "cells"):
        read("trackml_events", events__from=origin, events__path=data("data/trackml/small"), events__volumes="[7, 8, 9]",
             detector__path=data("data/trackml/detectors.csv.gz"), detector__shift_volumes="[8]", detector__shift_local0="[0.018082]")
        places.append(dict(zip(columns("hit_ids", "hit_id", 1), columns("spacepoints", "x y z", 1))))
    hits = {(int(row["hit_id"]),): [float(row[c]) for c in "xyz"]
            for row in read_csv(data("data/trackml/small/event000000001-hits.csv.gz")) if int(row["volume_id"]) < 10}
    assert places[0].keys() == hits.keys() and len(result("truth", 1)) == len(hits)
    for found in places:
        assert sum(math.dist(point, hits[key]) < 0.01 for key, point in found.items()) > 0.99 * len(hits)


@test
def other_programs_files_are_read():
    read(events__path=data("data/muons"), detector__path=data("data/muons/surfaces.csv.gz"), detector__pitch="[0.05, 0.05]")
    truth = columns("truth", "tx ty tz")
    assert len(truth) == 12095 and len(result("particles")) == 988
    assert max(math.dist(point, truth[i]) for (i,), point in zip(columns("hit_ids", "hit_id"), columns("spacepoints", "x y z"))) < 0.1
    shutil.copytree(data("data/mock"), "in")
    Path("w.yaml").write_text("version: 1\nsteps:\n  events: {plugin: acts_events, path: in}\n"
                              "  output: {plugin: csv_writer, collections: [given_measurements, truth]}\n")
    run("w.yaml")
    assert columns("given_measurements", "dimensions") == [(2,)] * 3
    assert columns("truth", "particle_id")[0] == (4503599644147712,)


main()
