"""Decision trees by ID3. The lesson explains the ideas.

`X` is an (n, d) array of strings with one point in each row, and `y` is an (n,) array of strings
with any number of different labels. An attribute is a column number of `X`. Leave every argument
unchanged.

A tree is either a leaf, which is just a label, or a node:

    {"attribute": column number, "children": {value: subtree, ...}, "majority": label}
"""

import numpy as np

Tree = str | dict


def entropy(y: np.ndarray) -> float:
    """Return the entropy of the labels, in bits."""
    raise NotImplementedError


def information_gain(column: np.ndarray, y: np.ndarray) -> float:
    """Return the bits of y's entropy that grouping by `column`, of shape (n,), removes."""
    raise NotImplementedError


def best_attribute(X: np.ndarray, y: np.ndarray, attributes: list[int]) -> int:
    """Return the one of `attributes` with the highest information gain, even if that is 0.

    On a tie, any of the best is right.
    """
    raise NotImplementedError


def id3(X: np.ndarray, y: np.ndarray, max_depth: int | None = None) -> Tree:
    """Return the tree that ID3 grows.

    A node splits on a best attribute for the rows that reach it, among those not used on the path
    to it. It has one child for each value in those rows, even if there is only one.

    Make a leaf when the labels all agree, when no attribute is left, or at `max_depth`, and only
    then. A `max_depth` of 0 gives a leaf, 1 allows one split, and None sets no limit.

    A leaf, and a node's "majority", is the most frequent label of the rows that reach it. On a
    tie, any of the tied labels is right.
    """
    raise NotImplementedError


def predict(tree: Tree, X: np.ndarray) -> np.ndarray:
    """Return the tree's label for each row: shape (n,).

    A row whose value has no child at some node gets that node's "majority". The tree may be one
    that your `id3` has built.
    """
    raise NotImplementedError
