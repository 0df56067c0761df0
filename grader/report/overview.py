"""The little that the class pages need to know about one student."""

import sys
import zlib
from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct

from grader.results.model import CheckResult, Result, Status
from grader.text import one_line

LETTERS = {
    Status.PASSED: "p",
    Status.FAILED: "f",
    Status.NOT_STARTED: "n",
    Status.ERROR: "e",
    Status.TIMED_OUT: "t",
    Status.OUT_OF_MEMORY: "m",
    Status.BLOCKED: "b",
    Status.NOT_GRADED: "?",
}


class Mistake(Struct, array_like=True, gc=False):
    exercise: str
    task: str
    name: str
    hint: str

    def __post_init__(self) -> None:
        self.hint = sys.intern(self.hint)


class Entry(Struct, array_like=True, gc=False):
    """A place on a leaderboard."""

    exercise: str
    name: str
    unit: str
    value: float


class Overview(Struct, array_like=True, gc=False):
    student: str
    name: str
    email: str
    submitted_at: datetime | None
    score: float | None
    max_score: float
    exercises: tuple[str, ...]
    scores: tuple[float | None, ...]
    statuses: tuple[str, ...]
    """For each exercise, the `signature` of its list of checks, then a letter for each check."""
    mistakes: tuple[Mistake, ...]
    entries: tuple[Entry, ...]
    attention: tuple[str, ...]
    adjustments: tuple[str, ...]
    """The kinds that changed the score."""
    sandboxed: bool
    stand_in_data: bool
    staff_report: bool

    def __post_init__(self) -> None:
        # Most of a class has the same strings. This also runs on arrival from another process.
        self.exercises = tuple(map(sys.intern, self.exercises))
        self.statuses = tuple(map(sys.intern, self.statuses))


def signature(checks: Sequence[CheckResult]) -> str:
    """Tells whether two students' letters are about the same checks."""
    ids = "\n".join([check.id for check in checks])
    return f"{zlib.crc32(ids.encode('utf-8', 'replace')):08x}"


def overview(final: Result, staff_report: bool) -> Overview:
    mistakes: dict[tuple[str, str], Mistake] = {}
    entries: dict[tuple[str, str], Entry] = {}
    attention = list(final.flags)
    overridden = {change.exercise for change in final.adjustments if change.kind == "override"}
    statuses = []
    for exercise in final.exercises:
        letters = "".join([LETTERS[check.status] for check in exercise.checks])
        statuses.append(signature(exercise.checks) + letters)
        reasons = list(exercise.flags)
        if exercise.score is None and not reasons:
            ungraded = (c.message for c in exercise.checks if c.status is Status.NOT_GRADED)
            reasons.append(f"Not graded. {next(ungraded, '')}")
        # An override is a person's decision; policy flags it again if the score under it moves.
        if exercise.name not in overridden and None not in overridden:
            attention += [f"{exercise.name}: {reason}" for reason in reasons]
        for check in exercise.checks:
            if check.mistake:
                mistake = Mistake(exercise.name, check.task, check.mistake, check.hint or "")
                mistakes.setdefault((exercise.name, check.mistake), mistake)
            for measured in check.measurements:
                if measured.leaderboard and check.status in (Status.PASSED, Status.FAILED):
                    entry = Entry(exercise.name, measured.name, measured.unit, measured.value)
                    entries.setdefault((exercise.name, measured.name), entry)
    if final.score is None and not attention:
        attention.append("Not graded.")
    return Overview(
        student=final.student,
        name=final.identity.name or "",
        email=final.identity.email or "",
        submitted_at=final.submitted_at,
        score=final.score,
        max_score=final.max_score,
        exercises=tuple(exercise.name for exercise in final.exercises),
        scores=tuple(exercise.score for exercise in final.exercises),
        statuses=tuple(statuses),
        mistakes=tuple(mistakes.values()),
        entries=tuple(entries.values()),
        attention=tuple(dict.fromkeys(one_line(reason, 500) for reason in attention)),
        adjustments=tuple(dict.fromkeys(change.kind for change in final.adjustments)),
        sandboxed=final.sandboxed,
        stand_in_data=final.stand_in_data,
        staff_report=staff_report,
    )
