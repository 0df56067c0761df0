"""Lists and loops, with NumPy only for the two decompositions."""

import numpy as np


def dot(a, b):
    return sum(p * q for p, q in zip(a, b, strict=True))


def centred_columns(X):
    columns = list(zip(*X.tolist(), strict=True))
    means = [sum(column) / len(column) for column in columns]
    return [[value - m for value in column] for column, m in zip(columns, means, strict=True)]


def covariance(X):
    columns = centred_columns(X)
    return [[dot(a, b) / (len(X) - 1) for b in columns] for a in columns]


def pca_eig(X, k):
    values, vectors = np.linalg.eigh(covariance(X))
    best = sorted(range(len(values)), key=lambda j: -values[j])[:k]
    return [[-entry for entry in vectors[:, j]] for j in best], [float(values[j]) for j in best]


def pca_svd(X, k):
    U, s, _ = np.linalg.svd(centred_columns(X))
    return tuple(U[:, j] for j in range(k)), tuple(s[j] ** 2 / (len(X) - 1) for j in range(k))


def project(X, components, mean):
    return [[dot(row, axis) - dot(mean, axis) for axis in components] for row in X.tolist()]


def reconstruct(Z, components, mean):
    return [[m + dot(z, components[:, j]) for j, m in enumerate(mean)] for z in Z]
