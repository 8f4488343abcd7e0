#!/usr/bin/env python3
"""Field maps as groups publish them, and the maps and settings that are refused."""
import os
import struct
import sys
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from detectors import near, output, write_rays
from tap import CONFIG, expect, main, run, test

TESLA = 2.99792458e-4
PROBE = """version: 1
steps:
  field: {plugin: field, path: map}
  events: {plugin: tracks, path: tracks.csv}
  probe: {plugin: field_probe}
  output: {plugin: csv_writer, collections: [probes]}
"""
PLACES = [(30, -40, 70), (-3, 4, -130), (60, 0, -5)]


def probe(status=0, **settings):
    Path("probe.yaml").write_text(PROBE)
    write_rays([(place, (0, 0, 1)) for place in PLACES])
    done = run("probe.yaml", status=status, settings={f"field.{key}": value for key, value in settings.items()})
    if status:
        return done.stderr
    values = [float(row["full"]) / TESLA for row in output("probes")]
    return [b for i in range(0, len(values), 12) for b in values[i:i + 3]]


def solenoid(x, y, z):
    return [x * z * 1e-5, y * z * 1e-5, 2]


def dipole(x, y, z):
    return [x * y * 1e-5, 1.5, z * y * 1e-5]


def assert_field(field=solenoid, **settings):
    near(probe(**settings), [b for place in PLACES for b in field(*place)], 1e-6)


def write_rz(header, order="r z br bz", mm=1, tesla=1, radii=(0, 50, 100), heights=(-200, 0, 200), separator=" "):
    nodes = [dict(r=r * mm, z=z * mm, m=z / 1000, br=r * z * 1e-5 * tesla, bz=2 * tesla, n=7)
             for r in radii for z in heights]
    Path("map").write_text(header + "\n" + "".join(
        separator.join(str(node[name]) for name in order.split()) + "\n" for node in nodes))


def write_xyz(header, field, xs, ys, zs, mm=1, tesla=1):
    Path("map").write_text(header + "\n" + "".join(
        " ".join(map(str, [x * mm, y * mm, z * mm, *(b * tesla for b in field(x, y, z))])) + "\n"
        for x in xs for y in ys for z in zs))


@test
def stated_units_are_converted():
    for header in ("r/cm z/cm Br/kG Bz/kG", "r z Br Bz\n[cm] [cm] [kG] [kG]", "R Z BR BZ\ncm cm kG kG",
                   "# r_cm z_cm B_r_kG B_z_kG", "# r z Br Bz (cm, kG)", "# units: cm, kilogauss", "# cm and kG",
                   "% r z [cm] Br Bz [kG]", "# lengths in cm\n# field in kG\nr z Br Bz", "r cm z cm Br kG Bz kG"):
        write_rz(header, mm=0.1, tesla=10)
        assert_field()
    for header in ("r (cm),z (cm),Br (kG),Bz (kG)", "# in cm and kG\nr,z,Br,Bz", "r,z,Br,Bz\ncm,cm,kG,kG"):
        write_rz(header, mm=0.1, tesla=10, separator=",")
        assert_field()
    write_rz("r z Br Bz\nmm m G G", "r m br bz", tesla=1e4)
    assert_field()
    write_rz("A coil of 20 kG and 5.8 m, on a 5 cm grid, by G. Smith\n# 1 x 1 cm")
    assert_field()


@test
def parameters_give_the_units_that_a_map_does_not():
    write_rz("", mm=0.001, tesla=1e4)
    assert_field(length_unit="m", field_unit="gauss")
    write_rz("", tesla=TESLA)
    expect(probe(1), "map: found a field of 0.0006 T at most", "field_unit")
    assert_field(field_unit="GeV/(e mm)")
    write_rz("# step in mm, lengths in cm", mm=0.1)
    expect(probe(1), "map:1: found the units mm and cm", "length_unit")
    assert_field(length_unit="cm")
    write_rz("r/cm z/cm Br Bz", mm=0.1)
    expect(probe(1, length_unit="m"), "map:1: found the unit cm, but length_unit names another")
    expect(probe(1, field_unit="cm"), "field_unit: found the unit cm")
    write_rz("r/inch z/inch Br Bz")
    expect(probe(1), "map:1: found the unknown unit inch")


@test
def columns_go_by_their_names():
    for header, order in (("r z B_z B_r", "r z bz br"), ("# columns: z rho Bz Brho", "z r bz br"),
                          ("% z r mf.Bz (T) mf.Br (T) mf.normB (T)", "z r bz br n"), ("id r z Bz Br", "n r z bz br"),
                          ("# column 1: z\n# column 2: r\n# column 3: Bz [T]\n# column 4: Br [T]", "z r bz br")):
        write_rz(header, order)
        assert_field()
    write_rz("x y z Bx By Bz", "r z br")
    expect(probe(1), "map:1: found a header of 6 columns above lines of 3 numbers")


@test
def a_header_may_give_the_size_and_a_column_on_each_line():
    names = "".join(f" {i + 1} {name}\n" for i, name in enumerate("X(cm) Y(cm) Z(cm) BX(G) BY(G) BZ(G)".split()))
    for size, end in (("\n3 2 2\n", " 0 End of Header. Data follows"), ("3 2 2 2\n", " 0")):
        write_xyz(size + names + end, dipole, (-100, 0, 100), (-50, 50), (-200, 200), 0.1, 1e4)
        assert_field(dipole)
    write_xyz("3 2 2\n" + names + " 0", dipole, (-100, 0), (-50, 50), (-200, 200), 0.1, 1e4)
    expect(probe(1), "found 8 nodes, expected the 12 of its header")


@test
def half_maps_may_have_their_nodes_at_cell_middles():
    for heights in ((50, 150), (-150, -50), (-200, -100, 0)):
        write_rz("", radii=(25, 75), heights=heights)
        assert_field(mirror="true")
    for field in (solenoid, dipole):
        write_xyz("", field, (0, 70), (20, 60), (50, 150))
        assert_field(field, mirror="true")


def block(number, content):
    return struct.pack("<II", 0xC04F1EAB, number) + content + struct.pack("<II", 0xC04F1E70, number + 0x20000000)


def write_covfie(axes, nodes, real="f", clamp="", mm=1, tesla=TESLA):
    count = len(axes)
    inner = block(0xAB020010, struct.pack(f"<{count}Q", *map(len, axes)) + block(0xAB010000, struct.pack(
        f"<IQ{count * len(nodes)}{real}", struct.calcsize(real), len(nodes), *(b * tesla for n in nodes for b in n))))
    if clamp:
        inner = block(0xAB020002, struct.pack(f"<{2 * count}{clamp}", *[0] * count, *(len(a) - 1 for a in axes)) + inner)
    affine = [value / (a[1] - a[0]) for i, a in enumerate(axes) for value in (*((i == j) / mm for j in range(count)), -a[0])]
    Path("map").write_bytes(block(0xAB000000, block(0xAB020000, struct.pack(f"<{len(affine)}{real}", *affine) + inner)))


@test
def covfie_maps_come_in_r_and_z_and_in_double():
    rz, xyz = [(0, 50, 100), (-200, 200)], [(-100, 0, 100), (-50, 50), (-200, 200)]
    planar = [solenoid(r, 0, z)[::2] for r in rz[0] for z in rz[1]]
    for real, clamp in (("f", ""), ("f", "Q"), ("f", "f"), ("d", ""), ("d", "Q"), ("d", "d")):
        write_covfie(rz, planar, real, clamp)
        assert_field()
        write_covfie(xyz, [solenoid(x, y, z) for x in xyz[0] for y in xyz[1] for z in xyz[2]], real, clamp)
        assert_field()
    write_covfie([rz[0], (0, 200)], [solenoid(r, 0, z)[::2] for r in rz[0] for z in (0, 200)])
    assert_field(mirror="true")
    write_covfie(rz, planar, mm=0.1, tesla=1)
    expect(probe(1), "map: found a field of 6671 T", "field_unit")
    assert_field(length_unit="cm", field_unit="T")


def navigate(workflow=CONFIG / "navigation.yaml", status=0, **settings):
    return run(workflow, status=status, settings={"events.count": 1, **{
        f"field.{key}": value for key, value in settings.items()}}).stderr


@test
def a_map_has_to_cover_the_detector():
    for radius, half_length in ((100, 200), (10, 2000), (1000, 10)):
        write_rz("", radii=(0, radius), heights=(-half_length, half_length))
        expect(navigate(status=1, path="map"), "map: found a map that covers", "length_unit")
    navigate(path="map", partial="true")
    write_rz("", radii=(0, 100), heights=(-200, 200))
    navigate(path="map", length_unit="cm")
    write_rz("", radii=(0, 200), heights=(0, 2000))
    expect(navigate(status=1, path="map"), "ends at z = 0", "mirror")
    navigate(path="map", mirror="true")
    write_xyz("", dipole, (-100, 100), (-20, 20), (-1500, 1500))
    navigate(path="map")


@test
def settings_without_effect_are_refused():
    write_rz("", radii=(0, 200), heights=(-2000, 2000))
    for idle in ("bz", "bx", "solenoid_reach"):
        expect(navigate(status=1, path="map", **{idle: 1}), f"found '{idle}', which has no effect beside 'path'")
    expect(probe(1, bz=3), "found 'bz', which has no effect")
    expect(navigate(status=1, mirror="true"), "found 'mirror', which has no effect")
    expect(navigate(status=1, solenoid_centre=[0, 0, 5]), "found 'solenoid_centre', which has no effect")
    expect(navigate(status=1, scale=900), "found a field of 1800 T")


main()
