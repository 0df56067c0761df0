"""Shared by this exercise's checks."""

import functools

import numpy as np

from grader.checks import as_array, assert_close, frozen, is_close, suspect

TRAIN, TEST, K = 1000, 300, 10


def predictions(module, X_train, y_train, X, *settings, **named):
    """Not chained, so that a `fit` that forgets to return self fails only the check of that."""
    model = module.KNNClassifier(*settings, **named)
    model.fit(X_train, y_train)
    return model.predict(X)


def assert_takes_pixels(answer, arrays, expected, mistake):
    """`mistake` is to blame if `answer(*arrays)` differs from the same function's for floats."""
    as_floats = as_array(answer(*(array.astype(float) for array in arrays)), finite=False)
    suspect(mistake)
    returned = answer(*arrays)
    if is_close(returned, as_floats, equal_nan=True):
        suspect()
    assert_close(returned, expected)
    suspect()


@functools.cache
def thumbnails(data):
    """X_train, y_train, X_test and y_test, with each image shrunk to 4 × 4 uint8 pixels."""

    def shrunk(images):
        blocks = images.reshape(-1, 3, 4, 8, 4, 8).sum(axis=3, dtype=np.uint16).sum(axis=4)
        return frozen((blocks // 64).astype(np.uint8).reshape(len(images), -1))

    X_train, X_test = shrunk(data.X_train[:TRAIN]), shrunk(data.X_test[:TEST])
    return X_train, data.y_train[:TRAIN], X_test, data.y_test[:TEST]
