import math

import logistic_regression as reference
import numpy as np

from grader.checks import mistake


def logistic(z):
    return np.exp(-np.logaddexp(0, -z))


def slope(w, X, y):
    return X.T @ (logistic(X @ w) - y) / len(X)


def descend(X, steps, step, start=0.0):
    w = np.full(X.shape[1], start)
    for _ in range(steps):
        w = step(w)
    return w


def cross_entropy(p, y):
    return -np.mean(y * np.log(p) + (1 - y) * np.log(1 - p))


@mistake("sigmoid")
def sigmoid_mirrored(z):
    """This is σ(−z): it falls as the score rises. Look at the sign in the exponent."""
    return logistic(-z)


@mistake("sigmoid")
def sigmoid_brackets(z):
    """This is 1/1 + e⁻ᶻ. Division binds more tightly than addition: the sum needs brackets."""
    return 1 / 1 + np.exp(-z)


@mistake("sigmoid")
def negative_branch(z):
    """You return σ(|z|), so negative scores come out above ½. They need their own numerator."""
    return logistic(np.abs(z))


@mistake("sigmoid")
def sigmoid_overflows(z):
    """Ordinary scores work, but very large ones do not: e to a power above 709 overflows, and
    ∞/∞ is NaN. Arrange the formula so that the exponent is never positive."""
    return np.exp(z) / (1 + np.exp(z))


@mistake("sigmoid", same_as="sigmoid_overflows")
def math_exp_overflows(z):
    return np.array([1 / (1 + math.exp(-value)) for value in z])


@mistake("sigmoid")
def sigmoid_clipped(z):
    """Your sigmoid stops falling at a floor, as it does when scores or probabilities are
    clipped. That changes the values: rearrange the formula instead."""
    return logistic(np.clip(z, -10, 10))


@mistake("sigmoid")
def sigmoid_truncated(z):
    """Floats work, but integer scores do not. An array made with `zeros_like(z)` or
    `empty_like(z)` holds integers whenever `z` does."""
    return logistic(z).astype(z.dtype)


@mistake("sigmoid")
def sigmoid_of_one_number(z):
    """Your sigmoid handles only one number, as `if z >= 0` and `math.exp` do. It gets an array,
    and must treat each entry by itself."""
    return logistic(z) if z >= 0 else 1 - logistic(-z)


@mistake("sigmoid", same_as="sigmoid_of_one_number")
def math_exp_of_array(z):
    return 1 / (1 + math.exp(-z))


@mistake("predict_proba")
def scores_for_probabilities(w, X):
    """These are the scores w·x. The sigmoid turns them into probabilities."""
    return X @ w


@mistake("predict_proba")
def both_classes(w, X):
    """You return a column for each class, as scikit-learn does. Return only that of class 1."""
    return np.column_stack([logistic(-X @ w), logistic(X @ w)])


@mistake("predict")
def boundary_is_class_zero(w, X):
    """A score of exactly 0, or a probability of ½, gets class 0 from your code. It should get 1.
    Both `>` and rounding do this, since NumPy rounds 0.5 down to the even 0."""
    return (X @ w > 0).astype(int)


@mistake("predict")
def score_compared_with_half(w, X):
    """You compare the score with 0.5. That is the threshold for a probability; for a score it
    is 0."""
    return (X @ w >= 0.5).astype(int)


@mistake("predict", same_as="score_compared_with_half")
def score_above_half(w, X):
    return (X @ w > 0.5).astype(int)


@mistake("predict")
def always_class_one(w, X):
    """Every point gets class 1. That happens when a probability is compared with 0, which is
    the threshold for a score."""
    return (logistic(X @ w) >= 0).astype(int)


@mistake("predict")
def labels_minus_one(w, X):
    """You return −1 and +1, as for the perceptron. The labels here are 0 and 1."""
    return np.where(X @ w >= 0, 1, -1)


@mistake("predict")
def probabilities_for_labels(w, X):
    """These are probabilities. `predict` has to decide: 0 or 1."""
    return logistic(X @ w)


@mistake("nll")
def loss_not_finite(w, X, y):
    """Ordinary scores work, but large ones do not: p rounds to 0 or 1, whose logarithm is
    infinite, or an exponential overflows. See "Large scores" in the README."""
    return cross_entropy(logistic(X @ w), y)


@mistake("nll", same_as="loss_not_finite")
def softplus_overflows(w, X, y):
    return np.mean(np.log1p(np.exp(X @ w)) - y * (X @ w))


@mistake("nll")
def loss_clipped(w, X, y):
    """Your loss is too small for confident mistakes, as it is after clipping or adding an epsilon.
    It should keep growing with the score: see "Large scores" in the README."""
    return cross_entropy(np.clip(logistic(X @ w), 1e-15, 1 - 1e-15), y)


@mistake("nll")
def loss_summed(w, X, y):
    """You add up the points' losses. `nll` is their mean."""
    return len(X) * reference.nll(w, X, y)


@mistake("nll")
def log_likelihood(w, X, y):
    """This is the log-likelihood, which is negative. The loss has a minus in front."""
    return -reference.nll(w, X, y)


@mistake("nll", same_as="log_likelihood")
def log_likelihood_summed(w, X, y):
    return -len(X) * reference.nll(w, X, y)


@mistake("nll")
def loss_halved(w, X, y):
    """This is half of the loss. Some books put a ½ before a squared error; this loss has none."""
    return reference.nll(w, X, y) / 2


@mistake("nll")
def loss_terms_subtracted(w, X, y):
    """The points of one class lower your loss. Both terms have a minus in front: mind the
    brackets in −(y ln p + (1 − y) ln(1 − p))."""
    z = X @ w
    return np.mean(y * np.logaddexp(0, -z) - (1 - y) * np.logaddexp(0, z))


@mistake("nll")
def logarithm_base(w, X, y):
    """You use logarithms to base 2 or 10. This loss uses the natural one."""
    return reference.nll(w, X, y) / np.log(2)


@mistake("nll", same_as="logarithm_base")
def logarithm_base_ten(w, X, y):
    return reference.nll(w, X, y) / np.log(10)


@mistake("nll")
def class_zero_ignored(w, X, y):
    """Only the points of class 1 count in your loss. Those of class 0 cost −ln(1 − p)."""
    return np.mean(y * np.logaddexp(0, -X @ w))


@mistake("nll")
def loss_for_other_labels(w, X, y):
    """This belongs to ln(1 + exp(−y·z)), the loss for labels −1 and +1. With a label of 0, that
    ignores the score altogether."""
    return np.mean(np.logaddexp(0, -y * (X @ w)))


@mistake("nll", same_as="loss_for_other_labels")
def summed_loss_for_other_labels(w, X, y):
    return np.sum(np.logaddexp(0, -y * (X @ w)))


@mistake("nll")
def loss_classes_swapped(w, X, y):
    """You charge each point as if it had the other label. Class 1 costs −ln p, which is small
    when the score is high."""
    return reference.nll(w, X, 1 - y)


@mistake("nll_gradient")
def gradient_summed(w, X, y):
    """You use the gradient of the summed loss. The loss is a mean, so its gradient is one too."""
    return len(X) * slope(w, X, y)


@mistake("nll_gradient")
def gradient_sign(w, X, y):
    """The direction is reversed. The gradient points uphill, with the errors p − y, and descent
    subtracts it."""
    return -slope(w, X, y)


@mistake("nll_gradient", same_as="gradient_sign")
def summed_gradient_downhill(w, X, y):
    return -len(X) * slope(w, X, y)


@mistake("nll_gradient", same_as="loss_for_other_labels")
def gradient_for_other_labels(w, X, y):
    return X.T @ (-y * logistic(-y * (X @ w))) / len(X)


@mistake("nll_gradient", same_as="loss_for_other_labels")
def summed_gradient_for_other_labels(w, X, y):
    return X.T @ (-y * logistic(-y * (X @ w)))


@mistake("nll_gradient")
def gradient_without_sigmoid(w, X, y):
    """Your errors are score − y, as in linear regression. Here they are probability − y."""
    return X.T @ (X @ w - y) / len(X)


@mistake("nll_gradient")
def gradient_from_labels(w, X, y):
    """Your errors use the predicted labels. The gradient needs the probabilities."""
    return X.T @ ((X @ w >= 0) - y) / len(X)


@mistake("nll_gradient")
def gradient_keeps_sigmoid_slope(w, X, y):
    """Your errors are multiplied by p(1 − p). The logarithm's derivative cancels that factor."""
    p = logistic(X @ w)
    return X.T @ ((p - y) * p * (1 - p)) / len(X)


@mistake("nll_gradient")
def gradient_doubled(w, X, y):
    """Your gradient is twice too large. The 2 in linear regression comes from a square, and this
    loss has none."""
    return 2 * slope(w, X, y)


@mistake("nll_gradient")
def gradient_divided_by_d(w, X, y):
    """You divide by the number of weights. The mean is over the points, the rows of `X`."""
    return slope(w, X, y) * len(X) / len(w)


@mistake("nll_gradient")
def errors_broadcast(w, X, y):
    """Your result has an entry for each point too. A column of shape (n, 1) minus a flat array
    broadcasts to (n, n) without any error: keep `y` and the predictions flat."""
    return X.T @ (logistic(X @ w) - y[:, None]) / len(X)


@mistake("fit", same_as="gradient_sign")
def ascent(X, y, learning_rate, steps, lam=0.0):
    return descend(X, steps, lambda w: w + learning_rate * (slope(w, X, y) + 2 * lam * w))


@mistake("fit", same_as="gradient_summed")
def steps_along_the_sum(X, y, learning_rate, steps, lam=0.0):
    return descend(X, steps, lambda w: w - learning_rate * (len(X) * slope(w, X, y) + 2 * lam * w))


@mistake("fit")
def separate_bias(X, y, learning_rate, steps, lam=0.0):
    """You train a bias of your own beside w. `X` already holds its column of ones, so the bias is
    one of the weights."""
    return reference.fit(np.column_stack([X, np.ones(len(X))]), y, learning_rate, steps, lam)[:-1]


@mistake("fit")
def penalty_without_two(X, y, learning_rate, steps, lam=0.0):
    """Your weight decay is half as strong as it should be. Differentiate λwᵀw again: it is a
    square."""
    return reference.fit(X, y, learning_rate, steps, lam / 2)


@mistake("fit")
def lam_ignored(X, y, learning_rate, steps, lam=0.0):
    """These are the weights for λ = 0. The penalty's gradient belongs in every step."""
    return reference.fit(X, y, learning_rate, steps)


@mistake("fit")
def penalty_averaged(X, y, learning_rate, steps, lam=0.0):
    """You divide the penalty by n. Only the points' losses are averaged; λwᵀw is added as it is."""
    return reference.fit(X, y, learning_rate, steps, lam / len(X))


@mistake("fit")
def penalty_sign(X, y, learning_rate, steps, lam=0.0):
    """Your penalty makes the weights grow. Its gradient is subtracted along with the loss's."""
    return reference.fit(X, y, learning_rate, steps, -lam)


@mistake("fit")
def penalty_outside_rate(X, y, learning_rate, steps, lam=0.0):
    """Your learning rate scales only the loss's gradient. It scales the penalty's too."""
    return reference.fit(X, y, learning_rate, steps, lam / learning_rate)


@mistake("fit")
def intercept_not_penalised(X, y, learning_rate, steps, lam=0.0):
    """You leave the first weight out of the penalty. Many libraries do, but here every weight
    is penalised."""
    decay = 2 * lam * (np.arange(X.shape[1]) > 0)
    return descend(X, steps, lambda w: w - learning_rate * (slope(w, X, y) + decay * w))


@mistake("fit")
def decay_in_second_step(X, y, learning_rate, steps, lam=0.0):
    """You decay weights that you have already moved. Take both gradients at the same w."""
    shrink = 1 - 2 * learning_rate * lam
    return descend(X, steps, lambda w: shrink * (w - learning_rate * slope(w, X, y)))


@mistake("fit")
def steps_off_by_one(X, y, learning_rate, steps, lam=0.0):
    """You take one step too few or too many. Look at the ends of your range."""
    return reference.fit(X, y, learning_rate, steps - 1, lam)


@mistake("fit", same_as="steps_off_by_one")
def step_too_many(X, y, learning_rate, steps, lam=0.0):
    return reference.fit(X, y, learning_rate, steps + 1, lam)


@mistake("fit")
def single_step(X, y, learning_rate, steps, lam=0.0):
    """These are the weights after one step. Look for a `return` inside the loop, or a w that is
    reset in it."""
    return reference.fit(X, y, learning_rate, min(steps, 1), lam)


@mistake("fit")
def stops_early(X, y, learning_rate, steps, lam=0.0):
    """Your steps are right, but you stop before the last, as a test for convergence makes you.
    Take exactly `steps` of them, however small they get."""
    w = np.zeros(X.shape[1])
    for _ in range(steps):
        step = learning_rate * (slope(w, X, y) + 2 * lam * w)
        w = w - step
        if np.linalg.norm(step) < 1e-5:
            break
    return w


@mistake("fit")
def stale_gradient(X, y, learning_rate, steps, lam=0.0):
    """Every step uses the gradient at w = 0. It changes as w moves, so compute it in the loop."""
    first = slope(np.zeros(X.shape[1]), X, y)
    return descend(X, steps, lambda w: w - learning_rate * (first + 2 * lam * w))


@mistake("fit")
def update_for_each_point(X, y, learning_rate, steps, lam=0.0):
    """You update after each point, as the perceptron does. Here one step uses all the points."""
    w = np.zeros(X.shape[1])
    for _ in range(steps):
        for x, label in zip(X, y, strict=True):
            w -= learning_rate * ((logistic(x @ w) - label) * x + 2 * lam * w)
    return w


@mistake("fit")
def start_not_zero(X, y, learning_rate, steps, lam=0.0):
    """Your weights do not start at zero. The loss is convex, so there is no need for a random
    start: every call begins with a new w = 0."""
    return descend(X, steps, lambda w: w - learning_rate * (slope(w, X, y) + 2 * lam * w), 1.0)


@mistake("fit")
def fit_adds_bias(X, y, learning_rate, steps, lam=0.0):
    """There is one weight too many. `X` already holds its column of ones."""
    return reference.fit(np.column_stack([np.ones(len(X)), X]), y, learning_rate, steps, lam)


@mistake("fit")
def features_rescaled(X, y, learning_rate, steps, lam=0.0):
    """Your first weight never moves. If you standardise `X`, its column of ones becomes zeros, and
    the weights belong to other data. Take `X` as given, and update every weight."""
    rescaled = (X - X.mean(axis=0)) / (X.std(axis=0) + 1e-8)
    return reference.fit(rescaled, y, learning_rate, steps, lam)


@mistake("fit")
def default_lam(X, y, learning_rate, steps, lam=0.1):
    """Your code applies weight decay when no `lam` is given. Its default is 0.0."""
    return reference.fit(X, y, learning_rate, steps, lam)


@mistake("fit", same_as="default_lam")
def default_lam_hundredth(X, y, learning_rate, steps, lam=0.01):
    return reference.fit(X, y, learning_rate, steps, lam)


@mistake("fit", same_as="default_lam")
def default_lam_thousandth(X, y, learning_rate, steps, lam=0.001):
    return reference.fit(X, y, learning_rate, steps, lam)
