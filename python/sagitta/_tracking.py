"""The two calls of a study: from a detector to hits, and from hits to tracks."""

import os
from collections.abc import Mapping
from typing import Any, Optional

from . import _hits, _library, _progress
from ._library import Error, need
from ._study import Study
from ._workflow import Workflow

Settings = Optional[Mapping[str, object]]
TRACKML_VOLUMES = {7, 8, 9, 12, 13, 14, 16, 17, 18}
# What the shipped workflows state of their fields.
FIELD_KEYS = "bz solenoid_radius solenoid_length solenoid_centre solenoid_reach".split()


def _detector_step(detector: Any) -> dict[str, Any]:
    """From a path, a list of layers, a dict with `layers`, or the step's keys."""
    if detector is None:
        return {"builtin": "barrel"}
    if isinstance(detector, (list, tuple)):
        detector = {"layers": detector}
    is_step = isinstance(detector, Mapping) and "layers" not in detector
    return dict(detector) if is_step else {"path": detector}


def _field_step(field: Any) -> dict[str, Any]:
    """From Bz in tesla or with its unit, the path of a map, or the step's keys."""
    if isinstance(field, Mapping):
        return dict(field)
    is_file = isinstance(field, os.PathLike) or (
        isinstance(field, str) and (os.path.exists(field) or field[:1].isalpha())
    )
    return {"path" if is_file else "bz": field}


def _prefixed(step: str, keys: Mapping[str, Any]) -> dict[str, Any]:
    return {f"{step}.{key}": value for key, value in keys.items()}


def sensors(detector: Any = None, settings: Settings = None) -> Any:
    """A frame of the detector's flat sensors: ids, places and channels."""
    steps = {
        "detector": {"plugin": "detector", **_detector_step(detector)},
        "sensors": {"plugin": "sensor_table"},
    }
    own = {k: v for k, v in (settings or {}).items() if k.startswith("detector.")}
    table = Workflow({"steps": steps}, "cpu", own).run(results=["sensors"])["sensors"]
    frame = table.to_pandas().drop(columns="event")
    return frame.assign(**_hits.parts_of(table["geometry_id"]))


def _kinematics(particles: Any) -> dict[str, Any]:
    numpy = need("numpy")
    pt = numpy.hypot(particles["px"], particles["py"])
    return {
        "pt": pt,
        "eta": numpy.arcsinh(particles["pz"] / pt),
        "phi": numpy.arctan2(particles["py"], particles["px"]),
    }


def simulate(
    detector: Any = None,
    field: Any = 2.0,
    events: Optional[int] = None,
    *,
    seed: int = 1,
    settings: Settings = None,
    backend: Optional[str] = None,
    progress: _progress.Choice = None,
    **gun: object,
) -> Study:
    """Simulates events, and gives their `hits` and `particles`.

    `detector` is a path, a list of layers, or the keys of the step `detector`;
    by default it is the built-in barrel. `field` is a uniform Bz in tesla, the
    path of a map, or the keys of the step `field`. Further arguments are those of
    the plugin `generator`, such as particles, particle, p_min, eta_max and pileup.
    `settings` are by "STEP.PARAMETER", for the steps of simulate.yaml.
    """
    source: dict[str, Any] = {"count": events, "seed": seed, **gun}
    steps = {
        "detector": {"plugin": "detector", **_detector_step(detector)},
        "field": {"plugin": "field", **_field_step(field)},
        "beam": {"plugin": "beam", "sigma": [0.015, 0.015, 55]},
        "events": {"plugin": "generator", **source},
        "simulate": {"plugin": "simulate", "seed": seed},
    }
    wanted = ["particles", "truth", "given_measurements"]
    workflow = Workflow({"steps": steps}, backend, settings)
    study = workflow.collect(results=wanted, progress=progress)
    if not study.events:
        raise Error("found no event to simulate, expected at least one")
    truth, measured = (study.frames.pop(name) for name in wanted[1:])
    hits = truth[["event", "hit_id"]].assign(
        **_hits.placed(measured, sensors(detector, settings)),
        **measured[["var_local0", "var_local1"]],
        **truth[["particle_id", "tx", "ty", "tz", "tpx", "tpy", "tpz"]],
    )
    units = {**truth.attrs["units"], **measured.attrs["units"]}
    hits.attrs["units"] = {**units, **dict.fromkeys("xyz", "mm")}
    particles = study.particles.assign(**_kinematics(study.particles))
    particles.attrs["units"] = {**particles.attrs["units"], "pt": "GeV", "phi": "rad"}
    study.frames = {"hits": hits, "particles": particles}
    kept = ("detector.", "field.", "beam.")
    study._setup = {
        "detector": _detector_step(detector),
        "field": _field_step(field),
        "settings": {k: v for k, v in (settings or {}).items() if k.startswith(kept)},
    }
    return study


def _add_truth(study: Study, particles: Optional[Mapping[str, Any]]) -> None:
    """Puts each track's particle beside it."""
    matches = study.frames.pop("track_truth")
    tracks, units = study.tracks, study.tracks.attrs["units"]
    tracks = tracks.assign(**matches[["particle_id", "n_majority_hits", "purity"]])
    if particles is not None:
        frame = need("pandas").DataFrame(particles)
        true = {**_kinematics(frame), "charge": frame["q"]}
        frame = frame[["event", "particle_id"]].astype({"event": tracks["event"].dtype})
        frame = frame.assign(**{f"true_{key}": value for key, value in true.items()})
        tracks = tracks.merge(frame, how="left", on=["event", "particle_id"])
        units = {**units, "true_pt": "GeV", "true_phi": "rad", "true_charge": "e"}
    tracks.attrs["units"] = units
    study.frames["tracks"] = tracks


def reconstruct(
    hits: Any,
    detector: Any = None,
    field: Any = None,
    *,
    particles: Any = None,
    settings: Settings = None,
    backend: Optional[str] = None,
    progress: _progress.Choice = None,
) -> Study:
    """Finds and fits `tracks`, with their `track_hits`, `vertices` and `v0s`.

    `hits` is a frame or a file with x, y and z in mm, and geometry_id or
    volume_id, layer_id and module_id. It may have hit_id, event, particle_id,
    var_local0 and var_local1. `particles` is the truth for the report's figures.
    `detector` and `field` are as for simulate(), whose result may stand for all
    four. `settings` are by "STEP.PARAMETER", for acts-vertexing.yaml's steps.
    """
    if isinstance(hits, Study):
        detector = hits._setup.get("detector") if detector is None else detector
        field = hits._setup.get("field") if field is None else field
        settings = {**hits._setup.get("settings", {}), **(settings or {})}
        particles = hits.frames.get("particles") if particles is None else particles
        hits = hits["hits"]
    table, step = sensors(detector, settings), _detector_step(detector)
    inputs = _hits.collections(hits, particles, table)
    # TrackML's list states neither material nor field; its workflow has both.
    is_list = str(step.get("path")).lower().endswith((".csv", ".csv.gz"))
    is_trackml = is_list and set(table["volume_id"]) == TRACKML_VOLUMES
    name = "trackml" if is_trackml else "acts"
    own: dict[str, Any] = {"detector.path": None, **_prefixed("detector", step)}
    if field is not None:
        anew = {**dict.fromkeys(FIELD_KEYS), **_field_step(field)}
        own.update(_prefixed("field", anew))
    results = ["tracks", "track_hits", "vertices", "vertex_tracks", "v0s"]
    if "truth" in inputs:
        own["match.plugin"] = "track_truth"
        results.append("track_truth")
    workflow = Workflow(
        _library.path(f"config/{name}-vertexing.yaml"),
        backend,
        {**own, **(settings or {})},
    )
    study = workflow.collect(inputs, [*results, "performance"], progress)
    if "truth" in inputs:
        _add_truth(study, inputs.get("particles"))
    return study
