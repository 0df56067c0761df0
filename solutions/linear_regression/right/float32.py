"""Single precision, and `einsum`."""

import numpy as np


def add_bias(X):
    return np.insert(X.astype(np.float32), 0, 1, axis=1)


def predict(w, X):
    return np.einsum("nd,d->n", X.astype(np.float32), w.astype(np.float32))


def mse_gradient(w, X, y):
    errors = predict(w, X) - y.astype(np.float32)
    return np.mean(2 * errors[:, None] * X.astype(np.float32), axis=0)


def fit(X, y):
    return np.linalg.lstsq(X.astype(np.float32), y.astype(np.float32))[0]
