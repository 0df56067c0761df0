"""A fully connected sigmoid network, trained by backpropagation."""

from itertools import pairwise

import numpy as np

Params = list[tuple[np.ndarray, np.ndarray]]


def _sigmoid(z: np.ndarray) -> np.ndarray:
    """1/(1 + exp(−z)), in a form that cannot overflow."""
    return 0.5 + 0.5 * np.tanh(0.5 * z)


def neuron(w: np.ndarray, b: float, x: np.ndarray) -> float:
    """One neuron's output."""
    return float(_sigmoid(np.dot(w, x) + b))


def init_params(sizes: list[int], rng: np.random.Generator) -> Params:
    """Zero biases, and weights that are smaller where a neuron adds up more inputs."""
    return [
        (rng.uniform(-2, 2, (outputs, inputs)) / np.sqrt(inputs), np.zeros(outputs))
        for inputs, outputs in pairwise(sizes)
    ]


def forward(params: Params, x: np.ndarray) -> list[np.ndarray]:
    """The input, then each layer's output."""
    activations = [np.asarray(x)]
    for W, b in params:
        activations.append(_sigmoid(np.dot(W, activations[-1]) + b))
    return activations


def cost(output: np.ndarray, target: np.ndarray) -> float:
    """Half of the squared distance."""
    return float(np.sum((target - output) ** 2) / 2)


def backprop(params: Params, x: np.ndarray, target: np.ndarray) -> Params:
    """The chain rule, from the last layer to the first."""
    activations = forward(params, x)
    error = activations[-1] - target
    gradients = []
    for (W, _), (before, after) in zip(params[::-1], [*pairwise(activations)][::-1], strict=True):
        delta = error * after * (1 - after)
        gradients.append((np.outer(delta, before), delta))
        error = delta @ W
    return gradients[::-1]


def train(
    params: Params, X: np.ndarray, targets: np.ndarray, learning_rate: float, epochs: int
) -> Params:
    """Gradient descent, one example at a time."""
    for _ in range(epochs):
        for x, target in zip(X, targets, strict=True):
            params = [
                (W - learning_rate * dW, b - learning_rate * db)
                for (W, b), (dW, db) in zip(params, backprop(params, x, target), strict=True)
            ]
    return params


def predict(params: Params, X: np.ndarray) -> np.ndarray:
    """The index of each row's largest output."""
    return np.array([forward(params, x)[-1].argmax() for x in X])
