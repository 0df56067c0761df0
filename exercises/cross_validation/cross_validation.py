"""Cross-validation. The lesson explains the ideas.

`X` is an (n, d) array with one point in each row, and `y` has shape (n,). The number of folds `k`
is from 2 to n. Leave every argument unchanged.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np


def k_fold(n: int, k: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return a list of k pairs (train_indices, val_indices), which hold integers.

    The validation folds cut 0, 1, …, n − 1 into k runs, in order and unshuffled. The first n % k
    folds are one longer than the rest. The training indices are all the others, in any order.
    """
    raise NotImplementedError


def cross_validate(score: Callable[..., float], X: np.ndarray, y: np.ndarray, k: int) -> float:
    """Return the mean of score(X_train, y_train, X_val, y_val) over the folds of k_fold.

    Each fold counts once, whatever its length.
    """
    raise NotImplementedError


def select_hyperparameter(
    score: Callable[..., float], candidates: Sequence[Any], X: np.ndarray, y: np.ndarray, k: int
) -> Any:
    """Return the candidate whose mean score over the folds is highest; on a tie, the earliest.

    Here the call is score(candidate, X_train, y_train, X_val, y_val). Scores may be negative.
    `candidates` is a list of one or more numbers, strings or tuples such as (3, "l1").
    """
    raise NotImplementedError
