import numpy as np

from exercises.cross_validation.support import Scoring, assert_folds, assert_selects
from grader import pictures
from grader.checks import assert_close, points, show

# The README's example, and the fold that each of its seven rows belongs to.
PAIRS = [([3, 4, 5, 6], [0, 1, 2]), ([0, 1, 2, 5, 6], [3, 4]), ([0, 1, 2, 3, 4], [5, 6])]
FOLDS = [0, 0, 0, 1, 1, 2, 2]


def roles(pairs, n):
    """A row for each round: 1 where an index trains, and −1 where it validates."""
    rows = np.arange(n)
    return pictures.heatmap(
        lambda: [1 * np.isin(rows, train) - np.isin(rows, val) for train, val in pairs],
        rows="round",
        columns="row of X",
    )


@points(0.75)
def test_k_fold_even(student):
    """Six rows make three folds of two."""
    expected = [([2, 3, 4, 5], [0, 1]), ([0, 1, 4, 5], [2, 3]), ([0, 1, 2, 3], [4, 5])]
    assert_folds(student.k_fold(6, 3), expected)


@points(0.5)
def test_k_fold_example(student):
    """With seven rows, the first of three folds is one longer."""
    assert_folds(student.k_fold(7, 3), PAIRS)


@points(0.5)
def test_k_fold_remainder(student, reference):
    """With ten rows, the first two of four folds are one longer."""
    got, want = student.k_fold(10, 4), reference.k_fold(10, 4)
    title = "Each round, from the top: training rows in blue, validation rows in orange"
    show(title, yours=roles(got, 10), expected=roles(want, 10))
    assert_folds(got, want)


def test_cross_validate(student):
    """The mean over three folds, where the score is the last validation row's number, squared."""
    scoring = Scoring(6, lambda train, val: max(val) ** 2)
    assert_close(scoring.cross_validate(student, 3), (1 + 9 + 25) / 3)


@points(0.5)
def test_cross_validate_uneven(student):
    """The mean over uneven folds, where the score is the root of the training rows' sum."""
    scoring = Scoring(7, lambda train, val: sum(train) ** 0.5)
    assert_close(scoring.cross_validate(student, 3), (18**0.5 + 14**0.5 + 10**0.5) / 3)


@points(0.5)
def test_select(student):
    """The best mean wins: 0.6 for 10, 0.7 for 20, 0.5 for 30, 0.3 for 40."""
    table = {10: [0.9, 0.5, 0.4], 20: [0.7, 0.8, 0.6], 30: [0.2, 1.0, 0.3], 40: [0.1, 0.1, 0.7]}
    assert_selects(student, table, FOLDS, best=20)


@points(0.25)
def test_select_anywhere(student):
    """The best candidate may be first or last, may score 0, and may win narrowly."""
    for means, best in [
        ((0.25, 0.5, 0.75), 30),
        ((0.5, 0.25, 0.75), 30),
        ((0.75, 0.25, 0.5), 10),
        ((0.5, 0.5 + 2**-10, 0.25), 20),
        ((0.0, -0.5, -0.25), 10),
    ]:
        table = {name: [mean] * 3 for name, mean in zip((10, 20, 30), means, strict=True)}
        assert_selects(student, table, FOLDS, best)


@points(0.5)
def test_select_tie(student):
    """When (5, "l1") and three later candidates tie for the best mean, the earliest wins."""
    low, high = [0.25, 0.5, 0.25], [0.75, 0.5, 1.0]
    table = {(1, "l1"): low, (5, "l1"): high, (9, "l2"): high, (3, "l2"): high, (7, "l1"): high}
    assert_selects(student, table, FOLDS, best=(5, "l1"))


@points(0.5)
def test_select_negative(student):
    """Among negative means, the highest is best: −6 for 0.5, −9 for 0.25 and −4 for 0.125."""
    table = {0.5: [-6, -7, -5], 0.25: [-10, -9, -8], 0.125: [-3, -4, -5]}
    assert_selects(student, table, FOLDS, best=0.125)
