"""Features are sixteenths and learning rates are quarters, so that every sum is exact, also in
float32, and rounding never decides on which side a point lies."""

from itertools import product

import numpy as np

from exercises.perceptron.support import assert_repeatable
from grader.checks import assert_close, assert_equal, points

SHAPES = [(25, 4), (5, 5), (1, 3), (9, 2)]


def table(rng, n, d):
    X = np.column_stack([np.ones(n), rng.integers(-48, 49, (n, d - 1)) / 16])
    return X, rng.permutation(np.resize([1, -1], n))


def around_boundary(rng):
    """Weights, and rows of which five score exactly 0 and the rest do not."""
    slope, root = rng.integers(1, 6, 2)
    offsets = rng.permutation([0, 0, 0, 0, 0, 1, -1, 2, -3, 4, -2])
    X = np.column_stack([np.ones(11, int), root + offsets])
    return np.array([-slope * root, slope]), X, offsets


@points(0.5)
def test_predict(student, reference, rng):
    """Predictions for tables of any shape."""
    for n, d in SHAPES:
        (X, _), w = table(rng, n, d), rng.integers(-40, 41, d) / 32
        assert_equal(student.predict(w, X), reference.predict(w, X))


@points(0.5)
def test_predict_boundary(student, reference, rng):
    """A score of 0 gives +1, and a score just below it gives −1."""
    for scale in (1, 2.0**-40, 0):
        w, X, _ = around_boundary(rng)
        assert_equal(student.predict(scale * w, X), reference.predict(scale * w, X))


@points(0.5)
def test_loss(student, reference, rng):
    """The count for tables of any shape, also when it is in the hundreds."""
    for n, d in [(701, 3), *SHAPES]:
        (X, y), w = table(rng, n, d), rng.integers(-40, 41, d) / 32
        assert_equal(student.zero_one_loss(w, X, y), reference.zero_one_loss(w, X, y))


@points(0.5)
def test_loss_boundary(student, reference, rng):
    """Points on the boundary count, and those just on their own side do not."""
    for scale in (1, 2.0**-40, 0):
        w, X, offsets = around_boundary(rng)
        y = np.sign(offsets)
        y[offsets == 0], y[offsets == 4] = [1, -1, 1, -1, -1], -1
        want = reference.zero_one_loss(scale * w, X, y)
        assert_equal(student.zero_one_loss(scale * w, X, y), want)


def test_fit(student, reference, rng):
    """A few epochs at the default learning rate, on tables of any shape."""
    for (n, d), epochs in zip(SHAPES, (3, 1, 2, 5), strict=True):
        X, y = table(rng, n, d)
        assert_close(student.fit(X, y, epochs), reference.fit(X, y, epochs))


@points(0.5)
def test_fit_learning_rate(student, reference, rng):
    """Other learning rates, with integer features or float labels."""
    X, y = table(rng, 18, 5)
    whole = np.ceil(X).astype(int)
    for arguments in ((X, 1.0 * y, 3, 0.75), (whole, y, 2, 0.25), (X, y, 2, 3), (X, y, 2, 2**-40)):
        want = reference.fit(*arguments)
        assert_close(student.fit(*arguments), want, atol=1e-5 * arguments[-1])


@points(0.5)
def test_fit_boundary(student, reference, rng):
    """A point on the boundary causes an update, whatever its label and whenever it comes."""
    a, b = rng.integers(1, 9, 2)
    for labels in product([1, -1], repeat=2):
        # The rows are orthogonal, so the second lies on the boundary that the first one makes.
        X, y = np.array([[1.0, 1, a, 0], [1, -1, 0, b]]), np.array(labels)
        assert_close(student.fit(X, y, 1), reference.fit(X, y, 1))
    # After one epoch every prediction is right, but the first point lies on the boundary.
    X, y = np.array([[1.0, 0], [1, a]]), np.array([1, -1])
    assert_close(student.fit(X, y, 3), reference.fit(X, y, 3))


@points(0.5)
def test_fit_many_epochs(student, reference, rng):
    """Training goes on for as long as it is asked to, and as there are mistakes."""
    # Two close points far from the origin take thousands of epochs to separate.
    far = rng.integers(30, 50)
    X, y = np.array([[1.0, far], [1, far + 1]]), np.array([1, -1])
    assert_close(student.fit(X, y, 250), reference.fit(X, y, 250))
    X, y = table(rng, 16, 3)
    assert_close(student.fit(X, y, 12), reference.fit(X, y, 12))


@points(0.5)
def test_fit_repeatable(student, reference, rng):
    """Every call starts from zero and gives the same answer, also for no epochs or one class."""
    X, y = table(rng, 24, 4)
    assert_repeatable(student, reference, X, y)
    for labels in (np.full(24, -1), np.full(24, 1)):
        assert_close(student.fit(X, labels, 2), reference.fit(X, labels, 2))
