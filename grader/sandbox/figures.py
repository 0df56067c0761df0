"""Reads what a matplotlib figure shows, without drawing it."""

from typing import Any

import numpy as np
from matplotlib.collections import PathCollection
from matplotlib.colors import to_rgba

from grader.sandbox.values import Axes, Figure, Line, Scatter

_NOTHING = ("None", "none", "", " ", None)


def contents(figure: Any) -> Figure:
    return Figure([_axes(axes) for axes in figure.axes if axes.get_label() != "<colorbar>"])


def _axes(axes: Any) -> Axes:
    figure = axes.figure
    legends = [legend for legend in (axes.get_legend(), *figure.legends) if _shown(legend)]
    return Axes(
        title=axes.get_title() or figure.get_suptitle(),
        xlabel=axes.get_xlabel() or figure.get_supxlabel(),
        ylabel=axes.get_ylabel() or figure.get_supylabel(),
        legend=[text.get_text() for text in legends[0].get_texts()] if legends else None,
        lines=[_line(line) for line in axes.lines if _shown(line)],
        scatters=[
            _scatter(collection)
            for collection in axes.collections
            if isinstance(collection, PathCollection) and _shown(collection)
        ],
    )


def _shown(artist: Any) -> bool:
    return artist is not None and bool(artist.get_visible())


def _line(line: Any) -> Line:
    joined = line.get_linestyle() not in _NOTHING
    color = line.get_color() if joined else line.get_markerfacecolor()
    if not to_rgba(color)[3]:
        color = line.get_markeredgecolor()
    points = np.asarray(line.get_xydata(), float)
    return Line(line.get_label(), points, to_rgba(color), joined, line.get_marker() not in _NOTHING)


def _scatter(collection: Any) -> Scatter:
    # Colours given as numbers are looked up only when the figure is drawn.
    collection.update_scalarmappable()
    points = np.ma.filled(np.ma.asarray(collection.get_offsets(), float), np.nan)
    colors = collection.get_facecolor()
    if not len(colors):
        colors = collection.get_edgecolor()
    return Scatter(collection.get_label(), points, np.resize(colors, (len(points), 4)))
