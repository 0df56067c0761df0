import numpy as np

from grader.checks import assert_close, time_limit


def test_double(student, reference):
    """Doubles a number that tests then look for in students' files."""
    x = np.array([271828.0, 5.0, 7.0])
    assert_close(student.double(x), reference.double(x))


def test_total(student, reference, rng):
    """Adds up seeded numbers."""
    x = rng.uniform(1, 2, size=5)
    assert_close(student.total(x), reference.total(x))


@time_limit(10, seconds=0.02)
def test_square(student, reference):
    """Squares quickly."""
    x = np.arange(40_000.0)
    assert_close(student.square(x), reference.square(x))
