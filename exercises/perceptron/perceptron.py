"""The perceptron. The lesson explains the ideas.

`X` is an (n, d) array with one point in each row, and already holds its column of ones. `y` has
shape (n,) and holds −1 and +1. `w` has shape (d,). They may hold integers or floats. Leave every
argument unchanged.
"""

import numpy as np


def predict(w: np.ndarray, X: np.ndarray) -> np.ndarray:
    """Return +1 for each row x with w·x ≥ 0, and −1 for the others: shape (n,)."""
    raise NotImplementedError


def zero_one_loss(w: np.ndarray, X: np.ndarray, y: np.ndarray) -> int:
    """Return how many points have (w·x)y ≤ 0."""
    raise NotImplementedError


def fit(X: np.ndarray, y: np.ndarray, epochs: int, learning_rate: float = 1.0) -> np.ndarray:
    """Return w after `epochs` ≥ 0 passes over the rows: shape (d,).

    Start from w = 0 and take the rows in order. Whenever (w·x)y ≤ 0, add
    `learning_rate * y * x` to w before going on. The classes need not be separable.
    """
    raise NotImplementedError
