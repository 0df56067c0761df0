"""Shared by this exercise's checks.

Figures differ in colours and wording, so none matches a known mistake's figure exactly. Each
mistake is recognised here by what it does to the figure.
"""

import numpy as np

from grader.checks import Figure, assert_close, expect, is_close, suspect


def fail_if(condition, message, mistake=None):
    if condition and mistake:
        suspect(mistake)
    expect(not condition, message)


def only_axes(figure):
    if figure is None:
        suspect("figure_not_returned")
    expect(isinstance(figure, Figure), "The result should be a matplotlib `Figure`.")
    fail_if(not figure.axes, "The figure has no Axes.", "empty_figure")
    count = len(figure.axes)
    fail_if(count > 1, f"The figure should have one Axes, but it has {count}.", "several_axes")
    return figure.axes[0]


def assert_curves(axes, capacities, train, test):
    """The data is right, whatever the lines are called."""
    lines = [line.points for line in axes.lines if line.joined]
    has_points = axes.scatters or any(line.marked for line in axes.lines)
    fail_if(not lines, "The plot has no lines.", has_points and "points_for_lines")
    for name, errors in (("training", train), ("test", test)):
        wanted = np.column_stack([capacities, errors])
        if not any(_same_curve(line, wanted) for line in lines):
            heights = [line[:, 1] for line in lines]
            mistake = None
            if any(is_close(line[:, ::-1], wanted) for line in lines):
                mistake = "axes_swapped"
            elif any(is_close(height, errors) for height in heights) and any(
                is_close(line[:, 0] - line[:1, 0], np.arange(len(errors))) for line in lines
            ):
                mistake = "capacities_ignored"
            elif name == "test" and sum(is_close(height, train) for height in heights) == 2:
                mistake = "one_curve_twice"
            fail_if(True, f"No line shows the {name} errors against the capacities.", mistake)


def assert_lines_labelled(axes, capacities, train, test):
    assert_curves(axes, capacities, train, test)
    lines = [line for line in axes.lines if line.joined and len(line.points)]
    # matplotlib gives a line without a label a name that starts with an underscore.
    labels = [line.label for line in lines if not line.label.startswith("_")]
    fail_if(not labels, "The lines have no labels.", "lines_unlabelled")
    for name, errors, other in (("train", train, test), ("test", test, train)):
        named = [line.points for line in lines if line.label == name]
        message = f"One line should be labelled `{name}`, but the labels are {labels[:8]}."
        fail_if(not named, message, len(labels) > 1 and "other_labels")
        fail_if(len(named) > 1, message)
        wanted = np.column_stack([capacities, errors])
        if _same_curve(named[0], np.column_stack([capacities, other])):
            suspect("labels_swapped")
        if not _same_curve(named[0], wanted):
            assert_close(named[0], wanted, what=f"the points of the line `{name}`")
    # A guide is no curve: it has two points, as from `axvline`, or is level or upright.
    curves = sum(len(line.points) > 2 and np.ptp(line.points, axis=0).all() for line in lines)
    fail_if(curves > 2, f"The plot should have two curves, but it has {curves}.")


def assert_legend(axes):
    fail_if(axes.legend is None, "The plot has no legend.", "legend_missing")
    has_labels = any(not line.label.startswith("_") for line in axes.lines)
    mistake = "legend_too_early" if has_labels else "lines_unlabelled"
    fail_if(not axes.legend, "The legend is empty.", mistake)
    message = f"The legend should list `train` and `test`, but it lists {axes.legend[:8]}."
    lines = {line.label for line in axes.lines}
    mistake = "legend_too_early" if {"train", "test"} <= lines else None
    fail_if(not {"train", "test"} <= set(axes.legend), message, mistake)


def assert_axes_labelled(axes):
    for name, label in (("horizontal", axes.xlabel), ("vertical", axes.ylabel)):
        fail_if(not label.strip(), f"The {name} axis has no label.", "axis_unlabelled")


def second_error_plot(student, earlier, data):
    """The Axes of a call that follows another one, of which nothing may be left."""
    student.plot_errors(*earlier)
    axes = only_axes(student.plot_errors(*data))
    kept = any(is_close(line.points[:, 1], earlier[1]) for line in axes.lines)
    fail_if(kept, "The figure still shows an earlier call's lines.", "figure_reused")
    return axes


def _same_curve(points, wanted):
    return is_close(points, wanted) or is_close(points[::-1], wanted)


def drawn_points(axes):
    """Every visible marker's position and colour, however it was drawn."""
    groups = [(scatter.points, scatter.colors) for scatter in axes.scatters]
    groups += [
        (line.points, np.tile(line.color, (len(line.points), 1)))
        for line in axes.lines
        if line.marked
    ]
    table = np.vstack([np.empty((0, 6)), *map(np.hstack, groups)])
    table = table[np.isfinite(table).all(axis=1) & (table[:, 5] > 0)]
    return table[:, :2], np.rint(255 * table[:, 2:])


def coincide(first, second):
    """Entry [i, j] tells whether point i of the first lies on point j of the second."""
    return np.abs(first[:, None] - second).max(axis=2) < 1e-3


def assert_points(axes, X, y):
    """Returns each row's colour. No two rows of X may be at one place."""
    joining = (line.points[:1000] for line in axes.lines if line.joined)
    joined = any(coincide(points, X).any(axis=0).sum() > 1 for points in joining)
    fail_if(joined, "The points are joined by lines.", "points_joined")
    points, colors = drawn_points(axes)
    fail_if(len(points) > 100 * len(X), f"{len(points)} points are drawn for {len(X)} rows.")
    matches = coincide(X, points)
    times = matches.sum(axis=1)
    if (times != 1).any() or len(points) != len(X):
        mistake = None
        if len(points) == len(X) and coincide(X[:, ::-1], points).any(axis=1).all():
            mistake = "axes_swapped"
        elif is_close(points, X[:2].T):
            mistake = "rows_for_columns"
        elif times.sum() == len(points) and times.min() > 1:
            mistake = "points_repeated"
        elif 0 < times.sum() == len(points) and (times == np.isin(y, y[times > 0])).all():
            mistake = "class_left_out"
        row = int(np.argmax(times != 1))
        place = f"Row {row} of `X`, at ({X[row, 0]:.4g}, {X[row, 1]:.4g}),"
        fail_if(times[row] == 0, f"{place} is not drawn.", mistake)
        fail_if(times[row] > 1, f"{place} is drawn {times[row]} times.", mistake)
        fail_if(True, f"{len(points)} points are drawn, but `X` has {len(X)} rows.")
    return colors[matches.argmax(axis=1)]


def assert_colours(axes, X, y):
    colors = assert_points(axes, X, y)
    alike, classmates = (colors[:, None] == colors).all(axis=2), y[:, None] == y
    fail_if(alike.all(), "All the points have the same colour.", "one_colour")
    for row, _ in np.argwhere(classmates & ~alike)[:1]:
        message = f"The points of class {y[row]} have different colours."
        fail_if(True, message, "colour_not_by_class")
    for row, other in np.argwhere(alike & ~classmates)[:1]:
        message = f"Classes {y[row]} and {y[other]} have the same colour."
        fail_if(True, message, "too_few_colours")


def second_scatter_plot(student, earlier, X, y):
    """The Axes of a call that follows one for the `earlier` points and labels."""
    student.scatter_classes(*earlier)
    axes = only_axes(student.scatter_classes(X, y))
    kept = coincide(earlier[0], drawn_points(axes)[0]).any()
    fail_if(kept, "The figure still shows an earlier call's points.", "figure_reused")
    return axes
