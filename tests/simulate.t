#!/usr/bin/env python3
"""The generator, the simulation and its ACTS files, against known physics."""
import collections
import json
import math
import os
import statistics
import sys
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from tap import CONFIG, contents, data, expect, main, result, run, test

TESLA = 0.000299792458
MUON = 0.1056583755
BEAM = dict(detector__builtin="telescope", detector__planes=2, field__bz=0, events__count=1, events__particles=4000,
            events__momentum="p", events__p_min=1, events__p_max=1, events__eta_min=20, events__eta_max=20,
            events__vertex="[0, 0, -10]", events__vertex_sigma="[0, 0, 0]")
READ_BACK = """version: 1
steps:
  detector: {plugin: detector, builtin: barrel}
  events: {plugin: acts_events, path: out}
  clusters: {plugin: ccl, outputs: {measurements: cluster_measurements}}
  measurements: {plugin: measurements}
  spacepoints: {plugin: spacepoints}
  candidates: {plugin: truth_tracks}
  output: {plugin: csv_writer, all_blocks: true, collections: [measurements, hit_ids, spacepoints, truth, candidates]}
"""


def simulate(*arguments, backend="cpu", status=0, **settings):
    return run(CONFIG / "simulate.yaml", *arguments, backend=backend, status=status,
               settings={key.replace("__", "."): value for key, value in settings.items()}).stderr


def rows(collection, event=0, output="out"):
    return [{key: value if key == "local_key" else json.loads(value) for key, value in row.items()}
            for row in result(collection, event, output)]


def is_normal(values, sigma, mean=0):
    """Both within four standard errors."""
    error = 4 / math.sqrt(len(values))
    found = (statistics.mean(values) - mean) / sigma, statistics.stdev(values) / sigma
    assert abs(found[0]) < error and abs(found[1] - 1) < error / math.sqrt(2), found


@test
def the_generator_keeps_to_its_ranges():
    simulate(events__count=1, events__particles=500, events__particle="kaon", events__charge="negative", events__p_min=2,
             events__p_max=3, events__eta_min=0.5, events__eta_max=1, events__phi_min=1, events__phi_max=2, events__pileup=40)
    particles = rows("particles_initial")
    assert len({p["particle_id"] for p in particles}) == len(particles)
    for p in particles[:500]:
        pt = math.hypot(p["px"], p["py"])
        assert 1.999 < pt < 3.001 and 0.499 < math.asinh(p["pz"] / pt) < 1.001 and 0.999 < math.atan2(p["py"], p["px"]) < 2.001
        assert (p["particle_type"], p["q"], p["vz"]) == (-321, -1, particles[0]["vz"])
    vertices = collections.Counter(p["vz"] for p in particles[500:])
    assert 20 < len(vertices) < 60 and 45 < statistics.mean(vertices.values()) < 55
    is_normal(list(vertices), 55)
    assert abs(statistics.mean(math.hypot(p["px"], p["py"]) for p in particles[500:]) - 0.6) < 0.03
    expect(simulate(status=1, events__p_max=0.5), "p_max", "expected at least p_min")


@test
def without_material_hits_lie_on_helices(backend):
    simulate(backend=backend, events__count=1, events__p_min=0.3, simulate__scattering="false", simulate__energy_loss="false")
    particles = {p["particle_id"]: p for p in rows("particles_initial")}
    hits = rows("hits")
    assert min(collections.Counter(hit["particle_id"] for hit in hits).values()) >= 3 and len(hits) > 400
    for hit in hits:
        p = particles[hit["particle_id"]]
        bend = p["q"] * 2 * TESLA
        turn = math.remainder(math.atan2(p["py"], p["px"]) - math.atan2(hit["tpy"], hit["tpx"]), math.tau)
        expected = (p["vx"] + (p["py"] - hit["tpy"]) / bend, p["vy"] - (p["px"] - hit["tpx"]) / bend, p["vz"] + turn * p["pz"] / bend)
        assert math.dist(expected, (hit["tx"], hit["ty"], hit["tz"])) < 0.001 + 3e-4 * hit["te"], (hit, expected)


@test
def material_scatters_and_slows_as_tabulated(backend):
    simulate(backend=backend, **BEAM, detector__thickness=1, simulate__sigma="[0.01, 0.03]")
    hits, measurements = rows("hits"), rows("measurements")
    first = [hit for hit in hits if hit["index"] == 0]
    second = [hit for hit in hits if hit["index"] == 1]
    assert len(first) == len(second) == 4000
    beta, lengths = 1 / math.hypot(1, MUON), 1 / 93.7
    highland = 0.0136 / beta * math.sqrt(lengths) * (1 + 0.038 * math.log(lengths / beta**2))
    for axis in "xy":
        is_normal([hit["deltap" + axis] for hit in first], highland)
        is_normal([hit["t" + axis] for hit in second], 50 * highland)
    # Silicon takes about 1.8 MeV cm^2/g from a muon of 1 GeV.
    assert abs(statistics.mean(hit["deltae"] for hit in first) / (-1.8e-3 * 0.2329) - 1) < 0.06
    is_normal([m["local0"] - hit["tx"] for m, hit in zip(measurements, hits)], 0.01)
    is_normal([m["local1"] - hit["ty"] for m, hit in zip(measurements, hits)], 0.03)
    assert {(m["local_key"], m["var_local0"]) for m in measurements} == {("\x06", 1e-4)}


@test
def a_slow_particle_stops(backend):
    simulate(backend=backend, **{**BEAM, "events__particles": 10, "events__p_min": 0.05, "events__p_max": 0.05},
             events__particle="proton")
    assert [hit["index"] for hit in rows("hits")] == [0] * 10


@test
def charge_is_shared_along_the_path(backend):
    slanted = {**BEAM, "events__particles": 300, "events__eta_min": 0.5, "events__eta_max": 0.5, "events__vertex": "[0, 0, -3]"}
    simulate(backend=backend, **slanted, simulate__readout="cells", simulate__threshold=0, simulate__charge_noise=0,
             simulate__noise_cells=0, detector__pitch="[0.05, 0.05]")
    clusters = collections.defaultdict(list)
    for cell in rows("cells"):
        clusters[cell["measurement_id"]].append(cell)
    hits, charges = rows("hits"), []
    assert len(clusters) == len(hits) == 300
    for number, cells in clusters.items():
        charges.append(sum(cell["value"] for cell in cells))
        centre = [sum(cell["value"] * ((cell[c] + 0.5) * 0.05 - 20) for cell in cells) / charges[-1] for c in ("channel0", "channel1")]
        assert math.dist(centre, (hits[number]["tx"], hits[number]["ty"])) < 0.025 and len(cells) >= 6
    is_normal([math.log(charge * math.tanh(0.5) / 0.3) for charge in charges], 0.15)


@test
def sensors_are_as_thick_as_the_detector_says(backend):
    for depth, settings in [(0.4, {}), (0.1, {"simulate__thickness": 0.1})]:
        simulate(backend=backend, **{**BEAM, "events__particles": 100}, detector__thickness=0.4, simulate__readout="cells",
                 simulate__threshold=0, simulate__charge_noise=0, simulate__noise_cells=0, **settings)
        charges = collections.Counter()
        for cell in rows("cells"):
            charges[cell["measurement_id"]] += cell["value"]
        is_normal([math.log(charge / depth) for charge in charges.values()], 0.15)


@test
def noise_has_ids_of_its_own(backend):
    simulate(backend=backend, **{**BEAM, "events__particles": 5}, simulate__readout="cells", simulate__noise_cells=500)
    noise = [cell["measurement_id"] for cell in rows("cells") if cell["measurement_id"] >= 10]
    assert 880 < len(noise) == len(set(noise)) < 1120 and len(rows("measurement-simhit-map")) == 10


@test
def events_depend_on_seed_and_number_alone(backend):
    for readout in ("measurements", "cells"):
        settings = dict(backend=backend, events__particles=10, events__pileup=1, simulate__readout=readout)
        simulate("--batch", 1, "--threads", 1, events__count=3, **settings)
        alone = contents("out")
        simulate("--batch", 4, "--streams", 2, "--force-replay", events__count=5, **settings)
        together = contents("out")
        assert all(together[name] == content for name, content in alone.items())
        assert len({content for name, content in together.items() if readout in name}) == 5
    simulate(events__count=1, simulate__seed=2, **settings)
    changed = {name[15:] for name, content in contents("out").items() if content != alone[name]}
    assert {"cells.csv", "hits.csv"} <= changed and "particles_initial.csv" not in changed


@test
def empty_events_and_bad_starts(backend):
    simulate("--force-replay", backend=backend, events__particles=0, events__count=2, simulate__readout="cells", simulate__noise_cells=0)
    assert len(contents("out")) == 8 and not result("cells", 1) and not result("hits", 1)
    expect(simulate(backend=backend, status=1, events__vertex="[0, 0, 9000]"), "event 0", "row 0", "starts outside the detector")


@test
def the_files_read_back(backend):
    Path("back.yaml").write_text(READ_BACK)
    for readout, limit in (("measurements", 0.1), ("cells", 0.06)):
        simulate(events__count=2, simulate__readout=readout)
        run("back.yaml", "--batch", 2, backend=backend, output="back")
        hits, truth = rows("hits", 1), rows("truth", 1, "back")
        ids = [row["hit_id"] for row in rows("hit_ids", 1, "back")]
        assert [(t["particle_id"], t["tx"]) for t in truth] == [(h["particle_id"], h["tx"]) for h in hits]
        near = [math.dist([point[c] for c in "xyz"], [hits[i]["t" + c] for c in "xyz"]) < limit
                for i, point in zip(ids, rows("spacepoints", 1, "back")) if i < len(hits)]
        assert sum(near) > 0.98 * len(hits)
        members = [ids[row["measurement"]] for row in rows("candidates.members", 1, "back")]
        candidates = rows("candidates", 1, "back")
        assert len(candidates) >= 99
        for candidate in candidates:
            own = [hits[i] for i in members[candidate["first_member"]:][:candidate["n_measurements"]]]
            assert len({hit["particle_id"] for hit in own}) == 1
            assert [hit["index"] for hit in own] == sorted(hit["index"] for hit in own)
            assert abs(math.remainder(candidate["phi"] - math.atan2(own[0]["tpy"], own[0]["tpx"]), math.tau)) < 0.06


@test
def particles_from_files_give_the_same_hits():
    simulate(events__count=2)
    Path("again.yaml").write_text("""version: 1
steps:
  detector: {plugin: detector, builtin: barrel}
  field: {plugin: field, bz: 2}
  events:
    plugin: acts_events
    path: out
    outputs: {truth: a, cells: b, cell_hits: c, given_measurements: d, given_hit_ids: e}
  simulate: {plugin: simulate}
  output: {plugin: acts_writer}
""")
    run("again.yaml", output="again")
    assert contents("again") == contents("out")


@test
def any_detector_can_be_simulated(backend):
    for path, keys, least in [("detray/toy", "\x06", 4), ("odd/surfaces.csv.gz", "\x06", 10), ("detray/wire-chamber", "\x02", 3)]:
        simulate(backend=backend, events__count=1, detector__path=data("data/" + path))
        measurements = rows("measurements")
        ids = [m["geometry_id"] for m in measurements]
        assert len(ids) > 100 * least and ids == sorted(ids) and {m["local_key"] for m in measurements} == {keys}, path
        simulate(backend=backend, events__count=1, detector__path=data("data/" + path), simulate__readout="cells")
        assert len({cell["measurement_id"] for cell in rows("cells")} & set(range(len(ids)))) > 0.98 * len(ids)


main()
