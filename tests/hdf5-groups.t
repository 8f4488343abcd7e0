#!/usr/bin/env python3
"""HDF5 files that hold many events."""
import os
import shutil
import sys
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from chain import CHAIN, assert_sums, events_in, everything, workflow
from tap import Skip, contents, expect, main, run, sagitta, test, write_csv

WRITE = CHAIN.replace("csv_writer, collections: [packs, sums], all_blocks: true",
                      "hdf5_writer, collections: [packs], events_per_file: 8")
READ = """version: 1
steps:
  events: {plugin: hdf5_reader, path: out, collections: [packs]}
  unpack: {plugin: unpack}
  output: {plugin: csv_writer, collections: [packs, sums], all_blocks: true}
"""
SOURCE = "{plugin: numbers, count: 20, rows: 210000}"
NUMBERS = f"""version: 1
steps:
  source: {SOURCE}
  STEPS
"""
SUMS = """scale: {plugin: scale, period: 100}
  pack: {plugin: pack}
  unpack: {plugin: unpack}
  output: {plugin: csv_writer, collections: [sums]}"""
POINTS = """version: 1
on_error: skip
steps:
  events: {plugin: spacepoints_csv, path: in}
  output: {plugin: hdf5_writer, collections: [spacepoints], events_per_file: 3}
  text:   {plugin: csv_writer, collections: [spacepoints]}
"""


def begin(text):
    if "hdf5_writer" not in sagitta("list").stdout:
        assert not os.environ.get("CI"), "no HDF5 modules"
        raise Skip("no HDF5 modules")
    return workflow(text)


def again(*arguments, status=0):
    return sagitta("run", "w.yaml", "--backend", "cpu", "--output", "out", *arguments, status=status)


def spans():
    return [(int(path.name[5:14]), int(path.name[18:27])) for path in sorted(Path("out").glob("*.h5"))]


def assert_holds(events):
    run(workflow(READ, "read.yaml"), "--threads", 3, output="read")
    assert events_in("read") == list(events)
    assert_sums(events, "read")


def assert_as_new(status=0):
    run("w.yaml", output="new", status=status)
    assert everything() == everything("new")


@test
def files_hold_their_events_whatever_the_batches(backend):
    run(begin(WRITE), "--streams", 1, "--batch", 1, backend=backend)
    assert spans() == [(0, 7), (8, 15), (16, 19)]
    assert_holds(range(20))
    run("w.yaml", "--streams", 3, "--batch", 3, backend=backend, output="other")
    assert contents("other") == contents("out")


@test
def large_and_small_events_reach_the_device_whole(backend):
    """They have up to 5 MB, so some go in several pieces, and a pile has to grow."""
    begin(NUMBERS.replace("STEPS", "output: {plugin: hdf5_writer, collections: [numbers], events_per_file: 9}"))
    run("w.yaml", output="stored")
    sums = NUMBERS.replace("STEPS", SUMS)
    run(workflow(sums), output="expected")
    stored = sums.replace(SOURCE, "{plugin: hdf5_reader, path: stored, collections: [numbers]}")
    for text in sums, stored:
        for flags in ("--streams", 2, "--batch", 3), ("--batch", 2, "--force-replay"), ("--memory", "1GB"):
            run(workflow(text), *flags, backend=backend)
            assert contents("out") == contents("expected")
            assert Path("out/sagitta-log.txt").read_text() == Path("expected/sagitta-log.txt").read_text()


@test
def files_that_are_written_at_once_are_logged_in_order():
    begin(WRITE.replace("count: 20", "count: 200").replace("file: 8", "file: 3"))
    run("w.yaml", "--streams", 1)
    run("w.yaml", "--streams", 4, "--threads", 4, "--batch", 16, output="other")
    assert everything("other") == everything()


@test
def nothing_follows_a_file_that_cannot_be_written():
    begin(WRITE.replace("count: 20", "count: 200").replace("file: 8", "file: 3"))
    for first, last in (9, 11), (198, 199):
        run("w.yaml")
        spoilt = Path(f"out/event{first:09d}-to-{last:09d}.h5")
        for path in Path("out").glob("*.h5"):
            path.unlink()
        lines = Path("out/sagitta-log.txt").read_text().splitlines(keepends=True)
        Path("out/sagitta-log.txt").write_text("")
        spoilt.write_text("in the way")
        done = again("--resume", "--streams", 4, "--threads", 4, "--batch", 16, status=1)
        expect(done.stderr, f"event {last}:", spoilt.name, "exists")
        spoilt.unlink()
        assert spans() == [(event, event + 2) for event in range(0, first, 3)]
        assert Path("out/sagitta-log.txt").read_text() == "".join(lines[:last])
        expect(again("--resume").stdout, f"kept {first} events")
        assert_as_new()


@test
def a_long_file_is_read_to_its_end():
    run(begin(WRITE), "--set", "source.count=2100", "--set", "output.events_per_file=4096")
    assert spans() == [(0, 2099)]
    run(workflow(READ, "read.yaml"), "--shard", "5/97", output="read")
    assert_sums(range(5, 2100, 97), "read")


@test
def a_stopped_run_keeps_its_events_and_is_resumed():
    for number, status in (15, 1), (9, -9):
        Path("signalled").unlink(missing_ok=True)
        run(begin(WRITE.replace("count: 20", f"count: 20, signal_at: 11, signal: {number}")), "--streams", 1, status=status)
        assert_holds(range(12 if number == 15 else 8))
        Path("signalled").touch()
        expect(again("--resume").stdout, "kept 8 events")
        assert_as_new()
    os.truncate("out/event000000008-to-000000015.h5", 4000)
    expect(again("--resume").stdout, "kept 12 events")
    assert_as_new()


@test
def refused_events_are_left_out():
    begin("on_error: skip\n" + WRITE + "  ledger: {plugin: ledger, refuse: 18}\n")
    for bad in 3, 15:
        run("w.yaml", "--set", f"source.unreadable={bad}", status=1)
        assert_holds([event for event in range(18) if event != bad])


@test
def resume_makes_a_file_anew_if_one_of_its_events_differs():
    begin(POINTS)
    for event in range(0, 16, 2):
        write_csv(f"in/event{event}-spacepoints.csv", "x,y,z", [(1, 2, event)])
    again()
    for event, z, kept, status in (6, 99, 5, 0), (10, "bad", 5, 1), (10, 5, 5, 0), (16, 1, 6, 0), (7, 1, 3, 0):
        write_csv(f"in/event{event}-spacepoints.csv", "x,y,z", [(1, 2, z)])
        expect(again("--resume", status=status).stdout, f"kept {kept} events")
        assert_as_new(status)


@test
def shards_have_files_of_their_own_and_another_split_replaces_them():
    begin(WRITE)
    for flag in "--resume", "--overwrite":
        shutil.rmtree("out", ignore_errors=True)
        for shard in range(2):
            again("--shard", f"{shard}/2")
        assert spans() == [(0, 14), (1, 15), (16, 18), (17, 19)]
        assert_holds(range(20))
        again(flag)
        assert spans() == [(0, 7), (8, 15), (16, 19)]
        assert_holds(range(20))


main()
