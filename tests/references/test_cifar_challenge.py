import numpy as np
from scipy.stats import multivariate_normal
from support import load_reference

reference = load_reference("cifar_challenge")


def test_density_agrees_with_scipy():
    rng = np.random.default_rng(0)
    X, members, shared = rng.normal(size=(6, 3)), rng.normal(1, 2, (20, 3)), np.diag([1, 2, 3])
    covariance = reference.OWN_SHARE * np.cov(members.T) + shared
    expected = multivariate_normal(members.mean(axis=0), covariance).logpdf(X)
    constant = 3 * np.log(2 * np.pi) / 2
    np.testing.assert_allclose(reference._log_density(X, members, shared), expected + constant)


def test_clears_the_top_tier_comfortably(cifar):
    labels = reference.classify(cifar.X_train, cifar.y_train, cifar.X_test)
    assert np.mean(labels == cifar.y_test) > 0.6
