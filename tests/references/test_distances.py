import numpy as np
import pytest
from scipy.spatial.distance import cdist
from support import load_reference

reference = load_reference("distances")
rng = np.random.default_rng(0)
FLOATS = rng.normal(size=(7, 5)), rng.normal(size=(4, 5))
PIXELS = rng.integers(0, 256, (7, 3072), np.uint8), rng.integers(0, 256, (4, 3072), np.uint8)


@pytest.mark.parametrize(("A", "B"), [FLOATS, PIXELS])
@pytest.mark.parametrize(("name", "metric"), [("l1", "cityblock"), ("l2", "euclidean")])
def test_distances_agree_with_scipy(A, B, name, metric):
    expected = cdist(A, B, metric)
    np.testing.assert_allclose(getattr(reference, f"pairwise_{name}")(A, B), expected)
    np.testing.assert_allclose(getattr(reference, name)(A[2], B[3]), expected[2, 3])


@pytest.mark.parametrize(
    ("metric", "broken"),
    [
        ("cityblock", []),
        ("chebyshev", []),
        ("sqeuclidean", ["triangle"]),
        ("cosine", ["identity", "triangle"]),
        (lambda a, b: np.maximum(a - b, 2 * (b - a)).sum(), ["symmetry"]),
    ],
)
def test_axioms_of_scipy_distances(metric, broken):
    X = np.array([[1.0, 0], [2, 0], [3, 0], [1, 1], [0, 1]])
    assert reference.violated_axioms(cdist(X, X, metric)) == broken
