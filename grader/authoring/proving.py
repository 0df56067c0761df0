"""Runs an imported notebook's own solution and its blank copy through its tests."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from grader.course.imported import ImportedExercise
from grader.grading import Grader
from grader.notebooks.model import Style, Test
from grader.results.model import CheckResult, ExerciseResult, Status
from grader.text import one_line

_NO_FILE = re.compile(r"FileNotFoundError[^'\"]*['\"]([^'\"]+)['\"]|FileNotFoundError: (\S+) not f")


@dataclass
class Proof:
    lost: dict[str, str] = field(default_factory=dict)
    """By name: the tests that the solution does not pass, each with the reason."""
    free: list[str] = field(default_factory=list)
    """The tests on which the blank copy earns points."""
    stopped: list[str] = field(default_factory=list)
    """Where the solution's own cells raised, other than on purpose."""
    missing_files: list[tuple[str, str]] = field(default_factory=list)
    """Each with the cell that asks for it."""


def prove(grader: Grader, exercise: ImportedExercise) -> Proof:
    proof, tests = Proof(), {_id_of(test): test for test in exercise.source.tests}
    solution = grader.grade(exercise.reference_work(), exercise.name)
    for cell, message in _errors(solution, exercise):
        proof.stopped.append(f"cell {cell}: {message}")
        proof.missing_files += [(f"cell {cell}", name) for name in _files_missed(message)]
    for check in solution.checks:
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


def _errors(result: ExerciseResult, exercise: ImportedExercise) -> Iterator[tuple[int, str]]:
    on_purpose = {cell.number for cell in exercise.source.cells if cell.raises}
    for note in result.notes:
        if note.location and note.location.module == exercise.name:
            starts = result.sources[exercise.name].cells
            cell = next((n for first, n in reversed(starts) if first <= note.location.line), 1)
            if cell not in on_purpose:
                yield cell, note.message.removeprefix("This line was passed over: ")


def _files_missed(message: str) -> list[str]:
    return ["".join(found) for found in _NO_FILE.findall(message)]


def _reason(test: Test, check: CheckResult) -> str:
    reason = check.message.rpartition("The reference fails it: ")[2]
    if any(case.style is Style.DOCTEST for case in test.cases) and " should show " in reason:
        reason += " Its saved output is out of date: run the notebook, and save it."
    return one_line(reason, 400)
