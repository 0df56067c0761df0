import numpy as np

from exercises.kmeans.support import (
    assert_fair_draws,
    assert_same_clusters,
    assert_slow_progress,
    assert_updates,
    creeping,
    many_clusters,
    rows_drawn,
)
from grader import pictures
from grader.checks import (
    as_array,
    as_parts,
    assert_close,
    assert_equal,
    expect,
    points,
    show,
    suspect,
    time_limit,
)

# The README's example.
X = np.array([[0.0, 0], [0, 2], [3, 0], [8, 1], [10, 5]])
START = X[[0, 2]]
LABELS = np.array([0, 0, 1, 1, 1])


@points(0.25)
def test_init(student, rng):
    """The centroids are different rows of X, and any rows can be drawn."""
    for k in (3, 5, 5, 5, 4):
        rows_drawn(student, X, k, rng)
    assert_fair_draws(student, rng)


@points(0.25)
def test_init_random(student):
    """The draw depends on the generator, and on nothing else."""
    rows = np.arange(60.0).reshape(30, 2)
    first, again, other = (
        rows_drawn(student, rows, 6, np.random.default_rng(s)) for s in (1, 1, 2)
    )
    if first != again or first == other:
        suspect("rng_not_used")
    expect(first == again, "Two generators with the same seed gave different centroids.")
    expect(first != other, "Two generators with different seeds gave the same centroids.")


@points(0.25)
def test_assign_example(student):
    """The first labels of the worked example."""
    assert_equal(student.assign(X, START), LABELS)


@points(0.25)
def test_assign_euclidean(student):
    """Nearest means by Euclidean distance."""
    rows = np.array([[0.0, 0], [9, 1], [2, 5], [-4, 3], [3, -4], [1, 1], [-3, -6], [5, 4], [-1, 7]])
    centroids = np.array([[3.0, 3], [5, 0], [-6, 1]])
    assert_equal(student.assign(rows, centroids), [0, 1, 0, 2, 1, 0, 2, 0, 0])


@points(0.25)
def test_assign_three_coordinates(student):
    """Every coordinate counts."""
    rows = np.array([[0.0, 0, 9], [1, 1, 0], [4, 0, 1], [3, 1, 8]])
    assert_equal(student.assign(rows, np.array([[0.0, 0, 0], [3, 1, 9]])), [1, 0, 0, 1])


@points(0.25)
def test_update_example(student):
    """The first update of the worked example, and one with a cluster of a single point."""
    assert_close(student.update(X, LABELS, START), [[0, 1], [7, 2]])
    assert_close(student.update(X, np.array([0, 0, 0, 0, 1]), START), [[2.75, 0.75], [10, 5]])


@points(0.25)
def test_update_integers(student):
    """The means of integers need not be whole."""
    labels, expected = np.array([0, 0, 0, 1, 1]), [[1, 2 / 3], [9, 3]]
    assert_close(student.update(X, labels, START), expected)
    suspect("centroids_truncated")
    assert_close(student.update(X.astype(int), labels, START.astype(int)), expected)


@points(0.5)
def test_update_empty(student):
    """Clusters 1 and 3 have no points, and keep their centroids."""
    centroids = np.array([[1.0, 1], [-4, 6], [5, 5], [20, 30]])
    expected = [[16 / 3, 8 / 3], [-4, 6], [5, 2.5], [20, 30]]
    assert_updates(student, X + 1, np.array([0, 2, 0, 2, 0]), centroids, expected)


@points(0.5)
def test_inertia(student):
    """The inertia at the start of the worked example, and with labels that are not the nearest."""
    assert_close(student.inertia(X, LABELS, START), 104)
    assert_close(student.inertia(X, np.array([1, 0, 1, 0, 1]), START), 152)


@points(0.25)
def test_kmeans_example(student):
    """The worked example, to its end."""
    expected = np.array([[1, 2 / 3], [9, 3]]), np.array([0, 0, 0, 1, 1])
    assert_same_clusters(student.kmeans(X, START), expected)


@points(0.25)
def test_kmeans_one_update(student):
    """After `max_iter` updates, the labels are those of the returned centroids."""
    expected = np.array([[0, 1], [7, 2]]), np.array([0, 0, 0, 1, 1])
    assert_same_clusters(student.kmeans(X, START, max_iter=1), expected)


@points(0.25)
def test_kmeans_max_iter(student, reference, rng):
    """`max_iter` ends a run that needs more updates."""
    rows, start = creeping(rng, 6, 4, 2)
    assert_same_clusters(student.kmeans(rows, start, 3), reference.kmeans(rows, start, 3))


@points(0.25)
def test_kmeans_slow_progress(student, reference, rng):
    """It goes on while any label changes, however little the centroids move."""
    assert_slow_progress(student, reference, rng)


@points(0.25)
def test_kmeans_empty_start(student):
    """A centroid with no points stays, and can win some once the other has moved away."""
    line = np.array([[0.1], [1.2], [20.3], [21], [22.4], [23]])
    expected = np.array([[21.675], [0.65]]), np.array([1, 1, 0, 0, 0, 0])
    found = student.kmeans(line, np.array([[1.0], [-4]]))
    if np.isnan(as_array(as_parts(found, 2)[0], finite=False)).any():
        suspect("empty_cluster_nan")
    assert_same_clusters(found, expected)


@points(0.25)
def test_kmeans_clouds(student, reference, rng):
    """Three clouds are found, although all the centroids start in one corner."""
    rows = rng.normal(0, 0.8, (60, 2)) + np.repeat([[0, 0], [5, 1], [3, 6]], 20, axis=0)
    start = rows[np.argsort(rows.sum(axis=1))[:3]]
    got, want = student.kmeans(rows, start), reference.kmeans(rows, start)

    def panel(found):
        return [
            pictures.points(rows, lambda: found[1]),
            pictures.crosses(lambda: found[0], "centroid"),
            pictures.axis_labels("x₁", "x₂"),
        ]

    show("Clusters and their centroids", yours=panel(got), expected=panel(want))
    assert_same_clusters(got, want)


@points(0.5)
@time_limit(100, seconds=0.7)
def test_kmeans_speed(student, reference, rng):
    """2,560 points and 64 centroids, within the runtime limit."""
    rows, start = many_clusters(rng.integers(2**62))
    assert_same_clusters(student.kmeans(rows, start), reference.kmeans(rows, start))
