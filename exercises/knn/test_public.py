from functools import partial
from itertools import product

import numpy as np
import pytest

from exercises.knn.support import K, assert_takes_pixels, predictions, thumbnails
from grader import pictures
from grader.checks import (
    as_array,
    assert_accuracy,
    assert_close,
    assert_equal,
    assert_smallest,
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
ROWS = np.arange(30)

# Grey levels of two pixels.
PIXELS = np.array([[9, 12], [200, 190], [60, 40], [255, 230], [120, 135], [30, 100]], np.uint8)
PIXEL_QUERIES = np.array([[10, 14], [198, 185], [115, 140], [64, 35], [250, 235]], np.uint8)
# These wrap around in uint8 too, but their squares and products still fit in 16 bits.
DARK = np.array(
    [[60, 54, 8], [28, 57, 1], [31, 24, 19], [45, 44, 35], [19, 57, 48], [5, 56, 1]], np.uint8
)
DARK_QUERIES = np.array(
    [[58, 39, 8], [26, 40, 41], [41, 51, 57], [40, 27, 48], [38, 11, 50]], np.uint8
)


def assert_both_metrics_take_pixels(student, reference, answer):
    """`answer(module, metric, X_train, X)` is what a module says about those points."""
    cases = [
        ((DARK, DARK_QUERIES), "uint8_wraparound"),
        ((PIXELS, PIXEL_QUERIES), "type_too_narrow"),
    ]
    for (arrays, mistake), metric in product(cases, ("l2", "l1")):
        expected = answer(reference, metric, *arrays)
        assert_takes_pixels(partial(answer, student, metric), arrays, expected, mistake)


def assert_finds_equal_points(answer, rng):
    """`answer(X_train, X)` tells which row of X_train is nearest to each row of X."""
    X_train = rng.uniform(0, 1, (30, 12)).round(2)
    assert_close(answer(X_train, X_train + 0.02), np.arange(30))
    suspect("equal_point_missed")
    assert_close(answer(X_train, X_train), np.arange(30))


def assert_follows_metric(answer):
    """`answer(X_train, X, metric)` tells which row of X_train is nearest to each row of X."""
    # Ten groups, far apart. In each, L1, L2 and the largest difference pick different points.
    X, starts = np.column_stack([100.0 * np.arange(10), np.zeros(10)]), ROWS[::3]
    steps = [np.roll([[4.5, 0], [4, 1], [3, 3]], group, axis=0) for group in range(10)]
    X_train = (X[:, None] + steps).reshape(30, 2)
    under_l1, under_l2 = (starts + (np.arange(10) + place) % 3 for place in (0, 1))
    assert_close(answer(X_train, X, "l2"), under_l2)
    found = answer(X_train, X, "l1")
    if is_close(found, under_l2):
        suspect("l2_for_l1")
    assert_close(found, under_l1)


@points(0.25)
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
def test_neighbors_of_pixels(student, reference):
    """Neighbours among uint8 pixels, with both metrics."""

    def answer(module, metric, X_train, X):
        return module.nearest_neighbors(X_train, X, 3, metric)

    assert_both_metrics_take_pixels(student, reference, answer)


@points(0.25)
def test_neighbors_edges(student, rng):
    """All points as neighbours, equally distant points, and a point that equals the query."""
    assert_equal(student.nearest_neighbors(X_TRAIN, QUERIES[:1], 6), [[3, 1, 4, 0, 5, 2]])

    line = np.array([[5.0], [1], [-1], [9]])
    found = student.nearest_neighbors(line, np.zeros((1, 1)), 3)
    if is_close(found, [[1, 1, 0]]) or is_close(found, [[2, 2, 0]]):
        suspect("looked_up_by_distance")
    assert_smallest(found, np.abs(line.T), 3)

    def answer(X_train, X):
        return np.ravel(as_array(student.nearest_neighbors(X_train, X, 1), (len(X), 1)))

    assert_finds_equal_points(answer, rng)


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
def test_defaults(student, rng):
    """By default the nearest point under L2 decides, also if it equals the query."""
    assert_equal(predictions(student, X_TRAIN, LABELS, QUERIES), [0, 1, 1])
    assert_finds_equal_points(lambda X_train, X: predictions(student, X_train, ROWS, X), rng)


@points(0.25)
def test_vote(student):
    """The metric chooses the neighbours, and their majority wins."""
    assert_follows_metric(lambda X_train, X, name: predictions(student, X_train, ROWS, X, 1, name))
    assert_equal(predictions(student, X_TRAIN, LABELS, QUERIES, 4), [2, 2, 1])
    assert_equal(predictions(student, X_TRAIN, LABELS, QUERIES, 6), [1, 1, 1])


@points(0.25)
def test_separate_models(student):
    """Classifiers share nothing, `predict` keeps nothing, and a new `fit` starts afresh."""
    first, second = student.KNNClassifier(1), student.KNNClassifier(1)
    first.fit(X_TRAIN, LABELS)
    assert_equal(first.predict(QUERIES), [0, 1, 1])
    suspect("predictions_kept")
    assert_equal(first.predict(QUERIES), [0, 1, 1])
    second.fit(X_TRAIN, LABELS + 3)
    suspect("models_share_data")
    assert_equal(first.predict(QUERIES), [0, 1, 1])
    suspect("fit_keeps_old_data")
    first.fit(X_TRAIN + 0.5, LABELS + 6)
    assert_equal(first.predict(X_TRAIN + 0.1), LABELS + 6)


@points(0.25)
def test_tied_vote(student, reference, rng):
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
    # Each group has labels of its own: the second's are 5 higher, the third's 10, and so on.
    offsets = 5 * np.arange(6)
    found = predictions(student, X_train, (votes + offsets[:, None]).ravel(), starts, 5)
    assert_equal(found, offsets + np.array([1, 2, 1, 2, 0, 4]))

    # Each label has two votes, so the order of all neighbours counts. NumPy's partial sort happens
    # to sort a small k fully, but not this one.
    line, X = rng.permutation(600)[:, None] - 300, np.array([[-71.75], [3.25], [40.25], [88.25]])
    assert_equal(predictions(student, line, line[:, 0] % 200, X, 1), [128, 3, 40, 88])
    suspect("neighbours_out_of_order")
    found = predictions(student, line, line[:, 0] % 200, X, 400)
    assert_equal(found, predictions(reference, line, line[:, 0] % 200, X, 400))


@points(0.5)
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
def test_classify_pixels(student, reference):
    """Each uint8 point gets the label of the one next to it, with both metrics."""

    def answer(module, metric, X_train, X):
        return predictions(module, X_train, np.arange(6), X, 1, metric)

    assert_both_metrics_take_pixels(student, reference, answer)


@points(0.25)
@pytest.mark.parametrize("metric", ["l1", "l2"])
def test_accuracy(student, data, metric):
    """10 neighbours with {metric} reach 23% on CIFAR-10 thumbnails."""
    X_train, y_train, X_test, y_test = thumbnails(data)
    found = predictions(student, X_train, y_train, X_test, K, metric)
    show("True and predicted classes", yours=pictures.confusion(y_test, found, data.class_names))
    assert_accuracy(found, y_test, 0.23)


@points(0.25)
def test_regress(student):
    """The mean target of the neighbours, with L2 by default and with L1."""
    assert_close(student.knn_regress(X_TRAIN, TARGETS, QUERIES, 4), [4.4375, 4.4375, 7.625])
    assert_follows_metric(lambda X_train, X, name: student.knn_regress(X_train, ROWS, X, 1, name))
    assert_close(student.knn_regress(X_TRAIN, TARGETS, QUERIES, 1), [1, 10, 20])


@points(0.25)
def test_regress_pixels(student, reference):
    """uint8 points with integer targets have means that are not whole."""

    def answer(module, metric, X_train, X):
        return module.knn_regress(X_train, np.array([1, 20, 4, 40, 9, 3]), X, 3, metric)

    assert_both_metrics_take_pixels(student, reference, answer)


@points(0.25)
def test_regress_equal_points(student, rng):
    """With one neighbour, a training point gets its own target."""
    assert_finds_equal_points(lambda X_train, X: student.knn_regress(X_train, ROWS, X, 1), rng)


@points(0.25)
def test_regions_layout(student):
    """Rows follow `ys`, and columns follow `xs`."""
    corners = np.array([[0.0, 0.0], [10.0, 0.0], [0.0, 10.0], [10.0, 10.0]])
    xs, ys = np.array([1.0, 4.0, 9.0]), np.array([2.0, 8.0])
    assert_equal(student.decision_regions(corners, np.arange(4), xs, ys, 1), [[0, 0, 1], [2, 2, 3]])


@points(0.25)
def test_regions_of_pixels(student, reference):
    """Regions for uint8 points."""
    ticks = np.array([2, 19, 45, 78], np.uint8)
    arrays = PIXELS // 3, ticks, ticks[:3] + 1

    def answer(X_train, xs, ys):
        return student.decision_regions(X_train, np.arange(6), xs, ys, 1)

    expected = reference.decision_regions(arrays[0], np.arange(6), *arrays[1:], 1)
    assert_takes_pixels(answer, arrays, expected, "uint8_wraparound")


@points(0.25)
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
        expected=[pictures.regions(xs, ys, expected), dots, pictures.axis_labels("xs", "ys")],
    )
    assert_equal(found, expected)
