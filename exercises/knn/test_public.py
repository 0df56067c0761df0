import numpy as np
import pytest

from exercises.knn.support import K, predictions, thumbnails
from grader import pictures
from grader.checks import (
    as_array,
    assert_accuracy,
    assert_close,
    assert_equal,
    expect,
    is_close,
    points,
    show,
    suspect,
)

# The README's example.
X_TRAIN = np.array([[4.0, 4.0], [0.0, 3.0], [-7.0, 1.5], [2.0, 2.0], [5.0, 0.0], [-1.0, -6.0]])
LABELS = np.array([1, 2, 1, 0, 2, 1])
TARGETS = np.array([10.0, 2.5, 7.0, 1.0, 4.25, 20.0])
QUERIES = np.array([[0.0, 0.0], [4.5, 2.75], [-4.0, -3.0]])

# Grey levels of two pixels.
PIXELS = np.array([[9, 12], [200, 190], [60, 40], [255, 230], [120, 135], [30, 100]], np.uint8)
PIXEL_QUERIES = np.array([[10, 14], [198, 185], [115, 140], [64, 35], [250, 235]], np.uint8)


@points(0.5)
def test_neighbors(student):
    """The neighbours of the worked example, nearest first; L2 is the default."""
    expected = [[3, 1, 4, 0], [0, 3, 4, 1], [5, 2, 1, 3]]
    found = student.nearest_neighbors(X_TRAIN, QUERIES, 4)
    if is_close(found, np.fliplr(expected)):
        suspect("neighbours_out_of_order")
    assert_equal(found, expected)


@points(0.25)
def test_neighbors_l1(student):
    """L1 finds other neighbours, in another order."""
    expected = [[1, 3, 4, 5], [5, 2, 1, 3]]
    assert_equal(student.nearest_neighbors(X_TRAIN, QUERIES[[0, 2]], 4, "l1"), expected)


@points(0.25)
def test_neighbors_of_pixels(student):
    """Neighbours among uint8 pixels, with both metrics."""
    expected = [[0, 2, 5], [1, 3, 4], [4, 5, 1], [2, 0, 5], [3, 1, 4]]
    for metric in ("l1", "l2"):
        assert_equal(student.nearest_neighbors(PIXELS, PIXEL_QUERIES, 3, metric), expected)


@points(0.25)
def test_neighbors_of_images(student, reference, data):
    """The 5 nearest of 400 CIFAR-10 images, for each of 5 test images."""
    images, queries = data.X_train[:400], data.X_test[:5]
    found = student.nearest_neighbors(images, queries, 5)
    expected = reference.nearest_neighbors(images, queries, 5)

    def beside(indices):
        chosen = as_array(indices, (5, 5), dtype=int)
        return np.concatenate([queries[:, None], images[chosen]], axis=1)

    captions = [data.class_names[label] for label in data.y_test[:5]]
    show(
        "Each test image, then its nearest neighbours",
        yours=pictures.images(lambda: beside(found), captions),
        expected=pictures.images(beside(expected), captions),
    )
    assert_equal(found, expected)


@points(0.25)
def test_fit_returns_self(student):
    """`fit` returns the classifier, so that calls can be chained."""
    model = student.KNNClassifier()
    fitted = model.fit(X_TRAIN, LABELS)
    if fitted is None:
        suspect("fit_returns_nothing")
    expect(fitted is model, "`fit` should return `self`.")


@points(0.25)
def test_vote(student):
    """By default the nearest point under L2 decides; with a larger k, the majority does."""
    assert_equal(predictions(student, X_TRAIN, LABELS, QUERIES), [0, 1, 1])
    assert_equal(predictions(student, X_TRAIN, LABELS, QUERIES, 1, "l1"), [2, 1, 1])
    assert_equal(predictions(student, X_TRAIN, LABELS, QUERIES, 4), [2, 2, 1])
    assert_equal(predictions(student, X_TRAIN, LABELS, QUERIES, 6), [1, 1, 1])


@points(0.5)
def test_tied_vote(student):
    """A tied vote drops the farthest neighbour until one label leads."""
    votes = np.array(
        [
            [0, 1, 1, 0, 2],  # without the last two, 1 leads
            [3, 2, 0, 2, 0],  # without the last one, 2 leads
            [1, 4, 0, 3, 2],  # only the nearest is left
            [0, 3, 2, 2, 3],
            [2, 0, 0, 1, 2],
            [4, 1, 1, 4, 4],  # no tie
        ]
    )
    # Six groups on a line, far apart. Each has five points in a row, and is asked about its start.
    starts = 100.0 * np.arange(6)[:, None]
    X_train = (starts + np.arange(1, 6)).reshape(-1, 1)
    assert_equal(predictions(student, X_train, votes.ravel(), starts, 5), [1, 2, 1, 2, 0, 4])


@points(0.25)
def test_scattered_points(student, reference, rng):
    """Labels for 50 scattered points, with the defaults, with k = 6 and with L1."""
    X_train, X = rng.uniform(-5, 5, (2, 50, 3)).round(2)
    # Sums of hundredths often tie under L1; this gives each training point its own last digits.
    X_train[:, 0] += np.arange(50) / 10_000
    y = np.arange(50) % 4
    for settings in ({}, {"k": 6}, {"metric": "l1"}):
        found = predictions(student, X_train, y, X, **settings)
        assert_equal(found, predictions(reference, X_train, y, X, **settings))


@points(0.25)
def test_classify_pixels(student):
    """Each uint8 point gets the label of the one next to it, with both metrics."""
    for metric in ("l1", "l2"):
        found = predictions(student, PIXELS, np.arange(6), PIXEL_QUERIES, 1, metric)
        assert_equal(found, [0, 1, 4, 2, 3])


@points(0.5)
@pytest.mark.parametrize("metric", ["l1", "l2"])
def test_accuracy(student, data, metric):
    """10 neighbours with {metric} reach 23% on CIFAR-10 thumbnails."""
    X_train, y_train, X_test, y_test = thumbnails(data)
    found = predictions(student, X_train, y_train, X_test, K, metric)
    show("True and predicted classes", yours=pictures.confusion(y_test, found, data.class_names))
    assert_accuracy(found, y_test, 0.23)


@points(0.5)
def test_regress(student):
    """The mean target of the neighbours, with L2 by default and with L1."""
    assert_close(student.knn_regress(X_TRAIN, TARGETS, QUERIES, 4), [4.4375, 4.4375, 7.625])
    assert_close(student.knn_regress(X_TRAIN, TARGETS, QUERIES, 1, "l1"), [2.5, 10, 20])
    # Here L1, L2 and the largest single difference each pick another point.
    X_train, origin = np.array([[3.0, 3.0], [4.0, 1.0], [4.5, 0.0]]), np.zeros((1, 2))
    assert_close(student.knn_regress(X_train, TARGETS[:3], origin, 1, "l1"), [7])
    assert_close(student.knn_regress(X_train, TARGETS[:3], origin, 1), [2.5])


@points(0.25)
def test_regress_pixels(student):
    """uint8 points with integer targets have means that are not whole."""
    found = student.knn_regress(PIXELS, np.array([1, 20, 4, 40, 9, 3]), PIXEL_QUERIES, 3)
    assert_close(found, np.array([8, 69, 32, 8, 69]) / 3)


@points(0.25)
def test_regions_layout(student):
    """Rows follow `ys`, and columns follow `xs`."""
    corners = np.array([[0.0, 0.0], [10.0, 0.0], [0.0, 10.0], [10.0, 10.0]])
    xs, ys = np.array([1.0, 4.0, 9.0]), np.array([2.0, 8.0])
    assert_equal(student.decision_regions(corners, np.arange(4), xs, ys, 1), [[0, 0, 1], [2, 2, 3]])


@points(0.5)
def test_regions(student, reference, rng):
    """The regions of three overlapping classes, with k = 5."""
    y = np.arange(30) % 3
    X = (np.array([[-1.5, -0.5], [1.5, -0.5], [0, 1]])[y] + rng.normal(0, 0.8, (30, 2))).round(2)
    xs, ys = np.linspace(-3.4, 3.5, 32), np.linspace(-2.4, 2.7, 24)
    found, expected = (module.decision_regions(X, y, xs, ys, 5) for module in (student, reference))
    dots = pictures.points(X, y)
    show(
        "Decision regions",
        yours=[pictures.regions(xs, ys, found), dots],
        expected=[pictures.regions(xs, ys, expected), dots],
    )
    assert_equal(found, expected)
