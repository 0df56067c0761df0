import numpy as np

from exercises.regularization.support import (
    assert_large_powers,
    assert_same_errors,
    assert_same_weights,
    suspect_other_decay,
    suspect_other_loss,
)
from grader import pictures
from grader.checks import assert_close, points, show, suspect

# The README's example: three points, with the column of ones already in place.
X = np.array([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]])
y = np.array([1.0, 2.0, 5.0])

# Seven points with three features, so that no two counts agree.
ROWS = np.array([[1.0, 2, 0], [1, 1, 1], [1, -2, 4], [1, 3, 1], [1, 0, 3], [1, -1, 0], [1, 1, 5]])
TARGETS = np.array([4.0, 3, 0, 7, 2, 4, 6])

# Noisy samples of one wave: x_train, y_train, x_test, y_test.
WAVE = (
    np.array([-1.0, -0.7, -0.4, -0.1, 0.2, 0.5, 0.8, 1.0]),
    np.array([0.3, -0.6, -0.2, 0.5, 0.7, 1.8, 1.0, 0.8]),
    np.array([-0.9, -0.5, 0.0, 0.4, 0.9]),
    np.array([-0.6, -0.1, 0.2, 0.9, 1.5]),
)


@points(0.5)
def test_features(student):
    """The powers 0 to 3 of three numbers, and the power 0 alone."""
    powers = student.polynomial_features(np.array([2.0, -3.0, 0.5]), 3)
    assert_close(powers, [[1, 2, 4, 8], [1, -3, 9, -27], [1, 0.5, 0.25, 0.125]])
    assert_close(student.polynomial_features(np.array([2.0, -3.0]), 0), [[1], [1]])


@points(0.25)
def test_features_of_years(student):
    """Integers have powers that are too large for an integer array."""
    assert_large_powers(student, [1990, 2020], 6)


@points(0.5)
def test_loss_negative_weight(student, reference):
    """A negative weight is penalised like a positive one."""
    arguments = np.array([-1.31, 2.47, 0.83]), ROWS, TARGETS, 0.7
    loss = student.weight_decay_loss(*arguments)
    suspect_other_loss(loss, *arguments)
    assert_close(loss, reference.weight_decay_loss(*arguments))


@points(0.5)
def test_loss_example(student):
    """The loss of the worked example."""
    assert_close(student.weight_decay_loss(np.array([0.5, 2.0]), X, y, 1 / 3), 5 / 3)


@points(0.5)
def test_fit_example(student):
    """The best weights of the worked example."""
    assert_same_weights(student.fit_weight_decay(X, y, 1 / 3), [0.8, 1.6])


@points(0.5)
def test_fit_integers(student, reference):
    """The best weights for seven points, as floats and as integers."""
    w, best = (who.fit_weight_decay(ROWS, TARGETS, 0.37) for who in (student, reference))
    suspect_other_decay(w, ROWS, TARGETS, 0.37)
    assert_same_weights(w, best)
    suspect("decay_truncated")
    assert_same_weights(student.fit_weight_decay(ROWS.astype(int), TARGETS.astype(int), 0.37), best)


@points(0.5)
def test_fit_wave(student, reference):
    """Weight decay calms a polynomial with ten weights for eight points."""
    x, targets = WAVE[:2]
    grid = np.linspace(-1, 1, 60)
    rows, grid_rows = (reference.polynomial_features(values, 9) for values in (x, grid))
    w = student.fit_weight_decay(rows, targets, 0.01)
    best = reference.fit_weight_decay(rows, targets, 0.01)
    dots = pictures.points(np.column_stack([x, targets]))
    show(
        "Degree 9 with λ = 0.01",
        yours=[dots, pictures.curve(grid, lambda: grid_rows @ w)],
        expected=[dots, pictures.curve(grid, grid_rows @ best), pictures.axis_labels("x", "y")],
    )
    assert_same_weights(w, best)


def test_curve(student, reference):
    """Training and test error for degrees 0 to 4, by default without weight decay."""
    degrees = [0, 1, 2, 3, 4]
    got, want = student.capacity_curve(*WAVE, degrees), reference.capacity_curve(*WAVE, degrees)

    def curves(errors):
        return [
            pictures.curve(degrees, lambda: errors[0], "train"),
            pictures.curve(degrees, lambda: errors[1], "test"),
            pictures.axis_labels("degree", "MSE"),
        ]

    show("MSE against degree", yours=curves(got), expected=curves(want))
    assert_same_errors(got, want)


@points(0.75)
def test_curve_with_decay(student, reference):
    """Weight decay shapes the fit, but is no part of the reported errors."""
    assert_same_errors(
        student.capacity_curve(*WAVE, [3, 1, 6], lam=0.1),
        reference.capacity_curve(*WAVE, [3, 1, 6], lam=0.1),
    )
