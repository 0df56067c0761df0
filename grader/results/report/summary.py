"""What to tell a student first: failures grouped by cause, and tasks in order.

The report and the terminal share this, so that they tell one story.
"""

import math
from collections import Counter
from collections.abc import Hashable, Sequence

from msgspec import Struct

from grader.results.model import Adjustment, CheckResult, ExerciseResult, Result, Status, total


class Problem(Struct, frozen=True):
    """Checks that did not pass for one cause, and the task's failures that nothing explains."""

    exercise: ExerciseResult
    checks: list[CheckResult]
    """In `lead_order`, and then those that are `folded`."""
    folded: list[CheckResult] = []
    """Those of `checks` that have no hint, and are not known to share the lead's cause."""

    @property
    def lead(self) -> CheckResult:
        """The check that stands for them all."""
        return self.checks[0]

    @property
    def points(self) -> float:
        """What these checks lost. A check that was not graded has lost nothing."""
        lost = (check.max_score - check.score for check in self.checks if check.score is not None)
        return round(sum(lost), 6)

    @property
    def tasks(self) -> list[str]:
        return list(dict.fromkeys(check.task for check in self.checks))


class Task(Struct, frozen=True):
    name: str
    checks: list[CheckResult]
    problems: list[Problem]
    """The problems whose lead check is in this task. Its other failures are under another task."""
    status: Status
    score: float | None
    max_score: float


def problems(exercise: ExerciseResult) -> list[Problem]:
    """The failures, grouped by cause. Each task's first problem takes in its unexplained ones."""
    order = {task: at for at, task in enumerate(by_task(exercise))}
    found = sorted(_by_cause(exercise), key=lambda one: (one.lead.hidden, order[one.lead.task]))
    kept: list[Problem] = []
    leading: dict[str, Problem] = {}
    for problem in found:
        lead = problem.lead
        is_own = urgency(lead.status) == 0 and not lead.mend_first
        first = leading.setdefault(lead.task, problem) if is_own else problem
        if first is problem or lead.hint or lead.broken_rule or len(problem.tasks) > 1:
            kept.append(problem)
        else:
            first.checks.extend(problem.checks)
            first.folded.extend(problem.checks)
    return kept


def lead_order(check: CheckResult) -> tuple[bool, bool, bool, float]:
    """A sort key: public checks, which can show their input, then hints, then small inputs."""
    shown, size = check.evidence, math.inf
    if shown and (shown.call or shown.inputs):
        size = len(shown.call) + sum(len(value) for _, value in shown.inputs)
    return check.hidden, check.bonus, not check.hint, size


def _by_cause(exercise: ExerciseResult) -> list[Problem]:
    """Group by an earlier task, a mistake, a general cause, or a status, message and location."""
    unpassed = [check for check in exercise.checks if check.status is not Status.PASSED]
    by_cause: dict[Hashable, Problem] = {}
    by_place: dict[Hashable, Problem] = {}
    for check in sorted(unpassed, key=lead_order):
        place = (check.status, check.location)
        problem = None
        if _is_withheld(check) and check.status is not Status.FAILED and not check.mend_first:
            # Its message is withheld, so group it with a public check that stopped the same way.
            problem = by_place.get((check.task, place)) or by_place.get(place)
        if problem is None:
            problem = by_cause.setdefault(_cause(check), Problem(exercise, []))
        problem.checks.append(check)
        if not check.hidden:
            by_place.setdefault((check.task, place), problem)
            if check.location is not None:
                by_place.setdefault(place, problem)
    return list(by_cause.values())


def sample(found: Sequence[Problem], most: int) -> list[Problem]:
    """The problems to show, in order. Of too many, each task and each test gets its turn.

    One bug can fail hundreds of a test's cases, each with its own message. Two of them are enough.
    """
    if len(found) <= most:
        return list(found)
    seen, turns = Counter[Hashable](), []
    for position, problem in enumerate(found):
        task = problem.exercise.name, problem.lead.task
        test = *task, problem.lead.id.partition("[")[0]
        if seen[test] < 2:
            turns.append((seen[test], seen[task], position))
            seen.update([task, test])
    return [found[at] for at in sorted(position for _, _, position in sorted(turns)[:most])]


def tally(checks: Sequence[CheckResult]) -> tuple[int, int]:
    """How many passed, and of how many. A skipped test is in neither number."""
    counted = [check for check in checks if not check.is_skipped]
    return sum([check.status is Status.PASSED for check in counted]), len(counted)


def by_task(exercise: ExerciseResult) -> dict[str, list[CheckResult]]:
    found: dict[str, list[CheckResult]] = {}
    for check in exercise.checks:
        found.setdefault(check.task, []).append(check)
    return found


def tasks(exercise: ExerciseResult) -> list[Task]:
    """Failures first, then tasks not graded, not started and passed; else in teaching order."""
    found = problems(exercise)
    listed = [
        Task(
            name,
            checks,
            [problem for problem in found if problem.lead.task == name],
            status_of(checks),
            total([check.score for check in checks]),
            sum([check.max_score for check in checks if not check.bonus]),
        )
        for name, checks in by_task(exercise).items()
    ]
    return sorted(listed, key=lambda task: urgency(task.status))


def status_of(checks: Sequence[CheckResult]) -> Status:
    """The status of the first of the most urgent checks. A missed bonus is no failure."""
    required = [check for check in checks if not check.bonus] or checks
    return min([check.status for check in required], key=urgency, default=Status.PASSED)


def check_anchor(exercise: str, position: int) -> str:
    """A check's HTML id. It is the same in every report, so that the dashboard can link to it."""
    return f"check-{exercise}-{position + 1}"


def covered_by(change: Adjustment, result: Result) -> list[str]:
    """The exercises that a late penalty or an override applies to."""
    if change.exercise:
        return [change.exercise]
    return list(change.covers) or [exercise.name for exercise in result.exercises]


def overrides(result: Result) -> dict[str, Adjustment]:
    """By exercise: the last override that covers it, so that its checks no longer count."""
    changes = (change for change in result.adjustments if change.kind == "override")
    return {name: change for change in changes for name in covered_by(change, result)}


_URGENCY = {Status.NOT_GRADED: 1, Status.NOT_STARTED: 2, Status.PASSED: 3}


def urgency(status: Status) -> int:
    """A sort key: 0 for every kind of failure, and highest for a pass."""
    return _URGENCY.get(status, 0)


def _is_withheld(check: CheckResult) -> bool:
    return check.hidden and check.evidence is None and not (check.mistake or check.hint)


def _cause(check: CheckResult) -> Hashable:
    if check.mend_first:
        return frozenset(check.mend_first)
    if check.mistake is not None:
        return check.task, check.mistake
    if check.cause:
        return check.cause, check.location or check.task
    # An empty message, or a hidden check's generic one, does not show that tasks share a cause.
    says_nothing = not check.message or (_is_withheld(check) and urgency(check.status) == 0)
    unplaced = says_nothing and check.location is None
    return check.status, check.message, check.task if unplaced else check.location
