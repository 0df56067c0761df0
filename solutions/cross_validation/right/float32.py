"""Narrow types, masks, and one table of all the scores."""

import numpy as np


def k_fold(n, k):
    fold_of = np.sort(np.arange(n) % k)
    rows = np.arange(n, dtype=np.uint16)
    return tuple((rows[fold_of != fold], rows[fold_of == fold]) for fold in range(k))


def cross_validate(score, X, y, k):
    X = X.astype(np.float32)
    return np.float32([score(X[a], y[a], X[b], y[b]) for a, b in k_fold(len(y), k)]).mean()


def select_hyperparameter(score, candidates, X, y, k):
    X = X.astype(np.float32)
    table = [[score(c, X[a], y[a], X[b], y[b]) for c in candidates] for a, b in k_fold(len(y), k)]
    return candidates[np.float32(table).mean(axis=0).argmax()]
