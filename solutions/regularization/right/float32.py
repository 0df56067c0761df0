"""Single precision, and the inverse of the normal equations."""

import numpy as np


def polynomial_features(x, degree):
    return np.stack([x.astype(np.float32) ** power for power in range(degree + 1)], axis=1)


def weight_decay_loss(w, X, y, lam):
    w, X, y = (np.float32(part) for part in (w, X, y))
    return np.square(X @ w - y).mean() + np.float32(lam) * np.square(w).sum()


def fit_weight_decay(X, y, lam):
    X, y = np.float32(X), np.float32(y)
    return np.linalg.inv(X.T @ X / len(X) + lam * np.eye(X.shape[1], dtype="f")) @ X.T @ y / len(X)


def capacity_curve(x_train, y_train, x_test, y_test, degrees, lam=0.0):
    errors = np.empty((2, len(degrees)), np.float32)
    A, B = (polynomial_features(x, max(degrees)) for x in (x_train, x_test))
    for at, degree in enumerate(degrees):
        w = fit_weight_decay(A[:, : degree + 1], y_train, lam)
        errors[0, at] = weight_decay_loss(w, A[:, : degree + 1], y_train, 0)
        errors[1, at] = weight_decay_loss(w, B[:, : degree + 1], y_test, 0)
    return errors
