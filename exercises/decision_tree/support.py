"""Shared by this exercise's checks. A path is the (attribute, value) pairs from the root down."""

from grader.checks import as_array, assert_equal, expect, kept, suspect


def place(path):
    steps = " and ".join(f"column {attribute} is {value!r}" for attribute, value in path)
    return f"the subtree where {steps}" if path else "the root"


def read_leaf(tree, path):
    if isinstance(tree, str):
        return tree
    if isinstance(tree, int):
        suspect("position_for_label")
    elif isinstance(tree, dict) and not tree.get("children") and len(tree) < 4:
        suspect("other_form_of_node")
    expect(not isinstance(tree, dict), f"At {place(path)} there should be a leaf, not a node.")
    return as_array(tree, (), dtype=str, what=f"the leaf at {place(path)}").item()


def read_node(tree, path):
    """The attribute, children and majority of what should be a node."""
    where = place(path)
    expect(isinstance(tree, dict), f"At {where} there should be a node (a dict), not a leaf.")
    if not tree.keys() >= {"attribute", "children", "majority"}:
        suspect("other_form_of_node")
    for key in ("attribute", "children", "majority"):
        expect(key in tree, f'The node at {where} has no "{key}".')
    if isinstance(tree["majority"], int):
        suspect("position_for_label")
    expect(isinstance(tree["children"], dict), f"The children at {where} should be a dict.")
    return (
        as_array(tree["attribute"], (), dtype=int, what=f"the attribute at {where}").item(),
        tree["children"],
        as_array(tree["majority"], (), dtype=str, what=f"the majority at {where}").item(),
    )


def assert_children(children, values, path):
    found = ", ".join(sorted(repr(str(key) if isinstance(key, str) else key) for key in children))
    expect(
        set(children) == set(values),
        f"The node at {place(path)} should have children for {sorted(values)}, not [{found}].",
    )


def assert_same_tree(tree, expected, path=()):
    """For data without ties, where only one tree is right."""
    if not isinstance(expected, dict):
        assert_equal(read_leaf(tree, path), expected, what=f"the leaf at {place(path)}")
        return
    attribute, children, majority = read_node(tree, path)
    assert_equal(attribute, expected["attribute"], what=f"the attribute at {place(path)}")
    assert_equal(majority, expected["majority"], what=f"the majority at {place(path)}")
    assert_children(children, expected["children"], path)
    for value, subtree in expected["children"].items():
        assert_same_tree(children[value], subtree, (*path, (attribute, value)))


def assert_reads_own_tree(student, X, y):
    """Equal rows of X must have equal labels, so that its full tree gets every label right."""
    # The tree stays in the worker: on its way here, NumPy's strings would become Python's.
    tree = kept(student.id3, X, y)
    suspect("own_tree_misread")
    assert_equal(student.predict(tree, X), y)
