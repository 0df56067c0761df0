"""Checks again whenever a file is saved."""

from collections.abc import Callable

import watchfiles

from grader.results.model import Result
from grader.student.checker import Checker

_QUIET_MS = 10


def watch(checker: Checker, show: Callable[[Result, bool], None]) -> None:
    """`show(result, is_whole)`: quick checks are shown at once, then with the slow ones."""
    # The time-outs let a save be noticed that came before the watching began.
    saves = watchfiles.watch(
        checker.folder,
        watch_filter=watchfiles.PythonFilter(extra_extensions=[".ipynb"]),
        debounce=20 * _QUIET_MS,
        step=_QUIET_MS,
        rust_timeout=1000,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
    show(checker.check(), True)
    for number, changes in enumerate(saves):
        if (changes or number == 0) and checker.reread():
            if checker.has_slow_checks_to_run():
                show(checker.check(quick=True), False)
            show(checker.check(), True)
