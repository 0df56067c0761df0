"""Shared by this exercise's checks."""

import numpy as np

from grader.checks import as_array, assert_close, is_close, suspect


def assert_repeatable(student, reference, X, y):
    """Every call starts from zero, and two equal calls agree."""
    shape = X.shape[1:]
    # The rate is tiny so that an epoch too many cannot look like a wrong start.
    start = as_array(student.fit(X, y, 0, 2.0**-40), shape)
    if np.abs(start).max() > 1e-6:
        suspect("start_not_zero")
    assert_close(start, np.zeros(shape), atol=1e-20)
    first, second = (as_array(student.fit(X, y, 2), shape) for _ in range(2))
    if not is_close(first, second):
        suspect("rows_out_of_order")
    expected = reference.fit(X, y, 2)
    for w in (first, second):
        assert_close(w, expected)
