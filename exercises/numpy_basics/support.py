"""Shared by this exercise's checks."""

import numpy as np

from grader.checks import assert_close, time_limit

runtime_limit = time_limit(10, seconds=0.04)


def assert_multiplies_many(student, rng):
    # Merely building and handing over a list costs half of what the quickest loop does, so an
    # answer in that form is timed on fewer pairs.
    trial = student.multiply(np.ones(2, np.float32), np.ones(2, np.int32))
    repeats = 50 if isinstance(trial, np.ndarray) else 10
    # Two types widen the gap: a loop reconciles them for each pair, and NumPy only once.
    a, b = rng.random(1000, np.float32), rng.integers(-9, 10, 1000, np.int32)
    products = [x * y for x, y in zip(a.tolist(), b.tolist(), strict=True)]
    a, b, products = (np.tile(part, repeats) for part in (a, b, products))
    # Several small calls reuse their memory. One large call would time the system's page faults.
    for start in range(16):
        returned = student.multiply(np.roll(a, start), np.roll(b, start))
        assert_close(returned, np.roll(products, start))
