import numpy as np
from scipy.stats import entropy
from sklearn.metrics import mutual_info_score
from sklearn.tree import DecisionTreeClassifier
from support import load_reference

reference = load_reference("decision_tree")
rng = np.random.default_rng(0)
# With two values to an attribute, scikit-learn's binary splits are those of ID3.
bits = rng.integers(2, size=(301, 4))
X = np.array(["off", "on"])[bits]
y = np.array(["a", "b", "c"])[(bits @ [0.9, 0.3, 1.2, 0.5] + rng.random(301)).astype(int) % 3]


def test_entropy_and_gain_agree_with_scipy_and_scikit_learn():
    counts = np.unique(y, return_counts=True)[1]
    np.testing.assert_allclose(reference.entropy(y), entropy(counts, base=2))
    for column in X.T:
        gain = mutual_info_score(column, y) / np.log(2)
        np.testing.assert_allclose(reference.information_gain(column, y), gain)


def test_trees_agree_with_scikit_learn():
    for depth in (1, 2, 3, None):
        model = DecisionTreeClassifier(criterion="entropy", max_depth=depth, random_state=0)
        shares = model.fit(bits, y).predict_proba(bits)
        tree = reference.id3(X, y, depth)
        assert tree["attribute"] == model.tree_.feature[0]
        chosen = np.searchsorted(model.classes_, reference.predict(tree, X))
        np.testing.assert_array_equal(shares[np.arange(301), chosen], shares.max(axis=1))
