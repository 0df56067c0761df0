"""Plotting with matplotlib. The lesson explains the ideas.

Each call returns a new Figure with one Axes; a colour bar does not count. Every argument is a NumPy
array. Leave every argument unchanged.
"""

import numpy as np
from matplotlib.figure import Figure


def plot_errors(
    capacities: np.ndarray, train_errors: np.ndarray, test_errors: np.ndarray
) -> Figure:
    """Draw both errors against the capacities, as two lines labelled "train" and "test".

    Show a legend with those two names, and label both axes in words of your choice. The three
    arrays have one length, and the capacities rise.
    """
    raise NotImplementedError


def scatter_classes(X: np.ndarray, y: np.ndarray) -> Figure:
    """Draw each row of X, of shape (n, 2), exactly once, as a point that no line joins to another.

    Column 0 is the horizontal position. y gives each point's class, from 0 to K − 1, where K is
    from 2 to 6. Points of one class share a colour, and no two classes do.
    """
    raise NotImplementedError
