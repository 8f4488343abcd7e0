#!/usr/bin/env python3
"""Spacepoints and their covariances on cylinders, discs and stereo strips, against simulated hits."""
import math
import os
import statistics
import sys
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from muons import dotted
from tap import contents, main, result, run, test, write_csv

WORKFLOW = """version: 1
steps:
  detector: {plugin: detector, path: surfaces.csv, thickness: 0}
  field: {plugin: field, bz: 0}
  events: {plugin: generator, count: 1, particles: 1500, vertex_sigma: [0, 0, 0]}
  simulate: {plugin: simulate}
  measurements: {plugin: measurements}
  points: {plugin: spacepoints}
  output: {plugin: csv_writer, collections: [spacepoints, spacepoint_errors, truth, hit_ids], all_blocks: true}
"""
COLUMNS = ("geometry_id,module_id,cx,cy,cz,rot_xu,rot_yu,rot_zu,rot_xv,rot_yv,rot_zv,rot_xw,rot_yw,rot_zw,"
           "bounds_type,bound_param0,bound_param1,bound_param2,bound_param3,bound_param4")
UPRIGHT = (1, 0, 0, 0, 1, 0, 0, 0, 1)
STRIPS = dict(detector__pitch=[0.08, 1000], points__strip_slope=0, events__eta_min=-0.3, events__eta_max=0.3)


def points_of(backend, surfaces, *arguments, **settings):
    """Each point with its errors, and the true hits of its one or two measurements."""
    write_csv("surfaces.csv", COLUMNS, [(1 << 56 | 2 << 36 | i << 8, i, *row) for i, row in enumerate(surfaces, 1)])
    Path("w.yaml").write_text(WORKFLOW)
    run("w.yaml", *arguments, backend=backend, settings=dotted(settings))
    truth = {row["hit_id"]: row for row in result("truth")}
    hits = {str(i): truth[row["hit_id"]] for i, row in enumerate(result("hit_ids"))}
    return [(point, errors, hits[point["measurement"]], hits.get(errors["partner"]))
            for point, errors in zip(result("spacepoints"), result("spacepoint_errors"), strict=True)]


def variance_along(errors, axis):
    return sum(a * b * float(errors[f"var_{i}" if i == j else f"cov_{min(i, j)}{max(i, j)}"])
               for i, a in zip("xyz", axis) for j, b in zip("xyz", axis))


def assert_unit_pulls(points, axes_at):
    pulls = []
    for point, errors, hit, _ in points:
        x, y, z = (float(point[key]) for key in "xyz")
        c, s = x / math.hypot(x, y), y / math.hypot(x, y)
        miss = x - float(hit["tx"]), y - float(hit["ty"]), z - float(hit["tz"])
        assert math.isclose(float(point["var_r"]), variance_along(errors, (c, s, 0)), rel_tol=1e-3, abs_tol=1e-8)
        assert math.isclose(float(point["var_z"]), float(errors["var_z"]), rel_tol=1e-5)
        pulls.append([sum(a * b for a, b in zip(axis, miss)) / math.sqrt(variance_along(errors, axis))
                      for axis in axes_at(c, s)])
    assert len(pulls) > 500
    for values in zip(*pulls):
        assert abs(statistics.fmean(values)) < 0.12 and abs(statistics.pstdev(values) - 1) < 0.1


def stave(phi, radius, stereo):
    c, s, along, across = math.cos(phi), math.sin(phi), math.cos(stereo), math.sin(stereo)
    return (radius * c, radius * s, 0, -s * along, c * along, across, s * across, -c * across, along, c, s, 0,
            6, -30, -100, 30, 100, 0)


def staves(*sides):
    return [stave(2 * math.pi * i / 24, radius, stereo) for i in range(24) for radius, stereo in sides]


@test
def pixels_on_a_cylinder(backend):
    points = points_of(backend, [(0, 0, 0, *UPRIGHT, 1, 60, 900, math.pi, 0, 0)], detector__pitch=[0.02, 0.2])
    assert len(points) == 1500
    assert_unit_pulls(points, lambda c, s: [(-s, c, 0), (0, 0, 1)])


@test
def pixels_on_a_disc(backend):
    points = points_of(backend, [(0, 0, 200, *UPRIGHT, 3, 20, 250, math.pi, 0, 0)], detector__pitch=[0.02, 0.2],
                       events__eta_min=1, events__eta_max=2.5)
    assert len(points) == 1500
    assert_unit_pulls(points, lambda c, s: [(-s, c, 0), (c, s, 0)])


@test
def stereo_strips_cross_where_the_track_passed(backend):
    for gap in [0, 5]:
        points = points_of(backend, staves((300, 0.02), (300 + gap, -0.02)), events__particles=900, **STRIPS)
        true = [point for point in points if point[2]["particle_id"] == point[3]["particle_id"]]
        hits = [hit["particle_id"] for hit in result("truth")]
        assert len(true) == len({point[2]["particle_id"] for point in true}) == len(hits) - len(set(hits))
        assert len(true) < len(points) < 5 * len(true)
        assert all(int(front["geometry_id"]) + 256 == int(back["geometry_id"]) for _, _, front, back in points)
        assert_unit_pulls(true, lambda c, s: [(-s, c, 0), (0, 0, 1)])
        starts = {}
        for i, (point, *_) in enumerate(points):
            starts.setdefault(point["geometry_id"], str(i))
        assert {row["module_id"]: row["first_hit"] for row in result("spacepoints.modules")} == starts
    first = contents("out")
    points_of(backend, staves((300, 0.02), (305, -0.02)), "--force-replay", events__particles=900, **STRIPS)
    assert contents("out") == first


@test
def strips_that_are_parallel_or_far_apart_give_no_points(backend):
    for sides, settings in [([(300, 0.02), (305, 0.02)], {}), ([(300, 0.02), (320, -0.02)], {}),
                            ([(300, 0.02), (305, -0.02)], dict(points__rules="traccc"))]:
        assert points_of(backend, staves(*sides), events__particles=100, **STRIPS, **settings) == []


main()
