"""Lists and loops, and SMO with a random partner for each point that breaks a condition."""

import math
import random


def dot(a, b):
    return sum(p * q for p, q in zip(a, b, strict=True))


def predict(w, b, X):
    return [1 if dot(w, x) - b >= 0 else -1 for x in X]


def margin(w):
    return 1 / math.hypot(*w)


def hinge_loss(w, b, X, y):
    return [max(0, 1 - label * (dot(w, x) - b)) for x, label in zip(X, y, strict=True)]


def objective(w, b, X, y, lam):
    return dot(w, w) + lam * sum(hinge_loss(w, b, X, y))


def smo(K, y, C=1e6):
    y, n, chance = [int(label) for label in y], len(y), random.Random(0)
    alpha, sums, b, quiet = [0.0] * n, [0.0] * n, 0.0, 0
    for _ in range(5000):
        quiet += 1
        for i in range(n):
            miss = y[i] * (sums[i] - b) - 1
            if not ((miss < -1e-3 and alpha[i] < C) or (miss > 1e-3 and alpha[i] > 0)):
                continue
            j = (i + chance.randrange(1, n)) % n
            if y[i] == y[j]:
                low, high = max(0, alpha[i] + alpha[j] - C), min(C, alpha[i] + alpha[j])
            else:
                low, high = max(0, alpha[j] - alpha[i]), min(C, C + alpha[j] - alpha[i])
            curvature = K[i][i] + K[j][j] - 2 * K[i][j]
            wanted = alpha[j] + y[j] * (sums[i] - y[i] - sums[j] + y[j]) / curvature
            moved = y[j] * (min(high, max(low, wanted)) - alpha[j])
            if abs(moved) < 1e-6:
                continue
            alpha[i] -= y[i] * moved
            alpha[j] += y[j] * moved
            sums = [s + moved * (q - p) for s, p, q in zip(sums, K[i], K[j], strict=True)]
            free = [k for k in (i, j) if 1e-9 < alpha[k] < C - 1e-9] or [i, j]
            b, quiet = sum(sums[k] - y[k] for k in free) / len(free), 0
        if quiet > 150:
            break
    return alpha, b


def fit_linear(X, y, C):
    rows = X.tolist()
    alpha, b = smo([[dot(p, q) for q in rows] for p in rows], y, C)
    return [dot(alpha, column * y) for column in X.T], b


def fit_soft_margin(X, y, lam):
    w, _ = fit_linear(X, y, lam / 2)
    corners = [dot(w, x) - label for x, label in zip(X, y, strict=True)]
    return [w, min(corners, key=lambda b: objective(w, b, X, y, lam))]


def solve_dual(K, y):
    return smo(K.tolist(), y)[0]


def fit_hard_margin(X, y):
    return fit_linear(X, y, 1e6)


def support_vectors(w, b, X, y, tol=1e-2):
    return [i for i, x in enumerate(X) if y[i] * (dot(w, x) - b) <= 1 + tol]


def rbf_kernel(A, B, gamma):
    others = B.tolist()
    return [[math.exp(-gamma * math.dist(a, b) ** 2) for b in others] for a in A.tolist()]


def kernel_classify(X_train, y_train, X, gamma):
    alpha, b = smo(rbf_kernel(X_train, X_train, gamma), y_train)
    return predict((alpha * y_train).tolist(), b, rbf_kernel(X, X_train, gamma))
