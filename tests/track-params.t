#!/usr/bin/env python3
"""Track parameters from the points of known helices."""
import math
import os
import random
import sys
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from plain_seeding import TESLA
from tap import expect, main, result, run, test


def estimate(backend, points, seeds=None, status=0, **settings):
    flat = [x for point in points for x in point]
    seeds = list(range(len(points))) if seeds is None else seeds
    Path("w.yaml").write_text(
        "version: 1\nsteps:\n"
        f"  events: {{plugin: given_seeds, points: {flat}, seeds: {seeds}}}\n"
        "  params: {plugin: track_params}\n"
        "  output: {plugin: csv_writer, collections: [params]}\n")
    done = run("w.yaml", backend=backend, status=status,
               settings={f"params.{name}": value for name, value in settings.items()})
    if status:
        return done.stderr
    return [{name: float(value) for name, value in row.items()} for row in result("params")]


def helix(start, phi, theta, qop, field, lengths=(0, 60, 130)):
    """Points along the solution of d(direction)/ds = q/p direction x field."""
    d = (math.sin(theta) * math.cos(phi), math.sin(theta) * math.sin(phi), math.cos(theta))
    strength = math.hypot(*field)
    b = [x / strength for x in field]
    along = sum(x * y for x, y in zip(d, b))
    side = [d[(i + 1) % 3] * b[(i + 2) % 3] - d[(i + 2) % 3] * b[(i + 1) % 3] for i in range(3)]
    k = qop * strength * TESLA
    return [[start[i] + along * b[i] * s + (d[i] - along * b[i]) * math.sin(k * s) / k
             + side[i] * (1 - math.cos(k * s)) / k for i in range(3)] for s in lengths]


@test
def a_helix_is_recovered_in_any_field(backend):
    rng = random.Random(1)
    for field in ([0, 0, 2], [0, 0, -3.8], [1, 1, 1]):
        tracks = [(rng.uniform(-3, 3), rng.uniform(0.4, 2.7),
                   rng.choice((-1, 1)) * rng.uniform(0.1, 5)) for _ in range(40)]
        points = [p for t in tracks for p in helix([rng.uniform(-40, 40)] * 3, *t, field)]
        rows = estimate(backend, points, b_field=field)
        assert len(rows) == len(tracks)
        for (phi, theta, qop), row in zip(tracks, rows):
            assert abs(row["phi"] - phi) < 1e-5 and abs(row["theta"] - theta) < 1e-5, row
            assert abs(row["qop"] - qop) < 1e-3 and row["rejected"] == 0, (qop, row)


@test
def the_covariance_follows_its_settings(backend):
    theta, qop = 0.7, -1.5
    points = helix((30, 0, 0), 0.2, theta, qop, (0, 0, 1.99724))
    custom = dict(initial_sigma_local0=0.2, initial_sigma_local1="3 cm", initial_sigma_phi=0.01,
                  initial_sigma_theta=0.05, initial_sigma_qop=0.3, initial_sigma_time=2,
                  initial_sigma_qopt=0.4, initial_sigma_pt_rel=0.15,
                  initial_inflation=[2, 3, 4, 5, 6, 7])
    degree2 = math.radians(1) ** 2
    for settings, (local0, local1, phi, polar, time), (constant, qopt, relative, inflation) in (
            ({}, (1, 1, degree2, degree2, 8987552), (0, 0.1, 0.1, 1)),
            (custom, (0.08, 2700, 4e-4, 0.0125, 28 * 89875.52), (0.3, 0.4, 0.15, 6))):
        (row,) = estimate(backend, points, **settings)
        var_qop = inflation * (constant ** 2 + (qopt * math.sin(theta)) ** 2
                               + (relative * qop) ** 2 + polar * (qop / math.tan(theta)) ** 2)
        for name, value in dict(var_local0=local0, var_local1=local1, var_phi=phi, var_theta=polar,
                                var_time=time, var_qop=var_qop, time=0, geometry_id=0).items():
            assert math.isclose(row[name], value, rel_tol=1e-3), (name, value, row)


@test
def degenerate_seeds_are_finite_or_flagged(backend):
    points = [(30, 40, 0), (60, 80, 50), (90, 120, 100), (30, 40, 70), (30, 40, 90)]
    seeds = [0, 1, 2, 0, 0, 2, 0, 1, 0, 1, 1, 1, 0, 3, 4, 0, 1, 1]
    line, *others = estimate(backend, points, seeds)
    assert line["rejected"] == 0 and abs(line["qop"]) < 1e-4
    assert abs(line["phi"] - math.atan2(4, 3)) < 1e-5 and abs(line["theta"] - math.pi / 4) < 1e-5
    for row in others:
        assert row.pop("rejected") == 2 and not any(row.values()), row
    for row in estimate(backend, points, seeds, b_field=[0, 0, 0]):
        assert row.pop("rejected") == 1 and not any(row.values()), row


@test
def a_seed_of_missing_points_is_refused(backend):
    message = estimate(backend, [(1, 2, 3)] * 3, [0, 1, 2, 0, 1, 3], status=1)
    expect(message, "a seed refers to a spacepoint that its event lacks", "row 1")


main()
