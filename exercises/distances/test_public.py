import numpy as np

from exercises.distances.support import (
    assert_axioms,
    assert_equal_rows_at_zero,
    assert_large_tables,
    assert_takes_pixels,
    no_call_for_each_pair,
)
from grader import pictures
from grader.checks import assert_close, points, show, suspect, time_limit

# The two images of the lesson.
IMAGE_A = np.array([[4, 56, 13, 21], [55, 78, 7, 32], [96, 10, 33, 12], [87, 14, 2, 43]], np.uint8)
IMAGE_B = np.array([[56, 3, 6, 15], [71, 42, 8, 11], [30, 98, 77, 12], [40, 82, 15, 22]], np.uint8)

POINTS_A = np.array([[0.5, 0.0], [3.5, 4.0], [-1.0, 2.0]])
POINTS_B = np.array([[0.5, 4.0], [6.5, 8.0], [2.0, -2.0], [-5.5, -8.0]])

# The squares and products of the dark pixels fit in 16 bits; those of the white ones do not.
DARK_A = np.array([[9, 60, 30], [55, 0, 20]], np.uint8)
DARK_B = np.array([[60, 9, 30], [0, 0, 0], [12, 56, 42]], np.uint8)
WHITE = np.full((12, 12), 255, np.uint8)
WHITE_AND_BLACK = np.array([WHITE.ravel(), 0 * WHITE.ravel()])


def heatmap(table):
    return pictures.heatmap(table, rows="row of A", columns="row of B")


@points(0.25)
def test_l1(student):
    """L1 between two points."""
    assert_close(student.l1(np.array([1.5, -2, 4]), np.array([3.75, 1, -2.125])), 11.375)


@points(0.5)
def test_l1_images(student):
    """L1 between uint8 images: the lesson's two, then white and black."""
    assert_takes_pixels(student.l1, IMAGE_A, IMAGE_B, 539)
    assert_takes_pixels(student.l1, WHITE, 0 * WHITE, 255 * 144, "type_too_narrow")


@points(0.25)
def test_l2(student):
    """L2 between two points."""
    assert_close(student.l2(np.array([1.5, -2, 4]), np.array([2.5, -0.5, 1])), 3.5)


@points(0.5)
def test_l2_images(student):
    """L2 between uint8 images: the lesson's two, then white and black."""
    assert_takes_pixels(student.l2, IMAGE_A, IMAGE_B, np.sqrt(29071))
    assert_takes_pixels(student.l2, WHITE, 0 * WHITE, 255 * 12, "type_too_narrow")


@points(0.25)
def test_pairwise_l1(student):
    """L1 from each of three points to each of four, then of three."""
    expected = [[4, 14, 3.5, 14], [3, 7, 7.5, 21], [3.5, 13.5, 7, 14.5]]
    table = student.pairwise_l1(POINTS_A, POINTS_B)
    show("L1 distances", yours=heatmap(table), expected=heatmap(expected))
    assert_close(table, expected)
    assert_close(student.pairwise_l1(POINTS_A, POINTS_B[:3]), np.array(expected)[:, :3])


@points(0.25)
def test_pairwise_l1_pixels(student):
    """L1 between rows of uint8 pixels."""
    assert_takes_pixels(student.pairwise_l1, DARK_A, DARK_B, [[102, 99, 19], [24, 75, 121]])
    rows, expected = WHITE_AND_BLACK, [[0, 255 * 144], [255 * 144, 0]]
    assert_takes_pixels(student.pairwise_l1, rows, rows, expected, "type_too_narrow")


@points(0.5)
@time_limit(7, seconds=0.065)
def test_pairwise_l1_speed(student, reference, rng):
    """120,000 L1 distances within the runtime limit."""
    assert_large_tables(student.pairwise_l1, reference.pairwise_l1, rng, step=50)


@points(0.25)
def test_pairwise_l2(student):
    """L2 from each of three points to each of four, then of three."""
    expected = np.sqrt([[16, 100, 6.25, 100], [9, 25, 38.25, 225], [6.25, 92.25, 25, 120.25]])
    table = student.pairwise_l2(POINTS_A, POINTS_B)
    show("L2 distances", yours=heatmap(table), expected=heatmap(expected))
    assert_close(table, expected)
    assert_close(student.pairwise_l2(POINTS_A, POINTS_B[:3]), expected[:, :3])


@points(0.25)
def test_pairwise_l2_pixels(student):
    """L2 between rows of uint8 pixels."""
    expected = np.sqrt([[5202, 4581, 169], [206, 3425, 5469]])
    assert_takes_pixels(student.pairwise_l2, DARK_A, DARK_B, expected)
    white, black = np.split(WHITE_AND_BLACK, 2)
    assert_takes_pixels(student.pairwise_l2, white, black, [[255 * 12]], "type_too_narrow")


@points(0.25)
def test_pairwise_l2_equal_rows(student, reference, rng):
    """The L2 distance from a row to itself is 0, never NaN."""
    A = rng.uniform(0, 1, (30, 12)).round(2)
    table = student.pairwise_l2(A, A)
    assert_equal_rows_at_zero(table, reference.pairwise_l2(A, A), A, np.eye(30, dtype=bool))


@points(0.5)
@time_limit(20, seconds=0.065)
@no_call_for_each_pair
def test_pairwise_l2_speed(student, reference, rng):
    """120,000 L2 distances within the runtime limit."""
    assert_large_tables(student.pairwise_l2, reference.pairwise_l2, rng, step=50)


@points(0.5)
def test_axioms(student):
    """Small tables that break no axiom, some, or all three."""
    for D, broken in [
        ([[0, 3, 4], [3, 0, 5], [4, 5, 0]], []),
        ([[0, 1, 3], [1, 0, 2], [3, 2, 0]], []),  # points at 0, 1 and 3 on a line
        ([[0, 1, 9], [1, 0, 4], [9, 4, 0]], ["triangle"]),  # the same distances, squared
        ([[0, 2], [3, 0]], ["symmetry"]),
        ([[0, 2], [2, 1]], ["identity"]),
        ([[0, 0, 2], [0, 0, 2], [2, 2, 0]], ["identity"]),
        ([[1, 1, 9], [2, 0, 4], [9, 4, 0]], ["identity", "symmetry", "triangle"]),
        ([[0, 2], [0, 0]], ["identity", "symmetry"]),
        ([[0, 9, 1], [9, 0, 4], [1, 4, 0]], ["triangle"]),  # the shortcut is through the last
        ([[0, 2, 2], [2, 0, 2], [9, 2, 0]], ["symmetry", "triangle"]),  # only from 2 to 0
    ]:
        assert_axioms(student, np.array(D, float), broken)


@points(0.25)
def test_axioms_tolerance(student):
    """An error of 1e-12 is rounding; one of 1e-7 breaks an axiom."""

    def table(error):
        return np.array([[error, 1, 3 + error], [1, 0, 2], [3, 2, 0]])

    # Plain cases come first, so that only the size of the error can be the cause.
    assert_axioms(student, table(0.0), [])
    assert_axioms(student, table(0.5), ["identity", "symmetry", "triangle"])
    suspect("tolerance_too_strict")
    assert_axioms(student, table(1e-12), [])
    suspect("tolerance_too_loose")
    assert_axioms(student, table(1e-7), ["identity", "symmetry", "triangle"])
