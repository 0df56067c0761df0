from itertools import combinations, permutations

import numpy as np
import pytest

from exercises.distances.support import (
    assert_axioms,
    assert_equal_rows_at_zero,
    assert_large_tables,
    no_call_for_each_pair,
)
from grader.checks import assert_close, points, suspect, time_limit

AXIOMS = ["identity", "symmetry", "triangle"]
OBJECTS = 6


def agree(student, reference, name, a, b):
    assert_close(getattr(student, name)(a, b), getattr(reference, name)(a, b))


def check_pixels(student, reference, rng, name, small, large):
    """Each step adds one difficulty, so the step that fails names the mistake."""
    # Dark pixels wrap around in uint8, but their squares and products still fit in 16 bits.
    dark = [rng.integers(0, 10, small[0], np.uint8), rng.integers(50, 61, small[1], np.uint8)]
    dark[0][..., 0] += 40
    dark[1][..., 0] -= 40
    full = [rng.integers(0, 256, shape, np.uint8) for shape in large]
    for a, b in (dark, full):
        agree(student, reference, name, a.astype(float), b.astype(float))
    agree(student, reference, name, dark[0], dark[1] + 0.5)
    agree(student, reference, name, dark[0] - 0.5, dark[1])
    suspect("uint8_wraparound")
    agree(student, reference, name, *dark)
    suspect("type_too_narrow")
    agree(student, reference, name, *full)


@points(0.5)
@pytest.mark.parametrize("name", ["l1", "l2"])
def test_shapes(student, reference, rng, name):
    """`{name}` on floats and integers, with one, two or three axes."""
    for shape in [7, (3, 5), (4, 4), (2, 3, 4), 1]:
        agree(student, reference, name, rng.normal(0, 3, shape), rng.normal(0, 3, shape))
    agree(student, reference, name, *rng.integers(-900, 900, (2, 8)))
    agree(student, reference, name, *rng.normal(0, 0.01, (2, 8)))
    same = rng.normal(size=5)
    assert_close(getattr(student, name)(same, same), 0, atol=2e-6 * np.linalg.norm(same))


@points(0.25)
@pytest.mark.parametrize("name", ["l1", "l2"])
def test_images(student, reference, rng, name):
    """`{name}` on uint8 images."""
    check_pixels(student, reference, rng, name, [8, 8], [(32, 32, 3)] * 2)


@points(0.5)
@pytest.mark.parametrize("name", ["pairwise_l1", "pairwise_l2"])
def test_tables(student, reference, rng, name):
    """`{name}` on floats and integers, also with a single row or column."""
    # The sets lie apart: between close rows the expanded square is ill conditioned.
    for n, m, d in [(5, 5, 5), (6, 4, 3), (3, 7, 4), (1, 4, 3), (4, 1, 3), (1, 1, 2), (3, 2, 1)]:
        A, B = rng.uniform(-3, 3, (n, d)), rng.uniform(-3, 3, (m, d))
        B[:, 0] += 7
        agree(student, reference, name, A, B)
    A, B = rng.integers(-900, 900, (4, 9)), rng.integers(-900, 900, (3, 9))
    agree(student, reference, name, A, B)
    agree(student, reference, name, A / 90_000, B / 90_000)


@points(0.25)
@pytest.mark.parametrize("name", ["pairwise_l1", "pairwise_l2"])
def test_tables_of_images(student, reference, rng, name):
    """`{name}` on rows of uint8 pixels."""
    check_pixels(student, reference, rng, name, [(3, 4), (5, 4)], [(2, 3072), (3, 3072)])


@points(0.25)
def test_pairwise_l1_equal_rows(student, reference, rng):
    """Equal rows are at L1 distance 0, wherever they stand."""
    A = rng.normal(size=(6, 4))
    agree(student, reference, "pairwise_l1", A, A[[2, 2, 0, 5]])


@points(0.25)
def test_pairwise_l2_equal_rows(student, reference, rng):
    """Equal rows are at L2 distance 0, wherever they stand."""
    for scale in (1, 255, 0.05):
        A, chosen = scale * rng.uniform(0, 1, (40, 24)), rng.permutation(40)[:35]
        table, equal = student.pairwise_l2(A, A[chosen]), np.arange(40)[:, None] == chosen
        assert_equal_rows_at_zero(table, reference.pairwise_l2(A, A[chosen]), A, equal)


@points(0.25)
@time_limit(7, seconds=0.065)
def test_pairwise_l1_speed(student, reference, rng):
    """Another 120,000 L1 distances within the runtime limit."""
    assert_large_tables(student.pairwise_l1, reference.pairwise_l1, rng)


@points(0.25)
@time_limit(20, seconds=0.065)
@no_call_for_each_pair
def test_pairwise_l2_speed(student, reference, rng):
    """Another 120,000 L2 distances within the runtime limit."""
    assert_large_tables(student.pairwise_l2, reference.pairwise_l2, rng)


def metric(rng):
    """Every distance is between 2 and 3, so every detour is longer by at least 1."""
    upper = np.triu(rng.integers(128, 192, (OBJECTS, OBJECTS)) / 64, 1)
    return upper + upper.T


def with_shortcut(rng, a, b, c, saving):
    """The way between a and c through b is shorter than the direct one, and no other is."""
    D = metric(rng)
    D[[a, b, b, c], [b, a, c, b]] = 1.25
    D[[a, c], [c, a]] = 2.5 + saving
    return D


def with_twins(rng, a, b, distance):
    """Objects a and b are equally far from all others."""
    rows = np.arange(OBJECTS)
    rows[b] = a
    D = metric(rng)[np.ix_(rows, rows)]
    D[[a, b], [b, a]] = distance
    return D


def nudged(D, a, b, amount):
    D[a, b] += amount
    return D


def single_faults(rng, size):
    a, b, c = 4, 1, 3
    return [
        (nudged(metric(rng), a, a, size), ["identity"]),
        (nudged(metric(rng), a, b, size), ["symmetry"]),
        (nudged(metric(rng), b, a, size), ["symmetry"]),
        (with_shortcut(rng, a, b, c, size), ["triangle"]),
    ]


@points(0.25)
def test_axioms_combined(student, rng):
    """Every combination of broken axioms is listed in order, each name once."""
    for count in range(4):
        for broken in combinations(AXIOMS, count):
            a, b, c, d, e, f = rng.permutation(OBJECTS)
            D = with_shortcut(rng, a, b, c, 0.25 if "triangle" in broken else -0.25)
            D[[d, e], [d, e]] = 0.5 * ("identity" in broken)
            D[e, f] += 0.125 * ("symmetry" in broken)
            assert_axioms(student, (64 * D).astype(int), list(broken))
    assert_axioms(student, np.zeros((1, 1)), [])
    assert_axioms(student, np.array([[0, 1], [2, 0]]) * rng.uniform(1, 2), ["symmetry"])


@points(0.25)
def test_axioms_identity(student, rng):
    """Zero on the whole diagonal, and nowhere else."""
    assert_axioms(student, metric(rng), [])
    for a in range(OBJECTS):
        assert_axioms(student, nudged(metric(rng), a, a, 0.5), ["identity"])
    for a, b in [(0, 1), (0, 5), (4, 5)]:
        assert_axioms(student, with_twins(rng, a, b, 0), ["identity"])
        for one_way in [(a, b), (b, a)]:
            D = nudged(with_twins(rng, a, b, 0), *one_way, 0.5)
            assert_axioms(student, D, ["identity", "symmetry"])
    # As many zeros as objects, but two in the wrong place.
    D = with_twins(rng, 1, 3, 0) + np.diag([0.5, 0, 0, 0, 0.5, 0])
    assert_axioms(student, D, ["identity"])


@points(0.25)
def test_axioms_triangle(student, rng):
    """A shortcut through any object is found; a detour of equal length is none."""
    assert_axioms(student, with_shortcut(rng, 0, 1, 2, 0), [])
    for a, b, c in [*permutations([0, 2, 5]), (3, 4, 1)]:
        assert_axioms(student, with_shortcut(rng, a, b, c, 0.25), ["triangle"])


@points(0.25)
def test_axioms_directed(student, rng):
    """The triangle inequality follows the direction of each distance."""
    for a, b, c in permutations(np.sort(rng.permutation(OBJECTS)[:3])):
        for starts, ends, broken in [
            ([a, b], [b, c], ["symmetry", "triangle"]),
            ([a, c], [b, b], ["symmetry"]),
            ([b, b], [a, c], ["symmetry"]),
        ]:
            D = metric(rng)
            D[[a, c], [c, a]] = 2.75
            D[starts, ends] = 1.25
            assert_axioms(student, D, broken)


@points(0.25)
def test_axioms_ignore_rounding(student, rng):
    """Errors below 1e-9 break no axiom, and a distance below it counts as zero."""
    assert_axioms(student, with_shortcut(rng, 0, 1, 2, 0), [])
    assert_axioms(student, with_twins(rng, 1, 4, 0), ["identity"])
    suspect("tolerance_too_strict")
    for D, _ in single_faults(rng, 6e-10):
        assert_axioms(student, D, [])
    assert_axioms(student, metric(rng) + 6e-10 * np.eye(OBJECTS), [])
    assert_axioms(student, with_twins(rng, 1, 4, 6e-10), ["identity"])


@points(0.25)
def test_axioms_notice_small_errors(student, rng):
    """Errors just above 1e-9 count, and a distance just above it is not zero."""
    for D, broken in [*single_faults(rng, 0.25), (with_twins(rng, 1, 4, 0.25), [])]:
        assert_axioms(student, D, broken)
    suspect("tolerance_too_loose")
    for D, broken in [*single_faults(rng, 1.6e-9), (with_twins(rng, 1, 4, 1.6e-9), [])]:
        assert_axioms(student, D, broken)
