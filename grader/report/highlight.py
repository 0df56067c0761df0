"""The few lines of a student's file that a report shows, highlighted."""

import functools
import re
from collections.abc import Iterator
from html import escape
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from markupsafe import Markup

from grader.source import SourceFile
from grader.text import plain

if TYPE_CHECKING:
    from pygments.lexer import Lexer

MOST_LINES = 24
LINES_BEFORE, LINES_AFTER = 5, 2
LONGEST_LINE = 200

_DEFINITION = re.compile(r"\s*(?:async\s+def|def|class)\s")
_COMMENT_OR_LONG_STRING = re.compile(r"#.*|(\"\"\"|''')(?s:.*?)(?:\1|\Z)")
_CLASSES = {
    "Token.Keyword": "k",
    "Token.Operator.Word": "k",
    "Token.Literal.String": "s",
    "Token.Literal.Number": "n",
    "Token.Comment": "c",
    "Token.Name.Function": "f",
    "Token.Name.Class": "f",
    "Token.Name.Builtin": "f",
}


class Line(NamedTuple):
    number: int | None
    """As the student's editor counts it: within its cell, in a notebook. None marks a gap."""
    html: Markup
    marked: bool = False


_GAP = Line(None, Markup('<span class="c">    ⋯</span>'))


def excerpt(source: SourceFile, line: int, *, raised: bool = False) -> list[Line]:
    """The function, if the line starts one; otherwise the line, marked, among its neighbours.

    A `def` line is marked only if an error was `raised` there, as by a missing colon.
    """
    lines = source.text.split("\n")
    if not 1 <= line <= len(lines):
        return []
    cell_start = max((first for first, _ in source.cells if first <= line), default=1)
    cell_end = min((first for first, _ in source.cells if first > line), default=len(lines) + 1)
    # The inside of a docstring is mostly the stub's, and would push the code out of view.
    quoted = _inside_long_strings("\n".join(lines[cell_start - 1 : cell_end - 1]), cell_start)
    below = [n for n in range(line + 1, cell_end) if n not in quoted]
    is_definition = bool(_DEFINITION.match(lines[line - 1]))
    if is_definition:
        chosen = [line, *_body(lines, line, below)]
    else:
        above = [n for n in range(cell_start, line) if n not in quoted][-LINES_BEFORE:]
        starts = [n for n in above if _DEFINITION.match(lines[n - 1])]
        chosen = [n for n in above if n >= max(starts, default=0)] + [line]
        chosen += [n for n in below[:LINES_AFTER] if not _DEFINITION.match(lines[n - 1])]
    filled = [n for n in chosen if n == line or lines[n - 1].strip()]
    chosen = [n for n in chosen if filled[0] <= n <= filled[-1]]
    shown = []
    for n in chosen[:MOST_LINES]:
        html = highlighted(plain(lines[n - 1], LONGEST_LINE))
        shown.append(Line(n - cell_start + 1, html, n == line and (raised or not is_definition)))
        if n + 1 in quoted and n + 1 != line:
            shown.append(_GAP)
    return [*shown, _GAP] if len(chosen) > MOST_LINES else shown


def _body(lines: list[str], definition: int, below: list[int]) -> Iterator[int]:
    """By indentation, since the file may not parse."""
    depth = _indentation(lines[definition - 1])
    waiting = []
    for n in below:
        waiting.append(n)
        text = lines[n - 1].lstrip()
        if text and (_indentation(lines[n - 1]) > depth or text[0] in ")]"):
            yield from waiting
            waiting = []
        elif text and text[0] != "#":
            return


def _indentation(line: str) -> int:
    return len(line) - len(line.lstrip())


def _inside_long_strings(text: str, first_line: int) -> set[int]:
    """The lines that a triple-quoted string runs on to."""
    inside: set[int] = set()
    line, position = first_line, 0
    for found in _COMMENT_OR_LONG_STRING.finditer(text):
        line += text.count("\n", position, found.start())
        position = found.start()
        inside.update(range(line + 1, line + 1 + found[0].count("\n")))
    return inside


@functools.lru_cache(maxsize=4096)
def highlighted(line: str) -> Markup:
    """One line as HTML. A class's files share many lines, and lexing is a report's main cost."""
    tokens = _lexer().get_tokens_unprocessed(line)
    parts = []
    for name, run in groupby(tokens, key=lambda token: _class_of(token[1])):
        text = escape("".join([token[2] for token in run]), quote=False)
        parts.append(f'<span class="{name}">{text}</span>' if name else text)
    return Markup("".join(parts))


@functools.cache
def _class_of(token_type: object) -> str:
    return next((name for kind, name in _CLASSES.items() if str(token_type).startswith(kind)), "")


@functools.cache
def _lexer() -> "Lexer":
    from pygments.lexers.python import PythonLexer

    return PythonLexer()
