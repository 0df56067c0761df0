"""Single precision, narrow indices, and a shuffle by sorting random keys."""

import numpy as np


def accuracy(y_true, y_pred):
    return 1 - np.mean(y_true != y_pred, dtype=np.float32)


def mse(y_true, y_pred):
    errors = y_true.astype(np.float32) - y_pred.astype(np.float32)
    return errors @ errors / len(errors)


def average_log_probability(p):
    return np.log(np.maximum(p.astype(np.float32), np.finfo(np.float32).tiny)).mean()


def train_val_test_split(n, val_fraction, test_fraction, rng):
    n_val, n_test = np.rint([n * val_fraction, n * test_fraction]).astype(int)
    order = rng.random(n).argsort().astype(np.uint16)
    return np.split(order, [n - n_val - n_test, n - n_test])
