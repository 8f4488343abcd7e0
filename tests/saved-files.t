#!/usr/bin/env python3
"""Workflows and text field maps as people type, paste and save them."""
import json
import os
import sys
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from chain import CHAIN, workflow
from detectors import near, write_rays
from tap import expect, main, result, run, sagitta, test

TESLA = 2.99792458e-4
PROBE = """version: 1
steps:
  field: {plugin: field, path: map.txt}
  events: {plugin: tracks, path: tracks.csv}
  probe: {plugin: field_probe}
  output: {plugin: csv_writer, collections: [probes]}
"""
NODES = [dict(r=r, z=z, br=r / 100, bz=2 + z / 100) for r in (0, 100) for z in (0, 200, 400)]


def refused(old, new, *parts, encoding="utf-8"):
    Path("w.yaml").write_bytes(CHAIN.replace(old, new).encode(encoding))
    expect(sagitta("check", "w.yaml", status=1).stderr, *parts)


@test
def what_only_looks_like_a_blank_is_named():
    refused("  scale:", "\tscale:", "w.yaml:4:1: not valid YAML", "indent with blanks, not tabs")
    refused("version: 1", "version:\xa01", "w.yaml:1:1: found a no-break space")
    refused("steps:", "backend:\xa0cpu\nsteps:", "line 2 has a no-break space")
    refused("count: 20", "energy: 5\xa0MeV", "w.yaml:3:37: found a no-break space")
    refused("  source:", "\xa0\xa0source:", "no-break space")
    run(workflow("# 5\xa0mm\n" + CHAIN))


@test
def a_workflow_in_another_encoding_is_refused_by_line():
    refused("count: 20", "lengths: [20 \xb5m, 1]", "on line 3; expected UTF-8", encoding="cp1252")


@test
def numbers_and_units_in_other_spellings():
    for count in ("2e1", "20.0"):
        run(workflow(CHAIN.replace("count: 20", f"count: {count}, lengths: [20 \u03bcm, 50 \xb5m]")), "--report", "r.json")
        source = json.loads(Path("r.json").read_text())["workflow"]["steps"]["source"]
        assert (source["count"], source["lengths"]) == (20, [0.02, 0.05])
    for count in ("1.000", "1e-1", "1e30", "20 events"):
        refused("count: 20", f"count: {count}", f"found '{count}', expected a whole number")


def probe(header, order, separator, tail="", status=0):
    Path("map.txt").write_text(header + "\n" + "".join(
        separator.join(str(node[name]) for name in order.split()) + "\n" for node in NODES) + tail)
    write_rays([((50, 0, 100), (0, 0, 1))])
    done = run(workflow(PROBE), status=status)
    return done.stderr if status else [float(row["full"]) / TESLA for row in result("probes")[:3]]


@test
def a_maps_header_orders_its_columns():
    for header, order, separator in [("# r z Bz Br", "r z bz br", " "), ("% z[mm] R (mm) Br [T] Bz [T]", "z r br bz", "  "),
                                     ("r [mm],z [mm],Bz [T],Br [T]", "r z bz br", ","),
                                     ("Bz and Br by z and r", "r z br bz", " ")]:
        near(probe(header, order, separator, "\n% the end\n"[:1 if separator == "," else None]), [0.5, 0, 3], 1e-6)


@test
def a_map_in_other_units_is_refused():
    for separator in " ,":
        header = separator.join(["r [GeV]", "z [mm]", "Br [T]", "Bz [T]"])
        expect(probe(header, "r z br bz", separator, status=1), "map.txt:1: ", "found the unit [GeV], expected")


@test
def a_damaged_line_among_the_nodes_is_not_skipped():
    for start in ("nan", "\u2212100"):
        tail = "".join(f"{start} {z} 0 2\n" for z in (0, 200, 400))
        expect(probe("", "r z br bz", " ", tail, status=1), f'map.txt:8: found "{start} 0 0 2", expected a node')


main()
