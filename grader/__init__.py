"""numgrade: an autograder for Python courses."""

from __future__ import annotations

import sys

from grader import exercise_imports as exercise_imports

TYPE_CHECKING = False  # Importing `typing` would slow every start of Python in a handout.
if TYPE_CHECKING:
    from typing import Any

    from grader.student.notebook import NotebookResult
    from grader.student.replaying import Replay

__version__ = "0.3.0.dev0"


class _Briefly:
    """Has IPython show a `GraderError` as its one line, without our traceback."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        from grader.errors import GraderError

        if isinstance(error, GraderError):
            vars(error)["_render_traceback_"] = lambda: [str(error)]


def check(name: str, course: str | None = None) -> NotebookResult:
    """In a notebook: run an exercise's or a task's public checks on what is defined there."""
    from grader.student.notebook import check_namespace

    with _Briefly():
        return check_namespace(name, sys._getframe(1).f_globals, course)


def submit(
    to: str, assignment: str | None = None, *, yes: bool = False, course: str | None = None
) -> NotebookResult:
    """Hand in your saved files to the course's server at the address `to`, and show the report."""
    from grader.student import notebook

    with _Briefly():
        return notebook.submit(to, assignment, yes, course)


def load_data(name: str = "data", *, stand_in: bool = False, course: str | None = None) -> Any:
    """A data set, as public checks get it. `name` is that of its fixture."""
    from grader.student.data import load

    with _Briefly():
        return load(name, stand_in, course)


def hint(name: str, course: str | None = None) -> None:
    """Print the hints for a task so far, and the next one. An exercise means its first failure."""
    from grader.student import notebook

    with _Briefly():
        print(notebook.hint(name, sys._getframe(1).f_globals, course))


def replay(exercise: str, check: str, *, debug: bool = False, course: str | None = None) -> Replay:
    """Run one public check here, and get the inputs of the call that failed."""
    from grader.student.replaying import replay_check

    with _Briefly():
        return replay_check(exercise, check, sys._getframe(1).f_globals, course, debug=debug)
