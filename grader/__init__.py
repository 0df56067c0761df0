"""numgrade: an autograder for machine-learning courses."""

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from grader.student.notebook import NotebookResult

__version__ = "0.1.0"


def check(name: str, course: str | None = None) -> "NotebookResult":
    """In a notebook: run an exercise's public checks on the functions defined there."""
    from grader.student.notebook import check_namespace

    return check_namespace(name, sys._getframe(1).f_globals, course)
