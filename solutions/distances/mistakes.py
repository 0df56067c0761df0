import math
from itertools import combinations

import distances as reference
import numpy as np

from grader.checks import mistake


def differences(A, B):
    return A[:, None].astype(float) - B


def expanded_squares(A, B):
    return (A**2).sum(axis=1)[:, None] + (B**2).sum(axis=1) - 2 * A @ B.T


@mistake("l1")
def uint8_wraparound(a, b):
    """This is what you get when you compute with uint8 pixels before converting them: 9 − 200
    wraps to 65, and squares and sums wrap too. Convert to floats first, not afterwards."""
    return np.abs(a - b).sum()


@mistake("l1", same_as="uint8_wraparound")
def l1_wraps_backwards(a, b):
    return np.abs(b - a).sum()


@mistake("l1", same_as="uint8_wraparound")
def l1_total_wraps(a, b):
    return sum(abs(x - y) for x, y in zip(a.flat, b.flat, strict=True))


@mistake("l2", same_as="uint8_wraparound")
def l2_squares_wrap(a, b):
    return np.sqrt(((a - b) ** 2).sum())


@mistake("l2", same_as="uint8_wraparound")
def l2_differences_wrap(a, b):
    return np.linalg.norm(a - b)


@mistake("l2", same_as="uint8_wraparound")
def l2_total_wraps(a, b):
    return sum((x - y) ** 2 for x, y in zip(a.flat, b.flat, strict=True)) ** 0.5


@mistake("pairwise_l1", same_as="uint8_wraparound")
def pairwise_l1_wraps(A, B):
    return np.array([np.abs(a - B).sum(axis=1) for a in A])


@mistake("pairwise_l1", same_as="uint8_wraparound")
def pairwise_l1_wraps_backwards(A, B):
    return np.array([np.abs(B - a).sum(axis=1) for a in A])


@mistake("pairwise_l2", same_as="uint8_wraparound")
def pairwise_l2_squares_wrap(A, B):
    return np.array([np.sqrt(((a - B) ** 2).sum(axis=1)) for a in A])


@mistake("pairwise_l2", same_as="uint8_wraparound")
def pairwise_l2_differences_wrap(A, B):
    return np.array([np.linalg.norm(a - B, axis=1) for a in A])


@mistake("pairwise_l2", same_as="uint8_wraparound")
def pairwise_l2_wraps_backwards(A, B):
    return np.array([np.linalg.norm(B - a, axis=1) for a in A])


@mistake("pairwise_l2", same_as="uint8_wraparound")
def pairwise_l2_products_wrap(A, B):
    return np.sqrt(np.maximum(expanded_squares(A, B), 0))


@mistake("l2")
def type_too_narrow(a, b):
    """A few dark pixels work, but whole images do not: a type that you compute or store in is too
    narrow. uint8 ends at 255 and int16 at 32,767, while 255² alone is 65,025. Use float64."""
    a = a.astype(np.int16) if a.dtype == np.uint8 else a
    return np.sqrt(((a - b) ** 2).sum())


@mistake("pairwise_l2", same_as="type_too_narrow")
def pairwise_l2_in_int16(A, B):
    A = A.astype(np.int16) if A.dtype == np.uint8 else A
    return np.array([np.sqrt(((a - B) ** 2).sum(axis=1)) for a in A])


@mistake("l1")
def decimals_dropped(a, b):
    """Your numbers lost their decimals on the way, in `astype(int)` or in an integer array.
    Inputs can be floats, and so can distances."""
    return np.abs(a.astype(int) - b.astype(int)).sum()


@mistake("l2", same_as="decimals_dropped")
def l2_of_integers(a, b):
    return np.sqrt(((a.astype(int) - b.astype(int)) ** 2).sum())


@mistake("pairwise_l1", same_as="decimals_dropped")
def pairwise_l1_of_integers(A, B):
    return reference.pairwise_l1(A.astype(int), B.astype(int))


@mistake("pairwise_l2", same_as="decimals_dropped")
def pairwise_l2_of_integers(A, B):
    return reference.pairwise_l2(A.astype(int), B.astype(int))


@mistake("pairwise_l1", same_as="decimals_dropped")
def pairwise_l1_in_integer_table(A, B):
    return reference.pairwise_l1(A, B).astype(int)


@mistake("l1")
def no_absolute_value(a, b):
    """Positive and negative differences cancel in your sum. Take the absolute value of each
    difference before you add them up."""
    return (a.astype(float) - b).sum()


@mistake("l1", same_as="no_absolute_value")
def absolute_value_of_sum(a, b):
    return abs((a.astype(float) - b).sum())


@mistake("pairwise_l1", same_as="no_absolute_value")
def pairwise_without_absolute_value(A, B):
    return differences(A, B).sum(axis=2)


@mistake("pairwise_l1", same_as="no_absolute_value")
def pairwise_absolute_value_of_sum(A, B):
    return np.abs(differences(A, B).sum(axis=2))


@mistake("l1")
def mean_for_sum(a, b):
    """You average over the entries. A distance adds them up, without dividing."""
    return np.abs(a.astype(float) - b).mean()


@mistake("l2", same_as="mean_for_sum")
def root_mean_square(a, b):
    return np.sqrt(((a.astype(float) - b) ** 2).mean())


@mistake("pairwise_l1", same_as="mean_for_sum")
def pairwise_mean(A, B):
    return reference.pairwise_l1(A, B) / A.shape[1]


@mistake("l1")
def matrix_norm(a, b):
    """Given an order and a 2-D array, `np.linalg.norm` computes a matrix norm, which is something
    else. Treat an image as one long vector."""
    return np.linalg.norm(a.astype(float) - b, 1)


@mistake("l2", same_as="matrix_norm")
def spectral_norm(a, b):
    return np.linalg.norm(a.astype(float) - b, 2)


@mistake("l1")
def one_axis_summed(a, b):
    """You add up along one axis only, as Python's own `sum` does too. An image has several axes,
    and the distance is one number for all of its entries."""
    return sum(np.abs(a.astype(float) - b))


@mistake("l1", same_as="one_axis_summed")
def l1_last_axis(a, b):
    return np.abs(a.astype(float) - b).sum(axis=-1)


@mistake("l2", same_as="one_axis_summed")
def l2_first_axis(a, b):
    return np.sqrt(sum((a.astype(float) - b) ** 2))


@mistake("l2", same_as="one_axis_summed")
def l2_last_axis(a, b):
    return np.sqrt(((a.astype(float) - b) ** 2).sum(axis=-1))


@mistake("l1")
def vectors_only(a, b):
    """Your loop takes `a[i]` for one number. In an image it is a whole row: flatten both arrays
    first, or let NumPy add up over all axes."""
    return sum(math.fabs(float(a[i]) - float(b[i])) for i in range(len(a)))


@mistake("l2", same_as="vectors_only")
def l2_of_vectors_only(a, b):
    return math.sqrt(sum((a.astype(float) - b) ** 2))


@mistake("l2")
def no_square_root(a, b):
    """This is the squared distance. The last step of L2 is a square root."""
    return ((a.astype(float) - b) ** 2).sum()


@mistake("pairwise_l2", same_as="no_square_root")
def pairwise_without_root(A, B):
    return reference.pairwise_l2(A, B) ** 2


@mistake("l2")
def root_before_sum(a, b):
    """This is the L1 distance, which is also what you get by taking each square's root before
    adding. L2 takes one root, of the whole sum."""
    return np.sqrt((a.astype(float) - b) ** 2).sum()


@mistake("pairwise_l2", same_as="root_before_sum")
def pairwise_root_before_sum(A, B):
    return reference.pairwise_l1(A, B)


@mistake("pairwise_l1")
def l2_for_l1(A, B):
    """These are L2 distances. L1 adds up absolute differences, with no squares and no root."""
    return reference.pairwise_l2(A, B)


@mistake("pairwise_l1")
def table_transposed(A, B):
    """Your table is transposed. Entry `[i, j]` is for row i of `A` and row j of `B`."""
    return reference.pairwise_l1(B, A)


@mistake("pairwise_l2", same_as="table_transposed")
def l2_table_transposed(A, B):
    return reference.pairwise_l2(B, A)


@mistake("pairwise_l2")
def root_of_negative(A, B):
    """For equal rows, rounding can leave ‖a‖² − 2a·b + ‖b‖² just below zero, and the root of that
    is NaN. A squared distance is never really negative: see to that before the root."""
    return np.sqrt(expanded_squares(A.astype(float), B.astype(float)))


@mistake("pairwise_l2")
def equal_rows_apart(A, B):
    """Equal rows come out a little apart. The root magnifies whatever is left under it: 1e-8
    becomes 1e-4. Add no small constant there, and expand the square in float64, not float32."""
    return np.sqrt(reference.pairwise_l2(A, B) ** 2 + 1e-8)


@mistake("pairwise_l2")
def cross_term(A, B):
    """The middle term of your expanded square is off. Multiply out (a − b)² for two plain
    numbers, and compare its sign and its factor with yours."""
    return np.sqrt(reference.pairwise_l2(A, B) ** 2 + A.astype(float) @ B.T)


@mistake("pairwise_l2", same_as="cross_term")
def cross_term_added(A, B):
    return reference.pairwise_l2(A, -B.astype(float))


@mistake("pairwise_l1", slow=True)
def double_loop(A, B):
    """Python takes a step for every pair of rows here. Let NumPy compare one row with all rows
    of the other array at once."""
    return np.array([[reference.l1(a, b) for b in B] for a in A])


@mistake("pairwise_l2", same_as="double_loop", slow=True)
def l2_double_loop(A, B):
    return np.array([[reference.l2(a, b) for b in B] for a in A])


@mistake("_fails_identity")
def identity_diagonal_only(D):
    """You miss a zero off the diagonal. The objects are distinct, so a distance of zero between
    two of them, in either direction, breaks identity too."""
    return np.diag(D).max() > 1e-9


@mistake("_fails_identity", same_as="identity_diagonal_only")
def identity_above_diagonal(D):
    return np.diag(D).max() > 1e-9 or (D[np.triu_indices(len(D), 1)] <= 1e-9).any()


@mistake("_fails_identity")
def identity_ignores_diagonal(D):
    """You miss a diagonal entry that is not zero. Each object must be at distance 0 from itself."""
    return (D[~np.eye(len(D), dtype=bool)] <= 1e-9).any()


@mistake("_fails_triangle")
def triangle_strict(D):
    """You count a detour of equal length as a violation. Three points on a line have one, and
    they are fine: only a shorter detour breaks the axiom."""
    a, b, c = np.indices((len(D),) * 3)
    return ((D[a, c] >= D[a, b] + D[b, c] - 1e-9) & (a != b) & (b != c) & (a != c)).any()


@mistake("_fails_triangle", same_as="triangle_strict")
def triangle_strict_everywhere(D):
    return (D[:, None] >= D[:, :, None] + D).any()


@mistake("_fails_triangle")
def triangle_some_orders(D):
    """You try only some orders of three objects. Any of them can be the stop on the way, and the
    trip can go in either direction."""
    return any(D[a, c] > D[a, b] + D[b, c] + 1e-9 for a, b, c in combinations(range(len(D)), 3))


@mistake("_fails_triangle", same_as="triangle_some_orders")
def triangle_above_diagonal(D):
    return any(D[a, c] > (D[a] + D[:, c]).min() + 1e-9 for a, c in combinations(range(len(D)), 2))


@mistake("_fails_triangle")
def triangle_leg_reversed(D):
    """One leg of your detour runs backwards, which matters when `D` is not symmetric. The detour
    goes from a to b, and then from b to c."""
    return (D[:, None] > D[:, :, None] + D.T + 1e-9).any()


@mistake("_fails_triangle", same_as="triangle_leg_reversed")
def triangle_first_leg_reversed(D):
    return (D[:, None] > D.T[:, :, None] + D + 1e-9).any()


@mistake("_fails_symmetry")
def tolerance_too_strict(D):
    """You treat rounding as real. Each comparison needs the tolerance: a difference of up to 1e-9
    is no difference, and a distance of up to 1e-9 is zero."""
    return (D != D.T).any()


@mistake("_fails_symmetry")
def tolerance_too_loose(D):
    """One of your comparisons forgives more than 1e-9. If you use `np.allclose` or `np.isclose`,
    look up both of their default tolerances, the relative one too."""
    return not np.allclose(D, D.T)


@mistake("violated_axioms")
def first_axiom_only(D):
    """You stop at the first broken axiom. A table can break several, and all belong in the list."""
    return reference.violated_axioms(D)[:1]


@mistake("violated_axioms")
def axioms_that_hold(D):
    """You list the axioms that hold. The task asks for those that fail."""
    return sorted({"identity", "symmetry", "triangle"} - set(reference.violated_axioms(D)))


@mistake("violated_axioms")
def axioms_unsorted(D):
    """The names are right, but not in alphabetical order."""
    return reference.violated_axioms(D)[::-1]


@mistake("violated_axioms")
def axioms_repeated(D):
    """You name an axiom more than once. However many entries break it, it is listed once."""
    return sorted(2 * reference.violated_axioms(D))


@mistake("violated_axioms")
def axioms_as_set(D):
    """A set has no order. Return the names as a list, in alphabetical order."""
    return set(reference.violated_axioms(D))


@mistake("pairwise_l2")
def diagonal_zeroed(A, B):
    """You set the diagonal to 0. Row i of `A` and row i of `B` are different points, even when
    the two sets have the same size."""
    table = reference.pairwise_l2(A, B)
    if len(A) == len(B):
        np.fill_diagonal(table, 0)
    return table
