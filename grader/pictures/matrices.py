"""Heat maps and confusion matrices."""

from collections.abc import Sequence

import numpy as np

from grader.pictures import svg
from grader.pictures.values import Floats, floats, require, words

LEVELS = 12
DARKEST = 0.72
"""The opacity of the strongest shade; text stays readable on it."""
MOST_CELLS_A_SIDE = 48


def heatmap(matrix: object) -> Floats:
    values = floats(matrix, None, None)
    require(values.size)
    return values


def draw_heatmaps(matrices: Sequence[Floats]) -> list[svg.Drawing]:
    """On one scale, blue above zero and orange below."""
    scale = max(float(np.abs(matrix).max()) for matrix in matrices) or 1
    return [_heatmap(matrix, scale) for matrix in matrices]


def _heatmap(matrix: Floats, scale: float) -> svg.Drawing:
    row_step, column_step = (-(-length // MOST_CELLS_A_SIDE) for length in matrix.shape)
    shown = matrix[::row_step, ::column_step]
    rows, columns = shown.shape
    across, down = min(58, 300 / columns), min(36, 240 / rows)
    width, height = across * columns, down * rows
    left = max(1, (200 - width) / 2)
    edges = left + across * np.arange(columns + 1), 1 + down * np.arange(rows + 1)
    parts = [
        svg.shade(path, svg.BLUE if level > 0 else svg.ORANGE, abs(level) / LEVELS * DARKEST)
        for level, path in svg.patches(np.rint(shown / scale * LEVELS), *edges)
        if level
    ]
    border = f"M{left:.0f} 1h{width:.0f}v{height:.0f}H{left:.0f}z"
    parts.append(svg.stroke(border, extra=' opacity=".3"'))
    if columns <= 16 and rows <= 14:
        lines = svg.repeated(f"M%.1f 1v{height:.0f}", edges[0][1:-1])
        lines += svg.repeated(f"M{left:.0f} %.1fh{width:.0f}", edges[1][1:-1])
        parts.append(svg.stroke(lines, extra=' opacity=".12"'))
        names = [_short(value) for value in shown.ravel().tolist()]
        if svg.LETTER * max(map(len, names)) + 2 <= across:
            parts += [
                svg.text(left + across * (j + 0.5), down * (i + 0.5) + 5, name)
                for (i, j), name in zip(np.ndindex(shown.shape), names, strict=True)
            ]
    size = f"{matrix.shape[0]} × {matrix.shape[1]}"
    about = f"{size}, from {_short(matrix.min())} to {_short(matrix.max())}"
    parts.append(svg.text(left + width / 2, height + 16, about, ' opacity=".75"'))
    return svg.Drawing(width + 2 * left, height + 22, "".join(parts), f"a matrix, {about}")


def _short(value: float) -> str:
    return (f"{value:.0f}" if 100 <= abs(value) < 1e5 else f"{value:.3g}").replace("-", "−")


def confusion(y_true: object, y_pred: object, class_names: object) -> svg.Drawing:
    names = words(class_names, 20, 12)
    size, cell = len(names), 27
    truth = floats(y_true, None)
    pairs = np.stack([truth, floats(y_pred, len(truth))])
    require(len(truth) and ((pairs >= 0) & (pairs < size) & (pairs == np.rint(pairs))).all())
    codes = (pairs[0] * size + pairs[1]).astype(int)
    counts = np.bincount(codes, minlength=size * size).reshape(size, size)
    longest = svg.LETTER * max(map(len, names))
    left, top, side = 20 + longest, 26 + 0.72 * longest, size * cell
    levels = np.ceil(counts / counts.max() * LEVELS) * (2 * np.eye(size) - 1)
    steps = cell * np.arange(size + 1)
    parts = [
        svg.shade(path, svg.BLUE if level > 0 else svg.ORANGE, abs(level) / LEVELS * DARKEST)
        for level, path in svg.patches(levels, left + steps, top + steps)
        if level
    ]
    row, column = np.nonzero(counts)
    at = [left + cell * (column + 0.5), top + cell * (row + 0.5) + 4, counts[row, column]]
    parts.append(svg.repeated('<text x="%d" y="%d">%d</text>', np.column_stack(at).astype(int)))
    for index, name in enumerate(names):
        middle = cell * (index + 0.5)
        parts.append(svg.text(left - 5, top + middle + 4, name, svg.END))
        parts.append(svg.turned(left + middle, top - 5, name, -45, svg.START))
    parts += [
        svg.stroke(f"M{left:.0f} {top:.0f}h{side}v{side}H{left:.0f}z", extra=' opacity=".3"'),
        svg.text(left + side / 2, 11, "predicted", ' font-weight="600"'),
        svg.turned(11, top + side / 2, "true", attributes=' font-weight="600"'),
    ]
    description = f"a confusion matrix, {np.trace(counts)} of {len(truth)} right"
    return svg.Drawing(left + side + 0.6 * longest, top + side + 2, "".join(parts), description)
