#!/usr/bin/env python3
"""One table of many events in, and one file of each collection out."""
import gzip
import json
import os
import random
import signal
import sys
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from chain import CHAIN, numbers, workflow
from tap import Skip, contents, expect, main, read_csv, run, sagitta, test, write_csv

# Planes 2, 4 and 6 at z = 0, 50 and 100, of 80 columns and 40 rows.
TABLE = """\
version: 1
steps:
  detector: {plugin: detector, builtin: telescope, planes: 3, pitch: [0.5, 1]}
  events:   {plugin: csv_events, path: table.csv}
  clusters: {plugin: ccl, outputs: {measurements: cluster_measurements}}
  measurements: {plugin: measurements}
  output:   {plugin: csv_writer, one_file: true, collections: [measurements, hit_ids, depths]}
"""
ONE_FILE = CHAIN.replace("[packs, sums], all_blocks: true", "[sums], one_file: true")
PIXELS, HITS = "event,plane,column,row,charge", "event,plane,x,y,z"


def sensor(plane):
    return 1 << 56 | plane << 36 | 1 << 8


def read(header, rows, *arguments, **options):
    write_csv("table.csv", header, rows)
    return run(workflow(TABLE), *arguments, **options)


def places():
    return [(int(row["event"]), int(row["geometry_id"]) >> 36 & 0xfff, round(float(row["local0"]), 4),
             round(float(row["local1"]), 4)) for row in read_csv("out/measurements.csv")]


def many_pixels(count):
    dice = random.Random(1)
    return [(event, dice.choice((2, 4, 6)), dice.randrange(9), dice.randrange(9), dice.randrange(1, 9))
            for event in range(0, 3 * count, 3) for _ in range(200 if event == 6 else dice.randrange(1, 12))]


@test
def rows_may_come_in_any_order_and_batch(backend):
    rows = many_pixels(2000)
    read(PIXELS, rows, "--batch", 1, "--threads", 1, backend=backend)
    expected = Path("out/measurements.csv").read_bytes()
    assert sum(float(row["charge"]) for row in read_csv("out/measurements.csv")) == sum(row[4] for row in rows)
    random.Random(2).shuffle(rows)
    read(PIXELS, rows, "--threads", 3, backend=backend)
    assert Path("out/measurements.csv").read_bytes() == expected
    read(PIXELS.replace("plane", "geometry_id"), [(e, sensor(p), *rest) for e, p, *rest in rows], backend=backend)
    assert Path("out/measurements.csv").read_bytes() == expected


@test
def small_events_go_in_large_batches():
    read(PIXELS, many_pixels(3000), "--threads", 1, "--report", "report.json")
    assert json.loads(Path("report.json").read_text())["batch"] > 500
    assert Path("out/sagitta-log.txt").read_text().count("\n") == 3000 + 3
    sagitta("bench", "w.yaml", "--backend", "cpu", "--threads", 1, "--report", "report.json")
    report = json.loads(Path("report.json").read_text())
    assert report["batch"] > 500 and report["events"] == 3000


@test
def runs_order_the_events_and_get_a_column():
    read("run,event,plane,column,row", [(2, 1, 2, 0, 0), (0, 2**40, 4, 79, 39), (2, 0, 6, 40, 20)])
    assert places() == [(2**40, 4, 19.75, 19.5), (0, 6, 0.25, 0.5), (1, 2, -19.75, -19.5)]
    assert Path("out/hit_ids.csv").read_text() == f"event,run,hit_id\n{2**40},0,0\n0,2,0\n1,2,0\n"


@test
def every_row_weighs_whatever_the_charges_code():
    codes = {2: (0, 2), 4: (-1, -3), 6: (1, 3)}
    done = read(PIXELS, [(0, plane, 40 + i, 20, code[i]) for plane, code in codes.items() for i in (0, 1)])
    assert places() == [(0, plane, 0.625, 0.5) for plane in codes]
    expect(done.stdout, "1 is added to the charges of plane 2\n", "the sign is turned for the charges of plane 4\n")
    done = read(PIXELS, [(0, 2, 40, 20, -0.1), (0, 2, 41, 20, 1.5), (1, 2, 40, 20, 0), (1, 2, 9, 9, 0.5)])
    assert places()[0] == (0, 2, 0.625, 0.5) and len(places()) == 3
    expect(done.stdout, "charges of 0 or less weigh as the least above 0 on plane 2")


@test
def a_code_of_four_bits_weighs_only_in_large_clusters():
    pairs = [(e, 4, 40 + e // 20 * 2 + i, 20 + e % 20, 14 * i) for e in range(100) for i in (0, 1)]
    hot = [(e, 4, 1, 1, 0) for e in range(1, 500)]
    lone = [(e, 2, e // 20, e % 20, e % 14) for e in range(1, 101)]
    done = read(PIXELS, [(0, 2, 40, 20, 0), (0, 2, 41, 20, 14)] + pairs + hot + lone)
    assert places()[:2] == [(0, 2, 0.5, 0.5), (0, 4, round(0.25 + 0.5 * 15 / 16, 4), 0.5)]
    expect(done.stdout, "pixels weigh the same on plane 2\n", "1 is added to the charges of plane 4\n")


@test
def a_repeated_row_does_not_move_a_cluster_without_charges():
    for charge in (0, 1):
        read(PIXELS, [(0, 2, column, 20, charge) for column in (40, 41, 40, 40)] + [(0, 4, 40, 20, 7)])
        assert places()[0] == (0, 2, 0.5, 0.5)


@test
def strips_need_one_column():
    for name in ("column", "row"):
        for pitch, place in (("[0.5, 40]", (-18.25, 0)), ("[40, 0.5]", (0, -18.25))):
            read(f"event,plane,{name}", [(0, 4, 3)], "--set", f"detector.pitch={pitch}")
            assert places() == [(0, 4, *place)]
    expect(read("event,plane,column", [(0, 4, 3)], status=1).stderr, "table.csv:2: found no column 'row'")


@test
def hits_keep_their_ids_and_depths():
    read(HITS + ",hit_id", [(3, 4, 1, 2, 50.5, 70), (3, 2, -3, 21, -0.25, 80), (1, 6, 0, 0, 100, 70)])
    assert places() == [(1, 6, 0, 0), (3, 2, -3, 21), (3, 4, 1, 2)]
    assert [row["hit_id"] for row in read_csv("out/hit_ids.csv")] == ["70", "80", "70"]
    assert [float(row["depth"]) for row in read_csv("out/depths.csv")] == [0, -0.25, 0.5]
    assert abs(float(read_csv("out/measurements.csv")[0]["var_local1"]) - 1 / 12) < 1e-6
    read(HITS, [(3, 4, 1, 2, 50), (3, 2, 0, 0, 0)])
    assert [row["hit_id"] for row in read_csv("out/hit_ids.csv")] == ["1", "0"]


@test
def hits_move_with_an_alignment():
    write_csv("alignment.csv", "plane,dx,dy,dz,rx,ry,rz", [(4, 0.5, -1, 0.1, 0, 0, 0.01)])
    read(HITS, [(0, 4, 1, 2, 50.25)], "--set", "detector.alignment=alignment.csv")
    assert places() == [(0, 4, 1, 2)] and read_csv("out/depths.csv")[0]["depth"] == "0.25"


@test
def a_bad_row_is_refused_with_its_line():
    pixel, hit = (0, 2, 1, 1, 1), (0, 2, 0, 0, 0)
    for header, good, bad, message in [
            (PIXELS, pixel, (1, 3, 1, 1, 1), "found plane 3, expected one of the detector's 3 planes"),
            (PIXELS, pixel, (1, 2, 80, 1, 1), "found column 80 on plane 2, expected 0 to 79"),
            (PIXELS, pixel, (1, 2, 1, 65536, 1), "found row 65536"),
            (PIXELS, pixel, (1, 2, -1, 1, 1), "-1"),
            (HITS, hit, (1, 2, 0, 0, 50), "found a hit 50.0 mm off plane 2"),
            (HITS, hit, (1, 2, 1020, 0, 0), "found a hit 1000.0 mm beyond the edge of plane 2"),
            (HITS + ",hit_id", (*hit, 4), (*hit, 4), "found hit_id 4 again")]:
        expect(read(header, [good, (), bad], status=1).stderr, "table.csv:4: ", message)
        assert not list(Path("out").glob("*.csv"))
    expect(read("trigger,plane,column,row", [], status=1).stderr, "table.csv", "'event")
    expect(read("event,plane", [], status=1).stderr, "expected those for pixels")
    expect(read(PIXELS, [pixel], "--set", "events.sigma=[1, 1]", status=1).stderr, "has no effect")
    read(PIXELS, [(0, 3, 1, 1, 1), (1, 2, 40, 20, 1)], "--set", "on_error=skip", status=1)
    assert places() == [(1, 2, 0.25, 0.5)]


@test
def files_of_acts_are_read_as_by_their_own_source():
    write_csv("in/event000000003-hits.csv", "particle_id,geometry_id,tx,ty,tz", [(7, sensor(4), 1, 2, 50)])
    text = TABLE.replace(", depths", "").replace("one_file: true, ", "")
    sets = {"events.from": "hits", "events.sigma": "[0.1, 0.2]", "events.path": "in"}
    run(workflow(text), settings={**sets, "events.plugin": "acts_events"}, output="own")
    for path in ("in", "in/event000000003-hits.csv"):
        run("w.yaml", settings={**sets, "events.path": path})
        assert contents("out") == contents("own")


@test
def no_events_leave_a_header():
    read(PIXELS, [])
    assert Path("out/hit_ids.csv").read_text() == "event,hit_id\n"


def all_sums(events):
    return [(event, n) for event in events for n in numbers(event)]


def sums_in(path):
    return [(int(row["event"]), int(row["value"])) for row in read_csv(path)]


@test
def one_file_is_packed_and_split_by_shards():
    many = {"source.count": 400}
    run(workflow(ONE_FILE), settings=many)
    assert sums_in("out/sums.csv") == all_sums(range(400)) and not list(Path("out").glob("event*"))
    run("w.yaml", settings={**many, "output.gzip": "true"}, output="packed")
    assert gzip.decompress(Path("packed/sums.csv.gz").read_bytes()) == Path("out/sums.csv").read_bytes()
    run("w.yaml", "--shard", "1/3")
    assert sums_in("out/sums-1-of-3.csv") == all_sums(range(1, 20, 3))


@test
def one_file_is_whole_or_absent_and_resumes():
    command = ("run", workflow(ONE_FILE), "--backend", "cpu", "--output", "out", "--set", "source.count=400",
               "--set", "source.signal_at=300", "--set", f"source.signal={int(signal.SIGKILL)}")
    sagitta(*command, status=-signal.SIGKILL)
    assert not Path("out/sums.csv").exists()
    Path("signalled").touch()
    for _ in range(2):
        sagitta(*command, "--resume")
        assert sums_in("out/sums.csv") == all_sums(range(400))
    expect(sagitta(*command, status=1).stderr, "--overwrite")
    sagitta(*command, "--overwrite", "--set", "source.unreadable=350", status=1)
    assert sums_in("out/sums.csv") == all_sums(range(400))
    sagitta(*command, "--overwrite", "--set", "source.count=5")
    assert sums_in("out/sums.csv") == all_sums(range(5))
    write_csv("taken/sums.csv", "mine", [])
    expect(sagitta("run", "w.yaml", "--backend", "cpu", "--output", "taken", status=1).stderr, "sums.csv exists")
    assert Path("taken/sums.csv").read_text() == "mine\n"


@test
def parquet_takes_its_place():
    if "parquet_writer" not in sagitta("list").stdout:
        raise Skip("built without Arrow")
    read(PIXELS, [(0, 2, 1, 1, 1)], "--set", "output.plugin=parquet_writer", "--report", "report.json")
    assert Path("out/measurements.parquet").exists() and json.loads(Path("report.json").read_text())["events"] == 1


main()
