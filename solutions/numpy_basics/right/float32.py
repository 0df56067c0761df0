"""Single precision, and a tiny term that keeps the divisor from zero."""

import numpy as np


def multiply(a, b):
    return np.multiply(a.astype(np.float32), b.astype(np.float32))


def standardize(X):
    X = X.astype(np.float32)
    return (X - X.mean(0)) / (X.std(0) + 1e-8)


def flatten_images(images):
    n, h, w, c = images.shape
    return images.astype(np.float32).reshape(n, h * w * c) * np.float32(1 / 255)


def one_hot(y, n_classes):
    return np.eye(n_classes, dtype=np.uint8)[y]
