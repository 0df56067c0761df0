"""Polynomial regression with weight decay."""

import numpy as np


def polynomial_features(x: np.ndarray, degree: int) -> np.ndarray:
    """The powers 0 to `degree` of x, as columns."""
    return np.vander(np.asarray(x, float), degree + 1, increasing=True)


def weight_decay_loss(w: np.ndarray, X: np.ndarray, y: np.ndarray, lam: float) -> float:
    """MSE + λwᵀw."""
    return _mse(w, X, y) + lam * float(np.dot(w, w))


def fit_weight_decay(X: np.ndarray, y: np.ndarray, lam: float) -> np.ndarray:
    """Solves (XᵀX + nλI)w = Xᵀy as least squares with d more rows, to avoid forming XᵀX."""
    n, d = np.shape(X)
    rows = np.vstack([X, np.sqrt(n * lam) * np.eye(d)])
    w, *_ = np.linalg.lstsq(rows, np.concatenate([y, np.zeros(d)]))
    return w


def capacity_curve(
    x_train: np.ndarray,
    y_train: np.ndarray,
    x_test: np.ndarray,
    y_test: np.ndarray,
    degrees: list[int],
    lam: float = 0.0,
) -> tuple[np.ndarray, np.ndarray]:
    """The training and test MSE of a polynomial of each degree."""
    train_mse, test_mse = [], []
    for degree in degrees:
        X_train, X_test = polynomial_features(x_train, degree), polynomial_features(x_test, degree)
        w = fit_weight_decay(X_train, y_train, lam)
        train_mse.append(_mse(w, X_train, y_train))
        test_mse.append(_mse(w, X_test, y_test))
    return np.array(train_mse), np.array(test_mse)


def _mse(w: np.ndarray, X: np.ndarray, y: np.ndarray) -> float:
    return float(np.mean((np.dot(X, w) - y) ** 2))
