"""The gradebook as a sheet, and as a page that shows how each total came about."""

import os
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote

from grader.classroom.sheets import save_sheet
from grader.classroom.term.gradebook import Gradebook, Subtotal, TermCell, TermRow
from grader.files import whole_file
from grader.results.report.dashboard import plain_letters, searchable
from grader.results.templating import environment, signed
from grader.text import count, for_cell, number


def write_sheet(book: Gradebook, path: Path) -> None:
    names = [one.name for one in book.assignments]
    names += [f"{one.name} subtotal" for one in book.categories]
    rows = [["student", *map(for_cell, names), "total"]]
    for row in book.rows:
        cells = ["excused" if cell.score.excused else _percent(cell.percent) for cell in row.cells]
        cells += ["excused" if part.excused else _percent(part.percent) for part in row.subtotals]
        rows.append([for_cell(row.student), *cells, _percent(row.total)])
    save_sheet(path, rows)


def write_page(book: Gradebook, path: Path) -> None:
    @lru_cache
    def address_of(folder: Path) -> str:
        return quote(Path(os.path.relpath(folder, path.parent)).as_posix(), errors="replace")

    def link(report: Path) -> str:
        return f"{address_of(report.parent)}/{quote(report.name, errors='replace')}"

    page = environment(book.course.root).get_template("term.html")
    parts = page.generate(
        book=book,
        link=link,
        steps=steps,
        remarks=remarks,
        formula=formula,
        subtotal_formula=subtotal_formula,
        searchable=searchable,
        plain_letters=plain_letters(),
    )
    with whole_file(path, private=True) as file:
        file.writelines(part.encode("utf-8", "replace") for part in parts)


def remarks(cell: TermCell) -> list[str]:
    """Short labels that explain a cell's percentage, such as "late" or "dropped"."""
    score = cell.score
    if score.excused:
        return ["excused"]
    applies = {
        score.problem: score.points is None,
        "missing": score.absent and score.points == 0,
        "override": score.overridden,
        "adjusted": score.added,
        "late": cell.percent_off,
        count(cell.slip_days, "slip day"): cell.slip_days,
        "dropped": cell.dropped,
    }
    return [remark for remark, holds in applies.items() if holds]


def steps(cell: TermCell) -> str:
    """Explain in words how the points became the percentage."""
    score = cell.score
    if score.excused:
        return "excused"
    if score.points is None or cell.percent is None:
        return score.problem
    said = [f"{number(score.points)} of {number(score.max_points)} points"]
    if score.absent and not score.points:
        said = ["nothing handed in"]
    said += ["after an override"] * score.overridden
    if score.days_late:
        said.append(f"{count(score.days_late, 'day')} late")
        said += [f"{count(cell.slip_days, 'slip day')} used"] * bool(cell.slip_days)
        said.append(f"{number(cell.percent_off)}% off")
    said += [f"{signed(points)} from the staff" for points in score.added]
    return f"{', '.join(said)}: {number(cell.percent)}%{', dropped' * cell.dropped}"


def formula(row: TermRow) -> str:
    counted = [cell for cell in row.cells if cell.counts]
    if row.total is None:
        return "No total until all is graded." if counted else "No work counts, so no total."
    parts = [(one.category.weight, one.percent) for one in row.subtotals if one.percent is not None]
    return _mean(parts or [(cell.weight, cell.percent) for cell in counted], row.total)


def subtotal_formula(part: Subtotal) -> str:
    if part.percent is None:
        return "excused" if part.excused else "waits for a grade"
    return _mean([(cell.weight, cell.percent) for cell in part.cells if cell.counts], part.percent)


def _mean(parts: Sequence[tuple[float, float | None]], mean: float) -> str:
    terms = " + ".join(f"{weight:g} × {_percent(percent)}" for weight, percent in parts)
    return f"({terms}) / {sum(weight for weight, _ in parts):g} = {number(mean)}%"


def _percent(value: float | None) -> str:
    return "" if value is None else number(value)
