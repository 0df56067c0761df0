from collections import Counter

import decision_tree as reference
import numpy as np

from grader.checks import mistake


def shares(y):
    return np.unique(y, return_counts=True)[1] / len(y)


def groups(column, y):
    return [y[column == value] for value in np.unique(column)]


def commonest(y):
    return Counter(y.tolist()).most_common(1)[0][0]


def grow(X, y, max_depth, **changes):
    """ID3, with some of its rules changed."""
    rules = {
        "stop": lambda X, y, unused: len(set(y)) == 1,
        "choose": reference.best_attribute,
        "rest": lambda unused, attribute: [other for other in unused if other != attribute],
        "values": lambda X, attribute: set(X[:, attribute]),
        "majority": commonest,
        "leaf": commonest,
    } | changes

    def subtree(X, y, unused, depth):
        if not unused or depth == max_depth or rules["stop"](X, y, unused):
            return rules["leaf"](y)
        attribute = rules["choose"](X, y, unused)
        rest, children = rules["rest"](unused, attribute), {}
        for value in sorted(rules["values"](X, attribute)):
            rows = X[:, attribute] == value
            children[value] = (
                subtree(X[rows], y[rows], rest, depth + 1) if rows.any() else commonest(y)
            )
        return {"attribute": attribute, "children": children, "majority": rules["majority"](y)}

    return subtree(X, y, list(range(X.shape[1])), 0)


def follow(tree, row, when_stuck):
    while isinstance(tree, dict):
        value = row[tree["attribute"]]
        tree = tree["children"][value] if value in tree["children"] else when_stuck(tree)
    return tree


@mistake("entropy")
def not_in_bits(y):
    """Your logarithm has the wrong base. Bits need base 2, and `log` is the natural logarithm."""
    return -np.sum(shares(y) * np.log(shares(y)))


@mistake("entropy", same_as="not_in_bits")
def base_ten(y):
    return -np.sum(shares(y) * np.log10(shares(y)))


@mistake("entropy")
def entropy_of_two_labels(y):
    """Your entropy is right for two labels only. Add one term for each label that occurs, and
    do not rescale the sum: it can exceed 1 bit."""
    first = shares(y)[0]
    return -sum(p * np.log2(p) for p in (first, 1 - first) if p)


@mistake("entropy", same_as="entropy_of_two_labels")
def entropy_rescaled(y):
    return -np.sum(shares(y) * np.log2(shares(y))) / np.log2(max(2, len(set(y))))


@mistake("entropy", same_as="entropy_of_two_labels")
def first_two_labels(y):
    return -np.sum((shares(y) * np.log2(shares(y)))[:2])


@mistake("entropy")
def gini_for_entropy(y):
    """This is the Gini impurity, 1 − Σ p². Other trees use it, but ID3 uses the entropy."""
    return 1 - np.sum(shares(y) ** 2)


@mistake("entropy")
def logarithms_not_weighted(y):
    """You add up −log₂ p alone. Each label's term is weighted by its share p."""
    return -np.sum(np.log2(shares(y)))


@mistake("entropy")
def term_for_each_row(y):
    """You add a term for each row. The sum has one term for each different label."""
    return -len(y) * np.sum(shares(y) ** 2 * np.log2(shares(y)))


@mistake("entropy")
def entropy_averaged(y):
    """You average the labels' terms. They already hold the shares p, so add them up."""
    return -np.mean(shares(y) * np.log2(shares(y)))


@mistake("entropy")
def only_last_term(y):
    """This is the term of one label alone. Look for `=` where the loop should add with `+=`, or
    for a `return` inside the loop."""
    return -shares(y)[-1] * np.log2(shares(y)[-1])


@mistake("entropy", same_as="only_last_term")
def only_first_term(y):
    return -shares(y)[0] * np.log2(shares(y)[0])


@mistake("entropy")
def labels_taken_for_numbers(y):
    """`np.bincount` counts whole numbers, and these labels are strings. `np.unique` can count
    those, and so can `collections.Counter`."""
    p = np.bincount(y) / len(y)
    return -np.sum(p[p > 0] * np.log2(p[p > 0]))


@mistake("entropy")
def result_rounded(y):
    """You round to three decimals, as the worked example does for printing. Return the full
    value: close gains are told apart by their later digits."""
    return round(reference.entropy(y), 3)


@mistake("information_gain", same_as="result_rounded")
def gain_rounded(column, y):
    return round(reference.information_gain(column, y), 3)


@mistake("_remainder")
def groups_not_weighted(column, y):
    """Your groups all count the same. Weight each group's entropy by its share of the rows, or
    a tiny pure group makes a useless split look good."""
    return np.mean([reference.entropy(group) for group in groups(column, y)])


@mistake("_remainder", same_as="groups_not_weighted")
def groups_summed(column, y):
    return sum(reference.entropy(group) for group in groups(column, y))


@mistake("information_gain")
def remainder_for_gain(column, y):
    """This is the entropy that remains after the split. The gain is how much has gone."""
    return reference.entropy(y) - reference.information_gain(column, y)


@mistake("information_gain")
def gain_reversed(column, y):
    """Your gain is negative. It is the entropy before the split minus the entropy after it."""
    return -reference.information_gain(column, y)


@mistake("information_gain")
def weighted_by_counts(column, y):
    """You weight each group by its number of rows. The weights are shares, which add up to 1."""
    return reference.entropy(y) - len(y) * reference._remainder(column, y)


@mistake("information_gain")
def gain_starts_from_column(column, y):
    """You start from the entropy of the column. Both terms of the gain are about the labels."""
    return reference.entropy(column) - reference._remainder(column, y)


@mistake("information_gain")
def gain_starts_from_one(column, y):
    """You start from 1 bit, which is the entropy only of two equally common labels. Start from the
    entropy of `y`."""
    return 1 - reference._remainder(column, y)


@mistake("information_gain")
def gain_ratio(column, y):
    """You divide the gain by the column's own entropy. That is C4.5's gain ratio; ID3 uses the
    gain itself."""
    return reference.information_gain(column, y) / (reference.entropy(column) or 1)


@mistake("best_attribute", same_as="gain_ratio")
def chosen_by_gain_ratio(X, y, attributes):
    def ratio(column):
        return reference.information_gain(column, y) / (reference.entropy(column) or 1)

    return max(attributes, key=lambda attribute: ratio(X[:, attribute]))


@mistake("best_attribute", same_as="gini_for_entropy")
def chosen_by_gini(X, y, attributes):
    def impurity(attribute):
        parts = groups(X[:, attribute], y)
        return sum(len(part) * (1 - np.sum(shares(part) ** 2)) for part in parts)

    return min(attributes, key=impurity)


@mistake("best_attribute")
def highest_entropy(X, y, attributes):
    """You go by the column's own entropy. That ignores the labels: use the information gain."""
    return max(attributes, key=lambda attribute: reference.entropy(X[:, attribute]))


@mistake("information_gain", same_as="highest_entropy")
def entropy_for_gain(column, y):
    return reference.entropy(column)


@mistake("best_attribute")
def lowest_gain(X, y, attributes):
    """You choose the attribute that leaves the labels most mixed. The best one leaves the least
    entropy, and so has the highest gain."""
    return min(attributes, key=lambda attribute: reference.information_gain(X[:, attribute], y))


@mistake("best_attribute")
def position_for_attribute(X, y, attributes):
    """You return the winner's position in `attributes`, as `argmax` gives it. Return the column
    number that stands there."""
    return attributes.index(reference.best_attribute(X, y, attributes))


@mistake("best_attribute")
def attributes_ignored(X, y, attributes):
    """You choose among all columns. Only those in `attributes` are still available."""
    return reference.best_attribute(X, y, range(X.shape[1]))


@mistake("best_attribute")
def gain_for_attribute(X, y, attributes):
    """You return the highest gain. Return the attribute that has it."""
    return max(reference.information_gain(X[:, attribute], y) for attribute in attributes)


@mistake("id3")
def stops_without_gain(X, y, max_depth=None):
    """You stop when no attribute has any gain. Split anyway: attributes that are useless alone
    can be decisive together."""

    def stop(X, y, unused):
        return max(reference.information_gain(X[:, attribute], y) for attribute in unused) < 1e-9

    return grow(X, y, max_depth, stop=stop)


@mistake("id3")
def stops_at_one_value(X, y, max_depth=None):
    """You make a leaf when the remaining columns cannot separate the rows. Here a node is made
    even then, with a single child."""

    def stop(X, y, unused):
        return len(set(y)) == 1 or (X[:, unused] == X[0, unused]).all()

    return grow(X, y, max_depth, stop=stop)


@mistake("id3")
def last_attribute_unused(X, y, max_depth=None):
    """You stop while one attribute is still unused. Stop only when none is left."""
    return grow(X, y, max_depth, stop=lambda X, y, unused: len(set(y)) == 1 or len(unused) == 1)


@mistake("id3")
def splits_pure_rows(X, y, max_depth=None):
    """You go on splitting rows whose labels all agree. They should become a leaf."""
    return grow(X, y, max_depth, stop=lambda X, y, unused: False)


@mistake("id3")
def max_depth_ignored(X, y, max_depth=None):
    """Your tree grows past `max_depth`. The recursive call must know that it is one level
    further down."""
    return reference.id3(X, y)


@mistake("id3", same_as="max_depth_ignored")
def depth_never_counted(X, y, max_depth=None):
    return reference.id3(X, y, 0 if max_depth == 0 else None)


@mistake("id3")
def depth_zero_is_no_limit(X, y, max_depth=None):
    """You treat a `max_depth` of 0 like None. Both are false in an `if`, so ask for None by
    name."""
    return reference.id3(X, y, max_depth or None)


@mistake("id3")
def one_level_too_deep(X, y, max_depth=None):
    """Your tree is one level too deep. `max_depth` counts splits: 0 allows none."""
    return reference.id3(X, y, None if max_depth is None else max_depth + 1)


@mistake("id3")
def one_level_too_shallow(X, y, max_depth=None):
    """Your tree stops one level early. `max_depth` counts splits: 1 allows the root to split."""
    return reference.id3(X, y, max_depth and max_depth - 1)


@mistake("id3")
def siblings_share_attributes(X, y, max_depth=None):
    """An attribute used in one branch is missing from the others, as when all calls remove from
    one list. It is used up only on the path below its own node."""

    def rest(unused, attribute):
        unused.remove(attribute)
        return unused

    return grow(X, y, max_depth, rest=rest)


@mistake("id3")
def gains_from_all_rows(X, y, max_depth=None):
    """You rank the attributes on the whole table. Each node needs the gains for its own rows."""
    return grow(X, y, max_depth, choose=lambda _X, _y, rest: reference.best_attribute(X, y, rest))


@mistake("id3")
def children_for_absent_values(X, y, max_depth=None):
    """Your nodes have children for values that none of their rows has. Take the values from the
    rows that reach the node; its majority covers the others."""
    return grow(X, y, max_depth, values=lambda _, attribute: set(X[:, attribute]))


@mistake("id3")
def majority_of_all_rows(X, y, max_depth=None):
    """Your nodes hold the majority of the whole table. Each needs that of its own rows."""
    return grow(X, y, max_depth, majority=lambda _: commonest(y))


@mistake("id3")
def leaf_takes_first_label(X, y, max_depth=None):
    """Where labels disagree you take the first row's. Take the most frequent one."""
    return grow(X, y, max_depth, leaf=lambda y: y[0])


@mistake("_grow", same_as="leaf_takes_first_label")
def first_label_without_attributes(X, y, unused, splits_left):
    return reference._grow(X, y, unused, splits_left) if unused else y[0]


@mistake("_majority", same_as="leaf_takes_first_label")
def first_label_everywhere(y):
    return y[0]


@mistake("_majority")
def majority_by_alphabet(y):
    """You take the first or last label in the alphabet, as `max` of a dict of counts does.
    Compare the counts, not the labels."""
    return max(Counter(y.tolist()))


@mistake("_majority", same_as="majority_by_alphabet")
def first_in_alphabet(y):
    return np.unique(y)[0]


@mistake("_majority")
def rarest_label(y):
    """You take the least frequent label. The majority is the most frequent one."""
    labels, counts = np.unique(y, return_counts=True)
    return labels[counts.argmin()]


@mistake("_majority")
def position_for_label(y):
    """You return a number where a label belongs. `argmax` of the counts gives a position among the
    different labels: look the label up with it."""
    return np.unique(y, return_counts=True)[1].argmax()


@mistake("_majority", same_as="labels_taken_for_numbers")
def majority_by_bincount(y):
    return np.bincount(y).argmax()


@mistake("id3", same_as="labels_taken_for_numbers")
def mixed_leaf_by_bincount(X, y, max_depth=None):
    return grow(X, y, max_depth, leaf=lambda y: y[0] if len(set(y)) == 1 else np.bincount(y))


@mistake("id3")
def other_form_of_node(X, y, max_depth=None):
    """Your tree has a form of its own. A leaf is just the label, and a node is a dict with the keys
    "attribute", "children" and "majority", as at the top of the stub."""

    def nested(tree):
        if not isinstance(tree, dict):
            return tree
        return {tree["attribute"]: {key: nested(child) for key, child in tree["children"].items()}}

    return nested(reference.id3(X, y, max_depth))


@mistake("id3")
def columns_renumbered(X, y, max_depth=None):
    """Your lower nodes number the columns as if the used ones had been deleted. An attribute is
    always a column number of the original `X`."""

    def renumbered(tree, columns):
        if not isinstance(tree, dict):
            return tree
        rest = [column for column in columns if column != tree["attribute"]]
        children = {value: renumbered(child, rest) for value, child in tree["children"].items()}
        return tree | {"attribute": columns.index(tree["attribute"]), "children": children}

    return renumbered(reference.id3(X, y, max_depth), list(range(X.shape[1])))


@mistake("predict")
def unseen_value_not_handled(tree, X):
    """A value that has no child gets no label from your code. It should get the majority of the
    node where the row is stuck."""
    return [follow(tree, row, lambda node: None) for row in X]


@mistake("_classify", same_as="unseen_value_not_handled")
def unseen_value_raises(tree, row):
    while isinstance(tree, dict):
        tree = tree["children"][row[tree["attribute"]]]
    return tree


@mistake("predict")
def root_majority(tree, X):
    """A value with no child gets the root's majority from your code. Use that of the node where
    the row is stuck, which knows more about it."""
    return [follow(tree, row, lambda node: tree["majority"]) for row in X]


@mistake("predict")
def unseen_value_takes_a_child(tree, X):
    """A value with no child is sent down the first branch. It should end there, with the node's
    majority."""
    return [follow(tree, row, lambda node: next(iter(node["children"].values()))) for row in X]


@mistake("predict")
def labels_cut_short(tree, X):
    """Your labels are cut short. A NumPy array of strings has a fixed width, set when it is made,
    so collect the labels in a list first."""
    return reference.predict(tree, X).astype("U1")


@mistake("predict", same_as="labels_cut_short")
def labels_as_wide_as_values(tree, X):
    return reference.predict(tree, X).astype(X.dtype)


@mistake("_classify")
def one_question_only(tree, row):
    """You stop after the root's question. A child can be a node too: go on until you reach a
    leaf."""
    child = tree["children"].get(row[tree["attribute"]], tree) if isinstance(tree, dict) else tree
    return child["majority"] if isinstance(child, dict) else child


@mistake("_grow")
def equal_leaves_merged(X, y, unused, splits_left):
    """You replace a node by a leaf when its children all agree. That is pruning, which ID3 does
    not do: keep the node."""
    tree = reference._grow(X, y, unused, splits_left)
    if isinstance(tree, dict) and all(c == tree["majority"] for c in tree["children"].values()):
        return tree["majority"]
    return tree


@mistake("best_attribute")
def zero_gain_never_chosen(X, y, attributes):
    """When every gain is 0, you choose none of the attributes. A search for the highest gain has
    to start below 0, or from the first candidate."""
    best = reference.best_attribute(X, y, attributes)
    return best if reference.information_gain(X[:, best], y) > 0 else None


@mistake("best_attribute", same_as="zero_gain_never_chosen")
def zero_gain_gives_minus_one(X, y, attributes):
    best = reference.best_attribute(X, y, attributes)
    return best if reference.information_gain(X[:, best], y) > 0 else -1


@mistake("predict")
def root_must_be_a_node(tree, X):
    """You look into the tree before asking whether it is a node. A whole tree can be one leaf."""
    children, attribute, majority = tree["children"], tree["attribute"], tree["majority"]
    return [reference._classify(children.get(row[attribute], majority), row) for row in X]


@mistake("_classify")
def own_tree_misread(tree, row):
    """`predict` does not give the training labels back from the tree that your `id3` builds. If you
    test `type(...) == str` or `int`, that fails for an `np.str_` or `np.int64` out of an array: ask
    whether the tree is a dict instead. Otherwise, print your tree and compare its form with the
    lesson's."""
    while type(tree) is not str:
        tree = tree["children"].get(row[tree["attribute"]], tree["majority"])
    return tree


@mistake("entropy")
def entropy_negative(y):
    """Your entropy is negative, which turns every gain upside down. The logarithm of a share is
    below 0, so the sum needs a minus in front."""
    return np.sum(shares(y) * np.log2(shares(y)))
