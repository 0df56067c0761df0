"""The strings in some code that may name a file, and whether it reads or writes that file."""

import ast
import re


def strings_in(tree: ast.AST) -> tuple[list[str], set[str]]:
    """The strings, without docstrings: those that may name a file to read, and those to write."""
    nodes = list(ast.walk(tree))
    calls = (node for node in nodes if isinstance(node, ast.Call) and is_writing_call(node))
    targets = {part for call in calls for part in call.args}
    uses = (node for node in nodes if isinstance(node, ast.Name) and type(node.ctx) is ast.Load)
    read = {name.id for name in uses if name not in targets}
    only_written = {part.id for part in targets if isinstance(part, ast.Name)} - read
    for node in nodes:
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) in only_written:
            targets.add(node.value)
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    strings = {
        node: node.value
        for node in nodes
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in docstrings
    }
    written = {strings.pop(node) for node in targets if node in strings}
    return list(strings.values()), written


def is_writing_call(call: ast.Call) -> bool:
    """Whether it looks like a call that writes a file, such as `savefig` or `open(name, "w")`."""
    called = getattr(call.func, "attr", getattr(call.func, "id", ""))
    if called == "open":
        return not {"w", "wb", "wt"}.isdisjoint(constant_arguments(call))
    return bool(re.fullmatch(r"save\w*|imsave|to_\w+|dump|write_\w+", called))


def constant_arguments(call: ast.Call) -> list[str]:
    arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
    return [str(part.value) for part in arguments if isinstance(part, ast.Constant)]
