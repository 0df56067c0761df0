"""Shared by this exercise's checks."""

from contextlib import suppress

import numpy as np

from grader.checks import as_array, as_parts, assert_equal, expect, suspect


def assert_folds(returned, expected):
    """Training indices may come in any order."""
    pairs = as_parts(returned, len(expected), what="the list of pairs")
    with suppress(AssertionError):
        if all(as_array(pair).ndim == 1 for pair in pairs):
            suspect("folds_without_training")
    for at, (pair, (train, val)) in enumerate(zip(pairs, expected, strict=True)):
        yours = as_parts(pair, 2, what=f"pair {at}")
        your_val = _indices(yours[1], f"the validation indices of pair {at}")
        your_train = _indices(yours[0], f"the training indices of pair {at}")
        for name, got, want, same in (
            ("validation", your_val, val, your_val == list(val)),
            ("training", your_train, train, sorted(your_train) == list(train)),
        ):
            if not same:
                _suspect_shuffling(pairs)
                message = f"The {name} indices of pair {at} are {got[:30]}"
                expect(same, f"{message}, but should be {list(map(int, want))}.", expected=expected)


def _indices(value, what):
    indices = as_array(value, (None,), dtype=int, what=f"the array of {what}").tolist()
    if indices and np.asarray(value).dtype.kind == "f":
        suspect("float_indices")
        expect(False, f"Floats cannot index an array, and {what} are floats.")
    return indices


def _suspect_shuffling(pairs):
    """Random folds match no list of known answers, but are disjoint and in a muddled order."""
    parts = [[as_array(part, (None,)) for part in as_parts(pair, 2)] for pair in pairs]
    folds = [val for _, val in parts]
    order = np.concatenate(folds)
    if len(set(order)) == len(order) and any((np.diff(fold) < 0).any() for fold in folds):
        suspect("shuffled_folds")


class Scoring:
    """Data whose rows tell their numbers, and a `score` that depends on which rows it is given.

    Row 3 of X is (3, 103), and its label is 203. `of_rows` takes the candidate, if there is one,
    and then the numbers of the training and of the validation rows.
    """

    def __init__(self, n, of_rows):
        rows = np.arange(n)
        self._X, self._y = np.column_stack([rows, rows + 100.0]), rows + 200
        self._of_rows, self._misuses, self._splits = of_rows, [], []

    def cross_validate(self, student, k):
        def score(X_train, y_train, X_val, y_val):
            return self._score((), X_train, y_train, X_val, y_val)

        return self._reviewed(student.cross_validate(score, self._X, self._y, k), k)

    def select(self, student, candidates, k):
        def score(candidate, X_train, y_train, X_val, y_val):
            return self._score((candidate,), X_train, y_train, X_val, y_val)

        chosen = student.select_hyperparameter(score, candidates, self._X, self._y, k)
        return self._reviewed(chosen, k)

    def _score(self, candidate, X_train, y_train, X_val, y_val):
        try:
            rows = _numbers(X_train, y_train, "train"), _numbers(X_val, y_val, "val")
        except AssertionError as misuse:
            self._misuses.append(misuse)
            if np.ndim(y_train) == 2 and np.ndim(X_val) == 1:
                suspect("score_argument_order")
            # Different misuses get different scores, so that none is taken for another.
            return float(np.sqrt([np.size(X_train), np.size(y_train), np.size(X_val)]) @ [1, 3, 7])
        self._splits.append(rows)
        return float(self._of_rows(*candidate, *rows))

    def _reviewed(self, returned, k):
        if self._misuses:
            raise self._misuses[0]
        # The steps within a fold are all 1 if it is contiguous, and all k if rows were dealt out.
        folds = [val for train, val in self._splits if len(val) < len(train)]
        if len({step for fold in folds for step in np.diff(fold).tolist()} - {k}) > 1:
            suspect("shuffled_folds")
        return returned


def _numbers(X, y, part):
    X = as_array(X, (None, 2), what=f"the `X_{part}` that `score` was given")
    y = as_array(y, (len(X),), what=f"the `y_{part}` that `score` was given")
    expect(len(X), f"`score` was given an empty `X_{part}`.")
    expect(
        (X[:, 1] == X[:, 0] + 100).all() and (y == X[:, 0] + 200).all(),
        f"`score` needs rows of `X` as they are in `X_{part}`, and their labels in `y_{part}`.",
    )
    return sorted(X[:, 0].astype(int).tolist())


def assert_selects(student, table, folds, best):
    """The score is table[candidate][fold], where row r belongs to the fold folds[r]."""

    def look_up(candidate, train, val):
        scores = table[tuple(candidate) if isinstance(candidate, list) else candidate]
        return sum(scores[folds[row]] for row in val) / len(val)

    chosen = Scoring(len(folds), look_up).select(student, list(table), max(folds) + 1)
    assert_equal(chosen, best, what="the chosen candidate")
