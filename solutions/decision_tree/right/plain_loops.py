"""Lists and loops. Every tie goes to the last candidate."""

import math


def entropy(y):
    y = list(y)
    return -sum(y.count(label) / len(y) * math.log(y.count(label) / len(y), 2) for label in set(y))


def information_gain(column, y):
    gain = entropy(y)
    for value in set(column):
        group = [y[i] for i in range(len(y)) if column[i] == value]
        gain -= len(group) / len(y) * entropy(group)
    return gain


def best_attribute(X, y, attributes):
    return max((information_gain([row[at] for row in X], y), at) for at in attributes)[1]


def id3(X, y, max_depth=None, used=()):
    majority = max((list(y).count(label), label) for label in set(y))[1]
    unused = [at for at in range(len(X[0])) if at not in used]
    if len(set(y)) == 1 or not unused or len(used) == max_depth:
        return majority
    at = best_attribute(X, y, unused)
    node = {"majority": majority, "attribute": at, "children": {}}
    for value in {row[at] for row in X}:
        kept = [i for i in range(len(X)) if X[i][at] == value]
        rows, labels = [X[i] for i in kept], [y[i] for i in kept]
        node["children"][value] = id3(rows, labels, max_depth, (*used, at))
    return node


def label_of(tree, row):
    if isinstance(tree, str):
        return tree
    if row[tree["attribute"]] not in tree["children"]:
        return tree["majority"]
    return label_of(tree["children"][row[tree["attribute"]]], row)


def predict(tree, X):
    return [label_of(tree, row) for row in X]
