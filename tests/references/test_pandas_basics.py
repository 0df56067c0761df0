import numpy as np
import pandas as pd
from scipy import ndimage, stats
from support import load_reference

reference = load_reference("pandas_basics")
rng = np.random.default_rng(0)
x, y, z = rng.normal(size=(3, 20))
x[[1, 4]] = y[[4, 9]] = np.nan
groups = rng.permutation(np.arange(20) % 3)
df = pd.DataFrame({"x": x, "kind": np.array(list("abc"))[groups], "y": y, "z": z})


def test_make_series_keeps_values_and_labels():
    series = reference.make_series([12, 3.2, "text"], ["b", "a", "b"])
    assert list(series.items()) == [("b", 12), ("a", 3.2), ("b", "text")]


def test_summarize_agrees_with_scipy():
    summary = reference.summarize(df)
    described = stats.describe(np.column_stack([x, y, z]), nan_policy="omit")
    assert summary.index.tolist() == ["x", "y", "z"]
    np.testing.assert_allclose(summary["mean"], described.mean)
    np.testing.assert_allclose(summary["variance"], described.variance)


def test_correlation_agrees_with_scipy():
    both = ~np.isnan(x + y)
    expected = stats.pearsonr(x[both], y[both]).statistic
    np.testing.assert_allclose(reference.correlation(df, "x", "y"), expected)


def test_group_means_agree_with_scipy():
    means = reference.group_means(df, "kind", "z")
    assert means.index.tolist() == ["a", "b", "c"]
    np.testing.assert_allclose(means, ndimage.mean(z, groups, range(3)))
