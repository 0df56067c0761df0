"""The trusted side of the protocol: loads a submission or reference in a worker, and calls it."""

import contextlib
import os
import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from msgspec import Struct
from msgspec.structs import replace

from grader.sandbox import limits, protocol
from grader.sandbox.failures import CallFailure, SandboxFault, Stopped
from grader.sandbox.protocol import Advance, Load, Loaded, Raised, Request, Running
from grader.sandbox.trusted import replies
from grader.sandbox.trusted.launcher import Launcher, Link, PytestStart
from grader.sandbox.trusted.replies import Reply
from grader.sandbox.trusted.top_level import TopLevel
from grader.sandbox.values.codec import BadMessage, Resolve
from grader.sandbox.values.message import Message

_LEAVES_DAMAGE = (CallFailure.MEMORY, CallFailure.THREADS, CallFailure.DISK)


class Exchange(Struct, eq=False):
    """An encoded `Request`, and what is needed to understand what comes back."""

    message: Message
    resolve: Resolve = lambda kept: kept
    call_back: Callable[[Message], Message] | None = None
    """Answers a request of the worker's own."""
    new_check: bool = False
    is_lookup: bool = False
    """The request reads an attribute or global, perhaps only to get a function to call."""
    name: str = ""
    """The name as the check would write it, such as `KNNClassifier.fit`."""
    is_hidden: bool = False
    passes_function: bool = False
    """The check has given the worker a function of its own, on which the answer may depend."""
    known: Collection[bytes] = ()
    """Digests of replies that the caller has seen before, which need not be decoded."""
    is_raw: bool = False
    """The reply is only passed on, so it is not decoded."""
    may_wait: float = 0.0
    """Seconds of sleeping that are allowed beyond the usual."""


@dataclass
class WorkerState:
    """What the trusted side knows of one worker. It is forgotten when that worker ends."""

    has_run: bool = False
    """An imported notebook has run in it, as far as some checkpoint."""
    fixture_replies: dict[object, tuple[Message, float]] = field(default_factory=dict)
    """Cached replies and their CPU seconds, by request, for fixtures that outlast a check."""
    callbacks: list[Callable[..., object]] = field(default_factory=list)
    """The checks' functions that the worker holds."""
    call_back: Callable[..., Any] | None = None
    """Handles the worker's calls of `callbacks` outside any request, as from a later cell."""
    graphs: Any = None
    """The `Graphs` that tracks the worker's PyTorch autograd graphs."""
    progress: Any = None
    """The `imported.running.Runner`'s record of which tests have run in this worker."""

    def clear(self) -> None:
        """Reset in place, since wrappers of a program hold this same object."""
        vars(self).update(vars(WorkerState()))


class Program(Protocol):
    loaded: Loaded
    is_local: bool
    """It runs in this process, so it sees the same files and global generators as the check."""
    worker_state: WorkerState

    def begin_check(self) -> None: ...

    def run_to(self, checkpoint: str | None) -> Reply:
        """Run a stepwise module to the checkpoint, or to its end. Going back restarts it."""

    def call(self, exchange: Exchange, seconds: float) -> Reply: ...

    def close(self) -> None:
        """Drop all state. A later call starts afresh."""


class Relay(Protocol):
    """Answers a worker's calls of the tasks that were replaced by the reference's."""

    def answer(self, question: Message, asker: "SandboxedProgram") -> tuple[Message, float] | None:
        """Returns the reply and the CPU seconds not to charge, or None for a check's callback."""


class SandboxedProgram:
    """Starts a worker on demand, and replaces it after stray threads or exhausted resources."""

    is_local = False

    def __init__(
        self,
        launcher: Launcher,
        settings: Load,
        memory_bytes: int,
        *,
        files: Mapping[str, Path] | None = None,
        answers: Mapping[str, bytes] | None = None,
        checkpoints: Mapping[str, int] | None = None,
        top_level_limit: Callable[[], float] = lambda: limits.NEEDED_SECONDS,
        relay: Relay | None = None,
        pytest: PytestStart | None = None,
        as_folder: Callable[[dict[str, str]], Program] | None = None,
    ) -> None:
        """`as_folder` takes the modules' texts, and gives a program that has them as files."""
        self._as_folder = as_folder
        self._launcher, self._settings, self._memory = launcher, settings, memory_bytes
        self._files, self._checkpoints, self._relay = files or {}, checkpoints or {}, relay
        self._answers, self._pytest = answers, pytest
        self.top_level = TopLevel(top_level_limit)
        self.loaded = Loaded(modules=[settings.name])
        self.worker_state = WorkerState()
        self._link: Link | None = None
        self._line, self._wanted_line = 0, 0
        self._is_damaged = self._has_seen_hidden = self._is_busy = self._is_loaded = False
        self._cannot_load: Reply | None = None
        self._outer: Exchange | None = None
        self._uncharged_seconds = self._deadline = self._allowed = 0.0

    def begin_check(self) -> None:
        if self._is_damaged:
            self.close()

    def load_instead(self, sources: dict[str, str]) -> None:
        """Load other course code into the same worker, to save a restart. Not for submissions."""
        assert self._settings.is_secret
        self._settings = replace(self._settings, sources=sources)
        self.top_level, self._cannot_load = TopLevel(self.top_level.limit), None
        self.worker_state.clear()
        self._is_loaded = False

    @property
    def main_source(self) -> str:
        return self._settings.sources.get(self._settings.name, "")

    def folder(self) -> Path | None:
        """Start the worker, and give its working directory."""
        return link.folder if (link := self._load()) else None

    def home(self) -> bytes:
        """The folder that holds the worker's working directory and its Python."""
        return os.fsencode(folder.parent) if (folder := self.folder()) else b"\0"

    def run_to(self, checkpoint: str | None) -> Reply:
        self._wanted_line = self._checkpoints.get(checkpoint or "", 1 << 30)
        if self._wanted_line < self._line:
            self.close()
        self._load()
        return self._cannot_load or Reply()

    def call(self, exchange: Exchange, seconds: float) -> Reply:
        if self._is_busy and self._link:
            # This is a nested call from a callback. Its time is charged to the outer call.
            reply = self._exchange(self._link, exchange)
            reply.seconds = 0
            return reply
        if self._as_folder and protocol.runs_script(exchange.message):
            with contextlib.closing(self._as_folder(self._settings.sources)) as fresh:
                return fresh.call(exchange, seconds)
        link = self._load()
        if link is None:
            assert self._cannot_load
            return self._cannot_load
        self._outer, self._uncharged_seconds = exchange, 0.0
        self._has_seen_hidden |= exchange.is_hidden
        try:
            reply = self._timed(link, exchange, seconds)
        except BaseException:
            self.close()
            raise
        finally:
            self._outer = None
        self._is_damaged |= reply.threads_linger or reply.failure in _LEAVES_DAMAGE
        return reply

    def close(self) -> None:
        link, self._link, self._is_damaged, self._line = self._link, None, False, 0
        self._has_seen_hidden = self._is_loaded = False
        self.worker_state.clear()
        if link:
            link.close()

    def _load(self) -> Link | None:
        """Returns a worker whose top level has run to the wanted line, or None if loading fails."""
        while not self._cannot_load and (not self._is_loaded or self._line < self._wanted_line):
            is_new = self._link is None
            link = self._link or self._launcher.start(self._memory, self._files, self._pytest)
            self._link = link
            try:
                if is_new and self._answers:
                    link.add_files(self._answers)
                if not self._is_loaded:
                    self._is_loaded, self._line = True, 0
                    self._settings.reports_time = self._settings.is_secret or link.lap() is None
                    self.top_level.restart()
                    self._run_top_level(link, self.top_level.with_skips(self._settings))
                if self._wanted_line and self._settings.stepwise:
                    self._run_top_level(link, Advance(self._wanted_line))
                self._line = self._wanted_line
            except Stopped as stopped:
                shortage = (
                    link.shortage() if Reply(stopped.failure).may_be_resource_failure else None
                )
                self.close()
                if shortage:
                    raise SandboxFault(shortage) from stopped
                if not self.top_level.skip_current(stopped.failure):
                    self._cannot_load = Reply(stopped.failure, detail=stopped.detail)
            except BaseException:
                self.close()
                raise
        return self._link

    def _timed(self, link: Link, exchange: Exchange, seconds: float) -> Reply:
        self._deadline, self._allowed = 0.0, seconds
        link.allow(seconds, waiting=exchange.may_wait)
        try:
            reply = self._exchange(link, exchange)
            reply.self_timed, measured = reply.seconds, link.lap()
            reply.seconds = max(
                0, (reply.seconds if measured is None else measured) - self._uncharged_seconds
            )
            has_stopped = False
        except Stopped as stopped:
            reply, has_stopped = _stopped(link, stopped, seconds), True
        if reply.may_be_resource_failure and (shortage := link.shortage()):
            raise SandboxFault(shortage)
        if has_stopped:
            self.close()
        return reply

    def _exchange(self, link: Link, exchange: Exchange) -> Reply:
        link.send(exchange.message, exchange.new_check)
        for _ in range(limits.MAX_CALLBACKS):
            message = link.receive()
            if exchange.known and (digest := message.digest()) in exchange.known:
                return Reply(message=message, known_as=digest)
            if not protocol.is_request(message):
                if exchange.is_raw:
                    return Reply(message=message)
                record = _decoded(message, exchange.resolve)
                if not isinstance(record, protocol.Returned | Raised):
                    raise Stopped(CallFailure.CHANNEL)
                return replies.interpret(record, message)
            # Answering the worker's own requests takes the grader's time, which is limited too.
            self._deadline = self._deadline or (
                time.process_time() + 2 * self._allowed + limits.IDLE_SECONDS
            )
            link.send(self._answer(link, message, exchange))
            if self._outer and time.process_time() > self._deadline + 4 * self._uncharged_seconds:
                break
        raise Stopped(CallFailure.TIME)

    def _answer(self, link: Link, question: Message, exchange: Exchange | None) -> Message:
        self._is_busy, was_busy = True, self._is_busy
        try:
            return self._reply_to(link, question, exchange)
        finally:
            self._is_busy = was_busy

    def _reply_to(self, link: Link, question: Message, exchange: Exchange | None) -> Message:
        if self._relay and (relayed := self._relay.answer(question, self)):
            self._uncharged_seconds += relayed[1]
            if exchange:
                link.allow(self._allowed + self._uncharged_seconds)
            return relayed[0]
        call_back = (exchange and exchange.call_back) or (self._outer and self._outer.call_back)
        if not (call_back := call_back or self.worker_state.call_back):
            raise Stopped(CallFailure.CHANNEL)
        try:
            return call_back(question)
        except BadMessage:
            raise Stopped(CallFailure.CHANNEL) from None

    def _run_top_level(self, link: Link, order: Load | Advance) -> None:
        link.allow(limits.NEEDED_SECONDS)
        link.send(protocol.encode(order))
        for _ in range(limits.MAX_CALLBACKS):
            message = link.receive()
            match record := _decoded(message, lambda kept: kept):
                case Running():
                    self.top_level.spend(link.lap() or 0)
                    link.allow(*self.top_level.start(record))
                case Request():
                    link.send(self._answer(link, message, None))
                case Loaded():
                    self.top_level.spend(link.lap() or 0)
                    if record.lacked_resources and (shortage := link.shortage()):
                        raise SandboxFault(shortage)
                    return self._describe(record)
                case Raised(failure=CallFailure.MEMORY):
                    raise Stopped(CallFailure.MEMORY)
                case _:
                    raise Stopped(CallFailure.CHANNEL)
        raise Stopped(CallFailure.TIME)

    def _describe(self, found: Loaded) -> None:
        """Record what was loaded, unless the worker has seen a hidden input and could leak it."""
        if not self._has_seen_hidden:
            self.loaded.notes[:] = dict.fromkeys([*self.loaded.notes, *found.notes[:50]])
            self.loaded.modules[:] = dict.fromkeys([*self.loaded.modules, *found.modules])
            for key, (module, line, parameters) in found.definitions.items():
                self.loaded.definitions[key] = (module, line, [name[:40] for name in parameters])


def _decoded(message: Message, resolve: Resolve) -> protocol.Record:
    try:
        record = protocol.decode(message, resolve)
    except BadMessage as error:
        # Unless the worker was tampered with, an unreadable reply is a bug in the grader.
        raise SandboxFault(f"a worker's reply could not be read ({error})") from error
    if isinstance(record, Raised) and record.failure is CallFailure.INTERNAL:
        raise SandboxFault(f"the grader's code in the worker stopped with {record.detail[:300]}")
    return record


def _stopped(link: Link, stopped: Stopped, seconds: float) -> Reply:
    reply = Reply(stopped.failure, detail=stopped.detail)
    if stopped.failure is CallFailure.TIME:
        reply.seconds = seconds
    if stopped.failure in (CallFailure.TIME, CallFailure.IDLE) and (message := link.interrupt()):
        with contextlib.suppress(BadMessage):
            where = replies.parse(message)
            reply.places, reply.output = where.places, where.output
    return reply
