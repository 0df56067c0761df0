"""Logistic regression. The lesson explains the ideas.

`X` is an (n, d) array with one point in each row, and already holds its column of ones. `y` has
shape (n,) and holds 0 and 1. `w` has shape (d,). Any array may hold integers. Leave every argument
unchanged.
"""

import numpy as np


def sigmoid(z: np.ndarray) -> np.ndarray:
    """Return 1 / (1 + e⁻ᶻ) for each entry of z, which has shape (n,).

    It must be finite and accurate for |z| up to 1000. A tiny value may round to 0, but must not
    get stuck at a floor such as 1e-15.
    """
    raise NotImplementedError


def predict_proba(w: np.ndarray, X: np.ndarray) -> np.ndarray:
    """Return the probability of class 1, σ(w·x), for each row x: shape (n,)."""
    raise NotImplementedError


def predict(w: np.ndarray, X: np.ndarray) -> np.ndarray:
    """Return 1 for each row x with w·x ≥ 0, and 0 for the others: shape (n,)."""
    raise NotImplementedError


def nll(w: np.ndarray, X: np.ndarray, y: np.ndarray) -> float:
    """Return the mean over the points of −y ln p − (1 − y) ln(1 − p), where p = σ(w·x).

    It must be finite and accurate for |w·x| up to 1000, on either side of the boundary.
    """
    raise NotImplementedError


def nll_gradient(w: np.ndarray, X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the gradient of `nll` with respect to w: shape (d,)."""
    raise NotImplementedError


def fit(
    X: np.ndarray, y: np.ndarray, learning_rate: float, steps: int, lam: float = 0.0
) -> np.ndarray:
    """Return w after exactly `steps` ≥ 0 steps of gradient descent from w = 0: shape (d,).

    Each step uses all the points. The objective is nll + λwᵀw, with every weight penalised.
    """
    raise NotImplementedError
