"""Support vector machines. The lesson explains the ideas.

The hyperplane is w·x − b = 0: mind the minus. `X` is an (n, d) array with one point in each row,
`w` has shape (d,), `b` is a single number, and `y` holds n labels, each −1 or +1. Arrays may hold
signed integers. Leave every argument unchanged.

Fit by any method. The fits get at most 200 standardised points in at most 10 dimensions, of both
classes. Where the margin is hard, the gap between the classes is at least a tenth of the data's
spread.
"""

import numpy as np


def predict(w: np.ndarray, b: float, X: np.ndarray) -> np.ndarray:
    """Return +1 for each row x with w·x − b ≥ 0, and −1 for the others: shape (n,)."""
    raise NotImplementedError


def margin(w: np.ndarray) -> float:
    """Return the distance from the hyperplane to either edge of the band: 1/‖w‖."""
    raise NotImplementedError


def hinge_loss(w: np.ndarray, b: float, X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return max(0, 1 − y(w·x − b)) for each point: shape (n,)."""
    raise NotImplementedError


def objective(w: np.ndarray, b: float, X: np.ndarray, y: np.ndarray, lam: float) -> float:
    """Return ‖w‖² + lam · (the sum of the hinge losses)."""
    raise NotImplementedError


def fit_soft_margin(X: np.ndarray, y: np.ndarray, lam: float) -> tuple[np.ndarray, float]:
    """Return (w, b) whose objective is within 5 % of the least. `lam` is from 0.1 to 10."""
    raise NotImplementedError


def solve_dual(K: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the hard margin's Lagrange multipliers α for the (n, n) Gram matrix K: shape (n,).

    They must have α ≥ 0 and |Σ αᵢyᵢ| ≤ 0.001 Σ αᵢ, and bring Σ αᵢ − ½ ΣΣ αᵢαⱼyᵢyⱼKᵢⱼ within 2 %
    of its maximum. K may come from any kernel.
    """
    raise NotImplementedError


def fit_hard_margin(X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, float]:
    """Return (w, b) with y(w·x − b) ≥ 0.98 for every point, and 1/‖w‖ within 2 % of the best."""
    raise NotImplementedError


def support_vectors(
    w: np.ndarray, b: float, X: np.ndarray, y: np.ndarray, tol: float = 1e-2
) -> np.ndarray:
    """Return the indices of all points with y(w·x − b) ≤ 1 + tol, in ascending order."""
    raise NotImplementedError


def rbf_kernel(A: np.ndarray, B: np.ndarray, gamma: float) -> np.ndarray:
    """Return exp(−gamma · ‖a − b‖²) for each row a of A and b of B: shape (len(A), len(B))."""
    raise NotImplementedError


def kernel_classify(
    X_train: np.ndarray, y_train: np.ndarray, X: np.ndarray, gamma: float
) -> np.ndarray:
    """Return −1 or +1 for each row of X: shape (len(X),).

    The labels are those of the hard-margin SVM, with its b, that is fitted to the training points
    with the RBF kernel of this `gamma`. Points close to its boundary may go either way.
    """
    raise NotImplementedError
