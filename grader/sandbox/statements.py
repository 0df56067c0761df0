"""What kind of thing a top-level statement is, and which others it depends on."""

import ast
import functools
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from grader.sandbox.names import (
    DEFINITIONS,
    IMPORTS,
    Definition,
    assigned_names,
    bound_names,
    changed_in_place,
    declared_global,
    defined_names,
    reached,
    read_names,
)
from grader.sandbox.parsing import Unparsed

_PLACEHOLDER = re.compile(r"NotImplemented|(?:\bpass|\.\.\.|= *None)[ \t]*(?:#|$)", re.MULTILINE)


def separately(found: Iterable[ast.stmt | Unparsed]) -> Iterator[ast.stmt | Unparsed]:
    """Split `import a, b` into two statements, and drop `import grader` and `grader.f()` calls."""
    for statement in found:
        match statement:
            case ast.Import(names=names):
                for alias in names:
                    if alias.name != "grader":
                        yield ast.copy_location(ast.Import([alias]), statement)
            case ast.Expr(value=ast.Call(func=ast.Attribute(value=ast.Name(id="grader")))):
                pass
            case _:
                yield statement


def with_main_block(
    found: Iterable[ast.stmt | Unparsed], variables: Collection[str]
) -> Iterator[ast.stmt | Unparsed]:
    """Inline `if __name__ == "__main__":` blocks; with `variables`, only those that set one."""
    for statement in found:
        if (
            isinstance(statement, ast.If)
            and ast.unparse(statement.test) == "__name__ == '__main__'"
            and (not variables or assigned_names(statement) & {*variables})
        ):
            yield from statement.body
        else:
            yield statement


def singleton_name(statement: ast.stmt | Unparsed) -> str | None:
    """The name in `Config = Config()`, which replaces the class with an instance on purpose."""
    match statement:
        case ast.Assign([ast.Name(name)], ast.Call(ast.Name(called), [], [])) if name == called:
            return name
    return None


def is_harmless(statement: ast.stmt) -> bool:
    """Whether running the statement runs none of the student's own code."""
    if isinstance(statement, ast.FunctionDef):
        defaults = (*statement.args.defaults, *statement.args.kw_defaults)
        return not statement.decorator_list and all(
            default is None or isinstance(default, ast.Constant) for default in defaults
        )
    return False


def is_experiment(statement: ast.stmt) -> bool:
    """Whether a top-level statement does work, as opposed to defining something."""
    if isinstance(statement, DEFINITIONS):
        return False
    work = (ast.Call, ast.For, ast.While, ast.comprehension)
    return any(isinstance(node, work) for node in ast.walk(statement))


def tried_imports(statement: ast.stmt) -> list[ast.stmt]:
    """The imports in a `try` body, to retry one by one, since a forbidden one skips the rest."""
    body = statement.body if isinstance(statement, ast.Try) else []
    imports = [each for each in body if isinstance(each, ast.Import | ast.ImportFrom)]
    return [each for each in separately(imports) if isinstance(each, ast.stmt)]


def dependencies(
    statements: Sequence[ast.stmt], roots: Collection[str]
) -> tuple[set[str], set[ast.stmt]]:
    """The names that `roots` can reach, and the statements that may set or change those."""
    return reached(roots, _setters(tuple(statements)), _names_used_by)


@functools.lru_cache(4)
def _setters(statements: tuple[ast.stmt, ...]) -> dict[str, list[ast.stmt]]:
    """By name: the statements that may set or change it. Cached, since each task asks."""
    setters = defaultdict(list)
    definitions = {each.name: each for each in statements if isinstance(each, DEFINITIONS)}
    imported = bound_names(each for each in statements if isinstance(each, IMPORTS))
    for statement in statements:
        for name in defined_names(statement) | (_changed_by(statement, definitions) - imported):
            setters[name].append(statement)
    return setters


def _changed_by(statement: ast.stmt, definitions: dict[str, Definition]) -> set[str]:
    """The names that the statement may set or mutate, itself or through functions that it calls."""
    if isinstance(statement, DEFINITIONS + IMPORTS):
        return set()
    nodes = list(ast.walk(statement))
    changed = assigned_names(statement) | changed_in_place(nodes)
    for node in nodes:
        if isinstance(node, DEFINITIONS):
            changed.add(node.name)
        match node:
            case ast.Call(func=ast.Name(id=called)) if called in definitions:
                inside = definitions[called]
                changed |= changed_in_place(ast.walk(inside)) & read_names([inside])
                changed |= declared_global(inside)
    return changed


def _names_used_by(statement: ast.stmt) -> set[str]:
    """The globals that it uses, plus each `module.name` and the real name behind an `as` import."""
    names = read_names([statement]) | assigned_names(statement) | declared_global(statement)
    for node in ast.walk(statement):
        if isinstance(node, ast.alias) and node.asname:
            names.add(node.name)
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            names.add(f"{node.value.id}.{node.attr}")
    return names


def may_have_placeholder(text: str) -> bool:
    """A quick test that saves parsing most finished work."""
    return _PLACEHOLDER.search(text) is not None


def is_placeholder(statement: ast.stmt) -> bool:
    """Whether a definition or an assignment holds no work yet."""
    match statement:
        case ast.Assign(value=value) | ast.AnnAssign(value=value):
            is_blank = isinstance(value, ast.Constant) and value.value in (None, ...)
            return is_blank or (isinstance(value, ast.Name) and value.id == "NotImplemented")
        case ast.ClassDef(body=body):
            # A stub may come with its constructor written.
            methods = [each for each in body if isinstance(each, ast.FunctionDef)]
            methods = [each for each in methods if each.name != "__init__"] or methods
            return bool(methods) and all(map(is_placeholder, methods))
        case ast.FunctionDef(body=body) | ast.AsyncFunctionDef(body=body):
            return all(map(_does_nothing, body))
    return False


def _does_nothing(statement: ast.stmt) -> bool:
    match statement:
        case ast.Raise(exc=ast.Name(id=raised) | ast.Call(func=ast.Name(id=raised))):
            return raised == "NotImplementedError"
        case ast.Pass() | ast.Expr(value=ast.Constant()):
            return True
    return False
