"""Extra copies, the mean of squares, and booleans."""

import numpy as np


def multiply(a, b):
    return np.prod(np.stack([np.array(a, float), np.array(b, float)]), axis=0)


def standardize(X):
    mean = X.sum(axis=0) / len(X)
    with np.errstate(invalid="ignore"):
        return np.nan_to_num((X - mean) / np.sqrt((X**2).mean(axis=0) - mean**2))


def flatten_images(images):
    return np.vstack([np.interp(image.ravel(), [0, 255], [0, 1]) for image in images])


def one_hot(y, n_classes):
    rows = np.zeros((y.size, n_classes), bool)
    rows[np.arange(y.size), y] = True
    return rows
