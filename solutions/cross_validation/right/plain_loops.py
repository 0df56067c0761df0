"""Lists and loops, also in what `score` is given."""


def k_fold(n, k):
    pairs, start = [], 0
    for fold in range(k):
        stop = start + n // k + (1 if fold < n % k else 0)
        pairs.append([[i for i in range(n) if not start <= i < stop], list(range(start, stop))])
        start = stop
    return pairs


def cross_validate(score, X, y, k):
    rows, labels, total = X.tolist(), y.tolist(), 0
    for pair in k_fold(len(rows), k):
        total += score(*([data[i] for i in part] for part in pair for data in (rows, labels))) / k
    return total


def select_hyperparameter(score, candidates, X, y, k):
    best, best_mean = None, None
    for candidate in candidates:
        mean = cross_validate(lambda *parts, c=candidate: score(c, *parts), X, y, k)
        if best_mean is None or mean > best_mean:
            best, best_mean = candidate, mean
    return best
