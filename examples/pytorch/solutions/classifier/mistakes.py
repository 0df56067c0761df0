from torch import nn

from grader.checks import mistake


@mistake("Classifier.forward")
def softmax_in_forward(self, x):
    """These are probabilities. Return logits: the cross-entropy applies the softmax itself."""
    return self.output(self.hidden(x).relu()).softmax(dim=1)


@mistake("training_step")
def old_gradients(model, optimizer, x, y):
    """The gradients of earlier steps are still there. Call `optimizer.zero_grad()` first."""
    loss = nn.functional.cross_entropy(model(x), y)
    loss.backward()
    optimizer.step()
    return loss.item()
