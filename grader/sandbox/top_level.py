"""What kind of thing a top-level statement is."""

import ast
from collections.abc import Iterable, Iterator

from grader.sandbox.parsing import Unparsed

DEFINITION = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def separately(found: Iterable[ast.stmt | Unparsed]) -> Iterator[ast.stmt | Unparsed]:
    """`import a, b` as two statements, and without a notebook's own call of the grader."""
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


def singleton_name(statement: ast.stmt | Unparsed) -> str | None:
    """The name in `Config = Config()`, which is meant to lose its definition."""
    match statement:
        case ast.Assign([ast.Name(name)], ast.Call(ast.Name(called), [], [])) if name == called:
            return name
    return None


def bound_names(statement: ast.stmt) -> list[str]:
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return [alias.asname or alias.name.partition(".")[0] for alias in statement.names]
    return [statement.name] if isinstance(statement, DEFINITION) else []


def is_harmless(statement: ast.stmt) -> bool:
    """Whether running the statement runs none of the student's own code."""
    if isinstance(statement, ast.FunctionDef):
        defaults = (*statement.args.defaults, *statement.args.kw_defaults)
        return not statement.decorator_list and all(
            default is None or isinstance(default, ast.Constant) for default in defaults
        )
    return isinstance(statement, ast.Import | ast.ImportFrom)


def is_experiment(statement: ast.stmt) -> bool:
    """Whether a top-level statement does work, as opposed to defining something."""
    if isinstance(statement, DEFINITION):
        return False
    work = (ast.Call, ast.For, ast.While, ast.comprehension)
    return any(isinstance(node, work) for node in ast.walk(statement))


def tried_imports(statement: ast.stmt) -> list[ast.stmt]:
    """Those of a `try` block, where one that is not allowed would take the rest with it."""
    body = statement.body if isinstance(statement, ast.Try) else []
    imports = [each for each in body if isinstance(each, ast.Import | ast.ImportFrom)]
    return [each for each in separately(imports) if isinstance(each, ast.stmt)]
