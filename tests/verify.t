#!/usr/bin/env python3
"""sagitta verify finds each kind of mistake, and none in our own algorithms."""
import os
import re
import shutil
import sys
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from chain import CHAIN, workflow
from tap import Skip, expect, main, sagitta, test

SEEDS = """\
version: 1
steps:
  detector:    {plugin: demo_detector}
  events:      {plugin: demo_events, count: 4, particles: 60}
  clusters:    {plugin: ccl}
  spacepoints: {plugin: spacepoints}
  seeds:       {plugin: seeding}
  params:      {plugin: track_params}
  output:      {plugin: csv_writer, collections: [clusters, params]}
"""


def failures(mistake):
    name = workflow(CHAIN.replace("count: 20", "count: 6") + f"  bad: {{plugin: sloppy, mistake: {mistake}}}\n")
    return sagitta("verify", "sloppy", name, status=mistake != "none").stdout


@test
def a_sound_plugin_passes():
    assert "not ok" not in failures("none")


@test
def stray_writes_are_found():
    expect(failures("overrun"), "not ok 2", "to row 10 of copies.value, an output with room for 10")
    expect(failures("scratch"), "not ok 3", "at byte 4 of the scratch of 'bad'")
    expect(failures("input"), "not ok 2", "to row 0 of numbers.value, not an output")
    expect(failures("extra_offset"), "not ok 2", "to offsets that are not its outputs")
    expect(failures("no_check"), "ok 2", "not ok 7 - survives overflow and replay")


@test
def results_that_vary_are_found():
    expect(failures("unset"), "not ok 3 - reads no unset memory", "event000000001-copies.csv differs")
    expect(failures("batch"), "not ok 8 - repeats itself in one batch")


@test
def a_crash_is_a_finding():
    expect(failures("empty"), "not ok 5 - takes empty events alone\n# it crashed")


@test
def a_broken_device_module_is_a_finding(backend):
    if backend == "cpu":
        raise Skip("it is no device")
    Path(f"{backend}_sloppy.so").write_text("no module")
    shutil.copy(os.environ["SAGITTA_PLUGIN_PATH"] + "/sloppy.so", ".")
    name = workflow(CHAIN.replace("count: 20", "count: 2") + "  bad: {plugin: sloppy}\n")
    path = {"SAGITTA_PLUGIN_PATH": ".:" + os.environ["SAGITTA_PLUGIN_PATH"]}
    assert re.search(f"not ok .* agrees on {backend}", sagitta("verify", "sloppy", name, env=path, status=1).stdout)


@test
def a_plugin_that_does_not_fit_is_told():
    expect(sagitta("verify", "sloppy", workflow(), status=1).stdout, "no step of the workflow uses sloppy")
    expect(sagitta("verify", "future", workflow(), status=1).stdout, "not ok 1", "found ABI version 2.3")


@test
def our_own_algorithms_pass():
    for plugin in ("ccl", "spacepoints", "seeding", "track_params"):
        sagitta("verify", plugin, workflow(SEEDS))


main()
