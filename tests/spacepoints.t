#!/usr/bin/env python3
"""The spacepoints plugin, on a small detector in TrackML's format."""
import math
import os
import random
import sys
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from flood_fill import PIXELS, module, write_detector
from tap import contents, expect, main, result, run, test, write_csv

TRACKML = "plugin: trackml_detector, path: detectors.csv"


def geometry_id(volume, layer, number):
    return volume << 56 | layer << 36 | number << 8


def write_modules():
    """A disc, two barrel layers and a barrel of strips. Returns their placements."""
    placements, rows = {}, []
    for volume, layer, radius, count in ((7, 2, 60, 8), (8, 2, 32, 16), (8, 4, 72, 6000), (9, 2, 200, 8)):
        for number in range(1, count + 1):
            c, s = math.cos(2 * math.pi * number / count), math.sin(2 * math.pi * number / count)
            disc = volume == 7
            place = ((radius * c, radius * s, -600 if disc else 0), (-s, c, 0),
                     (c, s, 0) if disc else (0, 0, 1))
            placements[geometry_id(volume, layer, number)] = place
            rows.append((volume, layer, number, *place[0], *place[1], *place[2], 8, 32, 0.125,
                         64 if volume == 9 else 0.125))
    write_csv("detectors.csv", "volume_id,layer_id,module_id,cx,cy,cz,rot_xu,rot_yu,rot_zu,"
              "rot_xv,rot_yv,rot_zv,module_maxhu,module_hv,pitch_u,pitch_v", rows)
    return placements


def prepare(events, detector=TRACKML):
    Path("w.yaml").write_text(f"""version: 1
steps:
  detector: {{{detector}}}
  events: {{plugin: acts_cells, path: events/}}
  clusters: {{plugin: ccl}}
  points: {{plugin: spacepoints}}
  output: {{plugin: csv_writer, collections: [measurements, spacepoints], all_blocks: true}}
""")
    for event, cells in enumerate(events):
        write_csv(f"events/event{event:09d}-cells.csv", "geometry_id,channel0,channel1,value", cells)


def scatter(rng, ids, count):
    return [(chosen, rng.randrange(128), 0 if chosen >> 56 == 9 else rng.randrange(512), rng.random())
            for chosen in rng.choices(ids, k=count)]


def check_point(point, measurement, place):
    assert all(point[key] == measurement[key] for key in ("geometry_id", "local0", "local1"))
    for key, centre, u, v in zip("xyz", *place):
        wanted = centre + u * float(point["local0"]) + v * float(point["local1"])
        assert abs(float(point[key]) - wanted) < 1e-4, point
    assert float(point["var_r"]) == float(point["var_z"]) == 0
    turned = math.atan2(float(point["y"]), float(point["x"])) * 32768 / math.pi
    assert abs(math.remainder(int(point["iphi"]) - turned, 65536)) < 0.51, point


def check_event(event, placements):
    points, measurements = result("spacepoints", event), result("measurements", event)
    pixels = [i for i, row in enumerate(measurements) if int(row["geometry_id"]) >> 56 != 9]
    assert [int(point["measurement"]) for point in points] == pixels, event
    first_hit = {}
    for hit, point in enumerate(points):
        check_point(point, measurements[pixels[hit]], placements[int(point["geometry_id"])])
        first_hit.setdefault(point["geometry_id"], hit)
        assert int(point["module"]) == len(first_hit) - 1
    assert [(row["module_id"], int(row["first_hit"]))
            for row in result("spacepoints.modules", event)] == list(first_hit.items()), event
    inner = [hit for hit, point in enumerate(points)
             if int(point["geometry_id"]) >> 36 == geometry_id(8, 2, 0) >> 36]
    [scalars] = result("spacepoints.events", event)
    assert int(scalars["n_innermost"]) == len(inner), event
    assert int(scalars["beyond_innermost"]) == (inner[-1] + 1 if inner else 0), event


def varied_events(placements):
    rng, ids = random.Random(1), list(placements)
    few = ids[:30] + ids[-8:]
    return [scatter(rng, few, 5000), [], scatter(rng, ids[8:24], 300), scatter(rng, ids[-8:], 50),
            scatter(rng, ids, 9000), scatter(rng, ids[:1], 1), scatter(rng, ids[24:30], 1024), []]


@test
def pixels_become_points_with_their_modules_and_scalars(backend):
    placements = write_modules()
    events = varied_events(placements)
    prepare(events)
    run("w.yaml", backend=backend)
    for event in range(len(events)):
        check_event(event, placements)
    assert len(result("spacepoints")) > 3000


@test
def output_is_the_same_however_the_job_runs(backend):
    prepare(varied_events(write_modules()))
    run("w.yaml", "--threads", 1, "--streams", 1, "--batch", 1, backend=backend)
    first = contents("out")
    for options in (["--threads", 4, "--streams", 3, "--batch", 3], ["--force-replay"]):
        run("w.yaml", *options, backend=backend)
        assert contents("out") == first, options


@test
def the_integer_azimuth_wraps_at_pi(backend):
    write_modules()
    prepare([[(geometry_id(8, 2, number), x, 0, 1) for number in (4, 8, 12, 16) for x in (63, 64)]])
    run("w.yaml", backend=backend)
    assert [int(point["iphi"]) for point in result("spacepoints")] == [16384, -32768, -16384, 0]


@test
def a_detector_without_positions_is_refused(backend):
    write_detector()
    prepare([[(module(PIXELS), 1, 1, 1)]], "plugin: acts_digitization, path: digitization.json")
    expect(run("w.yaml", backend=backend, status=1).stderr, "but not its position", "row 0")


@test
def bad_measurements_from_a_program_are_refused_by_row(backend):
    write_modules()
    ids = [geometry_id(8, 2, 1), geometry_id(8, 3, 1)]
    for row, message in (([1, 0, 0, 0], "not in the detector"), ([0, 0, 0, 0x7fc00000], "not finite")):
        Path("w.yaml").write_text(f"""version: 1
steps:
  detector: {{{TRACKML}}}
  events: {{plugin: unchecked_rows, geometry_ids: {ids}, rows: {[0, 0, 0, 0] + row}}}
  points: {{plugin: spacepoints, inputs: {{measurements: given}}}}
  output: {{plugin: csv_writer, collections: [spacepoints]}}
""")
        expect(run("w.yaml", backend=backend, status=1).stderr, message, "row 1")


main()
