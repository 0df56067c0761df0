import cross_validation as reference
import numpy as np

from grader.checks import mistake


def with_the_rest(n, folds):
    return [(np.setdiff1d(np.arange(n), fold), np.asarray(fold, int)) for fold in folds]


def cut_at(n, edges):
    return with_the_rest(n, [np.arange(edges[i], edges[i + 1]) for i in range(len(edges) - 1)])


def fold_scores(score, X, y, k):
    return [score(X[a], y[a], X[b], y[b]) for a, b in reference.k_fold(len(X), k)]


def table(score, candidates, X, y, k):
    """A row of fold scores for each candidate."""
    return np.array([fold_scores(lambda *rows, c=c: score(c, *rows), X, y, k) for c in candidates])


def means(score, candidates, X, y, k):
    return table(score, candidates, X, y, k).mean(axis=1)


def best_above(start, best, candidates, scores):
    for candidate, mean in zip(candidates, scores, strict=True):
        if mean > start:
            best, start = candidate, mean
    return best


@mistake("k_fold")
def remainder_dropped(n, k):
    """Every fold has n // k rows, so the last n % k rows are never validated. The first folds
    take one of them each."""
    return cut_at(n, np.arange(k + 1) * (n // k))


@mistake("k_fold", same_as="remainder_dropped")
def remainder_dropped_from_training_too(n, k):
    return reference.k_fold(n - n % k, k)


@mistake("k_fold")
def remainder_in_one_fold(n, k):
    """One fold takes all the rows that are left over. Share them out: one more for each of the
    first n % k folds."""
    return cut_at(n, [*range(0, k * (n // k), n // k), n])


@mistake("k_fold", same_as="remainder_in_one_fold")
def remainder_in_first_fold(n, k):
    return cut_at(n, [0, *range(n // k + n % k, n + 1, n // k)])


@mistake("k_fold")
def longer_folds_misplaced(n, k):
    """Your folds have the right lengths, but the longer ones must come first."""
    return cut_at(n, np.cumsum([0, *(n // k + (i >= k - n % k) for i in range(k))]))


@mistake("k_fold", same_as="longer_folds_misplaced")
def edges_rounded_down(n, k):
    return cut_at(n, [i * n // k for i in range(k + 1)])


@mistake("k_fold", same_as="longer_folds_misplaced")
def edges_rounded(n, k):
    return cut_at(n, [round(i * n / k) for i in range(k + 1)])


@mistake("k_fold")
def fold_length_rounded_up(n, k):
    """You rounded every fold's length up, which leaves too little for the end. Only the first
    n % k folds are longer."""
    return cut_at(n, np.minimum(np.arange(k + 1) * -(-n // k), n))


@mistake("k_fold")
def one_long_fold_too_many(n, k):
    """One fold too many is longer. Folds count from 0, so look at `<` against `<=`."""
    return cut_at(n, np.minimum(np.cumsum([0, *(n // k + (i <= n % k) for i in range(k))]), n))


@mistake("k_fold")
def starts_ignore_longer_folds(n, k):
    """The lengths are right, but your folds overlap. A fold starts where the one before it ended,
    and a longer fold pushes all later ones along."""
    return with_the_rest(n, [i * (n // k) + np.arange(n // k + (i < n % k)) for i in range(k)])


@mistake("k_fold")
def interleaved_folds(n, k):
    """You dealt the rows out like cards, every k-th to one fold. Each fold is one unbroken run."""
    return with_the_rest(n, [np.arange(i, n, k) for i in range(k)])


@mistake("k_fold")
def shuffled_folds(n, k):
    """Your folds are shuffled. Here each is a run of consecutive rows, in their given order."""
    return with_the_rest(n, np.array_split(np.random.default_rng(0).permutation(n), k))


@mistake("k_fold")
def pair_swapped(n, k):
    """Training and validation rows have changed places. The training rows come first; the one
    fold that is held out comes second."""
    return [(val, train) for train, val in reference.k_fold(n, k)]


@mistake("k_fold")
def fold_left_in_training(n, k):
    """Your training rows include the validation fold. A model that has seen those rows gets
    too good a score on them."""
    return [(np.arange(n), val) for _, val in reference.k_fold(n, k)]


@mistake("k_fold")
def training_on_one_side(n, k):
    """You train on the rows on one side of the fold only. Those before it and those after it
    both belong to the training set."""
    return [(train[train > val[-1]], val) for train, val in reference.k_fold(n, k)]


@mistake("k_fold", same_as="training_on_one_side")
def training_before_fold(n, k):
    return [(train[train < val[0]], val) for train, val in reference.k_fold(n, k)]


@mistake("k_fold")
def training_edge_off_by_one(n, k):
    """The training rows resume one place off after the fold. A range includes its start and
    leaves out its end."""
    return [(np.r_[: val[0], val[-1] : n], val) for _, val in reference.k_fold(n, k)]


@mistake("k_fold", same_as="training_edge_off_by_one")
def training_skips_a_row(n, k):
    return [(train[train != val[-1] + 1], val) for train, val in reference.k_fold(n, k)]


@mistake("k_fold")
def float_indices(n, k):
    """Your indices are floats. NumPy takes an empty list for an array of floats, so joining one
    to integers gives floats, as `linspace` and `/` do."""
    return [(train.astype(float), val) for train, val in reference.k_fold(n, k)]


@mistake("k_fold")
def masks_for_indices(n, k):
    """These are boolean masks. The task asks for the row numbers at which they are true."""
    rows = np.arange(n)
    return [(np.isin(rows, train), np.isin(rows, val)) for train, val in reference.k_fold(n, k)]


@mistake("k_fold")
def folds_without_training(n, k):
    """These are the validation folds alone. Pair each with the indices left to train on."""
    return np.array_split(np.arange(n), k)


@mistake("k_fold")
def folds_yielded(n, k):
    """A function with `yield` returns a generator, which runs only once. Return a list of pairs."""
    yield from reference.k_fold(n, k)


@mistake("cross_validate")
def scores_summed(score, X, y, k):
    """This is the sum of the folds' scores, which grows with k. Return their mean."""
    return sum(fold_scores(score, X, y, k))


@mistake("cross_validate")
def divided_by_rows(score, X, y, k):
    """You divided the total by the number of rows. There is one score for each fold."""
    return sum(fold_scores(score, X, y, k)) / len(X)


@mistake("cross_validate")
def scores_not_averaged(score, X, y, k):
    """These are the folds' own scores. Return one number, their mean."""
    return fold_scores(score, X, y, k)


@mistake("cross_validate")
def weighted_by_fold_length(score, X, y, k):
    """You weighted each score by the length of its fold. Here every fold counts once."""
    lengths = [len(val) for _, val in reference.k_fold(len(X), k)]
    return np.average(fold_scores(score, X, y, k), weights=lengths)


@mistake("cross_validate")
def one_fold_only(score, X, y, k):
    """Only one fold's score counts. Look for a `return` inside the loop, or for a value that is
    overwritten in each round."""
    return fold_scores(score, X, y, k)[0]


@mistake("cross_validate", same_as="one_fold_only")
def last_fold_only(score, X, y, k):
    return fold_scores(score, X, y, k)[-1]


@mistake("cross_validate", same_as="one_fold_only")
def total_overwritten(score, X, y, k):
    return fold_scores(score, X, y, k)[-1] / k


@mistake("cross_validate")
def last_fold_skipped(score, X, y, k):
    """The last fold is missing from your mean. All k folds take a turn."""
    return np.mean(fold_scores(score, X, y, k)[:-1])


@mistake("cross_validate")
def best_fold_only(score, X, y, k):
    """You go by the best single fold, which may be luck. Use the mean over all the folds."""
    return max(fold_scores(score, X, y, k))


@mistake("cross_validate")
def median_of_folds(score, X, y, k):
    """You use the median of the folds' scores, not their mean."""
    return np.median(fold_scores(score, X, y, k))


@mistake("cross_validate", same_as="pair_swapped")
def trained_on_the_fold(score, X, y, k):
    return np.mean(fold_scores(lambda a, b, c, d: score(c, d, a, b), X, y, k))


@mistake("cross_validate", same_as="fold_left_in_training")
def trained_on_all_rows(score, X, y, k):
    return np.mean(fold_scores(lambda a, b, c, d: score(X, y, c, d), X, y, k))


@mistake("cross_validate")
def scored_on_training_rows(score, X, y, k):
    """You score the model on its own training rows. Validate on the fold that was held out."""
    return np.mean(fold_scores(lambda a, b, c, d: score(a, b, a, b), X, y, k))


@mistake("cross_validate")
def score_argument_order(score, X, y, k):
    """You gave `score` both X's and then both y's. It takes the training rows and their labels
    first, then the validation rows and theirs."""
    return np.mean(fold_scores(lambda a, b, c, d: score(a, c, b, d), X, y, k))


@mistake("select_hyperparameter")
def lowest_score_chosen(score, candidates, X, y, k):
    """You chose the lowest mean. This is a score, not an error: higher is better."""
    return candidates[np.argmin(means(score, candidates, X, y, k))]


@mistake("select_hyperparameter")
def position_returned(score, candidates, X, y, k):
    """This is the best candidate's position in the list. Return the candidate itself."""
    return np.argmax(means(score, candidates, X, y, k))


@mistake("select_hyperparameter")
def score_returned(score, candidates, X, y, k):
    """This is the best mean score. Return the candidate that earned it."""
    return max(means(score, candidates, X, y, k))


@mistake("select_hyperparameter")
def candidate_and_score_returned(score, candidates, X, y, k):
    """You return the candidate together with its score. Return the candidate alone."""
    scores = means(score, candidates, X, y, k)
    return candidates[np.argmax(scores)], max(scores)


@mistake("select_hyperparameter")
def last_on_a_tie(score, candidates, X, y, k):
    """On a tie you keep the last candidate. A later one should take over only if it is strictly
    better."""
    return candidates[::-1][np.argmax(means(score, candidates, X, y, k)[::-1])]


@mistake("select_hyperparameter")
def tie_broken_by_value(score, candidates, X, y, k):
    """On a tie you choose by the candidates' values, as happens when they are sorted, or compared
    in (score, candidate) pairs. The earliest in the list wins."""
    return max(zip(means(score, candidates, X, y, k), candidates, strict=True))[1]


@mistake("select_hyperparameter", same_as="tie_broken_by_value")
def candidates_sorted(score, candidates, X, y, k):
    return reference.select_hyperparameter(score, sorted(candidates), X, y, k)


@mistake("select_hyperparameter")
def best_starts_too_high(score, candidates, X, y, k):
    """When all scores are far enough below zero, none beats the value that your best score starts
    from. Start from something that every score beats."""
    return best_above(0, None, candidates, means(score, candidates, X, y, k))


@mistake("select_hyperparameter", same_as="best_starts_too_high")
def best_starts_at_minus_one(score, candidates, X, y, k):
    return best_above(-1, None, candidates, means(score, candidates, X, y, k))


@mistake("select_hyperparameter", same_as="best_starts_too_high")
def first_candidate_starts_at_zero(score, candidates, X, y, k):
    return best_above(0, candidates[0], candidates, means(score, candidates, X, y, k))


@mistake("select_hyperparameter", same_as="best_starts_too_high")
def first_candidate_starts_at_minus_one(score, candidates, X, y, k):
    return best_above(-1, candidates[0], candidates, means(score, candidates, X, y, k))


@mistake("select_hyperparameter", same_as="best_fold_only")
def chosen_by_best_fold(score, candidates, X, y, k):
    return candidates[np.argmax(table(score, candidates, X, y, k).max(axis=1))]


@mistake("select_hyperparameter")
def stops_at_first_drop(score, candidates, X, y, k):
    """You stop as soon as a candidate does no better than the one before. A later one may still
    be the best, so try them all."""
    scores = means(score, candidates, X, y, k)
    return candidates[np.argmax(np.diff(scores, append=-np.inf) <= 0)]


@mistake("select_hyperparameter")
def scores_carried_over(score, candidates, X, y, k):
    """Each candidate's mean still includes the scores of those before it. Start the list or the
    total afresh for every candidate."""
    totals = np.cumsum(means(score, candidates, X, y, k))
    return candidates[np.argmax(totals / np.arange(1, len(totals) + 1))]


@mistake("select_hyperparameter")
def best_score_not_kept(score, candidates, X, y, k):
    """You do not compare each candidate with the best so far. When one takes the lead, remember
    its score too, and keep that until a better one comes."""
    rises = np.diff(means(score, candidates, X, y, k), prepend=-np.inf) > 0
    return candidates[np.flatnonzero(rises)[-1]]


@mistake("select_hyperparameter", same_as="one_fold_only")
def chosen_by_first_fold(score, candidates, X, y, k):
    return candidates[np.argmax(table(score, candidates, X, y, k)[:, 0])]


@mistake("select_hyperparameter", same_as="one_fold_only")
def chosen_by_last_fold(score, candidates, X, y, k):
    return candidates[np.argmax(table(score, candidates, X, y, k)[:, -1])]


@mistake("cross_validate", same_as="shuffled_folds")
def rows_shuffled(score, X, y, k):
    order = np.random.default_rng(1).permutation(len(X))
    return reference.cross_validate(score, X[order], y[order], k)


@mistake("select_hyperparameter")
def sign_of_score_dropped(score, candidates, X, y, k):
    """Among negative scores you choose the one farthest from 0. Higher is better whatever the
    sign: −2 beats −5."""
    return candidates[np.argmax(np.abs(means(score, candidates, X, y, k)))]


@mistake("select_hyperparameter")
def means_rounded(score, candidates, X, y, k):
    """A candidate that wins narrowly is treated as tied. Compare the means as they are, without
    rounding them."""
    return candidates[np.argmax(np.round(means(score, candidates, X, y, k), 2))]


@mistake("select_hyperparameter")
def zero_taken_for_none(score, candidates, X, y, k):
    """A best score of 0 is replaced by a worse one. `not best` is true for 0 as well
    as for `None`, so test with `is None`."""
    best, highest = None, None
    for candidate, mean in zip(candidates, means(score, candidates, X, y, k), strict=True):
        if not highest or mean > highest:
            best, highest = candidate, mean
    return best


@mistake("cross_validate")
def always_five_folds(score, X, y, k):
    """You use five folds whatever `k` is. Pass `k` on."""
    return np.mean(fold_scores(score, X, y, 5))
