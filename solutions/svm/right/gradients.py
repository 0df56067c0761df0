"""Subgradient descent for the soft margin, and projected gradient ascent for the dual."""

import numpy as np


def predict(w, b, X):
    return 2.0 * (X.dot(w) >= b) - 1


def margin(w):
    return np.sum(w**2) ** -0.5


def hinge_loss(w, b, X, y):
    return (1 - y * (X.dot(w) - b)).clip(min=0)


def objective(w, b, X, y, lam):
    return np.linalg.norm(w) ** 2 + np.sum(lam * hinge_loss(w, b, X, y))


def fit_soft_margin(X, y, lam):
    w, b = np.zeros(X.shape[1]), 0.0
    for step in range(3000):
        pull = lam * y * (y * (X @ w - b) < 1)
        rate = 1 / (step + 10)
        w, b = w - rate * (2 * w - pull @ X), b - 3 * rate * pull.sum()
    return w, b


def project(alpha, y):
    """The nearest point with α ≥ 0 and Σαy = 0. The imbalance is piecewise linear in the shift."""
    corners = np.sort(alpha * y)
    imbalance = np.maximum(alpha - corners[:, None] * y, 0) @ y
    return np.maximum(alpha - np.interp(0, -imbalance, corners) * y, 0)


def solve_dual(K, y):
    Q = y * K * y[:, None]
    rate = 1 / np.linalg.eigvalsh(Q)[-1]
    alpha = ahead = np.zeros(len(y))
    for step in range(800):
        before, alpha = alpha, project(ahead + rate * (1 - Q @ ahead), y)
        ahead = alpha + step / (step + 3) * (alpha - before)
    return alpha


def fit_hard_margin(X, y):
    w = solve_dual(X @ X.T, y) * y @ X
    top, bottom = (X @ w)[y > 0].min(), (X @ w)[y < 0].max()
    return 2 * w / (top - bottom), (top + bottom) / (top - bottom)


def support_vectors(w, b, X, y, tol=1e-2):
    return np.arange(len(X), dtype=np.int16)[y * (X @ w - b) <= 1 + tol]


def rbf_kernel(A, B, gamma):
    return np.exp(gamma * (2 * A @ B.T - (A * A).sum(axis=1)[:, None] - (B * B).sum(axis=1)))


def kernel_classify(X_train, y_train, X, gamma):
    K = rbf_kernel(X_train, X_train, gamma)
    alpha = solve_dual(K, y_train)
    b = (K @ (alpha * y_train) - y_train)[alpha > 1e-6].mean()
    return predict(alpha * y_train, b, rbf_kernel(X, X_train, gamma))
