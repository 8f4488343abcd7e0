#!/usr/bin/env python3
"""Measurements and spacepoints against traccc's."""
import os
import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from tap import CONFIG, data, main, read_csv, result, run, test


def reference(name):
    return read_csv(data(f"reference/traccc/{name}.csv.gz"))


def trackml_measurements(event):
    ids = [row["geometry_id"] for row in reference("modules")]
    return [{**row, "geometry_id": ids[int(row["module_index"])], "dimensions": "2"}
            for row in reference(f"event{event:09d}-measurements")]


def compare(found, expected):
    assert len(found) == len(expected), f"{len(found)} measurements, not {len(expected)}"
    for number, (row, wanted) in enumerate(zip(found, expected)):
        good = all(row[key] == wanted[key] for key in ("geometry_id", "n_cells", "dimensions"))
        good &= all(abs(float(row[key]) - float(wanted[key])) <= 1e-4 for key in ("local0", "local1"))
        good &= all(abs(float(row[key]) / float(wanted[key]) - 1) <= 1e-3
                    for key in ("var_local0", "var_local1"))
        assert good, f"measurement {number}: {row}, not {wanted}"


def cluster(backend, detector, events, output="out"):
    run(CONFIG / "clustering.yaml", backend=backend, output=output,
        settings={"detector.path": data(detector), "events.path": data(events)})


def check_trackml(backend, folder, event):
    Path("w.yaml").write_text(f"""version: 1
steps:
  detector: {{plugin: trackml_detector, path: {data("data/trackml/detectors.csv.gz")},
             shift_volumes: [8], shift_local0: [0.018082]}}
  events: {{plugin: trackml_events, path: {data(folder)}, volumes: [7, 8, 9]}}
  clusters: {{plugin: ccl}}
  spacepoints: {{plugin: spacepoints}}
  output: {{plugin: csv_writer, collections: [measurements, spacepoints]}}
""")
    run("w.yaml", backend=backend)
    compare(result("measurements", event), trackml_measurements(event))
    found, expected = result("spacepoints", event), reference(f"event{event:09d}-spacepoints")
    assert len(found) == len(expected)
    for row, wanted in zip(found, expected):
        assert all(abs(float(row[key]) - float(wanted[key])) <= 1e-3 for key in "xyz"), (row, wanted)


@test
def the_full_trackml_event(backend):
    check_trackml(backend, "data/trackml/full", 21000)


@test
def the_small_trackml_event(backend):
    check_trackml(backend, "data/trackml/small", 1)


@test
def sorted_and_unsorted_cells_agree(backend):
    detector = "data/trackml/pixel-digitization.json"
    cluster(backend, detector, "data/trackml/sorted", "sorted")
    cluster(backend, detector, "reference/traccc/event000021000-cells.csv.gz")
    found = result("measurements", 21000)
    compare(found, result("measurements", 21000, "sorted"))
    sizes = Counter(row["measurement"] for row in result("clusters", 21000, "sorted"))
    expected = [int(row["n_cells"]) for row in reference("event000021000-measurements")]
    assert list(sizes.values()) == expected == [int(row["n_cells"]) for row in found]


@test
def the_open_data_detector(backend):
    for name in "ab":
        cluster(backend, "data/odd/digitization.json", f"data/odd/{name}")
        compare(result("measurements"), reference(f"odd-{name}-measurements"))


@test
def timepix_frames(backend):
    cluster(backend, "data/timepix/digitization.json", "data/timepix/event000000000-cells.csv.gz")
    compare(result("measurements"), reference("timepix-kcl-measurements"))


main()
