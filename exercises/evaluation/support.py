"""Shared by this exercise's checks."""

import numpy as np

from grader.checks import as_array, as_parts, expect, suspect

NAMES = ("train", "val", "test")


def as_split(returned):
    parts = zip(as_parts(returned, 3), NAMES, strict=True)
    return [as_array(part, (None,), dtype=int, what=f"`{name}`") for part, name in parts]


def sizes(split):
    return tuple(map(len, split))


def assert_partition(split, n):
    """Every index from 0 to n − 1 occurs exactly once."""
    indices = np.concatenate(split)
    distinct = np.unique(indices)
    if np.array_equal(distinct, np.arange(1, n + 1)):
        suspect("indices_from_one")
    expect(((indices >= 0) & (indices < n)).all(), f"Indices should run from 0 to {n - 1}.")
    if len(distinct) <= 2 and sizes(split) == (n, n, n) and n > 2:
        suspect("masks_for_indices")
    elif any(len(np.unique(part)) < len(part) for part in split):
        suspect("drawn_with_replacement")
    elif n in sizes(split) and len(indices) > n:
        suspect("slice_takes_everything")
    elif len(distinct) < len(indices):
        suspect("parts_overlap")
    elif len(distinct) < n:
        suspect("indices_left_out")
    expect(len(distinct) == len(indices), "Some indices occur more than once.")
    expect(len(distinct) == n, f"Only {len(distinct)} of the {n} indices are in some part.")


def assert_sizes(split, expected):
    expect(
        sizes(split) == expected,
        f"The sizes of (train, val, test) are {sizes(split)}, but they should be {expected}.",
    )


def assert_shuffled_by_rng(student, n, seeds):
    """n is large enough that chance never gives a block, or the same part twice."""

    def draw(seed):
        return as_split(student.train_val_test_split(n, 0.3, 0.3, np.random.default_rng(seed)))

    first, again, other = draw(seeds[0]), draw(seeds[0]), draw(seeds[1])
    assert_partition(first, n)
    for part, name in zip(first, NAMES, strict=True):
        if len(part) > n // 10 and np.ptp(part) < len(part):
            suspect("not_shuffled")
            expect(False, f"`{name}` is one block of consecutive indices, not a random choice.")
    repeats = all(map(np.array_equal, first, again))
    varies = all(set(one) != set(two) for one, two in zip(first, other, strict=True))
    if not repeats or all(map(np.array_equal, first, other)):
        suspect("rng_not_used")
    expect(repeats, "Two generators with the same seed should give the same split.")
    expect(varies, "Generators with different seeds should choose each part differently.")
