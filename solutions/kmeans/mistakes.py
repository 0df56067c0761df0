import kmeans as reference
import numpy as np

from grader.checks import mistake


def by_cluster(X, labels, centroids, centre, when_empty=lambda old: old):
    return np.array(
        [
            centre(X[labels == j]) if j in labels else when_empty(old)
            for j, old in enumerate(centroids)
        ]
    )


def mean(points):
    return points.mean(axis=0)


def run_until(X, centroids, max_iter, is_done):
    labels = reference.assign(X, centroids)
    for _ in range(max_iter):
        old, old_labels = centroids, labels
        centroids = reference.update(X, labels, centroids)
        labels = reference.assign(X, centroids)
        if (labels == old_labels).all() or is_done(centroids - old, labels == old_labels):
            break
    return centroids, labels


@mistake("init_centroids")
def drawn_with_replacement(X, k, rng):
    """The same row can come twice, which wastes a cluster. `rng.integers` draws with
    replacement, and so does `rng.choice` unless you tell it not to."""
    return X[rng.choice(len(X), k)]


@mistake("init_centroids")
def rng_not_used(X, k, rng):
    """Your choice does not follow `rng`. Draw from that generator: not from `np.random`, a new
    generator or a fixed seed, and not simply the first rows."""
    return X[:k]


@mistake("init_centroids", same_as="rng_not_used")
def own_generator(X, k, rng):
    return X[np.random.default_rng().choice(len(X), k, replace=False)]


@mistake("init_centroids")
def not_rows(X, k, rng):
    """Your centroids are not rows of `X`. Draw row numbers, and take those rows whole and
    unchanged."""
    return rng.uniform(X.min(axis=0), X.max(axis=0), (k, X.shape[1]))


@mistake("init_centroids")
def draw_not_fair(X, k, rng):
    """Some rows, or some combinations of rows, are never drawn. Any k of the n rows should be
    possible: look at the range that you draw from."""
    return X[rng.choice(max(k, len(X) - 1), k, replace=False)]


@mistake("assign")
def farthest_centroid(X, centroids):
    """You choose the farthest centroid. The nearest has the smallest distance."""
    return ((X[:, None] - centroids) ** 2).sum(axis=2).argmax(axis=1)


@mistake("assign")
def manhattan_distance(X, centroids):
    """You add up absolute differences, which is the L1 distance. k-means uses the Euclidean
    one, since that is the one for which the mean is the best centroid."""
    return np.abs(X[:, None] - centroids).sum(axis=2).argmin(axis=1)


@mistake("assign")
def nearest_point_of_centroid(X, centroids):
    """You find each centroid's nearest point. It is each point that needs a centroid: look at
    the axis of your `argmin`."""
    return ((X[:, None] - centroids) ** 2).sum(axis=2).argmin(axis=0)


@mistake("assign")
def summed_before_squaring(X, centroids):
    """You add the differences before squaring them, so opposite signs cancel. Square first."""
    return ((X[:, None] - centroids).sum(axis=2) ** 2).argmin(axis=1)


@mistake("assign")
def centroid_norm_missing(X, centroids):
    """You choose the largest dot product. In ‖x‖² − 2x·c + ‖c‖², the last term differs between
    centroids, so it cannot be dropped."""
    return (X @ centroids.T).argmax(axis=1)


@mistake("assign")
def cross_term_without_two(X, centroids):
    """Your expanded square lacks a 2: ‖x − c‖² = ‖x‖² − 2x·c + ‖c‖²."""
    return ((centroids**2).sum(axis=1) - X @ centroids.T).argmin(axis=1)


@mistake("assign")
def two_coordinates_only(X, centroids):
    """Your distance uses only the first two coordinates. Points can have any number."""
    return reference.assign(X[:, :2], centroids[:, :2])


@mistake("update")
def empty_cluster_nan(X, labels, centroids):
    """An empty cluster's centroid becomes NaN, the mean of no points. It should stay as it was."""
    return by_cluster(X, labels, centroids, mean, lambda old: old * np.nan)


@mistake("update")
def empty_cluster_zero(X, labels, centroids):
    """An empty cluster's centroid jumps to the origin. It should stay as it was."""
    return by_cluster(X, labels, centroids, mean, np.zeros_like)


@mistake("update")
def empty_cluster_restarted(X, labels, centroids):
    """An empty cluster's centroid jumps to one of the points. Some libraries do that, but here it
    should stay as it was."""
    return by_cluster(X, labels, centroids, mean, lambda old: X[-1])


@mistake("update")
def empty_cluster_dropped(X, labels, centroids):
    """Empty clusters vanish from your result. Take their number from `centroids`, not from the
    labels that happen to occur."""
    return reference.update(X, labels, centroids)[np.unique(labels)]


@mistake("update", same_as="empty_cluster_dropped")
def clusters_up_to_highest_label(X, labels, centroids):
    return reference.update(X, labels, centroids)[: labels.max() + 1]


@mistake("update")
def centroids_truncated(X, labels, centroids):
    """Floats work, but integers do not. A copy of `centroids`, or `zeros_like` of it, holds
    integers whenever it does, and cannot hold decimals."""
    return reference.update(X, labels, centroids).astype(centroids.dtype)


@mistake("update")
def mean_without_axis(X, labels, centroids):
    """You average all of a cluster's numbers together. Each coordinate has its own mean: give
    the axis."""
    return by_cluster(X, labels, centroids, lambda points: np.full(X.shape[1], points.mean()))


@mistake("update")
def median_for_mean(X, labels, centroids):
    """These are medians. The point with the least sum of squared distances is the mean."""
    return by_cluster(X, labels, centroids, lambda points: np.median(points, axis=0))


@mistake("update")
def not_divided_by_size(X, labels, centroids):
    """Your sums are not divided by the right number. Each cluster has its own count of points."""
    return by_cluster(X, labels, centroids, lambda points: points.sum(axis=0))


@mistake("update", same_as="not_divided_by_size")
def divided_by_all_points(X, labels, centroids):
    return by_cluster(X, labels, centroids, lambda points: points.sum(axis=0) / len(X))


@mistake("update")
def old_centroid_in_mean(X, labels, centroids):
    """The old centroid counts as one of your cluster's points. The mean is over the points
    alone."""
    return np.array([mean(np.vstack([X[labels == j], old])) for j, old in enumerate(centroids)])


@mistake("inertia")
def distances_not_squared(X, labels, centroids):
    """You add up the distances. The inertia adds up their squares."""
    return np.linalg.norm(X - centroids[labels], axis=1).sum()


@mistake("inertia")
def inertia_averaged(X, labels, centroids):
    """You take a mean. The inertia is the sum over all points and coordinates."""
    return reference.inertia(X, labels, centroids) / len(X)


@mistake("inertia", same_as="inertia_averaged")
def inertia_mean_of_entries(X, labels, centroids):
    return reference.inertia(X, labels, centroids) / X.size


@mistake("inertia")
def root_of_inertia(X, labels, centroids):
    """This is the square root of the inertia, as a norm gives it. No root is taken."""
    return np.linalg.norm(X - centroids[labels])


@mistake("inertia")
def absolute_differences(X, labels, centroids):
    """You add up absolute differences. The inertia adds up squared ones."""
    return np.abs(X - centroids[labels]).sum()


@mistake("inertia")
def labels_ignored(X, labels, centroids):
    """You measure to each point's nearest centroid. Use the one that its label names."""
    return reference.inertia(X, reference.assign(X, centroids), centroids)


@mistake("inertia")
def centroids_recomputed(X, labels, centroids):
    """You measure to the clusters' means. Use the centroids that you are given."""
    return reference.inertia(X, labels, reference.update(X, labels, centroids))


@mistake("inertia")
def every_centroid_counted(X, labels, centroids):
    """You add each point's distance to every centroid. Only its own counts."""
    return ((X[:, None] - centroids) ** 2).sum()


@mistake("kmeans")
def stale_labels(X, centroids, max_iter=300):
    """When `max_iter` ends your loop, the labels are from before the last update. They must
    belong to the centroids that you return."""
    _, labels = reference.kmeans(X, centroids, max_iter - 1)
    return reference.update(X, labels, centroids), labels


@mistake("kmeans")
def single_update(X, centroids, max_iter=300):
    """You stop after one update. Look at your stopping test: are the old and the new labels
    really from different rounds, and is it the right way round?"""
    return reference.kmeans(X, centroids, 1)


@mistake("kmeans", same_as="single_update")
def single_update_stale_labels(X, centroids, max_iter=300):
    labels = reference.assign(X, centroids)
    return reference.update(X, labels, centroids), labels


@mistake("kmeans")
def max_iter_ignored(X, centroids, max_iter=300):
    """You run to the end whatever `max_iter` is. It limits the number of updates."""
    return reference.kmeans(X, centroids)


@mistake("kmeans")
def max_iter_off_by_one(X, centroids, max_iter=300):
    """You make one update too many or too few when `max_iter` is the limit."""
    return reference.kmeans(X, centroids, max_iter + 1)


@mistake("kmeans", same_as="max_iter_off_by_one")
def update_too_few(X, centroids, max_iter=300):
    return reference.kmeans(X, centroids, max_iter - 1)


@mistake("kmeans")
def stops_while_labels_change(X, centroids, max_iter=300):
    """You stop while labels are still changing, as a tolerance or a low default for `max_iter`
    makes you. Small moves can add up: go on until no label changes."""
    return run_until(X, centroids, max_iter, lambda move, same: np.linalg.norm(move) < 1e-4)


@mistake("kmeans", same_as="stops_while_labels_change")
def tolerance_of_a_thousandth(X, centroids, max_iter=300):
    return run_until(X, centroids, max_iter, lambda move, same: np.abs(move).max() < 1e-3)


@mistake("kmeans", same_as="stops_while_labels_change")
def tolerance_of_a_hundredth(X, centroids, max_iter=300):
    return run_until(X, centroids, max_iter, lambda move, same: np.abs(move).max() < 1e-2)


@mistake("kmeans", same_as="stops_while_labels_change")
def default_of_one_hundred(X, centroids, max_iter=100):
    return reference.kmeans(X, centroids, max_iter)


@mistake("kmeans", same_as="stops_while_labels_change")
def default_of_ten(X, centroids, max_iter=10):
    return reference.kmeans(X, centroids, max_iter)


@mistake("kmeans")
def labels_start_as_zeros(X, centroids, max_iter=300):
    """If every point starts nearest to centroid 0, you stop before any update. The first labels
    must not be compared with zeros: no labels came before them."""
    labels = reference.assign(X, centroids)
    return reference.kmeans(X, centroids, max_iter) if labels.any() else (centroids, labels)


@mistake("kmeans")
def results_swapped(X, centroids, max_iter=300):
    """You return (labels, centroids). The centroids come first."""
    return reference.kmeans(X, centroids, max_iter)[::-1]


@mistake("kmeans", slow=True)
def loops_over_points_and_centroids(X, centroids, max_iter=300):
    """You visit every pair of a point and a centroid in Python. Let NumPy measure from one
    centroid to all the points at once."""
    labels = None
    for made in range(max_iter + 1):
        previous = labels
        labels = np.array([np.argmin([np.sum((x - c) ** 2) for c in centroids]) for x in X])
        if made == max_iter or np.array_equal(labels, previous):
            break
        centroids = reference.update(X, labels, centroids)
    return centroids, labels


@mistake("kmeans", same_as="stops_while_labels_change")
def stops_when_few_labels_change(X, centroids, max_iter=300):
    return run_until(X, centroids, max_iter, lambda move, same: same.mean() > 0.99)


@mistake("kmeans")
def stops_when_one_centroid_rests(X, centroids, max_iter=300):
    """You stop as soon as one centroid stays where it is. The others may still be moving: go on
    until no label changes."""
    return run_until(X, centroids, max_iter, lambda move, same: (move == 0).all(axis=1).any())
