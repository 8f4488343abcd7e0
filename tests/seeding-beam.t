#!/usr/bin/env python3
"""Seeding and transport follow the workflow's beam, unless their own settings say otherwise."""
import os
import random
import sys
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from seed_events import SEEDING, busy_event, run_seeding, triples, write_events
from tap import CONFIG, contents, main, run, test


def with_beam(workflow, settings):
    Path("w.yaml").write_text(f"version: 1\ninclude: {workflow}\nsteps:\n  beam: {{plugin: beam, {settings}}}\n")
    return "w.yaml"


def seeds_about(backend, beam, **settings):
    run(with_beam(SEEDING, beam), backend=backend, settings={"events.path": "events", **settings})
    return set(triples())


def nearly_equal(found, wanted):
    """Moving a point rounds it, which may tip a cut."""
    return len(wanted) > 500 and len(found ^ wanted) <= 0.005 * len(wanted)


@test
def an_event_that_moves_with_the_beam_keeps_its_seeds(backend):
    points = [p for p in busy_event(random.Random(3), 300) if p[0] ** 2 + p[1] ** 2 < 199 ** 2 and p[2] < 1500]
    write_events([points])
    run_seeding(backend)
    centred, first = set(triples()), contents("out")
    seeds_about(backend, "position: [0, 0, 0]")
    assert contents("out") == first

    write_events([[(x + 3, y - 4, z) for x, y, z in points]])
    run_seeding(backend)
    assert not nearly_equal(set(triples()), centred)
    assert nearly_equal(seeds_about(backend, "position: [3, -4, 0]"), centred)
    assert nearly_equal(seeds_about(backend, "position: [9, 9, 0]", **{"seeds.beam_pos": [3, -4]}), centred)

    write_events([[(x + 3 + 0.01 * z, y - 4 - 0.02 * z, z + 400) for x, y, z in points]])
    assert nearly_equal(seeds_about(backend, "position: [3, -4, 400], tilt: [0.01, -0.02]"), centred)


@test
def a_long_beam_widens_the_collision_region_unless_that_is_given():
    write_events([busy_event(random.Random(4), 300)])
    run_seeding("cpu")
    usual = set(triples())
    run_seeding("cpu", seeds=dict(collision_region_min=-480, collision_region_max=480))
    wide = set(triples())
    assert wide != usual and seeds_about("cpu", "sigma: [0, 0, 120]") == wide
    given = {"seeds.collision_region_min": -250, "seeds.collision_region_max": 250}
    assert seeds_about("cpu", "sigma: [0, 0, 120]", **given) == usual


@test
def transport_takes_its_particle_from_the_beam():
    for name, step in (("propagation", "propagate"), ("navigation", "navigate"), ("material-scan", "material")):
        def written(workflow, **settings):
            run(workflow, settings={"events.count": 20, **{f"{step}.{key}": value for key, value in settings.items()}})
            return contents("out")

        shipped = CONFIG / f"{name}.yaml"
        muons = written(shipped)
        for particle, mass in (("proton", 0.93827208943), ("electron", 0.00051099895)):
            workflow = with_beam(shipped, f"mass: {mass}")
            assert written(workflow) == written(shipped, particle=particle)
            assert written(workflow) != muons or name != "propagation"
            assert written(workflow, particle="muon") == muons


main()
