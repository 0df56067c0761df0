"""The list "Fix these first": one entry for each cause, with the points that it can really win."""

from collections.abc import Hashable, Iterator

from msgspec import Struct

from grader.results.model import CheckResult, ExerciseResult, Result, Status
from grader.results.report import summary
from grader.results.report.summary import Problem

PARTIAL_CREDIT = "task:"
"""Begins the name of a manual item that holds a marker's credit for a task's failing code."""


class Fix(Struct):
    problems: list[Problem]
    """The problems that it solves. The first one supplies the explanation."""
    points: float = 0
    """What the final score would gain, after late penalties and overrides."""
    right_once_mended: list[str] = []
    """Later tasks that call this one, and pass with the reference's version of it."""
    waiting: list[str] = []
    """Later tasks that call this one, and cannot be judged until it is right."""

    @property
    def exercise(self) -> ExerciseResult:
        return self.problems[0].exercise

    @property
    def lead(self) -> CheckResult:
        return self.problems[0].lead

    @property
    def checks(self) -> list[CheckResult]:
        return [check for problem in self.problems for check in problem.checks]

    @property
    def tasks(self) -> list[str]:
        return list(dict.fromkeys(check.task for check in self.checks))

    @property
    def hints(self) -> list[str]:
        """One hint for each mistake that was recognised, and for each general cause."""
        named: dict[str, str] = {}
        for check in sorted(self.checks, key=lambda check: check.mistake is None):
            if check.hint and not check.mend_first:
                named.setdefault(check.mistake or check.cause, check.hint)
            named.update({more.id: more.hint for more in check.more_mistakes})
        return list(dict.fromkeys(named.values()))


def best_fixes(result: Result, limit: int = 3) -> list[Fix]:
    """The top fixes: by the points to be won, and bonus points last."""
    if result.absent:
        return []
    problems = [found for exercise in result.exercises for found in summary.problems(exercise)]
    lost = [found for found in problems if found.lead.status is not Status.NOT_GRADED]
    fixes = _merged([found for found in lost if not found.lead.mend_first])
    for problem in lost:
        roots = _named(problem.lead.mend_first, problem.exercise, fixes)
        for root in roots:
            root.waiting = list(dict.fromkeys([*root.waiting, *problem.tasks]))
        if problem.lead.mend_first and not roots:
            fixes.append(Fix([problem]))
    for exercise in result.exercises:
        for task, checks in summary.by_task(exercise).items():
            if all(check.status is Status.PASSED for check in checks):
                mended = list(dict.fromkeys(name for check in checks for name in check.mended))
                for root in _named(mended, exercise, fixes):
                    root.right_once_mended = list(dict.fromkeys([*root.right_once_mended, task]))
    shares = _shares_kept(result)
    for fix in fixes:
        fix.points = round(sum(_gains(fix, shares)), 6)
    fixes.sort(key=lambda fix: (all(check.bonus for check in fix.checks), -fix.points))
    return [fix for fix in fixes if fix.points > 0][:limit]


def _merged(problems: list[Problem]) -> list[Fix]:
    """Problems are one fix if they share a task, a named mistake, or the line that stops them."""
    fixes: list[Fix] = []
    by_key: dict[Hashable, Fix] = {}
    for problem in problems:
        lead, name = problem.lead, problem.exercise.name
        keys: list[Hashable] = [("task", name, lead.task)]
        if lead.mistake:
            keys.insert(0, ("mistake", name, lead.mistake))
        elif lead.location and lead.status is not Status.FAILED:
            keys.insert(0, (lead.status, lead.location))
        fix = next((by_key[key] for key in keys if key in by_key), None)
        if fix is None:
            fixes.append(fix := Fix([]))
        fix.problems.append(problem)
        for key in keys:
            by_key.setdefault(key, fix)
    for fix in fixes:
        # The link should land where the hint is.
        fix.problems.sort(key=lambda problem: not problem.lead.hint)
    return fixes


def _named(tasks: list[str], caller: ExerciseResult, fixes: list[Fix]) -> list[Fix]:
    """The fixes for these tasks. A task of the caller's own exercise wins over a namesake."""
    found = []
    for task in tasks:
        matching = [
            (problem.exercise is not caller, position)
            for position, fix in enumerate(fixes)
            for problem in fix.problems
            for own in problem.tasks
            if task in (own, f"{problem.exercise.name}.{own}") and not problem.lead.mend_first
        ]
        found += [fixes[position] for _, position in sorted(matching)[:1]]
    return found


def _shares_kept(result: Result) -> dict[str, float]:
    """For each exercise, the fraction of an earned point that counts in the final score."""
    shares = {exercise.name: 1.0 for exercise in result.exercises}
    for change in (one for one in result.adjustments if one.kind != "adjust"):
        for name in shares.keys() & summary.covered_by(change, result):
            shares[name] *= 1 - change.percent_off / 100 if change.kind == "late" else 0
    return shares


def _gains(fix: Fix, shares: dict[str, float]) -> Iterator[float]:
    for exercise in {problem.exercise.name: problem.exercise for problem in fix.problems}.values():
        problems = [problem for problem in fix.problems if problem.exercise is exercise]
        items = {PARTIAL_CREDIT + task for problem in problems for task in problem.tasks}
        given = sum(item.score or 0 for item in exercise.manual if item.name in items)
        yield max(0, sum(problem.points for problem in problems) - given) * shares[exercise.name]
