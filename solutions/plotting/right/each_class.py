"""Error bars without bars, and hollow markers with a call for each class."""

import matplotlib.pyplot as plt
import numpy as np


def plot_errors(capacities, train_errors, test_errors):
    figure, axes = plt.subplots()
    for name, errors in {"train": train_errors, "test": test_errors}.items():
        axes.errorbar(capacities, errors, yerr=0, label=name)
    axes.scatter(capacities[test_errors.argmin()], test_errors.min(), label="best")
    axes.set(xlabel="degree", ylabel="MSE", title="Under- and overfitting")
    axes.legend(loc="upper center")
    return figure


def scatter_classes(X, y):
    figure, axes = plt.subplots()
    for label in np.unique(y)[::-1]:
        rows = X[y == label]
        if label % 2:
            axes.plot(*rows.T, "o", color=f"C{label}", fillstyle="none", label=f"class {label}")
        else:
            axes.scatter(*rows.T, facecolors="none", edgecolors=f"C{label}", label=f"class {label}")
    axes.axhline(0, color="grey")
    axes.legend()
    return figure
