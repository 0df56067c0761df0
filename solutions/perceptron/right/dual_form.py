"""Counts each point's updates, and builds w only at the end."""

import numpy as np


def predict(w, X):
    return tuple(np.sign(np.sign(np.inner(X, w)) + 0.5))


def zero_one_loss(w, X, y):
    return len(y) - np.sum(y * np.inner(X, w) > 0)


def fit(X, y, epochs, learning_rate=1.0):
    gram, updates = X @ X.T, np.zeros(len(X))
    for visit in range(epochs * len(X)):
        i = visit % len(X)
        updates[i] += y[i] * (gram[i] @ (updates * y)) <= 0
    return learning_rate * (updates * y) @ X
