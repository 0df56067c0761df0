import numpy as np


def fit(layer, x, y, step, steps):
    """Lower a dense layer's mean squared error. `step` must update the weights in place."""
    velocity = np.zeros_like(layer.weights)
    for _ in range(steps):
        gradient = 2 * x.T @ (layer(x) - y) / len(x)
        step(layer.weights, velocity, gradient, 0.1, 0.5)
