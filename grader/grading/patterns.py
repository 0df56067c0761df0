"""General diagnoses, which need no known mistake: how a wrong answer relates to the right one.

Hints are shown for hidden checks too, so none repeats a number from the answer.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grader.checks.failure import NOTHING, Failure
from grader.checks.reading import as_array

Diagnosis = tuple[str, str]
"""A mistake's id and its hint."""

RETURNED_NONE = (
    "returned_none",
    "The function returns `None`, as one does that reaches its end without `return`. "
    "Printing a value, or changing an array in place, does not return it.",
)
CHANGED_ARGUMENT = (
    "changed_argument",
    "The caller still needs its data. `-=`, `/=`, assigning to a slice, `.sort()` and "
    "`inplace=True` change the original: compute a new value, or work on a copy.",
)
_RELATIONS = {
    "rounded": "Your answer is the right one, rounded. Return it in full, and round only to print.",
    "transposed": "Your answer is the transpose of the right one: rows and columns are swapped.",
    "wrong_shape": "The values are right, but not the shape. Look for an axis of length 1 that "
    "was kept or lost, or for an array that was flattened.",
    "negated": "Your answer is the right one with the opposite sign. Look at the order of a "
    "subtraction, or for a missing minus.",
    "squared": "Your answer is the square of the right one. Is a square root missing?",
    "square_root": "Your answer is the square root of the right one. Is a root taken too many?",
    "constant_offset": "Every entry is off by the same amount. Look for a term that is missing, "
    "added twice, or counted from 1.",
    "reordered": "These are the right values in another order. Look at how they are sorted, "
    "or at the order of the axes.",
}


def relation(failure: Failure, lengths: Mapping[str, int]) -> Diagnosis | None:
    """Name the relation, if any. `lengths` has the arguments' lengths, to detect a factor of n."""
    if failure.returned is NOTHING or failure.expected is NOTHING:
        return None
    try:
        yours, right = as_array(failure.returned), as_array(failure.expected)
    except Failure:
        return None
    with np.errstate(all="ignore"):
        if name := next(_relations(yours, right), None):
            found: Diagnosis | None = name, _RELATIONS[name]
        else:
            found = _factor(yours, right, lengths) if yours.shape == right.shape else None
    return _of_a_part(found) if found and failure.compared else found


def _of_a_part(diagnosis: Diagnosis) -> Diagnosis:
    """The other parts may be right. This one is not named, since its name may be hidden input."""
    name, hint = diagnosis[0], diagnosis[1].replace("Your answer", "Yours", 1)
    return name, f"In the part that was compared, {hint[0].lower()}{hint[1:]}"


def as_second_hint(diagnosis: Diagnosis) -> Diagnosis:
    return diagnosis[0], f"With that mended: {diagnosis[1][0].lower()}{diagnosis[1][1:]}"


def is_distinctive(array: NDArray[Any]) -> bool:
    """Whether the values are varied or precise enough that a match is unlikely to be chance."""
    sample = array.ravel()[:1000]
    sample = sample[np.isfinite(sample)]
    return len(np.unique(sample)) >= 6 or _has_long_decimals(sample)


def _has_long_decimals(array: NDArray[Any]) -> bool:
    # Multiples of 1/840 are the simple fractions, which small examples produce all the time.
    scaled = array * 840 * 25
    return bool((np.abs(scaled - np.round(scaled)) > 0.01).any())


def _same(first: NDArray[Any], second: NDArray[Any]) -> bool:
    if first.shape != second.shape:
        return False
    size = np.abs(second)
    return bool((np.abs(first - second) <= 1e-5 * size + 1e-6 * size.max(initial=0)).all())


def _varies(array: NDArray[Any]) -> bool:
    return len(np.unique(np.abs(array.ravel()[:1000]).round(9))) >= 3


def _is_rounded(yours: NDArray[Any], right: NDArray[Any]) -> bool:
    def has_decimals(array: NDArray[Any], count: int) -> bool:
        return bool((np.abs(array - array.round(count)) < 1e-12).all())

    decimals = next((count for count in range(8) if has_decimals(yours, count)), 0)
    # Whole numbers, or a few tenths, come from too many other mistakes.
    if decimals < (1 if _varies(yours) else 2) or has_decimals(right, decimals):
        return False
    return bool((np.abs(yours - right.round(decimals)) < 1e-12).all())


def _relations(yours: NDArray[Any], right: NDArray[Any]) -> Iterator[str]:
    if yours.size != right.size or not right.size:
        return
    varies = _varies(right)
    if right.ndim == 2 and (varies or yours.shape != right.shape) and _same(yours.T, right):
        yield "transposed"
    if yours.shape != right.shape:
        if _same(yours.ravel(), right.ravel()):
            yield "wrong_shape"
        return
    if _is_rounded(yours.astype(float), right.astype(float)):
        yield "rounded"
    if not (varies or _has_long_decimals(right)) or _same(yours, right):
        return
    if _same(yours, -right):
        yield "negated"
    if _same(yours, right**2):
        yield "squared"
    if _same(yours, np.sqrt(right)):
        yield "square_root"
    # A few small whole numbers are often an offset apart by chance.
    plenty = right.size >= 6 or _has_long_decimals(right)
    if varies and plenty and _same(yours - yours.mean(), right - right.mean()):
        yield "constant_offset"
    fractional = (right != np.round(right)).any()
    if varies and fractional and _same(np.sort(yours, None), np.sort(right, None)):
        yield "reordered"


def _factor(
    yours: NDArray[Any], right: NDArray[Any], lengths: Mapping[str, int]
) -> Diagnosis | None:
    varies = _varies(right)
    if not right.size or not (varies or _has_long_decimals(right)):
        return None
    factor = (yours * right).sum() / (right * right).sum()
    if not factor or not abs(factor - 1) > 1e-4 or not _same(yours, factor * right):
        return None
    named = [(2.0, "2", "Look for a 2 or a ½ in the formula.")]
    for name, n in lengths.items():
        if n > 2:
            length = f"where n is the length of `{name}`."
            named.append((n, "n", f"Here n is the length of `{name}`: is it a sum or a mean?"))
            named.append(
                (n / (n - 1), "n/(n − 1)", f"Check whether to divide by n or n − 1, {length}")
            )
    for value, words, advice in named:
        for ratio, direction in ((value, "large"), (1 / value, "small")):
            if abs(factor / ratio - 1) < 2e-6:
                return (
                    "constant_factor",
                    f"Your answer is too {direction} by a factor of {words}. {advice}",
                )
    if not varies:
        return None
    return (
        "constant_factor",
        "Every entry is off by the same factor. Look at what you multiply or divide by.",
    )
