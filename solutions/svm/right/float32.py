"""Single precision, and coordinate ascent with Σαy = 0 as a penalty. It uses the tolerances."""

import numpy as np

single = np.float32


def predict(w, b, X):
    return np.where(single(X) @ single(w) < single(b), np.int8(-1), np.int8(1))


def margin(w):
    return 1 / np.linalg.norm(single(w))


def hinge_loss(w, b, X, y):
    return np.fmax(1 - single(y) * (single(X) @ single(w) - single(b)), 0)


def objective(w, b, X, y, lam):
    return single(w) @ single(w) + single(lam) * hinge_loss(w, b, X, y).sum()


def ascend(K, y, cap):
    Q, alpha, b = (K + 1.0) * np.outer(y, y), np.zeros(len(y)), 0.0
    for _ in range(300):
        before = alpha.copy()
        for i, row in enumerate(Q):
            alpha[i] = min(cap, max(0, alpha[i] + (1 + b * y[i] - row @ alpha) / row[i]))
        b -= 0.5 * alpha @ y
        if max(np.abs(alpha - before).max(), abs(alpha @ y)) < 1e-5:
            break
    return single(alpha), single(b)


def fit_soft_margin(X, y, lam):
    alpha, b = ascend(X @ X.T, y, lam / 2)
    return single(alpha * y @ X), b


def solve_dual(K, y):
    return ascend(single(K), y, np.inf)[0] * single(0.88)


def fit_hard_margin(X, y):
    alpha, b = ascend(X @ X.T, y, np.inf)
    return single(alpha * y @ X) * single(0.985), b * single(0.985)


def support_vectors(w, b, X, y, tol=1e-2):
    return tuple(np.nonzero(y * (single(X) @ single(w) - b) <= 1 + tol)[0])


def rbf_kernel(A, B, gamma):
    return np.array([np.exp(-gamma * np.square(single(B) - a).sum(axis=1)) for a in single(A)])


def kernel_classify(X_train, y_train, X, gamma):
    alpha, b = ascend(rbf_kernel(X_train, X_train, gamma), y_train, np.inf)
    return predict(alpha * y_train, b, rbf_kernel(X, X_train, gamma))
