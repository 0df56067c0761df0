"""A student's matplotlib figure, redrawn from its contents."""

import numpy as np
from numpy.typing import NDArray

from grader.pictures import svg
from grader.pictures.frame import Frame
from grader.pictures.plane import DOT, dots, polyline, thinned
from grader.pictures.values import LARGEST, Floats, Undrawable, floats, require, word
from grader.text import count
from grader.values.figures import Axes, Figure

MOST_AXES = 4
MOST_ARTISTS = 400
MOST_POINTS = 4000
_ORIGIN = np.zeros((1, 2))
# The ends of matplotlib's colour maps are faint on a white page or on a dark one.
_OUTLINED = '<g stroke="currentColor" stroke-opacity=".5" stroke-width=".7">{}</g>'


def figure(fig: object) -> svg.Drawing:
    if not isinstance(fig, Figure):
        raise Undrawable
    require(fig.axes)
    drawings = [_axes(axes) for axes in fig.axes[:MOST_AXES]]
    body, y = "", 0.0
    for drawing in drawings:
        body += f'<g transform="translate(0 {y:.0f})">{drawing.body}</g>'
        y += drawing.height + 4
    width = max(drawing.width for drawing in drawings)
    return svg.Drawing(width, y, body, "; ".join(drawing.description for drawing in drawings))


def _axes(axes: Axes) -> svg.Drawing:
    require(len(axes.lines) + len(axes.scatters) <= MOST_ARTISTS)
    lines = [_visible(line.points)[0] for line in axes.lines]
    scatters = [_visible(scatter.points) for scatter in axes.scatters]
    everything = np.vstack([np.empty((0, 2)), *lines, *(points for points, _ in scatters)])
    require(len(everything) <= MOST_POINTS)
    frame = Frame.around(everything)
    parts = []
    samples: dict[str, str] = {}
    for scatter, (points, kept) in zip(axes.scatters, scatters, strict=True):
        colours = np.array(_colours(thinned(floats(scatter.colors, len(scatter.points), 4))[kept]))
        at = frame.place(points)
        for colour in dict.fromkeys(colours.tolist()):
            parts.append(_OUTLINED.format(dots(at[colours == colour], DOT, colour)))
            samples.setdefault(word(scatter.label, 36), dots(_ORIGIN, DOT, colour))
    for line, points in zip(axes.lines, lines, strict=True):
        [colour] = _colours(floats([line.color], 1, 4))
        at, sample = frame.place(points), ""
        if line.joined:
            parts.append(svg.stroke(polyline(at), colour, 2))
            sample += svg.stroke("M-9 0h18", colour, 2)
        if line.marked:
            parts.append(dots(at, DOT, colour))
            sample += dots(_ORIGIN, DOT, colour)
        samples[word(line.label, 36)] = sample
    names = [word(name, 36) for name in (axes.legend or [])[:12]]
    return frame.draw(
        "".join(parts),
        f"a figure with {count(len(lines), 'line')} and {count(len(scatters), 'scatter plot')}",
        [(samples.get(name, ""), name) for name in names],
        title=word(axes.title, 44),
        xlabel=word(axes.xlabel, 44),
        ylabel=word(axes.ylabel, 34),
    )


def _visible(points: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """The points that matplotlib would draw, which skips NaN, and which of them those are."""
    few = np.asarray(thinned(points))
    kept = np.asarray((np.abs(few) <= LARGEST).all(axis=1))
    return floats(few[kept], None, 2), kept


def _colours(rgba: Floats) -> list[str]:
    # Black would vanish on a dark page.
    return [
        "currentColor" if max(rgb) < 48 else "#{:02x}{:02x}{:02x}".format(*rgb)
        for rgb in np.rint(rgba[:, :3].clip(0, 1) * 255).astype(int).tolist()
    ]
