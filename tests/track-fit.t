#!/usr/bin/env python3
"""The Kalman fit, from smeared truth and against fits that have a closed form."""
import math
import os
import statistics
import sys
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from muons import assert_unit_pulls, describe, dotted
from tap import data, expect, main, result, run, test
from track_truth import PARAMETERS, pulls, true_perigee

FROM_TRUTH = """version: 1
steps:
  detector: {plugin: detector, builtin: barrel}
  field: {plugin: field, bz: 2}
  events: {plugin: generator, count: 1, particles: 6000}
  simulate: {plugin: simulate}
  measurements: {plugin: measurements}
  candidates: {plugin: truth_tracks}
  fit: {plugin: track_fit, mass: 0.1056583755}
  output: {plugin: csv_writer, collections: [tracks, particles]}
"""
GIVEN = """version: 1
steps:
  detector: {plugin: detector, builtin: telescope, thickness: 0}
  field: {plugin: field, bz: 0}
  events: {plugin: given_candidates}
  fit: {plugin: track_fit, inputs: {candidates: found}}
  output: {plugin: csv_writer, collections: [tracks, track_states]}
"""
TELESCOPE = dict(detector__builtin="telescope", detector__plane_size="[400, 400]", field__bz=0,
                 field__by=1, events__momentum="p", events__eta_min=2, events__eta_max=3,
                 events__vertex="[0, 0, -5]", events__vertex_sigma="[1, 1, 0]",
                 output__collections="[tracks, track_states, truth, hit_ids]")
STATE = ["local0", "local1", "phi", "theta", "qop"]


def fit(workflow, backend, status=0, **settings):
    Path("fit.yaml").write_text(workflow)
    return run("fit.yaml", backend=backend, status=status, settings=dotted(settings)).stderr


def telescope_pairs(plane):
    """Each track's state on a plane, with the truth there."""
    truth = {row["hit_id"]: row for row in result("truth")}
    ids, states, pairs = result("hit_ids"), result("track_states"), []
    for track in result("tracks"):
        assert track["status"] in "01" and track["n_measurements"] == "10", track
        state = states[int(track["first_state"]) + plane]
        hit = truth[ids[int(state["measurement"])]["hit_id"]]
        x, y, px, py, pz = (float(hit[key]) for key in ["tx", "ty", "tpx", "tpy", "tpz"])
        pairs.append((state, {"local0": x, "local1": y, "phi": math.atan2(py, px),
                              "theta": math.atan2(math.hypot(px, py), pz),
                              "qop": 1 / math.hypot(px, py, pz)}))
    return pairs


def assert_chi2_fits_ndf():
    tracks = result("tracks")
    ratio = sum(float(t["chi2"]) for t in tracks) / sum(int(t["ndf"]) for t in tracks)
    assert abs(ratio - 1) < 0.03, ratio


def assert_perigee_pulls(backend, **settings):
    fit(FROM_TRUTH, backend, **settings)
    tracks, particles = result("tracks"), result("particles")
    assert len(tracks) == len(particles) and {track["status"] for track in tracks} == {"0"}
    figures = pulls(list(zip(tracks, map(true_perigee, particles))), PARAMETERS)
    print("#", describe(figures))
    assert_unit_pulls(figures)
    assert_chi2_fits_ndf()


@test
def a_telescope_in_a_transverse_field_has_unit_pulls(backend):
    for p in [1, 10, 100]:
        fit(FROM_TRUTH, backend, events__p_min=p, events__p_max=p, events__charge="positive",
            events__particles=5000, **TELESCOPE)
        for plane in [0] if p > 1 else [0, 4, 9]:
            figures = pulls(telescope_pairs(plane), STATE)
            print(f"# {p} GeV, plane {plane}:", describe(figures))
            assert_unit_pulls(figures)
        assert_chi2_fits_ndf()


@test
def a_beam_along_the_z_axis_is_no_special_case(backend):
    fit(FROM_TRUTH, backend, events__p_min=5, events__p_max=5, events__charge="positive",
        events__particles=5000, **{**TELESCOPE, "events__eta_min": 20, "events__eta_max": 20})
    assert_unit_pulls(pulls(telescope_pairs(0), ["local0", "local1", "qop"]))
    assert_chi2_fits_ndf()


@test
def a_poor_start_does_not_bias_the_fit(backend):
    assert_perigee_pulls(backend, events__eta_min=-1.5, events__eta_max=1.5,
                         candidates__sigma_qop_relative=0.25, candidates__sigma_angle=0.02)


@test
def a_short_solenoid_gives_unit_pulls(backend):
    """Stiffer tracks bend too little here to tell how much they scatter."""
    assert_perigee_pulls(backend, field__solenoid_radius=500, field__solenoid_length=1600,
                         field__solenoid_reach=1.5, events__eta_min=2, events__eta_max=3,
                         events__p_min=1, events__p_max=1)


@test
def single_precision_holds_where_scattering_dwarfs_the_errors(backend):
    assert_perigee_pulls(backend, events__p_min=0.3, events__p_max=0.5, events__eta_min=-1,
                         events__eta_max=1, simulate__sigma="[0.001, 0.001]",
                         simulate__path_limit=400)


@test
def stereo_wires_give_unit_pulls(backend):
    assert_perigee_pulls(backend, detector__path=data("data/detray/wire-chamber"), events__momentum="pt",
                         events__eta_min=-0.5, events__eta_max=0.5, candidates__min_measurements=6)


@test
def material_on_portals_gives_unit_pulls_at_the_true_momentum(backend):
    """The hits tell the momentum too poorly here to give the scattering."""
    assert_perigee_pulls(backend, detector__path=data("data/detray/toy-maps"), events__p_min=10, events__p_max=10,
                         candidates__sigma_qop_relative=0, fit__max_iterations=1)


@test
def tracks_state_the_line_that_they_count_from(backend):
    fit(FROM_TRUTH, backend, events__particles=200, events__vertex="[3, -1, 0]", fit__beam_pos="[3, -1]",
        output__all_blocks="true")
    assert result("tracks.events") == [{"beam_x": "3", "beam_y": "-1"}]
    assert statistics.median(abs(float(track["d0"])) for track in result("tracks")) < 0.05


def plane_ids():
    fit(FROM_TRUTH, "cpu", events__particles=1, **TELESCOPE)
    return [int(state["geometry_id"]) for state in result("track_states")]


@test
def a_straight_line_has_the_errors_of_least_squares(backend):
    fit(GIVEN, backend, events__geometry_ids=plane_ids(), events__measurements=10,
        events__sizes=[10], events__members=list(range(10)), events__theta=0.001)
    (track,), z = result("tracks"), [50 * plane for plane in range(10)]
    assert track["ndf"] == "16" and float(track["chi2"]) < 1e-4
    spread = 10 * statistics.pvariance(z)
    for state, at in zip(result("track_states"), z):
        expected = 1e-4 * (1 / 10 + (at - statistics.mean(z)) ** 2 / spread)
        for axis in "01":
            assert abs(float(state["local" + axis])) < 1e-5
            assert math.isclose(float(state["var_local" + axis]), expected, rel_tol=1e-3)
        assert math.isclose(float(state["var_theta"]), 1e-4 / spread, rel_tol=1e-3)
        assert math.isclose(float(state["qop"]), 1, rel_tol=1e-6)


@test
def a_fit_that_fails_keeps_its_row_and_says_why(backend):
    given = dict(events__geometry_ids=plane_ids(), events__measurements=10,
                 events__sizes=[0, 1, 3, 3], events__members=[4, 7, 3, 0, 1, 2, 3])
    for settings, expected in [({}, "3 0 2 0"), ({"events__qop": 0}, "3 0 2 0"),
                               ({"events__qop": 1e20}, "3 3 3 3")]:
        fit(GIVEN, backend, **given, **settings)
        tracks, states = result("tracks"), result("track_states")
        assert [track["status"].replace("1", "0") for track in tracks] == expected.split(), tracks
        assert [state["track_id"] for state in states] == list("1222333")
        assert all(math.isfinite(float(value)) for row in tracks + states for value in row.values())


@test
def a_hit_that_the_track_cannot_reach_is_dropped(backend):
    given = dict(events__geometry_ids=plane_ids(), events__measurements=10, events__sizes=[6],
                 events__members=[0, 1, 5, 2, 6, 7])
    fit(GIVEN, backend, **given)
    (track,) = result("tracks")
    assert track["status"] in "01" and [track[key] for key in ("n_measurements", "n_outliers", "ndf")] == ["5", "1", "6"]
    assert [state["measurement"] for state in result("track_states")] == list("01567")
    fit(GIVEN, backend, fit__max_outliers=0, **given)
    assert [(track["status"], track["n_measurements"]) for track in result("tracks")] == [("2", "6")]


@test
def bad_candidates_are_refused_and_none_give_none(backend):
    fit(GIVEN, backend)
    assert result("tracks") == result("track_states") == []
    given = dict(events__geometry_ids=plane_ids(), events__measurements=10, status=1)
    expect(fit(GIVEN, backend, events__sizes=[1, 2], events__members=[0, 1, 10], **given),
           "'fit'", "row 1", "members")
    expect(fit(GIVEN, backend, events__members=[0, 1], **given), "'fit'", "members")
    expect(fit(GIVEN, backend, **{**given, "events__measurements": 11}), "row 10", "geometry id")


main()
