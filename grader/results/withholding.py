"""What students see of a result until staff publish it."""

from msgspec.structs import replace

from grader.results.model import CheckResult, ExerciseResult, Result, Status, summed, total

_SAID_AS_IT_IS = (Status.PASSED, Status.NOT_STARTED, Status.NOT_GRADED)


def before_publishing(final: Result, feedback: str) -> Result:
    """The result under an assignment's `feedback`. No number in it depends on what is withheld."""
    exercises = [_exercise(one, feedback) for one in final.exercises]
    return replace(checks_only(replace(final, exercises=exercises)), provisional=True)


def checks_only(final: Result) -> Result:
    """The result with its late penalty, but without marks by hand, overrides and comments."""
    exercises = [replace(one.with_checks(one.checks), manual=[]) for one in final.exercises]
    scores = {one.name: one.score for one in exercises}
    penalties = []
    for late in (change for change in final.adjustments if change.kind == "late"):
        before = total(scores.values())
        for name in late.covers:
            if (score := scores[name]) is not None:
                scores[name] = score * (100 - late.percent_off) / 100
        penalties.append(replace(late, before=before, after=total(scores.values())))
    return replace(
        final,
        exercises=exercises,
        score=total(scores.values()),
        max_score=summed("", "", exercises).max_score,
        adjustments=penalties,
        comments=[],
    )


def _exercise(exercise: ExerciseResult, feedback: str) -> ExerciseResult:
    if feedback == "scores":
        return exercise.with_checks([_bare(c) if c.hidden else c for c in exercise.checks])
    public = exercise.with_checks([check for check in exercise.checks if not check.hidden])
    hidden = sum(check.max_score for check in exercise.checks if check.hidden and not check.bonus)
    return replace(public, hidden_points_not_run=round(hidden, 6))


def _bare(check: CheckResult) -> CheckResult:
    """Only whether the check passed, and its points."""
    return CheckResult(
        id=check.id,
        title=check.title,
        task=check.task,
        hidden=True,
        status=check.status if check.status in _SAID_AS_IT_IS else Status.FAILED,
        score=check.score,
        max_score=check.max_score,
        bonus=check.bonus,
        ordinary=check.ordinary,
    )
