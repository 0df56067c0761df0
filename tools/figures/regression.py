"""Figures of the lessons on linear regression, weight decay and cross-validation."""

import numpy as np
from drawing import BLUE, GREY, ORANGE, PALE, arrow, canvas, cells, figure, panels, reference, text


@figure("linear_regression/figures/bowl")
def bowl():
    x, y, ends = np.arange(3), np.array([1, 2, 5]), np.array([-0.2, 2.2])
    page, (left, right) = panels(2, 3.2)
    left.plot(ends, 1 + ends, "--", color=ORANGE, label="a guess: w = (1, 1)")
    left.plot(ends, 2 / 3 + 2 * ends, color=BLUE, label="the best: w = (2/3, 2)")
    left.plot([2, 2], [3, 5], ":", color=ORANGE)
    text(left, 1.8, 3.5, "error", color=ORANGE)
    left.plot(x, y, "ko")
    left.set(xlabel="x", ylabel="y", title="Lines", xticks=x)
    left.legend()
    bias, slope = np.meshgrid(np.linspace(-1.2, 2.6), np.linspace(0.3, 3.6))
    loss = ((bias[..., None] + slope[..., None] * x - y) ** 2).mean(axis=-1)
    right.clabel(right.contour(bias, slope, loss, [0.4, 1, 2, 4, 8], colors=GREY, linewidths=1))
    right.plot(1, 1, "o", color=ORANGE)
    arrow(right, (1, 1), (1 + 0.3, 1 + 0.6), ORANGE)
    right.plot(2 / 3, 2, "*", color=BLUE, markersize=14)
    right.set(xlabel="$w_0$", ylabel="$w_1$", title="Their MSE, seen from above", aspect="equal")
    return page


def polynomial_fits(settings):
    """One panel for each (title, degree, lam), all fitted to the same points."""
    model, rng = reference("regularization"), np.random.default_rng(5)
    x, grid = np.linspace(-1, 1, 12), np.linspace(-1.03, 1.03, 300)
    y = np.sin(3 * x) + rng.normal(0, 0.25, 12)
    page, row = panels(3, 2.6, sharey=True)
    for axes, (title, degree, lam) in zip(row, settings, strict=True):
        w = model.fit_weight_decay(model.polynomial_features(x, degree), y, lam)
        axes.plot(grid, np.sin(3 * grid), ":", color=GREY, label="the true curve")
        axes.plot(grid, model.polynomial_features(grid, degree) @ w, color=BLUE, label="the fit")
        axes.plot(x, y, "ko", markersize=4)
        axes.set(title=title, ylim=(-2.2, 2.2), xlabel="x")
    row[1].legend(loc="upper left", fontsize=9)
    return page


@figure("regularization/figures/capacity")
def capacity():
    return polynomial_fits(
        [("degree 1: underfits", 1, 0), ("degree 3", 3, 0), ("degree 11: overfits", 11, 0)]
    )


@figure("regularization/figures/decay")
def decay():
    return polynomial_fits(
        [("λ = $10^{-12}$", 11, 1e-12), ("λ = 0.001", 11, 0.001), ("λ = 3", 11, 3)]
    )


@figure("cross_validation/figures/folds")
def folds():
    page, axes = canvas(19, 5.4)
    for number, (_, val) in enumerate(reference("cross_validation").k_fold(7, 3), 1):
        top, held_out = 1.3 * number - 0.2, np.isin(range(7), val)
        text(axes, 1.2, top + 0.5, f"round {number}")
        names = [f"{'val' if held else 'train'} {row}" for row, held in enumerate(held_out)]
        cells(axes, 2.5, top, [names], np.where(held_out, PALE[1], PALE[0]), 1.6)
        text(axes, 14.6, top + 0.5, f"→ $s_{number}$")
    text(axes, 8.1, 0.5, "the seven rows")
    cells(axes, 16.2, 2.4, [["test set"]], "#eeeeee", 2.4)
    text(axes, 17.4, 3.9, "not used yet", color=GREY)
    return page
