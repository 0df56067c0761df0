"""A fully connected neural network. The lesson explains the ideas.

Every layer, the last one too, ends in the sigmoid. `params` is a list with one `(W, b)` for each
layer, first layer first: `W` has shape (outputs, inputs) and `b` has shape (outputs,). There may be
any number of layers, from one up. Examples and targets may hold integers.
Leave every argument unchanged, also the arrays inside `params`.
"""

import numpy as np

Params = list[tuple[np.ndarray, np.ndarray]]


def neuron(w: np.ndarray, b: float, x: np.ndarray) -> float:
    """Return sigmoid(w·x + b), a single number. `w` and `x` have shape (d,)."""
    raise NotImplementedError


def init_params(sizes: list[int], rng: np.random.Generator) -> Params:
    """Return starting params for layers of these widths; `sizes[0]` is the number of inputs.

    Draw the weights with `rng`, so that the neurons of a layer differ from each other. Any biases
    will do, zeros too. Every weight and bias must be below 5 in size.
    """
    raise NotImplementedError


def forward(params: Params, x: np.ndarray) -> list[np.ndarray]:
    """Return the activations for one example: x itself, then each layer's output, all 1-D."""
    raise NotImplementedError


def cost(output: np.ndarray, target: np.ndarray) -> float:
    """Return ½‖target − output‖² for one example."""
    raise NotImplementedError


def backprop(params: Params, x: np.ndarray, target: np.ndarray) -> Params:
    """Return the gradient of one example's cost: a list of `(dW, db)`.

    It has the order and the shapes of `params`.
    """
    raise NotImplementedError


def train(
    params: Params, X: np.ndarray, targets: np.ndarray, learning_rate: float, epochs: int
) -> Params:
    """Return new params after exactly `epochs` passes over the examples, starting from `params`.

    `X` has shape (n, inputs) and `targets` has shape (n, outputs). Take the rows in order. After
    each, move every weight and bias against that example's gradient, times `learning_rate`.
    """
    raise NotImplementedError


def predict(params: Params, X: np.ndarray) -> np.ndarray:
    """Return, for each row of X, the index of the network's largest output: shape (n,)."""
    raise NotImplementedError
