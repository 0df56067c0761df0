"""No loops at all: every difference is held at once."""

import numpy as np


def l1(a, b):
    return np.sum(np.maximum(a, b) - np.minimum(a, b))


def l2(a, b):
    return np.linalg.norm(np.subtract(a, b, dtype=np.float64))


def pairwise_l1(A, B):
    return np.abs(A[:, None, :].astype(float) - B[None, :, :].astype(float)).sum(axis=2)


def pairwise_l2(A, B):
    difference = A[:, None, :].astype(float) - B[None, :, :].astype(float)
    return np.sqrt(np.sum(difference**2, axis=2))


def violated_axioms(D):
    fails = [
        (np.isclose(D, 0, rtol=0, atol=1e-9) != np.eye(len(D))).any(),
        not np.allclose(D, D.T, rtol=0, atol=1e-9),
        (D - (D[:, :, None] + D[None]).min(axis=1) > 1e-9).any(),
    ]
    return np.array(["identity", "symmetry", "triangle"])[fails]
