#!/usr/bin/env python3
"""Settings that another leaves without effect, by the layers that gave them."""
import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent / "lib"))
from tap import CONFIG, expect, main, run, sagitta, test


def layered(inner, outer="", settings=None, status=0):
    Path("inner.yaml").write_text(f"version: 1\nsteps:\n  s: {{plugin: either, {inner}}}\n")
    Path("w.yaml").write_text(f"version: 1\ninclude: inner.yaml\nsteps:\n  s: {{{outer}}}\n")
    done = run("w.yaml", "--report", "r.json", settings=settings, status=status)
    return done.stderr if status else layer()


def layer():
    return json.loads(Path("r.json").read_text())["steps"][0]["summary"]["layer"]


@test
def layers_ascend_from_the_default_to_the_command_line():
    assert layered("") == 0
    assert layered("strength: 2") == 1
    assert layered("strength: 2", "strength: 3") == 2
    assert layered("strength: 2", "", {"s.strength": 2}) == 3
    assert layered("strength: 2", "", {"s.strength": ""}) == 0


@test
def a_later_layer_may_overrule_a_setting():
    layered("strength: 3", "map: m")
    layered("", "strength: 3", {"s.map": "m"})


@test
def a_setting_that_is_idle_from_the_start_is_refused():
    expect(layered("strength: 2, map: m", status=1), "inner.yaml:3:", "'strength'", "no effect", "'map'", "says all")
    expect(layered("map: m", "angle: 3", status=1), "w.yaml:4:", "'angle'")
    expect(layered("map: m", "", {"s.strength": 3}, status=1), "--set s.strength=3")
    expect(layered("", "", {"s.strength": 3, "s.map": "m"}, status=1), "--set s.map=m")


@test
def simulation_readers_and_the_report_refuse_idle_settings():
    small = {"events.count": 1, "events.particles": 5}
    for idle in {"simulate.thickness": 0.5}, {"simulate.readout": "cells", "simulate.sigma": "[1, 1]"}:
        expect(run(CONFIG / "simulate.yaml", settings={**small, **idle}, status=1).stderr, "has no effect")
    run(CONFIG / "simulate.yaml", settings=small, output="in")
    job = {"detector.path": "", "detector.builtin": "barrel", "events.path": "in"}
    for name, value in ("events.sigma", "[1, 1]"), ("performance.volumes", "[8, 99]"), ("performance.layer_volumes", "[3]"):
        expect(run(CONFIG / "acts-tracking.yaml", settings={**job, name: value}, status=1).stderr, f"--set {name}=", "has no effect")
    run(CONFIG / "acts-tracking.yaml", settings={**job, "events.from": "hits", "events.sigma": "[1, 1]", "performance.volumes": "[8]"})


@test
def another_plugin_from_the_command_line_keeps_the_parameters_that_it_has():
    def graph(*settings, status=0):
        sets = [word for setting in settings for word in ("--set", setting)]
        return sagitta("graph", CONFIG / "trackml-seeding.yaml", *sets, status=status).stderr
    graph("events.plugin=acts_cells")
    expect(graph("events.plugin=acts_cells", "events.volumes=[8]", status=1), "unknown parameter 'volumes'")
    Path("w.yaml").write_text("version: 1\nsteps:\n  events: {plugin: tracks, count: 3, typo: 1}\n  output: {plugin: csv_writer, collections: [particles]}\n")
    expect(run("w.yaml", settings={"events.plugin": "tracks.so"}, status=1).stderr, "unknown parameter 'typo'")
    run("w.yaml", settings={"events.plugin": "generator"})
    assert len(list(Path("out").glob("event*"))) == 3


@test
def a_recorded_workflow_runs_again():
    for inner, given in ("strength: 3", True), ("", False):
        layered(inner, "map: m")
        Path("again.yaml").write_text(json.dumps(json.loads(Path("out/sagitta-run.json").read_text())["workflow"]))
        run("again.yaml", "--report", "r.json")
        assert bool(layer()) == given


main()
