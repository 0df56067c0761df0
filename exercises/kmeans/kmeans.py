"""k-means clustering. The lesson explains the ideas.

`X` is an (n, d) array with one point in each row, and `centroids` is (k, d). Both may hold signed
integers. `labels` has shape (n,) and holds row numbers of `centroids`. Distances are Euclidean.
Leave every argument unchanged.
"""

import numpy as np


def init_centroids(X: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    """Return k ≤ n rows of X, drawn at random without replacement: shape (k, d).

    All randomness comes from `rng`.
    """
    raise NotImplementedError


def assign(X: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    """Return the index of each point's nearest centroid, any of them on a tie: shape (n,)."""
    raise NotImplementedError


def update(X: np.ndarray, labels: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    """Return the mean of the points with each label: shape (k, d).

    A cluster with no points keeps its centroid.
    """
    raise NotImplementedError


def inertia(X: np.ndarray, labels: np.ndarray, centroids: np.ndarray) -> float:
    """Return the sum of squared distances from each point to the centroid that its label names."""
    raise NotImplementedError


def kmeans(
    X: np.ndarray, centroids: np.ndarray, max_iter: int = 300
) -> tuple[np.ndarray, np.ndarray]:
    """Return (centroids, labels), starting from the given centroids.

    Assign and update in turn until the labels stop changing, or until `max_iter` ≥ 1 updates have
    been made. Either way, the labels are those of the returned centroids. The lesson gives the
    runtime limit.
    """
    raise NotImplementedError
