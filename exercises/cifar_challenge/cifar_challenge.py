"""The CIFAR-10 challenge. The lesson has the rules and some ideas."""

import numpy as np


def classify(X_train: np.ndarray, y_train: np.ndarray, X_test: np.ndarray) -> np.ndarray:
    """Learn from the training images by any method, and label the test images: shape (1000,).

    X_train is (4000, 3072) and X_test is (1000, 3072), both uint8. A row is a 32 × 32 image:
    1,024 red, then green, then blue values, each colour row by row. Labels run from 0 to 9.
    Leave every argument unchanged. Runtime limit: 30 s of CPU time and 2 GiB.
    """
    raise NotImplementedError
