"""Python does the arithmetic; pandas only holds the answers."""

import math
import statistics

import pandas as pd


def make_series(values, labels):
    return pd.Series(list(values), index=list(labels), dtype=object)


def summarize(df):
    rows = {}
    for name in sorted(df.columns):
        if df[name].dtype.kind in "iuf":
            present = [x for x in df[name].tolist() if not math.isnan(x)]
            rows[name] = {
                "variance": statistics.variance(present),
                "mean": statistics.mean(present),
            }
    return pd.DataFrame.from_dict(rows, orient="index")


def correlation(df, a, b):
    pairs = [(x, y) for x, y in zip(df[a], df[b], strict=True) if not math.isnan(x + y)]
    return statistics.correlation(*zip(*pairs, strict=True))


def group_means(df, by, column):
    groups = {}
    for key, value in zip(df[by], df[column], strict=True):
        groups.setdefault(key, []).append(value)
    return pd.Series({key: sum(groups[key]) / len(groups[key]) for key in sorted(groups)})
