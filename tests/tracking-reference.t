#!/usr/bin/env python3
"""The two tracking workflows, in other people's detectors and on their events."""
import math
import os
import statistics
import sys
from collections import Counter, defaultdict

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from muons import Outcome, assert_unit_pulls, reconstruct, simulate
from tap import CONFIG, Skip, contents, data, main, read_csv, result, run, test
from track_truth import (PARAMETERS, Matching, TrackmlEvent, hits_of_tracks, kinematics, residual,
                         true_perigee)

TRACKML = {"full": 21000, "small": 1, "barrel": 1000, "barrel-whole": 1000}


def muons_in(detector, backend, pt, count=60, **settings):
    simulate(detector__path=data(detector), events__count=count, events__particles=100,
             events__p_min=pt, events__p_max=pt, events__seed=pt, **settings)
    reconstruct(backend=backend, detector__path=data(detector))
    outcome = Outcome()
    print(f"# {pt} GeV:", outcome)
    assert outcome.efficiency() >= 0.99
    return outcome


@test
def muons_in_the_toy_detector(backend):
    for pt in [1, 10, 100]:
        assert_unit_pulls(muons_in("data/detray/toy", backend, pt).pulls())


@test
def muons_in_the_open_data_detector(backend):
    for pt in [1, 10, 100]:
        assert_unit_pulls(muons_in("data/odd/surfaces.csv.gz", backend, pt).pulls())


@test
def slow_muons_through_material_on_portals(backend):
    outcome = muons_in("data/detray/toy-maps", backend, 1)
    assert outcome.n_hits_found >= 0.995 * outcome.n_hits


@test
def a_thick_tube_between_a_seeds_hits_is_allowed_for(backend):
    """Every seed crosses the tube, and the sensors are fine enough to see its kink."""
    detector = dict(detector__path=data("data/odd/surfaces.csv.gz"), detector__tube_radii=[50],
                    detector__tube_thicknesses=[60])
    simulate(events__p_min=1, events__p_max=1, events__eta_min=-1, events__eta_max=1,
             simulate__sigma=[0.002, 0.002], **detector)
    reconstruct(backend=backend, **detector)
    outcome = Outcome()
    assert outcome.efficiency() >= 0.99 and outcome.n_hits_found >= 0.99 * outcome.n_hits, str(outcome)


@test
def muons_in_a_busy_event(backend):
    toy = data("data/detray/toy")
    simulate(detector__path=toy, events__count=1, events__particles=5000, events__p_min=100, events__p_max=100)
    reconstruct(backend=backend, detector__path=toy)
    outcome = Outcome()
    print("#", outcome)
    assert outcome.efficiency() >= 0.995 and outcome.n_tracks <= 1.002 * outcome.n_found


@test
def muons_from_clustered_cells(backend):
    for detector in ["data/detray/toy", "data/odd/surfaces.csv.gz"]:
        figures = muons_in(detector, backend, 10, count=20, simulate__readout="cells").pulls()
        assert all(abs(mean) < 0.15 and 0.7 < width < 1.3 for mean, width in figures.values())


@test
def muons_that_another_program_simulated(backend):
    folder = data("data/muons")
    reconstruct(backend=backend, detector__path=folder / "surfaces.csv.gz", events__path=folder)
    hits = read_csv(folder / "event000000000-hits.csv.gz")
    matching = Matching(hits_of_tracks(), {str(i): hit["particle_id"] for i, hit in enumerate(hits)})
    n_pixels = defaultdict(int)
    for hit in hits:
        n_pixels[hit["particle_id"]] += int(hit["geometry_id"]) >> 56 < 10
    findable = [particle for particle, n in n_pixels.items() if n >= 3]
    tracks = result("tracks")
    pairs = [(tracks[matching.matches[particle["particle_id"]][0]], true_perigee(particle))
             for particle in read_csv(folder / "event000000000-particles_initial.csv.gz")
             if particle["particle_id"] in matching.matches]
    spread = {name: statistics.pstdev(residual(*pair, name) for pair in pairs) for name in PARAMETERS}
    print(f"# {matching.efficiency(findable):.4f} of {len(findable)}; residuals",
          ", ".join(f"{name} {value:.2g}" for name, value in spread.items()))
    assert matching.efficiency(findable) >= 0.99
    assert spread["d0"] < 0.05 and spread["qop"] < 0.002


def run_trackml(name, backend, *arguments, output="out", workflow="trackml-tracking.yaml", **settings):
    run(CONFIG / workflow, *arguments, backend=backend, output=output,
        settings={"detector.path": data("data/trackml/detectors.csv.gz"),
                  "events.path": data("data/trackml/" + name), **settings})


def judge_trackml(name, backend, **settings):
    run_trackml(name, backend, **settings)
    event = TrackmlEvent(data("data/trackml/" + name), TRACKML[name], pixels_only=name == "full")
    matching = Matching(hits_of_tracks(TRACKML[name]), event.owners)
    stiff, soft = matching.efficiency(event.findable(1)), matching.efficiency(event.findable(0.5, 1))
    print(f"# {name}: efficiency {stiff:.4f}, from 0.5 to 1 GeV {soft:.4f}; fakes "
          f"{matching.fake_rate():.4f}, duplicates {matching.duplicate_rate():.4f}, "
          f"share of hits {matching.completeness():.4f}")
    assert stiff >= 0.95 and soft >= 0.9 and matching.completeness() >= 0.85
    assert matching.fake_rate() <= 0.02 and matching.duplicate_rate() <= 0.01
    return event, matching


@test
def the_full_trackml_event(backend):
    event, matching = judge_trackml("full", backend)
    found = {name: matching.efficiency(particles) for name, particles in event.classes().items()}
    print("#", found)
    assert found["all"] >= 0.96 and found["soft"] >= 0.96 and found["stiff"] >= 0.992 and found["displaced"] >= 0.75
    assert matching.fake_rate() <= 0.01
    run_trackml("full", backend, "--threads", 1, "--force-replay", output="again")
    assert contents("again") == contents("out")


@test
def trackml_events_with_complete_truth(backend):
    weights = {row["hit_id"]: float(row["weight"])
               for row in read_csv(data("data/trackml/small/event000000001-truth.csv.gz"))}
    for source in ["cells", "hits"]:
        event, matching = judge_trackml("small", backend, **{"events.from": source})
        hits = hits_of_tracks(1)
        score = sum(weights[hit] for particle, (track, *_) in matching.matches.items()
                    for hit in hits[track] if event.owners[hit] == particle)
        print(f"# a score of {score / sum(weights.values()):.4f}")
        assert score >= 0.94 * sum(weights.values())
    judge_trackml("barrel", backend)
    event, matching = judge_trackml("barrel-whole", backend)
    sizes = Counter(event.owners.values())
    prompt = [row["particle_id"] for row in event.particles
              if sizes[row["particle_id"]] >= 5 and kinematics(row)[2] < 1]
    print(f"# {matching.efficiency(prompt):.4f} of {len(prompt)} prompt particles")
    assert matching.efficiency(prompt) >= 0.95


@test
def the_trigger_finds_the_stiff_particles(backend):
    run_trackml("full", backend, workflow="trackml-trigger.yaml")
    event = TrackmlEvent(data("data/trackml/full"), TRACKML["full"], pixels_only=True)
    matching = Matching(hits_of_tracks(TRACKML["full"]), event.owners)
    assert matching.efficiency(event.classes()["stiff"]) >= 0.99 and matching.fake_rate() <= 0.01


@test
def a_device_finds_the_tracks_of_the_cpu(backend):
    if backend == "cpu":
        raise Skip("this is the cpu")
    found = []
    for name in ["cpu", backend]:
        run_trackml("full", name)
        tracks = result("tracks", TRACKML["full"])
        found.append({tuple(hits): tracks[i] for i, hits in hits_of_tracks(TRACKML["full"]).items()})
    same = sum(all(abs(residual(found[1][hits], {name: float(track[name])}, name))
                   <= 0.1 * math.sqrt(float(track["var_" + name])) for name in PARAMETERS)
               for hits, track in found[0].items() if hits in found[1])
    print(f"# {same} of {len(found[0])} and {len(found[1])} have the same hits and parameters")
    assert same >= 0.99 * max(map(len, found))


main()
