import minigrad
import numpy as np

from grader.checks import as_parts, assert_close, points


def test_any_statistics(student, rng):
    """The means and variances of any table."""
    x = rng.normal(3, 2, size=(9, 4))
    mean, variance = as_parts(student.column_statistics(x), 2)
    assert_close(mean, x.mean(axis=0), what="the means")
    assert_close(variance, x.var(axis=0), what="the variances")


@points(2)
def test_training(student, reference, rng):
    """Three batches, with other values of gamma, beta and the rate."""
    yours, expected = student.BatchNorm(3, rate=0.3), reference.BatchNorm(3, rate=0.3)
    yours.gamma = expected.gamma = rng.uniform(1, 2, 3)
    yours.beta = expected.beta = rng.normal(size=3)
    for batch in rng.normal(5, 2, size=(3, 8, 3)):
        assert_close(yours(batch.copy()), expected(batch.copy()))
    assert_close(yours.running_mean, expected.running_mean, what="the running mean")
    assert_close(yours.running_variance, expected.running_variance, what="the running variance")


@points(2)
def test_evaluation(student, rng):
    """Evaluation uses the running values, and leaves them as they are."""
    mean, variance, x = rng.normal(size=3), rng.uniform(1, 4, 3), rng.normal(size=(5, 3))
    layer = student.BatchNorm(3).eval()
    layer.running_mean, layer.running_variance = mean.copy(), variance.copy()
    assert_close(layer(x.copy()), (x - mean) / np.sqrt(variance + 1e-5))
    assert_close(layer.running_mean, mean, what="the running mean")
    assert_close(layer.running_variance, variance, what="the running variance")


@points(2)
def test_fit(student, reference, rng):
    """Five of your steps train a dense layer."""
    x, y = rng.normal(size=(20, 3)), rng.normal(size=20)
    yours, expected = minigrad.Dense(np.zeros(3)), minigrad.Dense(np.zeros(3))
    minigrad.fit(yours, x, y, student.momentum_step, steps=5)
    minigrad.fit(expected, x, y, reference.momentum_step, steps=5)
    assert_close(yours.weights, expected.weights, what="the weights")
