"""Single precision, the general eigenvalue routine, and a sign convention of its own."""

import numpy as np


def covariance(X):
    return np.cov(X.astype(np.float32), rowvar=False, dtype=np.float32)


def pca_eig(X, k):
    values, vectors = np.linalg.eig(covariance(X))
    order = np.argsort(-values.real)[:k]
    return vectors[:, order].T, values[order]


def pca_svd(X, k):
    X = X.astype(np.float32)
    centred = X - X.mean(axis=0)
    components = np.linalg.svd(centred.T, full_matrices=False)[0].T[:k]
    components *= np.sign(components.sum(axis=1, keepdims=True) + 1e-9)
    return [components, np.var(centred @ components.T, axis=0, ddof=1)]


def project(X, components, mean):
    return np.einsum("nd,kd->nk", np.float32(X) - np.float32(mean), np.float32(components))


def reconstruct(Z, components, mean):
    return np.float32(mean) + np.float32(Z).dot(np.float32(components))
