"""Series, DataFrames and their statistics."""

from collections.abc import Sequence
from typing import Any

import pandas as pd


def make_series(values: Sequence[Any], labels: Sequence[Any]) -> pd.Series:
    """The values, indexed by the labels."""
    return pd.Series(values, index=labels)


def summarize(df: pd.DataFrame) -> pd.DataFrame:
    """The mean and sample variance of each numeric column. pandas skips missing values itself."""
    numbers = df.select_dtypes("number")
    return pd.DataFrame({"mean": numbers.mean(), "variance": numbers.var()})


def correlation(df: pd.DataFrame, a: str, b: str) -> float:
    """Pearson's r over the rows that have both values."""
    return float(df[a].corr(df[b]))


def group_means(df: pd.DataFrame, by: str, column: str) -> pd.Series:
    """The column's mean in each group. `groupby` sorts the groups."""
    return df.groupby(by)[column].mean()
