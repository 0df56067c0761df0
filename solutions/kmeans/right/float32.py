"""Single precision, the expanded square, and ties to the last centroid."""

import numpy as np


def init_centroids(X, k, rng):
    return np.float32(rng.permutation(X)[:k])


def assign(X, centroids):
    X, C = np.float32(X), np.float32(centroids)[::-1]
    squares = (X * X).sum(axis=1)[:, None] - 2 * X @ C.T + (C * C).sum(axis=1)
    return np.uint16(len(C) - 1 - squares.argmin(axis=1))


def update(X, labels, centroids):
    members = np.eye(len(centroids), dtype=np.float32)[labels]
    sizes = members.sum(axis=0)[:, None]
    moved = np.array(centroids, np.float32)
    return np.divide(members.T @ np.float32(X), sizes, out=moved, where=sizes > 0)


def inertia(X, labels, centroids):
    return np.linalg.norm(np.float32(X - centroids[labels])) ** 2


def kmeans(X, centroids, max_iter=300):
    previous = np.full(len(X), -1)
    for _ in range(max_iter):
        labels = assign(X, centroids)
        if (labels == previous).all():
            break
        centroids, previous = update(X, labels, centroids), labels
    return centroids, assign(X, centroids)
