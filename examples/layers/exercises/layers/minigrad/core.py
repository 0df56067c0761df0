class Layer:
    """A step of a network. It may act differently in training and in evaluation."""

    training = True

    def __call__(self, x):
        return self.forward(x)

    def eval(self):
        self.training = False
        return self


class Dense(Layer):
    def __init__(self, weights):
        self.weights = weights

    def forward(self, x):
        return x @ self.weights
