#!/usr/bin/env python3
"""The Python package, and through it the embedding API."""
import ctypes
import gc
import importlib.util
import os
import sys

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from chain import CHAIN, numbers, workflow
from tap import CONFIG, ROOT, SANITIZED, Skip, expect, main, result, run, test, with_module, write_csv

sys.path.insert(0, str(ROOT / "python"))
import sagitta


def numpy():
    if SANITIZED:
        raise Skip("Python cannot load a library that needs a sanitizer")
    return with_module("numpy")


def refusal(call):
    try:
        call()
    except sagitta.Error as error:
        return str(error)
    raise AssertionError("it was accepted")


def points(np):
    """Forty tracks of four hits."""
    random = np.random.default_rng(1)
    radius = np.array([32, 72, 116, 172])
    phi = random.uniform(-3, 3, (40, 1)) - np.arcsin(radius / random.uniform(3000, 9000, (40, 1)))
    columns = radius * np.cos(phi), radius * np.sin(phi), radius * random.uniform(-1, 1, (40, 1))
    return {name: column.astype("float32").ravel() for name, column in zip("xyz", columns)}


@test
def fed_arrays_give_what_a_file_gives(backend):
    np = numpy()
    hits = points(np)
    write_csv("hits.csv", "x,y,z", zip(*hits.values()))
    run(CONFIG / "seeding.yaml", backend=backend, settings={"events.path": "hits.csv"})
    for name in ("seeding.yaml", "trackml-seeding.yaml"):
        found = sagitta.Workflow(CONFIG / name, backend).run({"spacepoints": hits})
        assert list(found) == ["seeds", "params"] and len(found["seeds"]["top"]) >= 40
        for collection, column in [("seeds", "top"), ("seeds", "weight"), ("params", "qop")]:
            values = found[collection][column]
            assert np.array_equal(values, np.array([row[column] for row in result(collection)], values.dtype))


@test
def a_batch_has_offsets_blocks_and_scalars(backend):
    numpy()
    found = sagitta.Workflow(workflow(), backend).run({"numbers": {"value": [2, 3, 1], "rows": [0, 2, 2, 3]}})
    assert found.events == [0, 1, 2]
    assert {name: column.tolist() for name, column in found["packs"].fields.items()} == {
        "rows": [0, 5, 5, 6], "scaled": [0, 1, 0, 1, 2, 0], "parity": [0, 0, 1, 1, 1, 1],
        "lists": [0, 2, 2, 3], "first": [0, 2, 0], "n_items": [5, 0, 1]}
    assert list(found["packs"]) == ["event", "scaled", "parity"] and found["packs"]["n_items"].tolist() == [5, 0, 1]


@test
def the_workflows_own_events_come_in_batches():
    numpy()
    flow = sagitta.Workflow(workflow(), "cpu", {"source.count": 7, "source.lengths": [1, "2 cm"]})
    batches = list(flow.events(["sums"], batch=2))
    assert [batch.events for batch in batches] == [[0, 1], [2], [3, 4], [5], [6]]
    assert batches[2]["sums"]["value"].tolist() == numbers(3) + numbers(4)
    expect(refusal(flow.run), "loop over events()")
    flow.set("scale.period", 99)
    assert flow.run().events == list(range(7))


@test
def a_bad_event_takes_no_good_one_with_it():
    numpy()
    settings = {"source.count": 12, "scale.period": 99, "source.negative": 4, "source.unreadable": 9}
    for policy, expected, message in [("stop", [0, 1, 2, 3], "event 4: step 'pack': row 2"),
                                      ("skip", [0, 1, 2, 3, 5, 6, 7, 8, 10, 11], "skipped 2 bad events")]:
        flow, seen = sagitta.Workflow(workflow(), "cpu", {**settings, "on_error": policy}), []
        expect(refusal(lambda: [seen.extend(batch.events) for batch in flow.events(batch=8)]), message)
        assert seen == expected


@test
def fed_events_have_numbers():
    numpy()
    flow = sagitta.Workflow(workflow(), "cpu")
    found = flow.run({"numbers": {"value": [2, 2], "rows": [0, 1, 2]}}, events=[6, 7])
    assert found.events == [6, 7] and found["sums"]["sum"].tolist() == [3, 3]
    expect(refusal(lambda: flow.run({"numbers": {"value": [2, -2], "rows": [0, 1, 2]}}, events=[6, 7])), "event 7: step 'pack'")
    expect(refusal(lambda: flow.run({"numbers": {"value": [2]}}, events=[6, 7])), "found 2 event numbers, expected 1")


@test
def results_are_not_copied_and_outlive_their_job():
    np = numpy()
    flow = sagitta.Workflow(workflow(), "cpu")
    kept = flow.run({"numbers": {"value": [4, 5]}})["sums"]["sum"]
    through_dlpack = np.from_dlpack(kept.base)
    assert through_dlpack.ctypes.data == kept.ctypes.data and not kept.flags.owndata
    del kept
    for value in range(20):
        assert flow.run({"numbers": {"value": [value]}})["sums"]["value"][0] == value
    del flow
    gc.collect()
    assert through_dlpack.tolist() == [6, 10]


@test
def dlpack_honours_or_refuses_what_is_asked():
    np = numpy()
    kept = sagitta.Workflow(workflow(), "cpu").run({"numbers": {"value": [4, 5]}})["sums"]["sum"]

    def taken(**options):
        class Asking:
            __dlpack_device__ = kept.base.__dlpack_device__

            def __dlpack__(self, **_):
                return kept.base.__dlpack__(**options)
        return np.from_dlpack(Asking())
    assert taken(copy=True).tolist() == [6, 10] and taken(copy=True).ctypes.data != kept.ctypes.data
    assert taken(copy=False, dl_device=(1, 0)).ctypes.data == kept.ctypes.data
    try:
        taken(dl_device=(2, 0))
        raise AssertionError("host memory was passed off as a card's")
    except BufferError as error:
        expect(str(error), "dl_device (2, 0)", "(1, 0)")
    capsule = kept.base.__dlpack__(max_version=(1, 1))
    content = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))
    words = (ctypes.c_uint64 * 5).from_address(content(capsule, b"dltensor_versioned"))
    assert (words[0], words[3], words[4]) == (1, 0, kept.ctypes.data)  # version, flags, data


@test
def a_capsule_that_nobody_took_frees_its_result():
    numpy()
    flow = sagitta.Workflow(workflow(), "cpu")

    def resident_after(count):
        for turn in range(count):
            flow.run({"numbers": {"value": numpy().ones(100000)}})["sums"]["sum"].base.__dlpack__(max_version=(turn % 2, 0))
        return int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGESIZE")
    before = resident_after(4)
    assert resident_after(40) - before < 4e6


@test
def mistakes_raise_errors():
    numpy()
    flow = sagitta.Workflow(workflow(), "cpu")
    for inputs, message in [
        ({"number": {"value": [1]}}, "did you mean 'numbers'?"),
        ({"numbers": {"valu": [1]}}, "has no column 'valu'"),
        ({"numbers": {}}, "numbers.value is needed, but is not fed"),
        ({"numbers": {"value": [1.5]}}, "not exactly int32"),
        ({"numbers": {"value": [1], "rows": [0, 2]}}, "expected 2 offsets that rise from 0 to 1"),
        ({"numbers": {"value": [1, -1]}}, "step 'pack': row 1: found a negative number"),
    ]:
        expect(refusal(lambda: flow.run(inputs)), message)
    seeding = sagitta.Workflow(CONFIG / "trackml-seeding.yaml", "cpu")
    expect(refusal(lambda: seeding.run({"spacepoints": dict(x=[1], y=[1], z=[])})), "spacepoints.z: found 0 values, expected 1")
    expect(refusal(lambda: seeding.run({"spacepoints": {}}, ["measurements"])), "cannot be made from")
    expect(refusal(lambda: sagitta.Workflow(workflow(CHAIN.replace("version", "verson")))), "w.yaml:1:1")


@test
def device_arrays_stay_on_the_device(backend):
    np = numpy()
    if backend not in ("cuda", "hip") or not importlib.util.find_spec("cupy") or not importlib.util.find_spec("torch"):
        raise Skip("this needs a GPU, CuPy and PyTorch")
    import cupy
    import torch
    flow, hits = sagitta.Workflow(CONFIG / "seeding.yaml", backend), points(np)
    expected = flow.run({"spacepoints": hits})["seeds"]["weight"]
    found = flow.run({"spacepoints": {name: cupy.asarray(column) for name, column in hits.items()}})
    assert isinstance(found["seeds"]["weight"], cupy.ndarray) and np.array_equal(found["seeds"]["weight"].get(), expected)
    tensors = {name: torch.tensor(column, device="cuda") for name, column in hits.items()}
    found = flow.run({"spacepoints": tensors}, ["seeds", "spacepoints"])
    assert found["seeds"]["weight"].is_cuda and np.array_equal(found["seeds"]["weight"].cpu(), expected)
    assert np.array_equal(found["spacepoints"]["x"], hits["x"])
    expect(refusal(lambda: sagitta.Workflow(CONFIG / "seeding.yaml", "cpu").run({"spacepoints": tensors})),
           "found memory of nvidia:0, expected that of host")


main()
