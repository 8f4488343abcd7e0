#!/usr/bin/env python3
"""The Parquet writer and reader, against pyarrow."""
import json
import os
import re
import sys
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from analysis import LAYERS, in_analysis_python
from chain import workflow
from tap import CONFIG, SANITIZED, Skip, data, expect, main, run, sagitta, test

FILES = {"detector.path": "layers.yaml", "events.path": "flat.parquet"}


def need_module():
    listed = sagitta("list")
    assert not (broken := re.findall("cannot load .*parquet.*", listed.stdout + listed.stderr)), broken
    if "parquet_writer" not in listed.stdout:
        assert SANITIZED or not os.environ.get("CI"), "no Parquet module"
        raise Skip("no Parquet module")


def tables(script=""):
    need_module()
    Path("layers.yaml").write_text(json.dumps({"version": 1, "layers": LAYERS}))
    in_analysis_python("pandas as pd, pyarrow as pa, pyarrow.parquet as pq", """
        events = sagitta.simulate(LAYERS, events=3, particles=30, eta_min=-1, eta_max=1)
        sagitta.reconstruct(events).to_parquet("python")
        hits = events.hits
        hits.to_parquet("flat.parquet")
        events.particles.to_parquet("particles.parquet")""" + script)


@test
def the_writer_holds_what_csv_holds():
    need_module()
    settings = {"events.count": 3, "events.pileup": 2}
    run(CONFIG / "demo.yaml", output="csv", settings=settings)
    settings["output.plugin"] = "parquet_writer"
    run(CONFIG / "demo.yaml", settings=settings)
    run(CONFIG / "demo.yaml", "--batch", 2, "--threads", 1, output="again", settings=settings)
    assert Path("out/tracks.parquet").read_bytes() == Path("again/tracks.parquet").read_bytes()
    in_analysis_python("glob, pandas as pd, pyarrow.parquet as pq", """
        names = [path[len("csv/event000000000-"):-4] for path in glob.glob("csv/event000000000-*.csv")]
        assert len(names) == len(glob.glob("out/*.parquet")) > 5
        for name in names:
            table = pd.read_parquet(f"out/{name}.parquet")
            saved = pd.concat([pd.read_csv(f"csv/event{event:09d}-{name}.csv", dtype=str).assign(event=str(event)) for event in range(3)])
            assert list(table) == ["event", *saved.columns[:-1]], name
            for key, values in table.items():
                kind = values.dtype.type if values.dtype.kind == "f" else int
                assert values.tolist() == [kind(text) for text in saved[key]], (name, key)
        assert pq.read_schema("out/tracks.parquet").field("var_qop").metadata == {b"unit": b"1/GeV^2"}
        """)


@test
def a_failed_run_leaves_no_table_and_resumes():
    need_module()
    Path("tables.yaml").write_text(f"version: 1\ninclude: {workflow()}\nsteps:\n  tables: {{plugin: parquet_writer, collections: [sums]}}\n")
    expect(run("tables.yaml", status=1, settings={"source.count": 6, "source.negative": 4}).stderr, "event 4")
    assert not list(Path("out").glob("*.parquet"))
    run("tables.yaml", settings={"source.count": 6})
    whole = Path("out/sums.parquet").read_bytes()
    Path("out/sums.parquet").unlink()
    sagitta("run", "tables.yaml", "--backend", "cpu", "--output", "out", "--set", "source.count=6", "--resume")
    assert Path("out/sums.parquet").read_bytes() == whole


@test
def flat_and_nested_tables_give_the_same_tracks():
    tables("""
        plain = hits.drop(columns=["volume_id", "layer_id", "module_id"]).sample(frac=1, random_state=1)
        table = pa.Table.from_pandas(plain.assign(z=plain.z / 10).rename(columns={"x": "X"}))
        fields = [field.with_metadata({"unit": "cm"}) if field.name == "z" else field for field in table.schema]
        pq.write_table(table.cast(pa.schema(fields)), "shuffled.parquet", row_group_size=50)
        nested = hits.drop(columns="geometry_id").astype({"volume_id": "uint8", "layer_id": "float32", "particle_id": "int64"})
        nested = nested.rename(columns={"event": "event_id", "module_id": "surface_id"}).groupby("event_id").agg(list)
        nested[::-1].reset_index().to_parquet("nested.parquet", row_group_size=2)""")
    for name in ("flat", "shuffled", "nested"):
        run(CONFIG / "parquet/tracking.yaml", output=name, settings={**FILES, "events.path": f"{name}.parquet", "events.particles": "particles.parquet"})
        found = json.loads(Path(name, "performance.json").read_text())["tracks"]["efficiency"]
        assert found["passed"] == found["total"] == 90, found
        assert Path(name, "track_hits.parquet").read_bytes() == Path("flat/track_hits.parquet").read_bytes()
    run(CONFIG / "parquet/tracking.yaml", output="own", settings={**FILES, "output.collections": "measurements"})
    run(CONFIG / "parquet/tracking.yaml", settings={**FILES, "events.path": "own/measurements.parquet"})
    assert Path("out/tracks.parquet").read_bytes() == Path("flat/tracks.parquet").read_bytes()
    in_analysis_python("numpy, pandas as pd, pyarrow", """
        ours, pythons = (pd.read_parquet(f"{folder}/tracks.parquet") for folder in ("nested", "python"))
        assert numpy.allclose(ours.qop, pythons.qop, rtol=1e-3) and (ours.seed == pythons.seed).all()
        """)


@test
def bad_tables_are_named():
    tables("""
        hits.drop(columns="z").to_parquet("short.parquet")
        hits.assign(x=hits.x.mask(hits.index == 4)).to_parquet("gap.parquet")
        hits.astype({"y": str}).to_parquet("text.parquet")
        hits.assign(layer_id=-1).to_parquet("negative.parquet")
        hits.assign(hit_id=1).to_parquet("twice.parquet")
        hits.assign(x=hits.x / 10, y=hits.y / 10).to_parquet("cm.parquet")
        hits.groupby("event").agg(list).assign(x=[[1.0]] * 3).to_parquet("ragged.parquet")""")
    Path("cut.parquet").write_bytes(Path("flat.parquet").read_bytes()[:-9])
    for name, message in [("short", "expected columns x, y and z"), ("gap", "column x: found nothing for value 4"), ("text", "expected numbers"),
                          ("negative", "row 0: found layer_id -1"), ("twice", "hit_id"), ("cm", "not in mm?"), ("ragged", "unlike in shape"),
                          ("cut", "magic bytes")]:
        expect(run(CONFIG / "parquet/tracking.yaml", status=1, settings={**FILES, "events.path": f"{name}.parquet"}).stderr, f"{name}.parquet", message)


@test
def colliderml_goes_from_parquet_to_tracks(backend):
    need_module()
    run(CONFIG / "parquet/colliderml.yaml", backend=backend, settings={
        "detector.path": data("data/odd/surfaces.csv.gz"), "events.path": data("data/colliderml/tracker_hits.events0-4.parquet"),
        "events.particles": data("data/colliderml/particles.events0-9.parquet")})
    found = json.loads(Path("out/performance.json").read_text())
    tracks = found["tracks"]
    print(f"# {tracks['efficiency']['passed']} of {tracks['efficiency']['total']} found; {tracks['fake_rate']['passed']} of {tracks['count']} fake")
    assert (found["events"], found["measurements"]) == (5, 11916) and tracks["efficiency"]["value"] > 0.9 and tracks["fake_rate"]["value"] < 0.02


main()
