"""A result as the results.json of a PrairieLearn external grader."""

from typing import Any

from grader.platforms.common.check_text import LONGEST, check_name, check_text, remarks
from grader.results.model import Result, Status, for_student
from grader.text import plain

# The file may have 1 MiB, and a character takes up to four bytes.
_CHARACTERS_FOR_CHECKS = 150_000
_NOT_GRADED = (
    "This was not graded in full. It is not a zero and costs no attempt. "
    "Submit again, or tell the course staff if this stays."
)
_NO_FILES = "No exercise was found in your files. This costs no attempt."


def results_json(result: Result) -> dict[str, Any]:
    shown = for_student(result)
    checks = [(exercise, check) for exercise in shown.exercises for check in exercise.checks]
    is_empty = not any(exercise.sources for exercise in shown.exercises) and all(
        check.status is Status.NOT_STARTED for _, check in checks
    )
    outcome: dict[str, Any]
    if shown.score is None or is_empty:
        reason = _NOT_GRADED if shown.score is None else _NO_FILES
        outcome = {"gradable": False, "format_errors": [reason]}
        # An attempt that costs nothing must not tell how hidden checks went.
        checks = [(exercise, check) for exercise, check in checks if not check.hidden]
    else:
        # PrairieLearn refuses a score above 1, so a bonus can only make up for lost points.
        outcome = {"gradable": True, "score": min(1, shown.score / (shown.max_score or 1))}
    limit = min(LONGEST, _CHARACTERS_FOR_CHECKS // max(1, len(checks)))
    # One test without points would hide the points of all, so these go in the message.
    ungraded = [
        f"Not graded: {check_name(exercise, check)}"
        for exercise, check in checks
        if check.score is None
    ]
    tests = [
        {
            "name": check_name(exercise, check),
            "points": check.score,
            "max_points": 0 if check.bonus else check.max_score,
            "message": check_text(exercise, check, limit),
        }
        for exercise, check in checks
        if check.score is not None
    ]
    message = plain("\n".join([*remarks(shown), *ungraded]), 20_000)
    return outcome | {"message": message, "tests": tests}
