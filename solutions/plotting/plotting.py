"""Two plots. A Figure made directly shares no state with pyplot, or with an earlier call."""

import numpy as np
from matplotlib.figure import Figure


def plot_errors(
    capacities: np.ndarray, train_errors: np.ndarray, test_errors: np.ndarray
) -> Figure:
    """The training and test errors against the capacities."""
    figure = Figure()
    axes = figure.subplots()
    axes.plot(capacities, train_errors, label="train")
    axes.plot(capacities, test_errors, label="test")
    axes.set_xlabel("capacity")
    axes.set_ylabel("error")
    axes.legend()
    return figure


def scatter_classes(X: np.ndarray, y: np.ndarray) -> Figure:
    """The rows of X as points, coloured by class."""
    figure = Figure()
    figure.subplots().scatter(X[:, 0], X[:, 1], c=y)
    return figure
