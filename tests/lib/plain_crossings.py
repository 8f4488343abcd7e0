"""Crossings of a curve with every surface, by sampling and bisection, and a
detector of all shapes to try that on."""
import math
import random

from transport import (ANNULUS, CELL, CYLINDER, RECTANGLE, RING, STRAW, TRAPEZOID, TUBE, along,
                       cross, dot, facing, surface, tube)


def all_shapes(thickness=0):
    """Sensors of each shape, placed at random in a tube."""
    rng = random.Random(5)
    shapes = [(RECTANGLE, (60, 90)), (TRAPEZOID, (30, 80, 70, 1 / 140)), (RING, (20, 90)),
              (ANNULUS, (40, 130, -0.7, 0.5, 0.4, 8, -15)), (CYLINDER, (35, -60, 80)),
              (STRAW, (40, 90)), (CELL, (30, 90))]
    sensors = [surface(shape, bounds, [rng.uniform(-120, 120) for _ in range(3)],
                       facing([rng.gauss(0, 1) for _ in range(3)]), thickness=thickness)
               for shape, bounds in shapes * 4]
    return tube(330, 300) + [surface(TUBE, (70, -100, 120), thickness=thickness)] + sensors


def to_local(item, vector, is_point=True):
    rotation = item["transform"]["rotation"]
    vector = along(vector, -is_point, item["transform"]["translation"])
    return [dot(vector, rotation[i:i + 3]) for i in (0, 3, 6)]


def gap(item, r, d):
    """Zero where the curve crosses. For a wire, only a rise counts."""
    mask = item["masks"][0]
    x, y, z = to_local(item, r)
    if mask["shape"] in (STRAW, CELL):
        dx, dy, _ = to_local(item, d, False)
        return x * dx + y * dy
    return math.hypot(x, y) - mask["boundaries"][0] if mask["shape"] in (CYLINDER, TUBE) else z


def local_if_inside(item, r, d):
    shape, b = item["masks"][0]["shape"], item["masks"][0]["boundaries"]
    x, y, z = to_local(item, r)
    rho, psi = math.hypot(x, y), math.atan2(y, x)
    if shape in (STRAW, CELL):
        side = dot(cross((0, 0, 1), to_local(item, d, False)), (x, y, z))
        size = rho if shape == STRAW else max(abs(x), abs(y))
        return size <= b[0] and abs(z) <= b[1] and (math.copysign(rho, side), z)
    if shape in (CYLINDER, TUBE):
        return b[1] <= z <= b[2] and (psi * (b[0] if shape == CYLINDER else 1), z)
    if shape == RING:
        return b[0] <= rho <= b[1] and (rho, psi)
    if shape == ANNULUS:
        turned = psi - b[4]
        radius = math.hypot(rho * math.cos(turned) - b[5], rho * math.sin(turned) - b[6])
        return b[2] <= turned <= b[3] and b[0] <= radius <= b[1] and (rho, psi)
    low, high, half = (b[0], b[0], b[1]) if shape == RECTANGLE else b[:3]
    return abs(y) <= half and abs(x) <= low + (high - low) * (y + half) / (2 * half) and (x, y)


def crossings(surfaces, curve, length, step=4.0):
    """(path, surface, l0, l1) of each crossing, up to the first portal."""
    def state(s):
        return curve(s), along((0, 0, 0), 500, along(curve(s + 1e-3), -1, curve(s - 1e-3)))

    samples = [state(i * step) for i in range(int(length / step) + 2)]
    found = []
    for index, item in enumerate(surfaces):
        signs = [gap(item, *sample) > 0 for sample in samples]
        is_wire = item["masks"][0]["shape"] in (STRAW, CELL)
        for i in range(len(signs) - 1):
            if signs[i] == signs[i + 1] or (is_wire and signs[i]):
                continue
            low, high = i * step, (i + 1) * step
            for _ in range(24):
                middle = (low + high) / 2
                low, high = (middle, high) if (gap(item, *state(middle)) > 0) == signs[i] else (low, middle)
            local = local_if_inside(item, *state(low))
            if local and low <= length:
                found.append((low, index, *local))
    found.sort()
    exits = [i for i, row in enumerate(found) if surfaces[row[1]]["type"] == 0]
    return found[:exits[0] + 1] if exits else found
