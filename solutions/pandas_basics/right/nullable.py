"""The nullable and categorical types of pandas, and its longer ways round."""

import pandas as pd


def make_series(values, labels):
    return pd.DataFrame({"label": labels, "value": values}).set_index("label")["value"]


def summarize(df):
    described = df.describe().T.astype("Float64")
    return described.assign(variance=described["std"] ** 2)[["mean", "variance"]]


def correlation(df, a, b):
    return df.convert_dtypes().corr(numeric_only=True).loc[a, b]


def group_means(df, by, column):
    df = df.convert_dtypes().astype({by: "category"})
    return df.pivot_table(column, by, observed=True)[column]
