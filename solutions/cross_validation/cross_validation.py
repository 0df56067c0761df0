"""k-fold cross-validation, and choosing a hyperparameter with it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np


def k_fold(n: int, k: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """k pairs of training and validation indices; the first n % k folds are one longer."""
    rows = np.arange(n)
    return [(np.delete(rows, fold), fold) for fold in np.array_split(rows, k)]


def cross_validate(score: Callable[..., float], X: np.ndarray, y: np.ndarray, k: int) -> float:
    """The mean score over the folds."""
    X, y = np.asarray(X), np.asarray(y)
    scores = [score(X[train], y[train], X[val], y[val]) for train, val in k_fold(len(X), k)]
    return float(np.mean(scores))


def select_hyperparameter(
    score: Callable[..., float], candidates: Sequence[Any], X: np.ndarray, y: np.ndarray, k: int
) -> Any:
    """The candidate with the best mean score. Of equals, `max` keeps the first."""
    return max(candidates, key=lambda candidate: cross_validate(partial(score, candidate), X, y, k))
