#!/usr/bin/env python3
"""The launch layer and the runtimes, against plain results on every back end."""
import functools
import itertools
import math
import operator
import os
import struct
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from tap import (BACKENDS, CONFIG, ROOT, SAGITTA, Skip, contents, data, expect, main, require,
                 result, run, sagitta, test)

WORD = 2**32
NONE = WORD - 1
BINS = 47 * 256 - 6
SIZES = [0, 1, 31, 32, 33, 63, 64, 65, 0, 255, 256, 257, 1025, 17000]


def workflow(sizes, collections="numbers, results, totals", **options):
    extra = "".join(f", {key}: {value}" for key, value in options.items())
    Path("lanes.yaml").write_text(f"""version: 1
steps:
  events: {{plugin: lanes_input, sizes: {sizes}}}
  lanes:  {{plugin: lanes{extra}}}
  output: {{plugin: csv_writer, collections: [{collections}]}}
""")
    return "lanes.yaml"


def columns(collection, event):
    rows = result(collection, event)
    return lambda name: [int(row[name]) for row in rows]


def chunks(values, size):
    """Pieces of `size` lanes, padded with None, and how many are in use."""
    for start in range(0, len(values), size):
        piece = values[start:start + size]
        yield piece + [None] * (size - len(piece)), len(piece)


def prefix_sums(values):
    return [total % WORD for total in itertools.accumulate(values, initial=0)][:-1]


def in_warp(piece):
    values = [value or 0 for value in piece]
    flags = [value is not None and value % 3 == 0 for value in piece]
    lanes = len(piece)
    return {"warp_sum": prefix_sums(values), "mirrored": values[::-1],
            "partner": values[1:] + values[:1],
            "ballot": [sum(flag << lane for lane, flag in enumerate(flags))] * lanes,
            "votes": [sum(flags)] * lanes, "rank": prefix_sums(flags),
            "first": [flags.index(True) if any(flags) else NONE] * lanes}


def in_group(piece):
    values = [value or 0 for value in piece]
    found = any(value is not None and value % 300 == 0 for value in piece)
    return {"neighbour": values[1:] + values[:1], "any": [int(found)] * len(piece)}


def expected_rows(values, warp, lanes, key_bits):
    wanted = {"copied": values, "filled": [0xa5a5a5a5] * len(values),
              "scanned": prefix_sums(values), "group_sum": prefix_sums(values),
              "sorted": sorted(range(len(values)), key=lambda row: values[row] % 2**key_bits),
              "ones": [bin(value).count("1") for value in values],
              "zeros": [32 - (value | 1).bit_length() for value in values]}
    for size, model in ((warp, in_warp), (lanes, in_group)):
        for piece, used in chunks(values, size):
            for name, column in model(piece).items():
                wanted.setdefault(name, []).extend(column[:used])
    return wanted


def expected_totals(values):
    both = {"add": sum(values) % WORD, "min": min(values, default=NONE),
            "max": max(values, default=0),
            "bits": functools.reduce(operator.or_, (1 << value % 32 for value in values), 0),
            "cas": functools.reduce(operator.xor, (v for v in values if v % 16 == 0), 0)}
    return {**both, **{"shared_" + name: value for name, value in both.items()},
            "add64": sum(values), "max64": max(values, default=0)**2,
            "bins": sum(value % BINS for value in values) % WORD}


def check_events(sizes, key_bits=9):
    """Checks every column, and returns the lanes of a warp and of a group."""
    for event, size in enumerate(sizes):
        values = columns("numbers", event)("value")
        assert len(values) == size
        totals = {name: int(text) for name, text in result("totals", event)[0].items()}
        for name, wanted in expected_totals(values).items():
            assert totals[name] == wanted, f"event {event}: {name} is {totals[name]}, not {wanted}"
        assert (totals["last"] + totals["swapped"]) % WORD == sum(values) % WORD
        assert totals["last"] in (values or [0])
        found = columns("results", event)
        for name, wanted in expected_rows(values, totals["warp"], totals["lanes"], key_bits).items():
            wrong = [row for row in itertools.zip_longest(range(size), found(name), wanted)
                     if row[1] != row[2]]
            assert not wrong, f"event {event}: {name} (row, found, expected): {wrong[:4]}"
    return totals["warp"], totals["lanes"]


@test
def primitives_give_plain_results(backend):
    run(workflow(SIZES), "--batch", len(SIZES), backend=backend)
    warp, lanes = check_events(SIZES)
    assert (warp, lanes) == (1, 1) if backend == "cpu" else warp >= 8 and lanes % warp == 0


@test
def batches_of_one_event_and_long_keys(backend):
    sizes = [0, 1, 1024, 1025, 5000, 8192, 8193, 300]
    run(workflow(sizes, key_bits=32), "--batch", 1, "--streams", 3, backend=backend)
    check_events(sizes, key_bits=32)


@test
def more_groups_than_the_device_holds(backend):
    sizes = [event % 7 for event in range(300)]
    run(workflow(sizes, key_bits=0), "--batch", len(sizes), backend=backend)
    check_events(sizes, key_bits=0)


def single(value):
    return struct.unpack("f", struct.pack("f", value))[0]


@test
def elementary_functions_are_accurate_and_repeat(backend):
    sizes = [700, 3, 130]
    run(workflow(sizes, "functions"), "--batch", 3, backend=backend)
    rows = result("functions")
    assert len(rows) == sizes[0]
    for row in rows:
        x = float(row["x"])
        wanted = {"sqrt": math.sqrt(x), "sin": math.sin(6 * x), "cos": math.cos(6 * x),
                  "atan2": math.atan2(x, -0.5), "asin": math.asin(x), "acos": math.acos(x),
                  "log": math.log(x), "exp": math.exp(x)}
        for name, value in wanted.items():
            assert math.isclose(float(row[name]), value, rel_tol=8 * 2**-52), (name, row)
        wanted.update(fast_div=3 / x, fast_rsqrt=x**-0.5, fast_sqrt=x**0.5)
        for name, value in wanted.items():
            assert math.isclose(float(row[name + "f"]), value, rel_tol=6 * 2**-23), (name, row)
        assert single(float(row["mulf"])) == single(single(x * x) - x), row
    together = contents("out")
    run("lanes.yaml", "--batch", 1, backend=backend)
    assert contents("out") == together


def need(*backends):
    """For a test about certain back ends, whatever the run is about."""
    for backend in backends:
        if backend != "cpu" and backend not in BACKENDS:
            raise Skip(f"{backend} is not among the back ends to test")
        require(backend)


@test
def sycl_fits_a_device_with_small_groups_and_little_local_memory():
    need("sycl")
    small = {"SAGITTA_SYCL_LANES": "100", "CL_CONFIG_CPU_FORCE_LOCAL_MEM_SIZE": "32KB"}
    sizes = [65, 0, 1500] + [3] * 200
    run(workflow(sizes), "--batch", len(sizes), backend="sycl", env=small)
    warp, lanes = check_events(sizes)
    assert lanes == 100 // warp * warp


@test
def sycl_turns_an_asynchronous_exception_into_an_error():
    need("sycl")
    done = run(workflow([10], fail="true"), backend="sycl", status=1)
    expect(done.stderr, "sycl cannot finish the batch: thrown later")
    assert not list(Path("out").glob("event*"))


@test
def sycl_refuses_a_bad_lane_limit():
    need("sycl")
    done = run(workflow([1]), backend="sycl", env={"SAGITTA_SYCL_LANES": "few"}, status=1)
    expect(done.stderr, "SAGITTA_SYCL_LANES is 'few', expected a whole number")


@test
def one_back_end_does_not_hide_another():
    """`devices` loads every runtime, and with them their libraries."""
    listed = sagitta("devices").stdout.splitlines()
    for backend in BACKENDS:
        alone = subprocess.run([SAGITTA, "run", workflow([1]), "--backend", backend,
                                "--output", backend], capture_output=True)
        usable = any(line.startswith(backend) and "unavailable" not in line for line in listed)
        assert usable == (alone.returncode == 0), (backend, listed, alone.stderr)


def mixed(navigate, material):
    """The shipped mixed workflow on a small event, with these two modules."""
    sets = {"detector.path": data("data/trackml/detectors.csv.gz"),
            "events.path": data("data/trackml/small"),
            "navigate.plugin": navigate, "material.plugin": material}
    return [CONFIG / "mixed-backends.yaml",
            *(word for key, value in sets.items() for word in ("--set", f"{key}={value}"))]


def copies(job):
    return [line.split(None, 1)[1] for line in sagitta("check", *job).stdout.splitlines()
            if line.split()[1:2] == ["copy"]]


def assert_like_the_cpu(job):
    sagitta("run", *job, "--output", "mixed")
    sagitta("run", *mixed("navigator.so", "material.so"), "--output", "cpu")
    seeds, sums = (result(name, 1, "mixed") for name in ("seeds", "material"))
    assert len(sums) == len(seeds) > 500
    assert all(float(row["sX0"]) > 0 for row in sums)
    sagitta("compare", "cpu", "mixed")


@test
def cuda_and_hip_chain_and_share_one_copy():
    need("cuda", "hip")
    job = mixed("cuda_navigator.so", "hip_material.so")
    assert sum(line.startswith("copy tracks ") for line in copies(job)) == 1, copies(job)
    assert_like_the_cpu(job)


@test
def a_step_on_sycl_chains_with_steps_on_the_cpu():
    need("sycl")
    assert not copies(mixed("navigator.so", "material.so"))
    job = mixed("sycl_navigator.so", "material.so")
    assert {line.split()[1] for line in copies(job)} == {"tracks", "crossings", "summary"}
    assert_like_the_cpu(job)


@test
def a_back_end_without_its_libraries_is_named_and_the_rest_works():
    need("sycl")
    module = next(word for word in sagitta("describe", "sycl_lanes.so").stdout.split()
                   if word.endswith("sycl_lanes.so"))
    # It stands in for the runtime, and asks for a library that no machine has.
    Path("runtime_sycl.so").write_bytes(
        Path(module).read_bytes().replace(b"libsycl.so", b"libnone.so"))
    env = {"SAGITTA_PLUGIN_PATH": f"{os.getcwd()}:{os.environ['SAGITTA_PLUGIN_PATH']}"}
    [line] = [line for line in sagitta("devices", env=env).stdout.splitlines()
              if line.startswith("sycl")]
    expect(line, "unavailable", "libnone.so")
    expect(run(workflow([5]), backend="sycl", env=env, status=1).stderr, "libnone.so")
    run("lanes.yaml", backend="auto", env=env)
    check_events([5])


@test
def auto_tells_why_it_passes_over_a_card():
    module = Path(os.environ["SAGITTA_BUILD"], "test-modules/runtime_unfit.so")
    for backend in ("cuda", "hip", "sycl"):
        Path(f"runtime_{backend}.so").write_bytes(module.read_bytes())
    env = {"SAGITTA_PLUGIN_PATH": f"{os.getcwd()}:{os.environ['SAGITTA_PLUGIN_PATH']}"}
    expect(run(workflow([5]), backend="auto", env=env).stderr, "auto took the CPU", "cuda: the card is too old")
    check_events([5])
    assert not run("lanes.yaml", backend="cpu", env=env).stderr


@test
def kernel_files_go_to_the_back_ends_compiler_wherever_they_lie():
    kernels, others = ["kernels.c", "a_kernels.c", "sub/kernels.c"], ["plugin.c", "kernels/a.c"]
    for name in kernels + others:
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).touch()
    Path("Makefile").write_text(f"""SAGITTA_BACKENDS = toy
SAGITTA_COMPILE_toy = toy-compiler
include {ROOT}/mk/module.mk
$(eval $(call sagitta_algorithm,x,{" ".join(kernels + others)}))
""")
    plan = subprocess.run(["make", "-n", "toy_x.so"], capture_output=True, text=True, check=True,
                          env={"PATH": os.environ["PATH"]}).stdout.replace("\\\n", " ")
    compiled = {line.split(" -c ")[1].split()[0]: "toy-compiler" in line
                for line in plan.splitlines() if " -c " in line}
    assert compiled == {name: name in kernels for name in kernels + others}, plan


main()
