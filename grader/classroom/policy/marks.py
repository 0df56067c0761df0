"""Reading `marks/*.csv`: one sheet for each marker, and one row for each marked answer."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from grader.classroom.policy.entries import Entry
from grader.classroom.policy.items import ItemKey, Items
from grader.classroom.policy.lms import LmsKnowledge
from grader.classroom.policy.rubric import ADJUSTMENT, START, Rubric, signed_amount, version_of
from grader.classroom.policy.table import Table
from grader.classroom.sheets import SAVE_AS_CSV, Row, Sheet, as_typed, quoted
from grader.errors import GraderError
from grader.text import plain

COLUMNS = (
    ("points",),
    ("exercise", "item", "comment", "rubric", "line_comments", "answer", "replaces"),
)
OWN_COLUMNS = ("line_anchors", "failure", "edit_id")
"""Columns that only `grader review` writes. Staff's own columns may have similar headings."""
CAP = "at-most"
"""The term in the `rubric` column that records the maximum, if the sum was capped at it."""
_LINE_COMMENT = re.compile(r"(.+?, line \d{1,9}): ?(.*)")
_ANCHOR = re.compile(r"(?m)^(.+?, line \d{1,9}): (\d+/\d+ [^\r\n]*)")
_parsed: dict[Path, tuple[object, list["Mark"]]] = {}


@dataclass(frozen=True, kw_only=True)
class Mark(Entry):
    exercise: str
    item: str
    points: float | None
    """The points as written in the sheet. The rubric may have changed since."""
    breakdown: dict[str, float | None]
    """The rubric's ids that were ticked, each with what it was worth then, if that is known."""
    cap: float | None
    comment: str
    line_comments: dict[str, str]
    """Comments keyed by place, such as `knn.py, line 12`."""
    answer: str
    """The digest of the answer that was marked. Empty in a row that a person typed."""
    replaces: tuple[str, ...]
    """The `version` of each mark that the marker saw and overruled."""
    line_anchors: dict[str, str]
    """By place: the line that was commented on, as `Answer.anchors` describes it."""
    failure: str
    """For partial credit that was given to a group: the id of the way in which it fails."""
    edit_id: str
    """The identity of the edit that wrote the row."""

    @property
    def key(self) -> ItemKey:
        return self.exercise, self.item

    @property
    def marker(self) -> str:
        return self.row.path.stem

    @property
    def place(self) -> str:
        return f"{self.row.path.parent.name}/{super().place}"

    @cached_property
    def version(self) -> str:
        """A hash that changes when the mark is edited, but not when the rubric changes."""
        points = self.breakdown.get(ADJUSTMENT) if self.breakdown else self.points
        content = (points, sorted(self.breakdown), self.comment, self.line_comments, self.replaces)
        return version_of("v", self.marker, self.answer, content, *filter(None, [self.edit_id]))

    def exact_version(self, rubric: Rubric) -> str:
        """Like `version`, but also changes when a rubric mark's `points` are edited by hand."""
        return version_of("v", self.version, self.breakdown and self.adjustment(rubric))

    def ticked(self, rubric: Rubric) -> list[str]:
        deleted = {one.id for one in rubric.criteria.values() if one.deleted}
        return [name for name in self.breakdown if name not in (START, ADJUSTMENT, *deleted)]

    def start(self, rubric: Rubric) -> float:
        """The starting points: the rubric's, or the row's own if its rubric sheet is missing."""
        if (then := self.breakdown.get(START)) is None:
            return rubric.start
        if not set(self.ticked(rubric)) <= rubric.criteria.keys():
            return then
        return rubric.start if START in rubric.criteria else then and rubric.most

    def adjustment(self, rubric: Rubric) -> float:
        """The points added to the rubric's sum, including any hand edit of the `points` cell."""
        extra = self.breakdown.get(ADJUSTMENT) or 0
        then = {START: rubric.start} | {name: one.points for name, one in rubric.criteria.items()}
        then |= {name: points for name, points in self.breakdown.items() if points is not None}
        total = sum(then.get(name, 0) for name in {START, *self.breakdown})
        # Version 0.2.0 took a deleted item out of `points`, but left it in `rubric`.
        totals = {total}
        for name in self.breakdown.keys() - {START, ADJUSTMENT, *self.ticked(rubric)}:
            totals |= {round(one - then[name], 6) for one in totals}
        points = self.points
        most = rubric.most if self.cap is None else self.cap
        if points is None or any(abs(min(max(one, 0), most) - points) < 1e-4 for one in totals):
            return extra
        return round(extra + points - total, 6)

    def score(self, rubric: Rubric) -> float | None:
        """The score by the current rubric. None if it only comments or its items are deleted."""
        if not self.breakdown:
            return self.points
        ticked, adjustment = self.ticked(rubric), self.adjustment(rubric)
        if not ticked and not (adjustment and self._adjustment_stands_alone(rubric)):
            return None
        worth = (
            rubric.criteria[name].points if name in rubric.criteria else self.breakdown[name] or 0
            for name in ticked
        )
        return rubric.clamped(self.start(rubric) + sum(worth) + adjustment)

    def _adjustment_stands_alone(self, rubric: Rubric) -> bool:
        """Whether an adjustment scores with all its items deleted, as in sheets from 0.2.0."""
        items = self.breakdown.keys() - {START, ADJUSTMENT}
        return not any(self.edit_id or rubric.criteria[name].replaces for name in items)


def current_marks(marks: Sequence[Mark]) -> list[Mark]:
    """The marks for one answer that are neither empty nor overruled."""
    overruled = {version for mark in marks for version in mark.replaces}
    return [
        mark
        for mark in marks
        if not (overruled and mark.version in overruled)
        and (mark.points is not None or mark.breakdown or mark.comment or mark.line_comments)
    ]


def credited_failures(by_submission: Iterable[Sequence[Mark]]) -> set[tuple[ItemKey, str]]:
    """The (item, failure id) pairs for which a group has been given partial credit."""
    marks = (mark for own in by_submission for mark in current_marks(own))
    return {(mark.key, mark.failure) for mark in marks if mark.failure and mark.points}


def sheets_in(folder: Path) -> list[Path]:
    """List the markers' sheets. One that exists only as a workbook is an error, not skipped."""
    paths = sorted(folder.iterdir()) if folder.is_dir() else []
    paths = [path for path in paths if not path.name.startswith((".", "~$"))]
    sheets = [path for path in paths if path.suffix.lower() in (".csv", ".tsv")]
    for path in paths:
        is_workbook = path.suffix.lower() in (".xls", ".xlsx", ".ods", ".numbers")
        if is_workbook and all(sheet.stem != path.stem for sheet in sheets):
            raise GraderError(f"{path} is a workbook. {SAVE_AS_CSV} Name it {path.stem}.csv.")
    return sheets


def read_sheet(path: Path, items: Items, lms: LmsKnowledge) -> list[Mark]:
    """Read a sheet's marks. They are cached, since every assignment of a term reads the sheet."""
    inputs = (path.read_bytes(), vars(items), lms)
    if path not in _parsed or _parsed[path][0] != inputs:
        _parsed[path] = inputs, list(read_marks(Table(path, lms, *COLUMNS), items))
    return _parsed[path][1]


def read_marks(table: Table, items: Items, rows: Iterable[Row] | None = None) -> Iterator[Mark]:
    anchors, failure, edit_id = (table.sheet.column(name) for name in OWN_COLUMNS)
    for row, who, cells in table.read(rows):
        exercise, item = items.named(row, cells)
        points = table.sheet.amount(row, cells["points"]) if cells["points"] else None
        comment = plain("\n".join(as_typed(row[table.columns["comment"]]).splitlines()))
        if comment.isdecimal() and table.sheet.separator == "," and not cells["answer"]:
            raise row.error(
                f"the comment is the number {quoted(comment)}, as if a decimal comma "
                "had split the points. Write the points with a point."
            )
        breakdown = _breakdown(table.sheet, row, cells["rubric"])
        cap = breakdown.pop(CAP, None)
        yield Mark(
            row=row,
            who=who,
            assignment=None,
            exercise=exercise,
            item=item,
            points=points,
            breakdown=breakdown,
            cap=cap,
            comment=comment,
            line_comments=_line_comments(row, as_typed(cells["line_comments"])),
            answer=cells["answer"],
            replaces=tuple(cells["replaces"].split()),
            line_anchors=dict(_ANCHOR.findall(as_typed(row[anchors]))),
            failure=row[failure],
            edit_id=row[edit_id],
        )


def _breakdown(sheet: Sheet, row: Row, cell: str) -> dict[str, float | None]:
    """Parse a `rubric` cell such as `start=3 r1=-1 adjust=0.5`. An id may lack its points."""
    terms = (term.strip(",").partition("=") for term in re.findall(r"[^\s;]+", cell.casefold()))
    return {name: signed_amount(sheet, row, worth) if worth else None for name, _, worth in terms}


def _line_comments(row: Row, cell: str) -> dict[str, str]:
    comments: dict[str, str] = {}
    for line in filter(str.strip, cell.splitlines()):
        if not (found := _LINE_COMMENT.fullmatch(line.strip())):
            raise row.error(f'{quoted(line)} names no line. Start it like "knn.py, line 12:".')
        place, text = plain(found[1]), plain(found[2])
        comments[place] = f"{comments[place]} · {text}" if place in comments else text
    return comments
