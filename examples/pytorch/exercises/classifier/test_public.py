import math

import torch
from torch import nn

from grader.checks import assert_close, assert_equal, expect


def test_layers(student):
    """The network is a module with two linear layers of the right sizes."""
    model = student.Classifier(4, 8, 3)
    expect(isinstance(model, nn.Module), "Classifier should inherit from nn.Module.")
    assert_equal(tuple(model.hidden.weight.shape), (8, 4), what="the hidden weights' shape")
    assert_equal(tuple(model(torch.ones(5, 4)).shape), (5, 3), what="the output's shape")


def test_batch_sizes(student):
    """Ten examples make batches of 4, 4 and 2."""
    loader = student.make_loader(torch.ones(10, 2), torch.arange(10), 4)
    assert_equal([len(y) for x, y in loader], [4, 4, 2], what="the batch sizes")


def test_one_step(student):
    """One step from zero weights."""
    model = nn.Linear(1, 2, bias=False)
    nn.init.zeros_(model.weight)
    optimizer = torch.optim.SGD(model.parameters(), lr=1.0)
    loss = student.training_step(model, optimizer, torch.ones(1, 1), torch.tensor([0]))
    assert_close(loss, math.log(2), what="the loss")
    assert_close(model.weight, [[0.5], [-0.5]], what="the weights")
