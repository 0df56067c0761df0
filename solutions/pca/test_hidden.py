import numpy as np
import pytest

from exercises.pca.support import (
    VARIANCE_KEPT,
    assert_principal,
    image_components,
    shrunk,
    variance_kept,
)
from grader.checks import (
    assert_at_least,
    assert_close,
    points,
    time_limit,
)

both_methods = pytest.mark.parametrize("method", ["pca_eig", "pca_svd"])
# As (n, d, k). Square shapes hide no transposition; a length of 1 tempts code to drop an axis.
SHAPES = [(7, 5, 2), (4, 4, 4), (1, 4, 3), (6, 3, 1)]


def orthonormal_rows(rng, k, d):
    return np.linalg.qr(rng.normal(size=(d, k)))[0].T


def cloud(rng, n, d):
    """Points away from the origin. Each variance is about half of the one before: no near-ties."""
    rank = min(n - 1, d)
    noise = rng.normal(size=(n, rank))
    scores = np.linalg.qr(noise - noise.mean(axis=0))[0] * np.sqrt(n - 1)
    deviations = rng.uniform(2, 3) * 0.7 ** np.arange(rank)
    return scores * deviations @ orthonormal_rows(rng, rank, d) + rng.uniform(2, 6, d)


def pixels(rng, n, d):
    X = cloud(rng, n, d)
    return ((X - X.min()) * 255 / np.ptp(X)).round().astype(np.uint8)


def check_pca(student, reference, method, X, k):
    returned = getattr(student, method)(X, k)
    assert_principal(returned, X, k, *reference.pca_svd(X, min(len(X) - 1, X.shape[1])))


@points(0.5)
def test_covariance(student, reference, rng):
    """The covariance of tall, square and wide tables, and of two points."""
    for n, d in [(5, 5), (12, 4), (4, 6), (2, 3)]:
        X = cloud(rng, n, d)
        assert_close(student.covariance(X), reference.covariance(X))


@points(0.25)
def test_covariance_of_integers(student, reference, rng):
    """The covariance of integers and of uint8 pixels."""
    for X in (pixels(rng, 11, 3).astype(int) // 12, pixels(rng, 13, 4)):
        assert_close(student.covariance(X), reference.covariance(X))


@points(0.5)
@both_methods
def test_components(student, reference, rng, method):
    """`{method}` finds one, some or all of the components."""
    for n, d, k in [(20, 5, 3), (12, 4, 4), (9, 3, 1), (6, 6, 2)]:
        check_pca(student, reference, method, cloud(rng, n, d), k)


@points(0.25)
@both_methods
def test_flat_data(student, reference, rng, method):
    """`{method}` copes with fewer points than features, and with a constant feature."""
    check_pca(student, reference, method, cloud(rng, 5, 8), 3)
    check_pca(student, reference, method, np.insert(cloud(rng, 10, 3), 1, 4.0, axis=1), 2)


@points(0.25)
@both_methods
def test_units(student, reference, rng, method):
    """`{method}` takes uint8 pixels, and small numbers, as they are."""
    check_pca(student, reference, method, pixels(rng, 15, 4), 3)
    check_pca(student, reference, method, cloud(rng, 14, 3) / 40, 2)


@points(0.5)
def test_project(student, reference, rng):
    """Coordinates of any number of points along any number of components."""
    for n, d, k in SHAPES:
        arguments = rng.normal(size=(n, d)), orthonormal_rows(rng, k, d), rng.uniform(1, 3, d)
        assert_close(student.project(*arguments), reference.project(*arguments), atol=1e-4)


@points(0.25)
def test_project_pixels(student, reference, rng):
    """Coordinates of uint8 pixels."""
    arguments = pixels(rng, 8, 5), orthonormal_rows(rng, 3, 5), rng.uniform(100, 150, 5)
    assert_close(student.project(*arguments), reference.project(*arguments), atol=1e-3)


@points(0.75)
def test_reconstruct(student, reference, rng):
    """Points from any number of coordinates, which may be integers."""
    tables = [(rng.normal(0, 3, (n, k)), d) for n, d, k in SHAPES]
    for Z, d in [*tables, (rng.integers(-500, 500, (6, 2)), 3)]:
        arguments = Z, orthonormal_rows(rng, Z.shape[1], d), rng.uniform(1, 3, d)
        assert_close(student.reconstruct(*arguments), reference.reconstruct(*arguments))


@points(0.75)
@time_limit(50, seconds=30)
def test_images(student, data):
    """30 components from `pca_eig` keep most of the variance of 500 CIFAR-10 images."""
    images = shrunk(data, 500, 8)
    components = image_components(student.pca_eig(images, 30), images)
    kept = variance_kept(images, components)
    assert_at_least(kept, VARIANCE_KEPT["pca_eig"], name="variance kept")
