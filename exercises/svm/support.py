"""Shared by this exercise's checks.

Any optimiser may be used, so a fit is judged, and its mistake recognised, by its properties.
"""

import numpy as np

from grader.checks import as_array, as_number, as_parts, expect, suspect

ROUNDING = 1e-6
RING_ACCURACY = 0.95


def standardised(X):
    return (X - X.mean(axis=0)) / X.std(axis=0)


def rings(rng, count, inner_label):
    """`count` points on each of two noisy rings. Both features have a variance of about 1."""
    angles = (np.arange(2 * count) + rng.uniform(0, 0.6, 2 * count)) * 2 * np.pi / count
    radii = np.repeat([0.65, 1.9], count) + rng.uniform(-0.1, 0.1, 2 * count)
    X = radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    order = rng.permutation(2 * count)
    return X[order], np.repeat([inner_label, -inner_label], count)[order]


def read_labels(returned, count):
    labels = as_array(returned, (count,))
    if set(labels) == {0, 1}:
        suspect("labels_zero_one")
    expect(set(labels) <= {-1, 1}, "Every label should be −1 or +1.")
    return labels


def read_plane(returned, d):
    """(w, b) as one vector, with b last."""
    w, b = as_parts(returned, 2)
    return np.append(as_array(w, (d,), what="`w`"), as_number(b, what="`b`"))


def signed_rows(X, y):
    """A row's product with a plane is positive if its point is on the right side."""
    return np.column_stack([X, -np.ones(len(X))]) * y[:, None]


def length(plane):
    return np.hypot.reduce(plane[:-1], initial=0)


def is_near(plane, other, within):
    return np.linalg.norm(plane - other) <= within * np.linalg.norm(other)


def assert_soft_margin(returned, reference, X, y, lam, more_suspects=lambda plane: ()):
    def cost(plane):
        return length(plane) ** 2 - lam * np.minimum(rows @ plane - 1, 0).sum()

    def passes(plane):
        return cost(plane) <= 1.05 * cost(best)

    def best_for(weight):
        return np.append(*reference.fit_soft_margin(X, y, weight))

    plane, rows, best = read_plane(returned, X.shape[1]), signed_rows(X, y), best_for(lam)
    other_weights = [
        ("lam_doubled", 2 * lam),
        ("lam_halved", lam / 2),
        ("hinge_averaged", lam / len(X)),
        ("lam_on_the_norm", 1 / lam),
        ("lam_ignored", 1.0),
    ]
    # A handout replays the reference's answers in order, so ask for all of them every time.
    rivals = [(name, best_for(weight)) for name, weight in other_weights]
    if not passes(plane):
        fitting = [name for name, rival in rivals if is_near(plane, rival, 0.03)]
        fitting += more_suspects(plane)
        if plane[-1] == 0 and plane.any():
            fitting = ["bias_missing"]
        if mistake := _wrong_sign(plane, passes) or (len(fitting) == 1 and fitting[0]):
            suspect(mistake)
    expect(
        passes(plane),
        f"Your (w, b) has an objective of {cost(plane):.5g}. The least is {cost(best):.5g}, "
        f"so you need at most {1.05 * cost(best):.5g}.",
    )


def assert_hard_margin(returned, best, X, y):
    def passes(plane):
        return (rows @ plane).min() >= 0.98 - ROUNDING and is_wide(plane)

    def is_wide(plane):
        return 0.98 * length(plane) <= length(best) * (1 + ROUNDING)

    plane, rows, best = read_plane(returned, X.shape[1]), signed_rows(X, y), np.append(*best)
    scores = rows @ plane
    if passes(plane):
        return
    if mistake := _wrong_sign(plane, passes) or _wrong_plane(plane, best, scores.min(), passes):
        suspect(mistake)
    expect(
        scores.min() >= 0.98 - ROUNDING,
        f"Point {scores.argmin()} has y(w·x − b) = {scores.min():.4g}. "
        "Every point needs at least 0.98.",
    )
    expect(
        is_wide(plane),
        f"Your margin is {1 / length(plane):.4g}. The best is {1 / length(best):.4g}, "
        f"so you need at least {0.98 / length(best):.4g}.",
    )


def _wrong_sign(plane, passes):
    if passes(np.append(plane[:-1], -plane[-1])):
        return "bias_sign"
    return "sides_swapped" if passes(-plane) else None


def _wrong_plane(plane, best, least_score, passes):
    size, has_best_w = length(plane) / length(best), is_near(plane[:-1], best[:-1], 0.01)
    if plane[-1] == 0 and size and (has_best_w or least_score <= 0):
        return "bias_missing"
    if has_best_w:
        return "bias_misplaced" if abs(plane[-1] - best[-1]) > 0.1 else None
    if not least_score > 0:
        return None
    if passes(plane / least_score):
        is_unit = abs(length(plane) - 1) < ROUNDING
        return "wrong_scale" if is_unit or size > 1 else "margin_not_hard"
    return "not_the_widest" if size > 1.05 and least_score / size < 0.9 else None


def assert_dual(returned, best, K, y):
    def value(alpha):
        return alpha.sum() - (alpha * y) @ K @ (alpha * y) / 2

    def is_balanced(alpha):
        return abs(alpha @ y) <= 1e-3 * alpha.sum()

    def passes(alpha):
        return is_balanced(alpha) and value(alpha) >= 0.98 * value(best)

    alpha = as_array(returned, y.shape)
    slack = ROUNDING * np.abs(alpha).max()
    if alpha.min() < -slack:
        is_signed = (alpha * y).min() >= -slack
        suspect("multipliers_times_labels" if is_signed else "negative_multipliers")
    expect(alpha.min() >= -slack, f"α[{alpha.argmin()}] is {alpha.min():.4g}, but α ≥ 0 must hold.")
    if passes(alpha):
        return
    if not is_balanced(alpha):
        if abs(alpha @ y) > 0.02 * alpha.sum():
            suspect("balance_ignored")
    elif alpha.any():
        scale = alpha.sum() / best.sum()
        is_capped = scale < 1 and np.isclose(alpha.max(), [0.5, 1, 5, 10], rtol=ROUNDING).any()
        is_scaled = np.isclose(scale, [0.5, 2], rtol=0.02).any() and passes(alpha / scale)
        if is_capped != is_scaled:
            suspect("margin_not_hard" if is_capped else "dual_factor_two")
    expect(
        is_balanced(alpha),
        f"Σαy is {alpha @ y:.4g}. It may differ from 0 by at most {1e-3 * alpha.sum():.4g}.",
    )
    expect(
        passes(alpha),
        f"Your multipliers give the dual a value of {value(alpha):.5g}. Its maximum is "
        f"{value(best):.5g}, so you need at least {0.98 * value(best):.5g}.",
    )
