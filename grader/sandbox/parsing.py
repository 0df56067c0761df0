"""Splits source into top-level statements, keeping those that parse when others do not."""

import ast
import contextlib
import re
from typing import NamedTuple

# A definition indented by one stray space starts a new statement, so the one above still parses.
_STRAY = r" (?:def|class|import|from) "
_STARTS_STATEMENT = re.compile(rf"(?!(?:else|elif|except|finally)\b)[\w@\"']|{_STRAY}")
_DEFINES = re.compile(r"(?m)^ ?(?:async\s+)?(?:def|class)\s+(\w+)")
_MAY_CONTINUE = ("unterminated triple", "never closed", "unexpected EOF")
_UNREADABLE = (SyntaxError, ValueError, RecursionError, MemoryError)


class Unparsed(NamedTuple):
    line: int
    problem: str
    names: list[str]
    """The functions and classes that the unparsable lines were meant to define."""
    variable: str = ""
    """The variable that they were meant to assign, if any."""


def statements(text: str, filename: str) -> list[ast.stmt | Unparsed]:
    try:
        return list(ast.parse(text, filename).body)
    except _UNREADABLE:
        return _recover(text.split("\n"), filename)


def parsed_statements(text: str) -> list[ast.stmt]:
    return [each for each in statements(text, "") if isinstance(each, ast.stmt)]


def is_python(text: str) -> bool:
    return all(isinstance(each, ast.stmt) for each in statements(text, ""))


def unparsed(error: BaseException, line: int, names: list[str]) -> Unparsed:
    if isinstance(error, SyntaxError):
        return Unparsed(error.lineno or line, error.msg, names)
    return Unparsed(line, str(error) or "too deeply nested", names)


def _recover(lines: list[str], filename: str) -> list[ast.stmt | Unparsed]:
    starts = [
        at
        for at, line in enumerate(lines)
        if at == 0 or (_STARTS_STATEMENT.match(line) and not lines[at - 1].startswith("@"))
    ]
    bounds = [*starts, len(lines)]
    found: list[ast.stmt | Unparsed] = []
    first = 0
    while first < len(starts):
        start = bounds[first]
        errors: list[Exception] = []
        for last in range(first + 1, len(bounds)):
            chunk = "\n".join(lines[start : bounds[last]])
            try:
                found += ast.parse("\n" * start + chunk + "\n", filename).body
                first, errors = last, []
                break
            except _UNREADABLE as error:
                errors.append(error)
                if not any(sign in str(error) for sign in _MAY_CONTINUE):
                    break
        if errors:
            names = _DEFINES.findall("\n".join(lines[start : bounds[first + 1]]))
            assigned = re.match(r"(\w*)(?= *=[^=])|", lines[start])
            variable = assigned[0] if assigned else ""
            found.append(unparsed(errors[0], start + 1, names)._replace(variable=variable))
            if re.match(r" +(import|from) ", lines[start]):
                # Run a wrongly indented import anyway, since functions need it.
                with contextlib.suppress(*_UNREADABLE):
                    found += ast.parse("\n" * start + lines[start].strip(), filename).body
            first += 1
    return found
