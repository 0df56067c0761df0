import numpy as np
import pandas as pd

from exercises.pandas_basics.support import assert_summary, text
from grader.checks import assert_close, points

# The README's example.
MARKS = pd.DataFrame(
    {
        "team": text(["red", "blue", "red", "blue"]),
        "hours": [1, 2, 3, 10],
        "mark": [2, 6, 7, np.nan],
    }
)
WEATHER = pd.DataFrame({"sun": [1, 2, 4, 8, 9, 3, 5], "rain": [9.5, 4, 5, 0, 1.5, 8, 2]})


@points(0.25)
def test_make_series(student, reference):
    """Each value gets its label."""
    values, labels = [4, 7, 9, -1], ["d", "b", "a", "c"]
    assert_close(student.make_series(values, labels), reference.make_series(values, labels))


@points(0.25)
def test_make_series_repeats(student, reference):
    """A label may repeat."""
    values, labels = [4, 7, 9], ["b", "a", "b"]
    assert_close(student.make_series(values, labels), reference.make_series(values, labels))


@points(0.25)
def test_make_series_mixed(student, reference):
    """Values of mixed types stay as they are."""
    values, labels = [12, 3.2, "Student One"], ["mark", "gpa", "name"]
    assert_close(student.make_series(values, labels), reference.make_series(values, labels))


@points(0.75)
def test_summarize(student, reference):
    """The mean and sample variance of two columns."""
    assert_summary(student.summarize(WEATHER), reference.summarize(WEATHER))


@points(0.25)
def test_summarize_widths(student, reference):
    """Integers and floats of 32 bits are numeric too."""
    df = WEATHER.assign(hail=WEATHER["sun"].astype(np.int32), fog=WEATHER["rain"].astype("f4"))
    assert_summary(student.summarize(df), reference.summarize(df))


@points(0.75)
def test_summarize_example(student, reference):
    """In the worked example, the text and the missing mark are skipped."""
    assert_summary(student.summarize(MARKS), reference.summarize(MARKS))


@points(0.5)
def test_correlation(student):
    """More sun goes with less rain."""
    assert_close(student.correlation(WEATHER, "sun", "rain"), -0.833108)


@points(0.5)
def test_correlation_example(student):
    """In the worked example, the row without a mark is left out."""
    assert_close(student.correlation(MARKS, "hours", "mark"), 5 / 28**0.5)


@points(0.25)
def test_correlation_gaps(student, reference):
    """A row is left out for a gap in either of the two columns, but not for one elsewhere."""
    df = WEATHER.assign(wind=[3, 1, 4, 1, 5, 9, np.nan]).astype(float)
    df.loc[1, "sun"] = df.loc[4, "rain"] = np.nan
    assert_close(student.correlation(df, "sun", "rain"), reference.correlation(df, "sun", "rain"))


@points(0.25)
def test_group_means(student, reference):
    """Groups of different sizes get their means, in sorted order."""
    df = WEATHER[["rain"]].assign(place=text(["hill", "bay", "hill", "city", "bay", "hill", "bay"]))
    got = student.group_means(df, "place", "rain")
    assert_close(got, reference.group_means(df, "place", "rain"))


@points(0.25)
def test_group_means_example(student):
    """In the worked example, the missing mark does not matter to the hours."""
    assert_close(student.group_means(MARKS, "team", "hours"), pd.Series({"blue": 6.0, "red": 2.0}))


@points(0.25)
def test_group_means_beside_text(student):
    """Another column may hold text."""
    df = MARKS.assign(name=text(["Ada", "Bo", "Cy", "Di"]))
    assert_close(student.group_means(df, "team", "hours"), pd.Series({"blue": 6.0, "red": 2.0}))


@points(0.25)
def test_group_means_numbers(student, reference):
    """Groups that are numbers sort as numbers."""
    df = WEATHER.assign(day=[10, 2, 10, 7, 2, 10, 2])
    assert_close(student.group_means(df, "day", "rain"), reference.group_means(df, "day", "rain"))
