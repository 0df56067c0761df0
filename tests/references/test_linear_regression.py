import numpy as np
from scipy.optimize import approx_fprime
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_squared_error
from support import load_reference

reference = load_reference("linear_regression")
rng = np.random.default_rng(0)
X, y = rng.normal(size=(30, 4)), rng.normal(size=30)


def test_fit_agrees_with_scikit_learn():
    model = LinearRegression().fit(X, y)
    w = reference.fit(reference.add_bias(X), y)
    np.testing.assert_allclose(w, [model.intercept_, *model.coef_])
    np.testing.assert_allclose(reference.predict(w, reference.add_bias(X)), model.predict(X))


def test_gradient_agrees_with_scipy():
    w = np.arange(4.0)
    slope = approx_fprime(w, lambda v: mean_squared_error(y, X @ v))
    np.testing.assert_allclose(reference.mse_gradient(w, X, y), slope, rtol=1e-5)
