import numpy as np
import pytest

from exercises.svm import problems
from exercises.svm.support import (
    RING_ACCURACY,
    assert_dual,
    assert_hard_margin,
    assert_kernel_labels,
    assert_soft_margin,
    read_labels,
    rings,
    standardised,
)
from grader.checks import assert_accuracy, assert_close, assert_equal, points

# A square X hides no transposition; a single row or column tempts code to drop an axis.
SHAPES = [(12, 3), (4, 4), (1, 3), (6, 1)]


def with_scores(rng, scores, d=3):
    """(w, b, X, y) with these values of y(w·x − b): exactly, if they are short binary fractions."""
    w = np.append(rng.choice([-3.0, -1.5, 1.5, 3.0], d - 1), 2.0)
    b, y = float(rng.choice([-2.5, 1.5, 3.5])), rng.permutation(np.resize([1, -1], len(scores)))
    X = rng.integers(-4, 5, (len(scores), d)) / 2
    X[:, -1] = (y * scores + b - X[:, :-1] @ w[:-1]) / 2
    return w, b, X, y


def loss_cases(rng):
    for n, d in SHAPES:
        yield with_scores(rng, np.resize([-1.5, 0.4, 2.5, 0.9], n) + rng.uniform(-0.05, 0.05, n), d)
    X = rng.integers(-4, 5, (5, 2))
    yield rng.integers(1, 4, 2), 0.25, np.vstack([X, X]), np.repeat([1, -1], 5)


@points(0.25)
def test_predict(student, reference, rng):
    """Labels for tables of any shape, also on the hyperplane and just beside it."""
    scores = np.array([0, 0, 2**-12, -(2**-12), 0.5, 0.5, -0.5, -0.5, 1, 3, -3, 8])
    cases = [with_scores(rng, rng.permutation(scores[:n]), d) for n, d in SHAPES]
    for w, b, X, _ in [*cases, *loss_cases(rng)]:
        assert_equal(student.predict(w, b, X), reference.predict(w, b, X))


@points(0.25)
def test_margin(student, reference, rng):
    """The margin for long, short and whole-numbered weights."""
    short = rng.uniform(1, 2, 2) / 1000
    for w in (rng.uniform(1, 3, 5), rng.uniform(-4, -2, 1), short, rng.integers(2, 6, 3)):
        assert_close(student.margin(w), reference.margin(w))


@points(0.25)
def test_hinge_loss(student, reference, rng):
    """Hinge losses outside the margin, inside it and on the wrong side."""
    for case in loss_cases(rng):
        assert_close(student.hinge_loss(*case), reference.hinge_loss(*case), atol=1e-5)


@points(0.5)
def test_objective(student, reference, rng):
    """The objective for small and large λ."""
    for case, lam in zip(loss_cases(rng), [3.0, 0.3, 10.0, 1.5, 0.1], strict=True):
        assert_close(student.objective(*case, lam), reference.objective(*case, lam))


@points(0.5)
@pytest.mark.parametrize("kind", ["a small λ", "a larger λ", "outliers"])
def test_soft_margin(student, reference, rng, kind):
    """A soft margin with {kind}."""
    X, y = problems.with_outliers(rng) if kind == "outliers" else problems.lopsided(rng)
    lam = {"a small λ": 0.4, "a larger λ": 1.5, "outliers": 3.0}[kind]
    assert_soft_margin(student.fit_soft_margin(X, y, lam), reference, X, y, lam)


@points(0.25)
@pytest.mark.parametrize("kind", ["a wide gap", "a narrow gap", "an RBF kernel"])
def test_dual(student, reference, rng, kind):
    """The multipliers with {kind}."""
    if kind == "an RBF kernel":
        X, y = rings(rng, 10, -1)
        K = reference.rbf_kernel(X, X, 1.0)
    else:
        is_narrow = kind == "a narrow gap"
        X, y = problems.narrow(rng) if is_narrow else problems.wide(rng, 20, 4)
        K = X @ X.T
    assert_dual(student.solve_dual(K, y), reference.solve_dual(K, y), K, y)


@points(0.25)
@pytest.mark.parametrize("kind", ["a wide gap", "a narrow gap"])
def test_hard_margin(student, reference, rng, kind):
    """The hard margin across {kind}."""
    X, y = problems.narrow(rng) if kind == "a narrow gap" else problems.wide(rng, 16, 3)
    assert_hard_margin(student.fit_hard_margin(X, y), reference, X, y)


@points(0.25)
def test_support_vectors(student, reference, rng):
    """Support vectors with the default tolerance and with others, up to the boundary."""
    scores = np.array([1, 1, 1.008, 1.012, 1.25, 1.375, 0.995, 0.5, -0.5, -1, -3, 2, 4])
    for tolerance in [(0.25,), (0.0,), ()]:
        case = with_scores(rng, rng.permutation(scores))
        found = student.support_vectors(*case, *tolerance)
        assert_equal(found, reference.support_vectors(*case, *tolerance))
    for few, expected in [([2, 0.5, 3], [1]), ([2, 3], [])]:
        found = student.support_vectors(*with_scores(rng, np.array(few)))
        assert_equal(found, np.array(expected, int))


@points(0.25)
def test_rbf_kernel(student, reference, rng):
    """The kernel between sets of any size, for several values of gamma."""
    for n, m, d, gamma in [(4, 4, 3, 0.3), (6, 3, 2, 2.0), (1, 5, 4, 0.1), (3, 1, 1, 0.7)]:
        A, B = rng.normal(0, 0.7, (n, d)), rng.normal(0, 0.7, (m, d))
        assert_close(student.rbf_kernel(A, B, gamma), reference.rbf_kernel(A, B, gamma), atol=1e-5)
    A = rng.integers(-2, 3, (5, 3))
    assert_close(student.rbf_kernel(A, A, 0.2), reference.rbf_kernel(A, A, 0.2))


@points(0.25)
def test_rings(student, reference, rng):
    """Two rings are separated, and so is a single point from the ring around it."""
    (train, y), (X, truth) = rings(rng, 14, -1), rings(rng, 40, -1)
    labels = student.kernel_classify(standardised(train), y, X, 1.5)
    assert_accuracy(read_labels(labels, len(X)), truth, RING_ACCURACY)
    # A hard margin gets every training point right.
    X, y = problems.surrounded(rng)
    assert_equal(read_labels(student.kernel_classify(X, y, X, 0.2), len(X)), y)


@points(0.25)
def test_kernel_labels(student, reference, rng):
    """Away from the boundary, the labels are the hard margin's for the given gamma."""
    train, y = problems.island(rng)
    assert_kernel_labels(student, reference, train, y, rng.uniform(-2.5, [4, 2.5], (250, 2)))
