#!/usr/bin/env python3
"""sagitta compare."""
import math
import os
import sys
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from tap import ROOT, expect, main, run, sagitta, test, write_csv


def put(folder, collection, header, rows, event=0):
    write_csv(f"{folder}/event{event:09d}-{collection}.csv", header, rows)


def compare(*options, status):
    """Compares both ways round, which must give one verdict."""
    sagitta("compare", "b", "a", *options, status=status)
    done = sagitta("compare", "a", "b", *options, status=status)
    return done.stdout + done.stderr


def put_seeds(folder, numbers, event=0):
    put(folder, "seeds", "bottom,middle,top,weight", [(i, i + 1, i + 2, i % 400) for i in numbers], event)
    put(folder, "params", "phi,qop", [(i / 4000, i / 100) for i in numbers], event)


@test
def values_within_and_beyond_their_tolerance():
    header = "geometry_id,local0,var_local0,n_cells"
    put("a", "measurements", header, [(2**60, 1.5, 0.002, 100000)])
    put("b", "measurements", header, [(2**60, 1.50009, 0.002001, "100000.0")])
    expect(compare(status=0), "equal within tolerances")
    expect(compare("--verbose", status=0), "local0: largest difference 9e-05")
    compare("--exact", status=1)
    for row, message in [
        ((2**60, 1.5002, 0.002, 100000), "local0: values out of tolerance: 1, first 1.5 at a/event000000000-measurements.csv:2 "
                                         "and 1.5002 at b/event000000000-measurements.csv:2 (0.0001 allowed)"),
        ((2**60, 1.5, 0.002003, 100000), "var_local0: values out"),
        ((2**60, 1.5, "nan", 100000), "var_local0: values out"),
        ((2**60, 1.5, "1e999", 100000), "var_local0: values out"),
        ((2**60 + 1, 1.5, 0.002, 100000), f"and {2**60 + 1} at"),
        ((2**60, 1.5, 0.002, 100001), "n_cells: values out"),
    ]:
        put("b", "measurements", header, [row])
        expect(compare(status=1), "DIFFERENT", message)


@test
def seeds_are_a_set_and_params_follow_them():
    put_seeds("a", range(4000))
    put_seeds("b", range(3999, 1, -1))
    expect(compare(status=0), "99.950%")
    put_seeds("b", range(3, 4000))
    expect(compare(status=1), "rows only in A: 3, first a/event000000000-seeds.csv:2",
           "found 99.925% in common, expected at least 99.95%")
    compare("--set", "seeds.common=99.9%", status=0)
    put_seeds("b", range(3999, -1, -1))
    compare("--exact", status=0)
    Path("b/event000000000-params.csv").write_text(Path("a/event000000000-params.csv").read_text())
    expect(compare(status=1), "qop: values out of tolerance: 4000")


@test
def repeated_and_surplus_rows_count():
    put_seeds("a", [1, 2])
    put_seeds("b", [1, 2, 2])
    expect(compare(status=1), "rows only in B: 1")
    put_seeds("b", [1, 2])
    with open("b/event000000000-params.csv", "a") as file:
        file.write("0,0\n")
    expect(compare(status=1), "rows only in B: 1, first b/event000000000-params.csv:4")


@test
def good_events_do_not_hide_a_bad_one():
    for event, (a, b) in enumerate([(range(50000), range(50000)), (range(20), [])]):
        put_seeds("a", a, event)
        put_seeds("b", b, event)
    expect(compare(status=1), "events far beyond the share allowed: 1, first a/event000000001-seeds.csv")


@test
def tracks_follow_their_seeds_and_count_whole():
    def put_tracks(folder, numbers, short=()):
        put_seeds(folder, numbers)
        put(folder, "crossings", "track_id,step,surface,path",
            [(row, step, i + step, i + 0.5) for row, i in enumerate(numbers)
             for step in range(2 if i in short else 3)])

    put_tracks("a", range(2000))
    put_tracks("b", range(1999, 0, -1), short=[5, 6, 7])
    compare(status=0)
    put_tracks("b", range(2000), short=[5, 6, 7, 8, 9])
    expect(compare(status=1), "track_id: with other rows in A: 5, first a/event000000000-crossings.csv:19")


@test
def angles_wrap_and_covariances_scale_with_their_diagonal():
    header = "track_id,step,surface,phi,c00,c01,c11"
    put("a", "states", header, [(0, 0, 0, math.pi - 1e-6, 4.0, 0.001, 9.0)])
    put("b", "states", header, [(0, 0, 0, -math.pi, 4.0, -0.05, 9.0)])
    compare(status=0)
    put("b", "states", header, [(0, 0, 0, -math.pi, 4.0, -0.07, 9.0)])
    expect(compare(status=1), "c01: values out of tolerance", "(0.06 allowed)")


@test
def missing_files_and_columns():
    put("a", "things", "u,v", [(1, "left")])
    put("b", "things", "V,w,u", [("left", 2, 1)])
    put("a", "things", "u,v", [], event=1)
    put("b", "others", "u", [(1,)])
    expect(compare(status=1), "files that the other folder lacks: 1, first a/event000000001-things.csv",
           "w: files that lack this column: 1, first a/event000000000-things.csv",
           "first b/event000000000-others.csv")
    expect(compare("--shared", status=0), "passed over")
    put("b", "things", "u,v", [(1, "right")])
    expect(compare("--shared", status=1), "v: values out of tolerance")
    os.remove("b/event000000000-things.csv")
    expect(compare("--shared", status=1), "have no file in common")
    os.remove("b/event000000000-others.csv")
    expect(compare(status=1), "b: found no events")


@test
def a_file_that_was_saved_again_is_equal():
    put("a", "things", "id,x", [(2**60 + 1, 1.5), (2, -0.25)])
    Path("b").mkdir()
    for text in [f"\ufeffid;X\r\n{2**60 + 1};1,5\r\n;\r\n2;-0,25", f"# id,x\n{2**60 + 1},1.5\n2,-2.5e-1\n",
                 f',"x","id"\n0,"1.5","{2**60 + 1}"\n1,"-0.25","2"\n']:
        Path("b/event0-things.csv").write_bytes(text.encode())
        compare("--exact", status=0)


@test
def tolerances_can_be_set():
    put("a", "hits.modules", "id,size", [(1, 1.5), (2, 2.5)])
    put("b", "hits.modules", "id,size", [(2, 2.6), (1, 1.5)])
    keys = ("--set", "hits.modules.keys=[id]")
    compare(*keys, status=1)
    for setting in ["size.absolute=0.11", "size.relative=5%", "size.ignore=true", "within=0.5"]:
        compare(*keys, "--set", "hits.modules." + setting, status=0)
    Path("t.yaml").write_text("default: {absolute: 0.2}\ncollections:\n  hits.modules: {keys: [id]}\n")
    compare("--tolerances", "t.yaml", status=0)
    Path("t.yaml").write_text("collections:\n  hits.modules: {key: [id]}\n")
    expect(compare("--tolerances", "t.yaml", status=1), "t.yaml:2:18: unknown key 'key'", "'keys'")
    expect(compare("--set", "hits.modules.keys=[di]", status=1), "expected a column 'di'")


@test
def wrong_usage():
    put_seeds("a", [1])
    put_seeds("b", [1])
    for setting, message in [("seeds", "expected COLLECTION.KEY=VALUE"),
                             ("seeds.common=2", "expected a share from 0 to 1"),
                             ("seeds.weight.absolute=-1", "expected a number that is 0 or more"),
                             ("seeds.weight.absolut=1", "unknown key 'absolut'"),
                             ("seeds.wieght.absolute=1", "'seeds' has no column 'wieght'"),
                             ("seeds.follows=params", "a collection that is listed before this one"),
                             ("sedes.common=1", "neither folder has a collection 'sedes'")]:
        expect(compare("--set", setting, status=2), message)
    compare("--nonsense", status=2)
    expect(sagitta("compare", "a", status=2).stderr, "usage: sagitta compare A B")


@test
def a_chain_equals_its_cpu_run(backend):
    settings = {"events.count": 4, "output.all_blocks": "true"}
    run(ROOT / "tests/lib/helices.yaml", output="a", settings=settings)
    run(ROOT / "tests/lib/helices.yaml", output="b", settings=settings, backend=backend)
    compare(status=0)
    run(ROOT / "tests/lib/helices.yaml", output="b", settings={**settings, "params.b_field": "[0, 0, 2]"})
    expect(compare(status=1), "qop: values out of tolerance")


main()
