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


@test
def compilers_behind_wrapper_scripts_give_the_same_libraries():
    if SANITIZED or not os.environ.get("SAGITTA_BUILD") or (ROOT / "config.status").exists():
        raise Skip("this needs a build tree beside the source, without sanitizers")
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
