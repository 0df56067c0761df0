"""Changing how code looks, as someone who copied it would."""

import ast


def disguised(source, rng):
    """New names for variables, new docstrings and comments, functions in a new order, dead code."""
    tree = ast.parse(source)
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    names = {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    names |= {
        node.id
        for node in ast.walk(tree)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    }
    fresh = {name: f"v{rng.randrange(10**6)}_{place}" for place, name in enumerate(sorted(names))}
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            node.id = fresh.get(node.id, node.id)
        elif isinstance(node, ast.arg):
            node.arg, node.annotation = fresh[node.arg], None
        elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add) and rng.random() < 0.5:
            node.left, node.right = node.right, node.left
    for function in functions:
        start = 1 if ast.get_docstring(function) else 0
        function.body[:start] = ast.parse(f"'My own work.'\nunused = {rng.random()}").body
    moved = [node for node in tree.body if node in functions]
    rng.shuffle(moved)
    tree.body = [node for node in tree.body if node not in moved] + moved
    return ast.unparse(tree).replace("\n    return", "\n    # all done\n    return") + "\n"
