import numpy as np

from grader.checks import as_parts, assert_close, points


def test_statistics(student):
    """The means and variances of two columns."""
    x = np.array([[0.0, 1.0], [0.0, 1.0], [4.0, 1.0], [4.0, 1.0]])
    mean, variance = as_parts(student.column_statistics(x), 2)
    assert_close(mean, [2, 1], what="the means")
    assert_close(variance, [4, 0], what="the variances")


def test_one_batch(student):
    """One batch is standardised, and moves the running mean a tenth of the way."""
    layer = student.BatchNorm(1)
    assert_close(layer(np.array([[8.0], [12.0]])), [[-1], [1]])
    assert_close(layer.running_mean, [1], what="the running mean")


def test_step(student):
    """One step changes the velocity and the weights in place."""
    weights, velocity = np.array([1.0, 2.0]), np.array([1.0, 0.0])
    student.momentum_step(weights, velocity, np.array([2.0, -4.0]), 0.1, 0.5)
    assert_close(velocity, [0.3, 0.4], what="the velocity")
    assert_close(weights, [1.3, 2.4], what="the weights")


@points(2, bonus=True)
def test_clip(student):
    """A long gradient is shortened, and a short one stays as it is."""
    long, short = np.array([6.0, 8.0]), np.array([0.3, 0.4])
    student.clip_gradient(long, 5)
    student.clip_gradient(short, 5)
    assert_close(long, [3, 4], what="the long gradient")
    assert_close(short, [0.3, 0.4], what="the short gradient")
