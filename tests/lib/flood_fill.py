"""Clustering done plainly, in double precision, and a small detector to try it on.

A cell is (geometry_id, channel0, channel1, value).
"""
import json
import math
import struct
from pathlib import Path


def single(value):
    return struct.unpack("f", struct.pack("f", value))[0]


def even(bins, low, high):
    return {"type": "equidistant", "bins": bins, "min": low, "max": high}


PIXELS, STRIPS, CROSS_STRIPS, UNEVEN, WIDEST, SHIFTED, UNSHIFTED, BROAD = range(1, 9)
DESIGNS = {
    PIXELS: [even(336, -8.4, 8.4), even(1280, -36, 36)],
    STRIPS: [even(384, -48, 48), even(1, -54, 54)],
    CROSS_STRIPS: [even(1, -54, 54), even(384, -48, 48)],
    UNEVEN: [{"type": "arbitrary", "bins": 40, "edges": [k * k / 64 - 9 for k in range(41)]},
             even(40, -2, 2)],
    WIDEST: [even(65536, -32, 32), even(65536, -32, 32)],
    SHIFTED: [even(64, -3.2, 3.2), even(64, -3.2, 3.2)],
    UNSHIFTED: [even(64, -3.2, 3.2), even(64, -3.2, 3.2)],
    BROAD: [even(16384, -32, 32), even(64, -3.2, 3.2)],
}
SHIFTS = {SHIFTED: [0.25, -0.5]}


def module(volume, number=1):
    return volume << 56 | 2 << 36 | number << 8


def write_detector():
    def entries(table, wrap):
        return json.dumps({"entries": [
            {"volume": volume, "value": {"geometric": {"segmentation": {"binningdata": wrap(item)}}}}
            for volume, item in table.items()]})
    Path("digitization.json").write_text(entries(DESIGNS, lambda axes: axes))
    Path("conditions.json").write_text(entries(SHIFTS, lambda shift: {"shift": shift}))


def edge(axis, k):
    if "edges" in axis:
        return axis["edges"][k]
    low = single(axis["min"])
    return single(low + single(k * single(single(single(axis["max"]) - low) / axis["bins"])))


def measure(geometry_id, charges):
    """The measurement of a cluster given as {(channel0, channel1): charge}."""
    volume = geometry_id >> 56
    total = sum(charges.values())
    weights = charges if total else dict.fromkeys(charges, 1)
    weight = sum(weights.values())
    row = {"geometry_id": geometry_id, "n_cells": len(charges), "charge": total, "widths": [],
           "dimensions": 2 if all(axis["bins"] > 1 for axis in DESIGNS[volume]) else 1}
    for i, axis in enumerate(DESIGNS[volume]):
        centre = {c: (edge(axis, c) + edge(axis, c + 1)) / 2 for c in {cell[i] for cell in charges}}
        mean = sum(w * centre[cell[i]] for cell, w in weights.items()) / weight
        spread = sum(w * (centre[cell[i]] - mean) ** 2 for cell, w in weights.items()) / weight
        width = edge(axis, max(centre) + 1) - edge(axis, min(centre))
        row[f"local{i}"] = mean + SHIFTS.get(volume, [0, 0])[i]
        row[f"var_local{i}"] = max(spread, 0) + (width / (max(centre) - min(centre) + 1)) ** 2 / 12
        row["widths"].append(width)
    return row


def cluster(cells, min_cell_charge=-math.inf, min_cluster_charge=-math.inf):
    """The measurements in their order. Each has the `rows` of its cells."""
    rows, charge = {}, {}
    for row, (geometry_id, channel0, channel1, value) in enumerate(cells):
        key = geometry_id, channel1, channel0
        rows.setdefault(key, []).append(row)
        charge[key] = charge.get(key, 0) + value
    left = {key for key in rows if charge[key] >= min_cell_charge}
    measurements = []
    for first in sorted(left):
        if first not in left:
            continue
        left.remove(first)
        found = [first]
        for geometry_id, channel1, channel0 in found:
            near = [key for up in (-1, 0, 1) for side in (-1, 0, 1)
                    if (key := (geometry_id, channel1 + up, channel0 + side)) in left]
            left.difference_update(near)
            found += near
        row = measure(first[0], {(key[2], key[1]): charge[key] for key in found})
        if row["charge"] >= min_cluster_charge:
            measurements.append({**row, "rows": sorted(r for key in found for r in rows[key])})
    return measurements
