"""Judges tracks against truth, with no help from the performance plugin."""
import math
import statistics
from collections import Counter, defaultdict

from tap import read_csv, result

PARAMETERS = ["d0", "z0", "phi", "theta", "qop"]


def kinematics(particle):
    """pT, eta and the vertex's radius."""
    px, py, pz, vx, vy = (float(particle[key]) for key in ["px", "py", "pz", "vx", "vy"])
    pt = math.hypot(px, py)
    return pt, math.asinh(pz / pt), math.hypot(vx, vy)


def hits_of_tracks(event=0, output="out"):
    tracks = defaultdict(list)
    for row in result("track_hits", event, output):
        tracks[int(row["track_id"])].append(row["hit_id"])
    return tracks


class Matching:
    """`owners` names the particle of each hit that counts, or None for noise.

    A track matches when over half of its hits are one particle's, and over half
    of that particle's. It is a fake if no particle has most of its hits."""

    def __init__(self, tracks, owners):
        sizes = Counter(owners.values())
        self.matches, self.fakes, self.n_judged = defaultdict(list), [], 0
        self.shares, leaders = {}, []
        for track, hits in tracks.items():
            particles = [owners[hit] for hit in hits if hit in owners]
            votes = Counter(p for p in particles if p is not None)
            leader, count = (votes.most_common(1) or [(None, 0)])[0]
            if len(particles) >= 3:
                self.n_judged += 1
                if 2 * count <= len(particles):
                    self.fakes.append(track)
                else:
                    leaders.append(leader)
            if 2 * count > max(len(particles), sizes[leader]):
                self.matches[leader].append(track)
                self.shares[track] = count / sizes[leader]
        self.n_repeats = len(leaders) - len(set(leaders))

    def efficiency(self, particles):
        return statistics.mean(p in self.matches for p in particles)

    def fake_rate(self):
        return len(self.fakes) / self.n_judged

    def duplicate_rate(self):
        return self.n_repeats / len(self.matches)

    def completeness(self):
        return statistics.mean(self.shares.values())


class TrackmlEvent:
    """With `pixels_only`, hits outside the pixel volumes do not count."""

    def __init__(self, folder, number, pixels_only):
        self.particles, truth, hits = (
            read_csv(folder / f"event{number:09d}-{name}.csv.gz")
            for name in ["particles", "truth", "hits"])
        labels = {row["hit_id"]: row["particle_id"] for row in truth if row["particle_id"] != "0"}
        self.owners, self.pixel_layers = {}, defaultdict(set)
        for hit in hits:
            owner, is_pixel = labels.get(hit["hit_id"]), int(hit["volume_id"]) < 10
            if is_pixel or not pixels_only:
                self.owners[hit["hit_id"]] = owner
            if is_pixel:
                self.pixel_layers[owner].add((hit["volume_id"], hit["layer_id"]))

    def findable(self, low, high=math.inf):
        chosen = []
        for particle in self.particles:
            pt, eta, radius = kinematics(particle)
            if (low < pt <= high and abs(eta) < 2.5 and radius < 1 and float(particle["q"]) != 0
                    and len(self.pixel_layers[particle["particle_id"]]) >= 3):
                chosen.append(particle["particle_id"])
        return chosen

    def classes(self):
        """The particles on three pixel layers, and some kinds of them."""
        seen = {row["particle_id"]: kinematics(row) for row in self.particles
                if len(self.pixel_layers[row["particle_id"]]) >= 3}
        return {"all": list(seen), "stiff": self.findable(1),
                "soft": [particle for particle, (pt, _, radius) in seen.items() if pt < 0.2 and radius < 1],
                "displaced": [particle for particle, (_, _, radius) in seen.items() if radius >= 1]}


def wrapped(angle):
    return (angle + math.pi) % (2 * math.pi) - math.pi


def true_perigee(particle, bz=2.0):
    """Of the helix through the particle's vertex, in a field along z."""
    x, y, z, px, py, pz, q = (float(particle[k]) for k in ["vx", "vy", "vz", "px", "py", "pz", "q"])
    pt = math.hypot(px, py)
    radius = pt / (q * bz * 0.000299792458)
    cx, cy = x + radius * py / pt, y - radius * px / pt
    sign = math.copysign(1, radius)
    phi = math.atan2(sign * cx, -sign * cy)
    path = -radius * wrapped(phi - math.atan2(py, px))
    return {"d0": radius - sign * math.hypot(cx, cy), "z0": z + path * pz / pt, "phi": phi,
            "theta": math.atan2(pt, pz), "qop": q / math.hypot(pt, pz)}


def residual(row, truth, name):
    difference = float(row[name]) - truth[name]
    return wrapped(difference) if name == "phi" else difference


def pulls(pairs, names):
    """The mean and width of each pull, from pairs of a fitted row and its truth."""
    figures = {}
    for name in names:
        values = [residual(row, truth, name) / math.sqrt(float(row["var_" + name]))
                  for row, truth in pairs]
        figures[name] = statistics.fmean(values), statistics.pstdev(values)
    return figures
