"""Principal component analysis. The lesson explains the ideas.

`X` is an (n, d) array with one point in each row. It may hold integers, such as uint8 pixels, and
it is not centred. Variances divide by n − 1. `components` is a (k, d) array with one direction of
length 1 in each row. Leave every argument unchanged.
"""

import numpy as np


def covariance(X: np.ndarray) -> np.ndarray:
    """Return the covariance matrix of the columns of X: shape (d, d). Here n ≥ 2 and d ≥ 2."""
    raise NotImplementedError


def pca_eig(X: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Return (components, variances), found from the eigenvectors of the covariance matrix.

    `components`, of shape (k, d), holds the k directions of largest variance, the largest first.
    Each may point either way. `variances`, of shape (k,), holds the variance along each.
    Centre the features, but do not rescale them. Features may be constant, and there may be
    fewer points than features, so several eigenvalues may be 0. X varies in at least k directions.
    """
    raise NotImplementedError


def pca_svd(X: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the same as `pca_eig`, found from a singular value decomposition."""
    raise NotImplementedError


def project(X: np.ndarray, components: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """Return each point's coordinates along the components, measured from `mean`: shape (n, k).

    `mean`, of shape (d,), belongs to the points that the components came from, which need not be X.
    """
    raise NotImplementedError


def reconstruct(Z: np.ndarray, components: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """Return the points whose coordinates are the rows of Z, an (n, k) array: shape (n, d)."""
    raise NotImplementedError
