import numpy as np
import perceptron as reference

from grader.checks import mistake


def train(X, y, epochs, rate, is_wrong=lambda score, label: score * label <= 0, start=0.0):
    """The weights after each visit to a row, with the starting ones in front."""
    history = [np.zeros(X.shape[1]) + start]
    for _ in range(epochs):
        for x, label in zip(X, y, strict=True):
            w = history[-1]
            history.append(w + rate * label * x if is_wrong(w @ x, label) else w)
    return history


def by_difference(X, y, epochs, rate, label_of):
    w = np.zeros(X.shape[1])
    for _ in range(epochs):
        for x, label in zip(X, y, strict=True):
            w += rate * (label - label_of(w @ x)) * x
    return w


@mistake("predict")
def sign_gives_zero(w, X):
    """`np.sign` gives 0 for a score of 0, and 0 is not a label. Such a point gets +1."""
    return np.sign(X @ w)


@mistake("predict")
def boundary_predicted_negative(w, X):
    """A score of exactly 0 gets −1 from your code. It should get +1: look at your comparison."""
    return np.where(X @ w > 0, 1, -1)


@mistake("predict")
def labels_zero_one(w, X):
    """You treat the labels as 0 and 1, or False and True. The perceptron's are −1 and +1: a
    label of 0 would cancel its own update."""
    return (X @ w >= 0).astype(int)


@mistake("predict", same_as="labels_zero_one")
def labels_zero_one_strict(w, X):
    return (X @ w > 0).astype(int)


@mistake("predict")
def scores_returned(w, X):
    """These are the scores w·x. A prediction says only on which side of 0 the score lies."""
    return X @ w


@mistake("predict")
def threshold_one_half(w, X):
    """You compare with 0.5, as for a probability. A score changes class at 0."""
    return np.where(X @ w >= 0.5, 1, -1)


@mistake("predict")
def classes_swapped(w, X):
    """Your classes are swapped: a positive score means +1."""
    return -reference.predict(w, X)


@mistake("zero_one_loss")
def loss_as_fraction(w, X, y):
    """This is the share of the points that are wrong. The loss is their number."""
    return np.mean((X @ w) * y <= 0)


@mistake("zero_one_loss")
def boundary_not_counted(w, X, y):
    """You leave out the points with a score of exactly 0. They count as mistakes, or else w = 0
    would be a perfect classifier."""
    return np.sum((X @ w) * y < 0)


@mistake("zero_one_loss")
def loss_from_predictions(w, X, y):
    """You count wrong predictions. A point on the boundary is predicted right for one of the
    labels, but the loss counts it for both: look at (w·x)y itself."""
    return np.sum(np.where(X @ w >= 0, 1, -1) != y)


@mistake("zero_one_loss", same_as="loss_from_predictions")
def loss_from_strict_predictions(w, X, y):
    return np.sum(np.where(X @ w > 0, 1, -1) != y)


@mistake("zero_one_loss")
def right_points_counted(w, X, y):
    """You count the points on their own side. The loss counts the others."""
    return np.sum((X @ w) * y > 0)


@mistake("zero_one_loss")
def loss_not_summed(w, X, y):
    """You return one value for each point. The loss is a single number: how many are wrong."""
    return (X @ w) * y <= 0


@mistake("zero_one_loss")
def loss_weighs_mistakes(w, X, y):
    """You add up how far the wrong points are off. In the zero-one loss, each counts as 1."""
    return np.maximum(0, -(X @ w) * y).sum()


@mistake("fit")
def never_leaves_zero(X, y, epochs, learning_rate=1.0):
    """Your weights stay at zero. At the start every score is exactly 0, so that must count as
    a mistake, and the update must be stored in the w that you return."""
    return train(X, y, epochs, learning_rate, lambda score, label: score * label < 0)[-1]


@mistake("fit")
def update_on_wrong_prediction(X, y, epochs, learning_rate=1.0):
    """You update only when the predicted label is wrong. A point with a score of exactly 0 needs
    an update whatever its label: test (w·x)y itself."""
    return train(X, y, epochs, learning_rate, lambda score, label: (score >= 0) != (label > 0))[-1]


@mistake("fit", same_as="update_on_wrong_prediction")
def update_on_wrong_strict_prediction(X, y, epochs, learning_rate=1.0):
    return train(X, y, epochs, learning_rate, lambda score, label: (score > 0) != (label > 0))[-1]


@mistake("fit")
def update_by_difference(X, y, epochs, learning_rate=1.0):
    """You update by (y − prediction)·x, the rule for labels 0 and 1. With −1 and +1 that doubles
    the step at a wrong point. Add `learning_rate * y * x` whenever (w·x)y ≤ 0."""
    rate = 2 * learning_rate
    return train(X, y, epochs, rate, lambda score, label: (score >= 0) != (label > 0))[-1]


@mistake("fit", same_as="update_by_difference")
def update_by_strict_difference(X, y, epochs, learning_rate=1.0):
    rate = 2 * learning_rate
    return train(X, y, epochs, rate, lambda score, label: (score > 0) != (label > 0))[-1]


@mistake("fit", same_as="update_by_difference")
def update_by_difference_from_sign(X, y, epochs, learning_rate=1.0):
    return by_difference(X, y, epochs, learning_rate, np.sign)


@mistake("fit", same_as="labels_zero_one")
def difference_from_zero_or_one(X, y, epochs, learning_rate=1.0):
    return by_difference(X, y, epochs, learning_rate, lambda score: int(score >= 0))


@mistake("fit", same_as="labels_zero_one")
def difference_from_strict_zero_or_one(X, y, epochs, learning_rate=1.0):
    return by_difference(X, y, epochs, learning_rate, lambda score: int(score > 0))


@mistake("fit")
def separate_bias(X, y, epochs, learning_rate=1.0):
    """You train a bias of your own beside w. `X` already holds its column of ones, so the bias is
    one of the weights."""
    return reference.fit(np.column_stack([X, np.ones(len(X))]), y, epochs, learning_rate)[:-1]


@mistake("fit", same_as="separate_bias")
def separate_bias_by_prediction(X, y, epochs, learning_rate=1.0):
    rows = np.column_stack([X, np.ones(len(X))])
    history = train(rows, y, epochs, learning_rate, lambda score, y: (score >= 0) != (y > 0))
    return history[-1][:-1]


@mistake("fit", same_as="separate_bias")
def separate_bias_by_difference(X, y, epochs, learning_rate=1.0):
    rows = np.column_stack([X, np.ones(len(X))])
    return by_difference(rows, y, epochs, learning_rate, lambda score: 2 * (score >= 0) - 1)[:-1]


@mistake("fit", same_as="separate_bias")
def bias_returned_too(X, y, epochs, learning_rate=1.0):
    w = reference.fit(np.column_stack([X, np.ones(len(X))]), y, epochs, learning_rate)
    return w[:-1], w[-1]


@mistake("fit")
def update_by_error_of_score(X, y, epochs, learning_rate=1.0):
    """You update by (y − w·x)·x, as linear regression would. The perceptron looks only at the sign
    of the score, and leaves w alone if that is right."""
    return by_difference(X, y, epochs, learning_rate, lambda score: score)


@mistake("fit")
def update_always(X, y, epochs, learning_rate=1.0):
    """You update at every point. A point that is strictly on its own side leaves w alone."""
    return epochs * learning_rate * y @ X


@mistake("fit")
def update_inside_margin(X, y, epochs, learning_rate=1.0):
    """You compare (w·x)y with 1, as the hinge loss does. The perceptron compares it with 0."""
    return train(X, y, epochs, learning_rate, lambda score, label: score * label < 1)[-1]


@mistake("fit", same_as="update_inside_margin")
def update_on_margin(X, y, epochs, learning_rate=1.0):
    return train(X, y, epochs, learning_rate, lambda score, label: score * label <= 1)[-1]


@mistake("fit")
def update_subtracted(X, y, epochs, learning_rate=1.0):
    """You subtract the update, which pushes the score further from the label. It is added."""
    return train(X, y, epochs, -learning_rate)[-1]


@mistake("fit")
def update_without_label(X, y, epochs, learning_rate=1.0):
    """Your update always adds x, which raises the score. For a −1 point the score must fall:
    the label gives the direction."""
    w = np.zeros(X.shape[1])
    for _ in range(epochs):
        for x, label in zip(X, y, strict=True):
            w += learning_rate * x * ((w @ x) * label <= 0)
    return w


@mistake("fit", same_as="labels_zero_one")
def fit_with_zero_one(X, y, epochs, learning_rate=1.0):
    return reference.fit(X, (y + 1) // 2, epochs, learning_rate)


@mistake("fit")
def learning_rate_ignored(X, y, epochs, learning_rate=1.0):
    """These are the weights for a learning rate of 1. Each update is scaled by `learning_rate`."""
    return reference.fit(X, y, epochs)


@mistake("fit")
def default_learning_rate(X, y, epochs, learning_rate=0.5):
    """Your weights are right only when a learning rate is given. Its default is 1.0."""
    return reference.fit(X, y, epochs, learning_rate)


@mistake("fit", same_as="default_learning_rate")
def default_of_a_tenth(X, y, epochs, learning_rate=0.1):
    return reference.fit(X, y, epochs, learning_rate)


@mistake("fit")
def batch_update(X, y, epochs, learning_rate=1.0):
    """You find all of an epoch's mistakes with the same w. The perceptron updates at once, so
    each point is judged by the weights that the one before it left."""
    w = np.zeros(X.shape[1])
    for _ in range(epochs):
        w += learning_rate * (y * ((X @ w) * y <= 0)) @ X
    return w


@mistake("fit")
def one_update_an_epoch(X, y, epochs, learning_rate=1.0):
    """Your epoch ends at its first mistake. An epoch visits every row."""
    w = np.zeros(X.shape[1])
    for _ in range(epochs):
        for at in np.flatnonzero((X @ w) * y <= 0)[:1]:
            w += learning_rate * y[at] * X[at]
    return w


@mistake("fit")
def single_epoch(X, y, epochs, learning_rate=1.0):
    """These are the weights after one epoch. Look for a missing loop, a `return` inside it, a w
    that is reset in each epoch, or a stopping test that compares w with itself: `old = w` makes
    no copy."""
    return reference.fit(X, y, min(epochs, 1), learning_rate)


@mistake("fit")
def epochs_off_by_one(X, y, epochs, learning_rate=1.0):
    """You run one epoch too few or too many. Look at the ends of your range."""
    return reference.fit(X, y, epochs - 1, learning_rate)


@mistake("fit", same_as="epochs_off_by_one")
def epoch_too_many(X, y, epochs, learning_rate=1.0):
    return reference.fit(X, y, epochs + 1, learning_rate)


@mistake("fit")
def row_skipped(X, y, epochs, learning_rate=1.0):
    """Your loop misses the first or the last row. Look at the ends of your range."""
    return reference.fit(X[:-1], y[:-1], epochs, learning_rate)


@mistake("fit", same_as="row_skipped")
def first_row_skipped(X, y, epochs, learning_rate=1.0):
    return reference.fit(X[1:], y[1:], epochs, learning_rate)


@mistake("fit")
def rows_out_of_order(X, y, epochs, learning_rate=1.0):
    """You visit the rows in another order, or at random. The result depends on the order, so do not
    shuffle: go from first to last."""
    return reference.fit(X[::-1], y[::-1], epochs, learning_rate)


@mistake("fit", same_as="rows_out_of_order")
def rows_shuffled_with_a_seed(X, y, epochs, learning_rate=1.0):
    rng = np.random.default_rng(0)
    order = [at for _ in range(epochs) for at in rng.permutation(len(X))]
    return reference.fit(X[order], y[order], 1, learning_rate)


@mistake("fit", same_as="rows_out_of_order")
def rows_shuffled(X, y, epochs, learning_rate=1.0):
    order = np.random.default_rng().permutation(len(X))
    return reference.fit(X[order], y[order], epochs, learning_rate)


@mistake("fit")
def start_not_zero(X, y, epochs, learning_rate=1.0):
    """Your weights do not start at zero. Every call begins with a new w = 0."""
    return train(X, y, epochs, learning_rate, start=1.0)[-1]


@mistake("fit")
def stops_when_predictions_are_right(X, y, epochs, learning_rate=1.0):
    """You stop once every prediction is right. A +1 point on the boundary is predicted right,
    but still causes an update."""
    for w in train(X, y, epochs, learning_rate)[len(X) :: len(X)]:
        if (np.where(X @ w >= 0, 1, -1) == y).all():
            return w
    return reference.fit(X, y, epochs, learning_rate)


@mistake("fit")
def not_the_last_weights(X, y, epochs, learning_rate=1.0):
    """You return the best or the average of the weights seen on the way. Those are useful
    variants, but here the answer is the last w."""
    return min(train(X, y, epochs, learning_rate), key=lambda w: np.sum((X @ w) * y <= 0))


@mistake("fit", same_as="not_the_last_weights")
def averaged_weights(X, y, epochs, learning_rate=1.0):
    history = train(X, y, epochs, learning_rate)
    return np.mean(history[1:] or history, axis=0)


@mistake("fit")
def integer_weights(X, y, epochs, learning_rate=1.0):
    """Your weights are integers when `X` is, so they cannot take a fraction of a step. Make w
    an array of floats."""
    w = np.zeros_like(X[0])
    for _ in range(epochs):
        for x, label in zip(X, y, strict=True):
            if (w @ x) * label <= 0:
                w[:] = w + learning_rate * label * x
    return w


@mistake("fit", same_as="integer_weights")
def integer_weights_refuse_floats(X, y, epochs, learning_rate=1.0):
    w = np.zeros_like(X[0])
    for _ in range(epochs):
        for x, label in zip(X, y, strict=True):
            if (w @ x) * label <= 0:
                w += learning_rate * label * x
    return w


@mistake("fit")
def fit_adds_bias(X, y, epochs, learning_rate=1.0):
    """There is one weight too many. `X` already holds its column of ones."""
    return reference.fit(np.column_stack([np.ones(len(X)), X]), y, epochs, learning_rate)


@mistake("fit")
def boundary_not_updated(X, y, epochs, learning_rate=1.0):
    """You update at w = 0, but not at later scores of exactly 0. One test covers both:
    (w·x)y ≤ 0."""
    w = np.zeros(X.shape[1])
    for _ in range(epochs):
        for x, label in zip(X, y, strict=True):
            if (w @ x) * label < 0 or not w.any():
                w += learning_rate * label * x
    return w


@mistake("fit")
def learning_rate_decays(X, y, epochs, learning_rate=1.0):
    """Your steps shrink from one epoch to the next. Here the learning rate stays the same."""
    w = np.zeros(X.shape[1])
    for epoch in range(epochs):
        w = train(X, y, 1, learning_rate / (epoch + 1), start=w)[-1]
    return w
