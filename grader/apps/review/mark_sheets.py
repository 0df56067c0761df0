"""Reads and writes the marks and the rubric, which are kept in one CSV sheet for each marker.

A marker writes only their own sheets, and an edit overrules only marks that its page showed. So a
new mark lists the versions of others' marks that it `replaces`, and an unseen mark stays as a
possible conflict. Rows record their edit's id, so a repeated request changes nothing.
"""

import re
import time
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.apps.review.editing import (
    amount,
    edited,
    empty_sheet,
    has_other_cells,
    require_seen,
    save,
)
from grader.classroom.policy import marks, rubric
from grader.classroom.policy.items import ItemKey, Items
from grader.classroom.policy.marks import CAP, Mark, current_marks, read_marks, sheets_in
from grader.classroom.policy.policy import MARKS, RUBRIC
from grader.classroom.policy.row_matching import RowMatcher
from grader.classroom.policy.rubric import (
    ADJUSTMENT,
    START,
    Criterion,
    Rubric,
    read_rubric_sheet,
    read_rubrics,
)
from grader.classroom.policy.table import Table
from grader.classroom.sheets import Row
from grader.grading.stamps import stamp_trees

_MARK_COLUMNS = (
    *("points", "comment", "rubric", "line_comments", "answer", "replaces"),
    *marks.OWN_COLUMNS,
)
_COLUMNS = ("student", "exercise", "item", *_MARK_COLUMNS)
_MADE_ID = re.compile(r"r[0-9a-f]{10}e[0-9a-f]{8}")


@dataclass(frozen=True)
class Edit:
    """One request to change the sheets."""

    marker: str
    id: str
    """Derived from the request, so that a repeated request has the same id."""
    seen: Collection[str]
    is_repeat: bool
    """True if the request is logged as saved. After a crash, only its id in a sheet may show it."""


@dataclass(frozen=True)
class Award:
    """The part of a mark that decides its score."""

    points: float | None = None
    ticked: Sequence[str] = ()
    adjustment: float = 0

    @classmethod
    def of(cls, marks: Sequence[Mark], rubric: Rubric) -> "Award":
        """The award that `marks` give under the current rubric. They must agree on the points."""
        scored = [mark for mark in marks if mark.score(rubric) is not None]
        if not scored:
            return cls()
        mark = max(scored, key=lambda one: len(one.ticked(rubric)))
        score = mark.score(rubric) or 0
        ticked = [name for name in mark.ticked(rubric) if name in rubric.criteria]
        total = rubric.start + sum(rubric.criteria[name].points for name in ticked)
        adjustment = mark.adjustment(rubric)
        if rubric.clamped(total + adjustment) != score:
            # Some ticked items are in no rubric sheet, so their points become an adjustment.
            adjustment = round(score - total, 6)
        return cls(score, ticked, adjustment if ticked else 0)


@dataclass(frozen=True)
class Draft:
    """A mark that is about to be saved for one submission."""

    award: Award
    comment: str
    line_comments: Mapping[str, str]
    line_anchors: Mapping[str, str]
    answer: str
    failure: str


@dataclass
class _MarkerSheet:
    stamp: str
    table: Table
    marks: list[tuple[Mark, str | None]]
    """Each mark with its submission's id, if any. Rows are tracked by the identity of `cells`."""


class MarkSheets:
    def __init__(self, folder: Path, items: Items, matcher: RowMatcher) -> None:
        self._folder, self._items, self._matcher = folder, items, matcher
        self._sheets: dict[Path, _MarkerSheet] = {}
        self._index: dict[ItemKey, dict[str, list[Mark]]] = {}
        self._rubric_stamps: dict[Path, str] = {}
        self._rubrics: dict[ItemKey, Rubric] = {}
        self.revision = object()
        """Replaced whenever a mark or a rubric changes."""
        self.refresh()

    def refresh(self) -> bool:
        """Read the sheets that were edited or copied in. Returns whether there were any."""
        stamps = {path: stamp_trees([path]) for path in sheets_in(self._folder / MARKS)}
        is_changed = stamps != {path: sheet.stamp for path, sheet in self._sheets.items()}
        if is_changed:
            self._sheets = {path: self._current(path, stamp) for path, stamp in stamps.items()}
            self._reindex()
        return self._refresh_rubrics() or is_changed

    def rubric(self, key: ItemKey) -> Rubric:
        return self._rubrics.get(key) or Rubric(self._items.most(key))

    def marks(self, key: ItemKey) -> dict[str, list[Mark]]:
        """The marks for one item, keyed by submission id."""
        return self._index.get(key, {})

    def save_marks(self, edit: Edit, key: ItemKey, drafts: Mapping[str, Draft]) -> set[str]:
        """Save the drafts, replacing the marks that the page showed. Others stay and may conflict.

        Returns the exact versions of the marks that this edit gave.
        """
        path, current = self._own(MARKS, edit.marker), self.rubric(key)
        changes: list[tuple[Mark, Mapping[str, str] | None]] = []
        rows = []
        for submission, draft in drafts.items():
            earlier = self.marks(key).get(submission, [])
            if edit.is_repeat or any(mark.edit_id == edit.id for mark in earlier):
                continue
            staying = [
                mark.version
                for mark in current_marks(earlier)
                if mark.exact_version(current) not in edit.seen
            ]
            giving_way = [mark for mark in earlier if mark.version not in staying]
            own = [mark for mark in giving_way if mark.row.path == path]
            replaces = {mark.version for mark in giving_way if mark.row.path != path}
            if replaces or draft.award.points is not None or draft.comment or draft.line_comments:
                values = {"edit_id": edit.id, "replaces": " ".join(sorted(replaces))}
                values |= self._cells(key, draft)
                if own:
                    changes.append((own.pop(0), values))
                else:
                    rows.append(values | {"student": submission})
            changes += [(mark, None) for mark in own]
        self._write(path, key, changes, rows)
        given = (mark for found in self.marks(key).values() for mark in found)
        return {mark.exact_version(current) for mark in given if mark.edit_id == edit.id}

    def save_criterion(
        self, edit: Edit, key: ItemKey, name: str, points: float, text: str, *, deleted: bool
    ) -> str:
        """Add an item to the rubric or, given its id as `name`, change it. Returns the id."""
        path, current = self._own(RUBRIC, edit.marker), self.rubric(key)
        sheet = read_rubric_sheet(path) if path.exists() else empty_sheet(path)
        if not name:
            # A new item's id is the time plus the edit's id, so a repeated request finds the item.
            if made := [one for one in current.criteria if one.endswith(edit.id)]:
                return made[0]
            # Items are listed by id, so one made in the same hundredth of a second must sort later.
            made_at = (int(one[1:11], 16) for one in current.criteria if _MADE_ID.fullmatch(one))
            tick = max(time.time_ns() // 10**7 % 16**10, max(made_at, default=0) + 1)
            name = f"r{tick:010x}{edit.id}"
        earlier, replaced = current.criteria.get(name), current.versions.get(name, set())
        if earlier:
            is_same = (earlier.points, earlier.text, earlier.deleted) == (points, text, deleted)
            if edit.is_repeat or (is_same and name not in current.disputed):
                return name
            require_seen(replaced, edit.seen, as_changed(earlier, "this item"))
        revision = earlier.revision + 1 if earlier else 1
        where = {"exercise": key[0], "item": key[1]}
        worth = "full" if name == START and points else amount(points)
        values = {"id": name, "points": worth, "text": text, "revision": str(revision)}
        values |= where | {"deleted": "yes" * deleted, "replaces": " ".join(sorted(replaced))}
        if earlier and earlier.row.path == path:
            sheet = edited(sheet, rubric.COLUMNS, update={earlier.row.number: values})
        else:
            rows = [values]
            if START not in (name, *current.criteria):
                # Record the starting points, so that a later item of the other sign moves no mark.
                is_full = current.start if current.offered else points <= 0
                start = {"id": START, "points": "full" if is_full else "0", "revision": "1"}
                rows.insert(0, where | start)
            sheet = edited(sheet, rubric.COLUMNS, add=rows)
        save(sheet)
        self._refresh_rubrics()
        self._update_points(edit.marker, key)
        return name

    def _update_points(self, marker: str, key: ItemKey) -> None:
        """Refresh the `points` column for human readers. Scores come from the rubric anyway."""
        path, current = self._own(MARKS, marker), self.rubric(key)
        if not (own := self._sheets.get(path)):
            return
        changes = []
        for mark, _ in own.marks:
            if mark.key != key or not mark.breakdown or mark.points is None:
                continue
            score, names = mark.score(current), mark.breakdown.keys() - {START, ADJUSTMENT}
            is_typed = mark.adjustment(current) != (mark.breakdown.get(ADJUSTMENT) or 0)
            is_plain = START in mark.breakdown and names <= current.criteria.keys() and not is_typed
            if score is not None and score != mark.points and is_plain:
                breakdown = _breakdown(
                    current, mark.start(current), sorted(names), mark.adjustment(current)
                )
                changes.append((mark, {"points": amount(score), "rubric": breakdown}))
        if changes:
            self._write(path, key, changes, [])

    def _write(
        self,
        path: Path,
        key: ItemKey,
        changes: Sequence[tuple[Mark, Mapping[str, str] | None]],
        added: Sequence[Mapping[str, str]],
    ) -> None:
        """Save changed and added rows. None deletes a mark, but keeps the marker's extra cells."""
        own = self._sheets.get(path)
        sheet = own.table.sheet if own else empty_sheet(path)
        numbers = {id(row.cells): row.number for row in sheet.rows}
        update, remove = {}, set()
        for mark, values in changes:
            if values or has_other_cells(sheet, _COLUMNS, mark.row.cells):
                update[numbers[id(mark.row.cells)]] = values or dict.fromkeys(_MARK_COLUMNS, "")
            else:
                remove.add(numbers[id(mark.row.cells)])
        written = edited(sheet, _COLUMNS, remove, added, update)
        save(written)
        table = Table(written, self._matcher.lms, *marks.COLUMNS)
        fresh = self._read(table, [row for row in written.rows if id(row.cells) not in numbers])
        gone = {id(mark) for mark, _ in changes}
        kept = [one for one in own.marks if id(one[0]) not in gone] if own else []
        self._sheets[path] = _MarkerSheet(stamp_trees([path]), table, kept + fresh)
        self._reindex(key)

    def _cells(self, key: ItemKey, draft: Draft) -> dict[str, str]:
        lines = (f"{place}: {text}" for place, text in draft.line_comments.items())
        anchors = (f"{place}: {anchor}" for place, anchor in draft.line_anchors.items())
        current, award = self.rubric(key), draft.award
        return {
            "exercise": key[0],
            "item": key[1],
            "points": "" if award.points is None else amount(award.points),
            "comment": draft.comment,
            "rubric": _breakdown(current, current.start, award.ticked, award.adjustment),
            "line_comments": "\n".join(lines),
            "line_anchors": "\n".join(anchors),
            "answer": draft.answer,
            "failure": draft.failure,
        }

    def _own(self, folder: str, marker: str) -> Path:
        """The marker's sheet, matched ignoring case, as the file systems of most laptops do."""
        sheets = sheets_in(self._folder / folder)
        same = (path for path in sheets if path.stem.casefold() == marker.casefold())
        return next(same, self._folder / folder / f"{marker}.csv")

    def _current(self, path: Path, stamp: str) -> _MarkerSheet:
        if path in self._sheets and self._sheets[path].stamp == stamp:
            return self._sheets[path]
        table = Table(path, self._matcher.lms, *marks.COLUMNS)
        return _MarkerSheet(stamp, table, self._read(table, table.sheet.rows))

    def _read(self, table: Table, rows: Sequence[Row]) -> list[tuple[Mark, str | None]]:
        found = read_marks(table, self._items, rows)
        return [(mark, self._matcher.submission(mark)) for mark in found]

    def _reindex(self, only: ItemKey | None = None) -> None:
        index: dict[ItemKey, dict[str, list[Mark]]] = defaultdict(lambda: defaultdict(list))
        for _, sheet in sorted(self._sheets.items()):
            for mark, submission in sheet.marks:
                if submission is not None and only in (None, mark.key):
                    index[mark.key][submission].append(mark)
        self.revision = object()
        if only:
            self._index[only] = index[only]
        else:
            self._index = dict(index)

    def _refresh_rubrics(self) -> bool:
        stamps = {path: stamp_trees([path]) for path in sheets_in(self._folder / RUBRIC)}
        if stamps == self._rubric_stamps:
            return False
        self._rubrics, self._rubric_stamps = read_rubrics(stamps, self._items), stamps
        self.revision = object()
        return True


def as_changed(now: Criterion, called: str) -> str:
    change = f"changed {called} to “{amount(now.points)} {now.text}”"
    change = "changed where the rubric starts" if now.id == START else change
    return f"Meanwhile {now.row.path.stem} has {f'deleted {called}' if now.deleted else change}."


def _breakdown(current: Rubric, start: float, ticked: Sequence[str], adjustment: float) -> str:
    """Format the `rubric` cell. It must add up to `points`: a difference is read as a hand edit."""
    if not ticked:
        return ""
    items = (current.criteria[name] for name in ticked)
    worth = {START: start} | {one.id: 0 if one.deleted else one.points for one in items}
    worth |= {ADJUSTMENT: adjustment} if adjustment else {}
    worth |= {CAP: current.most} if round(sum(worth.values()), 6) > current.most else {}
    return " ".join(f"{name}={amount(points)}" for name, points in worth.items())
