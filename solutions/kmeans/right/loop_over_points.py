"""Lists, and as many loops as the runtime limit allows."""

import numpy as np


def init_centroids(X, k, rng):
    left = X.tolist()
    return [left.pop(rng.integers(len(left))) for _ in range(k)]


def assign(X, centroids):
    centroids = np.array(centroids)
    return [int(((centroids - x) ** 2).sum(axis=1).argmin()) for x in X]


def update(X, labels, centroids):
    members = [[] for _ in centroids]
    for x, label in zip(X.tolist(), labels, strict=True):
        members[label].append(x)
    return [
        [sum(values) / len(points) for values in zip(*points, strict=True)] or list(old)
        for points, old in zip(members, centroids, strict=True)
    ]


def inertia(X, labels, centroids):
    total = 0
    for i in range(len(X)):
        for j in range(len(X[i])):
            total += (X[i][j] - centroids[labels[i]][j]) ** 2
    return total


def kmeans(X, centroids, max_iter=300):
    previous, labels = None, assign(X, centroids)
    while labels != previous and max_iter > 0:
        centroids = update(X, labels, centroids)
        previous, labels, max_iter = labels, assign(X, centroids), max_iter - 1
    return [centroids, labels]
