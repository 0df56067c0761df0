"""Finds the functions that a failing task calls, since a wrong value may come from any of them."""

import ast
import functools

from grader.results.model import CheckResult, ExerciseResult, Location, Status
from grader.sandbox.parsing import parsed_statements

MOST_HELPERS = 3
_LONGEST_PARSED = 100_000


def helpers_of(exercise: ExerciseResult, check: CheckResult) -> list[tuple[str, Location]]:
    """Each one's name and place, the nearest first. Tasks have checks of their own."""
    if check.status is not Status.FAILED or check.location is None or check.broken_rule:
        return []
    outlines = {module: _outline(file.text) for module, file in exercise.sources.items()}
    left_out = {each.task for each in exercise.checks}.union(check.mended, check.mend_first)
    functions = {
        name: Location(module, line)
        for module in sorted(outlines, key=check.location.module.__eq__)
        for line, (name, _) in outlines[module].items()
        if name and name not in left_out
    }
    found = [("", check.location)]
    for _, at in found:
        for name in outlines.get(at.module, {}).get(at.line, ("", []))[1]:
            if (place := functions.pop(name, check.location)) != check.location:
                found.append((name, place))
    return found[1 : MOST_HELPERS + 1]


@functools.lru_cache(maxsize=32)
def _outline(text: str) -> dict[int, tuple[str, list[str]]]:
    """By line, for each method and top-level statement: the function it defines, and its calls."""
    outline = {}
    for statement in parsed_statements(text) if len(text) <= _LONGEST_PARSED else ():
        for node in statement.body if isinstance(statement, ast.ClassDef) else [statement]:
            calls = (each.func for each in ast.walk(node) if isinstance(each, ast.Call))
            names = [getattr(called, "id", getattr(called, "attr", "")) for called in calls]
            outline[node.lineno] = (node.name if isinstance(node, ast.FunctionDef) else "", names)
    return outline
