"""What an attempt comes to, in the student's terms."""

from typing import NamedTuple

import pytest

from grader.checks.attempt import Attempt, Call
from grader.checks.failure import Failure
from grader.errors import GraderError
from grader.results.model import Status
from grader.sandbox import limits
from grader.sandbox.loader import describe
from grader.sandbox.troubles import SandboxFault, Trouble

_TROUBLES = {
    Trouble.NOT_STARTED: (
        Status.NOT_STARTED,
        "`{name}` is not started yet: it raises `NotImplementedError`.",
    ),
    Trouble.MISSING: (Status.NOT_STARTED, "Your file does not define `{name}`."),
    Trouble.EXCEPTION: (Status.ERROR, "`{name}` stopped with {detail}"),
    Trouble.UNREADABLE: (Status.ERROR, "{detail}"),
    Trouble.NOT_DATA: (Status.FAILED, "`{name}` returned {detail}."),
    Trouble.IMPORT: (Status.BLOCKED, "{detail}"),
    Trouble.DENIED: (
        Status.BLOCKED,
        "`{name}` tried something that graded code may not do ({detail}). It has no network, "
        "cannot start programs, and can use files only in its working directory.",
    ),
    Trouble.EXIT: (Status.ERROR, "`{name}` ended Python. Return a value; do not exit."),
    Trouble.CRASH: (Status.ERROR, "Python crashed while it ran `{name}` ({detail})."),
    Trouble.TIME: (
        Status.TIMED_OUT,
        "`{name}` did not finish within {limit} of CPU time. Look for a loop that never ends, "
        "or for one that NumPy could do at once.",
    ),
    Trouble.IDLE: (
        Status.TIMED_OUT,
        "`{name}` waited without computing, and was stopped. Remove any sleeping or waiting.",
    ),
    Trouble.MEMORY: (
        Status.OUT_OF_MEMORY,
        "`{name}` ran out of memory. Look for a list that grows without end, or for broadcasting "
        "that builds one huge array.",
    ),
    Trouble.THREADS: (Status.BLOCKED, f"`{{name}}` started over {limits.MAX_THREADS} threads."),
    Trouble.DISK: (Status.BLOCKED, "`{name}` wrote too much to disk."),
    Trouble.CHANNEL: (Status.ERROR, "`{name}` disturbed the connection to the grader."),
}


class Verdict(NamedTuple):
    status: Status
    message: str = ""
    credit: float = 0.0
    check_crashed: bool = False
    """The check's own code raised. Whose fault that is depends on what the reference does."""


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


def changing_call(attempt: Attempt) -> Call | None:
    return next((call for call in attempt.calls if call.reply.changed), None)


def parameter_names(attempt: Attempt, call: Call) -> list[str]:
    _, _, names = attempt.student.loaded.definitions.get(call.name, ("", 0, []))
    return [names[at] if at < len(names) else f"argument {at + 1}" for at in range(len(call.args))]


def conclude(attempt: Attempt) -> Verdict:
    error = attempt.error
    if isinstance(error, SandboxFault | GraderError):
        return Verdict(Status.NOT_GRADED, str(error))
    if attempt.interrupted:
        return _no_answer(attempt, attempt.interrupted)
    if isinstance(error, pytest.skip.Exception | pytest.xfail.Exception):
        return Verdict(Status.NOT_GRADED, f"The check was skipped: {error}")
    if isinstance(error, pytest.FixtureLookupError):
        known = "student, reference, rng and data"
        return Verdict(
            Status.NOT_GRADED, f"No fixture is named `{error.argname}`. Ours are {known}."
        )
    if not attempt.calls:
        why = f"failed by itself ({describe(error)})" if error else "never called your code"
        return Verdict(Status.NOT_GRADED, f"The check {why}.")
    changing = changing_call(attempt)
    credit = error.credit if isinstance(error, Failure) else 0.0
    if changing and (error is None or credit):
        names = dict(enumerate(parameter_names(attempt, changing)))
        changed = ", ".join(
            f"`{names.get(key, key) if isinstance(key, int) else key[:40]}`"
            for key in changing.reply.changed[:5]
        )
        return Verdict(Status.FAILED, f"`{changing.name}` changed its argument {changed}.")
    if error is None:
        return Verdict(Status.PASSED, credit=1.0)
    if isinstance(error, AssertionError | pytest.fail.Exception):
        return Verdict(Status.FAILED, str(error) or "The answer is not right.", credit)
    return Verdict(Status.NOT_GRADED, describe(error), check_crashed=True)


def _no_answer(attempt: Attempt, call: Call) -> Verdict:
    reply = call.reply
    if reply.trouble is None:
        took = f"{duration(attempt.seconds)} of CPU time; the limit is {duration(attempt.limit)}"
        return Verdict(Status.TIMED_OUT, f"`{call.name}` is too slow. It took {took}.")
    status, wording = _TROUBLES[reply.trouble]
    message = wording.format(name=call.name, detail=reply.detail, limit=duration(attempt.limit))
    if reply.trouble is Trouble.NOT_STARTED and reply.detail:
        message = f"`{call.name}` needs {reply.detail}, which is not started yet."
    if reply.trouble is Trouble.MISSING and reply.detail:
        message += f" It defines `{reply.detail}`: check the spelling."
    if reply.trouble is Trouble.EXCEPTION and reply.detail.startswith("RecursionError"):
        message = f"`{call.name}` keeps calling itself. Look at the case that should end it."
    if reply.trouble is Trouble.EXCEPTION and reply.detail.startswith("EOFError"):
        message = f"`{call.name}` asked for typed input. Use its arguments instead."
    return Verdict(status, message)
