"""Single precision, the gain as mutual information, and NumPy scalars throughout."""

import numpy as np


def entropy(y):
    p = np.float32(np.unique(y, return_counts=True)[1] / len(y))
    return -(p * np.log2(p + 1e-12)).sum()


def information_gain(column, y):
    return entropy(column) + entropy(y) - entropy(np.char.add(np.char.add(column, "|"), y))


def best_attribute(X, y, attributes):
    return np.int8(attributes)[np.argmax([information_gain(X[:, at], y) for at in attributes])]


def id3(X, y, max_depth=None):
    def build(rows, unused, depth):
        labels, counts = np.unique(y[rows], return_counts=True)
        if labels.size == 1 or not unused.size or depth == max_depth:
            return labels[counts.argmax()]
        at = best_attribute(X[rows], y[rows], unused)
        children = {
            value: build(rows & (X[:, at] == value), unused[unused != at], depth + 1)
            for value in np.unique(X[rows, at])
        }
        return {"attribute": at, "children": children, "majority": labels[counts.argmax()]}

    return build(np.ones(len(y), bool), np.arange(X.shape[1]), 0)


def predict(tree, X):
    if not isinstance(tree, dict):
        return np.full(len(X), tree, object)
    labels = np.full(len(X), tree["majority"], object)
    for value, child in tree["children"].items():
        rows = X[:, tree["attribute"]] == value
        labels[rows] = predict(child, X[rows])
    return labels
