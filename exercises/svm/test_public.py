import numpy as np

from exercises.svm import problems
from exercises.svm.support import (
    RING_ACCURACY,
    assert_dual,
    assert_hard_margin,
    assert_kernel_labels,
    assert_soft_margin,
    length,
    read_labels,
    read_plane,
    rings,
    standardised,
    suspect_other_objective,
)
from grader import pictures
from grader.checks import (
    as_array,
    assert_accuracy,
    assert_close,
    assert_equal,
    expect,
    points,
    show,
    suspect,
)

# The README's examples: the corners of a square, and five other points beside its hyperplane.
SQUARE = np.array([[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]])
CORNER = np.array([1, -1, -1, -1])
w, b = np.array([1.0, 1.0]), 1.0
X = np.array([[2.0, 1.5], [1.0, 0.25], [0.5, 0.5], [-1.0, 1.0], [1.0, 2.0]])
y = np.array([1, 1, 1, -1, -1])

# The same five points beside a hyperplane whose numbers are not round.
SLANTED = np.array([0.83, -0.41]), 0.67, X, y

# Ten points that a line separates, four of them positive.
CLOUD = standardised(
    np.array([[5, 5], [6, 1], [7, 8], [8, 6], [3, 3], [2, 7], [3, 0], [1, 2], [0, 4], [0, 0]])
)
CLASSES = np.repeat([1, -1], [4, 6])


@points(0.25)
def test_predict(student):
    """Each point gets the label of its side, and a point on the hyperplane gets +1."""
    # The scores are −2.5, −1.5, −0.5, 0 and 0.5.
    line = np.array([[-1.0, -0.5], [0, -0.5], [0, 0.5], [0.5, 0.5], [1, 0.5]])
    labels = student.predict(w, b, line)
    if set(as_array(labels, (5,))) == {0, 1}:
        suspect("labels_zero_one")
    assert_equal(labels, [-1, -1, -1, 1, 1])


@points(0.25)
def test_margin(student):
    """The margin is 1/‖w‖."""
    assert_close(student.margin(np.array([3.0, -4.0])), 0.2)


@points(0.25)
def test_hinge_loss(student, reference):
    """The hinge losses beside a slanted hyperplane, then those of the worked example."""
    arguments = 3 * SLANTED[0], *SLANTED[1:]
    losses = student.hinge_loss(*arguments)
    if isinstance(losses, float):
        suspect("hinge_as_one_number")
    assert_close(losses, reference.hinge_loss(*arguments))
    assert_close(student.hinge_loss(w, b, X, y), [0, 0.75, 1, 0, 3])


@points(0.25)
def test_objective(student):
    """The objective of the worked example."""
    assert_close(student.objective(w, b, X, y, 3.0), 16.25)


@points(0.25)
def test_objective_slanted(student, reference):
    """The objective for a slanted hyperplane."""
    found = student.objective(*SLANTED, 0.3)
    suspect_other_objective(found, *SLANTED, 0.3)
    assert_close(found, reference.objective(*SLANTED, 0.3))


@points(0.5)
def test_soft_margin(student, reference):
    """A soft margin for ten points, with λ = 0.6."""
    returned = student.fit_soft_margin(CLOUD, CLASSES, 0.6)
    show_planes("The soft margin", returned, reference.fit_soft_margin(CLOUD, CLASSES, 0.6))
    assert_soft_margin(returned, reference, CLOUD, CLASSES, 0.6)


@points(0.25)
def test_soft_margin_follows_lam(student, reference, rng):
    """A larger λ makes the margin harder, and so w longer."""
    rows, labels = mirrored(*problems.lopsided(rng))
    low, high = (student.fit_soft_margin(rows, labels, lam) for lam in (0.2, 1.5))
    short, long = (length(read_plane(fit, 2)) for fit in (low, high))
    if long < 0.8 * short:
        suspect("lam_on_the_norm")
    elif long == short > 0:
        suspect("lam_ignored")
    expect(
        long > short, f"‖w‖ is {short:.4g} for λ = 0.2 and {long:.4g} for λ = 1.5. It must grow."
    )
    assert_soft_margin(high, reference, rows, labels, 1.5)


@points(0.25)
def test_soft_margin_outliers(student, reference, rng):
    """A soft margin for classes that no hyperplane separates."""
    rows, labels = mirrored(*problems.with_outliers(rng))
    assert_soft_margin(student.fit_soft_margin(rows, labels, 3.0), reference, rows, labels, 3.0)


@points(0.25)
def test_dual_example(student):
    """The multipliers of the worked example."""
    K = SQUARE @ SQUARE.T
    assert_dual(student.solve_dual(K, CORNER), np.array([1, 0.5, 0.5, 0]), K, CORNER)


@points(0.25)
def test_dual(student, reference):
    """The multipliers for ten points."""
    K = CLOUD @ CLOUD.T
    assert_dual(student.solve_dual(K, CLASSES), reference.solve_dual(K, CLASSES), K, CLASSES)


@points(0.25)
def test_dual_narrow(student, reference, rng):
    """A narrow gap needs large multipliers."""
    rows, labels = problems.narrow(rng, 3)
    K = rows @ rows.T
    assert_dual(student.solve_dual(K, labels), reference.solve_dual(K, labels), K, labels)


@points(0.5)
def test_hard_margin(student, reference):
    """The widest margin between ten points."""
    returned, best = (who.fit_hard_margin(CLOUD, CLASSES) for who in (student, reference))
    support = CLOUD[reference.support_vectors(*best, CLOUD, CLASSES)]
    show_planes("The hard margin", returned, best, pictures.rings(support, "support vector"))
    assert_hard_margin(returned, reference, CLOUD, CLASSES)


@points(0.25)
def test_hard_margin_narrow(student, reference, rng):
    """No point may lie inside the margin, even where the gap is narrow."""
    rows, labels = mirrored(*problems.narrow(rng))
    assert_hard_margin(student.fit_hard_margin(rows, labels), reference, rows, labels)


@points(0.25)
def test_support_vectors(student):
    """Support vectors lie on their edge of the band or short of it, give or take `tol`."""
    assert_equal(student.support_vectors(w, b, X, y), [1, 2, 3, 4])
    # With w = 1 and b = 0, each point's y(w·x − b) is its one coordinate.
    line = (
        np.ones(1),
        0.0,
        np.array([[1.5], [1], [1.008], [1.02], [1.25], [1.125]]),
        np.ones(6, int),
    )
    assert_equal(student.support_vectors(*line, 0.25), [1, 2, 3, 4, 5])
    assert_equal(student.support_vectors(*line), [1, 2])


@points(0.5)
def test_rbf_kernel(student):
    """The kernel between three points and two others."""
    A, B = np.array([[0.0, 0.0], [1.0, 2.0], [3.0, 1.0]]), np.array([[1.0, 2.0], [1.0, 0.0]])
    assert_close(student.rbf_kernel(A, B, 0.25), np.exp([[-1.25, -0.25], [0, -1], [-1.25, -1.25]]))


@points(0.25)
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
        expected=[
            pictures.regions(ticks, ticks, expected[60:].reshape(24, 24)),
            dots,
            pictures.axis_labels("x₁", "x₂"),
        ],
    )
    assert_accuracy(read_labels(yours, len(asked))[:60], truth, RING_ACCURACY)


@points(0.25)
def test_kernel_labels(student, reference, rng):
    """The labels are the hard margin's for the given gamma, so every training point is right."""
    train, labels = problems.island(rng)
    assert_kernel_labels(student, reference, train, labels, rng.uniform(-2.5, [4, 2.5], (250, 2)))
    rows, labels = problems.surrounded(rng)
    assert_equal(read_labels(student.kernel_classify(rows, labels, rows, 0.2), len(rows)), labels)


def show_planes(title, returned, best, *marks):
    dots = pictures.points(CLOUD, CLASSES)
    show(
        title,
        yours=[dots, pictures.hyperplane(lambda: returned[0], lambda: returned[1], margin=True)],
        expected=[
            dots,
            pictures.hyperplane(*best, margin=True),
            *marks,
            pictures.axis_labels("x₁", "x₂"),
        ],
    )


def mirrored(rows, labels):
    """The classes change places, so that no answer here is the answer to a hidden check."""
    return rows, -labels
