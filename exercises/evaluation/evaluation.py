"""Measuring a model. The lesson explains the ideas.

`y_true`, `y_pred` and `p` have shape (n,), with n ≥ 1. Leave them unchanged.
"""

import numpy as np


def accuracy(y_true: np.ndarray, y_pred: np.ndarray) -> float:
    """Return the fraction of examples, from 0 to 1, whose predicted label is the true one.

    Labels are whole numbers, and there may be more than two classes.
    """
    raise NotImplementedError


def mse(y_true: np.ndarray, y_pred: np.ndarray) -> float:
    """Return the mean of the squared errors. The values may be floats or integers."""
    raise NotImplementedError


def average_log_probability(p: np.ndarray) -> float:
    """Return the mean natural logarithm of the probabilities that a model gave to the examples.

    Each is above 0 and at most 1. There can be thousands, and even one of 1e-30 counts in full.
    """
    raise NotImplementedError


def train_val_test_split(
    n: int, val_fraction: float, test_fraction: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Shuffle the indices 0..n−1 and return them in three disjoint arrays: (train, val, test).

    val has round(n * val_fraction) entries, test has round(n * test_fraction), and train has the
    rest. A fraction may be 0. All randomness comes from rng.
    """
    raise NotImplementedError
