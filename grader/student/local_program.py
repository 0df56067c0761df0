"""A student's own code in their own process, where a debugger works. No grade comes from this."""

import contextlib
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from grader.course import Exercise
from grader.course.work import Work
from grader.grading.programs import load_settings
from grader.grading.runner.check import Check
from grader.sandbox import protocol
from grader.sandbox.failures import CallFailure
from grader.sandbox.trusted import replies
from grader.sandbox.trusted.program import Exchange, WorkerState
from grader.sandbox.trusted.replies import Reply
from grader.sandbox.untrusted import operations
from grader.sandbox.untrusted.host import Host
from grader.sandbox.untrusted.loader import Loader
from grader.sandbox.values.message import Message
from grader.student.local_script import run_script
from grader.student.stopping import OutOfTime, cpu_limit


class LocalProgram:
    """Runs the code in this process, but copies arguments, so it behaves as in a worker."""

    is_local = True

    def __init__(
        self,
        exercise: Exercise,
        work: Work,
        checks: Sequence[Check] = (),
        *,
        root: Path | None = None,
        namespace: dict[str, Any] | None = None,
    ) -> None:
        """Run `work`, whose files are in `root`, or else use what `namespace` already defines."""
        self._name, self._is_live = exercise.name, namespace is not None
        self._settings = load_settings(exercise, work, checks)
        scripts = {name: file for name, file in work.modules.items() if not file.cells and root}
        self._paths = {name: str((root or Path()) / file.name) for name, file in scripts.items()}
        main = work.modules.get(exercise.name)
        self._checkpoints = dict(main.checkpoints) if main else {}
        self._host = Host(self._ask, None)
        self._host.on_error = self._remember
        self._exchanges: list[Exchange] = []
        self._failure: AssertionError | None = None
        self._calls: list[tuple[Message, Reply]] = []
        """The requests and replies of the current check."""
        self.last_error: BaseException | None = None
        self._line = 0
        self._exercise, self._work = exercise, work
        self._reset()
        # A whole program may wait for input, so it is imported only if a check calls into it.
        if self._is_live or not exercise.runs_programs:
            self._load(namespace)

    def begin_check(self) -> None:
        self.last_error = None
        self._calls.clear()

    def run_to(self, checkpoint: str | None) -> Reply:
        line = self._checkpoints.get(checkpoint or "", sys.maxsize)
        if not self._is_live:
            if line < self._line:
                self._reset()
            if not self._is_loaded:
                self._load(None)
            with self._at_top_level():
                self._host.loader.advance(self._name, line)
            self._line = line
        return Reply()

    def call(self, exchange: Exchange, seconds: float) -> Reply:
        if exchange.new_check:
            self.begin_check()
            # Objects from a fixture that outlasts its check must stay.
            self._host.start_check(keep_objects=True)
        as_sent = exchange.message.detached()
        request = self._host.decode(as_sent)
        if protocol.runs_script(as_sent):
            run = run_script(self._exercise, self._work, *request.args)
            return replies.parse(protocol.encode(protocol.Returned(run)), exchange.resolve)
        if not self._is_loaded:
            self._load(None)
        is_limited = self._is_live and not self._exchanges
        self._exchanges.append(exchange)
        try:
            with self._capturing(), cpu_limit(seconds) if is_limited else contextlib.nullcontext():
                answer = self._host.answer(request, exchange.message)
        except OutOfTime:
            if not is_limited:
                raise
            answer = protocol.encode(protocol.Raised(CallFailure.TIME, "", seconds=seconds))
            self._host.output.take()
        finally:
            self._exchanges.pop()
        if failure := self._failure:
            self._failure = None
            raise failure
        # The answer's buffers are views of arrays that the code may go on to change.
        reply = replies.parse(answer.detached(), exchange.resolve)
        reply.self_timed = reply.seconds
        self._calls.append((as_sent, reply))
        return reply

    def number_of(self, reply: Reply) -> int:
        return next(at for at, (_, known) in enumerate(self._calls) if known is reply)

    def call_again(self, number: int) -> tuple[Callable[..., Any], list[Any], dict[str, Any]]:
        """A call's function, and fresh copies of its arguments."""
        request = self._host.decode(self._calls[number][0])
        return self._host.callable_of(request)

    def debug(self, number: int) -> None:
        import pdb

        function, args, kwargs = self.call_again(number)
        pdb.runcall(function, *args, **kwargs)

    def close(self) -> None:
        operations.close_figures()

    def _reset(self) -> None:
        loader = self._host.loader = Loader(self._settings, paths=self._paths)
        self.loaded, self.filenames = loader.loaded, loader.filenames
        self.worker_state = WorkerState()
        self._line, self._is_loaded = 0, False

    def _load(self, namespace: dict[str, Any] | None) -> None:
        loader, self._is_loaded = self._host.loader, True
        with self._at_top_level():
            self._host.namespace = vars(loader.load(self._name)) if namespace is None else namespace

    @contextlib.contextmanager
    def _at_top_level(self) -> Iterator[None]:
        with self._capturing():
            yield
        self._host.printed_while_loading += self._host.output.take()
        self._host.figures_while_loading += operations.open_figures()
        for name, state in self._host.loader.modules.items():
            if sys.modules.get(name) is state.module:
                del sys.modules[name]

    @contextlib.contextmanager
    def _capturing(self) -> Iterator[None]:
        """Capture output, unless the code sets a breakpoint: a debugger needs the real terminal."""
        texts = self._settings.sources.values()
        if any("breakpoint(" in text or "set_trace(" in text for text in texts):
            yield
            return
        with (
            contextlib.redirect_stdout(self._host.output),
            contextlib.redirect_stderr(self._host.errors),
        ):
            yield

    def _ask(self, question: Message) -> Message:
        call_back = self._exchanges[-1].call_back
        assert call_back
        try:
            return call_back(question)
        except AssertionError as failure:
            self._failure = failure
            raise

    def _remember(self, error: BaseException) -> None:
        if isinstance(error, KeyboardInterrupt | OutOfTime) or type(error).__name__ == "BdbQuit":
            raise error
        self.last_error, self.last_traceback = error, error.__traceback__
