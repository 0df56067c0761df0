"""Lists and loops, with no NumPy."""

import math
from operator import mul


def neuron(w, b, x):
    return 1 / (1 + math.exp(-sum(map(mul, w, x)) - b))


def init_params(sizes, rng):
    return [
        [[[rng.random() * 9 - 4.5 for _ in range(sizes[at])] for _ in range(width)], [0] * width]
        for at, width in enumerate(sizes[1:])
    ]


def forward(params, x):
    layers = [list(x)]
    for W, b in params:
        layers.append([neuron(w, bias, layers[-1]) for w, bias in zip(W, b, strict=True)])
    return layers


def cost(output, target):
    return 0.5 * math.dist(output, target) ** 2


def deltas(params, layers, target):
    found = [[(a - t) * a * (1 - a) for a, t in zip(layers[-1], target, strict=True)]]
    for at in range(len(params) - 1, 0, -1):
        columns = zip(layers[at], zip(*params[at][0], strict=True), strict=True)
        found.insert(0, [a * (1 - a) * sum(map(mul, column, found[0])) for a, column in columns])
    return found


def backprop(params, x, target):
    layers = forward(params, x)
    return tuple(
        ([[d * a for a in layers[at]] for d in delta], delta)
        for at, delta in enumerate(deltas(params, layers, target))
    )


def train(params, X, targets, learning_rate, epochs):
    params = [(W.tolist(), b.tolist()) for W, b in params]
    for x, target in list(zip(X.tolist(), targets.tolist(), strict=True)) * epochs:
        layers = forward(params, x)
        for at, delta in enumerate(deltas(params, layers, target)):
            W, b = params[at]
            for j, d in enumerate(delta):
                step = learning_rate * d
                W[j] = [w - step * a for w, a in zip(W[j], layers[at], strict=True)]
                b[j] -= step
    return params


def predict(params, X):
    outputs = [forward(params, x)[-1] for x in X]
    return [row.index(max(row)) for row in outputs]
