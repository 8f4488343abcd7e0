#!/usr/bin/env python3
"""The performance report against a plain count, its page, and the demo."""
import collections
import json
import math
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from tap import CONFIG, Skip, expect, main, result, run, sagitta, test, write_csv

CHAIN = """version: 1
steps:
  detector: {plugin: detector, builtin: barrel}
  field: {plugin: field, bz: 2}
  events: {plugin: trackml_events, path: in}
  measurements: {plugin: measurements}
  spacepoints: {plugin: spacepoints}
  seeds: {plugin: seeding}
  params: {plugin: track_params}
  find: {plugin: track_finding}
  fit: {plugin: track_fit}
  track_hits: {plugin: track_hits}
  output: {plugin: csv_writer, collections: [track_hits, seeds, spacepoints, hit_ids]}
  performance: {plugin: performance}
"""
FROM_TRUTH = """version: 1
steps:
  detector: {plugin: detector, builtin: barrel}
  field: {plugin: field, bz: 2}
  events: {plugin: generator, count: 2, particles: 3000, particle: pion}
  simulate: {plugin: simulate}
  measurements: {plugin: measurements}
  candidates: {plugin: truth_tracks}
  fit: {plugin: track_fit}
  output: {plugin: csv_writer, collections: [tracks, particles]}
  performance: {plugin: performance}
"""


def report(workflow, backend="cpu", status=0, **settings):
    Path("w.yaml").write_text(workflow)
    done = run("w.yaml", backend=backend, status=status,
               settings={key.replace("__", "."): value for key, value in settings.items()})
    return done.stderr if status else json.loads(Path("out/performance.json").read_text())


def spoilt_event():
    """A TrackML event whose labels are partly missing, noise or mixed up."""
    run(CONFIG / "simulate.yaml", output="sim", settings={
        "events.count": 1, "events.particles": 400, "events.p_min": 0.1, "events.p_max": 3, "events.eta_max": 3,
        "events.pileup": 3, "events.vertex_sigma": "[0.6, 0.6, 30]"})
    hits, particles, dice = result("hits", output="sim"), result("particles_initial", output="sim"), random.Random(1)
    places = {number: (int(hit["geometry_id"]) >> 56, int(hit["geometry_id"]) >> 36 & 0xfff, int(hit["geometry_id"]) >> 8 & 0xfffff)
              for number, hit in enumerate(hits)}
    truth = {}
    for number, hit in enumerate(hits):
        label = dice.choices([hit["particle_id"], 0, dice.choice(hits)["particle_id"], None], [14, 2, 2, 2])[0]
        if label is not None:
            truth[number] = int(label), dice.randrange(8) / 8 if label else 0
    write_csv("in/event000000000-hits.csv", "hit_id,x,y,z,volume_id,layer_id,module_id",
              [(number, hit["tx"], hit["ty"], hit["tz"], *places[number]) for number, hit in enumerate(hits)])
    write_csv("in/event000000000-truth.csv", "hit_id,particle_id,weight", [(number, *row) for number, row in truth.items()])
    shutil.copy("sim/event000000000-particles_initial.csv", "in/event000000000-particles.csv")
    return places, truth, particles


def plain_count(places, truth, particles, min_pt=0.5, purity=0.5, completeness=0.5, volumes=(7, 8, 9), layer_volumes=(7, 8, 9)):
    label = {hit: row[0] for hit, row in truth.items() if places[hit][0] in volumes}
    own = collections.defaultdict(list)
    for hit, particle in label.items():
        own[particle].append(hit)
    selected, classes = set(), collections.defaultdict(list)
    for p in particles:
        pt, key = math.hypot(float(p["px"]), float(p["py"])), int(p["particle_id"])
        eta, r = abs(math.asinh(float(p["pz"]) / pt)), math.hypot(float(p["vx"]), float(p["vy"]))
        if len({places[hit][:2] for hit in own[key] if places[hit][0] in layer_volumes}) < 3:
            continue
        if pt > min_pt and eta < 2.5 and r < 1:
            selected.add(key)
        for name, inside in dict(all=True, soft=r < 1 and pt < 0.2, stiff=r < 1 and pt > 1 and eta < 2.5, displaced=r >= 1).items():
            classes[name] += [key] * inside
    tracks = collections.defaultdict(list)
    for row in result("track_hits"):
        tracks[row["track_id"]].append(int(row["hit_id"]))
    ids = [int(row["hit_id"]) for row in result("hit_ids")]
    points = [ids[int(row["measurement"])] for row in result("spacepoints")]
    seeds = [[points[int(row[part])] for part in ("bottom", "middle", "top")] for row in result("seeds")]
    figures, scored = {}, set()
    for kind, groups in (("seeds", seeds), ("tracks", tracks.values())):
        matches, led, fakes = collections.Counter(), collections.Counter(), []
        for hits in groups:
            labels = [label[hit] for hit in hits if hit in label]
            leader, votes = (collections.Counter(filter(None, labels)).most_common(1) or [(None, 0)])[0]
            pure = votes > purity * len(labels)
            fakes += [not pure] if len(labels) >= 3 else []
            match = pure and (votes >= 2 if kind == "seeds" else votes > completeness * len(own[leader]))
            matches[leader] += match
            led[leader] += match or (pure and len(labels) >= 3)
            if kind == "tracks" and 2 * votes > max(len(labels), len(own[leader])):
                scored |= set(hits) & set(own[leader])
        found = [key for key in selected if matches[key]]
        figures[kind] = {"efficiency": (len(found), len(selected)), "fake_rate": (sum(fakes), len(fakes)),
                         "duplicate_rate": (sum(matches[key] > 1 for key in found), len(found)),
                         "classes": {name: {"efficiency": (sum(matches[key] > 0 for key in keys), len(keys)),
                                            "second_rate": (sum(led[key] > 1 for key in keys), sum(led[key] > 0 for key in keys))}
                                     for name, keys in classes.items()}}
    return figures, sum(truth[hit][1] for hit in scored) / sum(truth[hit][1] for hit in label)


@test
def rates_are_those_of_a_plain_count():
    event = spoilt_event()
    for rules in [{}, dict(min_pt=1, layer_volumes=[8], purity=0.7), dict(volumes=[8], completeness=0)]:
        found = report(CHAIN, **{"performance__" + key: value for key, value in rules.items()})
        figures, score = plain_count(*event, **rules)
        for kind, rates in figures.items():
            classes = found[kind]["classes"]
            assert rates.pop("classes") == {name: {key: (rate["passed"], rate["total"]) for key, rate in members.items()}
                                            for name, members in classes.items()}
            assert all(members["efficiency"]["total"] for members in classes.values()), classes
            assert sum(b["total"] for b in classes["all"]["efficiency"]["by_vertex_r"] if b["low"] >= 1) == classes["displaced"]["efficiency"]["total"]
            for name, (passed, total) in rates.items():
                rate = found[kind][name]
                assert (rate["passed"], rate["total"]) == (passed, total) and total > 20, (rules, kind, name, passed, total)
                assert rate["value"] == passed / total
            assert rates["fake_rate"][0] > 0
            for axis in ("by_pt", "by_eta"):
                assert sum(b["passed"] for b in found[kind]["fake_rate"][axis]) == rates["fake_rate"][0]
            efficiency = found[kind]["efficiency"]
            assert sum(b["total"] for b in efficiency["by_pt"] if b["low"] >= rules.get("min_pt", 0.5)) == efficiency["total"]
            assert sum(b["passed"] for b in efficiency["by_eta"] if -2.5 <= b["low"] < 2.5) == efficiency["passed"]
        assert math.isclose(found["tracks"]["trackml_score"], score) and 0.2 < score < 1


@test
def events_without_truth_are_counted():
    spoilt_event()
    tracks = report(CHAIN)["tracks"]["count"]
    os.remove("in/event000000000-truth.csv")
    found = report(CHAIN)
    assert found["events_with_truth"] == 0 and found["tracks"] == {"count": tracks, "failed_fits": found["tracks"]["failed_fits"]}
    expect(Path("out/performance.html").read_text(), "no truth", 'id="display"')
    for settings in (dict(events__particles=0), dict(events__count=1, events__particles=1)):
        assert report(FROM_TRUTH, **settings)["selected_particles"] == settings["events__particles"]
        assert not re.search(r"\b(nan|inf)\b", Path("out/performance.html").read_text())
    expect(report(FROM_TRUTH, status=1, performance__name="a/b"), "name", "no folder")


def are_unit_pulls(place):
    assert len(place) == 5
    for name, figures in place.items():
        pull = figures["pull"]
        assert pull["count"] > 5900 and abs(pull["mean"]) < 0.05 and 0.95 < pull["width"] < 1.05, (name, pull)


@test
def pulls_hold_for_displaced_vertices(backend):
    found = report(FROM_TRUTH, backend, events__vertex="[4, -3, 0]", performance__max_vertex_r=6)
    are_unit_pulls(found["perigee"])
    are_unit_pulls(found["first_state"])
    found = report(FROM_TRUTH, backend, events__particles=300, events__eta_min=0, events__eta_max=1)
    residuals = [float(track["theta"]) - math.atan2(math.hypot(float(p["px"]), float(p["py"])), float(p["pz"]))
                 for event in (0, 1) for track, p in zip(result("tracks", event), result("particles", event), strict=True)]
    assert math.isclose(found["perigee"]["theta"]["residual"]["width"], statistics.stdev(residuals), rel_tol=1e-4)


@test
def selection_and_residuals_count_from_the_beam_line():
    beside = dict(events__vertex="[4, -3, 0]")
    are_unit_pulls(report(FROM_TRUTH, fit__beam_pos="[4, -3]", **beside)["perigee"])
    found = report(FROM_TRUTH + "  beam: {plugin: beam, position: [4, -3, 0]}\n")
    are_unit_pulls(found["perigee"])
    assert found["tracks"]["classes"]["displaced"]["efficiency"]["total"] == 0
    found = report(FROM_TRUTH, events__particles=50, **beside)
    assert found["selected_particles"] == 0 and found["tracks"]["classes"]["displaced"]["efficiency"]["total"] == 100


@test
def pulls_hold_at_a_telescopes_first_plane(backend):
    are_unit_pulls(report(
        FROM_TRUTH, backend, detector__builtin="telescope", detector__plane_size="[400, 400]", field__bz=0, field__bx=1,
        events__momentum="p", events__eta_min=2, events__eta_max=3, events__vertex="[0, 0, -20]", events__vertex_sigma="[0, 0, 0]",
        performance__min_pt=0, performance__max_eta=9)["first_state"])


@test
def wide_pulls_show_their_core_and_the_whole_gaussian():
    """The fit takes slow protons for pions, and so understates their scattering."""
    found = report(FROM_TRUTH, events__particles=500, events__particle="proton", events__p_min=0.5, events__p_max=0.5,
                   events__eta_min=-0.5, events__eta_max=0.5, performance__min_pt=0)
    pulls = [figures["pull"] for place in ("perigee", "first_state") for figures in found[place].values()]
    plots = re.findall(r'<figure class="pull">.*?</figure>', Path("out/performance.html").read_text(), re.S)
    assert max(pull["core_width"] for pull in pulls) > 1.5
    for pull, plot in zip(pulls, plots, strict=True):
        assert f"width <b>{pull['width']:.3f}</b>, core <b>{pull['core_width']:.3f}</b>" in plot
        depths = [float(y) for y in re.findall(r" ([\d.]+)", re.search(r'class="normal" d="([^"]*)', plot)[1])]
        assert depths.count(min(depths)) == 1, depths


@test
def the_demo_goes_from_cells_to_a_report(backend):
    done = run(CONFIG / "demo.yaml", backend=backend, settings={"events.count": 10})
    assert done.stdout.rstrip().endswith("report: out/performance.html"), done.stdout
    text = Path("out/performance.json").read_text()
    tracks = json.loads(text)["tracks"]
    assert tracks["efficiency"]["value"] > 0.98 and tracks["fake_rate"]["value"] < 0.01 and tracks["efficiency"]["total"] > 500
    assert all(result(name, 1) for name in ("measurements", "spacepoints", "tracks", "track_hits", "vertices", "v0s"))
    assert json.loads(text)["vertices"]["found"]["value"] > 0.9 and abs(json.loads(text)["v0s"]["k0s"]["peak"] - 0.4976) < 0.003
    run(CONFIG / "demo.yaml", "--batch", 2, "--streams", 1, "--force-replay", backend=backend, settings={"events.count": 10})
    assert Path("out/performance.json").read_text() == text


@test
def the_demo_agrees_with_its_cpu_run(backend):
    settings = {"events.count": 2, "output.collections": "[truth, measurements, spacepoints, tracks, track_hits, track_states]"}
    run(CONFIG / "demo.yaml", output="a", settings=settings)
    run(CONFIG / "demo.yaml", output="b", settings=settings, backend=backend)
    sagitta("compare", "a", "b")
    run(CONFIG / "demo.yaml", output="b", settings={**settings, "fit.mass": 0.9})
    expect(sagitta("compare", "a", "b", status=1).stdout, "var_d0: values out of tolerance")


@test
def material_is_that_of_the_layers():
    Path("layers.yaml").write_text("version: 1\nlayers:\n- {r: 20, z: [-900, 900], x_over_x0: 0.002}\n"
                                   "- {r: 100, z: [-300, 300], x_over_x0: 0.01, pitch: [0.05, 0.05]}\n")
    bins = report(FROM_TRUTH, detector__path="layers.yaml", events__count=1, events__particles=1)["material"]["by_eta"]
    assert len(bins) == 80
    for bin in bins:
        eta = abs(bin["low"] + bin["high"]) / 2
        assert math.isclose(bin["value"] - bin["sensors"], 0.002 * math.cosh(eta), rel_tol=0.002), bin
        assert 1.8 < eta < 1.9 or math.isclose(bin["sensors"], 0.01 * math.cosh(eta) * (eta < 1.8), rel_tol=0.005), bin


# Appended to a copy of the page; it tells what the browser made of it.
PROBE = """<script>
const all = (selector) => [...document.querySelectorAll(selector)];
const drawn = (selector) => all(selector).filter((e) => e.getBBox().width + e.getBBox().height > 0).length;
const inside = (e) => {
  const box = e.getBoundingClientRect(), frame = e.ownerSVGElement.getBoundingClientRect();
  return box.left > frame.left - 1 && box.right < frame.right + 1 && box.top > frame.top - 1 && box.bottom < frame.bottom + 1;
};
const first = {tracks: drawn(".track"), hits: drawn(".hits"), sensors: drawn(".sensors"),
  clipped: all("svg text, .point, .track").filter((e) => !inside(e)).map((e) => e.outerHTML)};
const scene = all("#scene")[0], frame = scene.getBoundingClientRect(), text = (id) => all(id)[0].textContent;
const fire = (Kind, type, x, y, more) => scene.dispatchEvent(new Kind(type, {clientX: frame.left + x, clientY: frame.top + y, ...more}));
const size = () => all(".sensors")[0].getBBox().width, sizes = [size()];
fire(WheelEvent, "wheel", 100, 100, {deltaY: -100});
sizes.push(size());
fire(PointerEvent, "pointerdown", 200, 100);
fire(PointerEvent, "pointermove", 80, 100, {buttons: 1});
fire(MouseEvent, "click", 80, 100);
sizes.push(size());
all("#across")[0].click();
all("#next")[0].click();
const track = all(".track.hard")[0], end = track.getPointAtLength(track.getTotalLength());
fire(MouseEvent, "click", end.x, end.y);
console.log("PROBE" + encodeURIComponent(JSON.stringify({
  ...first, sizes, shown: text("#shown"), values: text("#values"), chosen: all(".chosen").length, later: drawn(".track"),
  resolutions: all(".resolution svg").length, areas: drawn("#material .area"),
  heading: all("h1")[0].textContent, scripts: all("script").length, summary: all("#summary")[0].innerText,
  fetched: performance.getEntriesByType("resource").length, steps: all("#times td:first-child").map((e) => e.textContent),
  rates: all(".rate svg").length, points: drawn(".point"), bars: drawn(".bars"),
  overflow: document.documentElement.scrollWidth > innerWidth})) + " ");
</script>"""


@test
def the_page_works_in_a_browser():
    browser = shutil.which("chromium")
    if not browser:
        assert not os.environ.get("CI"), "chromium is not installed"
        raise Skip("chromium is not installed")
    title = "<script>alert(1)</script> & π"
    run(CONFIG / "demo.yaml", settings={"events.count": 2, "events.pileup": 12, "performance.title": title})
    figures = json.loads(Path("out/performance.json").read_text())
    page = Path("out/performance.html").read_text(encoding="utf-8")
    assert not re.search(r"https?:|src=|url\(", page)
    Path("probe.html").write_text(page + PROBE, encoding="utf-8")
    for width in (1280, 500):
        log = subprocess.run(
            [browser, "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--enable-logging=stderr",
             "--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={Path('profile').resolve()}", f"--window-size={width},900",
             "--dump-dom", Path("probe.html").resolve().as_uri()],
            capture_output=True, text=True, errors="replace", timeout=300, check=True,
            env={key: value for key, value in os.environ.items() if key != "LD_PRELOAD"}).stderr
        messages = [line for line in log.splitlines() if "CONSOLE" in line]
        assert len(messages) == 1, log
        seen = json.loads(unquote(re.search(r"PROBE(\S+)", messages[0])[1]))
        assert (seen["heading"], seen["scripts"], seen["fetched"], seen["clipped"], seen["overflow"]) == (title, 2, 0, [], False), seen
        assert (seen["rates"], seen["bars"], seen["hits"], seen["sensors"], seen["resolutions"], seen["areas"]) == (13, 28, 1, 1, 6, 2) and seen["points"] > 100, seen
        assert seen["tracks"] + seen["later"] == figures["tracks"]["count"] - figures["tracks"]["failed_fits"] > 500, seen
        before, zoomed, turned = seen["sizes"]
        assert abs(zoomed / before - 1.25) < 0.01 and turned < 0.7 * zoomed and seen["chosen"] == 1, seen
        expect(seen["shown"], "Event 1,", f"{len(result('tracks', 1))} tracks (2 of 2)")
        row = result("tracks", 1)[int(re.match(r"track (\d+)", seen["values"])[1])]
        for name, column in [("pT", "pt"), ("η", "eta"), ("charge", "charge"), ("z0", "z0")]:
            assert math.isclose(float(re.search(name + r" ([-.\d]+)", seen["values"])[1]), float(row[column]), rel_tol=1e-3, abs_tol=1e-3)
        assert f"{100 * figures['tracks']['efficiency']['value']:.2f}%" in seen["summary"]
        assert {"simulate", "clusters", "find", "fit"} <= set(seen["steps"])


main()
