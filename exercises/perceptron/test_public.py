import numpy as np

from exercises.perceptron.support import assert_repeatable
from grader import pictures
from grader.checks import assert_close, assert_equal, is_close, points, show, suspect

# The README's example.
X = np.array([[1.0, 2, 1], [1, 0, 3], [1, 3, 1], [1, 1, 1]])
y = np.array([1, -1, 1, -1])

# With the weights (−1, 1), these have the scores −3, −0.5, 0, 0, 0, 0.5 and 4.
LINE = np.array([[1, -2], [1, 0.5], [1, 1], [1, 1], [1, 1], [1, 1.5], [1, 5]])


@points(0.5)
def test_predict(student):
    """Each prediction is the sign of the score."""
    assert_equal(student.predict(np.array([-1.5, 1, -0.25]), X), [1, -1, 1, -1])


@points(0.5)
def test_predict_boundary(student):
    """A score of exactly 0 gives +1."""
    assert_equal(student.predict(np.array([-1.0, 1]), LINE), [-1, -1, 1, 1, 1, 1, 1])


@points(0.5)
def test_loss(student):
    """The loss counts the points on the wrong side."""
    assert_equal(student.zero_one_loss(np.array([-1.0, 1, -3]), X, y), 2)
    assert_equal(student.zero_one_loss(np.array([-1.25, 1, -1]), X, y), 1)
    assert_equal(student.zero_one_loss(np.array([-1.5, 1, -0.25]), X, y), 0)


@points(0.5)
def test_loss_boundary(student):
    """A point on the boundary counts, whatever its label."""
    labels = np.array([1, -1, 1, -1, -1, -1, 1])
    assert_equal(student.zero_one_loss(np.array([-1.0, 1]), LINE, labels), 5)


@points(0.5)
def test_fit_example(student):
    """One epoch of the worked example."""
    assert_close(student.fit(X, y, 1), [-1, 1, -3])


@points(0.5)
def test_fit_learning_rate(student):
    """Two epochs with a learning rate of 0.25."""
    assert_close(student.fit(X, y, 2, learning_rate=0.25), [-0.25, 0.5, -0.75])


@points(0.25)
def test_fit_integers(student):
    """Integer features give weights that are not whole."""
    assert_close(student.fit(X, y, 1, 0.25), [-0.25, 0.25, -0.75])
    suspect("integer_weights")
    assert_close(student.fit(X.astype(int), y, 1, 0.25), [-0.25, 0.25, -0.75])


@points(0.25)
def test_fit_boundary(student, reference):
    """After one epoch every prediction is right, but a point on the boundary still updates w."""
    arguments = np.array([[1.0, 0], [1, 2]]), np.array([1, -1]), 3
    assert_close(student.fit(*arguments), reference.fit(*arguments))


@points(0.25)
def test_fit_first_row(student):
    """Among similar rows with one label, the first makes the only update."""
    rows = np.column_stack([np.ones(16), 1 + np.arange(16) / 16])
    for label in (-1, 1):
        w = student.fit(rows, np.full(16, label), 1)
        # Starting at the second row is another mistake.
        if any(is_close(w, size * label * row) for row in rows[2:] for size in (1, 2)):
            suspect("rows_out_of_order")
        assert_close(w, label * rows[0])


@points(0.25)
def test_fit_repeatable(student, reference, rng):
    """Every call starts from zero and gives the same answer."""
    rows = np.column_stack([np.ones(24), rng.integers(-40, 41, (24, 5)) / 16])
    assert_repeatable(student, reference, rows, np.resize([-1, 1], 24))


@points(0.5)
def test_fit_overlapping(student, reference, rng):
    """Where no line separates the classes, the answer is the last w."""
    # Sixteenths keep every sum exact, so that rounding cannot decide an update.
    rows = np.column_stack([np.ones(20), rng.integers(-40, 41, (20, 5)) / 16])
    labels = np.resize([-1, 1, 1], 20)
    rows[-1] = rows[-2]  # the same point with both labels
    assert_close(student.fit(rows, labels, 4, 0.5), reference.fit(rows, labels, 4, 0.5))


@points(0.5)
def test_fit_separable(student, reference, rng):
    """With enough epochs, the boundary separates two clouds."""
    labels = np.resize([1, -1], 30)
    cloud = rng.integers(-16, 17, (30, 2)) / 16 + np.where(labels[:, None] > 0, [3, 2.5], [1, 0.5])
    rows = np.column_stack([np.ones(30), cloud])
    got, want = student.fit(rows, labels, 25), reference.fit(rows, labels, 25)

    def panel(w):
        return [
            pictures.points(cloud, labels),
            pictures.hyperplane(lambda: w[1:], lambda: -w[0]),
            pictures.axis_labels("x₁", "x₂"),
        ]

    show("The decision boundary", yours=panel(got), expected=panel(want))
    assert_close(got, want)
