"""Shared by this exercise's checks."""

from contextlib import suppress
from itertools import product

import numpy as np

from grader.checks import as_array, as_number, as_parts, assert_close, is_close, suspect


def assert_same_errors(returned, expected):
    """The tolerance leaves room for float32 and for iterative solvers."""
    train, test = as_parts(returned, 2)
    assert_close(train, expected[0], rtol=1e-3, atol=1e-5, what="`train_mse`")
    assert_close(test, expected[1], rtol=1e-3, atol=1e-5, what="`test_mse`")


def assert_same_weights(returned, expected):
    assert_close(returned, expected, rtol=1e-3, atol=1e-3 * max(map(abs, expected)))


def assert_large_powers(student, x, degree):
    """For integers whose powers do not fit in 64 bits."""
    expected = np.array([[float(value**power) for power in range(degree + 1)] for value in x])
    assert_close(student.polynomial_features(np.array(x, float), degree), expected, atol=0)
    suspect("integer_overflow")
    assert_close(student.polynomial_features(np.array(x), degree), expected, atol=0)


def suspect_other_loss(returned, w, X, y, lam):
    """Other courses scale either term, or spare the first weight, in any combination."""
    n, squares = len(X), np.sum((X @ w - y) ** 2)
    errors = [
        (squares / n, []),
        (squares / n / 2, ["half_mse"]),
        (squares, ["sum_not_mean"]),
        (squares / 2, ["sum_not_mean", "half_mse"]),
    ]
    strengths = [
        (lam, []),
        (lam / 2, ["half_penalty"]),
        (lam / n, ["penalty_averaged"]),
        (lam / n / 2, ["penalty_averaged", "half_penalty"]),
    ]
    norms = [(w @ w, []), (w[1:] @ w[1:], ["intercept_not_penalised"])]
    with suppress(AssertionError):
        for (error, a), (strength, b), (norm, c) in product(errors, strengths, norms):
            if np.isclose(as_number(returned), error + strength * norm, rtol=2e-6):
                # The hint about the halved MSE covers every other ½.
                names = [
                    name for name in a + b + c if name != "half_penalty" or "half_mse" not in a
                ]
                suspect(*names)


def suspect_other_decay(returned, X, y, lam):
    """At a minimum, the errors pull on each weight as strongly as its penalty pulls back."""
    n, d = X.shape
    strengths = [
        (n * lam, []),
        (lam, ["missing_n"]),
        (2 * lam, ["missing_n", "stray_two"]),
        (lam / 2, ["missing_n", "stray_two"]),
        (2 * n * lam, ["stray_two"]),
        (n * lam / 2, ["stray_two"]),
    ]
    penalised = [(np.ones(d), []), (np.arange(d) > 0, ["intercept_not_penalised"])]
    with suppress(AssertionError):
        w = as_array(returned, (d,))
        if np.mean((X @ w - y) ** 2) + lam * w @ w < np.mean(y**2):
            suspect("minimum_not_reached", fallback=True)
        for (strength, a), (mask, b) in product(strengths, penalised):
            if w.any() and is_close((y - X @ w) @ X, strength * mask * w, rtol=1e-3, atol=1e-4):
                suspect(*a, *b)
