import torch


class Classifier(torch.nn.Module):
    def __init__(self, features, width, classes):
        super().__init__()
        self.hidden = torch.nn.Linear(features, width)
        self.activation = torch.nn.ReLU()
        self.output = torch.nn.Linear(width, classes)

    def forward(self, x):
        return self.output(self.activation(self.hidden(x)))


def make_loader(x, y, batch_size):
    examples = list(zip(x, y, strict=True))
    return torch.utils.data.DataLoader(examples, batch_size, shuffle=True, num_workers=2)


def training_step(model, optimizer, x, y):
    model.train()
    loss = torch.nn.CrossEntropyLoss()(model(x), y)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    return float(loss.detach())
