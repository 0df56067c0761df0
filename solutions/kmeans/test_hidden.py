import numpy as np

from exercises.kmeans.support import (
    assert_fair_draws,
    assert_same_clusters,
    assert_slow_progress,
    assert_updates,
    many_clusters,
    rows_drawn,
)
from grader.checks import (
    assert_close,
    assert_smallest,
    expect,
    points,
    suspect,
    time_limit,
)

# n, d, k. Equal lengths hide no mixed-up axis; a length of 1 tempts code to drop one.
SHAPES = [(30, 5, 4), (4, 4, 4), (9, 1, 3), (1, 3, 2), (6, 2, 1)]


def squared_distances(X, centroids):
    return np.sum((X[:, None] - centroids) ** 2, axis=2)


def clear_run(rng, n, d, k, whole=False):
    """Points and a start that need at least four updates, with no point ever nearly tied."""
    while True:
        X = rng.integers(-30, 31, (n, d)) if whole else rng.normal(0, 10, (n, d))
        centroids, seen = X[:k], []
        while len(seen) < 2 or seen[-1] != seen[-2]:
            distances = squared_distances(X, centroids)
            nearest, labels = np.sort(distances), distances.argmin(axis=1)
            members = np.eye(k)[labels].T
            if (nearest[:, 1] - nearest[:, 0]).min() < 0.05 or not members.any(axis=1).all():
                break
            centroids = members @ X / members.sum(axis=1, keepdims=True)
            seen.append(labels.tolist())
        else:
            if len(seen) > 4:
                return X, X[:k].copy()


def assert_runs(student, reference, *arguments, scale=1.0):
    assert_same_clusters(student.kmeans(*arguments), reference.kmeans(*arguments), scale)


@points(0.25)
def test_init(student, rng):
    """Different rows of X, from one of them to all of them."""
    for n, d, k in ((20, 3, 20), (9, 4, 5), (7, 1, 3), (5, 2, 1), (1, 3, 1)):
        X = rng.permutation(n * d).reshape(n, d) + (rng.random() if k > 1 else 0)
        rows_drawn(student, X, k, rng)


@points(0.25)
def test_init_random(student, rng):
    """Any rows can be drawn, in any combination."""
    assert_fair_draws(student, rng)


@points(0.25)
def test_init_repeatable(student, rng):
    """Generators with the same seed give the same centroids."""
    X, seed = rng.normal(size=(40, 3)), rng.integers(1 << 32)
    first, again = (rows_drawn(student, X, 8, np.random.default_rng(seed)) for _ in range(2))
    if first != again:
        suspect("rng_not_used")
    expect(first == again, "Two generators with the same seed gave different centroids.")


@points(0.5)
def test_assign(student, rng):
    """The nearest centroid for tables of any shape, with large or small distances."""
    cases = [(150, 5, 6, 1), *((*shape, 1) for shape in SHAPES), (20, 3, 4, 1e6), (20, 3, 4, 1e-3)]
    for n, d, k, scale in cases:
        X, centroids = rng.normal(0, scale, (n, d)), rng.normal(0, scale, (k, d))
        assert_smallest(student.assign(X, centroids), squared_distances(X, centroids))


@points(0.25)
def test_assign_edges(student, rng):
    """Integers, ties, points that lie on a centroid, and hundreds of centroids."""
    grid = rng.permutation(np.indices((5, 5)).reshape(2, -1).T) - 2
    corners = np.array([[-2, 0], [2, 0], [0, 2], [2, 0]])
    spread = rng.normal(size=(300, 6))
    for X, centroids in ((grid, corners), (grid, 0.7 * corners + 0.1), (spread[-12:], spread)):
        assert_smallest(student.assign(X, centroids), squared_distances(X, centroids))


@points(0.5)
def test_update(student, reference, rng):
    """Means by the given labels, for tables of any shape and for integers."""
    cases = [(rng.normal(size=(n, d)), rng.normal(size=(k, d))) for n, d, k in SHAPES if n >= k]
    cases.append((rng.integers(-9, 10, (21, 4)), rng.integers(-9, 10, (3, 4))))
    for X, centroids in cases:
        labels = rng.permutation(np.arange(len(X)) % len(centroids))
        want = reference.update(X, labels, centroids)
        assert_close(student.update(X, labels, centroids), want, atol=1e-5)


@points(0.5)
def test_update_empty(student, reference, rng):
    """Empty clusters keep their centroids, and a cluster of one point moves to that point."""
    X, centroids = rng.normal(size=(8, 3)), rng.normal(3, 1, (5, 3))
    X[0] = 0
    for used in ([3, 1, 1, 2, 1, 2, 2, 1], [0, 4, 4, 2, 4, 4, 2, 2], [1] * 8):
        want = reference.update(X, np.array(used), centroids)
        assert_updates(student, X, np.array(used), centroids, want)


@points(0.5)
def test_inertia(student, reference, rng):
    """The inertia for any labels and shapes, with empty clusters and with integers."""
    cases = [(rng.normal(size=(n, d)), rng.normal(size=(k, d))) for n, d, k in SHAPES]
    cases.append((rng.integers(-9, 10, (7, 3)), rng.normal(size=(12, 3))))
    for X, centroids in cases:
        labels = rng.integers(len(centroids), size=len(X))
        want = reference.inertia(X, labels, centroids)
        assert_close(student.inertia(X, labels, centroids), want, atol=1e-5)


@points(0.5)
def test_kmeans(student, reference, rng):
    """From the given start to the end, for floats and for integers."""
    assert_runs(student, reference, *clear_run(rng, 45, 3, 4))
    assert_runs(student, reference, *clear_run(rng, 40, 2, 3, whole=True))


@points(0.5)
def test_kmeans_max_iter(student, reference, rng):
    """At most `max_iter` updates, and labels that belong to the returned centroids."""
    X, start = clear_run(rng, 45, 2, 4)
    for max_iter in (2, 1, 3):
        assert_runs(student, reference, X, start, max_iter)


@points(0.5)
def test_kmeans_slow_progress(student, reference, rng):
    """It goes on while any label changes, however little the centroids move."""
    assert_slow_progress(student, reference, rng)


@points(0.25)
def test_kmeans_edges(student, reference, rng):
    """A cluster that stays empty, a start that puts all points in cluster 0, and k = 1."""
    X, start = clear_run(rng, 30, 2, 3)
    # Away from the origin, a centroid that is reset to zero cannot pass for one that is redrawn.
    assert_runs(student, reference, X + 50, np.insert(start + 50, 1, 500, axis=0))
    assert_runs(student, reference, X, start[:1])
    # The second centroid gets its first points only after the first has moved away from them.
    line = np.array([[0.0], [1], [20], [21], [22], [23]]) + rng.uniform(0, 0.2, (6, 1))
    assert_runs(student, reference, line, np.array([[1.0], [-4]]))


@points(0.5)
@time_limit(100, seconds=0.7)
def test_kmeans_speed(student, reference, rng):
    """Another 2,560 points and 64 centroids, within the runtime limit."""
    assert_runs(student, reference, *many_clusters(rng.integers(2**62)))
