"""What a program feeds, from dicts of arrays or from tables with an `event`."""

import ctypes
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from . import _arrays, _library, _units
from ._library import Column, Error, Handle, need
from ._result import Collection

Columns = dict[str, Any]
# A batch ends once it has this many rows, so that progress shows.
BATCH_ROWS = 200_000


def _is_frame(table: Any) -> bool:
    return not isinstance(table, Mapping)


def columns_of(table: Any) -> Columns:
    """Of a dict, or of a table of pandas, Polars or pyarrow."""
    if isinstance(table, Collection):
        own = {key: table[key] for key in table if key != "event"}
        return {**table.fields, **own}
    if not _is_frame(table):
        return dict(table)
    names = getattr(table, "column_names", None) or getattr(table, "columns", None)
    if names is None:
        raise Error(f"found a {type(table).__name__}, expected a data frame or a dict")
    return {name: need("numpy").asarray(table[name]) for name in names}


def _known(job: Handle, collection: str, table: Any) -> Columns:
    """A frame's other columns are its owner's business; a dict's are mistakes."""
    fields = _library.fields_of(job.pointer, collection)
    known, units = {}, _units.stated(table)
    for given, values in columns_of(table).items():
        name, unit = _units.split(given, units)
        name = given if given in fields else name
        if name in known:
            raise Error(f"'{collection}': found two columns for '{name}', expected one")
        if name == "event" or name in fields and fields[name].type != _library.EVENTS:
            is_index = name in fields and fields[name].type == _library.INDEX
            if is_index and _is_frame(table) and values.dtype.kind == "i":
                values = need("numpy").where(values == -1, 2**32 - 1, values.astype(int))
            if unit and name in fields and fields[name].unit:
                factor = _units.factor(unit, fields[name].unit, f"{collection}.{name}")
                values = values if factor == 1 else need("numpy").multiply(values, factor)
            known[name] = values
        elif not _is_frame(table):
            names = ", ".join(fields)
            raise Error(f"'{collection}' has no column '{given}', only {names}")
    return known


class Tables:
    """Inputs by collection. Those whose rows name their event can be cut apart."""

    def __init__(self, job: Handle, inputs: Mapping[str, Any], events: Sequence[int]):
        numpy = need("numpy")
        self._job = job
        self._tables = {name: _known(job, name, each) for name, each in inputs.items()}
        self._labels = {}
        for name, columns in self._tables.items():
            fields = _library.fields_of(job.pointer, name)
            if "event" in columns and next(iter(fields)) not in columns:
                given = _arrays.borrow(columns.pop("event"), "uint64", f"{name}.event")
                self._labels[name] = given.owner
            elif "event" not in fields:
                columns.pop("event", None)
        self.events = [int(number) for number in events]
        if self._labels:
            found = numpy.unique(numpy.concatenate(list(self._labels.values())))
            self.events = self.events or found.tolist() or [0]
            if strays := set(found.tolist()) - set(self.events):
                raise Error(f"found rows of event {min(strays)}, which `events` lacks")
        self._offsets = {name: self._sort(name) for name in self._labels}

    def _sort(self, name: str) -> Any:
        """Puts a table's rows in the order of the events, and gives the offsets."""
        numpy = need("numpy")
        numbers = numpy.array(self.events, "uint64")
        by_number = numbers.argsort()
        places = by_number[numbers[by_number].searchsorted(self._labels[name])]
        order = places.argsort(kind="stable")
        columns = self._tables[name]
        for key, values in columns.items():
            if not numpy.isscalar(values):
                if len(values) != len(order):
                    found = f"found {len(values)} values, expected {len(order)}"
                    raise Error(f"{name}.{key}: {found}")
                is_host = _arrays.kind_of(values) == "numpy"
                columns[key] = (numpy.asarray(values) if is_host else values)[order]
        return places[order].searchsorted(numpy.arange(len(numbers) + 1))

    def batches(self) -> Iterator[tuple[int, int]]:
        """Ranges of events; the one range (0, 0) stands for all."""
        if len(self._offsets) < len(self._tables):
            yield 0, 0
            return
        rows, first = sum(self._offsets.values()), 0
        for end in range(1, len(self.events) + 1):
            is_full = rows[end] - rows[first] >= BATCH_ROWS or end - first == 256
            if is_full or end == len(self.events):
                yield first, end
                first = end

    def _cut(self, name: str, first: int, end: int) -> Columns:
        """A single value stands for that of each event."""
        numpy = need("numpy")
        fields = _library.fields_of(self._job.pointer, name)
        offsets = self._offsets[name][first : end + 1]
        cut = {next(iter(fields)): offsets - offsets[0]}
        if "event" in fields:
            cut["event"] = numpy.array(self.events[first:end], "uint64")
        for key, values in self._tables[name].items():
            cut[key] = (
                numpy.full(end - first, values)
                if numpy.isscalar(values)
                else values[offsets[0] : offsets[-1]]
            )
        return cut

    def feed(self, first: int = 0, end: int = 0) -> tuple[_library.Feed, list[Any]]:
        """The feed, and what has to stay alive while it is used."""
        end = end or len(self.events)
        columns, n_events = [], 1
        borrowed: list[Any] = []
        for collection, arrays in self._tables.items():
            fields = _library.fields_of(self._job.pointer, collection)
            if collection in self._offsets:
                arrays = self._cut(collection, first, end)
            for name, array in arrays.items():
                dtype = _library.DTYPES[fields[name].type]
                values = _arrays.borrow(array, dtype, f"{collection}.{name}")
                if fields[name].type == _library.ROWS:
                    n_events = max(values.length - 1, 0)
                borrowed.append(values)
                columns.append(
                    Column(
                        size=ctypes.sizeof(Column),
                        type=fields[name].type,
                        collection=collection.encode(),
                        name=name.encode(),
                        data=values.address,
                        count=values.length,
                        memory_space=values.memory_space.encode(),
                    )
                )
        numbers = self.events[first:end] or list(range(n_events))
        if len(numbers) != n_events:
            raise Error(f"found {len(numbers)} event numbers, expected {n_events}")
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
