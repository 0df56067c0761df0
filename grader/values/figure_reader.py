"""Reads what a matplotlib figure shows, without drawing it."""

import re
from typing import Any

import numpy as np
from matplotlib.collections import PathCollection
from matplotlib.colors import to_rgba
from matplotlib.container import ErrorbarContainer
from matplotlib.lines import Line2D
from matplotlib.markers import MarkerStyle

from grader.values.figures import Axes, Figure, Line, Scatter

_NOTHING = ("None", "none", "", " ", None)
# How `legend_elements` writes a class's number.
_NUMBER_MARKUP = re.compile(r"^\$\\mathdefault\{(.*)\}\$$")


def contents(figure: Any) -> Figure:
    # Only this attribute marks a colour bar that was drawn into axes of the student's making.
    plots = [axes for axes in figure.axes if _shown(axes) and not hasattr(axes, "_colorbar")]
    return Figure([_axes(axes) for axes in plots])


def _axes(axes: Any) -> Axes:
    figure = axes.figure
    legends = [legend for legend in (axes.get_legend(), *figure.legends) if _shown(legend)]
    entries = [
        (handle, _NUMBER_MARKUP.sub(r"\1", text.get_text()))
        for legend in legends
        # A legend has `None` for an artist that it cannot show, and no text for it.
        for handle, text in zip(filter(None, legend.legend_handles), legend.texts, strict=False)
    ]
    labels = _line_labels(axes, entries)
    return Axes(
        title=axes.get_title() or figure.get_suptitle(),
        xlabel=axes.get_xlabel() or figure.get_supxlabel(),
        ylabel=axes.get_ylabel() or figure.get_supylabel(),
        legend=[text for _, text in entries] if legends else None,
        lines=[_line(line, labels[line]) for line in axes.lines if _shown(line)],
        scatters=[
            _scatter(collection)
            for collection in axes.collections
            if isinstance(collection, PathCollection) and _shown(collection)
        ],
    )


def _shown(artist: Any) -> bool:
    return artist is not None and bool(artist.get_visible())


def _line_labels(axes: Any, entries: list[tuple[Any, str]]) -> dict[Any, str]:
    """A line is called what the legend calls it, since `legend(names)` labels no artist."""
    labels = {line: str(line.get_label()) for line in axes.lines}
    for container in axes.containers:
        if isinstance(container, ErrorbarContainer):
            labels[container.lines[0]] = str(container.get_label())
    unnamed = list(axes.lines)
    for handle, text in entries:
        if not isinstance(handle, Line2D):
            continue
        alike = [line for line in unnamed if _style(line) == _style(handle)]
        # A legend's handle is a copy of its line, label included, unless it was made separately.
        originals = [line for line in alike if line.get_label() == handle.get_label()]
        if alike:
            line = (originals or alike)[0]
            labels[line] = text
            unnamed.remove(line)
    return labels


def _style(line: Any) -> tuple[object, ...]:
    return to_rgba(line.get_color())[:3], line.get_linestyle()


def _line(line: Any, label: str) -> Line:
    points = np.asarray(line.get_xydata(), float)
    joined = len(points) > 1 and line.get_linestyle() not in _NOTHING and line.get_linewidth() > 0
    marker = MarkerStyle(line.get_marker())
    marked = len(marker.get_path()) > 0 and line.get_markersize() > 0
    color = to_rgba(line.get_color())
    if not joined:
        face = line.get_markerfacecolor() if marker.is_filled() else "none"
        faces, edges = (np.array([to_rgba(part)]) for part in (face, line.get_markeredgecolor()))
        color = tuple(_seen(faces, edges)[0].tolist())
    return Line(label, points, to_rgba(color, line.get_alpha()), bool(joined), bool(marked))


def _seen(faces: Any, edges: Any) -> Any:
    """Hollow markers have their edge's colour, and white ones a paler shade of it."""
    if (faces[:, :3] == 1).all():
        faces = np.where(
            (faces[:, 3:] > 0) & (edges[:, 3:] > 0), 0.37 * faces + 0.63 * edges, faces
        )
    return np.where(faces[:, 3:] > 0, faces, edges)


def _scatter(collection: Any) -> Scatter:
    # Colours given as numbers are looked up only when the figure is drawn.
    collection.update_scalarmappable()
    points: Any = np.ma.filled(np.ma.asarray(collection.get_offsets(), float), np.nan)
    # Both repeat over the points; none at all become transparent.
    faces = np.resize(collection.get_facecolor(), (len(points), 4))
    edges = np.resize(collection.get_edgecolor(), (len(points), 4))
    colors = _seen(faces, edges)
    drawn = np.resize(collection.get_sizes(), len(points)) > 0
    return Scatter(str(collection.get_label()), points[drawn], colors[drawn])
