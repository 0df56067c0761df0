"""One loop over the rows of B, lists as results, and plain loops for everything else."""

import math
from itertools import permutations

import numpy as np


def l1(a, b):
    return sum(abs(x - y) for x, y in zip(a.ravel().tolist(), b.ravel().tolist(), strict=True))


def l2(a, b):
    return math.dist(a.ravel().tolist(), b.ravel().tolist())


def pairwise(A, B, order):
    table = np.zeros((len(A), len(B)))
    for j in range(len(B)):
        table[:, j] = np.linalg.norm(A.astype(float) - B[j].astype(float), order, axis=1)
    return table.tolist()


def pairwise_l1(A, B):
    return pairwise(A, B, 1)


def pairwise_l2(A, B):
    return pairwise(A, B, 2)


def violated_axioms(D):
    broken = set()
    for (a, b), distance in np.ndenumerate(D):
        if (distance <= 1e-9) != (a == b):
            broken.add("identity")
        if distance - D[b][a] > 1e-9:
            broken.add("symmetry")
    for a, b, c in permutations(range(len(D)), 3):
        if D[a][c] > D[a][b] + D[b][c] + 1e-9:
            broken.add("triangle")
    return tuple(sorted(broken))
