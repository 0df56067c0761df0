import matplotlib.pyplot as plt
import numpy as np
import plotting as reference
from matplotlib.figure import Figure

from grader.checks import mistake


def finished(axes):
    axes.set(xlabel="capacity", ylabel="error")
    axes.legend()
    return axes.figure


def two_lines(axes, first, second, labels=("train", "test")):
    axes.plot(*first, label=labels[0])
    axes.plot(*second, label=labels[1])
    return axes


def new_axes():
    return Figure().subplots()


@mistake("plot_errors")
def figure_not_returned(capacities, train_errors, test_errors):
    """Your function returns `None`. Showing or saving a figure does not return it, and neither
    does `return plt.show()`: return the Figure itself."""
    reference.plot_errors(capacities, train_errors, test_errors)


@mistake("scatter_classes", same_as="figure_not_returned")
def scatter_not_returned(X, y):
    reference.scatter_classes(X, y)


@mistake("plot_errors")
def axes_returned(capacities, train_errors, test_errors):
    """You return the Axes, the plotting area. Return only the Figure that holds it."""
    return reference.plot_errors(capacities, train_errors, test_errors).axes[0]


@mistake("scatter_classes", same_as="axes_returned")
def scatter_axes_returned(X, y):
    return reference.scatter_classes(X, y).axes[0]


@mistake("plot_errors")
def pyplot_returned(capacities, train_errors, test_errors):
    """`plt` is the whole pyplot module. Return the Figure that you drew on."""
    return plt


@mistake("scatter_classes", same_as="pyplot_returned")
def scatter_pyplot_returned(X, y):
    return plt


@mistake("scatter_classes")
def artist_returned(X, y):
    """`scatter` returns the points that it drew. Return the Figure that holds them."""
    return new_axes().scatter(X[:, 0], X[:, 1], c=y)


@mistake("plot_errors")
def empty_figure(capacities, train_errors, test_errors):
    """The figure that you return is not the one that you drew on, or it was cleared. `plt.figure()`
    starts a blank one, and so does `plt.gcf()` after `plt.close()`."""
    reference.plot_errors(capacities, train_errors, test_errors)
    return Figure()


@mistake("plot_errors")
def several_axes(capacities, train_errors, test_errors):
    """Your figure has more than one plotting area, as `subplots(1, 2)` and `twinx` give. Draw
    everything on one, so that it shares a scale."""
    left, right = Figure().subplots(1, 2)
    left.plot(capacities, train_errors, label="train")
    right.plot(capacities, test_errors, label="test")
    return finished(left)


@mistake("plot_errors")
def figure_reused(capacities, train_errors, test_errors):
    """You draw on a figure that is already there, so each call adds to the one before. Start a new
    figure inside the function."""
    return finished(two_lines(plt.gca(), (capacities, train_errors), (capacities, test_errors)))


@mistake("scatter_classes", same_as="figure_reused")
def scatter_reused(X, y):
    plt.scatter(X[:, 0], X[:, 1], c=y)
    return plt.gcf()


@mistake("plot_errors")
def capacities_ignored(capacities, train_errors, test_errors):
    """Your errors are drawn against their positions in the array. That is what `plot` does with a
    single array; give it the horizontal values too."""
    return finished(two_lines(new_axes(), [train_errors], [test_errors]))


@mistake("plot_errors")
def axes_swapped(capacities, train_errors, test_errors):
    """Horizontal and vertical have changed places. matplotlib takes the horizontal values first."""
    return finished(two_lines(new_axes(), (train_errors, capacities), (test_errors, capacities)))


@mistake("scatter_classes", same_as="axes_swapped")
def columns_swapped(X, y):
    return reference.scatter_classes(X[:, ::-1], y)


@mistake("plot_errors")
def one_curve_twice(capacities, train_errors, test_errors):
    """Both lines show the training errors. If you copied a line of code, check what it draws."""
    return reference.plot_errors(capacities, train_errors, train_errors)


@mistake("plot_errors")
def labels_swapped(capacities, train_errors, test_errors):
    """Each line has the other one's label. Names that are given to `legend` go to the lines in the
    order in which they were drawn."""
    return reference.plot_errors(capacities, test_errors, train_errors)


@mistake("plot_errors", same_as="labels_swapped")
def legend_names_swapped(capacities, train_errors, test_errors):
    figure = reference.plot_errors(capacities, train_errors, test_errors)
    figure.axes[0].legend(["test", "train"])
    return figure


@mistake("plot_errors")
def other_labels(capacities, train_errors, test_errors):
    """Your lines have other names. They must be exactly `train` and `test`, in lower case."""
    curves = (capacities, train_errors), (capacities, test_errors)
    return finished(two_lines(new_axes(), *curves, ("Training error", "Test error")))


@mistake("plot_errors")
def lines_unlabelled(capacities, train_errors, test_errors):
    """Your lines have no labels, so a legend has nothing to list. Name each as you draw it."""
    curves = (capacities, train_errors), (capacities, test_errors)
    return finished(two_lines(new_axes(), *curves, (None, None)))


@mistake("plot_errors")
def legend_missing(capacities, train_errors, test_errors):
    """A label on a line does not show by itself. The Axes must be asked for a legend, with a call:
    naming the method without brackets does nothing."""
    figure = reference.plot_errors(capacities, train_errors, test_errors)
    figure.axes[0].get_legend().remove()
    return figure


@mistake("plot_errors")
def legend_too_early(capacities, train_errors, test_errors):
    """Your legend misses a labelled line. It lists only what is there when it is made, so make it
    after both lines are drawn."""
    axes = new_axes()
    figure = finished(axes)
    two_lines(axes, (capacities, train_errors), (capacities, test_errors))
    return figure


@mistake("plot_errors")
def axis_unlabelled(capacities, train_errors, test_errors):
    """Each of the two axes needs its own label, which says what it measures. A title does not
    count, and a label is set by calling a method, not by assigning to it."""
    figure = reference.plot_errors(capacities, train_errors, test_errors)
    figure.axes[0].set_ylabel("")
    return figure


@mistake("plot_errors", same_as="axis_unlabelled")
def horizontal_unlabelled(capacities, train_errors, test_errors):
    figure = reference.plot_errors(capacities, train_errors, test_errors)
    figure.axes[0].set_xlabel("")
    return figure


@mistake("plot_errors")
def points_for_lines(capacities, train_errors, test_errors):
    """You drew separate points. A trend is easier to follow when a line joins them."""
    axes = new_axes()
    axes.scatter(capacities, train_errors, label="train")
    axes.scatter(capacities, test_errors, label="test")
    return finished(axes)


@mistake("scatter_classes")
def points_joined(X, y):
    """`plot` joins its points with a line unless it is told not to. These points have no order, so
    draw only markers."""
    axes = new_axes()
    for label in np.unique(y):
        axes.plot(*X[y == label].T, marker="o")
    return axes.figure


@mistake("scatter_classes")
def rows_for_columns(X, y):
    """`X[0]` and `X[1]` are the first two points. The coordinates of all points are the columns."""
    axes = new_axes()
    axes.scatter(X[0], X[1])
    return axes.figure


@mistake("scatter_classes")
def points_repeated(X, y):
    """Every point is drawn more than once, and only the top layer shows. If you loop over the
    classes, draw just that class's rows each time."""
    axes = new_axes()
    for _ in np.unique(y):
        axes.scatter(X[:, 0], X[:, 1])
    return axes.figure


@mistake("scatter_classes")
def class_left_out(X, y):
    """A whole class is missing. Take the classes from `y`, and check where your loop starts and
    ends: a `range` stops before its end, and `zip` at its shortest list."""
    return reference.scatter_classes(X[y < y.max()], y[y < y.max()])


@mistake("scatter_classes", same_as="class_left_out")
def two_classes_only(X, y):
    return reference.scatter_classes(X[y < 2], y[y < 2])


@mistake("scatter_classes")
def one_colour(X, y):
    """The colour does not depend on the class. One call of `scatter` gives all its points one
    colour unless it gets values that differ, and it scales those values afresh in each call."""
    axes = new_axes()
    axes.scatter(X[:, 0], X[:, 1])
    return axes.figure


@mistake("scatter_classes", same_as="one_colour")
def colour_scaled_for_each_class(X, y):
    axes = new_axes()
    for label in np.unique(y):
        axes.scatter(*X[y == label].T, c=y[y == label])
    return axes.figure


@mistake("scatter_classes")
def colour_not_by_class(X, y):
    """A point's colour follows something other than its own label. Keep each row with its label,
    and note that every call of `scatter` or `plot` moves on to a new default colour."""
    return reference.scatter_classes(X, np.arange(len(y)))


@mistake("scatter_classes", same_as="colour_not_by_class")
def labels_sorted_alone(X, y):
    return reference.scatter_classes(X, np.sort(y))


@mistake("scatter_classes")
def too_few_colours(X, y):
    """Several classes share a colour. Your list or map of colours has to give a different one to
    every class in `y`."""
    return reference.scatter_classes(X, y % 3)


@mistake("scatter_classes")
def colour_list_too_short(X, y):
    """An index ran past the end of a list. If that is your list of colours, it has fewer entries
    than `y` has classes."""
    axes = new_axes()
    axes.scatter(X[:, 0], X[:, 1], c=[["red", "green", "blue"][label] for label in y])
    return axes.figure
