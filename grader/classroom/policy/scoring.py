"""Turning one student's automatic result into the final one."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from grader.classroom.marking import Files
from grader.classroom.policy.allocation import HandedIn, Recipient
from grader.classroom.policy.deadlines import Deadline
from grader.classroom.policy.entries import (
    Adjust,
    Entry,
    Excusal,
    HandInTime,
    Override,
    StaffComment,
)
from grader.classroom.policy.items import ItemKey
from grader.classroom.policy.lateness import HandInTimes, own_deadline, stamps_of_work
from grader.classroom.policy.lms import LmsKnowledge
from grader.classroom.policy.manual import Basis, HandMarking
from grader.classroom.policy.rubric import Rubric
from grader.classroom.policy.unconfirmed import Rulings
from grader.course import Course, Exercise
from grader.files import BUILTIN
from grader.grading.staff_hints import hints_path, with_staff_hints
from grader.results.model import Adjustment, Comment, ExerciseResult, Lateness, Result, total
from grader.text import count, number

Kind = TypeVar("Kind", bound=Entry)


@dataclass(frozen=True)
class Rules:
    """The part of policy that is the same for every student."""

    course: Course
    zone: tzinfo | None
    deadlines: dict[str, Deadline]
    rubrics: dict[ItemKey, Rubric]
    folder: Path
    """Where the sheets are."""
    lms: LmsKnowledge

    @cached_property
    def is_course_wide(self) -> bool:
        """Whether the sheets are in the course's root, where every assignment reads them."""
        return self.folder.samefile(self.course.root)

    def hints_path(self, exercise: Exercise) -> Path:
        """The file of staff hints. For the built-in course it is in the policy folder."""
        if self.course.root == BUILTIN:
            return self.folder / "staff_hints" / f"{exercise.name}.toml"
        return hints_path(exercise)


def most_with_bonus(course: Course, results: Sequence[ExerciseResult]) -> float:
    """`results` must have their marks by hand."""
    known = (course.exercises[one.name] for one in results if one.name in course.exercises)
    extra = [item.points for one in known for item in one.settings.manual if item.bonus]
    extra += (check.max_score for one in results for check in one.checks if check.bonus)
    return round(sum(one.max_score for one in results) + sum(extra), 6)


class Scoring:
    """Applies rulings, hand marks, exercise overrides, late penalties, overrides of totals, and
    then points that are added or taken away."""

    def __init__(
        self,
        rules: Rules,
        automatic: Result,
        recipient: Recipient,
        handed_in: HandedIn | None,
        basis: Basis,
        files: Files | None,
    ) -> None:
        self._rules = rules
        self._automatic = automatic
        self._recipient = recipient
        self._handed_in = handed_in
        self._basis = basis
        marking = HandMarking(recipient, rules.rubrics, files, basis, absent=not handed_in)
        rulings = {result.name: Rulings(recipient, result, basis) for result in automatic.exercises}
        self._exercises = {name: found.applied() for name, found in rulings.items()}
        self._has_rulings = any(self._exercises[one.name] is not one for one in automatic.exercises)
        for name in filter(rules.course.exercises.__contains__, self._exercises):
            exercise = rules.course.exercises[name]
            hinted = with_staff_hints(self._exercises[name], exercise, rules.hints_path(exercise))
            self._exercises[name] = marking.added_to(hinted, exercise)
        self._scores = {name: exercise.score for name, exercise in self._exercises.items()}
        """What each exercise adds to the total."""
        self._times = HandInTimes(
            handed_in,
            self._entries(HandInTime),
            rules.zone,
            automatic.lms_attempt,
            stamps_of_work(automatic, rules.course),
        )
        self._used_basis = marking.basis_keys.union(*(one.basis_keys for one in rulings.values()))
        self._adjustments: list[Adjustment] = []
        self._lateness: list[Lateness] = []
        self._dues: list[tuple[datetime, bool, float]] = []
        """Each assignment's deadline for this student, whether it is extended, and its grace."""
        self._flags = [*recipient.flags, *marking.flags]
        self._flags += [flag for found in rulings.values() for flag in found.flags()]
        self._flags += [row.flag for row in self._entries(HandInTime) if row.flag]
        self._notes: list[str] = []

    def final(self) -> Result:
        overrides = {(item.assignment, item.exercise): item for item in self._entries(Override)}
        exercises = [
            replace(exercise, score=self._override(overrides[None, name], [name]))
            if (None, name) in overrides
            else exercise
            for name, exercise in self._exercises.items()
        ]
        held: list[str] = []
        for assignment in self._rules.course.assignments:
            if names := self._graded_in(assignment.name):
                deadline = self._rules.deadlines.get(assignment.name) or Deadline(assignment, None)
                if overrides.keys().isdisjoint([(assignment.name, None), (None, None)]):
                    undecided = [name for name in names if (None, name) not in overrides]
                    held += self._hold_if_closed(deadline, undecided)
                self._apply_deadline(deadline, names)
        exercises = [replace(one, score=None) if one.name in held else one for one in exercises]
        for override in overrides.values():
            if override.assignment and (names := self._whole_of(override, override.assignment)):
                self._override(override, names)
        if (None, None) in overrides and self._exercises:
            self._override(overrides[None, None], list(self._exercises))
            self._flag_if_unscoped(overrides[None, None])
        for row in self._entries(Adjust):
            self._adjust(row)
        self._drop_stale_basis()
        excused = sorted({row.assignment or "" for row in self._entries(Excusal)})
        automatic = self._automatic
        times = self._times.moments(None)
        due, extended, grace = max(self._dues, default=(None, False, 0))
        by_hand = sum(item.max_score for exercise in exercises for item in exercise.manual)
        is_changed = self._adjustments or self._has_rulings or any(one.manual for one in exercises)
        comments = [Comment(row.text, row.exercise) for row in self._entries(StaffComment)]
        return replace(
            automatic,
            student=self._recipient.id,
            identity=self._recipient.identity,
            submitted_at=times[-1].at if times else None,
            received_at=self._times.corrected_from(),
            due=due,
            grace_minutes=grace,
            extended=extended,
            lateness=self._lateness,
            has_late_penalty=any(
                assignment.late_percent_per_day and self._graded_in(assignment.name)
                for assignment in self._rules.course.assignments
            ),
            excused=excused,
            excused_exercises=sorted({name for one in excused for name in self._graded_in(one)}),
            sections=list(self._recipient.sections),
            absent=self._handed_in is None,
            group=list(self._recipient.group),
            score=total(self._scores.values()) if is_changed or held else automatic.score,
            max_score=round(automatic.max_score + by_hand, 6),
            exercises=exercises,
            adjustments=self._adjustments,
            comments=comments,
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

    def _whole_of(self, entry: Entry, assignment: str) -> list[str]:
        """The assignment's exercises, or none, with a flag, if some are not in this result."""
        names = self._graded_in(assignment)
        if set(names) == set(self._rules.course.assignment(assignment).exercises):
            return names
        self._flags.append(
            f"The override in {entry.place} is not applied: "
            f"it is for all of {assignment}, and only a part was graded here."
        )
        return []

    def _adjust(self, row: Adjust) -> None:
        names = [row.exercise] if row.exercise else list(self._exercises)
        if row.assignment:
            names = self._whole_of(row, row.assignment)
        elif not row.exercise:
            self._flag_if_unscoped(row)
        if not names:
            return
        # It takes away no more than the assignment has earned.
        owners = (one for one in self._rules.course.assignments if names[0] in one.exercises)
        earned = self._sum(
            {*names, *(name for one in owners for name in self._graded_in(one.name))}
        )
        before = self._sum(self._scores)
        if earned is not None:
            self._scores[names[0]] = (self._scores[names[0]] or 0) + max(row.points, -earned)
        after = self._sum(self._scores)
        self._adjustments.append(
            Adjustment(
                *("adjust", row.reason, before, after, row.exercise, row.assignment),
                covers=names,
                points=row.points,
            )
        )

    def _override(self, override: Override, names: list[str]) -> float:
        most = sum(self._exercises[name].max_score for name in names)
        score = round(most * override.score / 100 if override.is_percent else override.score, 6)
        attainable = most_with_bonus(self._rules.course, [self._exercises[name] for name in names])
        if score > attainable and not override.confirmed:
            self._flags.append(
                f"The override in {override.place} gives {number(score)} out of {number(most)}."
            )
        self._flag_if_basis_moved(override, total(self._exercises[name].score for name in names))
        shown = names if override.exercise else self._scores
        before = self._sum(shown)
        self._scores.update(dict.fromkeys(names, 0.0) | {names[0]: score})
        self._adjustments.append(
            Adjustment(
                "override",
                override.reason,
                before,
                self._sum(shown),
                override.exercise,
                override.assignment,
                covers=names,
            )
        )
        return score

    def _flag_if_basis_moved(self, override: Override, automatic: float | None) -> None:
        # The key includes the score and reason, so that editing either reconfirms the override.
        scope = f"{override.assignment or ''}/{override.exercise or ''}"
        key = f"{self._recipient.id}/{scope}/{override.score}/{override.reason}"
        key += f"/{override.confirmed}" * bool(override.confirmed)
        self._used_basis.add(key)
        first = self._basis.setdefault(key, automatic)
        if first != automatic:
            was, now = (
                "not graded" if at is None else number(float(at)) for at in (first, automatic)
            )
            self._flags.append(
                f"The score under the override in {override.place} moved from {was} to {now}. "
                "Confirm the override on the student's page, or change it."
            )

    def _drop_stale_basis(self) -> None:
        # A group shares one basis, so the other members' keys are kept.
        for key in self._basis.keys() - self._used_basis:
            owner = key.partition("/")[0]
            if owner == self._recipient.id or owner not in self._recipient.sharing:
                del self._basis[key]

    def _flag_if_unscoped(self, entry: Entry) -> None:
        course = self._rules.course
        is_part = len(course.assignments) > 1 and len(self._exercises) < len(course.exercises)
        if self._rules.is_course_wide and is_part and entry.assignment is None:
            self._flags.append(
                f"{entry.place} names no assignment, so it applies to every assignment "
                "that you grade. Name one in a column `assignment`."
            )

    def _own_deadline(self, deadline: Deadline) -> datetime | None:
        in_lms = self._handed_in.due if self._handed_in else None
        return own_deadline(deadline, self._recipient.entries, self._rules.zone, in_lms)

    def _hold_if_closed(self, deadline: Deadline, names: list[str]) -> list[str]:
        """The exercises that wait for a person, since they came after the assignment closed."""
        assignment = deadline.assignment
        if not (deadline.closes and names and (at := self._times.counted(assignment.name))):
            return []
        if not deadline.is_closed(due := self._own_deadline(deadline), at):
            return []
        self._scores.update(dict.fromkeys(names))
        closes = f"{deadline.closes_for(due):%Y-%m-%d %H:%M %Z}"
        self._notes.append(
            f"Your work on “{assignment.title or assignment.name}” was handed in after it closed "
            f"({closes}), so the staff will decide whether it counts."
        )
        self._flags.append(
            f"The work on {assignment.name} came after it closed ({closes}). "
            "Give an extension to accept it, or set an override."
        )
        return names

    def _apply_deadline(self, deadline: Deadline, names: list[str]) -> None:
        assignment, due = deadline.assignment, self._own_deadline(deadline)
        if due is None:
            if self._handed_in and assignment.late_percent_per_day:
                self._flags.append(
                    f"No deadline is known for {assignment.name}, so no penalty is applied. "
                    "Add `due` to course.toml."
                )
            return
        is_extended = deadline.due is not None and due.timestamp() > deadline.due.timestamp()
        self._dues.append((due, is_extended, assignment.grace_minutes))
        days, flag = self._times.days_late(deadline, due)
        self._flags += [flag] * bool(flag)
        rows = self._times.rows(assignment.name)
        is_corrected = self._handed_in and self._handed_in.submitted_at and rows
        if assignment.late_percent_per_day and is_corrected and rows[0].by_staff:
            self._flag_if_unscoped(rows[0])
        if not days:
            return
        percent = deadline.percent_off(days)
        self._lateness.append(Lateness(assignment.name, days, percent))
        which = "extended deadline" if is_extended else "deadline"
        lateness = (
            f"Your work on “{assignment.title or assignment.name}” was handed in "
            f"{count(days, 'day')} late ({which}: {due:%Y-%m-%d %H:%M %Z})"
        )
        if not percent:
            self._notes.append(f"{lateness}. No points are taken off for that.")
            return
        before = self._sum(self._scores)
        for name in names:
            if (score := self._scores[name]) is not None:
                self._scores[name] = score * (100 - percent) / 100
        self._adjustments.append(
            Adjustment(
                "late",
                f"{lateness}: {number(percent)}% off.",
                before,
                self._sum(self._scores),
                assignment=assignment.name,
                covers=names,
                percent_off=percent,
            )
        )

    def _sum(self, names: Collection[str]) -> float | None:
        return total(self._scores[name] for name in names)
