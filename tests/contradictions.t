#!/usr/bin/env python3
"""Event files that contradict each other or the detector, and today's ACTS files."""
import os
import random
import shutil
import sys
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from tap import CONFIG, contents, data, expect, main, read_csv, result, run, test, write_csv

WORKFLOW = """version: 1
steps:
  detector: {plugin: detector, builtin: barrel}
  events: {plugin: %s, path: in%s}
  clusters: {plugin: ccl, outputs: {measurements: cluster_measurements}}
  measurements: {plugin: measurements}
  output: {plugin: csv_writer, collections: [measurements, truth, particles]}
"""
MAP = "measurement-simhit-map"
PARTS = {"pv": (52, 12), "sv": (40, 12), "part": (24, 16), "gen": (16, 8), "subpart": (0, 16)}


def dotted(settings):
    return {key.replace("__", "."): value for key, value in settings.items()}


def simulate(**settings):
    run(CONFIG / "simulate.yaml", output="in", settings={"events.count": 2, "events.particles": 200, **dotted(settings)})


def read(plugin="acts_events", status=0, more="", **settings):
    Path("w.yaml").write_text(WORKFLOW % (plugin, more))
    return run("w.yaml", status=status, settings=dotted(settings)).stderr


def file(suffix, event=0):
    return Path(f"in/event{event:09d}-{suffix}.csv")


def save(suffix, rows, event=0, header=None):
    write_csv(file(suffix, event), header or ",".join(rows[0]), [row.values() for row in rows])


def refused(suffix, change, *words, plugin="acts_events", **settings):
    """Changes the rows of one of event 0's files for one run."""
    before, rows = file(suffix).read_bytes(), read_csv(file(suffix))
    save(suffix, change(rows), header=",".join(rows[0]))
    expect(read(plugin, status=1, **settings), "event 0", *words)
    file(suffix).write_bytes(before)


def other(suffix):
    return lambda rows: read_csv(file(suffix, 1))


def changed(names, function):
    return lambda rows: [{**row, **{name: function(float(row[name])) for name in names.split()}} for row in rows]


def as_trackml(**settings):
    simulate(simulate__readout="cells", simulate__noise_cells=0, **settings)
    for event in range(2):
        hits = read_csv(file("hits", event))
        ids = [int(hit["geometry_id"]) for hit in hits]
        save("truth", [dict(hit_id=i, **{c: hit[c] for c in ("particle_id", "tx", "ty", "tz")}) for i, hit in enumerate(hits)], event)
        save("hits", [dict(hit_id=i, x=hit["tx"], y=hit["ty"], z=hit["tz"], volume_id=ids[i] >> 56, layer_id=ids[i] >> 36 & 0xfff,
                           module_id=ids[i] >> 8 & 0xfffff) for i, hit in enumerate(hits)], event)
        save("cells", [dict(hit_id=c["measurement_id"], ch0=c["channel0"], ch1=c["channel1"], value=c["value"])
                       for c in read_csv(file("cells", event))], event)
        file("particles_initial", event).rename(file("particles", event))


@test
def hits_lie_on_the_modules_that_they_name():
    simulate()
    for origin in ("hits", "measurements"):
        for change in (changed("tx ty tz", lambda v: v / 10), changed("tx", lambda v: v + 5), changed("tz", lambda v: v + 20),
                       lambda rows: changed("tz", lambda v: v + 200)(rows[:1]) + rows[1:]):
            refused("hits", change, "mm off its module", "hits far off theirs", events__from=origin)
    refused("measurements", changed("local0 local1", lambda v: v * 10), "measurements.csv:", "mm off its module")
    refused("measurements", changed("local0 local1", lambda v: v / 10), "measurements that lie elsewhere on their modules")
    as_trackml()
    for origin in ("hits", "cells"):
        refused("hits", changed("x y z", lambda v: v / 10), "mm off its module", plugin="trackml_events", events__from=origin)


@test
def a_misaligned_noisy_detector_is_no_contradiction():
    def misalign(names):
        def shift(row, name):
            module = row.get("geometry_id") or row["volume_id"] + row["layer_id"] + row["module_id"]
            return float(row[name]) + random.Random(module + name).uniform(-1.5, 1.5)
        save("hits", [{**row, **{name: shift(row, name) for name in names}} for row in read_csv(file("hits"))])
    for settings in ({}, dict(simulate__readout="cells", simulate__noise_cells=2)):
        simulate(**settings)
        misalign(("tx", "ty", "tz"))
        read()
        assert len(result("truth")) == len(read_csv(file("hits")))
        read(events__from="hits")
    as_trackml()
    misalign("xyz")
    read("trackml_events")


@test
def cells_were_made_with_the_detectors_pitch():
    for pitch in ("[0.1, 0.1]", "[0.056, 0.05625]", "[0.05, 0.06]"):
        for plugin, make in [("acts_events", lambda **s: simulate(simulate__readout="cells", **s)), ("trackml_events", as_trackml)]:
            make(detector__pitch=pitch)
            read(plugin, detector__pitch=pitch)
            expect(read(plugin, status=1), "event 0", "another pitch")
            expect(read(plugin, status=1, output__collections="[measurements]"), "another pitch")
            expect(run("w.yaml", "--shard", "1/2", settings={"output.collections": "[measurements]"}, status=1).stderr,
                   "event 1", "another pitch")


@test
def hits_have_their_cells():
    simulate(simulate__readout="cells")
    for plugin in ("acts_events", "trackml_events"):
        for change in (lambda rows: rows[:len(rows) // 2], lambda rows: rows[:-40], lambda rows: rows[len(rows) // 2:], lambda rows: []):
            refused("cells", change, "found no cells for", "hits of in/event000000000-hits.csv", plugin=plugin)
        as_trackml()


@test
def truth_is_of_the_same_event():
    for readout, suffix in [({}, "measurements"), (dict(simulate__readout="cells"), "cells")]:
        simulate(**readout)
        for name in ("hits", suffix):
            refused(name, other(name), "of another event")
        refused("hits", lambda rows: rows[::-1], "rows that tie a hit", "to another module")
        refused("particles_initial", other("particles_initial"), "particles whose vertex and momentum do not lead to their hits")
    refused("particles_initial", changed("particle_id", lambda v: int(v) + 2**50), "found no particle for", "of its 200 charged")
    refused("particles_initial", changed("px py pz", lambda v: v * 1000), "in other units")
    save("particles_initial", read_csv(file("particles_initial"))[::4])
    read()
    as_trackml()
    refused("particles", other("particles"), "do not lead to their hits", plugin="trackml_events")
    refused("particles", lambda rows: rows[:100], "That file lacks the id of", plugin="trackml_events")
    refused("truth", lambda rows: other("truth")(rows)[:700], "of 700 true positions over 10 mm", plugin="trackml_events")
    refused("truth", lambda rows: [], "found no rows, expected truth", plugin="trackml_events")


@test
def the_map_is_whole():
    for readout in ({}, dict(simulate__readout="cells", simulate__noise_cells=1)):
        simulate(**readout)
        for change in (lambda rows: rows[:len(rows) // 2], lambda rows: rows[::2], lambda rows: rows[:-20], lambda rows: []):
            refused(MAP, change, "found no row for", "Is the map cut short?")


@test
def truth_is_there_for_all_events_or_none():
    for plugin, make, suffixes in [("acts_events", simulate, ("hits", MAP, "particles_initial")),
                                   ("trackml_events", as_trackml, ("truth", "particles"))]:
        make()
        for suffix in suffixes:
            file(suffix, 1).rename("aside")
            expect(read(plugin, status=1), "in/event000000001-", f"found no {suffix} file beside it, as for 1 of 2 events")
            read(plugin, output__collections="[measurements]")
            Path("aside").rename(file(suffix, 1))


@test
def truth_that_is_empty_for_some_events_is_refused():
    simulate(events__particles=20)
    settings = {"detector.path": "", "detector.builtin": "barrel", "events.path": "in"}
    for suffix in ("hits", MAP, "particles_initial"):
        save(suffix, [], header=",".join(read_csv(file(suffix))[0]))
    expect(run(CONFIG / "acts-tracking.yaml", settings=settings, status=1).stderr,
           "truth for 1 events and none for 1, the first being event 0")


@test
def the_hits_and_the_map_come_together():
    for readout in ({}, dict(simulate__readout="cells")):
        simulate(events__count=1, **readout)
        file("hits").rename("aside")
        expect(read(status=1), "event 0", "map.csv: found no hits file")
        read(output__collections="[measurements]")
        Path("aside").rename(file("hits"))
        file(MAP).unlink()
        read()
        expect(run("w.yaml").stdout, f"truth: none, since the hits have no {MAP} file")


@test
def volumes_are_the_detectors():
    as_trackml()
    for volumes in ("[1, 2]", "[8, 99]"):
        expect(read("trackml_events", status=1, events__volumes=volumes), "volumes: found", "that the detector has: 7 8 9")
    for spare in (13, 99):
        expect(read("trackml_events", status=1, more=f", volumes: [8, {spare}]", events__path="in"), f"volumes: found {spare}")
    # A workflow for TrackML's detector may be pointed at a part of it.
    run(CONFIG / "write-detray.yaml", output="part")
    read("trackml_events", more=", volumes: [8, 13]", detector__path="part")
    for volumes, spare in (("[8, 99]", 99), ("[13]", 13)):
        expect(read("trackml_events", status=1, more=f", volumes: {volumes}", detector__path="part"), f"volumes: found {spare}")


@test
def acts_files_of_today():
    for readout, suffix in [({}, "measurements"), (dict(simulate__readout="cells"), "cells")]:
        simulate(events__count=1, events__pileup=1, **readout)
        read()
        before = contents("out")
        for old, new in [("hits", "simhits"), ("particles_initial", "particles_simulated")]:
            save(new, [{**{f"particle_id_{part}": int(row["particle_id"]) >> shift & (1 << bits) - 1 for part, (shift, bits) in PARTS.items()},
                        **{name: value for name, value in row.items() if name != "particle_id"}} for row in read_csv(file(old))])
            file(old).unlink()
        for name in ("simhits", suffix):
            save(name, [{**row, "geometry_id": int(row["geometry_id"]) + 3} for row in read_csv(file(name))])
        read()
        assert contents("out") == before
    for name in ("simhits", "particles_simulated"):
        save(name, changed("particle_id_sv", lambda v: int(v) + 4096)(read_csv(file(name))))
    read()
    ids = {row["particle_id"] for row in result("particles")}
    assert len(ids) == len(result("particles")) and {row["particle_id"] for row in result("truth")} <= ids
    save("simhits", [{name: row[name] for name in row if name != "particle_id_gen"} for row in read_csv(file("simhits"))])
    expect(read(status=1), "found 4 of the columns particle_id_pv")


@test
def a_detectors_extra_byte_may_be_missing_from_events():
    sensor = 1 << 56 | 2 << 36 | 1 << 8
    write_csv("d.csv", "geometry_id,module_id,cx,cy,cz,rot_xu,rot_xv,rot_xw,rot_yu,rot_yv,rot_yw,rot_zu,rot_zv,rot_zw,bounds_type,"
              "bound_param0,bound_param1,bound_param2,bound_param3", [(sensor + 2, 1, 0, 0, 9, 1, 0, 0, 0, 1, 0, 0, 0, 1, 6, -5, -5, 5, 5)])
    write_csv(file("cells"), "geometry_id,channel0,channel1,value", [(sensor, 1, 1, 1), (sensor + 2, 2, 1, 1)])
    read(detector__path="d.csv")
    assert [(int(row["geometry_id"]), row["n_cells"]) for row in result("measurements")] == [(sensor + 2, "2")]
    write_csv(file("cells"), "geometry_id,channel0,channel1,value", [(sensor + 1, 1, 1, 1)])
    expect(read(status=1, detector__path="d.csv"), "unknown module")


@test
def stated_units_end_a_contradiction():
    simulate(events__count=1)
    read()
    before = contents("out")
    for suffix, names, unit, factor in [("measurements", "local0 local1", "cm", 0.1), ("hits", "tx ty tz", "m", 1e-3),
                                        ("particles_initial", "px py pz", "MeV/c", 1e3)]:
        rows = changed(names, lambda v: v * factor)(read_csv(file(suffix)))
        save(suffix, rows, header=",".join(f"{name} [{unit}]" if name in names.split() else name for name in rows[0]))
    read()
    assert contents("out") == before
    file("measurements").write_bytes(file("measurements").read_bytes().replace(b"[cm]", b"[rad]"))
    expect(read(status=1), "column 'local0': found the unit [rad], expected one that converts to mm")


@test
def an_angle_among_a_surfaces_bounds_is_not_taken_for_a_length():
    sensor = 1 << 56 | 2 << 36 | 1 << 8
    write_csv(file("cells"), "geometry_id,channel0,channel1,value", [(sensor, 0, 0, 1)])
    for angle, status in [(-1, 0), (-0.1, 0), (0.3, 1)]:
        write_csv("d.csv", "geometry_id,module_id,cx,cy,cz,rot_xu,rot_xv,rot_xw,rot_yu,rot_yv,rot_yw,rot_zu,rot_zv,rot_zw,bounds_type,"
                  + ",".join(f"bound_param{i} [cm]" for i in range(4)), [(sensor, 1, 0, 0, 9, 1, 0, 0, 0, 1, 0, 0, 0, 1, 7, 1, 2, 3, angle)])
        told = read(status=status, detector__path="d.csv", detector__pitch="[1, 1]")
        if status:
            expect(told, "d.csv:2: found an angle in bound_param3")
        else:
            assert [(row["local0"], row["local1"]) for row in result("measurements")] == [("-19.5", "-29.5")]


@test
def acts_spacepoints():
    for header in ("x,y,z,t,var_r,var_z", "sp_x,sp_y,sp_z,sp_radius,sp_covr,sp_covz"):
        write_csv(file("spacepoint"), header, [(1, 2, 3, "nan", 4, 5)])
        run(CONFIG / "seeding.yaml", settings={"events.path": "in", "output.collections": "[spacepoints]"})
        assert [list(row.values()) for row in result("spacepoints")] == [list("12345")]


@test
def real_events_agree_with_themselves():
    for name in ("small", "barrel", "barrel-whole", "full"):
        shutil.rmtree("in", ignore_errors=True)
        shutil.copytree(data("data/trackml/" + name), "in")
        read("trackml_events", detector__path=data("data/trackml/detectors.csv.gz"), output__collections="[truth, particles]")
        assert len(contents("out")) == 2


main()
