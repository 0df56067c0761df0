import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from grader import pictures
from grader.checks import assert_close, assert_equal, expect, points, show


def test_survival_rate(student):
    """The fraction of the seedlings that survived."""
    assert_close(student.survival_rate, pd.read_csv("data/seedlings.csv")["survived"].mean())


def test_means(student, reference):
    """The mean water and light of each group."""
    assert_close(student.means, reference.means)


@points(2)
def test_histogram(student):
    """A histogram of the light, with ten bars and both axes labelled."""
    [axes] = student.figure.axes
    show("Your histogram", yours=pictures.figure(student.figure))
    expect(len(axes.bars) == 1, "Draw one histogram.")
    light = pd.read_csv("data/seedlings.csv")["light_hours"]
    assert_close(axes.bars[0].heights, np.histogram(light, 10)[0], what="the bars' heights")
    expect(axes.xlabel and axes.ylabel, "Label both axes.")


def test_pipeline(student):
    """The model is a fitted pipeline that ends in five nearest neighbours."""
    expect(isinstance(student.model, Pipeline), "`model` should be a Pipeline.")
    assert_equal(student.model[-1].n_neighbors, 5, what="the number of neighbours")
    seedling = pd.DataFrame({"water_ml": [300], "light_hours": [8]})
    expect(student.model.predict(seedling)[0] in (0, 1), "The model should predict 0 or 1.")
