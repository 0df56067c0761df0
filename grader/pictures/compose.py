"""From layers to a picture: read each panel's values, then draw those that make sense."""

import contextlib
import itertools
from collections.abc import Callable, Mapping, Sequence
from types import FunctionType
from typing import Any

import numpy as np

from grader.pictures import Layer, figures, matrices, photos, plane, svg, trees
from grader.pictures.values import require
from grader.results.model import Panel, Picture
from grader.text import one_line

MOST_PANELS, MOST_LAYERS = 6, 12
_IN_THE_PLANE: dict[str, Callable[..., plane.Mark]] = {
    "points": plane.points,
    "rings": plane.rings,
    "crosses": plane.crosses,
    "curve": plane.curve,
    "regions": plane.regions,
    "hyperplane": plane.hyperplane,
    "arrows": plane.arrows,
}
_ALONE: dict[str, Callable[..., svg.Drawing]] = {
    "tree": trees.tree,
    "confusion": matrices.confusion,
    "images": photos.images,
    "figure": figures.figure,
}


def compose(title: str, panels: Mapping[str, Layer | Sequence[Layer]]) -> Picture | None:
    drawn: dict[str, svg.Drawing] = {}
    plots: dict[str, list[plane.Mark]] = {}
    heatmaps: dict[str, Any] = {}
    # A picture is an extra: whatever is wrong with a value, the verdict stands without it.
    with np.errstate(all="ignore"):
        for name, given in itertools.islice(panels.items(), MOST_PANELS):
            with contextlib.suppress(Exception):
                layers = [given] if isinstance(given, Layer) else given
                require(0 < len(layers) <= MOST_LAYERS)
                first = layers[0]
                if len(layers) == 1 and first.kind in _ALONE:
                    drawn[name] = _ALONE[first.kind](*_arguments(first))
                elif len(layers) == 1 and first.kind == "heatmap":
                    heatmaps[name] = matrices.heatmap(*_arguments(first))
                else:
                    plots[name] = [_IN_THE_PLANE[item.kind](*_arguments(item)) for item in layers]
        drawn |= _together(plane.draw_panels, plots) | _together(matrices.draw_heatmaps, heatmaps)
    title = one_line(str(title))
    shown = [
        Panel(_label(name), svg.document(drawn[name], f"{title}, {_label(name)}"))
        for name in panels
        if name in drawn
    ]
    return Picture(title, shown) if shown else None


def _together(
    draw: Callable[[list[Any]], list[svg.Drawing]], panels: dict[str, Any]
) -> dict[str, svg.Drawing]:
    if panels:
        with contextlib.suppress(Exception):
            return dict(zip(panels, draw(list(panels.values())), strict=True))
    return {}


def _arguments(layer: Layer) -> list[object]:
    """A lambda stands for its result, so that a check can compute with an unchecked answer."""
    return [item() if isinstance(item, FunctionType) else item for item in layer.arguments]


def _label(name: str) -> str:
    spaced = one_line(name.replace("_", " "), 60)
    return spaced[:1].upper() + spaced[1:]
