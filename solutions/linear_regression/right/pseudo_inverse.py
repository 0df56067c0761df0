"""The pseudo-inverse of X itself, and central differences."""

import numpy as np


def add_bias(X):
    return np.pad(X, ((0, 0), (1, 0)), constant_values=1)


def predict(w, X):
    return np.inner(X, w)


def mse_gradient(w, X, y):
    def mse(v):
        return np.mean((predict(v, X) - y) ** 2)

    return [(mse(w + step) - mse(w - step)) / 2 for step in np.eye(len(w))]


def fit(X, y):
    return np.linalg.pinv(X) @ y
