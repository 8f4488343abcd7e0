#!/usr/bin/env python3
"""Input past a limit of docs/limits.md is refused within a second of CPU time and 1 GiB."""
import gzip
import json
import os
import resource
import struct
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from chain import CHAIN, workflow
from detectors import RECTANGLE, SENSITIVE, axis, can, material_map, surface, volumes_of, write_files
from tap import CONFIG, SAGITTA, SANITIZED, Skip, expect, main, sagitta, test, write_csv

PLACEMENT = "module_id,cx,cy,cz,rot_xu,rot_yu,rot_zu,rot_xv,rot_yv,rot_zv,rot_xw,rot_yw,rot_zw"
SURFACES = PLACEMENT + ",volume_id,layer_id,module_minhu,module_maxhu,module_hv,pitch_u,pitch_v"
SENSOR = "1,0,0,9,1,0,0,0,1,0,0,0,1,1,1,1,1,1,1,1"


def user_seconds():
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime


def refused(path, message, *arguments, status=1, **settings):
    sets = [f"--set={key.replace('__', '.')}={value}" for key, value in settings.items()]
    before = user_seconds()
    done = sagitta("check", path, "--backend", "cpu", "--threads", 1, *sets, *arguments, status=status, limits=True)
    expect(done.stderr, message)
    assert SANITIZED or user_seconds() - before < 1, message


def points(content, message):
    Path("points.csv").write_bytes(content)
    refused(CONFIG / "seeding.yaml", message, events__path="points.csv")


def detector(message, **settings):
    refused(CONFIG / "write-detray.yaml", message, **{f"detector__{key}": value for key, value in settings.items()})


def digitization(text, message):
    Path("d.json").write_text(text)
    write_csv("cells.csv", "geometry_id,channel0,channel1,value", [])
    refused(CONFIG / "clustering.yaml", message, detector__path="d.json", events__path="cells.csv")


def bomb(filler, megabytes=1000):
    return gzip.compress(filler * ((1 << 20) // len(filler))) * megabytes


@test
def workflow_files():
    for text, message in [("[" * 500000, "16 levels of nesting"), ("[" + "1," * 30000 + "]", "20000 values"),
                          ("".join(f"k{i}: 1\n" for i in range(10001)), "20000 values"),
                          ("#" * (1 << 21), "1048576 bytes"),
                          ("version: 1\ninclude: w.yaml\n", "limit of 32 included files")]:
        refused(workflow(text), message)


@test
def aliases():
    doubling = "a0: &a0 [x, x]\n" + "".join(f"a{i}: &a{i} [*a{i - 1}, *a{i - 1}]\n" for i in range(1, 200))
    long_text = CHAIN + "  a: &a {plugin: tracks, path: " + "1," * 400000 + "1}\n"
    for text in (doubling, long_text.replace("path: ", "path: '").replace("1}", "1'}") + "  b: *a\n  c: *a\n"):
        refused(workflow(text), "aliases expand to over the limit of 20000 values or 1048576 bytes")


@test
def steps_and_their_collections():
    refused(workflow(CHAIN + "".join(f"  s{i}: {{plugin: ledger}}\n" for i in range(252))), "limit of 256 steps")
    refused(workflow(CHAIN.replace("[packs, sums]", "'" + "sums," * 200000 + "sums'")), "limit of 256 collections")


@test
def options():
    for option, most in [("batch", 4096), ("streams", 256), ("threads", 1024)]:
        refused(workflow(), f"{option}: found {most + 1}, expected at most {most}", f"--{option}", most + 1, status=2)
    refused(workflow(), "found 17 devices, expected 1 to 16", "--device", ",".join("0" * 17))


@test
def rows_of_an_event():
    refused(workflow(), "found 268435457 rows, over the limit of 268435456 in an event", "--batch", 2,
            source__rows=2**28 + 1)
    refused(CONFIG / "navigation.yaml", "100000001", events__count=10**8 + 1)
    refused(CONFIG / "navigation.yaml", "limit of 100000000 tracks", events__generate="grid",
            events__theta_steps=10001, events__phi_steps=10000)


@test
def lines_and_titles():
    points(b"x,y,z\n" + b"1" * (1 << 21), "points.csv:2: the line is longer than the limit of 1048576 bytes")
    points(b'x,y,z\n1,2,"' + b"3\n" * (1 << 21), "points.csv:2: found a quote that is never closed")
    points(b"a title\n" * 101 + b"x,y,z\n1,2,3\n", "points.csv:1")
    Path("map.txt").write_bytes(b"1 " * (1 << 20))
    refused(CONFIG / "navigation.yaml", "map.txt:1: the line is longer", field__path="map.txt")


@test
def unpacked_sizes():
    points(gzip.compress(b"x,y,z\n") + bomb(b" " * 999 + b"\n"), "more than 250 times its size")
    Path("map.gz").write_bytes(bomb(b"\0"))
    refused(CONFIG / "navigation.yaml", "more than 250 times its size", field__path="map.gz")
    Path("detector").mkdir()
    Path("detector/a.json.gz").write_bytes(bomb(b"["))
    detector("more than 250 times its size", path="detector")
    with open("large.csv", "wb") as file:
        file.truncate(1 << 31)
    refused(CONFIG / "seeding.yaml", "expected less than 2 GiB", events__path="large.csv")


@test
def json_nesting():
    Path("detector").mkdir()
    for start in ("", '{"header": {"common": {"tag": "geometry"}}, "data": {"volumes": [{"a": '):
        for depth in (65, 10**6):
            Path("detector/a.json").write_text(start + "[" * depth + "]" * depth + "}]}}")
            detector("a.json:1: JSON is nested deeper than the limit of 64 levels", path="detector")
    Path("detector/a.json").write_text("[" * 64 + "]" * 64)
    detector("found no geometry", path="detector")
    digitization("[" * 10**6, "JSON is nested deeper than the limit of 64 levels")


@test
def surfaces():
    Path("list.csv").write_text(SURFACES + "\n" + (SENSOR + "\n") * (2**20 + 1))
    detector("list.csv:1048578: found more than the limit of 1048576 surfaces", path="list.csv")
    write_csv("far.csv", SURFACES, [[SENSOR.replace("9", "2e12")]])
    detector("beyond the limit of 1e+12 mm", path="far.csv")
    detector("limit of 1000000", module_size="[2, 2]", barrel_half_length=590, layer_radii="[300, 400, 500]")
    detector("64", layer_radii=str(list(range(100, 6600, 100))))


@test
def bins_of_material():
    geometry = {"volumes": volumes_of([surface(SENSITIVE, RECTANGLE, (50, 50)), *can()])}
    for bins, message in [((4097, 4096), "limit of 16777216 for all maps"), ((2**24 + 1, 1), "from 0 to 16777216")]:
        grid = material_map(0, 1, [axis(1, (-9, 9))] * 2, lambda i, j: None)
        grid["grids"][0]["grid_data"][0]["axes"] = [axis(count, (-9, 9)) for count in bins]
        detector(message, path=write_files(geometry=geometry, material_maps=grid))


@test
def channels_and_ids():
    def entries(volume=1, bins=(5,)):
        return json.dumps({"entries": [
            {"volume": volume, "sensitive": i, "value": {"geometric": {"segmentation": {"binningdata": [
                {"bins": count, "min": -1, "max": 1 + i + k} for k in (0, 0.5)]}}}} for i, count in enumerate(bins)]})

    digitization(entries(bins=[65537]), "an axis of 65537 bins, expected 1 to 65536")
    digitization(entries(bins=[65536] * 513), "limit of 67108864 edges")
    digitization(entries(volume=256), "255")


@test
def nodes_of_a_field():
    def mark(block):
        return struct.pack("<II", 0xC04F1EAB, block)

    Path("map.cvf").write_bytes(mark(0xAB000000) + mark(0xAB020000) + bytes(48) + mark(0xAB020010) +
                                struct.pack("<3Q", 512, 512, 513) + mark(0xAB010000) + struct.pack("<IQ", 4, 513 << 18))
    refused(CONFIG / "navigation.yaml", "limit of 134217728", field__path="map.cvf")


@test
def the_whole_chain_runs_on_the_stated_stack():
    if SANITIZED:
        raise Skip("sanitizers take more stack")
    subprocess.run([SAGITTA, "run", CONFIG / "demo.yaml", "--backend", "cpu", "--threads", "2", "--output", "out"],
                   check=True, stdout=subprocess.DEVNULL,
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_STACK, (512 << 10, 512 << 10)))
    assert Path("out/performance.html").exists()


main()
