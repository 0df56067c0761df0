import numpy as np

from grader.checks import mistake


def scores(X_train, y_train, X):
    """A quick classifier for the mistakes to spoil: nearness to each class's mean image."""
    means = np.array([X_train[y_train == label].mean(axis=0) for label in range(10)], np.float32)
    return X @ means.T - (means**2).sum(axis=1) / 2


@mistake("classify")
def scores_for_labels(X_train, y_train, X_test):
    """You return ten numbers for each image, one for each class. Return the class that wins."""
    return scores(X_train, y_train, X_test)


@mistake("classify")
def labels_as_column(X_train, y_train, X_test):
    """Your labels form a column of shape (n, 1). Return them flat."""
    return scores(X_train, y_train, X_test).argmax(axis=1, keepdims=True)


@mistake("classify")
def winner_along_wrong_axis(X_train, y_train, X_test):
    """You return one entry for each class, not for each image. Look at the axis along which you
    pick the winner."""
    return scores(X_train, y_train, X_test).argmax(axis=0)


@mistake("classify")
def training_images_labelled(X_train, y_train, X_test):
    """You return a label for each training image. The task asks about the rows of `X_test`."""
    return y_train.copy()


@mistake("classify")
def indices_for_labels(X_train, y_train, X_test):
    """These numbers are far too large for classes. If they are positions of training images, look
    up their labels in `y_train`."""
    return np.abs(X_test[:, :1].astype(np.int16) - X_train[:, 0]).argmin(axis=1)


@mistake("classify")
def labels_from_one(X_train, y_train, X_test):
    """Your labels run from 1 to 10. The classes are numbered from 0, as in `y_train`."""
    return scores(X_train, y_train, X_test).argmax(axis=1) + 1


@mistake("classify")
def labels_not_whole(X_train, y_train, X_test):
    """Your labels have decimals, as if the classes were amounts that can be averaged or fitted.
    They are only names: give each class its own score or count, and pick the best."""
    return y_train[: len(X_test)] / 2 + 2


@mistake("classify")
def one_class_only(X_train, y_train, X_test):
    """Every image gets the same label. If you trained a model, look for NaN in its scores, from
    unscaled pixels, too large a step or a division by zero: `argmax` then picks the first."""
    return np.zeros(len(X_test), int)


@mistake("classify")
def worst_class_chosen(X_train, y_train, X_test):
    """You do clearly worse than guessing, so your method knows something and uses it backwards.
    Look for `argmin` in place of `argmax`, or for a wrong sign."""
    return scores(X_train, y_train, X_test).argmin(axis=1)


@mistake("classify")
def no_better_than_guessing(X_train, y_train, X_test):
    """Guessing does as well as this. If you trained a model, check that images and labels stay
    paired when you shuffle, and that the test images are prepared like the others and kept in
    order."""
    return y_train[: len(X_test)].copy()
