"""The results of many events as data frames, with the report on them."""

import json
import os
from html import escape
from pathlib import Path
from typing import Any, Union

from . import _files
from ._library import Error, need
from ._result import Result, overview

File = Union[str, "os.PathLike[str]"]
BIN_COLUMNS = ["low", "high", "value", "error"]


class Study:
    """A pandas frame per collection, as `study.tracks` or `study["tracks"]`.

    `figures` is the report's performance.json, and `html` its page; both are
    empty if there is no report.
    """

    def __init__(self) -> None:
        self.frames: dict[str, Any] = {}
        self.events: list[int] = []
        self.figures: dict[str, Any] = {}
        self.html = ""
        self._setup: dict[str, Any] = {}  # a simulation's detector and field

    def _add(self, batch: Result) -> None:
        self.events += batch.events
        for name, collection in batch.items():
            self.frames.setdefault(name, []).append(collection.to_pandas())

    def _close(self, folder: Path) -> None:
        for name, parts in self.frames.items():
            self.frames[name] = need("pandas").concat(parts, ignore_index=True)
            self.frames[name].attrs = parts[0].attrs
        for page in sorted(folder.glob("*.html"))[:1]:
            self.html = page.read_text(encoding="utf-8", errors="replace")
            self.figures = json.loads(page.with_suffix(".json").read_bytes())

    def __getitem__(self, name: str) -> Any:
        return self.frames[name]

    def __contains__(self, name: str) -> bool:
        return name in self.frames

    def __iter__(self) -> Any:
        return iter(self.frames)

    def __getattr__(self, name: str) -> Any:
        frames = vars(self).get("frames", {})
        if name not in frames:
            raise AttributeError(f"found no '{name}' among {', '.join(frames)}")
        return frames[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.frames]

    def _bins(self, *keys: str) -> Any:
        found: Any = self.figures
        for key in keys:
            if key not in found:
                raise Error(
                    f"found no '{key}' in the report, only {', '.join(found) or 'nothing'}"
                    "; figures need hits with a particle_id, and their particles"
                )
            found = found[key]
        frame = need("pandas").DataFrame(found, columns=None if found else BIN_COLUMNS)
        low, high, axis = frame["low"], frame["high"], keys[-1].removeprefix("by_")
        frame.insert(0, axis, (low * high) ** 0.5 if axis == "pt" else (low + high) / 2)
        return frame

    def resolution(self, of: str = "pt", by: str = "pt") -> Any:
        """σ(pT)/pT, σ(d0) or σ(z0) as `value` and `error`, in bins of pt or eta."""
        return self._bins("resolution", of, f"by_{by}")

    def efficiency(self, by: str = "pt") -> Any:
        """The tracks' efficiency as `value`, in bins of pt, eta or vertex_r."""
        return self._bins("tracks", "efficiency", f"by_{by}")

    def material(self) -> Any:
        """X/X0 as `value`, and the part of that in `sensors`, in bins of eta."""
        return self._bins("material", "by_eta")

    def report(self) -> "Page":
        """The report's page, to show in a notebook or to save."""
        if not self.html:
            raise Error("found no report: the workflow ran no step `performance`")
        return Page(self.html)

    def to_root(self, path: File) -> None:
        """Writes the tree `tracksummary` as ACTS does, and each frame as a tree."""
        _files.write_root(Path(path), self.frames, self.events)

    def to_parquet(self, folder: File) -> None:
        """Writes FOLDER/COLLECTION.parquet, with the units in its metadata."""
        for name, frame in self.frames.items():
            _files.write_parquet(Path(folder, f"{name}.parquet"), frame)

    def _rates(self) -> str:
        tracks = self.figures.get("tracks", {})
        return ", ".join(
            f"{key.replace('_', ' ')} {tracks[key]['value']:.2%}"
            for key in ("efficiency", "fake_rate", "duplicate_rate")
            if "value" in tracks.get(key, {})
        )

    def __repr__(self) -> str:
        sizes = [f"{len(frame)} {name}" for name, frame in self.frames.items()]
        parts = [f"{len(self.events)} events", *sizes, self._rates()]
        return f"<Study: {', '.join(filter(None, parts))}>"

    def _repr_html_(self) -> str:
        return overview(self.frames, len(self.events)) + f"<p>{self._rates()}</p>"


class Page:
    """A page that needs no network."""

    def __init__(self, html: str) -> None:
        self.html = html

    def save(self, path: File) -> None:
        with _files.aside(Path(path)) as file:
            file.write_text(self.html, encoding="utf-8")

    def _repr_html_(self) -> str:
        return (
            '<iframe sandbox="allow-scripts" style="width:100%;height:900px;border:0" '
            f'srcdoc="{escape(self.html)}"></iframe>'
        )
