"""What `grader push` needs of a platform."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Protocol, runtime_checkable

from msgspec import structs

from grader.errors import GraderError
from grader.platforms.common.grades import Scale, grade_of
from grader.platforms.common.http import LmsError
from grader.platforms.common.receipts import RECEIPT, Receipt
from grader.results.folder import ResultsFolder
from grader.results.model import ExerciseResult, Identity, Result


@dataclass(frozen=True)
class LmsGrade:
    """What the LMS holds for one student now."""

    score: float | None = None
    receipt: Receipt | None = None
    excused: bool = False
    submitted_at: datetime | None = None
    due: datetime | None = None
    awaited: bool = False
    """Nothing is handed in, and it is not due yet."""
    group: str | None = None
    """Set when a grade for one member is a grade for all."""
    rounding: float = 0.005
    """How far the gradebook's two decimals can move a score."""
    remark: str = ""
    """What a person wrote, where a new comment replaces the old one."""
    highest: float | None = None
    """Set where the LMS refuses a score above it."""
    may_cap_at: float = math.inf
    """The LMS may store a higher score as this one, without saying so."""
    reopens_below: float = 0
    """A lower score makes the LMS open a new attempt."""
    shares_attempts: bool = False
    """A new attempt opens for the student's whole group."""
    attempt_names: tuple[str, ...] = ()
    """What a download calls the current attempt in `Result.lms_attempt`."""
    seconds_late: int = 0
    """The lateness that the LMS itself takes points off for."""
    lateness_set_by_hand: bool = False
    refusal: str = ""
    """Why nothing can be sent, even with --overwrite."""
    needs_overwrite: str = ""
    """Why sending could undo what a person did."""
    may_be_excused: bool = False
    """The LMS would not show it if a person had excused this student."""
    is_new: bool = False
    """The LMS has no trace of any grade, so none was cleared. It may have dropped ours."""
    wait: str = ""
    """Why it is too early to send anything."""

    def has(self, score: float | None) -> bool:
        if self.score is None or score is None:
            return self.score is score
        gap = min(abs(self.score - score), abs(self.score - min(score, self.may_cap_at)))
        return gap <= max(self.rounding, 0.005) + 1e-9


class PushTarget(Protocol):
    title: str
    address: str
    points: float | None
    """What the assignment is worth there, or None if scores go as they are."""
    attaches_report: bool
    sets_lateness: bool
    """It reports the LMS's own late deduction, and `send` can cancel that."""

    def people(self, results: Sequence[Result]) -> list[tuple[str, Identity]]:
        """The LMS's students, each with their user id."""

    def lms_grades(self) -> dict[str, LmsGrade]:
        """What the LMS holds for each of `people`, by user id."""

    def lms_grade(self, user: str) -> LmsGrade: ...

    def send(self, user: str, result: Result, score: float, comment: str) -> None: ...


@runtime_checkable
class Excuser(Protocol):
    """A target that can excuse one student, even in a group. Sending them a score undoes it."""

    def excuse(self, user: str, comment: str) -> None: ...


def read_results(folder: ResultsFolder) -> list[Result]:
    """Read the results without code, pictures and evidence, to save memory in a large class."""

    def slim(exercise: ExerciseResult) -> ExerciseResult:
        checks = [
            structs.replace(c, evidence=None, practice=None, pictures=[]) for c in exercise.checks
        ]
        names = {name: structs.replace(file, text="") for name, file in exercise.sources.items()}
        return structs.replace(exercise, checks=checks, sources=names)

    results = []
    for result in folder.final_results():
        grade_of(result)  # refuses what was graded on stand-in data
        results.append(structs.replace(result, exercises=list(map(slim, result.exercises))))
    return results


def require_same_assignment(folder: ResultsFolder, address: str, title: str) -> None:
    if (origin := folder.contents().pulled_from) not in (None, address):
        raise GraderError(
            f"{folder.root} has grades for {origin}, not for {title}. Give that as --url."
        )


def read_report(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise LmsError(f"{path}: {error.strerror}. Grade again to write it.") from error


def usual_maximum(results: Sequence[Result]) -> float:
    return Scale((result.max_score for result in results), None).usual


def without_our_comment(text: str) -> str:
    return re.sub(rf"(?s)Score: [-\d.]+ of .*?{RECEIPT.pattern}", "", text).strip()


def seconds_late_to_keep(result: Result, seen: LmsGrade) -> int:
    """The lateness that the LMS may still penalise, allowing for our penalty and extensions."""
    if result.has_late_penalty or any(change.kind == "late" for change in result.adjustments):
        return 0
    # Where only the LMS gives the deadline, an extension shows only as a later one than its own.
    is_later = result.due and seen.due and result.due - seen.due > timedelta(minutes=1)
    if (result.extended or is_later) and result.due and seen.submitted_at:
        past_extension = int((seen.submitted_at - result.due).total_seconds())
        return max(0, min(seen.seconds_late, past_extension))
    return seen.seconds_late
