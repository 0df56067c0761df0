import numpy as np
import pytest

from exercises.linear_regression.support import (
    assert_any_scale,
    assert_any_sum_of_columns,
    assert_least_mse,
    dependent,
)
from grader.checks import assert_close, assert_gradient, points

# A square X hides no transposition; a single row or column tempts code to drop an axis.
SHAPES = [(9, 4), (5, 5), (1, 3), (6, 1)]


@points(0.25)
def test_add_bias(student, reference, rng):
    """Tables of any shape get their column of ones."""
    for shape in SHAPES:
        X = rng.normal(size=shape)
        assert_close(student.add_bias(X), reference.add_bias(X))


@points(0.25)
def test_add_bias_always(student, reference, rng):
    """The column is added to integers too, and even if the first column is all ones."""
    X = np.column_stack([np.ones(6, int), rng.integers(-9, 10, (6, 2))])
    assert_close(student.add_bias(X), reference.add_bias(X))


def test_predict(student, reference, rng):
    """Predictions for tables of any shape, of floats or integers."""
    for X in [*(rng.normal(size=shape) for shape in SHAPES), rng.integers(-9, 10, (7, 3))]:
        w = rng.normal(size=X.shape[1])
        assert_close(student.predict(w, X), reference.predict(w, X), atol=1e-5)


def test_gradient(student, rng):
    """The gradient agrees with central differences of the MSE."""
    for n, d in SHAPES:
        w, X, y = rng.normal(size=d), rng.normal(size=(n, d)), rng.normal(size=n)
        gradient = student.mse_gradient(w, X, y)
        assert_gradient(gradient, lambda v, X=X, y=y: np.mean((X @ v - y) ** 2), w, atol=1e-5)


@points(0.5)
def test_gradient_of_integers(student, reference, rng):
    """Integer inputs have a gradient that is not whole."""
    for _ in range(3):
        w, X, y = (rng.integers(-5, 6, shape) for shape in (3, (7, 3), 7))
        assert_close(student.mse_gradient(w, X, y), reference.mse_gradient(w, X, y), atol=1e-4)


def test_fit(student, reference, rng):
    """The best weights for noisy data, with no bias column added."""
    for X in (rng.normal(2, 1, (40, 4)), rng.normal(size=(12, 1)), rng.integers(-9, 10, (20, 3))):
        y = X @ rng.normal(size=X.shape[1]) + rng.normal(3, 1, len(X))
        assert_least_mse(student.fit(X, y), reference.fit(X, y), X, y)


@points(0.5)
def test_fit_scales(student, rng):
    """The least MSE is reached when columns differ in scale."""
    assert_any_scale(student, rng)


@points(0.5)
@pytest.mark.parametrize("kind", ["a zero column", "fewer rows than columns"])
def test_fit_dependent(student, reference, rng, kind):
    """The least MSE is reached with {kind}."""
    shape, factors = ((15, 4), [0, 0]) if kind == "a zero column" else ((3, 6), [1, 2])
    for _ in range(3):
        X, y = dependent(rng, shape, factors)
        assert_least_mse(student.fit(X, y), reference.fit(X, y), X, y)


@points(0.5)
def test_fit_sum_of_columns(student, rng):
    """The least MSE is reached with a sum of columns."""
    assert_any_sum_of_columns(student, rng)
