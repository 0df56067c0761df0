import numpy as np
import pytest

from exercises.decision_tree.support import assert_reads_own_tree, assert_same_tree
from grader import pictures
from grader.checks import assert_close, assert_equal, points, show, suspect


def table(text):
    """X and y, from rows of words whose last is the label."""
    rows = np.array([line.split() for line in text.strip().splitlines()])
    return rows[:, :-1], rows[:, -1]


GAMES = X, y = table("""
    Sunny    High   Weak   No
    Sunny    High   Strong No
    Overcast High   Weak   Yes
    Rain     High   Weak   Yes
    Rain     Normal Weak   Yes
    Rain     Normal Strong No
    Overcast Normal Strong Yes
    Sunny    High   Weak   No
    Sunny    Normal Weak   Yes
    Rain     Normal Weak   Yes
    Sunny    Normal Strong Yes
    Overcast High   Strong Yes
    Overcast Normal Weak   Yes
    Rain     High   Strong No
""")
SUNNY = {"attribute": 1, "majority": "No", "children": {"High": "No", "Normal": "Yes"}}
RAIN = {"attribute": 2, "majority": "Yes", "children": {"Weak": "Yes", "Strong": "No"}}
TREE = {
    "attribute": 0,
    "majority": "Yes",
    "children": {"Overcast": "Yes", "Sunny": SUNNY, "Rain": RAIN},
}

# Three labels, and equal rows that disagree.
TRIPS = table("""
    wet far  cold bus
    wet near warm bike
    wet near cold bus
    wet far  warm walk
    wet near mild bus
    dry near mild bike
    dry near mild bus
    wet far  mild walk
    dry near mild walk
    dry near mild walk
    wet near mild bus
    dry far  cold walk
    dry near mild walk
    wet far  warm walk
""")

# Column 0 is the most varied, but says nothing about the label. Column 1 says the most.
FRUIT = table("""
    red    soft small ripe
    red    hard small raw
    red    soft small ripe
    yellow soft small ripe
    yellow soft large ripe
    yellow hard large raw
    green  soft large raw
    green  soft large ripe
    green  soft small ripe
""")


@points(0.5)
def test_entropy(student):
    """The entropy of the 14 games, of three labels, and of one."""
    assert_close(student.entropy(y), 0.940286)
    assert_close(student.entropy(np.array(["a", "b", "c", "a"])), 1.5)
    assert_close(student.entropy(np.array(["a", "a", "a"])), 0, atol=1e-6)


@points(0.75)
def test_gain(student):
    """The gains of Outlook, Humidity and Wind."""
    for attribute, gain in enumerate([0.246750, 0.151836, 0.048127]):
        assert_close(student.information_gain(X[:, attribute], y), gain, atol=1e-5)


@points(0.25)
@pytest.mark.parametrize(
    ("name", "attributes", "best"),
    [("games", [0, 1, 2], 0), ("trips", [1, 2, 0], 2), ("fruit", [0, 1, 2], 1)],
)
def test_best_attribute(student, name, attributes, best):
    """The best of the attributes {attributes} for the {name}."""
    rows, labels = {"games": GAMES, "trips": TRIPS, "fruit": FRUIT}[name]
    assert_equal(student.best_attribute(rows, labels, attributes), best)


@points(0.25)
def test_best_attribute_subset(student):
    """Only the given attributes can be chosen, even if none of them gains anything."""
    assert_equal(student.best_attribute(X, y, [1, 2]), 1)
    assert_equal(student.best_attribute(X, y, [2]), 2)
    rows, labels = table("a c yes \n b c no")
    suspect("zero_gain_never_chosen")
    assert_equal(student.best_attribute(rows, labels, [1]), 1)


@points(0.5)
def test_id3_games(student):
    """The tree of the 14 games."""
    tree, names = student.id3(X, y), ["Outlook", "Humidity", "Wind"]
    show("The tree", yours=pictures.tree(tree, names), expected=pictures.tree(TREE, names))
    assert_same_tree(tree, TREE)


@points(0.5)
def test_id3_trips(student, reference):
    """A deeper tree, in which the attributes run out."""
    tree, expected = student.id3(*TRIPS), reference.id3(*TRIPS)
    names = ["Road", "Distance", "Air"]
    show("The tree", yours=pictures.tree(tree, names), expected=pictures.tree(expected, names))
    assert_same_tree(tree, expected)


@points(0.25)
@pytest.mark.parametrize("depth", [0, 1, 2])
def test_id3_depth(student, reference, depth):
    """The tree stops at a `max_depth` of {depth}."""
    assert_same_tree(student.id3(*TRIPS, max_depth=depth), reference.id3(*TRIPS, max_depth=depth))


@points(0.25)
def test_id3_no_gain(student):
    """Equal leaves are no reason to stop, and nor is a gain of 0."""
    rows, labels = table("a yes \n a yes \n b yes \n b yes \n b no")
    expected = {"attribute": 0, "majority": "yes", "children": {"a": "yes", "b": "yes"}}
    assert_same_tree(student.id3(rows, labels), expected)
    rows, labels = FRUIT
    children = {"red": "ripe", "yellow": "ripe", "green": "ripe"}
    expected = {"attribute": 0, "majority": "ripe", "children": children}
    assert_same_tree(student.id3(rows[:, :1], labels), expected)


@points(0.25)
def test_predict(student):
    """The tree of the 14 games gets them all right, also as your own `id3` builds it."""
    assert_equal(student.predict(TREE, X), y)
    assert_reads_own_tree(student, X, y)


@points(0.25)
def test_predict_small_trees(student):
    """A label may be longer than every value, and a whole tree may be one leaf."""
    rows = np.array([["a"], ["b"], ["a"]])
    tree = {"attribute": 0, "majority": "never", "children": {"a": "never", "b": "always"}}
    assert_equal(student.predict(tree, rows), ["never", "always", "never"])
    assert_equal(student.predict("always", rows), ["always"] * 3)


@points(0.5)
def test_predict_unseen(student):
    """A value with no child gets the majority of the node where the row is stuck."""
    rows, labels = table("""
        Sunny Low    Weak   No
        Snow  High   Strong Yes
        Rain  High   Calm   Yes
        Rain  Low    Strong No
        Fog   Normal Weak   Yes
        Sunny Low    Calm   No
    """)
    assert_equal(student.predict(TREE, rows), labels)
    # No child has the majority's label here.
    tree = {"attribute": 0, "majority": "Yes", "children": {"Sunny": "No", "Rain": "No"}}
    assert_equal(student.predict(tree, rows), ["No", "Yes", "No", "No", "Yes", "No"])
