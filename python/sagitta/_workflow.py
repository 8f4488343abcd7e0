"""Workflows, and the results of running them."""

import ctypes
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, Optional, Union

from . import _arrays, _library
from ._arrays import Handle
from ._library import Column, Error, call

Arrays = Literal["numpy", "cupy", "torch"]
Inputs = Mapping[str, Mapping[str, Any]]


class Result(dict[str, dict[str, Any]]):
    """Columns by collection and name, for the events in `events`.

    The rows of all events lie one after another. A block's name, such as
    "rows", gives the offsets at which each event starts and the last ends.
    """

    def __init__(self, job: Handle, result: Handle, kind: str) -> None:
        super().__init__()
        library = _library.library()
        ids = ctypes.POINTER(ctypes.c_uint64)()
        count = library.sg_result_events(result.pointer, ctypes.byref(ids))
        self.events: list[int] = [ids[2 * i + 1] for i in range(count)]
        while name := library.sg_result_collection(result.pointer, len(self)):
            collection = name.decode()
            fields = _library.fields_of(job.pointer, collection)
            self[collection] = {
                field: _arrays.lend(result, collection, field, kind)
                for field, field_type in fields.items()
                if field_type != _library.EVENTS
            }


def _names(names: Sequence[str]) -> "ctypes.Array[ctypes.c_char_p]":
    return (ctypes.c_char_p * (len(names) + 1))(*(name.encode() for name in names))


def _feed(
    job: Handle, inputs: Inputs, events: Sequence[int]
) -> tuple[_library.Feed, list[Any]]:
    """The feed, and what has to stay alive while it is used."""
    columns, n_events = [], 1
    borrowed: list[Any] = []
    for collection, arrays in inputs.items():
        types = _library.fields_of(job.pointer, collection)
        for name, array in arrays.items():
            if types.get(name) not in _library.DTYPES:
                known = ", ".join(types)
                raise Error(f"'{collection}' has no column '{name}', only {known}")
            dtype = _library.DTYPES[types[name]]
            values = _arrays.borrow(array, dtype, f"{collection}.{name}")
            if types[name] == _library.ROWS:
                n_events = max(values.length - 1, 0)
            borrowed.append(values)
            columns.append(
                Column(
                    size=ctypes.sizeof(Column),
                    type=types[name],
                    collection=collection.encode(),
                    name=name.encode(),
                    data=values.address,
                    count=values.length,
                    memory_space=values.memory_space.encode(),
                )
            )
    if len(events) not in (0, n_events):
        raise Error(f"found {len(events)} event numbers, expected {n_events}")
    numbers = events if len(events) else range(n_events)
    ids = (ctypes.c_uint64 * (2 * n_events))(*(x for e in numbers for x in (0, e)))
    borrowed.append(ids)
    feed = _library.Feed(
        size=ctypes.sizeof(_library.Feed),
        n_events=n_events,
        events=ctypes.addressof(ids),
        columns=(Column * len(columns))(*columns),
        n_columns=len(columns),
    )
    return feed, borrowed


class Workflow:
    """A workflow file. `settings` are by "STEP.PARAMETER", as for --set.

    One thread at a time may use it.
    """

    def __init__(
        self,
        path: Union[str, "os.PathLike[str]"],
        backend: Optional[str] = None,
        settings: Optional[Mapping[str, object]] = None,
        threads: int = 0,
    ) -> None:
        self._workflow = Handle("sg_workflow_free")
        self._threads = threads
        self._fed_jobs: dict[object, Handle] = {}
        call(
            "sg_workflow_load", os.fsencode(path), ctypes.byref(self._workflow.pointer)
        )
        if backend:
            self.set("backend", backend)
        for key, value in (settings or {}).items():
            self.set(key, value)

    def set(self, key: str, value: object) -> None:
        """Changes a parameter; None brings back its default."""
        if isinstance(value, (list, tuple)):
            value = json.dumps([str(item) for item in value], ensure_ascii=False)
        text = os.fsencode("" if value is None else str(value))
        call("sg_workflow_set", self._workflow.pointer, key.encode(), text)
        self._fed_jobs.clear()

    def run(
        self,
        inputs: Optional[Inputs] = None,
        results: Sequence[str] = (),
        arrays: Optional[Arrays] = None,
        events: Sequence[int] = (),
    ) -> Result:
        """Computes `inputs`, or else all the workflow's events, as one batch.

        `inputs` has columns by collection and name, and replaces the steps that
        would make them. `results` are by default the collections that the
        workflow writes. They are of the inputs' kind unless `arrays` says
        otherwise; CuPy's and PyTorch's stay on the device. `events` numbers
        the fed events, which chooses their conditions and random numbers.
        """
        if not inputs:
            batches = self.events(results, arrays or "numpy", _library.MAX_BATCH)
            first = next(batches, None)
            if first is None or next(batches, None) is not None:
                raise Error("the events do not make one batch; loop over events()")
            return first
        kinds = {_arrays.kind_of(a) for each in inputs.values() for a in each.values()}
        kind: str = arrays or min(kinds - {"numpy"} or {"numpy"})
        key = (tuple(inputs), tuple(results), kind)
        if key not in self._fed_jobs:
            self._fed_jobs[key] = self._job(list(inputs), results, kind, 0)
        job, result = self._fed_jobs[key], Handle("sg_result_release")
        feed, _alive = _feed(job, inputs, events)
        call(
            "sg_job_process",
            job.pointer,
            ctypes.byref(feed),
            ctypes.byref(result.pointer),
        )
        return Result(job, result, kind)

    def events(
        self, results: Sequence[str] = (), arrays: Arrays = "numpy", batch: int = 1
    ) -> Iterator[Result]:
        """Goes through the workflow's own events, `batch` at a time."""
        job = self._job([], results, arrays, batch)
        while True:
            result = Handle("sg_result_release")
            call("sg_job_process", job.pointer, None, ctypes.byref(result.pointer))
            if not result.pointer:
                return
            yield Result(job, result, arrays)

    def _job(
        self, inputs: Sequence[str], results: Sequence[str], kind: str, batch: int
    ) -> Handle:
        on_device = 0 if kind == "numpy" else _library.DEVICE_RESULTS
        options = _library.Options(
            size=ctypes.sizeof(_library.Options),
            flags=_library.EMBEDDED | on_device,
            threads=self._threads,
            batch=batch,
            inputs=_names(inputs),
            results=_names(results),
        )
        job = Handle("sg_job_destroy")
        call(
            "sg_job_create",
            self._workflow.pointer,
            ctypes.byref(options),
            ctypes.byref(job.pointer),
        )
        return job
