#!/usr/bin/env python3
"""The notebooks in examples/, and the README's way to a plot."""
import ast
import os
import re
import sys
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)) + "/lib")
from analysis import packages
from tap import ROOT, main, test

PION = 0.13957


def execute(name, expression):
    """Runs a notebook in Jupyter's kernel. Gives its lines of code, and then the value of `expression`."""
    _, nbformat, nbclient, *_ = packages("nbformat", "nbclient", "ipykernel", "matplotlib")
    book = nbformat.read(ROOT / "examples" / name, 4)
    lines = [line for cell in book.cells if cell.cell_type == "code" for line in cell.source.splitlines() if line.strip()]
    book.cells.append(nbformat.v4.new_code_cell(f"print(repr({expression}))"))
    os.environ.update(PYDEVD_DISABLE_FILE_VALIDATION="1", IPYTHONDIR=os.getcwd(), JUPYTER_RUNTIME_DIR=os.getcwd())
    nbclient.NotebookClient(book, timeout=900, startup_timeout=300).execute()
    assert any("image/png" in output.get("data", {}) for cell in book.cells for output in cell.get("outputs", []))
    return len(lines), ast.literal_eval("".join(output.text for output in book.cells[-1].outputs if output.get("name") == "stdout"))


def expected(layers, tesla, pt):
    """Generalised least squares for a pion at eta 0, from the pitches and Highland's formula."""
    _, np = packages("numpy")
    radius, beta = pt / (0.299792458e-3 * tesla), pt / np.hypot(pt, PION)
    slant = np.arcsin(np.array([layer["r"] for layer in layers]) / (2 * radius))
    path = 2 * radius * slant
    x = np.array([layer["x_over_x0"] for layer in layers]) / np.cos(slant)
    kinks = 0.0136 / (beta * pt) * np.sqrt(x) * (1 + 0.038 * np.log(x / beta**2))
    seen = np.array(["pitch" in layer for layer in layers])
    assert all(layer.get("pitch", ["20 um"] * 2) == ["20 um"] * 2 for layer in layers)
    lever, s, error = np.maximum(path[seen, None] - path, 0), path[seen], 0.02 / 12**0.5

    def errors(derivatives, levers, measured):
        covariance = (levers * kinks**2) @ levers.T + np.diag(measured**2)
        a = np.stack(derivatives, 1)
        return np.sqrt(np.diag(np.linalg.inv(a.T @ np.linalg.solve(covariance, a))))
    d0, _, curvature = errors([np.cos(s / radius), radius * np.sin(s / radius), radius * (1 - np.cos(s / radius))],
                              radius * np.sin(lever / radius), error * np.cos(slant[seen]))
    return {"pt": curvature, "d0": d0, "z0": errors([s**0, s], lever, error * s**0)[0]}


@test
def the_layer_scan_agrees_with_least_squares():
    lines, scan = execute("layer-scan.ipynb", "[(tracker(r), s.figures['resolution']) for r, s in studies.items()]")
    assert lines <= 40 and len(scan) == 3
    ratios = [(bin["value"] / expected(layers, 1.7, (bin["low"] * bin["high"])**0.5)[name], name, bin["low"])
              for layers, curves in scan for name in curves for bin in curves[name]["by_pt"]]
    print(f"# {lines} lines; measured over expected: from {min(ratios)} to {max(ratios)}")
    assert len(ratios) == 72 and 0.95 < min(ratios)[0] and max(ratios)[0] < 1.05


@test
def hits_give_a_k0s_peak():
    _, (count, mass, all_pairs, n_vertices) = execute("k0s-peak.ipynb", "(len(peak), float(peak.median()), len(mass), len(study.vertices))")
    print(f"# {count} of {all_pairs} pairs at {mass:.2f} MeV; {n_vertices} vertices")
    assert count > 200 and count > all_pairs / 2 and abs(mass - 497.611) < 0.5 and n_vertices > 150


@test
def the_readme_makes_its_plot():
    _, matplotlib = packages("matplotlib")
    matplotlib.use("agg")
    exec(re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.S)[1], {})
    assert Path("resolution.png").read_bytes().startswith(b"\x89PNG")


main()
