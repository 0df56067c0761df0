"""NumPy in single precision."""

import numpy as np
import pandas as pd


def make_series(values, labels):
    series = pd.Series(values, name="values")
    series.index = pd.Index(labels, name="labels")
    return series


def summarize(df):
    names = [name for name in df if pd.api.types.is_numeric_dtype(df[name])]
    table = df[names].to_numpy(np.float32)
    statistics = np.column_stack([np.nanmean(table, 0), np.nanvar(table, 0, ddof=1)])
    return pd.DataFrame(statistics, index=names, columns=["mean", "variance"])


def correlation(df, a, b):
    return np.corrcoef(df.dropna(subset=[a, b])[[a, b]].to_numpy().T, dtype=np.float32)[0, 1]


def group_means(df, by, column):
    keys, groups = np.unique(df[by].to_numpy(), return_inverse=True)
    return pd.Series(np.bincount(groups, df[column]) / np.bincount(groups), keys, np.float32)
