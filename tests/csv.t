#!/usr/bin/env python3
"""The CSV reader and writer, and how event files are found."""
import gzip
import os
import random
import struct
import sys
from decimal import Decimal, getcontext
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from tap import contents, expect, main, read_csv, result, run, test

POINTS = "x,y,z\n1.5,-2.25,300\n0.001,40,-1500.5\n"
POINTS_OUT = "x,y,z,var_r,var_z\n1.5,-2.25,300,0,0\n0.001,40,-1500.5,0,0\n"
CELLS = "geometry_id,channel0,channel1,value\n"


def workflow(plugin, collection):
    Path("w.yaml").write_text(f"""version: 1
steps:
  events: {{plugin: {plugin}}}
  output: {{plugin: csv_writer, collections: [{collection}], all_blocks: true}}
""")
    return "w.yaml"


def copy(path, cells=False, **options):
    names = ("acts_cells", "cells") if cells else ("spacepoints_csv", "spacepoints")
    return run(workflow(*names), settings={"events.path": path}, **options)


def put(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def refused(text, *parts, cells=False):
    expect(copy(put("in.csv", text), cells, status=1).stderr, *parts)


def single(text):
    return struct.unpack("<I", struct.pack("<f", float(text)))[0]


def from_bits(bits):
    return struct.unpack("<f", struct.pack("<I", bits))[0]


@test
def files_as_people_save_them():
    forms = [
        POINTS,
        POINTS.rstrip(),
        gzip.compress(POINTS.encode()),
        gzip.compress(POINTS[:12].encode()) + gzip.compress(POINTS[12:].encode()),
        "\ufeff" + POINTS,
        POINTS.replace("\n", "\r\n"),
        POINTS.replace("\n", "\r"),
        POINTS.replace("\n", "\r\r\n"),
        POINTS.replace(",", ";"),
        POINTS.replace(",", "\t"),
        POINTS.replace(",", "|"),
        POINTS.replace(",", " , "),
        POINTS.replace(",", ";").replace(".", ","),
        POINTS.replace(",", "\t").replace(".", ","),
        POINTS.replace("\n", ",,\n"),
        POINTS.replace("\n", "\n\n,,\n  \n"),
        "sep=;\n" + POINTS.replace(",", ";"),
        'Hits of run 7, in x\n"made; today\n\n' + POINTS,
        "# " + POINTS,
        "Units: mm, MeV\n" + POINTS,
        POINTS.replace("x,y,z", "x [mm],Y(mm),z (mm)"),
        "x [cm],y (\u00b5m),Z [m]\n0.15,-2250,0.3\n0.0001,40000,-1.5005\n",
        "X [CM],y/um,z_m\n0.15,-2250,0.3\n0.0001,40000,-1.5005\n",
        "x (old),x,y,z,z [cm]\n7,1.5,-2.25,300,30\n7,0.001,40,-1500.5,-150.05\n",
        '"x","y","z"\n"1.5","-2.25","300"\n"0.001","40","-1500.5"\n',
        'x,y,z\n"1,5","-2,25",300\n"0,001",40,"-1500,5"\n',
        ",x,y,z\n0,1.5,-2.25,300.0\n1,1e-3,+40,-1.5005E+03\n",
        'Z,note,X,Y\n300,"a, ""b""\nc",1.5,-2.25\n-1500.5,5" \x00\x06\xe9,.001,40.\n',
    ]
    for event, text in enumerate(forms):
        put(f"in/event{event:09d}-spacepoints.csv", text)
    copy("in")
    written = contents("out")
    assert len(written) == len(forms)
    for form, text in zip(forms, written.values()):
        assert text.decode() == POINTS_OUT, (form, text)


@test
def units_are_converted():
    for unit, value in [("[cm^2]", 0.02), ("(um2)", 2e6), ("[cm\u00b2]", 0.02), ("[mm*cm]", 0.2), ("/ m**2", 2e-6)]:
        copy(put("in.csv", f"x,y,z,var_r {unit}\n1,2,3,{value}\n"))
        assert result("spacepoints")[0]["var_r"] == "2", unit
    def start(header, row):
        run(workflow("tracks", "tracks"), settings={"events.path": put("in.csv", f"{header}\n{row}\n")})
        return {name: float(value) for name, value in result("tracks")[0].items()}
    found = start("x,y,z,px [MeV/c],py (TeV),pz,q [e],t [ns]", "0,0,0,500,0.002,0,1,10")
    assert (found["px"], found["py"]) == (0.5, 2) and abs(found["t"] - 2997.92458) < 1e-9
    for unit in ("1/MeV", "e/(MeV/c)", "MeV^-1", "c/MeV"):
        found = start(f"surface,l0 [cm],l1,phi [deg],theta [mrad],qop [{unit}],t [cm]", "1,2,0,90,1570.79632679,0.0005,3")
        assert (found["l0"], found["t"]) == (20, 30) and abs(found["py"] - 2) < 1e-9, unit
    refused("geometry_id,channel0 [mm],channel1,value\n", "column 'channel0': found the unit [mm], expected none", cells=True)
    copy(put("in.csv", "geometry_id,channel0,channel1,value [ADC]\n1,2,3,4\n"), cells=True)
    assert result("cells")[0]["value"] == "4"


@test
def line_ends_at_every_place_in_a_large_file():
    rows = "".join(f"{i},2,3\r\n" for i in range(30000))
    for event in range(12):
        put(f"in/event{event}-spacepoints.csv", "x,y,z" + " " * event + "\r\n" + rows)
    copy("in")
    assert len(set(contents("out").values())) == 1
    assert [row["x"] for row in result("spacepoints")] == list(map(str, range(30000)))
    for event in range(12):
        refused("x,y,z" + " " * event + "\r\n" + rows + "bad,2,3\r\n", "in.csv:30002:")


@test
def ignored_fields_of_any_length_and_bytes():
    copy(put("clean.csv", "x,y,z\n" + "1.5,2,3\n" * 20_000), output="clean")
    draw = random.Random(1)
    for separator in (b",", b";", b"\t", b"|"):
        allowed = bytes(set(range(1, 256)) - set(b'"\r\n' + separator))
        def field():
            return bytes(draw.choices(allowed[draw.choice((0, 33)):], k=draw.randrange(20)))
        rows = [b"x a y z b".split(), *([b"1.5", field(), b"2", b"3", field()] for _ in range(20_000))]
        copy(put("in.csv", b"\n".join(map(separator.join, rows))))
        assert contents("out") == contents("clean"), separator


@test
def faults_are_placed_and_explained():
    for text, message in [
        ("", "in.csv:1: the file is empty, expected a header with a column 'x'"),
        ("title\nx,y,w\n1,2,3\n", "in.csv:2: expected a column 'z', found the header \"x,y,w\""),
        ("1,2,3\n", "in.csv:1: expected a column 'x', found the header \"1,2,3\""),
        ("x,y,z,X\n", "in.csv:1: found 2 columns named 'x', expected one"),
        ("x,y,z [GeV]\n", "in.csv:1: column 'z': found the unit [GeV], expected one that converts to mm"),
        ("run 7\nLengths in cm\n" + POINTS, "in.csv:2: found the unit cm above the header, expected it after the name of each column, as in 'x [cm]'"),
        ("# units: GeV, m\n" + POINTS, "in.csv:1: found the unit m above the header"),
        ("x,y,z [ns]\n", "column 'z': found the unit [ns]"),
        ("x,y,z [inch]\n", "column 'z': found the unknown unit [inch]"),
        ("x,y,z [m]\n1,2,1e37\n", "in.csv:2: column 'z': found 1e+40 mm, expected a finite number of at most"),
        ("x,y,z,var_r (mm)\n", "in.csv:1: column 'var_r': found the unit (mm)"),
        (POINTS + "1,2", "in.csv:4: found 2 fields, expected 3 as in the header; is the file cut off?"),
        (POINTS + "1,5,2,3\n", "in.csv:4: found 4 fields, expected 3 as in the header; do numbers have decimal commas?"),
        ("x;y;z\n0;1;2;3\n", "in.csv:2: found 4 fields, expected 3 as in the header (an index column needs a field in the header too)"),
        ("x,y,z\n0,1,2,3\n", "an index column needs a field in the header too"),
        (POINTS + "\n1,,3\n", "in.csv:5: column 'y': found nothing, expected a finite number"),
        (POINTS + "1,NaN,3\n", "in.csv:4: column 'y': found \"NaN\", expected a finite number"),
        (POINTS + "1,2,-inf\n", "column 'z': found \"-inf\""),
        (POINTS + "1,2,1e39\n", "found \"1e39\", expected a finite number of at most 3.4e38"),
        (POINTS + "1,2,3e\n", "found \"3e\""),
        (POINTS + "1,2,0x10\n", "found \"0x10\""),
        (POINTS + "1,2,3\0\0\n", "in.csv:4: column 'z'"),
        (POINTS + '1,2,"3\n4,5,6\n', "in.csv:4: found a quote that is never closed"),
        ('x,y,z,n\n1,2,3,"abc\n4,5,6,x\n7,8,9,"d"\n', "in.csv:4: found text after the quote that closes a field of several"),
        (POINTS + '1,2,"1,234.5"\n', "expected a number with no thousands separator"),
        ("x;y;z\n1,5;2;3\n1.234;2;3\n", "in.csv:3: column 'x': found \"1.234\", expected either decimal points or decimal commas"),
        ('x,y,z\n1,2,3\n"1,234",2,3\n', "in.csv:3: found numbers such as 1,234 that may have decimal commas or thousands"),
        ("x,y,z,var_r\n1,2,3,-1\n", "in.csv:2: column 'var_r': found -1, expected 0 or more"),
        (POINTS.encode("utf-16"), "in.csv:1: found UTF-16 or binary data, expected UTF-8 text"),
    ]:
        refused(text, message)


@test
def a_broken_gzip_stream():
    packed = gzip.compress(("x,y,z\n" + "".join(f"{i},2,3\n" for i in range(50000))).encode())
    refused(packed[:len(packed) // 2], "in.csv:2", "the gzip stream is cut off")
    refused(packed[:-3], "the gzip stream is cut off")
    refused(packed[:-8] + bytes(8), "the gzip stream is damaged")


@test
def limits():
    longest = "1,2,3," + "a" * (2**20 - 6)
    copy(put("in.csv", f"x,y,z,note\n{longest}\n"))
    assert len(result("spacepoints")) == 1
    refused(f"x,y,z,note\n{longest}a\n", "in.csv:2: the line is longer than the limit of 1048576 bytes")
    refused("title\n" * 101 + POINTS, "expected a column 'x'")
    piece = gzip.compress((("1,2,3," + "a" * 9999 + "\n") * 400).encode())
    refused(gzip.compress(b"x,y,z,note\n") + piece * 1000, "more than 250 times its size")
    os.truncate("in.csv", 2**31)
    expect(copy("in.csv", status=1).stderr, "found 2147483648 bytes, expected less than 2 GiB")


@test
def ids_keep_all_their_bits():
    ids = [7, 2**53 + 1, 2**63 + 1, 2**64 - 1]
    copy(put("in.csv", CELLS + "".join(f"{i},12.0,1e+03,1\n" for i in ids)), cells=True)
    assert [int(row["geometry_id"]) for row in result("cells.modules")] == ids
    assert {(row["channel0"], row["channel1"]) for row in result("cells")} == {("12", "1000")}
    for row, message in [
        (f"{2**64},1,1,1", "expected a whole number from 0 to 18446744073709551615"),
        ("5.76461E+17,1,1,1", "was saved as a real number and may have lost some"),
        ("576460889742376960.0,1,1,1", "was saved as a real number"),
        ("1,-1,1,1", "column 'channel0': found \"-1\", expected a whole number from 0"),
        ("1,1.5,1,1", "column 'channel0': found \"1.5\", expected a whole number"),
        (f"1,{2**32},1,1", "expected a whole number from 0 to 4294967295"),
        ('1,"1,000",1,1', "expected a whole number with no thousands separator"),
    ]:
        refused(CELLS + row + "\n", "in.csv:2:", message, cells=True)


@test
def floats_are_rounded_correctly():
    getcontext().prec = 200
    rng = random.Random(1)
    rows, expected = [], []
    for _ in range(3000):
        bits = rng.choice([rng.randrange(0x7F7FFFFF), rng.randrange(0x3A000000, 0x4C000000)])
        middle = (Decimal(from_bits(bits)) + Decimal(from_bits(bits + 1))) / 2
        nudge = Decimal(10) ** (middle.adjusted() - rng.choice([12, 16, 18, 40]))
        rows.append(",".join(str(value) for value in (
            (middle - 2 * nudge).quantize(nudge), middle, (middle + 2 * nudge).quantize(nudge))))
        expected.append([bits, bits + bits % 2, bits + 1])
    copy(put("in.csv", "x,y,z\n" + "\n".join(rows)))
    assert [[single(row[c]) for c in "xyz"] for row in result("spacepoints")] == expected


@test
def floats_are_written_short():
    texts = ["0.1", "-0", "1", "100000", "16777215", "0.0001", "1.5e-5", "0.00020833492",
             "-1502.5", "3.4028235e38", "1e16", "1.1754944e-38", "8987552", "0.33333334"]
    copy(put("in.csv", "x,y,z\n" + "".join(f"{float(text):.20e},0,0\n" for text in texts)))
    assert [row["x"] for row in result("spacepoints")] == texts


@test
def every_type_and_block_is_written():
    run(workflow("every_type", "values"))
    stem = "out/event12345678901-values"
    assert Path(stem + ".csv").read_text().splitlines() == [
        "u8,u16,u32,u64,i8,i16,i32,i64,f32,f64,index,list",
        f"255,65535,{2**32 - 1},{2**64 - 1},-128,-32768,{-2**31},{-2**63},0.1,0.3,-1,0",
        "0,0,0,0,0,0,0,0,nan,-inf,0,0",
        "0,0,0,0,0,0,0,0,-0,1.7976931348623157e308,0,7"]
    assert Path(stem + ".events.csv").read_text() == "scalar\n42\n"
    doubles = read_csv(stem + ".doubles.csv")
    assert len(doubles) == 20000
    for row in doubles:
        assert struct.pack("<d", float(row["value"])) == struct.pack("<Q", int(row["bits"])), row
    run("w.yaml", settings={"output.all_blocks": "false"})
    assert list(contents("out")) == ["event12345678901-values.csv"]


@test
def output_may_be_packed():
    draw = random.Random(1)
    put("in/event0-spacepoints.csv", "x,y,z\n" + "".join(f"{draw.random()},{draw.random()},{i}\n" for i in range(120000)))
    put("in/event1-spacepoints.csv", "x,y,z\n")
    copy("in", output="plain")
    run("w.yaml", settings={"events.path": "in", "output.gzip": "true"})
    assert {file.stem: gzip.decompress(file.read_bytes()) for file in Path("out").glob("event*")} == contents("plain")


@test
def events_are_found_by_name():
    for name in ["event000000010-spacepoints.csv.gz", "event9-spacepoints.csv", "notes.txt",
                 "event000000003-hits.csv", "event000000004-spacepoints.csv.bak"]:
        put("in/" + name, POINTS)
    copy("in")
    assert list(contents("out")) == [f"event{i:09d}-spacepoints.csv" for i in (9, 10)]
    for name, event in [("notes.txt", 0), ("event000000003-hits.csv", 3)]:
        copy("in/" + name)
        assert list(contents("out")) == [f"event{event:09d}-spacepoints.csv"]
    put("in/event000000010-spacepoints.csv", POINTS)
    expect(copy("in", status=1).stderr, "found event 10 twice, in in/event000000010-spacepoints.csv and")
    expect(copy("in", cells=True, status=1).stderr, "in: found no events", "event000000001-cells.csv")
    expect(copy("nowhere", status=1).stderr, "nowhere: cannot open: No such file or directory")


@test
def a_header_alone_is_an_empty_event():
    copy(put("in.csv", CELLS), cells=True)
    assert Path("out/event000000000-cells.csv").read_text() == "module,channel0,channel1,value\n"


main()
