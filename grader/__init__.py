"""numgrade: an autograder for Python courses."""

import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from grader.student.notebook import NotebookResult

__version__ = "0.1.0"


def check(name: str, course: str | None = None) -> "NotebookResult":
    """In a notebook: run an exercise's public checks, or one task's, on the functions defined there."""
    from grader.student.notebook import check_namespace

    return check_namespace(name, sys._getframe(1).f_globals, course)


def load_data(name: str = "data", *, stand_in: bool = False, course: str | None = None) -> Any:
    """A data set, as public checks get it. `name` is that of its fixture."""
    from grader.student.data import load

    return load(name, stand_in, course)
