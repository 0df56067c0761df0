"""Shared by this exercise's checks."""

from functools import cache

import numpy as np

from grader.checks import (
    as_array,
    as_parts,
    assert_close,
    assert_close_up_to_sign,
    is_close,
    suspect,
)
from grader.datasets.images import frozen

# Loose enough for an iterative method, and for float32.
TOLERANCE = 1e-3
VARIANCE_KEPT = {"pca_eig": 0.90, "pca_svd": 0.80}


def assert_principal(returned, X, k, directions, spreads):
    """`directions` and `spreads` are all the components of X, and all their variances."""
    components, variances = as_parts(returned, 2)
    try:
        assert_close_up_to_sign(components, directions[:k], atol=TOLERANCE, what="the components")
        assert_close(variances, spreads[:k], rtol=TOLERANCE, what="the variances")
    except AssertionError:
        if mistake := _recognise(components, variances, X, k, directions, spreads):
            suspect(mistake)
        raise


def _recognise(components, variances, X, k, directions, spreads):
    """Signs are free, so a mistake is known by its effect and not by its exact output."""
    try:
        components, variances = as_array(components), as_array(variances)
    except AssertionError:
        return None
    n, d = X.shape
    if _along(variances, directions[:k]) and components.shape == (k,):
        return "results_swapped"
    if components.ndim != 2 or variances.ndim != 1:
        return None
    if _along(components, directions[:k]):
        return _recognise_variances(variances, n, d, k, spreads)
    if _along(components.T, directions[:k]):
        # With all d components, cutting along the wrong axis has the same effect.
        return "components_as_columns" if k < d else None
    if len(components) > k and _along(components[: len(directions)], directions):
        return "k_ignored"
    if components.shape == (k, n) and n != d:
        return "directions_among_points"
    if components.shape != (k, d):
        return None
    if _along(components, directions[:k] * np.sqrt(spreads[:k, None])):
        return "components_scaled"
    if d > 2 and (mistake := _other_preparation(components, X)):
        return mistake
    if len(directions) == d:
        chosen = np.abs(components @ directions.T).argmax(axis=1)
        if len(set(chosen)) == k and _along(components, directions[chosen]):
            if _near(variances, spreads[chosen]):
                return "largest_not_first"
            return "order_mismatch" if _near(variances, spreads[:k]) else None
        # In two dimensions every unit vector at right angles to another has the same entries.
        if d > 2 and is_close(components @ components.T, np.eye(k), atol=TOLERANCE):
            fitting = [
                name
                for name, vectors in [
                    ("wrong_axis_of_vectors", directions.T),
                    ("entries_reordered", directions),
                ]
                if all(_has_entries_of(row, vectors) for row in components)
            ]
            return fitting[0] if len(fitting) == 1 else None
    return None


def _has_entries_of(row, vectors):
    return any(_near(np.sort(np.abs(row)), entries) for entries in np.sort(np.abs(vectors)))


def _other_preparation(components, X):
    """Are these principal directions of X, but only after some other treatment than centring?"""

    def are_axes_of(table):
        turned = components @ table.T @ table
        stretch = (turned * components).sum(axis=1, keepdims=True)
        return (stretch > 1e-9).all() and _along(turned / stretch, components, 1e-5)

    X = X.astype(float)
    centred = X - X.mean(axis=0)
    treatments = [
        ("not_centred", X),
        ("wrong_mean", X - X.mean()),
        ("wrong_mean", X - X.mean(axis=1, keepdims=True)),
        ("standardised", centred / np.maximum(X.std(axis=0), 1e-9)),
    ]
    fitting = {name for name, table in treatments if are_axes_of(table)}
    return fitting.pop() if len(fitting) == 1 and not are_axes_of(centred) else None


def _recognise_variances(variances, n, d, k, spreads):
    top = spreads[:k]
    effects = [
        ("divided_by_n", top * (n - 1) / n),
        ("not_divided", top * (n - 1)),
        ("divided_by_features", top * (n - 1) / (d - 1)),
        ("singular_values_as_variances", np.sqrt(top * (n - 1))),
        ("singular_values_as_variances", np.sqrt(top / (n - 1))),
        ("deviations_as_variances", np.sqrt(top)),
        ("variance_ratios", top / spreads.sum()),
        ("variance_ratios", top / top.sum()),
        ("order_mismatch", spreads[::-1][:k]),
        ("order_mismatch", top[::-1]),
    ]
    if _near(variances, top):
        return None
    if len(variances) > k and _near(variances[:k], top):
        return "k_ignored"
    fitting = {name for name, values in effects if _near(variances, values)}
    if len(variances) == k and all(np.isclose(spreads, one, TOLERANCE).any() for one in variances):
        fitting.add("order_mismatch")
    return fitting.pop() if len(fitting) == 1 else None


def _near(values, expected):
    return is_close(values, expected, rtol=TOLERANCE)


def _along(rows, expected, tolerance=TOLERANCE):
    if rows.shape != expected.shape:
        return False
    apart = np.minimum(*(np.abs(rows - sign * expected).max(axis=1) for sign in (1, -1)))
    return bool((apart <= tolerance * np.abs(expected).max()).all())


@cache
def shrunk(data, count, side):
    """The first training images with `side` pixels along each edge, still as uint8 rows."""
    step = 32 // side
    blocks = data.X_train[:count].reshape(-1, 3, side, step, side, step)
    return frozen(blocks.mean(axis=(3, 5)).round().astype(np.uint8).reshape(count, -1))


def image_components(returned, X):
    return as_array(as_parts(returned, 2)[0], (30, X.shape[1]), what="the components")


def shadow(vectors, components):
    return np.linalg.multi_dot([vectors, components.T, components])


def variance_kept(X, components):
    """1 minus the share of the variance that is lost on the way to k numbers and back."""
    lost = X - shadow(X, components)
    return 1 - lost.var(axis=0).sum() / X.var(axis=0).sum()
