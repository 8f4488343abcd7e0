#!/usr/bin/env python3
"""Finding and fitting tracks in stacks of planes."""
import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parent / "lib"))
import stacks
from tap import CONFIG, data, expect, main, read_csv, run, test, write_csv

PITCH = 0.02
SIGMA = PITCH / 12**0.5
ZS = [0, 150, 300, 400, 550, 700]


def write_planes(zs, size=1000, more="", values=lambda plane: ()):
    write_csv("planes.csv", stacks.PLANES + more,
              [(i, z, size, size, PITCH, PITCH, 0.05, *values(i)) for i, z in enumerate(zs)])


def beam(zs, count, per_event=4, efficiency=1.0, noise=0, **options):
    """Writes hits.csv. Gives the truth of its hits, each track's q/p and states, and its hits."""
    rng = np.random.default_rng(1)
    qop, states = stacks.fly(rng, zs, count, **options)
    seen = states[:, :2] + rng.normal(size=(len(zs), 2, count)) * SIGMA
    kept = rng.random((len(zs), count)) < efficiency
    hits = [(t // per_event, p, *seen[p, :, t], zs[p], t) for p, t in zip(*np.nonzero(kept))]
    hits += [(event, p, *rng.uniform(-9, 9, 2), z, None) for event in range(count // per_event)
             for p, z in enumerate(zs) for _ in range(noise)]
    return stacks.write_hits("hits.csv", hits), qop, states, kept


def telescope(backend, *flags, events="hits.csv", output="out", **settings):
    settings = {key.replace("__", "."): value for key, value in settings.items()}
    status = settings.pop("status", 0)
    return run(CONFIG / "telescope.yaml", *flags, backend=backend, output=output, status=status,
               settings={"detector.path": "planes.csv", "events.path": events,
                         "output.collections": "tracks,track_hits,residuals", **settings})


def column(rows, name):
    return np.array([float(row[name]) for row in rows])


def check_pulls(truth, true_values):
    matches = stacks.match("out", truth)
    tracks = [t for t in read_csv("out/tracks.csv") if float(t["z"]) == 0]
    particles = [matches[int(t["event"]), int(t["track_id"])][1] for t in tracks]
    for name, values in true_values.items():
        pulls = (column(tracks, name) - values[particles]) / column(tracks, f"var_{name}") ** 0.5
        assert abs(pulls.mean()) < 0.1 and 0.93 < pulls.std() < 1.07, (name, pulls.mean(), pulls.std())
    assert 0.93 < column(tracks, "chi2").sum() / column(tracks, "ndf").sum() < 1.07


def at_first_plane(states):
    return dict(zip(("x", "y", "tx", "ty"), states[0]))


def with_hits(kept, least, per_event=4):
    return {(t // per_event, t) for t in np.nonzero(kept.sum(axis=0) >= least)[0]}


@test
def a_beam_is_found_among_noise_and_across_missing_planes(backend):
    write_planes(ZS)
    truth, _, _, kept = beam(ZS, 2000, efficiency=0.9, noise=5)
    telescope(backend, beam__momentum=5)
    efficiency, clones, ghosts = stacks.rates(stacks.match("out", truth), with_hits(kept, 4))
    assert efficiency > 0.99 and clones == 0 and ghosts < 0.005, (efficiency, clones, ghosts)


@test
def the_momentum_need_not_be_stated_to_find_tracks():
    write_planes(ZS)
    for momentum in 0.7, 120:
        truth, _, _, kept = beam(ZS, 1000, p=momentum, noise=2)
        expect(telescope("cpu").stdout, "assumed_momentum: 2 GeV")
        assert stacks.rates(stacks.match("out", truth), with_hits(kept, 6))[0] > 0.99, momentum
        assert np.mean(column(read_csv("out/tracks.csv"), "n_measurements") == 6) > 0.97, momentum


@test
def tracks_are_whole_in_five_times_the_stated_material():
    zs = [0, 100, 600, 1500]
    write_planes(zs, size=2000)
    truth, _, _, kept = beam(zs, 1000, per_event=2, p=1, thickness=0.25)
    telescope("cpu", beam__momentum=1)
    whole = {track for track, hits in stacks.hits_by_track("out").items() if len(hits) == 4}
    matches = {track: found for track, found in stacks.match("out", truth).items() if track in whole}
    assert stacks.rates(matches, with_hits(kept, 4, 2))[0] > 0.95


@test
def errors_and_unbiased_residuals_have_the_right_size(backend):
    write_planes(ZS)
    truth, _, states, _ = beam(ZS, 2000)
    assert "assumed" not in telescope(backend, beam__momentum=5).stdout
    check_pulls(truth, at_first_plane(states))
    residuals = [r for r in read_csv("out/residuals.csv") if r["on_track"] == "1"]
    for plane in range(len(ZS)):
        rows = [r for r in residuals if int(r["plane"]) == plane]
        assert len(rows) > 1980
        for axis in "01":
            pulls = column(rows, "residual" + axis) / (column(rows, "var_local" + axis) + SIGMA**2) ** 0.5
            assert 0.93 < pulls.std() < 1.07, (plane, pulls.std())


@test
def a_dipole_gives_charge_and_momentum(backend):
    write_planes(ZS, size=5000)
    truth, qop, states, kept = beam(ZS, 2000, p=np.random.default_rng(2).uniform(2, 20, 2000), by=0.8)
    telescope(backend, field__by=0.8, field__bz=0)
    efficiency, clones, ghosts = stacks.rates(stacks.match("out", truth), with_hits(kept, 6))
    assert efficiency > 0.995 and clones == 0 and ghosts == 0, (efficiency, clones, ghosts)
    check_pulls(truth, {**at_first_plane(states), "qop": qop})


@test
def a_spray_from_a_target_is_found_through_a_dipole():
    zs = [0, 100, 200, 300, 400, 500]
    write_planes(zs, size=40000)
    truth, _, _, kept = beam(zs, 600, per_event=60, noise=5, spot=5, divergence=0.1, by=1,
                             p=np.random.default_rng(2).uniform(1, 10, 600))
    telescope("cpu", field__by=1, field__bz=0)
    efficiency, clones, ghosts = stacks.rates(stacks.match("out", truth), with_hits(kept, 6, 60))
    assert efficiency > 0.99 and clones == 0 and ghosts < 0.01, (efficiency, clones, ghosts)


@test
def a_plane_under_test_is_kept_out_of_the_tracks(backend):
    write_planes(ZS)
    beam(ZS, 400)
    telescope(backend, detector__under_test=3, output="true")
    hits = read_csv("hits.csv")
    write_csv("hits.csv", ",".join(hits[0]),
              [{**h, "x": float(h["x"]) + 0.03 * (h["plane"] == "3")}.values() for h in hits])
    telescope(backend, detector__under_test=3)
    assert Path("out/tracks.csv").read_bytes() == Path("true/tracks.csv").read_bytes()
    assert "3" not in {hit["plane"] for hit in read_csv("out/track_hits.csv")}
    rows = [r for r in read_csv("out/residuals.csv") if r["plane"] == "3"]
    assert len(rows) == 400 and {r["on_track"] for r in rows} == {"0"}
    assert abs(np.median(column(rows, "residual0")) - 0.03) < 0.002


@test
def strips_alone_give_tracks(backend):
    zs, angles = [0, 5, 100, 105, 200, 205, 300, 305], np.radians([0, 90, 45, 135, 0, 90, 45, 135])
    write_csv("planes.csv", stacks.PLANES + ",rz",
              [(i, z, 1000, 1, PITCH, 20, 0.05, angles[i]) for i, z in enumerate(zs)])
    _, states = stacks.fly(np.random.default_rng(3), zs, 400)
    across = states[:, 0] * np.cos(angles)[:, None] + states[:, 1] * np.sin(angles)[:, None]
    write_csv("strips.csv", "event,plane,column",
              [(t // 2, p, int(across[p, t] / PITCH + 500)) for t in range(400) for p in range(8)])
    telescope(backend, events="strips.csv", beam__momentum=5)
    right = 0
    for (event, _), hits in stacks.hits_by_track("out").items():
        points = np.array([column(hits, "x"), column(hits, "y")]).T
        right += len(hits) == 8 and any(np.abs(points - states[:, :2, t]).max() < 0.1
                                        for t in (2 * event, 2 * event + 1))
    assert right > 380, right


@test
def tilted_planes_and_steep_tracks_are_fitted_rightly(backend):
    zs, tilts = [0, 40, 80, 120, 160], [0, 0.5, -0.5, 0.7, 0]
    write_planes(zs, size=8000, more=",ry", values=lambda plane: [tilts[plane]])
    rng = np.random.default_rng(4)
    start = rng.normal(size=(4, 1000)) * [[2], [2], [0.08], [0.08]]
    hits = []
    for plane, (z, tilt) in enumerate(zip(zs, tilts)):
        dz = -np.tan(tilt) * (start[0] + start[2] * z) / (1 + np.tan(tilt) * start[2])
        du, dv = rng.normal(size=(2, 1000)) * SIGMA
        x, y = start[:2] + start[2:] * (z + dz)
        hits += [(t // 4, plane, x[t] + du[t] * np.cos(tilt), y[t] + dv[t], z + dz[t] - du[t] * np.sin(tilt), t)
                 for t in range(1000)]
    truth = stacks.write_hits("hits.csv", hits)
    telescope(backend, beam__momentum=1000)
    assert stacks.rates(stacks.match("out", truth), {(t // 4, t) for t in range(1000)}) == (1, 0, 0)
    check_pulls(truth, at_first_plane([start]))


@test
def results_repeat_whatever_the_batch(backend):
    write_planes(ZS)
    beam(ZS, 1200, per_event=60, efficiency=0.9, noise=20)
    files = []
    for flags in ("--batch", 1, "--threads", 1), ("--batch", 7), ("--batch", 20, "--streams", 1):
        telescope(backend, *flags)
        files.append([Path(f"out/{name}.csv").read_bytes() for name in ("tracks", "track_hits", "residuals")])
    assert files[0] == files[1] == files[2] and len(read_csv("out/tracks.csv")) > 1100


@test
def an_event_too_dense_is_refused_by_name(backend):
    write_planes(ZS)
    rng = np.random.default_rng(5)
    stacks.write_hits("hits.csv", [(7, p, *rng.normal(size=2) * 0.01, z, None)
                                   for p, z in enumerate(ZS[:3]) for _ in range(1200)])
    expect(telescope(backend, status=1).stderr, "event 7", "too dense")


@test
def settings_for_barrels_are_refused():
    write_planes(ZS)
    beam(ZS, 4)
    expect(telescope("cpu", find__seed_r_max=10, status=1).stderr, "seed_r_max", "stack of planes")


@test
def the_measured_run_gives_its_tracks_from_two_commands(backend):
    folder = data("data/telescope")
    paths = {"detector.path": folder / "planes.csv", "events.path": folder / "pixels.csv.gz"}
    run(CONFIG / "align.yaml", backend=backend, output="aligned", settings=paths)
    run(CONFIG / "telescope.yaml", backend=backend, settings={**paths, "detector.alignment": "aligned/alignment.csv"})
    residuals = 1e3 * stacks.straight_residuals("out", 6)
    plain = np.array([[18.1, 19.6], [6.7, 7.0], [10.0, 10.6], [10.0, 10.4], [7.0, 7.4], [20.8, 21.3]])
    assert len(residuals) >= 0.97 * 2704
    assert (stacks.widths(residuals) <= 1.05 * plain).all(), stacks.widths(residuals) / plain
    assert (abs(residuals.mean(axis=0)) < 1).all(), residuals.mean(axis=0)


@test
def the_velo_has_its_long_particles_found(backend):
    folder = data("data/velo")
    run(CONFIG / "velo.yaml", backend=backend,
        settings={"detector.path": folder / "planes.csv", "events.path": folder / "hits.csv.gz"})
    truth, long, _ = stacks.velo_truth(folder)
    efficiency, clones, ghosts = stacks.rates(stacks.match("out", truth), long)
    assert efficiency >= 0.993 and clones <= 0.025 and ghosts <= 0.01, (efficiency, clones, ghosts)


main()
