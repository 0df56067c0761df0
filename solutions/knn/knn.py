"""k-nearest neighbours: classification, regression and decision regions."""

from typing import Self

import numpy as np

BLOCK_ENTRIES = 200_000


def nearest_neighbors(X_train: np.ndarray, X: np.ndarray, k: int, metric: str = "l2") -> np.ndarray:
    """For each row of X, the indices of the k nearest training rows, nearest first."""
    table = _distances(np.asarray(X_train), np.asarray(X), metric)
    return np.argsort(table, axis=1, kind="stable")[:, :k]


class KNNClassifier:
    """Labels each point by a majority vote of its k nearest training points."""

    def __init__(self, k: int = 1, metric: str = "l2") -> None:
        self.k, self.metric = k, metric

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """There is nothing to learn: the model is the training set."""
        self.X, self.y = np.asarray(X), np.asarray(y, int)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        """One label for each row."""
        neighbors = nearest_neighbors(self.X, X, self.k, self.metric)
        return np.array([_vote(labels) for labels in self.y[neighbors]])


def knn_regress(
    X_train: np.ndarray, y_train: np.ndarray, X: np.ndarray, k: int, metric: str = "l2"
) -> np.ndarray:
    """The mean target of each row's k nearest neighbours."""
    return y_train[nearest_neighbors(X_train, X, k, metric)].mean(axis=1)


def decision_regions(
    X_train: np.ndarray, y_train: np.ndarray, xs: np.ndarray, ys: np.ndarray, k: int
) -> np.ndarray:
    """The label of the point (xs[j], ys[i]) at [i, j]."""
    grid = np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)
    model = KNNClassifier(k)
    model.fit(X_train, y_train)
    return model.predict(grid).reshape(len(ys), len(xs))


def _vote(labels: np.ndarray) -> int:
    """The most frequent of the labels, which come nearest first."""
    counts = np.bincount(labels)
    while np.count_nonzero(counts == counts.max()) > 1:
        labels = labels[:-1]
        counts = np.bincount(labels)
    return int(counts.argmax())


def _distances(X_train: np.ndarray, X: np.ndarray, metric: str) -> np.ndarray:
    """Shape (len(X), len(X_train)). L2 stays squared, since the root does not change the order."""
    return {"l1": _l1, "l2": _squared_l2}[metric](X_train, X)


def _l1(X_train: np.ndarray, X: np.ndarray) -> np.ndarray:
    # int16 holds any difference of two pixels, and a small block stays in the processor's cache.
    signed = np.result_type(X_train, X, np.int16)
    rows = max(1, BLOCK_ENTRIES // X_train.shape[1])
    distances = np.empty((len(X), len(X_train)))
    for start in range(0, len(X_train), rows):
        block = X_train[start : start + rows].astype(signed)
        distances[:, start : start + rows] = [np.abs(block - x).sum(axis=1) for x in X]
    return distances


def _squared_l2(X_train: np.ndarray, X: np.ndarray) -> np.ndarray:
    A, B = X.astype(float), X_train.astype(float)
    return np.einsum("nd,nd->n", A, A)[:, None] - 2 * A @ B.T + np.einsum("md,md->m", B, B)
