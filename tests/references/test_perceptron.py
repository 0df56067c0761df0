import numpy as np
import pytest
from sklearn.linear_model import Perceptron
from sklearn.metrics import zero_one_loss
from support import load_reference

reference = load_reference("perceptron")
rng = np.random.default_rng(0)
X, y = np.column_stack([np.ones(40), rng.normal(size=(40, 3))]), rng.choice([-1, 1], 40)


@pytest.mark.parametrize(("epochs", "rate"), [(1, 1.0), (7, 0.3)])
def test_agrees_with_scikit_learn(epochs, rate):
    model = Perceptron(fit_intercept=False, shuffle=False, tol=None, max_iter=epochs, eta0=rate)
    predicted = model.fit(X, y).predict(X)
    w = reference.fit(X, y, epochs, rate)
    np.testing.assert_allclose(w, model.coef_[0], atol=1e-12)
    np.testing.assert_array_equal(reference.predict(w, X), predicted)
    assert reference.zero_one_loss(w, X, y) == zero_one_loss(y, predicted, normalize=False)
