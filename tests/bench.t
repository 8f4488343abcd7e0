#!/usr/bin/env python3
"""What `make bench` writes. No speed is asked for."""
import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

sys.path.insert(0, str(Path(__file__).parent / "lib"))
from tap import ROOT, SAGITTA, data, expect, main, test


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
def a_folder_without_the_data_is_named():
    done = bench("elsewhere")
    assert done.returncode == 1
    expect(done.stderr, "elsewhere", "SAGITTA_DATA")
    assert not Path("out").exists()


main()
