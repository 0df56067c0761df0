"""Single precision, a partial sort, and a vote without a loop."""

import numpy as np


def nearest_neighbors(X_train, X, k, metric="l2"):
    A, B = X.astype(np.float32) / 255, X_train.astype(np.float32) / 255
    if metric == "l1":
        table = np.stack([np.abs(B - a).sum(axis=1) for a in A])
    else:
        table = np.sqrt(np.maximum((A * A).sum(1)[:, None] + (B * B).sum(1) - 2 * A @ B.T, 0))
    chosen = np.argpartition(table, k - 1, axis=1)[:, :k]
    order = np.take_along_axis(table, chosen, 1).argsort(axis=1)
    return np.take_along_axis(chosen, order, 1).astype(np.int32)


class KNNClassifier:
    def __init__(self, k=1, metric="l2"):
        self.settings = k, metric

    def fit(self, X, y):
        self.X = X
        self.classes, self.codes = np.unique(y, return_inverse=True)
        return self

    def predict(self, X):
        # Dropping from the far end leaves the label that was first to reach the top count.
        votes = self.codes[nearest_neighbors(self.X, X, *self.settings)]
        so_far = np.tril(votes[:, :, None] == votes[:, None, :]).sum(axis=2)
        return self.classes[votes[np.arange(len(X)), so_far.argmax(axis=1)]].astype(np.uint8)


def knn_regress(X_train, y_train, X, k, metric="l2"):
    return y_train.astype(np.float32)[nearest_neighbors(X_train, X, k, metric)].mean(axis=1)


def decision_regions(X_train, y_train, xs, ys, k):
    grid = np.column_stack([np.repeat(xs, len(ys)), np.tile(ys, len(xs))])
    return KNNClassifier(k).fit(X_train, y_train).predict(grid).reshape(len(xs), -1).T
