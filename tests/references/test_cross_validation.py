import numpy as np
from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from support import load_reference

reference = load_reference("cross_validation")
X, y = make_classification(43, 5, flip_y=0.2, random_state=0)


def knn_score(settings, X_train, y_train, X_val, y_val):
    return KNeighborsClassifier(**settings).fit(X_train, y_train).score(X_val, y_val)


def test_k_fold_agrees_with_scikit_learn():
    for n in range(2, 14):
        for k in range(2, n + 1):
            np.testing.assert_equal(reference.k_fold(n, k), list(KFold(k).split(range(n))))


def test_cross_validate_agrees_with_scikit_learn():
    mean = reference.cross_validate(lambda *rows: knn_score({}, *rows), X, y, 4)
    expected = cross_val_score(KNeighborsClassifier(), X, y, cv=KFold(4)).mean()
    np.testing.assert_allclose(mean, expected)


def test_selection_agrees_with_scikit_learn():
    grid = {"n_neighbors": [1, 5, 9], "metric": ["l1", "l2"]}
    search = GridSearchCV(KNeighborsClassifier(), grid, cv=KFold(4)).fit(X, y)
    chosen = reference.select_hyperparameter(knn_score, search.cv_results_["params"], X, y, 4)
    assert chosen == search.best_params_
