"""Values as a student should read them: short, and never slow to make."""

import difflib
import inspect
import reprlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grader.checks.proxies.target import target_of
from grader.results.model import Grid
from grader.sandbox.values.figures import Figure
from grader.sandbox.values.handles import Handle, ObjectState
from grader.sandbox.values.kinds import find_kind
from grader.sandbox.values.objects import comparable
from grader.text import plain

DIGITS = 6
_GRID_ROWS, _GRID_COLUMNS = 8, 8
_DIFF_LINES = 30
_VISIBLE = str.maketrans({" ": "·", "\t": "→", "\r": "␍", "\n": "↵\n"})


def entry(value: Any, digits: int = DIGITS) -> str:
    if isinstance(value, np.generic):
        value = value.item()
    if type(value) is float:
        return _number(value, digits)
    return plain(_Short(digits).repr(value), 60)


def digits_to_tell_apart(returned: Any, expected: Any) -> int:
    """The fewest, from the usual number up, with which the two do not read the same."""
    for digits in (DIGITS, 9, 12):
        if _rounded(returned, digits) != _rounded(expected, digits):
            return digits
    return 17 if _rounded(returned, 17) != _rounded(expected, 17) else DIGITS


def two_entries(returned: Any, expected: Any) -> tuple[str, str]:
    digits = digits_to_tell_apart(returned, expected)
    return entry(returned, digits), entry(expected, digits)


def shown(value: Any, digits: int = DIGITS) -> str:
    if type(value) is np.ndarray and value.ndim and value.dtype != object:
        return plain(_array(value, digits), 1200)
    kind, _ = find_kind(value)
    if kind and kind.show and kind.compare_as:
        return plain(f"{shown(comparable(value), digits)}  # {kind.show(value)}", 1300)
    return plain(kind.show(value) if kind and kind.show else _Short(digits).repr(value), 1200)


def text_diff(
    yours: object, expected: object, sides: tuple[str, str] = ("yours", "expected")
) -> str:
    """How two texts differ, if either has several lines or only their spacing does. Else ""."""
    if type(yours) is not str or type(expected) is not str or yours == expected:
        return ""
    if "\n" not in yours + expected and yours.split() != expected.split():
        return ""
    first, second = (text.translate(_VISIBLE).split("\n") for text in (expected, yours))
    pairs = enumerate(zip(first, second, strict=False))
    start = max(0, next((at for at, (a, b) in pairs if a != b), min(len(first), len(second))) - 2)
    # Only a window is compared, since difflib takes quadratic time.
    first, second = (list(filter(None, lines[start : start + 200])) for lines in (first, second))
    changes = list(difflib.unified_diff(first, second, n=2))[3:]
    lines = ["…" if line[0] == "@" else f"{line[0]} {line[1:300]}" for line in changes]
    heading = f"- {sides[1]}, + {sides[0]}; · is a space, → a tab, ↵ the end of a line"
    more = ["…"] * (len(lines) > _DIFF_LINES)
    return plain("\n".join([heading, *["…"] * bool(start), *lines[:_DIFF_LINES], *more]))


def _number(value: float, digits: int) -> str:
    """Rounded, but never so that it passes for a whole number that it is not."""
    rounded = float(f"{value:.{digits}g}")
    if rounded.is_integer() and abs(value - rounded) > 1e-9 * abs(value) and digits < 12:
        return _number(value, digits + 3)
    return repr(rounded)


def _rounded(value: Any, digits: int) -> str:
    value = value.item() if isinstance(value, np.generic) else value
    is_small = type(value) is float or (type(value) is int and abs(value) < 2**53)
    return f"{value:.{digits}g}" if is_small else _Short(digits).repr(value)


def is_table(value: Any) -> bool:
    return type(value).__name__ in ("Series", "DataFrame") and hasattr(type(value), "iloc")


def kind_of(value: Any) -> str:
    if value is None:
        return "`None`"
    if handle := getattr(target_of(value), "handle", None) or (isinstance(value, Handle) and value):
        lazy = ": lazy, not the values. Put them in a list" * ("__next__" in handle.special)
        return f"of type `{handle.type_name[:40]}`{lazy}"
    if isinstance(value, np.ndarray):
        return f"an array of shape {value.shape}"
    if isinstance(value, int | float):
        return "a single number"
    if isinstance(value, list | tuple):
        return f"a {type(value).__name__} of {len(value)}"
    return f"of type `{getattr(value, 'type_name', type(value).__name__)[:40]}`"


def grid(returned: NDArray[Any], expected: NDArray[Any], wrong: NDArray[Any]) -> Grid | None:
    """`wrong` is nonzero where entries differ, and largest at the worst."""
    if wrong.ndim not in (1, 2) or not wrong.size:
        return None
    yours, theirs, marks = map(np.atleast_2d, (returned, expected, wrong))
    row, column = np.unravel_index(np.argmax(marks), marks.shape)
    top = int(np.clip(row - _GRID_ROWS // 2, 0, max(0, len(marks) - _GRID_ROWS)))
    left = int(np.clip(column - _GRID_COLUMNS // 2, 0, max(0, marks.shape[1] - _GRID_COLUMNS)))
    window = np.s_[top : top + _GRID_ROWS, left : left + _GRID_COLUMNS]
    digits = digits_to_tell_apart(yours[row, column], theirs[row, column])
    texts = [
        [
            [entry(item, digits - (digits == DIGITS)) for item in line]
            for line in part[window].tolist()
        ]
        for part in (yours, theirs)
    ]
    return Grid(texts[0], texts[1], (marks[window] != 0).tolist(), top, left, wrong.shape)


def _array(array: NDArray[Any], digits: int) -> str:
    """Like NumPy's own printing, at a tenth of the cost."""
    about = f"shape {array.shape}, {array.dtype if array.dtype.kind != 'U' else 'strings'}"
    if array.ndim > 2 or not array.size:
        if not 0 < array.size <= 60:
            return f"an array of {about}"
        return f"{np.array2string(array, separator=', ', precision=digits)}  # {about}"
    whole = array.size <= 80 and array.shape[-1] <= 16
    part = np.atleast_2d(array) if whole else np.atleast_2d(array)[:5, :6]
    cells = [[entry(item, digits) for item in row] for row in part.tolist()]
    width = max(len(cell) for row in cells for cell in row) if array.ndim == 2 else 0
    cut = ", …" if part.shape[1] < array.shape[-1] else ""
    rows = [f"[{', '.join(cell.rjust(width) for cell in row)}{cut}]" for row in cells]
    if array.ndim == 2:
        rows = ["[" + ",\n ".join([*rows, "…"] if len(part) < len(array) else rows) + "]"]
    is_usual = array.dtype in (np.float64, np.int64, np.bool_) or array.dtype.kind == "U"
    return rows[0] if whole and is_usual else f"{rows[0]}  # {about}"


class _Short(reprlib.Repr):
    def __init__(self, digits: int) -> None:
        super().__init__()
        self._digits = digits
        self.maxlevel, self.maxstring, self.maxother = 4, 80, 80
        self.maxlist = self.maxtuple = self.maxdict = self.maxset = 12

    def repr1(self, value: Any, level: int) -> str:
        # reprlib goes by the name of the class, and a proxy's may be `dict`.
        return self.repr_instance(value, level) if target_of(value) else super().repr1(value, level)

    def repr_ndarray(self, array: NDArray[Any], level: int) -> str:
        if array.size > 24 or not array.size:
            return f"<array of shape {array.shape}>"
        return self.repr1(array.tolist(), level)

    def repr_float(self, value: float, level: int) -> str:
        return _number(value, self._digits)

    def repr_int(self, value: int, level: int) -> str:
        return super().repr_int(value, level) if value.bit_length() < 9000 else "<a huge integer>"

    def repr_instance(self, value: Any, level: int) -> str:
        if target := target_of(value):
            is_definition = target.handle is None or target.is_definition
            return target.label if is_definition else self.repr1(target.handle, level)
        if isinstance(value, np.generic):
            return self.repr1(value.item(), level)
        if isinstance(value, Handle):
            return f"<{value.type_name[:40]} object>"
        if isinstance(value, ObjectState):
            return f"<{str(value.type_name)[:40]} with {self.repr1(value.contents, level - 1)}>"
        if isinstance(value, Figure):
            return "<a figure>"
        if is_table(value):
            return f"<{type(value).__name__} of shape {value.shape}>"
        kind, _ = find_kind(value)
        if kind and kind.show:
            return self.repr1(comparable(value), level) if kind.compare_as else kind.show(value)
        if inspect.isroutine(value):
            return "<a function of the check's>"
        return super().repr_instance(value, level)
