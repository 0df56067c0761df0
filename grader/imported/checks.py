"""Wraps an imported notebook's tests as pytest functions, for its public and hidden check files."""

from collections.abc import Callable
from pathlib import Path

import pytest

from grader.course.imported import ImportedExercise, load_imported
from grader.course.notebooks import code
from grader.course.notebooks.model import Test
from grader.imported.running import Runner

_runners: dict[Path, tuple[ImportedExercise, Runner]] = {}


def checks_of(file: str) -> dict[str, Callable[[], None]]:
    """The checks by name: public ones if `file` is in the exercise's folder, else hidden ones."""
    folder = Path(file).parent
    exercise = load_imported(folder.parents[1], folder.name)
    # Both files must share one runner, since it tracks which tests each worker has run.
    if _runners.get(exercise.folder, (None,))[0] is not exercise:
        _runners[exercise.folder] = (exercise, Runner(exercise))
    runner, hidden = _runners[exercise.folder][1], folder != exercise.folder
    return {
        f"test_{test.name}": _check(test, runner, _task_of(test, exercise))
        for test in exercise.source.tests
        if test.hidden == hidden and test.name not in exercise.left_out
    }


def _check(test: Test, runner: Runner, task: str) -> Callable[[], None]:
    def check() -> None:
        __tracebackhide__ = True
        runner.run(test, task)

    check.__doc__ = test.title
    return pytest.mark.task(task)(pytest.mark.points(test.points)(check))


def _task_of(test: Test, exercise: ImportedExercise) -> str:
    """The task that a test belongs to: of those that it reads, the last one defined above it.

    A variable is only an input if the test is the first to call some function or class.
    """
    used, tested = set[str](), set[str]()
    tests, kinds = exercise.source.tests, exercise.task_kinds
    above = [cell.name for cell in exercise.source.cells]
    above = above[: above.index(test.checkpoint)] if test.checkpoint in above else above
    for other in tests:
        names = {name for case in other.cases for name in code.names_used(case)} & kinds.keys()
        used |= names if other.checkpoint == test.checkpoint else set()
        tested |= names if other.checkpoint in above else set()
    text = "\n".join(
        case.code for other in tests if other.checkpoint == test.checkpoint for case in other.cases
    )
    called = {name for name in used if kinds[name] != "variable" and f"{name}(" in text}
    used, task = called if called - tested else used, test.checkpoint
    for cell in exercise.source.cells[: len(above)]:
        if cell.is_code and (defined := used & code.defines(cell.source)):
            task = max(defined, key=exercise.tasks.index)
    return task
