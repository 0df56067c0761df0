import numpy as np
from scipy.optimize import approx_fprime
from scipy.special import expit
from sklearn.neural_network import MLPClassifier
from support import load_reference

reference = load_reference("neural_network")
rng = np.random.default_rng(0)
X, targets = rng.normal(size=(20, 4)), rng.integers(0, 2, (20, 3))


def test_neuron_agrees_with_scipy():
    np.testing.assert_allclose(reference.neuron(X[0], 0.3, X[1]), expit(X[0] @ X[1] + 0.3))


def test_outputs_agree_with_scikit_learn():
    # With several labels for each row, its last layer is a sigmoid too.
    model = MLPClassifier((5, 4), activation="logistic", random_state=0)
    model.partial_fit(X, targets, classes=range(3))
    params = [(W.T, b) for W, b in zip(model.coefs_, model.intercepts_, strict=True)]
    outputs = model.predict_proba(X)
    np.testing.assert_allclose([reference.forward(params, x)[-1] for x in X], outputs)
    np.testing.assert_array_equal(reference.predict(params, X), outputs.argmax(axis=1))


def test_training_follows_the_gradient_from_scipy():
    def flat(params):
        return np.concatenate([part.ravel() for layer in params for part in layer])

    def cost(v, x, target):
        params = [(v[:8].reshape(2, 4), v[8:10]), (v[10:16].reshape(3, 2), v[16:])]
        return reference.cost(reference.forward(params, x)[-1], target)

    start = reference.init_params([4, 2, 3], np.random.default_rng(1))
    v = flat(start)
    for row in [0, 1, 2] * 2:
        v = v - 0.5 * approx_fprime(v, cost, 1e-7, X[row], targets[row])
    trained = reference.train(start, X[:3], targets[:3], 0.5, 2)
    np.testing.assert_allclose(flat(trained), v, atol=1e-6)
