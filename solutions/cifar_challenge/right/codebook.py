"""A k-means codebook of patches, and softmax regression. It needs thousands of images."""

import numpy as np

WORDS = 100
CORNERS = np.arange(0, 27, 3)
PLACES = np.array(
    [
        np.arange(3072).reshape(3, 32, 32)[:, top : top + 6, left : left + 6].ravel()
        for top in CORNERS
        for left in CORNERS
    ]
)


def patches(X):
    P = X[:, PLACES].reshape(-1, 108).astype(np.float32)
    P -= P.mean(axis=1, keepdims=True)
    return P / np.sqrt((P * P).mean(axis=1, keepdims=True) + 10)


def classify(X_train, y_train, X_test):
    rng = np.random.default_rng(1)
    sample = rng.permutation(patches(X_train[rng.choice(3000, 300, replace=False)]))
    variances, axes = np.linalg.eigh(sample.T @ sample / len(sample))
    whiten = axes / np.sqrt(variances + 0.1)
    sample = sample @ whiten
    words = sample[:WORDS]
    for _ in range(5):
        nearest = (sample @ words.T).argmax(axis=1)
        words = words + np.eye(WORDS, dtype=np.float32)[nearest].T @ sample
        words /= np.linalg.norm(words, axis=1, keepdims=True) + 1e-6

    def describe(X):
        found = np.maximum(patches(X) @ (whiten @ words.T) - 0.5, 0)
        return np.sqrt(found.reshape(-1, 3, 3, 3, 3, WORDS).sum(axis=(2, 4))).reshape(len(X), -1)

    rows = np.vstack([describe(X) for X in np.array_split(np.vstack([X_train, X_test]), 100)])
    rows = (rows - rows.mean(axis=0)) / (rows.std(axis=0) + 1e-3)
    train, targets = rows[: len(X_train)], np.eye(10, dtype=np.float32)[y_train]
    W = velocity = np.zeros((rows.shape[1], 10), np.float32)
    for _ in range(80):
        scores = train @ W
        p = np.exp(scores - scores.max(axis=1, keepdims=True))
        gradient = train.T @ (p / p.sum(axis=1, keepdims=True) - targets) / len(train) + 0.05 * W
        velocity = 0.9 * velocity - 0.03 * gradient
        W = W + velocity
    return (rows[len(X_train) :] @ W).argmax(axis=1).astype(np.uint8)
