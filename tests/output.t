#!/usr/bin/env python3
"""Nothing is lost: failures, signals, resuming, overwriting and shards."""
import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import zlib
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from chain import CHAIN, assert_sums, events_in, everything, report_of, workflow
from tap import SAGITTA, SANITIZED, WRAPPER, Skip, contents, expect, main, read_csv, run, sagitta, test, write_csv


def again(*arguments, status=0):
    """Runs into the folder as it is."""
    return sagitta("run", "w.yaml", "--backend", "cpu", "--output", "out", *arguments, status=status)


@test
def a_failure_leaves_the_events_before_it():
    for arguments in [("--batch", 1, "--streams", 4), ("--batch", 16)]:
        expect(run(workflow(), "--set", "source.unreadable=7", *arguments, status=1).stderr,
               "event 7: step 'source': this event is unreadable")
        assert events_in() == list(range(7))
        run(workflow(CHAIN + "  ledger: {plugin: ledger, refuse: 5}\n"), *arguments, status=1)
        assert events_in() == list(range(5))
        assert sorted(set(everything()) - set(contents("out"))) == ["sagitta-log.txt", "sagitta-run.json"]


@test
def a_kernels_fault_is_named_and_leaves_whole_events(backend):
    workflow("on_error: skip\nversion: 1\nsteps:\n  source: {plugin: numbers, count: 20}\n"
             "  copy: {plugin: stray}\n  output: {plugin: csv_writer, collections: [copies]}\n")
    run("w.yaml", backend=backend, output="unbroken")
    unbroken = list(contents("unbroken").items())
    assert len(unbroken) == 20
    if backend not in ("cuda", "hip") or WRAPPER:
        raise Skip("the fault needs a GPU, and no checker")
    for batch, done, place in [(1, 12, "event 12: "), (5, 10, "event 10: ")]:
        failed = run("w.yaml", "--streams", 1, "--batch", batch, "--set", "source.negative=12", backend=backend, status=1)
        expect(failed.stderr, place, "'copy'")
        assert list(contents("out").items()) == unbroken[:done]
    run("w.yaml", "--streams", 4, "--batch", 1, "--set", "source.negative=12", backend=backend, status=1)
    left = [(path.name, path.read_bytes()) for path in sorted(Path("out").glob("event*"))]
    assert left == unbroken[:len(left)] and len(left) <= 12


@test
def a_run_that_did_nothing_leaves_nothing():
    run(workflow(), "--set", "source.unreadable=0", status=1)
    assert not os.path.exists("out")


@test
def a_signal_leaves_whole_events_and_resume_finishes():
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
        text = CHAIN.replace("count: 20", f"count: 300, signal_at: 40, signal: {number:d}")
        Path("signalled").touch()
        run(workflow(text), output="unbroken")
        os.remove("signalled")
        done = run("w.yaml", "--streams", 1, status=-number if number == signal.SIGKILL else 1)
        assert number == signal.SIGKILL or "--resume finishes the run" in done.stderr
        assert 40 <= len(events_in()) < 300
        Path("signalled").touch()
        expect(again("--resume", "--streams", 3, "--batch", 4).stdout, "kept 4")
        assert everything() == everything("unbroken")


@test
def resume_mends_a_cut_log_and_missing_files():
    run(workflow())
    expected = everything()
    os.truncate("out/sagitta-log.txt", len(expected["sagitta-log.txt"]) - 9)
    os.remove("out/event000000012-sums.csv")
    expect(again("--resume").stdout, "kept 18 events")
    assert everything() == expected


@test
def resume_shows_a_summing_sink_every_event_and_tries_skipped_ones_again():
    run(workflow(CHAIN + "  ledger: {plugin: ledger}\n"))
    expected = everything()
    os.remove("out/ledger.txt")
    again("--resume")
    assert everything() == expected
    run(workflow("on_error: skip\n" + CHAIN.replace("count: 20", "count: 20, unreadable: 2")), status=1)
    expected = everything()
    expect(again("--resume", status=1).stdout, "kept 19 events", "skipped event 2")
    assert everything() == expected


@test
def resume_does_a_skipped_event_that_has_been_mended():
    workflow("on_error: skip\nversion: 1\nsteps:\n  events: {plugin: spacepoints_csv, path: in}\n"
             "  output: {plugin: csv_writer, collections: [spacepoints]}\n")
    for event in range(4):
        write_csv(f"in/event{event}-spacepoints.csv", "x,y,z", [(1, 2, "x" if event == 1 else 3)])
    again(status=1)
    write_csv("in/event1-spacepoints.csv", "x,y,z", [(1, 2, 3)])
    expect(again("--resume").stdout, "kept 3 events")
    run("w.yaml", output="unbroken")
    assert everything() == everything("unbroken")


@test
def resume_needs_the_same_versions_and_an_earlier_run():
    run(workflow())
    record = Path("out/sagitta-run.json")
    text = record.read_text()
    for change in (lambda r: r.update(sagitta="0"), lambda r: r["steps"][2].update(version="0")):
        changed = json.loads(text)
        change(changed)
        record.write_text(json.dumps(changed))
        expect(again("--resume", status=1).stderr, "out holds the output of another run")
    record.unlink()
    os.remove("out/sagitta-log.txt")
    expect(again("--resume", status=1).stderr, "out/event000000000-packs.csv exists")


def points_job(count=6, more=""):
    workflow("version: 1\nsteps:\n  events: {plugin: spacepoints_csv, path: in}\n"
             "  output: {plugin: csv_writer, collections: [spacepoints]}\n" + more)
    for event in range(count):
        write_csv(f"in/event{event}-spacepoints.csv", "x,y,z", [(1, 2, event)])


@test
def shards_refuse_a_changed_list_of_events_and_one_job_takes_it_up():
    points_job()
    write_csv("in/event3-spacepoints.csv", "x,y,z", [(1, 2, "nan")])
    again("--shard", "0/2")
    again("--shard", "1/2", status=1)
    os.remove("in/event3-spacepoints.csv")
    expect(again("--shard", "1/2", "--resume", status=1).stderr, "over another list of events")
    expect(again("--resume").stdout, "kept 4 events")
    assert len(contents("out")) == 5


@test
def resume_refuses_a_field_file_that_has_changed():
    def write_field(bz):
        Path("field.txt").write_text("".join(f"{r} {z} 0 {bz}\n" for r in (0, 9) for z in (0, 9)))
    points_job(more="  field: {plugin: field, path: field.txt}\n  seeds: {plugin: seeding}\n")
    write_field(2)
    again()
    assert json.loads(Path("out/sagitta-run.json").read_text())["checksums"] == {
        "field.path": f"{zlib.crc32(Path('field.txt').read_bytes()):08x}"}
    again("--resume")
    write_field(4)
    expect(again("--resume", status=1).stderr, "other contents in the detector's or field's files")


@test
def resume_replaces_no_foreign_file_and_mends_an_empty_one():
    points_job()
    foreign = Path("out/event000000002-spacepoints.csv")
    foreign.parent.mkdir()
    foreign.write_text("precious")
    for _ in range(2):
        expect(again("--resume", status=1).stderr, f"{foreign} exists")
    assert foreign.read_text() == "precious"
    foreign.unlink()
    Path("out/event000000000-spacepoints.csv").write_text("")
    again("--resume")
    run("w.yaml", output="unbroken")
    assert everything() == everything("unbroken")


@test
def a_report_that_cannot_be_written_stops_the_job_before_it_starts():
    expect(run(workflow(), "--report", "nowhere/r.json", status=1).stderr, "cannot write nowhere/r.json")
    assert not os.path.exists("out")
    for report in ("out2/r.json", "out/sub/r.json", "out", "."):
        expect(run("w.yaml", "--report", report, status=1).stderr, f"cannot write {report}")
        assert not os.path.exists("out")
    for output, report in [("out", "out/r.json"), ("./a", "a/r.json"), ("b/", "./b//r.json"), ("c/d", "c/r.json"),
                           ("e", os.path.abspath("e/r.json"))]:
        run("w.yaml", "--report", report, output=output)
        assert json.loads(Path(report).read_text())["events"] == 20


@test
def only_a_detectors_own_files_count_in_its_folder():
    run(workflow("version: 1\nsteps:\n  detector: {plugin: detector, builtin: telescope}\n"
                 "  output: {plugin: detray_writer}\n"), output="made")
    for path in Path("made").glob("*.json"):
        shutil.copy(path, ".")
    points_job(more="  detector: {plugin: detector, path: .}\n  copy: {plugin: detray_writer}\n")
    again("--report", "report.json", "--trace", "trace.json")
    Path("slurm-1.out").write_text("done")
    again("--resume")
    with open(next(Path().glob("*geometry.json")), "a") as file:
        file.write("\n")
    expect(again("--resume", status=1).stderr, "other contents in the detector's")


@test
def a_shard_of_a_trillion_events_starts_at_once():
    run(workflow("version: 1\nsteps:\n  events: {plugin: generator, count: 1000000000000, particles: 1}\n"
                 "  output: {plugin: csv_writer, collections: [particles]}\n"),
        "--shard", "0/2000000000", limits=True)
    assert len(contents("out")) == 500


@test
def overwrite_removes_what_a_failed_resume_did_not_reach():
    points_job()
    again()
    os.remove("out/event000000000-spacepoints.csv")
    write_csv("in/event0-spacepoints.csv", "x,y,z", [(1, 2, "nan")])
    for _ in range(2):
        again("--resume", status=1)
    expect(again(status=1).stderr, "holds the output of another run")
    expect(again("--resume", status=1).stderr, "event 0")
    shutil.rmtree("in")
    points_job(count=2)
    again("--overwrite")
    run("w.yaml", output="unbroken")
    assert everything() == everything("unbroken")


@test
def overwrite_removes_what_killed_shards_left_aside():
    run(workflow(), output="unbroken")
    again("--shard", "1/3")
    write_csv("out/.sagitta-partial-1-of-3/event000000004-sums.csv", "half", [])
    again("--overwrite")
    assert sorted(os.listdir("out")) == sorted(os.listdir("unbroken"))


@test
def overwrite_removes_the_earlier_summaries():
    run(workflow(CHAIN + "  ledger: {plugin: ledger}\n"))
    workflow()
    again("--overwrite")
    assert "ledger.txt" not in everything()


@test
def files_from_a_sinks_threads_belong_to_their_event():
    run(workflow(CHAIN + "  ledger: {plugin: ledger, leaves: 40, refuse: 2}\n"), "--threads", 4, status=1)
    names = [f"leaf-{event}-{leaf:02}" for event in range(2) for leaf in range(40)]
    assert sorted(name for name in everything() if "leaf" in name) == names
    assert [word for word in Path("out/sagitta-log.txt").read_text().split() if "leaf" in word] == names


@test
def the_record_keeps_a_plugins_path():
    os.mkdir("own")
    shutil.copy(json.loads(sagitta("describe", "pack", "--json").stdout)["path"], "own")
    run(workflow(CHAIN.replace("plugin: pack", "plugin: ./own/pack")))
    recorded = json.loads(Path("out/sagitta-run.json").read_text())["workflow"]
    assert recorded["steps"]["pack"]["plugin"] == os.path.realpath("own/pack.so")
    run(workflow(json.dumps(recorded), "elsewhere/w.yaml"), output="second")
    assert contents("second") == contents("out")


@test
def events_of_several_runs_keep_their_own_files():
    workflow("version: 1\nsteps:\n  events: {plugin: spacepoints_csv, path: in}\n"
             "  output: {plugin: csv_writer, collections: [spacepoints]}\n")
    names = [f"event000000007{run}-spacepoints.csv" for run in ("-run12", "-run3", "")]
    for z, name in enumerate(names):
        write_csv(f"in/{name}", "x,y,z", [(1, 2, z)])
    again()
    assert [(name, float(read_csv(f"out/{name}")[0]["z"])) for name in contents("out")] == list(zip(names, range(3)))


@test
def a_shard_refuses_the_shards_of_another_job():
    workflow()
    again("--shard", "0/2")
    expect(again("--shard", "1/2", "--set", "source.rows=1", status=1).stderr, "out holds the output of another run")


@test
def a_full_disk_leaves_whole_events():
    run(workflow(CHAIN.replace("count: 20", "count: 20, rows: 500")), output="unbroken")
    done = subprocess.run([SAGITTA, "run", "w.yaml", "--backend", "cpu", "--output", "out"], capture_output=True, text=True,
                          preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (40000, 40000)))
    assert done.returncode == 1
    expect(done.stderr, "cannot write out/event000000004-packs.csv: File too large")
    assert events_in() == [0, 1, 2, 3]
    again("--resume")
    assert everything() == everything("unbroken")


@test
def other_output_is_replaced_only_when_asked():
    run(workflow())
    Path("out/notes.txt").write_text("mine")
    expected = everything()
    for arguments in [(), ("--resume", "--set", "source.rows=1"), ("--shard", "0/2")]:
        expect(again(*arguments, status=1).stderr, "out holds the output of another run")
        assert everything() == expected
    again("--overwrite", "--set", "source.count=3")
    assert events_in() == [0, 1, 2] and Path("out/notes.txt").read_text() == "mine"
    os.remove("out/sagitta-log.txt")
    expect(again(status=1).stderr, "out/event000000000-packs.csv exists")
    assert events_in() == [0, 1, 2]


@test
def shards_share_a_folder_and_each_event_is_done_once():
    run(workflow(), output="whole")
    total = 0
    for shard in range(3):
        before = events_in()
        again("--shard", f"{shard}/3")
        assert sorted(set(events_in()) - set(before)) == list(range(shard, 20, 3))
        total += len(Path(f"out/sagitta-log-{shard}-of-3.txt").read_text().splitlines())
    assert total == 20 and contents("out") == contents("whole")
    assert_sums()
    assert report_of("--shard", "25/30")["events"] == 0
    assert run("w.yaml", "--shard", "25/30").stdout == "0 events processed\n"


@test
def resume_keeps_what_other_shards_did():
    run(workflow(), output="whole")
    again("--shard", "0/3")
    again("--shard", "2/3")
    os.remove("out/event000000005-sums.csv")
    expect(again("--resume").stdout, "kept 12 events", "8 events in")
    assert all(everything()[name] == content for name, content in everything("whole").items())


def mpirun(ranks, *arguments, output="out"):
    if SANITIZED or not shutil.which("mpirun") or "ranks_mpi" not in sagitta("list").stdout:
        assert SANITIZED or not os.environ.get("CI"), "no MPI"
        raise Skip("no MPI, or a sanitizer")
    command = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader", "--mca", "pml", "ob1",
               "-n", ranks, SAGITTA, "run", "w.yaml", "--output", output, "--threads", 2, *arguments]
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=300)


@test
def ranks_share_the_events_and_merge_their_reports():
    whole = report_of(text=CHAIN + "  ledger: {plugin: ledger}\n", output="whole")
    for ranks in (1, 2, 4):
        done = mpirun(ranks, "--report", "merged.json", output=f"out{ranks}")
        assert done.returncode == 0 and done.stdout.count("20 events in") == 1, done
        merged = json.loads(Path("merged.json").read_text())
        assert [step["rows"] for step in merged["steps"]] == [step["rows"] for step in whole["steps"]]
        assert contents(f"out{ranks}") == contents("whole") and merged.get("ranks", 1) == ranks
        seen = [line.split()[1] for path in Path(f"out{ranks}").glob("ledger*.txt") for line in path.read_text().splitlines()]
        assert sorted(map(int, seen)) == list(range(20))


@test
def resume_completes_a_job_whose_rank_was_killed():
    workflow(CHAIN.replace("count: 20", "count: 60, signal_at: 33, signal: 9"))
    assert mpirun(4).returncode != 0
    # mpirun kills the other ranks at any moment, also between the renames of their last event.
    lines = [log.read_text().splitlines() for log in Path("out").glob("sagitta-log*")]
    logged = {name for log in lines for line in log for name in line.split("\t")[3:]}
    last = {name for log in lines for line in log[-1:] for name in line.split("\t")[3:]}
    assert logged - last <= set(contents("out")) <= logged and len(logged) < 4 * 60
    Path("signalled").touch()
    assert mpirun(4, "--resume").returncode == 0
    assert events_in() == list(range(60))
    assert_sums(range(60))


@test
def memory_is_flat_over_many_events():
    if SANITIZED:
        raise Skip("a sanitizer holds on to freed memory")
    workflow(CHAIN.replace("[packs, sums]", "[]"))
    peaks = []
    for count in (1000, 100000):
        child = subprocess.Popen([SAGITTA, "run", "w.yaml", "--backend", "cpu", "--threads", "2", "--output", f"out{count}",
                                  "--set", f"source.count={count}"], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        assert status == 0
        peaks.append(usage.ru_maxrss)
    assert peaks[1] < peaks[0] + 1024, peaks


main()
