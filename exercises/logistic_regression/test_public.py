import numpy as np

from exercises.logistic_regression.support import (
    ACCURACY,
    AIRPLANE,
    FROG,
    TRAINING,
    airplanes_and_frogs,
    assert_extreme_loss,
    assert_extreme_sigmoid,
    assert_probabilities,
    assert_starts_at_zero,
    assert_takes_every_step,
    suspect_other_decay,
)
from grader import pictures
from grader.checks import (
    as_array,
    assert_accuracy,
    assert_close,
    assert_equal,
    points,
    show,
    suspect,
)

# The README's example, and its weights after one step.
X = np.array([[1, 2], [1, -1], [1, 0.5]])
y = np.array([1, 0, 1])
w = np.array([0.1, 0.35])


@points(0.25)
def test_sigmoid(student):
    """The sigmoid of four scores."""
    p = student.sigmoid(np.array([-2, 0, 0.8, 3]))
    assert_probabilities(p, [0.1192029, 0.5, 0.6899745, 0.9525741])


@points(0.25)
def test_sigmoid_integers(student):
    """Integer scores have probabilities that are not whole."""
    expected = [0.1192029, 0.5, 0.9525741]
    assert_probabilities(student.sigmoid(np.array([-2.0, 0, 3])), expected)
    suspect("sigmoid_truncated")
    assert_probabilities(student.sigmoid(np.array([-2, 0, 3])), expected)


@points(0.25)
def test_sigmoid_large(student):
    """Very large scores give 0 and 1."""
    assert_probabilities(student.sigmoid(np.array([-1.0, 1.0])), [0.2689414, 0.7310586])
    assert_extreme_sigmoid(student, np.array([-1000.0, -800, 800, 1000]))


@points(0.25)
def test_predict_proba(student):
    """The probabilities of the worked example."""
    assert_probabilities(student.predict_proba(w, X), [0.6899745, 0.4378235, 0.5683200])


@points(0.5)
def test_predict(student):
    """Class 1 begins at a score of exactly 0."""
    rows = np.array([[1, -2], [1, 0.75], [1, 1], [1, 1.25], [1, 4]])
    assert_equal(student.predict(np.array([-1.0, 1.0]), rows), [0, 0, 1, 1, 1])


@points(0.5)
def test_nll(student):
    """The loss of the worked example."""
    assert_close(student.nll(w, X, y), 0.504037)


@points(0.5)
def test_nll_large(student):
    """A point far on the wrong side costs the size of its score."""
    row, label = np.array([[1.0, 1.0]]), np.array([0])
    assert_close(student.nll(w, X, y), 0.504037)
    assert_close(student.nll(np.array([0.0, 2.0]), row, label), 2.126928)
    assert_extreme_loss(student, np.array([0.0, 1000.0]), row, label, 1000)
    assert_extreme_loss(student, np.array([0.0, -1000.0]), row, 1 - label, 1000)


@points(0.5)
def test_gradient(student):
    """The gradient of the worked example, after and before the step."""
    gradient = student.nll_gradient(w, X, y)
    if as_array(gradient, finite=False).shape == X.T.shape:
        suspect("errors_broadcast")
    assert_close(gradient, [-0.1012940, -0.4245715])
    assert_close(student.nll_gradient(np.zeros(2), X, y), [-1 / 6, -7 / 12])


@points(0.5)
def test_fit_example(student, reference):
    """The first step of the worked example, then five steps."""
    first = student.fit(X, y, 0.6, 1)
    # Centring turns the column of ones into zeros, so its weight never moves.
    if as_array(first, finite=False).ravel().astype(bool).tolist() == [False, True]:
        suspect("features_rescaled")
    assert_close(first, w)
    assert_close(student.fit(X, y, 0.6, 5), reference.fit(X, y, 0.6, 5))


@points(0.25)
def test_fit_steps(student, reference):
    """From zero, exactly as many steps as asked for, however small they are."""
    assert_starts_at_zero(student, X, y)
    assert_takes_every_step(student, reference, X, y, np.array([4.2, 4.8, 4.5]))


@points(0.25)
def test_fit_second_step(student, reference):
    """Weight decay first shows in the second step, when w is no longer 0."""
    decayed = suspect_other_decay(student, X, y, 0.6, 0.4)
    assert_close(decayed, reference.fit(X, y, 0.6, 2, 0.4))


@points(0.25)
def test_fit_with_decay(student, reference, rng):
    """Two overlapping clouds, with weight decay."""
    labels = np.resize([0, 1], 40)
    cloud = rng.normal(size=(40, 2)) + labels[:, None] * [2, 1.5]
    rows = np.column_stack([np.ones(40), cloud])
    got = student.fit(rows, labels, 0.5, 20, lam=0.02)
    want = reference.fit(rows, labels, 0.5, 20, lam=0.02)

    def panel(v):
        return [
            pictures.points(cloud, labels),
            pictures.hyperplane(lambda: v[1:], lambda: -v[0]),
            pictures.axis_labels("x₁", "x₂"),
        ]

    show("Where the probability is ½", yours=panel(got), expected=panel(want))
    assert_close(got, want)


@points(0.5)
def test_fit_images(student, data):
    """Airplane or frog: 80 % of the test images."""
    X_train, y_train, X_test, y_test, images = airplanes_and_frogs(data)
    scores = X_test @ as_array(student.fit(X_train, y_train, *TRAINING), (13,))
    ranked = np.argsort(scores)
    names = data.class_names[AIRPLANE], data.class_names[FROG]
    show(
        "The test images with your lowest and highest scores",
        yours=pictures.images(
            images[[ranked[:8], ranked[-8:]]], [f"most like: {n}" for n in names]
        ),
    )
    assert_accuracy(scores >= 0, y_test, ACCURACY)
