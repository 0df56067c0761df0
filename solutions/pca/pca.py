"""Principal component analysis, by eigenvectors and by singular values."""

import numpy as np


def covariance(X: np.ndarray) -> np.ndarray:
    """The sample covariance of the columns."""
    centred = X - np.mean(X, axis=0)
    return centred.T @ centred / (len(X) - 1)


def pca_eig(X: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """The k leading eigenvectors of the covariance matrix, as rows, and their eigenvalues."""
    # `eigh` puts the smallest eigenvalue first, and the eigenvectors in columns.
    values, vectors = np.linalg.eigh(covariance(X))
    return vectors.T[::-1][:k], values[::-1][:k]


def pca_svd(X: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """The same without a covariance matrix: if the centred X is USVᵀ, that is VS²Vᵀ/(n − 1)."""
    _, singular_values, directions = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    return directions[:k], singular_values[:k] ** 2 / (len(X) - 1)


def project(X: np.ndarray, components: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """Coordinates along the components, measured from the mean."""
    return (X - mean) @ components.T


def reconstruct(Z: np.ndarray, components: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """The points that have these coordinates."""
    return Z @ components + mean
