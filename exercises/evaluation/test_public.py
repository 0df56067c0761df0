import numpy as np

from exercises.evaluation.support import (
    as_split,
    assert_partition,
    assert_shuffled_by_rng,
    assert_sizes,
    sizes,
)
from grader import pictures
from grader.checks import assert_close, points, show, suspect


@points(0.5)
def test_accuracy(student):
    """Five of seven labels are right."""
    y_true, y_pred = np.array([0, 0, 0, 0, 1, 1, 2]), np.array([0, 0, 0, 2, 1, 0, 2])
    assert_close(student.accuracy(y_true, y_pred), 5 / 7)


@points(0.5)
def test_accuracy_extremes(student):
    """All labels right gives 1, and all wrong gives 0."""
    labels = np.array([2, 0, 1, 1])
    assert_close(student.accuracy(labels, labels), 1)
    assert_close(student.accuracy(labels, np.array([1, 2, 0, 2])), 0)


@points(0.5)
def test_mse(student):
    """The errors 0.5, −2, 0 and 3 have a mean square of 3.3125."""
    y_true, y_pred = np.array([1.0, 4.0, 2.5, -1.0]), np.array([1.5, 2.0, 2.5, 2.0])
    assert_close(student.mse(y_true, y_pred), 3.3125)


@points(0.5)
def test_mse_of_integers(student):
    """Integers have a mean that is not whole."""
    assert_close(student.mse(np.array([3, 10, 7]), np.array([5, 5, 10])), 38 / 3)


@points(0.5)
def test_log_probability(student):
    """The probabilities 0.5, 0.25 and 0.8 have a mean logarithm of −0.7675."""
    assert_close(student.average_log_probability(np.array([0.5, 0.25, 0.8])), -0.7675284)


@points(0.25)
def test_log_probability_of_many(student):
    """2,000 probabilities of 0.1 have the same mean as one."""
    assert_close(student.average_log_probability(np.full(2000, 0.1)), -2.3025851)


@points(0.25)
def test_log_probability_tiny(student):
    """A tiny probability counts in full."""
    assert_close(student.average_log_probability(np.array([0.5, 0.25, 0.8])), -0.7675284)
    suspect("probabilities_altered")
    assert_close(student.average_log_probability(np.array([0.5, 1e-20])), -23.3724245)


@points(0.75)
def test_split_covers(student, rng):
    """Each of 40 indices is in exactly one part."""
    returned = student.train_val_test_split(40, 0.2, 0.3, rng)

    def rows():
        return np.array([np.isin(np.arange(40), part) for part in as_split(returned)], int)

    marks = pictures.heatmap(rows, rows="train, val, test", columns="index")
    show("Train, val and test: one mark in each column", yours=marks)
    assert_partition(as_split(returned), 40)


@points(0.5)
def test_split_sizes(student, rng):
    """Each size is rounded on its own: of 47 indices, 21% are 10 and 30% are 14."""
    split = as_split(student.train_val_test_split(47, 0.21, 0.3, rng))
    seen_before = {
        (24, 9, 14): "sizes_rounded_down",
        (22, 10, 15): "sizes_rounded_up",
        (23, 14, 10): "parts_in_wrong_order",
        (26, 7, 14): "fraction_of_the_rest",
        (26, 10, 11): "fraction_of_the_rest",
        (23, 9, 15): "sizes_off_by_rounding",
    }
    if sizes(split) in seen_before:
        suspect(seen_before[sizes(split)])
    assert_sizes(split, (23, 10, 14))
    # Here both sizes round up, and their sum rounds down.
    split = as_split(student.train_val_test_split(23, 0.16, 0.29, rng))
    if np.abs(np.subtract(sizes(split), (12, 4, 7))).max() <= 2:
        suspect("sizes_off_by_rounding")
    assert_sizes(split, (12, 4, 7))


@points(0.25)
def test_split_without_test(student, rng):
    """A fraction of 0 gives an empty part."""
    split = as_split(student.train_val_test_split(10, 0.3, 0.0, rng))
    assert_partition(split, 10)
    assert_sizes(split, (7, 3, 0))


@points(0.5)
def test_split_is_random(student):
    """The split is shuffled, and `rng` alone decides how."""
    assert_shuffled_by_rng(student, 60, seeds=(1, 2))
