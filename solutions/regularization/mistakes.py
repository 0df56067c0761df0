import numpy as np
import regularization as reference

from grader.checks import mistake


def mse(w, X, y):
    return np.mean((X @ w - y) ** 2)


def solve(X, y, added):
    return np.linalg.solve(X.T @ X + added, X.T @ y)


def fits(x_train, y_train, x_test, y_test, degrees, lam):
    """For each degree: the weights, the training set and the test set."""
    for degree in degrees:
        A, B = (reference.polynomial_features(x, degree) for x in (x_train, x_test))
        yield reference.fit_weight_decay(A, y_train, lam), (A, y_train), (B, y_test)


def curve(error, *arguments):
    pairs = [(error(w, *train), error(w, *test)) for w, train, test in fits(*arguments)]
    return tuple(zip(*pairs, strict=True))


@mistake("polynomial_features")
def powers_descending(x, degree):
    """Your powers run from the highest down, as `np.vander` gives them by default. Column j
    should hold the power j."""
    return np.vander(1.0 * x, degree + 1)


@mistake("polynomial_features")
def no_constant_column(x, degree):
    """Your powers start at 1. The power 0, a column of ones, gives the polynomial its constant."""
    return x[:, None] ** np.arange(1, degree + 1)


@mistake("polynomial_features", same_as="no_constant_column")
def powers_shifted(x, degree):
    return x[:, None] ** np.arange(1, degree + 2)


@mistake("polynomial_features")
def highest_power_missing(x, degree):
    """The highest power is missing. Powers 0 to `degree` are `degree + 1` columns, and a range
    stops before its end."""
    return x[:, None] ** np.arange(degree)


@mistake("polynomial_features")
def features_truncated(x, degree):
    """Your powers lost their decimals: they were stored in an array of integers."""
    return (x[:, None] ** np.arange(degree + 1)).astype(int)


@mistake("polynomial_features")
def integer_overflow(x, degree):
    """Floats work, but the powers of integers overflow without warning: 2020⁶ does not fit in 64
    bits, and comes out negative. Convert `x` to floats before you take its powers."""
    return x[:, None] ** np.arange(degree + 1)


@mistake("weight_decay_loss")
def sum_not_mean(w, X, y, lam):
    """You add up the squared errors. Some books do, but the MSE is their mean over the points."""
    return np.sum((X @ w - y) ** 2) + lam * w @ w


@mistake("weight_decay_loss")
def half_mse(w, X, y, lam):
    """Some books put ½ in front of the MSE. This course's loss has no ½ anywhere."""
    return mse(w, X, y) / 2 + lam * w @ w


@mistake("weight_decay_loss", same_as="half_mse")
def half_loss(w, X, y, lam):
    return (mse(w, X, y) + lam * w @ w) / 2


@mistake("weight_decay_loss")
def half_penalty(w, X, y, lam):
    """Your penalty is half of what it should be. Here it is λwᵀw, with no ½."""
    return mse(w, X, y) + lam / 2 * w @ w


@mistake("weight_decay_loss")
def intercept_not_penalised(w, X, y, lam):
    """You leave the first weight out of the penalty. Many libraries do, but here every weight
    is penalised."""
    return mse(w, X, y) + lam * w[1:] @ w[1:]


@mistake("weight_decay_loss")
def norm_not_squared(w, X, y, lam):
    """You penalise the length of w. The penalty uses wᵀw, the square of that length."""
    return mse(w, X, y) + lam * np.linalg.norm(w)


@mistake("weight_decay_loss")
def absolute_penalty(w, X, y, lam):
    """You add up the weights' absolute values, which is the L1 penalty. wᵀw adds their squares."""
    return mse(w, X, y) + lam * np.abs(w).sum()


@mistake("weight_decay_loss")
def square_of_sum(w, X, y, lam):
    """You square the sum of the weights, so opposite signs cancel. Square each one first."""
    return mse(w, X, y) + lam * w.sum() ** 2


@mistake("weight_decay_loss")
def penalty_averaged(w, X, y, lam):
    """Your penalty is divided by a count. Only the squared errors are averaged: λwᵀw is added
    as it is."""
    return mse(w, X, y) + lam * w @ w / len(X)


@mistake("weight_decay_loss", same_as="penalty_averaged")
def penalty_mean_of_weights(w, X, y, lam):
    return mse(w, X, y) + lam * np.mean(w**2)


@mistake("weight_decay_loss")
def penalty_times_n(w, X, y, lam):
    """Your penalty is n times too large. The n appears only when you solve for the best w; it
    is not in the loss."""
    return mse(w, X, y) + len(X) * lam * w @ w


@mistake("weight_decay_loss")
def penalty_subtracted(w, X, y, lam):
    """You subtract the penalty, which rewards large weights. They should cost more."""
    return mse(w, X, y) - lam * w @ w


@mistake("weight_decay_loss")
def root_of_mse(w, X, y, lam):
    """You take the square root of the mean squared error. The MSE has no root."""
    return np.sqrt(mse(w, X, y)) + lam * w @ w


@mistake("weight_decay_loss")
def lam_ignored(w, X, y, lam):
    """This is the answer for λ = 0. Follow `lam` through your code: is it used, and passed on?"""
    return mse(w, X, y)


@mistake("fit_weight_decay", same_as="lam_ignored")
def fit_ignores_lam(X, y, lam):
    return reference.fit_weight_decay(X, y, 0)


@mistake("fit_weight_decay")
def missing_n(X, y, lam):
    """This uses XᵀX + λI, which belongs to the sum of squared errors. Our loss has their mean:
    set its gradient to zero and see where the n ends up."""
    return solve(X, y, lam * np.eye(X.shape[1]))


@mistake("fit_weight_decay", same_as="intercept_not_penalised")
def fit_spares_intercept(X, y, lam):
    return solve(X, y, len(X) * lam * np.diag(np.arange(X.shape[1]) > 0))


@mistake("fit_weight_decay")
def n_misplaced(X, y, lam):
    """The count beside λ is wrong. Clearing the MSE's 1/n multiplies λ by n, the number of
    points, which is the number of rows of `X`."""
    return reference.fit_weight_decay(X, y, lam / len(X) ** 2)


@mistake("fit_weight_decay", same_as="n_misplaced")
def d_for_n(X, y, lam):
    return reference.fit_weight_decay(X, y, lam * X.shape[1] / len(X))


@mistake("fit_weight_decay")
def stray_two(X, y, lam):
    """Your decay is off by a factor of 2, as if one term of the loss had a ½. Neither has: both
    are squares, so both give a 2 to the gradient, and the two cancel."""
    return reference.fit_weight_decay(X, y, 2 * lam)


@mistake("fit_weight_decay", same_as="stray_two")
def stray_half(X, y, lam):
    return reference.fit_weight_decay(X, y, lam / 2)


@mistake("fit_weight_decay")
def no_identity(X, y, lam):
    """You add nλ to every entry of XᵀX. The identity matrix puts it on the diagonal only."""
    return solve(X, y, len(X) * lam)


@mistake("fit_weight_decay", same_as="penalty_subtracted")
def fit_subtracts(X, y, lam):
    return solve(X, y, -len(X) * lam * np.eye(X.shape[1]))


@mistake("fit_weight_decay")
def decay_squared(X, y, lam):
    """Your λ has been squared. Rows added to a least-squares problem get squared like all the
    others, and the penalty itself has only one λ."""
    return reference.fit_weight_decay(X, y, lam**2)


@mistake("fit_weight_decay")
def minimum_not_reached(X, y, lam):
    """Your weights lower the loss, but its gradient is not zero there, as after too few steps of
    descent, or on another loss. Set the gradient of MSE + λwᵀw to zero, and solve for w."""
    w = np.zeros(X.shape[1])
    for _ in range(5):
        w -= (X.T @ (X @ w - y) / len(X) + lam * w) / (4 * (np.sum(X**2) / len(X) + lam))
    return w


@mistake("fit_weight_decay", same_as="decay_squared")
def added_rows_without_root(X, y, lam):
    return reference.fit_weight_decay(X, y, len(X) * lam**2)


@mistake("fit_weight_decay")
def fit_adds_bias(X, y, lam):
    """You added a column of ones, so there is one weight too many. Take `X` as given."""
    return reference.fit_weight_decay(np.column_stack([np.ones(len(X)), X]), y, lam)


@mistake("capacity_curve")
def curve_includes_penalty(x_train, y_train, x_test, y_test, degrees, lam=0.0):
    """Your errors include λwᵀw. The penalty helps to choose w, but says nothing about how good
    the predictions are: report the plain MSE."""
    arguments = x_train, y_train, x_test, y_test, degrees, lam
    return curve(lambda w, X, y: mse(w, X, y) + lam * w @ w, *arguments)


@mistake("capacity_curve", same_as="curve_includes_penalty")
def train_includes_penalty(x_train, y_train, x_test, y_test, degrees, lam=0.0):
    found = list(fits(x_train, y_train, x_test, y_test, degrees, lam))
    return (
        [mse(w, *train) + lam * w @ w for w, train, _ in found],
        [mse(w, *test) for w, _, test in found],
    )


@mistake("capacity_curve", same_as="lam_ignored")
def curve_ignores_lam(x_train, y_train, x_test, y_test, degrees, lam=0.0):
    return reference.capacity_curve(x_train, y_train, x_test, y_test, degrees)


@mistake("capacity_curve", same_as="sum_not_mean")
def curve_of_sums(x_train, y_train, x_test, y_test, degrees, lam=0.0):
    train, test = reference.capacity_curve(x_train, y_train, x_test, y_test, degrees, lam)
    return train * len(x_train), test * len(x_test)


@mistake("capacity_curve", same_as="root_of_mse")
def curve_of_roots(x_train, y_train, x_test, y_test, degrees, lam=0.0):
    return np.sqrt(reference.capacity_curve(x_train, y_train, x_test, y_test, degrees, lam))


@mistake("capacity_curve")
def fitted_to_test_points(x_train, y_train, x_test, y_test, degrees, lam=0.0):
    """The test points took part in a fit. Their error shows overfitting only if the weights
    come from the training points alone."""
    train, _ = reference.capacity_curve(x_train, y_train, x_test, y_test, degrees, lam)
    test, _ = reference.capacity_curve(x_test, y_test, x_test, y_test, degrees, lam)
    return train, test


@mistake("capacity_curve", same_as="fitted_to_test_points")
def fitted_to_both_sets(x_train, y_train, x_test, y_test, degrees, lam=0.0):
    x, y = np.concatenate([x_train, x_test]), np.concatenate([y_train, y_test])
    _, train = reference.capacity_curve(x, y, x_train, y_train, degrees, lam)
    _, test = reference.capacity_curve(x, y, x_test, y_test, degrees, lam)
    return train, test


@mistake("capacity_curve")
def tested_on_training_points(x_train, y_train, x_test, y_test, degrees, lam=0.0):
    """Both of your curves are the training error. The second is measured on the test points."""
    return reference.capacity_curve(x_train, y_train, x_train, y_train, degrees, lam)


@mistake("capacity_curve")
def mean_over_wrong_set(x_train, y_train, x_test, y_test, degrees, lam=0.0):
    """Your test error is divided by the number of training points. Each set has its own size."""
    train, test = reference.capacity_curve(x_train, y_train, x_test, y_test, degrees, lam)
    return train, test * len(x_test) / len(x_train)


@mistake("capacity_curve")
def curves_swapped(x_train, y_train, x_test, y_test, degrees, lam=0.0):
    """The two curves are swapped. The training errors come first."""
    return reference.capacity_curve(x_train, y_train, x_test, y_test, degrees, lam)[::-1]


@mistake("capacity_curve")
def pair_for_each_degree(x_train, y_train, x_test, y_test, degrees, lam=0.0):
    """You return a pair for each degree. Return two sequences: all training errors, then all
    test errors."""
    return np.transpose(reference.capacity_curve(x_train, y_train, x_test, y_test, degrees, lam))


@mistake("capacity_curve")
def degrees_not_followed(x_train, y_train, x_test, y_test, degrees, lam=0.0):
    """These errors are for other degrees than those asked for, or in another order. Go through
    the values in `degrees` as they come."""
    return reference.capacity_curve(x_train, y_train, x_test, y_test, range(len(degrees)), lam)


@mistake("capacity_curve", same_as="degrees_not_followed")
def degrees_counted_from_one(x_train, y_train, x_test, y_test, degrees, lam=0.0):
    counted = range(1, len(degrees) + 1)
    return reference.capacity_curve(x_train, y_train, x_test, y_test, counted, lam)


@mistake("capacity_curve", same_as="degrees_not_followed")
def degrees_sorted(x_train, y_train, x_test, y_test, degrees, lam=0.0):
    return reference.capacity_curve(x_train, y_train, x_test, y_test, sorted(degrees), lam)


@mistake("capacity_curve")
def default_lam(x_train, y_train, x_test, y_test, degrees, lam=0.1):
    """Your code applies weight decay when no `lam` is given. Its default is 0.0."""
    return reference.capacity_curve(x_train, y_train, x_test, y_test, degrees, lam)


@mistake("capacity_curve", same_as="default_lam")
def default_lam_hundredth(x_train, y_train, x_test, y_test, degrees, lam=0.01):
    return reference.capacity_curve(x_train, y_train, x_test, y_test, degrees, lam)


@mistake("capacity_curve", same_as="default_lam")
def default_lam_thousandth(x_train, y_train, x_test, y_test, degrees, lam=0.001):
    return reference.capacity_curve(x_train, y_train, x_test, y_test, degrees, lam)


@mistake("fit_weight_decay", same_as="n_misplaced")
def n_less_one(X, y, lam):
    return reference.fit_weight_decay(X, y, lam * (len(X) - 1) / len(X))


@mistake("polynomial_features")
def degree_zero_too_wide(x, degree):
    """You always include the column x. Degree 0 has only the column of ones."""
    return reference.polynomial_features(x, max(degree, 1))


@mistake("fit_weight_decay")
def decay_truncated(X, y, lam):
    """Floats work, but integers do not. XᵀX is an array of integers when `X` is one, so nλ cannot
    be added to its entries in place. Convert to floats first."""
    gram = X.T @ X
    np.fill_diagonal(gram, gram.diagonal() + len(X) * lam)
    return np.linalg.solve(gram, X.T @ y)
