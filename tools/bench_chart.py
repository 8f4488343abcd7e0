"""Benchmark results as an SVG chart of their speed relative to the peer's."""

from html import escape
from math import log10
from typing import Any

ROW, LABELS, DECADE, TOP = 22, 350, 150, 46
COLOURS = {"cpu": "#64748b", "cuda": "#15803d", "hip": "#b91c1c", "sycl": "#1d4ed8"}


def x_of(ratio: float) -> float:
    """From a third of the peer's speed to three hundred times it."""
    return LABELS + DECADE * (min(max(log10(ratio), -0.5), 2.5) + 0.5)


def text(x: float, y: float, content: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y}" text-anchor="{anchor}">{escape(content)}</text>'


def bar(index: int, result: dict[str, Any]) -> str:
    y, ratio = TOP + index * ROW, result["rate"] / result["peer"]
    left, right = sorted((x_of(1), x_of(ratio)))
    colour = COLOURS.get(result["backend"], "black")
    return (
        text(LABELS - 8, y + 13, f"{result['name']} ({result['backend']})", "end")
        + f'<rect x="{left:.1f}" y="{y + 2}" width="{right - left:.1f}" height="15" '
        + f'fill="{colour}"/>'
        + text(right + 6, y + 13, f"{ratio:.1f}×, {result['rate']:,.0f} {result['unit']}")
    )


def chart(results: list[dict[str, Any]]) -> str:
    compared = [result for result in results if result["peer"]]
    bottom = TOP + ROW * len(compared)
    devices = ", ".join(sorted({result["device"] for result in compared}))
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 940 {bottom + 26}" '
        'font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(12, 22, f"Speed relative to traccc and detray, on {devices}"),
    ]
    for ratio in (1, 10, 100):
        x = x_of(ratio)
        parts.append(f'<path d="M{x} {TOP - 6}V{bottom + 4}" stroke="#cbd5e1"/>')
        parts.append(text(x, bottom + 18, f"{ratio}×", "middle"))
    parts += [bar(index, result) for index, result in enumerate(compared)]
    return "\n".join([*parts, "</svg>\n"])
