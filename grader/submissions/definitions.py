"""What a source text defines. It is parsed, never run, and need not be valid."""

import ast
import re
from collections import defaultdict
from collections.abc import Sequence

from grader.cells import DEFINITION, parse

_AT_LINE_START = re.compile(rf"^(?:{DEFINITION.pattern})", re.MULTILINE)


def defined_names(text: str) -> set[str]:
    return {function or assigned for function, assigned in _AT_LINE_START.findall(text)}


def has_most(defined: set[str], names: Sequence[str]) -> bool:
    return 2 * len(defined.intersection(names)) > len(names)


def is_untouched(text: str, names: Sequence[str]) -> bool:
    """Whether the text is blank, or each of `names` in it only raises NotImplementedError."""
    if text.strip() and "NotImplementedError" not in text:
        return False
    statements = parse(text)
    if statements is None:
        return False
    untouched = {}
    for statement in statements:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            untouched[statement.name] = _only_raises(statement)
        else:
            untouched.update(dict.fromkeys(_bound_by(statement), False))
    verdicts = [untouched[name] for name in (*names, "*") if name in untouched]
    return all(verdicts) and bool(verdicts or not statements)


def _bound_by(statement: ast.stmt) -> list[str]:
    names = []
    for node in ast.walk(statement):
        if isinstance(node, ast.alias):
            names.append(node.asname or node.name)
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            names.append(node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.append(node.id)
    return names


def _only_raises(definition: ast.FunctionDef | ast.ClassDef) -> bool:
    body = [
        statement
        for statement in definition.body
        if not (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant))
    ]
    if isinstance(definition, ast.ClassDef):
        # A stub may come with its constructor written.
        methods = [each for each in body if isinstance(each, ast.FunctionDef)]
        methods = [each for each in methods if each.name != "__init__"] or methods
        return bool(methods) and all(map(_only_raises, methods))
    match body:
        case [ast.Raise(exc=ast.Name(id=raised) | ast.Call(func=ast.Name(id=raised)))]:
            return raised == "NotImplementedError"
    return False


def essence(text: str, names: Sequence[str]) -> str:
    """Equal for copies that differ only in layout, comments and code that `names` never reach."""
    statements = parse(text)
    if statements is None:
        return text
    setters = defaultdict(list)
    for statement in statements:
        for name in _set_by(statement):
            setters[name].append(statement)
    needed = [*names, "*"]
    reached: set[ast.stmt] = set()
    for name in needed:
        for statement in set(setters.pop(name, ())) - reached:
            reached.add(statement)
            needed += _globals_read_by(statement)
    try:
        return "".join(ast.dump(statement) for statement in statements if statement in reached)
    except (RecursionError, ValueError):
        return text


def _set_by(statement: ast.stmt) -> list[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return [statement.name]
    changed = (
        node.value.id
        for node in ast.walk(statement)
        if isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.value, ast.Name)
        if isinstance(node.ctx, ast.Store)
    )
    return [name.partition(".")[0] for name in (*_bound_by(statement), *changed)]


def _globals_read_by(statement: ast.stmt) -> set[str]:
    nodes = list(ast.walk(statement))
    read = {node.id for node in nodes if isinstance(node, ast.Name)}
    if not isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return read
    shared = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
    parameters = {node.arg for node in nodes if isinstance(node, ast.arg)}
    called = {
        node.func.id
        for node in nodes
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
    }
    return (read - parameters - set(_bound_by(statement))) | shared | called
