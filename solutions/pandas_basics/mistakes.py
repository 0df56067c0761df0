import numpy as np
import pandas as pd
import pandas_basics as reference

from grader.checks import mistake


def numeric(df):
    return df.select_dtypes("number")


def summary(means, variances):
    return pd.DataFrame({"mean": means, "variance": variances})


@mistake("make_series")
def labels_ignored(values, labels):
    """Your Series has the default index 0, 1, 2, …. The labels should be its index."""
    return pd.Series(values)


@mistake("make_series")
def values_and_labels_swapped(values, labels):
    """The labels became your data, and the values your index."""
    return pd.Series(labels, index=values)


@mistake("make_series")
def series_sorted(values, labels):
    """You sorted the Series by its labels. Keep the order that you were given."""
    return pd.Series(values, index=labels).sort_index()


@mistake("make_series")
def reindexed_not_labelled(values, labels):
    """You looked the labels up in a Series that already had the index 0, 1, 2, …, and those not
    found gave NaN. Give the labels when the Series is first made."""
    return pd.Series(values).reindex(labels)


@mistake("make_series")
def repeated_labels_merged(values, labels):
    """A repeated label lost a value. A dict holds each key once, but an index may repeat."""
    return pd.Series(dict(zip(labels, values, strict=True)))


@mistake("make_series")
def values_converted(values, labels):
    """You forced all values into one type. A NumPy array does that too, and turns numbers into
    text if there is any. A Series can take the list as it is."""
    return pd.Series(np.array(values), index=labels)


@mistake("make_series", same_as="values_converted")
def values_as_floats(values, labels):
    return pd.Series(values, index=labels, dtype=float)


@mistake("make_series")
def table_for_series(values, labels):
    """You made a DataFrame, which is a table. One labelled column is a Series."""
    return pd.DataFrame(values, index=labels)


@mistake("summarize")
def population_variance(df):
    """You divided by n, as NumPy does by default. The sample variance divides by n − 1."""
    return summary(numeric(df).mean(), numeric(df).var(ddof=0))


@mistake("summarize")
def deviation_for_variance(df):
    """This is the standard deviation, which `describe` lists. The variance is its square."""
    return summary(numeric(df).mean(), numeric(df).std())


@mistake("summarize", same_as="deviation_for_variance")
def deviation_from_describe(df):
    return df.describe().T[["mean", "std"]]


@mistake("summarize")
def median_for_mean(df):
    """This is the median, the middle value. The task asks for the mean."""
    return summary(numeric(df).median(), numeric(df).var())


@mistake("summarize")
def summary_transposed(df):
    """Your statistics are the rows. They should be the columns, with a row for each numeric
    column of `df`."""
    return reference.summarize(df).T


@mistake("summarize")
def summary_column_names(df):
    """Your columns have other names. They must be exactly `mean` and `variance`; `agg` names its
    results after the functions that it ran."""
    return numeric(df).agg(["mean", "var"]).T


@mistake("summarize")
def summary_drops_rows(df):
    """You dropped every row with a gap anywhere, and its other values went with it. Each column
    skips only its own missing values."""
    return reference.summarize(df.dropna())


@mistake("summarize")
def summary_drops_columns(df):
    """You left out the columns that have gaps. Keep them, and skip only the missing values."""
    return reference.summarize(df.dropna(axis=1))


@mistake("summarize")
def summary_fills_gaps(df):
    """You filled the gaps with a value, which then counts as data. Skip them, so that they do not
    count towards n either."""
    return reference.summarize(numeric(df).fillna(0))


@mistake("summarize", same_as="summary_fills_gaps")
def summary_fills_with_mean(df):
    return reference.summarize(numeric(df).fillna(numeric(df).mean()))


@mistake("summarize")
def gaps_counted_in_n(df):
    """Your n is the number of rows, gaps included. Count only the values that are present."""
    means = numeric(df).sum() / len(df)
    return summary(means, ((numeric(df) - means) ** 2).sum() / (len(df) - 1))


@mistake("summarize")
def summary_keeps_nan(df):
    """One missing value turned a column's statistics into NaN, as it does in a plain NumPy array.
    Missing values have to be skipped."""
    return summary(numeric(df).mean(skipna=False), numeric(df).var(skipna=False))


@mistake("summarize")
def text_not_left_out(df):
    """You asked for the mean of a text column. Pick out the numeric columns first."""
    return summary(df.mean(), df.var())


@mistake("summarize", same_as="text_not_left_out")
def text_aggregated(df):
    return df.agg(["mean", "var"]).T.set_axis(["mean", "variance"], axis=1)


@mistake("summarize")
def text_kept_as_rows(df):
    """Text columns still have rows in your summary. Leave them out altogether."""
    return reference.summarize(df.apply(pd.to_numeric, errors="coerce"))


@mistake("summarize", same_as="text_kept_as_rows")
def text_rows_empty(df):
    return reference.summarize(df).reindex(df.columns)


@mistake("summarize")
def some_numeric_types_missed(df):
    """You kept only some numeric types. Integers and floats of every width count, and pandas has
    one name for them all."""
    return reference.summarize(df.select_dtypes(["int64", "float64"]))


@mistake("summarize", same_as="some_numeric_types_missed")
def only_floats(df):
    return reference.summarize(df.select_dtypes("float"))


@mistake("summarize", same_as="some_numeric_types_missed")
def only_float64(df):
    return reference.summarize(df.loc[:, df.dtypes == "float64"])


@mistake("correlation")
def covariance_for_correlation(df, a, b):
    """This is the covariance, which depends on the columns' units. Pearson's r also divides by
    both standard deviations."""
    return df[a].cov(df[b])


@mistake("correlation")
def correlation_matrix(df, a, b):
    """This is the whole 2 × 2 correlation matrix. Return the one entry that pairs `a` with `b`."""
    return df[[a, b]].corr()


@mistake("correlation", same_as="correlation_matrix")
def correlation_array(df, a, b):
    return df[[a, b]].corr().to_numpy()


@mistake("correlation")
def correlation_keeps_nan(df, a, b):
    """A missing value made the result NaN; NumPy does not skip gaps. Keep only the rows that have
    both values."""
    return np.corrcoef(df[a], df[b])[0, 1]


@mistake("correlation")
def correlation_drops_rows(df, a, b):
    """You dropped rows with a gap in any column. Only gaps in `a` and `b` matter."""
    return reference.correlation(df.dropna(), a, b)


@mistake("correlation")
def correlation_fills_gaps(df, a, b):
    """You filled the gaps with 0, which invents points. Leave those rows out."""
    return df[a].fillna(0).corr(df[b].fillna(0))


@mistake("correlation")
def gaps_dropped_separately(df, a, b):
    """You dropped each column's gaps separately, so values from different rows get paired. Drop a
    row from both if either value is missing."""
    return np.corrcoef(df[a].dropna(), df[b].dropna())[0, 1]


@mistake("correlation", same_as="gaps_dropped_separately")
def gaps_dropped_and_cut(df, a, b):
    return np.corrcoef(np.transpose(list(zip(df[a].dropna(), df[b].dropna(), strict=False))))[0, 1]


@mistake("correlation")
def statistics_from_all_rows(df, a, b):
    """Rows where one of the two values is missing still count in your means or deviations. Choose
    the complete rows first, fill nothing in, and compute everything from those."""
    return df[a].cov(df[b]) / (df[a].std() * df[b].std())


@mistake("correlation", same_as="statistics_from_all_rows")
def sums_from_all_rows(df, a, b):
    x, y = df[a] - df[a].mean(), df[b] - df[b].mean()
    return (x * y).sum() / np.sqrt((x**2).sum() * (y**2).sum())


@mistake("correlation")
def mixed_divisors(df, a, b):
    """Your covariance and your deviations divide by different counts, n and n − 1. Use the same
    one in both, and it cancels."""
    both = df[[a, b]].dropna()
    return both[a].cov(both[b]) / both.std(ddof=0).prod()


@mistake("correlation", same_as="mixed_divisors")
def mixed_divisors_reversed(df, a, b):
    both = df[[a, b]].dropna()
    return both[a].cov(both[b], ddof=0) / both.std().prod()


@mistake("correlation")
def rank_correlation(df, a, b):
    """This is Spearman's correlation, which compares ranks. Pearson's compares the values."""
    return df[[a, b]].corr(method="spearman").iloc[0, 1]


@mistake("correlation")
def correlation_without_sign(df, a, b):
    """You lost the sign. r is negative when one column falls as the other rises."""
    return abs(reference.correlation(df, a, b))


@mistake("correlation")
def correlation_squared(df, a, b):
    """This is r², which has no sign. Return r itself."""
    return reference.correlation(df, a, b) ** 2


@mistake("correlation")
def correlation_not_centred(df, a, b):
    """This is the cosine between the raw columns. Pearson's r takes each one's mean away first."""
    x, y = df[[a, b]].dropna().to_numpy().T
    return x @ y / np.sqrt((x @ x) * (y @ y))


@mistake("correlation")
def correlation_of_whole_table(df, a, b):
    """You correlate the whole table, and that fails on its text. Only two columns are needed."""
    return df.corr().loc[a, b]


@mistake("group_means")
def groups_unsorted(df, by, column):
    """Your groups are in the order in which they first appear. Sort them by their labels."""
    return df.groupby(by, sort=False)[column].mean()


@mistake("group_means")
def groups_sorted_by_mean(df, by, column):
    """You sorted by the means. Sort by the index, which holds the groups' labels."""
    return reference.group_means(df, by, column).sort_values()


@mistake("group_means", same_as="groups_sorted_by_mean")
def groups_sorted_by_falling_mean(df, by, column):
    return reference.group_means(df, by, column).sort_values(ascending=False)


@mistake("group_means")
def groups_descending(df, by, column):
    """Your groups run from last to first. Sort them in ascending order."""
    return reference.group_means(df, by, column)[::-1]


@mistake("group_means")
def group_sums(df, by, column):
    """These are the groups' totals, not their means."""
    return df.groupby(by)[column].sum()


@mistake("group_means")
def group_medians(df, by, column):
    """These are the groups' medians, not their means."""
    return df.groupby(by)[column].median()


@mistake("group_means")
def group_means_as_table(df, by, column):
    """The means are right, but they are in a DataFrame. Double brackets, `as_index=False` and
    `reset_index` all give a table; the task asks for a Series indexed by group."""
    return df.groupby(by)[[column]].mean()


@mistake("group_means", same_as="group_means_as_table")
def groups_as_column(df, by, column):
    return df.groupby(by, as_index=False)[column].mean()


@mistake("group_means")
def groups_not_reduced(df, by, column):
    """Grouping only splits the rows. Each group still has to be reduced to its mean."""
    return df.groupby(by)[column]


@mistake("group_means")
def mean_for_each_row(df, by, column):
    """You return a value for each row, as `transform` does. There should be one for each group."""
    return df.groupby(by)[column].transform("mean")


@mistake("group_means")
def groups_drop_rows(df, by, column):
    """You dropped rows for gaps in other columns, which have no bearing on this mean."""
    return reference.group_means(df.dropna(), by, column)


@mistake("group_means")
def every_column_averaged(df, by, column):
    """You average every column and choose afterwards, which fails if one holds text. Choose the
    column first."""
    return df.groupby(by).mean()[column]


@mistake("group_means")
def group_means_as_dict(df, by, column):
    """The means are right, but they are in a dict. Make a Series of them."""
    return reference.group_means(df, by, column).to_dict()


@mistake("group_means")
def group_labels_lost(df, by, column):
    """Your Series has the default index 0, 1, 2, …, so nothing tells which mean is whose. The
    groups' labels should be its index."""
    return reference.group_means(df, by, column).reset_index(drop=True)


@mistake("group_means")
def groups_sorted_as_text(df, by, column):
    """You turned the groups' labels into text, where "10" comes before "2". Leave them as they
    are."""
    return df.groupby(df[by].astype(str))[column].mean()


@mistake("summarize")
def summary_names_lost(df):
    """Your summary has the default index 0, 1, 2, …. The names of the numeric columns should be
    its index."""
    return reference.summarize(df).reset_index(drop=True)
