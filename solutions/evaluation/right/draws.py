"""Each part is drawn from what is left, and the rest stays in order."""

import numpy as np


def accuracy(y_true, y_pred):
    return np.count_nonzero(y_true - y_pred == 0) / y_true.size


def mse(y_true, y_pred):
    return np.linalg.norm(y_true - y_pred) ** 2 / y_true.size


def average_log_probability(p):
    return np.log2(p).mean() * np.log(2)


def train_val_test_split(n, val_fraction, test_fraction, rng):
    test = rng.choice(n, round(n * test_fraction), replace=False)
    rest = np.setdiff1d(np.arange(n), test)
    val = rng.choice(rest, round(n * val_fraction), replace=False)
    return np.setdiff1d(rest, val), val, test
