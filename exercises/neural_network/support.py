"""Shared by this exercise's checks."""

import numpy as np

from grader.checks import as_array, as_parts, assert_close, expect, is_close, suspect

XOR = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
XOR_LABELS = np.array([0, 1, 1, 0])
XOR_TARGETS = np.array([[1, 0], [0, 1], [0, 1], [1, 0]])


def xor_start():
    """Starting weights from which XOR is learnt quickly."""
    return [
        (np.array([[2.0, 1.5], [-1.5, -2.0], [1.0, -1.0]]), np.array([-0.5, 2.5, 0.0])),
        (np.array([[-0.5, -1.0, 0.25], [1.0, 0.5, -0.25]]), np.array([0.5, -0.5])),
    ]


def xor_labels(params, X):
    """What a network of that shape says, so that `train` is judged without `predict`."""
    (W, b), (V, c) = params
    return ((1 + np.tanh((X @ W.T + b) / 2)) @ (V[1] - V[0]) > 2 * (c[0] - c[1])).astype(int)


def layers_of(returned, count):
    layers = as_parts(returned, count, what="the list of layers")
    return [as_parts(layer, 2, what=f"layer {at}") for at, layer in enumerate(layers)]


def read_layers(returned, like):
    """Params in any container, as arrays with the shapes of `like`."""
    return [
        (
            as_array(W, like[at][0].shape, what=f"`W` of layer {at}"),
            as_array(b, like[at][1].shape, what=f"`b` of layer {at}"),
        )
        for at, (W, b) in enumerate(layers_of(returned, len(like)))
    ]


def assert_layers(returned, expected, names=("W", "b"), atol=1e-5):
    """The last layer first, since backpropagation carries its errors to the others."""
    layers = layers_of(returned, len(expected))
    for at in reversed(range(len(expected))):
        for name, yours, right in zip(names, layers[at], expected[at], strict=True):
            assert_close(yours, right, atol=atol, what=f"`{name}` of layer {at}")


def assert_activations(returned, expected):
    for at, yours in enumerate(as_parts(returned, len(expected), what="the list of activations")):
        assert_close(yours, expected[at], atol=1e-6, what=f"activation {at}")


def read_start(returned, sizes):
    """What `init_params` returned, as arrays, if it fits these sizes."""
    if isinstance(returned, list | tuple) and len(returned) == len(sizes) - 2:
        suspect("layer_missing")
    params = []
    for at, (W, b) in enumerate(layers_of(returned, len(sizes) - 1)):
        inputs, outputs = sizes[at : at + 2]
        W, b = as_array(W, what=f"`W` of layer {at}"), as_array(b, what=f"`b` of layer {at}")
        if W.shape == (inputs, outputs) != (outputs, inputs):
            suspect("weights_transposed")
        W = as_array(W, (outputs, inputs), what=f"`W` of layer {at}")
        if b.shape in ((outputs, 1), (1, outputs), (inputs,), ()) and b.shape != (outputs,):
            suspect("bias_shape")
        params.append((W, as_array(b, (outputs,), what=f"`b` of layer {at}")))
    return params


def assert_good_start(params):
    for at, (W, b) in enumerate(params):
        alike = W.size > 1 and not np.ptp(W, axis=0 if len(W) > 1 else 1).any()
        _require(not alike, "symmetric_start", f"The weights of layer {at} repeat each other.")
        largest = max(np.abs(W).max(), np.abs(b).max())
        message = f"Layer {at} holds a number of size {largest:.3g}, which is not below 5."
        _require(largest < 5, "start_too_large", message)


def assert_follows_rng(student, sizes, seed):
    first, again, other = (
        read_start(student.init_params(sizes, np.random.default_rng(one)), sizes)
        for one in (seed, seed, seed + 1)
    )
    assert_good_start(first)
    message = "Two generators with the same seed gave different params."
    _require(is_close(again, first), "rng_ignored", message)
    for (W, _), (other_W, _) in zip(first, other, strict=True):
        message = "Generators with different seeds gave the same weights."
        _require((other_W != W).any(), "rng_ignored", message)


def _require(condition, mistake, message):
    if not condition:
        suspect(mistake)
    expect(condition, message)
