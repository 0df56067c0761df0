from itertools import permutations

import numpy as np

from exercises.neural_network.support import (
    XOR,
    XOR_LABELS,
    XOR_TARGETS,
    assert_activations,
    assert_follows_rng,
    assert_good_start,
    assert_layers,
    read_layers,
    read_start,
    xor_labels,
    xor_start,
)
from grader import pictures
from grader.checks import (
    assert_accuracy,
    assert_close,
    assert_equal,
    is_close,
    points,
    show,
    suspect,
)

GRADIENT = ("dW", "db")


def example():
    """The README's network: two inputs, two hidden neurons and one output."""
    return [
        (np.array([[1.0, -1.0], [0.5, 0.5]]), np.array([1.0, -0.5])),
        (np.array([[2.0, -1.0]]), np.array([0.5])),
    ]


def deep():
    """Two inputs, hidden layers of three and two neurons, and three outputs."""
    return [
        (np.array([[1.0, -2.0], [0.5, 1.5], [-1.0, 0.5]]), np.array([0.5, -1.0, 0.25])),
        (np.array([[2.0, -1.0, -2.0], [-1.5, 3.0, -1.0]]), np.array([1.0, -0.5])),
        (np.array([[3.0, -1.0], [-2.0, 3.0], [-1.0, -2.0]]), np.array([-1.5, -0.5, 1.25])),
    ]


@points(0.25)
def test_neuron(student):
    """A neuron weighs its inputs, adds its bias and applies the sigmoid."""
    assert_close(student.neuron(np.array([2.0, -1.0]), 0.75, np.array([1.0, 1.5])), 0.7772999)


@points(0.25)
def test_init(student):
    """Starting params have the right shapes, and are small and not all alike."""
    for sizes in ([8, 6, 3], [30, 20, 10]):
        assert_good_start(read_start(student.init_params(sizes, np.random.default_rng(0)), sizes))


@points(0.25)
def test_init_follows_rng(student):
    """Starting weights come from the generator that is passed in."""
    assert_follows_rng(student, [7, 5, 4], seed=1)


@points(0.5)
def test_forward(student):
    """The activations of the worked example, the input first."""
    activations = student.forward(example(), np.array([1.0, 2.0]))
    assert_activations(activations, [[1, 2], [0.5, 0.7310586], [0.6832918]])


@points(0.25)
def test_cost(student):
    """The cost is half of the squared distance."""
    assert_close(student.cost(np.array([0.9, 0.2, 0.4]), np.array([0.0, 0.0, 1.0])), 0.605)


@points(0.5)
def test_backprop_example(student, reference):
    """The gradient of the worked example."""
    arguments = example(), np.array([1.0, 2.0]), np.array([1.0])
    assert_layers(student.backprop(*arguments), reference.backprop(*arguments), GRADIENT, 1e-6)


@points(0.75)
def test_backprop_deep(student, reference):
    """The gradient of a network with three layers and three outputs."""
    arguments = deep(), np.array([0.5, -1.0]), np.array([0.0, 1.0, 0.0])
    assert_layers(student.backprop(*arguments), reference.backprop(*arguments), GRADIENT, 1e-6)


@points(0.5)
def test_train_one_step(student, reference):
    """One example and one epoch make one update."""
    arguments = example(), np.array([[1.0, 2.0]]), np.array([[1.0]]), 0.5, 1
    assert_layers(student.train(*arguments), reference.train(*arguments))


@points(0.25)
def test_train_one_epoch(student, reference):
    """One epoch visits each of four rows once, from first to last."""
    X, targets = (
        np.array([[0.5, -1.0], [1.5, 1.0], [-2.0, 0.5], [1.0, 2.0]]),
        np.eye(3)[[1, 2, 0, 1]],
    )
    trained = student.train(deep(), X, targets, 0.8, 1)
    orders = map(list, permutations(range(4)))
    # A handout replays the reference's answers in order, so ask for all of them every time.
    expected, *others = (reference.train(deep(), X[at], targets[at], 0.8, 1) for at in orders)
    if not is_close(trained, expected) and any(is_close(trained, other) for other in others):
        suspect("rows_out_of_order")
    assert_layers(trained, expected)


@points(0.5)
def test_train_in_order(student, reference):
    """Three examples and three epochs make nine updates, in order."""
    X = np.array([[0.5, -1.0], [1.5, 1.0], [-2.0, 0.5]])
    arguments = deep(), X, np.eye(3)[[1, 2, 0]], 0.8, 3
    assert_layers(student.train(*arguments), reference.train(*arguments))


@points(0.5)
def test_predict(student, reference):
    """Each row gets the index of its largest output."""
    X = np.array([[2.0, -2.0], [1.0, 2.0], [-2.0, -0.5], [0.0, 0.0], [-3.0, 1.0], [2.0, 0.5]])
    assert_equal(student.predict(deep(), X), reference.predict(deep(), X))
    # The same outputs in another order, which no hidden layer follows.
    *hidden, (W, b) = deep()
    turned = [*hidden, (W[[1, 2, 0]], b[[1, 2, 0]])]
    assert_equal(student.predict(turned, X), reference.predict(turned, X))


@points(0.5)
def test_xor(student, reference):
    """Training learns XOR, which no straight line can."""
    lesson = xor_start(), XOR, XOR_TARGETS, 2.0, 150
    trained, right = student.train(*lesson), reference.train(*lesson)
    params = read_layers(trained, like=right)
    ticks = np.linspace(-0.25, 1.25, 24)
    grid = np.array([(x, y) for y in ticks for x in ticks])

    def panel(network):
        labels = xor_labels(network, grid).reshape(24, 24)
        return [
            pictures.regions(ticks, ticks, labels),
            pictures.points(XOR, XOR_LABELS),
            pictures.axis_labels("x₁", "x₂"),
        ]

    show("What the network has learnt", yours=panel(params), expected=panel(right))
    assert_accuracy(xor_labels(params, XOR), XOR_LABELS, 1.0)
