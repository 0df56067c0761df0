"""Performance measures, and a split into training, validation and test sets."""

import numpy as np


def accuracy(y_true: np.ndarray, y_pred: np.ndarray) -> float:
    """The fraction of labels that agree."""
    return float(np.mean(np.equal(y_true, y_pred)))


def mse(y_true: np.ndarray, y_pred: np.ndarray) -> float:
    """The mean of the squared errors."""
    return float(np.mean(np.subtract(y_pred, y_true, dtype=float) ** 2))


def average_log_probability(p: np.ndarray) -> float:
    """The mean of the logarithms. The product of the probabilities would round to 0."""
    return float(np.mean(np.log(p)))


def train_val_test_split(
    n: int, val_fraction: float, test_fraction: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One shuffle, cut in two places."""
    n_val, n_test = _sizes(n, val_fraction, test_fraction)
    val, test, train = np.split(rng.permutation(n), [n_val, n_val + n_test])
    return train, val, test


def _sizes(n: int, val_fraction: float, test_fraction: float) -> tuple[int, int]:
    return round(n * val_fraction), round(n * test_fraction)
