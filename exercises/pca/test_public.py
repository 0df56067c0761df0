import numpy as np
import pytest

from exercises.pca.support import (
    VARIANCE_KEPT,
    assert_principal,
    image_components,
    shadow,
    shrunk,
    variance_kept,
)
from grader import pictures
from grader.checks import assert_at_least, assert_close, points, show, suspect, time_limit

# The README's example.
X = np.array([[18.0, 26.0], [2.0, 14.0], [7.0, 24.0], [13.0, 16.0], [10.0, 20.0]])
MEAN = np.array([10.0, 20.0])
COMPONENTS = np.array([[0.8, 0.6], [-0.6, 0.8]])
VARIANCES = np.array([50.0, 12.5])

# Three directions at right angles. No row has the entries of another row, or of a column.
TURN = np.array([[-13, -14, 34], [26, -29, -2], [26, 22, 19]]) / 39

both_methods = pytest.mark.parametrize("method", ["pca_eig", "pca_svd"])


@points(0.25)
def test_covariance(student):
    """The covariance matrix of the worked example."""
    assert_close(student.covariance(X), [[36.5, 18], [18, 26]])


@points(0.25)
def test_covariance_of_three(student):
    """The covariance matrix of three features."""
    table = np.array([[1.0, 9.0, 2.0], [2.0, 5.0, 2.0], [3.0, 7.0, 8.0], [6.0, 3.0, 4.0]])
    expected = np.array([[14, -14, 6], [-14, 20, 0], [6, 0, 24]]) / 3
    assert_close(student.covariance(table), expected)


@points(0.25)
def test_covariance_of_pixels(student, reference):
    """The covariance matrix of uint8 pixels."""
    pixels = np.array([[9, 200], [255, 31], [120, 77]], np.uint8)
    expected = reference.covariance(pixels)
    assert_close(student.covariance(pixels.astype(float)), expected)
    found = student.covariance(pixels)
    suspect("integer_arithmetic")
    assert_close(found, expected)


@points(0.5)
@both_methods
def test_three_features(student, method):
    """`{method}` finds the two best directions among three features."""
    # Steps of lengths 117, 78 and 39 along TURN, taken both ways from (100, 120, 150).
    steps = np.rint(TURN * [[117], [78], [39]])
    cloud = np.array([100, 120, 150]) + np.vstack([steps, -steps])
    variances = np.array([5475.6, 2433.6, 608.4])
    assert_principal(getattr(student, method)(cloud, 2), cloud, 2, TURN, variances)


@points(0.25)
@both_methods
def test_order(student, method):
    """`{method}` puts the largest variance first, whichever feature has it."""
    # The first feature varies on its own, and is neither first nor last by variance. So the
    # eigenvalues come out of `np.linalg.eig` unsorted, which they seldom do in a small example.
    directions = np.insert(np.pad(TURN, ((0, 0), (1, 0))), 1, [1, 0, 0, 0], axis=0)
    steps = directions * [[4], [3], [2], [1]]
    cloud, variances = np.vstack([steps, -steps, np.zeros(4)]), np.array([4, 2.25, 1, 0.25])
    assert_principal(getattr(student, method)(cloud, 3), cloud, 3, directions, variances)
    if method == "pca_eig":
        # Two constant features give two eigenvalues of exactly 0.
        cloud, directions = (np.pad(rows, ((0, 0), (0, 2))) for rows in (cloud, directions))
        suspect("pairs_sorted")
        returned = student.pca_eig(cloud, 3)
        suspect()
        assert_principal(returned, cloud, 3, directions, variances)


@points(0.5)
@both_methods
def test_example(student, method):
    """`{method}` finds the principal axes of the worked example."""
    returned = getattr(student, method)(X, 2)
    dots = pictures.points(X)
    show(
        "The principal axes, one standard deviation long; either direction is right",
        yours=[dots, pictures.arrows(MEAN, lambda: _sized(*returned), "principal axis")],
        expected=[
            dots,
            pictures.arrows(MEAN, _sized(COMPONENTS, VARIANCES), "principal axis"),
            pictures.axis_labels("x₁", "x₂"),
        ],
    )
    assert_principal(returned, X, 2, COMPONENTS, VARIANCES)


def _sized(components, variances):
    return np.real(components) * np.sqrt(np.real(variances))[:, None]


@points(0.5)
def test_project(student):
    """Coordinates are measured from the given mean, also for new points."""
    new = np.array([[18.0, 26.0], [7.0, 24.0], [11.0, 22.0]])
    assert_close(student.project(new, COMPONENTS, MEAN), [[10, 0], [0, 5], [2, 1]], atol=1e-4)
    assert_close(student.project(new, COMPONENTS[:1], MEAN), [[10], [0], [2]], atol=1e-4)


@points(0.5)
def test_reconstruct(student):
    """Two coordinates bring a point back; one puts it on the first axis."""
    Z = np.array([[10.0, 0.0], [0.0, 5.0], [2.0, 1.0]])
    assert_close(student.reconstruct(Z, COMPONENTS, MEAN), [[18, 26], [7, 24], [11, 22]])
    on_axis = [[18, 26], [10, 20], [11.6, 21.2]]
    assert_close(student.reconstruct(Z[:, :1], COMPONENTS[:1], MEAN), on_axis)
    assert_close(student.reconstruct(np.array([[-50.0, 0]]), COMPONENTS, MEAN), [[-30, -10]])


@points(0.75)
@time_limit(50, seconds=30)
def test_images(student, data):
    """30 components from `pca_svd` keep most of the variance of 300 CIFAR-10 images."""
    images = shrunk(data, 300, 16)
    components = image_components(student.pca_svd(images, 30), images)

    def rows():
        first, average = images[:10], images.mean(axis=0)
        blurred = [average + shadow(first - average, components[:k]) for k in (30, 5)]
        return np.clip([first, *blurred], 0, 255)

    captions = ["768 numbers each", "30 components", "5 components"]
    show("What your components keep", yours=pictures.images(rows, captions, shape=(3, 16, 16)))
    kept = variance_kept(images, components)
    assert_at_least(kept, VARIANCE_KEPT["pca_svd"], name="variance kept")
