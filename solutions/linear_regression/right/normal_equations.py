"""The normal equations for columns of length 1, with a pseudo-inverse in place of the inverse."""

import numpy as np


def add_bias(X):
    return np.hstack((np.ones((X.shape[0], 1), X.dtype), X))


def predict(w, X):
    return np.sum(X * w, axis=1)


def mse_gradient(w, X, y):
    return 2 * (X.T @ X @ w - X.T @ y) / y.size


def fit(X, y):
    lengths = np.linalg.norm(X, axis=0) + (X == 0).all(axis=0)
    X = X / lengths
    return np.linalg.pinv(X.T @ X, rcond=1e-12) @ X.T @ y / lengths
