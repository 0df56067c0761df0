"""The "Needs a person" list: one entry for each student and cause, worded for staff."""

import re

from msgspec import Struct

from grader.results.model import ExerciseResult, Result, Status
from grader.results.report.summary import overrides
from grader.text import one_line

_NEXT_STEPS = {
    "files": "Choose the file that counts in `grader review`. If none will do, ask the student "
    "for a new copy, and grade that.",
    "not_graded": "No point was taken. Fix the cause and grade again, or set an override.",
    "look": "Read the code, then set an override: the same score to confirm it, or another.",
    "unconfirmed": "No point was taken. Accept or reject them in `grader review`, under "
    "“Unconfirmed passes”.",
    "policy": "Correct the policy sheets, and grade again.",
}
_UNCONFIRMED = "Some tests pass, but that could not be confirmed from outside."
_UNCONFIRMED_FLAG = re.compile(r"\d+ checks? could not be confirmed\.")
_LAST_SENTENCE = re.compile(r"(.*[.!?]) ([A-Z].*)")


class Concern(Struct, frozen=True, array_like=True, gc=False):
    student: str
    kind: str
    """`files` (unreadable or rivals), `not_graded`, `unconfirmed`, `look` (a doubt) or `policy`."""
    exercises: tuple[str, ...]
    """Empty if it is about the whole result."""
    cause: str
    next_step: str

    @property
    def text(self) -> str:
        where = f"{', '.join(self.exercises)}: " if self.exercises else ""
        return f"{where}{self.cause} {self.next_step}"


def concerns(final: Result) -> list[Concern]:
    """What needs a person in `final`, the result after policy and before `for_student`."""
    if final.is_excused:
        return []
    found = [_about_policy(final.student, flag) for flag in dict.fromkeys(final.flags)]
    # An override is a person's decision. Policy flags it again if the score under it moves.
    settled = {*overrides(final), *final.excused_exercises}
    causes: dict[tuple[str, str], list[str]] = {}
    for exercise in final.exercises:
        for kind, cause in _causes(exercise) if exercise.name not in settled else ():
            # An exercise that imports an unreadable one repeats that one's reason.
            repeated = (known for known in causes if cause.endswith(known[1]))
            causes.setdefault(next(repeated, (kind, cause)), []).append(exercise.name)
    return found + [
        Concern(final.student, kind, tuple(dict.fromkeys(names)), cause, _NEXT_STEPS[kind])
        for (kind, cause), names in causes.items()
    ]


def _about_policy(student: str, flag: str) -> Concern:
    """Make a concern of a policy flag, whose last sentence is the next step."""
    text = one_line(flag, 1000)
    split = _LAST_SENTENCE.fullmatch(text)
    cause, step = split.groups() if split else (text, _NEXT_STEPS["policy"])
    return Concern(student, "policy", (), cause, step)


def _causes(exercise: ExerciseResult) -> list[tuple[str, str]]:
    unscored = [check for check in exercise.checks if check.status is Status.NOT_GRADED]
    ungraded = [check.message for check in unscored if not check.is_unconfirmed]
    # The checks say which passes still wait. The flag from grading also counts those now settled.
    waiting = [("unconfirmed", _UNCONFIRMED)] * any(check.is_unconfirmed for check in unscored)
    flags = [flag for flag in exercise.flags if not _UNCONFIRMED_FLAG.match(flag)]
    reasons = flags or [f"Not graded. {message}" for message in ungraded[:1]]
    if not ungraded:
        kind = "look"
    elif not exercise.sources and ungraded[0] in exercise.flags:
        kind = "files"
    else:
        kind = "not_graded"
    # A flag that asks staff to confirm a verdict is a `look`, even if a check was not graded.
    return waiting + [
        ("look" if "Confirm that" in reason else kind, one_line(reason, 1000))
        for reason in reasons
        if reason.strip()
    ]


def is_in_doubt(final: Result) -> bool:
    """Whether it has a score that staff have been asked to look at, and have not."""
    return final.score is not None and any(one.kind == "look" for one in concerns(final))
