"""One large array of differences. It stops when the centroids do, which is when the labels do."""

import numpy as np


def init_centroids(X, k, rng):
    return X[np.sort(rng.random(len(X)).argsort()[:k])]


def assign(X, centroids):
    return np.linalg.norm(X[:, None, :] - centroids[None, :, :], axis=2).argmin(axis=1)


def update(X, labels, centroids):
    moved = centroids.astype(float)
    for label in set(labels.tolist()):
        moved[label] = X[labels == label].mean(axis=0)
    return moved


def inertia(X, labels, centroids):
    return sum(((X[labels == j] - centre) ** 2).sum() for j, centre in enumerate(centroids))


def kmeans(X, centroids, max_iter=300):
    for _ in range(max_iter):
        old, centroids = centroids, update(X, assign(X, centroids), centroids)
        if np.allclose(old, centroids):
            break
    return centroids, assign(X, centroids)
