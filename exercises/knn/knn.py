"""k-nearest neighbours. The lesson explains the ideas.

Each row of `X_train` and of `X` is a point; points may be floats, integers or uint8 pixels.
Class labels are whole numbers from 0 up, and some may not occur. `metric` is "l1" or "l2", and
1 ≤ k ≤ len(X_train). Equally distant neighbours may come in any order. Leave every argument
unchanged. You may import your own `distances`.
"""

import numpy as np


def nearest_neighbors(X_train: np.ndarray, X: np.ndarray, k: int, metric: str = "l2") -> np.ndarray:
    """Return the indices of the k rows of X_train nearest to each row of X: shape (len(X), k).

    The nearest comes first. A training point equal to the row counts, at distance 0.
    """
    raise NotImplementedError


class KNNClassifier:
    """Labels each point by a majority vote of its k nearest training points."""

    def __init__(self, k: int = 1, metric: str = "l2") -> None:
        raise NotImplementedError

    def fit(self, X: np.ndarray, y: np.ndarray) -> "KNNClassifier":
        """Take this training set, in place of any earlier one, and return self."""
        raise NotImplementedError

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Return the most frequent label among each row's k neighbours: shape (len(X),).

        While the vote is tied, drop the farthest of that row's neighbours and count again.
        """
        raise NotImplementedError


def knn_regress(
    X_train: np.ndarray, y_train: np.ndarray, X: np.ndarray, k: int, metric: str = "l2"
) -> np.ndarray:
    """Return the mean of y_train over each row's k neighbours: shape (len(X),).

    y_train may hold floats or integers.
    """
    raise NotImplementedError


def decision_regions(
    X_train: np.ndarray, y_train: np.ndarray, xs: np.ndarray, ys: np.ndarray, k: int
) -> np.ndarray:
    """Return the classifier's labels on a grid, with the L2 metric: shape (len(ys), len(xs)).

    X_train has two columns. Entry [i, j] is the label of the point (xs[j], ys[i]).
    """
    raise NotImplementedError
