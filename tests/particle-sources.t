#!/usr/bin/env python3
"""What is simulated besides the gun's particles: decays, plain files, and generators' events."""
import collections
import gzip
import json
import math
import os
import statistics
import sys
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from tap import CONFIG, Skip, contents, data, expect, main, result, run, sagitta, test, write_csv

STILL = dict(events__vertex_sigma=[0, 0, 0])
# In MeV and cm: a Sigma- that decays at x = 6 cm, a K0S that does not, and a helium nucleus.
LISTING = """HepMC::Version 3.02.05
HepMC::Asciiv3-START_EVENT_LISTING
E 5 2 7
U MEV CM
P 1 0 2212 0 0 7e6 7e6 938 4
P 2 0 2212 0 0 -7e6 7e6 938 4
V -1 0 [1,2]
P 3 -1 3112 50000 0 0 50014 1197 2
P 4 -1 310 0 900 0 1028 497.6 1
P 5 -1 1000020040 0 -9000 0 9741 3727 1
V -2 0 [3] @ 6 0 0 6
P 6 -2 2112 40000 100 0 40011 940 1
P 7 -2 -211 10000 -100 0 10001 139.6 1
HepMC::Asciiv3-END_EVENT_LISTING
"""
OLDER = """HepMC::IO_GenEvent-START_EVENT_LISTING
E 1 -1 -1 -1 -1 20 0 1 1 2 0 0
V -1 0 0 0 0 0 1 1 0
P 1 2212 0 0 7 7 0.9 3 0 0 -1 0
P 2 211 1 0 1 1.42 0.14 1 0 0 0 0
HepMC::IO_GenEvent-END_EVENT_LISTING
"""


def simulate(*arguments, workflow="simulate", backend="cpu", status=0, output="out", **settings):
    return run(CONFIG / f"{workflow}.yaml", *arguments, backend=backend, status=status, output=output,
               settings={key.replace("__", "."): value for key, value in settings.items()})


def generated(path, **options):
    if "hepmc_events" not in sagitta("list").stdout:
        assert not os.environ.get("CI"), "no HepMC3 module"
        raise Skip("no HepMC3 module")
    return simulate(workflow="hepmc", events__path=path, **options)


def rows(collection, event=0):
    return [{key: json.loads(value) for key, value in row.items()} for row in result(collection, event)]


def vector(row, prefix):
    return [row[prefix + axis] for axis in "xyz"]


def families(particles):
    daughters = collections.defaultdict(list)
    for p in particles:
        daughters[p.get("parent_id", 0)].append(p)
    return [(p, daughters[p["particle_id"]]) for p in particles if p.get("flight")]


@test
def neutral_strange_particles_decay_as_tabulated():
    for name, length, share in (("k0s", 26.84, 0.692), ("lambda", 78.9, 0.639)):
        simulate(events__count=1, events__particles=2000, events__particle=name, events__p_max=3, simulate__path_limit=1)
        particles = rows("particles_initial")
        decays, lives, angles = families(particles), [], []
        assert len(decays) == 2000 and len({p["particle_id"] for p in particles}) == 6000
        for mother, (first, second) in decays:
            p = vector(mother, "p")
            size, energies = math.hypot(*p), [math.hypot(x["m"], *vector(x, "p")) for x in (mother, first, second)]
            assert math.dist(p, map(sum, zip(vector(first, "p"), vector(second, "p")))) < 1e-5 * size
            assert math.isclose(energies[0], energies[1] + energies[2], rel_tol=1e-5) and first["q"] + second["q"] == 0
            assert math.dist(vector(first, "v"), [v + x * mother["flight"] / size for v, x in zip(vector(mother, "v"), p)]) < 0.01
            assert name == "k0s" or first["particle_type"] * mother["particle_type"] > 0
            lives.append(mother["flight"] * mother["m"] / size)
            angles.append((sum(a * b for a, b in zip(p, vector(first, "p"))) * energies[0] / size - size * energies[1]) / mother["m"])
        assert abs(statistics.mean(lives) / length - 1) < 0.08
        assert abs(statistics.mean(first["q"] != 0 for _, (first, _) in decays) - share) < 0.04
        assert abs(statistics.mean(angles)) < 0.01 and abs(statistics.stdev(angles) / max(angles) - 3**-0.5) < 0.03
    simulate(events__count=1, events__particle="k0s", events__decays="false")
    assert len(rows("particles_initial")) == 100 and not result("hits")


@test
def decayed_events_read_back_as_they_were(backend):
    simulate(backend=backend, output="first", events__count=2, events__particles=30, events__particle="lambda")
    assert len(result("hits", 1, "first")) > 20
    simulate(backend=backend, events__path="first")
    assert contents("out") == contents("first")


@test
def sensors_can_be_inefficient(backend):
    simulate(backend=backend, events__count=1, events__particles=400)
    everything = {(hit["particle_id"], hit["tx"], hit["tpx"]) for hit in rows("hits")}
    simulate(backend=backend, events__count=1, events__particles=400, simulate__efficiency=0.8)
    kept = {(hit["particle_id"], hit["tx"], hit["tpx"]) for hit in rows("hits")}
    assert kept < everything and abs(len(kept) / len(everything) - 0.8) < 0.03 and len(result("measurements")) == len(kept)


@test
def a_plain_file_of_particles(backend):
    write_csv("p.csv", "event,pdg,px [MeV],py [MeV],pz [MeV]", [(3, 13, 2000, 0, 0), (3, 310, 0, 900, 0), (8, 2212, 0, 0, 1)])
    simulate(backend=backend, events__path="p.csv", beam__position=[1, 2, 3], beam__sigma=[0, 0, 0])
    muon, kaon, *daughters = rows("particles_initial", 3)
    assert (muon["q"], muon["px"], round(muon["m"], 4), vector(muon, "v")) == (-1, 2, 0.1057, [1, 2, 3])
    assert [p["parent_id"] for p in daughters] == [kaon["particle_id"]] * 2 and len(rows("particles_initial", 8)) == 1
    write_csv("p.csv", "particle_id,vx,vy,vz,px,py,pz,q,flight", [(7, 0, 0, 4, 50, 0, 0, 1, 0), (9, 0, 0, 4, 0, 50, 0, 1, 90)])
    simulate(backend=backend, events__path="p.csv", events__pileup=2)
    reach = {i: max(math.hypot(hit["tx"], hit["ty"]) for hit in rows("hits") if hit["particle_id"] == i) for i in (7, 9)}
    assert 30 < reach[9] < 90 < reach[7] and rows("particles_initial")[0]["vz"] == 4 and len(rows("particles_initial")) > 2


@test
def a_bad_file_of_particles_is_refused():
    for text, message in [("px,py,pz\n1,0,0", "p.csv:2: expected a charge"), ("px,py,pz,q,vx\n1,0,0,1,0", "found a column 'vx', expected 'vy' too"),
                          ("px,py,pz,q,pdg\n1,0,0,1,13", "found a charge of 1, expected -1"),
                          ("px,py,pz,q,particle_id\n1,0,0,1,4\n1,0,0,1,4", "p.csv:3: found particle_id 4 again"),
                          ("px,py,pz,q,event\n1,0,0,1,4\n1,0,0,1,2", "p.csv:3: found event 2 after 4")]:
        Path("p.csv").write_text(text)
        expect(simulate(status=1, events__path="p.csv").stderr, message)
    expect(simulate(status=1, events__path="p.csv", events__particles=5).stderr, "the file takes the gun's place")


@test
def a_generator_event_in_other_units(backend):
    Path("e.hepmc.gz").write_bytes(gzip.compress(LISTING.replace("\n", "\r\n").encode()))
    generated("e.hepmc.gz", backend=backend, **STILL)
    by_type = {p["particle_type"]: p for p in reversed(rows("particles_initial", 5))}
    sigma, pion = by_type[3112], by_type[-211]
    assert (sigma["q"], sigma["px"], sigma["flight"], by_type[1000020040]["q"]) == (-1, 50, 60, 2) and 2212 not in by_type
    assert (pion["parent_id"], pion["vx"], pion["q"]) == (sigma["particle_id"], 60, -1) and by_type[310]["flight"] > 0
    radii = [[hit["tx"] for hit in rows("hits", 5) if hit["particle_id"] == p["particle_id"]] for p in (sigma, pion)]
    assert max(radii[0]) < 60 < min(radii[1])


@test
def pile_up_is_laid_over_a_generator_event():
    Path("e.hepmc").write_text(LISTING)
    for settings, least in (({}, 20), ({"events__pileup_path": "e.hepmc"}, 7)):
        generated("e.hepmc", events__pileup=30, simulate__path_limit=1, **settings)
        collisions = collections.defaultdict(list)
        for p in rows("particles_initial", 5):
            collisions[p["particle_id"] >> 52].append(p)
        assert 15 < len(collisions) < 50 and len(collisions.pop(1)) == 7 and min(map(len, collisions.values())) >= least
        assert 30 < statistics.stdev(own[0]["vz"] for own in collisions.values()) < 80
        assert len({own[0]["px"] for own in collisions.values()}) == len(collisions)
    expect(generated("e.hepmc", status=1, events__pileup_path="e.hepmc").stderr, "there is no pile-up")


@test
def a_broken_listing_is_refused():
    for old, new, message in [("50000", "5OOOO", "e.hepmc:8: found '5OOOO'"), ("U MEV", "U TEV", "e.hepmc:4: found 'U TEV CM'"),
                              ("E 5 2 7", "E 5 2 8", "e.hepmc:3: HepMC3 cannot read"), ("[3]", "[30]", "e.hepmc:11: found a link to 30"),
                              ("P 7 -2", "P 7 -9", "e.hepmc:13: found a link to -9"),
                              ("HepMC::Asciiv3-END_EVENT_LISTING", "", "cut short"), (LISTING, "px,py\n", "found no event")]:
        Path("e.hepmc").write_text(LISTING.replace(old, new))
        expect(generated("e.hepmc", status=1).stderr, message)
    for old, new, message in [("1 1 0\n", "1 2 0\n", "e.hepmc:2: expected 1 more of the P lines"),
                              ("V -1 0 0 0 0 0 1 1 0\n", "", "e.hepmc:3: found a particle that no vertex announces")]:
        Path("e.hepmc").write_text(OLDER.replace(old, new))
        expect(generated("e.hepmc", status=1).stderr, message)
    Path("e.hepmc").write_text(LISTING.replace("[1,2]", "[7,1,2]").replace(" @ 6 0 0 6", ""))  # a loop, as some generators leave
    generated("e.hepmc", **STILL)
    assert vector(rows("particles_initial", 5)[0], "v") == [0, 0, 0]


@test
def generators_files_give_their_counts():
    for name, numbers, counts in [("sk_example_HS.hepmc3.gz", [0], [2012, 1262, 551, 256, 11, 6]),
                                  ("g4pythia.hepmc2.gz", range(1, 11), [4818, 1690, 2709, 1238, 57, 22])]:
        done = generated(data("data/hepmc/" + name), simulate__path_limit=1)
        names = "particles", "vertices", "final", "final_charged", "k0s", "lambda"
        expect(done.stdout + done.stderr, *(f"hepmc_{key}: {count}\n" for key, count in zip(names, counts)))
        events = [[p for p in rows("particles_initial", event) if not p.get("flight")] for event in numbers]
        assert sum(map(len, events)) == counts[2]
        for final in events:
            assert sum(p["q"] for p in final) == 2 and abs(sum(math.hypot(p["m"], *vector(p, "p")) for p in final) - 14000) < 0.1


@test
def a_generators_k0s_are_found_in_the_open_data_detector():
    odd, masses, findable = data("data/odd/surfaces.csv.gz"), [], 0
    generated(data("data/hepmc/g4pythia.hepmc2.gz"), detector__path=odd)
    run(CONFIG / "acts-vertexing.yaml", output="found", settings={"detector.path": odd, "events.path": "out"})
    for event in range(1, 11):
        owners = [hit["particle_id"] for hit in rows("hits", event)]
        members = collections.defaultdict(list)
        for hit in result("track_hits", event, "found"):
            members[hit["track_id"]].append(owners[int(hit["hit_id"])])
        pairs = {frozenset(statistics.mode(members[v0[side]]) for side in ("positive", "negative")): float(v0["mass_k0s"])
                 for v0 in result("v0s", event, "found")}
        for mother, daughters in families(rows("particles_initial", event)):
            ids = frozenset(p["particle_id"] for p in daughters)
            if mother["particle_type"] == 310 and len(ids) == 2 and all(owners.count(i) >= 5 for i in ids):
                findable += 1
                masses += [pairs[ids]] if ids in pairs else []
    assert findable > 15 and len(masses) >= 0.7 * findable and abs(statistics.median(masses) - 0.4976) < 0.002, (findable, masses)


main()
