"""Training rows start after the fold, folds run backwards, and `score` is called by keyword."""

import statistics

import numpy as np


def k_fold(n, k):
    size, extra = divmod(n, k)
    edges = [fold * size + min(fold, extra) for fold in range(k + 1)]
    return [(np.r_[edges[i + 1] : n, : edges[i]], range(edges[i], edges[i + 1])) for i in range(k)]


def cross_validate(score, X, y, k):
    return statistics.fmean(
        score(X_val=X[val], y_val=y[val], X_train=X[train], y_train=y[train])
        for train, val in reversed(k_fold(len(X), k))
    )


def select_hyperparameter(score, candidates, X, y, k):
    if len(candidates) == 1:
        return candidates[0]
    return sorted(
        candidates, key=lambda c: -cross_validate(lambda **rows: score(c, **rows), X, y, k)
    )[0]
