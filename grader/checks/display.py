"""Values as a student should read them: short, and never slow to make."""

import reprlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grader.results.model import Grid
from grader.text import plain
from grader.values.figures import Figure
from grader.values.handles import Handle

_GRID_ROWS, _GRID_COLUMNS = 8, 8


def entry(value: Any, digits: int = 6) -> str:
    if isinstance(value, np.generic):
        value = value.item()
    return f"{value:.{digits}g}" if isinstance(value, float) else plain(_Short().repr(value), 60)


def two_entries(returned: Any, expected: Any) -> tuple[str, str]:
    """With enough digits to tell them apart."""
    digits = 6 if entry(returned) != entry(expected) else 15
    return entry(returned, digits), entry(expected, digits)


def shown(value: Any) -> str:
    if isinstance(value, np.ndarray) and value.ndim and value.dtype != object:
        return plain(_array(value), 1200)
    if is_table(value):
        corner = value.iloc[:12] if value.ndim == 1 else value.iloc[:12, :8]
        more = "\n…" if corner.shape != value.shape else ""
        return plain(corner.to_string() + more, 1200)
    return plain(_Short().repr(value), 1200)


def is_table(value: Any) -> bool:
    return type(value).__name__ in ("Series", "DataFrame") and hasattr(type(value), "iloc")


def kind_of(value: Any) -> str:
    if value is None:
        return "`None`"
    if isinstance(value, np.ndarray):
        return f"an array of shape {value.shape}"
    if isinstance(value, int | float):
        return "a single number"
    if isinstance(value, list | tuple):
        return f"a {type(value).__name__} of {len(value)}"
    handle = getattr(value, "_handle", value)
    name = handle.type_name[:40] if isinstance(handle, Handle) else type(value).__name__
    return f"of type `{name}`"


def grid(returned: NDArray[Any], expected: NDArray[Any], wrong: NDArray[Any]) -> Grid | None:
    """`wrong` is nonzero where entries differ, and largest at the worst."""
    if wrong.ndim not in (1, 2) or not wrong.size:
        return None
    yours, theirs, marks = map(np.atleast_2d, (returned, expected, wrong))
    row, column = np.unravel_index(np.argmax(marks), marks.shape)
    top = int(np.clip(row - _GRID_ROWS // 2, 0, max(0, len(marks) - _GRID_ROWS)))
    left = int(np.clip(column - _GRID_COLUMNS // 2, 0, max(0, marks.shape[1] - _GRID_COLUMNS)))
    window = np.s_[top : top + _GRID_ROWS, left : left + _GRID_COLUMNS]
    texts = [
        [[entry(item, 5) for item in line] for line in part[window].tolist()]
        for part in (yours, theirs)
    ]
    return Grid(texts[0], texts[1], (marks[window] != 0).tolist(), top, left, wrong.shape)


def _array(array: NDArray[Any]) -> str:
    """Like NumPy's own printing, at a tenth of the cost."""
    about = f"shape {array.shape}, {array.dtype if array.dtype.kind != 'U' else 'strings'}"
    if array.ndim > 2 or not array.size:
        if not 0 < array.size <= 60:
            return f"an array of {about}"
        return f"{np.array2string(array, separator=', ', precision=5)}  # {about}"
    whole = array.size <= 80 and array.shape[-1] <= 16
    part = np.atleast_2d(array) if whole else np.atleast_2d(array)[:5, :6]
    cells = [[entry(item, 5) for item in row] for row in part.tolist()]
    width = max(len(cell) for row in cells for cell in row) if array.ndim == 2 else 0
    cut = ", …" if part.shape[1] < array.shape[-1] else ""
    rows = [f"[{', '.join(cell.rjust(width) for cell in row)}{cut}]" for row in cells]
    if array.ndim == 2:
        rows = ["[" + ",\n ".join([*rows, "…"] if len(part) < len(array) else rows) + "]"]
    return rows[0] if whole and array.dtype != np.uint8 else f"{rows[0]}  # {about}"


class _Short(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxlevel, self.maxstring, self.maxother = 4, 80, 80
        self.maxlist = self.maxtuple = self.maxdict = self.maxset = 12

    def repr_ndarray(self, array: NDArray[Any], level: int) -> str:
        if array.size > 24 or not array.size:
            return f"<array of shape {array.shape}>"
        return self.repr1(array.tolist(), level)

    def repr_float(self, value: float, level: int) -> str:
        return repr(float(f"{value:.6g}"))

    def repr_instance(self, value: Any, level: int) -> str:
        if isinstance(value, np.generic):
            return self.repr1(value.item(), level)
        if isinstance(value, np.random.Generator):
            return "<a random generator>"
        if isinstance(value, Figure):
            return "<a figure>"
        if is_table(value):
            return f"<{type(value).__name__} of shape {value.shape}>"
        if callable(value) and not hasattr(value, "_handle"):
            return "<a function of the check's>"
        return super().repr_instance(value, level)
