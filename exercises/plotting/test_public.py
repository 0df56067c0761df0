import numpy as np

from exercises.plotting import support
from grader import pictures
from grader.checks import points, show

# The README's example: the capacities, the training errors and the test errors.
ERRORS = (
    np.array([1, 2, 4, 6, 9]),
    np.array([0.9, 0.5, 0.25, 0.15, 0.05]),
    np.array([1.0, 0.6, 0.4, 0.55, 0.95]),
)


@points(1.5)
def test_error_lines(student):
    """The lines `train` and `test` show the errors against the capacities."""
    figure = student.plot_errors(*ERRORS)
    show("Error against capacity", yours=pictures.figure(figure))
    support.assert_lines_labelled(support.only_axes(figure), *ERRORS)


def test_error_legend(student):
    """A later call gives a new plot, with a legend and both axes labelled."""
    axes = support.second_error_plot(student, [part[:3] + 10 for part in ERRORS], ERRORS)
    support.assert_legend(axes)
    support.assert_axes_labelled(axes)


@points(1)
def test_scatter_points(student):
    """Each of seven points is drawn once."""
    X = np.array([[1.0, 2], [5, 6], [2, 3], [1, 4], [3, 1], [6, 4], [2, 0]])
    y = np.array([0, 1, 0, 0, 0, 1, 0])
    support.assert_points(support.only_axes(student.scatter_classes(X, y)), X, y)


def test_scatter_colours(student, rng):
    """Each of three classes has a colour of its own."""
    y = np.arange(24) % 3
    X = np.array([[0, 0], [5, 1], [2, 5]])[y] + rng.normal(size=(24, 2))
    figure = student.scatter_classes(X, y)
    show("Points by class", yours=pictures.figure(figure))
    support.assert_colours(support.only_axes(figure), X, y)


@points(0.5)
def test_scatter_again(student):
    """A later call gives a new plot, in which six classes have six colours."""
    X, y = np.column_stack([np.arange(12.0), np.arange(12) % 5]), np.arange(12) % 6
    axes = support.second_scatter_plot(student, (X[:2] + 100, y[:2]), X, y)
    support.assert_colours(axes, X, y)
