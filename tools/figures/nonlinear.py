"""Figures of the lessons on support vector machines and neural networks."""

import numpy as np
from drawing import (
    BLUE,
    GREY,
    ORANGE,
    PALE,
    arrow,
    canvas,
    classes,
    figure,
    note,
    panels,
    text,
    without_ticks,
)
from matplotlib.patches import Circle


@figure("svm/figures/margin")
def margin():
    page, axes = panels(height=3.5, width=6)
    positive = [[1, 1], [2.4, 0.8], [1.4, 2.2], [3, 1.8], [0.6, 2.5]]
    negative = [[1, -1], [-1, 1], [-1, -1], [-2, 0.3], [0, -1.4], [-1.9, -0.9]]
    classes(axes, np.array(positive + negative), np.repeat([0, 1], [5, 6]), ["y = +1", "y = −1"])
    axes.scatter(
        [1, 1, -1], [1, -1, 1], 200, fc="none", ec="black", label="support\nvector", zorder=3
    )
    x = np.array([-3, 4.5])
    axes.fill_between(x, -x, 2 - x, color="#f2f2f2")
    for score, name in [(-1, "−1"), (0, "0"), (1, "+1")]:
        axes.plot(x, 1 + score - x, "--" if score else "-", color="black", lw=1.2)
        text(axes, score - 1, 2, f"score {name}", rotation=-45, backgroundcolor="white", size=9)

    arrow(axes, (1.2, -0.2), (1.7, 0.3))
    text(axes, 2.35, 0.25, r"$1/\Vert w \Vert$")
    axes.set(xlim=(-2.5, 4.3), ylim=(-2, 2.8), aspect="equal")
    without_ticks(axes)
    page.legend(loc="outside right center")
    return page


@figure("svm/figures/hinge")
def hinge():
    page, axes = panels(height=2.5, width=5.8)
    axes.axvspan(-1.5, 0, color=PALE[1])
    axes.axvspan(0, 1, color="#f2f2f2")
    axes.plot([-1.5, 1, 2.5], [2.5, 0, 0], color=BLUE)
    for x, words in [
        (-0.6, "wrong\nside"),
        (0.5, "inside the\nmargin"),
        (1.75, "beyond\nthe edge"),
    ]:
        text(axes, x, 2.35, words)
    axes.set(xlabel="label × score", ylabel="hinge loss", xlim=(-1.5, 2.5), ylim=(-0.1, 2.8))
    return page


@figure("svm/figures/pair")
def one_step_of_smo():
    t = np.linspace(0, 1.05)
    page, row = panels(2, 2.4, sharey=True)
    for axes, limit, title in zip(
        row, [0.8, 0.3], ["Go to the top", "Stop at the limit"], strict=True
    ):
        step = min(limit, 0.5)
        axes.axvspan(limit, 1.05, color="#eeeeee")
        axes.plot(t, 2 * t - 2 * t**2, color=BLUE)
        axes.plot(step, 2 * step - 2 * step**2, "o", color=ORANGE, markersize=9)
        text(axes, (limit + 1.05) / 2, 0.58, "not allowed", color=GREY)
        axes.set(xlabel="step t", title=title, xlim=(0, 1.05), ylim=(0, 0.65))
    row[0].set_ylabel("gain in D")
    return page


@figure("svm/figures/lift")
def lift():
    x = np.array([-2.4, -2, -1.6, -0.7, -0.2, 0.3, 0.8, 1.7, 2.1, 2.5])
    y = (np.abs(x) > 1).astype(int)
    page, (left, right) = panels(2, 2.4)
    classes(left, np.column_stack([x, 0 * x]), y)
    left.set(xlabel="x", yticks=[], title="One feature")
    classes(right, np.column_stack([x, x**2]), y)
    right.axhline(1.6, color="black", lw=1.2)
    right.set(xlabel="x", ylabel="$x^2$", title="Two features")
    return page


@figure("neural_network/figures/xor")
def xor():
    page, (left, right) = panels(2, 3, 6.6)
    y = np.array([0, 1, 1, 0])
    classes(left, np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), y, size=90)
    for level, name in [(0.5, "at least one"), (1.5, "both")]:
        left.axline((level, 0), slope=-1, color="black", lw=1.2)
        text(left, level / 2 + 0.07, level / 2 + 0.07, name, rotation=-45)
    left.set(xlabel="input 1", ylabel="input 2", title="The inputs")
    classes(right, np.array([[0, 0], [1, 0], [1, 0], [1, 1]]), y, size=90)
    right.axline((0.5, 0), slope=1, color="black", lw=1.2)
    note(right, "two points", (1, -0.06), (0.55, -0.3))
    right.set(xlabel="at least one?", ylabel="both?", title="The new features")
    for axes in (left, right):
        axes.set(xlim=(-0.4, 1.4), ylim=(-0.4, 1.4), xticks=[0, 1], yticks=[0, 1], aspect="equal")
    return page


@figure("neural_network/figures/network")
def network():
    page, axes = canvas(18, 8.2)
    inputs, hidden, output = [(2.5, 2.6), (2.5, 6.2)], [(9, 2.6), (9, 6.2)], [(15.5, 4.4)]
    layers = [(inputs, hidden, [[1, -1], [0.5, 0.5]]), (hidden, output, [[2, -1]])]
    for sources, targets, W in layers:
        for target, weights in zip(np.array(targets), W, strict=True):
            for source, weight in zip(np.array(sources), weights, strict=True):
                way = (target - source) / np.linalg.norm(target - source)
                arrow(axes, source + 0.9 * way, target - 0.9 * way, GREY)
                text(axes, *(source + 2 * way), weight, backgroundcolor="white", zorder=5)
    for place, value, bias in zip(
        inputs + hidden + output, [1, 2, 0.5, 0.731, 0.683], [None, None, 1, -0.5, 0.5], strict=True
    ):
        axes.add_patch(Circle(place, 0.9, fc="#eeeeee" if bias is None else PALE[0], ec=GREY))
        text(axes, *place, value)
        if bias is not None:
            text(axes, place[0], place[1] + 1.35, f"bias {bias}", color=BLUE)
    for x, name in [(2.5, "input $a_0$"), (9, "hidden layer $a_1$"), (15.5, "output $a_2$")]:
        text(axes, x, 0.7, name)
    return page
