"""What students may see of a result: no hidden input, and less still until staff publish it."""

from msgspec.structs import replace

from grader.results.model import (
    REJECTED,
    CheckResult,
    ExerciseResult,
    Note,
    Result,
    Status,
    summed,
    total,
)

_SAID_AS_IT_IS = (Status.PASSED, Status.NOT_STARTED, Status.NOT_GRADED)
_HIDDEN_MESSAGES = {
    Status.PASSED: "",
    Status.FAILED: "Your code's answer is not right for this hidden input.",
    Status.NOT_STARTED: "Not started yet.",
    Status.ERROR: "Your code stopped with an error on this hidden input.",
    Status.TIMED_OUT: "Your code ran past the time limit on this hidden input.",
    Status.OUT_OF_MEMORY: "Your code ran out of memory on this hidden input.",
    Status.BLOCKED: "Your code tried something that this exercise does not allow.",
    Status.NOT_GRADED: "This check was not graded. It is not a zero: the staff will look at it.",
}


def for_student(result: Result, *, publish_hidden: bool = False) -> Result:
    """The result without what only staff may see. Every student-facing file starts here."""

    def shown(check: CheckResult, exercise: ExerciseResult) -> CheckResult:
        if check.status is Status.PASSED:
            return check
        check = replace(
            check, signature="", unconfirmed="", unconfirmed_credit=1.0, replaced_hint=None
        )
        if publish_hidden or not check.hidden:
            return check
        if result.provisional and check.status is Status.FAILED:
            return replace(check, message="This hidden check did not pass.")
        return replace(check, message=_hidden_message(check, exercise), evidence=None)

    exercises = [
        replace(
            exercise,
            checks=[shown(check, exercise) for check in exercise.checks],
            flags=[],
            files_read=[],
        )
        for exercise in result.exercises
    ]
    return replace(result, exercises=exercises, flags=[], hidden_published=publish_hidden)


def _hidden_message(check: CheckResult, exercise: ExerciseResult) -> str:
    if check.broken_rule:
        return check.broken_rule
    if check.message == REJECTED:
        return REJECTED
    # With no code to run, the message only repeats the note on what was handed in.
    if not exercise.sources and Note(check.message) in exercise.notes:
        return check.message
    noted = {note.location for note in exercise.notes} - {None}
    if check.status is Status.ERROR and check.location in noted:
        return "The code that this check needs could not be loaded. See the note on that line."
    for found in check.measurements if check.status is Status.FAILED else ():
        if found.unit == "fraction" and (goals := [t for t in found.thresholds if found.value < t]):
            return f"Your {found.name} is {found.value:.1%}. More points start at {min(goals):.1%}."
    return _HIDDEN_MESSAGES[check.status]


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
