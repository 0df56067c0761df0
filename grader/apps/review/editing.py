"""Changing some rows of a sheet, and leaving the rest as its owner saved it.

An edit names what it changes by identity, never by position, and lists the versions that its page
has `seen`. It replaces only those. A mark that was not seen stays beside the new one; for anything
else the edit is refused as `Outdated`, as are points that rest on a rubric that was not seen.
An edit that arrives twice changes nothing the second time.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from grader.classroom.policy.table import headings
from grader.classroom.sheets import Row, Sheet, save_sheet
from grader.errors import GraderError
from grader.text import for_cell

_NUMBERS = ("points", "score", "adjust", "days", "hours")


class Outdated(GraderError):
    """The edit would replace something that its page did not show."""


def require_seen(versions: Iterable[str], seen: Collection[str], message: str) -> None:
    if any(version not in seen for version in versions):
        raise Outdated(message)


def empty_sheet(path: Path) -> Sheet:
    return Sheet(Row(path, 1, []), [], ",")


def edited(
    sheet: Sheet,
    columns: Sequence[str],
    remove: Collection[int] = (),
    add: Iterable[Mapping[str, str]] = (),
    update: Mapping[int, Mapping[str, str]] | None = None,
) -> Sheet:
    """Copy the sheet with rows changed by number, adding any of `columns` that it lacks."""
    header, places = _laid_out(sheet, columns)

    def filled(cells: list[str], values: Mapping[str, str]) -> list[str]:
        cells = cells + [""] * (len(header) - len(cells))
        for name, value in values.items():
            cells[places[name]] = value if name in _NUMBERS else for_cell(value)
        return cells

    update = update or {}
    kept = [
        filled(row.cells, update[row.number]) if row.number in update else row.cells
        for row in sheet.rows
        if row.number not in remove
    ]
    first = sheet.header.number + 1
    added = [filled([], values) for values in add]
    rows = [Row(sheet.path, number, cells) for number, cells in enumerate(kept + added, first)]
    return replace(sheet, header=replace(sheet.header, cells=header), rows=rows)


def has_other_cells(sheet: Sheet, columns: Sequence[str], cells: Sequence[str]) -> bool:
    """Whether a row holds anything outside `columns`, such as its owner's notes."""
    ours = _laid_out(sheet, columns)[1].values()
    return any(cell.strip() for index, cell in enumerate(cells) if index not in ours)


def _laid_out(sheet: Sheet, columns: Sequence[str]) -> tuple[list[str], dict[str, int]]:
    """The header with all of `columns`, and where each of them is."""
    header = list(sheet.header.cells)
    while header and not header[-1].strip():
        header.pop()
    places = {}
    for name in columns:
        # If the sheet has an `id` column, its `student` column holds names, so `id` is preferred.
        found = sheet.column(
            *(("id", "student", "students") if name == "student" else headings(name))
        )
        if found is None:
            found = len(header)
            header.append(name)
        places[name] = found
    return header, places


def save(sheet: Sheet) -> None:
    rows = (row.cells for row in (*sheet.title_rows, sheet.header, *sheet.rows))
    save_sheet(sheet.path, rows, sheet.separator)


def amount(value: float) -> str:
    """Format points with up to six decimals, the precision of a score."""
    return f"{value + 0.0:.6f}".rstrip("0").rstrip(".")
