"""What the tests of navigation, propagation and material share."""
import collections
import itertools
import json
import math
import shutil
from pathlib import Path

from tap import CONFIG, contents, result, run, write_csv

FREE = "track_id,x,y,z,t,px,py,pz,q"
TESLA = 2.99792458e-4
MUON = 0.1056583755
LEFT_WORLD, PATH_LIMIT, MOMENTUM_LIMIT, STOPPED, STEP_LIMIT, OUTSIDE, NO_PORTAL, BAD_START = range(1, 9)
WORKFLOWS = {"navigate": "navigation.yaml", "propagate": "propagation.yaml",
             "material": "material-scan.yaml"}


def transport(step, backend, *arguments, world=None, tracks=None, output="out", env=None, **parameters):
    """Runs a shipped workflow. `world` holds settings of the other steps."""
    settings = {f"{step}.{name}": value for name, value in parameters.items()}
    settings.update(world or {})
    if tracks is not None:
        settings["events.path"] = tracks
    return run(CONFIG / WORKFLOWS[step], *arguments, backend=backend, output=output,
               settings=settings, env=env)


def same_bytes_in_packs(world, tracks=None, **parameters):
    """A CPU propagates tracks one by one at level 0, and in packs above."""
    outputs = []
    for level in "012":
        transport("propagate", "cpu", world=world, tracks=tracks, env={"SAGITTA_CPU_LEVEL": level}, **parameters)
        outputs.append(contents("out"))
    assert outputs[0] == outputs[1] == outputs[2], (world, parameters)


def as_events(paths, folder="events"):
    """Copies track files into one folder, so that one run takes them all."""
    shutil.rmtree(folder, ignore_errors=True)
    Path(folder).mkdir()
    for event, path in enumerate(paths):
        shutil.copy(path, f"{folder}/event{event:09d}-tracks.csv.gz")
    return folder


def free_tracks(starts, path="tracks.csv"):
    """Writes starts of the form (position, momentum, charge)."""
    write_csv(path, FREE, [(i, *r, 0, *p, q) for i, (r, p, q) in enumerate(starts)])
    return path


def numbers(rows):
    return [{name: float(text) for name, text in row.items()} for row in rows]


def table(collection, event=0, output="out"):
    return numbers(result(collection, event, output))


def by_track(rows):
    tracks = collections.defaultdict(list)
    for row in rows:
        tracks[int(row["track_id"])].append(row)
    return tracks


def sequence(rows):
    return [int(row["surface"]) for row in rows]


def position(row):
    return row["x"], row["y"], row["z"]


def momentum(row):
    return row["px"], row["py"], row["pz"]


def direction(phi, theta, size=1.0):
    return (size * math.sin(theta) * math.cos(phi), size * math.sin(theta) * math.sin(phi),
            size * math.cos(theta))


def dot(a, b):
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def cross(a, b):
    return (a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0])


def along(a, factor, b):
    return (a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2])


def unit(a):
    return along((0, 0, 0), 1 / math.hypot(*a), a)


def helix(start, p, q, tesla):
    """The exact position as a function of path length."""
    d, axis = unit(p), unit(tesla)
    rate = q / math.hypot(*p) * math.hypot(*tesla) * TESLA
    across, side = along(d, -dot(d, axis), axis), cross(d, axis)
    return lambda s: along(along(along(start, s * dot(d, axis), axis),
                                 math.sin(rate * s) / rate, across),
                           (1 - math.cos(rate * s)) / rate, side)


# Detectors, written as detray JSON.

ANNULUS, CYLINDER, TUBE, RECTANGLE, RING, TRAPEZOID, CELL, STRAW = 0, 2, 4, 5, 6, 7, 8, 9
EXIT = 65535
IDENTITY = (1, 0, 0, 0, 1, 0, 0, 0, 1)
SILICON = [93.7, 465.2, 28.0855, 14, 2.329e-3 / 1.782662e-24, 0, 0]


def facing(w, u=None):
    """A rotation whose local z is `w`."""
    w = unit(w)
    u = unit(u or cross((0.3, 0.5, 0.1), w))
    return (*u, *cross(w, u), *w)


def surface(shape, bounds, centre=(0, 0, 0), rotation=IDENTITY, link=None, thickness=0):
    """A portal if it has a link, else a sensor."""
    return {"type": 1 if link is None else 0, "source": 7, "thickness": thickness,
            "transform": {"translation": list(centre), "rotation": list(rotation)},
            "masks": [{"shape": shape, "boundaries": list(bounds), "volume_link": link}]}


def tube(radius, half):
    return [surface(TUBE, (radius, -half, half), link=EXIT),
            *(surface(RING, (0, radius), (0, 0, z), link=EXIT) for z in (-half, half))]


def box(centre, half, links=(EXIT,) * 6):
    """The portals at -x, +x, -y, +y, -z and +z."""
    axes = [(1, 0, 0), (0, 1, 0), (0, 0, 1)]
    return [surface(RECTANGLE, (half, half), along(centre, sign * half, axes[i]),
                    facing(axes[i], axes[(i + 1) % 3]), link)
            for (i, sign), link in zip(itertools.product(range(3), (-1, 1)), links)]


def write_detector(volumes, folder="detector"):
    """Each volume is a list of surfaces. Returns the settings that select it."""
    geometry, material = [], []
    for index, surfaces in enumerate(volumes):
        for local, item in enumerate(surfaces):
            item["index_in_coll"] = local
            for mask in item["masks"]:
                mask["volume_link"] = index if item["type"] else mask["volume_link"]
        geometry.append({"name": f"v{index}", "index": index, "type": 5, "surfaces": surfaces,
                         "transform": {"translation": [0, 0, 0], "rotation": IDENTITY}})
        material.append({"volume_link": index, "surface_material": [
            {"type": 7 if item["masks"][0]["shape"] in (CELL, STRAW) else 6, "surface_idx": local,
             "thickness": item["thickness"], "material": {"params": SILICON}}
            for local, item in enumerate(surfaces) if item["thickness"]]})
    Path(folder).mkdir(exist_ok=True)
    for tag, content in (("geometry", geometry), ("homogeneous_material", material)):
        Path(f"{folder}/test_{tag}.json").write_text(json.dumps(
            {"header": {"common": {"tag": tag, "version": "1", "detector": "test", "date": ""}},
             "data": {"volumes": content}}))
    return {"detector.path": folder}
