"""Canvas's gradebook CSV."""

import re
from collections.abc import Iterator
from pathlib import Path

from grader.platforms.common import gradebook
from grader.platforms.common.gradebook import Column, ExportRequest, ExportSummary
from grader.policy.people import points_possible
from grader.sheets import Sheet, folded, quoted, read_sheet
from grader.text import number

# Canvas insists on these, in this order. There is no "Points Possible" row: it would set them.
_KEYS = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]


def export(request: ExportRequest) -> ExportSummary:
    if request.template:
        return _from_template(request, request.template)
    summary, rows = ExportSummary(), []
    for grade, score in gradebook.scaled(gradebook.read_grades(request), request.points, summary):
        ids = grade.identity.ids
        keys = [ids.get("canvas", ""), ids.get("sis", ""), gradebook.username_of(grade)]
        if any(keys):
            rows.append([grade.identity.name or grade.student, *keys, "", number(score)])
        else:
            gradebook.unmatchable(grade, "Canvas id, SIS id or login", summary)
    title = request.column or gradebook.default_title(request)
    summary.notes.append(f"Canvas offers to create {quoted(title)} if no assignment has that name.")
    return gradebook.write_rows(request, [*_KEYS, title], rows, summary)


def _from_template(request: ExportRequest, path: Path) -> ExportSummary:
    sheet = read_sheet(
        path,
        lambda cells: {"id", "section"} <= set(map(folded, cells)),
        "the columns ID and Section, or export the gradebook from Canvas again",
    )
    column = gradebook.choose_column(sheet, list(_columns(sheet)), request.column)
    people = gradebook.people_in(sheet)
    names = {row.number: identity.name or "" for row, identity in people}
    keys = [sheet.column(heading) for heading in _KEYS[1:]]
    summary = ExportSummary()
    filled = gradebook.fill(gradebook.read_grades(request), people, column, request, summary)
    rows = (
        [names[row.number], *(row[key] for key in keys), number(score)] for row, _, score in filled
    )
    return gradebook.write_rows(request, [*_KEYS, column.heading], rows, summary)


def _columns(sheet: Sheet) -> Iterator[Column]:
    possible = points_possible(sheet)
    for index in range(len(sheet.header.cells)):
        if found := re.fullmatch(r"(?s)(.*) \((\d+)\)", sheet.header[index]):
            points = gradebook.gradebook_number(possible[index]) if possible else None
            yield Column(index, found[0], found[1], points, found[2])
