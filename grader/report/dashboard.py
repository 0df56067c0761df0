"""The pages about a whole class: `index.html` and `grades.csv`."""

import functools
import statistics
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from urllib.parse import quote

from markupsafe import Markup

from grader.course.model import Course
from grader.files import write_whole
from grader.report import class_statistics
from grader.report.gradebook import gradebook, remarks
from grader.report.overview import Overview, overview
from grader.report.page import prose
from grader.results.folder import ResultsFolder
from grader.results.model import CheckResult
from grader.templating import environment
from grader.text import number, one_line

__all__ = ["Overview", "overview", "write_class_pages"]


def write_class_pages(
    folder: ResultsFolder,
    course: Course,
    overviews: Sequence[Overview],
    checks: Mapping[str, Sequence[CheckResult]],
    notes: Sequence[str],
    absent: Collection[str],
) -> None:
    absent = frozenset(absent)
    everyone = sorted(overviews, key=lambda one: one.student)
    present = [one for one in everyone if one.student not in absent]
    graded = {name for names in {one.exercises for one in everyone} for name in names}
    exercises = [name for name in course.exercises if name in graded]
    exercises += sorted(graded.difference(exercises))
    write_whole(folder.root / "grades.csv", gradebook(everyone, exercises, absent))

    shares = class_statistics.shares(present)
    rates = class_statistics.pass_rates(present, exercises, checks)
    mistakes = class_statistics.common_mistakes(present)
    made_by: dict[str, str] = defaultdict(str)
    for index, (_, students) in enumerate(mistakes):
        for one in students:
            made_by[one.student] += f" m{index}"
    points = {name: sum(check.max_score for check in found) for name, found in checks.items()}
    page = environment(course.root).get_template("dashboard.html")
    content = page.render(
        title=course.title,
        titles={name: exercise.title for name, exercise in course.exercises.items()},
        exercises=exercises,
        everyone=everyone,
        present=present,
        absent=[one for one in everyone if one.student in absent],
        notes=notes,
        attention=class_statistics.needing_a_person(everyone),
        scored=len(shares),
        mean=statistics.fmean(shares) if shares else None,
        median=statistics.median(shares) if shares else None,
        full_marks=sum(share >= 1 for share in shares),
        histogram=class_statistics.histogram(shares),
        rates=rates,
        suspects=[rate for exercise in rates for rate in exercise.checks if rate.suspect],
        mistakes=mistakes,
        made_by=made_by,
        leaderboards=class_statistics.leaderboards(present),
        named=any(one.name or one.email for one in everyone),
        stand_in_data=any(one.stand_in_data for one in present),
        unconfined=sum(not one.sandboxed for one in present),
        link=_link,
        prose=prose,
        remarks=functools.partial(remarks, absent=absent),
        score_cells=_ScoreCells(exercises, points),
    )
    write_whole(folder.root / "index.html", content)


def _link(one: Overview, name: str = "") -> Markup:
    student = quote(one.student, safe="", errors="surrogateescape")
    address = (
        f"staff/reports/{student}.html" if one.staff_report else f"students/{student}/report.html"
    )
    text = f"{one.student} ({name})" if name else one.student
    return Markup('<a href="%s">%s</a>') % (address, one_line(text))


class _ScoreCells:
    """A student's cells in the table. They are most of the page, and few of them differ."""

    def __init__(self, exercises: Sequence[str], points: Mapping[str, float]) -> None:
        self._columns = [(name, points.get(name)) for name in exercises]

    def __call__(self, one: Overview) -> Markup:
        scores = dict(zip(one.exercises, one.scores, strict=True))
        cells = [_cell(scores.get(name), points) for name, points in self._columns]
        return Markup("".join([_cell(one.score, one.max_score), *cells]))


@functools.lru_cache(maxsize=4096)
def _cell(score: float | None, points: float | None) -> str:
    if score is None:
        return "<td>–</td>"
    if not points or score >= points:
        return f"<td>{number(score)}</td>"
    return f'<td class="{"low" if score < points / 2 else "part"}">{number(score)}</td>'
