"""Decision trees by ID3."""

from collections import Counter
from math import log2

import numpy as np

Tree = str | dict


def entropy(y: np.ndarray) -> float:
    """−Σ p log₂ p over the labels that occur."""
    return sum(count / len(y) * log2(len(y) / count) for count in Counter(y).values())


def information_gain(column: np.ndarray, y: np.ndarray) -> float:
    """The entropy before the split, less what remains after it."""
    return entropy(y) - _remainder(column, y)


def best_attribute(X: np.ndarray, y: np.ndarray, attributes: list[int]) -> int:
    """All start from the same entropy, so the one that leaves the least gains the most."""
    X = np.asarray(X)
    return min(attributes, key=lambda attribute: _remainder(X[:, attribute], y))


def id3(X: np.ndarray, y: np.ndarray, max_depth: int | None = None) -> Tree:
    """The tree that always splits on the unused attribute of highest gain."""
    return _grow(X, y, list(range(X.shape[1])), X.shape[1] if max_depth is None else max_depth)


def predict(tree: Tree, X: np.ndarray) -> np.ndarray:
    """The label that each row reaches."""
    return np.array([_classify(tree, row) for row in X])


def _remainder(column: np.ndarray, y: np.ndarray) -> float:
    """The groups' entropies, weighted by their sizes."""
    column, y = np.asarray(column), np.asarray(y)
    sizes = Counter(column.tolist())
    return sum(size / len(y) * entropy(y[column == value]) for value, size in sizes.items())


def _majority(y: np.ndarray) -> str:
    return Counter(y).most_common(1)[0][0]


def _grow(X: np.ndarray, y: np.ndarray, unused: list[int], splits_left: int) -> Tree:
    if len(set(y)) == 1 or not unused or splits_left == 0:
        return _majority(y)
    attribute = best_attribute(X, y, unused)
    others = [other for other in unused if other != attribute]
    children = {}
    for value in sorted(set(X[:, attribute].tolist())):
        rows = X[:, attribute] == value
        children[value] = _grow(X[rows], y[rows], others, splits_left - 1)
    return {"attribute": attribute, "children": children, "majority": _majority(y)}


def _classify(tree: Tree, row: np.ndarray) -> str:
    while isinstance(tree, dict):
        tree = tree["children"].get(row[tree["attribute"]], tree["majority"])
    return tree
