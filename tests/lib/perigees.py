"""Tracks with known origins: exact helices in 2 T, smeared by their stated errors."""
import math

from tap import write_csv

FIELD = 2 * 0.000299792458
NAMES = ["d0", "z0", "phi", "theta", "qop"]
HEADER = ",".join(["track_id", *NAMES, *("var_" + name for name in NAMES), "cov_d0_phi", "cov_z0_theta"])
LEVER = 30  # mm from the beam to where a track scatters


def perigee(place, momentum, charge, line=(0, 0)):
    """The five parameters of the helix through a place."""
    pt, phi = math.hypot(*momentum[:2]), math.atan2(momentum[1], momentum[0])
    radius = -charge * pt / FIELD
    centre = place[0] - line[0] - radius * math.sin(phi), place[1] - line[1] + radius * math.cos(phi)
    side = math.copysign(1, radius)
    first = math.atan2(-side * centre[0], side * centre[1])
    path = radius * math.remainder(phi - first, math.tau)
    return [side * math.hypot(*centre) - radius, place[2] - path * momentum[2] / pt, first, math.atan2(pt, momentum[2]),
            charge / math.hypot(*momentum)]


def measured(random, parameters, scale=1):
    """A row under HEADER but for its id. A `scale` of 0 leaves the parameters exact."""
    d0, z0, phi, theta, qop = parameters
    sine = math.sin(theta)
    angle = 0.0012 * abs(qop) / math.sqrt(sine)
    errors = [0.015, 0.02, angle / sine, angle, 0.01 * abs(qop)]
    off = [scale * random.gauss(0, error) for error in errors]
    slopes = -LEVER, LEVER / sine**2
    return [d0 + off[0] + slopes[0] * off[2], z0 + off[1] + slopes[1] * off[3], phi + off[2], theta + off[3], qop + off[4],
            errors[0]**2 + (slopes[0] * errors[2])**2, errors[1]**2 + (slopes[1] * errors[3])**2, *(e * e for e in errors[2:]),
            slopes[0] * errors[2]**2, slopes[1] * errors[3]**2]


def any_momentum(random, mean_pt=0.6):
    pt, phi = 0.1 + random.gammavariate(2, (mean_pt - 0.1) / 2), random.uniform(-math.pi, math.pi)
    return pt * math.cos(phi), pt * math.sin(phi), pt * math.sinh(random.uniform(-2.5, 2.5))


def collision(random, place, count, mean_pt=0.6, line=(0, 0)):
    return [measured(random, perigee(place, any_momentum(random, mean_pt), random.choice((-1, 1)), line)) for _ in range(count)]


def write_tracks(rows, event=0):
    write_csv(f"events/event{event:09d}-tracks.csv", HEADER, [[i, *row] for i, row in enumerate(rows)])
