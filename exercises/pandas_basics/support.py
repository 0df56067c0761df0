"""Shared by this exercise's checks."""

import pandas as pd

from grader.checks import assert_close, suspect


def text(words):
    """The type that text has in pandas 2, so that no grade depends on the version."""
    return pd.Series(words, dtype=object)


def assert_summary(returned, expected):
    """Rows and columns may come in any order."""
    if isinstance(returned, pd.DataFrame):
        rows, columns = returned.index.tolist(), returned.columns.tolist()
        names, statistics = expected.index.tolist(), expected.columns.tolist()
        if _same(rows, names) and _same(columns, statistics):
            if (rows, columns) != (names, statistics):
                returned = returned.loc[names, statistics]
        elif "mean" in rows and _same(columns, names):
            suspect("summary_transposed")
        elif _same(rows, names) and len(columns) == 2 and "std" not in columns:
            suspect("summary_column_names")
    assert_close(returned, expected)


def _same(labels, expected):
    return len(labels) == len(expected) and all(name in labels for name in expected)
