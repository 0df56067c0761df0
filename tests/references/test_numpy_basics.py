import numpy as np
from sklearn.preprocessing import StandardScaler, label_binarize, minmax_scale
from support import load_reference

reference = load_reference("numpy_basics")


def test_multiply_gives_the_lecture_example():
    product = reference.multiply(np.array([1, 2, 3, 4]), np.array([6, 7, 8, 9]))
    assert product.tolist() == [6, 14, 24, 36]


def test_standardize_agrees_with_scikit_learn():
    X = np.random.default_rng(0).normal(3, 5, (30, 4))
    X[:, 1:3] = 0.1, 7
    expected = StandardScaler().fit_transform(X)
    np.testing.assert_allclose(reference.standardize(X), expected, atol=1e-12)


def test_flatten_images_agrees_with_scikit_learn():
    every_byte = np.arange(256, dtype=np.uint8)
    rows = reference.flatten_images(every_byte.reshape(2, 4, 16, 2))
    np.testing.assert_allclose(rows, minmax_scale(every_byte).reshape(2, 128))


def test_one_hot_agrees_with_scikit_learn():
    y = np.array([3, 0, 3, 1])
    np.testing.assert_array_equal(reference.one_hot(y, 5), label_binarize(y, classes=range(5)))
