#!/usr/bin/env python3
"""Data frames into Python and out of it, and the files made from them."""
import contextlib
import io
import json
import os
import pickle
import signal
import subprocess
import sys
import time
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from analysis import LAYERS, in_analysis_python, packages, refusal
from chain import workflow
from tap import CONFIG, data, expect, main, run, test

DEMO = {"events.count": 3, "events.pileup": 2}


@test
def frames_hold_what_csv_holds(backend):
    sagitta, pd, np = packages("pandas", "numpy")
    run(CONFIG / "demo.yaml", backend=backend, settings=DEMO)
    flow = sagitta.Workflow(CONFIG / "demo.yaml", backend, DEMO)
    study, batch = flow.collect(), flow.run()
    assert study.figures == json.loads(Path("out/performance.json").read_text())
    for name in ("tracks", "track_hits", "spacepoints"):
        assert pd.DataFrame(batch[name]).astype(study[name].dtypes).equals(study[name]) and study[name].event.unique().tolist() == [0, 1, 2]
        for event, rows in study[name].groupby("event"):
            saved = pd.read_csv(f"out/event{event:09d}-{name}.csv")
            assert all(np.array_equal(saved[key].astype("f4") if rows[key].dtype == "f4" else saved[key], rows[key]) for key in saved), name
    tracks = study.tracks
    assert np.allclose(tracks.pt, np.sin(tracks.theta) / abs(tracks.qop), rtol=1e-5) and (tracks.charge == np.sign(tracks.qop)).all()
    assert np.allclose(tracks.eta, -np.log(np.tan(tracks.theta / 2)), atol=1e-5) and tracks.attrs["units"]["pt"] == "GeV"
    expect(study._repr_html_() + batch._repr_html_(), f"<b>tracks</b>: {len(tracks)} rows", "efficiency", "<table")
    expect(study.report()._repr_html_(), "srcdoc=", "&lt;h2&gt;Resolution")
    assert pickle.loads(pickle.dumps(study)).tracks.equals(tracks)
    assert pickle.loads(pickle.dumps(batch))["tracks"]["rows"][-1] == len(tracks)


@test
def a_frame_or_a_result_can_be_fed():
    sagitta, pd = packages("pandas")
    flow = sagitta.Workflow(workflow(), "cpu")
    frame = pd.DataFrame({"event": [7, 6, 7], " Value": [2, 3, 4], "remark": list("abc")}, index=[5, 3, 1])
    for found in (flow.run({"numbers": frame})["sums"], flow.collect({"numbers": frame}).sums):
        assert (found["event"].tolist(), found["value"].tolist()) == ([6, 7, 7], [3, 2, 4])
    assert flow.run({"numbers": frame}, events=[7, 8, 6])["sums"]["rows"].tolist() == [0, 2, 2, 3]
    expect(refusal(flow.run, {"numbers": frame}, events=[7]), "event 6")
    own = next(flow.events(["numbers", "sums"], batch=2))
    assert flow.run({"numbers": own["numbers"]})["sums"]["rows"].tolist() == own["sums"]["rows"].tolist()


@test
def hits_become_matched_tracks(backend):
    sagitta, np = packages("numpy")
    layers = LAYERS + [{"r": 420, "z": [-800, 800], "x_over_x0": 0.01, "pitch": "80 um", "stereo": "40 mrad"}]
    events = sagitta.simulate(layers, 2.0, events=3, particles=60, eta_min=-0.8, eta_max=0.8, pileup=1, backend=backend)
    study = sagitta.reconstruct(events, backend=backend)
    assert study.figures["tracks"]["efficiency"]["value"] > 0.98
    good = study.tracks.query("purity == 1 and true_pt > 1")
    assert len(good) > 170 and (abs(good.pt / good.true_pt - 1) < 0.1).all() and (good.charge == good.true_charge).all()
    assert good.n_measurements.median() == 7
    places = events.particles.groupby("event").vz.first()
    assert np.allclose(study.vertices.groupby("event").z.first(), places, atol=0.05)

    plain = events.hits.sample(frac=1, random_state=1)[["event", "hit_id", "x", "y", "z", "volume_id", "layer_id", "module_id"]]
    again = sagitta.reconstruct(plain.rename(columns={"x": "X", "event": "event_id"}), detector=layers, field="2 T", backend=backend)
    assert again.track_hits.equals(study.track_hits) and "purity" not in again.tracks
    expect(refusal(again.resolution), "particle_id")
    nothing = sagitta.reconstruct(plain[:0], detector=layers, backend=backend)
    assert len(nothing.tracks) == len(nothing.vertices) == 0 and "pt" in nothing.tracks


@test
def stated_units_are_converted():
    in_analysis_python("numpy as np, pyarrow.parquet as pq", """
        events = sagitta.simulate(LAYERS, events=1, particles=30, eta_min=-1, eta_max=1)
        right = sagitta.reconstruct(events).tracks
        for frame, names, times, unit in [(events.hits, ["x", "y", "z"], 0.1, "cm"), (events.hits, ["var_local0", "var_local1"], 1e6, "um^2"),
                                          (events.particles, ["px", "py", "pz"], 1e3, "MeV/c")]:
            frame[names] = frame[names].astype(float) * times
            frame.attrs["units"] = {**frame.attrs["units"], **dict.fromkeys(names, unit)}
        events.to_parquet("saved")
        frames, files = [events.hits, events.particles], ["saved/hits.parquet", "saved/particles.parquet"]
        for frame, file in zip(frames, ("h.csv", "p.csv")):
            frame.rename(columns={k: f"{k} [{v}]" for k, v in frame.attrs["units"].items()}).to_csv(file)
        for hits, particles in (frames, files, [pq.read_table(file) for file in files], ["h.csv", "p.csv"]):
            tracks = sagitta.reconstruct(hits, LAYERS, particles=particles).tracks
            assert len(right) > 25 and np.allclose(tracks[["pt", "var_d0", "true_pt"]], right[["pt", "var_d0", "true_pt"]], rtol=1e-3, atol=0)
        events.hits.attrs["units"]["x"] = "GeV"
        try:
            sagitta.reconstruct(events)
            raise AssertionError("GeV was taken for a length")
        except sagitta.Error as error:
            assert "hits.x: found the unit GeV" in str(error)

        flow = sagitta.Workflow(sagitta.path("config/seeding.yaml"), "cpu")
        points = {"event": [0], "x [cm]": [3.0], "y": [4.0], "z (m)": [0.5], "var_r": [0.0], "var_z": [0.0]}
        fed = flow.run({"spacepoints": points}, results=["spacepoints", "seeds"])["spacepoints"]
        assert [fed[axis][0] for axis in "xyz"] == [30, 4, 500]
        """)


@test
def purity_is_a_plain_count(backend):
    sagitta, np = packages("numpy")
    hits = sagitta.simulate(LAYERS, events=2, particles=50, eta_min=-1, eta_max=1).hits
    dice = np.random.default_rng(1).random(len(hits))
    hits["particle_id"] = np.where(dice < 0.2, np.uint64(0), np.where(dice < 0.5, hits.particle_id[0], hits.particle_id))
    study = sagitta.reconstruct(hits, LAYERS, backend=backend)
    members = study.track_hits.merge(hits, on=["event", "hit_id"]).groupby(["event", "track_id"]).particle_id
    for track, (_, ids) in zip(study.tracks.itertuples(), members, strict=True):
        most = max(ids[ids != 0].value_counts(), default=0)
        assert track.n_majority_hits == most and abs(track.purity - most / len(ids)) < 1e-6
        assert (ids == track.particle_id).sum() == most or (most, track.particle_id) == (0, 0)
    assert study.tracks.purity.nunique() > 3


@test
def bad_frames_and_layers_are_named():
    sagitta, = packages()
    hits = sagitta.simulate(LAYERS, events=1, particles=20).hits
    for spoilt, *parts in [
            (hits.drop(columns="z"), "expected z too"),
            (hits[["x", "y", "z", "layer_id"]], "expected geometry_id, or volume_id"),
            (hits.assign(x=hits.x.mask(hits.index == 4)), "hits.x, row 4: found nan"),
            (hits.assign(x=hits.x / 10, y=hits.y / 10, z=hits.z / 10), "not in mm?"),
            (hits.astype({"geometry_id": float}), "geometry_id, row 0", "lost digits"),
            (hits.drop(columns="geometry_id").assign(volume_id=3), "row 0: found volume_id 3"),
            (hits.assign(event=-1), "hits.event, row 0: found -1"),
            (hits.assign(hit_id=5), "hits.hit_id, row 1", "once")]:
        expect(refusal(sagitta.reconstruct, spoilt, LAYERS), *parts)
    message = refusal(sagitta.simulate, LAYERS[:2] + [{**LAYERS[2], "pich": 1}])
    expect(message, "layers[2]", "pich")
    assert "sagitta-" not in message
    expect(refusal(sagitta.simulate, LAYERS, partcles=3), "did you mean 'particles'")


@test
def a_dict_is_a_workflow_whose_paths_count_from_here():
    sagitta, = packages()
    Path("layers.yaml").write_text(json.dumps({"version": 1, "layers": LAYERS}))
    found = sagitta.Workflow({"include": CONFIG / "simulate.yaml", "steps": {"detector": {"path": "layers.yaml"}, "events": {"count": 20}}})
    seen = []
    truth = found.collect(results=["truth"], progress=lambda *now: seen.append(now)).truth
    assert seen == [(8, 20), (16, 20), (20, 20)] and set(truth.geometry_id) <= set(sagitta.sensors(LAYERS).geometry_id)
    with contextlib.redirect_stderr(io.StringIO()) as drawn:
        found.collect(results=["truth"], progress=True)
    expect(drawn.getvalue(), "####] 20/20 events")


@test
def ctrl_c_stops_a_run():
    packages()
    script = f"""if 1:
        import sagitta, signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        flow = sagitta.Workflow({str(CONFIG / "demo.yaml")!r}, "cpu", {{"events.count": 10**6, "events.pileup": 0}})
        try:
            flow.collect(progress=lambda done, _: done == 8 and print("running", flush=True))
        except KeyboardInterrupt:
            [thread.join() for thread in threading.enumerate() if thread.daemon]
            print("then", next(flow.events()).events)"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) as child:
        try:
            assert child.stdout.readline() == "running\n"
            time.sleep(0.02)
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=120)[0] == "then [0]\n" and child.returncode == 0
        finally:
            child.kill()


@test
def arrow_and_polars_need_no_copy():
    in_analysis_python("gc, awkward, polars, pyarrow", f"""
        batch = sagitta.Workflow({str(CONFIG / "demo.yaml")!r}, "cpu", {DEMO}).run()
        tracks = batch["tracks"]
        table, frame, kept = pyarrow.RecordBatchReader.from_stream(tracks).read_all(), polars.Series(tracks).struct.unnest(), {{k: v.copy() for k, v in tracks.items()}}
        assert pyarrow.table(tracks).equals(table.cast(pyarrow.table(tracks).schema)) and polars.DataFrame(tracks).equals(frame)
        assert polars.DataFrame(tracks)["qop"].to_numpy().ctypes.data == tracks["qop"].ctypes.data
        table.validate(full=True)
        assert table["qop"].chunk(0).buffers()[1].address == frame["qop"].to_numpy().ctypes.data == tracks["qop"].ctypes.data
        assert awkward.Array(tracks)["qop"].to_numpy(allow_missing=False).ctypes.data == tracks["qop"].ctypes.data
        assert table.schema.field("d0").metadata == {{b"unit": b"mm"}} and table.column_names == list(kept)
        assert all(pyarrow.RecordBatchReader.from_stream(each).read_all().num_rows == len(each.to_pandas()) for each in batch.values())
        tracks.__arrow_c_stream__()
        del batch, tracks
        gc.collect()
        assert all(table[name].to_pylist() == frame[name].to_list() == kept[name].tolist() for name in kept)
        hits = sagitta.simulate(LAYERS, events=1).hits
        assert len({{len(sagitta.reconstruct(each, LAYERS).tracks) for each in (hits, polars.DataFrame(hits), pyarrow.table(hits))}}) == 1
        """)


@test
def root_and_parquet_hold_what_csv_holds():
    run(CONFIG / "demo.yaml", settings=DEMO)
    in_analysis_python("numpy as np, pandas as pd, pyarrow.parquet, uproot", f"""
        study = sagitta.Workflow({str(CONFIG / "demo.yaml")!r}, "cpu", {DEMO}).collect()
        study.to_root("a: b.root")
        study.to_parquet("tables")
        root, table = uproot.open(open("a: b.root", "rb")), pd.read_parquet("tables/tracks.parquet")
        summary, flat = root["tracksummary"].arrays(), pd.DataFrame(root["tracks"].arrays(library="np"))
        assert root["tracksummary"].classname == "TTree" and summary.event_nr.tolist() == [0, 1, 2]
        for event in range(3):
            saved = pd.read_csv(f"out/event{{event:09d}}-tracks.csv")
            for rows in (table[table.event == event], flat[flat.event == event]):
                assert all(np.array_equal(saved[key].astype("f4") if rows[key].dtype == "f4" else saved[key], rows[key]) for key in saved)
            for branch, values in dict(eLOC0_fit=saved.d0, eQOP_fit=saved.qop, err_eLOC1_fit=saved.var_z0**0.5, chi2Sum=saved.chi2,
                                       NDF=saved.ndf, nMeasurements=saved.n_measurements, track_nr=saved.track_id).items():
                assert np.allclose(summary[branch][event].to_numpy(), values, rtol=1e-6, atol=0), branch
        assert pyarrow.parquet.read_schema("tables/tracks.parquet").field("qop").metadata[b"unit"] == b"1/GeV"
        events = sagitta.simulate(LAYERS, events=2, particles=9)
        sagitta.reconstruct(events).to_root("b.root")
        assert {{"majorityParticleId", "nMajorityHits", "t_pT"}} <= set(uproot.open("b.root")["tracksummary"].keys())
        sagitta.reconstruct(events.hits[:1], LAYERS).to_root("b.root")
        assert uproot.open("b.root")["tracksummary"]["NDF"].array().tolist() == [[]]
        """)


@test
def colliderml_goes_from_parquet_to_tracks():
    in_analysis_python("numpy as np, pandas as pd, pyarrow", f"""
        hits = pd.read_parquet({str(data("data/colliderml/tracker_hits.events0-4.parquet"))!r})
        hits["z"] += hits.volume_id.map(lambda v: np.select([v == 17, (v == 24) | (v == 29)], [3.25, 5]))
        hits["volume_id"] = hits.volume_id.map(lambda v: v - np.where(v < 20, 4, 6))
        particles = pd.read_parquet({str(data("data/colliderml/particles.events0-9.parquet"))!r})
        detector = dict(path={str(data("data/odd/surfaces.csv.gz"))!r}, thickness=1.5,
                        pitch_volumes=[17, 18, 19, 22, 23, 24], pitch_local0=[0.08] * 3 + [0.125, 0.1, 0.125], pitch_local1=[0.5] * 3 + [200] * 3)
        study = sagitta.reconstruct(hits, detector, field=3, particles=particles)
        good = study.tracks.query("purity > 0.9 and true_pt > 1")
        assert study.events == [0, 1, 2, 3, 4] and abs((good.pt / good.true_pt).median() - 1) < 0.01, good
        assert study.figures["tracks"]["efficiency"]["value"] > 0.9, study
        """)


@test
def trackml_hits_need_only_their_detector():
    sagitta, pd = packages("pandas")
    first = min(data("data/trackml/small").glob("*-hits.csv*"))
    hits, truth, particles = (pd.read_csv(str(first).replace("-hits", kind)) for kind in ("-hits", "-truth", "-particles"))
    detector = next(data("data/trackml").glob("detectors.csv*"))
    study = sagitta.reconstruct(hits.merge(truth), detector, particles=particles)
    run(CONFIG / "trackml-tracking.yaml", settings={"detector.path": detector, "events.path": first, "events.from": "hits"})
    own, files = study.figures["tracks"], json.loads(Path("out/performance.json").read_text())["tracks"]
    assert own["efficiency"]["total"] == files["efficiency"]["total"] and abs(own["count"] / files["count"] - 1) < 0.01, (own["count"], files["count"])
    assert abs(own["trackml_score"] - files["trackml_score"]) < 0.005


main()
