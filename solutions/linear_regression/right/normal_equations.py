"""The normal equations, with a pseudo-inverse in place of the inverse."""

import numpy as np


def add_bias(X):
    return np.hstack((np.ones((X.shape[0], 1), X.dtype), X))


def predict(w, X):
    return np.sum(X * w, axis=1)


def mse_gradient(w, X, y):
    return 2 * (X.T @ X @ w - X.T @ y) / y.size


def fit(X, y):
    return np.linalg.pinv(X.T @ X) @ X.T @ y
