import numpy as np

from exercises.regularization.support import (
    assert_large_powers,
    assert_same_errors,
    assert_same_weights,
    suspect_other_loss,
)
from grader.checks import assert_close, points


def weights(rng, d):
    """None is near zero, so each one's penalty matters."""
    return rng.uniform(1.2, 3, d) * (-1) ** np.arange(d)


def samples(rng, n_train, n_test):
    """A noisy wave. Spread-out x keeps low degrees well conditioned."""
    parts = []
    for n, reach in ((n_train, 1.1), (n_test, 1.2)):
        x = rng.permutation(np.linspace(-1, reach, n) + rng.uniform(-0.05, 0.05, n))
        parts += [x, 2 + 2 * np.sin(3 * x) + rng.normal(0, 0.5, n)]
    return parts


@points(0.5)
def test_features(student, reference, rng):
    """Powers of positive and negative numbers, up to a high degree."""
    for n, degree in ((7, 3), (5, 4), (4, 12)):
        x = rng.uniform(0.3, 2, n) * (-1) ** np.arange(n)
        want = reference.polynomial_features(x, degree)
        assert_close(student.polynomial_features(x, degree), want, atol=1e-7)


@points(0.25)
def test_features_edges(student, reference, rng):
    """Degrees 0 and 1, a single point, and integers that include zero, repeat or grow large."""
    whole = np.array([3, 0, -2, 3, *rng.integers(-9, 10, 3)])
    for x, degree in ((rng.normal(size=4), 0), (whole, 1), (rng.normal(size=1), 2), (whole, 3)):
        want = reference.polynomial_features(x, degree)
        assert_close(student.polynomial_features(x, degree), want)
    assert_large_powers(student, rng.integers(40, 90, 3).tolist(), 13)


@points(0.75)
def test_loss(student, reference, rng):
    """The loss for tables of any shape, with or without a column of ones."""
    for n, d, lam in ((9, 4, 0.6), (5, 5, 2.5), (1, 3, 0.3), (6, 1, 4.0)):
        w, X, y = weights(rng, d), rng.normal(size=(n, d)), rng.normal(size=n)
        if n == d:
            X[:, 0] = 1
        want = reference.weight_decay_loss(w, X, y, lam)
        loss = student.weight_decay_loss(w, X, y, lam)
        if n > 2 * d > 4:  # With other sizes, some of the conventions agree.
            suspect_other_loss(loss, w, X, y, lam)
        assert_close(loss, want)


@points(0.25)
def test_loss_edges(student, reference, rng):
    """The loss of integers, also with λ = 0."""
    for lam in (0.37, 0.0, 2):
        w, X, y = (rng.integers(-5, 6, shape) for shape in (3, (7, 3), 7))
        want = reference.weight_decay_loss(w, X, y, lam)
        assert_close(student.weight_decay_loss(w, X, y, lam), want)


@points(0.75)
def test_fit(student, reference, rng):
    """The best weights under light and heavy decay, the intercept included."""
    for n, d, lam in ((20, 4, 0.4), (40, 3, 0.02), (12, 1, 30.0)):
        X = rng.normal(0.5, 1, (n, d))
        if n == 20:
            X[:, 0] = 1
        y = X @ weights(rng, d) + rng.normal(0, 0.5, n)
        want = reference.fit_weight_decay(X, y, lam)
        assert_same_weights(student.fit_weight_decay(X, y, lam), want)


@points(0.5)
def test_fit_dependent(student, reference, rng):
    """With λ > 0, columns may repeat or outnumber the rows."""
    for X in (rng.normal(size=(3, 7)), rng.normal(size=(9, 3))[:, [0, 1, 1, 2]], np.ones((1, 2))):
        y = rng.normal(4, 1, len(X))
        want = reference.fit_weight_decay(X, y, 0.3)
        assert_same_weights(student.fit_weight_decay(X, y, 0.3), want)


@points(0.25)
def test_fit_edges(student, reference, rng):
    """Integers, λ = 0, and a small λ that matters because the features are small too."""
    for scale, lam in ((1, 0.37), (1, 0.0), (0.03, 0.0), (0.003, 2e-5)):
        X, y = scale * rng.integers(-2, 3, (13, 3)), rng.integers(-9, 10, 13)
        X[:3] = scale * 4 * np.eye(3, dtype=int)
        want = reference.fit_weight_decay(X, y, lam)
        assert_same_weights(student.fit_weight_decay(X, y, lam), want)


@points(0.5)
def test_curve(student, reference, rng):
    """The errors without weight decay, for sets of equal or different size."""
    for sizes in ((15, 9), (10, 10)):
        arguments = *samples(rng, *sizes), [1, 2, 3, 4]
        assert_same_errors(student.capacity_curve(*arguments), reference.capacity_curve(*arguments))


@points(0.75)
def test_curve_with_decay(student, reference, rng):
    """The errors with weight decay, up to a degree above the number of points."""
    for sizes, degrees, lam in (((14, 8), [0, 2, 5], 0.3), ((6, 11), [1, 3, 4, 8], 0.05)):
        arguments = *samples(rng, *sizes), degrees, lam
        assert_same_errors(student.capacity_curve(*arguments), reference.capacity_curve(*arguments))


@points(0.5)
def test_curve_degrees(student, reference, rng):
    """Degrees in any order, a single degree, and integer points."""
    whole = np.arange(-2, 4), rng.integers(-9, 10, 6), np.arange(-1, 2), rng.integers(-9, 10, 3)
    for sets, degrees in ((samples(rng, 12, 7), [3, 0, 1]), (whole, [2]), (whole, [1, 0])):
        want = reference.capacity_curve(*sets, degrees)
        assert_same_errors(student.capacity_curve(*sets, degrees), want)
