import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


class Classifier(nn.Module):
    """The linear layer `self.hidden`, a ReLU, and the linear layer `self.output`."""

    def __init__(self, features, width, classes):
        super().__init__()
        self.hidden = nn.Linear(features, width)
        self.output = nn.Linear(width, classes)

    def forward(self, x):
        """Return the logits, of shape (n, classes). Apply no softmax."""
        return self.output(torch.relu(self.hidden(x)))


def make_loader(x, y, batch_size):
    """Return a DataLoader of (x, y) batches. It shuffles in each epoch, and drops no example."""
    return DataLoader(TensorDataset(x, y), batch_size=batch_size, shuffle=True)


def training_step(model, optimizer, x, y):
    """Take one step on the batch's mean cross-entropy. Return the loss before it, as a float."""
    optimizer.zero_grad()
    loss = nn.functional.cross_entropy(model(x), y)
    loss.backward()
    optimizer.step()
    return loss.item()
