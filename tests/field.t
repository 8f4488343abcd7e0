#!/usr/bin/env python3
"""The field provider, and the lookups that kernels call."""
import gzip
import math
import os
import random
import struct
import sys
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from detectors import near, output, write_rays
from tap import data, expect, main, read_csv, run, test

TESLA = 2.99792458e-4
WORKFLOW = """version: 1
steps:
  field: {plugin: field}
  events: {plugin: tracks, path: tracks.csv}
  probe: {plugin: field_probe}
  output: {plugin: csv_writer, collections: [probes]}
"""


def probe(places, backend="cpu", status=0, **settings):
    """For each place, the field in tesla and its gradient. Both precisions must agree."""
    Path("probe.yaml").write_text(WORKFLOW)
    write_rays([(place, (0, 0, 1)) for place in places])
    done = run("probe.yaml", backend=backend, status=status,
               settings={f"field.{key}": value for key, value in settings.items()})
    if status:
        return done.stderr
    single, full = ([float(row[key]) / TESLA for row in output("probes")] for key in ("single", "full"))
    for i in range(0, len(full), 12):
        near(single[i:i + 3], full[i:i + 3], 1e-5)
        near(single[i + 3:i + 12], full[i + 3:i + 12], 1e-6)
    return [full[i:i + 12] for i in range(0, len(full), 12)]


def trilinear(x, y, z):
    return [0.1 + x * z * 1e-5, y * 1e-3 - x * y * z * 1e-7, 2 + x * 1e-3 - y * z * 1e-5]


GRID = [(x, y, z) for x in (-100, 0, 100) for y in (-60, -20, 20, 60) for z in (-200, 300)]
PLACES = [(-73, 11, 250), (99, -59, -199), (1, 21, 3)]


def write_text(nodes, field, path="map.txt", separator=" "):
    lines = [separator.join(map(str, (*node, *field(*node)))) for node in nodes]
    Path(path).write_text("# a map\nx y z\n\n" + "\n".join(lines) + "\n")
    return path


def block(number, content):
    return struct.pack("<II", 0xC04F1EAB, number) + content + struct.pack("<II", 0xC04F1E70, number + 0x20000000)


def covfie(real="f", clamp=None):
    values = b"".join(struct.pack(f"<3{real}", *(b * TESLA for b in trilinear(*node))) for node in GRID)
    inner = block(0xAB020010, struct.pack("<3Q", 3, 4, 2) + block(
        0xAB010000, struct.pack("<IQ", struct.calcsize(real), len(GRID)) + values))
    if clamp:
        inner = block(0xAB020002, struct.pack("<6Q", *clamp) + inner)
    affine = struct.pack("<12f", 0.01, 0, 0, 1, 0, 0.025, 0, 1.5, 0, 0, 0.002, 0.4)
    return block(0xAB000000, block(0xAB020000, affine + inner))


@test
def a_constant_field_points_anywhere(backend):
    near(probe([(1, 2, 3)], backend)[0], [0, 0, 2] + [0] * 9)
    near(probe([(1, 2, 3)], backend, bx=1, by="-500 mT", bz=0.25, scale=2)[0], [2, -1, 0.5] + [0] * 9)


@test
def columns_with_a_header_go_by_name():
    Path("named.csv").write_text(",Bz,z,note,r,Br\n" + "".join(
        f"0,{2 + z / 100},{z},fine,{r},{r / 100}\n" for r in (0, 100) for z in (0, 200)))
    near(probe([(50, 0, 100)], "cpu", path="named.csv")[0][:3], [0.5, 0, 3], 1e-6)


@test
def lookups_match_covfie(backend):
    rows = read_csv(data("reference/detray/field_lookups.csv.gz"))
    for name in ("small.cvf", "small.txt"):
        found = probe([[row[key] for key in "xyz"] for row in rows], backend, path=data(f"data/field/{name}"))
        for row, values in zip(rows, found, strict=True):
            near(values[:3], [float(row[key]) / TESLA for key in ("bx", "by", "bz")], 1e-6)


@test
def every_form_of_a_map_gives_the_trilinear_field():
    shuffled = random.Random(1).sample(GRID, len(GRID))
    Path("single.cvf").write_bytes(covfie())
    Path("double.bin").write_bytes(gzip.compress(covfie("d", clamp=(0, 0, 0, 2, 3, 1))))
    write_text(GRID, trilinear, "german.csv", ";")
    Path("german.csv").write_text(Path("german.csv").read_text().replace(".", ","))
    for path in (write_text(shuffled, trilinear), write_text(GRID, trilinear, "map.csv", ", "), "german.csv",
                 "single.cvf", "double.bin"):
        for place, values in zip(PLACES, probe(PLACES, path=path)):
            near(values[:3], trilinear(*place), 1e-6)


@test
def beyond_a_map_the_field_is_that_at_its_edge(backend):
    found = probe([(-1e9, 11, 250), (500, 500, 500), (100, 60, 300)], backend, path=write_text(GRID, trilinear))
    near(found[0][:3], trilinear(-100, 11, 250), 1e-6)
    near(found[0][3::3], [0, 0, 0])
    near(found[1], trilinear(100, 60, 300) + [0] * 9, 1e-6)
    near(found[2][:3], trilinear(100, 60, 300), 1e-6)


@test
def a_covfie_clamp_and_constant_are_obeyed():
    Path("map.cvf").write_bytes(covfie(clamp=(0, 1, 0, 1, 3, 1)))
    near(probe([(50, -50, 0)], path="map.cvf")[0][:3], trilinear(0, -20, 0), 1e-6)
    Path("map.cvf").write_bytes(block(0xAB000000, block(0xAB010001, struct.pack("<3f", TESLA, 0, -2 * TESLA))))
    near(probe([(50, -50, 0)], path="map.cvf")[0][:3], [1, 0, -2], 1e-6)


def cylindrical(r, z):
    return [r * z * 1e-5, 2 - r * 1e-3]


@test
def mirroring_follows_a_solenoids_symmetry():
    places = [(x, y, z) for x in (-30, 30) for y in (-40, 40) for z in (-70, 70)]
    quadrant = write_text([(r, z) for r in (0, 60, 120) for z in (0, 50, 100)], cylindrical, "rz.txt")
    octant = write_text([(x, y, z) for x in (0, 50) for y in (0, 50) for z in (0, 50, 100)],
                        lambda x, y, z: [x * z * 1e-5, y * z * 1e-5, 1.95])
    for path in (quadrant, octant):
        for (x, y, z), values in zip(places, probe(places, path=path, mirror="true")):
            near(values[:3], [x * z * 1e-5, y * z * 1e-5, 1.95], 1e-6)


@test
def gradients_match_finite_differences(backend):
    rz = write_text([(r, z) for r in (0, 60, 120) for z in (-300, 0, 300)],
                    lambda r, z: [r * r * (z + 400) * 1e-7, 2 - r * z * 1e-5], "rz.txt")
    step = 1e-3
    for path in (write_text(GRID, trilinear), rz):
        places = [[value + sign * step * (i == j) for i, value in enumerate(place)]
                  for place in PLACES for j, sign in [(0, 0)] + [(j, sign) for j in range(3) for sign in (1, -1)]]
        found = probe(places, backend, path=path)
        for at in range(0, len(found), 7):
            differences = [(found[at + 1 + 2 * j][i] - found[at + 2 + 2 * j][i]) / (2 * step)
                           for i in range(3) for j in range(3)]
            near(found[at][3:], differences, 1e-9)


def biot_savart(place, radius, length, rings=400, pieces=120):
    x, y, z = place
    total = [0, 0, 0]
    for ring in range(rings):
        dz = z - length * ((ring + 0.5) / rings - 0.5)
        for piece in range(pieces):
            c, s = math.cos(2 * math.pi * piece / pieces), math.sin(2 * math.pi * piece / pieces)
            dx, dy = x - radius * c, y - radius * s
            cube = math.hypot(dx, dy, dz) ** 3
            total = [total[0] + c * dz / cube, total[1] + s * dz / cube, total[2] - (s * dy + c * dx) / cube]
    return total


@test
def a_solenoid_follows_biot_and_savart():
    places = [(0, 0, 0), (0, 0, 2903), (300, -400, 1004), (-803, 100, -2750), (1500, 900, 2000), (0, 701, 4007)]
    scale = 2 / biot_savart(places[0], 1200, 5800)[2]
    found = probe(places[1:] + [(0, 0, 0.01)], solenoid_radius="1.2 m", solenoid_length="5.8 m")
    near(found.pop()[:3], [0, 0, 2], 1e-6)
    for place, values in zip(places[1:], found):
        near(values[:3], [scale * b for b in biot_savart(place, 1200, 5800)], 1e-4)
    for centre, tolerance in ([0, 0, -150], 1e-4), ([100, -50, 30], 2e-3):
        moved = probe([[a + b for a, b in zip(place, centre)] for place in places[1:]], solenoid_radius="1.2 m",
                      solenoid_length="5.8 m", solenoid_reach=1, solenoid_centre=centre)
        for values, centred in zip(moved, found):
            near(values[:3], centred[:3], tolerance)


@test
def a_broken_map_is_refused():
    def refused(content, *parts, **settings):
        Path("map").write_bytes(content if isinstance(content, bytes) else content.encode())
        expect(probe(PLACES, status=1, path="map", **settings), *parts)
    lines = Path(write_text(GRID, trilinear)).read_text().splitlines(keepends=True)
    refused("".join(lines[:-1]), "map: found 23 nodes on 3 x 4 x 2 coordinates, expected a complete grid")
    refused("".join(lines[:-1] + lines[3:4]), "map:27: found a node that an earlier line has already")
    refused("".join(lines).replace("\n0 ", "\n30 "), "map:12: found the coordinate 30, expected even steps of 100")
    refused("".join(lines[:5]) + "1 2 3 4 nan 6\n", 'map:6: found "nan", expected a finite number')
    refused("".join(lines[:5]) + "1 2 3 4\n", "map:6: found 4 numbers, expected 6 as before")
    refused("no numbers\n", "found no nodes")
    refused("".join(lines), "nothing to mirror", mirror="true")
    good = covfie()
    for length in (6, 40, 100, 200, len(good) - 1):
        refused(good[:length], "map: ", "found")
    refused(good[:12] + b"\x07" + good[13:], "byte 8: found C04F1EAB AB020007, expected an affine map")
    refused(good[:116] + struct.pack("<f", math.inf) + good[120:], "byte 116: found inf")
    refused(good[:72] + struct.pack("<Q", 2**60) + good[80:], "found 24 nodes")
    expect(probe(PLACES, status=1, solenoid_radius=5), "needs both")


main()
