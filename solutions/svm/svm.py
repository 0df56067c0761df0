"""Support vector machines, all fitted through the dual problem."""

import numpy as np


def predict(w: np.ndarray, b: float, X: np.ndarray) -> np.ndarray:
    """+1 on or above the hyperplane, −1 below it."""
    return np.where(np.dot(X, w) - b >= 0, 1, -1)


def margin(w: np.ndarray) -> float:
    """The distance from the hyperplane to either edge of the band."""
    return float(1 / np.linalg.norm(w))


def hinge_loss(w: np.ndarray, b: float, X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """How far each point falls short of its edge of the band."""
    return np.maximum(0, 1 - y * (np.dot(X, w) - b))


def objective(w: np.ndarray, b: float, X: np.ndarray, y: np.ndarray, lam: float) -> float:
    """‖w‖² + λ Σ hinge."""
    return float(w @ w + lam * hinge_loss(w, b, X, y).sum())


def _smo(K: np.ndarray, y: np.ndarray, cap: float = np.inf) -> tuple[np.ndarray, float]:
    """Maximise the dual with every α at most `cap`. Returns the products αy, and b.

    Each step moves some αy from one point to another, which keeps Σαy = 0.
    """
    low, high = np.where(y > 0, 0, -cap), np.where(y > 0, cap, 0)
    weights, slope, diagonal = np.zeros(len(y)), y.astype(float), K.diagonal()
    for _ in range(100_000):
        i = np.where(weights < high, slope, -np.inf).argmax()
        gain = np.where(weights > low, slope[i] - slope, -np.inf)
        if not gain.max() > 1e-4:
            break
        curvature = np.maximum(diagonal[i] + diagonal - 2 * K[i], 1e-12)
        j = (np.maximum(gain, 0) ** 2 / curvature).argmax()
        step = min(gain[j] / curvature[j], high[i] - weights[i], weights[j] - low[j])
        weights[i] += step
        weights[j] -= step
        slope -= step * (K[i] - K[j])
    # At the maximum, every point on an edge of the band has the slope −b.
    return weights, float(gain.max() / 2 - slope[i])


def fit_soft_margin(X: np.ndarray, y: np.ndarray, lam: float) -> tuple[np.ndarray, float]:
    """Half of the objective is ½‖w‖² + (λ/2) Σ hinge, whose dual caps each α at λ/2."""
    weights, b = _smo(X @ X.T, y, lam / 2)
    return weights @ X, b


def solve_dual(K: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The hard margin's Lagrange multipliers."""
    return np.abs(_smo(np.asarray(K), np.asarray(y))[0])


def fit_hard_margin(X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, float]:
    """The separating hyperplane with the widest margin."""
    weights, b = _smo(X @ X.T, y)
    return weights @ X, b


def support_vectors(
    w: np.ndarray, b: float, X: np.ndarray, y: np.ndarray, tol: float = 1e-2
) -> np.ndarray:
    """The points on their edge of the band, or short of it."""
    return np.flatnonzero(y * (X @ w - b) <= 1 + tol)


def rbf_kernel(A: np.ndarray, B: np.ndarray, gamma: float) -> np.ndarray:
    """exp(−γ‖a − b‖²) for every pair of rows."""
    return np.exp(-gamma * ((np.asarray(A, float)[:, None] - B) ** 2).sum(axis=2))


def kernel_classify(
    X_train: np.ndarray, y_train: np.ndarray, X: np.ndarray, gamma: float
) -> np.ndarray:
    """A hard-margin SVM is linear in a point's kernel values, with the weights αy."""
    weights, b = _smo(rbf_kernel(X_train, X_train, gamma), y_train)
    return predict(weights, b, rbf_kernel(X, X_train, gamma))
