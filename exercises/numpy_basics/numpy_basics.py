"""NumPy basics. The lesson explains the ideas.

Every argument but `n_classes` is a NumPy array. Leave every argument unchanged.
"""

import numpy as np


def multiply(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return the element-wise product of two arrays of one shape, in that shape.

    They may hold integers or floats. There is a runtime limit that a Python loop does not meet.
    """
    raise NotImplementedError


def standardize(X: np.ndarray) -> np.ndarray:
    """Return X, of shape (n, d), with each column moved to mean 0 and scaled to deviation 1.

    Use the population standard deviation, which divides by n. A constant column becomes zeros,
    also if its mean is rounded. X may hold integers, and may have a single row or column.
    """
    raise NotImplementedError


def flatten_images(images: np.ndarray) -> np.ndarray:
    """Turn uint8 images of shape (n, h, w, c) into floats of shape (n, h * w * c).

    The value 0 becomes 0.0 and 255 becomes 1.0. Each row lists one image in C order: the channel
    changes fastest, then the column, then the row. Any of n, h, w and c may be 1.
    """
    raise NotImplementedError


def one_hot(y: np.ndarray, n_classes: int) -> np.ndarray:
    """Return an array of shape (n, n_classes): row i is 1 in column y[i], and 0 elsewhere.

    y holds n integers from 0 to n_classes − 1. Some classes may not occur in it.
    """
    raise NotImplementedError
