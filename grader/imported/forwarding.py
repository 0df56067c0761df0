"""The judge's link to the student's worker, which makes the two act like one process.

Before each call, whatever the test has changed about its own process goes to the worker: patched
functions, standard input, arguments, the working directory and the environment. Files go both ways,
but nothing from the worker may replace a file of the course's, or add code.
"""

import builtins
import contextlib
import io
import logging
import os
import sys
import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path, PurePath
from types import ModuleType
from typing import Any

from grader.checks.proxies import classes
from grader.checks.proxies.attempt import Attempt
from grader.checks.proxies.files import SharedFiles
from grader.checks.proxies.remote import make_proxy
from grader.checks.proxies.session import Session
from grader.checks.proxies.target import Proxy, target_of
from grader.imported import lending
from grader.sandbox import protocol
from grader.sandbox.failures import CallFailure
from grader.sandbox.protocol import Loaded, Operation, Raised, Request
from grader.sandbox.trusted import replies
from grader.sandbox.trusted.program import Exchange, WorkerState
from grader.sandbox.trusted.replies import Reply
from grader.sandbox.values.codec import BadMessage, Reference, check_size
from grader.sandbox.values.handles import Handle
from grader.sandbox.values.message import Message

Converse = Callable[[Message, Callable[[Message], Message]], Message]
"""Takes a request to the student's worker, by way of the grader, and gives the reply. The second
argument answers that worker's own requests meanwhile."""
_CODE = (".py", ".pyc", ".pth", ".so")
_CALLS_KEPT = 20
_RUNNERS = ("sys", "pytest", "unittest")
"""What these modules hold changes as tests run, and is no patch."""
_LARGE_FILE = 32 << 10
_READS_LOGS = {"caplog", "assertLogs", "assertNoLogs"}
_READS_WARNINGS = {"warns", "recwarn", "catch_warnings", "assertWarns", "assertWarnsRegex"}


class ForwardedProgram:
    is_local = False

    def __init__(self, converse: Converse) -> None:
        self._converse = converse
        self.loaded, self.worker_state = Loaded(), WorkerState()

    def call(self, exchange: Exchange, seconds: float) -> Reply:
        failures: list[BaseException] = []

        def answer(question: Message) -> Message:
            try:
                assert exchange.call_back
                return _within_limits(exchange.call_back(question))
            except BaseException as error:
                # The worker is waiting for a reply, so the test gets the error after the call.
                failures.append(error)
                return protocol.encode(Raised(CallFailure.EXCEPTION, "the test stopped"))

        reply = self._converse(_within_limits(exchange.message), answer)
        if failures:
            raise failures[-1]
        return replies.parse(reply, exchange.resolve)


class _Patches:
    """Notices which functions of a module or class have been replaced."""

    def __init__(self, names: Mapping[str, Any], only: str = "") -> None:
        self._names, self._saved = names, {only: names[only]} if only else dict(names)
        self._last, self._found = list(names.values()), dict[str, Any]()

    def found(self) -> dict[str, Any]:
        # This runs before every request, and comparing lists is the fastest way to see no change.
        try:
            is_same = list(self._names.values()) == self._last
        except ValueError:  # An array has been replaced.
            is_same = False
        if is_same:
            return self._found
        self._last, saved = list(self._names.values()), self._saved
        self._found = {
            key: now
            for key, now in self._names.items()
            if callable(saved.get(key)) and now is not saved[key]
        }
        return self._found


class ForwardingSession(Session):
    def __init__(self, attempt: Attempt, words: set[str], files: "SuiteFiles | None") -> None:
        """`words` are the tests'. Without `files`, none are shared, which is much faster."""
        super().__init__(attempt, True, make_proxy)
        self.words, self.requests = words, 0
        self._watched: dict[str, _Patches] = {}
        """By the name of each module or class that a test may patch."""
        for name, module in list(sys.modules.items()):
            self.watch(name, module)
        self._watched |= {"builtins": _Patches(vars(builtins)), "sys": _Patches(vars(sys), "exit")}
        self._sent: object = self._process_state()
        self._is_sending = False
        self._files = files
        self._lent: dict[int, Handle] = {}

    def ask(self, operation: str, *args: Any, **kwargs: Any) -> Any:
        """Call a method of the worker's `Project`."""
        return self.send(Operation.CALL, None, operation, args, kwargs, label=operation)

    def watch(self, name: str, module: object) -> None:
        """Note what a library and its classes hold, if the tests name it, to see later patches."""
        is_named = self.words.issuperset(name.split(".")) and name not in _RUNNERS
        if is_named and type(module) is ModuleType:
            self._watched[name] = _Patches(vars(module))
            for key in self.words & vars(module).keys():
                if type(member := vars(module)[key]) is type:
                    self._watched[f"{name}:{key}"] = _Patches(vars(member))

    def listen(self) -> None:
        """Have the worker's log records and warnings arrive here, if a test looks at them."""
        if self.words & _READS_LOGS:
            self.ask("report_logs", _is_logged, _log)
        if self.words & _READS_WARNINGS:
            self.ask("report_warnings", _warn)

    def send(
        self,
        operation: Operation,
        owner: Proxy | None,
        name: str,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
        **more: Any,
    ) -> Any:
        __tracebackhide__ = True
        del self.attempt.log.calls[:-_CALLS_KEPT]
        self.requests += not self._is_sending
        if operation is not Operation.GET and not self._is_sending:
            self._is_sending = True
            try:
                self._send_process_state()
            finally:
                self._is_sending = False
            args = [Path(each) if _is_other_path(each) else each for each in args]
            if isinstance(self._files, SuiteFiles):
                self._files.mention(repr([*filter(_is_text, (*args, *(kwargs or {}).values()))]))
        return super().send(operation, owner, name, args, kwargs, **more)

    def _request(self, *parts: Any) -> Request:
        """A whole suite is one check. So a worker numbers its objects afresh for the next."""
        request = super()._request(*parts)
        request.lifetime = "check"
        return request

    def _keep(self, value: Any) -> Reference:
        # A copy of an iterator, such as an open file, would not share its position.
        is_lent = hasattr(type(value), "__next__") and not (
            target_of(value) or _is_large_input(value)
        )
        return self._lend(value) if is_lent else super()._keep(value)

    def _lend(self, value: Any) -> Handle:
        if id(value) not in self._lent:
            self._callbacks.append(value)
            self._lent[id(value)] = lending.handle_for(value, -len(self._callbacks))
        return self._lent[id(value)]

    def _asked_for(self, request: Request) -> Callable[[], Any]:
        lent = request.args[0] if request.operation is Operation.APPLY else request.owner
        if id(lent) not in self._lent:
            raise BadMessage("not an object of the test's")
        return lending.use_of(lent, request)

    def _resolve(self, kept: Reference) -> object:
        value = super()._resolve(kept)
        is_coroutine = isinstance(kept, Handle) and kept.classes[:1] == ("builtins:coroutine",)
        return self._awaited(value) if is_coroutine else value

    async def _awaited(self, coroutine: object) -> Any:
        return self.ask("run_coroutine", coroutine)

    def _send_process_state(self) -> None:
        if (state := self._process_state()) == self._sent:
            return
        self._sent = patches, stdin, *process = state

        def read(method: str, size: int) -> str:
            return str(getattr(stdin, method)(size))

        # All in tuples, since a list or a dict would be mirrored from now on.
        variables = tuple(each for each in os.environ.items() if each[0] != "PYTEST_CURRENT_TEST")
        arguments = tuple(patches.items()), stdin and read, (*process[:3], variables)
        super().send(Operation.CALL, None, "follow", arguments, label="follow")

    def _process_state(self) -> tuple[Any, ...]:
        patches = {
            (name, key): now
            for name, watched in self._watched.items()
            for key, now in watched.found().items()
        }
        stdin = None if type(sys.stdin).__module__ == "_pytest.capture" else sys.stdin
        variables = dict(vars(os.environ)["_data"])
        variables.pop(b"PYTEST_CURRENT_TEST", None)
        return patches, stdin, os.getcwd(), (*map(str, sys.argv),), (*sys.path,), variables


class SuiteFiles(SharedFiles):
    def __init__(self, withheld: Collection[str], protected: Collection[str]) -> None:
        """`protected` are the course's files that the worker cannot change here."""
        super().__init__(Path.cwd(), send_all=True)
        self._withheld, self._protected = set(withheld), protected
        self.written: set[str] = set()
        self.folder.changes()

    def mention(self, text: str) -> None:
        """Send the tests' files that an argument names, as in `python sort.py < numbers.txt`."""
        for name in [name for name in self._withheld if name.rpartition("/")[2] in text]:
            self._withheld.remove(name)
            self._unsent[name] = (self.folder.root / name).read_bytes()

    def in_worker(self, value: Any) -> Any:
        return value

    def take_in(self, changes: Mapping[str, bytes | None]) -> None:
        for name, content in changes.items():
            if os.path.normpath(name) not in self._protected and not name.endswith(_CODE):
                self.written.update([] if self._has(name, content) else [name])
                self.folder.apply({name: content})

    def _has(self, name: str, content: bytes | None) -> bool:
        path = self.folder.root / name
        return name.endswith("/") or (path.is_file() and path.read_bytes() == content)


def _is_large_input(file: Any) -> bool:
    """The worker opens such a file itself, since asking for each line would take too long."""
    with contextlib.suppress(AttributeError, OSError, ValueError):
        return not file.writable() and os.fstat(file.fileno()).st_size > _LARGE_FILE
    return False


def _is_logged(logger: str, level: int) -> bool:
    return logging.getLogger(logger).isEnabledFor(level)


def _log(name: str, level: int, message: str) -> None:
    logger = logging.getLogger(name)
    logger.handle(logger.makeRecord(name, level, "", 0, message, (), None))


def _warn(text: str, class_names: Sequence[str]) -> None:
    kind: Any = classes.exception_class(class_names, "")
    warnings.warn(text, kind, stacklevel=1)


def _is_other_path(value: object) -> bool:
    """Whether it is a path that cannot be sent as it is, such as pytest's `tmpdir`."""
    is_path = hasattr(type(value), "__fspath__") and not callable(value)  # A MagicMock has it too.
    return is_path and not issubclass(type(value), PurePath)


def _is_text(value: Any) -> bool:
    if type(value) in (list, tuple) and len(value) < 100:
        return all(map(_is_text, value))
    return issubclass(type(value), str | PurePath | io.IOBase)


def _within_limits(message: Message) -> Message:
    check_size(len(message.tree), len(message.buffers), sum(map(len, message.buffers)))
    return message
