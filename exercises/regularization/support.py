"""Shared by this exercise's checks."""

from grader.checks import as_parts, assert_close


def assert_same_errors(returned, expected):
    """The tolerance leaves room for float32 and for iterative solvers."""
    train, test = as_parts(returned, 2)
    assert_close(train, expected[0], rtol=1e-3, atol=1e-5, what="`train_mse`")
    assert_close(test, expected[1], rtol=1e-3, atol=1e-5, what="`test_mse`")


def assert_same_weights(returned, expected):
    assert_close(returned, expected, rtol=1e-3, atol=1e-3 * max(map(abs, expected)))
