"""Made-up spacepoints, and the seeding workflow run on them."""
import math
import shutil

from plain_seeding import TESLA, single
from tap import CONFIG, result, run, write_csv

SEEDING = CONFIG / "seeding.yaml"
FIELD = 1.99724


def at(r, phi, z):
    return single(r * math.cos(phi)), single(r * math.sin(phi)), single(z)


def track(radii, phi=0.3, cot=0.5, pt=2.0, z0=0.0):
    """Where a track from the z axis crosses these radii. `pt` has the charge's sign."""
    radius = pt / (FIELD * TESLA)
    turns = [math.asin(r / (2 * radius)) for r in radii]
    return [at(r, phi - turn, z0 + cot * 2 * radius * turn) for r, turn in zip(radii, turns)]


def busy_event(rng, tracks, phi=(-math.pi, math.pi), variances=False):
    """Smeared tracks through uneven layers, and some noise, in no order."""
    points = []
    for _ in range(tracks):
        radii = [r + rng.uniform(-3, 3) for r in (12, 33, 48, 72, 95, 116, 140, 158, 180, 199)
                 if rng.random() < 0.7]
        hits = track(radii, rng.uniform(*phi), math.sinh(rng.uniform(-3, 3)),
                     rng.choice((-1, 1)) / rng.uniform(0.02, 3), rng.gauss(0, 120))
        hits.append(at(rng.uniform(0, 220), rng.uniform(*phi), rng.gauss(0, 400)))
        for hit in hits:
            errors = [single(rng.expovariate(8)) for _ in range(2 * variances)]
            points.append((*(single(rng.gauss(x, 0.06)) for x in hit), *errors))
    rng.shuffle(points)
    return points


def write_events(events, folder="events"):
    shutil.rmtree(folder, ignore_errors=True)
    for number, points in enumerate(events):
        header = "x,y,z,var_r,var_z" if points and len(points[0]) == 5 else "x,y,z"
        write_csv(f"{folder}/event{number:09d}-spacepoints.csv", header, points)


def run_seeding(backend, *arguments, path="events", seeds=None, params=None, **options):
    settings = {"events.path": path}
    for step, values in (("seeds", seeds), ("params", params)):
        settings.update({f"{step}.{name}": value for name, value in (values or {}).items()})
    return run(SEEDING, *arguments, backend=backend, settings=settings, **options)


def triple(row):
    return int(row["bottom"]), int(row["middle"]), int(row["top"])


def triples(event=0):
    return [triple(row) for row in result("seeds", event)]
