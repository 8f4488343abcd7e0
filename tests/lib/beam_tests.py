"""A telescope whose planes are out of place, simulated apart from Sagitta, and its alignment."""
import json
from pathlib import Path

import numpy as np
from muons import dotted
from stacks import fly
from tap import CONFIG, read_csv, run, write_csv

MOVES = ["dx", "dy", "dz", "rx", "ry", "rz"]
PLANE = dict(columns=1000, rows=500, pitch_column=0.02, pitch_row=0.02, thickness=0.05, ry=0, rz=0)


def turn(vector):
    """The matrix of a rotation that is its axis times its angle."""
    angle = np.linalg.norm(vector)
    cross = np.cross(np.eye(3), np.array(vector) / (angle or 1))
    return np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross


def telescope(count=6, spacing=30, **changes):
    """Planes as dicts. A change is a value for all, or values by plane."""
    planes = [dict(plane=i, z=spacing * i, **PLANE) for i in range(count)]
    for key, change in changes.items():
        for i, plane in enumerate(planes):
            plane[key] = change.get(i, plane[key]) if isinstance(change, dict) else change
    return planes


def misplace(rng, count, widths=(0.7, 0.7, 0, 0, 0, 0.01), still=(0, -1)):
    truth = rng.normal(size=(count, 6)) * widths
    truth[list(still)] = 0
    return truth


def record(rng, planes, truth, events=400, tracks=2, noise=1, efficiency=0.98, pixels=False, spoil=None, **beam):
    """Writes planes.csv and events.csv. `spoil` may change a plane's events and local positions."""
    write_csv("planes.csv", ",".join(planes[0]), [plane.values() for plane in planes])
    _, states = fly(rng, [plane["z"] for plane in planes], events * tracks, **beam)
    rows = []
    for plane, moves, (x, y, tx, ty) in zip(planes, truth, states):
        nominal = turn([0, 0, plane["rz"]]) @ turn([0, plane["ry"], 0])
        frame = turn(moves[3:]) @ nominal
        point = (np.array([x, y, 0 * x]).T - moves[:3]) @ frame
        direction = np.array([tx, ty, 1 + 0 * x]).T @ frame
        local = (point - direction * point[:, 2:] / direction[:, 2:])[:, :2]
        pitch = np.array([plane["pitch_column"], plane["pitch_row"]])
        half = pitch * [plane["columns"], plane["rows"]] / 2
        if not pixels:
            local += rng.normal(size=local.shape) * pitch / 12 ** 0.5
        seen = rng.random(len(x)) < efficiency
        event = np.r_[np.arange(len(x))[seen] // tracks, rng.integers(events, size=int(events * noise))]
        local = np.r_[local[seen], rng.uniform(-half, half, size=(int(events * noise), 2))]
        if spoil:
            event, local = spoil(plane["plane"], event, local)
        inside = (abs(local) < half).all(axis=1)
        values = ((local + half) // pitch).astype(int) if pixels else (local @ nominal.T[:2] + [0, 0, plane["z"]]).round(6)
        rows += [(e, plane["plane"], *v) for e, v in zip(event[inside].tolist(), values[inside].tolist())]
    write_csv("events.csv", "event,plane,column,row" if pixels else "event,plane,x,y,z", sorted(rows))


def align(*arguments, status=0, output="out", **settings):
    settings = dict(detector__path="planes.csv", events__path="events.csv") | settings
    return run(CONFIG / "align.yaml", *arguments, status=status, output=output, settings=dotted(settings))


def constants(path="out/alignment.csv", prefix=""):
    return np.array([[float(row[prefix + move]) for move in MOVES] for row in read_csv(path)])


def errors(path="out/alignment.csv"):
    return constants(path, "sigma_")


def pulls(truth):
    """NaN for what was not fitted."""
    return (constants() - truth) / np.where(errors() > 0, errors(), np.nan)


def report(folder="out"):
    return json.loads(Path(folder, "alignment.json").read_text())


def weak_modes():
    return {mode["name"] for mode in report()["weak_modes"]}
