"""Runs the tests of an imported notebook on the trusted side, against a student's worker."""

import sys


def check(question: str) -> None:
    """In a student's notebook: run a question's public tests on the variables as they are now."""
    from grader.imported.live import check_question

    check_question(question, sys._getframe(1).f_globals)
