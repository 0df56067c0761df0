"""A figure is costly to make, so these checks ask for few, and read a lot from each."""

import numpy as np

from exercises.plotting import support
from grader.checks import points


def errors(rng, n):
    """Unevenly spaced capacities, and errors that cross and go both up and down."""
    capacities = np.cumsum(rng.integers(2, 9, n))
    zigzag = np.arange(n) % 2
    return capacities, rng.uniform(0.1, 0.5, n) + 2 * zigzag, rng.uniform(0.6, 1, n) + 1 - zigzag


def classes(rng, sizes):
    """Shuffled points, each in a column of its own."""
    y = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    across = rng.permutation(len(y)) - 5 + rng.uniform(0.1, 0.9, len(y))
    return np.column_stack([across, rng.normal(0, 3, len(y))]), y


@points(1.5)
def test_error_lines(student, rng):
    """The lines show other errors against other capacities."""
    data = errors(rng, 8)
    support.assert_curves(support.only_axes(student.plot_errors(*data)), *data)


def test_error_plot_again(student, rng):
    """A later call gives a complete plot, with nothing left from the one before."""
    earlier, (capacities, train, test) = errors(rng, 3), errors(rng, 4)
    data = capacities / 8, train, test
    axes = support.second_error_plot(student, earlier, data)
    support.assert_lines_labelled(axes, *data)
    support.assert_legend(axes)
    support.assert_axes_labelled(axes)


# No class has 3 or 4 points: there, matplotlib takes one colour given as `c` for a list of values.
@points(1.5)
def test_scatter_many_classes(student, rng):
    """Six classes, one with a single point, get six colours."""
    X, y = classes(rng, rng.permutation([1, 2, 2, 5, 5, 6]))
    support.assert_colours(support.only_axes(student.scatter_classes(X, y)), X, y)


def test_scatter_again(student, rng):
    """A later call draws its own points, with nothing left from the one before."""
    (earlier, labels), (X, y) = classes(rng, [2, 1]), classes(rng, [5, 7])
    X = np.rint(10 * X).astype(int)
    axes = support.second_scatter_plot(student, (earlier + 100, labels), X, y)
    support.assert_colours(axes, X, y)
