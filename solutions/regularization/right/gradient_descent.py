"""No equations solved: gradient descent with momentum, and NumPy's polynomials."""

import numpy as np
from numpy.polynomial.polynomial import polyval, polyvander


def polynomial_features(x, degree):
    return polyvander(x, degree)


def weight_decay_loss(w, X, y, lam):
    return np.linalg.norm(y - X.dot(w)) ** 2 / y.size + lam * np.linalg.norm(w) ** 2


def fit_weight_decay(X, y, lam):
    step = 1 / (np.sum(X**2) / len(X) + lam)
    w = velocity = np.zeros(X.shape[1])
    for _ in range(600):
        velocity = 0.9 * velocity - step * (X.T @ (X @ w - y) / len(X) + lam * w)
        w = w + velocity
    return w


def capacity_curve(x_train, y_train, x_test, y_test, degrees, lam=0.0):
    fits = [fit_weight_decay(polyvander(x_train, degree), y_train, lam) for degree in degrees]
    return tuple(
        tuple(np.mean((polyval(x, w) - y) ** 2) for w in fits)
        for x, y in ((x_train, y_train), (x_test, y_test))
    )
