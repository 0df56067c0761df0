"""The Jinja environment that every page and generated file is rendered with, and its helpers."""

import contextlib
import functools
import math
import re
import traceback
from html import escape
from pathlib import Path

import jinja2
from markupsafe import Markup

from grader.errors import GraderError
from grader.files import CACHE, TEMPLATES
from grader.results.explanation import diff_lines, message_of
from grader.text import count, number, one_line, plain

_CODE = re.compile(r"`([^`\n]+)`")


@functools.cache
def environment(course_root: Path | None = None) -> jinja2.Environment:
    """Templates in the course's own `templates/` folder win over the built-in ones."""
    folders = [TEMPLATES] if course_root is None else [course_root / "templates", TEMPLATES]
    templates = jinja2.Environment(
        loader=jinja2.ChoiceLoader(
            [
                jinja2.FileSystemLoader(folders),
                # So that an override can say {% extends "builtin/report.html" %}.
                jinja2.PrefixLoader({"builtin": jinja2.FileSystemLoader(TEMPLATES)}),
            ]
        ),
        autoescape=jinja2.select_autoescape(["html", "xml", "svg"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    # Compiling the templates takes longer than grading a student, so cache them if we can write.
    with contextlib.suppress(OSError):
        cache = CACHE / "templates"
        cache.mkdir(parents=True, exist_ok=True)
        (cache / "writable").touch()
        templates.bytecode_cache = jinja2.FileSystemBytecodeCache(str(cache))
    templates.filters.update(number=number, plain=plain, count_of=count, percent=percent)
    templates.globals.update(prose=prose, points=points, signed=signed, percent=percent)
    templates.globals.update(message_of=message_of, diff_lines=diff_lines)
    return templates


def render(template: str, course_root: Path | None, /, **names: object) -> str:
    try:
        return environment(course_root).get_template(template).render(names)
    except Exception as error:
        _blame_template(error)
        raise


@functools.lru_cache(maxsize=1024)
def prose(text: str) -> Markup:
    """Text as HTML, with what stands between backticks as code."""
    return Markup(_CODE.sub(r"<code>\1</code>", escape(plain(text))))


@functools.lru_cache(maxsize=1024)
def points(score: float | None, most: float) -> Markup:
    """`1.5 / 2`. A score that is missing is never shown as zero."""
    return Markup("not graded" if score is None else f"{number(score)} / {number(most)}")


def signed(change: float) -> str:
    """`+1.5` or `−2`."""
    return ("−" if change < 0 else "+") + number(abs(change))


def percent(part: float | None, whole: float) -> int:
    """Rounded down, so that only full marks read as 100. Bonus points do not take it higher."""
    return math.floor(min(max(part / whole, 0), 1) * 100 + 1e-9) if part and whole else 0


def _blame_template(error: Exception) -> None:
    """Name the file and line, if it was a template that failed and not our own code."""
    # Jinja rewrites tracebacks so that their frames name the templates.
    frames = traceback.extract_tb(error.__traceback__)
    templates = [frame for frame in frames if frame.filename.endswith((".html", ".css"))]
    if templates and (templates[-1] is frames[-1] or isinstance(error, jinja2.TemplateError)):
        place = f"{templates[-1].filename}, line {templates[-1].lineno}"
        cause = one_line(str(error)).rstrip(".")
        raise GraderError(f"{place}: {cause}. Fix or remove that template.") from error
    if isinstance(error, UnicodeDecodeError):
        raise GraderError("A file in templates/ is not UTF-8. Save it as UTF-8.") from error
