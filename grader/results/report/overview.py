"""The little that the class pages need to know about one student."""

import hashlib
import sys
import zlib
from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct

from grader.results.model import (
    CheckResult,
    ExerciseResult,
    Measurement,
    NamedMistake,
    Result,
    Status,
)
from grader.results.report.attention import Concern, concerns
from grader.results.report.summary import lead_order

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
    check: int
    """The position of the check that shows it best in this student's report."""

    def __post_init__(self) -> None:
        self.hint = sys.intern(self.hint)


class Overview(Struct, array_like=True, gc=False):
    student: str
    name: str
    email: str
    ids: tuple[str, ...]
    """Student numbers, user names and the like."""
    submitted_at: datetime | None
    score: float | None
    max_score: float
    exercises: tuple[str, ...]
    scores: tuple[float | None, ...]
    max_scores: tuple[float, ...]
    statuses: tuple[str, ...]
    """For each exercise, the `signature` of its list of checks, then a letter for each check."""
    mistakes: tuple[Mistake, ...]
    measured: dict[tuple[str, str], Measurement]
    """For leaderboards, by exercise and name."""
    concerns: tuple[Concern, ...]
    unmarked: int
    """How many answers wait for a marker."""
    not_graded: bool
    """The score is missing for another reason than unmarked answers."""
    absent: bool
    remarks: tuple[str, ...]
    """Short labels that explain the score, such as "late" or "override"."""
    group: str
    """The same for all who share a submission; otherwise empty."""
    digests: tuple[str, ...]
    """For each exercise, a hash of the student's code, or "" if it earned nothing."""
    sandboxed: bool
    stand_in_data: bool
    sections: tuple[str, ...]
    excused: tuple[str, ...]
    """The exercises that the student is excused from."""
    automatic: tuple[tuple[float | None, float], ...]
    """For each exercise, the score and the maximum of its checks alone."""

    def __post_init__(self) -> None:
        # Interning saves memory, as most of a class has the same strings. Decoding runs this too.
        self.exercises = tuple(map(sys.intern, self.exercises))
        self.statuses = tuple(map(sys.intern, self.statuses))


def signature(checks: Sequence[CheckResult]) -> str:
    """A hash of the checks' ids, which tells if two students' status letters are comparable."""
    ids = "\n".join([check.id for check in checks])
    return f"{zlib.crc32(ids.encode('utf-8', 'replace')):08x}"


def overview(final: Result) -> Overview:
    """Summarise `final`, the result after policy and before `for_student`."""
    exercises = final.exercises
    checks = [check for exercise in exercises for check in exercise.checks]
    counted = (one for one in exercises if one.name not in final.excused_exercises)
    unmarked = sum(item.score is None for exercise in counted for item in exercise.manual)
    not_graded = not unmarked or any(check.score is None for check in checks)
    if final.score is not None or final.is_excused:
        unmarked, not_graded = 0, False
    kinds, doubts = {change.kind for change in final.adjustments}, concerns(final)
    remarks = {
        "nothing handed in": final.absent,
        "not graded": not_graded,
        "unmarked": unmarked,
        "needs a person": doubts,
        "stand-in data": final.stand_in_data,
        "outdated": any(exercise.outdated for exercise in exercises),
        "late": "late" in kinds or any(found.days for found in final.lateness),
        "extension": final.extended,
        "excused": final.excused,
        "override": "override" in kinds,
        "adjusted": "adjust" in kinds,
    }
    automatic = (exercise.with_checks(exercise.checks) for exercise in exercises)
    return Overview(
        student=final.student,
        name=final.identity.name or "",
        email=final.identity.email or "",
        ids=tuple(final.identity.ids.values()),
        submitted_at=final.submitted_at,
        score=final.score,
        max_score=final.max_score,
        exercises=tuple(exercise.name for exercise in exercises),
        scores=tuple(exercise.score for exercise in exercises),
        max_scores=tuple(exercise.max_score for exercise in exercises),
        statuses=tuple(
            signature(exercise.checks) + "".join([LETTERS[one.status] for one in exercise.checks])
            for exercise in exercises
        ),
        mistakes=tuple(mistake for exercise in exercises for mistake in _mistakes(exercise)),
        measured=_leaderboard_values(final),
        concerns=tuple(doubts),
        unmarked=unmarked,
        not_graded=not_graded,
        absent=final.absent,
        remarks=tuple(remark for remark, holds in remarks.items() if holds),
        group="\n".join(final.group),
        digests=tuple(map(_digest, exercises)),
        sandboxed=final.sandboxed,
        stand_in_data=final.stand_in_data,
        sections=tuple(final.sections),
        excused=tuple(final.excused_exercises),
        automatic=tuple((one.score, one.max_score) for one in automatic),
    )


def _mistakes(exercise: ExerciseResult) -> list[Mistake]:
    found: dict[str, Mistake] = {}
    # As in the report, where the first of a cause shows the example.
    for position, check in sorted(enumerate(exercise.checks), key=lambda pair: lead_order(pair[1])):
        first = [NamedMistake(check.mistake, check.hint or "")] if check.mistake else []
        for named in (*first, *check.more_mistakes):
            found.setdefault(
                named.id, Mistake(exercise.name, check.task, named.id, named.hint, position)
            )
    return list(found.values())


def _leaderboard_values(final: Result) -> dict[tuple[str, str], Measurement]:
    found: dict[tuple[str, str], Measurement] = {}
    for exercise in final.exercises:
        for check in exercise.checks:
            for measured in check.measurements:
                if measured.leaderboard and check.status in (Status.PASSED, Status.FAILED):
                    found.setdefault((exercise.name, measured.name), measured)
    return found


def _digest(exercise: ExerciseResult) -> str:
    """Hash the code to spot copies. Code with no points, such as a stub, gets no hash."""
    if not exercise.sources or not any(one.score for one in exercise.checks):
        return ""
    texts = "\0".join(exercise.sources[module].text for module in sorted(exercise.sources))
    return hashlib.blake2b(texts.encode("utf-8", "replace"), digest_size=8).hexdigest()
