import math

import evaluation as reference
import numpy as np

from grader.checks import mistake


@mistake("accuracy")
def accuracy_in_percent(y_true, y_pred):
    """This is a percentage. Return a fraction between 0 and 1."""
    return 100 * np.mean(y_true == y_pred)


@mistake("accuracy")
def accuracy_as_count(y_true, y_pred):
    """This is the number of right labels. Accuracy is their share of all examples."""
    return np.sum(y_true == y_pred)


@mistake("accuracy")
def error_rate(y_true, y_pred):
    """This is the share of wrong labels, the error rate. Accuracy counts the right ones."""
    return np.mean(y_true != y_pred)


@mistake("accuracy")
def labels_subtracted(y_true, y_pred):
    """You subtract labels, which counts errors only when they are 0 and 1. Taking class 2 for
    class 0 is one error, not two: compare them."""
    return 1 - np.mean(np.abs(y_true - y_pred))


@mistake("accuracy")
def accuracy_by_class(y_true, y_pred):
    """You average the accuracies of the classes, so a rare class weighs as much as a common one.
    Here every example counts the same."""
    return np.mean([np.mean(y_pred[y_true == label] == label) for label in np.unique(y_true)])


@mistake("accuracy")
def only_two_classes(y_true, y_pred):
    """You count right answers only for the classes 0 and 1. There can be any number of classes."""
    return np.mean((y_true == y_pred) & (y_true <= 1))


@mistake("accuracy")
def all_or_nothing(y_true, y_pred):
    """You get 1 if every label is right, and otherwise 0. Look for `//`, or for a comparison of
    the whole arrays where each example should count."""
    return np.sum(y_true == y_pred) // len(y_true)


@mistake("accuracy")
def result_rounded(y_true, y_pred):
    """You round the result. Return it in full, and leave rounding to whoever prints it."""
    return round(np.mean(y_true == y_pred), 2)


@mistake("mse", same_as="result_rounded")
def mse_rounded(y_true, y_pred):
    return round(reference.mse(y_true, y_pred), 2)


@mistake("mse")
def sum_for_mean(y_true, y_pred):
    """This is the sum over the examples. Their mean does not grow with the size of the data."""
    return np.sum((y_true - y_pred) ** 2)


@mistake("average_log_probability", same_as="sum_for_mean")
def sum_of_logarithms(p):
    return np.sum(np.log(p))


@mistake("mse")
def floor_division(y_true, y_pred):
    """Your mean lost its decimals, as it does with `//`. Use true division."""
    return np.sum((y_true - y_pred) ** 2) // len(y_true)


@mistake("mse")
def root_taken(y_true, y_pred):
    """This is the root of the MSE, which is another measure. Take no root."""
    return np.sqrt(np.mean((y_true - y_pred) ** 2))


@mistake("mse")
def absolute_errors(y_true, y_pred):
    """This is the mean absolute error. Square each error, so that large ones weigh more."""
    return np.mean(np.abs(y_true - y_pred))


@mistake("mse")
def mean_squared_last(y_true, y_pred):
    """You square after adding up, so errors of opposite sign cancel. Square each error first."""
    return np.mean(y_true - y_pred) ** 2


@mistake("mse", same_as="mean_squared_last")
def sum_squared_last(y_true, y_pred):
    return np.sum(y_true - y_pred) ** 2 / len(y_true)


@mistake("mse")
def errors_not_squared(y_true, y_pred):
    """You average the errors as they are, so those of opposite sign cancel. Square each first."""
    return np.mean(y_true - y_pred)


@mistake("mse", same_as="errors_not_squared")
def errors_not_squared_backwards(y_true, y_pred):
    return np.mean(y_pred - y_true)


@mistake("mse")
def half_mse(y_true, y_pred):
    """This is half of the MSE. Some books put a ½ in front to tidy the gradient; this course
    does not."""
    return np.mean((y_true - y_pred) ** 2) / 2


@mistake("mse")
def divided_by_n_minus_one(y_true, y_pred):
    """You divide by n − 1, as for a sample variance. The MSE is a plain mean."""
    return np.sum((y_true - y_pred) ** 2) / (len(y_true) - 1)


@mistake("mse")
def variance_of_errors(y_true, y_pred):
    """This is the variance of the errors, which forgives a model that is always off by the same
    amount. Measure the errors from 0, not from their mean."""
    return np.var(y_true - y_pred)


@mistake("mse")
def errors_broadcast(y_true, y_pred):
    """You compare every prediction with every true value: a column minus a flat array broadcasts
    to (n, n). Keep both flat."""
    return np.mean((y_true[:, None] - y_pred) ** 2)


@mistake("mse")
def not_averaged(y_true, y_pred):
    """You return one value for each example. The measure is one number, their mean."""
    return (y_true - y_pred) ** 2


@mistake("accuracy", same_as="not_averaged")
def matches_not_averaged(y_true, y_pred):
    return y_true == y_pred


@mistake("average_log_probability", same_as="not_averaged")
def logarithms_not_averaged(p):
    return np.log(p)


@mistake("average_log_probability")
def wrong_logarithm(p):
    """Your logarithm has another base. The natural one has base e."""
    return np.mean(np.log2(p))


@mistake("average_log_probability", same_as="wrong_logarithm")
def base_ten(p):
    return np.mean(np.log10(p))


@mistake("average_log_probability")
def log_probability_negated(p):
    """This is the negative log-probability, which is used as a loss. The measure itself has no
    minus in front, so it is never above 0."""
    return -np.mean(np.log(p))


@mistake("average_log_probability")
def logarithm_of_mean(p):
    """You take the logarithm of the mean, which hides a very unlikely example. Take each
    logarithm first, then the mean."""
    return np.log(np.mean(p))


@mistake("average_log_probability")
def weighted_like_entropy(p):
    """You multiply each logarithm by its probability, as in an entropy. Here each example counts
    the same."""
    return np.mean(p * np.log(p))


@mistake("average_log_probability")
def probabilities_normalised(p):
    """You rescale the probabilities to add up to 1. They belong to separate examples, so use them
    as they are."""
    return np.mean(np.log(p / p.sum()))


@mistake("average_log_probability")
def product_underflows(p):
    """The product of many probabilities rounds to 0, whose logarithm is −∞. The logarithm of a
    product is the sum of the logarithms."""
    return np.log(np.prod(p)) / len(p)


@mistake("average_log_probability", same_as="product_underflows")
def product_underflows_in_math(p):
    return math.log(math.prod(p)) / len(p)


@mistake("average_log_probability")
def probabilities_altered(p):
    """A tiny probability does not count in full. Clipping it, skipping it or adding a small
    constant changes its logarithm a lot. None is 0, so none needs protecting."""
    return np.mean(np.log(p + 1e-12))


@mistake("_sizes")
def sizes_rounded_down(n, val_fraction, test_fraction):
    """You round the sizes down, as `int` does: 9.87 becomes 9. Round to the nearest."""
    return int(n * val_fraction), int(n * test_fraction)


@mistake("_sizes")
def sizes_rounded_up(n, val_fraction, test_fraction):
    """You round the sizes up: 14.1 becomes 15. Round to the nearest."""
    return math.ceil(n * val_fraction), math.ceil(n * test_fraction)


@mistake("_sizes")
def sizes_off_by_rounding(n, val_fraction, test_fraction):
    """Your sizes are slightly off. Round the size of val and the size of test, each on its own and
    to the nearest, and give train whatever is left."""
    n_val = round(n * val_fraction)
    return n_val, round(n * (val_fraction + test_fraction)) - n_val


@mistake("_sizes")
def fraction_of_the_rest(n, val_fraction, test_fraction):
    """You take one fraction of what the other part leaves. Both are fractions of all n."""
    n_test = round(n * test_fraction)
    return round((n - n_test) * val_fraction), n_test


@mistake("train_val_test_split")
def parts_in_wrong_order(n, val_fraction, test_fraction, rng):
    """The three sizes are right, but not in their places. The order is train, val, test."""
    return reference.train_val_test_split(n, test_fraction, val_fraction, rng)


@mistake("train_val_test_split")
def not_shuffled(n, val_fraction, test_fraction, rng):
    """A part is one block of consecutive indices. If the data is sorted by class, it may hold one
    class only. Shuffle before you cut, and keep the result: `rng.permutation` returns a copy."""
    n_val, n_test = reference._sizes(n, val_fraction, test_fraction)
    return np.split(np.arange(n), [n - n_val - n_test, n - n_test])


@mistake("train_val_test_split")
def rng_not_used(n, val_fraction, test_fraction, rng):
    """Your shuffle does not depend on `rng` alone. Use its methods, not `np.random`, `random` or a
    seed of your own, so that the caller can repeat a split or ask for a new one."""
    return reference.train_val_test_split(n, val_fraction, test_fraction, np.random.default_rng(0))


@mistake("train_val_test_split")
def drawn_with_replacement(n, val_fraction, test_fraction, rng):
    """An index occurs twice within one part. `rng.integers` and `rng.choice` can draw the same
    number again; a shuffle cannot."""
    n_val, n_test = reference._sizes(n, val_fraction, test_fraction)
    return np.split(rng.choice(n, n), [n - n_val - n_test, n - n_test])


@mistake("train_val_test_split")
def parts_overlap(n, val_fraction, test_fraction, rng):
    """Some examples are in two parts, so a model would be measured on data that it has seen.
    Shuffle once, and start each part where the one before it ends."""
    n_val, n_test = reference._sizes(n, val_fraction, test_fraction)
    order = rng.permutation(n)
    return order[n_val + n_test :], order[:n_val], order[:n_test]


@mistake("train_val_test_split")
def indices_left_out(n, val_fraction, test_fraction, rng):
    """Some indices are in no part. Train gets everything that val and test leave, and a slice
    stops just before its end, so the next one starts right there."""
    train, val, test = reference.train_val_test_split(n, val_fraction, test_fraction, rng)
    return train[: int(n * (1 - val_fraction - test_fraction))], val, test


@mistake("train_val_test_split")
def slice_takes_everything(n, val_fraction, test_fraction, rng):
    """One part holds all n indices, although others hold some too. Look at where its slice starts:
    −0 is 0, so the last 0 entries, `[-0:]`, are the whole array."""
    n_val, n_test = reference._sizes(n, val_fraction, test_fraction)
    order = rng.permutation(n)
    return order[: n - n_val - n_test], order[n - n_val - n_test : n - n_test], order[-n_test:]


@mistake("train_val_test_split")
def masks_for_indices(n, val_fraction, test_fraction, rng):
    """Each part is a mask, with a yes or no for every example. Return the examples' indices."""
    split = reference.train_val_test_split(n, val_fraction, test_fraction, rng)
    return [np.isin(np.arange(n), part) for part in split]


@mistake("train_val_test_split")
def indices_from_one(n, val_fraction, test_fraction, rng):
    """Your indices run from 1 to n. The rows of an array are numbered from 0."""
    split = reference.train_val_test_split(n, val_fraction, test_fraction, rng)
    return [part + 1 for part in split]
