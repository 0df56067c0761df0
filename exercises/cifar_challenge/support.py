"""Shared by this exercise's checks."""

import numpy as np

from grader.checks import as_array, suspect

TIERS = {0.3: 0.4, 0.4: 0.7, 0.5: 1.0}
# The README promises 30 s. The rest is for an entry that uses all of them on a busy machine.
TIMES, SECONDS = 25, 33


def as_labels(returned, data):
    """One whole number for each test image. Names what is amiss, in case the check fails."""
    found = as_array(returned)
    if mistake := _slip(found, data):
        suspect(mistake)
    return as_array(found, data.y_test.shape, dtype=int)


def _slip(found, data):
    n, classes = len(data.y_test), len(data.class_names)
    if found.shape != (n,):
        return {
            (n, classes): "scores_for_labels",
            (classes, n): "scores_for_labels",
            (n, 1): "labels_as_column",
            (classes,): "winner_along_wrong_axis",
            data.y_train.shape: "training_images_labelled",
        }.get(found.shape)
    accuracy = np.mean(found == data.y_test)
    signs = {
        "labels_not_whole": (found != found.round()).any(),
        "one_class_only": found.min() == found.max(),
        "indices_for_labels": found.max() > 10 * classes,
        "labels_from_one": (found.min(), found.max()) == (1, classes),
        # Guessing gets 10%, give or take 1%.
        "worst_class_chosen": accuracy < 0.055 and np.isin(found, range(classes)).all(),
        "no_better_than_guessing": accuracy < 0.145,
    }
    return next((mistake for mistake, shows in signs.items() if shows), None)
