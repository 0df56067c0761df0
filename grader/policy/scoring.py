"""Turning one student's automatic result into the final one."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime, time, tzinfo
from typing import TypeVar

from msgspec.structs import replace

from grader.course import Course
from grader.policy.allocation import HandedIn, Recipient
from grader.policy.deadlines import NEEDS_ZONE, Deadline
from grader.policy.entries import Entry, Extension, HandInTime, Override, Remark
from grader.policy.times import Moment, in_order, instants
from grader.results.model import Adjustment, Comment, Result, total
from grader.text import count, number

Kind = TypeVar("Kind", bound=Entry)


@dataclass(frozen=True)
class Rules:
    course: Course
    zone: tzinfo | None
    deadlines: dict[str, Deadline]
    is_course_wide: bool
    """The sheets lie in the course's root, so runs for other assignments read them too."""


class Scoring:
    """Overrides of exercises come first, then late penalties, then overrides of totals."""

    def __init__(
        self,
        rules: Rules,
        automatic: Result,
        recipient: Recipient,
        handed_in: HandedIn | None,
        basis: dict[str, float | None],
    ) -> None:
        self._rules = rules
        self._automatic = automatic
        self._recipient = recipient
        self._handed_in = handed_in
        self._basis = basis
        self._live_keys: set[str] = set()
        self._exercises = {exercise.name: exercise for exercise in automatic.exercises}
        self._scores = {exercise.name: exercise.score for exercise in automatic.exercises}
        """What each exercise adds to the total."""
        self._adjustments: list[Adjustment] = []
        self._flags = list(recipient.flags)
        self._notes: list[str] = []

    def final(self) -> Result:
        overrides = {(item.assignment, item.exercise): item for item in self._entries(Override)}
        exercises = [
            replace(exercise, score=self._override(overrides[None, name], [name]))
            if (None, name) in overrides
            else exercise
            for name, exercise in self._exercises.items()
        ]
        for deadline in self._rules.deadlines.values():
            if self._handed_in and (names := self._graded_in(deadline.assignment.name)):
                self._penalise(deadline, names, self._handed_in)
        for (assignment, _), override in overrides.items():
            if assignment:
                self._override_assignment(override, assignment)
        if (None, None) in overrides and self._exercises:
            self._override(overrides[None, None], list(self._exercises))
            self._flag_if_unscoped(overrides[None, None])
        self._drop_stale_basis()
        automatic = self._automatic
        times, rows = self._times(None), self._entries(HandInTime)
        pulled = [row.moment.at for row in rows if not row.by_staff]
        return replace(
            automatic,
            student=self._recipient.id,
            identity=self._recipient.identity,
            submitted_at=times[-1].at if times else None,
            received_at=pulled[-1] if pulled and len(pulled) < len(rows) else None,
            score=total(self._scores.values()) if self._adjustments else automatic.score,
            exercises=exercises,
            adjustments=self._adjustments,
            comments=[Comment(remark.text, remark.exercise) for remark in self._entries(Remark)],
            notes=[*automatic.notes, *self._notes],
            flags=list(dict.fromkeys([*automatic.flags, *self._flags])),
        )

    def _entries(self, kind: type[Kind]) -> list[Kind]:
        """The student's rows of one kind, without those about work that is not in this result."""
        return [
            entry
            for entry in self._recipient.entries
            if isinstance(entry, kind)
            and (entry.assignment is None or self._graded_in(entry.assignment))
            and getattr(entry, "exercise", None) in (None, *self._exercises)
        ]

    def _graded_in(self, assignment: str) -> list[str]:
        names = self._rules.course.assignment(assignment).exercises
        return [name for name in self._exercises if name in names]

    def _override_assignment(self, override: Override, assignment: str) -> None:
        names = self._graded_in(assignment)
        if set(names) == set(self._rules.course.assignment(assignment).exercises):
            self._override(override, names)
        else:
            self._flags.append(
                f"The override in {_where(override)} is not applied: "
                f"it is for all of {assignment}, and only a part was graded here."
            )

    def _override(self, override: Override, names: list[str]) -> float:
        most = sum(self._exercises[name].max_score for name in names)
        score = round(most * override.score / 100 if override.is_percent else override.score, 6)
        if score > round(most, 6):
            self._flags.append(
                f"The override in {_where(override)} gives {number(score)} out of {number(most)}."
            )
        self._watch_basis(override, total(self._exercises[name].score for name in names))
        shown = names if override.exercise else self._scores
        before = self._sum(shown)
        self._scores.update(dict.fromkeys(names, 0.0) | {names[0]: score})
        self._adjustments.append(
            Adjustment("override", override.reason, before, self._sum(shown), override.exercise)
        )
        return score

    def _watch_basis(self, override: Override, automatic: float | None) -> None:
        # The key holds what the row says, so that editing the row confirms it afresh.
        scope = f"{override.assignment or ''}/{override.exercise or ''}"
        key = f"{self._recipient.id}/{scope}/{override.score}/{override.reason}"
        self._live_keys.add(key)
        first = self._basis.setdefault(key, automatic)
        if first != automatic:
            was, now = ("not graded" if at is None else number(at) for at in (first, automatic))
            self._flags.append(
                f"The automatic score under the override in {_where(override)} moved from {was} "
                f"to {now}. Delete the override, or edit its score or reason to confirm it."
            )

    def _drop_stale_basis(self) -> None:
        # The members of a group share one basis.
        for key in self._basis.keys() - self._live_keys:
            owner = key.partition("/")[0]
            if owner == self._recipient.id or owner not in self._recipient.sharing:
                del self._basis[key]

    def _flag_if_unscoped(self, entry: Entry) -> None:
        course = self._rules.course
        is_part = len(course.assignments) > 1 and len(self._exercises) < len(course.exercises)
        if self._rules.is_course_wide and is_part and entry.assignment is None:
            self._flags.append(
                f"{_where(entry)} names no assignment, so it applies to every assignment "
                "that you grade. Name one in a column `assignment`."
            )

    def _times(self, assignment: str | None) -> list[Moment]:
        """When the work was handed in, by the best source; the last counts."""
        if self._handed_in is None:
            return []
        if rows := self._time_rows(assignment):
            moments = (row.moment for row in rows)
            return sorted(moments, key=lambda moment: in_order(moment.at, self._rules.zone))
        at = self._handed_in.submitted_at
        return [Moment(at)] if at else []

    def _time_rows(self, assignment: str | None) -> list[HandInTime]:
        rows = self._entries(HandInTime)
        rows = [row for row in rows if assignment is None or row.assignment in (None, assignment)]
        rows = [row for row in rows if row.by_staff] or rows
        return [row for row in rows if row.assignment] or rows

    def _penalise(self, deadline: Deadline, names: list[str], handed_in: HandedIn) -> None:
        assignment = deadline.assignment
        extensions = {item.assignment: item for item in self._entries(Extension)}
        extension = extensions.get(assignment.name) or extensions.get(None)
        due = extension.applied_to(deadline.due) if extension else deadline.due
        days = self._days_late(deadline, due, handed_in)
        if not days:
            return
        which = "deadline" if due == deadline.due else "extended deadline"
        lateness = (
            f"Your work on “{assignment.title or assignment.name}” was handed in "
            f"{count(days, 'day')} late ({which}: {due:%Y-%m-%d %H:%M %Z})"
        )
        percent = deadline.percent_off(days)
        if not percent:
            self._notes.append(f"{lateness}. No points are taken off for that.")
            return
        before = self._sum(self._scores)
        for name in names:
            if (score := self._scores[name]) is not None:
                self._scores[name] = score * (100 - percent) / 100
        reason = f"{lateness}: {number(percent)}% off."
        self._adjustments.append(Adjustment("late", reason, before, self._sum(self._scores)))

    def _days_late(self, deadline: Deadline, due: datetime, handed_in: HandedIn) -> int:
        name, zone = deadline.assignment.name, self._rules.zone
        times = self._times(name)
        counted = instants(times[-1].at, zone) if times else []
        days = deadline.days_late(due, counted[0]) if counted else 0
        if not deadline.assignment.late_percent_per_day:
            return days
        if times and not counted:
            self._flags.append(f"The time of submission has no zone, so is not used. {NEEDS_ZONE}")
        elif not times and handed_in.late:
            self._flags.append(
                "The LMS marks this as late but gives no time, so no penalty is applied. "
                "Put the time in submitted.csv."
            )
        elif any(deadline.days_late(due, at) != days for at in _readings(times, zone)):
            self._flags.append(
                f"The penalty for {name} depends on how the time of submission is read; "
                f"{times[-1].at:%Y-%m-%d %H:%M} is used. "
                "Put one exact time with an offset in submitted.csv."
            )
        if handed_in.submitted_at and (rows := self._time_rows(name)) and rows[0].by_staff:
            self._flag_if_unscoped(rows[0])
        return days

    def _sum(self, names: Collection[str]) -> float | None:
        return total(self._scores[name] for name in names)


def _readings(times: Iterable[Moment], zone: tzinfo | None) -> Iterable[datetime]:
    for moment in times:
        yield from instants(moment.at, zone)
        if not moment.has_clock:
            yield from instants(datetime.combine(moment.at, time(23, 59)), zone)


def _where(entry: Entry) -> str:
    return f"{entry.row.path.name}, row {entry.row.number}"
