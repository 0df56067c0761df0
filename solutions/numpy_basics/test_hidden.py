import numpy as np

from exercises.numpy_basics.support import assert_multiplies_many, runtime_limit
from grader.checks import as_array, assert_close, expect, forbid, points, suspect


@points(0.5)
def test_multiply(student, reference, rng):
    """Products of floats, in several shapes."""
    for shape in (9, (4, 4), (3, 5), (1, 4), 1):
        a, b = rng.normal(size=shape), rng.normal(size=shape)
        assert_close(student.multiply(a, b), reference.multiply(a, b))


@points(0.25)
def test_multiply_integers(student, reference, rng):
    """Products of integers, and of integers with floats."""
    whole, other, floats = *rng.integers(20, 900, (2, 8)) * [[1], [-1]], rng.uniform(0.1, 0.9, 8)
    for a, b in ((whole, other), (whole, floats), (floats, whole)):
        assert_close(student.multiply(a, b), reference.multiply(a, b))


@points(0.5)
@runtime_limit
@forbid(loops=True)
def test_multiply_speed(student, rng):
    """Other long vectors are multiplied within the runtime limit."""
    assert_multiplies_many(student, rng)


def spread_out(rng, n, d):
    """Every column has a deviation near 1 and a mean away from 0."""
    steps = rng.permuted(np.tile(np.linspace(-1.5, 1.5, n)[:, None], d), axis=0)
    return steps + rng.uniform(-0.3, 0.3, (n, d)) + rng.uniform(1, 3, d)


@points(0.5)
def test_standardize(student, reference, rng):
    """Tables of any shape are standardised by column."""
    for n, d in ((9, 4), (5, 5), (3, 6), (7, 1), (2, 3)):
        X = spread_out(rng, n, d) * rng.uniform(2, 5, d)
        assert_close(student.standardize(X), reference.standardize(X), atol=5e-5)


@points(0.25)
def test_standardize_scales(student, reference, rng):
    """Columns of small, large and negative values all get deviation 1."""
    X = spread_out(rng, 8, 4) * [0.03, 1000, -0.3, 1]
    X[:, 3] = rng.permutation([-3, -2, -1, 0, 0, 0, 2, 4])
    assert_close(student.standardize(X), reference.standardize(X), atol=5e-5)
    # Only "not flattened" is asked here, so that a tiny guard added to the divisor still passes.
    X[:, 0] /= 100
    narrow = as_array(student.standardize(X), X.shape)[:, 0]
    suspect("narrow_column_taken_for_constant")
    expect(narrow.std() > 0.5, "A column of small values should get deviation 1 too.")


@points(0.25)
def test_standardize_integers(student, reference, rng):
    """A table of integers gives floats."""
    X = np.rint(20 * spread_out(rng, 7, 3)).astype(int)
    assert_close(student.standardize(X), reference.standardize(X), atol=5e-5)


@points(0.5)
def test_standardize_constant(student, reference, rng):
    """Constant columns become zeros, and only they do."""
    X = spread_out(rng, 8, 6)
    # Eight quarters have an exact mean, however they are added up.
    X[:, [0, 2, 5]] = rng.integers(5, 40) / 4, 0, -rng.integers(5, 40) / 4
    X[:, 3] = 2
    X[rng.integers(2, 7), 3] = 5
    assert_close(student.standardize(X), reference.standardize(X), atol=5e-5)


@points(0.25)
def test_standardize_all_constant(student, rng):
    """A single row, or a table of equal rows, becomes zeros."""
    for n, d in ((1, 4), (4, 3)):
        X = np.tile(rng.integers(5, 40, d) / 4, (n, 1))
        assert_close(student.standardize(X), np.zeros((n, d)))


@points(0.5)
def test_flatten(student, reference, rng):
    """Batches of images of any size are flattened in C order."""
    for shape in ((3, 4, 5, 3), (2, 2, 2, 2), (2, 3, 2, 4)):
        images = rng.integers(0, 256, shape, np.uint8)
        images[0, 0, 0, :2] = 0, 255
        assert_close(student.flatten_images(images), reference.flatten_images(images))


@points(0.25)
def test_flatten_single(student, reference, rng):
    """One image, or one channel, still gives a row for each image."""
    for shape in ((1, 3, 2, 3), (3, 2, 4, 1), (4, 1, 1, 1)):
        images = rng.integers(0, 256, shape, np.uint8)
        assert_close(student.flatten_images(images), reference.flatten_images(images))


@points(0.25)
def test_flatten_dark(student, reference, rng):
    """The scale is the same for dark images."""
    for low, high in ((20, 120), (0, 2)):
        images = rng.integers(low, high, (2, 3, 3, 3), np.uint8)
        images[0, 0, 0, 0] = high - 1
        assert_close(student.flatten_images(images), reference.flatten_images(images))


@points(0.5)
def test_one_hot(student, reference, rng):
    """Labels in any order and integer type become one-hot rows."""
    for n, n_classes, dtype in ((11, 4, np.int64), (5, 5, np.int32), (6, 2, int), (30, 10, "u1")):
        y = rng.permutation(np.arange(n) % n_classes).astype(dtype)
        assert_close(student.one_hot(y, n_classes), reference.one_hot(y, n_classes))


@points(0.5)
def test_one_hot_absent(student, reference, rng):
    """There are `n_classes` columns, whichever classes occur."""
    cases = [
        (rng.permutation([1, 1, 3, 4, 4]), 7),
        (rng.integers(1, 4, 1), 5),
        (np.zeros(3, int), 1),
    ]
    for y, n_classes in cases:
        assert_close(student.one_hot(y, n_classes), reference.one_hot(y, n_classes))
