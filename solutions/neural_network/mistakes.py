from itertools import pairwise

import neural_network as reference
import numpy as np

from grader.checks import mistake


def _logistic(z):
    return 1 / (1 + np.exp(-z))


def _slope(a):
    return a * (1 - a)


def _activations(params, x, layer):
    activations = [x]
    for W, b in params:
        activations.append(layer(W, b, activations[-1]))
    return activations


def _backwards(params, a, delta, earlier=lambda W, delta, a: W.T @ delta * _slope(a)):
    """Gradients from the last layer's delta, and a rule that takes a delta one layer back."""
    gradients = []
    for at in reversed(range(len(params))):
        gradients.insert(0, (np.outer(delta, a[at]), delta))
        if at:
            delta = earlier(params[at][0], delta, a[at])
    return gradients


def _last_delta(a, target):
    return (a[-1] - target) * _slope(a[-1])


def _moved(params, gradients, rate, bias_rate=None):
    bias_rate = rate if bias_rate is None else bias_rate
    pairs = zip(params, gradients, strict=True)
    return [(W - rate * dW, b - bias_rate * db) for (W, b), (dW, db) in pairs]


def _descend(params, X, targets, rate, epochs, bias_rate=None):
    for _ in range(epochs):
        for x, target in zip(X, targets, strict=True):
            params = _moved(params, reference.backprop(params, x, target), rate, bias_rate)
    return params


def _batch(params, X, targets, rate, epochs):
    for _ in range(epochs):
        for gradients in [reference.backprop(params, *row) for row in zip(X, targets, strict=True)]:
            params = _moved(params, gradients, rate)
    return params


@mistake("_sigmoid")
def sigmoid_mirrored(z):
    """Your sigmoid falls where it should rise: a large input must give nearly 1. Look at the sign
    in the exponent."""
    return 1 / (1 + np.exp(z))


@mistake("_sigmoid")
def other_activation(z):
    """This is what tanh or ReLU gives. Both are common, but every neuron here uses the sigmoid."""
    return np.tanh(z)


@mistake("forward", same_as="other_activation")
def relu_in_hidden_layers(params, x):
    a = _activations(params[:-1], x, lambda W, b, a: np.maximum(W @ a + b, 0))
    return [*a, _logistic(params[-1][0] @ a[-1] + params[-1][1])]


@mistake("neuron")
def no_sigmoid(w, b, x):
    """This is the weighted sum itself. A neuron passes it through the sigmoid; without that, a
    stack of layers is no more than one linear map."""
    return w @ x + b


@mistake("forward", same_as="no_sigmoid")
def linear_layers(params, x):
    return _activations(params, x, lambda W, b, a: W @ a + b)


@mistake("neuron")
def step_function(w, b, x):
    """This is a perceptron's step, 0 or 1. It has no slope to follow, which is why these neurons
    use the sigmoid."""
    return float(w @ x + b >= 0)


@mistake("neuron")
def bias_left_out(w, b, x):
    """The bias is never added. Without it, a neuron answers ½ at the origin whatever it learns."""
    return _logistic(w @ x)


@mistake("forward", same_as="bias_left_out")
def layers_without_bias(params, x):
    return _activations(params, x, lambda W, b, a: _logistic(W @ a))


@mistake("predict", same_as="bias_left_out")
def predicted_without_bias(params, X):
    return reference.predict([(W, 0 * b) for W, b in params], X)


@mistake("neuron")
def bias_subtracted(w, b, x):
    """You subtract the bias, as the SVM does. A neuron adds it."""
    return _logistic(w @ x - b)


@mistake("forward", same_as="bias_subtracted")
def layers_subtract_bias(params, x):
    return _activations(params, x, lambda W, b, a: _logistic(W @ a - b))


@mistake("neuron")
def bias_outside(w, b, x):
    """You add the bias after the sigmoid. It is part of the sum that goes in."""
    return _logistic(w @ x) + b


@mistake("forward", same_as="bias_outside")
def layers_add_bias_outside(params, x):
    return _activations(params, x, lambda W, b, a: _logistic(W @ a) + b)


@mistake("init_params")
def symmetric_start(sizes, rng):
    """Neurons that start with the same weights get the same updates, and stay copies of each
    other for ever. Draw a separate random number for every weight."""
    return [(np.zeros((m, n)), np.zeros(m)) for n, m in pairwise(sizes)]


@mistake("init_params", same_as="symmetric_start")
def one_draw_a_layer(sizes, rng):
    return [(np.full((m, n), rng.uniform()), np.zeros(m)) for n, m in pairwise(sizes)]


@mistake("init_params", same_as="symmetric_start")
def one_row_repeated(sizes, rng):
    return [(np.tile(rng.uniform(size=n), (m, 1)), np.zeros(m)) for n, m in pairwise(sizes)]


@mistake("init_params")
def weights_transposed(sizes, rng):
    """Your `W` is (inputs, outputs). Here each row holds one neuron's weights, so it is the other
    way round."""
    return [(rng.uniform(-1, 1, (n, m)), np.zeros(m)) for n, m in pairwise(sizes)]


@mistake("init_params")
def bias_shape(sizes, rng):
    """The biases have the wrong shape. A layer needs a flat array with one for each of its own
    neurons; a column would broadcast into a matrix without any error."""
    return [(rng.uniform(-1, 1, (m, n)), np.zeros((m, 1))) for n, m in pairwise(sizes)]


@mistake("init_params")
def layer_missing(sizes, rng):
    """You make one layer too few. Every two neighbours in `sizes` have weights between them."""
    return reference.init_params(sizes[:-1], rng)


@mistake("init_params")
def start_too_large(sizes, rng):
    """Some starting values are too large. They push the sigmoid into its flat ends, where the
    gradient is nearly zero and learning stalls."""
    return [(rng.normal(0, 10, (m, n)), np.zeros(m)) for n, m in pairwise(sizes)]


@mistake("init_params")
def rng_ignored(sizes, rng):
    """Your numbers do not come from the `rng` that you are given. With `np.random`, or a generator
    of your own, the caller can neither repeat a run nor vary it."""
    return reference.init_params(sizes, np.random.default_rng(0))


@mistake("forward")
def columns_as_neurons(params, x):
    """You read `W` as (inputs, outputs). Here each row holds one neuron's weights: write down the
    shapes in your product."""
    return _activations(params, x, lambda W, b, a: _logistic(a @ W + b))


@mistake("forward")
def input_missing(params, x):
    """Your list starts at the first layer's output. The input comes first: backpropagation needs
    it for the first layer's gradient."""
    return reference.forward(params, x)[1:]


@mistake("forward")
def only_the_output(params, x):
    """You return the last layer's output alone. Backpropagation needs every layer's, so collect
    them in a list."""
    return reference.forward(params, x)[-1]


@mistake("forward")
def linear_output(params, x):
    """Your last layer has no sigmoid. In this network every layer has one."""
    activations = reference.forward(params, x)
    return [*activations[:-1], params[-1][0] @ activations[-2] + params[-1][1]]


@mistake("forward")
def sums_as_activations(params, x):
    """Your list holds each layer's weighted sums. An activation is what comes out of the
    sigmoid."""
    before = reference.forward(params, x)[:-1]
    return [x, *(W @ a + b for (W, b), a in zip(params, before, strict=True))]


@mistake("cost")
def cost_without_half(output, target):
    """The ½ is missing. It is there to cancel the 2 that comes from differentiating the square."""
    return np.sum((target - output) ** 2)


@mistake("backprop", same_as="cost_without_half")
def gradient_doubled(params, x, target):
    return [(2 * dW, 2 * db) for dW, db in reference.backprop(params, x, target)]


@mistake("cost")
def mean_over_outputs(output, target):
    """You average over the outputs. A squared norm adds them up."""
    return np.mean((target - output) ** 2) / 2


@mistake("cost", same_as="mean_over_outputs")
def mean_squared_error(output, target):
    return np.mean((target - output) ** 2)


@mistake("backprop", same_as="mean_over_outputs")
def gradient_of_mean(params, x, target):
    a = reference.forward(params, x)
    return _backwards(params, a, _last_delta(a, target) / len(target))


@mistake("cost")
def norm_not_squared(output, target):
    """This is half of the distance. The cost takes half of its square."""
    return np.linalg.norm(target - output) / 2


@mistake("cost")
def square_of_sum(output, target):
    """You add the errors and then square, so errors of opposite sign cancel. Square each first."""
    return np.sum(target - output) ** 2 / 2


@mistake("cost")
def cost_not_summed(output, target):
    """This has one value for each output. The cost adds them up to a single number."""
    return (target - output) ** 2 / 2


@mistake("cost")
def cross_entropy(output, target):
    """This is the cross-entropy, which many networks use. This one has the squared error."""
    return -np.sum(target * np.log(output) + (1 - target) * np.log(1 - output))


@mistake("backprop")
def gradient_sign(params, x, target):
    """A sign is flipped. The gradient points uphill, so its error is output − target, and an
    update goes against it."""
    return [(-dW, -db) for dW, db in reference.backprop(params, x, target)]


@mistake("backprop")
def layers_reversed(params, x, target):
    """Your gradients are in the order in which you found them, the last layer first. Return them
    in the order of `params`."""
    return reference.backprop(params, x, target)[::-1]


@mistake("backprop")
def output_slope_missing(params, x, target):
    """Your last layer starts from output − target alone, which is right for cross-entropy. With
    the squared cost, the error still has to pass back through that layer's sigmoid."""
    a = reference.forward(params, x)
    return _backwards(params, a, a[-1] - target)


@mistake("backprop")
def hidden_slope_missing(params, x, target):
    """The last layer is right, but further back the sigmoid's slope is missing. The error passes
    through the weights and then through a sigmoid, in every layer."""
    a = reference.forward(params, x)
    return _backwards(params, a, _last_delta(a, target), lambda W, delta, a: W.T @ delta)


@mistake("backprop")
def error_sent_back_without_slope(params, x, target):
    """The last layer is right, but what you send back through `W` has not been multiplied by that
    layer's slope. Send back the layer's delta, the same one that gives its `db`."""
    a = reference.forward(params, x)
    error, gradients = a[-1] - target, []
    for at in reversed(range(len(params))):
        delta = error * _slope(a[at + 1])
        gradients.insert(0, (np.outer(delta, a[at]), delta))
        error = params[at][0].T @ error
    return gradients


@mistake("backprop")
def no_slopes(params, x, target):
    """This is the chain rule with every sigmoid left out. Each layer's error has to be multiplied
    by the slope of its sigmoid."""
    a = reference.forward(params, x)
    return _backwards(params, a, a[-1] - target, lambda W, delta, a: W.T @ delta)


@mistake("backprop")
def sigmoid_twice(params, x, target):
    """You take the sigmoid's slope at the activation, which has been through the sigmoid already.
    σ′(z) = σ(z)(1 − σ(z)), and the activation is σ(z)."""
    a = reference.forward(params, x)
    delta = (a[-1] - target) * _slope(_logistic(a[-1]))
    return _backwards(params, a, delta, lambda W, delta, a: W.T @ delta * _slope(_logistic(a)))


@mistake("backprop", same_as="sigmoid_twice")
def sigmoid_twice_in_hidden_layers(params, x, target):
    a = reference.forward(params, x)
    delta = _last_delta(a, target)
    return _backwards(params, a, delta, lambda W, delta, a: W.T @ delta * _slope(_logistic(a)))


@mistake("backprop")
def slope_of_tanh(params, x, target):
    """1 − a² is the slope of tanh. The sigmoid has a different one."""
    a = reference.forward(params, x)
    delta = (a[-1] - target) * (1 - a[-1] ** 2)
    return _backwards(params, a, delta, lambda W, delta, a: W.T @ delta * (1 - a**2))


@mistake("backprop")
def weights_not_transposed(params, x, target):
    """`W` takes a layer's inputs to its outputs. The error travels the other way, so it needs the
    transpose; with layers of one width, the shapes do not warn you."""
    a = reference.forward(params, x)
    return _backwards(params, a, _last_delta(a, target), lambda W, delta, a: W @ delta * _slope(a))


@mistake("backprop")
def outer_product_swapped(params, x, target):
    """Your `dW` is transposed. Like `W`, it has a row for each of the layer's neurons and a column
    for each of its inputs."""
    return [(dW.T, db) for dW, db in reference.backprop(params, x, target)]


@mistake("backprop")
def dot_for_outer_product(params, x, target):
    """`dW` needs every product of a delta and an activation, which `np.outer` gives. For flat
    arrays `.T` changes nothing, so `np.dot` adds the products up, or fails on their lengths."""
    gradients, a = reference.backprop(params, x, target), reference.forward(params, x)
    pairs = list(zip(gradients, a, strict=False))
    return [(np.dot(db, before.T), db) for (_, db), before in pairs[::-1]][::-1]


@mistake("backprop")
def gradients_in_two_lists(params, x, target):
    """You return all the `dW` in one list and all the `db` in another. Return one pair `(dW, db)`
    for each layer."""
    return tuple(map(list, zip(*reference.backprop(params, x, target), strict=True)))


@mistake("backprop", same_as="gradients_in_two_lists")
def biases_then_weights(params, x, target):
    return tuple(map(list, zip(*reference.backprop(params, x, target), strict=True)))[::-1]


@mistake("backprop")
def own_activation(params, x, target):
    """You multiply a layer's delta by that layer's own output. A weight acts on what comes in, so
    its gradient needs the activation one place earlier."""
    gradients, a = reference.backprop(params, x, target), reference.forward(params, x)
    return [(np.outer(db, own), db) for (_, db), own in zip(gradients, a[1:], strict=True)]


@mistake("backprop", same_as="biases_not_trained")
def bias_gradient_zero(params, x, target):
    return [(dW, 0 * db) for dW, db in reference.backprop(params, x, target)]


@mistake("backprop")
def bias_gradient_summed(params, x, target):
    """You add a layer's deltas into one number. Each neuron has its own bias, and so its own
    entry in `db`."""
    return [(dW, db.sum()) for dW, db in reference.backprop(params, x, target)]


@mistake("backprop")
def only_last_layer(params, x, target):
    """Only your last layer has a gradient. The error has to travel on, back to the first."""
    a = reference.forward(params, x)
    return _backwards(params, a, _last_delta(a, target), lambda W, delta, a: 0 * a)


@mistake("train", same_as="gradient_sign")
def gradient_ascent(params, X, targets, learning_rate, epochs):
    return _descend(params, X, targets, -learning_rate, epochs)


@mistake("train")
def one_update_an_epoch(params, X, targets, learning_rate, epochs):
    """You gather the gradients of all examples and update once. Here each example has its own
    update, and the next one sees the new weights."""
    return _batch(params, X, targets, learning_rate / len(X), epochs)


@mistake("train", same_as="one_update_an_epoch")
def summed_batch(params, X, targets, learning_rate, epochs):
    return _batch(params, X, targets, learning_rate, epochs)


@mistake("train")
def rate_divided_by_n(params, X, targets, learning_rate, epochs):
    """Your steps are divided by the number of examples. An update uses one example, so there is
    nothing to average."""
    return _descend(params, X, targets, learning_rate / len(X), epochs)


@mistake("train")
def rate_ignored(params, X, targets, learning_rate, epochs):
    """Some of your updates take the whole gradient. Scale each by `learning_rate`, for weights
    and biases alike."""
    return _descend(params, X, targets, 1, epochs)


@mistake("train", same_as="rate_ignored")
def bias_without_rate(params, X, targets, learning_rate, epochs):
    return _descend(params, X, targets, learning_rate, epochs, bias_rate=1)


@mistake("train")
def biases_not_trained(params, X, targets, learning_rate, epochs):
    """Your biases do not learn. A bias is like a weight whose input is always 1: it has a gradient,
    and it is updated by the same rule."""
    return _descend(params, X, targets, learning_rate, epochs, bias_rate=0)


@mistake("train")
def wrong_number_of_epochs(params, X, targets, learning_rate, epochs):
    """Your updates are right, but you do not make `epochs` passes. Look at the range of the outer
    loop, and at how far `return` is indented."""
    return _descend(params, X, targets, learning_rate, 1)


@mistake("train", same_as="wrong_number_of_epochs")
def one_epoch_short(params, X, targets, learning_rate, epochs):
    return _descend(params, X, targets, learning_rate, epochs - 1)


@mistake("train", same_as="wrong_number_of_epochs")
def one_epoch_more(params, X, targets, learning_rate, epochs):
    return _descend(params, X, targets, learning_rate, epochs + 1)


@mistake("train")
def loops_swapped(params, X, targets, learning_rate, epochs):
    """You repeat one example `epochs` times before moving on, so the network forgets the early
    ones. An epoch visits every example once."""
    return _descend(params, X.repeat(epochs, 0), targets.repeat(epochs, 0), learning_rate, 1)


@mistake("train")
def rows_out_of_order(params, X, targets, learning_rate, epochs):
    """You visit the rows in another order. Shuffling is common in practice, but here they go from
    first to last, so that the result can be repeated."""
    return _descend(params, X[::-1], targets[::-1], learning_rate, epochs)


@mistake("train")
def only_last_example(params, X, targets, learning_rate, epochs):
    """Only the last example of each epoch changes the weights. Is the update inside the loop over
    the examples?"""
    return _descend(params, X[-1:], targets[-1:], learning_rate, epochs)


@mistake("train")
def stale_gradients(params, X, targets, learning_rate, epochs):
    """All your gradients are taken at the starting params. Each has to be taken at the params
    that the update before it left."""
    return _batch(params, X, targets, learning_rate * epochs, 1)


@mistake("train")
def updated_on_the_way_back(params, X, targets, learning_rate, epochs):
    """You change a layer's weights before the error has passed back through them. Find the whole
    gradient first, and update afterwards."""
    for _ in range(epochs):
        for x, target in zip(X, targets, strict=True):
            a = reference.forward(params, x)
            gradients = _backwards(
                params,
                a,
                _last_delta(a, target),
                lambda W, delta, a: (W - learning_rate * np.outer(delta, a)).T @ delta * _slope(a),
            )
            params = _moved(params, gradients, learning_rate)
    return params


@mistake("train")
def trained_in_place(params, X, targets, learning_rate, epochs):
    """The result is right, but the caller's `params` changed too. `W -= ...` writes into the
    original array, and copying the list does not copy the arrays inside it."""
    for _ in range(epochs):
        for x, target in zip(X, targets, strict=True):
            for (W, b), (dW, db) in zip(params, reference.backprop(params, x, target), strict=True):
                W -= learning_rate * dW
                b -= learning_rate * db
    return params


@mistake("predict")
def outputs_not_indices(params, X):
    """You return outputs of the network. A prediction is the position of the largest one."""
    return np.array([reference.forward(params, x)[-1] for x in X])


@mistake("predict", same_as="outputs_not_indices")
def largest_output(params, X):
    return np.array([reference.forward(params, x)[-1].max() for x in X])


@mistake("predict")
def argmax_over_rows(params, X):
    """This finds the best row for each output. You need the best output for each row: look at
    `axis`."""
    return np.argmax([reference.forward(params, x)[-1] for x in X], axis=0)


@mistake("predict")
def smallest_output(params, X):
    """You pick each row's smallest output. The network votes with its largest."""
    return np.argmin([reference.forward(params, x)[-1] for x in X], axis=1)


@mistake("predict")
def outputs_rounded(params, X):
    """You round the outputs to 0 or 1 before choosing. All of them may be below ½, or several
    above it: compare them as they are."""
    return np.argmax([reference.forward(params, x)[-1] > 0.5 for x in X], axis=1)
