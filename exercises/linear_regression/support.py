"""Shared by this exercise's checks."""

import numpy as np

from grader.checks import as_array, expect


def assert_least_mse(returned, best, X, y):
    """Any weights pass that do as well as `best`, since dependent columns leave a choice."""
    w = as_array(returned, best.shape)
    yours, least = (np.mean((X @ weights - y) ** 2) for weights in (w, best))
    expect(
        yours <= least * (1 + 1e-4) + 1e-8 * np.mean(y**2),
        f"Your weights have an MSE of {yours:.6g}, but {least:.6g} is possible.",
        expected=best,
    )
