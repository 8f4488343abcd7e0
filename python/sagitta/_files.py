"""Data frames as ROOT and Parquet files."""

import contextlib
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ._library import need

# The branches of ACTS's track summary, by the column that means the same.
ACTS_BRANCHES = {
    "track_id": "track_nr",
    "n_measurements": "nMeasurements",
    "n_outliers": "nOutliers",
    "n_holes": "nHoles",
    "chi2": "chi2Sum",
    "ndf": "NDF",
    "particle_id": "majorityParticleId",
    "n_majority_hits": "nMajorityHits",
    "true_pt": "t_pT",
    "true_eta": "t_eta",
    "true_phi": "t_phi",
    "true_charge": "t_charge",
}
ACTS_PARAMETERS = {
    "d0": "eLOC0",
    "z0": "eLOC1",
    "phi": "ePHI",
    "theta": "eTHETA",
    "qop": "eQOP",
}


@contextlib.contextmanager
def aside(path: Path) -> Iterator[Path]:
    """A file to write, which takes the place of `path` once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".sagitta-") as folder:
        yield Path(folder, path.name)
        Path(folder, path.name).replace(path)


def write_parquet(path: Path, frame: Any) -> None:
    arrow, units = need("pyarrow"), frame.attrs.get("units", {})
    table = arrow.table({name: frame[name].to_numpy() for name in frame})
    fields = [
        field.with_metadata({"unit": units[field.name]})
        if field.name in units
        else field
        for field in table.schema
    ]
    with aside(path) as file:
        need("pyarrow.parquet").write_table(table.cast(arrow.schema(fields)), file)


def _track_summary(tracks: Any, events: Sequence[int]) -> dict[str, Any]:
    """An entry per event, with a list of its tracks' values in each branch."""
    numpy, awkward = need("numpy"), need("awkward")
    numbers = sorted(events)
    tracks = tracks.sort_values("event", kind="stable")
    counts = tracks["event"].value_counts().reindex(numbers, fill_value=0).to_numpy()
    flat = {new: tracks[old] for old, new in ACTS_BRANCHES.items() if old in tracks}
    for name, parameter in ACTS_PARAMETERS.items():
        flat[f"{parameter}_fit"] = tracks[name]
        flat[f"err_{parameter}_fit"] = numpy.sqrt(tracks[f"var_{name}"])
    if "status" in tracks:
        flat["hasFittedParams"] = tracks["status"] == 0
    for name in ("pt", "eta", "charge", "purity"):
        if name in tracks:
            flat[name] = tracks[name]
    lists = {k: awkward.unflatten(v.to_numpy(), counts) for k, v in flat.items()}
    return {"event_nr": numpy.array(numbers, "uint64"), "tracks": awkward.zip(lists)}


def write_root(path: Path, frames: dict[str, Any], events: Sequence[int]) -> None:
    trees = {
        name: {column: frame[column].to_numpy() for column in frame}
        for name, frame in frames.items()
    }
    if "tracks" in frames and "var_d0" in frames["tracks"]:
        trees["tracksummary"] = _track_summary(frames["tracks"], events)
    # An open file, as uproot would read a colon in a path as its own syntax.
    with aside(path) as file, open(file, "w+b") as raw:
        with need("uproot").recreate(raw) as root:
            for name, branches in trees.items():
                types = {
                    key: values.type.content if hasattr(values, "type") else values.dtype
                    for key, values in branches.items()
                }
                tree = root.mktree(name, types, field_name=lambda _, inner: inner)
                if len(next(iter(branches.values()))):
                    tree.extend(branches)
