"""Lists, loops and the math module."""

import math


def score(w, x):
    return sum(w[j] * x[j] for j in range(len(w)))


def probability(z):
    return 1 / (1 + math.exp(-z)) if z >= 0 else math.exp(z) / (1 + math.exp(z))


def sigmoid(z):
    return [probability(value) for value in z]


def predict_proba(w, X):
    return sigmoid([score(w, x) for x in X])


def predict(w, X):
    return [1 if score(w, x) >= 0 else 0 for x in X]


def nll(w, X, y):
    total = 0
    for x, label in zip(X, y, strict=True):
        z = score(w, x)
        total += max(z, 0) - label * z + math.log(1 + math.exp(-abs(z)))
    return total / len(X)


def nll_gradient(w, X, y):
    gradient = [0] * len(w)
    for i, p in enumerate(predict_proba(w, X)):
        for j in range(len(w)):
            gradient[j] += (p - y[i]) * X[i][j] / len(X)
    return gradient


def fit(X, y, learning_rate, steps, lam=0.0):
    w = [0] * len(X[0])
    for _ in range(steps):
        gradient = nll_gradient(w, X, y)
        w = [w[j] - learning_rate * (gradient[j] + 2 * lam * w[j]) for j in range(len(w))]
    return w
