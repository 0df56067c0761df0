import numpy as np
import pytest
from sklearn.datasets import make_circles
from sklearn.metrics import hinge_loss
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC
from support import load_reference

reference = load_reference("svm")
rng = np.random.default_rng(0)
X = rng.normal(size=(80, 4))
y = np.where(X[:, 0] + rng.normal(0, 0.7, 80) > 0.5, 1, -1)


@pytest.mark.parametrize("lam", [0.1, 1.0, 10.0])
def test_soft_margin_agrees_with_scikit_learn(lam):
    model = SVC(kernel="linear", C=lam / 2, tol=1e-6).fit(X, y)
    w, b = reference.fit_soft_margin(X, y, lam)
    np.testing.assert_allclose([*w, -b], [*model.coef_[0], *model.intercept_], atol=1e-3)
    np.testing.assert_array_equal(reference.predict(w, b, X), model.predict(X))
    least = np.sum(model.coef_**2) + lam * len(X) * hinge_loss(y, model.decision_function(X))
    assert reference.objective(w, b, X, y, lam) == pytest.approx(least, rel=1e-4)


def test_hard_margin_agrees_with_scikit_learn():
    apart = X + 1.5 * y[:, None] * [1, 0, 0, 0]
    model = SVC(kernel="linear", C=1e6, tol=1e-6).fit(apart, y)
    w, b = reference.fit_hard_margin(apart, y)
    np.testing.assert_allclose([*w, -b], [*model.coef_[0], *model.intercept_], atol=1e-3)
    assert reference.margin(w) == pytest.approx(1 / np.linalg.norm(model.coef_), rel=1e-4)
    assert list(reference.support_vectors(w, b, apart, y, 1e-4)) == sorted(model.support_)
    alpha = reference.solve_dual(apart @ apart.T, y)
    np.testing.assert_allclose(alpha[model.support_], np.abs(model.dual_coef_[0]), atol=1e-3)


def test_kernel_agrees_with_scikit_learn():
    train, ring = make_circles(60, noise=0.05, factor=0.4, random_state=0)
    labels, asked = 2 * ring - 1, X[:, :2]
    np.testing.assert_allclose(reference.rbf_kernel(asked, train, 2), rbf_kernel(asked, train, 2))
    model = SVC(gamma=2, C=1e6, tol=1e-6).fit(train, labels)
    predicted = reference.kernel_classify(train, labels, asked, 2)
    np.testing.assert_array_equal(predicted, model.predict(asked))
