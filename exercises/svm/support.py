"""Shared by this exercise's checks.

Any optimiser may be used, so a fit is judged, and its mistake recognised, by its properties.
"""

from itertools import product

import numpy as np

from grader.checks import as_array, as_number, as_parts, expect, is_close, suspect

ROUNDING = 1e-6
RING_ACCURACY = 0.95
SURE = 0.55
"""Beyond this size, the sign of a point's score is the same for every good enough solver."""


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


def suspect_other_objective(returned, w, b, X, y, lam):
    """Other courses put a ½, λ or a mean elsewhere, or add b, in any combination."""
    weights = [
        (1, lam, []),
        (0.5, lam, ["lam_doubled"]),
        (lam, 1, ["lam_on_the_norm"]),
        (lam / 2, 1, ["lam_on_the_norm"]),
    ]
    counts = [(1, []), (len(X), ["hinge_averaged"])]
    for (on_norm, on_hinge, first), (count, second), (bias, third) in product(
        weights, counts, [(b, []), (-b, ["bias_sign"]), (0, ["bias_missing"])]
    ):
        shortfall = np.minimum(signed_rows(X, y) @ np.append(w, bias) - 1, 0).sum()
        if is_close(returned, on_norm * w @ w - on_hinge * shortfall / count):
            suspect(*first, *second, *third)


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


def _points_the_same_way(plane, best):
    return plane[:-1] @ best[:-1] > 0.9 * length(plane) * length(best)


def assert_soft_margin(returned, reference, X, y, lam):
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
        ("hinge_averaged", 2 * lam / len(X)),
        ("lam_on_the_norm", 1 / lam),
        ("lam_on_the_norm", 1 / lam / len(X)),
        ("lam_on_the_norm", 2 / lam / len(X)),
        ("lam_ignored", 1.0),
    ]
    # A handout replays the reference's answers in order, so ask for all of them every time.
    rivals = [(name, best_for(weight)) for name, weight in other_weights]
    # Mirrored data has its best hyperplane through the origin, so b becomes one more weight.
    mirrored = np.vstack([rows, -rows]), np.repeat([1, -1], len(X))
    rivals.append(("bias_penalised", reference.fit_soft_margin(*mirrored, lam / 2)[0]))
    if not passes(plane):
        fitting = {name for name, rival in rivals if is_near(plane, rival, 0.03)}
        pull = lam * np.maximum(1 - rows @ plane, 0) @ rows
        if plane.any() and is_near(pull, np.append(plane[:-1], 0), 0.02):
            fitting.add("hinge_squared")
        if plane[-1] == 0 and plane.any():
            fitting = {"bias_missing"}
        elif not fitting and _points_the_same_way(plane, best):
            flipped = np.append(plane[:-1], -plane[-1])
            is_flipped = abs(best[-1]) > 0.3 and any(is_near(flipped, r, 0.03) for _, r in rivals)
            fitting = {"bias_sign" if is_flipped else "minimum_not_reached"}
        if mistake := _wrong_sign(plane, passes) or (len(fitting) == 1 and fitting.pop()):
            suspect(mistake, fallback=mistake == "minimum_not_reached")
    expect(
        passes(plane),
        f"Your (w, b) has an objective of {cost(plane):.5g}. The least is {cost(best):.5g}, "
        f"so you need at most {1.05 * cost(best):.5g}.",
    )


def assert_hard_margin(returned, reference, X, y):
    def passes(plane):
        return (rows @ plane).min() >= 0.98 - ROUNDING and is_wide(plane)

    def is_wide(plane):
        return 0.98 * length(plane) <= length(best) * (1 + ROUNDING)

    plane, rows = read_plane(returned, X.shape[1]), signed_rows(X, y)
    best = np.append(*reference.fit_hard_margin(X, y))
    softer = [np.append(*reference.fit_soft_margin(X, y, lam)) for lam in (1.0, 2.0, 10.0, 20.0)]
    unsigned = reference.solve_dual(X @ X.T, y) @ X
    scores = rows @ plane
    if passes(plane):
        return
    if any((rows @ soft).min() < 0.95 and is_near(plane, soft, 0.01) for soft in softer):
        suspect("margin_not_hard")
    elif is_near(plane[:-1], unsigned, 0.02) and not is_near(unsigned, best[:-1], 0.05):
        suspect("labels_missing_from_w")
    elif mistake := _wrong_sign(plane, passes) or _wrong_plane(plane, best, scores.min(), passes):
        suspect(mistake)
    else:
        suspect("hard_margin_missed", fallback=True)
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
        return "wrong_scale"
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
    elif value(alpha) < -0.1 * value(best):
        suspect("dual_below_zero")
    elif alpha.any():
        scale = alpha.sum() / best.sum()
        is_capped = scale < 1 and np.isclose(alpha.max(), [0.5, 1, 5, 10], rtol=ROUNDING).any()
        is_scaled = np.isclose(scale, [0.5, 2], rtol=0.02).any() and passes(alpha / scale)
        if is_capped != is_scaled:
            suspect("margin_not_hard" if is_capped else "dual_factor_two")
        elif not is_capped:
            suspect("maximum_not_reached", fallback=True)
    expect(
        is_balanced(alpha),
        f"Σαy is {alpha @ y:.4g}. It may differ from 0 by at most {1e-3 * alpha.sum():.4g}.",
    )
    expect(
        passes(alpha),
        f"Your multipliers give the dual a value of {value(alpha):.5g}. Its maximum is "
        f"{value(best):.5g}, so you need at least {0.98 * value(best):.5g}.",
    )


def assert_kernel_labels(student, reference, train, y, X):
    """Away from the boundary, the labels are the hard margin's, for two values of gamma."""
    gammas = 0.2, 4.0
    answers = [read_labels(student.kernel_classify(train, y, X, one), len(X)) for one in gammas]
    fits = [_score_parts(reference, train, y, X, gamma) for gamma in gammas]
    sums, b = np.concatenate([fit[0] for fit in fits]), np.repeat([fit[1] for fit in fits], len(X))
    labels = np.concatenate(answers)
    if np.array_equal(*answers) and len(set(labels)) > 1:
        suspect("gamma_ignored")
    unweighted = np.concatenate([reference.rbf_kernel(X, train, gamma) @ y for gamma in gammas])
    rivals = {"multipliers_unused": unweighted, "bias_missing": sums, "bias_sign": sums + b}
    fitting = [name for name, scores in rivals.items() if np.mean(labels * scores > 0) > 0.96]
    if len(fitting) == 1:
        suspect(*fitting)
    wrong = np.count_nonzero(labels * (sums - b) < -SURE)
    expect(wrong == 0, f"{wrong} points that are far from the boundary have the wrong label.")
    suspect()


def _score_parts(reference, train, y, X, gamma):
    """The best fit's kernel sums at X, and its b."""
    K = reference.rbf_kernel(train, train, gamma)
    alpha = reference.solve_dual(K, y)
    b = (K @ (alpha * y) - y)[alpha.argmax()]
    return reference.rbf_kernel(X, train, gamma) @ (alpha * y), b
