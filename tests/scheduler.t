#!/usr/bin/env python3
"""Collections, batches, streams, replays, conditions and the benchmark."""
import json
import os
import sys
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from chain import CHAIN, assert_sums, events_in, everything, numbers, report_of, workflow
from tap import expect, main, read_csv, result, run, sagitta, test

LEDGER = CHAIN + "  ledger: {plugin: ledger}\n"


@test
def two_blocks_are_filled_in_one_kernel_and_read_in_another(backend):
    report = report_of("--batch", 4, backend=backend)
    assert_sums()
    values = numbers(5)
    assert [int(row["parity"]) for row in result("packs", 5)] == [n % 2 for n in values for _ in range(n)]
    assert [int(row["first"]) for row in result("packs.lists", 5)] == [sum(values[:i]) for i in range(len(values))]
    assert result("packs.events", 5) == [{"n_items": str(sum(values))}]
    assert report["replays"] > 0 and report["backend"] == backend and report["events"] == 20
    assert report["steps"][3]["rows"] == {"sums": sum(len(numbers(event)) for event in range(20))}


@test
def output_is_the_same_however_the_job_is_run(backend):
    report_of("--threads", 1, "--streams", 1, "--batch", 1, text=LEDGER, backend=backend)
    expected = everything()
    assert expected["ledger.txt"].decode() == "".join(f"0 {e} {len(numbers(e))}\n" for e in range(20))
    for arguments in [("--threads", 5, "--streams", 7, "--batch", 2), ("--batch", 64, "--force-replay"),
                      ("--device", "0,0", "--streams", 2, "--batch", 1)]:
        report = report_of(*arguments, text=LEDGER, backend=backend)
        assert everything() == expected, arguments
        assert report["steps"][-1]["summary"] == {"seen": 20}


@test
def batches_that_are_read_ahead_take_no_memory_on_the_device(backend):
    same = ("--set", "source.rows=500", "--set", "source.count=400", "--batch", 2)
    one = report_of(*same, "--streams", 1, text=LEDGER, backend=backend)
    expected = everything()
    three = report_of(*same, "--streams", 3, "--threads", 2, text=LEDGER, backend=backend)
    assert everything() == expected
    assert one["memory_bytes"] < three["memory_bytes"] <= 3.3 * one["memory_bytes"]


@test
def what_a_replay_learns_is_kept():
    report = report_of("--streams", 1, "--set", "source.count=200")
    assert 1 <= report["replays"] <= 6, "at most once for each size of event"
    assert report_of("--streams", 1, "--force-replay")["replays"] == 17


@test
def steps_on_different_back_ends_chain(backend):
    for step in ("pack", "unpack"):
        report_of("--batch", 3, "--set", f"{step}.backend={backend}")
        assert_sums()
    plan = sagitta("check", workflow(), "--backend", backend).stdout
    assert plan.count(" copy ") == (0 if backend == "cpu" else 3), plan


@test
def an_iterative_step_runs_until_it_is_done(backend):
    text = CHAIN.replace("[packs, sums]", "[steps, sums]") + "  loop: {plugin: collatz, inputs: {numbers: sums}}\n"
    report_of("--batch", 3, text=text, backend=backend)
    steps = [0, 0, 1, 7, 2, 5, 8, 16, 3, 19, 6]
    for event in range(20):
        assert [int(row["value"]) for row in result("steps", event)] == [steps[n] for n in numbers(event)]
    assert_sums()


@test
def run_and_event_numbers_have_64_bits():
    big = 2**62 + 1
    report_of("--set", f"source.run={big}", "--set", f"source.first={big}", "--set", "source.count=2", text=LEDGER)
    assert Path("out/ledger.txt").read_text() == f"{big} {big} 0\n{big} {big + 1} 10\n"
    assert len(read_csv(f"out/event{big + 1}-run{big}-sums.csv")) == 10


@test
def a_kernel_fault_names_the_event_and_the_row(backend):
    done = run(workflow(), "--batch", 8, "--set", "source.negative=11", "--set", "scale.period=99", backend=backend, status=1)
    expect(done.stderr, "event 11: step 'pack': row 2: found a negative number")
    assert events_in() == list(range(11))


@test
def bad_events_can_be_skipped(backend):
    report = report_of("--batch", 8, "--set", "on_error=skip", "--set", "source.negative=4",
                       "--set", "source.unreadable=10", backend=backend, status=1)
    assert [(each["event"], each["error"]) for each in report["skipped"]] == [
        (4, "step 'pack': row 2: found a negative number"), (10, "step 'source': this event is unreadable")]
    assert events_in() == [event for event in range(20) if event not in (4, 10)]
    assert_sums(events_in())


@test
def a_source_may_ask_to_skip_unless_the_command_forbids_it():
    text = CHAIN.replace("count: 20", "count: 20, unreadable: 3, on_error: skip")
    expect(run(workflow(text), status=1).stderr, "skipped 1 bad event")
    expect(run("w.yaml", "--set", "on_error=stop", status=1).stderr, "event 3: step 'source'")
    expect(run(workflow(CHAIN.replace("plugin: pack", "plugin: pack, on_error: skip")), status=1).stderr,
           "w.yaml:5:", "expected it in a source or at the top")


@test
def a_provider_may_use_the_threads_while_they_are_all_busy():
    report = report_of("--threads", 1, "--streams", 8, "--set", "scale.period=1", "--set", "source.count=500")
    assert report["events"] == 500


@test
def a_named_back_end_must_work_even_if_no_step_follows_it():
    Path("runtime_broken.so").write_text("no module")
    text = CHAIN.replace("plugin: pack", "plugin: pack.so").replace("plugin: unpack", "plugin: unpack.so")
    path = {"SAGITTA_PLUGIN_PATH": os.environ["SAGITTA_PLUGIN_PATH"] + ":."}
    expect(run(workflow(text), backend="broken", env=path, status=1).stderr, "cannot run on broken")


@test
def a_memory_limit_holds(backend):
    large = ("--set", "source.rows=2000", "--set", "source.count=8", "--set", "scale.period=99", "--batch", 8, "--streams", 4)
    free = report_of(*large, backend=backend)
    expected = everything()
    limited = report_of(*large, "--memory", "1.2MB", backend=backend)
    assert everything() == expected
    assert max(limited["memory_bytes"], limited["host_memory_bytes"]) <= 1.2e6 < free["memory_bytes"]
    done = run(workflow(), *large, "--memory", "500kB", backend=backend, status=1)
    expect(done.stderr, "event 4: needs 0.", "over the limit of 0.500 MB")
    assert events_in() == [0, 1, 2, 3]


@test
def a_source_may_pour_its_columns_once_their_size_is_final():
    run(workflow(), settings={"source.pours": "yes"})
    assert_sums()
    expect(run("w.yaml", settings={"source.pours": "early"}, status=1).stderr,
           "step 'source'", "found resize of 'rows' after pour, expected it before")


@test
def sources_must_agree():
    text = CHAIN + "  other: {plugin: numbers, outputs: {numbers: more}, count: 20}\n"
    expect(run(workflow(text), "--set", "other.count=3", status=1).stderr, "step 'other' has 3 events, but step 'source' has 20")
    expect(run(workflow(text), "--set", "other.first=1", status=1).stderr, "step 'other' has event 1 in its place")


@test
def a_misbehaving_plugin_is_named():
    name = workflow(CHAIN + "  bad: {plugin: sloppy}\n")
    for mistake, message in [("offsets", "the offsets of block 'rows' of 'copies' run from 0 to 1"),
                             ("no_plan", "plan gave no size for block 'rows' of 'copies'"),
                             ("greedy", "run takes more scratch than plan did"), ("fail", "it broke"),
                             ("silent", "it failed with status")]:
        expect(run(name, "--set", f"bad.mistake={mistake}", status=1).stderr, "event 0: step 'bad': " + message)


@test
def bench_reports_rate_and_latency(backend):
    arguments = ("--backend", backend, "--set", "source.rows=20000", "--set", "source.count=3", "--report", "r.json")
    for more, timed in [(("--step", "unpack"), ["unpack"]), (("--copies",), ["pack", "unpack"])]:
        sagitta("bench", workflow(), *arguments, *more, "--streams", 2, "--batch", 3)
        report = json.loads(Path("r.json").read_text())
        assert report["device"] and report["events_per_second"] > 0 and report["latency_ms"] > 0
        assert [step["name"] for step in report["steps"] if step["seconds"] > 0] == timed
    assert sorted(os.listdir()) == ["r.json", "w.yaml"]


@test
def the_trace_has_every_step_of_every_batch(backend):
    run(workflow(), "--trace", "t.json", "--batch", 1, backend=backend)
    spans = [span for span in json.loads(Path("t.json").read_text())["traceEvents"] if span["ph"] == "X"]
    for name in ("source", "pack", "unpack", "output"):
        assert sum(span["name"] == name for span in spans) >= 20, name
    assert all(span["dur"] >= 0 and span["ts"] > 0 for span in spans)


main()
