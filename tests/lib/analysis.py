"""What the tests of Python's data frames share.

SAGITTA_TEST_PYTHON  a Python with pandas, pyarrow, uproot and Polars, which Debian
                     lacks (default: /opt/analysis/bin/python, else this one)
"""
import ctypes
import os
import subprocess
import sys
import textwrap

from tap import DEMANDED, ROOT, SANITIZED, Skip, with_module

os.environ["PYTHONPATH"] = str(ROOT / "python")
sys.path.insert(0, str(ROOT / "python"))

LAYERS = [{"r": r, "z": [-600, 600], "x_over_x0": 0.003, "pitch": ["25 um", "25 um"]} for r in (35, 70, 120, 200, 300)]


def packages(*names):
    """sagitta, and then these."""
    if SANITIZED:
        raise Skip("Python cannot load a library that needs a sanitizer")
    if "sycl" in DEMANDED:  # its driver may need a newer libstdc++ than pandas would load
        ctypes.CDLL(os.environ["SAGITTA_BUILD"] + "/modules/runtime_sycl.so")
    with_module("pandas")
    return [with_module(name) for name in ("sagitta", *names)]


def refusal(function, *arguments, **keywords):
    try:
        function(*arguments, **keywords)
    except with_module("sagitta").Error as error:
        return str(error)
    raise AssertionError("it was accepted")


def in_analysis_python(needs, script):
    packages()
    python = os.environ.get("SAGITTA_TEST_PYTHON", "/opt/analysis/bin/python")
    python = python if os.path.exists(python) else sys.executable
    start = f"import {needs}, sagitta\n"
    done = subprocess.run([python, "-c", start + f"LAYERS = {LAYERS}\n" + textwrap.dedent(script)], capture_output=True, text=True)
    if "line 1," in done.stderr.partition("\n")[2].partition("\n")[0] and "ModuleNotFoundError" in done.stderr and not os.environ.get("CI"):
        raise Skip(f"{python} lacks one of {needs}; SAGITTA_TEST_PYTHON names another")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
