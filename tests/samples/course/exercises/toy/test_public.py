import numpy as np

from grader.checks import assert_close


def test_double(student):
    """Doubles."""
    assert_close(student.double(np.array([1.0, 2.0, 4.0])), [2, 4, 8])


def test_total(student):
    """Adds up."""
    assert student.total(np.array([1.0, 2.0])) == 3
