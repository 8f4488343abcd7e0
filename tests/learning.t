#!/usr/bin/env python3
"""Sinks that learn from the events in rounds, before the run proper."""
import json
import os
import signal
import sys
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from chain import CHAIN, numbers, report_of, workflow
from tap import ROOT, SANITIZED, Skip, contents, expect, main, result, run, sagitta, test, with_module

LEARNING = CHAIN.replace("{plugin: scale}", "{plugin: learner}") + "  ledger: {plugin: ledger}\n"
COUNT = sum(len(numbers(event)) for event in range(20))
SUM = sum(n * (n - 1) // 2 for event in range(20) for n in numbers(event))
DEEP = ("--set", "scale.deep=true", "--set", f"scale.goal={5 * SUM}")


def scale(event=1):
    return float(result("sums", event)[2]["sum"])


def step(report, name):
    return next(step for step in report["steps"] if step["name"] == name)


@test
def what_is_learnt_feeds_an_earlier_step(backend):
    report = report_of(*DEEP, "--batch", 3, "--threads", 3, text=LEARNING, backend=backend)
    assert scale() == 8 and step(report, "scale")["summary"] == {"rounds": 5}
    assert report["events"] == 20 and step(report, "ledger")["summary"] == {"seen": 20}
    assert step(report, "source")["rows"] == {"numbers": COUNT}


@test
def a_round_runs_only_the_steps_that_it_needs():
    report_of("--batch", 1, "--trace", "trace.json", text=LEARNING)
    names = [span["name"] for span in json.loads(Path("trace.json").read_text())["traceEvents"]]
    assert scale() == COUNT and (names.count("source"), names.count("unpack")) == (40, 20)


@test
def two_sinks_learn_in_the_workflows_order():
    second = f"  second: {{plugin: learner, deep: true, goal: {COUNT * SUM}, outputs: {{scale: unused}}}}\n"
    assert step(report_of(text=LEARNING + second), "second")["summary"] == {"rounds": 1}


@test
def a_shard_learns_from_all_events():
    report_of(text=LEARNING)
    whole = contents("out")
    for shard in range(3):
        sagitta("run", "w.yaml", "--backend", "cpu", "--output", "split", "--shard", f"{shard}/3")
    assert contents("split") == whole


@test
def bad_events_are_passed_over_or_stop_the_job():
    bad = ("--set", "source.unreadable=4")
    report = report_of(*bad, "--set", "on_error=skip", text=LEARNING, status=1)
    assert scale() == COUNT - len(numbers(4)) and report["n_skipped"] == 1
    expect(run("w.yaml", *bad, status=1).stderr, "event 4", "unreadable")
    assert not Path("out").exists()


@test
def a_signal_or_too_many_rounds_leave_nothing():
    stop = ("--set", "source.signal_at=3", "--set", f"source.signal={int(signal.SIGINT)}")
    expect(run(workflow(LEARNING), *stop, status=1).stderr, "interrupted while step 'scale' was learning")
    assert not Path("out").exists()
    expect(run("w.yaml", "--set", "scale.goal=1e9", status=1).stderr, "not settled after the limit of 200 rounds")
    assert not Path("out").exists()


@test
def the_other_commands_take_the_loop():
    expect(sagitta("check", workflow(LEARNING), "--backend", "cpu", *DEEP).stdout, "The workflow is valid")
    expect(sagitta("graph", "w.yaml", *DEEP).stdout, 'style=dashed, label="scale"')
    expect(sagitta("describe", "learner").stdout, "scale")
    sagitta("bench", "w.yaml", "--backend", "cpu", "--threads", 1, *DEEP, "--report", "report.json")
    assert step(json.loads(Path("report.json").read_text()), "scale")["summary"] == {"rounds": 5}


@test
def an_embedded_job_learns_unless_it_is_fed():
    if SANITIZED:
        raise Skip("Python cannot load a library that needs a sanitizer")
    np = with_module("numpy")
    sys.path.insert(0, str(ROOT / "python"))
    import sagitta as package
    flow = package.Workflow(workflow(LEARNING), "cpu")
    assert list(flow.events())[1]["sums"]["sum"][2] == COUNT
    try:
        flow.run({"numbers": {"value": np.arange(3, dtype="int32")}})
    except package.Error as error:
        expect(str(error), "step 'scale' learns from all events beforehand")
    else:
        raise AssertionError("it was accepted")


main()
