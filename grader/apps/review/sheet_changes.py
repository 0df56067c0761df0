"""Writing staff's decisions into the policy's sheets, and telling them in words."""

import re
from collections.abc import Collection, Mapping, Sequence

from grader.apps.review.editing import Outdated, edited, empty_sheet, require_seen, save
from grader.apps.review.session import Session
from grader.classroom.policy import reading
from grader.classroom.policy.entries import Adjust, Choice, Entry, Extension, Override, StaffComment
from grader.classroom.policy.policy import find_sheet
from grader.classroom.policy.rubric import version_of
from grader.classroom.policy.table import Table
from grader.classroom.sheets import Row, parse_amount
from grader.course import Course
from grader.errors import GraderError
from grader.files import write_whole
from grader.text import count, number

_COLUMNS = {
    "overrides": reading.OVERRIDE_COLUMNS,
    "extensions": reading.EXTENSION_COLUMNS,
    "excused": reading.EXCUSED_COLUMNS,
    "choices": reading.CHOICE_COLUMNS,
    "unconfirmed": reading.RULING_COLUMNS,
}
OUTDATED = "Meanwhile this has changed, as the page now shows. Send it again to replace that."


def row_version(row: Row) -> str:
    """Hash the row's non-empty cells, so that adding rows or columns does not change it."""
    return version_of("d", row.path.name, [cell.strip() for cell in row.cells if cell.strip()])


def row_name(entry: Entry) -> str:
    """Identify a row to the page, as a hash of its sheet and scope, a dot, and its version."""
    about = version_of("a", entry.row.path.name, entry.assignment, getattr(entry, "exercise", None))
    return f"{about}.{row_version(entry.row)}"


def in_words(entry: Entry, course: Course) -> str:
    about = "every assignment" if isinstance(entry, Extension) else "the total"
    if exercise := getattr(entry, "exercise", None):
        about = f"“{course.exercises[exercise].title}”"
    elif entry.assignment:
        about = f"“{course.assignment(entry.assignment).title or entry.assignment}”"
    if isinstance(entry, Override):
        score = f"{number(entry.score)}{'%' * entry.is_percent}"
        return f"The score for {about} is set to {score}: {entry.reason}"
    if isinstance(entry, Adjust):
        verb = "added to" if entry.points > 0 else "taken from"
        return f"{count(abs(entry.points), 'point')} {verb} {about}: {entry.reason}"
    if isinstance(entry, StaffComment):
        return f"A comment on {about}: {entry.text}"
    if isinstance(entry, Choice):
        return f"{entry.file} counts for {about}" if exercise else f"{entry.submission} counts"
    said = f"Excused from {about}"
    if isinstance(entry, Extension):
        times = ((entry.days, "day"), (entry.hours, "hour"))
        extra = " and ".join(count(*time) for time in times if time[0]) or "no time"
        length = f"until {entry.due:%Y-%m-%d %H:%M %Z}" if entry.due else f"of {extra}"
        said = f"An extension {length} on {about}"
    return f"{said}: {entry.note}" if entry.note else said


def extension_cells(form: Mapping[str, str]) -> dict[str, str]:
    cells = {n: form.get(n, "").strip() for n in ("assignment", "due", "days", "hours", "reason")}
    if bool(cells["due"]) == bool(cells["days"] or cells["hours"]):
        raise GraderError("Give either extra days or a new deadline.")
    if parse_amount(cells["days"] or "0") is None:
        raise GraderError("Give the extra days as a number, such as 2 or 0.5.")
    # A date alone already means the end of that day.
    return cells | {"due": re.sub(r"(?<=\d)T(?=\d)", " ", cells["due"]).removesuffix(" 23:59")}


def change_sheet(
    review: Session,
    name: str,
    changes: Sequence[tuple[Sequence[Row], dict[str, str] | None]],
    seen: Collection[str],
) -> None:
    """Make all of the changes or none. Each has the rows that it replaces, and its values.

    The values go into the first of those rows, which keeps its other cells; the rest are deleted.
    Changes that `grader grade` would refuse are taken back.
    """
    path = find_sheet(review.policy_folder, name, []) or review.policy_folder / f"{name}.csv"
    before = path.read_bytes() if path.exists() else None
    sheet = (
        empty_sheet(path)
        if before is None
        else Table(path, review.policy.rules.lms, *_COLUMNS[name]).sheet
    )
    replaced = [row for rows, _ in changes for row in rows]
    current = {row.number: row for row in sheet.rows}
    if any(current.get(row.number) != row for row in replaced):
        raise Outdated(OUTDATED)
    update = {rows[0].number: values for rows, values in changes if rows and values}
    added = [values for rows, values in changes if values and not rows]
    gone = {row.number for row in replaced} - update.keys()
    if not (update or added or gone):
        return
    columns = dict.fromkeys(column for _, values in changes for column in values or ())
    sheet = edited(sheet, list(columns), gone, added, update)
    # A repeated request leaves the row unchanged, so the new versions count as seen too.
    require_seen(map(row_version, replaced), {*seen, *map(row_version, sheet.rows)}, OUTDATED)
    save(sheet)
    try:
        review.refresh()
    except GraderError as error:
        if before is None:
            path.unlink(missing_ok=True)
        else:
            write_whole(path, before)
        cause = re.sub(rf"\A{re.escape(str(path))}, row \d+: ", "", str(error))
        raise GraderError(cause[:1].upper() + cause[1:]) from error
