import numpy as np
import pytest
from sklearn.metrics import accuracy_score, log_loss, mean_squared_error
from support import load_reference

reference = load_reference("evaluation")
rng = np.random.default_rng(0)


def test_measures_agree_with_scikit_learn():
    labels, guesses = rng.integers(3, size=(2, 50))
    values, estimates = rng.normal(size=(2, 50))
    table = rng.dirichlet([2, 2, 2], 50)
    assert reference.accuracy(labels, guesses) == pytest.approx(accuracy_score(labels, guesses))
    assert reference.mse(values, estimates) == pytest.approx(mean_squared_error(values, estimates))
    given = table[np.arange(50), labels]
    assert reference.average_log_probability(given) == pytest.approx(-log_loss(labels, table))


def test_split_is_a_shuffled_partition():
    split = reference.train_val_test_split(47, 0.21, 0.3, rng)
    assert [len(part) for part in split] == [23, 10, 14]
    assert sorted(np.concatenate(split)) == list(range(47))
    assert all(np.ptp(part) >= len(part) for part in split)
