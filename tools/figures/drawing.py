"""What the lessons' figures share: colours, sizes, and a few ways to draw."""

from functools import cache
from pathlib import Path
from runpy import run_path
from types import SimpleNamespace

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

REPOSITORY = Path(__file__).resolve().parents[2]
# From the Okabe-Ito palette. Classes also differ in their markers, so colour is never the only cue.
BLUE, ORANGE, GREEN, GREY = "#0072b2", "#d55e00", "#009e73", "#666666"
COLOURS, MARKERS = [BLUE, ORANGE, GREEN], "os^"
PALE = ["#d3e7f5", "#fbe0cc", "#d0eee4"]
REGIONS = ListedColormap(PALE)
FIGURES = {}


def figure(name):
    """Register a function that returns the Figure for `exercises/NAME.png`."""
    return lambda draw: FIGURES.setdefault(name, draw)


@cache
def reference(exercise):
    return SimpleNamespace(**run_path(str(REPOSITORY / "solutions" / exercise / f"{exercise}.py")))


def panels(count=1, height=3.0, width=7.6, **options):
    page = Figure(figsize=(width, height), layout="constrained")
    return page, page.subplots(1, count, **options)


def canvas(width, height):
    """One Axes without scales, for a diagram. y grows downwards."""
    page, axes = panels(height=7.6 * height / width)
    axes.set(xlim=(0, width), ylim=(height, 0), aspect="equal")
    axes.axis("off")
    return page, axes


def without_ticks(*all_axes):
    for axes in all_axes:
        axes.set(xticks=[], yticks=[])


def classes(axes, X, y, names=None, size=28):
    for label in np.unique(y):
        name = names[label] if names else None
        axes.scatter(
            *X[y == label].T, size, COLOURS[label], marker=MARKERS[label], label=name, zorder=3
        )


def text(axes, x, y, words, **style):
    axes.text(x, y, words, **{"ha": "center", "va": "center", **style})


def arrow(axes, start, end, colour="black"):
    style = {"arrowstyle": "-|>", "color": colour, "lw": 1.6, "shrinkA": 0, "shrinkB": 0}
    axes.annotate("", end, start, arrowprops=style, zorder=4)


def note(axes, words, target, place):
    axes.annotate(words, target, place, arrowprops={"arrowstyle": "->", "color": GREY})


def cells(axes, x, y, rows, fill=PALE[0], width=1.0, ink="black"):
    """A table of values. `fill` is one colour, or one for each row or cell."""
    fills = np.broadcast_to(fill, np.shape(rows))
    for i, row in enumerate(rows):
        for j, value in enumerate(row):
            left = x + j * width
            axes.add_patch(Rectangle((left, y + i), width, 1, fc=fills[i, j], ec="white", lw=2))
            text(axes, left + width / 2, y + i + 0.5, value, color=ink)
