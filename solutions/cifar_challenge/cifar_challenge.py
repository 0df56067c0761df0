"""Describes each image by its edges and colours, and each class by a Gaussian over those."""

import numpy as np

DIRECTIONS = 12
CELLS = 4
BATCH = 50
OWN_SHARE = 0.3
"""A class has too few images for a covariance of its own, so it borrows the rest from all."""
RIDGE = 0.3


def classify(X_train: np.ndarray, y_train: np.ndarray, X_test: np.ndarray) -> np.ndarray:
    """For each test image, the class under whose Gaussian it is most likely."""
    train, test = _features(X_train), _features(X_test)
    scale = train.std(axis=0) + 1e-6
    train, test = train / scale, test / scale
    shared = (1 - OWN_SHARE) * np.cov(train.T) + RIDGE * np.eye(len(scale))
    labels = np.unique(y_train)
    scores = [_log_density(test, train[y_train == label], shared) for label in labels]
    return labels[np.argmax(scores, axis=0)]


def _log_density(X: np.ndarray, members: np.ndarray, shared: np.ndarray) -> np.ndarray:
    """Of each row of X under the Gaussian of one class, up to a constant."""
    covariance = OWN_SHARE * np.cov(members.T) + shared
    offsets = X - members.mean(axis=0)
    squared_distances = (offsets @ np.linalg.inv(covariance) * offsets).sum(axis=1)
    return -(squared_distances + np.linalg.slogdet(covariance)[1]) / 2


def _features(X: np.ndarray) -> np.ndarray:
    batches = [_describe(X[start : start + BATCH]) for start in range(0, len(X), BATCH)]
    return np.vstack(batches, dtype=float)


def _describe(X: np.ndarray) -> np.ndarray:
    """For each cell of a coarse grid: its mean colour, and its fine and its broad edges."""
    red, green, blue = (X.reshape(-1, 3, 32, 32).astype(np.float32) / 255).swapaxes(0, 1)
    grey = (red + green + blue) / 3
    maps = [_shrunk(plane, CELLS) for plane in (grey, red - green, green - blue)]
    maps += _edges(grey) + _edges(_shrunk(grey, 16))
    return np.hstack([cells.reshape(len(X), -1) for cells in maps])


def _edges(images: np.ndarray) -> list[np.ndarray]:
    """For each direction, how much of each cell is an edge that faces it."""
    down, across = np.gradient(images, axis=(1, 2))
    strength = np.hypot(down, across) + 1e-6
    # A strong edge counts little more than a clear one, so the lighting matters less.
    weight = strength / (strength + 0.05)
    maps = []
    for angle in np.linspace(0, 2 * np.pi, DIRECTIONS, endpoint=False, dtype=np.float32):
        facing = np.maximum((np.cos(angle) * across + np.sin(angle) * down) / strength, 0)
        # The eighth power keeps each direction narrow; squaring is much faster than `** 8`.
        maps.append(np.sqrt(_shrunk(weight * ((facing**2) ** 2) ** 2, CELLS)))
    return maps


def _shrunk(images: np.ndarray, side: int) -> np.ndarray:
    """Each image as side × side means of blocks."""
    block = images.shape[-1] // side
    average = np.repeat(np.eye(side, dtype=np.float32), block, axis=1) / block
    return average @ images @ average.T
