from collections import Counter

import knn as reference
import numpy as np

from grader.checks import mistake

POWER = {"l1": 1, "l2": 2}


def leaders(labels):
    counts = np.bincount(labels)
    return np.flatnonzero(counts == counts.max())


def sorted_distances(X_train, X, k, metric):
    table = np.maximum(reference._distances(X_train, X, metric), 0) ** (1 / POWER[metric])
    return np.sort(table, axis=1)[:, :k]


@mistake("_distances")
def uint8_wraparound(X_train, X, metric):
    """This is what you get when you compute with uint8 pixels before converting them: 9 − 200
    wraps to 65, and squares and sums wrap too. Convert to floats first, not afterwards."""
    return np.array([(np.abs(X_train - x) ** POWER[metric]).sum(axis=1) for x in X])


@mistake("_distances", same_as="uint8_wraparound")
def wraps_backwards(X_train, X, metric):
    return np.array([(np.abs(x - X_train) ** POWER[metric]).sum(axis=1) for x in X])


@mistake("_distances", same_as="uint8_wraparound")
def norm_wraps(X_train, X, metric):
    return np.array([np.linalg.norm(X_train - x, POWER[metric], axis=1) for x in X])


@mistake("_distances", same_as="uint8_wraparound")
def norm_wraps_backwards(X_train, X, metric):
    return np.array([np.linalg.norm(x - X_train, POWER[metric], axis=1) for x in X])


@mistake("_squared_l2", same_as="uint8_wraparound")
def squares_wrap(X_train, X):
    return np.array([((X_train - x) ** 2).sum(axis=1) for x in X])


@mistake("_squared_l2", same_as="uint8_wraparound")
def products_wrap(X_train, X):
    return (X**2).sum(axis=1)[:, None] + (X_train**2).sum(axis=1) - 2 * X @ X_train.T


@mistake("_l1", same_as="uint8_wraparound")
def l1_wraps(X_train, X):
    return np.array([np.abs(X_train - x).sum(axis=1) for x in X])


@mistake("_l1", same_as="uint8_wraparound")
def l1_wraps_backwards(X_train, X):
    return np.array([np.abs(x - X_train).sum(axis=1) for x in X])


@mistake("_squared_l2")
def type_too_narrow(X_train, X):
    """A few dark pixels work, but whole images do not: a type that you compute or store in is too
    narrow. uint8 ends at 255 and int16 at 32,767, while 255² alone is 65,025. Use float64."""
    X = X.astype(np.int16) if X.dtype == np.uint8 else X
    return np.array([((X_train - x) ** 2).sum(axis=1) for x in X])


@mistake("_distances")
def decimals_dropped(X_train, X, metric):
    """Your points lost their decimals, as they do in `astype(int)`. They can be floats."""
    return reference._distances(X_train.astype(int), X.astype(int), metric)


@mistake("_distances")
def l2_for_l1(X_train, X, metric):
    """You measure with L2 when the metric is "l1". Follow `metric` through every call: a helper
    that is not given it falls back on its default."""
    return reference._distances(X_train, X, "l2")


@mistake("_distances")
def l1_for_l2(X_train, X, metric):
    """You measure with L1 where L2 is wanted. Look at the default of `metric`, and at which
    formula each name leads to."""
    return reference._distances(X_train, X, "l1")


@mistake("_distances", same_as="l1_for_l2")
def metrics_swapped(X_train, X, metric):
    return reference._distances(X_train, X, "l1" if metric == "l2" else "l2")


@mistake("KNNClassifier.__init__", same_as="l1_for_l2")
def classifier_defaults_to_l1(self, k=1, metric="l1"):
    self.k, self.metric = k, metric


@mistake("KNNClassifier.__init__")
def wrong_default_k(self, k=3, metric="l2"):
    """When no `k` is given, your classifier asks several neighbours. The default is 1."""
    self.k, self.metric = k, metric


@mistake("KNNClassifier.__init__", same_as="wrong_default_k")
def five_by_default(self, k=5, metric="l2"):
    self.k, self.metric = k, metric


@mistake("_l1")
def no_absolute_value(X_train, X):
    """Positive and negative differences cancel in your L1. Take the absolute value of each
    difference before you add them up."""
    return np.abs(X.sum(axis=1, dtype=float)[:, None] - X_train.sum(axis=1, dtype=float))


@mistake("_distances")
def equal_point_missed(X_train, X, metric):
    """A training point equal to the query is its nearest neighbour, at distance 0. Do not skip it,
    and do not let rounding turn that 0 into the root of a negative number: NaN sorts last."""
    table = reference._distances(X_train, X, metric)
    return np.where(table < 1e-9, np.inf, table)


@mistake("nearest_neighbors")
def farthest_neighbours(X_train, X, k, metric="l2"):
    """These are the farthest points. `argsort` puts the smallest distance first."""
    return np.argsort(-reference._distances(X_train, X, metric), axis=1)[:, :k]


@mistake("nearest_neighbors", same_as="farthest_neighbours")
def last_of_the_order(X_train, X, k, metric="l2"):
    return np.argsort(reference._distances(X_train, X, metric), axis=1)[:, -k:]


@mistake("nearest_neighbors")
def nearest_skipped(X_train, X, k, metric="l2"):
    """You skip the nearest neighbour. The query is not part of the training set, so there is
    nothing to leave out."""
    return np.argsort(reference._distances(X_train, X, metric), axis=1)[:, 1 : k + 1]


@mistake("nearest_neighbors")
def neighbours_out_of_order(X_train, X, k, metric="l2"):
    """You have the right neighbours, but not nearest first. Order them by distance; note that
    `argpartition` leaves the k smallest in no particular order."""
    return np.sort(reference.nearest_neighbors(X_train, X, k, metric), axis=1)


@mistake("KNNClassifier.predict", same_as="neighbours_out_of_order")
def votes_partitioned(self, X):
    order = np.argpartition(reference._distances(self.X, X, self.metric), self.k - 1, axis=1)
    return np.array([reference._vote(labels) for labels in self.y[order[:, : self.k]]])


@mistake("nearest_neighbors")
def partition_past_the_end(X_train, X, k, metric="l2"):
    """`argpartition` takes a position, counted from 0. When k is the size of the training set,
    there is no position k."""
    np.argpartition(reference._distances(X_train, X, metric), k, axis=1)
    return reference.nearest_neighbors(X_train, X, k, metric)


@mistake("nearest_neighbors")
def distances_for_indices(X_train, X, k, metric="l2"):
    """These are the k smallest distances. The task asks which training points they belong to."""
    return sorted_distances(X_train, X, k, metric)


@mistake("nearest_neighbors")
def sorted_along_wrong_axis(X_train, X, k, metric="l2"):
    """You rank the queries for each training point. It should be the other way round: look at
    which axis of your table of distances is which."""
    return np.argsort(reference._distances(X_train, X, metric), axis=0)[:, :k]


@mistake("nearest_neighbors", same_as="sorted_along_wrong_axis")
def sets_swapped(X_train, X, k, metric="l2"):
    return reference.nearest_neighbors(X, X_train, k, metric)


@mistake("nearest_neighbors")
def looked_up_by_distance(X_train, X, k, metric="l2"):
    """You find each neighbour by its distance, so of two equally distant points you get the same
    one twice. Sort the indices, not the distances."""
    rows = reference._distances(X_train, X, metric).tolist()
    return np.array([[row.index(distance) for distance in sorted(row)[:k]] for row in rows])


@mistake("KNNClassifier.fit")
def fit_returns_nothing(self, X, y):
    """`fit` returns `None`. Hand back the classifier itself, so that `.fit(X, y).predict(Q)`
    works."""
    self.X, self.y = X, y


@mistake("KNNClassifier.fit")
def fit_keeps_old_data(self, X, y):
    """A second `fit` adds to the first training set. It should replace it."""
    if hasattr(self, "X"):
        X, y = np.concatenate([self.X, X]), np.concatenate([self.y, y])
    self.X, self.y = X, y
    return self


@mistake("KNNClassifier.fit")
def models_share_data(self, X, y):
    """Fitting one classifier changes the others. Keep the training set on `self`, not on the class
    or in a global variable."""
    type(self).X, type(self).y = X, y
    return self


@mistake("KNNClassifier.predict")
def predictions_kept(self, X):
    """A second `predict` on the same points gives another answer. Start a new list of labels in
    each call, and change nothing on `self`."""
    neighbors = reference.nearest_neighbors(self.X, X, self.k, self.metric)
    self.found = [*getattr(self, "found", []), *map(reference._vote, self.y[neighbors])]
    return self.found


@mistake("_vote")
def ten_classes_assumed(labels):
    """You count the votes of ten classes. A label can be any whole number from 0 up."""
    votes = np.zeros(10)
    for label in labels:
        votes[label] += 1
    return reference._vote(labels)


@mistake("_vote")
def no_vote(labels):
    """You always take the label of the nearest point, as if k were 1. Pass `k` on, and let all k
    neighbours vote."""
    return labels[0]


@mistake("_vote")
def tie_to_smallest_label(labels):
    """Your tied votes go to the smallest label, because `argmax` and `max` take the first of
    equals. Notice the tie, drop the farthest neighbour and count again."""
    return leaders(labels)[0]


@mistake("_vote")
def tie_to_largest_label(labels):
    """Your tied votes go to the largest label. Notice the tie, drop the farthest neighbour and
    count again."""
    return leaders(labels)[-1]


@mistake("_vote")
def tie_to_nearest(labels):
    """You give a tied vote to the label that comes first, as `most_common` does. Dropping the
    farthest neighbour can end differently: from the votes 0, 1, 1, 0 it leaves 1 in the lead."""
    return Counter(labels.tolist()).most_common(1)[0][0]


@mistake("_vote")
def tie_jumps_to_one_neighbour(labels):
    """On a tie you go straight to the single nearest neighbour. Drop one neighbour at a time, and
    stop as soon as a label leads."""
    return labels[0] if len(leaders(labels)) > 1 else leaders(labels)[0]


@mistake("_vote")
def tie_dropped_once(labels):
    """You drop only one neighbour, but the vote can still be tied after that. Keep going until one
    label leads."""
    return leaders(labels[:-1] if len(leaders(labels)) > 1 else labels)[0]


@mistake("_vote", same_as="tie_dropped_once")
def tie_dropped_once_with_counter(labels):
    kept = labels[:-1] if len(leaders(labels)) > 1 else labels
    return Counter(kept.tolist()).most_common(1)[0][0]


@mistake("_vote")
def tie_drops_nearest(labels):
    """On a tie you drop the nearest neighbour, which is the best witness. Drop the farthest, and
    check at which end of your list it stands."""
    return reference._vote(labels[::-1])


@mistake("_vote")
def tie_drops_two(labels):
    """On a tie you drop two neighbours at a time. Drop one, and count again."""
    while len(leaders(labels)) > 1:
        labels = labels[: max(1, len(labels) - 2)]
    return leaders(labels)[0]


@mistake("_vote")
def absolute_majority(labels):
    """You drop neighbours until one label has more than half of the votes. It only needs more
    than any other label."""
    while 2 * np.bincount(labels).max() <= len(labels):
        labels = labels[:-1]
    return leaders(labels)[0]


@mistake("_vote")
def position_for_label(labels):
    """You return the winner's position among the distinct labels, not the label. The two differ
    as soon as a class is missing among the neighbours."""
    return np.searchsorted(np.unique(labels), reference._vote(labels))


@mistake("_vote")
def labels_averaged(labels):
    """You average the labels. They are only names: between class 0 and class 2 lies nothing like
    class 1. Count them."""
    return round(labels.mean())


@mistake("KNNClassifier.predict")
def tie_raises_k(self, X):
    """On a tie you ask more neighbours. That is a fair rule too, but this course always drops the
    farthest one."""

    def vote(labels):
        sizes = range(self.k, len(labels))
        return leaders(labels[: next((k for k in sizes if len(leaders(labels[:k])) == 1), None)])[0]

    order = reference.nearest_neighbors(self.X, X, len(self.X), self.metric)
    return np.array([vote(labels) for labels in self.y[order]])


@mistake("KNNClassifier.predict")
def k_stays_lowered(self, X):
    """Once a tie has lowered k, it stays low for the points that follow. Each point starts with
    all k neighbours."""
    found = []
    for labels in self.y[reference.nearest_neighbors(self.X, X, self.k, self.metric)]:
        while len(leaders(labels[: self.k])) > 1:
            self.k -= 1
        found.append(leaders(labels[: self.k])[0])
    return np.array(found)


@mistake("KNNClassifier.predict")
def tie_by_total_distance(self, X):
    """You give a tied vote to the label whose neighbours are closer in total. The rule here is
    another: drop the farthest neighbour and count again."""
    votes = self.y[reference.nearest_neighbors(self.X, X, self.k, self.metric)]
    found = []
    for labels, row in zip(votes, sorted_distances(self.X, X, self.k, self.metric), strict=True):
        tied = leaders(labels)
        found.append(tied[np.bincount(labels, row)[tied].argmin()])
    return np.array(found)


@mistake("KNNClassifier.predict")
def weighted_by_distance(self, X):
    """You let nearer neighbours count for more. Here each of the k counts the same."""
    votes = self.y[reference.nearest_neighbors(self.X, X, self.k, self.metric)]
    weights = 1 / (sorted_distances(self.X, X, self.k, self.metric) + 1e-9)
    return np.array([np.bincount(*pair).argmax() for pair in zip(votes, weights, strict=True)])


@mistake("knn_regress", same_as="weighted_by_distance")
def weighted_mean(X_train, y_train, X, k, metric="l2"):
    targets = y_train[reference.nearest_neighbors(X_train, X, k, metric)]
    return np.average(targets, 1, 1 / (sorted_distances(X_train, X, k, metric) + 1e-9))


@mistake("knn_regress")
def sum_for_mean(X_train, y_train, X, k, metric="l2"):
    """This is the sum of the neighbours' targets, not their mean."""
    return k * reference.knn_regress(X_train, y_train, X, k, metric)


@mistake("knn_regress")
def median_for_mean(X_train, y_train, X, k, metric="l2"):
    """This is the median of the neighbours' targets, not their mean."""
    return np.median(y_train[reference.nearest_neighbors(X_train, X, k, metric)], axis=1)


@mistake("knn_regress")
def mean_over_wrong_axis(X_train, y_train, X, k, metric="l2"):
    """Your mean mixes the neighbours of different queries. Each row of `X` gets the mean of its
    own k targets: look at the axis."""
    return y_train[reference.nearest_neighbors(X_train, X, k, metric)].mean()


@mistake("knn_regress", same_as="mean_over_wrong_axis")
def mean_down_the_columns(X_train, y_train, X, k, metric="l2"):
    return y_train[reference.nearest_neighbors(X_train, X, k, metric)].mean(axis=0)


@mistake("knn_regress")
def mean_of_indices(X_train, y_train, X, k, metric="l2"):
    """You average the neighbours' indices. Use them to look up the targets first."""
    return reference.nearest_neighbors(X_train, X, k, metric).mean(axis=1)


@mistake("knn_regress")
def mean_truncated(X_train, y_train, X, k, metric="l2"):
    """Your means lose their decimals. `//` drops them, and so does an array of integers, such as
    one that takes its type from integer targets."""
    return reference.knn_regress(X_train, y_train, X, k, metric).astype(y_train.dtype)


@mistake("knn_regress", same_as="mean_truncated")
def floor_division(X_train, y_train, X, k, metric="l2"):
    return y_train[reference.nearest_neighbors(X_train, X, k, metric)].sum(axis=1) // k


@mistake("decision_regions")
def grid_transposed(X_train, y_train, xs, ys, k):
    """Your grid is transposed. As in an image, the row index goes with y and the column index
    with x."""
    return reference.decision_regions(X_train, y_train, xs, ys, k).T


@mistake("decision_regions")
def coordinates_swapped(X_train, y_train, xs, ys, k):
    """You classify the point (y, x). The row index goes with `ys`, but a point's first coordinate
    is still x."""
    return reference.decision_regions(X_train[:, ::-1], y_train, xs, ys, k)


@mistake("decision_regions")
def grid_scrambled(X_train, y_train, xs, ys, k):
    """You list the grid's points in one order and reshape the labels in another. `reshape` fills
    row by row, and one row is one y with every x."""
    return reference.decision_regions(X_train, y_train, xs, ys, k).T.reshape(len(ys), len(xs))


@mistake("decision_regions", same_as="grid_scrambled")
def sides_swapped(X_train, y_train, xs, ys, k):
    return reference.decision_regions(X_train, y_train, xs, ys, k).reshape(len(xs), len(ys))


@mistake("decision_regions")
def grid_upside_down(X_train, y_train, xs, ys, k):
    """Your rows are in reverse order. Row i belongs to `ys[i]`, wherever a plot would draw it."""
    return reference.decision_regions(X_train, y_train, xs, ys[::-1], k)


@mistake("decision_regions", same_as="no_vote")
def regions_ignore_k(X_train, y_train, xs, ys, k):
    return reference.decision_regions(X_train, y_train, xs, ys, 1)


@mistake("_l1")
def largest_difference_for_l1(X_train, X):
    """For "l1" you take the largest difference in any one column. L1 adds them all up."""
    return np.array([np.abs(X_train - x).max(axis=1) for x in X.astype(float)])


@mistake("_vote")
def tie_among_losers(labels):
    """You drop a neighbour whenever any two labels have equal votes. Only a tie for first place
    matters."""
    while len(set(Counter(labels).values())) < len(set(labels)):
        labels = labels[:-1]
    return leaders(labels)[0]


@mistake("_vote")
def tie_needs_all_labels(labels):
    """You notice a tie only when all the labels have equal votes. Votes of 2, 2 and 1 are tied
    too: look at how many labels share the highest count."""
    while len(leaders(labels)) == len(set(labels)) > 1:
        labels = labels[:-1]
    return leaders(labels)[0]


@mistake("KNNClassifier.predict", same_as="partition_past_the_end")
def vote_partitioned_past_the_end(self, X):
    np.argpartition(reference._distances(self.X, X, self.metric)[0], self.k)
    neighbors = reference.nearest_neighbors(self.X, X, self.k, self.metric)
    return np.array([reference._vote(labels) for labels in self.y[neighbors]])
