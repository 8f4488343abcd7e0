#!/usr/bin/env python3
"""Covariance transport and material, against differences and formulas."""
import math
import os
import random
import sys
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from plain_crossings import all_shapes
from tap import contents, main, result, test, write_csv
from transport import (LEFT_WORLD, MOMENTUM_LIMIT, MUON, RECTANGLE, STOPPED, STRAW, TUBE, by_track, direction, facing,
                       free_tracks, position, same_bytes_in_packs, sequence, surface, table, transport, tube, write_detector)

NAMES = ("l0", "l1", "phi", "theta", "qop", "t")
ELEMENTS = [(i, j) for i in range(6) for j in range(i + 1)]
ORIGIN = (0, 0, 0)
ELECTRON = 0.51099895069e-3


def propagate(backend, tracks, world=None, **parameters):
    transport("propagate", backend, world=world, tracks=tracks, **parameters)
    return by_track(table("states"))


def bound_tracks(starts):
    """Each start is a surface, six parameters and six variances."""
    write_csv("bound.csv", "surface," + ",".join(NAMES) + "," + ",".join(f"c{i}{i}" for i in range(6)),
              [(index, *values, *variances) for index, values, variances in starts])
    return "bound.csv"


def starts_on_each_shape(backend, world):
    rng = random.Random(3)
    free = [([rng.uniform(-100, 100) for _ in range(3)],
             direction(rng.uniform(-3, 3), rng.uniform(0.5, 2.6), rng.uniform(0.25, 1)), rng.choice((-1, 1)))
            for _ in range(60)]
    tracks = propagate(backend, free_tracks(free), world, precision="double", material="false")
    return [(int(rows[0]["surface"]), [rows[0][name] for name in NAMES])
            for rows in tracks.values() if len(rows) > 1]


def check_jacobians(backend, field, thickness=0, **parameters):
    """A huge variance of one parameter alone gives c_ij = J_ik J_jk, times it."""
    world = {**write_detector([all_shapes(thickness)]), **field}
    starts, deltas, huge = starts_on_each_shape(backend, world), (1e-4, 1e-4, 1e-5, 1e-5, 1e-4, 1), 1e6
    cases = [(index, [value + sign * deltas[k] * (i == k) for i, value in enumerate(values)],
              [huge * (i == k) for i in range(6)])
             for index, values in starts for k in range(6) for sign in (0, 1, -1)]
    exact = propagate(backend, bound_tracks(cases), world, precision="double",
                      step_tolerance=1e-7, **parameters)
    good = total = 0
    for tracks in (exact, propagate(backend, "bound.csv", world, **parameters)):
        for case in range(0, len(cases), 18):
            if any(sequence(exact[case + i]) != sequence(tracks[case]) for i in range(18)):
                continue
            for step in range(1, len(tracks[case])):
                columns = [[(exact[case + 3 * k + 1][step][name] - exact[case + 3 * k + 2][step][name])
                            / (2 * deltas[k]) for name in NAMES] for k in range(6)]
                # Each element is measured against what typical errors make of its row.
                typical = (1, 1, 0.01, 0.01, 0.1, 1)
                scale = [math.hypot(*(columns[k][i] * typical[k] for k in range(6))) for i in range(6)]
                total += 1
                good += all(abs(tracks[case + 3 * k][step][f"c{i}{j}"] / huge - columns[k][i] * columns[k][j])
                            * typical[k] ** 2 <= 2e-3 * scale[i] * scale[j]
                            for k in range(6) for i, j in ELEMENTS)
    print(f"# {good} of {total} states")
    assert total > 100 and good >= 0.99 * total


@test
def jacobians_match_differences_in_a_tilted_field(backend):
    check_jacobians(backend, {"field.bx": 1, "field.by": -0.5, "field.bz": 2})


@test
def jacobians_match_differences_on_straight_lines_backwards(backend):
    check_jacobians(backend, {}, stepper="line", direction="backward")


@test
def jacobians_match_differences_in_a_field_map(backend):
    axis = range(-400, 401, 100)
    Path("map.txt").write_text("".join(
        f"{x} {y} {z} {x * z / 1e5 + y / 500} {y * z / 1e5 + x / 500} {2 + z / 300 - x * y / 1e5}\n"
        for x in axis for y in axis for z in axis))
    check_jacobians(backend, {"field.path": "map.txt"})


@test
def jacobians_match_differences_with_energy_loss(backend):
    check_jacobians(backend, {}, thickness=4, particle="kaon")


def interaction(p, q, mass, path):
    """The new momentum, and the variances of q/p and of an angle, in silicon."""
    energy = math.hypot(p, mass)
    beta2, beta_gamma, ratio = (p / energy) ** 2, p / mass, ELECTRON / mass
    electrons, excitation = 14 * 2.329e-3 / 28.0855, 16e-9 * 14 ** 0.9
    transfer = 2 * ELECTRON * beta_gamma ** 2 / (1 + 2 * energy / mass * ratio + ratio ** 2)
    xi = 0.0307075 / 2 * electrons * path * q * q / beta2
    plasma = 28.816e-9 * math.sqrt(1000 * electrons)
    density = math.log(beta_gamma * plasma / excitation) - 0.5 if beta_gamma >= 10 else 0
    loss = 2 * xi * (math.log(2 * ELECTRON * beta_gamma ** 2 * transfer / excitation ** 2) / 2 - beta2 - density)
    sigma = 4 * xi / (2 * math.sqrt(2 * math.log(2))) * abs(q) / (math.sqrt(beta2) * p * p)
    y = path / 93.7 * q * q / beta2
    angle = (0.0175 * (1 + 0.125 * math.log10(10 * path / 93.7)) if mass == ELECTRON
             else 0.0136 * (1 + 0.038 * math.log(y))) / p * math.sqrt(y)
    return math.sqrt((energy - loss) ** 2 - mass ** 2), sigma ** 2, angle ** 2


def one_slab(thickness):
    world = write_detector([tube(500, 100) + [surface(RECTANGLE, (300, 300), (0, 0, 10), thickness=thickness)]])
    return {**world, "field.bz": 0, **{f"events.sigma_{name}": 0 for name in ("phi", "theta", "qop_relative")}}


@test
def material_acts_on_each_particle_as_the_formulas_say(backend):
    cases = [(p, q) for p in (0.4, 3, 200) for q in (-1, 2)]
    tracks = free_tracks([(ORIGIN, direction(1, 0.6, p), q) for p, q in cases + [(1, 0)]])
    for particle, mass in (("muon", MUON), ("electron", ELECTRON), ("pion", 0.13957039),
                           ("kaon", 0.493677), ("proton", 0.93827209)):
        states = propagate(backend, tracks, one_slab(2), particle=particle)
        for i, (p, q) in enumerate(cases):
            (row,), (after, var_qop, var_angle) = states[i], interaction(p, q, mass, 2 / math.cos(0.6))
            assert abs(q / row["qop"] - after) < 1e-3 * (p - after) + 3e-7 * p
            for name, value in (("c44", var_qop), ("c33", var_angle), ("c22", var_angle / math.sin(0.6) ** 2)):
                assert math.isclose(row[name], value, rel_tol=1e-4), (particle, name, row[name], value)
        (neutral,) = states[len(cases)]
        assert math.isclose(neutral["qop"], 1, rel_tol=1e-6) and neutral["c33"] == neutral["c44"] == 0


@test
def going_backwards_gains_the_energy(backend):
    tracks = free_tracks([((0, 0, 20), direction(1, 0.6), 1)])
    (row,) = propagate(backend, tracks, one_slab(2), direction="backward")[0]
    after, _, var_angle = interaction(1, 1, MUON, 2 / math.cos(0.6))
    assert math.isclose(1 / row["qop"] - 1, 1 - after, rel_tol=1e-3)
    assert row["path"] < 0 and math.isclose(row["c33"], var_angle, rel_tol=1e-4)


@test
def particles_stop_or_fall_below_the_momentum_limit(backend):
    tracks = free_tracks([(ORIGIN, (0, 0, p), 1) for p in (0.0205, 0.03, 0.105, 1)])
    for step in ("propagate", "material"):
        for limit, expected in ((0, [STOPPED, STOPPED, LEFT_WORLD, LEFT_WORLD]),
                                (0.1, [MOMENTUM_LIMIT] * 3 + [LEFT_WORLD])):
            world = {key: value for key, value in one_slab(20).items() if step == "propagate" or key != "field.bz"}
            transport(step, backend, world=world, tracks=tracks, min_momentum=limit)
            rows = table("summary" if step == "propagate" else "material")
            assert [row["status"] for row in rows] == expected
            # These tracks run along z, where the azimuth is undefined.
            rows += table("states") if step == "propagate" else []
            assert all(math.isfinite(value) for row in rows for value in row.values())


@test
def a_looper_loses_energy_at_each_crossing_until_it_stops(backend):
    world = write_detector([tube(500, 100) + [surface(TUBE, (40, -10, 10), thickness=2)]])
    (rows,) = propagate(backend, free_tracks([(ORIGIN, (0.06, 0, 0), 1)]), world).values()
    assert table("summary")[0]["status"] == STOPPED and len(rows) > 4
    assert all(b["qop"] > a["qop"] for a, b in zip(rows, rows[1:-1]))


@test
def the_ways_of_recording_agree(backend):
    world = {"events.count": 200}
    states = propagate(backend, None, world)
    expected = contents("out")
    propagate(backend, None, world, schedule="unsync")
    assert contents("out") == expected
    last = propagate(backend, None, world, record="final")
    assert all(last[i] == states[i][-1:] for i in range(200))
    bare = propagate(backend, None, world, covariance="false")
    assert "c00" not in result("states")[0]
    assert all(a.items() <= b.items() for i in range(200) for a, b in zip(bare[i], states[i], strict=True))
    steps = propagate(backend, None, world, record="steps", max_step=20)
    for i in range(200):
        assert any(row["surface"] == -1 for row in steps[i]) or steps[i][-1]["path"] < 200
        for a, b in zip((row for row in steps[i] if row["type"] > 0), states[i], strict=True):
            assert all(abs(a[f"c{j}{k}"] - b[f"c{j}{k}"]) <= 2e-3 * math.sqrt(b[f"c{j}{j}"] * b[f"c{k}{k}"])
                       for j, k in ELEMENTS)


@test
def packs_of_tracks_give_the_bytes_of_single_ones():
    rng = random.Random(5)
    starts = [([rng.uniform(-100, 100) for _ in range(3)],
               direction(rng.uniform(-3, 3), rng.uniform(0, 3.1), 10 ** rng.uniform(-2, 1)), rng.choice((-1, 0, 1)))
              for _ in range(150)]
    starts += [((0, 0, 1e5), (0, 0, 1), 1), (ORIGIN, (1e12, 0, 0), 1)]
    world = {**write_detector([all_shapes(3)]), "field.bx": 1, "field.by": -0.5, "field.bz": 2}
    tracks = free_tracks(starts)
    same_bytes_in_packs(world, tracks, min_momentum="12 MeV", max_steps=100)
    assert len({row["status"] for row in table("summary")}) >= 6
    for parameters in ({"record": "final"}, {"record": "steps", "max_step": 100}, {"direction": "backward"},
                       {"covariance": "false", "record": "final"}, {"material": "false", "sort": "false"},
                       {"stepper": "line"}, {"compat": "detray"}):
        same_bytes_in_packs(world, tracks, path_limit=1500, **parameters)
    bound = [(index, values, [1e-4] * 6) for index, values in starts_on_each_shape("cpu", world)]
    same_bytes_in_packs(world, bound_tracks(bound))


@test
def a_track_that_meets_no_stop_keeps_its_start(backend):
    tracks = free_tracks([((1, 2, 3), direction(1, 3), -1)])
    (row,) = propagate(backend, tracks, one_slab(1), record="final")[0]
    assert (row["surface"], row["path"], position(row)) == (-1, 0, (1, 2, 3))
    assert math.isclose(row["c00"], 0.02 ** 2, rel_tol=1e-6)


@test
def detray_compatibility_freezes_time(backend):
    world = {"events.count": 20, "events.p_max": 1}
    right, frozen = propagate(backend, None, world), propagate(backend, None, world, compat="detray")
    for a, b in ((right[i][-1], frozen[i][-1]) for i in range(20)):
        assert a["t"] > a["path"] and a["c55"] > 1 and (b["t"], b["c55"]) == (0, 1)
        assert a["qop"] == b["qop"] and a["c44"] > b["c44"]


@test
def a_scan_adds_up_slabs_and_rods(backend):
    wire = surface(STRAW, (5, 50), (0, 0.3, 40), facing((1, 0, 0)), thickness=0.5)
    missed = surface(STRAW, (5, 50), (0, 2, 60), facing((1, 0, 0)), thickness=0.5)
    slabs = [surface(RECTANGLE, (50, 50), (0, 0, z), thickness=t) for z, t in ((10, 1), (20, 0), (30, 2))]
    world = write_detector([tube(200, 100) + slabs + [wire, missed]])
    transport("material", backend, world=world, tracks=free_tracks([(ORIGIN, (3, 0, 4), 1), (ORIGIN, (0, 0, -1), 1)]))
    (sums, nothing), steps = table("material"), table("material_steps")
    assert sequence(steps) == [3, 5, 6, 7] and (sums["n_records"], nothing["n_records"], nothing["sX0"]) == (4, 0, 0)
    for row, path in zip(steps, (1.25, 2.5, 1, 0)):
        assert abs(row["path_in_material"] - path) < 1e-4
    for name, value in (("sX0", 4.75 / 93.7), ("sL0", 4.75 / 465.2), ("tX0", 4 / 93.7), ("tL0", 4 / 465.2),
                        ("eta", math.log(3))):
        assert math.isclose(sums[name], value, rel_tol=1e-4), name


main()
