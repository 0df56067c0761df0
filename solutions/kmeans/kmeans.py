"""k-means clustering by Lloyd's algorithm."""

import numpy as np


def init_centroids(X: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    """k different rows of X."""
    return X[rng.choice(len(X), k, replace=False)]


def assign(X: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    """The nearest centroid. In ‖x − c‖² = ‖x‖² − 2x·c + ‖c‖², the first term can be left out."""
    centroids = np.asarray(centroids)
    scores = X @ (-2 * centroids.T)
    scores += np.sum(centroids**2, axis=1)
    return scores.argmin(axis=1)


def update(X: np.ndarray, labels: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    """Each cluster's mean, or its old centroid if it is empty."""
    k, labels = len(centroids), np.asarray(labels, int)
    sizes = np.bincount(labels, minlength=k)[:, None]
    sums = np.column_stack([np.bincount(labels, column, minlength=k) for column in np.transpose(X)])
    return np.where(sizes > 0, sums / np.maximum(sizes, 1), centroids)


def inertia(X: np.ndarray, labels: np.ndarray, centroids: np.ndarray) -> float:
    """The sum of squared distances from the points to their centroids."""
    return float(np.sum((X - centroids[labels]) ** 2))


def kmeans(
    X: np.ndarray, centroids: np.ndarray, max_iter: int = 300
) -> tuple[np.ndarray, np.ndarray]:
    """Update and assign until no label changes, at most `max_iter` times."""
    labels = assign(X, centroids)
    for _ in range(max_iter):
        centroids = update(X, labels, centroids)
        previous, labels = labels, assign(X, centroids)
        if np.array_equal(labels, previous):
            break
    return centroids, labels
