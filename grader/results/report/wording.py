"""Sentences that the report and the terminal share. Code stands between backticks."""

import json
from collections.abc import Sequence

from grader.results.model import Adjustment, CheckResult, ExerciseResult, Status
from grader.results.report.summary import Problem, status_of, tally
from grader.text import count, number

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


def names(tasks: Sequence[str]) -> str:
    """Join task names for a sentence, as in "`a`, `b` and `c`"."""
    quoted = [f"`{task}`" for task in tasks]
    return " and ".join(filter(None, [", ".join(quoted[:-1]), *quoted[-1:]]))


def is_partial(check: CheckResult) -> bool:
    """Whether the check earned some of its points, but not all."""
    return check.status is Status.FAILED and bool(check.score)


def state_of(checks: Sequence[CheckResult]) -> tuple[str, str]:
    """How these checks went: a status or `partial`, which sets the colour, and a few words."""
    status = status_of(checks)
    unpassed = [check for check in checks if check.status is not Status.PASSED]
    if checks and all(check.is_skipped for check in checks):
        return Status.NOT_STARTED, "skipped"
    if status is Status.PASSED:
        passed = (check for check in checks if check.status is Status.PASSED)
        mended = list(dict.fromkeys(name for check in passed for name in check.mended))
        return status, once_mended(mended) if mended else "passed"
    if all(check.mend_first for check in unpassed):
        return "partial", f"waits for {names(unpassed[0].mend_first)}"
    if all(map(is_partial, unpassed)):
        return "partial", "partly earned"
    if status is Status.NOT_STARTED and len(unpassed) < len(checks):
        return status, "in progress"
    if status is Status.FAILED and all(check.bonus for check in unpassed):
        return Status.NOT_STARTED, "bonus not earned"
    return status, STATUS_NAMES[status].lower()


def about_rest(checks: Sequence[CheckResult]) -> str:
    """The label of the checks that a long list folds away."""
    passed, counted = tally(checks)
    kinds = {"passed": passed, "not passed": counted - passed, "skipped": len(checks) - counted}
    parts = ", ".join(f"{many} {kind}" for kind, many in kinds.items() if many)
    return f"{count(len(checks), 'more check')}: {parts}"


def about_others(problem: Problem) -> str:
    """What became of the checks that the lead stands for."""
    same, folded = len(problem.checks) - len(problem.folded) - 1, len(problem.folded)
    sentences = [f"The same cause holds up {count(same, 'more check')}."] * bool(same)
    if folded:
        sentences.append(f"This task also fails {count(folded, 'other check')}.")
    return " ".join(sentences)


def once_mended(tasks: Sequence[str]) -> str:
    return f"right once {names(tasks)} {'is' if len(tasks) == 1 else 'are'} mended"


def about_earlier_tasks(check: CheckResult) -> str:
    """What a failing check has to do with the broken tasks that it calls."""
    if tasks := check.mend_first:
        own, it = ("fails its", "it") if len(tasks) == 1 else ("fail their", "them")
        return (
            f"This calls {names(tasks)}, which {own} own checks. Mend {it} first: "
            f"`{check.task}` itself may be right."
        )
    if check.mended and check.status is not Status.PASSED:
        return (
            f"We ran this with a right {names(check.mended)} in place of yours, and it still "
            f"fails, so `{check.task}` needs a fix of its own."
        )
    return ""


def about_tiers(check: CheckResult) -> str:
    """What a measured result earns, and what the next tier needs."""
    if check.status is not Status.FAILED or not check.max_score:
        return ""
    earned = f"This earns {number(check.score or 0)} of {count(check.max_score, 'point')}."
    for found in check.measurements:
        tiers = sorted(zip(found.thresholds, found.credits, strict=False))
        ahead = [tier for tier in tiers if tier[1] * check.max_score > (check.score or 0) + 1e-6]
        if len(tiers) > 1 and ahead and found.value <= ahead[0][0]:
            needed, credit = ahead[0]
            worth = number(credit * check.max_score)
            return f"{earned} The next tier needs {needed * 100:.4g}%, and earns {worth}."
    return earned if is_partial(check) else ""


def replay_line(exercise: ExerciseResult, check: CheckResult) -> str:
    """The call that runs a failing public check again, with the same inputs."""
    never_ran = (Status.PASSED, Status.NOT_STARTED, Status.NOT_GRADED)
    if check.hidden or check.ordinary or check.status in never_ran:
        return ""
    arguments = (exercise.name, check.id.removeprefix("public::"))
    return f"grader.replay({', '.join(json.dumps(text, ensure_ascii=False) for text in arguments)})"


def adjustment_line(change: Adjustment) -> str:
    if change.kind != "adjust":
        return change.reason
    amount = f"{'-' if change.points < 0 else '+'}{count(abs(change.points), 'point')}"
    if scope := change.exercise or change.assignment:
        amount += f" on {scope}"
    before, after = change.before, change.after
    if before is not None and after is not None and after - before > change.points + 1e-4:
        amount += f" (only {number(before - after)} could be taken off)"
    return f"{amount}: {change.reason}"
