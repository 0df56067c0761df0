"""Builds on distances.py, and orders equally distant points at random."""

import numpy as np
from distances import pairwise_l1, pairwise_l2


def nearest_neighbors(X_train, X, k, metric="l2"):
    shuffled = np.random.default_rng(0).permutation(len(X_train))
    table = (pairwise_l1 if metric == "l1" else pairwise_l2)(X, X_train[shuffled])
    return shuffled[table.argsort(axis=1)[:, :k]]


def winner(labels):
    values, counts = np.unique(labels, return_counts=True)
    best = values[counts == counts.max()]
    return best[0] if len(best) == 1 else winner(labels[:-1])


class KNNClassifier:
    def __init__(self, k=1, metric="l2"):
        self.k, self.metric = k, metric

    def fit(self, X, y):
        self.X, self.y = X.astype(float), y
        return self

    def predict(self, X):
        return [winner(self.y[row]) for row in nearest_neighbors(self.X, X, self.k, self.metric)]


def knn_regress(X_train, y_train, X, k, metric="l2"):
    return [np.mean(y_train[row]) for row in nearest_neighbors(X_train, X, k, metric)]


def decision_regions(X_train, y_train, xs, ys, k):
    model = KNNClassifier(k=k).fit(X_train, y_train)
    labels = np.zeros((len(ys), len(xs)))
    for j, x in enumerate(xs):
        labels[:, j] = model.predict(np.array([(x, y) for y in ys]))
    return labels
