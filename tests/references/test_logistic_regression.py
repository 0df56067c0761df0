import numpy as np
from scipy.optimize import approx_fprime
from scipy.special import expit, log_expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from support import load_reference

reference = load_reference("logistic_regression")
rng = np.random.default_rng(0)
X, y = np.column_stack([np.ones(40), rng.normal(size=(40, 3))]), rng.integers(2, size=40)


def test_large_scores_agree_with_scipy():
    z = np.linspace(-1000, 1000, 81)
    np.testing.assert_allclose(reference.sigmoid(z), expit(z), atol=1e-300)
    losses = [reference.nll(np.array([score]), np.ones((1, 1)), np.ones(1)) for score in z]
    np.testing.assert_allclose(losses, -log_expit(z), atol=1e-300)


def test_gradient_agrees_with_scipy():
    w = np.array([0.5, -1, 2, 0.3])
    slope = approx_fprime(w, lambda v: log_loss(y, expit(X @ v)))
    np.testing.assert_allclose(reference.nll_gradient(w, X, y), slope, atol=1e-6)


def test_fit_converges_to_scikit_learn():
    model = LogisticRegression(C=1 / (2 * 40 * 0.05), fit_intercept=False, tol=1e-10).fit(X, y)
    w = reference.fit(X, y, 1.0, 300, 0.05)
    np.testing.assert_allclose(w, model.coef_[0], atol=1e-6)
    np.testing.assert_allclose(reference.predict_proba(w, X), model.predict_proba(X)[:, 1], 1e-5)
    np.testing.assert_array_equal(reference.predict(w, X), model.predict(X))
    np.testing.assert_allclose(reference.nll(w, X, y), log_loss(y, expit(X @ w)))
