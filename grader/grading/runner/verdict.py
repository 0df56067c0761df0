"""Turns the log of a check into a verdict, with a message for the student."""

import errno
import re
import sysconfig
import traceback
from typing import NamedTuple

import pytest

from grader.checks.failure import Failure
from grader.checks.proxies.log import Call, Log
from grader.checks.proxies.module import Module
from grader.checks.proxies.target import Proxy
from grader.errors import OUT_OF_MEMORY, GraderError
from grader.files import is_grader_code
from grader.overruns import Overrun
from grader.results.model import Status
from grader.sandbox import limits
from grader.sandbox.failures import CallFailure, SandboxFault
from grader.sandbox.protocol import Operation

_MACHINE = (errno.ENOSPC, errno.EDQUOT, errno.ENOMEM, errno.EMFILE, errno.ENFILE, errno.EAGAIN)
_STDLIB = (sysconfig.get_path("stdlib"), "<frozen")
FASTER_WITH_NUMPY = ", or for one that NumPy could do at once"
_FAILURES = {
    CallFailure.NOT_STARTED: (
        Status.NOT_STARTED,
        "`{name}` is not started yet: it raises `NotImplementedError`.",
    ),
    CallFailure.MISSING: (Status.NOT_STARTED, "Your file does not define `{name}`."),
    CallFailure.EXCEPTION: (Status.ERROR, "`{name}` stopped with {detail}"),
    CallFailure.UNREADABLE: (Status.ERROR, "{detail}"),
    CallFailure.NOT_DATA: (Status.FAILED, "`{name}` returned {detail}."),
    CallFailure.IMPORT: (Status.BLOCKED, "{detail}"),
    CallFailure.DENIED: (
        Status.BLOCKED,
        "`{name}` tried something that graded code may not do ({detail}). It has no network, "
        "and can use files only in its working directory, where `tempfile` puts them too.",
    ),
    CallFailure.EXIT: (Status.ERROR, "`{name}` ended Python. Return a value; do not exit."),
    CallFailure.CRASH: (Status.ERROR, "Python crashed while it ran `{name}` ({detail})."),
    CallFailure.TIME: (
        Status.TIMED_OUT,
        "`{name}` did not finish within {limit} of CPU time. Look for a loop that never ends"
        f"{FASTER_WITH_NUMPY}.",
    ),
    CallFailure.IDLE: (
        Status.TIMED_OUT,
        "`{name}` waited without computing, and was stopped. Remove any sleeping or waiting.",
    ),
    CallFailure.MEMORY: (
        Status.OUT_OF_MEMORY,
        "`{name}` ran out of memory. Look for a list that grows without end, or for broadcasting "
        "that builds one huge array.",
    ),
    CallFailure.THREADS: (
        Status.BLOCKED,
        f"`{{name}}` started over {limits.MAX_THREADS} threads or processes.",
    ),
    CallFailure.DISK: (Status.BLOCKED, "`{name}` wrote too much to disk."),
    CallFailure.CHANNEL: (Status.ERROR, "`{name}` disturbed the connection to the grader."),
}


class Verdict(NamedTuple):
    status: Status
    message: str = ""
    credit: float = 0.0
    check_crashed: bool = False
    """The check's own code raised. Whose fault that is depends on what the reference does."""
    is_our_fault: bool = False
    """The grader or the machine failed, so grading again may give another result."""


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {str(error)[:2000]}".removesuffix(": ")


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


def conclude(log: Log) -> Verdict:
    error = log.error
    if isinstance(error, Overrun):
        return Verdict(Status.NOT_GRADED, str(error), is_our_fault=error.ended_process)
    if isinstance(error, SandboxFault | GraderError):
        return Verdict(Status.NOT_GRADED, str(error), is_our_fault=True)
    if log.interrupted:
        return no_answer(log, log.interrupted)
    if isinstance(error, MemoryError):
        return Verdict(Status.NOT_GRADED, OUT_OF_MEMORY, is_our_fault=True)
    if error and _is_grader_fault(error):
        problem = f"The grader itself stopped with {describe(error)}"
        return Verdict(Status.NOT_GRADED, problem, is_our_fault=True)
    if isinstance(error, pytest.skip.Exception | pytest.xfail.Exception):
        return Verdict(Status.NOT_GRADED, f"The check was skipped: {error}")
    if isinstance(error, pytest.FixtureLookupError):
        known = "student, reference, rng and the course's data sets"
        return Verdict(
            Status.NOT_GRADED, f"No fixture is named `{error.argname}`. Ours are {known}."
        )
    if not log.has_asked:
        why = f"failed by itself ({describe(error)})" if error else "never called your code"
        return Verdict(Status.NOT_GRADED, f"The check {why}.")
    changing = log.changing_call
    credit = error.credit if isinstance(error, Failure) else 0.0
    if changing and (error is None or credit):
        names = dict(enumerate(log.parameter_names(changing)))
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


def _is_grader_fault(error: BaseException) -> bool:
    """Whether it came from the machine, or from our code rather than from the check's own."""
    if isinstance(error, OSError) and error.errno in _MACHINE:
        return True
    if not isinstance(error, Exception) or isinstance(
        error, AssertionError | pytest.FixtureLookupError
    ):
        return False
    if isinstance(error, AttributeError) and issubclass(type(error.obj), Proxy | Module):
        # This is how a proxy reports that the student's object lacks the attribute.
        return False
    # A library raises on behalf of whoever called it, so the last frame outside libraries decides.
    for frame, _ in reversed(list(traceback.walk_tb(error.__traceback__))):
        file = frame.f_code.co_filename
        if is_grader_code(file):
            return True
        if "site-packages" not in file and not file.startswith(_STDLIB):
            return False
    return False


def _shapes_in_words(detail: str) -> str:
    if found := re.search(
        r"matmul: Input operand 1 has.*size (\d+) is different from (\d+)", detail
    ):
        right, left = found.groups()
        return (
            f"ValueError: the sizes in a matrix product disagree. The left side of `@` has "
            f"{left} columns, but the right side has {right} rows."
        )
    return detail


def no_answer(log: Log, call: Call) -> Verdict:
    reply = call.reply
    if reply.failure is None:
        took = f"{duration(log.seconds)} of CPU time; the limit is {duration(log.limit)}"
        return Verdict(Status.TIMED_OUT, f"`{call.name}` is too slow. It took {took}.")
    status, wording = _FAILURES[reply.failure]
    message = wording.format(
        name=call.name, detail=_shapes_in_words(reply.detail), limit=duration(log.limit)
    )
    if reply.failure is CallFailure.NOT_STARTED and call.operation is Operation.GET:
        message = f"`{call.name}` is not started yet."
    if reply.failure is CallFailure.NOT_STARTED and reply.detail:
        message = f"`{call.name}` needs {reply.detail}, which is not started yet."
    if reply.failure is CallFailure.MISSING and reply.detail:
        message += f" It defines `{reply.detail}`: check the spelling."
    if reply.failure is CallFailure.EXCEPTION and reply.detail.startswith("RecursionError"):
        names = [call.name, *(name[:60] for _, _, name in reply.places if name.isidentifier())]
        name = call.name if call.name.endswith(f".{names[-1]}") else names[-1]
        message = f"`{name}` keeps calling itself. Look at the case that should end it."
    if reply.failure is CallFailure.EXCEPTION and reply.detail.startswith("EOFError"):
        message = f"`{call.name}` asked for typed input. Use its arguments instead."
    return Verdict(status, message)
