"""Linear regression. The lesson explains the ideas.

`X` is an (n, d) array with one point in each row, `y` has shape (n,) and `w` has shape (d,).
They may hold integers. Only `add_bias` adds a column: the other functions take `X` as given.
Leave every argument unchanged.
"""

import numpy as np


def add_bias(X: np.ndarray) -> np.ndarray:
    """Return X with a column of ones in front: shape (n, d + 1). Always add it."""
    raise NotImplementedError


def predict(w: np.ndarray, X: np.ndarray) -> np.ndarray:
    """Return the prediction w·x for each row x of X: shape (n,)."""
    raise NotImplementedError


def mse_gradient(w: np.ndarray, X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the gradient, with respect to w, of MSE = (1/n) Σ (w·x − y)²: shape (d,)."""
    raise NotImplementedError


def fit(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return a w that minimises the MSE: shape (d,).

    Columns of X may differ in scale, by millions, depend on each other, or hold only zeros. There
    may be fewer rows than columns. Where many w reach the least MSE, any of them is right.
    """
    raise NotImplementedError
