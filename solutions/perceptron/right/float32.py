"""Single precision, narrow labels, and a stop once nothing is wrong."""

import numpy as np


def predict(w, X):
    return 2 * (np.float32(X) @ np.float32(w) >= 0).astype(np.int8) - 1


def zero_one_loss(w, X, y):
    return np.float32(np.sum(np.sign(np.float32(X) @ np.float32(w)) != y))


def fit(X, y, epochs, learning_rate=1.0):
    signed = np.float32(X * y[:, None])
    w = np.zeros_like(signed[0])
    while epochs and zero_one_loss(w, X, y):
        epochs -= 1
        for row in signed:
            if not w.dot(row) > 0:
                w += np.float32(learning_rate) * row
    return w
