"""pandas basics. The lesson explains the ideas.

`df` is a DataFrame with any index. Its columns hold text, or integers or floats of any width, and
a missing number is NaN. Leave every argument unchanged.
"""

from collections.abc import Sequence
from typing import Any

import pandas as pd


def make_series(values: Sequence[Any], labels: Sequence[Any]) -> pd.Series:
    """Return a Series of `values`, in their order, whose index is `labels`.

    Both are lists of one length. Values may be of mixed types, and labels may repeat.
    """
    raise NotImplementedError


def summarize(df: pd.DataFrame) -> pd.DataFrame:
    """Return a DataFrame with a row for each numeric column of df, indexed by that column's name.

    Its columns are "mean" and "variance": the sample variance, which divides by n − 1. Each column
    skips its own missing values, and has at least two others. Text is not numeric, even "007".
    """
    raise NotImplementedError


def correlation(df: pd.DataFrame, a: str, b: str) -> float:
    """Return Pearson's r of the columns named a and b, over the rows where both are present.

    Neither column is constant over those rows.
    """
    raise NotImplementedError


def group_means(df: pd.DataFrame, by: str, column: str) -> pd.Series:
    """Return the mean of `column` for each value of the column `by`, as a Series.

    Its index holds those values, sorted. Neither of these two columns has missing values.
    """
    raise NotImplementedError
