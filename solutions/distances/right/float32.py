"""Single precision, one column at a time. The axioms need double precision."""

import numpy as np


def l1(a, b):
    return np.abs(a.astype(np.float32) - b.astype(np.float32)).sum()


def l2(a, b):
    return np.linalg.norm(a.astype(np.float32) - b.astype(np.float32))


def column_differences(A, B):
    return map(np.subtract.outer, A.T.astype(np.float32), B.T.astype(np.float32))


def pairwise_l1(A, B):
    return sum(map(np.abs, column_differences(A, B)))


def pairwise_l2(A, B):
    return np.sqrt(sum(map(np.square, column_differences(A, B))))


def violated_axioms(D):
    broken = []
    if any((row - (row[:, None] + D)).max() > 1e-9 for row in D):
        broken.append("triangle")
    if (D - D.T).max() > 1e-9:
        broken.append("symmetry")
    if D.diagonal().max() > 1e-9 or (D + np.eye(len(D))).min() <= 1e-9:
        broken.append("identity")
    return sorted(broken)
