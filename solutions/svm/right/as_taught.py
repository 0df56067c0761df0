"""The lesson's two recipes, step for step: subgradient descent, and SMO on the steepest pair."""

import numpy as np


def predict(w, b, X):
    return np.where(X.dot(w) >= b, 1, -1)


def margin(w):
    return 1 / np.sqrt(w @ w)


def hinge_loss(w, b, X, y):
    return np.maximum(1 - y * (X @ w - b), 0)


def objective(w, b, X, y, lam):
    return lam * np.sum(hinge_loss(w, b, X, y)) + w @ w


def fit_soft_margin(X, y, lam):
    w, b = np.zeros(X.shape[1]), 0.0
    best, least = (w, b), objective(w, b, X, y, lam)
    for t in range(1, 10_001):
        short = hinge_loss(w, b, X, y) > 0
        dw, db = 2 * w - lam * y[short] @ X[short], lam * y[short].sum()
        length = np.sqrt(dw @ dw + db**2)
        if length == 0:
            break
        rate = 1 / (length * np.sqrt(t))
        w, b = w - rate * dw, b - rate * db
        if (value := objective(w, b, X, y, lam)) < least:
            best, least = (w, b), value
    return best


def solve_dual(K, y):
    lower, upper = np.where(y == 1, 0, -np.inf), np.where(y == 1, np.inf, 0)
    beta = np.zeros(len(y))
    for _ in range(100_000):
        g = y - K @ beta
        i = np.where(beta < upper, g, -np.inf).argmax()
        j = np.where(beta > lower, g, np.inf).argmin()
        if g[i] - g[j] < 0.001:
            break
        q = max(K[i, i] + K[j, j] - 2 * K[i, j], 1e-12)
        t = min((g[i] - g[j]) / q, upper[i] - beta[i], beta[j] - lower[j])
        beta[i] += t
        beta[j] -= t
    return beta * y


def fit_hard_margin(X, y):
    alpha = solve_dual(X @ X.T, y)
    w, s = (alpha * y) @ X, alpha.argmax()
    return w, w @ X[s] - y[s]


def support_vectors(w, b, X, y, tol=1e-2):
    return np.where(y * (X @ w - b) <= 1 + tol)[0]


def rbf_kernel(A, B, gamma):
    return np.exp(-gamma * np.array([((B - a) ** 2).sum(axis=1) for a in A]))


def kernel_classify(X_train, y_train, X, gamma):
    K = rbf_kernel(X_train, X_train, gamma)
    alpha = solve_dual(K, y_train)
    beta, s = alpha * y_train, alpha.argmax()
    return predict(beta, K[s] @ beta - y_train[s], rbf_kernel(X, X_train, gamma))
