"""Histograms of edge directions, and kernel least squares. Returns a list."""

import numpy as np


def describe(X):
    images = X.reshape(-1, 3, 32, 32).astype(np.float32) / 255
    down, across = np.gradient(images.mean(axis=1), axis=(1, 2))
    direction = (np.arctan2(down, across) % np.pi * 9 / np.pi).astype(int) % 9
    cell = np.arange(32) // 8
    bins = (np.arange(len(X))[:, None, None] * 16 + cell[:, None] * 4 + cell) * 9 + direction
    edges = np.bincount(bins.ravel(), np.hypot(down, across).ravel(), len(X) * 144)
    edges = edges.reshape(len(X), 16, 9)
    edges = np.sqrt(edges / (edges.sum(axis=2, keepdims=True) + 1)).reshape(len(X), -1)
    colours = images.reshape(-1, 3, 4, 8, 4, 8).sum(axis=3).sum(axis=4).reshape(len(X), -1) / 64
    return np.hstack([edges, 0.5 * colours])


def with_mirrors(X):
    return np.vstack([X, X.reshape(-1, 32)[:, ::-1].reshape(X.shape)])


def classify(X_train, y_train, X_test):
    images = np.vstack([with_mirrors(X_train), X_test])
    rows = np.vstack([describe(part) for part in np.array_split(images, 50)]).astype(np.float32)
    train, test = rows[: -len(X_test)], rows[-len(X_test) :]
    centres, gamma = train[::5], 0.7 / train.var(axis=0).sum()

    def kernel(A):
        return np.exp(gamma * (2 * A @ centres.T - (A**2).sum(1)[:, None] - (centres**2).sum(1)))

    K = kernel(train).astype(float)
    targets = np.eye(10)[np.tile(y_train, 2)] - 0.1
    penalty = 0.3 * kernel(centres) + 1e-3 * np.eye(len(centres))
    return (kernel(test) @ np.linalg.solve(K.T @ K + penalty, K.T @ targets)).argmax(1).tolist()
