import numpy as np

from exercises.svm.support import (
    RING_ACCURACY,
    assert_dual,
    assert_hard_margin,
    assert_soft_margin,
    read_labels,
    rings,
    standardised,
)
from grader import pictures
from grader.checks import assert_accuracy, assert_close, assert_equal, points, show

# The README's examples: the corners of a square, and five other points beside its hyperplane.
SQUARE = np.array([[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]])
CORNER = np.array([1, -1, -1, -1])
w, b = np.array([1.0, 1.0]), 1.0
X = np.array([[2.0, 1.5], [1.0, 0.25], [0.5, 0.5], [-1.0, 1.0], [1.0, 2.0]])
y = np.array([1, 1, 1, -1, -1])

# Ten points that a line separates, four of them positive.
CLOUD = standardised(
    np.array([[5, 5], [6, 1], [7, 8], [8, 6], [3, 3], [2, 7], [3, 0], [1, 2], [0, 4], [0, 0]])
)
CLASSES = np.repeat([1, -1], [4, 6])


@points(0.25)
def test_predict(student):
    """Each point gets the label of its side, and a point on the hyperplane gets +1."""
    assert_equal(student.predict(w, b, X), [1, 1, 1, -1, 1])


@points(0.25)
def test_margin(student):
    """The margin is 1/‖w‖."""
    assert_close(student.margin(np.array([3.0, -4.0])), 0.2)


@points(0.25)
def test_hinge_loss(student):
    """The hinge losses of the worked example."""
    assert_close(student.hinge_loss(w, b, X, y), [0, 0.75, 1, 0, 3])


@points(0.5)
def test_objective(student):
    """The objective of the worked example."""
    assert_close(student.objective(w, b, X, y, 3.0), 16.25)


@points(1)
def test_soft_margin(student, reference):
    """A soft margin for ten points, with λ = 0.6."""
    returned = student.fit_soft_margin(CLOUD, CLASSES, 0.6)
    show_planes("The soft margin", returned, reference.fit_soft_margin(CLOUD, CLASSES, 0.6))
    assert_soft_margin(returned, reference, CLOUD, CLASSES, 0.6)


@points(0.25)
def test_dual_example(student):
    """The multipliers of the worked example."""
    K = SQUARE @ SQUARE.T
    assert_dual(student.solve_dual(K, CORNER), np.array([1, 0.5, 0.5, 0]), K, CORNER)


@points(0.5)
def test_dual(student, reference):
    """The multipliers for ten points."""
    K = CLOUD @ CLOUD.T
    assert_dual(student.solve_dual(K, CLASSES), reference.solve_dual(K, CLASSES), K, CLASSES)


@points(0.75)
def test_hard_margin(student, reference):
    """The widest margin between ten points."""
    returned, best = (who.fit_hard_margin(CLOUD, CLASSES) for who in (student, reference))
    support = CLOUD[reference.support_vectors(*best, CLOUD, CLASSES)]
    show_planes("The hard margin", returned, best, pictures.rings(support))
    assert_hard_margin(returned, best, CLOUD, CLASSES)


@points(0.25)
def test_support_vectors(student):
    """Support vectors lie on their edge of the margin, or short of it."""
    assert_equal(student.support_vectors(w, b, X, y), [1, 2, 3, 4])


@points(0.5)
def test_rbf_kernel(student):
    """The kernel between three points and two others."""
    A, B = np.array([[0.0, 0.0], [1.0, 2.0], [3.0, 1.0]]), np.array([[1.0, 2.0], [1.0, 0.0]])
    assert_close(student.rbf_kernel(A, B, 0.25), np.exp([[-1.25, -0.25], [0, -1], [-1.25, -1.25]]))


@points(0.5)
def test_rings(student, reference, rng):
    """The RBF kernel separates two rings."""
    (train, labels), (test, truth) = rings(rng, 15, 1), rings(rng, 30, 1)
    train, ticks = standardised(train), np.linspace(-2.3, 2.3, 24)
    asked = np.vstack([test, [(across, up) for up in ticks for across in ticks]])
    yours, expected = (
        who.kernel_classify(train, labels, asked, 0.8) for who in (student, reference)
    )
    dots = pictures.points(train, labels)
    show(
        "Decision regions",
        yours=[pictures.regions(ticks, ticks, lambda: np.reshape(yours[60:], (24, 24))), dots],
        expected=[pictures.regions(ticks, ticks, expected[60:].reshape(24, 24)), dots],
    )
    assert_accuracy(read_labels(yours, len(asked))[:60], truth, RING_ACCURACY)


def show_planes(title, returned, best, *marks):
    dots = pictures.points(CLOUD, CLASSES)
    show(
        title,
        yours=[dots, pictures.hyperplane(lambda: returned[0], lambda: returned[1], margin=True)],
        expected=[dots, pictures.hyperplane(*best, margin=True), *marks],
    )
