import linear_regression as reference
import numpy as np

from grader.checks import mistake


@mistake("add_bias")
def bias_last(X):
    """Your ones are in the last column. They belong in front, so that `w[0]` is the intercept."""
    return np.column_stack([X, np.ones(len(X))])


@mistake("add_bias")
def bias_of_zeros(X):
    """Your new column holds zeros. A weight times 0 adds nothing, so it cannot be an intercept."""
    return np.column_stack([np.zeros(len(X)), X])


@mistake("add_bias")
def bias_as_row(X):
    """You added a row, which is one more point. Every point needs one more feature: a column."""
    return np.vstack([np.ones(X.shape[1]), X])


@mistake("predict")
def products_not_summed(w, X):
    """`*` multiplies entry by entry. A dot product also adds up each row's products."""
    return X * w


@mistake("predict")
def predictions_as_column(w, X):
    """Your predictions form a column of shape (n, 1). Subtracting `y` from that would broadcast
    to (n, n) without any error, so keep them flat."""
    return (X @ w)[:, None]


@mistake("mse_gradient")
def gradient_without_two(w, X, y):
    """This is half of the gradient. The MSE here has no ½ in front, so the 2 that comes from
    differentiating the square stays."""
    return X.T @ (X @ w - y) / len(X)


@mistake("mse_gradient")
def gradient_of_sum(w, X, y):
    """This is the gradient of the sum of squared errors. The MSE is their mean."""
    return 2 * X.T @ (X @ w - y)


@mistake("mse_gradient")
def gradient_of_half_sum(w, X, y):
    """This is Xᵀ(Xw − y) alone. Two factors are missing: one from the square, one from the mean."""
    return X.T @ (X @ w - y)


@mistake("mse_gradient")
def gradient_sign(w, X, y):
    """This points downhill, but a gradient points uphill. If you write the error as y − Xw, the
    chain rule adds a minus."""
    return -reference.mse_gradient(w, X, y)


@mistake("mse_gradient", same_as="gradient_sign")
def half_gradient_downhill(w, X, y):
    return -reference.mse_gradient(w, X, y) / 2


@mistake("mse_gradient", same_as="gradient_sign")
def half_sum_downhill(w, X, y):
    return X.T @ (y - X @ w)


@mistake("mse_gradient")
def gradient_divided_by_d(w, X, y):
    """You divided by the number of weights. The mean is over the points, the rows of `X`."""
    return 2 * X.T @ (X @ w - y) / len(w)


@mistake("mse_gradient")
def gradient_truncated(w, X, y):
    """Your gradient is right for floats, but not for integers. An array made with `zeros_like(w)`
    is an integer array whenever `w` is one, and cannot hold decimals."""
    gradient = np.zeros_like(w)
    gradient[:] = 2 * X.T @ (X @ w - y) / len(X)
    return gradient


@mistake("fit")
def singular_normal_equations(X, y):
    """XᵀX has no inverse when columns depend on each other, although best weights still exist.
    Look in `numpy.linalg` for a way that does not need full rank."""
    return np.linalg.inv(X.T @ X) @ X.T @ y


@mistake("fit", same_as="singular_normal_equations")
def singular_solve(X, y):
    return np.linalg.solve(X.T @ X, X.T @ y)


@mistake("fit")
def singularity_unnoticed(X, y):
    """Your fit copes with some dependent columns, but not all. If you test whether XᵀX has an
    inverse, rounding can fool the test, and `inv` or `solve` then gives nonsense with no error.
    Use, for every `X`, a way that does not need full rank."""
    try:
        return np.linalg.inv(X.T @ X) @ X.T @ y
    except np.linalg.LinAlgError:
        return reference.fit(X, y)


@mistake("fit", same_as="singularity_unnoticed")
def solved_unless_it_raises(X, y):
    try:
        return np.linalg.solve(X.T @ X, X.T @ y)
    except np.linalg.LinAlgError:
        return reference.fit(X, y)


@mistake("fit")
def fit_adds_bias(X, y):
    """You add a column of ones, which is one weight too many, and may repeat a column that is
    there. `fit` takes `X` as given."""
    return reference.fit(reference.add_bias(X), y)


@mistake("fit", same_as="fit_adds_bias")
def added_bias_is_singular(X, y):
    X = reference.add_bias(X)
    return np.linalg.solve(X.T @ X, X.T @ y)


@mistake("fit")
def fit_each_column_alone(X, y):
    """This fits each column as if it were the only one. Dividing entry by entry is not solving a
    system of equations: columns that overlap have to share the work."""
    return X.T @ y / (X**2).sum(axis=0)


@mistake("add_bias")
def bias_overwrites_column(X):
    """Your ones replace the first feature. They are a new column, so the result is one wider."""
    return np.column_stack([np.ones(len(X)), X[:, 1:]])


@mistake("add_bias")
def bias_skipped(X):
    """You add nothing when the first column already holds ones. A feature may happen to look like
    that, so always add the column."""
    return X if (X[:, 0] == 1).all() else reference.add_bias(X)


@mistake("predict")
def predict_adds_bias(w, X):
    """You treat `w[0]` as an intercept. `predict` takes `X` as given, with one weight for each
    column: if an intercept is wanted, the ones are already there."""
    return reference.add_bias(X) @ w


@mistake("predict", same_as="predict_adds_bias")
def first_weight_added(w, X):
    return w[0] + X[:, 1:] @ w[1:]


@mistake("predict", same_as="predict_adds_bias")
def first_weight_split_off(w, X):
    return w[0] + X @ w[1:]


@mistake("mse_gradient")
def gradient_without_features(w, X, y):
    """Every weight gets the same slope. By the chain rule, a weight's slope also depends on the
    column of `X` that it multiplies."""
    return np.full(len(w), 2 * np.mean(X @ w - y))


@mistake("mse_gradient")
def errors_broadcast(w, X, y):
    """Your result has an entry for each point too. A column of shape (n, 1) minus a flat array
    broadcasts to (n, n) without any error: keep `y` and the predictions flat."""
    return 2 * X.T @ (X @ w - y[:, None]) / len(X)


@mistake("fit")
def lstsq_not_unpacked(X, y):
    """`np.linalg.lstsq` returns four things, and only one of them is the weights."""
    return np.linalg.lstsq(X, y, rcond=None)


@mistake("fit")
def fit_centres_data(X, y):
    """You subtract the columns' means before fitting, so your weights belong to other data. `fit`
    takes `X` and `y` as given."""
    return reference.fit(X - X.mean(axis=0), y - y.mean())


@mistake("fit", same_as="fit_centres_data")
def fit_centres_features(X, y):
    return reference.fit(X - X.mean(axis=0), y)


def penalised(X, y, strength):
    return np.linalg.solve(X.T @ X + strength * np.eye(X.shape[1]), X.T @ y)


@mistake("fit")
def fit_with_penalty(X, y):
    """Adding to the diagonal of XᵀX makes it invertible, but it also pulls the weights towards 0,
    away from the least MSE. Look in `numpy.linalg` for a way that does not need full rank."""
    return penalised(X, y, 1)


@mistake("fit", same_as="fit_with_penalty")
def penalty_of_a_thousandth(X, y):
    return penalised(X, y, 0.001)


@mistake("fit")
def small_column_neglected(X, y):
    """Your fit works when the columns have one scale, but not when one is far smaller. Several
    things do that: a cut-off, a penalty, a limit on the weights, or gradient descent, which moves
    that column's weight very slowly."""
    return np.linalg.lstsq(X, y, rcond=0.02)[0]


@mistake("fit")
def large_column_swamps(X, y):
    """Your fit works when the columns have one scale, but not when one is far larger. Several
    things do that: forming XᵀX, which squares the ratio; a cut-off for small values; or gradient
    descent, which blows up. The lesson's table has tools that take `X` as it is."""
    return np.linalg.pinv(X.T @ X) @ X.T @ y


@mistake("fit")
def zero_column_fails(X, y):
    """Your fit copes with other dependent columns, but not with a column of zeros. If you rescale
    the columns, this one makes you divide by 0. Any finite weight is right for it."""
    sizes = np.abs(X).max(axis=0)
    return reference.fit(X, y) * sizes / sizes


@mistake("fit")
def weights_rounded(X, y):
    """Your weights are rounded. Return them in full: a large column has a tiny weight, and needs
    all of its decimals."""
    return reference.fit(X, y).round(4)


@mistake("fit")
def descent_unfinished(X, y):
    """Your weights are on the way from 0 to the best ones, but have not arrived, as when gradient
    descent stops too early. No fixed number of steps suits all data: solve for the minimum."""
    w = np.zeros(X.shape[1])
    for _ in range(30):
        w -= reference.mse_gradient(w, X, y) * len(X) / (4 * np.sum(X**2))
    return w


@mistake("fit")
def answer_depends_on_chance(X, y):
    """Two equal calls gave different weights, although only one w is best here. A descent from a
    random start, or on random rows, has stopped before the minimum: solve for it instead."""
    return reference.fit(X, y) + np.random.default_rng().uniform(1, 2, X.shape[1])
