"""A module whose functions can be called: in a worker, or, if it is trusted, right here."""

import contextlib
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from grader.sandbox import limits, replies
from grader.sandbox.codec import BadMessage, Message, decode, encode
from grader.sandbox.host import Host, Output
from grader.sandbox.launching import Launcher, Link
from grader.sandbox.loader import Loader, describe
from grader.sandbox.replies import Reply
from grader.sandbox.troubles import Stopped, Trouble
from grader.sandbox.worker import writable
from grader.values.handles import Handle

_MAX_RELOADS = 4
_WHY_SKIPPED = {
    Trouble.TIME: "it ran for too long",
    Trouble.IDLE: "it waited for too long",
    Trouble.MEMORY: "it ran out of memory",
    Trouble.THREADS: "it started too many threads",
    Trouble.DISK: "it wrote too much",
}


@dataclass(slots=True)
class Request:
    message: Message
    """The owner (None for the module), the name, the arguments and the keyword arguments."""
    functions: Sequence[Callable[..., object]]
    """The check's own functions; handle -1 is the first."""
    resolve: Callable[[Handle], object]
    new_check: bool

    def call_back(self, question: Any) -> Message:
        try:
            _, number, args, kwargs = question
            return encode((True, self.functions[-1 - number](*args, **kwargs)))
        except AssertionError:
            raise
        except Exception as error:
            return encode((False, describe(error)))


@dataclass
class Loaded:
    notes: list[tuple[str, int, str]] = field(default_factory=list)
    definitions: dict[str, tuple[str, int, list[str]]] = field(default_factory=dict)
    modules: list[str] = field(default_factory=list)


class Program(Protocol):
    loaded: Loaded

    def call(self, request: Request, seconds: float) -> Reply: ...

    def close(self) -> None:
        """Drop all state. A later call starts afresh."""


class LocalProgram:
    """Arguments are still copied, so that it behaves as it would in a worker."""

    def __init__(
        self, namespace: Mapping[str, Any], filenames: Mapping[str, str], *, capture: bool = True
    ) -> None:
        self.loaded = Loaded()
        self._capture = capture
        self._host = Host(namespace, filenames, lambda question: question, Output())

    @classmethod
    def from_sources(
        cls, name: str, sources: Mapping[str, str], packages: Sequence[str]
    ) -> "LocalProgram":
        loader = Loader(sources, packages)
        return cls.from_loader(name, loader)

    @classmethod
    def from_loader(cls, name: str, loader: Loader, *, capture: bool = True) -> "LocalProgram":
        with contextlib.redirect_stdout(Output() if capture else sys.stdout):
            program = cls(vars(loader.load(name)), loader.filenames, capture=capture)
        for key, module in loader.modules.items():
            if sys.modules.get(key) is module:
                del sys.modules[key]
        program.loaded = Loaded(loader.notes, loader.definitions, list(loader.modules))
        return program

    def call(self, request: Request, seconds: float) -> Reply:
        failures: list[AssertionError] = []

        def call_back(question: Message) -> Message:
            try:
                return request.call_back(decode(question, request.resolve))
            except AssertionError as failure:
                failures.append(failure)
                raise

        if request.new_check:
            self._host.start_check()
        outer, self._host.call_back = self._host.call_back, call_back
        with contextlib.redirect_stdout(self._host.output if self._capture else sys.stdout):
            answer = self._host.answer(writable(request.message), request.message)
        self._host.call_back = outer
        if failures:
            raise failures[0]
        # The answer's buffers are views of arrays that the code may go on to change.
        return replies.parse(writable(answer), request.resolve)

    def close(self) -> None:
        self._host.start_check()


class SandboxedProgram:
    """Starts a worker when one is needed, and replaces it after any trouble that it may keep."""

    def __init__(
        self,
        launcher: Launcher,
        name: str,
        sources: Mapping[str, str],
        packages: Sequence[str],
        memory_bytes: int,
        notebooks: Sequence[str] = (),
    ) -> None:
        self._launcher, self._memory = launcher, memory_bytes
        self._name, self._code = name, (name, sources, notebooks, packages)
        self._link: Link | None = None
        self._skipped: list[tuple[str, int]] = []
        self._hurried = False
        self._spoiled = False
        self._cannot_load: Reply | None = None
        self.loaded = Loaded(modules=[name])
        self._described = False

    def call(self, request: Request, seconds: float) -> Reply:
        if request.new_check and self._spoiled:
            self.close()
        link = self._link or self._load()
        if link is None:
            assert self._cannot_load
            return self._cannot_load
        try:
            reply = self._exchange(link, request, seconds)
        except Stopped as stopped:
            reply = self._stopped(link, stopped, seconds)
            self.close()
        except BaseException:
            self.close()
            raise
        self._spoiled |= reply.threads_linger or reply.trouble in (
            *(Trouble.MEMORY, Trouble.THREADS, Trouble.DISK),
        )
        return reply

    def close(self) -> None:
        link, self._link, self._spoiled = self._link, None, False
        if link:
            link.close()

    def _exchange(self, link: Link, request: Request, seconds: float) -> Reply:
        link.allow(seconds)
        link.send(request.message, request.new_check)
        started = time.process_time()
        try:
            for _ in range(limits.MAX_CALLBACKS):
                message = link.receive()
                content = decode(message, request.resolve)
                if not _is(content, "callback"):
                    reply = replies.interpret(content, message)
                    measured = link.lap()
                    reply.seconds = reply.seconds if measured is None else measured
                    return reply
                link.send(request.call_back(content))
                if time.process_time() - started > 2 * seconds + limits.IDLE_SECONDS:
                    break
        except BadMessage:
            raise Stopped(Trouble.CHANNEL) from None
        raise Stopped(Trouble.TIME)

    def _stopped(self, link: Link, stopped: Stopped, seconds: float) -> Reply:
        reply = Reply(stopped.trouble, detail=stopped.detail)
        if stopped.trouble is Trouble.TIME:
            reply.seconds = seconds
        if stopped.trouble in (Trouble.TIME, Trouble.IDLE) and (message := link.last_words()):
            with contextlib.suppress(BadMessage):
                words = replies.parse(message)
                reply.places, reply.output = words.places, words.output
        return reply

    def _load(self) -> Link | None:
        while self._link is None and self._cannot_load is None:
            link = self._link = self._launcher.start(self._memory)
            running: list[tuple[str, int]] = []
            try:
                self._run_top_level(link, running)
            except Stopped as stopped:
                self.close()
                self._pass_over(running[-1] if running else None, stopped)
        return self._link

    def _run_top_level(self, link: Link, running: list[tuple[str, int]]) -> None:
        link.allow(limits.LOADING_SECONDS)
        link.send(encode((*self._code, self._skipped, self._hurried)))
        deadline, spent = time.monotonic() + 20 * limits.LOADING_SECONDS, 0.0
        while spent < limits.LOADING_SECONDS and time.monotonic() < deadline:
            try:
                content = decode(link.receive())
            except BadMessage:
                raise Stopped(Trouble.CHANNEL) from None
            spent += link.lap() or 0
            match content:
                case ("at", str(module), int(line)):
                    running[:] = [(module, line)]
                    link.allow(limits.STATEMENT_SECONDS)
                case ("loaded", list(notes), dict(definitions), list(modules)):
                    return self._describe(notes, definitions, modules)
                case _:
                    raise Stopped(Trouble.CHANNEL)
        self._hurry(running[-1] if running else (self._name, 1))
        raise Stopped(Trouble.TIME)

    def _describe(self, notes: list[Any], definitions: dict[Any, Any], modules: list[Any]) -> None:
        if self._described:
            return
        self._described = True
        self.loaded.notes += filter(replies.is_place, notes[:50])
        self.loaded.modules += [key for key in modules if isinstance(key, str)]
        for key, definition in definitions.items():
            match definition:
                case (str(module), int(line), list(parameters)):
                    names = [name[:40] for name in parameters if isinstance(name, str)]
                    self.loaded.definitions[key] = (module, line, names)

    def _pass_over(self, place: tuple[str, int] | None, stopped: Stopped) -> None:
        if place is None or len(self._skipped) > 2 * _MAX_RELOADS:
            self._cannot_load = Reply(stopped.trouble, detail=stopped.detail)
            return
        self._skipped.append(place)
        why = _WHY_SKIPPED.get(stopped.trouble, "it ended Python")
        self.loaded.notes.append((*place, f"This line was passed over: {why}."))
        if len(self._skipped) >= _MAX_RELOADS:
            self._hurry(place)

    def _hurry(self, place: tuple[str, int]) -> None:
        if not self._hurried:
            self._hurried = True
            advice = 'Put experiments under `if __name__ == "__main__":`.'
            self.loaded.notes.append((*place, f"All top-level calls were passed over. {advice}"))


def _is(content: object, kind: str) -> bool:
    return (
        isinstance(content, tuple)
        and bool(content)
        and type(content[0]) is str
        and content[0] == kind
    )
