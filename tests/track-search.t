#!/usr/bin/env python3
"""What the finder looks for, what it says of that, and events that are hard for it."""
import json
import math
import os
import random
import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from muons import Outcome, event_file, owners_of, reconstruct, simulate
from tap import CONFIG, expect, main, read_csv, result, test, write_csv
from track_truth import Matching, hits_of_tracks, kinematics
from trackers import COLUMNS, Surfaces

ONE = dict(events__count=1, events__particles=300)
CENTRAL = dict(events__eta_min=-1, events__eta_max=1, **ONE)
WIDE = dict(detector__layer_radii="[32, 72, 116, 172, 300, 550]")


def matching():
    return Matching(hits_of_tracks(), owners_of(0))


def particles(wanted=lambda pt: True):
    sizes = Counter(owners_of(0).values())
    return [row["particle_id"] for row in read_csv(event_file("particles_initial"))
            if sizes[row["particle_id"]] >= 4 and wanted(kinematics(row)[0])]


def drop_truth(event=0):
    for name in ["measurement-simhit-map", "hits", "particles_initial"]:
        event_file(name, event).unlink()


@test
def the_least_pt_may_be_given_to_the_region_or_the_finder(backend):
    simulate(events__p_min=0.1, events__p_max=4, **CENTRAL)
    reconstruct(backend=backend)
    assert matching().efficiency(particles()) >= 0.99
    for setting in ["seeds__min_pt", "find__min_pt"]:
        reconstruct(backend=backend, **{setting: "0.7 GeV"})
        assert matching().efficiency(particles(lambda pt: pt > 0.7)) >= 0.99
        assert matching().efficiency(particles(lambda pt: pt < 0.6)) == 0


@test
def close_layers_stay_apart(backend):
    for radii in ([30, 33, 60, 63], [300, 305, 600, 605], [700, 720, 740, 760]):
        layers = [dict(r=r, z=[-1.4 * r - 200, 1.4 * r + 200], x_over_x0=0.003, pitch=[0.02, 0.02]) for r in radii]
        Path("close.yaml").write_text(json.dumps(dict(version=1, layers=layers)))
        simulate(detector__path="close.yaml", events__p_min=1, **{**CENTRAL, "events__particles": 600})
        reconstruct(backend=backend, detector__path="close.yaml")
        assert len(particles()) > 550 and matching().efficiency(particles()) >= 0.98, radii


@test
def a_region_bounds_the_slope_and_z0_of_seeds(backend):
    simulate(events__vertex=[0, 0, 30], events__vertex_sigma=[0, 0, 0], **CENTRAL)
    for settings, least, most in [(dict(seeds__cot_theta_max=0.521), 130, 170), (dict(seeds__collision_region_max=20), 0, 5),
                                  (dict(seeds__collision_region_min=25, seeds__collision_region_max=35), 297, 300)]:
        reconstruct(backend=backend, seeds__impact_max=0, **settings)
        assert least <= len(result("tracks")) <= most, settings
    expect(reconstruct(backend=backend, status=1, seeds__collision_region_min=5, seeds__collision_region_max=-5).stderr,
           "collision_region_min is 5")


@test
def an_event_past_the_limit_on_work_is_refused_by_name_or_skipped(backend):
    simulate(events__count=2, events__particles=10)
    small = event_file("measurements", 1).read_bytes()
    simulate(events__count=2, events__particles=2000)
    event_file("measurements", 1).write_bytes(small)
    for event in range(2):
        drop_truth(event)
    expect(reconstruct(backend=backend, status=1, find__max_pairs=2000).stderr, "event 0", "too dense", "max_pairs")
    Path("skipping.yaml").write_text((CONFIG / "acts-tracking.yaml").read_text() + "on_error: skip\n")
    reconstruct(backend=backend, status=1, workflow=Path("skipping.yaml"), find__max_pairs=2000)
    assert len(result("tracks", 1)) == 10 and not list(Path("out").glob("event000000000-*"))


@test
def hopeless_pairs_among_dense_hits_are_not_tried(backend):
    """Trying all takes over 16 million pairs, and gives 3,077 tracks."""
    simulate(events__count=1, events__particles=0, events__pileup=1500, events__pileup_eta_max=0.5, events__pileup_particles=6)
    reconstruct(backend=backend, find__max_pairs=16_000_000)
    assert len(result("tracks")) > 3050


@test
def displaced_tracks_are_found_out_to_impact_max(backend):
    simulate(events__vertex=[40, 20, 0], events__p_min=0.5, events__p_max=5, **CENTRAL, **WIDE)
    done = reconstruct(**WIDE, backend=backend)
    assert matching().efficiency(particles()) >= 0.9
    expect(done.stdout, "most tracks miss the beam line")
    reconstruct(**WIDE, backend=backend, seeds__impact_max=0)
    assert len(result("tracks")) < 60
    assert "miss the beam" not in reconstruct(**WIDE, backend=backend, beam__position=[40, 20, 0]).stdout
    assert matching().efficiency(particles()) >= 0.97


@test
def a_looper_is_one_track(backend):
    for bz in [2, -4]:
        simulate(events__count=20, events__particles=5, events__p_min=0.065 * abs(bz), events__p_max=0.08 * abs(bz),
                 events__eta_min=-0.3, events__eta_max=0.3, field__bz=bz, **WIDE)
        reconstruct(backend=backend, field__bz=bz, **WIDE)
        found = [Matching(hits_of_tracks(event), owners_of(event)) for event in range(20)]
        assert sum(len(owners_of(event)) for event in range(20)) > 100 * 20
        assert sum(len(m.matches) for m in found) >= 97 and sum(m.n_judged for m in found) <= 104, bz


@test
def strips_alone_give_tracks(backend):
    simulate(detector__pitch=[0.05, 100], events__count=3)
    reconstruct(backend=backend, detector__pitch=[0.05, 100])
    assert matching().efficiency(particles()) >= 0.97 and matching().fake_rate() <= 0.02


@test
def straws_join_the_tracks_of_pixels(backend):
    surfaces = Surfaces()
    for radius in [30, 60, 100]:
        surfaces.barrel(1, radius, 400, 500, [0])
    for radius in [200, 250, 300]:
        surfaces.layer += 1
        for phi in [10 * i / radius for i in range(int(0.2 * math.pi * radius))]:
            surfaces.add(2, [radius * math.cos(phi), radius * math.sin(phi), 0], [1, 0, 0], [0, 1, 0], 0, [5, 4.9, 600, -1, -1])
    write_csv("straws.csv", COLUMNS, surfaces.rows)
    simulate(detector__path="straws.csv", events__count=1, events__eta_min=-1, events__eta_max=1)
    reconstruct(backend=backend, detector__path="straws.csv")
    assert len(owners_of(0)) > 580 and matching().efficiency(particles()) >= 0.99 and matching().completeness() > 0.97


@test
def sensors_that_are_not_read_out_make_no_holes(backend):
    simulate(events__p_min=2, events__p_max=2, **CENTRAL)
    rows = read_csv(event_file("measurements"))
    layers = sorted({int(row["geometry_id"]) >> 36 for row in rows if int(row["geometry_id"]) >> 56 == 8})
    drop_truth()
    write_csv(event_file("measurements"), ",".join(rows[0]),
              [row.values() for row in rows if int(row["geometry_id"]) >> 36 != layers[2]])
    reconstruct(backend=backend)
    assert sum(track["n_holes"] != "0" for track in result("tracks")) > 250
    axes = [{"bins": 336, "min": -8.4, "max": 8.4, "value": "binX"}, {"bins": 1280, "min": -36, "max": 36, "value": "binY"}]
    Path("live.json").write_text(json.dumps({
        "acts-geometry-hierarchy-map": {"format-version": 0, "value-identifier": "digitization-configuration"},
        "entries": [{"volume": 8, "layer": layer & 0xfff,
                     "value": {"geometric": {"indices": [0, 1], "segmentation": {"binningdata": axes}}}}
                    for layer in layers if layer != layers[2]]}))
    reconstruct(backend=backend, detector__digitization="live.json")
    assert len(result("tracks")) >= 295 and {track["n_holes"] for track in result("tracks")} == {"0"}


@test
def the_summary_counts_each_pass_and_says_why_little_was_found(backend):
    simulate(**ONE)
    done = reconstruct(backend=backend, output__collections="[tracks, track_hits, found, passes]")
    passes = result("passes")
    assert sum(int(row["n_tracks"]) for row in passes) == len(result("found"))
    assert int(passes[0]["n_free_hits"]) == len(read_csv(event_file("measurements")))
    for before, after in zip(passes, passes[1:]):
        assert int(after["n_free_hits"]) == int(before["n_free_hits"]) - int(before["n_track_hits"])
    expect(done.stdout, f"prompt from 1 GeV: {passes[0]['n_tracks']} tracks")
    share = float(done.stdout.split("share_of_hits_on_tracks:")[1].split()[0])
    assert abs(share - sum(int(row["n_measurements"]) for row in result("found")) / int(passes[0]["n_free_hits"])) < 1e-5
    assert "few hits" not in done.stdout
    expect(reconstruct(backend=backend, seeds__r_max=50).stdout, "few hits are on tracks", "r_max")


@test
def noisy_sensors_are_named_and_cost_few_tracks(backend):
    simulate(events__pileup=20, **ONE)
    owners, rows, chance = owners_of(0), read_csv(event_file("measurements")), random.Random(1)
    on_track = [row for row in rows if owners[row["measurement_id"]] == owners[rows[len(rows) // 2]["measurement_id"]]]
    noisy = on_track[:2]
    wanted = particles()
    drop_truth()
    rows += [{**row, "measurement_id": 10**6 * (k + 1) + i, "local0": chance.uniform(-8, 8), "local1": chance.uniform(-35, 35)}
             for k, row in enumerate(noisy) for i in range(8000)]
    write_csv(event_file("measurements"), ",".join(rows[0]), [row.values() for row in rows])
    done = reconstruct(backend=backend)
    expect(done.stdout, "noisy_modules", *[row["geometry_id"] for row in noisy])
    assert Matching(hits_of_tracks(), owners).efficiency(wanted) >= 0.95


@test
def a_heap_of_hits_in_one_place_is_only_a_noisy_sensor(backend):
    simulate(**CENTRAL)
    owners, rows, wanted = owners_of(0), read_csv(event_file("measurements")), particles()
    drop_truth()
    rows += [{**rows[-1], "measurement_id": 10**6 + i, "local0": 0, "local1": 0} for i in range(70_000)]
    write_csv(event_file("measurements"), ",".join(rows[0]), [row.values() for row in rows])
    expect(reconstruct(backend=backend, find__max_pairs=1_000_000).stdout, "noisy_modules", rows[-1]["geometry_id"])
    assert Matching(hits_of_tracks(), owners).efficiency(wanted) >= 0.97


@test
def most_tracks_of_a_dense_jet_are_found(backend):
    simulate(events__count=1, events__particles=250, events__eta_min=0, events__eta_max=0.1,
             events__phi_min=0, events__phi_max=0.1)
    reconstruct(backend=backend)
    print("#", Outcome())
    assert Outcome().efficiency() >= 0.95


@test
def so_are_those_of_one_with_hundreds_of_hits_in_a_cell_of_the_grid(backend):
    simulate(events__count=1, events__particles=500, events__eta_min=0, events__eta_max=0.1,
             events__phi_min=0, events__phi_max=0.1, events__p_min=10, events__p_max=100)
    reconstruct(backend=backend)
    print("#", Outcome())
    assert Outcome().efficiency() >= 0.9


main()
