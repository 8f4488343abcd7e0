#!/usr/bin/env python3
"""What configure makes of the compilers that it is given."""
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from tap import ROOT, SANITIZED, Skip, main, test


def setting(makefile, name):
    return re.search(f"^{name} =(.*)", Path(makefile).read_text(), re.M)[1].strip()


def need_a_clean_source():
    if SANITIZED or not os.environ.get("SAGITTA_BUILD") or (ROOT / "config.status").exists():
        raise Skip("this needs a build tree beside the source, without sanitizers")


def compile_command(name, *flags, **tools):
    """What configure makes of tools that print the given lines, and build nothing."""
    Path("bin").mkdir(exist_ok=True)
    for tool, lines in tools.items():
        script = Path("bin", tool.replace("nvidia_", "nvidia-"))
        script.write_text(f"#!/bin/sh\nprintf '%s\\n' {lines}\nexit 1\n")
        script.chmod(0o755)
    subprocess.run([ROOT / "configure", "--quiet", "--without-sycl", *flags], check=True, capture_output=True,
                   env={**os.environ, "PATH": f"{os.getcwd()}/bin:{os.environ['PATH']}"})
    return setting("Makefile", name + "_COMPILE")


@test
def kernels_are_built_for_the_cards_present_or_for_a_range():
    need_a_clean_source()
    known = "compute_75 compute_80 compute_89 compute_100 compute_90"
    for cards, wanted in [("8.9 6.1 7.5 8.9 12.0", ["75", "89", "100"]), ("'No devices were found'", ["75", "80", "90"])]:
        assert re.findall(r"code=sm_(\d+)", compile_command("CUDA", "--without-hip", nvcc=known, nvidia_smi=cards)) == wanted
    command = compile_command("HIP", "ac_cv_path_NVCC=", hipcc="", rocm_agent_enumerator="gfx000 gfx1100 gfx1100")
    assert re.findall(r"offload-arch=(\S+)", command) == ["gfx1100"] and "-DSG_HIP_WARP=32" in command, command


@test
def compilers_behind_wrapper_scripts_give_the_same_libraries():
    need_a_clean_source()
    ours = os.environ["SAGITTA_BUILD"] + "/Makefile"
    backends = setting(ours, "SAGITTA_BACKENDS").split()
    if not backends:
        raise Skip("no back end but cpu was built")
    flags = [f"--with{'' if name in backends else 'out'}-{name}" for name in ("cuda", "hip", "sycl")]
    if "hip" in backends:
        flags.append("--with-hip-platform=" + setting(ours, "HIP_VENDOR"))
    Path("bin").mkdir()
    for variable in ("NVCC", "HIPCC", "HIPCONFIG", "SYCLCXX"):
        if compiler := shutil.which(setting(ours, variable)):
            wrapper = Path("bin", Path(compiler).name).resolve()
            # As an nvcc may need -ccbin, this one does nothing without NVCCFLAGS.
            needs = 'case "$*" in *-DNEEDED*) ;; *) exit 1 ;; esac' if variable == "NVCC" else ""
            wrapper.write_text(f'#!/bin/sh\n{needs}\nexec "{compiler}" "$@"\n')
            wrapper.chmod(0o755)
            flags.append(f"{variable}={wrapper}")
    done = subprocess.run([ROOT / "configure", "--quiet", "NVCCFLAGS=-DNEEDED", *flags],
                          capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for name in backends:
        libraries = name.upper() + "_LIBS"
        assert setting("Makefile", libraries) == setting(ours, libraries)


main()
