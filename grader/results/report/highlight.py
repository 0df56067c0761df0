"""A student's code as highlighted HTML: a whole file, or the few lines that a report shows."""

import functools
import keyword
import re
from html import escape
from typing import NamedTuple

from markupsafe import Markup

from grader.course.work import SourceFile
from grader.text import plain

MOST_LINES = 24
LINES_BEFORE, LINES_AFTER = 5, 2
LONGEST_LINE = 200

_DEFINITION = re.compile(r"\s*(?:async\s+def|def|class)\s")
_ADDED_LINE = re.compile(r'^(?:getattr\()?__import__\("(?:sys|numpy)"\).*', re.MULTILINE)
"""A line that `course.notebooks.program` puts between a notebook's cells."""
_COMMENT_OR_LONG_STRING = re.compile(r"#.*|(\"\"\"|''')(?s:.*?)(?:\1|\Z)")
_LONGEST_KEPT = 4000
# A line, with those that its triple-quoted strings run on to.
_LONG_STRING_OR_LINE = re.compile(
    r"""(?: [^\n"'\#]++ | \#.*+
          | \"\"\"(?s:.*?)(?:\"\"\"|(?=\n\Z)) | '''(?s:.*?)(?:'''|(?=\n\Z))
          | "(?:\\.|[^"\n])*+"? | '(?:\\.|[^'\n])*+'? )*+ \n""",
    re.VERBOSE,
)
# Each group's name is its CSS class. Pygments would take longer than all the other rendering.
_TOKEN = re.compile(
    rf"""(?P<c>\#.*)
    | (?P<s>(?P<long>\"\"\"|''')(?s:.*?)(?:(?P=long)|\Z)
          | (?P<short>["'])(?:\\.|.)*?(?:(?P=short)|$))
    | \b(?: (?P<k>{"|".join(keyword.kwlist)})\b
          | (?P<n>\d[\w.]*)
          | (?P<f>(?:(?<=def\ )|(?<=class\ ))\w+) )""",
    re.VERBOSE | re.MULTILINE,
)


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
    lines = (_ADDED_LINE.sub("", source.text) if source.cells else source.text).split("\n")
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


def _body(lines: list[str], definition: int, below: list[int]) -> list[int]:
    """The line numbers of a definition's body, found by indentation as the file may not parse."""
    depth, last = _indentation(lines[definition - 1]), definition
    for n in below:
        text = lines[n - 1].lstrip()
        if text and (_indentation(lines[n - 1]) > depth or text[0] in ")]"):
            last = n
        elif text and text[0] != "#":
            break
    return [n for n in below if n <= last]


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
    return Markup(highlighted_lines(line)[0])


def highlighted_lines(text: str) -> list[str]:
    """Each line of Python source as HTML. The source need not parse."""
    html = []
    for part in _LONG_STRING_OR_LINE.findall(text + "\n"):
        html.append(_highlighted_part(part) if len(part) <= _LONGEST_KEPT else _as_html(part))
    return "".join(html).split("\n")[:-1]


def _as_html(code: str) -> str:
    return _TOKEN.sub(_as_span, escape(code, quote=False))


_highlighted_part = functools.lru_cache(maxsize=4096)(_as_html)
"""Cached, since students have most lines in common, including all of the stub's docstrings."""


def _as_span(token: re.Match[str]) -> str:
    start = f'<span class="{token.lastgroup}">'
    return start + token[0].replace("\n", f"</span>\n{start}") + "</span>"
