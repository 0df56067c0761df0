"""Figures of the lessons on measuring a model, distances and k-NN."""

import numpy as np
from drawing import (
    BLUE,
    GREY,
    ORANGE,
    PALE,
    REGIONS,
    arrow,
    canvas,
    cells,
    classes,
    figure,
    panels,
    reference,
    text,
    without_ticks,
)
from matplotlib.patches import Circle


@figure("evaluation/figures/measures")
def measures():
    page, (left, middle, right) = panels(3, 2.4)
    left.bar(["wrong label", "right label"], [0, 1], 0.5, color=BLUE, edgecolor=BLUE, linewidth=3)
    left.set(title="counts for accuracy", yticks=[0, 1])
    errors, p = np.linspace(-3, 3), np.linspace(0.005, 1, 200)
    middle.plot(errors, errors**2, color=BLUE)
    middle.set(title="squared error", xlabel="prediction − truth")
    right.plot(p, np.log(p), color=BLUE)
    right.set(title="log-probability", xlabel="probability")
    return page


@figure("evaluation/figures/split")
def splitting():
    page, axes = canvas(22, 5.6)
    order = np.random.default_rng(0).permutation(20)
    fills = np.repeat(PALE[:2], 10)
    text(axes, 6, 0.4, "class 0")
    text(axes, 16, 0.4, "class 1")
    cells(axes, 1, 0.9, [range(20)], fills)
    arrow(axes, (11, 2.1), (11, 3.4))
    text(axes, 13.3, 2.7, "shuffle and cut")
    for x, rows, name in zip(
        [0.4, 13, 17.6], np.split(order, [12, 16]), ["training", "validation", "test"], strict=True
    ):
        cells(axes, x, 3.6, [rows], fills[rows])
        text(axes, x + len(rows) / 2, 5.1, name)
    return page


@figure("distances/figures/paths")
def paths():
    page, (left, right) = panels(2, 3.1, 6.8)
    left.plot([0, 3, 3], [0, 0, 4], "--", color=ORANGE)
    left.plot([0, 3], [0, 4], "o-", color=BLUE)
    text(left, 0.7, 2.4, "L2 = 5", color=BLUE)
    text(left, 4.3, 1.5, "L1 = 3 + 4", color=ORANGE)
    left.set(xlim=(-0.5, 5.5), aspect="equal", title="From (0, 0) to (3, 4)")
    right.plot([1, 0, -1, 0, 1], [0, 1, 0, -1, 0], "--", color=ORANGE)
    right.add_patch(Circle((0, 0), 1, fill=False, color=BLUE, lw=2))
    right.plot(0, 0, "ko")
    text(right, 0.3, 0.4, "L1", color=ORANGE)
    text(right, 0.9, 0.85, "L2", color=BLUE)
    right.set(
        aspect="equal", xticks=[-1, 0, 1], yticks=[-1, 0, 1], title="All points at distance 1"
    )
    return page


@figure("distances/figures/table")
def table_of_distances():
    page, axes = canvas(18, 4.6)
    A, B = np.array([[0, 0], [3, 0]]), np.array([[3, 4], [0, 0], [-5, 0]])
    second_row = [["#eeeeee"], [PALE[1]]]
    cells(axes, 1, 1.7, A, second_row)
    text(axes, 4.7, 2.7, "one row\nagainst all of")
    cells(axes, 6.5, 1.2, B)
    arrow(axes, (9, 3.2), (12.5, 3.2))
    text(axes, 10.7, 2.6, "L1")
    cells(axes, 13, 1.7, reference("distances").pairwise_l1(A, B).astype(int), second_row)
    for x, name in [(2, "A: (2, 2)"), (7.5, "B: (3, 2)"), (14.5, "D: (2, 3)")]:
        text(axes, x, 0.5, name)
    return page


@figure("knn/figures/vote")
def vote():
    page, axes = panels(height=3.6, width=5.6)
    X = np.array([[4, 4], [0, 3], [-7, 1.5], [2, 2], [5, 0], [-1, -6]])
    axes.add_patch(Circle((0, 0), 5.85, fc="#f2f2f2", ec=GREY, linestyle="--"))
    classes(axes, X, np.array([1, 2, 1, 0, 2, 1]), ["label 0", "label 1", "label 2"], 70)
    for index, point in enumerate(X):
        text(axes, point[0] - 1, point[1] + 0.5 * np.sign(point[1] + 0.1), f"#{index}")
        if np.hypot(*point) < 5.85:
            axes.plot(*np.transpose([(0, 0), point]), color=GREY, lw=1)
    axes.scatter(0, 0, 160, "black", marker="*", label="new point", zorder=3)
    axes.set(
        aspect="equal", xlim=(-8.7, 6.5), ylim=(-7.2, 6.5), title="k = 4: label 2 has two votes"
    )
    page.legend(loc="outside right center")
    return page


@figure("knn/figures/regions")
def regions():
    y = np.repeat([0, 1, 2], [40, 35, 12])
    X = np.array([[-1.2, -0.8], [1.3, -0.3], [0, 1.8]])[y]
    X += np.random.default_rng(4).normal(0, 0.9, X.shape)
    X[0], X[40] = (2.3, -1.7), (-2, -0.3)  # Two points among the other class.
    grid = np.linspace(-3.5, 3.5, 200)
    page, row = panels(3, 2.7)
    for axes, k in zip(row, [1, 7, 60], strict=True):
        labels = reference("knn").decision_regions(X, y, grid, grid, k)
        axes.pcolormesh(grid, grid, labels, cmap=REGIONS, vmin=0, vmax=2)
        classes(axes, X, y, size=12)
        axes.set(title=f"k = {k}", xlim=(-3.5, 3.5), ylim=(-3.5, 3.5))
        without_ticks(axes)
    return page
