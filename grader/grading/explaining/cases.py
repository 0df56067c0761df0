"""What the rules know of one check, and words for it."""

import ast
import contextlib
import functools
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from grader.course.work import SourceFile
from grader.sandbox.traces import Trace

UNKNOWN: Any = object()
_KINDS = {
    bool: "a truth value",
    int: "a whole number",
    float: "a decimal number",
    str: "a string",
    list: "a list",
    tuple: "a tuple",
    dict: "a dictionary",
    set: "a set",
    type(None): "`None`",
}


@dataclass(eq=False)
class Case:
    sources: Mapping[str, SourceFile]
    call: Trace | None = None
    """The call that the verdict is about. For a pass, any of the calls that the check made."""
    expected: str = ""
    """What that call should have returned, if the check says so."""
    sides: Sequence[str] = ()
    """The two values that the check compared, `described`."""
    is_exact: bool = False
    """The two were compared with `==`, which minds their types and allows no rounding."""
    error: str = ""
    """The student's exception, as `Class: message`."""
    place: tuple[str, int] | None = None
    """Where that was raised."""
    timed_out: bool = False
    texts: tuple[str, str] | None = None
    """The student's output and the expected one."""
    failing: Sequence["Case"] = field(default=(), repr=False)
    passing: Sequence["Case"] = field(default=(), repr=False)
    """The calls of the same function in the task's other checks. Empty unless all were followed."""

    @property
    def yours(self) -> Any:
        return literal(self.call.returned) if self.call and self.expected else UNKNOWN

    @property
    def right(self) -> Any:
        return literal(self.expected)

    @property
    def arguments(self) -> dict[str, Any]:
        given = self.call.arguments.items() if self.call else ()
        return {name: literal(text) for name, text in given if name != "self"}

    @property
    def written(self) -> str:
        """The call as it could be typed."""
        assert self.call
        values, is_named = [], False
        for name, text in self.call.arguments.items():
            if name in self.call.defaults:
                is_named = True
            elif name != "self":
                values.append(f"{name}={text}" if is_named else text)
        return f"{self.call.name.rpartition('.')[2]}({', '.join(values)})"

    @property
    def subject(self) -> str:
        """The call for a sentence, without arguments that are too long to read there."""
        assert self.call
        if self.call.name == "<module>":
            return "Your program"
        is_short = len(self.written) <= 80 and "<" not in self.written
        return f"`{self.written if is_short else self.written.partition('(')[0]}`"

    def where(self, module: str, line: int) -> str:
        whole = self.sources[module].where(line)
        return whole if len(self.sources) > 1 else whole.partition(", ")[2]

    def code(self, module: str, line: int) -> str:
        return self.sources[module].text.split("\n")[line - 1].strip()

    def nodes(self, module: str) -> Sequence[ast.AST]:
        return _nodes(self.sources[module].text)

    def statements_on(self, module: str, line: int) -> Sequence[ast.stmt]:
        return _statements_by_line(self.sources[module].text).get(line, ())


class Hint(NamedTuple):
    text: str
    for_hidden: str = ""
    """For a hidden check: fixed words and a line, and no value. If empty, it gets no hint."""
    line: int = 0
    """Hints of one rule have the same cause if this is equal."""


Rule = Callable[[Case], Hint | None]


@functools.lru_cache(maxsize=16)
def parsed(source: str) -> ast.Module:
    with contextlib.suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.parse(source)
    return ast.Module([], [])


@functools.lru_cache(maxsize=16)
def _nodes(source: str) -> list[ast.AST]:
    return list(ast.walk(parsed(source)))


@functools.lru_cache(maxsize=16)
def _statements_by_line(source: str) -> dict[int, list[ast.stmt]]:
    found: dict[int, list[ast.stmt]] = {}
    for node in _nodes(source):
        if isinstance(node, ast.stmt):
            found.setdefault(node.lineno, []).append(node)
    return found


@functools.lru_cache(maxsize=1024)
def literal(text: str) -> Any:
    """The value that a `described` text stands for, or `UNKNOWN`."""
    with contextlib.suppress(SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return ast.literal_eval(text) if len(text) < 2000 else UNKNOWN
    return UNKNOWN


def kind_of(value: object) -> str:
    return _KINDS.get(type(value), "")


def quoted(text: str, longest: int = 70) -> str:
    text = re.sub(r"\s*\n\s*", " ", text).replace("`", "'")
    return f"`{text if len(text) <= longest else text[: longest - 1] + '…'}`"


def joined(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
