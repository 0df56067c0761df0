"""Moodle's offline grading worksheet."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from grader.errors import GraderError
from grader.files import write_whole
from grader.platforms.common import gradebook
from grader.platforms.common.gradebook import Column, ExportRequest, ExportSummary
from grader.platforms.common.matching import Grade, grade_of
from grader.policy.directory import merged
from grader.policy.people import PeopleColumns, participant_id
from grader.results.model import Identity, Result
from grader.sheets import Row, Sheet, csv_text, folded, quoted, read_sheet
from grader.text import for_cell, number

_OPENING = "<p>Autograder: "
_OUR_COMMENT = re.compile(rf"{_OPENING}.*?</p>", re.DOTALL)


@dataclass(frozen=True)
class Worksheet:
    """Headings come in the user's language, so columns are found by their place around `grade`."""

    sheet: Sheet
    grade: int
    people: list[tuple[Row, Identity]]

    def per_member(self, grades: list[Grade]) -> Iterator[Grade]:
        """The grades, with a group's given to each member."""
        names = {folded(identity.name or "") for _, identity in self.people}
        groups: dict[str, list[Identity]] = defaultdict(list)
        column = self.sheet.column("group")
        is_english = self.sheet.column("identifier") is not None
        for row, identity in self.people:
            for cell in {row[i] for i in range(1, self.grade) if i == column or not is_english}:
                groups[folded(cell)].append(identity)
        for grade in grades:
            name = folded(grade.identity.name or grade.student)
            # The number in a group's folder name is the group's, and may equal a participant's.
            if name and name in groups and name not in names and not name.isdecimal():
                yield from (replace(grade, identity=member) for member in groups[name])
            else:
                yield grade


def read_worksheet(path: Path, grade_heading: str | None) -> Worksheet:
    wanted = grade_heading or "Grade"
    sheet = read_sheet(
        path,
        lambda cells: len(cells) > 2 and folded(wanted) in map(folded, cells),
        f"a column {quoted(wanted)}; in another language, name the grade column with --column",
    )
    grade = sheet.column(wanted)
    if grade is None:
        raise GraderError(f"{path} is empty. Download the grading worksheet again.")
    columns = PeopleColumns(sheet)
    is_english = sheet.column("identifier") is not None
    people = []
    for row in sheet.rows:
        participant = participant_id(row[0])
        if participant is None:
            raise row.error(
                f'{quoted(row[0])} is not like "Participant 731". '
                "Use the assignment's grading worksheet, not the course's gradebook."
            )
        if is_english:
            described = columns.identity(row) or Identity()
        else:
            email = next((row[i] for i in range(1, grade) if "@" in row[i]), None)
            described = Identity(row[1], email)
        people.append((row, merged(Identity(ids={"moodle": participant}), described)))
    return Worksheet(sheet, grade, people)


def export(request: ExportRequest) -> ExportSummary:
    if request.template is None:
        raise GraderError(
            "Moodle takes back only its own worksheet. In the assignment choose "
            '"Download grading worksheet", and name that file with --template.'
        )
    worksheet = read_worksheet(request.template, request.column)
    sheet, column = worksheet.sheet, _grade_column(worksheet)
    grades, summaries = [], {}
    for result in request.results.final_results():
        grades.append(grade_of(result))
        summaries[result.student] = _summary(result)
    grades = list(worksheet.per_member(grades))
    summary = ExportSummary()
    rows = _as_downloaded(worksheet)
    changeable, comments = sheet.column("grade can be changed"), sheet.column("feedback comments")
    mark = "," if re.search(r",\d+$", sheet.rows[0][column.index + 1]) else "."
    for row, grade, score in gradebook.fill(grades, worksheet.people, column, request, summary):
        if row[changeable] == "No":
            summary.left_out.append((grade.student, "the grade is locked in Moodle"))
            continue
        if column.points and score > column.points:
            # Moodle would skip the row without a word.
            summary.notes.append(f"{grade.student} has {number(score)}, and gets the maximum.")
            score = column.points
        cells = rows[row.number]
        cells[column.index] = f"{score:.2f}".replace(".", mark)
        if comments is not None:
            cells[comments] = _with_summary(cells[comments], summaries[grade.student])
        summary.exported += 1
    if summary.exported:
        write_whole(request.out, "\ufeff" + csv_text([sheet.header.cells, *rows.values()]))
    return summary


def _grade_column(worksheet: Worksheet) -> Column:
    sheet, index = worksheet.sheet, worksheet.grade
    if not sheet.rows:
        raise GraderError(
            f"{sheet.path} lists no students. Clear Moodle's filters and download it."
        )
    points = gradebook.gradebook_number(sheet.rows[0][index + 1])
    if points is None:
        raise GraderError(
            f"{sheet.path} has no maximum grade beside {quoted(sheet.header[index])}. "
            "Set the assignment's grade type to Point, then download the worksheet again."
        )
    return Column(index, sheet.header[index], sheet.header[index], points)


def _as_downloaded(worksheet: Worksheet) -> dict[int, list[str]]:
    """Rows of one length, as Moodle wants. Cells that it reads back stay exactly as they are."""
    sheet = worksheet.sheet
    width = len(sheet.header.cells)
    not_read_back = {*range(1, worksheet.grade), sheet.column("online text")}
    return {
        row.number: [
            for_cell(cell) if index in not_read_back and cell != "-" else cell
            for index, cell in enumerate((row.cells + [""] * width)[:width])
        ]
        for row in sheet.rows
    }


def _summary(result: Result) -> str:
    def out_of(score: float | None, most: float) -> str:
        return "not graded" if score is None else f"{number(score)} of {number(most)}"

    lines = [out_of(result.score, result.max_score)]
    if len(result.exercises) > 1:
        lines += [
            f"{part.title}: {out_of(part.score, part.max_score)}" for part in result.exercises
        ]
    lines += [adjustment.reason for adjustment in result.adjustments]
    lines += [comment.text for comment in result.comments]
    return _OPENING + html.escape("\n".join(lines)).replace("\n", "<br>") + "</p>"


def _with_summary(comment: str, summary: str) -> str:
    """Our paragraph fills an empty comment or replaces our earlier one. A person's text stays."""
    return _OUR_COMMENT.sub(lambda _: summary, comment, count=1) if comment.strip() else summary
