#!/usr/bin/env python3
"""Surface lists and the built-in detectors."""
import math
import os
import sys

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from detectors import SENSITIVE, exported, near, output, scan, turned, validate
from tap import CONFIG, data, expect, main, read_csv, run, test, write_csv

PLACE = "cx,cy,cz,rot_xu,rot_xv,rot_xw,rot_yu,rot_yv,rot_yw,rot_zu,rot_zv,rot_zw"
ACTS = f"geometry_id,module_id,{PLACE},bounds_type," + ",".join(f"bound_param{i}" for i in range(7))
TRACKML = f"volume_id,layer_id,module_id,{PLACE},module_t,module_minhu,module_maxhu,module_hv,pitch_u,pitch_v"


def by_rows(rotation):
    return [rotation[3 * j + i] for i in range(3) for j in range(3)]


def acts_row(number, kind, *params, centre=(0, 0, 100), rotation=turned()):
    return (7 << 56 | number, number, *centre, *by_rows(rotation), kind, *params, *[-1] * (7 - len(params)))


def listed(header, rows, **settings):
    write_csv("surfaces.csv", header, rows)
    files = exported("surfaces.csv", **settings)
    (volume,) = files["geometry"]["volumes"]
    return volume["surfaces"], files["homogeneous_material"]["volumes"][0].get("surface_material")


def refused(*parts, **settings):
    settings = {f"detector.{key}": value for key, value in settings.items()}
    expect(run(CONFIG / "write-detray.yaml", settings=settings, status=1).stderr, *parts)


@test
def acts_bounds_become_masks_in_the_order_of_the_file():
    rows = [acts_row(0, 1, 900, 900, math.pi, 0), acts_row(5, 6, -8, -30, 8, 30), acts_row(4, 7, 5, 9, 20),
            acts_row(3, 3, 10, 50, 3.14159274, 0), acts_row(2, 3, 10, 50, 0.25, 1), acts_row(6, 1, 30, 40, math.pi, 0),
            acts_row(7, 5, 2, 60), acts_row(8, 11, 30, 60, -0.1, 0.2, 0.3, 4, 5), acts_row(9, 6, 0, 2, 10, 6)]
    surfaces, _ = listed(ACTS, rows, move_frames="true")
    assert [(s["source"] & 255, s["masks"][0]["shape"], s["masks"][0]["boundaries"]) for s in surfaces[:-3]] == [
        (5, 5, [8, 30]), (4, 7, [5, 9, 20, 0.025]), (3, 6, [10, 50]), (2, 0, [10, 50, -0.25, 0.25, 1, 0, 0]),
        (6, 2, [30, -40, 40]), (7, 9, [2, 60]), (8, 0, [30, 60, -0.1, 0.2, 0.3, 4, 5]), (9, 5, [5, 2])]
    assert surfaces[7]["transform"]["translation"] == [5, 4, 100]
    assert [s["type"] for s in surfaces] == [1] * 8 + [0] * 3
    validate("detector", "surfaces.csv")


@test
def trackml_rows_get_acts_ids_and_exact_rotations():
    rotation = turned(0.8, 0.3)
    rounded = [round(value, 5) for value in by_rows(rotation)]
    surfaces, _ = listed(TRACKML, [(7, 2, 1, 10, 20, -300, *rounded, 0.15, 8.4, 8.4, 36, 0.05, 0.05),
                                   (16, 4, 900, 0, 700, 0, *rounded, 0.35, 54, 64, 78, 0.12, 10)])
    assert [s["source"] for s in surfaces[:2]] == [7 << 56 | 2 << 36 | 1 << 8, 16 << 56 | 4 << 36 | 900 << 8]
    assert [s["masks"][0]["boundaries"] for s in surfaces[:2]] == [[8.4, 36], [54, 64, 78, 0.5 / 78]]
    found = surfaces[0]["transform"]["rotation"]
    near(found, rotation, 2e-5)
    near([sum(found[3 * i + k] * found[3 * j + k] for k in range(3)) for i in range(3) for j in range(3)],
         turned(), 1e-15)


@test
def a_list_takes_its_material_from_the_workflow():
    rows = [(volume, 2, 1, 0, 0, 50 * volume, *turned(), 0.15, 8, 8, 36, 1, 1) for volume in (7, 8, 9)]
    surfaces, material = listed(TRACKML, rows, thickness="250 um", material="[90, 450, 28, 14, 2]",
                                thickness_volumes="[8, 9]", thickness_values="[1.5, 0]",
                                tube_radii="[900]", tube_thicknesses="[0.8]")
    assert [(entry["surface_idx"], entry["thickness"]) for entry in material] == [(0, 0.25), (1, 1.5), (3, 0.8)]
    params = material[0]["material"]["params"]
    near([*params[:4], params[4] * 1.782662e-21], [90, 450, 28, 14, 2])
    assert material[2]["material"]["params"][3] == 4 and surfaces[3]["type"] == 2
    validate("detector", "exported")
    assert not output("findings")


@test
def a_tube_ends_at_its_half_length_or_with_the_detector():
    rows = [(7, 2, 1, 0, 0, 500, *turned(), 0.15, 8, 8, 36, 1, 1)]
    tubes = dict(tube_radii="[100, 200]", tube_thicknesses="[1, 1]")
    whole = listed(TRACKML, rows, **tubes)[0][2]["masks"][0]["boundaries"]
    surfaces, _ = listed(TRACKML, rows, tube_half_lengths="[40, 9000]", **tubes)
    assert [s["masks"][0]["boundaries"] for s in surfaces[1:3]] == [[100, -40, 40], whole] and whole[2] > 500


@test
def a_broken_list_is_refused():
    for row, text in ((acts_row(1, 9, 1, 2), "surfaces.csv:2: sensor 504403158265495553: found bounds_type 9"),
                      (acts_row(1, 1, 30, 40, 1, 0, 0.2, 0), "expected an angle above 0 and no bevel"),
                      (acts_row(1, 7, 5, 9, -20), "surface 0 (global 0, id 504403158265495553): mask 0"),
                      (acts_row(1, 6, -1, -1, 1, 1, rotation=[0] * 9), "from orthonormal"),
                      (acts_row(1, 6, -1, "wide", 1, 1), "surfaces.csv:2:"),
                      (acts_row(0, 6, -1, -1, 1, 1), "found no sensors")):
        write_csv("surfaces.csv", ACTS, [row])
        refused("surfaces.csv", text, path="surfaces.csv")


@test
def the_barrel_has_the_layers_asked_for_and_no_holes():
    shape = {"layer_radii": "[40, 90]", "disc_positions": "[260, 400]", "barrel_half_length": 200,
             "module_size": "[12, 45]", "tilt": -0.2, "beam_pipe_radius": 25}
    files = exported(**shape)
    assert [volume["name"] for volume in files["geometry"]["volumes"]] == [
        "beampipe_0", "barrel_1", "barrel_2", "endcap_3", "endcap_4", "endcap_5", "endcap_6"]
    ids = [s["source"] for v in files["geometry"]["volumes"] for s in v["surfaces"] if s["type"] == SENSITIVE]
    assert len(set(ids)) == len(ids) and {number >> 56 for number in ids} == {7, 8, 9}
    validate("detector", "exported")
    across = [((0, 0, 0.79 * i - 197), (math.cos(i), math.sin(i), 0)) for i in range(500)]
    for rows in scan("exported", across):
        assert {row["volume"] for row in rows if row["type"] == SENSITIVE} == {1, 2}
        near([rows[0]["path"]], [25])
    along = [(((40 + i / 10) * math.cos(i), (40 + i / 10) * math.sin(i), 210), (0, 0, 1)) for i in range(500)]
    for rows in scan("exported", along):
        assert {round(row["z"], -1) for row in rows if row["type"] == SENSITIVE} == {260, 400}


@test
def a_barrel_needs_no_discs_and_no_beam_pipe():
    files = exported(layer_radii="[50]", disc_positions="[]", beam_pipe_radius=0)
    assert [len(volume["surfaces"]) > 3 for volume in files["geometry"]["volumes"]] == [False, True]
    validate("detector", "exported")


@test
def the_telescope_has_the_planes_asked_for():
    exported(builtin="telescope", planes=4, plane_spacing="2 cm", plane_size="[10, 30]")
    validate("detector", "exported")
    inside, beside = scan("exported", [((4.9, 14.9, -5), (0, 0, 1)), ((5.1, 0, -5), (0, 0, 1))])
    near([row["z"] for row in inside if row["type"] == SENSITIVE], [0, 20, 40, 60])
    assert [row["type"] for row in beside] == [0]


@test
def impossible_settings_are_refused():
    refused("layer_radii", "the layer at 33 mm reaches in to", layer_radii="[32, 33]")
    refused("the beam pipe inside it", beam_pipe_radius=31)
    refused("disc_positions", "found a disc at 400 mm", disc_positions="[400]")
    refused("passes the limit of 1000000 surfaces", layer_radii="[50000]", module_size="[2, 2]")
    refused("tube_thicknesses", "one for each", tube_radii="[5]")
    refused("tube_half_lengths", "one for each", tube_radii="[5]", tube_thicknesses="[1]", tube_half_lengths="[9, 9]")
    refused("expected a detector's files", builtin="none")


@test
def fast_muons_cross_the_modules_that_they_hit(backend):
    particles = data("data/muons/event000000000-particles_initial.csv.gz")
    fast = {row["particle_id"] for row in read_csv(particles)
            if math.hypot(*(float(row[key]) for key in ("px", "py", "pz"))) > 10}
    hits = [(row["particle_id"], row["geometry_id"]) for row in read_csv(data("data/muons/event000000000-hits.csv.gz"))
            if row["particle_id"] in fast]
    run(CONFIG / "propagation.yaml", backend=backend,
        settings={"detector.path": data("data/muons/surfaces.csv.gz"), "events.path": particles})
    crossed = {(row["track_id"], row["geometry_id"]) for row in output("states")}
    found = sum(hit in crossed for hit in hits)
    print(f"# {found} of {len(hits)} hits of {len(fast)} muons")
    assert len(hits) > 5000 and found >= 0.995 * len(hits)


main()
