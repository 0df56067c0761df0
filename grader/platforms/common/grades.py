"""Results as an LMS takes them: matched to its people without guessing, and out of its points."""

import statistics
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Generic, Protocol, TypeVar

from grader.classroom.policy.directory import Directory
from grader.classroom.submissions.names import listed
from grader.errors import GraderError
from grader.platforms.common.knowledge import LMS_KNOWLEDGE
from grader.results.model import Identity, Result, is_open
from grader.results.report.attention import is_in_doubt
from grader.results.report.plain_text import why_no_score
from grader.text import number

NOT_DUE = "nothing handed in, and not due yet"
_HIDDEN_TOO_EARLY = (
    "A deadline has not passed, yet these scores and reports show how the hidden checks went. "
    'To hold that back, set feedback = "public" in course.toml, and grade again.'
)
_IN_DOUBT = "Some of these scores may change: see “Needs a person” on the dashboard."
_OUTDATED = (
    "Some of these scores are from an earlier version of the course. Regrade to treat all alike."
)
_PROVISIONAL = (
    "These scores are provisional: `feedback` in course.toml holds part of each result back. "
    "For the final ones, run `grader grade --publish`."
)


class Graded(Protocol):
    """A `Result` or a `Grade`."""

    @property
    def student(self) -> str: ...
    @property
    def identity(self) -> Identity: ...


Person = TypeVar("Person")
Item = TypeVar("Item", bound=Graded)


@dataclass(frozen=True, slots=True)
class Grade:
    """What a gradebook needs of a result; a whole class of these fits in memory."""

    student: str
    identity: Identity
    score: float | None
    """None when there is no score to send, which must never be sent as a zero."""
    max_score: float
    attempted: bool
    """False for the zero of a student who handed in nothing, or only the stub."""
    is_empty: bool
    """Not attempted, and not even a stub was found."""
    why_no_score: str = ""
    group: tuple[str, ...] = ()
    """The names of all who share the submission."""
    is_penalised: bool = False
    """A late penalty is in the score."""
    is_extended: bool = False
    is_excused: bool = False
    """From all of it, so there is no score."""
    is_awaited: bool = False
    """Nothing is handed in, and the student's deadline has not passed."""
    due: datetime | None = None


@dataclass(frozen=True)
class Matching(Generic[Item, Person]):
    pairs: list[tuple[Item, Person]]
    """In the order of the results. No person comes twice."""
    unmatched: list[tuple[Item, str]]
    """The results without a person, each with the reason."""
    without_result: list[Person]
    unidentified: list[Item]
    """The unmatched results whose author is not known."""


def grade_of(result: Result) -> Grade:
    """The result as a grade. Trial results are refused, so that none can reach a gradebook."""
    if result.stand_in_data or any(exercise.stand_in_data for exercise in result.exercises):
        raise GraderError(
            f"The result of {result.student} was made with stand-in data, so it is not a grade. "
            "Run `grader data`, then grade again without --stand-in-data."
        )
    attempted = _is_attempted(result)
    is_empty = not attempted and not any(
        exercise.sources or any(item.rubric or item.comments for item in exercise.manual)
        for exercise in result.exercises
    )
    objection = _why_excusal_is_unclear(result)
    if result.provisional and not is_open(result.due):
        # It lacks hidden checks, marks and overrides, and would pass for the final grade.
        objection = "a provisional score is sent only before the deadline; grade with --publish"
    return Grade(
        student=result.student,
        identity=result.identity,
        score=None if objection or result.is_excused else result.score,
        max_score=result.max_score,
        attempted=attempted,
        is_empty=is_empty,
        why_no_score=objection or why_no_score(result),
        group=tuple(result.group),
        is_penalised=any(change.kind == "late" for change in result.adjustments),
        is_extended=result.extended,
        is_excused=result.is_excused,
        is_awaited=is_not_due(result),
        due=result.due,
    )


def _is_attempted(result: Result) -> bool:
    # Points that staff add or take away do not show that there is work.
    earned = next((one.before for one in result.adjustments if one.kind == "adjust"), result.score)
    is_changed = any(change.kind != "adjust" for change in result.adjustments)
    return bool(earned or is_changed) or any(one.is_started for one in result.exercises)


def is_not_due(result: Result) -> bool:
    """Whether nothing is handed in, and the student's own deadline has not passed."""
    has_nothing = not _is_attempted(result) or (result.absent and result.score == 0)
    return has_nothing and is_open(result.due, result.grace_minutes)


def _why_excusal_is_unclear(result: Result) -> str:
    """Why one gradebook cell can hold neither this student's excusal nor their score, if so."""
    if result.is_excused or not result.excused:
        return ""
    excused = f"excused from {listed(result.excused)}"
    if not result.excused_exercises:
        return f"{excused}, but an older numgrade did not record which exercises; grade again"
    overrides = (change for change in result.adjustments if change.kind == "override")
    if any(not (change.assignment or change.exercise) for change in overrides):
        return ""
    return (
        f"{excused}, which is only a part of this total; "
        "grade each assignment into its own folder, or override the whole result"
    )


def excuse_by_hand(to_remove: str = "") -> str:
    """What staff must do where we cannot excuse. `to_remove` names a grade that is in the way."""
    first = f"remove {to_remove}, and " if to_remove else ""
    return f"excused; {first}excuse them in the LMS by hand"


def not_due(present: float | None) -> str:
    stands = "" if present is None else f"; the LMS still shows {number(present)}"
    return NOT_DUE + stands


def late_policy_warnings(sent: Iterable[Grade]) -> list[str]:
    """For an LMS whose own late policy we can neither see nor set."""
    ids = [one.student for one in sent if one.score and (one.is_extended or one.is_penalised)]
    warning = (
        f"An extension or late penalty is already in the score of {listed(ids, len(ids))}. "
        "If the LMS takes points off for late work itself, waive that for them."
    )
    return [warning] if ids else []


def why_no_zeros(unidentified: Iterable[Grade]) -> str:
    """The reason to withhold zeros, if any: unmatched work may be an absent student's."""
    ids = [grade.student for grade in unidentified if not grade.is_empty]
    return f"has no work, but an unmatched result may be theirs ({listed(ids)})" if ids else ""


def match(
    results: Iterable[Item], people: Iterable[tuple[Person, Identity]]
) -> Matching[Item, Person]:
    """Pair each result with the one person whom it fits, if no other result fits that person.

    An id or email of the same kind decides first, then the student's id against ids of any kind,
    then the name, unless an id or email says that this is a namesake.
    """
    everyone = list(people)
    directory = Directory(enumerate(identity for _, identity in everyone), LMS_KNOWLEDGE)
    fits = [(result, directory.find(result.identity, result.student)) for result in results]
    results_of: dict[int, list[str]] = defaultdict(list)
    for result, found in fits:
        if len(found) == 1:
            results_of[found[0]].append(result.student)
    pairs, unmatched = [], []
    for result, found in fits:
        if not found:
            unmatched.append((result, "matches nobody in the LMS"))
        elif len(found) > 1:
            labels = listed([LMS_KNOWLEDGE.label_of(everyone[index][1]) for index in found])
            unmatched.append((result, f"fits several people in the LMS ({labels})"))
        elif len(rivals := results_of[found[0]]) > 1:
            unmatched.append((result, f"several results fit the same person ({listed(rivals)})"))
        else:
            pairs.append((result, everyone[found[0]][0]))
    rest = [person for index, (person, _) in enumerate(everyone) if index not in results_of]
    return Matching(pairs, unmatched, rest, [result for result, found in fits if len(found) != 1])


class Scale:
    """Scores as an LMS wants them: out of its own points."""

    def __init__(self, maxima: Iterable[float], points: float | None) -> None:
        """`maxima` has what each student was graded out of."""
        self.usual = max(statistics.multimode(maxima), default=0)
        self.factor = points / self.usual if points and self.usual else 1

    def objection(self, max_score: float) -> str | None:
        """Why a result with an unusual maximum is not sent: it covers other exercises."""
        if max_score == self.usual:
            return None
        odd = f"graded out of {number(max_score)}, but the class out of {number(self.usual)}"
        return f"{odd}; grade the same exercises for everyone"

    def of(self, score: float) -> float:
        return round(score * self.factor, 2)


def caveats(result: Result) -> list[str]:
    """What to tell staff, once, about sending such a score."""
    notes = []
    has_hidden = any(check.hidden for one in result.exercises for check in one.checks)
    if result.provisional:
        notes.append(_PROVISIONAL)
    elif has_hidden and is_open(result.due, result.grace_minutes) and _is_attempted(result):
        notes.append(_HIDDEN_TOO_EARLY)
    if any(one.outdated for one in result.exercises):
        notes.append(_OUTDATED)
    if is_in_doubt(result):
        notes.append(_IN_DOUBT)
    return notes
