import numpy as np

from exercises.cross_validation.support import Scoring, assert_folds, assert_selects
from grader.checks import assert_close, assert_equal, points


def assert_k_fold(student, reference, cases):
    for n, k in np.array(cases).tolist():
        assert_folds(student.k_fold(n, k), reference.k_fold(n, k))


@points(0.5)
def test_k_fold_even(student, reference, rng):
    """Rows that divide evenly make equal folds."""
    assert_k_fold(student, reference, [(k * rng.integers(4, 8), k) for k in (4, 2, 5)])


@points(0.75)
def test_k_fold_remainder(student, reference, rng):
    """The first n % k folds are one longer."""
    cases = [(k * rng.integers(3, 7) + extra, k) for k, extra in ((5, 3), (4, 1), (6, 5), (2, 1))]
    assert_k_fold(student, reference, cases)


@points(0.5)
def test_k_fold_short(student, reference, rng):
    """Folds may hold a single row."""
    k = rng.integers(5, 9)
    assert_k_fold(student, reference, [(k, k), (k + 2, k), (2, 2)])


def assert_mean_score(student, reference, rng, n, k):
    """Every row moves the score in its own way, and differently in training and in validation."""
    in_train, in_val = rng.uniform(1, 2, n), rng.uniform(1, 2, n) * np.arange(1, n + 1) ** 2

    def of_rows(train, val):
        return -in_train[train].sum() * in_val[val].sum() / 1000

    expected = np.mean([of_rows(train, val) for train, val in reference.k_fold(n, k)])
    assert_close(Scoring(n, of_rows).cross_validate(student, k), expected)


@points(0.5)
def test_cross_validate(student, reference, rng):
    """Each fold is scored against all the other rows."""
    for n, k in ((12, 4), (10, 2)):
        assert_mean_score(student, reference, rng, n, k)


@points(0.75)
def test_cross_validate_uneven(student, reference, rng):
    """Folds of different lengths count equally."""
    for n, k in ((13, 5), (11, 3)):
        assert_mean_score(student, reference, rng, n, k)


@points(0.25)
def test_cross_validate_single_rows(student, reference, rng):
    """With k = n, each row is left out once."""
    assert_mean_score(student, reference, rng, 6, 6)


# Scores are multiples of a power of two, so equal means are exactly equal however they are summed.
FOLDS = [0, 0, 1, 1, 2, 3]


def numbers(rng, count):
    """Candidates in no order, which are neither positions nor scores."""
    return (50 + rng.permutation(40)[:count]).tolist()


def assert_row_wins(student, candidates, rows, winner):
    table = dict(zip(candidates, np.array(rows) / 16, strict=True))
    assert_selects(student, table, FOLDS, best=candidates[winner])


@points(0.5)
def test_select(student, rng):
    """The best mean wins, not the best fold, median, worst case or mean over rows."""
    rows = [
        [16, 2, 3, 3],  # the best first fold and single fold
        [1, 1, 1, 1],
        [13, 13, 5, 5],  # the best mean over rows
        [9, 8, 9, 8],  # the best worst case
        [7, 8, 12, 12],  # the best mean
        [2, 2, 2, 14],  # the best last fold
        [0, 11, 11, 11],  # the best median, and better than the one before
    ]
    assert_row_wins(student, numbers(rng, 7), rows, 4)


@points(0.25)
def test_select_anywhere(student, rng):
    """The best candidate may be first, last or alone, may be or score 0, and may win narrowly."""
    first, second, third = numbers(rng, 3)
    assert_row_wins(student, [first, second], [[9] * 4, [8] * 4], 0)
    assert_row_wins(student, [second, 0, third], [[5] * 4, [9] * 4, [7] * 4], 1)
    assert_row_wins(student, [third, first], [[8] * 4, [8 + 1 / 256] * 4], 1)
    assert_row_wins(student, [second], [[0] * 4], 0)
    assert_row_wins(student, [third, second, first], [[-3] * 4, [0] * 4, [-1] * 4], 1)


@points(0.25)
def test_select_tie(student, rng):
    """The earliest of the tied candidates wins, even if their folds differ."""
    small, earliest, last, large, other = sorted(numbers(rng, 5))
    rows = [[4, 4, 4, 4], [8, 8, 6, 10], [12, 4, 12, 4], [8, 8, 8, 8], [6, 10, 9, 7]]
    assert_row_wins(student, [other, earliest, large, small, last], rows, 1)


@points(0.25)
def test_select_negative(student, rng):
    """The highest mean wins when all are far below zero."""
    names = [f"model {number}" for number in numbers(rng, 3)]
    assert_row_wins(student, names, np.outer([-5, -2, -7], [1, 2, 3, 2]) * 2.0**40, 1)


@points(0.25)
def test_select_folds(student, reference, rng):
    """Candidates are scored on the folds of `k_fold`."""
    n, k = 11, 3
    pairs = [(train.tolist(), val.tolist()) for train, val in reference.k_fold(n, k)]
    other, swapped, right = numbers(rng, 3)

    def of_rows(candidate, train, val):
        rewards = {other: 0.75, swapped: (val, train) in pairs, right: (train, val) in pairs}
        return rewards[candidate]

    chosen = Scoring(n, of_rows).select(student, [other, swapped, right], k)
    assert_equal(chosen, right, what="the chosen candidate")


def knn_accuracy(candidate, X_train, y_train, X_val, y_val):
    neighbours, metric = candidate
    X_train, X_val = np.asarray(X_train), np.asarray(X_val)
    gaps = np.abs(X_val[:, None] - X_train) ** {"l1": 1, "l2": 2}[metric]
    votes = np.asarray(y_train)[gaps.sum(axis=2).argsort(axis=1)[:, :neighbours]]
    return float(np.mean((votes.mean(axis=1) > 0.5) == y_val))


@points(0.25)
def test_select_for_knn(student, reference, rng):
    """The best k and metric of k-nearest neighbours are chosen."""
    # Four folds of eight give exact accuracies, and these values survive a trip through float32.
    y = rng.permutation(np.arange(32) % 2)
    X = (rng.normal(size=(32, 3)) + y[:, None]).astype(np.float32).astype(float)
    candidates = [(neighbours, metric) for neighbours in (23, 7, 3) for metric in ("l1", "l2")]
    pairs = reference.k_fold(32, 4)
    totals = [
        sum(knn_accuracy(candidate, X[train], y[train], X[val], y[val]) for train, val in pairs)
        for candidate in candidates
    ]
    chosen = student.select_hyperparameter(knn_accuracy, candidates, X, y, 4)
    assert_equal(chosen, candidates[np.argmax(totals)], what="the chosen candidate")
