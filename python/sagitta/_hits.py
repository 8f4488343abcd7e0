"""Tables of hits and particles as people have them, turned into collections."""

import os
from typing import Any

from . import _units
from ._feed import Columns, columns_of
from ._library import Error, need

# Other names for our columns: those of ACTS, TrackML and ColliderML.
ALIASES = {
    "event_id": "event",
    "event_nr": "event",
    "surface_id": "module_id",
    "true_x": "tx",
    "true_y": "ty",
    "true_z": "tz",
    "charge": "q",
    "mass": "m",
    "pdg_id": "particle_type",
}
UNITS = {
    **dict.fromkeys("x y z tx ty tz vx vy vz".split(), "mm"),
    **dict.fromkeys("px py pz tpx tpy tpz m".split(), "GeV"),
    **dict.fromkeys(("var_local0", "var_local1"), "mm^2"),
    "vt": "mm/c",
    "q": "e",
}
# Each part of a geometry id, with its shift and its greatest value.
ID_PARTS = {
    "volume_id": (56, 0xFF),
    "layer_id": (36, 0xFFF),
    "module_id": (8, 0xFFFFF),
}
# As for event files: OFF_SHARE of the hits may lie farther than this, in mm, from
# their sensor's plane or edge, and none STRAY times as far.
OFF_PLANE, OFF_EDGE, OFF_SHARE, STRAY = 3, 6, 0.02, 5


def _unnest(columns: Columns, what: str) -> Columns:
    """From a row per event, with lists in its cells, to a row per item."""
    numpy = need("numpy")
    lists = {
        name: values
        for name, values in columns.items()
        if len(values) and numpy.ndim(values[0]) == 1
    }
    if not lists:
        return columns
    sizes = [len(cell) for cell in next(iter(lists.values()))]
    flat = {"event": numpy.arange(len(sizes)).repeat(sizes)}
    flat["hit_id"] = numpy.concatenate([numpy.arange(size) for size in sizes])
    for name, values in columns.items():
        if name not in lists:
            flat[name] = values.repeat(sizes)
        elif [len(cell) for cell in values] == sizes:
            flat[name] = numpy.concatenate([c for c in values if len(c)] or [[]])
        else:
            raise Error(f"{what}.{name}: found lists unlike the others in length")
    return flat


def table_of(given: Any, what: str, needed: list[str]) -> Columns:
    """Flat columns under our names and in our units, with an `event`."""
    numpy, pandas = need("numpy"), need("pandas")
    stated = _units.stated(given)
    if isinstance(given, (str, os.PathLike)):
        if str(given).lower().endswith((".parquet", ".pq")):
            schema = need("pyarrow.parquet").read_schema(given)
            given = pandas.read_parquet(given)
            stated = {**_units.stated(given), **_units.of_schema(schema)}
        else:
            given = pandas.read_csv(given)
    if isinstance(given, dict):
        given = pandas.DataFrame(given)
    if isinstance(given, pandas.DataFrame):
        if twice := list(given.columns[given.columns.duplicated()]):
            raise Error(f"{what}: found two columns '{twice[0]}', expected one")
        if levels := [n for n in given.index.names if n and n not in given]:
            given = given.reset_index(levels)
    columns: Columns = {}
    units = {}
    for header, values in columns_of(given).items():
        name, unit = _units.split(header, stated)
        if name in columns:
            raise Error(f"{what}: found two columns '{name}', expected one")
        columns[name], units[name] = values, unit
    for alias, name in ALIASES.items():
        if alias in columns and name not in columns:
            columns[name], units[name] = columns.pop(alias), units.pop(alias)
    if missing := [name for name in needed if name not in columns]:
        found = ", ".join(columns) or "no columns"
        raise Error(f"{what}: found {found}; expected {', '.join(missing)} too")
    columns = _unnest(columns, what)
    for name in filter(UNITS.__contains__, units):
        if (factor := _units.factor(units[name], UNITS[name], f"{what}.{name}")) != 1:
            columns[name] = _real(columns, what, name) * factor
    columns.setdefault("event", numpy.zeros(len(columns[needed[0]]), "uint64"))
    columns["event"] = _whole(columns, what, "event")
    return columns


def _refuse(bad: Any, values: Any, where: str, expected: str) -> None:
    if bad.any():
        row = int(bad.argmax())
        raise Error(f"{where}, row {row}: found {values[row]}, expected {expected}")


def _real(columns: Columns, what: str, name: str) -> Any:
    numpy, pandas = need("numpy"), need("pandas")
    numbers = pandas.to_numeric(pandas.Series(columns[name]), errors="coerce")
    values = numbers.to_numpy("float64", na_value=numpy.nan)
    _refuse(~numpy.isfinite(values), columns[name], f"{what}.{name}", "a number")
    return values


def _whole(columns: Columns, what: str, name: str, most: int = 2**64 - 1) -> Any:
    numpy = need("numpy")
    given, where = numpy.asarray(columns[name]), f"{what}.{name}"
    reals = _real(columns, what, name)
    if given.dtype.kind not in "iu":
        given = numpy.asarray(need("pandas").to_numeric(given))
    if given.dtype.kind == "f":
        rounded = abs(reals) >= 2.0 ** (numpy.finfo(given.dtype).nmant + 1)
        _refuse(rounded, given, where, "an integer: a real this large has lost digits")
    bad = (reals < 0) | (reals > most) | (reals % 1 != 0)
    _refuse(bad, given, where, f"a whole number from 0 to {most}")
    return given.astype("uint64")


def parts_of(ids: Any) -> Columns:
    """Of all a detector's ids. Early ACTS had the module in the last byte too."""
    whole = need("numpy").uint64
    parts = {k: ids >> whole(shift) & whole(most) for k, (shift, most) in ID_PARTS.items()}
    if ((parts["module_id"] == 0) & (ids & whole(0xFF) != 0)).any():
        parts["module_id"] = ids & whole(0xFFFFFFF)
    return {part: values.astype("int64") for part, values in parts.items()}


def _rows_with(keys: Any, wanted: Any) -> Any:
    """The place of each wanted key, or -1 unless just one has it."""
    rows = need("pandas").Series(range(len(keys)), keys)
    rows = rows[~rows.index.duplicated(keep=False)]
    return rows.reindex(wanted, fill_value=-1).to_numpy("int64")


def _joined(table: Any, what: str) -> Any:
    whole = need("numpy").uint64
    return sum(
        _whole(table, what, part, most) << whole(shift)
        for part, (shift, most) in ID_PARTS.items()
    )


def _sensors_of(hits: Columns, sensors: Any) -> Any:
    """A row for each hit. ACTS's extra byte may be missing on either side."""
    numpy = need("numpy")
    if "geometry_id" in hits:
        names, ids = ["geometry_id"], hits["geometry_id"]
        if ids.dtype != "int64":  # in which volumes from 128 on are negative
            ids = _whole(hits, "hits", "geometry_id")
        keys, ids = sensors["geometry_id"].to_numpy(), ids.astype("uint64")
        rows, plain = _rows_with(keys, ids), ids & ~numpy.uint64(0xFF)
        for others in (keys, keys & ~numpy.uint64(0xFF)):
            is_open = (rows < 0) & ((others is keys) | (ids == plain))
            rows = numpy.where(is_open, _rows_with(others, plain), rows)
    elif all(part in hits for part in ID_PARTS):
        names = list(ID_PARTS)
        rows = _rows_with(_joined(sensors, "sensors"), _joined(hits, "hits"))
    else:
        raise Error(
            f"hits: found {', '.join(hits)}; expected geometry_id, or "
            "volume_id, layer_id and module_id"
        )
    if (rows < 0).any():
        row = int(rows.argmin())
        found = ", ".join(f"{name} {hits[name][row]}" for name in names)
        raise Error(
            f"hits, row {row}: found {found}, expected a flat sensor of the "
            f"detector; {(rows < 0).sum()} of {len(rows)} hits have none"
        )
    return sensors.iloc[rows]


def _frames(sensors: Any) -> list[Any]:
    """The origins, and the directions of the two local coordinates."""
    return [sensors[[v + axis for axis in "xyz"]].to_numpy("float64") for v in "cuv"]


def placed(measurements: Any, sensors: Any) -> Columns:
    """Their global x, y and z, and their sensors' ids."""
    own = _sensors_of(columns_of(measurements), sensors)
    origin, u, v = _frames(own)
    local = measurements[["local0", "local1"]].to_numpy("float64")
    points = dict(zip("xyz", (origin + local[:, :1] * u + local[:, 1:] * v).T))
    return {**points, **{k: own[k].to_numpy() for k in ("geometry_id", *ID_PARTS)}}


def _measure(hits: Columns, sensors: Any) -> Columns:
    """Each hit as its sensor sees it, by default with the errors of one channel."""
    numpy = need("numpy")
    own = _sensors_of(hits, sensors)
    origin, *axes = _frames(own)
    way = numpy.stack([_real(hits, "hits", axis) for axis in "xyz"], 1) - origin
    height, beyond = abs((way * numpy.cross(*axes)).sum(1)), numpy.zeros(len(way))
    made = {k: own[k].to_numpy() for k in ("geometry_id", "dimensions", "subspace")}
    for i, axis in enumerate(axes):
        low, high, channels = (
            own[f"{name}{i}"].to_numpy("float64") for name in ("low", "high", "channels")
        )
        local = (way * axis).sum(1)
        beyond = numpy.maximum(beyond, numpy.maximum(low - local, local - high))
        made[f"local{i}"] = numpy.where(channels > 1, local, (low + high) / 2)
        variance = f"var_local{i}"
        made[variance] = (
            _real(hits, "hits", variance)
            if variance in hits
            else ((high - low) / channels) ** 2 / 12
        )
    off = numpy.maximum(height / OFF_PLANE, beyond / OFF_EDGE)
    if (off > STRAY).any() or (off > 1).sum() > max(OFF_SHARE * len(off), 2):
        row = off.argmax()
        raise Error(
            f"hits, row {row}: found a hit {max(height[row], beyond[row]):.1f} mm off "
            f"its sensor, and {(off > 1).sum()} of {len(off)} hits far off theirs; "
            "expected them on the sensors. Are they of another detector, or not in mm?"
        )
    return made


def _sorted(columns: Columns, *keys: str) -> Columns:
    order = need("numpy").lexsort([columns[key] for key in reversed(keys)])
    return {name: values[order] for name, values in columns.items()}


def _filled(table: Columns, what: str, names: str) -> Columns:
    """Columns that may be absent, and are then zero."""
    zeros = need("numpy").zeros(len(table["event"]))
    return {n: _real(table, what, n) if n in table else zeros for n in names.split()}


def _refuse_repeats(table: Columns, what: str, name: str) -> None:
    pairs = need("pandas").DataFrame({key: table[key] for key in ("event", name)})
    again = pairs.duplicated().to_numpy()
    _refuse(again, table[name], f"{what}.{name}", "each once in an event")


def _particles(given: Any, events: Any) -> Columns:
    """Those of events that have hits."""
    table = table_of(given, "particles", ["particle_id", "px", "py", "pz", "q"])
    table["particle_id"] = _whole(table, "particles", "particle_id")
    _refuse_repeats(table, "particles", "particle_id")
    made = _filled(table, "particles", "particle_type vx vy vz vt px py pz m q")
    made.update(event=table["event"], particle_id=table["particle_id"])
    wanted = need("numpy").isin(table["event"], events)
    if len(wanted) and len(events) and not wanted.any():
        raise Error("particles: found none in an event that has hits")
    return {name: values[wanted] for name, values in made.items()}


def collections(given: Any, particles: Any, sensors: Any) -> dict[str, Columns]:
    """What a workflow needs in place of its reader."""
    numpy = need("numpy")
    hits = table_of(given, "hits", ["x", "y", "z"])
    hits.setdefault("hit_id", numpy.arange(len(hits["x"])))
    hits["hit_id"] = _whole(hits, "hits", "hit_id")
    _refuse_repeats(hits, "hits", "hit_id")
    names = {key: hits[key] for key in ("event", "hit_id")}
    measured = {**names, **_measure(hits, sensors)}
    rows = _sorted(measured, "event", "geometry_id", "local1", "local0", "hit_id")
    rows.update(dict.fromkeys(("n_cells", "diameter", "charge"), 0 * rows["local0"]))
    ids = {"event": rows["event"], "hit_id": rows.pop("hit_id")}
    made = {"measurements": rows, "hit_ids": ids}
    if "particle_id" in hits:
        truth = {**names, **_filled(hits, "hits", "tx ty tz tpx tpy tpz weight")}
        truth["particle_id"] = _whole(hits, "hits", "particle_id")
        truth["geometry_id"] = measured["geometry_id"]
        made["truth"] = {**_sorted(truth, "event", "hit_id"), "complete": 1}
    if particles is not None:
        if "truth" not in made:
            raise Error("found particles, expected hits with a particle_id as well")
        made["particles"] = _particles(particles, hits["event"])
    return made
