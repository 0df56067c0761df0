import numpy as np

from exercises.logistic_regression.support import (
    ACCURACY,
    TRAINING,
    airplanes_and_frogs,
    assert_extreme_loss,
    assert_extreme_sigmoid,
    assert_probabilities,
    assert_starts_at_zero,
    assert_takes_every_step,
)
from grader.checks import (
    as_array,
    assert_accuracy,
    assert_close,
    assert_equal,
    points,
)

SHAPES = [(11, 4), (5, 5), (1, 3), (7, 2)]


def problem(rng, n, d):
    """w, X and y, with scores below 5 in size and classes of unequal size."""
    X = np.column_stack([np.ones(n), rng.uniform(-2, 2, (n, d - 1))])
    w = rng.uniform(1, 2.5, d) * rng.choice([-1, 1], d) / d
    return w, X, rng.permutation(np.resize([1, 0, 1], n))


def problems(rng):
    yield from (problem(rng, n, d) for n, d in SHAPES)
    _, X, y = problem(rng, 8, 3)
    yield np.array([1, -1, 1]), np.rint(X).astype(int), y
    w, X, y = problem(rng, 6, 3)
    yield w, X, np.zeros(6)


def with_scores(z):
    return np.array([2.0, 4.0]), np.column_stack([np.ones(len(z)), (z - 2) / 4])


@points(0.25)
def test_sigmoid(student, reference, rng):
    """Floats, integers and a single score."""
    for z in (rng.uniform(-4, 4, 9), rng.permutation(np.arange(-4, 5)), rng.normal(size=1)):
        assert_probabilities(student.sigmoid(z), reference.sigmoid(z))


@points(0.5)
def test_sigmoid_large(student, reference, rng):
    """Finite and accurate for scores up to ±1000."""
    z = rng.uniform(0.5, 3, 4) * [1, -1, 1, -1]
    assert_probabilities(student.sigmoid(z), reference.sigmoid(z))
    sizes = np.array([1000, *rng.uniform(750, 1000, 2), *rng.uniform(100, 700, 2)])
    assert_extreme_sigmoid(student, rng.permutation([*sizes, *-sizes]))
    z = np.array([-1000, *np.arange(-40, 41, 3) + rng.random(), 1000])
    assert_probabilities(student.sigmoid(z), reference.sigmoid(z))


@points(0.25)
def test_predict_proba(student, reference, rng):
    """Probabilities for tables of any shape, of floats or integers."""
    for w, X, _ in problems(rng):
        assert_probabilities(student.predict_proba(w, X), reference.predict_proba(w, X))


@points(0.5)
def test_predict(student, reference, rng):
    """Labels on, near and far from the boundary."""
    w, X = with_scores(rng.permutation([0, 0, 2**-12, -(2**-12), 0.25, -0.25, 0.5, 3, -3, 20, -20]))
    assert_equal(student.predict(w, X), reference.predict(w, X))
    for n, d in SHAPES:
        w, X = rng.integers(-16, 17, d) / 8, rng.integers(-4, 5, (n, d))
        X[:, 0] = 1
        assert_equal(student.predict(w, X), reference.predict(w, X))


@points(0.5)
def test_nll(student, reference, rng):
    """The loss for tables of any shape, for integers, and for a single class."""
    for w, X, y in problems(rng):
        assert_close(student.nll(w, X, y), reference.nll(w, X, y), atol=1e-5)


@points(0.5)
def test_nll_large(student, reference, rng):
    """Finite and accurate for scores up to ±1000, on the right and the wrong side."""
    ordinary = problem(rng, 9, 3)
    assert_close(student.nll(*ordinary), reference.nll(*ordinary))
    huge, large = rng.uniform(800, 1000), rng.uniform(33, 36)
    for z, labels in (
        ([huge, 1], [0, 1]),
        ([-huge, 1], [1, 0]),
        ([1000, -1000, huge], [1, 0, 1]),
        ([large, -large, 45], [0, 1, 0]),
        ([huge, -huge, 0, *rng.uniform(-12, 12, 4)], [1, 0, 1, 0, 1, 0, 1]),
    ):
        arguments = *with_scores(np.array(z)), np.array(labels)
        assert_extreme_loss(student, *arguments, reference.nll(*arguments))


@points(0.75)
def test_gradient(student, reference, rng):
    """The gradient for tables of any shape, for integers, and for confident mistakes."""
    confident = *with_scores(rng.uniform(15, 25, 3) * [1, -1, 1]), np.array([0, 1, 1])
    for w, X, y in (*problems(rng), confident):
        assert_close(student.nll_gradient(w, X, y), reference.nll_gradient(w, X, y), atol=1e-5)


@points(0.5)
def test_fit(student, reference, rng):
    """A few steps, by default without weight decay."""
    for (_, X, y), steps in zip(problems(rng), (6, 3, 4, 1, 5, 2), strict=True):
        assert_close(student.fit(X, y, 0.7, steps), reference.fit(X, y, 0.7, steps), atol=1e-5)


@points(0.75)
def test_fit_with_decay(student, reference, rng):
    """Weight decay acts on every weight at every step."""
    for n, d, settings in ((14, 4, (0.4, 7, 0.3)), (5, 5, (0.1, 3, 2)), (20, 2, (0.5, 40, 0.05))):
        _, X, y = problem(rng, n, d)
        assert_close(student.fit(X, y, *settings), reference.fit(X, y, *settings), atol=1e-5)


@points(0.25)
def test_fit_steps(student, reference, rng):
    """From zero, exactly as many steps as asked for, however small or large they are."""
    _, X, y = problem(rng, 7, 3)
    assert_starts_at_zero(student, X, y)
    assert_takes_every_step(student, reference, X, y, rng.uniform(4, 5, 3))


@points(0.5)
def test_fit_images(student, reference, data, rng):
    """Airplane or frog: gradient descent's weights get 80 % of the shuffled test images right."""
    X_train, y_train, X_test, y_test, _ = airplanes_and_frogs(data)
    # Turning the features changes the weights but not the accuracy, so remembered weights fail.
    turn = np.eye(13)
    turn[1:, 1:], _ = np.linalg.qr(rng.normal(size=(12, 12)))
    arguments = X_train @ turn, y_train, *TRAINING
    w = as_array(student.fit(*arguments), (13,))
    assert_accuracy(X_test @ turn @ w >= 0, y_test, ACCURACY, implausible=0.95)
    assert_close(w, reference.fit(*arguments), atol=1e-4)
