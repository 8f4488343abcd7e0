#!/usr/bin/env python3
"""Modules of the first ABI still run, and ours keep to what a stranger's may use."""
import os
import re
import sys
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from tap import ROOT, main, result, run, test

PLUGINS = ROOT / "plugins"


@test
def an_algorithm_of_the_first_abi_plans_and_runs():
    Path("w.yaml").write_text("""{version: 1, steps: {events: {plugin: elderly, count: 3}, add: {plugin: first_abi},
                                  output: {plugin: csv_writer, collections: [sums]}}}""")
    run("w.yaml", "--batch", 3, "--streams", 1, "--threads", 1)
    assert [result("sums", event)[0]["value"] for event in range(3)] == ["0", "4", "9"]


def trespasses(path, text):
    """The includes that a file of plugins/ may not have."""
    parts = path.relative_to(PLUGINS).parts
    public = [ROOT / "core/include", PLUGINS / "include"]
    rooms = public + {"include": [], "lib": [PLUGINS / "lib"]}.get(parts[0], [PLUGINS / "lib", PLUGINS.joinpath(*parts[:2])])
    for name in re.findall(r'^\s*#\s*include\s*["<]([^">]+)', text, re.M):
        places = [(folder / name).resolve() for folder in (path.parent, *public, PLUGINS / "lib", ROOT / "core")]
        found = next((place for place in places if place.is_file()), None)
        if found and ROOT in found.parents and not any(room in found.parents for room in rooms):
            yield name


@test
def no_module_includes_another_or_the_private_headers_of_the_core():
    sources = [path for path in PLUGINS.rglob("*") if path.suffix in (".c", ".h", ".cpp")]
    assert len(sources) > 100
    assert not [(str(path), name) for path in sources for name in trespasses(path, path.read_text())]
    for name in ("../seeding/seeding.h", "../../../core/job/job.h", "job/job.h", "../lib/../reco/seeding/seeding.h"):
        assert list(trespasses(PLUGINS / "reco/track_hits/kernels.c", f'#include "{name}"')) == [name]
    assert list(trespasses(PLUGINS / "include/sagitta/text/csv.h", '#include "shapes/shapes.h"'))


main()
