"""pyplot's current figure, lists, names given to the legend, and a call for each point."""

import matplotlib.pyplot as plt


def plot_errors(capacities, train_errors, test_errors):
    plt.figure()
    plt.semilogy(list(capacities), list(test_errors), "r--s", list(capacities), list(train_errors))
    plt.legend(["test", "train"])
    plt.axvline(capacities[test_errors.argmin()], color="red", linestyle="--")
    plt.xlabel("Capacity")
    plt.ylabel("Error")
    return plt.gcf()


def scatter_classes(X, y):
    figure = plt.figure()
    for (across, up), label in zip(X.tolist(), y.tolist(), strict=True):
        plt.plot(across, up, marker="x", color="black", markeredgecolor=f"C{label}")
    plt.close(figure)
    return figure
