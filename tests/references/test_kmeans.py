import numpy as np
import pytest
from scipy.cluster.vq import vq
from sklearn.cluster import KMeans
from support import load_reference

reference = load_reference("kmeans")
rng = np.random.default_rng(0)
X = rng.normal(size=(120, 3))
start = reference.init_centroids(X, 4, rng)


def test_assign_agrees_with_scipy():
    np.testing.assert_array_equal(reference.assign(X, start), vq(X, start)[0])


@pytest.mark.parametrize("max_iter", [1, 3, 300])
def test_kmeans_agrees_with_scikit_learn(max_iter):
    model = KMeans(4, init=start, n_init=1, max_iter=max_iter, tol=0).fit(X)
    centroids, labels = reference.kmeans(X, start, max_iter)
    np.testing.assert_allclose(centroids, model.cluster_centers_)
    np.testing.assert_array_equal(labels, model.labels_)
    np.testing.assert_allclose(reference.inertia(X, labels, centroids), model.inertia_)
