import math

import numpy as np

from exercises.evaluation.support import (
    as_split,
    assert_partition,
    assert_shuffled_by_rng,
    assert_sizes,
    sizes,
)
from grader.checks import assert_close, expect, points, suspect


@points(0.5)
def test_accuracy(student, rng):
    """Accuracy with two classes or many, of unequal sizes."""
    for n, classes in [(53, 5), (31, 2), (997, 300)]:
        y_true = rng.integers(classes, size=(2, n)).min(axis=0)
        wrong = rng.permutation(n) < rng.integers(n // 5, n // 2)
        y_pred = (y_true + wrong * rng.integers(1, classes, n)) % classes
        assert_close(student.accuracy(y_true, y_pred), 1 - wrong.mean())


@points(0.5)
def test_accuracy_edges(student, rng):
    """Accuracy with a single example, a single class, or a class that is only predicted."""
    label, n = rng.integers(1, 9), rng.integers(11, 20)
    same = np.full(n, label)
    assert_close(student.accuracy(same, np.append(same[3:], [0, 9, 9])), 1 - 3 / n)
    assert_close(student.accuracy(same[:1], same[:1]), 1)
    assert_close(student.accuracy(same[:1], same[:1] + 1), 0)


@points(0.5)
def test_mse(student, reference, rng):
    """The MSE of large and small errors, and of a single example."""
    for n, scale in [(23, 3), (200, 1000), (9, 0.02), (1, 5)]:
        y_true = rng.normal(0, scale, n)
        y_pred = y_true + scale * rng.choice([-1, 1], n) * rng.uniform(0.5, 2, n)
        assert_close(student.mse(y_true, y_pred), reference.mse(y_true, y_pred), atol=0)
    assert_close(student.mse(y_true, y_true), 0)


@points(0.5)
def test_mse_of_integers(student, reference, rng):
    """The MSE of integers, and of integers against floats."""
    for _ in range(4):
        y_true, y_pred = rng.integers(-9, 10, (2, 13))
        for pair in [(y_true, y_pred), (y_true, y_pred + 0.4), (y_true - 0.7, y_pred)]:
            assert_close(student.mse(*pair), reference.mse(*pair))


def same_average(student, reference, p):
    assert_close(student.average_log_probability(p), reference.average_log_probability(p))


@points(0.5)
def test_log_probability(student, reference, rng):
    """The average for a few examples, a single one, and probabilities of 1."""
    for p in (rng.uniform(0.02, 0.9, 17), rng.uniform(0.1, 0.5, 1), np.array([1, 0.3, 0.3, 1])):
        same_average(student, reference, p)
    assert_close(student.average_log_probability(np.ones(3)), 0, atol=1e-6)


@points(0.25)
def test_log_probability_of_many(student, reference, rng):
    """The average for thousands of examples."""
    same_average(student, reference, rng.uniform(0.05, 0.6, 3000))


@points(0.25)
def test_log_probability_tiny(student, reference, rng):
    """The average when one probability is tiny."""
    p = rng.uniform(0.05, 0.6, 5)
    same_average(student, reference, p)
    suspect("probabilities_altered")
    same_average(student, reference, np.append(p, 10 ** -rng.uniform(22, 28)))


# Both sizes round up, both down, or one each way, and none is near .5. In floats, 100 × 0.29 is
# just below 29, and 100 × 0.07 just above 7.
FRACTIONS = [
    (47, 0.21, 0.3),
    (23, 0.16, 0.29),
    (31, 0.14, 0.27),
    (58, 0.35, 0.1),
    (100, 0.29, 0.07),
    (20, 0.6, 0.25),
    (3, 0.3, 0.3),
]
WRONG_SIZES = [
    ("sizes_rounded_down", lambda n, v, t: (int(n * v), int(n * t))),
    ("sizes_rounded_up", lambda n, v, t: (math.ceil(n * v), math.ceil(n * t))),
    ("fraction_of_the_rest", lambda n, v, t: (round((n - round(n * t)) * v), round(n * t))),
    ("fraction_of_the_rest", lambda n, v, t: (round(n * v), round((n - round(n * v)) * t))),
]


def right_sizes(n, val_fraction, test_fraction):
    n_val, n_test = round(n * val_fraction), round(n * test_fraction)
    return n - n_val - n_test, n_val, n_test


def suspect_sizes(found):
    """`found` has the three sizes for each of FRACTIONS."""
    expected = [right_sizes(*case) for case in FRACTIONS]
    if all(sum(three) == n for three, (n, _, _) in zip(found, FRACTIONS, strict=True)):
        if np.array_equal(np.sort(found), np.sort(expected)):
            suspect("parts_in_wrong_order")
        elif np.abs(np.subtract(found, expected))[:, 1:].max() <= 2:
            suspect("sizes_off_by_rounding")
    for mistake, rule in WRONG_SIZES:
        if [three[1:] for three in found] == [rule(*case) for case in FRACTIONS]:
            suspect(mistake)


@points(0.5)
def test_split_covers(student, rng):
    """Every index is in exactly one part."""
    for n, val_fraction, test_fraction in FRACTIONS:
        assert_partition(
            as_split(student.train_val_test_split(n, val_fraction, test_fraction, rng)), n
        )


@points(0.5)
def test_split_sizes(student, rng):
    """Each of the two sizes is its own fraction of n, rounded."""
    splits = [as_split(student.train_val_test_split(*case, rng)) for case in FRACTIONS]
    suspect_sizes([sizes(split) for split in splits])
    for split, case in zip(splits, FRACTIONS, strict=True):
        assert_sizes(split, right_sizes(*case))


@points(0.25)
def test_split_with_empty_parts(student, rng):
    """A size of 0 gives an empty part."""
    for case in [(12, 0.25, 0.0), (15, 0.0, 0.2), (8, 0.0, 0.0), (10, 0.02, 0.03), (1, 0.2, 0.2)]:
        split = as_split(student.train_val_test_split(*case, rng))
        assert_partition(split, case[0])
        assert_sizes(split, right_sizes(*case))


@points(0.5)
def test_split_is_random(student, rng):
    """The same seed gives the same split, and another seed gives another."""
    assert_shuffled_by_rng(student, 200, seeds=rng.integers(2**62, size=2))


@points(0.25)
def test_split_is_well_mixed(student, rng):
    """Each part is drawn evenly from all of the indices."""
    n = 3000
    split = as_split(student.train_val_test_split(n, 0.3, 0.3, rng))
    assert_partition(split, n)
    for part in split:
        inside = np.isin(np.arange(n), part)
        # Both margins are over six standard deviations wide.
        evenly = np.abs(inside.reshape(5, -1).mean(axis=1) - inside.mean()).max() < 0.13
        independently = abs(np.mean(inside[1:] & inside[:-1]) - inside.mean() ** 2) < 0.04
        expect(
            len(part) and evenly and independently,
            "Every index should have the same chance of each part, whatever its neighbours get.",
        )
