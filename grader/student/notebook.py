"""In a notebook: `grader.check` on the functions that it has defined, and `grader.submit`."""

import contextlib
import getpass
import html
import inspect
import linecache
import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import click

from grader.course import Course, Exercise, find_course
from grader.course.work import SourceFile, Work
from grader.errors import GraderError
from grader.grading import Grader
from grader.results.model import Result, summed
from grader.results.report.page import render_report
from grader.results.report.terminal import render_handed_in, render_terminal
from grader.student.data import wants_stand_in
from grader.student.hints import first_failing_task, next_hint
from grader.student.local_program import LocalProgram
from grader.student.siblings import import_again
from grader.student.tasks import find_tasks, grade_tasks, public_options
from grader.student.workspace import read_work, work_folder
from grader.text import count

_AFTER_RESTART = ("Your file does not define", "Run the cells above first. Nothing defines")
_FRAME_STYLE = "<style>body > header, body > footer { display: none }</style>"
_FIT = (
    "const page = this.contentDocument.documentElement;"
    "new ResizeObserver(() => this.style.height = page.offsetHeight + 8 + 'px').observe(page);"
    # The notebook's theme need not be the system's. Light text around the frame means dark.
    "const rules = [...this.contentDocument.styleSheets].flatMap(sheet => [...sheet.cssRules])"
    ".filter(rule => rule.media?.mediaText.includes('scheme: dark'));"
    "const follow = () => {"
    "const green = getComputedStyle(this).color.match(/[0-9.]+/g)[1];"
    "rules.forEach(rule => rule.media.mediaText = green > 128 ? 'screen' : 'not all') };"
    "follow(); this.contentWindow.setInterval(follow, 1000)"
)


@dataclass(frozen=True, repr=False)
class NotebookResult:
    result: Result

    @property
    def passed(self) -> bool:
        return self.result.score == self.result.max_score

    def __repr__(self) -> str:
        return f"<{self.result.score} of {self.result.max_score} public points>"

    def _ipython_display_(self) -> None:
        """Display nothing, since the report has been shown already."""


def check_namespace(name: str, namespace: dict[str, Any], folder: str | None) -> NotebookResult:
    course = find_course(folder)
    ((exercise, tasks),) = find_tasks(course, [name], namespace).items()
    result = _checked(course, course.exercises[exercise], tasks, namespace)
    (graded,) = result.exercises
    text = click.unstyle(render_terminal(result))
    text = text.replace(f"run `grader check {exercise}`", "run this cell again")
    text = text.replace("run `grader submit`", "save the notebook")
    text = text.replace(*_AFTER_RESTART)
    if tasks and graded.score == graded.max_score:
        print(f"{', '.join(sorted(tasks))}: {count(len(graded.checks), 'public check')} passed.")
    else:
        _show(text, lambda: render_report(result, course.root).replace(*_AFTER_RESTART))
    return NotebookResult(result)


def hint(name: str, namespace: dict[str, Any], folder: str | None) -> str:
    course = find_course(folder)
    ((exercise, tasks),) = find_tasks(course, [name], namespace).items()
    if tasks:
        return next_hint(course, exercise, min(tasks))
    failing = first_failing_task(_checked(course, course.exercises[exercise], (), namespace), ())
    return next_hint(course, *failing) if failing else "Every public check passes."


def _checked(
    course: Course, exercise: Exercise, tasks: Collection[str], namespace: dict[str, Any]
) -> Result:
    folder = work_folder(course)
    saved = read_work(course, folder)
    with Grader(course, [exercise], public_options(wants_stand_in())) as grader:
        if exercise.suites or exercise.runs_programs:
            print("These tests run your files, so this checks what you last saved.")
            graded = grade_tasks(grader, saved, exercise.name, tasks)
        else:
            import_again(saved, folder, namespace)
            program, cells = live_program(exercise, namespace)
            graded = grade_tasks(grader, Work(cells), exercise.name, tasks, program)
    return summed("notebook", course.title, [graded])


def submit(to: str, assignment: str | None, yes: bool, folder: str | None) -> NotebookResult:
    from grader.student.remote import Remote
    from grader.student.uploading import hand_in

    def agrees() -> bool:
        with contextlib.suppress(EOFError, NotImplementedError):  # Some kernels take no input.
            return yes or input("Hand in anyway? [y/N] ").strip().lower() in ("y", "yes")
        raise GraderError("Nothing was handed in. To hand in anyway, add `yes=True`.")

    if "token=" in to:
        print("Warning: anyone who reads this cell can sign in as you. Leave out `?token=…`.")
    print("This hands in your files as they were last saved.")
    course, remote = find_course(folder), Remote(to, lambda asked: getpass.getpass(f"{asked}: "))
    result = hand_in(course, remote, assignment, agrees)
    _show(click.unstyle(render_handed_in(result)), lambda: render_report(result, course.root))
    return NotebookResult(result)


def _show(text: str, report: Callable[[], str]) -> None:
    if (ipython := sys.modules.get("IPython")) and ipython.get_ipython():
        ipython.display.display({"text/html": _frame(report()), "text/plain": text}, raw=True)
    else:
        print(text)


def _frame(report: str) -> str:
    """Wrap the report in a self-sizing iframe, so that its CSS and the notebook's do not mix."""
    report = report.replace("</head>", f"{_FRAME_STYLE}</head>")
    # A bare `#anchor` is relative to the page around the frame, and would load Jupyter inside it.
    report = report.replace(' href="#', ' href="about:srcdoc#')
    return (
        f'<iframe title="Results" srcdoc="{html.escape(report)}" '
        f'style="width:100%;height:36rem;border:0;resize:vertical" onload="{_FIT}"></iframe>'
    )


def live_program(
    exercise: Exercise, namespace: dict[str, Any]
) -> tuple[LocalProgram, dict[str, SourceFile]]:
    """A program for the notebook's functions, and their cells as sources for feedback to quote."""
    cells: dict[str, SourceFile] = {}
    program = LocalProgram(exercise, Work(), namespace=namespace)
    filenames = program.filenames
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
