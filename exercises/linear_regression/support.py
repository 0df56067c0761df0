"""Shared by this exercise's checks."""

from contextlib import suppress
from functools import cache

import numpy as np

from grader.checks import as_array, expect, frozen, suspect


def assert_least_mse(returned, best, X, y):
    """Any weights pass that do as well as `best`, since dependent columns leave a choice."""
    w = as_array(returned, best.shape)
    yours, least = (np.mean((X @ weights - y) ** 2) for weights in (w, best))
    is_least = yours <= least * (1 + 1e-4) + 1e-8 * np.mean(y**2)
    if not is_least and _is_rounded(w, best, X):
        suspect("weights_rounded")
    elif not is_least and _is_penalised(w, X, y):
        suspect("fit_with_penalty")
    message = f"Your weights have an MSE of {yours:.6g}, but {least:.6g} is possible."
    expect(is_least, message, expected=best)


def _is_rounded(w, best, X):
    """Is w a minimiser, rounded? All of them predict what `best` does."""
    decimals = next((count for count in range(11) if (w == w.round(count)).all()), None)
    if not decimals:
        return decimals == 0 and (w == best.round(1)).all() and (w != best).any()
    leeway = 0.51 * 10.0**-decimals * np.abs(X).sum(axis=1)
    return (np.abs(X @ (w - best)) <= leeway).all()


def _is_penalised(w, X, y):
    """Under a penalty, the errors pull on each weight in proportion to its size."""
    pull = (y - X @ w) @ X
    strength = pull @ w / (w @ w or 1)
    return len(w) > 1 and strength > 0 and np.allclose(pull, strength * w, rtol=1e-6, atol=0)


def suspect_short_weights(returned, best, X, y):
    """A penalty and an unfinished descent both end between 0 and `best`, along every main axis."""
    with suppress(AssertionError):
        w, axes = as_array(returned, best.shape), np.linalg.eigh(X.T @ X)[1]
        shares = (w @ axes) / (best @ axes)
        if _is_rounded(w, best, X):
            suspect("weights_rounded")
        elif ((shares > 0) & (shares < 1 + 1e-6)).all() and np.ptp(shares) > 1e-5:
            suspect("fit_with_penalty" if _is_penalised(w, X, y) else "descent_unfinished")


def with_best_weights(rng, rows, best):
    """X and y. Each row comes twice, with opposite errors, so no weights do better than `best`."""
    errors = rng.integers(1, 9, len(rows)) / 4
    return np.vstack([rows, rows]), np.concatenate([rows @ best + errors, rows @ best - errors])


def assert_any_scale(student, rng):
    """Each step rescales one column, so the step that fails shows which scale is the trouble."""
    rows = np.column_stack([np.ones(8), rng.permutation(8) / 4 + 1, rng.permutation(8) / 2 - 2])
    best = rng.integers(2, 6, 3) * [1, -1, 1]
    X, y = with_best_weights(rng, rows, best)
    assert_least_mse(student.fit(X, y), best, X, y)
    for mistake, scales in [
        ("small_column_neglected", [1, 1, 2.0**-6]),
        ("large_column_swamps", [1, 2.0**24, 1]),
    ]:
        suspect(mistake)
        assert_least_mse(student.fit(X * scales, y), best / scales, X * scales, y)


def dependent(rng, shape, factors):
    """Column 1 is made of columns 0 and 2. Whole numbers keep that exact, also in float32."""
    X = rng.integers(-6, 7, shape).astype(float)
    X[:, 1] = X[:, [0, 2]] @ factors
    return X, rng.normal(0, 3, len(X))


def harm_of_solving(X, y):
    """How far `solve` leaves the normal equations unmet, or −1 if it notices the singularity."""
    try:
        w = np.linalg.solve(X.T @ X, X.T @ y)
    except np.linalg.LinAlgError:
        return -1
    return np.linalg.norm(X.T @ (X @ w - y))


@cache
def _sums_of_columns(seed):
    """Rounding decides whether `solve` raises, works or misleads. Choosing keeps luck out of it."""
    rng = np.random.default_rng(seed)
    cases = [dependent(rng, (15, 4), [1, 2]) for _ in range(100)]
    cases.sort(key=lambda case: harm_of_solving(*case))
    return tuple((frozen(X), frozen(y)) for X, y in (cases[0], *cases[-2:]))


def assert_any_sum_of_columns(student, rng):
    def assert_fits(X, y):
        # Column 1 adds nothing, so the others reach the least MSE alone.
        others = np.delete(X, 1, axis=1)
        best = np.insert(np.linalg.solve(others.T @ others, y @ others), 1, 0)
        assert_least_mse(student.fit(X, y), best, X, y)

    noticed, *unnoticed = _sums_of_columns(int(rng.integers(2**62)))
    # The suspicion is fair only of a fit that is right on ordinary data, away from the origin.
    best = rng.normal(3, 1, 4)
    X, y = with_best_weights(rng, np.insert(rng.normal(3, 1, (8, 3)), 0, 1, axis=1), best)
    assert_least_mse(student.fit(X, y), best, X, y)
    assert_fits(*noticed)
    suspect("singularity_unnoticed")
    for case in unnoticed:
        assert_fits(*case)
