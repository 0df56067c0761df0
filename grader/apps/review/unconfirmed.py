"""The class's passes that could not be confirmed from outside, and saving decisions on them."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from grader.apps.review.editing import Outdated
from grader.apps.review.index import Submission
from grader.apps.review.session import Session
from grader.apps.review.sheet_changes import change_sheet, row_version
from grader.classroom.policy.reading import DECISIONS
from grader.classroom.policy.unconfirmed import Rulings, code_version, name_in_sheet
from grader.classroom.sheets import Row
from grader.errors import GraderError
from grader.results.model import CheckResult, ExerciseResult

UNDO = "undo"


@dataclass(frozen=True)
class UnconfirmedPass:
    submission: Submission
    exercise: ExerciseResult
    check: CheckResult
    code: str
    rows: Sequence[Row]
    """All that the sheet has about it, including rows for earlier code."""
    decisions: set[str]
    """What the rows for this code say."""

    @property
    def decision(self) -> str:
        """`accept`, `reject`, or "" while it waits."""
        return min(self.decisions) if len(self.decisions) == 1 else ""

    @property
    def cells(self) -> dict[str, str]:
        """Its row in the sheet, before a decision is filled in."""
        about = {"student": self.submission.id, "exercise": self.exercise.name}
        return about | {"test": name_in_sheet(self.check), "decision": "", "code": self.code}

    @cached_property
    def key(self) -> str:
        """Names it to the page. It changes with the code, so nobody decides on unseen code."""
        return hashlib.sha256(ascii(self.cells).encode()).hexdigest()[:12]

    @property
    def versions(self) -> str:
        return " ".join(map(row_version, self.rows))


def unconfirmed_passes(review: Session) -> list[UnconfirmedPass]:
    """Those that wait and those that are settled, in the exercises that the results cover."""
    found = []
    concerned = [one for one in review.handed_in() if one.unconfirmed and one.recipients]
    for name in review.exercises:
        for submission in concerned:
            for exercise in (one for one in submission.unconfirmed if one.name == name):
                rulings = Rulings(submission.recipients[0], exercise, dict(submission.basis))
                code = code_version(exercise)
                for check in exercise.checks:
                    rows, said = [one.row for one in rulings.rows(check)], rulings.decisions(check)
                    found.append(UnconfirmedPass(submission, exercise, check, code, rows, said))
    return found


def decide(
    review: Session, keys: Collection[str], decision: str, seen: Collection[str]
) -> list[UnconfirmedPass]:
    """Accept, reject or reopen the passes with these keys, all or none. Returns those changed."""
    if decision not in (*DECISIONS, UNDO):
        raise GraderError("That choice is not open. Reload the page.")
    passes = {one.key: one for one in unconfirmed_passes(review)}
    if not passes.keys() >= set(keys):
        raise Outdated("Meanwhile some of this was graded again, as the page now shows.")
    changed = [passes[key] for key in dict.fromkeys(keys) if passes[key].decision != decision]
    changes = [
        (one.rows, None if decision == UNDO else one.cells | {"decision": decision})
        for one in changed
    ]
    change_sheet(review, "unconfirmed", changes, seen)
    return [one for one in changed if one.rows or decision != UNDO]
