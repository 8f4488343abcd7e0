"""Tracks through stacks of planes, simulated apart from Sagitta, and the scoring of found ones."""
from collections import Counter, defaultdict

import numpy as np
from tap import read_csv, write_csv

X0 = 93.7  # mm, of silicon
PLANES = "plane,z,columns,rows,pitch_column,pitch_row,thickness"


def highland(p, lengths):
    return 0.0136 / p * np.sqrt(lengths) * (1 + 0.038 * np.log(lengths))


def bend(state, qop, by, length):
    """Carries x, y, tx, ty along circles in a field `by` of tesla along y."""
    x, y, tx, ty = state
    if not by:
        return np.array([x + tx * length, y + ty * length, tx, ty])
    rise = ty / np.hypot(1, tx)
    curvature = -0.299792458e-3 * by * qop * np.hypot(1, rise)
    before = np.arctan(tx)
    after = np.arcsin(np.sin(before) + curvature * length)
    return np.array([x + (np.cos(before) - np.cos(after)) / curvature, y + rise * (after - before) / curvature,
                     np.tan(after), rise / np.cos(after)])


def fly(rng, zs, count, p=5.0, spot=2.0, divergence=1e-3, thickness=0.05, by=0.0, charges=(-1, 1)):
    """Gives q/p, and x, y, tx, ty on arrival at each plane: [plane][parameter][track]."""
    qop = rng.choice(charges, count) / p
    state = rng.normal(size=(4, count)) * [[spot], [spot], [divergence], [divergence]]
    states = [state]
    for length in np.diff(zs):
        kicks = rng.normal(size=(2, count)) * highland(p, thickness / X0)
        state = bend(state + np.vstack([0 * kicks, kicks]), qop, by, length)
        states.append(state)
    return qop, np.array(states)


def write_hits(path, hits):
    """`hits` has (event, plane, x, y, z, particle). Gives the particle of each (event, hit_id)."""
    rows, truth, counts = [], {}, Counter()
    for event, plane, x, y, z, particle in sorted(hits):
        rows.append((event, counts[event], plane, f"{x:.6f}", f"{y:.6f}", z))
        truth[event, counts[event]] = {particle} - {None}
        counts[event] += 1
    write_csv(path, "event,hit_id,plane,x,y,z", rows)
    return truth


def hits_by_track(folder):
    tracks = defaultdict(list)
    for row in read_csv(f"{folder}/track_hits.csv"):
        tracks[int(row["event"]), int(row["track_id"])].append(row)
    return tracks


def match(folder, truth):
    """Each track's (event, particle) if over 70% of its hits are that one's, or else None."""
    matches = {}
    for (event, track), hits in hits_by_track(folder).items():
        votes = Counter(p for hit in hits for p in truth.get((event, int(hit["hit_id"])), ()))
        particle, count = (votes.most_common(1) or [(None, 0)])[0]
        matches[event, track] = (event, particle) if count > 0.7 * len(hits) else None
    return matches


def rates(matches, wanted):
    """Efficiency and clones among the wanted particles, and ghosts among all tracks."""
    found = Counter(m for m in matches.values() if m in wanted)
    ghosts = sum(m is None for m in matches.values())
    return len(found) / len(wanted), sum(found.values()) / len(found) - 1, ghosts / len(matches)


def velo_truth(folder):
    """The particles of each hit, and the long and all other particles but electrons."""
    truth = defaultdict(set)
    for row in read_csv(folder / "truth.csv.gz"):
        truth[int(row["event"]), int(row["hit_id"])].add(int(row["particle_id"]))
    particles = [p for p in read_csv(folder / "particles.csv.gz") if abs(int(p["pdg"])) != 11]
    return truth, *({(int(p["event"]), int(p["particle_id"])) for p in particles if p[kind] == "1"}
                    for kind in ("is_long", "is_velo"))


def straight_residuals(folder, n_planes):
    """Of the tracks on all planes: each hit less the plain line through the others, as [track][plane][axis]."""
    points = np.array([[[float(hit[axis]) for axis in "xyz"] for hit in hits]
                       for hits in hits_by_track(folder).values() if len(hits) == n_planes])
    residuals = []
    for plane in range(n_planes):
        others = np.delete(points, plane, axis=1)
        middle = others.mean(axis=1)
        offsets = others - middle[:, None]
        slopes = (offsets * offsets[:, :, 2:]).sum(axis=1) / (offsets[:, :, 2:] ** 2).sum(axis=1)
        residuals.append((points[:, plane] - middle - slopes * (points[:, plane] - middle)[:, 2:])[:, :2])
    return np.stack(residuals, axis=1)


def widths(residuals):
    """Half the interval that holds the central 68.27%."""
    return np.diff(np.percentile(residuals, [15.865, 84.135], axis=0), axis=0)[0] / 2
