"""Workflows, from files or dicts, and the ways to run them."""

import ctypes
import json
import os
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Optional, Union

from . import _arrays, _feed, _library, _progress
from ._library import Error, Handle, call
from ._result import Result
from ._study import Study

Arrays = Literal["numpy", "cupy", "torch"]
Inputs = Mapping[str, Any]
File = Union[str, "os.PathLike[str]"]
Counter = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_uint64, ctypes.c_uint64)
COLLECTED_BATCH = 8


def _names(names: Sequence[str]) -> "ctypes.Array[ctypes.c_char_p]":
    return (ctypes.c_char_p * (len(names) + 1))(*(name.encode() for name in names))


def _as_yaml(value: object) -> str:
    """JSON is YAML too."""
    return json.dumps(
        value,
        ensure_ascii=False,
        default=lambda odd: odd.tolist() if hasattr(odd, "tolist") else str(odd),
    )


def _detector_as_yaml(detector: Mapping[str, Any]) -> str:
    """Layer N is on line N + 1, so that a message can name it."""
    rest: dict[str, Any] = {"version": 1, **detector}
    layers = ",\n".join(map(_as_yaml, rest.pop("layers", [])))
    return f'{_as_yaml(rest)[:-1]}, "layers": [\n{layers}]}}\n'


def _split(workflow: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The outline for a file, and the settings, whose paths count from here."""
    outline: dict[str, Any] = {"version": 1, **workflow, "steps": {}}
    settings = {}
    if included := workflow.get("include"):
        files = included if isinstance(included, (list, tuple)) else [included]
        outline["include"] = [os.path.abspath(file) for file in files]
    for name, step in workflow.get("steps", {}).items():
        if not isinstance(step, Mapping):
            raise Error(f"step '{name}': found {step!r}, expected a dict")
        kept = outline["steps"][name] = {}
        for key, value in step.items():
            if key == "plugin" and os.sep in str(value):
                kept[key] = os.path.abspath(value)
            elif key in ("plugin", "inputs", "outputs", "backend"):
                kept[key] = value
            else:
                settings[f"{name}.{key}"] = value
    return outline, settings


class Workflow:
    """A workflow file, or a dict of the same form.

    `settings` are by "STEP.PARAMETER", as for --set. One thread at a time may
    use it.
    """

    def __init__(
        self,
        path: Union[File, Mapping[str, Any]],
        backend: Optional[str] = None,
        settings: Optional[Mapping[str, object]] = None,
        threads: int = 0,
    ) -> None:
        self._workflow = Handle("sg_workflow_free")
        self._threads = threads
        self._fed_jobs: dict[object, Handle] = {}
        self._folder: Optional["tempfile.TemporaryDirectory[str]"] = None
        own: dict[str, Any] = {}
        if isinstance(path, Mapping):
            outline, own = _split(path)
            path = self._save("workflow.yaml", _as_yaml(outline))
        self._call(
            "sg_workflow_load", os.fsencode(path), ctypes.byref(self._workflow.pointer)
        )
        if backend:
            self.set("backend", backend)
        for key, value in [*own.items(), *(settings or {}).items()]:
            self.set(key, value)

    def _save(self, name: str, text: str) -> Path:
        self._folder = self._folder or tempfile.TemporaryDirectory(prefix="sagitta-")
        file = Path(tempfile.mkdtemp(dir=self._folder.name), name)
        file.write_text(text, encoding="utf-8")
        return file

    def _call(self, function: str, *arguments: object) -> None:
        """Its messages speak of the dicts, not of the files made from them."""
        try:
            call(function, *arguments)
        except Error as error:
            if not self._folder:
                raise
            text = re.sub(
                re.escape(self._folder.name) + r"/\w+/(\w+)\.yaml(?::(\d+))?(?::\d+)?",
                lambda at: f"layers[{int(at[2]) - 2}]"
                if at[1] == "detector" and int(at[2] or 0) > 1
                else f"the {at[1]}",
                str(error),
            )
            raise Error(text, error.status) from None

    def set(self, key: str, value: object) -> None:
        """Changes a parameter; None brings back its default.

        A detector's `path` may be a dict with `layers`.
        """
        if isinstance(value, Mapping) and key.endswith(".path"):
            value = self._save("detector.yaml", _detector_as_yaml(value))
        if isinstance(value, (list, tuple)) or getattr(value, "ndim", 0) == 1:
            items: Any = value
            value = _as_yaml([str(item) for item in items])
        text = os.fsencode("" if value is None else str(value))
        self._call("sg_workflow_set", self._workflow.pointer, key.encode(), text)
        self._fed_jobs.clear()

    def run(
        self,
        inputs: Optional[Inputs] = None,
        results: Sequence[str] = (),
        arrays: Optional[Arrays] = None,
        events: Sequence[int] = (),
    ) -> Result:
        """Computes `inputs`, or else all the workflow's events, as one batch.

        `inputs` has a data frame or a dict of columns by collection, and replaces
        the steps that would make them. `results` are by default the collections
        that the workflow writes. They are of the inputs' kind unless `arrays`
        says otherwise; CuPy's and PyTorch's stay on the device. `events` numbers
        the fed events, which chooses their conditions and random numbers.
        """
        if not inputs:
            batches = self.events(results, arrays or "numpy", _library.MAX_BATCH)
            first = next(batches, None)
            if first is None or next(batches, None) is not None:
                raise Error("the events do not make one batch; loop over events()")
            return first
        kinds = {
            _arrays.kind_of(column)
            for table in inputs.values()
            if isinstance(table, Mapping)
            for column in table.values()
        }
        kind: str = arrays or min(kinds - {"numpy"} or {"numpy"})
        key = (tuple(inputs), tuple(results), kind)
        if key not in self._fed_jobs:
            self._fed_jobs[key] = self._job(list(inputs), results, kind)
        job = self._fed_jobs[key]
        feed = _feed.Tables(job, inputs, events).feed()
        try:
            return Result(job, _process(job, *feed), kind)
        except BaseException as failure:
            if not isinstance(failure, Error):
                del self._fed_jobs[key]
            raise

    def events(
        self, results: Sequence[str] = (), arrays: Arrays = "numpy", batch: int = 1
    ) -> Iterator[Result]:
        """Goes through the workflow's own events, `batch` at a time."""
        job = self._job([], results, arrays, batch=batch)
        while (result := _process(job)).pointer:
            yield Result(job, result, arrays)

    def collect(
        self,
        inputs: Optional[Inputs] = None,
        results: Sequence[str] = (),
        progress: _progress.Choice = None,
    ) -> Study:
        """Computes any number of events, and gives a data frame per collection.

        Among `results`, a step of `performance` gives its figures and its page.
        That is the default for the workflow's own events. `progress` is whether
        to draw a bar, or a function of the events done and their total.
        """
        wanted = list(results) or ([] if inputs else self._reports())
        counts = [0, 0]
        counter = Counter(lambda _, *now: counts.__setitem__(slice(2), now))
        study = Study()
        with tempfile.TemporaryDirectory(prefix="sagitta-") as folder:
            job = self._job(
                list(inputs or ()),
                wanted,
                "numpy",
                batch=COLLECTED_BATCH,
                output=os.fsencode(folder),
                progress=ctypes.cast(counter, ctypes.c_void_p),
            )
            with _progress.Progress(progress) as bar:
                if inputs:
                    tables = _feed.Tables(job, inputs, ())
                    for first, end in tables.batches():
                        result = _process(job, *tables.feed(first, end))
                        study._add(Result(job, result, "numpy"))
                        bar.show(len(study.events), len(tables.events or study.events))
                while not inputs and (result := _process(job, None, counter)).pointer:
                    study._add(Result(job, result, "numpy"))
                    bar.show(*counts)
            self._call("sg_job_finish", job.pointer)
            study._close(Path(folder))
        return study

    def _reports(self) -> list[str]:
        steps = _library.text_from("sg_workflow_describe", self._workflow.pointer)
        names = [s["name"] for s in json.loads(steps) if s["plugin"] == "performance"]
        return names[:1]

    def _job(
        self, inputs: Sequence[str], results: Sequence[str], kind: str, **more: object
    ) -> Handle:
        on_device = 0 if kind == "numpy" else _library.DEVICE_RESULTS
        options = _library.Options(
            size=ctypes.sizeof(_library.Options),
            flags=_library.EMBEDDED | on_device,
            threads=self._threads,
            inputs=_names(inputs),
            results=_names(results),
            **more,
        )
        job = Handle("sg_job_destroy")
        self._call(
            "sg_job_create",
            self._workflow.pointer,
            ctypes.byref(options),
            ctypes.byref(job.pointer),
        )
        return job


def _process(
    job: Handle, feed: Optional[_library.Feed] = None, keep: object = None
) -> Handle:
    """One fed event is over soon, and is spared the latency of a thread."""
    result = Handle("sg_result_release")
    arguments = ctypes.byref(feed) if feed else None, ctypes.byref(result.pointer)
    if feed and feed.n_events == 1:
        call("sg_job_process", job.pointer, *arguments)
    else:
        _library.call_interruptibly(
            "sg_job_process", job, *arguments, keep=(keep, result)
        )
    return result
