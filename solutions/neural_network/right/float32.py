"""Single precision, tiny starting weights, and updates in place on a copy."""

import numpy as np


def single(params):
    return [(np.array(W, np.float32), np.array(b, np.float32)) for W, b in params]


def neuron(w, b, x):
    return 1 / (1 + np.exp(-(np.float32(w) @ np.float32(x) + np.float32(b))))


def init_params(sizes, rng):
    shapes = zip(sizes[1:], sizes, strict=False)
    return single((1e-3 * rng.standard_normal(shape), np.full(shape[0], 0.1)) for shape in shapes)


def forward(params, x):
    if not params:
        return (np.float32(x),)
    return (np.float32(x), *forward(params[1:], neuron(*params[0], x)))


def cost(output, target):
    error = np.float32(output) - np.float32(target)
    return error.dot(error) / 2


def backprop(params, x, target):
    a = forward(params, x)
    gradients, error = [None] * len(params), a[-1] - np.float32(target)
    for at in range(len(params) - 1, -1, -1):
        delta = error * (a[at + 1] - a[at + 1] ** 2)
        gradients[at] = [delta[:, None] * a[at], delta]
        error = delta @ np.float32(params[at][0])
    return gradients


def train(params, X, targets, learning_rate, epochs):
    params = single(params)
    for step in range(epochs * len(X)):
        gradients = backprop(params, X[step % len(X)], targets[step % len(X)])
        for (W, b), (dW, db) in zip(params, gradients, strict=True):
            W -= learning_rate * dW
            b -= learning_rate * db
    return params


def predict(params, X):
    for W, b in params:
        X = neuron(X, b, W.T)
    return X.argmax(axis=1).astype(np.uint8)
