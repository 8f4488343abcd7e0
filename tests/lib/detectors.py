"""Detectors written by hand from detray's format, and ways to look into them."""
import json
import math
from pathlib import Path

from tap import CONFIG, read_csv, run, write_csv

PORTAL, SENSITIVE, PASSIVE = 0, 1, 2
ANNULUS, CYLINDER, CONCENTRIC, RECTANGLE, RING, TRAPEZOID, CELL, STRAW = 0, 2, 4, 5, 6, 7, 8, 9
OUTSIDE = 65535
IDENTITY = [1, 0, 0, 0, 1, 0, 0, 0, 1]
SILICON = [100.0, 400.0, 28.0, 14.0, 1.3e21, 8e-5, 0]


def turned(about_z=0.0, about_x=0.0):
    """u, v and w in a row: the frame is turned about x, then about z."""
    c, s, cx, sx = math.cos(about_z), math.sin(about_z), math.cos(about_x), math.sin(about_x)
    return [c, s, 0, -s * cx, c * cx, sx, s * sx, -c * sx, cx]


def to_global(centre, rotation, local):
    return [centre[i] + sum(rotation[3 * j + i] * local[j] for j in range(3)) for i in range(3)]


def surface(kind, shape, *masks, centre=(0, 0, 0), rotation=IDENTITY):
    """A mask is (boundaries, link) or, on a surface that is no portal, boundaries."""
    masks = masks if kind == PORTAL else [(mask, None) for mask in masks]
    return {"type": kind, "source": 2**64 - 1,
            "transform": {"translation": list(centre), "rotation": list(rotation)},
            "masks": [{"shape": shape, "boundaries": list(bounds), "volume_link": link}
                      for bounds, link in masks]}


def disc(z, *masks):
    return surface(PORTAL, RING, *masks, centre=(0, 0, z))


def can(radius=500, half=1000):
    return [surface(PORTAL, CONCENTRIC, ((radius, -half, half), OUTSIDE)),
            disc(-half, ((0, radius), OUTSIDE)), disc(half, ((0, radius), OUTSIDE))]


def volumes_of(*lists):
    volumes = []
    for index, surfaces in enumerate(lists):
        for position, entry in enumerate(surfaces):
            entry["index_in_coll"] = position
            for mask in entry["masks"]:
                mask["volume_link"] = index if mask["volume_link"] is None else mask["volume_link"]
        volumes.append({"name": f"v{index}", "index": index, "type": 0, "surfaces": surfaces,
                        "transform": {"translation": [0, 0, 0], "rotation": IDENTITY}})
    return volumes


def three_volumes():
    """A core whose wall has two masks, inside two shells with a sensor each.

    Global indices: core 0-2; lower shell 3-6 and sensor 7; upper 8-11 and 12.
    """
    def shell(low, high, below, above):
        return [surface(PORTAL, CONCENTRIC, ((50, low, high), 0)),
                surface(PORTAL, CONCENTRIC, ((200, low, high), OUTSIDE)),
                disc(low, ((50, 200), below)), disc(high, ((50, 200), above)),
                surface(SENSITIVE, RING, (60, 190), centre=(0, 0, (low + high) / 2))]
    core = [surface(PORTAL, CONCENTRIC, ((50, -300, 20), 1), ((50, 20, 300), 2)),
            disc(-300, ((0, 50), OUTSIDE)), disc(300, ((0, 50), OUTSIDE))]
    return volumes_of(core, shell(-300, 20, OUTSIDE, 2), shell(20, 300, 1, OUTSIDE))


def every_shape():
    """One volume with each shape turned and displaced, and material on all."""
    parts = [
        surface(SENSITIVE, ANNULUS, (60, 300, -0.7, 0.9, 0.4, 12, -20), centre=(5, -3, 250), rotation=turned(0.3, 0.1)),
        surface(PASSIVE, CYLINDER, (90, -150, 200), centre=(20, 10, -30), rotation=turned(1.0, 0.25)),
        surface(PASSIVE, CONCENTRIC, (25, -400, 400), centre=(0, 0, 100)),
        surface(SENSITIVE, RECTANGLE, (120, 200), centre=(0, 180, 0), rotation=turned(0.2, 1.4)),
        surface(SENSITIVE, RING, (40, 120), (150, 260), centre=(-10, 0, -350), rotation=turned(2.0, -0.3)),
        surface(SENSITIVE, TRAPEZOID, (40, 150, 130, 1 / 260), centre=(-150, -100, 500), rotation=turned(-1, 0.2)),
        surface(SENSITIVE, CELL, (25, 300), centre=(220, -60, 0), rotation=turned(0.5, 0.2)),
        surface(SENSITIVE, STRAW, (30, 250), centre=(-200, -120, -50), rotation=turned(-0.8, 0.5))]
    material = [slab(i, 20 if i >= 6 else 1 + i, kind=7 if i >= 6 else 6) for i in range(8)]
    return {"geometry": {"volumes": volumes_of(parts + can())},
            "homogeneous_material": {"volumes": [{"volume_link": 0, "surface_material": material}]}}


def slab(index, thickness, kind=6, params=SILICON):
    return {"type": kind, "surface_idx": index, "thickness": thickness, "material": {"params": list(params)}}


def axis(bins, edges, bounds=1):
    return {"label": 0, "bounds": bounds, "binning": int(len(edges) > 2), "bins": bins, "edges": list(edges)}


def material_map(owner, kind, axes, thickness):
    """A file's data for one map in volume 0; `thickness` takes two bin numbers."""
    slots = [a["bins"] + 2 * (a["bounds"] == 0) for a in axes]
    bins = [{"loc_index": [i, j], "content": [slab(999, thickness(i, j))]}
            for i in range(slots[0]) for j in range(slots[1]) if thickness(i, j) is not None]
    grid = {"owner_link": owner, "grid_link": {"type": kind, "index": 0}, "axes": axes, "bins": bins}
    return {"grids": [{"volume_link": 0, "grid_data": [grid]}]}


def write_files(folder="detector", **files):
    """Each keyword is a tag, and its value the file's data."""
    Path(folder).mkdir(exist_ok=True)
    for tag, content in files.items():
        header = {"common": {"version": "test", "detector": "fixture", "date": "", "tag": tag}}
        Path(folder, f"{tag}.json").write_text(json.dumps({"data": content, "header": header}, indent=1))
    return folder


def write_rays(rays, path="tracks.csv"):
    """Each ray is a start and a direction."""
    write_csv(path, "track_id,x,y,z,t,px,py,pz,q",
              [(i, *start, 0, *(100 * d for d in direction), 1) for i, (start, direction) in enumerate(rays)])
    return path


def output(name, folder="out"):
    return read_csv(f"{folder}/event000000000-{name}.csv")


def validate(kind, path=None, *arguments, status=0, backend="cpu", **settings):
    """Runs a validation workflow. A setting's __ stands for the point."""
    settings = {key.replace("__", "."): value for key, value in settings.items()}
    if path:
        settings["detector.path"] = path
    return run(CONFIG / f"validate-{kind}.yaml", *arguments, settings=settings, status=status, backend=backend)


def scan(path, rays, **settings):
    """The scan's crossings of each ray, which the navigator has to confirm."""
    validate("navigation", path, events__path=write_rays(rays), validate__write_scan="true", **settings)
    found = [[] for _ in rays]
    for row in output("ray_scan"):
        found[int(row["track_id"])].append({key: float(value) for key, value in row.items()})
    return found


def thicknesses(path, rays, **settings):
    """The nominal thickness of SILICON that each ray crosses."""
    validate("material", path, events__path=write_rays(rays), validate__write_scan="true", **settings)
    return [round(float(row["tX0"]) * SILICON[0], 6) for row in output("material_scan")]


def exported(path=None, folder="exported", move_frames="false", **settings):
    """The data of each file that the detray writer makes, by tag."""
    settings = {f"detector.{key}": value for key, value in {**settings, **({"path": path} if path else {})}.items()}
    run(CONFIG / "write-detray.yaml", settings={**settings, "output.move_frames": move_frames}, output=folder)
    files = [json.loads(file.read_text()) for file in Path(folder).glob("detector_*.json")]
    return {file["header"]["common"]["tag"]: file["data"] for file in files}


def near(found, expected, tolerance=1e-9):
    assert len(found) == len(expected) and all(abs(a - b) <= tolerance for a, b in zip(found, expected)), (
        f"found {found}, expected {expected}")
