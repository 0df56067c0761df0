"""The perceptron, for labels −1 and +1."""

import numpy as np


def predict(w: np.ndarray, X: np.ndarray) -> np.ndarray:
    """+1 where w·x ≥ 0, else −1."""
    return np.where(np.dot(X, w) >= 0, 1, -1)


def zero_one_loss(w: np.ndarray, X: np.ndarray, y: np.ndarray) -> int:
    """How many points are not strictly on their own side."""
    return int(np.count_nonzero((X @ w) * y <= 0))


def fit(X: np.ndarray, y: np.ndarray, epochs: int, learning_rate: float = 1.0) -> np.ndarray:
    """From w = 0, correct w at each point that is not strictly on its own side."""
    w = np.zeros(X.shape[1])
    for _ in range(epochs):
        for x, label in zip(X, y, strict=True):
            if (w @ x) * label <= 0:
                w += learning_rate * label * x
    return w
