import numpy as np
import pandas as pd

from exercises.pandas_basics.support import assert_summary, text
from grader.checks import assert_close, points


@points(0.5)
def test_make_series(student, reference, rng):
    """Floats keep their order under labels that are unsorted numbers."""
    values, labels = rng.normal(size=6).tolist(), [3, 0, *(10 + rng.permutation(4)).tolist()]
    assert_close(student.make_series(values, labels), reference.make_series(values, labels))


@points(0.25)
def test_make_series_repeats(student, reference, rng):
    """Every value is kept when a label or a value repeats."""
    values, labels = rng.permutation(90)[[0, 1, 2, 3, 1]].tolist(), ["u", "q", "u", "k", "z"]
    assert_close(student.make_series(values, labels), reference.make_series(values, labels))


def column(rng, n):
    """Skewed, so that the mean is not the median, and well spread for every seed."""
    return rng.permutation(np.linspace(1, 3, n) ** 2) + rng.uniform(0, 0.5, n)


def with_gaps(values, *rows):
    values[list(rows)] = np.nan
    return values


def relabelled(rng, columns):
    df = pd.DataFrame(columns)
    return df.set_axis(3 * rng.permutation(len(df)) + 1)


@points(0.5)
def test_summarize(student, reference, rng):
    """Integers and floats of every width are numeric."""
    df = pd.DataFrame(
        {
            "width": column(rng, 7),
            "count": (4 * column(rng, 7)).astype(np.int64),
            "rank": (-3 * column(rng, 7)).astype(np.int32),
            "depth": column(rng, 7).astype(np.float32),
            "level": np.full(7, 2.5),
        }
    )
    assert_summary(student.summarize(df), reference.summarize(df))


@points(0.5)
def test_summarize_text(student, reference, rng):
    """Text is left out, even if it looks like numbers, and one numeric column gives one row."""
    codes = text([f"0{code}" for code in rng.integers(10, 99, 5)])
    df = relabelled(rng, {"code": codes, "price": column(rng, 5), "shop": text(list("abcab"))})
    assert_summary(student.summarize(df), reference.summarize(df))


@points(0.75)
def test_summarize_missing(student, reference, rng):
    """Each column skips its own missing values, and no others."""
    x, y, z = with_gaps(column(rng, 9), 0, 4), with_gaps(column(rng, 9), 2, 4, 8), column(rng, 9)
    x[1] = z[3] = 0
    df = pd.DataFrame({"x": x, "z": z, "y": y})
    assert_summary(student.summarize(df), reference.summarize(df))


def related(rng, n, slope):
    """A curved and noisy relation, whose r is far from 0, from ±1 and from that of the ranks."""
    x = np.linspace(0, 3, n) + rng.uniform(0, 0.1, n)
    return x, slope * (np.exp(x) + 3 * (-1) ** np.arange(n) + rng.uniform(0, 1, n))


def assert_correlation(student, reference, df, a, b):
    assert_close(student.correlation(df, a, b), reference.correlation(df, a, b))


@points(0.5)
def test_correlation(student, reference, rng):
    """Rising and falling relations between the named columns."""
    x, y = related(rng, 10, 2)
    z = related(rng, 10, -3)[1].astype(int)
    df = relabelled(
        rng, {"w": column(rng, 10), "id": text(list("abcdefghij")), "x": x, "y": y, "z": z}
    )
    assert_correlation(student, reference, df, "x", "y")
    assert_correlation(student, reference, df, "z", "x")


@points(0.5)
def test_correlation_missing(student, reference, rng):
    """A row is left out if either value is missing."""
    x, y = related(rng, 12, 1)
    x[0] = 0
    df = pd.DataFrame({"x": with_gaps(x, 1, 5, 10), "y": with_gaps(y, 2, 5, 11)})
    assert_correlation(student, reference, df, "x", "y")


@points(0.5)
def test_correlation_other_gaps(student, reference, rng):
    """A gap in another column leaves the row in."""
    x, y = related(rng, 9, -1)
    df = pd.DataFrame({"x": x, "y": y, "z": with_gaps(column(rng, 9), 0, 1, 8)})
    assert_correlation(student, reference, df, "y", "x")


def assert_group_means(student, reference, df, by, name):
    assert_close(student.group_means(df, by, name), reference.group_means(df, by, name))


@points(0.5)
def test_group_means(student, reference, rng):
    """Groups are sorted by name, not by size, mean or first appearance."""
    kinds = ["pear", "fig", "plum", "pear", "apple", "fig", "pear", "fig", "pear", "plum"]
    levels = [{"apple": 20, "fig": -20, "pear": 40, "plum": 0}[kind] for kind in kinds]
    df = relabelled(rng, {"kind": text(kinds), "gain": levels + column(rng, 10)})
    assert_group_means(student, reference, df, "kind", "gain")


@points(0.25)
def test_group_means_integers(student, reference, rng):
    """Groups that are numbers sort as numbers, and the mean of integers need not be whole."""
    floors = np.array([10, 2, 10, 0, 2, 10, 2, 0])
    rooms = 6 * rng.permutation(20)[:8] + [1, 1, 0, 1, 1, 0, 0, 0]
    df = pd.DataFrame({"rooms": rooms, "floor": floors})
    assert_group_means(student, reference, df, "floor", "rooms")


@points(0.5)
def test_group_means_other_columns(student, reference, rng):
    """Text and gaps in other columns do not matter."""
    df = pd.DataFrame(
        {
            "age": with_gaps(column(rng, 8), 0, 3),
            "note": text(list("stuvwxyz")),
            "side": text(list("babbabab")),
            "time": column(rng, 8),
        }
    )
    assert_group_means(student, reference, df, "side", "time")
