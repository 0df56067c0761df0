import numpy as np

from exercises.linear_regression.support import assert_least_mse
from grader import pictures
from grader.checks import assert_close, points, show

# The README's example: three points, with the column of ones already in place.
X = np.array([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]])
y = np.array([1.0, 2.0, 5.0])


@points(0.5)
def test_add_bias(student):
    """A column of ones goes in front."""
    features = np.array([[2.5, 3.0], [4.0, 5.5], [6.0, 7.0]])
    assert_close(student.add_bias(features), [[1, 2.5, 3], [1, 4, 5.5], [1, 6, 7]])


@points(0.5)
def test_predict(student):
    """Each prediction is the dot product of the weights and a row."""
    assert_close(student.predict(np.array([0.5, 2.0]), X), [0.5, 2.5, 4.5])


def test_gradient(student):
    """The gradient of the worked example."""
    assert_close(student.mse_gradient(np.array([1.0, 1.0]), X, y), [-4 / 3, -8 / 3])


def test_fit_example(student):
    """The best line of the worked example."""
    assert_close(student.fit(X, y), [2 / 3, 2])


@points(0.5)
def test_fit_noisy_line(student, reference, rng):
    """The best line through 25 noisy points."""
    x = np.linspace(0, 5, 25)
    rows, targets = np.column_stack([np.ones(25), x]), 2 + 0.8 * x + rng.normal(0, 0.5, 25)
    w, best = student.fit(rows, targets), reference.fit(rows, targets)
    dots = pictures.points(np.column_stack([x, targets]))
    show(
        "The fitted line",
        yours=[dots, pictures.curve(x, lambda: rows @ w)],
        expected=[dots, pictures.curve(x, rows @ best)],
    )
    assert_least_mse(w, best, rows, targets)


@points(0.5)
def test_fit_repeated_column(student):
    """A repeated column leaves many best weights; any of them passes."""
    repeated = X[:, [0, 1, 1]]
    assert_least_mse(student.fit(repeated, y), np.array([2 / 3, 1, 1]), repeated, y)
