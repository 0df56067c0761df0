"""Single precision, the sigmoid as a tanh, and booleans for labels."""

import numpy as np


def sigmoid(z):
    return (1 + np.tanh(np.float32(z) / 2)) / 2


def predict_proba(w, X):
    return sigmoid(np.float32(X) @ np.float32(w))


def predict(w, X):
    return predict_proba(w, X) >= 0.5


def nll(w, X, y):
    z = np.float32(X) @ np.float32(w)
    return np.mean(np.logaddexp(np.float32(0), z) - np.float32(y) * z)


def nll_gradient(w, X, y):
    return np.mean(np.float32(predict_proba(w, X) - y)[:, None] * np.float32(X), axis=0)


def fit(X, y, learning_rate, steps, lam=0.0):
    w = np.zeros(X.shape[1], np.float32)
    for _ in range(steps):
        w = (1 - 2 * learning_rate * lam) * w - learning_rate * nll_gradient(w, X, y)
    return w
