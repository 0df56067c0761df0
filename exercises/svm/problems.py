"""Data for the checks of the fits. Each set is built to be well conditioned on every seed."""

import numpy as np

from exercises.svm.support import standardised


def _disguised(rng, X, y):
    """Turned and shuffled. Whitening first keeps the features standardised under any turn."""
    X = X - X.mean(axis=0)
    X = np.linalg.solve(np.linalg.cholesky(X.T @ X / len(X)), X.T).T
    turn, order = np.linalg.qr(rng.normal(size=(X.shape[1],) * 2))[0], rng.permutation(len(X))
    return (X @ turn)[order], y[order]


def _layers(rng, d, *groups):
    """A group is (label, pairs, first position, last position) along the first axis.

    Each pair lies on opposite sides of that axis, so the best hyperplane is perpendicular to it.
    """
    rows, labels = [], []
    for label, pairs, first, last in groups:
        along = np.linspace(first, last, pairs)[:, None] * rng.uniform(0.97, 1.03)
        sideways = rng.uniform(0.5, 1.5, (pairs, d - 1)) * rng.choice([-1, 1], (pairs, d - 1))
        rows += [np.hstack([along, sideways]), np.hstack([along, -sideways])]
        labels += [label] * 2 * pairs
    return np.vstack(rows), np.array(labels)


def lopsided(rng):
    """Few positive points, so b is far from 0. Up to λ = 1.5, the best w grows with λ."""
    return _disguised(
        rng, *_layers(rng, 2, (1, 2, 0.35, 0.5), (-1, 2, -0.35, -0.5), (-1, 8, -1.8, -2.4))
    )


def with_outliers(rng):
    """No hyperplane separates these: a pair of each class lies deep among the other."""
    groups = (1, 8, 0.7, 2.2), (-1, 12, -0.5, -2), (-1, 1, 3, 3), (1, 1, -2.2, -2.2)
    return _disguised(rng, *_layers(rng, 3, *groups))


def narrow(rng, pairs=2):
    """Two points face each other across a gap of 0.4, just over a tenth of the data's diameter.

    That takes their multipliers above 12.
    """
    X, y = _layers(rng, 2, (1, 1, 2.3, 2.3), (-1, pairs, -0.6, -1.3))
    return _disguised(rng, np.vstack([X, [[1.25, 1.0], [0.7, 1.0]]]), np.append(y, [1, -1]))


def wide(rng, n, d):
    """A cloud that is cut in two unequal parts, which are then moved well apart."""
    X = rng.uniform(-1.7, 1.7, (n, d))
    y = np.where(np.argsort(np.argsort(X[:, 0])) < 0.3 * n, -1, 1)
    X[:, 0] += 0.9 * y
    return _disguised(rng, X, y)


def island(rng):
    """A tight pair beside a broad grid. The label beyond the pair depends on gamma."""
    broad = [(across, up) for across in (-1.4, -0.6, 0.2) for up in (-1.5, -0.5, 0.5, 1.5)]
    X = np.array([*broad, (1.8, 0.1), (2, -0.1)]) + rng.uniform(-0.05, 0.05, (14, 2))
    order = rng.permutation(14)
    return standardised(X)[order], rng.choice([-1, 1]) * np.repeat([1, -1], [12, 2])[order]


def surrounded(rng):
    """One point inside a ring of the other class. A soft margin gives that point up."""
    angles = (np.arange(8) + rng.random()) * np.pi / 4
    X = np.vstack([np.column_stack([np.cos(angles), np.sin(angles)]), [0, 0]])
    return _disguised(rng, X, rng.choice([-1, 1]) * np.repeat([1, -1], [8, 1]))
