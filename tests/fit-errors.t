#!/usr/bin/env python3
"""The fit's errors from cells and in a field's gradient, its outliers, and a fitter made from its kit."""
import math
import os
import re
import statistics
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from muons import describe, dotted, event_file, simulate
from tap import ROOT, contents, main, read_csv, result, run, test, write_csv
from track_truth import PARAMETERS, hits_of_tracks, pulls, true_perigee

SIMULATED = """version: 1
steps:
  detector: {plugin: detector, builtin: barrel}
  field: {plugin: field, bz: 2}
  events: {plugin: generator, count: 20, particles: 100, p_min: 30, p_max: 100, eta_min: -2, eta_max: 2}
  simulate: {plugin: simulate, readout: cells}
  clusters: {plugin: ccl, errors: centroid, outputs: {measurements: cluster_measurements}}
  measurements: {plugin: measurements}
  candidates: {plugin: truth_tracks, min_measurements: 1}
  fit: {plugin: track_fit, mass: 0.1056583755}
  output: {plugin: csv_writer, collections: [tracks, particles]}
"""
FROM_FILES = """version: 1
steps:
  detector: {plugin: detector, builtin: barrel, layer_radii: [32, 72, 116, 172, 230, 290, 350]}
  field: {plugin: field, bz: 2}
  events: {plugin: acts_events, path: events/}
  measurements: {plugin: measurements}
  candidates: {plugin: truth_tracks}
  fit: {plugin: track_fit}
  track_hits: {plugin: track_hits}
  output: {plugin: csv_writer, collections: [tracks, track_hits, track_states, track_measurements]}
"""
SURFACE_COLUMNS = ("geometry_id,module_id,cx,cy,cz,rot_xu,rot_xv,rot_xw,rot_yu,rot_yv,rot_yw,rot_zu,rot_zv,rot_zw,"
                   "bounds_type,bound_param0,bound_param1,bound_param2")
SEVEN_LAYERS = dict(detector__layer_radii=[32, 72, 116, 172, 230, 290, 350], events__count=1, events__particles=300,
                    events__eta_min=-0.8, events__eta_max=0.8)


def fit(workflow, backend, *arguments, **settings):
    Path("fit.yaml").write_text(workflow)
    run("fit.yaml", *arguments, backend=backend, settings=dotted(settings))


def pulls_from_cells(backend, **settings):
    fit(SIMULATED, backend, **settings)
    pairs = [(track, true_perigee(particle)) for event in range(20)
             for track, particle in zip(result("tracks", event), result("particles", event), strict=True)
             if int(track["n_measurements"]) > 3]
    figures = pulls(pairs, PARAMETERS)
    print("#", describe(figures))
    return [width for _, width in figures.values()]


@test
def clusters_give_unit_pulls_at_any_pitch_and_thickness(backend):
    for settings in [{}, dict(detector__pitch=[0.1, 0.15]), dict(detector__pitch=[0.035, 0.08])]:
        assert all(0.9 < width < 1.1 for width in pulls_from_cells(backend, **settings))
    assert min(pulls_from_cells(backend, fit__cluster_errors="given")) < 0.7


@test
def the_ends_of_clusters_place_them_better(backend):
    errors = []
    for choice in ("model", "ends"):
        widths = pulls_from_cells(backend, fit__cluster_errors=choice)
        assert all(0.85 < width < 1.15 for width in widths)
        errors.append(widths[1] * statistics.median(float(track["var_z0"])**0.5 for event in range(20)
                                                    for track in result("tracks", event)))
    print("#", errors)
    assert errors[1] < 0.9 * errors[0]
    first = contents("out")
    fit(SIMULATED, backend, "--threads", 3, "--batch", 3, "--force-replay", fit__cluster_errors="ends")
    assert contents("out") == first
    done = run("fit.yaml", status=1, settings={"fit.charge_spread": 0.1})
    assert "cluster_errors: ends" in done.stderr


@test
def clusters_correct_a_thickness_that_is_stated_wrong(backend):
    for stated in [0.1, 0.8]:
        widths = pulls_from_cells(backend, detector__thickness=stated, simulate__thickness=0.25)
        assert all(0.9 < width < 1.1 for width in widths)


@test
def tracks_from_cells_are_the_same_however_the_job_runs(backend):
    settings = dict(events__count=4, detector__thickness=0.8, simulate__thickness=0.2)
    fit(SIMULATED, backend, "--threads", 1, "--batch", 1, **settings)
    first = contents("out")
    fit(SIMULATED, backend, "--threads", 3, "--batch", 3, "--force-replay", **settings)
    assert contents("out") == first


@test
def the_covariance_follows_a_quadrupoles_gradient(backend):
    """Over the telescope the magnet focuses in one plane, and defocuses in the other."""
    Path("map.txt").write_text("".join(f"{x} {y} {z} {0.3 * y} {1 + 0.3 * x} 0\n" for x in (-250, 250)
                                       for y in (-250, 250) for z in (-100, 600)))
    fit(SIMULATED.replace("bz: 2", "path: map.txt"), backend, detector__builtin="telescope",
        detector__plane_size=[400, 400], detector__planes=4, detector__plane_spacing=120,
        fit__max_step=10, simulate__readout="measurements", events__count=1, events__particles=3000,
        events__momentum="p", events__p_min=1, events__p_max=1, events__charge="positive", events__eta_min=6,
        events__eta_max=7, events__vertex=[0, 0, -5], events__vertex_sigma=[1, 1, 0],
        output__collections="[tracks, track_states]")
    tracks, states = result("tracks"), result("track_states")
    assert {track["n_measurements"] for track in tracks} == {"4"}
    ratio = sum(float(t["chi2"]) for t in tracks) / sum(int(t["ndf"]) for t in tracks)
    mean, width = pulls([(state, {"qop": 1}) for state in states[::4]], ["qop"])["qop"]
    assert abs(ratio - 1) < 0.03 and abs(mean) < 0.1 and abs(width - 1) < 0.05, (ratio, mean, width)


def move_hits(shifts):
    """Adds to columns of the measurements with the given ids."""
    rows = read_csv(event_file("measurements"))
    for row in rows:
        for column, shift in shifts.get(row["measurement_id"], {}).items():
            row[column] = float(row[column]) + shift
    write_csv(event_file("measurements"), ",".join(rows[0]), [row.values() for row in rows])


@test
def an_outlier_anywhere_on_a_track_is_dropped(backend):
    simulate(events__p_min=2, events__p_max=50, **SEVEN_LAYERS)
    fit(FROM_FILES, backend)
    clean = hits_of_tracks()
    assert sum(int(track["n_outliers"]) for track in result("tracks")) == 0
    moved = {track: hits[track % len(hits)] for track, hits in clean.items() if track % 5}
    move_hits({hit: {f"local{track % 2}": [0.7, -2, 6][track % 3]} for track, hit in moved.items()})
    fit(FROM_FILES, backend)
    for track, kept in hits_of_tracks().items():
        assert kept == [hit for hit in clean[track] if hit != moved.get(track)], (track, kept, clean[track])
    tracks, states = result("tracks"), result("track_states")
    assert [{key: state[key] for key in ("track_id", "measurement")} for state in states] == result("track_measurements")
    for i, track in enumerate(tracks):
        count = int(track["n_measurements"])
        own = states[int(track["first_state"]):][:count]
        assert (count, int(track["n_outliers"])) == (len(clean[i]) - (i in moved), i in moved)
        assert int(track["ndf"]) == 2 * count - 5 and {state["track_id"] for state in own} == {str(i)}
        assert math.isclose(sum(float(state["chi2"]) for state in own), float(track["chi2"]), rel_tol=1e-3)
    truth = map(true_perigee, read_csv(event_file("particles_initial")))
    assert all(0.85 < width < 1.15 for _, width in pulls(list(zip(tracks, truth)), PARAMETERS).values())
    fit(FROM_FILES, backend, fit__max_outliers=0)
    assert hits_of_tracks() == clean


def write_cylinders():
    write_csv("cylinders.csv", SURFACE_COLUMNS, [(1 << 56 | r << 36 | 1 << 8, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1,
                                                  1, r, 2000, math.pi) for r in range(40, 400, 50)])


@test
def a_hard_scatter_costs_no_hit(backend):
    """The fit is not told of a tube that scatters some ten times as far as a sensor."""
    write_cylinders()
    simulate(events__count=1, events__particles=300, events__p_min=1, events__p_max=1, events__eta_min=-1,
             events__eta_max=1, detector__path="cylinders.csv", detector__tube_radii=[170],
             detector__tube_thicknesses=[80])
    fit(re.sub("builtin: .*]", "path: cylinders.csv", FROM_FILES), backend)
    tracks = result("tracks")
    assert sum(float(track["chi2"]) > 50 for track in tracks) > 30
    assert sum(int(track["n_outliers"]) for track in tracks) <= 3


@test
def head_on_material_scatters_alike_at_any_angle(backend):
    write_cylinders()
    workflow = SIMULATED.replace("builtin: barrel", "path: cylinders.csv, thickness: 2")
    errors = []
    for radius in (0, 1000):
        fit(workflow, backend, simulate__readout="measurements", events__count=1, events__particles=500,
            events__p_min=0.5, events__p_max=0.5, events__eta_min=2, events__eta_max=2, detector__head_on_radius=radius)
        tracks = result("tracks")
        figures = pulls(list(zip(tracks, map(true_perigee, result("particles")), strict=True)), PARAMETERS)
        assert all(0.85 < width < 1.15 for _, width in figures.values()), figures
        errors.append(sum(float(track["var_z0"]) for track in tracks))
    assert math.cosh(2) < errors[0] / errors[1] < 1.2 * math.cosh(2), errors  # Highland's logarithm adds a little


@test
def a_looper_is_fitted_through_its_returns(backend):
    """They climb so fast that truth_tracks, which goes by distance, has their hits in order."""
    write_cylinders()
    for turns in [1, 100]:
        fit(SIMULATED.replace("builtin: barrel", "path: cylinders.csv, thickness: 0.1"), backend, field__bz=4,
            simulate__readout="measurements", events__count=1, events__particles=500, events__p_min=0.1,
            events__p_max=0.2, events__eta_min=0.7, events__eta_max=1, fit__max_turns=turns)
        tracks = result("tracks")
        assert {track["status"] for track in tracks} == {"0"} and min(int(t["n_measurements"]) for t in tracks) > 8
        whole = sum(int(t["ndf"]) == 2 * int(t["n_measurements"]) - 5 for t in tracks)
        ratio = sum(float(t["chi2"]) for t in tracks) / sum(int(t["ndf"]) for t in tracks)
        figures = pulls(list(zip(tracks, map(true_perigee, result("particles"), [4] * 500))), PARAMETERS)
        print(f"# {whole} whole, chi2 / ndf {ratio:.2f},", describe(figures))
        assert whole < 100 if turns == 1 else whole > 300
        assert abs(ratio - 1) < 0.05
        assert turns > 1 or all(0.9 < width < 1.1 for _, width in figures.values())


@test
def the_installed_headers_are_enough_for_a_fitter():
    subprocess.run(["cc", "-std=c11", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", f"-I{ROOT}/core/include",
                    f"-I{ROOT}/plugins/include", "-o", "own_fit.so", ROOT / "tests/lib/own_fit.c", "-lm"], check=True)
    fit(SIMULATED + "  own: {plugin: ./own_fit.so}\n", "cpu", simulate__readout="measurements", events__count=1,
        fit__max_iterations=1, fit__max_outliers=0, output__collections="[track_states, own_states]")
    pairs = list(zip(result("own_states"), result("track_states"), strict=True))
    assert len(pairs) > 400
    for own, ours in pairs:
        assert all(math.isclose(float(own[key]), float(ours[key]), rel_tol=1e-3, abs_tol=1e-7) for key in own), own


main()
