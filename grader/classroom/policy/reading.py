"""Reading extensions, overrides, times, excused work, choices and rulings."""

from collections.abc import Iterator
from datetime import tzinfo
from pathlib import Path

from grader.classroom.policy.deadlines import NEEDS_ZONE, Deadline, as_deadline
from grader.classroom.policy.entries import (
    Adjust,
    Choice,
    Excusal,
    Extension,
    HandInTime,
    Override,
    Ruling,
    StaffComment,
)
from grader.classroom.policy.items import RowScope
from grader.classroom.policy.lms import LmsKnowledge, Worksheet
from grader.classroom.policy.rubric import signed_amount
from grader.classroom.policy.table import Table, headings
from grader.classroom.policy.times import BadTime, Moment, day_comes_first, instants, read_moment
from grader.classroom.sheets import Row, Sheet, as_typed, quoted
from grader.course import Course
from grader.text import one_line, plain

_MAX_EXTENSION_DAYS = 3660
EXTENSION_COLUMNS = ("due", "days", "hours"), ("assignment", "exercise")
OVERRIDE_COLUMNS = ("score", "adjust", "comment"), ("exercise", "assignment", "reason", "confirmed")
EXCUSED_COLUMNS = ("assignment", "exercise"), ("reason",)
CHOICE_COLUMNS = ("file",), ("exercise", "assignment", "upload")
RULING_COLUMNS = ("decision",), ("exercise", "test", "code", "assignment")
DECISIONS = ("accept", "reject")


class EntryReader:
    def __init__(
        self, course: Course, zone: tzinfo | None, deadlines: dict[str, Deadline], lms: LmsKnowledge
    ) -> None:
        self._lms = lms
        self._zone = zone
        self._deadlines = {
            name: one
            for name, one in deadlines.items()
            if one.due or one.assignment.late_percent_per_day
        }
        self._scope = RowScope(course)
        self.notes: list[str] = []

    def extensions(self, path: Path | Sheet, *, by_staff: bool = True) -> Iterator[Extension]:
        table = Table(path, self._lms, *EXTENSION_COLUMNS)
        day_first = table.day_first("due")
        for row, who, cells in table:
            if bool(cells["due"]) == bool(cells["days"] or cells["hours"]):
                raise row.error("give either a new `due`, or extra `days` and `hours`.")
            days, hours = (
                table.sheet.amount(row, cells[unit] or "0") for unit in ("days", "hours")
            )
            if days + hours / 24 > _MAX_EXTENSION_DAYS:
                raise row.error("the extension is over ten years. Put a date under `due`.")
            assignment, due = self._scope.assignment_of(row, cells), None
            if cells["due"]:
                try:
                    due = as_deadline(read_moment(cells["due"], self._zone, day_first), self._zone)
                except BadTime as error:
                    raise row.error(str(error)) from error
                if by_staff and assignment is None and len(self._deadlines) > 1:
                    raise row.error(
                        "several assignments have a deadline. Name one in a column `assignment`."
                    )
                if by_staff:
                    assignment = assignment or next(iter(self._deadlines), None)
            extension = Extension(
                row=row,
                who=who,
                assignment=assignment,
                due=due,
                days=days,
                hours=hours,
                by_staff=by_staff,
                note=_reason(table, row),
            )
            if by_staff:
                self._note_if_no_effect(extension)
            yield extension

    def overrides(self, path: Path) -> Iterator[Override | Adjust | StaffComment]:
        table = Table(path, self._lms, *OVERRIDE_COLUMNS)
        if table.unknown and table.columns["exercise"] is table.columns["assignment"] is None:
            raise table.sheet.header.error(
                f"{quoted(table.unknown[0])} is not a known column, and no column is `exercise`. "
                "Rename it, or add an empty `exercise` column to override totals."
            )
        for row, who, cells in table:
            assignment, exercise = self._scope.of(row, cells)
            score, reason, comment = (
                cells["score"],
                one_line(as_typed(cells["reason"]), None),
                as_typed(cells["comment"]),
            )
            if not (score or cells["adjust"] or comment):
                self.notes.append(f"{row.place} has no score and no comment, so it does nothing.")
            if score.startswith(("+", "-", "−")):
                raise row.error(
                    f"the score {quoted(score)} has a sign. To add or take away points, put them "
                    "in a column `adjust`."
                )
            amount = table.sheet.amount(row, score.removesuffix("%").strip() if score else "0")
            points = signed_amount(table.sheet, row, as_typed(cells["adjust"]) or "0")
            if (score or points) and not reason:
                raise row.error("the override has no reason. Give one in a column `reason`.")
            if (score or points) and reason.isdecimal():
                raise row.error(
                    f"the reason is the number {quoted(reason)}, as if a decimal comma "
                    "had split the score. Write the score with a point."
                )
            if points:
                yield Adjust(
                    row=row,
                    who=who,
                    assignment=assignment,
                    exercise=exercise,
                    points=points,
                    reason=reason,
                )
            if score:
                yield Override(
                    row=row,
                    who=who,
                    assignment=assignment,
                    exercise=exercise,
                    score=amount,
                    is_percent=score.endswith("%"),
                    reason=reason,
                    confirmed=cells["confirmed"],
                )
            if comment:
                text = plain("\n".join(comment.splitlines()))
                yield StaffComment(
                    row=row, who=who, assignment=assignment, exercise=exercise, text=text
                )

    def times(self, path: Path, *, by_staff: bool) -> Iterator[HandInTime | Extension]:
        if worksheet := self._lms.read_worksheet(path):
            yield from self._worksheet_rows(worksheet, by_staff)
            return
        table = Table(path, self._lms, ("submitted_at",), ("assignment", "exercise"))
        clock = table.sheet.column("time")
        clock = None if clock == table.columns["submitted_at"] else clock
        day_first = table.day_first("submitted_at")
        for row, who, cells in table:
            if not cells["submitted_at"]:
                continue
            moment = self._moment(row, f"{cells['submitted_at']} {row[clock]}".strip(), day_first)
            assignment = self._scope.assignment_of(row, cells)
            yield HandInTime(
                row=row, who=who, assignment=assignment, moment=moment, by_staff=by_staff
            )

    def _worksheet_rows(
        self, worksheet: Worksheet, by_staff: bool
    ) -> Iterator[HandInTime | Extension]:
        participants = worksheet.participants()
        day_first = day_comes_first(one.submitted_at for one in participants)
        column = worksheet.in_english.column("assignment")
        for one in participants:
            row, who = one.row, one.identity
            assignment = self._scope.assignment_of(row, {"assignment": row[column], "exercise": ""})
            if one.submitted_at:
                yield HandInTime(
                    row=row,
                    who=who,
                    assignment=assignment,
                    moment=self._moment(row, one.submitted_at, day_first),
                    by_staff=by_staff,
                    flag=one.draft_flag,
                    on_time_flag=one.on_time_flag,
                )
            if one.due and self._zone:
                at = instants(self._moment(row, one.due, day_first).at, self._zone)[-1]
                due = at.astimezone(self._zone)
                yield Extension(row=row, who=who, assignment=assignment, due=due, by_staff=False)

    def _moment(self, row: Row, text: str, day_first: bool | None) -> Moment:
        try:
            moment = read_moment(text, self._zone, day_first)
        except BadTime as error:
            raise row.error(str(error)) from error
        if self._deadlines and self._zone is None and moment.at.tzinfo is None:
            raise row.error(f"neither the time nor the course has a time zone. {NEEDS_ZONE}")
        return moment

    def excusals(self, path: Path) -> Iterator[Excusal]:
        for row, who, cells in (table := Table(path, self._lms, *EXCUSED_COLUMNS)):
            assignment = self._scope.assignment_of(row, cells)
            if assignment is None:
                raise row.error(
                    "it names no assignment. Say which one the student is excused from."
                )
            yield Excusal(row=row, who=who, assignment=assignment, note=_reason(table, row))

    def choices(self, path: Path) -> Iterator[Choice]:
        chosen: dict[tuple[str, str | None], str] = {}
        for row, who, cells in Table(path, self._lms, *CHOICE_COLUMNS):
            assignment, exercise = self._scope.of(row, cells)
            submission, file = self._lms.label_of(who), as_typed(cells["file"])
            if bool(exercise) != bool(file):
                raise row.error("give both an `exercise` and its `file`, or neither.")
            if chosen.setdefault((submission, exercise), file) != file:
                raise row.error(f"an earlier row chooses another file for {exercise}. Keep one.")
            yield Choice(
                row=row,
                who=who,
                assignment=assignment,
                submission=submission,
                exercise=exercise,
                file=file,
                version=cells["upload"],
            )

    def rulings(self, path: Path) -> Iterator[Ruling]:
        for row, who, cells in Table(path, self._lms, *RULING_COLUMNS):
            if not cells["decision"]:
                continue
            decision = cells["decision"].lower().removesuffix("ed")
            if decision not in DECISIONS:
                raise row.error(
                    f"{quoted(cells['decision'])} is not a decision. Write accept or reject."
                )
            _, exercise = self._scope.of(row, cells)
            if not (exercise and cells["test"]):
                raise row.error("give both an `exercise` and its `test`.")
            yield Ruling(
                row=row,
                who=who,
                assignment=None,
                exercise=exercise,
                test=one_line(cells["test"], None),
                decision=decision,
                code=cells["code"],
            )

    def _note_if_no_effect(self, extension: Extension) -> None:
        deadline = self._deadlines.get(extension.assignment or "")
        if deadline is None and (extension.assignment or not self._deadlines):
            cause = "course.toml sets no `due` for it"
        elif deadline and deadline.due and extension.applied_to(deadline.due) == deadline.due:
            cause = "it ends no later than the class's deadline"
        else:
            return
        self.notes.append(f"{extension.row.place}: the extension does nothing, since {cause}.")


def _reason(table: Table, row: Row) -> str:
    return one_line(as_typed(row[table.sheet.column(*headings("reason"))]), None)
