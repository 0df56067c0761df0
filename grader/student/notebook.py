"""`grader.check("NAME")`: the public checks, on functions that a notebook has defined."""

import contextlib
import html
import inspect
import linecache
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from grader.course import find_course
from grader.grading.engine import Engine
from grader.report.page import render_report
from grader.report.terminal import render_terminal
from grader.results.model import Result, summed
from grader.sandbox.programs import LocalProgram
from grader.source import SourceFile


@dataclass(frozen=True, repr=False)
class NotebookResult:
    result: Result

    @property
    def passed(self) -> bool:
        return self.result.score == self.result.max_score

    def __repr__(self) -> str:
        return f"<{self.result.score} of {self.result.max_score} public points>"

    def _ipython_display_(self) -> None:
        """It is on show already."""


def check_namespace(name: str, namespace: Mapping[str, Any], folder: str | None) -> NotebookResult:
    course = find_course(Path(folder) if folder else None)
    program, cells = _program(namespace)
    with contextlib.closing(Engine(course, course.select([name]), hidden=False)) as engine:
        graded = engine.examiners[name].grade(program, cells, sandboxed=True)
    result = summed("notebook", course.title, [graded])
    text = click.unstyle(render_terminal(result))
    text = text.replace(f"run `grader check {name}`", "run this cell again")
    text = text.replace("run `grader submit`", "save the notebook")
    ipython = sys.modules.get("IPython")
    if ipython and ipython.get_ipython():
        # A frame keeps the report's style and the notebook's apart.
        page = html.escape(render_report(result, course.root))
        frame = (
            f'<iframe title="Results" srcdoc="{page}" '
            'style="width:100%;height:36rem;border:0;resize:vertical"></iframe>'
        )
        ipython.display.display({"text/html": frame, "text/plain": text}, raw=True)
    else:
        print(text)
    return NotebookResult(result)


def _program(namespace: Mapping[str, Any]) -> tuple[LocalProgram, dict[str, SourceFile]]:
    """Each cell that defines a function stands as a module, so that feedback can show its code."""
    filenames: dict[str, str] = {}
    cells: dict[str, SourceFile] = {}
    program = LocalProgram(namespace, filenames)
    for name, function in _functions(namespace):
        code = function.__code__
        if code.co_filename not in filenames and (lines := linecache.getlines(code.co_filename)):
            filenames[code.co_filename] = name
            cells[name] = SourceFile("its cell", "".join(lines))
        parameters = list(code.co_varnames[int("." in name) : code.co_argcount])
        place = (filenames.get(code.co_filename, ""), code.co_firstlineno, parameters)
        program.loaded.definitions[name.removesuffix(".__init__")] = place
    program.loaded.modules += cells
    return program, cells


def _functions(namespace: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in list(namespace.items()):
        members = vars(value).items() if inspect.isclass(value) else ()
        for key, member in [(name, value), *((f"{name}.{key}", part) for key, part in members)]:
            if inspect.isfunction(member) and member.__globals__ is namespace:
                yield key, member
