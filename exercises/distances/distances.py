"""Distances. The lesson explains the ideas.

Arrays may hold floats, integers or uint8 pixels. Leave every argument unchanged.
"""

import numpy as np


def l1(a: np.ndarray, b: np.ndarray) -> float:
    """Return Σ |a − b| over all entries. a and b have one shape, with any number of axes."""
    raise NotImplementedError


def l2(a: np.ndarray, b: np.ndarray) -> float:
    """Return √Σ (a − b)² over all entries. a and b have one shape, with any number of axes."""
    raise NotImplementedError


def pairwise_l1(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """Return the L1 distance from each row of A, (n, d), to each row of B, (m, d): shape (n, m).

    Runtime limit: a Python loop over all pairs is too slow; one loop over rows is fine.
    """
    raise NotImplementedError


def pairwise_l2(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """Return the L2 distance from each row of A, (n, d), to each row of B, (m, d): shape (n, m).

    No entry is NaN. Equal rows are at distance 0, though rounding may leave about 1e-7 of their
    length. Runtime limit: a Python loop over all pairs is too slow; one loop over rows is fine.
    """
    raise NotImplementedError


def violated_axioms(D: np.ndarray) -> list[str]:
    """Return the names of the axioms that D fails by more than 1e-9, in alphabetical order.

    D is square, and D[a, b] is the distance from object a to object b. The objects are distinct,
    and no entry is negative.

    "identity": D is zero (within 1e-9) on the diagonal, and only there.
    "symmetry": D[a, b] = D[b, a] for all a and b.
    "triangle": D[a, c] ≤ D[a, b] + D[b, c] for all a, b and c, also if D is not symmetric.
    """
    raise NotImplementedError
