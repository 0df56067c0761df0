"""Describes each image by the small patterns in it, then fits a linear model to that.

The patterns are whitened patches, picked at random from the training images.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

PATCH, STRIDE, PATTERNS = 6, 2, 128
BATCH = 25
THRESHOLD = 0.25
"""A pattern counts only as far as its response exceeds this."""
WEIGHT_DECAY = 0.5


def classify(X_train: np.ndarray, y_train: np.ndarray, X_test: np.ndarray) -> np.ndarray:
    """One label for each test image."""
    filters = _filters(X_train, np.random.default_rng(0))
    train, test = _features(X_train, filters), _features(X_test, filters)
    mean, deviation = train.mean(axis=0), train.std(axis=0) + 0.1
    weights = _ridge((train - mean) / deviation, y_train)
    return ((test - mean) / deviation @ weights).argmax(axis=1)


def _patches(X: np.ndarray) -> np.ndarray:
    """Every patch as a row, with its brightness removed and its contrast evened out."""
    windows = sliding_window_view(X.reshape(-1, 3, 32, 32), (PATCH, PATCH), axis=(2, 3))
    windows = windows[:, :, ::STRIDE, ::STRIDE].transpose(0, 2, 3, 1, 4, 5)
    patches = windows.reshape(-1, 3 * PATCH**2).astype(np.float32)
    patches -= patches.mean(axis=1, keepdims=True)
    variances = np.einsum("pd,pd->p", patches, patches) / patches.shape[1]
    return patches / np.sqrt(variances + 10)[:, None]


def _filters(X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One column for each pattern. Whitening keeps smooth shading from drowning out the edges."""
    patches = _patches(rng.choice(X, 200))
    variances, axes = np.linalg.eigh(np.cov(patches.T))
    whiten = axes / np.sqrt(variances + 0.1) @ axes.T
    patterns = rng.choice(patches, PATTERNS) @ whiten
    patterns /= np.linalg.norm(patterns, axis=1, keepdims=True) + 1e-6
    return (whiten @ patterns.T).astype(np.float32)


def _features(X: np.ndarray, filters: np.ndarray) -> np.ndarray:
    """How strongly each pattern, and its negative, occurs in each quarter of each image."""
    half = ((32 - PATCH) // STRIDE + 1) // 2
    quarters = np.kron(np.eye(2), np.ones(half))
    pool = np.kron(quarters, quarters).astype(np.float32)
    batches = []
    for start in range(0, len(X), BATCH):
        responses = (_patches(X[start : start + BATCH]) @ filters).reshape(
            -1, 4 * half**2, PATTERNS
        )
        pooled = [pool @ np.maximum(sign * responses - THRESHOLD, 0) for sign in (1, -1)]
        batches.append(np.hstack(pooled).reshape(len(responses), -1))
    return np.sqrt(np.concatenate(batches))


def _ridge(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Least squares with weight decay, against one column of targets for each class."""
    targets = np.eye(y.max() + 1, dtype=np.float32)[y]
    return np.linalg.solve(X.T @ X + len(X) * WEIGHT_DECAY * np.eye(X.shape[1]), X.T @ targets)
