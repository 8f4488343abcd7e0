#!/usr/bin/env python3
"""The HDF5 writer and reader."""
import functools
import os
import shutil
import struct
import subprocess
import sys
import textwrap
import zlib
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from chain import CHAIN, assert_sums, everything, workflow
from tap import CONFIG, ROOT, SAGITTA, SANITIZED, Skip, contents, expect, main, result, run, sagitta, test

HELICES = ROOT / "tests/lib/helices.yaml"
WRITE = CHAIN.replace("csv_writer, collections: [packs, sums], all_blocks: true", "hdf5_writer, collections: [packs]")
READ = """version: 1
steps:
  events: {plugin: hdf5_reader, path: h5, collections: [packs]}
  unpack: {plugin: unpack}
  output: {plugin: csv_writer, collections: [packs, sums], all_blocks: true}
"""


def lacking(what):
    assert not os.environ.get("CI"), f"no {what}"
    raise Skip(f"no {what}")


def need_hdf5():
    if "hdf5_reader" not in sagitta("list").stdout:
        lacking("HDF5 modules")


@functools.lru_cache(maxsize=None)
def python_with_h5py():
    for python in (sys.executable, "/usr/bin/python3"):
        if shutil.which(python) and subprocess.run([python, "-c", "import h5py"], capture_output=True).returncode == 0:
            return python
    return lacking("h5py")


def h5py(script):
    done = subprocess.run([python_with_h5py(), "-c", "import h5py, numpy as np, shutil\n" + textwrap.dedent(script)],
                          capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def write(*arguments, output="h5", **options):
    need_hdf5()
    return run(workflow(WRITE, "write.yaml"), *arguments, output=output, **options)


def read(path="h5", *arguments, **options):
    return run(workflow(READ, "read.yaml"), "--set", f"events.path={path}", *arguments, **options)


def copy(path, collections, writer="csv_writer, all_blocks: true", **options):
    return run(workflow(f"""version: 1
steps:
  events: {{plugin: hdf5_reader, path: {path}, collections: {collections}}}
  output: {{plugin: {writer}, collections: {collections}}}
"""), **options)


def documented(marker):
    """The example in the manual that holds these words."""
    blocks = (ROOT / "docs/hdf5.md").read_text().split("```python\n")[1:]
    return next(block.split("```")[0] for block in blocks if marker in block)


@test
def every_type_comes_back_and_h5py_reads_it():
    need_hdf5()
    text = "version: 1\nsteps:\n  source: {plugin: every_type}\n  output: {plugin: %s, collections: [values]}\n"
    run(workflow(text % "csv_writer, all_blocks: true"), output="direct")
    run(workflow(text % "hdf5_writer"), output="h5")
    copy("h5", "[values]")
    assert contents("out") == contents("direct")
    copy("h5", "[values]", "hdf5_writer")
    assert contents("out") == contents("h5")
    h5py("""
        f = h5py.File("h5/event12345678901.h5")
        assert f.attrs["sagitta_format"] == 1 and list(f["event_id"]) == [12345678901] and list(f["run_id"]) == [0]
        rows = f["values/rows"]
        for name in "u8 u16 u32 u64 i8 i16 i32 i64".split():
            kind = np.dtype(name[0] + str(int(name[1:]) // 8))
            assert rows[name].dtype == kind and rows[name][0] in (np.iinfo(kind).min or np.iinfo(kind).max,)
        assert rows["f32"][0] == np.float32(0.1) and rows["f64"][1] == -np.inf
        assert list(rows["event_offsets"]) == [0, 3] and list(f["values/events/scalar"]) == [42]
        assert rows["index"].attrs["index_into"] == "rows" and rows["list"].attrs["list_into"] == "doubles"
        assert (f["values/doubles/value"][:].view("u8") == f["values/doubles/bits"][:]).all()""")


@test
def a_workflow_stops_at_any_step_and_another_goes_on(backend):
    need_hdf5()
    small = {"events.count": 3, "events.particles": 40}
    run(HELICES, backend=backend, output="whole", settings={**small, "output.collections": "[params]"})
    assert len(result("params", 2, "whole")) > 20
    steps = [line for line in HELICES.read_text().splitlines() if "{plugin:" in line]
    for done, kept in enumerate(["cells", "measurements", "spacepoints", "spacepoints, seeds"]):
        head = "version: 1\nsteps:\n" + "".join(line + "\n" for line in steps[:2 + done])
        run(workflow(head + f"  output: {{plugin: hdf5_writer, collections: [{kept}]}}\n"),
            backend=backend, output="h5", settings=small)
        tail = [steps[0], f"  events: {{plugin: hdf5_reader, path: h5, collections: [{kept}]}}", *steps[2 + done:],
                "  output: {plugin: csv_writer, collections: [params]}"]
        run(workflow("version: 1\nsteps:\n" + "\n".join(tail)), backend=backend)
        assert contents("out") == contents("whole"), kept


def assert_one_batch_keeps(sizes, backend):
    """Events of 30,000 measurements go to a device as they are read."""
    need_hdf5()
    h5py(f"""
        ends = np.cumsum({[0, *sizes]})
        with h5py.File("given.h5", "w") as f:
            f.attrs["sagitta_format"] = 1
            f["event_id"] = range({len(sizes)})
            rows = f.create_group("given_measurements/rows")
            rows["event_offsets"] = ends
            for seed, (name, kind) in enumerate({{
                    "geometry_id": "u8", "local0": "f4", "local1": "f4", "var_local0": "f4", "var_local1": "f4",
                    "n_cells": "u4", "dimensions": "u1", "subspace": "u1", "diameter": "f4", "charge": "f4"}}.items()):
                rows[name] = np.random.default_rng(seed).integers(1, 250, ends[-1]).astype(kind)
    """)
    run(workflow("""version: 1
steps:
  events: {plugin: hdf5_reader, path: given.h5, collections: [given_measurements]}
  join:   {plugin: measurements}
  output: {plugin: hdf5_writer, collections: [measurements], events_per_file: 100}
"""), "--streams", 1, "--batch", len(sizes), backend=backend)
    h5py(f"""
        given = h5py.File("given.h5")["given_measurements/rows"]
        found = h5py.File("out/event000000000-to-{len(sizes) - 1:09}.h5")["measurements/rows"]
        assert set(found) == set(given) and all((found[name][:] == given[name][:]).all() for name in given)
    """)


@test
def large_events_are_joined_at_any_byte(backend):
    assert_one_batch_keeps([30_002, 40_003, 7, 0, 31_002, 29_999, 50_000], backend)


@test
def large_events_are_joined_past_the_64_of_one_move(backend):
    assert_one_batch_keeps([*range(30_000, 30_066), 5, 30_001], backend)


@test
def bytes_repeat_however_the_job_is_run(backend):
    write("--threads", 1, "--streams", 1, "--batch", 1, backend=backend)
    expected = contents("h5")
    assert len(expected) == 20
    write("--threads", 5, "--streams", 3, "--batch", 4, "--force-replay", backend=backend)
    assert contents("h5") == expected
    read("h5", "--threads", 5, "--streams", 3, "--batch", 4, backend=backend)
    assert_sums()


@test
def files_hold_no_times():
    write()
    h5py("""
        f = h5py.File("h5/event000000003.h5")
        names = ["/"]
        f.visit(names.append)
        assert len(names) > 10 and not any(h5py.h5g.get_objinfo(f[name].id).mtime for name in names)""")


@test
def shards_and_resume_give_the_same_files():
    settings = {"source.signal_at": 11, "source.signal": 9}
    write("--streams", 1, output="killed", settings=settings, status=-9)
    Path("signalled").touch()
    write(settings=settings)
    assert len(contents("killed")) < 20
    sets = [f"--set={key}={value}" for key, value in settings.items()]
    sagitta("run", "write.yaml", "--backend", "cpu", "--output", "killed", "--resume", *sets)
    assert everything("killed") == everything("h5")
    for shard in range(3):
        sagitta("run", "write.yaml", "--backend", "cpu", "--output", "shards", "--shard", f"{shard}/3")
    assert contents("shards") == contents("h5")


@test
def run_numbers_are_kept():
    write(settings={"source.run": 2**40, "source.first": 5, "source.count": 2})
    assert list(contents("h5")) == [f"event00000000{event}-run{2**40}.h5" for event in (5, 6)]
    Path("h5", f"event000000005-run{2**40}.h5").rename("h5/other.hdf5")
    copy("h5", "[packs]", "hdf5_writer")
    assert contents("out")[f"event000000005-run{2**40}.h5"] == Path("h5/other.hdf5").read_bytes()


@test
def merged_files_read_the_same():
    write()
    read(output="separate")
    Path("out").symlink_to("h5")
    h5py(documented("merged.h5") + textwrap.dedent("""
        def resave(path, change, **options):
            with h5py.File("merged.h5") as old, h5py.File(path, "w", **options) as new:
                new.attrs.update(old.attrs)
                def visit(name, item):
                    made = new.create_group(name) if isinstance(item, h5py.Group) else change(new, name, item[:])
                    if made is not None:
                        made.attrs.update({key: np.bytes_(value) if isinstance(value, str) and value else value
                                           for key, value in item.attrs.items()})
                old.visititems(visit)
        def link(f, name, x):
            f[name] = h5py.ExternalLink("merged.h5", name)
        resave("packed.h5", lambda f, name, x: f.create_dataset(name, data=x, chunks=(2,), compression="gzip"))
        resave("big-endian.h5", lambda f, name, x: f.create_dataset(name, data=x.astype(x.dtype.newbyteorder(">"))))
        resave("user-block.h5", lambda f, name, x: f.create_dataset(name, data=x), userblock_size=1024, libver="latest")
        resave("linked.h5", link)"""))
    Path("out").unlink()
    for name in ("merged", "packed", "big-endian", "user-block"):
        read(f"{name}.h5", "--threads", 3)
        assert contents("out") == contents("separate"), name
    copy("linked.h5", "[packs]")
    assert result("packs", 19) == result("packs", 19, "separate")


@test
def the_least_that_h5py_has_to_write():
    need_hdf5()
    h5py(documented("points.h5"))
    copy("points.h5", "[spacepoints]")
    assert [row["x"] for row in result("spacepoints", 7)] == ["32", "72", "116"]
    assert [row["x"] for row in result("spacepoints", 3)] == ["-32"]


@test
def each_file_is_converted_from_its_own_units():
    need_hdf5()
    def make(*units):
        shutil.rmtree("h5", ignore_errors=True)
        os.mkdir("h5")
        h5py(f"""
            for event, (unit, value) in enumerate({units!r}):
                with h5py.File(f"h5/{{event}}.h5", "w") as f:
                    f.attrs["sagitta_format"] = 1
                    f["event_id"] = [event]
                    for name, dtype in [("spacepoints/rows/x", "f4"), ("mine/rows/x", ">f8"), ("tracks/rows/t", "f8")]:
                        f[name] = np.array([value], dtype)
                        f[name].parent["event_offsets"] = [0, 1]
                        if unit:
                            f[name].attrs["unit"] = unit""")
    def column(collection, name):
        return [float(result(collection, event)[0][name]) for event in range(3)]
    make(("cm", 3), ("mm", 30), ("um", 30000))
    copy("h5", "[spacepoints, mine]")
    assert column("spacepoints", "x") == [30] * 3 and column("mine", "x") == [3] * 3
    make(("", 1), ("ns", 2), ("m", 3))
    copy("h5", "[tracks]")
    assert column("tracks", "t") == [1, 599.584916, 3000]
    expect(copy("h5", "[spacepoints]", status=1).stderr, "h5/1.h5: /spacepoints/rows/x: found the unit ns, expected one that converts to mm")
    expect(copy("h5", "[mine]", status=1).stderr, "h5/1.h5: /mine/rows/x: found the unit ns, expected none as in the first file")


FAULTS = [
    ("del f.attrs['sagitta_format']", "found no attribute 'sagitta_format'"),
    ("f.attrs['sagitta_format'] = 2", "found format version 2, expected 1"),
    ("f.attrs['sagitta_format'] = 'one'", "expected one integer in the attribute 'sagitta_format'"),
    ("del f['packs']", "found no group 'packs'"),
    ("del f['event_id']", "found no dataset 'event_id'"),
    ("put('event_id', [4])", "found event 4 of run 0, expected the one in the file's name"),
    ("put('event_id', [-3])", "/event_id: found -3, expected 0 or more"),
    ("put('event_id', [3.0])", "/event_id: found float64, expected uint64"),
    ("put('run_id', [0, 0])", "/run_id: found 2 values, expected 1"),
    ("del f['packs/rows/parity']", "/packs/rows: found no dataset 'parity'"),
    ("put(FIRST, f[FIRST][:].astype('i8'))", "/packs/lists/first: found int64, expected uint32"),
    ("put(FIRST, f[FIRST][1:])", "/packs/lists/first: found 29 values, expected 30"),
    ("put(FIRST, f[FIRST][:].reshape(2, 15))", "found 2 dimensions, expected 1"),
    ("put(FIRST, ['a'] * 30)", "found another type"),
    ("put(FIRST, h5py.SoftLink('/nowhere'))", "cannot open 'first' as a dataset"),
    ("del f[FIRST]; f.create_dataset(FIRST, (30,), 'u4')", "its values were never written"),
    ("del f[FIRST]; f.create_dataset(FIRST, (30,), 'u4', chunks=(8,), compression='gzip')[:24] = 0", "never written"),
    ("del f[FIRST]; f.create_dataset(FIRST, (30,), 'u4', chunks=(8,))[8:] = 0", "never written"),
    ("del f[FIRST]; f.create_dataset(FIRST, (30,), 'u4', chunks=(8,))", "never written"),
    ("f[FIRST][29] = 9999", "row 29 of the event: found 9999 in 'first', expected an ascending place in"),
    ("f[FIRST][20] = 0", "row 20 of the event: found 0 in 'first'"),
    ("put(OFFSETS, [0, 10, 30])", "event_offsets: found 3 values, expected 2"),
    ("put(OFFSETS, [30, 0])", "expected offsets that ascend from 0"),
    ("put(OFFSETS, [1, 30])", "expected offsets that ascend from 0"),
    ("put(OFFSETS, [0, 2**40])", "found 30 values, expected 1099511627776"),
    ("put('packs/events/n_items', np.zeros(2, 'u8'))", "found 2 values, expected 1, one per event"),
]


@test
def files_with_faults_are_refused():
    write(settings={"source.count": 4})
    h5py(f"""
        FIRST, OFFSETS = "packs/lists/first", "packs/lists/event_offsets"
        def put(name, values):
            del f[name]
            f[name] = values
        for i, change in enumerate({[change for change, _ in FAULTS]}):
            shutil.copytree("h5", f"bad{{i}}")
            with h5py.File(f"bad{{i}}/event000000003.h5", "r+") as f:
                exec(change)""")
    for i, (_, message) in enumerate(FAULTS):
        text = read(f"bad{i}", status=1, limits=True, settings={"output.collections": "[sums]"}).stderr
        expect(text, f"bad{i}/event000000003.h5: ", message)
        assert "HDF5-DIAG" not in text


@test
def long_indices_and_lists_are_checked_in_every_piece():
    need_hdf5()
    count = 100_000
    faults = [("index", 0, count), ("index", 70_001, count), ("index", count - 1, 2**32 - 2),
              ("list", 2**15, 2**15 - 2), ("list", count - 1, count + 1)]
    h5py(f"""
        for i, (spoilt, row, value) in enumerate({faults} + [("index", 40_000, 2**32 - 1)]):
            with h5py.File(f"{{i}}.h5", "w") as f:
                f.attrs["sagitta_format"] = 1
                f["event_id"] = [1]
                rows = f.create_group("links/rows")
                rows["event_offsets"] = [0, {count}]
                for name in "index", "list":
                    rows[name] = np.arange({count}, dtype="u4")
                    rows[name].attrs[name + "_into"] = "rows"
                rows[spoilt][row] = value
    """)
    for i, (name, row, value) in enumerate(faults):
        expect(copy(f"{i}.h5", "[links]", status=1).stderr, f"row {row} of the event: found {value} in '{name}'")
    copy(f"{len(faults)}.h5", "[links]")
    assert len(result("links", 1)) == count


@test
def a_file_ends_where_its_superblock_says():
    write(settings={"source.count": 5})
    for name, content in contents("h5").items():
        assert int.from_bytes(content[28:36], "little") == len(content), name


@test
def broken_and_foreign_files_are_refused():
    write(settings={"source.count": 5})
    path = Path("h5/event000000003.h5")
    whole = path.read_bytes()
    header = whole.rindex(b"OHDR") + 12
    # HDF5 1.10 loses an object header whose checksum is wrong, whoever opens it.
    Path("leaks.txt").write_text("leak:H5O_protect\n")
    lost_header = {"LSAN_OPTIONS": "suppressions=leaks.txt:fast_unwind_on_malloc=0"}
    for content, message, env in [
            (whole[:header] + bytes([whole[header] ^ 1]) + whole[header + 1:], "checksum", lost_header),
            (b"", "expected a whole HDF5 file", {}), (b"x,y,z\n" * 999, "signature not found", {}),
            (whole[:-1], "truncated file", {})]:
        path.write_bytes(content)
        expect(read(status=1, env=env).stderr, str(path), message)
        expect(read(path, status=1, env=env).stderr, str(path), message)
        expect(read("h5", "--set", "on_error=skip", status=1, env=env).stderr, "skipped 1 bad event")
        assert_sums([0, 1, 2, 4])
    shutil.copy("h5/event000000002.h5", "h5/copy.h5")
    expect(read(status=1).stderr, "found event 2 of run 0 twice")
    expect(read("nowhere", status=1).stderr, "nowhere: cannot open")
    expect(read(CONFIG, status=1).stderr, "found no events, expected *.h5")


@test
def limits_are_enforced_at_once():
    need_hdf5()
    h5py("""
        for name in ("rows", "events", "columns", "name", "help"):
            with h5py.File(f"{name}.h5", "w") as f:
                f.attrs["sagitta_format"] = 1
                f.create_dataset("event_id", (2**24 + 1 if name == "events" else 1,), "u8", chunks=(1,))[0] = 0
                rows = f.create_group("cells/rows")
                rows["event_offsets"] = [0, 2**28 + 1]
                for i in range(256 if name == "columns" else 1):
                    column = rows.create_dataset("x" * (128 if name == "name" else 1) + str(i), (2**28 + 1,), "u4", chunks=(9,))
                column.attrs["help"] = "x" * (512 if name == "help" else 511)""")
    for name, message in [("rows", "268435456 in an event"), ("events", "16777216 in a file"), ("help", "511 bytes"),
                          ("columns", "256 blocks and columns"), ("name", "127 bytes in a name")]:
        expect(copy(f"{name}.h5", "[cells]", status=1, limits=True).stderr, f"{name}.h5", "over the limit", message)


@test
def format_version_1_stays_readable():
    need_hdf5()
    copy(ROOT / "tests/data/format-1", "[packs]")
    stored = contents("out")
    run(workflow(), settings={"source.count": 2, "output.collections": "[packs]"})
    assert stored == contents("out")


@test
def memory_is_flat():
    if SANITIZED:
        raise Skip("a sanitizer holds freed memory back")
    write(settings={"source.count": 1})

    def peak(*arguments):
        child = subprocess.Popen([SAGITTA, "run", *map(str, arguments), "--backend", "cpu", "--threads", "2"],
                                 stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        assert status == 0
        return usage.ru_maxrss

    workflow(READ, "read.yaml")
    few, many = ([peak("write.yaml", "--output", f"h{count}", "--set", f"source.count={count}"),
                  peak("read.yaml", "--output", f"c{count}", "--set", f"events.path=h{count}",
                       "--set", "output.collections=[sums]")] for count in (200, 3000))
    assert many[0] - few[0] < 2000 and many[1] - few[1] < 2000, (few, many)


@test
def the_log_has_the_checksum_of_long_columns_as_they_are_converted():
    need_hdf5()
    count = 100_001
    h5py(f"""
        with h5py.File("long.h5", "w") as f:
            f.attrs["sagitta_format"] = 1
            f["event_id"] = [1, 2]
            rows = f.create_group("points/rows")
            rows["event_offsets"] = [0, {count}, {count + 5}]
            for name, unit in ("x", "mm"), ("y", "cm"), ("z", "mm"):
                rows[name] = np.arange({count + 5}, dtype="f4")
                rows[name].attrs["unit"] = unit
    """)
    copy("long.h5", "[points]", "hdf5_writer")
    for line, rows in zip(Path("out/sagitta-log.txt").read_text().splitlines(), (range(count), range(count, count + 5))):
        values = [scale * row for scale in (1, 10, 1) for row in rows]
        assert line.split("\t")[2][:8] == f"{zlib.crc32(struct.pack(f'{len(values)}f', *values)):08x}"


main()
