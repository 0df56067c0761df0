"""Figures of the lessons on PCA and k-means, and of the challenge. None shows a CIFAR-10 image."""

import numpy as np
from drawing import (
    BLUE,
    COLOURS,
    GREY,
    ORANGE,
    PALE,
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
from matplotlib.figure import Figure


@figure("pca/figures/components")
def components():
    pca = reference("pca")
    X, mean = np.array([[18, 26], [2, 14], [7, 24], [13, 16], [10, 20]]), np.array([10, 20])
    directions = np.array([[0.8, 0.6], [-0.6, 0.8]])
    page, (left, right) = panels(2, 3.1, sharey=True)
    for direction, variance in zip(directions, [50, 12.5], strict=True):
        arrow(left, mean, mean + np.sqrt(variance) * direction, ORANGE)
    text(left, 16, 21, "$v_1$:\nvariance 50", color=ORANGE)
    text(left, 4.8, 21, "$v_2$:\nvariance 12.5", color=ORANGE)
    nearest = pca.reconstruct(pca.project(X, directions[:1], mean), directions[:1], mean)
    right.axline(mean, slope=0.75, color=ORANGE, lw=1.2)
    right.plot(*np.transpose([X, nearest], (2, 0, 1)), ":", color=GREY)
    right.scatter(*nearest.T, 130, fc="none", ec=ORANGE, zorder=3)
    for axes, title in [(left, "Two components"), (right, "Keeping only the first")]:
        axes.scatter(*X.T, color=BLUE, zorder=3)
        axes.set(xlim=(0, 20), ylim=(12.5, 27.5), aspect="equal", title=title)
    return page


@figure("kmeans/figures/rounds")
def rounds():
    kmeans = reference("kmeans")
    X = np.array([[0, 0], [0, 2], [3, 0], [8, 1], [10, 5]])
    centroids = X[[0, 2]]
    page, row = panels(3, 2.2, sharey=True)
    for axes, title in zip(row, ["start", "1 update", "2 updates"], strict=True):
        labels = kmeans.assign(X, centroids)
        axes.plot(*np.transpose([X, centroids[labels]], (2, 0, 1)), color=GREY, lw=0.8)
        classes(axes, X, labels)
        axes.scatter(*centroids.T, 170, COLOURS[:2], marker="x", zorder=4)
        inertia = kmeans.inertia(X, labels, centroids)
        axes.set(
            title=f"{title}: inertia {inertia:.4g}", aspect="equal", xlim=(-1, 11), ylim=(-1, 6)
        )
        centroids = kmeans.update(X, labels, centroids)
    text(row[0], 2.5, 5, "× centroid")
    return page


@figure("cifar_challenge/figures/layout")
def layout():
    page, axes = canvas(19, 6.6)
    for channel, (name, fill) in enumerate(
        zip(["red", "green", "blue"], [PALE[1], PALE[2], PALE[0]], strict=True)
    ):
        x, first = 0.5 + 6 * channel, 1024 * channel
        cells(axes, x, 0.3, [[f"{name}: entries {first} to {first + 1023}"]], fill, 6)
        arrow(axes, (x + 3, 1.4), (x + 3, 2.3))
        rows = [
            [first + start, first + start + 1, "…", first + start + 31] for start in (0, 32, 992)
        ]
        cells(axes, x + 0.4, 2.4, [*rows[:2], ["⋮"] * 4, rows[2]], fill, 1.3)
    return page


@figure("cifar_challenge/figures/features")
def features():
    shape = np.zeros((32, 32))
    shape[3:29, [9, 10, 18, 19]] = shape[11:13, 9:20] = 1
    page = Figure(figsize=(7, 3.7), layout="constrained")
    for shift, row in zip([0, 2], page.subplots(2, 4), strict=True):
        image = np.roll(shape, shift, axis=1)
        down, across = np.gradient(image)
        pooled = np.hypot(down, across).reshape(4, 8, 4, 8).mean(axis=(1, 3))
        row[0].imshow(image, cmap="gray")
        row[1].imshow(across, cmap="RdBu")
        row[2].imshow(down, cmap="RdBu")
        row[3].imshow(pooled, cmap="Blues", vmin=0, vmax=0.35)
        row[0].set_ylabel("moved" if shift else "original")
        without_ticks(*row)
    for axes, title in zip(page.axes, ["image", "$g_x$", "$g_y$", "pooled strength"], strict=False):
        axes.set_title(title)
    return page
