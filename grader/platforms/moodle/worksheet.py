"""Moodle's grading worksheet, in any language.

Its headings are translated, but its columns always come in this order; those in brackets may be
missing: Identifier, (Full name, and other fields of the profile), Status, (three dates of an
override), (Group), (Marker), Grade, Maximum grade, (Marking workflow state), Grade can be changed,
Last modified (submission), (Online text), Last modified (grade), (Feedback comments).
"""

import functools
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from grader.classroom.policy.lms import Worksheet, WorksheetRow
from grader.classroom.policy.people import is_placeholder
from grader.classroom.sheets import Row, Sheet, quoted, read_sheet
from grader.errors import GraderError
from grader.platforms.common.knowledge import participant_id, people_columns

if TYPE_CHECKING:
    from grader.platforms.moodle.foreign_dates import ForeignDates

SUBMITTED = "Last modified (submission)"
GRADED = "Last modified (grade)"
DRAFT = "Moodle holds this as a draft that was never submitted. To refuse it, add an override."
_ON_TIME = (
    "Moodle shows this as on time, so no penalty is applied. Check that your Moodle "
    "profile's time zone and the assignment's due date are the course's."
)
_STATUS = re.compile("[eé]?s?ta[td]|статус|состояние", re.IGNORECASE)
_DATE = re.compile(r"(?=.*\d{4})(?=.*\d[:.h時时]\d\d)")


class MoodleWorksheet(Worksheet):
    @property
    def is_english(self) -> bool:
        return self.in_english is self.downloaded

    def participants(self) -> list[WorksheetRow]:
        sheet = self.in_english
        people = people_columns(sheet)
        status, override, submitted, group = map(
            sheet.column, ("status", "due date", SUBMITTED, "group")
        )
        # Only a sheet that calls someone late shows that the assignment has a due date in Moodle.
        has_due_date = self.is_english and any(_is_late(row[status]) for row in sheet.rows)
        participants = []
        for row in sheet.rows:
            identity = people.identity(row)
            if identity is None or "moodle" not in identity.ids:
                raise row.error(f'{quoted(row[0])} is not like "Participant 731". Put it back.')
            first, *more = row[status].split(" - ")
            # The extension is the only part of the status that holds a date.
            dates = (
                re.split(r": |\uff1a", part, maxsplit=1)[-1] for part in more if _DATE.match(part)
            )
            participant = WorksheetRow(
                row=row,
                identity=identity,
                group=row[group],
                submitted_at=self._readable(row, row[submitted]),
                due=self._readable(row, next(dates, row[override]).rstrip(" -")),
                # Translations too put "not submitted" in brackets after the word for a draft.
                draft_flag=DRAFT if re.search(r"[(\uff08]", first) else "",
                on_time_flag=_ON_TIME if has_due_date and not _is_late(row[status]) else "",
            )
            participants.append(participant)
        return participants

    def _readable(self, row: Row, date: str) -> str:
        if is_placeholder(date):
            return ""
        if self.is_english or not any(map(str.isalpha, date)):
            return date
        if at := self._dates.read(date):
            return at.isoformat(" ")
        raise row.error(
            f"this Moodle worksheet is in a language whose dates cannot be read ({quoted(date)}). "
            "Add &lang=en to the address of the assignment's page, and download it again."
        )

    @functools.cached_property
    def _dates(self) -> "ForeignDates":
        from grader.platforms.moodle.foreign_dates import ForeignDates

        return ForeignDates()


def read_worksheet(path: Path, grade_heading: str | None = None) -> Worksheet | None:
    """Read a Moodle worksheet. Any other file gives None, and is left to its own reader."""
    try:
        sheet = read_sheet(path, lambda cells: len(cells) > 4, "")
    except GraderError:
        return None
    if sheet.column(GRADED) is not None and sheet.column("identifier") is not None:
        return MoodleWorksheet(sheet, sheet)
    if not sheet.rows or not all(participant_id(row[0]) for row in sheet.rows):
        return None
    grade = sheet.column(grade_heading) if grade_heading else None
    if not (columns := _find_columns(sheet, grade)):
        return None
    headings = {column: heading for heading, column in columns.items()}
    cells = [headings.get(column, "") for column in range(len(sheet.header.cells))]
    return MoodleWorksheet(sheet, replace(sheet, header=replace(sheet.header, cells=cells)))


def _is_late(status: str) -> bool:
    return bool(re.search(r"\b(late|overdue)\b", status))


def _find_columns(sheet: Sheet, grade: int | None) -> dict[str, int | None] | None:
    """Map English headings to columns, which are recognised by position and content."""

    def those(columns: Iterable[int], test: Callable[[str], object]) -> list[int]:
        return [column for column in columns if all(test(row[column]) for row in sheet.rows)]

    width = len(sheet.header.cells)
    is_named = grade is not None
    if grade is None:
        points = those(range(3, width), lambda cell: re.fullmatch(r"\d+([.,]\d+)?", cell))
        grade = points[-1] - 1 if points else width
    times = those(range(grade + 2, width), lambda cell: cell == "-" or _DATE.match(cell))
    statuses = those(range(1, grade), lambda cell: cell.endswith(" -")) or [
        column for column in range(1, grade) if _STATUS.match(sheet.header[column])
    ]
    if not times or not (is_named or (statuses and len(times) > 1)):
        return None
    status, submitted = statuses[0] if statuses else grade - 1, times[0]
    after = range(status + 1, grade)
    overrides = those(after[:3], lambda cell: not cell or _DATE.match(cell))
    # Tell Group from Marker: only a group's members all share one time of submission.
    groups = [
        column
        for column in those(after, lambda cell: cell and not _DATE.match(cell))
        if len({(row[column], row[submitted]) for row in sheet.rows})
        == len({row[column] for row in sheet.rows})
    ]
    emails = those(range(2, status), lambda cell: "@" in cell)
    return {
        "Identifier": 0,
        "Full name": 1 if status > 1 else None,
        "Email address": emails[0] if emails else None,
        "Status": status,
        "Due date": overrides[1] if len(overrides) == 3 else None,
        "Group": groups[0] if groups else None,
        "Grade can be changed": submitted - 1,
        "Grade": grade,
        "Maximum grade": grade + 1,
        SUBMITTED: submitted,
        GRADED: times[-1],
        "Feedback comments": times[-1] + 1,
    }
