#!/usr/bin/env python3
"""A run spares what it reads, keeps earlier results until it has new ones, and never mixes two inputs."""
import fcntl
import json
import os
import re
import shutil
import sys
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from chain import CHAIN, events_in, workflow
from tap import CONFIG, contents, expect, main, run, sagitta, test, write_csv

POINTS = ("version: 1\nsteps:\n  events: {plugin: spacepoints_csv, path: in}\n"
          "  output: {plugin: csv_writer, collections: [spacepoints]}\n")
RENAMED = POINTS.replace("in}", "in, outputs: {spacepoints: points}}").replace("[spacepoints]", "[points]")
STRANGER = CHAIN + "  stranger: {plugin: stranger}\n"


def again(*arguments, output="out", status=0):
    return sagitta("run", "w.yaml", "--backend", "cpu", "--output", output, *arguments, status=status)


def files(folder="out"):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


def points(count=4, folder="in"):
    for event in range(count):
        write_csv(f"{folder}/event{event:09d}-spacepoints.csv", "x,y,z", [(1, 2, event)])


def assert_as_new(*arguments):
    run("w.yaml", *arguments, output="new")
    assert sorted(os.listdir("out")) == sorted(os.listdir("new")) and files() == files("new")


def assert_spared(*arguments, folder="out"):
    before = files(folder)
    for flags in (), ("--overwrite",), ("--resume", "--overwrite"):
        message = again(*arguments, *flags, output=folder, status=1).stderr
        assert "reads" in message and "--overwrite" not in message, message
        assert files(folder) == before


@test
def an_earlier_runs_results_are_spared_as_input_by_any_way():
    points()
    run(workflow(POINTS))
    workflow(RENAMED)
    os.symlink("out", "alias")
    for folder, link in ("soft", os.symlink), ("hard", os.link):
        os.mkdir(folder)
        link(os.path.abspath("out/event000000002-spacepoints.csv"), f"{folder}/event7-spacepoints.csv")
    for path in "out", "alias", "in/../out/", "soft", "hard", "out/event000000001-spacepoints.csv":
        assert_spared("--set", f"events.path={path}")


@test
def no_result_replaces_an_input():
    points()
    workflow(POINTS)
    assert_spared(folder="in")
    os.mkdir("out")
    shutil.copy("w.yaml", "out/event000000000-spacepoints.csv")
    Path("w.yaml").write_text("version: 1\ninclude: out/event000000000-spacepoints.csv\nsteps: {events: {path: in}}\n")
    assert_spared()


@test
def the_files_beside_an_event_file_are_spared():
    run(workflow())
    workflow(CHAIN.replace("count: 20", "count: 1, path: out/event000000003-other-kind.csv"))
    Path("out/event000000003-other-kind.csv").touch()
    assert_spared()


@test
def results_may_lie_beside_the_input():
    points()
    workflow(RENAMED)
    inputs = files("in")
    again(output="in")
    first = files("in")
    os.truncate("in/event000000001-points.csv", 5)
    expect(again("--resume", output="in").stdout, "kept 3 events")
    again("--overwrite", output="in")
    assert files("in") == first and len(first) == 2 * len(inputs) + 2
    again(output="in/out")
    again("--overwrite", "--set", "output.all_blocks=true", output="in/out")


@test
def a_third_partys_input_is_spared():
    run(workflow(), output="data/out")
    workflow(STRANGER)
    Path("list").write_text("data/out/event000000019-sums.csv")
    for setting in "path=data/out", "path=data", "text=data/out/event000000003-sums.csv", "list=list":
        assert_spared("--set", f"stranger.{setting}", folder="data/out")


@test
def reports_and_traces_replace_only_their_like():
    points()
    workflow(POINTS + "  stranger: {plugin: stranger, path: empty}\n")
    Path("notes.txt").write_text("mine")
    Path("empty").touch()
    os.symlink("in/event000000001-spacepoints.csv", "link.json")
    run("w.yaml", output="other")
    for flag in "--report", "--trace":
        for path in "w.yaml", "notes.txt", "empty", "link.json", "other/sagitta-run.json", "other/sagitta-log.txt":
            before = Path(path).read_bytes()
            expect(run("w.yaml", flag, path, status=1).stderr, path)
            assert Path(path).read_bytes() == before and not os.path.exists("out")
        expect(run("w.yaml", flag, "out/event000000002-spacepoints.csv", status=1).stderr, "exists")
        assert contents("out") == contents("other")
        shutil.rmtree("out")
    expect(run("w.yaml", "--report", "r.json", "--trace", "./r.json", status=2).stderr, "both name")
    Path("r.json").touch()
    for _ in range(2):
        run("w.yaml", "--report", "r.json", "--trace", "in/t.json")
    expect(run("w.yaml", "--report", "/dev/stdout").stdout, '"events": 4')


@test
def overwrite_keeps_the_earlier_results_until_it_has_all_new_ones():
    run(workflow(CHAIN + "  ledger: {plugin: ledger}\n"))
    before = files()
    workflow(CHAIN.replace("count: 20", "count: 12, rows: 3, signal_at: 6, signal: 9"))
    expect(again("--overwrite", "--set", "source.unreadable=0", status=1).stderr, "are untouched")
    again("--overwrite", "--set", "source.unreadable=0", "--set", "source.count=1", "--set", "on_error=skip", status=1)
    assert sorted(os.listdir("out")) == sorted(before)
    again("--overwrite", "--set", "source.unreadable=3", status=1)
    again("--overwrite", "--streams", 1, status=-9)
    assert files() == before
    Path("signalled").touch()
    expect(again("--resume").stdout, "kept 6 events")
    assert_as_new()


@test
def shards_replace_an_earlier_run_share_by_share():
    run(workflow(CHAIN + "  ledger: {plugin: ledger}\n"))
    before = contents("out")
    workflow(CHAIN.replace("count: 20", "count: 9, rows: 3").replace("packs, ", ""))
    again("--overwrite", "--shard", "0/2")
    assert all(files()[name] == content for name, content in before.items() if int(name[5:14]) % 2)
    assert "event000000002-packs.csv" not in files()
    again("--overwrite", "--shard", "1/2")
    run("w.yaml", output="new")
    assert contents("out") == contents("new")
    assert sorted(name[:8] for name in set(os.listdir("out")) - set(contents("out"))) == ["sagitta-"] * 4
    again("--overwrite")
    assert_as_new()


@test
def a_running_shard_is_left_alone():
    workflow()
    again("--shard", "1/3")
    write_csv("out/.sagitta-partial-1-of-3/event000000004-sums.csv", "half", [])
    before = files()
    with open("out/sagitta-log-1-of-3.txt") as log:
        fcntl.flock(log, fcntl.LOCK_EX)
        for flags in ("--overwrite",), ("--resume",), ("--overwrite", "--shard", "0/2"), ("--overwrite", "--shard", "1/3"):
            expect(again(*flags, status=1).stderr, "another run is writing")
            assert files() == before
        again("--overwrite", "--shard", "0/3")
    assert before.items() <= files().items() and os.listdir("out/.sagitta-partial-1-of-3")


@test
def resume_does_changed_events_again():
    for more in "", "  other: {plugin: numbers, count: 4}\n  ledger: {plugin: ledger}\n":
        points()
        run(workflow(POINTS + more))
        changed = Path("in/event000000002-spacepoints.csv")
        was = changed.stat()
        write_csv(changed, "x,y,z", [(1, 2, 7)])
        os.utime(changed, ns=(was.st_atime_ns, was.st_mtime_ns))
        expect(again("--resume").stdout, "4 events in" if more else "kept 3 events")
        assert_as_new()
    write_csv(changed, "x,y,z", [(1, 2, "bad")])
    run(workflow(POINTS), "--set", "on_error=skip", output="new", status=1)
    points()
    run("w.yaml")
    write_csv(changed, "x,y,z", [(1, 2, "bad")])
    again("--resume", "--set", "on_error=skip", status=1)
    assert files() == files("new")


@test
def resume_refuses_results_whose_event_is_gone():
    points()
    run(workflow(POINTS))
    os.remove("in/event000000001-spacepoints.csv")
    expect(again("--resume", status=1).stderr, "event 1, which the input no longer has")
    os.remove("out/event000000001-spacepoints.csv")
    expect(again("--resume").stdout, "kept 3 events")
    assert_as_new()


@test
def resume_notices_any_file_of_a_provider():
    for name in "data/table.bin", "data/sub/table.txt", "text", "listed":
        write_csv(name, "a", [])
    Path("list").write_text("listed")
    for name, setting in [("data/table.bin", "path: data"), ("data/sub/table.txt", "path: data"), ("text", "text: text"),
                          ("listed", "list: list")]:
        run(workflow(STRANGER.replace("stranger}", f"stranger, {setting}}}")), output="data/out")
        expect(again("--resume", output="data/out").stdout, "kept 20")
        write_csv(name, "b", [])
        expect(again("--resume", output="data/out", status=1).stderr, "other contents")


@test
def resume_notices_the_material_beside_a_named_geometry():
    run(workflow("version: 1\nsteps:\n  detector: {plugin: detector, builtin: telescope}\n"
                 "  output: {plugin: detray_writer}\n"), output="made")
    run(workflow(CHAIN + f"  detector: {{plugin: detector, path: {next(Path('made').glob('*geometry.json'))}}}\n"))
    again("--resume")
    with open(next(Path("made").glob("*material.json")), "a") as file:
        file.write("\n")
    expect(again("--resume", status=1).stderr, "other contents in the detector's")


@test
def resume_mends_what_a_power_cut_leaves():
    run(workflow())
    log = Path("out/sagitta-log.txt")
    for spoil_log in (lambda text: text), (lambda text: text[:500] + bytes(400) + text[900:]), (lambda text: b""):
        cut, zeroed = Path("out/event000000003-sums.csv"), Path("out/event000000005-packs.csv")
        cut.write_bytes(b"".join(cut.read_bytes().splitlines(True)[:-1]))
        zeroed.write_bytes(zeroed.read_bytes()[:20].ljust(zeroed.stat().st_size, b"\0"))
        log.write_bytes(spoil_log(log.read_bytes()))
        again("--resume")
        assert_as_new()
    cut.write_text("edited")
    expect(again("--resume", status=1).stderr, f"{cut} exists, and was changed")
    assert cut.read_text() == "edited"


@test
def a_run_logged_without_output_checksums_is_resumed_and_replaced():
    for flag in "--resume", "--overwrite":
        run(workflow())
        log, path = Path("out/sagitta-log.txt"), Path("out/sagitta-run.json")
        log.write_text(re.sub(":[0-9a-f]{8}", "", log.read_text()))
        record = json.loads(path.read_text())
        del record["output_checksums"], record["workflow"]["steps"]["source"]["flag"]
        path.write_text(json.dumps(record))
        os.truncate("out/event000000003-sums.csv", 30)
        expect(again("--resume", "--set", "source.rows=2", status=1).stderr, "another run")
        again(flag)
        assert_as_new()


@test
def a_record_with_former_defaults_and_inputs_is_resumed_and_run_again():
    for name, step, former in [("navigation", "navigate", {"particle": "muon", "mass": 0}),
                               ("demo", "find", {"seed_rounds": 3, "max_step": 1000, "max_measurements": 64})]:
        job = [CONFIG / f"{name}.yaml", "--set", "events.count=1", "--set", "events.pileup=0" if name == "demo" else "events.seed=1"]
        sagitta("run", *job, "--backend", "cpu", "--output", name)
        log, path = Path(name, "sagitta-log.txt"), Path(name, "sagitta-run.json")
        log.write_text(re.sub(":[0-9a-f]{8}", "", log.read_text()))
        record = json.loads(path.read_text(), parse_float=lambda text: f"<{text}>")
        del record["output_checksums"]
        record["workflow"]["steps"][step].update(former)
        record["workflow"]["steps"][step]["inputs"]["geometry"] = "geometry"
        for file, value in (path, record), (Path("again.yaml"), record["workflow"]):
            file.write_text(re.sub('"<|>"', "", json.dumps(value)))
        run("again.yaml")
        sagitta("run", *job, "--backend", "cpu", "--output", name, "--resume")


@test
def an_event_too_big_for_the_memory_is_skipped(backend):
    workflow("on_error: skip\n" + CHAIN.replace("count: 20", "count: 11, rows: 2000"))
    done = run("w.yaml", "--memory", "500kB", "--batch", 4, "--streams", 3, backend=backend, status=1)
    expect(done.stdout, "skipped event 6: needs", "over the limit of 0.500 MB")
    kept = events_in()
    assert {0, 1, 7, 8} <= set(kept) and f"skipped {11 - len(kept)} bad events" in done.stderr
    sagitta("run", "w.yaml", "--backend", backend, "--output", "out", "--resume")
    assert events_in() == list(range(11))


main()
