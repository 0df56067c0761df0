"""Logistic regression by gradient descent, for labels 0 and 1."""

import numpy as np


def sigmoid(z: np.ndarray) -> np.ndarray:
    """1 / (1 + e⁻ᶻ), arranged so that no exponent is positive."""
    small = np.exp(-np.abs(z))
    return np.where(np.greater_equal(z, 0), 1, small) / (1 + small)


def predict_proba(w: np.ndarray, X: np.ndarray) -> np.ndarray:
    """The probability of class 1 for each row."""
    return sigmoid(np.dot(X, w))


def predict(w: np.ndarray, X: np.ndarray) -> np.ndarray:
    """1 where w·x ≥ 0, else 0."""
    return (X @ w >= 0).astype(int)


def nll(w: np.ndarray, X: np.ndarray, y: np.ndarray) -> float:
    """The mean of ln(1 + e⁻ᶻ) for class 1 and ln(1 + eᶻ) for class 0."""
    z = X @ w
    return float(np.mean(np.logaddexp(0, np.where(y == 1, -z, z))))


def nll_gradient(w: np.ndarray, X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """(1/n) Xᵀ(p − y)."""
    return X.T @ (sigmoid(X @ w) - y) / len(X)


def fit(
    X: np.ndarray, y: np.ndarray, learning_rate: float, steps: int, lam: float = 0.0
) -> np.ndarray:
    """Full-batch gradient descent on nll + λwᵀw, from w = 0."""
    w = np.zeros(X.shape[1])
    for _ in range(steps):
        w -= learning_rate * (nll_gradient(w, X, y) + 2 * lam * w)
    return w
