import numpy as np


def double(x):
    return 2 * x


def total(x):
    return np.sum(x)


def square(x):
    return x * x
