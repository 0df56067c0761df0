"""Comparing an answer with the expected one: type, then shape, then finiteness, then values."""

from dataclasses import dataclass, fields, is_dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grader.checks.display import entry, is_table, shown, two_entries
from grader.checks.failure import NOTHING, Failure
from grader.checks.reading import (
    RESULT,
    as_array,
    as_parts,
    not_finite,
    position,
    sentence_case,
    wrong_form,
)
from grader.values.handles import Handle

RTOL = 1e-4
"""Wide enough for float32 and any order of summation."""


@dataclass(frozen=True)
class _Tolerance:
    rtol: float
    atol: float | None
    equal_nan: bool

    def around(self, expected: NDArray[Any]) -> NDArray[Any]:
        size = np.abs(expected)
        size = np.where(np.isfinite(size), size, 0)
        # Rounding errors follow the size of the terms, so an entry near zero gets some of it.
        atol = max(1e-5 * size.max(initial=0), 1e-7) if self.atol is None else self.atol
        allowed: NDArray[Any] = atol + self.rtol * size
        return allowed


def assert_close(
    returned: Any,
    expected: Any,
    *,
    rtol: float = RTOL,
    atol: float | None = None,
    what: str = RESULT,
    equal_nan: bool = False,
) -> None:
    """Numbers, arrays, tables, and tuples, lists and dicts of them, within a tolerance.

    By default `atol` is 1e-5 of the largest expected entry, and at least 1e-7.
    """
    __tracebackhide__ = True
    _compare(returned, expected, _Tolerance(rtol, atol, equal_nan), what)


def assert_equal(returned: Any, expected: Any, *, what: str = RESULT) -> None:
    """As `assert_close`, but exact: for labels, indices, counts and strings."""
    __tracebackhide__ = True
    _compare(returned, expected, _Tolerance(0, 0, False), what)


def is_close(returned: Any, expected: Any, **tolerance: Any) -> bool:
    try:
        assert_close(returned, expected, **tolerance)
    except Failure:
        return False
    return True


def _compare(returned: Any, expected: Any, tolerance: _Tolerance, what: str) -> None:
    __tracebackhide__ = True
    try:
        if (array := _as_one_array(expected)) is not None:
            _compare_arrays(returned, array, tolerance, what)
        elif isinstance(expected, list | tuple | np.ndarray):
            for at, part in enumerate(as_parts(returned, len(expected), what=what)):
                _compare(part, expected[at], tolerance, f"part {at} of {what}")
        elif isinstance(expected, dict):
            _compare_dicts(returned, expected, tolerance, what)
        elif is_table(expected):
            _compare_tables(returned, expected, tolerance, what)
        elif type(returned) is not type(expected):
            is_object = isinstance(getattr(expected, "_handle", expected), Handle)
            wanted = "an object" if is_object else f"a `{type(expected).__name__}`"
            raise wrong_form(returned, "`None`" if expected is None else wanted, what)
        elif is_dataclass(expected):
            for field in fields(expected):
                pair = getattr(returned, field.name), getattr(expected, field.name)
                _compare(*pair, tolerance, f"the {field.name} of {what}")
        elif returned != expected:
            message = f"{sentence_case(what)} is {shown(returned)}, not {shown(expected)}."
            raise Failure(message, returned=returned)
    except Failure as failure:
        if failure.expected is NOTHING:
            failure.expected = expected
        raise


def _as_one_array(expected: Any) -> NDArray[Any] | None:
    """The expected value as an array, unless it is a collection of separate parts."""
    if isinstance(expected, np.ndarray) and expected.dtype == object:
        expected = expected.tolist()
    if isinstance(expected, np.ndarray | np.generic | int | float | str):
        array = np.asarray(expected)
        return array if array.dtype.kind in "biufU" else None
    if not isinstance(expected, list | tuple):
        return None
    if any(isinstance(part, np.ndarray) and part.ndim for part in expected):
        return None
    try:
        array = np.array(expected)
    except ValueError:
        return None
    if array.dtype.kind == "U":
        mixed = not all(isinstance(item, str) for item in np.array(expected, object).flat)
        return None if mixed else array
    return array if array.dtype.kind in "biuf" else None


def _compare_arrays(
    returned: Any, expected: NDArray[Any], tolerance: _Tolerance, what: str
) -> None:
    __tracebackhide__ = True
    is_text = expected.dtype.kind == "U"
    yours = as_array(
        returned, expected.shape, dtype=str if is_text else float, what=what, finite=False
    )
    right = yours == expected
    if right.all():
        return
    if is_text:
        excess = (~right).astype(float)
    else:
        theirs = expected.astype(float)
        if tolerance.equal_nan:
            right |= np.isnan(yours) & np.isnan(theirs)
        elif np.isnan(theirs).any():
            raise ValueError("the expected value holds NaN")
        with np.errstate(all="ignore"):
            error = np.abs(yours - theirs)
        right |= error <= tolerance.around(theirs)
        if right.all():
            return
        if (bad := ~right & ~np.isfinite(yours)).any():
            raise not_finite(yours, bad, what)
        excess = np.where(right, 0, np.nan_to_num(error, nan=np.inf))
    raise _differs(yours, expected, excess, what)


def _differs(
    yours: NDArray[Any], expected: NDArray[Any], excess: NDArray[Any], what: str
) -> Failure:
    worst = np.unravel_index(np.argmax(excess), excess.shape)
    got, wanted = two_entries(yours[worst], expected[worst])
    if not expected.ndim:
        message = f"{sentence_case(what)} is {got}, but it should be {wanted}."
        return Failure(message, returned=yours.item(), expected=expected.item())
    wrong = int(np.count_nonzero(excess))
    which = "It" if wrong == 1 else "The first" if expected.dtype.kind == "U" else "The worst"
    message = (
        f"In {what}, {wrong} of {excess.size} entries differ{'s' * (wrong == 1)}. "
        f"{which} is at {position(worst)}: yours is {got}, expected {wanted}."
    )
    return Failure(message, returned=yours, expected=expected, wrong=excess)


def _compare_dicts(
    returned: Any, expected: dict[Any, Any], tolerance: _Tolerance, what: str
) -> None:
    __tracebackhide__ = True
    if not isinstance(returned, dict):
        raise wrong_form(returned, "a `dict`", what)
    if returned.keys() != expected.keys():
        keys = f"{shown(list(expected))}, but it has {shown(list(returned))}"
        raise Failure(f"{sentence_case(what)} should have the keys {keys}.", returned=returned)
    for key, part in expected.items():
        _compare(returned[key], part, tolerance, f"entry {entry(key)} of {what}")


def _compare_tables(returned: Any, expected: Any, tolerance: _Tolerance, what: str) -> None:
    __tracebackhide__ = True
    if not is_table(returned) or returned.ndim != expected.ndim:
        raise wrong_form(returned, f"a `{type(expected).__name__}`", what)
    for name, yours, theirs in zip(
        ("index", "columns"), returned.axes, expected.axes, strict=False
    ):
        if yours.tolist() != theirs.tolist():
            labels = f"{shown(theirs.tolist())}, not {shown(yours.tolist())}"
            raise Failure(f"The {name} of {what} should be {labels}.", returned=returned)
    _compare(returned.to_numpy(), expected.to_numpy(), tolerance, what)
