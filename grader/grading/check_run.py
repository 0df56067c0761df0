"""The outcome of one check on one program, and comparing its replies with recorded ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from grader.checks.compare import is_close
from grader.checks.proxies.log import Log
from grader.grading.recording import Answer
from grader.grading.runner.check import Check
from grader.grading.runner.verdict import Verdict
from grader.results.model import Status
from grader.sandbox.protocol import Place
from grader.sandbox.suites.records import Outcome
from grader.sandbox.trusted import replies
from grader.sandbox.trusted.replies import Reply
from grader.sandbox.values.codec import Reference
from grader.sandbox.values.handles import Handle
from grader.sandbox.values.message import Message


@dataclass(eq=False)
class CheckRun:
    check: Check
    log: Log
    verdict: Verdict
    broken_rule: Place | None = None
    replaced_tasks: Sequence[str] = ()
    """The broken earlier tasks that the reference answered in this run."""
    blocked_by: Sequence[str] = ()
    """The broken earlier tasks that may explain its failure, but could not be replaced."""
    unconfirmed: str = ""
    """For staff: why a pass could not be confirmed, so that it waits for a person."""
    unconfirmed_credit: float = 1.0
    outcome: Outcome | None = None
    """For an ordinary test: what the worker said of it."""

    def wait_for_a_person(self, from_outside: str) -> Verdict:
        self.unconfirmed = f"It passes beside the student's code. From outside: {from_outside}"
        self.unconfirmed_credit = self.verdict.credit or 1.0
        message = "A second run could not confirm that this passes. The staff will look at it."
        return Verdict(Status.NOT_GRADED, message)

    @property
    def task(self) -> str:
        return self.check.task or self.log.task

    @property
    def loses_points(self) -> bool:
        return self.verdict.status not in (Status.PASSED, Status.NOT_GRADED)

    @cached_property
    def replies(self) -> list[Reply]:
        """The replies, decoded afresh, since the check may have changed their values in place."""
        arrived = (call.reply for call in self.log.calls)
        return [fresh_reply(reply.message) if reply.message else reply for reply in arrived]


def fresh_reply(message: Message) -> Reply:
    """Decode a reply, ignoring the names of the student's classes, which they may choose."""

    def anonymous(kept: Reference) -> Handle:
        is_a_librarys = isinstance(kept, Handle) and kept.classes and not kept.is_own
        return Handle(0, vars(kept)["type_name"] if is_a_librarys else "object")

    return replies.parse(message, anonymous)


def same_reply(yours: Reply, answer: Answer) -> bool:
    theirs = fresh_reply(answer.message())
    same_effects = (bool(yours.changed), yours.files) == (bool(theirs.changed), theirs.files)
    return same_effects and _same_outcome(yours, theirs)


def same_replies(yours: Sequence[Reply], answers: Sequence[Answer]) -> bool:
    """Whether the student's replies match a known mistake's, but for harmless differences."""
    for at, (reply, answer) in enumerate(zip(reversed(yours), reversed(answers), strict=True)):
        theirs = fresh_reply(answer.message())
        # A `fit` that also forgets to return `self` still matches the known mistake.
        forgot_self = at > 0 and reply.value is None and isinstance(theirs.value, Handle)
        is_same = (forgot_self and not reply.failure) or _same_outcome(reply, theirs)
        if not is_same or (theirs.changed and not reply.changed):
            return False
    return True


def _same_outcome(yours: Reply, theirs: Reply) -> bool:
    if (yours.failure, yours.detail) != (theirs.failure, theirs.detail):
        return False
    first, second = yours.value, theirs.value
    # Fast path: most mismatches are of shape, and `is_close` would spend time on a message.
    if type(first) is type(second) is np.ndarray and first.shape != second.shape:
        return False
    return is_close(first, second, equal_nan=True) and (
        not (yours.changes or theirs.changes)
        or is_close(yours.changes, theirs.changes, equal_nan=True)
    )
