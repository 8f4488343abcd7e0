"""Random trackers, as ACTS surface lists with the facts that go with them."""
import math
import random

from tap import write_csv

COLUMNS = ("geometry_id,module_id,cx,cy,cz,rot_xu,rot_xv,rot_xw,rot_yu,rot_yv,rot_yw,rot_zu,rot_zv,rot_zw,"
           "bounds_type,bound_param0,bound_param1,bound_param2,bound_param3")
PIXELS, STRIPS, PIXEL_DISCS, STRIP_DISCS = 1, 2, 3, 4


def cross(a, b):
    return [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]


class Surfaces:
    def __init__(self):
        self.rows, self.layer = [], 0

    def add(self, volume, centre, u, v, stereo, bounds):
        c, s = math.cos(stereo), math.sin(stereo)
        u, v = [c * a + s * b for a, b in zip(u, v)], [c * b - s * a for a, b in zip(u, v)]
        module = len(self.rows) + 1
        axes = [part for row in zip(u, v, cross(u, v)) for part in row]
        self.rows.append([volume << 56 | self.layer << 36 | module << 8, module, *centre, *axes, *bounds])

    def barrel(self, volume, radius, half_length, length, stereos):
        """Staves lie inside and outside the radius in turn, and overlap."""
        self.layer += 1
        staves = 2 * max(6, round(math.pi * radius / (15 + 0.12 * radius)))
        rings = math.ceil(2 * half_length / length)
        half_x, half_y = 1.08 * radius * math.tan(math.pi / staves), half_length / rings
        for stave in range(staves):
            c, s = math.cos(2 * math.pi * stave / staves), math.sin(2 * math.pi * stave / staves)
            for ring in range(rings):
                for face, stereo in enumerate(stereos):
                    r = radius + (stave % 2 - 0.5) * (0.5 + 0.01 * radius) + 1.5 * face + 0.4 * (ring % 2)
                    self.add(volume, [r * c, r * s, (2 * ring + 1) * half_y - half_length], [-s, c, 0], [0, 0, 1],
                             stereo, [6, -half_x, -half_y, half_x, half_y])

    def disc(self, volume, z, inner, outer, length, stereos):
        self.layer += 1
        rings = math.ceil((outer - inner) / length)
        half_y = (outer - inner) / rings / 2
        for ring in range(rings):
            r = inner + (2 * ring + 1) * half_y
            petals = 2 * max(8, round(math.pi * r / 120))
            slope = 1.06 * math.tan(math.pi / petals)
            for petal in range(petals):
                c, s = math.cos(2 * math.pi * petal / petals), math.sin(2 * math.pi * petal / petals)
                for face, stereo in enumerate(stereos):
                    self.add(volume, [r * c, r * s, z + 3 * (petal % 2) + 6 * (ring % 2) + face], [s, -c, 0],
                             [c, s, 0], stereo, [7, slope * (r - half_y), slope * (r + half_y), half_y + 0.5, -1])


def random_tracker(seed, path="tracker.csv"):
    """Writes the surfaces. Gives the settings that simulation and tracking share, and a line on them."""
    chance = random.Random(seed)
    count = chance.randint(4, 10)
    inner, outer = chance.uniform(20, 60), chance.uniform(150, 1100)
    power = chance.uniform(1, 2)
    radii = [inner + 12 * i + (outer - inner - 12 * (count - 1)) * (i / (count - 1)) ** power for i in range(count)]
    n_pixels = chance.choice([count, count, 3, 3, 2, 0])
    stereos = chance.choice([[0], [-0.02, 0.02], [0, 0.1]]) if n_pixels else [-0.02, 0.02]
    length = chance.choice([10, 55, 150])
    has_discs = chance.random() < 0.5
    half_length = 2 * length + outer * chance.uniform(0.8, 2)
    surfaces = Surfaces()
    for i, radius in enumerate(radii):
        if i < n_pixels:
            surfaces.barrel(PIXELS, radius, half_length, 500, [0])
        else:
            surfaces.barrel(STRIPS, radius, half_length, 40 + 0.25 * radius, stereos)
    for z in [side * half_length * (1.1 + 0.2 * i) for i in range(4 * has_discs) for side in [-1, 1]]:
        split = radii[max(n_pixels, 1) - 1]
        if n_pixels:
            surfaces.disc(PIXEL_DISCS, z, inner, split, 300, [0])
        if n_pixels < count:
            surfaces.disc(STRIP_DISCS, z, split, outer, 120, stereos)
    write_csv(path, COLUMNS, surfaces.rows)

    pitch = chance.choice([0.02, 0.05, 0.1])
    volumes = sorted({row[0] >> 56 for row in surfaces.rows})
    is_strip = [volume in (STRIPS, STRIP_DISCS) for volume in volumes]
    offset = chance.choice([0, 0, 1, 5])
    facts = {
        "detector.path": path,
        "detector.thickness": round(chance.uniform(0.05, 1.5), 2),
        "detector.pitch_volumes": volumes,
        "detector.pitch_local0": [0.08 if strip else pitch for strip in is_strip],
        "detector.pitch_local1": [1000 if strip else pitch for strip in is_strip],
        "field.bz": round(chance.choice([-1, 1]) * 0.2 * 20 ** chance.random(), 2),
        "beam.position": [0.6 * offset, -0.8 * offset, 0],
        "beam.sigma": [0.015, 0.015, length],
    }
    words = (f"{count} layers from {inner:.0f} to {outer:.0f} mm, {n_pixels} of pixels, {len(stereos)} faces, "
             f"{'with' if has_discs else 'no'} discs, {facts['detector.thickness']} mm, {facts['field.bz']} T, "
             f"beam {offset} mm off and {length} mm long")
    return facts, words
