"""The collections of one batch, over the memory in which they were computed."""

import ctypes
from collections.abc import Sequence
from html import escape
from typing import Any

from . import _arrays, _library
from ._library import Handle, need

ARROW_STREAM = b"arrow_array_stream"
ARROW_STREAM_BYTES = 5 * ctypes.sizeof(ctypes.c_void_p)


class Collection(dict[str, Any]):
    """Columns by name.

    It lists those with a value for each row, and `event`, so that it makes a data
    frame. Offsets such as "rows", and the columns of further blocks, are found
    by name all the same; `fields` has everything.
    """

    def __init__(
        self, job: Handle, result: Handle, name: str, kind: str, events: Sequence[int]
    ) -> None:
        super().__init__()
        self._result, self._name, self._events = result, name, events
        declared = _library.fields_of(job.pointer, name)
        self._indices = [k for k, f in declared.items() if f.type == _library.INDEX]
        self._block = next(iter(declared))
        self.units = {key: field.unit for key, field in declared.items() if field.unit}
        self.fields = {
            key: _arrays.lend(result, name, key, kind)
            for key, field in declared.items()
            if field.type != _library.EVENTS
        }
        if kind == "numpy" and "event" not in declared:
            self["event"] = self._event_of_rows()
        for key, values in self.fields.items():
            if key != self._block == declared[key].block:
                self[key] = values

    def _event_of_rows(self) -> Any:
        numpy = need("numpy")
        fits = max(self._events, default=0) < 2**63
        numbers = numpy.array(self._events, "int64" if fits else "uint64")
        offsets = self.fields.get(self._block)
        return numbers if offsets is None else numbers.repeat(numpy.diff(offsets))

    def __missing__(self, key: str) -> Any:
        return self.fields[key]

    def __contains__(self, key: object) -> bool:
        return key in self.fields or super().__contains__(key)

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self else default

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy or a pickle is a plain dict, which owns its values."""
        return dict, ({**self, **self.fields},)

    def to_pandas(self) -> Any:
        """A copy, which lets the batch's memory go. `attrs` has the units.

        An index that points nowhere is -1, as in the files.
        """
        columns = {"event": self._event_of_rows(), **self}
        for key in columns.keys() & self._indices:
            columns[key] = columns[key].astype("int32")
        frame = need("pandas").DataFrame(columns, copy=True)
        frame.attrs["units"] = {k: v for k, v in self.units.items() if k in columns}
        return frame

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """For pyarrow, Polars and whatever else takes Arrow's C interface."""
        allocate = ctypes.CDLL(None).calloc
        allocate.restype = ctypes.c_void_p
        stream = ctypes.c_void_p(allocate(1, ARROW_STREAM_BYTES))
        if not stream:
            raise MemoryError
        owner = _arrays.capsule(stream, ARROW_STREAM, "sg_arrow_capsule_free")
        name = self._name.encode()
        _library.call("sg_result_arrow", self._result.pointer, name, stream)
        return owner

    def _repr_html_(self) -> Any:
        on_host = all(_arrays.kind_of(column) == "numpy" for column in self.values())
        return self.to_pandas()._repr_html_() if on_host else None


class Result(dict[str, Collection]):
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
            self[collection] = Collection(job, result, collection, kind, self.events)

    def _repr_html_(self) -> str:
        return overview(self, len(self.events))


def overview(tables: dict[str, Any], n_events: int) -> str:
    """Each table's name and size, which opens to show its rows."""
    parts = [f"<p>{n_events} event{'' if n_events == 1 else 's'}</p>"]
    for name, table in tables.items():
        rows = max((len(table[column]) for column in table), default=0)
        parts.append(
            f"<details><summary><b>{escape(name)}</b>: {rows} rows</summary>"
            f"{table._repr_html_() or ''}</details>"
        )
    return "".join(parts)
