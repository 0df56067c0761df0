"""Labels as signs, and a sigmoid that lets the exponential overflow harmlessly."""

import numpy as np


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


def predict_proba(w, X):
    return tuple(sigmoid(np.dot(X, w)))


def predict(w, X):
    return np.heaviside(np.dot(X, w), 1)


def nll(w, X, y):
    margins = (2 * y - 1) * np.dot(X, w)
    return np.where(margins < -30, -margins, np.log1p(np.exp(-margins))).mean()


def nll_gradient(w, X, y):
    signs = 2 * y - 1
    return -(signs * sigmoid(-signs * np.dot(X, w))) @ X / y.size


def fit(X, y, learning_rate, steps, lam=0.0):
    path = [0.0 * X[0]]
    while len(path) <= steps:
        path.append(path[-1] - learning_rate * (nll_gradient(path[-1], X, y) + 2 * lam * path[-1]))
    return path[-1]
