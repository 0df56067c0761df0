"""One run of one check on one program, while it lasts. Its `Log` is all that remains afterwards."""

import contextlib
import dataclasses
import gc
import sys
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from grader import scratch
from grader.checks.proxies.log import Call, Log
from grader.overruns import Waiting
from grader.sandbox import limits
from grader.sandbox.failures import CallFailure
from grader.sandbox.protocol import Operation
from grader.sandbox.trusted import replies
from grader.sandbox.trusted.program import Exchange, Program
from grader.sandbox.trusted.replies import Reply

_SECONDS_WHEN_STUCK = 0.25
_BYTES_BETWEEN_COLLECTIONS = 48 << 20
_bytes_since_collection = 0


class Interrupted(BaseException):
    """The student's code gave no answer. Not an Exception, so that no check swallows it."""


class ReferenceFailed(Exception):
    """The reference gave no answer."""


class Conventions(NamedTuple):
    """The exercise's settings that apply to every call."""

    name: str = ""
    tasks: Collection[str] = ()
    functions: Collection[str] = ()
    """The tasks that are functions, which need not be looked up before they are called."""
    packages: Collection[str] = ()
    answers: Collection[str] = ()
    """The paths of the additional files that students hand in."""
    may_change_arguments: bool = False
    short_cuts: bool = True
    """Whether work may be shared between submissions. `--no-cache` turns that off."""
    # The tests of an imported notebook were written to run in the student's own process.
    exact_types: bool = False
    """A NumPy scalar or a subclass of list keeps its type, and does not cross as a plain value."""
    objects_persist: bool = False
    """What one check made or passed in stays in the worker for later checks."""
    shares_folder: bool = False
    """The worker gets all files that a check writes, not only those that it is passed."""
    missing_raises: bool = False
    """A name that is missing or unwritten raises in the check, as it would in a notebook."""


@dataclass(eq=False)
class Attempt:
    # What was asked. These do not change.
    student: Program
    reference: Program
    conventions: Conventions
    seed: str
    dataset: Callable[[str], Any]
    limit: float
    """CPU seconds for all of the student's calls together."""
    is_hidden: bool = False
    stuck: Collection[str] = ()
    """Functions that have hung on every call so far, and now get only a short time limit."""
    size_cap: int | None = None
    """For a practice example: the longest axis that `rng` will draw."""
    confirms: bool = False
    """Whether a notebook's test also runs from outside."""
    only_outside: bool = False
    """It runs only from outside, since its calls are wanted for a replay."""
    may_wait: float = 0.0
    """How long a notebook's test may sleep in the worker."""

    def __post_init__(self) -> None:
        self.log = Log(self.student.loaded, self.limit)
        self.sessions: dict[bool, Any] = {}
        """A `Session` for the student (True) and for the reference, once each is used."""
        self.actions = 0
        """The number of requests other than reads. Any may have changed the worker's state."""
        self.lasting_fixture: str | None = None
        """The fixture being set up, if it outlasts a check. Its calls are cached per worker."""
        self.keeps_results = self.has_worker_files = self._has_run = False
        self._repeats: Counter[object] = Counter()
        self._cleanup = contextlib.ExitStack()

    @cached_property
    def folder(self) -> Path:
        """The check's copy of the worker's working directory. Syncing starts on first access."""
        folder = self._cleanup.enter_context(scratch.temporary_folder()) / "work"
        folder.mkdir()
        self.log.has_folder = True
        return folder

    def another(self, limit: float) -> "Attempt":
        """A new attempt on the same worker, with a log of its own."""
        other = dataclasses.replace(self, limit=limit)
        other._has_run, other.log.checkpoint = self._has_run, self.log.checkpoint
        return other

    def use_folder(self, lent: contextlib.AbstractContextManager[Path]) -> None:
        """Use a borrowed folder instead of a new one. It is released when the attempt finishes."""
        self.folder, self.log.has_folder = self._cleanup.enter_context(lent), True

    def ask_student(self, call: Call, exchange: Exchange) -> Reply:
        __tracebackhide__ = True
        self.log.task, self.log.has_asked = self.log.task or call.task, True
        if self._has_run and not self.student.worker_state.has_run:
            # The check went on, in a `finally` or bare `except`, after its worker was lost.
            if self.log.interrupted:
                self.stop_at(self.log.interrupted)
            raise AssertionError("The test stopped inside one of your functions.")
        allowed = with_overrun(self.limit) - self.log.seconds
        if call.name in self.stuck:
            allowed = min(allowed, _SECONDS_WHEN_STUCK)
        # Record the call first, since a callback may fail the check before the reply arrives.
        self.log.calls.append(call)
        self.actions += call.operation is not Operation.GET
        replay_key, exchange.may_wait = None, self.may_wait
        if self.lasting_fixture is not None:
            made = (self.lasting_fixture, exchange.message.digest())
            self._repeats[made] += 1
            replay_key = (made, self._repeats[made])
        reply = call.reply = self._reply(exchange, allowed, replay_key)
        self.log.seconds += reply.seconds
        self.log.reply_bytes += reply.message.size if reply.message else 0
        _collect_garbage_after(reply)
        if (
            len(self.log.calls) > limits.MAX_REQUESTS
            or self.log.reply_bytes > limits.MAX_REPLY_BYTES
        ):
            call.reply = Reply(CallFailure.NOT_DATA, detail="more and more, without an end")
            self.stop_at(call)
        _pass_on_output(reply)
        if self.log.seconds > self.limit and reply.failure in (None, CallFailure.EXCEPTION):
            reply.failure = None
            self.stop_at(call)
        return reply

    def ask_reference(self, exchange: Exchange) -> Reply:
        with Waiting():
            reply = self.reference.call(exchange, 0)
        _collect_garbage_after(reply)
        _pass_on_output(reply)
        return reply

    def run_to(self, checkpoint: str | None) -> None:
        """Run a stepwise submission as far as the checkpoint, or to its end."""
        __tracebackhide__ = True
        self.log.has_asked, self.log.checkpoint = True, checkpoint or ""
        with Waiting():
            reply = self.student.run_to(checkpoint)
        if reply.failure:
            self.log.calls.append(
                call := Call(self.conventions.name, Operation.CALL, (), {}, reply)
            )
            self.stop_at(call)
        self._has_run = True
        if not self.student.worker_state.has_run:
            # The worker is new, so drop the session, whose handles belong to the old one.
            self.student.worker_state.has_run = True
            self.sessions.pop(True, None)

    def start_over(self) -> None:
        """Forget all that the check has done so far."""
        self.finish(None)
        vars(self).pop("folder", None)
        self._has_run = False
        self.actions += 1
        self.log, self.has_worker_files = Log(self.student.loaded, self.limit), False

    def stop_at(self, call: Call) -> None:
        __tracebackhide__ = True
        self.log.interrupted = call
        raise Interrupted(call.reply.detail or call.reply.failure or CallFailure.TIME)

    def finish(self, error: BaseException | None) -> None:
        self.log.error = error
        for raised, call in self.log.raised:
            if raised is error:
                self.log.interrupted = call
        self.sessions.clear()
        self._cleanup.close()

    def _reply(self, exchange: Exchange, allowed: float, replay_key: object) -> Reply:
        kept = self.student.worker_state.fixture_replies.get(replay_key) if replay_key else None
        if kept:
            reply = replies.parse(kept[0], exchange.resolve)
            reply.self_timed, reply.seconds = reply.seconds, kept[1]
            self.sessions[True].note_replayed()
            return reply
        with Waiting():
            reply = self.student.call(exchange, allowed)
        if replay_key and reply.message:
            self.student.worker_state.fixture_replies[replay_key] = (reply.message, reply.seconds)
        return reply


def with_overrun(limit: float) -> float:
    """The limit plus a small margin, so that the report can say by how much a check overran."""
    return limit + min(limit, 0.5)


def _collect_garbage_after(reply: Reply) -> None:
    """Collect after many bytes: replies sit in reference cycles, and `gc` counts only objects."""
    global _bytes_since_collection
    _bytes_since_collection += reply.message.size if reply.message else 0
    if _bytes_since_collection > _BYTES_BETWEEN_COLLECTIONS:
        _bytes_since_collection = 0
        gc.collect()


def _pass_on_output(reply: Reply) -> None:
    """Print the worker's output here, so that `capsys` and `redirect_stdout` can capture it."""
    if reply.output:
        sys.stdout.write(reply.output)
    if reply.errors:
        sys.stderr.write(reply.errors)


running: list[Attempt] = []


def current() -> Attempt:
    if not running:
        raise RuntimeError("this can be used only while a check runs")
    return running[-1]
