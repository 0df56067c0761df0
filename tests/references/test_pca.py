import numpy as np
import pytest
from sklearn.decomposition import PCA
from support import load_reference

reference = load_reference("pca")
rng = np.random.default_rng(0)
X = rng.normal(size=(30, 5)) @ rng.normal(size=(5, 5)) + 3


def test_covariance_agrees_with_scikit_learn():
    np.testing.assert_allclose(reference.covariance(X), PCA().fit(X).get_covariance())


@pytest.mark.parametrize("method", ["pca_eig", "pca_svd"])
@pytest.mark.parametrize("table", [X, X.T], ids=["tall", "wide"])
def test_components_agree_with_scikit_learn(method, table):
    model = PCA(3).fit(table)
    components, variances = getattr(reference, method)(table, 3)
    np.testing.assert_allclose(np.abs(components @ model.components_.T), np.eye(3), atol=1e-9)
    np.testing.assert_allclose(variances, model.explained_variance_)


def test_there_and_back_agrees_with_scikit_learn():
    model = PCA(2).fit(X[:20])
    Z = reference.project(X[20:], model.components_, model.mean_)
    np.testing.assert_allclose(Z, model.transform(X[20:]))
    back = reference.reconstruct(Z, model.components_, model.mean_)
    np.testing.assert_allclose(back, model.inverse_transform(Z))


def test_variances_of_images_agree_with_scikit_learn(cifar):
    images = cifar.X_train[:100]
    model = PCA(30, svd_solver="full").fit(images)
    np.testing.assert_allclose(reference.pca_svd(images, 30)[1], model.explained_variance_)
