#!/usr/bin/env python3
"""The seeding on made-up events, against a brute-force search."""
import json
import math
import os
import random
import re
import sys
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from plain_seeding import Seeder
from seed_events import SEEDING, at, busy_event, run_seeding, track, triple, triples, write_events
from tap import contents, expect, main, result, run, sagitta, test

# Between them these change every parameter.
SETTINGS = [
    {},
    dict(z_min=-310, z_max=420, cot_theta_max=2.1, neighbor_scope=[0, 2], delta_z_max=90,
         collision_region_min=-60, collision_region_max=170, beam_pos=[1.8, -2.4], r_max=170,
         max_seeds_per_middle=1),
    dict(min_pt=0.25, impact_max=25, delta_r_min=5, delta_r_max=210, sigma_scattering=6,
         max_pt_scattering=1.5, rad_length_per_seed=0.1, max_seeds_per_middle=40,
         compat_seed_limit=5, delta_inv_helix_diameter=2e-4, filter_delta_r_min=21,
         compat_seed_weight=7, seed_min_weight=203, sp_b_min_radius=60),
    dict(b_field_in_z=-1, min_pt=0.4, phi_bin_deflection_coverage=9, neighbor_scope=[11, 7],
         phi_min=-3.05, phi_max=3.1, impact_max=3, impact_weight_factor=-20, delta_r_min=0,
         good_sp_b_min_radius=70, good_sp_b_weight_increase=90, good_sp_b_min_weight=280,
         good_sp_t_max_radius=130, good_sp_t_weight_increase=-15, filter_delta_r_min=0),
    dict(neighbor_scope=[0, 0], compat_seed_limit=0, max_pt_scattering=0.3, cot_theta_max=6,
         max_seeds_per_middle=12, collision_region_min=20, collision_region_max=900),
    dict(phi_bin_deflection_coverage=0.02, compat_seed_limit=1, impact_weight_factor=0),
]


def assert_same_seeds(rows, expected):
    """Single precision may swap triplets that weigh almost the same."""
    found = {triple(row): row for row in rows}
    wanted = {seed[:3]: seed for seed in expected}
    assert len(found) == len(rows)
    assert found.keys() == wanted.keys(), sorted(found.keys() ^ wanted.keys())
    for key, seed in wanted.items():
        assert abs(float(found[key]["weight"]) - seed[3]) < 0.02, (found[key], seed)
        assert abs(float(found[key]["z_vertex"]) - seed[4]) < 0.01, (found[key], seed)
    order = [(int(row["middle"]), -float(row["weight"])) for row in rows]
    assert order == sorted(order)


def assert_like_brute_force(backend, events, settings, least):
    write_events(events)
    run_seeding(backend, seeds=settings)
    for number, points in enumerate(events):
        expected = Seeder(points, **settings).seeds()
        assert len(expected) >= least, (settings, number, len(expected))
        assert_same_seeds(result("seeds", number), expected)


def fan(rng, bottoms, tops, spread):
    """One middle, with partners that all point roughly the same way."""
    def near(r):
        return at(r, 0.3 + rng.uniform(-1e-3, 1e-3), r + rng.uniform(-spread, spread))
    return ([near(rng.uniform(40, 55)) for _ in range(bottoms)] + [at(80, 0.3, 80)]
            + [near(rng.uniform(141, 159)) for _ in range(tops)])


@test
def varied_settings_give_the_seeds_of_a_brute_force_search(backend):
    rng = random.Random(1)
    for settings in SETTINGS:
        events = [busy_event(rng, 70, (2.9, 3.4)), busy_event(rng, 60, (2.9, 3.4), variances=True),
                  busy_event(rng, 80)]
        assert_like_brute_force(backend, events, settings, least=10)


@test
def a_middle_may_have_any_number_of_tops_and_triplets(backend):
    rng = random.Random(2)
    events = [fan(rng, 40, tops, spread)
              for tops, spread in ((33, 0.1), (100, 0.1), (128, 3), (129, 3), (2300, 30))]
    events.append([(*point, 0.25, 0.5) for point in fan(rng, 5, 200, 3)])
    assert_like_brute_force(backend, events, {}, least=5)
    assert_like_brute_force(backend, events, dict(max_seeds_per_middle=70, compat_seed_limit=3),
                            least=50)


@test
def output_is_the_same_however_the_job_is_run(backend):
    rng = random.Random(3)
    write_events([busy_event(rng, 500, (0, 0.4), variances=n == 2) if n % 3 != 1
                  else fan(rng, 20, 700 * n, 20) for n in range(6)])
    run_seeding(backend, "--threads", 1, "--streams", 1, "--batch", 1)
    first = contents("out")
    assert len(result("seeds")) > 1000
    for flags in (["--threads", 5, "--streams", 3, "--batch", 2], ["--batch", 6, "--force-replay"]):
        run_seeding(backend, *flags)
        assert contents("out") == first, flags
    for level in "01" if backend == "cpu" else "":
        run_seeding(backend, env={"SAGITTA_CPU_LEVEL": level})
        assert contents("out") == first, level


@test
def small_events_after_a_full_one_hold_nothing_stale(backend):
    rng = random.Random(4)
    full = busy_event(rng, 300)
    small = [[], [at(72, 1, 5)], [at(72, n / 100, n) for n in range(200)], [(0, 0, 0)] * 3,
             [at(300, 1, 0), at(30, 1, 3000), (3e38, -3e38, 0)], track([32, 72, 116])]
    write_events([event for points in small for event in (full, points)])
    for batch in (1, 5):
        run_seeding(backend, "--streams", 1, "--batch", batch)
        assert [triples(n) for n in range(1, 12, 2)] == [[]] * 5 + [[(0, 1, 2)]]
        assert triples(0) and all(triples(n) == triples(0) for n in range(0, 12, 2))
    write_events([[]])
    run_seeding(backend)
    assert result("seeds") == result("params") == []


@test
def equal_weights_beyond_the_cap_give_the_same_bytes_100_times(backend):
    bottom, middle, top = track([50, 90, 130])
    write_events([[bottom] * 9 + [middle] + [top] * 9] * 100)
    run_seeding(backend, "--streams", 4, "--batch", 7)
    assert triples() == [(8, 9, top) for top in range(18, 13, -1)]
    files = contents("out")
    assert len(files) == 200 and len(set(files.values())) == 2


@test
def a_track_across_the_seam_in_phi_gives_one_seed(backend):
    write_events([[at(32, math.pi - 0.002, 16), (-72, y, 36), at(116, 0.002 - math.pi, 58)]
                  for y in (0.0, -0.0)])
    for coverage, bins in ((1, 78), (0.02, 2), (0.01, 1)):
        settings = dict(phi_bin_deflection_coverage=coverage)
        assert Seeder([], **settings).n_phi == bins
        run_seeding(backend, seeds=settings)
        assert triples(0) == triples(1) == [(0, 1, 2)], bins


@test
def collinear_and_repeated_points_and_no_field_give_finite_numbers(backend):
    line = [(32, 0, 16), (72, 0, 36), (116, 0, 58)]
    write_events([line, line + line[1:2], [line[1]] * 3, track([32, 72, 116])])
    for field in (1.99724, 0):
        run_seeding(backend, seeds=dict(b_field_in_z=field), params=dict(b_field=[0, 0, field]))
        assert [triples(n) for n in range(4)] == [
            [(0, 1, 2)], [(0, 1, 2), (0, 3, 2)], [], [(0, 1, 2)] if field else []]
        for row in result("seeds", 1) + result("params", 1):
            assert all(math.isfinite(float(value)) for value in row.values()), row
        (row,) = result("params")
        assert (float(row["qop"]), row["rejected"]) == (0, "0" if field else "1")


@test
def the_field_step_counts_unless_a_step_has_its_own(backend):
    write_events([busy_event(random.Random(5), 200)])

    def outcome(workflow=SEEDING, **settings):
        run(workflow, backend=backend,
            settings={"events.path": "events", **{k.replace("__", "."): v for k, v in settings.items()}})
        return result("seeds"), result("params")

    shipped, strong = outcome(), outcome(field__bz=-4)
    assert len(shipped[0]) > 100 and strong[0] != shipped[0]
    assert outcome(seeds__b_field_in_z="4 T", params__b_field=[0, 0, -4]) == strong
    assert outcome(field__bz=2, field__scale=-2) == strong
    assert outcome(field__bz=-4, seeds__b_field_in_z=1.99724, params__b_field=[0, 0, 1.99724]) == shipped
    assert outcome(field__bx=1, field__by=-2) == outcome(params__b_field=[1, -2, 1.99724]) != shipped
    Path("map.txt").write_text("".join(f"{r} {z} 0 {-4 + r / 100 + abs(z) / 100}\n"
                                       for r in (0, 256) for z in (-256, 0, 256)))
    assert outcome(field__path="map.txt")[0] == strong[0]
    Path("bare.yaml").write_text(re.sub(r"  field:.*\n", "", SEEDING.read_text()))
    assert outcome("bare.yaml") == shipped


@test
def a_field_that_the_settings_cannot_serve_is_refused():
    write_events([[]])
    for setting, message in (("field.bz=0", "0 T along z"), ("field.bz=20", "in a field of 20 T")):
        done = sagitta("check", SEEDING, "--set", "events.path=events", "--set", setting, status=1)
        expect(done.stderr, "'seeds'", message)
    sagitta("check", SEEDING, "--set", "events.path=events", "--set", "field.bz=0.5",
            "--set", "seeds.min_pt=50 MeV")


@test
def points_that_are_not_numbers_are_refused(backend):
    for column, value, message in (("z", "nan", "x, y or z is not a finite number"),
                                   ("var_r", "-1", "var_r or var_z is negative")):
        with open("bad.yaml", "w") as file:
            file.write("version: 1\nsteps:\n"
                       f"  events: {{plugin: given_seeds, spoil: {column}, with: '{value}'}}\n"
                       "  found: {plugin: seeding, outputs: {seeds: found}}\n"
                       "  output: {plugin: csv_writer, collections: [found]}\n")
        expect(run("bad.yaml", backend=backend, status=1).stderr, message, "row 1")


@test
def settings_that_contradict_each_other_are_refused():
    write_events([[]])
    for setting, message in (
            ("z_min=2000", "z_min is 2000, expected less than z_max, which is 2000"),
            ("phi_max=-3.15", "phi_min is -3.14159, expected less than phi_max"),
            ("delta_r_max=2 cm", "delta_r_min is 20, expected less than delta_r_max"),
            ("collision_region_min=300", "expected less than collision_region_max"),
            ("min_pt=50 MeV", "min_pt is 0.05 GeV, expected at least 0.0598757 GeV"),
            ("max_seeds_per_middle=0", "max_seeds_per_middle")):
        done = sagitta("check", SEEDING, "--set", "events.path=events", "--set", "seeds." + setting,
                       status=1)
        expect(done.stderr, message)
    done = sagitta("check", SEEDING, "--set", "events.path=events", "--set", "seeds.min_pt=1e5",
                   "--set", "seeds.impact_max=0", status=1)
    expect(done.stderr, "bins in phi, expected at most 1000000")


@test
def settings_without_effect_are_refused_but_for_an_earlier_record():
    write_events([busy_event(random.Random(5), 100)])
    run_seeding("cpu")
    first = contents("out")
    recorded = json.loads(Path("out/sagitta-run.json").read_text())["workflow"]
    for name in ("r_min", "z_align", "r_align", "sigma_error"):
        recorded["steps"]["seeds"][name] = 5
        expect(run_seeding("cpu", seeds={name: 5}, status=1).stderr, f"unknown parameter '{name}'")
    Path("again.yaml").write_text(json.dumps(recorded))
    run("again.yaml")
    assert contents("out") == first


main()
