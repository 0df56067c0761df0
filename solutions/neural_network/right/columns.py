"""Column vectors, slopes from the weighted sums, and normal starting weights and biases."""

import numpy as np


def sigmoid(z):
    return np.exp(-np.logaddexp(0, -z))


def neuron(w, b, x):
    return np.array(sigmoid(np.sum(w * x) + b))


def init_params(sizes, rng):
    biases = [rng.normal(size=width).clip(-4, 4) for width in sizes[1:]]
    return [(rng.normal(size=(sizes[at], len(b))).clip(-4, 4).T, b) for at, b in enumerate(biases)]


def run(params, columns):
    sums, activations = [], [columns]
    for W, b in params:
        sums.append(W @ activations[-1] + b[:, None])
        activations.append(sigmoid(sums[-1]))
    return sums, activations


def forward(params, x):
    return [a.ravel() for a in run(params, x[:, None])[1]]


def cost(output, target):
    return np.linalg.norm(target - output) ** 2 * 0.5


def backprop(params, x, target):
    sums, activations = run(params, x[:, None])
    error, gradients = activations.pop() - target[:, None], []
    for W, _ in reversed(params):
        z = sums.pop()
        delta = error * sigmoid(z) * sigmoid(-z)
        gradients = [(delta @ activations.pop().T, delta[:, 0]), *gradients]
        error = W.T @ delta
    return gradients


def train(params, X, targets, learning_rate, epochs):
    params = list(params)
    for _ in range(epochs):
        for row in range(len(X)):
            for at, (dW, db) in enumerate(backprop(params, X[row], targets[row])):
                params[at] = params[at][0] - learning_rate * dW, params[at][1] - learning_rate * db
    return tuple(params)


def predict(params, X):
    # The sigmoid rises, so the largest sum gives the largest output.
    return run(params, X.T)[0][-1].argmax(axis=0)
