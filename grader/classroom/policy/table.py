"""A sheet whose rows each name a student, with the headings that its columns may have."""

import difflib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from grader.classroom.policy.lms import LmsKnowledge
from grader.classroom.policy.people import GIVEN_NAME, is_placeholder
from grader.classroom.policy.times import day_comes_first
from grader.classroom.sheets import Row, Sheet, folded, quoted, read_sheet
from grader.results.model import Identity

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
    "adjust": ("adjust", "adjustment"),
    "reason": ("reason", "why"),
    "comment": ("comment", "comments", "feedback"),
    "submitted_at": (
        *("submitted at", "submitted", "submission time", "last modified (submission)"),
        *("handed in", "timestamp", "submission date", "date submitted", "date", "time"),
    ),
    "points": ("points", "mark", "marks", "score", "grade"),
    "item": ("item", "question"),
}


def headings(column: str) -> Sequence[str]:
    return _HEADINGS.get(column, (column,))


class Table:
    """A sheet with columns that name a student, at least one of `required`, and `optional`."""

    def __init__(
        self,
        source: Path | Sheet,
        lms: LmsKnowledge,
        required: Sequence[str],
        optional: Sequence[str],
    ) -> None:
        self._lms = lms
        needed = {folded(name) for column in required for name in headings(column)}
        self.sheet = (
            source
            if isinstance(source, Sheet)
            else read_sheet(
                source,
                lambda cells: lms.names_people(cells) and not needed.isdisjoint(map(folded, cells)),
                f"the columns `student` and {' or '.join(f'`{name}`' for name in required)}",
            )
        )
        self.columns = {name: self.sheet.column(*headings(name)) for name in (*required, *optional)}
        known = {*lms.key_headings, *map(folded, GIVEN_NAME), ""}
        self.unknown = [
            heading
            for index, heading in enumerate(self.sheet.header.cells)
            if folded(heading) not in known and index not in self.columns.values()
        ]
        # Ignoring a misspelt `exercise` heading would turn its rows into overrides of the total.
        missing = [name for name, column in self.columns.items() if column is None]
        for heading in self.unknown:
            if close := difflib.get_close_matches(folded(heading), missing, 1, cutoff=0.8):
                raise self.sheet.header.error(
                    f"no column is called {quoted(heading)}. Did you mean `{close[0]}`?"
                )

    def __iter__(self) -> Iterator[tuple[Row, Identity, dict[str, str]]]:
        return self.read(None)

    def read(self, rows: Iterable[Row] | None) -> Iterator[tuple[Row, Identity, dict[str, str]]]:
        people = self._lms.people_columns(self.sheet)
        for row in self.sheet.rows if rows is None else rows:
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
