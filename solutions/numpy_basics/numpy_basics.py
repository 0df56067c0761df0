"""Whole-array operations in NumPy."""

import numpy as np


def multiply(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The element-wise product."""
    return a * b


def standardize(X: np.ndarray) -> np.ndarray:
    """Each column with mean 0 and population deviation 1; a constant column as zeros."""
    # Rounding can leave a constant column a tiny deviation, so compare the values themselves.
    varies = (X[0] != X).any(axis=0)
    return np.divide(X - X.mean(axis=0), X.std(axis=0), out=np.zeros(X.shape), where=varies)


def flatten_images(images: np.ndarray) -> np.ndarray:
    """One row of floats in [0, 1] for each image."""
    return images.reshape(len(images), -1) / 255


def one_hot(y: np.ndarray, n_classes: int) -> np.ndarray:
    """For each label, a row with a 1 in that label's column."""
    return (y[:, None] == np.arange(n_classes)).astype(float)
