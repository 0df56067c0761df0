import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from support import load_reference

reference = load_reference("knn")
rng = np.random.default_rng(0)
FLOATS = rng.normal(size=(60, 4)), rng.normal(size=(20, 4))
PIXELS = rng.integers(0, 256, (100, 3072), np.uint8), rng.integers(0, 256, (5, 3072), np.uint8)


@pytest.mark.parametrize(("X_train", "X"), [FLOATS, PIXELS])
@pytest.mark.parametrize("metric", ["l1", "l2"])
def test_agrees_with_scikit_learn(X_train, X, metric):
    y = np.arange(len(X_train)) % 2
    classifier = KNeighborsClassifier(5, metric=metric).fit(X_train.astype(float), y)
    regressor = KNeighborsRegressor(5, metric=metric).fit(X_train.astype(float), y)
    np.testing.assert_array_equal(
        reference.nearest_neighbors(X_train, X, 5, metric), classifier.kneighbors(X)[1]
    )
    np.testing.assert_array_equal(
        reference.KNNClassifier(5, metric).fit(X_train, y).predict(X), classifier.predict(X)
    )
    np.testing.assert_allclose(
        reference.knn_regress(X_train, y, X, 5, metric), regressor.predict(X)
    )


def test_regions_agree_with_scikit_learn():
    X, y = FLOATS[0][:, :2], np.arange(60) % 2
    xs, ys = np.linspace(-2, 2, 5), np.linspace(-1, 1, 3)
    model = KNeighborsClassifier(3).fit(X, y)
    expected = [model.predict([(across, up) for across in xs]) for up in ys]
    np.testing.assert_array_equal(reference.decision_regions(X, y, xs, ys, 3), expected)


@pytest.mark.slow
@pytest.mark.parametrize(("metric", "right"), [("l1", [278, 310, 310]), ("l2", [254, 281, 286])])
def test_cifar_accuracy(cifar, monkeypatch, metric, right):
    """Of 1,000 test images, with k = 1, 5 and 10. The slow search is done once for all three."""
    nearest = reference.nearest_neighbors(cifar.X_train, cifar.X_test, 10, metric)
    monkeypatch.setattr(reference, "nearest_neighbors", lambda _, __, k, ___: nearest[:, :k])
    models = [
        reference.KNNClassifier(k, metric).fit(cifar.X_train, cifar.y_train) for k in (1, 5, 10)
    ]
    assert [np.sum(model.predict(cifar.X_test) == cifar.y_test) for model in models] == right
