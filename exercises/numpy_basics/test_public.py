import numpy as np

from exercises.numpy_basics.support import assert_multiplies_many, runtime_limit
from grader import pictures
from grader.checks import as_array, assert_close, expect, forbid, points, show, suspect


@points(0.5)
def test_multiply(student):
    """The product of the README's two vectors."""
    assert_close(student.multiply(np.array([1, 2, 3, 4]), np.array([6, 7, 8, 9])), [6, 14, 24, 36])


@points(0.25)
def test_multiply_matrices(student):
    """Matrices are multiplied entry by entry too."""
    a, b = np.array([[1, 2], [3, 4]]), np.array([[0.5, -1.25], [2.5, 0.1]])
    assert_close(student.multiply(a, b), [[0.5, -2.5], [7.5, 0.4]])


@points(0.5)
@runtime_limit
@forbid(loops=True)
def test_multiply_speed(student, rng):
    """Long vectors are multiplied within the runtime limit."""
    assert_multiplies_many(student, rng)


@points(0.5)
def test_standardize(student, reference):
    """Each column gets mean 0 and deviation 1."""
    X = np.array([[0.0, 10, -1], [0, 40, 0.5], [3, 20, 0], [5, 90, -3]])
    got, want = student.standardize(X), reference.standardize(X)
    yours, expected = (
        pictures.heatmap(one, rows="point", columns="feature") for one in (got, want)
    )
    show("The standardised table", yours=yours, expected=expected)
    assert_close(got, want)


@points(0.25)
def test_standardize_constant(student, reference):
    """A constant column becomes zeros."""
    X = np.array([[0.0, 2.5], [0, 2.5], [3, 2.5], [5, 2.5]])
    assert_close(student.standardize(X), reference.standardize(X))


@points(0.25)
def test_standardize_rounded_mean(student):
    """A constant column becomes zeros also when its mean is rounded, as that of 0.1 is."""
    for constant in (2.5, 0.1):
        X = np.array([[-1.0, constant], [0, constant], [1, constant]])
        found = as_array(student.standardize(X), X.shape, finite=False)
        # Loose, so that a tiny guard added to the divisor passes.
        assert_close(found[:, 1], np.zeros(3), atol=0.05, what="the constant column")
        suspect("deviation_compared_with_zero")


@points(0.25)
def test_standardize_narrow(student, reference):
    """A column whose values lie close together gets deviation 1 too."""
    X = np.array([[1.0, 0.3], [7, 0.1], [2, 0.8], [4, 0.2]])
    assert_close(student.standardize(X), reference.standardize(X))
    narrow = as_array(student.standardize(X / [1, 1000]), X.shape)[:, 1]
    suspect("narrow_column_taken_for_constant")
    expect(narrow.std() > 0.5, "A column of small values should get deviation 1 too.")


@points(0.25)
def test_standardize_integers(student, reference):
    """A table of integers gives floats."""
    X = np.array([[0, 10], [1, 40], [3, 20], [8, 90]])
    assert_close(student.standardize(1.0 * X), reference.standardize(X))
    suspect("standardized_into_integers")
    assert_close(student.standardize(X), reference.standardize(X))


@points(0.75)
def test_flatten(student):
    """Two images of 1 × 2 pixels become two rows of six floats."""
    images = np.array([[[[0, 51, 255], [102, 153, 204]]], [[[51, 51, 0], [204, 0, 102]]]], np.uint8)
    expected = [[0, 0.2, 1, 0.4, 0.6, 0.8], [0.2, 0.2, 0, 0.8, 0, 0.4]]
    assert_close(student.flatten_images(images), expected)


@points(0.5)
def test_flatten_dim_image(student):
    """A single dim image of 2 × 2 pixels stays dim, and is listed row after row."""
    images = np.array([[[[10], [20]], [[40], [70]]]], np.uint8)
    assert_close(student.flatten_images(images), [[10 / 255, 20 / 255, 40 / 255, 70 / 255]])


@points(0.5)
def test_one_hot(student):
    """Each row has a 1 in its label's column."""
    expected = [[0, 0, 1], [1, 0, 0], [0, 1, 0], [0, 0, 1]]
    assert_close(student.one_hot(np.array([2, 0, 1, 2]), 3), expected)


@points(0.5)
def test_one_hot_absent(student):
    """A class that does not occur still has its column."""
    expected = [[0, 0, 1, 0], [1, 0, 0, 0], [0, 0, 1, 0]]
    assert_close(student.one_hot(np.array([2, 0, 2]), 4), expected)
