"""Simulates particles as ACTS files, and runs acts-tracking.yaml on them."""
from collections import Counter
from pathlib import Path

from tap import CONFIG, contents, read_csv, result, run
from track_truth import PARAMETERS, Matching, hits_of_tracks, pulls, true_perigee

SEEDED = Path(__file__).with_name("seeded-tracking.yaml")


def dotted(settings):
    return {key.replace("__", "."): value for key, value in settings.items()}


def simulate(**settings):
    """Into the folder `events`. A name such as events__count stands for events.count."""
    run(CONFIG / "simulate.yaml", output="events", settings=dotted(settings))


def reconstruct(*arguments, backend="cpu", output="out", status=0, workflow=CONFIG / "acts-tracking.yaml", **settings):
    """In the built-in barrel, unless detector__path is given."""
    workflow = workflow.read_text()
    if "detector__path" not in settings:
        workflow = workflow.replace("path: detector/", "builtin: barrel")
    Path("tracking.yaml").write_text(workflow)
    return run("tracking.yaml", *arguments, backend=backend, output=output, status=status,
               settings={"events.path": "events", **dotted(settings)})


def event_file(name, event=0):
    return Path(f"events/event{event:09d}-{name}.csv")


def owners_of(event):
    hits = read_csv(event_file("hits", event))
    return {row["measurement_id"]: hits[int(row["hit_id"])]["particle_id"]
            for row in read_csv(event_file("measurement-simhit-map", event))}


class Outcome:
    """How the tracks in `out` compare with the particles in `events`."""

    def __init__(self, bz=2):
        self.n_particles = self.n_findable = self.n_found = self.n_tracks = 0
        self.n_hits = self.n_hits_found = 0
        self.pairs = []
        for event in range(len(list(Path("events").glob("*-particles_initial.csv")))):
            owners, tracks = owners_of(event), result("tracks", event)
            matching, sizes = Matching(hits_of_tracks(event), owners), Counter(owners.values())
            self.n_tracks += len(tracks)
            assert all(len(set(hits)) == len(hits) for hits in hits_of_tracks(event).values())
            for particle in read_csv(event_file("particles_initial", event)):
                size = sizes[particle["particle_id"]]
                self.n_particles += 1
                self.n_findable += size >= 3
                for track in matching.matches.get(particle["particle_id"], [])[:1]:
                    assert tracks[track]["status"] == "0", tracks[track]
                    self.n_found += 1
                    self.n_hits += size
                    self.n_hits_found += round(size * matching.shares[track])
                    self.pairs.append((tracks[track], true_perigee(particle, bz)))

    def efficiency(self):
        return self.n_found / self.n_findable

    def pulls(self):
        return pulls(self.pairs, PARAMETERS)

    def __str__(self):
        return (f"found {self.n_found} of {self.n_findable} with three hits, of {self.n_particles}; "
                f"{self.n_tracks} tracks; {self.n_hits_found / self.n_hits:.4f} of their hits; "
                + describe(self.pulls()))


def describe(figures):
    return "pulls " + ", ".join(f"{name} {mean:+.3f} {width:.3f}"
                                for name, (mean, width) in figures.items())


def assert_unit_pulls(figures):
    for mean, width in figures.values():
        assert abs(mean) < 0.05 and 0.95 < width < 1.05, describe(figures)


def assert_same_bytes(backend, variants, **settings):
    reconstruct(backend=backend, **settings)
    for arguments in variants:
        reconstruct(*arguments, backend=backend, output="again", **settings)
        assert contents("again") == contents("out"), arguments
