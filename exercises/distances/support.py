"""Shared by this exercise's checks."""

import numpy as np

from grader.checks import as_array, assert_close, expect, forbid, is_close, suspect

# These take one pair of rows, so quickly that a loop over all pairs would meet the runtime limit.
no_call_for_each_pair = forbid("math.dist", "math.hypot")


def assert_takes_pixels(function, a, b, expected, mistake="uint8_wraparound"):
    """`mistake` is to blame if the answer for uint8 differs from the function's own for floats."""
    as_floats = as_array(function(a.astype(float), b.astype(float)), finite=False)
    suspect(mistake)
    returned = function(a, b)
    if is_close(returned, as_floats, equal_nan=True):
        suspect()
    assert_close(returned, expected)
    suspect()


def assert_large_tables(yours, right, rng, step=1):
    """Compares every `step`-th row.

    Three tables, not one large one: fresh memory would cost broadcasting as much as a slow loop.
    """
    for n, m in [(201, 199), (131, 307), (307, 131)]:
        A, B = rng.normal(size=(n, 12)), rng.normal(size=(m, 12))
        table = as_array(yours(A, B), (n, m))
        what = "the result" if step == 1 else f"rows 0, {step}, {2 * step}, … of the result"
        assert_close(table[::step], right(A[::step], B), what=what)


def assert_equal_rows_at_zero(returned, expected, A, equal):
    """`equal` marks the pairs of equal rows, where a trace of rounding is allowed."""
    found = as_array(returned, expected.shape, finite=False)
    assert_close(np.where(equal, 0, found), np.where(equal, 0, expected))
    share = (np.abs(found) / np.linalg.norm(A, axis=1, keepdims=True))[equal].max()
    if np.isnan(share):
        suspect("root_of_negative")
    elif 2e-6 < share < 0.01:
        suspect("equal_rows_apart")
    expect(
        share <= 2e-6,
        f"Equal rows should be at distance 0, but you have {found[equal].max():.3g}.",
        expected=np.where(equal, 0, expected),
    )


def assert_axioms(student, D, expected):
    named = as_array(student.violated_axioms(D), (None,), dtype=str).tolist()
    if named != expected and sorted(named) == expected:
        suspect("axioms_unsorted")
    elif named != expected and sorted(set(named)) == expected:
        suspect("axioms_repeated")
    expect(named == expected, f"The answer should be {expected}.", expected=expected)
