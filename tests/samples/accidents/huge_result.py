# expect double: failed far more data
import numpy as np


def double(x):
    return np.zeros(10**7)
