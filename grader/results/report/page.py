"""A student's report: one HTML file that needs no network and no JavaScript."""

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import msgspec

from grader.results.explanation import headline
from grader.results.model import CheckResult, ExerciseResult, Location, Result, Status
from grader.results.report import attention, highlight, summary, wording
from grader.results.report.fixes import best_fixes
from grader.results.report.handed_in import Listings
from grader.results.report.helpers import helpers_of
from grader.results.report.meters import meter
from grader.results.report.summary import Problem, Task
from grader.results.templating import points, render
from grader.text import plain

MOST_REMEMBERED = 256
_MOST_ROWS, _MOST_PROBLEMS = 20, 5
"""A task with more rows than this shows only this many problems, and folds the rest away."""
_passed_markup: dict[object, str] = {}


class Code(NamedTuple):
    where: str
    lines: list[highlight.Line]
    link: str = ""
    """In the staff copy: the id of that line in the whole file."""


class Row(NamedTuple):
    """A check in its task's list."""

    check: CheckResult
    problem: Problem | None = None
    leads: bool = False
    code: Code | None = None


class Section(NamedTuple):
    exercise: ExerciseResult
    status: Status
    tasks: Iterable[tuple[Task, list[Row], bool]]
    """Each with its rows, and whether it starts unfolded. Lazy, as cached markup needs none."""


def render_report(
    result: Result,
    course_root: Path | None,
    *,
    staff: bool = False,
    files: Mapping[str, Path] | None = None,
    files_not_kept: Mapping[str, str] | None = None,
) -> str:
    """Everything in `result` is shown, so pass a student's through `for_student` first.

    The staff copy also shows `files`: the stored copies, by the paths that they were handed in as.
    """
    listings = Listings(result, files or {}, files_not_kept or {}) if staff else None
    checks = [check for exercise in result.exercises for check in exercise.checks]
    unpassed = [check for check in checks if check.status is not Status.PASSED]
    fixes = best_fixes(result) if unpassed else []
    linked = {id(fix.lead) for fix in fixes}
    sections = [_section(exercise, linked, listings) for exercise in result.exercises]
    required = [check for check in checks if not (check.bonus or check.is_skipped)]
    ungraded = [check for check in unpassed if check.status is Status.NOT_GRADED]
    overrides = summary.overrides(result)
    settled = {*overrides, *result.excused_exercises}
    return render(
        "report.html",
        course_root,
        result=result,
        staff=staff,
        sections=sorted(sections, key=lambda section: summary.urgency(section.status)),
        fixes=fixes,
        checks=len(required),
        passed=len(required) - sum([not check.bonus for check in unpassed]),
        mended=list(dict.fromkeys(name for check in checks for name in check.mended)),
        not_graded=len(ungraded),
        why_not_graded=list(dict.fromkeys(check.message for check in ungraded if check.message)),
        earned=sum([check.score or 0 for check in checks]),
        graded_points=sum([check.max_score for check in required if check.score is not None]),
        unmarked=[item for one in result.exercises for item in one.manual if item.score is None],
        points_not_run=sum([exercise.hidden_points_not_run for exercise in result.exercises]),
        overrides=overrides,
        is_settled=all(one.name in settled for one in result.exercises) and bool(settled),
        versions={name: at for one in result.exercises for name, at in one.versions.items()},
        concerns=attention.concerns(result) if staff else [],
        listings=listings,
        status_names=wording.STATUS_NAMES,
        wording=wording,
        once_for_class=functools.partial(_once_for_class, (course_root, staff)),
        anchor=_anchors(result),
        code_at=functools.partial(_code, listings),
        fold=functools.partial(_fold, staff),
        tally=summary.tally,
        meter=meter,
        headline=headline,
        helpers_of=helpers_of,
        exercise_points=functools.partial(_exercise_points, result.score is not None),
    )


def warm_up(course_root: Path | None) -> None:
    """Load the templates once, before forking processes that render."""
    render_report(Result(student="", score=0, max_score=0, exercises=[]), course_root, staff=True)


def _once_for_class(
    kind_of_page: object, part: Task | ExerciseResult, caller: Callable[[], str]
) -> str:
    """Render a part, cached if all of its checks passed, since that looks alike for everyone."""
    if any(check.status is not Status.PASSED or check.measurements for check in part.checks):
        return caller()
    key = kind_of_page, type(part), msgspec.msgpack.encode(part.checks)
    if key not in _passed_markup:
        if len(_passed_markup) >= MOST_REMEMBERED:
            _passed_markup.clear()
        _passed_markup[key] = caller()
    return _passed_markup[key]


def _anchors(result: Result) -> Callable[[CheckResult], str]:
    """What gives a check's HTML id. It goes by identity, since two checks may be equal."""
    places = {
        id(check): (exercise.name, position)
        for exercise in result.exercises
        for position, check in enumerate(exercise.checks)
    }
    return lambda check: summary.check_anchor(*places[id(check)])


def _exercise_points(is_final: bool, exercise: ExerciseResult) -> str:
    only_unmarked = all(check.score is not None for check in exercise.checks)
    if exercise.score is None and exercise.manual and only_unmarked:
        return "not marked" if is_final else "to be marked"
    return points(exercise.score, exercise.max_score)


def _code(
    listings: Listings | None, exercise: ExerciseResult, at: Location | None, raised: bool = True
) -> Code | None:
    if at is None:
        return None
    if (source := exercise.sources.get(at.module)) is None:
        return Code(f"{plain(at.module)}, line {at.line}", [])
    lines = highlight.excerpt(source, at.line, raised=raised)
    return Code(
        plain(source.where(at.line)), lines, listings.mark(source, at.line) if listings else ""
    )


def _section(exercise: ExerciseResult, linked: set[int], listings: Listings | None) -> Section:
    def list_tasks() -> Iterator[tuple[Task, list[Row], bool]]:
        tasks = summary.tasks(exercise)
        causes = {id(c): found for task in tasks for found in task.problems for c in found.checks}
        for task in tasks:
            yield task, _rows(task, causes, listings), _starts_unfolded(task, linked)

    statuses = map(summary.status_of, summary.by_task(exercise).values())
    status = min(statuses, key=summary.urgency, default=Status.PASSED)
    return Section(exercise, status, list_tasks() if exercise.checks else ())


def _starts_unfolded(task: Task, linked: set[int]) -> bool:
    """Whether the task starts unfolded, because there is more to see than its status."""
    return any(
        problem.lead.status is not Status.NOT_STARTED
        or len(problem.tasks) > 1
        or id(problem.lead) in linked
        for problem in task.problems
    ) or any(check.pictures or check.measurements for check in task.checks)


def _rows(task: Task, causes: dict[int, Problem], listings: Listings | None) -> list[Row]:
    """Each problem's checks together, then failures that another task explains, then passes."""
    if not task.problems and not any(id(check) in causes for check in task.checks):
        return list(map(Row, task.checks))
    rows, places = [], set()
    for problem in sorted(task.problems, key=lambda found: summary.urgency(found.lead.status)):
        lead = problem.lead
        worth_showing = summary.urgency(lead.status) == 0 and lead.location not in places
        places.add(lead.location)
        raised = lead.status is Status.ERROR
        code = _code(listings, problem.exercise, lead.location, raised) if worth_showing else None
        rows.append(Row(lead, problem, True, code))
        rows += [Row(check, problem) for check in problem.checks[1:] if check.task == task.name]
    listed = {id(row.check) for row in rows}
    rest = [Row(check, causes.get(id(check))) for check in task.checks if id(check) not in listed]
    return rows + sorted(rest, key=lambda row: row.problem is None)


def _fold(staff: bool, rows: list[Row]) -> tuple[list[Row], list[Row]]:
    """The rows to show, and those to fold away. The staff copy leaves out plain passes."""
    if staff:
        rows = [row for row in rows if row.problem or row.check.measurements or row.check.mended]
    if len(rows) <= _MOST_ROWS:
        return rows, []
    problems = [row.problem for row in rows if row.problem and row.leads]
    shown = {id(problem.lead) for problem in summary.sample(problems, _MOST_PROBLEMS)}
    shown |= {id(problem.lead) for problem in problems if problem.lead.hint}
    shown |= {id(row.check) for row in rows if row.check.pictures or row.check.measurements}
    rest = [row for row in rows if id(row.check) not in shown]
    return ([row for row in rows if id(row.check) in shown], rest) if shown else (rows, [])
