"""Figures of the lessons on the perceptron, logistic regression and decision trees."""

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
    reference,
    text,
    without_ticks,
)


@figure("perceptron/figures/update")
def update():
    X = np.array([[1.6, -1], [2.4, 1.5], [1, 2.4], [2.6, 2.5], [-2, -1], [-1, -2], [-2.4, 0.2]])
    w, wrong = np.array([0.3, 2.0]), X[0]
    grid = np.linspace(-3, 3)
    page, (left, right) = panels(2, 3.3, 6.8)
    for axes, normal in [(left, w), (right, w + wrong)]:
        boundary = -normal[0] / normal[1] * grid
        axes.fill_between(grid, boundary, 9, color=PALE[0])
        axes.fill_between(grid, boundary, -9, color=PALE[1])
        axes.plot(grid, boundary, "k", lw=1)
        classes(axes, X, np.repeat([0, 1], [4, 3]), ["+1", "−1"] if axes is left else None, 45)
        arrow(axes, (0, 0), normal)
        axes.set(xlim=(-3, 3), ylim=(-3, 3), aspect="equal")
        without_ticks(axes)
    text(left, -0.2, 1.6, "w")
    note(left, "x: a mistake", wrong - [0, 0.15], (0.4, -2.3))
    arrow(right, (0, 0), w, GREY)
    arrow(right, w, w + wrong, BLUE)
    text(right, 1.6, 0.3, "w + x")
    left.set_title("Before the update")
    right.set_title("After it")
    page.legend(loc="outside right center")
    return page


@figure("logistic_regression/figures/sigmoid")
def sigmoid():
    z = np.linspace(-6, 6, 100)
    page, (left, right) = panels(2, 2.7)
    left.plot(z, reference("logistic_regression").sigmoid(z), color=BLUE)
    left.plot([-6, 0, 0], [0.5, 0.5, 0], ":", color=GREY)
    left.set(xlabel="score z", ylabel="p = σ(z)", title="The probability of class 1")
    right.plot(z, np.logaddexp(0, -z), color=BLUE, label="y = 1: −ln p")
    right.plot(z, np.logaddexp(0, z), "--", color=ORANGE, label="y = 0: −ln(1 − p)")
    right.set(xlabel="score z", ylabel="loss", title="The loss of one point")
    right.legend(loc="upper center")
    return page


@figure("logistic_regression/figures/steps")
def step_sizes():
    grid = np.linspace(-1.7, 1.7)
    page, row = panels(3, 2.5, sharey=True)
    for axes, rate, verdict in zip(
        row, [0.05, 0.3, 1.05], ["too small", "good", "too large"], strict=True
    ):
        w = (1 - 2 * rate) ** np.arange(6)
        axes.plot(grid, grid**2, color=GREY, lw=1)
        axes.plot(w, w**2, "o-", color=ORANGE, markersize=4, lw=1.3)
        note(axes, "start", (1, 1), (1.05, 0.15))
        axes.set(title=f"η = {rate}: {verdict}", xlabel="w")
    row[0].set_ylabel("loss")
    return page


@figure("decision_tree/figures/tree")
def tree():
    page, axes = canvas(18, 7)
    root, humidity, wind = (9, 0.8), (4, 3.4), (14, 3.4)
    branches = [
        (root, "Sunny", humidity, "Humidity?"),
        (root, "Overcast", (9, 3.4), "Yes"),
        (root, "Rain", wind, "Wind?"),
        (humidity, "High", (2, 6.1), "No"),
        (humidity, "Normal", (6, 6.1), "Yes"),
        (wind, "Strong", (12, 6.1), "No"),
        (wind, "Weak", (16, 6.1), "Yes"),
    ]

    def node(place, words):
        fill = {"Yes": PALE[0], "No": PALE[1]}.get(words, "#eeeeee")
        text(axes, *place, words, bbox={"boxstyle": "round,pad=0.5", "fc": fill, "ec": GREY})

    node(root, "Outlook?")
    for parent, value, child, words in branches:
        axes.plot(*np.transpose([parent, child]), color=GREY, lw=1)
        text(axes, *np.mean([parent, child], axis=0), value, backgroundcolor="white")
        node(child, words)
    return page


@figure("decision_tree/figures/entropy")
def entropy():
    def bits(p):
        return -p * np.log2(p) - (1 - p) * np.log2(1 - p)

    page, axes = panels(height=2.6, width=5)
    p = np.linspace(1e-6, 1 - 1e-6, 200)
    axes.plot(p, bits(p), color=BLUE)
    axes.plot(9 / 14, bits(9 / 14), "o", color=ORANGE)
    note(axes, "the 14 games", (9 / 14, 0.91), (0.4, 0.5))
    axes.set(xlabel="fraction of Yes", ylabel="entropy in bits")
    return page
