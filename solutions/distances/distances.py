"""The L1 and L2 distances, and the axioms of a metric."""

import numpy as np

TOLERANCE = 1e-9


def l1(a: np.ndarray, b: np.ndarray) -> float:
    """Σ |a − b|, in floats, since uint8 wraps around."""
    return float(np.abs(np.subtract(a, b, dtype=float)).sum())


def l2(a: np.ndarray, b: np.ndarray) -> float:
    """√Σ (a − b)²."""
    return float(np.sqrt(np.square(np.subtract(a, b, dtype=float)).sum()))


def pairwise_l1(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """One row of A at a time, so that no (n, m, d) array is built."""
    B = np.asarray(B, float)
    return np.array([np.abs(a - B).sum(axis=1) for a in A])


def pairwise_l2(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """‖a − b‖² = ‖a‖² − 2a·b + ‖b‖², and one matrix product gives every a·b."""
    A, B = np.asarray(A, float), np.asarray(B, float)
    squares = (A**2).sum(axis=1)[:, None] - 2 * A @ B.T + (B**2).sum(axis=1)
    # Rounding can leave the square for equal rows just below zero.
    return np.sqrt(np.maximum(squares, 0))


def violated_axioms(D: np.ndarray) -> list[str]:
    """The axioms that D fails by more than the tolerance, in alphabetical order."""
    D = D.astype(float)
    fails = {
        "identity": _fails_identity(D),
        "symmetry": _fails_symmetry(D),
        "triangle": _fails_triangle(D),
    }
    return [axiom for axiom, failed in fails.items() if failed]


def _fails_identity(D: np.ndarray) -> bool:
    return not np.array_equal(np.abs(D) <= TOLERANCE, np.eye(len(D), dtype=bool))


def _fails_symmetry(D: np.ndarray) -> bool:
    return bool(np.abs(D - D.T).max() > TOLERANCE)


def _fails_triangle(D: np.ndarray) -> bool:
    return any((D - (D[:, [b]] + D[b])).max() > TOLERANCE for b in range(len(D)))
