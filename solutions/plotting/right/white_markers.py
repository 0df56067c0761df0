"""White markers, whose edges carry the class's colour."""

import matplotlib.pyplot as plt
import numpy as np


def plot_errors(capacities, train_errors, test_errors):
    figure, axes = plt.subplots()
    for label, errors in {"test": test_errors, "train": train_errors}.items():
        axes.plot(capacities, errors, "o-", markerfacecolor="white", label=label)
    axes.set(xlabel="Capacity", ylabel="Error")
    figure.legend()
    return figure


def scatter_classes(X, y):
    figure, axes = plt.subplots()
    classes = np.unique(y)
    for label, colour in zip(classes, plt.cm.turbo(np.linspace(0, 1, len(classes))), strict=True):
        axes.scatter(*X[y == label].T, facecolors="white", edgecolors=[colour])
    return figure
