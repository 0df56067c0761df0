"""A queue in place of recursion, and every tie broken at random."""

import math
import random
from collections import Counter, OrderedDict, defaultdict, deque
from statistics import multimode


def entropy(y):
    return math.log2(len(y)) - sum(n * math.log2(n) for n in Counter(y).values()) / len(y)


def information_gain(column, y):
    groups = defaultdict(list)
    for value, label in zip(column, y, strict=True):
        groups[value].append(label)
    return max(0, entropy(y) - sum(len(g) * entropy(g) for g in groups.values()) / len(y))


def best_attribute(X, y, attributes):
    gains = {at: information_gain(X[:, at], y) for at in attributes}
    return random.choice([at for at in gains if gains[at] > max(gains.values()) - 1e-9])


def id3(X, y, max_depth=None):
    top = {}
    waiting = deque([(top, "root", X, y, set(range(X.shape[1])))])
    while waiting:
        parent, key, rows, labels, unused = waiting.popleft()
        parent[key] = random.choice(multimode(labels))
        if unused and len(set(labels)) > 1 and X.shape[1] - len(unused) != max_depth:
            at, children = best_attribute(rows, labels, unused), OrderedDict()
            parent[key] = {"attribute": at, "children": children, "majority": parent[key]}
            for value in set(rows[:, at]):
                kept = rows[:, at] == value
                waiting.append((children, value, rows[kept], labels[kept], unused - {at}))
    return top["root"]


def predict(tree, X):
    labels = []
    for row in X.tolist():
        node = tree
        while type(node) is dict:
            try:
                node = node["children"][row[node["attribute"]]]
            except KeyError:
                node = node["majority"]
        labels.append(node)
    return tuple(labels)
