"""Shared by this exercise's checks."""

from contextlib import suppress
from functools import cache

import numpy as np

from grader.checks import (
    as_array,
    as_parts,
    assert_close,
    assert_close_up_to_sign,
    frozen,
    is_close,
    suspect,
)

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
        with suppress(AssertionError):
            found = as_array(components), as_array(variances)
            suspect(*_recognise(*found, X.astype(float), k, directions, spreads))
        raise


def _recognise(components, variances, X, k, directions, spreads):
    """Signs are free, so mistakes are known by their effects and not by their exact output."""
    if _along(variances, directions[:k]) and components.shape == (k,):
        return ["results_swapped"]
    if components.ndim != 2 or variances.ndim != 1:
        return []
    names = []
    # With all d components, cutting along the wrong axis has the same effect.
    if components.shape == (X.shape[1], k) and k < X.shape[1] != len(X):
        names, components = ["components_as_columns"], components.T
    chosen = _which_directions(components, directions)
    if chosen is not None and len(chosen) == k and chosen != list(range(k)):
        is_paired = _near(variances, spreads[chosen])
        return [*names, "largest_not_first" if is_paired else "order_mismatch"]
    names += [_in_components(components, X, k, directions, spreads)]
    names += [_in_variances(variances, X, k, spreads)]
    return [name for name in dict.fromkeys(names) if name]


def _which_directions(components, directions):
    """Which direction each component lies along, or None if some lies along none."""
    if components.shape[1] != directions.shape[1]:
        return None
    chosen = np.abs(components @ directions.T).argmax(axis=1).tolist()
    is_choice = len(set(chosen)) == len(chosen) and _along(components, directions[chosen])
    return chosen if is_choice else None


def _in_components(components, X, k, directions, spreads):
    n, d = X.shape
    if len(components) > k and _along(components[: len(directions)], directions):
        return "k_ignored"
    if _along(components.T, directions[:k] @ (X - X.mean(axis=0)).T):
        return "coordinates_for_components"
    if components.shape == (k, n) and n != d:
        return "directions_among_points"
    if components.shape != (k, d) or _along(components, directions[:k]):
        return None
    if _along(components, directions[:k] * np.sqrt(spreads[:k, None])):
        return "components_scaled"
    # In two dimensions, too many of the effects below look alike.
    if d == 2:
        return None
    fitting = {name for name, table in _other_tables(X) if _are_axes_of(components, table)}
    if len(directions) == d and is_close(components @ components.T, np.eye(k), atol=TOLERANCE):
        sources = {"wrong_axis_of_vectors": directions.T, "entries_reordered": directions}
        fitting |= {name for name, rows in sources.items() if _has_entries_of(components, rows)}
    is_clear = len(fitting) == 1 and not _are_axes_of(components, X - X.mean(axis=0))
    return fitting.pop() if is_clear else None


def _has_entries_of(components, vectors):
    """Is each component one of the vectors, but for the order and signs of its entries?"""
    yours, theirs = np.sort(np.abs(components)), np.sort(np.abs(vectors))
    return all(any(_near(row, other) for other in theirs) for row in yours)


def _other_tables(X):
    """X after each treatment that is taken for centring."""
    return [
        ("not_centred", X),
        ("wrong_mean", X - X.mean()),
        ("wrong_mean", X - X.mean(axis=1, keepdims=True)),
        ("standardised", (X - X.mean(axis=0)) / np.maximum(X.std(axis=0), 1e-9)),
    ]


def _are_axes_of(components, table):
    turned = components @ table.T @ table
    stretch = (turned * components).sum(axis=1, keepdims=True)
    return (stretch > 1e-9).all() and _along(turned / stretch, components, 1e-5)


def _in_variances(variances, X, k, spreads):
    (n, d), top = X.shape, spreads[:k]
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
    # Those of the other tables, as variances or as singular values.
    for name, table in _other_tables(X):
        squares = np.abs(np.linalg.eigvalsh(table.T @ table)[::-1][:k])
        effects += [(name, values) for values in (squares / (n - 1), squares / n, squares**0.5)]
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
