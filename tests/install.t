#!/usr/bin/env python3
"""An installed tree, moved elsewhere, as a stranger would use it."""
import atexit
import functools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from tap import CONFIG, ROOT, SANITIZED, Skip, contents, expect, main, result, sagitta, test, with_module


def shell(command, **environment):
    """With nothing of the build or the tests in the environment."""
    clean = {key: value for key, value in os.environ.items() if not re.match("SAGITTA|MAKE|MFLAGS", key)}
    done = subprocess.run(["bash", "-ec", command], env={**clean, **environment}, capture_output=True, text=True)
    assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout


@functools.lru_cache(maxsize=None)
def prefix():
    if SANITIZED or not os.environ.get("SAGITTA_BUILD"):
        raise Skip("this needs a build tree without sanitizers")
    folder = Path(tempfile.mkdtemp(prefix="sagitta-"))
    atexit.register(shutil.rmtree, folder)
    shell(f"make -C '{os.environ['SAGITTA_BUILD']}' install DESTDIR={folder}/staged")
    next(folder.rglob("bin/sagitta")).parents[1].rename(folder / "moved")
    return folder / "moved"


def user(command, **environment):
    return shell(command, PATH=f"{prefix()}/bin:{os.environ['PATH']}",
                 PKG_CONFIG_PATH=str(next(prefix().rglob("pkgconfig"))), **environment)


@test
def the_moved_tree_runs_the_demo_with_its_own_modules():
    user('sagitta run "$(sagitta path config/demo.yaml)" --backend cpu --output out --report r.json')
    assert len(result("tracks")) > 100
    assert all(step["module"].startswith(str(prefix())) for step in json.loads(Path("r.json").read_text())["steps"])
    user("sagitta compare out out")


@test
def a_new_project_builds_and_passes_its_checks():
    shell(f"{prefix()}/bin/sagitta new my_cut; cd my_cut; make check > log; test -f my_cut.so")
    assert "hit_filter" not in shell("cat my_cut/*.[ch] my_cut/Makefile my_cut/*.yaml")
    expect(Path("my_cut/log").read_text(), "ok 1 - keeps the hits", "ok 9 - repeats itself")
    for backend in ("cuda", "hip", "sycl"):
        assert Path(f"my_cut/{backend}_my_cut.so").exists() == any(prefix().rglob(f"runtime_{backend}.so"))
    expect(sagitta("new", "my_cut", status=1).stderr, "File exists")


@test
def a_new_project_of_each_kind_builds_and_passes_its_checks():
    for kind, described in (("source", "source"), ("sink", "sink"), ("conditions", "provider")):
        said = shell(f"{prefix()}/bin/sagitta new my_{kind} --kind {kind}; make -C my_{kind} check 2>&1")
        assert "ok 1" in said and "not ok" not in said and "warning" not in said, said
        about = json.loads(user(f"sagitta describe ./my_{kind}/my_{kind}.so --json"))
        assert (about["name"], about["kind"]) == (f"my_{kind}", described)
        assert not re.search("polar_hits|hit_radii|moving_beam", shell(f"grep -rIh '' my_{kind}"))
        assert shell(f"nm -D --defined-only -j my_{kind}/my_{kind}.so").split() == ["sagitta_module"]
        assert "libsagitta" not in shell(f"readelf -d my_{kind}/my_{kind}.so")
    expect(sagitta("new", "other", "--kind", "fitter", status=2).stderr, "found --kind fitter, expected algorithm")
    assert not Path("other").exists()


@test
def the_example_reader_takes_gzip_and_names_a_bad_line():
    user("sagitta new --kind source mine; make -C mine; gzip mine/events/*1-polar.csv; make -C mine check")
    Path("mine/events/event000000003-polar.csv").write_text("r,phi,z\n1,0,0\n-2,0,0\n")
    expect(user("! sagitta run mine/workflow.yaml --output out 2>&1"), "3-polar.csv:3: found a radius of -2 mm")


@test
def a_stranger_builds_a_geometry_with_the_kit_from_pkg_config():
    user(f"cc -std=c11 -shared -fPIC -o own_geometry.so {ROOT}/tests/lib/own_geometry.c -Wl,--no-undefined"
         " $(pkg-config --cflags --libs sagitta-kit)")
    Path("w.yaml").write_text(f"""{{version: 1, include: {CONFIG}/navigation.yaml, steps: {{
        own: {{plugin: ./own_geometry, outputs: {{geometry: own}}}}, navigate: {{inputs: {{geometry: own}}}}}}}}""")
    user(f"sagitta run w.yaml --backend cpu --output own; sagitta run {CONFIG}/navigation.yaml --backend cpu --output out")
    assert len(result("crossings")) > 100 and contents("own") == contents("out")


@test
def a_strangers_detector_runs_the_whole_demo():
    user(f"cc -std=c11 -shared -fPIC -o own_detector.so {ROOT}/tests/lib/own_detector.c -Wl,--no-undefined"
         " $(pkg-config --cflags --libs sagitta-kit)")
    Path("w.yaml").write_text(f"""{{version: 1, include: {CONFIG}/demo.yaml, steps: {{
        detector: {{plugin: ./own_detector}}, events: {{count: 1, pileup: 0, eta_min: -1.5, eta_max: 1.5}}}}}}""")
    command = "sagitta run w.yaml --backend cpu"
    user(f"{command} --output out")
    assert len(result("tracks")) == len(result("particles")) == 50
    expect(user(f"! {command} --output bad --set detector.length=-2 2>&1"), "part 1: mask 0: found the rectangle")


@test
def the_tutorial_works_as_written():
    blocks = re.findall("```sh\n(.*?)```", (ROOT / "docs/writing-a-plugin.md").read_text(), re.S)
    said = user("".join(blocks), SAGITTA_BACKENDS="")
    before, after = map(int, re.findall(r"kept_hits (\d+)", said)[:2])
    assert before > after > 0
    expect(said, "min_r: number in mm", "ok 9 - repeats itself", "throughput")


@test
def the_first_page_works_as_written():
    user("".join(re.findall("```sh\n(.*?)```", (ROOT / "docs/start.md").read_text(), re.S)))
    for folder in ("tracks", "mine"):
        assert len(result("tracks", output=folder)) > 90 and Path(folder, "performance.html").exists()


@test
def the_examples_build_and_run():
    shutil.copytree(prefix() / "share/sagitta/examples", "examples")
    outputs = {folder.name: user(f"make -C {folder} check SAGITTA_BACKENDS=") for folder in Path("examples").iterdir()}
    expect(outputs.pop("embed"), "seed with q pT = 2.00 GeV")
    assert outputs and all("ok 1" in text and "not ok" not in text for text in outputs.values())


@test
def the_m4_macro_finds_the_make_fragment_and_the_kit():
    Path("configure.ac").write_text("AC_INIT([p], [1])\nSAGITTA_PLUGIN([0.1])\nAC_CONFIG_FILES([found])\nAC_OUTPUT\n")
    Path("found.in").write_text("@SAGITTA_MAKEFILE@\n@SAGITTA_KIT_CFLAGS@ @SAGITTA_KIT_LIBS@\n")
    user(f"aclocal -I {prefix()}/share/aclocal; autoconf; ./configure; test -f $(head -1 found)")
    user(f"cc -shared -fPIC {prefix()}/share/sagitta/examples/writer/plugin.c -Wl,--no-undefined $(tail -1 found)")


@test
def each_header_compiles_alone_as_c_and_as_cxx():
    include = prefix() / "include"
    headers = [path.relative_to(include) for path in include.rglob("*.h") if path.parent.name != "launch"]
    assert len(headers) > 15
    for header in headers:
        Path(header.name + ".c").write_text(f"#include <{header}>\nint unit;\n")
    for compiler in ("cc -std=c11", "c++ -std=c++17 -x c++"):
        said = shell(f"{compiler} -Wall -Wextra -Wpedantic -I{include} -fsyntax-only *.c 2>&1")
        # Whoever includes the propagation loop defines its hooks.
        assert not [line for line in re.findall("warning: .*", said) if not re.search("sg_actors_.*never defined", line)], said


@test
def modules_export_one_symbol_and_need_nothing_of_ours():
    modules = list(next(prefix().rglob("ccl.so")).parent.glob("*.so"))
    for module in modules:
        assert shell(f"nm -D --defined-only -j {module}").split() == ["sagitta_module"], module
        assert "libsagitta" not in shell(f"readelf -d {module}")
    library = next(prefix().rglob("libsagitta.so.1"))
    assert all(name.startswith("sg_") for name in shell(f"nm -D --defined-only -j {library}").split())
    assert not re.search("cuda|hip|sycl|mpi|hdf5", " ".join(re.findall("NEEDED.*", shell(f"readelf -d {library}"))))


@test
def python_finds_the_library_beside_it():
    packages = next(prefix().rglob("site-packages"))
    found = shell(f"{sys.executable} -B -c 'import sagitta; print(sagitta.path(\"config\"))'", PYTHONPATH=str(packages))
    assert found.strip() == f"{prefix()}/share/sagitta/config"


@test
def completion_and_the_man_page_know_every_command_and_flag():
    completion = prefix() / "share/bash-completion/completions/sagitta"
    offered = user(f'. {completion}; COMP_WORDS=(sagitta ""); COMP_CWORD=1; _sagitta; echo "${{COMPREPLY[@]}}"').split()
    assert {"run", "bench", "verify", "compare"} <= set(offered)
    page = (prefix() / "share/man/man1/sagitta.1").read_text().replace("\\-", "-")
    expect(page, *offered, *re.findall("--[a-z-]+", sagitta("--help").stdout))


@test
def the_schema_accepts_the_shipped_workflows_and_no_typo():
    yaml, jsonschema = with_module("yaml"), with_module("jsonschema")
    validator = jsonschema.Draft7Validator(json.loads(sagitta("schema").stdout))
    validator.check_schema(validator.schema)
    for path in CONFIG.glob("*.yaml"):
        if "\nsteps:" in path.read_text() and (path.name != "align.yaml" or "\nalignment " in sagitta("list").stdout):
            validator.validate(yaml.safe_load(path.read_text()))
    for step, valid in [("min_pt: 500 MeV", True), ("minpt: 1", False), ("min_pt: -1", False), ("backend: gpu", False)]:
        workflow = yaml.safe_load(f"{{version: 1, steps: {{seeds: {{plugin: cuda_seeding.so, {step}}}}}}}")
        assert validator.is_valid(workflow) == valid, step


main()
