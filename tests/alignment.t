#!/usr/bin/env python3
"""align.yaml: telescopes, a vertex locator and a barrel, and what it says when it cannot align."""
import json
import os
import re
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent / "lib"))
import numpy as np
from beam_tests import align, constants, dotted, errors, misplace, pulls, record, report, telescope, weak_modes
from muons import reconstruct, simulate
from stacks import hits_by_track, straight_residuals
from tap import CONFIG, SANITIZED, Skip, data, expect, main, read_csv, run, sagitta, test, write_csv

SHIFTS_AND_TURN = [0, 1, 5]
FLAT = (0.5, 0.5, 0, 0, 0, 0.01)


def start(is_long=False):
    if is_long and SANITIZED:
        raise Skip("the statistics take too long with a sanitizer")
    if not re.search(r"^alignment ", sagitta("list").stdout, re.M):
        assert not os.environ.get("CI"), "no alignment module"
        raise Skip("built without Eigen")
    return np.random.default_rng(0)


def rms(values):
    return np.sqrt(np.nanmean(np.square(values)))


def recovered(truth, n_fitted):
    found = pulls(truth)
    assert np.isfinite(found).sum() == n_fitted and np.nanmax(abs(found)) < 4, found
    assert not constants()[np.isnan(found)].any()


@test
def pulls_are_one_wide():
    rng, found = start(is_long=True), []
    for _ in range(16):
        truth = misplace(rng, 6)
        record(rng, telescope(), truth, events=100, noise=0.3)
        align()
        found.append(pulls(truth)[1:-1, SHIFTS_AND_TURN])
    assert np.isfinite(found).all() and 0.8 < rms(found) < 1.2, rms(found)
    assert errors()[:, :2].max() < 2e-3
    assert {"shift in x", "shear in y", "twist", "z of the planes", "tilts of the planes"} <= weak_modes()
    assert abs(report()["estimates"]["hit_errors"] - 1) < 0.15


@test
def a_start_is_kept_and_the_file_has_the_total():
    start()
    record(np.random.default_rng(0), telescope(), np.zeros((6, 6)), events=1)
    simulate(detector__path="planes.csv", events__count=60, events__particles=5, events__divergence="1 mrad",
             beam__sigma="[2, 2, 0]", beam__momentum=5, detector__misalign_shift="[0.5, 0.5, 0]",
             detector__misalign_rotation="[0, 0, 0.005]")
    lines = Path("events/true-alignment.csv").read_text().splitlines(True)
    Path("ends.csv").write_text("".join(lines[:2] + lines[-1:]))
    align(events__path="events", detector__alignment="ends.csv", beam__momentum=5)
    truth = constants("events/true-alignment.csv")
    assert np.allclose(constants()[[0, -1]], truth[[0, -1]], atol=1e-12)
    assert np.isfinite(pulls(truth)).sum() == 12 and np.nanmax(abs(pulls(truth))) < 4
    align(events__path="events", detector__alignment="out/alignment.csv", beam__momentum=5, output="again")
    assert len(report("again")["rounds"]) == 1
    assert (abs(constants("again/alignment.csv") - constants()) <= 0.3 * errors() + 1e-12).all()


@test
def four_planes_of_coarse_pixels_far_out_of_place():
    rng = start()
    truth = misplace(rng, 4, (2, 2, 0, 0, 0, 0.03))
    planes = telescope(4, pitch_column=0.25, pitch_row=0.05, columns=80, rows=336, thickness=0.2)
    record(rng, planes, truth, pixels=True, thickness=0.2, spot=3, noise=2)
    align()
    recovered(truth, 6)
    assert [r["from_correlations"] for r in report()["rounds"]][:2] == [True, False]


@test
def a_parallel_beam_on_shared_charge_leaves_no_mean_residual():
    rng = start()
    planes = telescope(4, pitch_column=0.25, pitch_row=0.05, columns=80, rows=336, thickness=0.2)
    truth = misplace(rng, 4, (1, 1, 0, 0, 0, 0))

    def share(plane, event, local):
        return np.r_[event, event], np.r_[local - [0.02, 0.004], local + [0.02, 0.004]]

    record(rng, planes, truth, events=1000, tracks=1, noise=0, pixels=True, spoil=share, p=120, divergence=1e-5)
    align()
    run(CONFIG / "telescope.yaml", output="tracked", settings=dotted(dict(
        detector__path="planes.csv", events__path="events.csv", detector__alignment="out/alignment.csv")))
    assert abs(np.mean(straight_residuals("tracked", 4), axis=0)).max() < 3e-4


@test
def crossed_strips():
    rng = start()
    planes = telescope(8, spacing=20, rows=1, pitch_row=20, rz={i: np.pi / 2 for i in (1, 3, 5, 7)})
    truth = misplace(rng, 8, np.array([(0.7, 0, 0, 0, 0, 0.005), (0, 0.7, 0, 0, 0, 0.005)] * 4), (0, 1, 6, 7))
    record(rng, planes, truth, pixels=True, tracks=1, noise=0.1)
    align()
    recovered(truth, 8)


@test
def a_beam_too_thin_to_correlate():
    rng = start()
    truth = misplace(rng, 5, (0.7, 0.7, 0, 0, 0, 0))
    record(rng, telescope(5), truth, tracks=1, noise=0.2, spot=1e-3, divergence=1e-5, p=100)
    align()
    assert abs(constants() - truth)[:, :2].max() < 2e-3


@test
def a_beam_within_a_column_or_two_is_not_taken_for_flipped():
    rng = start()
    planes = telescope(4, pitch_column=0.25, pitch_row=0.05, columns=80, rows=336, thickness=0.2)
    truth = np.zeros((4, 6))
    truth[1:3, 0] = 1.12, -0.62
    record(rng, planes, truth, events=3000, tracks=1, noise=0, pixels=True, spot=0.1, p=120, divergence=1e-4)
    align()
    assert abs(constants() - truth)[:, :2].max() < 0.02


@test
def a_beam_of_a_fifth_of_a_column_is_not_taken_for_flipped():
    rng = start()
    planes = telescope(4, pitch_column=0.25, pitch_row=0.05, columns=80, rows=336, thickness=0.2)
    truth = np.zeros((4, 6))
    truth[:, 0] = 0.06, 1.07, -0.69, 0.05
    record(rng, planes, truth, events=2000, tracks=1, noise=0, pixels=True, spot=0.05, p=120, divergence=1e-4)
    align()
    assert abs(constants() - truth)[:, :2].max() < 0.125
    assert all(plane["on_tracks"] > 0.95 * plane["measurements"] for plane in report()["layers"])
    text = run(CONFIG / "telescope.yaml", output="raw", settings={"detector.path": "planes.csv", "events.path": "events.csv"}).stdout
    assert "run align.yaml" in text and "flipped" not in text, text


@test
def wide_angles_measure_all_six_parameters():
    rng = start()
    truth = misplace(rng, 5, (0.2, 0.2, 0.2, 0.005, 0.005, 0.005))
    record(rng, telescope(5, spacing=10, rows=1000), truth, divergence=0.1, spot=3, events=300, noise=0)
    align()
    recovered(truth, 21)
    assert "twist" not in weak_modes() and "scale of z" in weak_modes()


@test
def both_charges_tell_a_shift_from_a_momentum():
    rng = start()
    truth = misplace(rng, 6)
    record(rng, telescope(), truth, by=1, events=150, charges=(-1, 1, 1))
    for settings in ({}, dict(beam__momentum=5)):
        align(field__by=1, **settings)
        recovered(truth, 12)
        assert "bending in x" not in weak_modes()


@test
def one_charge_in_a_dipole_needs_its_momentum_or_a_third_plane():
    rng = start()
    truth = misplace(rng, 6, (0.03, 0.03, 0, 0, 0, 0.005))
    truth[3, 0] = 0.05
    record(rng, telescope(), truth, by=1, events=150, charges=[-1])
    refused("a shift of plane 3 looks like a momentum", "`beam.momentum`", "`align.fix`", "magnet off", field__by=1)
    align(field__by=1, beam__momentum=5, output="known")
    align(field__by=1, detector__alignment="known/alignment.csv")
    assert "bending in x" in weak_modes() and abs(constants() - truth).max() < 3e-3
    align(field__by=1, beam__momentum=5)
    recovered(truth, 12)
    expect(align(align__charge="negative", field__by=1, status=1).stderr, "charge: has no effect")


@test
def planes_off_by_more_than_the_sagitta_hide_the_charge():
    rng = start()
    truth = misplace(rng, 6, still=(0, 3, 5))
    record(rng, telescope(), truth, by=1, events=150, charges=[1])
    refused("looks like a momentum", "`align.charge`", field__by=1, beam__momentum=5)
    align(field__by=1, align__fix="3:dx")
    recovered(truth, 11)
    for charge, name in ((1, "positive"), (-1, "negative")):
        truth[3, 0] = 0.6
        record(rng, telescope(), truth, by=1, events=150, charges=[charge])
        align(field__by=1, beam__momentum=5, align__charge=name)
        recovered(truth, 12)


@test
def a_tilted_plane_under_test_moves_no_other():
    planes, found = telescope(5, ry={2: 0.5}), []
    for moves in ((0.5, -1, 0, 0.02, -0.02, 0.03), (0, 0, 0, 0, 0, 0)):
        rng = start()
        truth = misplace(rng, 5, FLAT)
        truth[2] = moves
        record(rng, planes, truth, spot=1.5, efficiency=0.9, noise=0.5)
        align(detector__under_test=2)
        recovered(truth, 11)
        found.append(np.delete(constants(), 2, axis=0))
    assert (abs(found[0] - found[1]) <= 0.05 * np.delete(errors(), 2, axis=0)).all(), found


@test
def any_parameter_can_be_fixed():
    rng = start()
    truth = misplace(rng, 6, still=(1, 4))
    truth[3, 5] = truth[:, 1] = 0
    record(rng, telescope(), truth, events=150)
    align(align__fix='[1, 4, "3:rz", dy]')
    recovered(truth, 7)
    for fix, message in (("dw", "fix: found 'dw', expected one of dx"), ("3:x", "fix: found '3:x'"),
                         ("9", "fix: '9' names no sensor; the detector has plane 0 to plane 5")):
        expect(align(align__fix=fix, status=1).stderr, message)
    expect(align(align__survey_shift=1, status=1).stderr, "a telescope is held by its end planes")
    expect(align(align__level="volume", status=1).stderr, "found one part to move")


def refused(*parts, **settings):
    message = align(status=1, **settings).stderr
    expect(message, *parts)
    expect(Path("out/alignment.html").read_text(), "Not aligned", parts[0].replace("'", "&#39;"), "Hit maps")
    assert not report()["aligned"] and not Path("out/alignment.csv").exists()


@test
def it_says_why_it_cannot_align():
    rng = start()
    truth = misplace(rng, 5)
    for spoil, message in (
            (lambda event, local: (event, local * [1, -1]), "plane 2, along its rows, anticorrelates"),
            (lambda event, local: (event, local[:, ::-1]), "plane 2, along its columns, correlates with its neighbours' other"),
            (lambda event, local: (event + 1, local), "plane 2, along its columns, does not correlate")):
        record(rng, telescope(5), truth, events=150, spoil=lambda plane, *hits: spoil(*hits) if plane == 2 else hits)
        refused(message, "`detector.under_test=2` and `align.fix=2`")
    align(detector__under_test=2, align__fix=2)
    recovered(truth, 6)
    record(rng, telescope(5), truth, events=150)
    refused("the constants have not settled", align__max_rounds=2)
    refused("`find.min_measurements` is at most the 5 planes", find__min_measurements=6)
    record(rng, telescope(5), 0 * truth, events=5, noise=0)
    refused("found 10 tracks in 5 events, expected 20 or more")
    record(rng, telescope(5), truth, spoil=lambda plane, event, local: (event[:999 * (plane < 2)], local[:999 * (plane < 2)]))
    refused("found hits on 2 planes that can make tracks, expected 3 or more")


@test
def runs_with_different_starts_are_refused():
    rng = start()
    record(rng, telescope(), np.zeros((6, 6)), events=40)
    rows = read_csv("events.csv")
    write_csv("events.csv", "run,event,plane,x,y,z", [(1 + int(row["event"]) // 20, *row.values()) for row in rows])
    write_csv("runs.csv", "run,plane,dx", [(1, 2, 0.01), (2, 2, 0.02)])
    align()
    expect(align(detector__alignment="runs.csv", status=1).stderr, "differs from an earlier run's")


@test
def planes_that_move_between_runs_are_no_success():
    rng = start()

    def move(plane, event, local):
        return event, local + np.outer(event >= 200, [plane == 2, 0])

    record(rng, telescope(), np.zeros((6, 6)), spoil=move)
    rows = read_csv("events.csv")
    write_csv("events.csv", "run,event,plane,x,y,z", [(7 + int(row["event"]) // 200, *row.values()) for row in rows])
    expect(align(status=1).stderr, "plane 2 has", "in run 7", "in run 8", "Align each run apart")
    align(align__fix=2, detector__under_test=2, output="aside")


@test
def a_plane_that_loses_step_is_named():
    rng = start()
    truth = misplace(rng, 4)
    record(rng, telescope(4), truth, spoil=lambda plane, event, local: (event + (plane == 2) * (event >= 240), local))
    text = align().stdout
    assert text.count("_lapse") == 1 and re.search(r"plane 2 has .* from about event 2(36|40|44) to the end", text), text
    recovered(truth, 6)


@test
def the_report_shows_residuals_before_and_after():
    rng = start()
    truth = np.zeros((6, 6))
    truth[2, 0] = 1
    record(rng, telescope(), truth, events=150)
    align(align__title="<b>x</b>")
    own = report()["layers"][2]["local0"]
    assert own["correlation"] == "found" and abs(own["before"]["median"] + 1) < 2e-3, own
    assert abs(own["after"]["median"]) < 1e-3 and 5e-3 < own["after"]["core"] < 9e-3, own
    page = Path("out/alignment.html").read_text()
    expect(page, "&#60;b&#62;x", "Constants", "Weak modes", "Residuals against position", "Correlations")
    assert not re.search(r"https?:|<script|\bnan\b|\binf\b", re.sub(r"base64,[^\"]*", "", page))


SMALL = dict(detector__layer_radii="[32, 52, 72, 92]", detector__barrel_half_length=70, detector__disc_positions="[]")
MISALIGNED = dict(detector__misalign_shift=0.1, detector__misalign_rotation=0.001)


def simulate_barrel(count, **settings):
    simulate(events__count=count, events__eta_min=-0.7, events__eta_max=0.7, beam__sigma="[0.015, 0.015, 15]",
             **SMALL, **MISALIGNED, **settings)


def align_barrel(*arguments, **settings):
    return align(*arguments, detector__path="", events__path="events", **SMALL, **settings)


@test
def a_barrel_gets_its_tracks_and_resolutions_back():
    start(is_long=True)
    simulate_barrel(100)
    align_barrel(output="aligned")
    seen = np.array([int(row["n_hits"]) > 10 for row in read_csv("aligned/alignment.csv")])
    off = constants("aligned/alignment.csv") - constants("events/true-alignment.csv")
    assert seen.sum() > 150 and 0.8 < rms((off / errors("aligned/alignment.csv"))[seen]) < 1.2
    figures = report("aligned")
    assert abs(figures["estimates"]["survey_shift"] - 0.1) < 0.015
    assert {"shift in z", "rotation about z", "curl"} <= {mode["name"] for mode in figures["weak_modes"]}
    assert Path("aligned/alignment.html").stat().st_size < 300e3
    simulate_barrel(15, events__seed=2, simulate__seed=2)
    results = []
    for alignment in ("events/true-alignment.csv", "aligned/alignment.csv"):
        reconstruct(detector__alignment=alignment, output__collections="tracks", **SMALL)
        results.append(json.loads(Path("out/performance.json").read_text()))
    ideal, found = results
    assert found["tracks"]["efficiency"]["value"] > ideal["tracks"]["efficiency"]["value"] - 0.005
    for name, own in found["perigee"].items():
        assert own["residual"]["width"] < 1.1 * ideal["perigee"][name]["residual"]["width"], name


@test
def layers_move_as_one_and_too_few_tracks_fail():
    start()
    simulate_barrel(1, events__particles=60)
    expect(align_barrel(status=1).stderr, "tracks are too few", "level: layer")
    ids = [int(row["geometry_id"]) for row in read_csv("events/true-alignment.csv")]
    truth = np.array([(0.1 * (i >> 36 & 0xfff == 4), 0, 0, 0, 0, 0) for i in ids])
    write_csv("true.csv", "geometry_id,dx", zip(ids, truth[:, 0]))
    simulate(events__count=5, events__eta_min=-0.5, events__eta_max=0.5, beam__sigma="[0.015, 0.015, 15]",
             detector__alignment="true.csv", **SMALL)
    volume = ids[0] >> 56
    settings = dict(align__level="layer", align__fix=f"[{volume}/2, {volume}/8]")
    align_barrel("--threads", 1, **settings)
    assert np.nanmax(abs(pulls(truth))) < 4 and 0 < errors()[:, 0].max() < 0.005
    assert not constants()[[0, -1]].any()
    align_barrel("--threads", 3, "--batch", 2, output="other", **settings)
    for name in ("alignment.csv", "alignment.json", "alignment.html"):
        assert Path("out", name).read_bytes() == Path("other", name).read_bytes()


@test
def a_layer_out_of_reach_is_no_success():
    start(is_long=True)
    simulate_barrel(1)
    ids = [int(row["geometry_id"]) for row in read_csv("events/true-alignment.csv")]
    write_csv("true.csv", "geometry_id,dz", [(i, 5 * (i >> 36 & 0xfff == 6)) for i in ids])
    simulate(events__count=30, events__eta_min=-0.5, events__eta_max=0.5, beam__sigma="[0.015, 0.015, 15]",
             detector__alignment="true.csv", **SMALL)
    expect(align_barrel(status=1).stderr, "sensors have hits that the tracks pass by")


@test
def a_vertex_locator_is_held_by_its_survey():
    rng, folder = start(is_long=True), data("data/velo")
    truth = rng.normal(size=(52, 2)) * 0.05
    write_csv("events.csv", "event,plane,x,y,z", [
        (row["event"], row["plane"], *([float(row["x"]), float(row["y"])] - truth[int(row["plane"])]), row["z"])
        for row in read_csv(folder / "hits.csv.gz") if int(row["event"]) < 4])
    align(detector__path=folder / "planes.csv", align__fix="[dz, rx, ry, rz]")
    off = constants()[:, :2] - truth
    assert rms(off) < 0.015 and rms(off / errors()[:, :2]) < 1.5
    assert {"shift in x", "shear in y"} <= weak_modes()


@test
def a_measured_run_gets_the_residuals_of_a_plain_analysis():
    start(is_long=True)
    folder = data("data/telescope")
    paths = {"detector.path": folder / "planes.csv", "events.path": folder / "pixels.csv.gz"}
    run(CONFIG / "align.yaml", output="aligned", settings=paths)
    run(CONFIG / "telescope.yaml", settings={**paths, "detector.alignment": "aligned/alignment.csv"})
    points = np.array([[[float(hit[axis]) for axis in "xyz"] for hit in hits]
                       for hits in hits_by_track("out").values() if len(hits) == 6])
    assert len(points) >= 0.97 * 2704
    widths = [(18.1, 19.6), (6.7, 7.0), (10.0, 10.6), (10.0, 10.4), (7.0, 7.4), (20.8, 21.3)]
    for plane in range(6):
        others = np.delete(points, plane, axis=1)
        middle = others.mean(axis=1)
        off = others - middle[:, None]
        slopes = (off * off[..., 2:]).sum(axis=1) / (off[..., 2:] ** 2).sum(axis=1)
        residuals = 1000 * (points[:, plane] - middle - slopes * (points[:, plane] - middle)[:, 2:])[:, :2]
        low, high = np.percentile(residuals, [15.865, 84.135], axis=0)
        assert ((high - low) / 2 <= 1.05 * np.array(widths[plane])).all(), plane
        assert abs(residuals.mean(axis=0)).max() < 1, plane


main()
