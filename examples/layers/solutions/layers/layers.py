import numpy as np
from minigrad import Layer


def column_statistics(x):
    """Return the mean and the variance, which divides by n, of each column of an (n, d) array."""
    # BEGIN SOLUTION
    mean = x.mean(axis=0)
    return mean, ((x - mean) ** 2).mean(axis=0)
    # END SOLUTION


class BatchNorm(Layer):
    def __init__(self, features, rate=0.1, eps=1e-5):
        self.rate, self.eps = rate, eps
        self.gamma, self.beta = np.ones(features), np.zeros(features)
        self.running_mean, self.running_variance = np.zeros(features), np.ones(features)

    def forward(self, x):
        """Return the normalised batch. In training, also update the two running values."""
        # BEGIN SOLUTION
        if self.training:
            mean, variance = column_statistics(x)
            self.running_mean += self.rate * (mean - self.running_mean)
            self.running_variance += self.rate * (variance - self.running_variance)
        else:
            mean, variance = self.running_mean, self.running_variance
        return self.gamma * (x - mean) / np.sqrt(variance + self.eps) + self.beta
        # END SOLUTION


def momentum_step(weights, velocity, gradient, learning_rate, momentum):
    """Update `velocity` and then `weights`, both in place."""
    # BEGIN SOLUTION
    velocity *= momentum
    velocity -= learning_rate * gradient
    weights += velocity
    # END SOLUTION


def clip_gradient(gradient, limit):
    """Bonus: if the vector is longer than `limit`, scale it to that length, in place."""
    # BEGIN SOLUTION
    gradient *= limit / max(limit, np.linalg.norm(gradient))
    # END SOLUTION
