from contextlib import suppress

import numpy as np

from exercises.linear_regression.support import (
    assert_any_scale,
    assert_any_sum_of_columns,
    assert_least_mse,
    suspect_short_weights,
)
from grader import pictures
from grader.checks import as_array, assert_close, is_close, points, show, suspect

# The README's example: three points, with the column of ones already in place.
X = np.array([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]])
y = np.array([1.0, 2.0, 5.0])


@points(0.5)
def test_add_bias(student):
    """A column of ones goes in front, even if there is one already."""
    features = np.array([[2.5, 3.0], [4.0, 5.5], [6.0, 7.0]])
    assert_close(student.add_bias(features), [[1, 2.5, 3], [1, 4, 5.5], [1, 6, 7]])
    assert_close(student.add_bias(X), [[1, 1, 0], [1, 1, 1], [1, 1, 2]])


@points(0.5)
def test_predict(student):
    """Each prediction is the dot product of the weights and a row."""
    assert_close(student.predict(np.array([0.5, 2.0]), X), [0.5, 2.5, 4.5])
    assert_close(student.predict(np.array([0.5, 2.0]), X[:, ::-1]), [2, 2.5, 3])


@points(0.5)
def test_gradient(student):
    """The gradient of the worked example."""
    gradient = student.mse_gradient(np.array([1.0, 1.0]), X, y)
    if as_array(gradient, finite=False).shape == X.T.shape:
        suspect("errors_broadcast")
    assert_close(gradient, [-4 / 3, -8 / 3])


@points(0.5)
def test_gradient_of_integers(student):
    """Seven points with three features, as floats and as integers."""
    rows = np.array([[1, 2, 0], [3, 1, 1], [0, -2, 4], [2, 2, 1], [-1, 0, 3], [4, 1, 0], [1, 1, 5]])
    w, targets = np.array([2, -1, 1]), np.array([1, 3, 0, 5, -2, 4, 2])
    expected = np.array([34, -16, 108]) / 7
    assert_close(student.mse_gradient(1.0 * w, 1.0 * rows, 1.0 * targets), expected)
    suspect("gradient_truncated")
    assert_close(student.mse_gradient(w, rows, targets), expected)


@points(0.5)
def test_fit_example(student):
    """The best line of the worked example, in each of two calls."""
    first, w, best = student.fit(X, y), student.fit(X, y), np.array([2 / 3, 2])
    suspect_short_weights(w, best, X, y)
    with suppress(AssertionError):
        if not is_close(first, as_array(w, (2,))):
            suspect("answer_depends_on_chance")
    assert_close(w, best)


@points(0.25)
def test_fit_through_origin(student):
    """Without a column of ones, the best line passes through the origin."""
    w = student.fit(X[:, 1:], y)
    if as_array(w, finite=False).shape == (2,):
        suspect("fit_adds_bias")
    assert_close(w, [12 / 5])


@points(0.25)
def test_fit_noisy_line(student, reference, rng):
    """The best line through 25 noisy points."""
    x = np.linspace(0, 5, 25)
    rows, targets = np.column_stack([np.ones(25), x]), 2 + 0.8 * x + rng.normal(0, 0.5, 25)
    w, best = student.fit(rows, targets), reference.fit(rows, targets)
    dots = pictures.points(np.column_stack([x, targets]))
    show(
        "The fitted line",
        yours=[dots, pictures.curve(x, lambda: rows @ w)],
        expected=[dots, pictures.curve(x, rows @ best), pictures.axis_labels("x", "y")],
    )
    suspect_short_weights(w, best, rows, targets)
    assert_least_mse(w, best, rows, targets)


@points(0.5)
def test_fit_repeated_column(student):
    """A repeated column leaves many best weights; any of them passes."""
    repeated = X[:, [0, 1, 1]]
    assert_least_mse(student.fit(repeated, y + 1), np.array([5 / 3, 1, 1]), repeated, y + 1)


@points(0.25)
def test_fit_sum_of_columns(student, rng):
    """A column that is made of two others, or of zeros, leaves many best weights too."""
    assert_any_sum_of_columns(student, rng)
    suspect("zero_column_fails")
    with_zeros = np.column_stack([X, np.zeros(3)])
    assert_least_mse(student.fit(with_zeros, y), np.array([2 / 3, 2, 0]), with_zeros, y)


@points(0.25)
def test_fit_any_scale(student, rng):
    """One column may be far smaller than the others, or ten million times larger."""
    assert_any_scale(student, rng)
