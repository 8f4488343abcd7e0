#!/usr/bin/env python3
"""Reading and writing detray's JSON files."""
import gzip
import json
import math
import os
import sys
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from detectors import (ANNULUS, CELL, CONCENTRIC, CYLINDER, OUTSIDE, PASSIVE, PORTAL, RECTANGLE, RING, SENSITIVE,
                       STRAW, TRAPEZOID, axis, can, every_shape, exported, material_map, near, scan, slab, surface,
                       thicknesses, three_volumes, to_global, turned, volumes_of, write_files)
from tap import CONFIG, data, expect, main, run, test

UP = (0, 0, 1)


def world_with(*parts, **files):
    return write_files(geometry={"volumes": volumes_of([*parts, *can()])}, **files)


def locals_on_first(path, rays):
    """Each ray's local coordinates on surface 0, all in one list."""
    return [[row[key] for row in rows if row["surface"] == 0 for key in ("l0", "l1")] for rows in scan(path, rays)]


def refused(path, *parts):
    expect(run(CONFIG / "write-detray.yaml", settings={"detector.path": path}, status=1).stderr, *parts)


@test
def an_annulus_has_its_angles_at_the_focal_point_and_its_radii_at_the_beam():
    mean, beam = 2.9, (15, -25)
    path = world_with(surface(SENSITIVE, ANNULUS, (100, 200, -0.2, 0.5, mean, *beam), centre=(0, 0, 100)))
    places = [(rho, psi) for rho in range(83, 230, 7) for psi in (-0.21, -0.19, 0.1, 0.49, 0.51)]
    rays = [((rho * math.cos(psi + mean), rho * math.sin(psi + mean), 0), UP) for rho, psi in places]
    inside = 0
    for (rho, psi), found in zip(places, locals_on_first(path, rays)):
        radius = math.hypot(rho * math.cos(psi) - beam[0], rho * math.sin(psi) - beam[1])
        hit = -0.2 <= psi <= 0.5 and 100 <= radius <= 200
        near(found, [rho, math.remainder(psi + mean, 2 * math.pi)] if hit else [])
        inside += hit
    assert 30 < inside < 60


@test
def a_rotation_is_read_by_columns():
    centre, rotation = (30, -40, 200), turned(0.7, 0.4)
    path = world_with(surface(SENSITIVE, TRAPEZOID, (10, 30, 20, 0.025), centre=centre, rotation=rotation))
    places = {(9, -19): True, (12, -19): False, (29, 19): True, (0, 21): False, (-19, 0): True, (-21, 0): False}
    rays = [(to_global(centre, rotation, (x, y, -50)), rotation[6:]) for x, y in places]
    for (place, hit), found in zip(places.items(), locals_on_first(path, rays)):
        near(found, place if hit else [])


@test
def a_straw_is_round_and_a_drift_cell_square():
    diagonal = (math.sqrt(0.5), math.sqrt(0.5), 0)
    rays = [((100 - side * diagonal[0] - 70, side * diagonal[0] - 70, 7), diagonal) for side in (-4, 4, 6, 8)]
    for shape, expected in ((STRAW, [[-4, 7], [4, 7], [], []]), (CELL, [[-4, 7], [4, 7], [6, 7], []])):
        path = world_with(surface(SENSITIVE, shape, (5, 50), centre=(100, 0, 0)))
        for found, wanted in zip(locals_on_first(path, rays), expected):
            near(found, wanted)


@test
def a_tilted_cylinder_keeps_its_placement_whatever_its_shape_number():
    centre, rotation = (30, 20, 10), turned(0.5, 0.3)
    ray = (to_global(centre, rotation, (0, 0, 12)), to_global((0, 0, 0), rotation, (math.cos(2), math.sin(2), 0)))
    for shape in (CYLINDER, CONCENTRIC):
        path = world_with(surface(PASSIVE, shape, (40, -20, 60), centre=centre, rotation=rotation))
        near(locals_on_first(path, [ray])[0], [80, 12])


@test
def a_concentric_cylinder_takes_its_offset_into_its_limits():
    path = world_with(surface(PASSIVE, CONCENTRIC, (40, -10, 30), centre=(0, 0, 100), rotation=turned(1, math.pi)))
    rays = [((0, 0, z), (0, 1, 0)) for z in (69, 71, 109, 111)]
    for found, wanted in zip(locals_on_first(path, rays), [[], [math.pi / 2, 71], [math.pi / 2, 109], []]):
        near(found, wanted)


@test
def a_portal_leads_to_another_volume_through_each_mask():
    path = write_files(geometry={"volumes": three_volumes()})
    found = scan(path, [((0, 0, 0), (1, 0, -1)), ((0, 0, 0), (1, 0, 1)), ((0, 0, 0), (1, 0, 0.2))])
    assert [[row["surface"] for row in rows] for rows in found] == [[3, 7, 4], [8, 12, 9], [3, 10, 9]]


@test
def old_spellings_give_the_same_detector():
    files = every_shape()
    files["geometry"]["volumes"][0]["surfaces"][4]["masks"].pop()
    expected = exported(write_files("new", **files))
    for entry in files["geometry"]["volumes"][0]["surfaces"]:
        entry["mask"] = entry.pop("masks")[0]
        entry["barcode"] = 7
        if entry["mask"]["volume_link"] == OUTSIDE:
            entry["mask"]["volume_link"] = 2**64 - 1
    material = files["homogeneous_material"]["volumes"][0]
    entries = [{**entry, "type": entry["type"] - 1} for entry in material.pop("surface_material")]
    material.update(material_slabs=entries[:6], material_rods=entries[6:])
    flat_grid = {"volume_link": 0, "acc_link": {"type": 4, "index": 0}, "axes": [axis(2, (0, 1), bounds=0)] * 2,
                 "bins": [{"loc_index": [3, 0], "content": [1]}, {"loc_index": [0, 0], "content": None}]}
    assert exported(write_files("old", **files, surface_grids={"grids": [flat_grid]}, material_maps=None)) == expected


@test
def index_in_coll_wins_and_without_it_portals_come_first():
    files = every_shape()
    expected = exported(write_files(**files))
    files["geometry"]["volumes"][0]["surfaces"].reverse()
    assert exported(write_files(**files)) == expected
    for entry in files["geometry"]["volumes"][0]["surfaces"]:
        del entry["index_in_coll"]
    surfaces = exported(write_files("bare", geometry=files["geometry"]))["geometry"]["volumes"][0]["surfaces"]
    assert [(s["type"] == PORTAL, s["masks"][0]["shape"]) for s in surfaces] == (
        [(True, 4), (True, 6), (True, 6)] + [(False, shape) for shape in (0, 2, 4, 5, 6, 7, 8, 9)])


@test
def files_are_told_by_their_tags_and_may_be_packed():
    files = every_shape()
    files["geometry"]["volumes"][0]["name"] = 'a "}]" \\'
    files["geometry"]["volumes"][0]["surfaces"][0]["source"] = 2**64 - 2
    expected = exported(write_files(**files))
    assert expected["geometry"]["volumes"][0]["name"] == 'a "}]" \\'
    assert expected["geometry"]["volumes"][0]["surfaces"][0]["source"] == 2**64 - 2
    Path("other").mkdir()
    Path("other/material.json.gz").write_bytes(gzip.compress(Path("detector/geometry.json").read_bytes()))
    Path("other/geometry.JSON").write_bytes(
        b"\xef\xbb\xbf" + Path("detector/homogeneous_material.json").read_bytes().replace(b"\n", b"\r\n"))
    Path("other/digitization.json").write_text('{"entries": [{"volume": 1}]}')
    assert exported("other") == expected
    assert exported("other/material.json.gz") == expected


@test
def maps_may_be_irregular_open_and_incomplete():
    grid = material_map(0, 1, [axis(3, (-30, -20, 10, 30)), axis(2, (-10, 10), bounds=0)],
                        lambda i, j: None if (i, j) == (1, 1) else 1 + i + 10 * j)
    homogeneous = {"volumes": [{"volume_link": 0, "surface_material": [slab(0, 99)]}]}
    path = world_with(surface(SENSITIVE, RECTANGLE, (50, 50), centre=(0, 0, 100)),
                      material_maps=grid, homogeneous_material=homogeneous)
    places = [(-40, -20), (-21, -5), (-19, -5), (9, 5), (11, 5), (45, 45)]
    assert thicknesses(path, [((x, y, 0), UP) for x, y in places]) == [1, 11, 0, 22, 23, 33]


@test
def a_concentric_map_runs_over_global_phi_and_z_on_any_cylinder_around_the_axis():
    rays = [((0, 0, z), (math.cos(phi), math.sin(phi), 0)) for z in (60, 140) for phi in (-3, -1, 1, 3)]
    for shape, rotation, half_turn in ((CONCENTRIC, turned(), math.pi), (CONCENTRIC, turned(), 40 * math.pi),
                                       (CYLINDER, turned(), math.pi), (CYLINDER, turned(2.2, math.pi), math.pi)):
        grid = material_map(0, 3, [axis(4, (-half_turn, half_turn), bounds=2), axis(2, (50, 150))],
                            lambda i, j: 1 + i + 4 * j)
        path = world_with(surface(PASSIVE, shape, (40, -50, 50), centre=(0, 0, 100), rotation=rotation),
                          material_maps=grid)
        assert thicknesses(path, rays) == [1, 2, 3, 4, 5, 6, 7, 8]
        exported(path)
        assert thicknesses("exported", rays) == [1, 2, 3, 4, 5, 6, 7, 8]


@test
def vacuum_is_no_material():
    vacuum = [1.7976931348623157e308, None, 0, 0, 0, 0, 3]
    material = [slab(0, 5, params=vacuum), slab(1, 0), slab(2, 3)]
    planes = [surface(SENSITIVE, RING, (0, 1.7976931348623157e308 if z == 30 else 9), centre=(0, 0, z))
              for z in (10, 20, 30)]
    path = world_with(*planes, homogeneous_material={"volumes": [{"volume_link": 0, "surface_material": material}]})
    assert thicknesses(path, [((1, 1, 0), UP)]) == [3]


@test
def a_broken_surface_is_named():
    def mask(**changes):
        return lambda entry: entry["masks"][0].update(changes)

    def rotation(values):
        return lambda entry: entry["transform"].update(rotation=values)
    cases = [
        (4, mask(boundaries=[190, 60]), "ring boundaries [190, 60], expected [rmin, rmax] with 0 <= rmin <= rmax"),
        (4, mask(boundaries=[60]), 'found [ 60 ] for "boundaries", expected 2 numbers'),
        (4, mask(boundaries=[60, math.nan]), 'for "boundaries", expected 2 numbers'),
        (4, mask(shape=3), "found shape 3, expected that of a surface"),
        (4, mask(volume_link=0), "found a link to volume 0 on a sensitive surface, expected its own volume, 2"),
        (2, mask(volume_link=3), "found a link to volume 3, expected 0 to 2, or 65535 for the outside"),
        (2, mask(volume_link=-1), 'found -1 for "volume_link", expected a whole number'),
        (2, mask(shape=STRAW), "found a portal that is a straw tube"),
        (4, lambda entry: entry.update(masks=[]), "found no mask"),
        (4, lambda entry: entry["masks"].append({**entry["masks"][0], "shape": 5}), "expected 6 like the first mask"),
        (4, lambda entry: entry.update(type="sensor"), 'found "sensor" for "type"'),
        (4, lambda entry: entry.pop("transform"), 'found nothing for "translation", expected 3 numbers'),
        (4, rotation([1, 0, 0, 1, 0, 0, 0, 0, 1]), "axes are 1 from orthonormal"),
    ]
    for index, change, text in cases:
        volumes = three_volumes()
        change(volumes[2]["surfaces"][index])
        refused(write_files(geometry={"volumes": volumes}),
                "detector/geometry.json: volume 2 (v2)", f"surface {index} (global {8 + index})", text)


@test
def broken_material_and_grids_are_named():
    def homogeneous(*entries, volume=1):
        return {"homogeneous_material": {"volumes": [{"volume_link": volume, "surface_material": list(entries)}]}}

    def maps(axes, thickness=lambda i, j: 1):
        return {"material_maps": material_map(0, 3, axes, thickness)}
    good = axis(2, (0, 1))
    grid = {"owner_link": 1, "axes": [good], "bins": [{"loc_index": [0], "content": [5]}]}
    huge = maps([good, good])
    huge["material_maps"]["grids"][0]["grid_data"][0]["axes"] = [axis(10**6, (0, 1))] * 2
    cases = [
        (homogeneous(slab(4, -1)), "volume 1 (v1), surface 4 (global 7): material: found thickness -1"),
        (homogeneous(slab(4, 1, params=[0, 1, 1, 1, 1, 1, 0])), "surface 4 (global 7): material: found X0 0"),
        (homogeneous(slab(4, 1, kind=7)), "surface 4 (global 7): material: found a rod on a ring"),
        (homogeneous(slab(4, 1, kind=2)), "surface 4 (global 7): found material type 2"),
        (homogeneous(slab(4, 1), slab(4, 2)), "surface 4 (global 7): found its material twice"),
        (homogeneous(slab(5, 1)), 'volume 1 (v1): found surface 5 in "surface_idx", but the volume has 5 surfaces'),
        (homogeneous(volume=3), 'found 3 for "volume_link", expected a whole number from 0 to 2'),
        (maps([good, good], lambda i, j: 1 - 2 * i * j), "surface 0 (global 0): material map, bin [1, 1]: found thick"),
        (maps([good, axis(2, (0, 2, 1))]), "surface 0 (global 0): axis 1: found the edge 1 after 2"),
        (huge, "found 1000000 x 1000000 bins, which pass the limit"),
        ({"surface_grids": {"grids": [{"volume_link": 1, "grid_data": [grid]}]}},
         'volume 1 (v1): bin 0: found surface 5 in "content"'),
    ]
    for number, (files, text) in enumerate(cases):
        refused(write_files(f"case{number}", geometry={"volumes": three_volumes()}, **files),
                f"case{number}/{next(iter(files))}.json: ", text)


@test
def broken_json_is_placed_on_its_line():
    path = Path(write_files(geometry={"volumes": three_volumes()}), "geometry.json")
    lines = path.read_text().splitlines()
    last_name = max(i for i, line in enumerate(lines) if '"name"' in line)
    for broken, text in (([*lines[:last_name], "oops", *lines[last_name:]], f':{last_name + 1}: found "oops"'),
                         ([*lines[:last_name], "]", *lines[last_name:]], f':{last_name + 1}: found "]"'),
                         ([*lines, "x"], f':{len(lines) + 1}: found "x"'),
                         (lines[:last_name], "is it cut off?"), ([], "is it cut off?")):
        path.write_text("\n".join(broken))
        refused("detector", "detector/geometry.json:", text)


@test
def a_folder_needs_exactly_one_geometry():
    Path("empty").mkdir()
    refused("empty", "empty: found no geometry")
    refused("missing", "missing: cannot open")
    refused(write_files("none", geometry=None), "found no surfaces")
    refused(write_files("odd", geometry={"volumes": three_volumes()}, materials=None), 'found the tag "materials"')
    write_files(geometry={"volumes": three_volumes()})
    Path("detector/copy.json").write_text(Path("detector/geometry.json").read_text())
    refused("detector", 'found two files tagged "geometry"', "copy.json")


def without(tree, *keys):
    if isinstance(tree, dict):
        return {key: without(value, *keys) for key, value in tree.items() if key not in keys}
    return [without(value, *keys) for value in tree] if isinstance(tree, list) else tree


@test
def written_files_say_what_detray_wrote():
    for name in ("toy", "telescope", "wire-chamber"):
        folder = data(f"data/detray/{name}")
        theirs = {file["header"]["common"]["tag"]: file["data"]
                  for file in (json.load(gzip.open(path)) for path in folder.iterdir())}
        ours = exported(folder)
        ignored = ("identifier", "acc_links", "volume_grid")
        assert without(ours["geometry"], *ignored) == without(theirs["geometry"], *ignored), name
        for files in (ours, theirs):
            for volume in files["homogeneous_material"]["volumes"]:
                for entry in volume.get("surface_material", []):
                    entry["material"]["params"][5:] = []
        assert without(ours["homogeneous_material"], "index_in_coll") == without(
            theirs["homogeneous_material"], "index_in_coll"), name
        kinds = [[(entry["volume_link"], entry["grid_data"][0]["grid_link"]["type"])
                  for entry in (files.get("surface_grids") or {"grids": []})["grids"]] for files in (ours, theirs)]
        assert kinds[0] == kinds[1], name


@test
def writing_what_was_written_changes_nothing():
    files = every_shape()
    files["material_maps"] = material_map(4, 0, [axis(2, (40, 90, 260)), axis(3, (-math.pi, math.pi), bounds=2)],
                                          lambda i, j: i + j)
    for source in ({"path": write_files(**files)}, {"builtin": "barrel"}, {"builtin": "telescope"}):
        first = exported(folder="first", **source)
        assert exported("first", folder="second") == first


@test
def a_written_grid_lists_each_sensor_wherever_it_is_hit():
    files = exported()
    volumes = files["geometry"]["volumes"]
    grids = {entry["volume_link"]: entry["grid_data"][0] for entry in files["surface_grids"]["grids"]}
    assert sorted(grids) == list(range(1, len(volumes)))
    first = [sum(len(volume["surfaces"]) for volume in volumes[:i]) for i in range(len(volumes))]
    rays = [((0, 0, 0), (math.cos(0.37 * i), math.sin(0.37 * i), math.sinh(i / 100 - 3.5))) for i in range(700)]
    hits = [row for rows in scan("exported", rays) for row in rows if row["type"] == SENSITIVE]
    assert len(hits) > 2500
    for hit in hits:
        grid, phi = grids[hit["volume"]], math.atan2(hit["y"], hit["x"])
        place = (math.hypot(hit["x"], hit["y"]), phi) if grid["grid_link"]["type"] == 3 else (phi, hit["z"])
        at = [min(max(int(a["bins"] * (value - a["edges"][0]) / (a["edges"][1] - a["edges"][0])), 0), a["bins"] - 1)
              for a, value in zip(grid["axes"], place)]
        content = next(entry["content"] for entry in grid["bins"] if entry["loc_index"] == at)
        assert hit["surface"] - first[int(hit["volume"])] in content and len(content) < 20, hit


main()
