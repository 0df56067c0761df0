"""The one assignment that every grader is timed on: 20 one-point checks on `knn.py`."""

import textwrap
from collections.abc import Mapping
from typing import NamedTuple

HEADER = "import numpy as np"

SOLUTION: dict[str, str] = {
    "l1_distance": """\
def l1_distance(a, b):
    return float(np.abs(np.asarray(a, float) - np.asarray(b, float)).sum())""",
    "pairwise_l2": """\
def pairwise_l2(A, B):
    diff = np.asarray(A, float)[:, None, :] - np.asarray(B, float)[None, :, :]
    return np.sqrt((diff**2).sum(axis=2))""",
    "knn_predict": """\
def knn_predict(X, y, Q, k):
    nearest = np.argsort(pairwise_l2(Q, X), axis=1, kind="stable")[:, :k]
    return np.array([np.bincount(row).argmax() for row in np.asarray(y)[nearest]])""",
    "accuracy": """\
def accuracy(y_true, y_pred):
    return float(np.mean(np.asarray(y_true) == np.asarray(y_pred)))""",
}

# The assertion idioms instructors commonly write, at their default tolerances.
EQ = "assert got == want"
ALLCLOSE = "assert np.allclose(got, want)"
CLOSE = "np.testing.assert_allclose(got, want)"
SAME = "np.testing.assert_array_equal(got, want)"


class Check(NamedTuple):
    """One check, worth one point: `function(arguments)` compared with `want`."""

    name: str
    function: str
    arguments: str
    want: str
    assertion: str
    hidden: bool

    def body(self) -> str:
        return f"got = {self.function}({self.arguments})\nwant = {self.want}\n{self.assertion}"


LINE = "np.array([[0.], [1.], [2.], [10.], [11.]])"
GRID = "np.arange(60.).reshape(20, 3) / 7"

CHECKS: tuple[Check, ...] = (
    Check("l1_basic", "l1_distance", "np.array([1., 2.]), np.array([4., 6.])", "7.0", EQ, False),
    Check("l1_zero", "l1_distance", "np.ones(3), np.ones(3)", "0.0", EQ, False),
    Check(
        "l1_negative",
        "l1_distance",
        "np.array([-1., -2.]), np.array([1., 2.])",
        "6.0",
        ALLCLOSE,
        False,
    ),
    Check(
        "l1_fraction", "l1_distance", "np.array([.1, .7]), np.array([.3, .2])", "0.7", CLOSE, True
    ),
    Check("l1_long", "l1_distance", "np.arange(100.) / 3, np.zeros(100)", "1650.0", CLOSE, True),
    Check(
        "l2_basic", "pairwise_l2", "np.zeros((1, 2)), np.array([[3., 4.]])", "[[5.]]", CLOSE, False
    ),
    Check(
        "l2_rect",
        "pairwise_l2",
        "np.array([[0.], [1.]]), np.array([[2.], [4.], [7.]])",
        "[[2., 4., 7.], [1., 3., 6.]]",
        CLOSE,
        False,
    ),
    Check(
        "l2_eye", "pairwise_l2", "np.eye(3), np.eye(3)", "2**.5 * (1 - np.eye(3))", ALLCLOSE, False
    ),
    Check(
        "l2_grid",
        "pairwise_l2",
        f"{GRID}, {GRID}",
        "abs(np.arange(20.)[:, None] - np.arange(20.)) * 27**.5 / 7",
        CLOSE,
        True,
    ),
    Check(
        "l2_offset",
        "pairwise_l2",
        "np.array([[10.1, 10.2]]), np.array([[10.4, 10.6]])",
        "[[.5]]",
        ALLCLOSE,
        True,
    ),
    Check(
        "knn_one",
        "knn_predict",
        f"{LINE}, np.array([0, 0, 0, 1, 1]), np.array([[.4], [9.]]), 1",
        "[0, 1]",
        SAME,
        False,
    ),
    Check(
        "knn_three",
        "knn_predict",
        f"{LINE}, np.array([0, 1, 0, 1, 1]), np.array([[1.], [9.]]), 3",
        "[0, 1]",
        SAME,
        False,
    ),
    Check(
        "knn_all",
        "knn_predict",
        f"{LINE}, np.array([0, 0, 0, 1, 1]), np.array([[11.]]), 5",
        "[0]",
        SAME,
        False,
    ),
    Check(
        "knn_tie",
        "knn_predict",
        f"{LINE}, np.array([2, 1, 0, 1, 1]), np.array([[.4]]), 2",
        "[1]",
        SAME,
        True,
    ),
    Check(
        "knn_self",
        "knn_predict",
        f"{GRID}, np.arange(20) % 3, {GRID}, 1",
        "np.arange(20) % 3",
        SAME,
        True,
    ),
    Check("acc_all", "accuracy", "np.array([1, 2]), np.array([1, 2])", "1.0", EQ, False),
    Check("acc_none", "accuracy", "np.array([1, 2]), np.array([2, 1])", "0.0", EQ, False),
    Check(
        "acc_half",
        "accuracy",
        "np.array([1, 2, 3, 4]), np.array([1, 2, 0, 0])",
        "0.5",
        ALLCLOSE,
        False,
    ),
    Check("acc_third", "accuracy", "np.array([0, 1, 2]), np.zeros(3, int)", "1 / 3", CLOSE, True),
    Check("acc_long", "accuracy", "np.arange(100) % 10, np.zeros(100, int)", "0.1", ALLCLOSE, True),
)


def submission(number: int) -> dict[str, str]:
    """A right answer whose code is like no other's, so that nothing can be reused."""
    return {
        name: code.replace(":\n", f":\n    version_{number} = {number}\n", 1)
        for name, code in SOLUTION.items()
    }


def script(functions: Mapping[str, str]) -> str:
    """A submission as the text of knn.py."""
    return "\n\n\n".join([HEADER, *functions.values()]) + "\n"


def indented(check: Check) -> str:
    return textwrap.indent(check.body(), "    ")
