"""Reading the sheets whose rows are about one student: extensions, overrides and times."""

import difflib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from pathlib import Path

from grader.course import Course
from grader.policy.deadlines import NEEDS_ZONE, Deadline, as_deadline, days_after
from grader.policy.people import PERSON_HEADINGS, PeopleColumns, is_placeholder, names_people
from grader.policy.times import BadTime, Moment, day_comes_first, read_moment
from grader.results.model import Identity
from grader.sheets import Row, folded, quoted, read_sheet
from grader.text import one_line, plain

_HEADINGS = {
    "assignment": ("assignment", "assignment name", "homework"),
    "exercise": ("exercise", "exercise name"),
    "due": (
        *("new due", "new due date", "new deadline", "extended due date", "extended deadline"),
        *("extended to", "until", "due", "due date", "due at", "deadline"),
    ),
    "days": ("days", "extra days", "extension days"),
    "hours": ("hours", "extra hours"),
    "score": ("score", "new score", "points", "grade", "mark", "override"),
    "reason": ("reason", "why"),
    "comment": ("comment", "comments", "feedback"),
    "submitted_at": (
        *("submitted at", "submitted", "submission time", "last modified (submission)"),
        *("handed in", "timestamp", "submission date", "date submitted", "date", "time"),
    ),
}
_MAX_EXTENSION_DAYS = 3660


@dataclass(frozen=True, kw_only=True)
class Entry:
    row: Row
    who: Identity
    assignment: str | None


@dataclass(frozen=True, kw_only=True)
class Extension(Entry):
    due: datetime | None
    days: float
    hours: float

    def applied_to(self, due: datetime) -> datetime:
        """An extension never brings a deadline forward."""
        if self.due is not None:
            return max(due, self.due, key=datetime.timestamp)
        moved = days_after(due, self.days).astimezone(UTC) + timedelta(hours=self.hours)
        return moved.astimezone(due.tzinfo)


@dataclass(frozen=True, kw_only=True)
class Override(Entry):
    exercise: str | None
    score: float
    is_percent: bool
    reason: str


@dataclass(frozen=True, kw_only=True)
class Remark(Entry):
    exercise: str | None
    text: str


@dataclass(frozen=True, kw_only=True)
class HandInTime(Entry):
    moment: Moment
    by_staff: bool
    """From the policy folder, so it corrects what came with the class."""


class _Table:
    """A sheet with columns that name a student, at least one of `required`, and `optional`."""

    def __init__(self, path: Path, required: Sequence[str], optional: Sequence[str]) -> None:
        needed = {folded(name) for column in required for name in _HEADINGS[column]}
        self.sheet = read_sheet(
            path,
            lambda cells: names_people(cells) and any(folded(cell) in needed for cell in cells),
            f"the columns `student` and {' or '.join(f'`{name}`' for name in required)}",
        )
        self.columns = {
            name: self.sheet.column(*_HEADINGS[name]) for name in (*required, *optional)
        }
        known = {*map(folded, PERSON_HEADINGS), ""}
        self.unknown = [
            heading
            for index, heading in enumerate(self.sheet.header.cells)
            if folded(heading) not in known and index not in self.columns.values()
        ]
        # Passing over a misspelt `exercise` would turn its rows into overrides of the total.
        missing = [name for name, column in self.columns.items() if column is None]
        for heading in self.unknown:
            if close := difflib.get_close_matches(folded(heading), missing, 1, cutoff=0.8):
                raise self.sheet.header.error(
                    f"no column is called {quoted(heading)}. Did you mean `{close[0]}`?"
                )

    def __iter__(self) -> Iterator[tuple[Row, Identity, dict[str, str]]]:
        people = PeopleColumns(self.sheet)
        for row in self.sheet.rows:
            cells = {
                name: "" if is_placeholder(row[column]) else row[column]
                for name, column in self.columns.items()
            }
            if who := people.identity(row):
                yield row, who, cells
            elif any(cells.values()):
                raise row.error("it names no student. Fill that in, or delete the row.")

    def day_first(self, column: str) -> bool | None:
        return day_comes_first(row[self.columns[column]] for row in self.sheet.rows)


class EntryReader:
    def __init__(self, course: Course, zone: tzinfo | None, deadlines: dict[str, Deadline]) -> None:
        self._course = course
        self._zone = zone
        self._deadlines = deadlines
        self._assignments = _by_name([(item.name, item.title) for item in course.assignments])
        self._exercises = _by_name([(item.name, item.title) for item in course.exercises.values()])
        self.notes: list[str] = []

    def extensions(self, path: Path) -> Iterator[Extension]:
        table = _Table(path, ("due", "days", "hours"), ("assignment", "exercise"))
        day_first = table.day_first("due")
        for row, who, cells in table:
            if bool(cells["due"]) == bool(cells["days"] or cells["hours"]):
                raise row.error("give either a new `due`, or extra `days` and `hours`.")
            days, hours = (
                table.sheet.amount(row, cells[unit] or "0") for unit in ("days", "hours")
            )
            if days + hours / 24 > _MAX_EXTENSION_DAYS:
                raise row.error("the extension is over ten years. Put a date under `due`.")
            assignment, due = self._whole_assignment(row, cells), None
            if cells["due"]:
                try:
                    due = as_deadline(read_moment(cells["due"], self._zone, day_first), self._zone)
                except BadTime as error:
                    raise row.error(str(error)) from error
                if assignment is None and len(self._deadlines) > 1:
                    raise row.error(
                        "several assignments have a deadline. Name one in a column `assignment`."
                    )
                assignment = assignment or next(iter(self._deadlines), None)
            extension = Extension(
                row=row, who=who, assignment=assignment, due=due, days=days, hours=hours
            )
            self._note_if_idle(extension)
            yield extension

    def overrides(self, path: Path) -> Iterator[Override | Remark]:
        table = _Table(path, ("score", "comment"), ("exercise", "assignment", "reason"))
        if table.unknown and table.columns["exercise"] is table.columns["assignment"] is None:
            raise table.sheet.header.error(
                f"{quoted(table.unknown[0])} is not a known column, and no column is `exercise`. "
                "Rename it, or add an empty `exercise` column to override totals."
            )
        for row, who, cells in table:
            assignment, exercise = self._scope(row, cells)
            score, reason, comment = (
                cells["score"],
                one_line(cells["reason"], None),
                cells["comment"],
            )
            if not (score or comment):
                self.notes.append(f"{row.place} has no score and no comment, so it does nothing.")
            if score:
                amount = table.sheet.amount(row, score.removesuffix("%").strip())
                if not reason:
                    raise row.error("the override has no reason. Give one in a column `reason`.")
                if reason.isdecimal():
                    raise row.error(
                        f"the reason is the number {quoted(reason)}, as if a decimal comma "
                        "had split the score. Write the score with a point."
                    )
                yield Override(
                    row=row,
                    who=who,
                    assignment=assignment,
                    exercise=exercise,
                    score=amount,
                    is_percent=score.endswith("%"),
                    reason=reason,
                )
            if comment:
                text = plain("\n".join(comment.splitlines()))
                yield Remark(row=row, who=who, assignment=assignment, exercise=exercise, text=text)

    def times(self, path: Path, *, by_staff: bool) -> Iterator[HandInTime]:
        table = _Table(path, ("submitted_at",), ("assignment", "exercise"))
        clock = table.sheet.column("time")
        clock = None if clock == table.columns["submitted_at"] else clock
        day_first = table.day_first("submitted_at")
        for row, who, cells in table:
            if not cells["submitted_at"]:
                continue
            try:
                text = f"{cells['submitted_at']} {row[clock]}".strip()
                moment = read_moment(text, self._zone, day_first)
            except BadTime as error:
                raise row.error(str(error)) from error
            if self._deadlines and self._zone is None and moment.at.tzinfo is None:
                raise row.error(f"neither the time nor the course has a time zone. {NEEDS_ZONE}")
            assignment = self._whole_assignment(row, cells)
            yield HandInTime(
                row=row, who=who, assignment=assignment, moment=moment, by_staff=by_staff
            )

    def _note_if_idle(self, extension: Extension) -> None:
        deadline = self._deadlines.get(extension.assignment or "")
        if deadline is None and (extension.assignment or not self._deadlines):
            cause = "course.toml sets no `due` for it"
        elif deadline and extension.applied_to(deadline.due) == deadline.due:
            cause = "it ends no later than the class's deadline"
        else:
            return
        self.notes.append(f"{extension.row.place}: the extension does nothing, since {cause}.")

    def _scope(self, row: Row, cells: dict[str, str]) -> tuple[str | None, str | None]:
        """The assignment or the exercise that a row is about; neither for the whole result."""
        assignment = None
        if not _means_everything(cells["assignment"], self._assignments):
            assignment = _look_up(row, "assignment", cells["assignment"], self._assignments)
        name = cells["exercise"]
        if _means_everything(name, self._exercises):
            return assignment, None
        if assignment is None and folded(name) in self._assignments.keys() - self._exercises:
            return self._assignments[folded(name)], None
        exercise = _look_up(row, "exercise", name, self._exercises)
        if assignment and exercise not in self._course.assignment(assignment).exercises:
            raise row.error(f"{exercise} is not part of {assignment}. Correct one of them.")
        return None, exercise

    def _whole_assignment(self, row: Row, cells: dict[str, str]) -> str | None:
        assignment, exercise = self._scope(row, cells)
        if exercise is None:
            return assignment
        for owner in self._course.assignments:
            if owner.exercises == (exercise,):
                return owner.name
        raise row.error(
            f"deadlines belong to assignments, and {exercise} is an exercise. "
            "Name its assignment in a column `assignment`."
        )


def _by_name(items: list[tuple[str, str]]) -> dict[str, str]:
    """Names by their folded spelling, and by their title where no other has that title."""
    titles = [folded(title) for _, title in items]
    by_title = {folded(title): name for name, title in items if titles.count(folded(title)) == 1}
    return by_title | {folded(name): name for name, _ in items}


def _means_everything(cell: str, known: dict[str, str]) -> bool:
    return cell in ("", "*") or (folded(cell) in ("all", "total") and folded(cell) not in known)


def _look_up(row: Row, kind: str, cell: str, known: dict[str, str]) -> str:
    names = list(dict.fromkeys(known.values()))
    if cell in names:
        return cell
    if folded(cell) and folded(cell) in known:
        return known[folded(cell)]
    close = difflib.get_close_matches(cell.casefold(), names, 1)
    fix = f"Did you mean {close[0]}?" if close else f"Choose from: {', '.join(names)}."
    raise row.error(f"the course has no {kind} named {quoted(cell)}. {fix}")
