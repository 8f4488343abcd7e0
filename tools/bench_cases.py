"""The benchmarks, and the inputs that are made for them.

The peers' rates are those of docs/performance.md, for an H100 and its host.
"""

import csv
import gzip
import math
import os
import random
import struct
import subprocess
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Optional

EVENT = "event000021000"
FIRST_NUMBER = 21000
HDF5_EVENTS = 2000
TRIGGER_EVENTS = 5000
EVENTS_PER_FILE = 50
NOISY_CELLS = 8000


@dataclass
class Inputs:
    sagitta: str
    root: Path
    scratch: Path

    def lines(self, name: str) -> list[str]:
        with gzip.open(self.root / name, "rt") as file:
            return file.read().splitlines()

    def write(self, name: str, lines: list[str]) -> Path:
        path = self.scratch / name
        path.parent.mkdir(exist_ok=True)
        path.write_text("\n".join(lines) + "\n")
        return path

    @cached_property
    def tenfold_points(self) -> Path:
        """The full event overlaid with nine copies turned in phi."""
        rows = self.lines(f"reference/traccc/{EVENT}-spacepoints.csv.gz")[1:]
        points = [tuple(map(float, row.split(","))) for row in rows]
        lines = ["x,y,z"]
        for copy in range(10):
            c, s = math.cos(0.61 * copy), math.sin(0.61 * copy)
            lines += [f"{c*x - s*y:.8g},{s*x + c*y:.8g},{z}" for x, y, z in points]
        return self.write("points.csv", lines)

    @cached_property
    def tenfold_cells(self) -> Path:
        """The sorted event ten times over, each time on modules of its own."""
        header, *rows = self.lines(f"data/trackml/sorted/{EVENT}-cells.csv.gz")
        cells = [row.split(",", 1) for row in rows]
        copies = [(int(i) + (k << 24), rest) for k in range(10) for i, rest in cells]
        copies.sort(key=lambda cell: cell[0])
        return self.write("cells.csv", [header, *(f"{i},{r}" for i, r in copies)])

    @cached_property
    def plain_events(self) -> Path:
        """The full event as plain CSV, under 200 event numbers."""
        for part in ("cells", "hits"):
            lines = self.lines(f"data/trackml/full/{EVENT}-{part}.csv.gz")
            first = self.write(f"plain/event{0:09d}-{part}.csv", lines)
            for number in range(1, 200):
                os.link(first, first.with_name(f"event{number:09d}-{part}.csv"))
        return self.scratch / "plain"

    def stored(self, name: str, numbers: range, events: str, output: str) -> Path:
        """The full event under these numbers, as `hdf5_writer` stores it."""
        folder, links = self.scratch / name, self.scratch / f"{name}-csv"
        links.mkdir()
        for part in ("cells", "hits"):
            for number in numbers:
                first = self.plain_events / f"event{0:09d}-{part}.csv"
                os.link(first, links / f"event{number:09d}-{part}.csv")
        workflow = self.write(f"{name}.yaml", [
            "version: 1",
            "steps:",
            "  detector: {plugin: trackml_detector}",
            f"  events: {{plugin: trackml_events, path: {links.name}, {events}}}",
            f"  output: {{plugin: hdf5_writer, {output}}}",
        ])
        command = [self.sagitta, "run", str(workflow), "--backend", "cpu"]
        command += ["--set", TRACKML.format(root=self.root), "--output", str(folder)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return folder

    @cached_property
    def hdf5_events(self) -> Path:
        """The pixel cells, in a file for each event."""
        pixels = "volumes: [7, 8, 9]"
        return self.stored("hdf5", range(HDF5_EVENTS), pixels, "collections: [cells]")

    @cached_property
    def trigger_events(self) -> Path:
        """All cells with their hits' ids, 44 GB in all. One file is written, and the
        others are copies of it with other event numbers."""
        def numbers(first: int) -> bytes:
            return struct.pack(f"={EVENTS_PER_FILE}Q", *range(first, first + EVENTS_PER_FILE))

        def copy(first: int) -> None:
            with open(folder / f"from{first}.h5", "wb") as file:
                file.writelines([before, numbers(first), after])

        output = f"collections: [cells, cell_hits], events_per_file: {EVENTS_PER_FILE}"
        events = range(FIRST_NUMBER, FIRST_NUMBER + TRIGGER_EVENTS)
        folder = self.stored("trigger", events[:EVENTS_PER_FILE], "from: cells", output)
        image = next(folder.glob("*.h5")).read_bytes()
        at = image.index(numbers(FIRST_NUMBER))
        before, after = image[:at], memoryview(image)[at + 8 * EVENTS_PER_FILE:]
        with ThreadPoolExecutor() as pool:
            list(pool.map(copy, events[EVENTS_PER_FILE::EVENTS_PER_FILE]))
        return folder

    @cached_property
    def noisy_event(self) -> Path:
        """The full event with isolated cells, each a hit without truth, on those modules
        of the two innermost layers that lie nearest to the x axis."""
        parts = ("hits", "cells", "truth", "particles")
        files = {part: self.lines(f"data/trackml/full/{EVENT}-{part}.csv.gz") for part in parts}
        rows = csv.DictReader(self.lines("data/trackml/detectors.csv.gz"))
        modules = [{key: float(value) for key, value in row.items()} for row in rows]
        chance = random.Random(1)
        for layer in (2, 4):
            m = min((m for m in modules if (m["volume_id"], m["layer_id"]) == (8, layer)),
                    key=lambda m: math.dist((m["cx"], m["cy"], m["cz"]), (100, 0, 0)))
            name = f"8,{layer},{m['module_id']:.0f}"
            own = {row.split(",")[0] for row in files["hits"] if row.endswith("," + name)}
            cells = [row.split(",") for row in files["cells"] if row.partition(",")[0] in own]
            near = {(int(cell[1]) + i, int(cell[2]) + k)
                    for cell in cells for i in (-1, 0, 1) for k in (-1, 0, 1)}
            free = [(i, k) for i in range(0, round(2 * m["module_maxhu"] / m["pitch_u"]), 2)
                    for k in range(0, round(2 * m["module_hv"] / m["pitch_v"]), 2)
                    if (i, k) not in near]
            for hit, (i, k) in enumerate(chance.sample(free, NOISY_CELLS), layer * 10**6):
                u = (i + 0.5) * m["pitch_u"] - m["module_maxhu"]
                v = (k + 0.5) * m["pitch_v"] - m["module_hv"]
                point = ",".join(f"{m['c' + a] + m[f'rot_{a}u'] * u + m[f'rot_{a}v'] * v:.4f}"
                                 for a in "xyz")
                files["hits"].append(f"{hit},{point},{name}")
                files["cells"].append(f"{hit},{i},{k},0.15")
        for part, lines in files.items():
            self.write(f"noisy/{EVENT}-{part}.csv", lines)
        return self.scratch / "noisy"

    @cached_property
    def telescope_alignment(self) -> Path:
        config = subprocess.check_output([self.sagitta, "path", "config"], text=True).strip()
        command = [self.sagitta, "run", f"{config}/align.yaml", "--backend", "cpu"]
        command += [word for each in TELESCOPE for word in ("--set", each.format(root=self.root))]
        command += ["--output", str(self.scratch / "aligned")]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return self.scratch / "aligned/alignment.csv"

    def cluster(self, name: str, cells: list[complex]) -> Path:
        """A file of these cells, all on one pixel module."""
        module = self.lines(f"data/trackml/sorted/{EVENT}-cells.csv.gz")[1].split(",")[0]
        rows = [f"{module},{at.real:.0f},{at.imag:.0f},1" for at in cells]
        return self.write(name, ["geometry_id,channel0,channel1,value", *rows])

    @cached_property
    def spirals(self) -> list[Path]:
        """One cluster, a cell wide, of 2,000 and of 20,000 cells."""
        at, step, leg = 160 + 160j, 1 + 0j, 0
        cells: list[complex] = []
        while len(cells) < 20_000:
            for _ in range(2 + leg // 2 * 2):
                cells.append(at)
                at += step
            step, leg = step * 1j, leg + 1
        return [self.cluster(f"spiral{n}.csv", cells[:n]) for n in (2_000, 20_000)]

    @cached_property
    def blocks(self) -> list[Path]:
        """One solid square of 100 and of 300 cells a side."""
        return [
            self.cluster(f"block{n}.csv", [complex(x, y) for y in range(n) for x in range(n)])
            for n in (100, 300)
        ]


Settings = Callable[[Inputs], list[str]]


@dataclass
class Case:
    name: str
    workflow: str
    settings: Settings
    flags: tuple[str, ...]
    peer: Optional[float] = None
    unit: str = "events/s"
    command: str = "bench"


def given(*texts: str) -> Settings:
    """In a text, {root} is the data folder, and {made.NAME} a made input."""
    return lambda inputs: [t.format(root=inputs.root, made=inputs) for t in texts]


PIXELS = "detector.path={root}/data/trackml/pixel-digitization.json"
TRACKML = "detector.path={root}/data/trackml/detectors.csv.gz"
TELESCOPE = (
    "detector.path={root}/data/telescope/planes.csv",
    "events.path={root}/data/telescope/pixels.csv.gz",
)
FULL = "events.path={root}/data/trackml/full"


def event_cases(on_cpu: bool) -> Iterator[Case]:
    one = ("--threads", "1") if on_cpu else ()
    seeds, clusters = ("--step", "seeds"), ("--step", "clusters")
    points = given(f"events.path={{root}}/reference/traccc/{EVENT}-spacepoints.csv.gz")
    in_order = given(PIXELS, "events.path={root}/data/trackml/sorted")
    raw = given(PIXELS, f"events.path={{root}}/reference/traccc/{EVENT}-cells.csv.gz")
    peers = (1 / 2.235, 1 / 0.00933, None) if on_cpu else (664, 51972, 26536)
    yield Case("seeding", "seeding", points, seeds + one, peers[0])
    yield Case("clustering, sorted", "clustering", in_order, clusters + one, peers[1])
    yield Case("clustering, unsorted", "clustering", raw, clusters + one, peers[2])
    yield Case("cells to tracks", "trackml-tracking", given(TRACKML, FULL), one)
    yield Case("cells to tracks, trigger", "trackml-trigger", given(TRACKML, FULL), one)
    noisy = given(TRACKML, "events.path={made.noisy_event}")
    yield Case("cells to tracks, noisy modules", "trackml-tracking", noisy, one)
    yield Case("cells to tracks, trigger, noisy modules", "trackml-trigger", noisy, one)
    yield Case("cells to vertices", "trackml-vertexing", given(TRACKML, FULL), one)
    velo = "detector.path={root}/data/velo/planes.csv", "events.path={root}/data/velo/hits.csv.gz"
    yield Case("VELO, hits to tracks", "velo", given(*velo), one)
    aligned = given(*TELESCOPE, "detector.alignment={made.telescope_alignment}")
    yield Case("telescope, pixels to tracks", "telescope", aligned, one)
    find = ("--step", "find", *one)
    jet = "events.eta_min=0", "events.eta_max=0.1", "events.phi_min=0", "events.phi_max=0.1"
    for n in (125, 250, 500):
        alone = "events.count=1", "events.pileup=0", f"events.particles={n}"
        yield Case(f"finding, jet of {n}", "demo", given(*alone, *jet), find)
    for n in (200, 600, 2000):
        yield Case(f"finding, pile-up {n}", "demo", given("events.count=1", f"events.pileup={n}"), find)
    for i, size in enumerate(("2,000", "20,000")):
        spiral = given(PIXELS, f"events.path={{made.spirals[{i}]}}")
        yield Case(f"clustering, spiral of {size}", "clustering", spiral, clusters + one)
    for i, size in enumerate(("10,000", "90,000")):
        block = given(PIXELS, f"events.path={{made.blocks[{i}]}}")
        yield Case(f"clustering, block of {size}", "clustering", block, clusters + one)
    if on_cpu:
        yield Case("seeding, all cores", "seeding", points, seeds)
        yield Case("clustering, sorted, all cores", "clustering", in_order, clusters)
        return
    more_points = given("events.path={made.tenfold_points}")
    more_cells = given(PIXELS, "events.path={made.tenfold_cells}")
    yield Case("seeding, ten times the points", "seeding", more_points, seeds)
    yield Case("clustering, ten times the cells", "clustering", more_cells, clusters)
    chain, only_seeds = "trackml-seeding", "output.collections=seeds"
    resident = given(TRACKML, FULL, only_seeds)
    files = given(TRACKML, "events.path={made.plain_events}", only_seeds)
    yield Case("cells to seeds", chain, resident, ())
    yield Case("cells to seeds, from pinned memory", chain, resident, ("--copies",))
    yield Case("cells to seeds, CSV to CSV", chain, files, (), command="run")
    stored = given(TRACKML, "events.path={made.hdf5_events}")
    yield Case("cells to seeds, HDF5 to HDF5", "hdf5-seeding", stored, (), command="run")
    to_csv = given(TRACKML, "events.path={made.hdf5_events}", "output.plugin=csv_writer")
    yield Case("cells to seeds, HDF5 to CSV", "hdf5-seeding", to_csv, (), command="run")
    many = given(TRACKML, "events.path={made.trigger_events}")
    yield Case("cells to tracks, trigger, HDF5 to HDF5", "hdf5-trigger", many, (), command="run")


def track_cases(on_cpu: bool) -> Iterator[Case]:
    def case(name: str, step: str, peer: Optional[float], *texts: str) -> Case:
        workflow = {"propagate": "propagation", "navigate": "navigation"}
        common = [
            "detector.path={root}/data/detray/toy",
            f"events.count={25_000 if on_cpu else 250_000}",
            *([] if step == "material" else [f"{step}.record=final"]),
        ]
        one = ("--threads", "1") if on_cpu and "all cores" not in name else ()
        return Case(
            name,
            workflow.get(step, "material-scan"),
            given(*common, *texts),
            ("--step", step, *one),
            peer,
            "tracks/s",
        )

    peers = (69.2e3, 139e3, 84.4e3, 52.9e3) if on_cpu else (40.6e6, 78.5e6, 58.3e6, 21.2e6)
    yield case("Runge-Kutta, covariance and material", "propagate", peers[0])
    yield case("Runge-Kutta, no actor", "navigate", peers[1])
    yield case("line, no actor", "navigate", peers[2], "navigate.stepper=line")
    yield case("material scan", "material", peers[3])
    if on_cpu:
        yield case("Runge-Kutta, all cores", "propagate", None)
        return
    detray = "detector.path={root}/data/detray/"
    yield case("material scan, maps", "material", 16.1e6, detray + "toy-maps")
    slow = "events.momentum=pt", "events.p_min=0.5", "events.p_max=0.5"
    solenoid = "field.solenoid_radius=1200", "field.solenoid_length=5000"
    beam = "events.eta_min=3.7", "events.eta_max=6", "events.vertex=0,0,-0.05"
    central = "events.eta_min=-1.4", "events.eta_max=1.4"
    for name, texts in {
        "10,000 tracks": ("events.count=10000",),
        "2,500,000 tracks": ("events.count=2500000",),
        "pT of 0.5 GeV": slow,
        "field map": solenoid,
        "telescope": (detray + "telescope", *beam),
        "wire chamber": (detray + "wire-chamber", *central),
        "ODD surface list": ("detector.path={root}/data/odd/surfaces.csv.gz",),
        "unsync schedule": ("propagate.schedule=unsync",),
        "double precision": ("propagate.precision=double",),
    }.items():
        yield case(f"Runge-Kutta, {name}", "propagate", None, *texts)


def cases(on_cpu: bool) -> Iterator[Case]:
    yield from event_cases(on_cpu)
    yield from track_cases(on_cpu)
