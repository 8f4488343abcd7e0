#!/usr/bin/env python3
"""The ccl plugin against a plain flood fill. Each case is one event of a run."""
import math
import os
import random
import struct
import sys
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from flood_fill import (BROAD, CROSS_STRIPS, DESIGNS, PIXELS, SHIFTED, STRIPS, UNEVEN, UNSHIFTED,
                        WIDEST, cluster, module, write_detector)
from tap import contents, expect, main, result, run, test, write_csv

EVERYTHING = "measurements, clusters, cluster_sizes, cluster_shapes, cell_labels"


def prepare(events, collections=EVERYTHING, source="plugin: acts_cells, path: events/"):
    write_detector()
    Path("w.yaml").write_text(f"""version: 1
steps:
  detector: {{plugin: acts_digitization, path: digitization.json, conditions: conditions.json}}
  events: {{{source}}}
  clusters: {{plugin: ccl}}
  output: {{plugin: csv_writer, collections: [{collections}]}}
""")
    for event, cells in enumerate(events):
        write_csv(f"events/event{event:09d}-cells.csv", "geometry_id,channel0,channel1,value", cells)


def check_measurements(event, expected):
    found = result("measurements", event)
    assert len(found) == len(expected), f"event {event}: {len(found)} clusters, not {len(expected)}"
    for number, (row, wanted) in enumerate(zip(found, expected)):
        good = all(int(row[key]) == wanted[key] for key in ("geometry_id", "n_cells", "dimensions"))
        good &= all(abs(float(row[key]) - wanted[key]) < 2e-5 for key in ("local0", "local1"))
        good &= all(math.isclose(float(row[key]), wanted[key], rel_tol=1e-3)
                    for key in ("var_local0", "var_local1"))
        good &= math.isclose(float(row["charge"]), wanted["charge"], rel_tol=1e-5)
        assert good, f"event {event}, measurement {number}: {row}, not {str(wanted)[:400]}"


def check_shapes(event, expected):
    for row, wanted in zip(result("cluster_shapes", event), expected, strict=True):
        assert all(abs(float(row[f"length{i}"]) - wanted["widths"][i]) < 2e-5 for i in (0, 1)), (event, row)


def check_membership(event, n_cells, expected):
    labels = [-1] * n_cells
    for number, measurement in enumerate(expected):
        for row in measurement["rows"]:
            labels[row] = number
    assert [int(row["measurement"]) for row in result("cell_labels", event)] == labels, event
    rows = [(int(row["measurement"]), int(row["cell"])) for row in result("clusters", event)]
    assert sorted(rows, key=lambda row: row[1]) == list(zip(labels, range(n_cells))), event
    kept = [row for row in rows if row[0] >= 0]
    assert kept == sorted(kept), event
    lists = [[cell for _, cell in rows[int(row["first"]):int(row["first"]) + int(row["size"])]]
             for row in result("cluster_sizes", event)]
    assert lists == [measurement["rows"] for measurement in expected], event


def check(backend, events, *arguments, **thresholds):
    """Runs the events, holds every output to the flood fill, and returns the latter."""
    prepare(events)
    run("w.yaml", *arguments, backend=backend,
        settings={f"clusters.{key}": value for key, value in thresholds.items()})
    results = [cluster(cells, **thresholds) for cells in events]
    for event, expected in enumerate(results):
        check_measurements(event, expected)
        check_shapes(event, expected)
        check_membership(event, len(events[event]), expected)
    return results


def check_every_way(backend, events):
    """Also holds a CPU's levels of vector instructions to the bytes of its general way."""
    rng = random.Random(9)
    events = [[(*cell[:3], rng.uniform(0.01, 1)) for cell in in_order(cells)] for cells in events]
    check(backend, events + [by_module(shuffled(cells)) for cells in events], min_cluster_charge=0.001)
    first = contents("out")
    for level in "012" if backend == "cpu" else "0":
        run("w.yaml", backend=backend, env={"SAGITTA_CPU_LEVEL": level})
        assert contents("out") == first, level


def on(geometry_id, channels, value=1.0):
    return [(geometry_id, channel0, channel1, value) for channel0, channel1 in channels]


def block(width, height, step=1):
    return [(step * x, step * y) for y in range(height) for x in range(width)]


def in_order(cells):
    return sorted(cells, key=lambda cell: (cell[0], cell[2], cell[1]))


def shuffled(cells, seed=1):
    return random.Random(seed).sample(cells, len(cells))


def by_module(cells):
    return sorted(cells, key=lambda cell: cell[0])


def spiral(count):
    """One cell wide, with one empty cell between its turns."""
    x, y, dx, dy, leg, channels = 160, 160, 1, 0, 0, []
    while len(channels) < count:
        for _ in range(2 + leg // 2 * 2):
            channels.append((x, y))
            x, y = x + dx, y + dy
        dx, dy, leg = -dy, dx, leg + 1
    return channels[:count]


def random_cells(rng, n_modules, most):
    """Patches of any density, often at a module's edge. Charges are exact in binary."""
    cells = []
    for number in range(1, n_modules + 1):
        volume = rng.choice([PIXELS, PIXELS, *DESIGNS])
        count = int(most ** rng.random())
        area = count / rng.choice([0.03, 0.2, 0.4, 0.6, 2])
        width = int(area ** rng.uniform(0.2, 0.8)) + 1
        spans = []
        for axis, size in zip(DESIGNS[volume], (width, int(area / width) + 1)):
            spare = max(axis["bins"] - size, 0)
            start = rng.choice([0, spare, rng.randint(0, spare)])
            spans.append((start, min(start + size, axis["bins"])))
        cells += [(module(volume, number), rng.randrange(*spans[0]), rng.randrange(*spans[1]),
                   rng.randint(1, 256) / 64) for _ in range(count)]
    return cells


def random_events(seed, count):
    rng = random.Random(seed)
    orders = [in_order, by_module, list, shuffled, lambda cells: in_order(cells)[::-1]]
    return [orders[event % len(orders)](random_cells(rng, *rng.choice([(60, 40), (12, 900), (5, 5000)])))
            for event in range(count)]


@test
def random_events_match_a_flood_fill(backend):
    check(backend, random_events(int(os.environ.get("SAGITTA_TEST_SEED", 1)), 40))


@test
def repeats_add_their_charge(backend):
    pixels = module(PIXELS)
    results = check(backend, [on(pixels, block(3, 3) * 12), in_order(on(pixels, block(3, 3) * 12)),
                              on(pixels, [(0, 0), (1, 1), (1, 1), (1, 1), (2, 0)]),
                              on(pixels, [(5, 5)] * 3000 + [(4, 6)] * 700)])
    assert [[(m["n_cells"], m["charge"]) for m in event] for event in results] == [
        [(9, 108)], [(9, 108)], [(3, 5)], [(2, 3700)]]


@test
def the_order_of_the_cells_changes_no_measurement(backend):
    rng = random.Random(2)
    cells = in_order([(*cell[:3], rng.random()) for cell in
                      {cell[:3]: cell for cell in random_cells(rng, 50, 4000)}.values()])
    backwards = sorted(cells, key=lambda cell: -cell[0])
    check(backend, [cells, by_module(shuffled(cells)), shuffled(cells), backwards])
    assert len({text for name, text in contents("out").items() if "measurements" in name}) == 1


@test
def a_solid_block_and_a_spiral_are_one_cluster_each(backend):
    solid, coil = on(module(PIXELS), block(300, 300), 0.1), on(module(PIXELS), spiral(20000))
    column = on(module(PIXELS), [(7, y) for y in range(1280)])
    comb = on(module(PIXELS), [(x, y) for x, y in block(61, 60) if x % 2 == 0 or y == 59])
    results = check(backend, [solid, in_order(coil), shuffled(coil), column, shuffled(column), comb])
    assert [[m["n_cells"] for m in event] for event in results] == [
        [90000], [20000], [20000], [1280], [1280], [1890]]


@test
def giant_clusters_may_interleave_cancel_and_fall_under_a_threshold(backend):
    """Each line or comb has enough of its module's cells for all lanes to sum it together."""
    rng = random.Random(4)
    lines = [(module(PIXELS), x, y, rng.uniform(0.1, 1) * (1 + x // 4)) for x in range(0, 16, 2) for y in range(400)]
    comb = on(module(PIXELS), [(x, 500) for x in range(330)] + [(x, 501) for x in range(0, 330, 2)] * 2)
    balanced = [(module(UNEVEN), x, y, (-1) ** x) for x, y in block(40, 40) * 2]
    cells = lines + comb + on(module(PIXELS), [(100, y) for y in range(0, 400, 3)])
    check(backend, [in_order(cells + balanced), shuffled(cells + balanced)])
    [kept] = check(backend, [in_order(cells)], min_cluster_charge=550)
    assert len(kept) == 5


@test
def isolated_cells_do_not_harm_the_next_module(backend):
    cells = on(module(PIXELS), block(100, 80, 2)) + on(module(PIXELS, 2), block(2, 2))
    for event in check(backend, [cells, shuffled(cells)]):
        assert [m["n_cells"] for m in event] == [1] * 8000 + [4]


@test
def modules_of_any_size_follow_each_other(backend):
    sizes = [size + step for size in (512, 1024, 1536, 2048) for step in (-1, 0, 1)]
    channels = [(x, y) for x, y in block(50, 70) if x % 5 and y % 7]
    check(backend, [[cell for number, size in enumerate(order, 1)
                     for cell in on(module(PIXELS, number), channels[:size])]
                    for order in (sizes, [1536, 1536], [1535, 2049, 1], [1, 2047], [2048])])


@test
def clusters_end_at_the_edges_of_a_module(backend):
    last = 65535
    corners = on(module(WIDEST), [(0, 0), (last, 0), (0, 1), (last, 1), (0, 3), (last, last - 1),
                                  (0, last), (last - 1, last)])
    twins = on(module(PIXELS), [(3, 3)]) + on(module(PIXELS, 2), [(3, 3), (4, 4)])
    results = check(backend, [corners, twins + on(module(PIXELS, 3), [(4, 5)])])
    assert [[m["n_cells"] for m in event] for event in results] == [[2, 2, 1, 2, 1], [1, 2, 1]]


@test
def any_charges_give_a_finite_position(backend):
    def line(*values):
        return [(module(PIXELS), 10 + x, 5, value) for x, value in enumerate(values)]
    check(backend, [line(0, 1, 3), line(0), line(0, 0, 0), line(1, -1), line(-1, -3), line(4, -1),
                    line(*[2 ** -20] * 80, 1000), line(2 ** -100, 2 ** -101)])
    prepare([line(3e38, 3e38, 3e38), line(1e-44, 0, 1e-44), line(1e37, *[0] * 20, 1e37)])
    run("w.yaml", backend=backend)
    for event, channel in enumerate((11.5, 11.5, 21)):
        [row] = result("measurements", event)
        assert abs(float(row["local0"]) - (channel * 0.05 - 8.4)) < 1e-5, row
        assert 0 < float(row["var_local0"]) < 1, row


@test
def small_events_after_a_large_one_hold_nothing_stale(backend):
    large = random_cells(random.Random(3), 40, 2000)
    events = [large, [], shuffled(large), on(module(PIXELS), [(1, 1)]), [], large[:5]]
    check(backend, events, "--streams", 1, "--batch", 1)
    alone = contents("out")
    run("w.yaml", backend=backend)
    assert contents("out") == alone


@test
def empty_input_gives_empty_output(backend):
    assert check(backend, [[], []]) == [[], []]


@test
def strips_shifts_and_uneven_bins(backend):
    check(backend, [on(module(STRIPS), [(0, 0), (1, 0), (9, 0)]), on(module(CROSS_STRIPS), [(0, 7)]),
                    on(module(SHIFTED), [(31, 31), (32, 32)]), on(module(UNEVEN), [(7, 0), (8, 0)])])
    strip, shifted, uneven = (result("measurements", event)[0] for event in (0, 2, 3))
    assert strip["dimensions"] == "1" and strip["subspace"] == "0"
    for row, key, value in ((strip, "local0", -47.75), (strip, "local1", 0), (strip, "var_local1", 972),
                            (shifted, "local0", 0.25), (shifted, "local1", -0.5),
                            (uneven, "local0", 64.5 / 64 - 9)):
        assert math.isclose(float(row[key]), value, rel_tol=1e-6, abs_tol=1e-6), (key, row)


@test
def the_diameter_follows_its_strategy(backend):
    cells = random_cells(random.Random(4), 30, 300)
    prepare([cells])
    widths = [measurement["widths"] for measurement in cluster(cells)]
    strategies = {"channel0": lambda a, b: a, None: lambda a, b: b, "maximum": max, "diagonal": math.hypot}
    for name, formula in strategies.items():
        run("w.yaml", backend=backend, settings=name and {"clusters.diameter_strategy": name})
        found = [float(row["diameter"]) for row in result("measurements")]
        assert len(found) == len(widths)
        assert all(math.isclose(d, formula(*w), rel_tol=1e-6) for d, w in zip(found, widths)), name


@test
def centroid_errors_are_a_share_of_the_pitch(backend):
    prepare([on(module(SHIFTED), [(1, 1), (2, 1), (3, 1), (9, 9)]) + on(module(SHIFTED, 2), block(10, 10))])
    run("w.yaml", backend=backend, settings={"clusters.errors": "centroid", "clusters.centroid_error": 0.1})
    found = [float(row[key]) for row in result("measurements") for key in ("var_local0", "var_local1")]
    assert len(found) == 6
    for variance, share in zip(found, (0.01, 1 / 12, 1 / 12, 1 / 12, 0.01, 0.01)):
        assert math.isclose(variance, share * 0.1 ** 2, rel_tol=1e-4), found


@test
def a_cell_under_the_threshold_joins_nothing(backend):
    def line(*cells):
        return [(module(PIXELS), x, 5, value) for x, value in cells]
    events = [line((0, 2), (1, 0.5), (2, 1.5)), line((0, 2), (1, 0.75), (2, 2), (1, 0.75)), line((0, 1))]
    results = check(backend, events + random_events(5, 10), min_cell_charge=1.5)
    assert [[m["n_cells"] for m in event] for event in results[:3]] == [[1, 1], [3], []]


@test
def a_cluster_under_the_threshold_gives_no_measurement(backend):
    events = random_events(6, 5)
    kept = check(backend, events, min_cluster_charge=4)
    assert 0 < sum(map(len, kept)) < sum(len(cluster(cells)) for cells in events)
    check(backend, events, min_cluster_charge=4, min_cell_charge=1)


@test
def output_is_the_same_however_the_job_runs(backend):
    rng = random.Random(7)
    prepare([[(*cell[:3], rng.random()) for cell in cells] for cells in random_events(7, 11)])
    run("w.yaml", "--threads", 1, "--streams", 1, "--batch", 1, backend=backend)
    first = contents("out")
    for options in (["--threads", 4, "--streams", 3, "--batch", 2], ["--batch", 11], ["--force-replay"]):
        run("w.yaml", *options, backend=backend)
        assert contents("out") == first, options
    for collection in EVERYTHING.split(", "):
        prepare([], collection)
        run("w.yaml", backend=backend)
        assert contents("out") == {name: text for name, text in first.items()
                                   if name.endswith(f"-{collection}.csv")}, collection


@test
def every_way_on_a_cpu_gives_the_same_bytes():
    """A threshold that drops nothing still takes the general way."""
    rng = random.Random(8)
    most_clusters = on(module(PIXELS), block(48, 42, step=2))
    prepare([[(*cell[:3], rng.uniform(0.01, 1)) for cell in cells]
             for cells in [most_clusters, *random_events(8, 10)]])
    run("w.yaml", settings={"clusters.min_cluster_charge": 0.001})
    first = contents("out")
    assert len(result("measurements")) == 2016
    for level in "012":
        run("w.yaml", env={"SAGITTA_CPU_LEVEL": level})
        assert contents("out") == first, level


@test
def neighbours_may_lie_any_number_of_cells_back(backend):
    """Each pattern of two rows of three, with ever more cells between the rows."""
    patterns = [[xy for bit, xy in enumerate(block(3, 2)) if bits >> bit & 1] for bits in range(1, 64)]
    check_every_way(backend, [
        [cell for number, pattern in enumerate(patterns, 1) for cell in
         on(module(volume, number), pattern * repeats + [(x + 2 * k, 0) for k in range(between)])]
        for between in range(10) for repeats in (1, 2) for volume, x in ((PIXELS, 9), (BROAD, 9000))])


@test
def clusters_may_start_at_any_cell_of_a_piece(backend):
    """A V, a square and a bridge pass every boundary of a vector and of a span."""
    shapes = [(0, 0), (2, 0), (1, 1), (5, 0), (6, 0), (5, 1), (6, 1), (11, 0), (9, 1), (10, 1)]
    rows = [(x, y + 3 * k) for k in range(210) for x, y in shapes]
    check_every_way(backend, [on(module(PIXELS), [(2 * k, 0) for k in range(lead)] +
                                 [(x, y + 2) for x, y in rows[:count]])
                              for lead in range(10) for count in (600, 2100)])


@test
def distant_channels_never_touch(backend):
    """A CPU links with rows of about 4,096 channels, unless a cell lies beyond."""
    pairs = [[(x0, 0), (x1, y)] for far in (4095, 4096, 4097, 4098, 4099, 8196, 16383) for y in range(3)
             for x0, x1 in ((0, far), (far, 0), (far, far - 1), (far - 1, far))]
    narrow = on(module(PIXELS), block(30, 20))
    check_every_way(backend, [on(module(BROAD), pair) for pair in pairs] +
                    [narrow + on(module(BROAD), pair) for pair in pairs[::5]])


@test
def clusters_of_any_length_may_interleave(backend):
    def hook(length):
        return [(x, 0) for x in range(length)] + [(200, 0), (0, 1), (200, 1), (1, 2)]
    lengths = [*range(1, 10), 15, 16, 17, 31, 32, 33, *range(92, 98)]
    hooks = [(x, y + 4 * k) for k, length in enumerate(lengths) for x, y in hook(length)]
    bars = [(x, 2 * k) for k, length in enumerate(lengths) for x in range(length)]
    columns = [[(2 * x, y) for x, y in block(width, 2016 // width)] for width in (2, 21, 168)]
    pairs = [(2 * x, y) for x, y in block(168, 17) if y % 3 < 2]
    check_every_way(backend, [on(module(PIXELS), channels) for channels in (hooks, bars, pairs, *columns)])


@test
def modules_with_any_number_of_clusters_keep_their_own_readout(backend):
    volumes = (PIXELS, SHIFTED, UNSHIFTED)
    check_every_way(backend, [
        [cell for volume in volumes for number, count in enumerate(counts, 1)
         for cell in on(module(volume, number), block(10, 10, step=2)[:count])]
        for counts in ([1], [15, 1], [16, 17, 1], [31, 32, 33, 65, 2])])


@test
def modules_may_end_anywhere_in_a_tile(backend):
    def modules(sizes):
        return [cell for number, size in enumerate(sizes, 1)
                for cell in on(module(PIXELS, number), block(64, 64)[:size])]
    check_every_way(backend, [modules(sizes) for sizes in
                              ([1] * 513, [1] * 514, [2000, 2000, 95, 1, 1, 5], [2000, 2000, 96], [4096, 1])])


@test
def bad_cells_in_a_file_are_refused_by_line(backend):
    good = (module(PIXELS), 1, 1, 1)
    for bad in ((module(PIXELS), 336, 0, 1), (module(99), 0, 0, 1)):
        prepare([[good, bad]])
        expect(run("w.yaml", backend=backend, status=1).stderr, "event000000000-cells.csv:3")


@test
def bad_cells_from_a_program_are_refused_by_row(backend):
    one, nan, infinity = (struct.unpack("I", struct.pack("f", x))[0] for x in (1, math.nan, math.inf))
    known = [module(PIXELS), module(UNEVEN)]
    for ids, cell, message in (
            (known, [2, 0, 0, one], "module is not a row"),
            (known, [2 ** 32 - 1, 0, 0, one], "module is not a row"),
            (known, [0, 336, 1, one], "channel is outside"),
            (known, [1, 0, 65535, one], "channel is outside"),
            (known, [0, 1, 2, nan], "not a finite number"),
            (known, [1, 1, 2, infinity], "not a finite number"),
            (known + [module(99)], [2, 0, 0, one], "not in the detector"),
            (known + known[1:], [2, 0, 0, one], "not above the one before")):
        rows = [0, 1, 1, one, 0, 335, 1, one, *cell, 1, 2, 2, one]
        prepare([], source=f"plugin: unchecked_rows, geometry_ids: {ids}, rows: {rows}")
        expect(run("w.yaml", backend=backend, status=1).stderr, message, "row 2")
        assert not list(Path("out").glob("event*"))


@test
def a_module_may_have_no_cells(backend):
    ids = [module(PIXELS, number) for number in range(1, 6)]
    rows = [3, 1, 1, 0x3f800000, 1, 1, 1, 0x3f800000]
    prepare([], source=f"plugin: unchecked_rows, geometry_ids: {ids}, rows: {rows}")
    run("w.yaml", backend=backend)
    check_measurements(0, cluster([(ids[3], 1, 1, 1), (ids[1], 1, 1, 1)]))


@test
def modules_with_no_cells_may_lie_between_sorted_ones(backend):
    ids = [module(volume, number) for volume in (PIXELS, SHIFTED, UNSHIFTED) for number in (1, 2, 3)]
    used = [0, 2, 7, 7]
    rows = [word for x, index in enumerate(used) for word in (index, 2 * x, 1, 0x3f800000)]
    prepare([], source=f"plugin: unchecked_rows, geometry_ids: {ids}, rows: {rows}")
    run("w.yaml", backend=backend)
    check_measurements(0, cluster([(ids[index], 2 * x, 1, 1) for x, index in enumerate(used)]))
    prepare([], source=f"plugin: unchecked_rows, geometry_ids: {ids}, rows: {rows + [9, 0, 0, 0]}")
    expect(run("w.yaml", backend=backend, status=1).stderr, "module is not a row", "row 4")


main()
