import copy

import pytest
import torch
from torch import nn

from grader.checks import assert_close, assert_equal, expect, points


@pytest.fixture
def batch(rng):
    torch.manual_seed(int(rng.integers(2**31)))
    return torch.randn(30, 4), torch.randint(3, (30,))


@points(2)
def test_logits(student, batch):
    """With given weights, the network gives the right logits."""
    x, _ = batch
    layers = nn.ModuleDict({"hidden": nn.Linear(4, 6), "output": nn.Linear(6, 3)})
    model = student.Classifier(4, 6, 3)
    model.load_state_dict(layers.state_dict())
    assert_close(model(x), layers.output(layers.hidden(x).relu()), what="the logits")


@points(2)
def test_epochs(student, batch):
    """Each epoch has every example once, with its label, in a new order."""
    x, _ = batch
    loader = student.make_loader(x, torch.arange(30), 7)
    orders = []
    for _ in range(2):
        rows, labels = (torch.cat(parts) for parts in zip(*loader, strict=True))
        assert_equal(labels.sort().values, torch.arange(30), what="the sorted labels")
        assert_close(rows, x[labels], what="the examples")
        orders.append(labels.tolist())
    expect(orders[0] != orders[1], "Two epochs had the same order.")


def train(code, model, batch):
    optimizer = torch.optim.SGD(model.parameters(), lr=0.5)
    return [code.training_step(model, optimizer, *batch) for _ in range(3)]


@points(3)
def test_three_steps(student, reference, batch):
    """Three steps in a row."""
    yours = nn.Sequential(nn.Linear(4, 5), nn.Tanh(), nn.Linear(5, 3))
    expected = copy.deepcopy(yours)
    losses = train(student, yours, batch), train(reference, expected, batch)
    assert_close(*losses, what="the losses")
    assert_close(yours.state_dict(), expected.state_dict(), what="the parameters")
