#!/usr/bin/env python3
"""Runs every benchmark of docs/performance.md, and writes JSON and a chart.

    tools/bench.py SAGITTA DATA OUTPUT-FOLDER [BACKEND...] [--only WORD]

DATA has the folders data/ and reference/. Without a back end, all that can run
are timed.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from bench_cases import Case, Inputs, cases
from bench_chart import chart

Result = dict[str, Any]


def usable_backends(sagitta: str) -> list[str]:
    devices = json.loads(subprocess.check_output([sagitta, "devices", "--json"]))
    return [d["backend"] for d in devices if d.get("index") == 0 and "error" not in d]


def measure(sagitta: str, case: Case, backend: str, inputs: Inputs) -> Result:
    config = subprocess.check_output([sagitta, "path", "config"], text=True).strip()
    settings = [word for each in case.settings(inputs) for word in ("--set", each)]
    with tempfile.TemporaryDirectory(dir=inputs.scratch) as folder:
        command = [sagitta, case.command, f"{config}/{case.workflow}.yaml"]
        command += ["--backend", backend, *case.flags, *settings]
        command += ["--report", f"{folder}/report.json"]
        command += ["--output", f"{folder}/out"] if case.command == "run" else []
        begin = time.monotonic()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        wall = time.monotonic() - begin
        report = json.loads(Path(folder, "report.json").read_text())
    rate = report["rows_per_second" if case.unit == "tracks/s" else "events_per_second"]
    if case.command == "run":
        rate = report["events"] / wall  # the start of the process counts too
    in_flight = report.get("resident_events", report["streams"] * report["batch"])
    return {
        "name": case.name,
        "backend": backend,
        "device": report["device"],
        "threads": report["threads"],
        "rate": rate,
        "unit": case.unit,
        "peer": case.peer,
        "latency_ms": report.get("latency_ms"),
        "spread": report.get("spread"),
        "steps": report.get("steps"),
        "bytes_per_event": report["memory_bytes"] // in_flight,
    }


def median_result(sagitta: str, case: Case, backend: str, inputs: Inputs) -> Result:
    """`sagitta bench` takes a median itself; a whole job is run three times."""
    runs = 3 if case.command == "run" else 1
    results = [measure(sagitta, case, backend, inputs) for _ in range(runs)]
    return sorted(results, key=lambda result: float(result["rate"]))[runs // 2]


def line(result: Result) -> str:
    latency = f"{result['latency_ms']:9.3f} ms" if result["latency_ms"] else " " * 12
    return (
        f"{result['backend']:4} {result['name']:44} {result['rate']:12.5g} "
        f"{result['unit']:8} {latency} {result['bytes_per_event'] / 1e6:7.1f} MB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sagitta")
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("backends", nargs="*")
    parser.add_argument("--only", action="append", help="part of a benchmark's name")
    options = parser.parse_args()
    if not (options.data / "data/trackml").is_dir():
        sys.exit(f"found no data/trackml in {options.data}; set SAGITTA_DATA")
    options.output.mkdir(parents=True, exist_ok=True)
    modules = subprocess.check_output([options.sagitta, "list"], text=True)
    results = []
    with tempfile.TemporaryDirectory(prefix="sagitta-bench-") as scratch:
        inputs = Inputs(options.sagitta, options.data.resolve(), Path(scratch))
        for backend in options.backends or usable_backends(options.sagitta):
            for case in cases(on_cpu=backend == "cpu"):
                if "HDF5" in case.name and "hdf5_reader" not in modules:
                    print(f"{backend:4} {case.name:44} skipped: built without HDF5")
                elif not options.only or any(w in case.name for w in options.only):
                    results.append(median_result(options.sagitta, case, backend, inputs))
                    print(line(results[-1]), flush=True)
    (options.output / "bench.json").write_text(json.dumps(results, indent=1) + "\n")
    (options.output / "bench.svg").write_text(chart(results))


if __name__ == "__main__":
    main()
