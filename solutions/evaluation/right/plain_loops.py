"""Lists and loops, with the standard library's shuffle seeded from rng."""

import math
import random


def accuracy(y_true, y_pred):
    return sum(1 for a, b in zip(y_true, y_pred, strict=True) if a == b) / len(y_true)


def mse(y_true, y_pred):
    return sum((a - b) ** 2 for a, b in zip(y_true, y_pred, strict=True)) / len(y_true)


def average_log_probability(p):
    return sum(math.log(value) if value else -math.inf for value in p) / len(p)


def train_val_test_split(n, val_fraction, test_fraction, rng):
    left = list(range(n))
    random.Random(int(rng.integers(2**63))).shuffle(left)
    test = [left.pop() for _ in range(int(n * test_fraction + 0.5))]
    val = [left.pop() for _ in range(int(n * val_fraction + 0.5))]
    return [left, val, test]
