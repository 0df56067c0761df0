"""Power iteration with deflation, and singular vectors from the points' inner products."""

import numpy as np


def covariance(X):
    X = X.astype(float)
    mean = X.mean(axis=0)
    return (X.T @ X - len(X) * np.outer(mean, mean)) / (len(X) - 1)


def pca_eig(X, k):
    rest, rng = covariance(X), np.random.default_rng(0)
    components, variances = [], []
    for _ in range(k):
        vector = rng.normal(size=len(rest))
        for _ in range(100):
            vector = rest @ vector
            vector /= np.linalg.norm(vector)
        components.append(vector)
        variances.append(vector @ rest @ vector)
        rest = rest - variances[-1] * np.outer(vector, vector)
    return components, variances


def pca_svd(X, k):
    centred = X - X.mean(axis=0)
    U, squares, _ = np.linalg.svd(centred @ centred.T, hermitian=True)
    return (centred.T @ U[:, :k] / np.sqrt(squares[:k])).T, squares[:k] / (len(X) - 1)


def project(X, components, mean):
    return np.linalg.lstsq(components.T, (X - mean).T)[0].T


def reconstruct(Z, components, mean):
    return (Z[:, :, None] * components).sum(axis=1) + mean
