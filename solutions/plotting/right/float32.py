"""Single precision, labels that belong to the figure, and a colour bar in axes of its own."""

import numpy as np
from matplotlib.figure import Figure


def plot_errors(capacities, train_errors, test_errors):
    figure = Figure()
    axes = figure.add_subplot(xscale="log")
    errors = np.column_stack([train_errors, test_errors]).astype(np.float32)
    train, test = axes.plot(capacities[::-1], errors[::-1], "k")
    figure.legend([test, train], ["test", "train"])
    figure.supxlabel("capacity")
    figure.supylabel("error")
    return figure


def scatter_classes(X, y):
    figure = Figure()
    dots = figure.add_subplot().scatter(*X.astype(np.float32).T, c=y, cmap="gray", edgecolors="k")
    figure.colorbar(dots, cax=figure.add_axes((0.92, 0.1, 0.02, 0.8)))
    return figure
