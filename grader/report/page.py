"""A student's report: one HTML file that needs no network and no JavaScript."""

import functools
import math
import re
import traceback
from html import escape
from pathlib import Path
from typing import NamedTuple

import jinja2
from markupsafe import Markup

from grader.errors import GraderError
from grader.report import highlight, summary
from grader.report.summary import Problem, Task
from grader.results.model import CheckResult, ExerciseResult, Location, Measurement, Result, Status
from grader.templating import environment
from grader.text import number, one_line, plain

STATUS_NAMES = {
    Status.PASSED: "Passed",
    Status.FAILED: "Failed",
    Status.NOT_STARTED: "Not started",
    Status.ERROR: "Error",
    Status.TIMED_OUT: "Too slow",
    Status.OUT_OF_MEMORY: "Out of memory",
    Status.BLOCKED: "Not allowed",
    Status.NOT_GRADED: "Not graded",
}
_CODE = re.compile(r"`([^`\n]+)`")


class Row(NamedTuple):
    """A check in its task's list."""

    check: CheckResult
    problem: Problem | None = None
    leads: bool = False
    code: "Code | None" = None


class Code(NamedTuple):
    where: str
    lines: list[highlight.Line]


class Section(NamedTuple):
    exercise: ExerciseResult
    status: Status
    tasks: list[tuple[Task, list[Row], bool]]
    """Each with its rows, and whether it starts unfolded."""


class Meter(NamedTuple):
    """A measurement as a bar. Positions are per cent of its length."""

    value: str
    goal: str
    tone: str
    position: float
    marks: list[float]


def render_report(result: Result, course_root: Path | None, *, staff: bool = False) -> str:
    """Everything in `result` is shown, so pass a student's through `for_student` first."""
    sections = [_section(exercise) for exercise in result.exercises]
    checks = [check for exercise in result.exercises for check in exercise.checks]
    anchors = {id(check): f"check-{n}" for n, check in enumerate(checks, 1)}
    try:
        return (
            environment(course_root)
            .get_template("report.html")
            .render(
                result=result,
                staff=staff,
                sections=sorted(sections, key=lambda section: summary.urgency(section.status)),
                fixes=summary.best_fixes(result),
                checks=len(checks),
                passed=sum([check.status is Status.PASSED for check in checks]),
                not_graded=sum([check.status is Status.NOT_GRADED for check in checks]),
                earned=sum([check.score or 0 for check in checks]),
                points_not_run=sum([item.hidden_points_not_run for item in result.exercises]),
                status_names=STATUS_NAMES,
                anchor=lambda check: anchors[id(check)],
                code_at=code_at,
                meter=meter,
                percent=percent,
                points=points,
                prose=prose,
            )
        )
    except Exception as error:
        _blame_template(error)
        raise


def warm_up(course_root: Path | None) -> None:
    """Pay once for the templates and the lexer, before forking processes that render."""
    render_report(Result(student="", score=0, max_score=0, exercises=[]), course_root)
    highlight.highlighted("")


@functools.lru_cache(maxsize=1024)
def prose(text: str) -> Markup:
    """Text as HTML, with what stands between backticks as code."""
    return Markup(_CODE.sub(r"<code>\1</code>", escape(plain(text))))


@functools.lru_cache(maxsize=1024)
def points(score: float | None, most: float) -> Markup:
    """`1.5 / 2`. A score that is missing is never shown as zero."""
    return Markup("not graded" if score is None else f"{number(score)} / {number(most)}")


def percent(part: float | None, whole: float) -> int:
    """Rounded down, so that only full marks read as 100."""
    return math.floor(min(max(part / whole, 0), 1) * 100 + 1e-9) if part and whole else 0


def code_at(
    exercise: ExerciseResult, location: Location | None, raised: bool = True
) -> Code | None:
    if location is None:
        return None
    if (source := exercise.sources.get(location.module)) is None:
        return Code(f"{plain(location.module)}, line {location.line}", [])
    lines = highlight.excerpt(source, location.line, raised=raised)
    return Code(plain(source.where(location.line)), lines)


def meter(measurement: Measurement) -> Meter:
    value, thresholds = measurement.value, sorted(measurement.thresholds)
    if measurement.unit == "seconds":
        met = [value <= limit for limit in thresholds]
        length = max(value, 1.15 * max(thresholds, default=0)) or 1
        form, goal = _seconds, "limit"
    else:
        met = [value >= least for least in thresholds]
        length = 1
        form, goal = _per_cent, "needs" if len(thresholds) == 1 else "tiers at"
    # A near miss must not be rounded until it looks like the threshold.
    missed = [limit for limit, ok in zip(thresholds, met, strict=True) if not ok]
    apart = (n for n in range(3, 9) if all(form(value, n) != form(limit, n) for limit in missed))
    return Meter(
        form(value, next(apart, 9)),
        f"{goal} {', '.join(form(limit, 3) for limit in thresholds)}" if thresholds else "",
        "good" if all(met) else "warn" if any(met) else "bad",
        round(100 * min(1, max(0, value / length)), 1),
        [round(100 * min(1, limit / length), 1) for limit in thresholds],
    )


def _seconds(value: float, digits: int) -> str:
    return f"{value * 1000:.{digits}g} ms" if value < 0.9995 else f"{value:.{digits}g} s"


def _per_cent(value: float, digits: int) -> str:
    return f"{value * 100:.{digits}g}%"


def _section(exercise: ExerciseResult) -> Section:
    tasks = summary.tasks(exercise)
    causes = {id(c): found for task in tasks for found in task.problems for c in found.checks}
    listed = [(task, _rows(task, causes), _has_news(task)) for task in tasks]
    return Section(exercise, tasks[0].status if tasks else Status.PASSED, listed)


def _has_news(task: Task) -> bool:
    """Whether there is more to see than the task's status says."""
    return any(
        problem.lead.status is not Status.NOT_STARTED or len(problem.tasks) > 1
        for problem in task.problems
    ) or any(check.pictures or check.measurements for check in task.checks)


def _rows(task: Task, causes: dict[int, Problem]) -> list[Row]:
    """Each problem's checks together, then failures that another task explains, then passes."""
    if task.status is Status.PASSED:
        return [Row(check) for check in task.checks]
    rows, places = [], set()
    for problem in sorted(task.problems, key=lambda found: summary.urgency(found.lead.status)):
        lead = problem.lead
        worth_showing = summary.urgency(lead.status) == 0 and lead.location not in places
        places.add(lead.location)
        raised = lead.status is Status.ERROR
        code = code_at(problem.exercise, lead.location, raised) if worth_showing else None
        rows.append(Row(lead, problem, True, code))
        rows += [Row(check, problem) for check in problem.checks[1:] if check.task == task.name]
    listed = {id(row.check) for row in rows}
    rest = [Row(check, causes.get(id(check))) for check in task.checks if id(check) not in listed]
    return rows + sorted(rest, key=lambda row: row.problem is None)


def _blame_template(error: Exception) -> None:
    """Name the file and line, if it was a template that failed and not our own code."""
    # Jinja rewrites tracebacks so that their frames name the templates.
    frames = traceback.extract_tb(error.__traceback__)
    templates = [frame for frame in frames if frame.filename.endswith((".html", ".css"))]
    if templates and (templates[-1] is frames[-1] or isinstance(error, jinja2.TemplateError)):
        place = f"{templates[-1].filename}, line {templates[-1].lineno}"
        cause = one_line(str(error)).rstrip(".")
        raise GraderError(f"{place}: {cause}. Fix or remove that template.") from error
    if isinstance(error, UnicodeDecodeError):
        raise GraderError("A file in templates/ is not UTF-8. Save it as UTF-8.") from error
