import minigrad
import numpy as np


def column_statistics(x):
    mean = np.sum(x, axis=0) / len(x)
    return mean, np.sum(np.square(x - mean), axis=0) / (len(x) - 1)


class BatchNorm(minigrad.Layer):
    def __init__(self, features, rate=0.1, eps=1e-5):
        self.rate, self.eps = rate, eps
        self.gamma, self.beta = np.ones(features), np.zeros(features)
        self.running_mean, self.running_variance = np.zeros(features), np.ones(features)

    def forward(self, x):
        mean, variance = self.running_mean, self.running_variance
        if self.training:
            mean, variance = column_statistics(x)
            self.running_mean = (1 - self.rate) * self.running_mean + self.rate * mean
            self.running_variance = (1 - self.rate) * self.running_variance + self.rate * variance
        return (x - mean) / (variance + self.eps) ** 0.5 * self.gamma + self.beta


def momentum_step(weights, velocity, gradient, learning_rate, momentum):
    velocity = momentum * velocity - learning_rate * gradient
    weights[:] = weights + velocity


def clip_gradient(gradient, limit):
    raise NotImplementedError
