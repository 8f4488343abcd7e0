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
from tap import CONFIG, ROOT, SANITIZED, Skip, expect, main, result, sagitta, test, with_module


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
    assert len(result("seeds")) > 100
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
def the_tutorial_works_as_written():
    blocks = re.findall("```sh\n(.*?)```", (ROOT / "docs/writing-a-plugin.md").read_text(), re.S)
    said = user("".join(blocks), SAGITTA_BACKENDS="")
    before, after = map(int, re.findall(r"kept_hits (\d+)", said)[:2])
    assert before > after > 0
    expect(said, "min_r: number in mm", "ok 9 - repeats itself", "throughput")


@test
def the_examples_build_and_run():
    shutil.copytree(prefix() / "share/sagitta/examples", "examples")
    outputs = {folder.name: user(f"make -C {folder} check SAGITTA_BACKENDS=") for folder in Path("examples").iterdir()}
    expect(outputs.pop("embed"), "seed with q pT = 2.00 GeV")
    assert outputs and all("ok 1" in text and "not ok" not in text for text in outputs.values())


@test
def the_m4_macro_finds_the_make_fragment():
    Path("configure.ac").write_text("AC_INIT([p], [1])\nSAGITTA_PLUGIN([0.1])\nAC_CONFIG_FILES([found])\nAC_OUTPUT\n")
    Path("found.in").write_text("@SAGITTA_MAKEFILE@")
    user(f"aclocal -I {prefix()}/share/aclocal; autoconf; ./configure; test -f $(cat found)")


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
        if "\nsteps:" in path.read_text():
            validator.validate(yaml.safe_load(path.read_text()))
    for step, valid in [("min_pt: 500 MeV", True), ("minpt: 1", False), ("min_pt: -1", False), ("backend: gpu", False)]:
        workflow = yaml.safe_load(f"{{version: 1, steps: {{seeds: {{plugin: cuda_seeding.so, {step}}}}}}}")
        assert validator.is_valid(workflow) == valid, step


main()
