import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_squared_error
from sklearn.preprocessing import PolynomialFeatures
from support import load_reference

reference = load_reference("regularization")
rng = np.random.default_rng(0)
x, y = rng.uniform(-1, 1, 30), rng.normal(size=30)


@pytest.mark.parametrize("lam", [0.0, 0.01, 2.0])
def test_agrees_with_scikit_learn(lam):
    X = PolynomialFeatures(4).fit_transform(x[:, None])
    np.testing.assert_allclose(reference.polynomial_features(x, 4), X)

    model = Ridge(alpha=20 * lam, fit_intercept=False).fit(X[:20], y[:20])
    w = reference.fit_weight_decay(X[:20], y[:20], lam)
    np.testing.assert_allclose(w, model.coef_)

    train, test = (mean_squared_error(y[at], model.predict(X[at])) for at in np.s_[:20, 20:])
    curve = reference.capacity_curve(x[:20], y[:20], x[20:], y[20:], [4], lam)
    np.testing.assert_allclose(curve, [[train], [test]])
    loss = reference.weight_decay_loss(w, X[:20], y[:20], lam)
    np.testing.assert_allclose(loss, train + lam * np.sum(model.coef_**2))
