#!/usr/bin/env python3
"""Reading and checking workflows, loading modules, and the command line."""
import json
import os
import shutil
import subprocess
import re
import sys
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from chain import CHAIN, assert_sums, report_of, workflow
from tap import CONFIG, expect, main, result, run, sagitta, test


def refused(old, new, *parts):
    """The mistake is found although the back end cannot be had."""
    assert old in CHAIN
    text = CHAIN.replace(old, new)
    done = sagitta("check", workflow(text), "--backend", "cuda", "--device", 999, status=1)
    expect(done.stderr, *parts)


def settings_of(text, *arguments):
    changed = CHAIN.replace("count: 20", "count: 1, " + text)
    return report_of(*arguments, text=changed)["workflow"]["steps"]["source"]


def module_path(name):
    return json.loads(sagitta("describe", name, "--json").stdout)["path"]


@test
def unknown_names_get_their_place_and_the_nearest():
    refused("plugin: pack", "plugin: pak", "w.yaml:5:20: unknown plugin 'pak'; did you mean 'pack'?",
            "/pak.so: no such file")
    refused("count:", "cuont:", "w.yaml:3:29: unknown parameter 'cuont' of numbers; did you mean 'count'?")
    refused("steps:", "step:", "w.yaml:2:1: unknown key 'step'; did you mean 'steps'?")
    refused("plugin: pack", "plugin: pack, backend: cdua", "w.yaml:5:35: unknown back end 'cdua'", "'cuda'")
    refused("plugin: pack", "plugin: pack, inputs: {number: x}",
            "w.yaml:5:35: unknown input 'number' of pack; did you mean 'numbers'?")
    refused("count:", "zzzzzzzzzzzz:", "expected one of: count, rows,")


@test
def wrong_values_get_what_was_found_and_expected():
    for text, message in [
        ("count: 2.5", "count: found '2.5', expected a whole number"),
        ("count: -1", "count: found '-1', expected a value from 0 to 1000000"),
        ("count: [1]", "found a list, expected a single value for count"),
        ("energy: high", "energy: found 'high', expected a finite number"),
        ("energy: .nan", "expected a finite number"),
        ("energy: 1e999", "expected a finite number"),
        ("energy: 5 mm", "found '5 mm', expected a number in GeV, or with a unit of energy: eV keV MeV"),
        ("energy: -1 MeV", "expected a value of at least 0 GeV"),
        ("lengths: [1, 6 m]", "found '6 m', expected a value from 0 to 5000 mm"),
        ("lengths: [1]", "lengths: found 1 values, expected 2"),
        ("lengths: [2, 1]", "w.yaml:3:38: step 'source': lengths must ascend"),
        ("flag: maybe", "expected true or false"),
        ("colour: blue", "found 'blue', expected red|green"),
        ("count: 1, count: 2", "'count' is given twice; first at w.yaml:3:29"),
    ]:
        refused("count: 20", text, "w.yaml:3:", message)


@test
def wrong_connections_are_found():
    refused("  pack:   {plugin: pack}\n", "", "w.yaml:5:3: step 'unpack' needs 'packs', which no step produces")
    refused("[packs, sums]", "[packs, sum]", "w.yaml:7:53:", "did you mean 'sums'?")
    refused("plugin: unpack", "plugin: unpack, inputs: {packs: numbers}",
            "w.yaml:6:44: step 'unpack' cannot take 'numbers' from step 'source': it has no column 'lists'")
    refused("plugin: pack", "plugin: pack, inputs: {numbers: sums}",
            "w.yaml:5:3: the steps form a cycle: pack -> unpack -> pack")
    refused("plugin: scale", "plugin: scale, version: 2", "found test.scale version 2, expected test.scale version 1")
    refused("plugin: pack", "plugin: pack, inputs: {numbers: scale}", "found conditions, expected a collection")
    refused("plugin: scale", "plugin: numbers", "steps 'source' and 'scale' both make 'numbers'")
    refused("plugin: pack", "plugin: pack, inputs: {scale: other}", "needs 'other', which no step produces")
    refused("{plugin: unpack}", "{plugin: unpack}\n  again: {plugin: track_params, inputs: {seeds: sums, spacepoints: sums}}",
            "step 'again' cannot take 'sums'")


@test
def broken_documents_are_refused():
    refused("version: 1", "version: 2", "w.yaml:1:10: found version 2, expected 1")
    refused("version: 1\n", "", "found no version")
    refused("{plugin: scale}", "{plugin: scale", "w.yaml:5:", "not valid YAML")
    refused("{plugin: scale}", "scale", "w.yaml:4:11: found 'scale', expected a step")
    refused("{plugin: scale}", "{}", "step 'scale' names no plugin")
    refused("  scale:", "\tscale:", "w.yaml:4:1: not valid YAML")
    refused(CHAIN, "", "w.yaml:1:1: found nothing")
    refused(CHAIN, CHAIN + "---\n" + CHAIN, "found a second YAML document")
    expect(sagitta("check", "absent.yaml", status=1).stderr, "absent.yaml: cannot read the workflow")


@test
def units_and_lists_are_converted():
    found = settings_of("energy: 500 MeV, lengths: [20um, 1.5 m], flag: Yes, colour: GREEN")
    assert (found["energy"], found["lengths"], found["flag"], found["colour"]) == (0.5, [0.02, 1500], True, "green")
    found = settings_of("energy: 3", "--set", "source.lengths=1 cm, 2cm", "--set", "source.energy=")
    assert (found["energy"], found["lengths"]) == (1, [10, 20])


@test
def paths_count_from_the_file_or_from_the_command_line():
    for name in ("there/input", "input"):
        workflow("", name)
    name = workflow(CHAIN.replace("count: 20", "path: input"), "there/w.yaml")
    for arguments, expected in [((), "there/input"), (("--set", "source.path=input"), "input")]:
        run(name, "--report", "r.json", *arguments)
        assert json.loads(Path("r.json").read_text())["workflow"]["steps"]["source"]["path"] == os.path.realpath(expected)


@test
def steps_may_come_in_any_order_and_from_included_files():
    lines = CHAIN.splitlines(keepends=True)
    workflow("".join(lines[:4]).replace("count: 20", "count: 2, rows: 10"), "parts/base.yaml")
    text = "version: 1\ninclude: parts/base.yaml\nsteps:\n  source: {count: 20}\n" + "".join(reversed(lines[4:]))
    order = [step["name"] for step in report_of(text=text)["steps"]]
    assert order == ["scale", "source", "pack", "unpack", "output"]
    assert_sums()


@test
def an_included_step_starts_afresh_with_another_plugin_but_not_with_another_build():
    workflow(CHAIN.replace("plugin: scale", "plugin: sloppy, nonsense: 1"), "base.yaml")
    run(workflow("version: 1\ninclude: base.yaml\nsteps:\n  source: {plugin: numbers.so}\n  "
                 + next(line for line in CHAIN.splitlines() if "plugin: scale" in line).strip() + "\n"))
    assert_sums()


@test
def an_included_step_can_be_left_out():
    workflow(CHAIN + "  extra: {plugin: sloppy, nonsense: 1}\n", "base.yaml")
    report = report_of(text="version: 1\ninclude: base.yaml\nsteps:\n  extra: none\n")
    assert "extra" not in report["workflow"]["steps"]
    assert_sums()
    done = run(workflow("version: 1\ninclude: base.yaml\nsteps:\n  extre: none\n"), status=1)
    expect(done.stderr, "w.yaml:4:3", "no step 'extre'", "did you mean 'extra'")


@test
def a_workflow_saved_on_windows_is_the_same():
    for encoding in ("utf-8-sig", "utf-16"):
        Path("w.yaml").write_bytes(("# a title\n\n" + CHAIN).replace("\n", "\r\n").encode(encoding))
        run("w.yaml")
        assert_sums()


@test
def the_record_of_a_run_repeats_it():
    report_of("--set", "source.rows=3")
    record = json.loads(Path("out/sagitta-run.json").read_text())
    run(workflow(json.dumps(record["workflow"]), "again.yaml"), output="again")
    sagitta("compare", "out", "again", "--exact")
    assert Path("out/sagitta-log.txt").read_text() == Path("again/sagitta-log.txt").read_text()
    report_of("--set", "source.rows=4")
    assert Path("out/sagitta-log.txt").read_text() != Path("again/sagitta-log.txt").read_text()


@test
def a_module_is_named_by_file_or_path():
    os.mkdir("own")
    shutil.copy(module_path("pack"), "own/pack.so")
    for name, found in [("pack.so", module_path("pack")), ("own/pack.so", "own/pack.so"), ("./own/pack", "./own/pack.so")]:
        assert report_of("--set", f"pack.plugin={name}")["steps"][2]["module"] == found


@test
def bad_modules_are_refused_with_every_path_tried():
    shutil.copy(module_path("pack"), "here.so")
    workflow("not a library", "second/junk.so")
    library = next(line.split()[2] for line in subprocess.check_output(["ldd", sys.executable], text=True).splitlines()
                   if "libm.so" in line or "libc.so" in line)
    os.symlink(library, "second/plain.so")
    env = {"SAGITTA_PLUGIN_PATH": "first::second:" + os.environ["SAGITTA_PLUGIN_PATH"]}
    for name, parts in [("here.so", ["cannot find here.so", "tried second/here.so", "sagitta/here.so"]),
                        ("junk", ["tried second/junk.so: ", "too short"]),
                        ("plain", ["does not define sagitta_module"]),
                        ("future", ["found ABI version 2.3, expected 1.x"])]:
        done = sagitta("check", workflow(), "--set", f"pack.plugin={name}", status=1, env=env)
        expect(done.stderr, "tried first/", *parts)


@test
def a_module_with_shorter_or_longer_structs_works():
    run(workflow("version: 1\nsteps:\n  a: {plugin: elderly, value: 7}\n  b: {plugin: csv_writer, collections: numbers}\n"))
    assert [result("numbers", event) for event in (0, 1)] == [[{"value": "7"}], [{"value": "8"}]]
    assert "version" not in json.loads(sagitta("describe", "elderly", "--json").stdout)


@test
def a_named_back_end_never_falls_back():
    expect(sagitta("check", workflow(), "--backend", "cuda", "--device", 999, status=1).stderr,
           "step 'pack' cannot run on cuda")
    expect(sagitta("check", workflow(), "--backend", "cpu", "--device", 1, status=1).stderr, "there is no device 1")
    expect(sagitta("check", workflow(), "--set", "source.backend=cuda", status=1).stderr, "runs on cpu")


@test
def wrong_usage_exits_with_2():
    name = workflow()
    for arguments in [(), ("walk",), ("run",), ("run", name, name), ("run", name, "--fast"), ("run", name, "--batch"),
                      ("run", name, "--batch", "0"), ("run", name, "--threads", "many"), ("run", name, "--set", "x"),
                      ("run", name, "--set", "count=1"), ("run", name, "--backend", "cpu"), ("run", name, "--backend", "gpu"),
                      ("run", name, "--shard", "2/2"), ("run", name, "--memory", "lots"), ("check", name, "--step", "pack"),
                      ("bench", name, "--backend", "cpu", "--step", "source"), ("describe",), ("list", "all"),
                      ("new", "No Good"), ("new", "seeding"), ("verify", "pack")]:
        assert sagitta(*arguments, status=2).stderr
    expect(sagitta("run", name, "--set", "sorce.count=1", status=1).stderr, "did you mean 'source'?")
    expect(sagitta("--help").stdout, "--backend", "verify")
    expect(sagitta("--version").stdout, "sagitta ")


@test
def the_catalog_tells_what_is_there():
    expect(sagitta("list").stdout, "seeding", "found ABI version 2.3")
    expect(sagitta("describe", "pack").stdout, "output 'packs'", "n_items", "optional input 'scale'")
    expect(sagitta("describe", "numbers").stdout, "energy: number in GeV, at least 0, default 1")
    expect(sagitta("describe", "numbrs", status=1).stderr, "did you mean 'numbers'?")
    expect(sagitta("devices").stdout, "cpu  0", "cuda", "hip", "sycl", "auto picks")
    done = sagitta("check", workflow(), "--backend", "cpu")
    expect(done.stdout, "0  run pack on cpu", "1  run unpack on cpu", "scratch of pack", "arena in host")
    assert os.listdir() == ["w.yaml"]


@test
def graph_draws_every_shipped_workflow():
    expect(sagitta("graph", workflow(CHAIN.replace("unpack:", "'a\"b':"))).stdout,
           'step1 -> step2 [label="numbers"]', 'label="a\\"b\\n(unpack)"')
    installed = sagitta("list").stdout
    for path in CONFIG.glob("*.yaml"):
        text = path.read_text()
        if "hdf5_reader" in text:
            continue  # its columns come from the user's file
        if "\nsteps:" in text and all(name in installed for name in re.findall(r"plugin: (\w+\.so|hepmc_events|alignment)", text)):
            expect(sagitta("graph", path).stdout, "digraph")


main()
