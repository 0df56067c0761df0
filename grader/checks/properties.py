"""Comparisons for tasks with more than one right answer: ties, signs, relabelling, gradients."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from grader.checks.compare import assert_close
from grader.checks.display import two_entries
from grader.checks.failure import Failure
from grader.checks.reading import RESULT, as_array, position, sentence_case


def assert_close_up_to_sign(
    returned: Any, expected: ArrayLike, *, what: str = RESULT, **tolerance: Any
) -> None:
    """A vector, or each row of a matrix, may point either way."""
    __tracebackhide__ = True
    theirs = np.asarray(expected, float)
    yours = as_array(returned, theirs.shape, what=what)
    flipped = (yours * theirs).sum(axis=-1, keepdims=True) < 0
    assert_close(yours, np.where(flipped, -theirs, theirs), what=what, **tolerance)


def assert_same_partition(returned: Any, expected: ArrayLike, *, what: str = RESULT) -> None:
    """The labels group the points in the same way, whatever each group is called."""
    __tracebackhide__ = True
    theirs = np.asarray(expected)
    yours = as_array(returned, theirs.shape, dtype=int, what=what)
    your_first, their_first = _first_of_group(yours), _first_of_group(theirs)
    if (differ := np.flatnonzero(your_first != their_first)).size:
        point = differ[0]
        other = min(your_first[point], their_first[point])
        verdict = (
            "share a label, but should not" if yours[other] == yours[point] else "belong together"
        )
        message = f"In {what}, points {other} and {point} {verdict}."
        raise Failure(message, returned=yours, expected=theirs)


def assert_smallest(
    returned: Any,
    scores: ArrayLike,
    k: int | None = None,
    *,
    rtol: float = 1e-5,
    what: str = RESULT,
) -> None:
    """Indices of the `k` smallest scores along the last axis, smallest first, ties in any order.

    Without `k`, the index of the one smallest, as `argmin` gives it.
    """
    __tracebackhide__ = True
    table = np.asarray(scores, float)
    best = np.argsort(table, axis=-1, kind="stable")[..., : k or 1]
    expected = best if k else best[..., 0]
    try:
        yours = as_array(returned, expected.shape, dtype=int, what=what)
    except Failure as failure:
        failure.expected = expected
        raise
    chosen, choices = yours.reshape(best.shape), table.shape[-1]
    if ((chosen < 0) | (chosen >= choices)).any():
        message = f"{sentence_case(what)} should hold indices from 0 to {choices - 1}."
        raise Failure(message, returned=yours, expected=expected)
    if (np.diff(np.sort(chosen, axis=-1), axis=-1) == 0).any():
        raise Failure(
            f"{sentence_case(what)} names an index twice.", returned=yours, expected=expected
        )
    got, least = (np.take_along_axis(table, indices, -1) for indices in (chosen, best))
    # An infinite score, such as a point's distance to itself, must not widen the tolerance.
    largest = np.abs(table).max(axis=-1, keepdims=True, where=np.isfinite(table), initial=0)
    if (wrong := ~np.isclose(got, least, rtol, 0.01 * rtol * largest)).any():
        at = np.unravel_index(np.argmax(wrong), wrong.shape)
        your_score, their_score = two_entries(got[at], least[at])
        place = f" at {position(at if k else at[:-1])}" if expected.ndim else ""
        raise Failure(
            f"In {what}, {wrong.sum()} of {wrong.size} choices are wrong. You chose {chosen[at]}"
            f"{place}, which is at {your_score}; {best[at]} is at {their_score}.",
            returned=yours,
            expected=expected,
            wrong=wrong.reshape(expected.shape),
        )


def assert_gradient(
    returned: Any,
    loss: Callable[[NDArray[Any]], float],
    at: ArrayLike,
    *,
    what: str = "the gradient",
    **tolerance: Any,
) -> None:
    """Compare every entry with central differences of `loss` around the point `at`."""
    __tracebackhide__ = True
    point = np.array(at, float)
    slope = np.empty_like(point)
    for index in np.ndindex(point.shape):
        step = np.zeros_like(point)
        step[index] = 1e-5 * max(1.0, abs(float(point[index])))
        slope[index] = (loss(point + step) - loss(point - step)) / (2 * step[index])
    assert_close(returned, slope, what=what, **tolerance)


def _first_of_group(labels: NDArray[Any]) -> NDArray[Any]:
    _, first, group = np.unique(labels, return_index=True, return_inverse=True)
    return first[group]
