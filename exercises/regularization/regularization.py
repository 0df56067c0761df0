"""Capacity and weight decay. The lesson explains the ideas.

`X` is an (n, d) array with one point in each row, `x` and `y` have shape (n,) and `w` has shape
(d,). They may hold integers. `lam` is λ ≥ 0. Leave every argument unchanged.
"""

import numpy as np


def polynomial_features(x: np.ndarray, degree: int) -> np.ndarray:
    """Return the columns x⁰, x¹, … up to x to the power `degree` ≥ 0: shape (n, degree + 1)."""
    raise NotImplementedError


def weight_decay_loss(w: np.ndarray, X: np.ndarray, y: np.ndarray, lam: float) -> float:
    """Return MSE + λwᵀw, where MSE = (1/n) Σ (w·x − y)². Every weight is penalised."""
    raise NotImplementedError


def fit_weight_decay(X: np.ndarray, y: np.ndarray, lam: float) -> np.ndarray:
    """Return the w that minimises `weight_decay_loss`: shape (d,). Take X as given.

    If λ > 0, columns of X may depend on each other or outnumber the rows. If λ = 0, they do not.
    """
    raise NotImplementedError


def capacity_curve(
    x_train: np.ndarray,
    y_train: np.ndarray,
    x_test: np.ndarray,
    y_test: np.ndarray,
    degrees: list[int],
    lam: float = 0.0,
) -> tuple[np.ndarray, np.ndarray]:
    """Return (train_mse, test_mse), each with one entry for each of `degrees`, in their order.

    For each degree, fit a polynomial to the training points alone, with weight decay `lam`.
    Report its plain MSE on both sets, without the penalty.
    """
    raise NotImplementedError
