"""Lists and loops. Of equally distant points, the later one comes first."""

import heapq
import math
from collections import Counter
from operator import sub


def manhattan(a, b):
    return sum(map(abs, map(sub, a, b)))


def nearest_neighbors(X_train, X, k, metric="l2"):
    distance = manhattan if metric == "l1" else math.dist
    training, found = X_train.tolist(), []
    for x in X if isinstance(X, list) else X.tolist():
        row = [distance(x, point) for point in training]
        found.append(heapq.nsmallest(k, reversed(range(len(row))), key=row.__getitem__))
    return found


class KNNClassifier:
    def __init__(self, k=1, metric="l2"):
        self.k = k
        self.metric = metric

    def fit(self, X, y):
        self.points, self.labels = X.copy(), y.tolist()
        return self

    def predict(self, X):
        found = []
        for indices in nearest_neighbors(self.points, X, self.k, self.metric):
            while True:
                best = Counter(self.labels[i] for i in indices).most_common(2)
                if len(best) == 1 or best[0][1] > best[1][1]:
                    break
                indices.pop()
            found.append(best[0][0])
        return found


def knn_regress(X_train, y_train, X, k, metric="l2"):
    rows = nearest_neighbors(X_train, X, k, metric)
    return tuple(sum(y_train[i] for i in row) / k for row in rows)


def decision_regions(X_train, y_train, xs, ys, k):
    model = KNNClassifier(k).fit(X_train, y_train)
    return [model.predict([[x, y] for x in xs.tolist()]) for y in ys.tolist()]
