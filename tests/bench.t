#!/usr/bin/env python3
"""What `make bench` writes. No speed is asked for."""
import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

sys.path.insert(0, str(Path(__file__).parent / "lib"))
from tap import ROOT, SAGITTA, Skip, data, expect, main, run, sagitta, test

sys.path.insert(0, str(ROOT / "tools"))
import bench_cases


def bench(folder, *arguments):
    command = [sys.executable, ROOT / "tools/bench.py", SAGITTA, folder, "out", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@test
def the_chart_shows_the_results_that_have_a_peer():
    folder = data("data/trackml").parents[1]
    done = bench(folder, "cpu", "--only", "clustering, sorted")
    assert done.returncode == 0, done.stderr
    alone, together = json.loads(Path("out/bench.json").read_text())
    assert (alone["name"], alone["threads"]) == ("clustering, sorted", 1)
    assert (together["name"], together["peer"]) == ("clustering, sorted, all cores", None)
    assert alone["rate"] > 0 and together["rate"] > 0
    labels = list(ElementTree.parse("out/bench.svg").getroot().itertext())
    expect("\n".join(labels), alone["device"],
           f"{alone['rate'] / alone['peer']:.1f}×, {alone['rate']:,.0f} events/s")
    assert [label for label in labels if "(cpu)" in label] == ["clustering, sorted (cpu)"]


@test
def the_noisy_event_has_two_modules_of_isolated_cells_more():
    root = data("data/trackml").parents[1]
    inputs = bench_cases.Inputs(SAGITTA, root, Path.cwd())
    done = run(ROOT / "config/trackml-trigger.yaml", settings={
        "detector.path": root / "data/trackml/detectors.csv.gz", "events.path": inputs.noisy_event})
    expect(done.stdout, f"cluster_measurements {125_266 + 16_000}", "noisy_modules")


@test
def copies_of_the_stored_event_give_the_tracks_of_the_csv_files():
    if "hdf5_reader" not in sagitta("list").stdout:
        raise Skip("no HDF5 modules")
    root = data("data/trackml").parents[1]
    bench_cases.TRIGGER_EVENTS, bench_cases.EVENTS_PER_FILE = 4, 2
    inputs = bench_cases.Inputs(SAGITTA, root, Path.cwd())
    detector = {"detector.path": root / "data/trackml/detectors.csv.gz"}
    run(ROOT / "config/hdf5-trigger.yaml", settings={**detector, "events.path": inputs.trigger_events})
    Path("w.yaml").write_text("""version: 1
steps:
  events: {plugin: hdf5_reader, path: out, collections: [tracks, track_hits]}
  output: {plugin: csv_writer, collections: [tracks, track_hits]}
""")
    run("w.yaml", output="read")
    run(ROOT / "config/trackml-trigger.yaml", output="csv",
        settings={**detector, "events.path": root / "data/trackml/full"})
    for name in "tracks", "track_hits":
        expected = Path(f"csv/event000021000-{name}.csv").read_bytes()
        assert [path.read_bytes() == expected for path in Path("read").glob(f"*-{name}.csv")] == [True] * 4


@test
def a_folder_without_the_data_is_named():
    done = bench("elsewhere")
    assert done.returncode == 1
    expect(done.stderr, "elsewhere", "SAGITTA_DATA")
    assert not Path("out").exists()


main()
