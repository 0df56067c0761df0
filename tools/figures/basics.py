"""Figures of the opening page, and of the lessons on NumPy, pandas and plotting."""

import numpy as np
from drawing import (
    BLUE,
    GREY,
    ORANGE,
    PALE,
    arrow,
    canvas,
    cells,
    classes,
    figure,
    note,
    panels,
    reference,
    text,
    without_ticks,
)


@figure("overview")
def kinds_of_learning():
    rng = np.random.default_rng(0)
    page, (left, middle, right) = panels(3, 2.7)
    y = np.repeat([0, 1], 25)
    classes(left, rng.normal(0, 0.5, (50, 2)) + 1.8 * y[:, None], y, size=18)
    left.axline((0.9, 0.9), slope=-1, color="black")
    left.set_title("Supervised:\nclassification")
    x = np.linspace(0, 3, 30)
    middle.scatter(x, np.sin(x) + 0.3 * x + rng.normal(0, 0.12, 30), 18, BLUE)
    middle.plot(x, np.sin(x) + 0.3 * x, "k")
    middle.set_title("Supervised:\nregression")
    centres = np.array([[0, 0], [3, 0.5], [1.2, 3]])
    right.scatter(*(np.repeat(centres, 18, axis=0) + rng.normal(0, 0.35, (54, 2))).T, 18, GREY)
    angles = np.linspace(0, 2 * np.pi)
    for across, up in centres:
        right.plot(across + 1.15 * np.cos(angles), up + 1.15 * np.sin(angles), "k")
    right.set_title("Unsupervised:\nclustering")
    without_ticks(left, middle, right)
    return page


@figure("numpy_basics/figures/axes")
def reducing_and_broadcasting():
    page, axes = canvas(20, 6.4)
    T = np.array([[12, 15, 9], [20, 26, 23]])
    text(axes, 3, 0.4, "Reducing", weight="bold")
    cells(axes, 0.5, 1.5, T)
    arrow(axes, (2, 3.6), (2, 4.4))
    cells(axes, 0.5, 4.5, [T.max(axis=0)], PALE[1])
    text(axes, 2, 6, "max(axis=0)")
    arrow(axes, (3.6, 2.5), (5.2, 2.5))
    cells(axes, 5.3, 1.5, T.max(axis=1)[:, None], PALE[1])
    text(axes, 5.8, 4, "max(axis=1)")
    text(axes, 14.3, 0.4, "Broadcasting", weight="bold")
    cells(axes, 8.8, 1.5, T)
    cells(axes, 12.8, 1.5, [T.max(axis=0)], PALE[1])
    cells(axes, 12.8, 2.5, [T.max(axis=0)], "#f2f2f2", ink=GREY)
    cells(axes, 16.8, 1.5, T - T.max(axis=0), PALE[2])
    for x, sign in [(12.3, "−"), (16.3, "=")]:
        text(axes, x, 2.5, sign)
    for x, shape in [(10.3, "(2, 3)"), (14.3, "(3,), repeated"), (18.3, "(2, 3)")]:
        text(axes, x, 4, shape)
    return page


@figure("numpy_basics/figures/standardize")
def standardising():
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1], 30)
    X = np.column_stack([rng.normal(1.2 + 0.5 * y, 0.07), rng.normal(50_000, 9_000, 60)])
    page, (left, right) = panels(2)
    classes(left, X, y, size=16)
    left.set(xlabel="height in m", ylabel="weight in g", title="One scale for both features")
    left.set_xticks([-20_000, 0, 20_000])
    classes(right, reference("numpy_basics").standardize(X), y, size=16)
    right.set(xlabel="height", ylabel="weight", title="After standardising")
    for axes in (left, right):
        axes.axis("equal")
    return page


@figure("pandas_basics/figures/correlation")
def correlations():
    x, noise = np.random.default_rng(3).uniform(-1, 1, (2, 120))
    page, row = panels(4, 2.1)
    for axes, y in zip(row, [x + 0.2 * noise, noise, noise - x, x**2 + 0.1 * noise], strict=True):
        axes.scatter(x, y, 8, BLUE)
        axes.set_title(f"r = {np.corrcoef(x, y)[0, 1]:.2f}")
        without_ticks(axes)
    return page


@figure("pandas_basics/figures/groups")
def grouping():
    page, axes = canvas(18, 6)
    blue, red = PALE[:2]
    rows = [["red", 1], ["blue", 2], ["red", 3], ["blue", 10]]
    cells(axes, 0.5, 0.5, [["team", "hours"]], "#eeeeee", 1.7)
    cells(axes, 0.5, 1.5, rows, [[red], [blue], [red], [blue]], 1.7)
    cells(axes, 7.3, 0.7, rows[1::2], blue, 1.7)
    cells(axes, 7.3, 3.3, rows[::2], red, 1.7)
    cells(axes, 14.1, 2, [["blue", 6], ["red", 2]], [[blue], [red]], 1.7)
    for middle, end in [(1.7, 2.5), (4.3, 3.5)]:
        arrow(axes, (4.2, 3), (7, middle))
        arrow(axes, (11, middle), (13.8, end))
    text(axes, 5.5, 1.2, "split")
    text(axes, 12.5, 1.2, "mean")
    return page


@figure("plotting/figures/parts")
def parts_of_a_plot():
    page, axes = panels(height=3.3, width=6.4)
    page.set(edgecolor=GREY, linewidth=4)
    page.suptitle("Figure: the whole picture", weight="bold")
    axes.plot([1, 4, 7, 10], [2, 10, 19, 11], "o-", color=BLUE, label="North")
    axes.plot([1, 4, 7, 10], [11, 16, 26, 19], "s--", color=ORANGE, label="South")
    axes.set(xlabel="month", ylabel="temperature in °C", facecolor="#f2f2f2", ylim=(0, 32))
    axes.legend(loc="upper left", frameon=True)
    text(axes, 8.7, 30, "Axes: the grey area", weight="bold")
    note(axes, "legend", (2.3, 28), (3.7, 27.3))
    note(axes, "line", (8.5, 15), (7.5, 8))
    axes.annotate(
        "axis label",
        (0.55, -0.17),
        (0.68, -0.19),
        "axes fraction",
        arrowprops={"arrowstyle": "->", "color": GREY},
    )
    return page


@figure("plotting/figures/errors")
def errors_against_capacity():
    page, axes = panels(width=5.6)
    axes.plot([1, 2, 4, 6, 9], [0.9, 0.5, 0.25, 0.15, 0.05], "o-", color=BLUE, label="train")
    axes.plot([1, 2, 4, 6, 9], [1.0, 0.6, 0.4, 0.55, 0.95], "s-", color=ORANGE, label="test")
    axes.axvline(4, color=GREY, linestyle=":")
    text(axes, 2.8, 0.95, "← underfitting")
    text(axes, 5.1, 0.95, "overfitting →")
    axes.set(xlabel="capacity", ylabel="error")
    axes.legend(loc="center right")
    return page


@figure("plotting/figures/classes")
def points_by_class():
    rng = np.random.default_rng(1)
    page, (left, right) = panels(2, 2.8, 6.4)
    y = np.repeat([0, 1, 2], 25)
    classes(left, np.array([[0, 0], [4, 1], [1, 4]])[y] + rng.normal(0, 0.65, (75, 2)), y, size=18)
    y, angles = np.repeat([0, 1], [30, 60]), rng.uniform(0, 2 * np.pi, 90)
    radii = 0.5 + 1.5 * y + rng.normal(0, 0.17, 90)
    classes(right, (radii * [np.cos(angles), np.sin(angles)]).T, y, size=18)
    left.set_title("Straight lines can separate these")
    right.set_title("No straight line can")
    return page
