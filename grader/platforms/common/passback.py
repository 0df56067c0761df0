"""Sending grades to an LMS, with the rules that hold for every platform."""

import re
import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from typing import Protocol

from msgspec import structs

from grader.platforms.common.http import LmsError
from grader.platforms.common.matching import grade_of, match
from grader.platforms.common.receipts import RECEIPT, Ledger, Receipt
from grader.platforms.common.scaling import Scale
from grader.results.folder import ResultsFolder
from grader.results.model import ExerciseResult, Identity, Result
from grader.source import SourceFile
from grader.text import number

# The last pause outlasts the second within which Moodle refuses another score.
RETRY_PAUSES = (0.25, 1.1)
FAILURES_IN_A_ROW = 5


@dataclass(frozen=True)
class LmsGrade:
    """What the LMS holds for one student now."""

    score: float | None = None
    receipt: Receipt | None = None
    excused: bool = False
    submitted_at: datetime | None = None
    awaited: bool = False
    """Nothing is handed in, and it is not due yet."""
    group: str | None = None
    """Set when a grade for one member is a grade for all."""
    rounding: float = 0.005
    """How far the gradebook's two decimals can move a score."""
    remark: str = ""
    """What a person wrote, where a new comment replaces the old one."""

    def has(self, score: float | None) -> bool:
        if self.score is None or score is None:
            return self.score is score
        return abs(self.score - score) <= max(self.rounding, 0.005) + 1e-9


class PushTarget(Protocol):
    title: str
    address: str
    points: float | None
    """What the assignment is worth there, or None if scores go as they are."""
    attaches_report: bool

    def people(self, results: Sequence[Result]) -> list[tuple[str, Identity]]:
        """The LMS's students, each with their user id."""

    def lms_grades(self) -> dict[str, LmsGrade]: ...

    def lms_grade(self, user: str) -> LmsGrade: ...

    def send(self, user: str, result: Result, score: float, comment: str) -> None: ...


class Action(StrEnum):
    SEND = "to send"
    SENT = "sent"
    UP_TO_DATE = "up to date"
    LEFT_ALONE = "left alone"
    HELD = "held back"
    FAILED = "failed"


@dataclass(frozen=True)
class Step:
    result: Result
    action: Action
    detail: str = ""
    user: str = ""
    receipt: Receipt | None = None
    seen: LmsGrade = field(default_factory=LmsGrade)


def read_results(folder: ResultsFolder) -> list[Result]:
    """Without code, pictures and evidence, which would fill the memory in a large class."""

    def slim(exercise: ExerciseResult) -> ExerciseResult:
        checks = [structs.replace(c, evidence=None, pictures=[]) for c in exercise.checks]
        names = {name: SourceFile(file.name, "") for name, file in exercise.sources.items()}
        return structs.replace(exercise, checks=checks, sources=names)

    results = []
    for result in folder.final_results():
        grade_of(result)  # refuses what was graded on stand-in data
        results.append(structs.replace(result, exercises=list(map(slim, result.exercises))))
    return results


def usual_maximum(results: Sequence[Result]) -> float:
    return Scale((result.max_score for result in results), None).usual


def plan(
    target: PushTarget,
    results: Sequence[Result],
    ledger: Ledger,
    only: Collection[str],
    overwrite: bool,
) -> list[Step]:
    matching = match(results, target.people(results))
    lms_grades = target.lms_grades()
    scale = Scale((result.max_score for result in results), target.points)
    steps = [Step(result, Action.HELD, reason) for result, reason in matching.unmatched]
    for result, user in matching.pairs:
        seen = lms_grades.get(user, LmsGrade())
        step = Step(result, Action.HELD, "", user, seen.receipt or ledger.sent.get(user), seen)
        if objection := scale.objection(result.max_score):
            step = replace(step, detail=objection)
        else:
            step = _decide(target, scale, step, overwrite and (not only or result.student in only))
        steps.append(step)
    steps = _keep_groups_together(steps, lms_grades)
    return [step for step in steps if not only or step.result.student in only]


def _decide(target: PushTarget, scale: Scale, held: Step, overwrite: bool) -> Step:
    result, seen, last = held.result, held.seen, held.receipt
    if seen.excused:
        return replace(held, action=Action.LEFT_ALONE, detail="excused")
    if result.score is None:
        return replace(held, detail="not graded; index.html says why")
    if seen.awaited and not result.score:
        return replace(held, action=Action.LEFT_ALONE, detail="nothing handed in, and not due yet")
    graded = result.received_at or result.submitted_at
    if seen.submitted_at and not graded and grade_of(result).is_empty:
        return replace(held, detail="the LMS has work, but none was graded; pull and grade again")
    if graded and graded.tzinfo and seen.submitted_at and seen.submitted_at > graded:
        return replace(held, detail="handed in again since; pull and grade again")
    receipt = Receipt.of(result, scale.of(result.score))
    send = replace(held, action=Action.SEND, receipt=receipt)
    if seen.has(receipt.score):
        if last.digest == receipt.digest if last else not target.attaches_report:
            return replace(send, action=Action.UP_TO_DATE)
        return replace(send, detail=f"stays {_shown(seen.score)}, with new feedback")
    change = f"{_shown(seen.score)} -> {_shown(receipt.score)}"
    if seen.has(last.score if last else None):
        return replace(send, detail=change)
    if overwrite:
        return replace(send, detail=f"{change}, over what a person entered")
    return replace(
        held,
        detail=f"a person set {_shown(seen.score)} in the LMS, and ours is {_shown(receipt.score)};"
        " record theirs as an override, or use --overwrite",
    )


def _keep_groups_together(steps: list[Step], lms_grades: dict[str, LmsGrade]) -> list[Step]:
    """Send nothing to a group unless the same grade is right for every member."""
    agreed = (Action.SEND, Action.UP_TO_DATE)
    scores = {s.user: s.receipt.score if s.receipt and s.action in agreed else None for s in steps}
    present = {(step.seen.group, step.seen.score) for step in steps}
    wanted = defaultdict(set)
    for user, seen in lms_grades.items():
        # A member with no result goes along with the group, unless they have a grade of their own.
        own_grade = seen.score is not None and (seen.group, seen.score) not in present
        if seen.group and not seen.excused and (user in scores or own_grade):
            wanted[seen.group].add(scores.get(user, seen.score))
    reason = "the LMS gives this group one grade, but its members' grades differ or are held back"
    return [
        replace(step, action=Action.HELD, detail=reason)
        if step.action is Action.SEND and len(wanted.get(step.seen.group or "", ())) > 1
        else step
        for step in steps
    ]


def carry_out(target: PushTarget, steps: Sequence[Step], ledger: Ledger) -> Iterator[Step]:
    """Send what the plan says, and tell how each student ended."""
    failures = 0
    try:
        for step in steps:
            if step.action is Action.SEND and failures >= FAILURES_IN_A_ROW:
                step = replace(step, action=Action.FAILED, detail="not tried: the LMS is failing")
            elif step.action is Action.SEND:
                try:
                    step, failures = _deliver(target, step), 0
                except LmsError as error:
                    failures = failures + 1 if error.transient or error.status == 401 else 0
                    step = replace(step, action=Action.FAILED, detail=str(error))
            if step.receipt and step.action in (Action.SENT, Action.UP_TO_DATE):
                ledger.sent[step.user] = step.receipt
            yield step
    finally:
        ledger.save()


def _deliver(target: PushTarget, step: Step) -> Step:
    for pause in RETRY_PAUSES:
        try:
            return _send_once(target, step)
        except LmsError as error:
            if not error.transient:
                raise
            time.sleep(pause)
    return _send_once(target, step)


def _send_once(target: PushTarget, step: Step) -> Step:
    """Look first: a person may have graded since the plan, or a lost answer hid our success."""
    receipt, seen = step.receipt, step.seen
    assert receipt is not None
    now = target.lms_grade(step.user)
    arrived = now.has(receipt.score)
    is_new = not seen.has(receipt.score)
    if arrived and (now.receipt == receipt or (is_new and not target.attaches_report)):
        return replace(step, action=Action.SENT)
    moved = not (arrived or now.has(seen.score))
    if moved or now.excused or now.submitted_at != seen.submitted_at:
        return replace(step, action=Action.HELD, detail="changed in the LMS just now; push again")
    comment = f"{now.remark}\n\n{_comment(step.result, receipt)}".strip()
    target.send(step.user, step.result, receipt.score, comment)
    return replace(step, action=Action.SENT)


def without_our_comment(text: str) -> str:
    return re.sub(rf"(?s)Score: [-\d.]+ of .*?{RECEIPT.pattern}", "", text).strip()


def _comment(result: Result, receipt: Receipt) -> str:
    lines = [f"Score: {_shown(result.score)} of {number(result.max_score)}"]
    lines += [f"{e.title}: {_shown(e.score)} of {number(e.max_score)}" for e in result.exercises]
    lines += [change.reason for change in result.adjustments]
    lines += [comment.text for comment in result.comments]
    return "\n".join([*lines, str(receipt)])


def _shown(score: float | None) -> str:
    return "no grade" if score is None else number(score)
