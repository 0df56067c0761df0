"""Linear regression by least squares."""

import numpy as np


def add_bias(X: np.ndarray) -> np.ndarray:
    """X with a column of ones in front."""
    return np.column_stack([np.ones(len(X)), X])


def predict(w: np.ndarray, X: np.ndarray) -> np.ndarray:
    """w·x for each row x."""
    return np.dot(X, w)


def mse_gradient(w: np.ndarray, X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """(2/n) Xᵀ(Xw − y)."""
    return 2 / len(X) * X.T @ (predict(w, X) - y)


def fit(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The shortest w of least MSE. Least squares needs no inverse, so any rank will do."""
    w, *_ = np.linalg.lstsq(X, y)
    return w
