"""Runs an imported notebook's own solution and its blank copy through its tests."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from grader.course.imported import ImportedExercise
from grader.grading import Grader
from grader.notebooks.model import Style, Test
from grader.results.model import CheckResult, Status
from grader.text import one_line

_NO_FILE = re.compile(r"FileNotFoundError[^'\"]*['\"]([^'\"]+)['\"]|FileNotFoundError: (\S+) not f")


@dataclass
class Proof:
    lost: dict[str, str] = field(default_factory=dict)
    """By name: the tests that the solution does not pass, each with the reason."""
    free: list[str] = field(default_factory=list)
    """The tests on which the blank copy earns points."""
    stopped: dict[int, str] = field(default_factory=dict)
    """By cell: the first error of the solution itself, unless it is raised on purpose."""
    missing_files: list[tuple[str, str]] = field(default_factory=list)
    """Each with the cell that asks for it."""


def prove(grader: Grader, exercise: ImportedExercise) -> Proof:
    proof, tests = Proof(), {_id_of(test): test for test in exercise.source.tests}
    for cell, message in _errors(grader, exercise):
        proof.stopped.setdefault(cell, message)
        proof.missing_files += [(f"cell {cell}", name) for name in _files_missed(message)]
    for check in grader.grade(exercise.reference_work(), exercise.name).checks:
        if check.status is not Status.PASSED and (test := tests.get(check.id)):
            proof.lost.setdefault(test.name, _reason(test, check))
            missed = _files_missed(check.message)
            proof.missing_files += [(f"cell {test.number}", name) for name in missed]
    if not (proof.missing_files and proof.lost):
        blank = grader.grade(exercise.stub_work(), exercise.name)
        earning = (
            tests[check.id].name for check in blank.checks if check.score and check.id in tests
        )
        proof.free = [name for name in earning if name not in proof.lost]
    return proof


def _id_of(test: Test) -> str:
    return f"{'hidden' if test.hidden else 'public'}::test_{test.name}"


def _errors(grader: Grader, exercise: ImportedExercise) -> Iterator[tuple[int, str]]:
    """Of the whole notebook, also below its last test."""
    on_purpose = {cell.number for cell in exercise.source.cells if cell.raises}
    work = exercise.reference_work()
    with contextlib.closing(grader.examiner(exercise.name).start_staff_program(work)) as program:
        program.run_to(None)
    for module, line, message in program.loaded.notes:
        starts = work.modules[exercise.name].cells
        cell = next((number for first, number in reversed(starts) if first <= line), 1)
        if module == exercise.name and cell not in on_purpose:
            yield cell, message.removeprefix("This line was passed over: ")


def _files_missed(message: str) -> list[str]:
    return ["".join(found) for found in _NO_FILE.findall(message)]


def _reason(test: Test, check: CheckResult) -> str:
    reason = check.message.rpartition("The reference fails it: ")[2]
    if any(case.style is Style.DOCTEST for case in test.cases) and " should show " in reason:
        reason += " Its saved output is out of date: run the notebook, and save it."
    return one_line(reason, 400)
