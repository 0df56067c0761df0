"""The workers that run one suite on one submission, and the calls that the grader makes of them."""

import contextlib
import importlib.metadata
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import astuple, replace

from grader.course import Exercise
from grader.course.suites import Suite
from grader.course.work import Work
from grader.grading import programs
from grader.grading.ordinary.replaying import Recorder, moved
from grader.grading.recording import Step, SuiteKey
from grader.grading.sandboxes import Sandboxes
from grader.sandbox import protocol
from grader.sandbox.failures import CallFailure, Stopped
from grader.sandbox.protocol import Load, Operation, Raised, Request
from grader.sandbox.pytest_internals import compile_tests
from grader.sandbox.suites.records import MORE_TESTS, Outcome
from grader.sandbox.trusted.launcher import PytestStart
from grader.sandbox.trusted.program import Exchange, Relay, SandboxedProgram
from grader.sandbox.trusted.replies import Reply
from grader.sandbox.values.message import Message

_JUDGE = "grader.imported.judge:Judge"


class Allowance(NamedTuple):
    seconds: float
    waiting: float = 0.0


@dataclass
class Ran:
    """One test in one worker. Without an outcome, the reply says why the worker gave none."""

    reply: Reply
    outcome: Outcome | None = None
    limit: float = 0.0
    waited: float = 0.0
    is_at_import: bool = False
    steps: list[Step] | None = None


@dataclass
class Workers:
    sandboxes: Sandboxes
    exercise: Exercise
    suite: Suite
    key: SuiteKey
    work: Work
    settings: Load
    kept: dict[str, SandboxedProgram]
    """The workers that the public tests leave running for the hidden ones. See `kept_workers`."""
    relay: Relay | None = None
    is_followed: bool = False
    """Hidden tests come next, so the session's fixtures are not torn down after the last test."""

    def project(self, files: Mapping[str, bytes]) -> SandboxedProgram:
        """A worker with the student's files, the provided ones, and these."""
        return programs.as_folder(
            self.sandboxes,
            self.exercise,
            self.work,
            self.settings,
            files,
            self.relay,
            pytest=self._pytest,
        )

    def beside(
        self,
        keys: Sequence[str],
        importing: Allowance,
        allowance: Callable[[str], Allowance],
    ) -> Iterator[tuple[str, Ran]]:
        """Run the tests beside the student's code. If one kills the worker, start another."""
        waiting = list(keys)
        while waiting:
            program, reply = self._with_tests(self.files_of(waiting), importing)
            if reply.failure:
                break
            while waiting:
                key = waiting.pop(0)
                following = next(iter(waiting), MORE_TESTS if self.is_followed else None)
                ran = ask_for_outcome(program, allowance(key), key, following)
                yield key, ran
                if not ran.outcome:
                    self.kept.pop("beside").close()
                    break
        else:
            return
        # Importing killed the worker. That need not cost the tests of the other files.
        by_file: dict[str, list[str]] = {}
        for key in waiting:
            by_file.setdefault(key.partition("::")[0], []).append(key)
        for group in by_file.values():
            if len(by_file) > 1:
                yield from self.beside(group, importing, allowance)
            else:
                yield from (
                    (k, Ran(reply, None, importing.seconds, is_at_import=True)) for k in group
                )

    def _with_tests(self, files: Sequence[str], limit: Allowance) -> tuple[SandboxedProgram, Reply]:
        """A worker that has collected these files: the public tests' own, or else a new one."""
        if (program := self.kept.get("beside")) and self.key.follows_public:
            code = {name: compile_tests(self.suite.files[name]) for name in files}
            reply = ask(program, limit, "add_tests", self.suite.files, code)
            if not (reply.failure or (reply := self.collect(program, files, limit)).failure):
                return program, reply
        if program:
            program.close()
        program = self.kept["beside"] = self.project(self.suite.files)
        if (reply := self.collect(program, files, limit)).failure:
            self.kept.pop("beside").close()
        return program, reply

    @contextlib.contextmanager
    def apart(
        self, keys: Sequence[str], importing: Allowance, *, is_recorded: bool = False
    ) -> Iterator["Apart"]:
        """The judge with these tests collected, and the student's worker that it asks."""
        exercise, key = self.exercise, self.key
        settings = Load(exercise.name, {}, self.settings.packages)
        judge = programs.as_folder(
            self.sandboxes,
            exercise,
            self.work,
            settings,
            self.suite.files,
            judge=_JUDGE,
            pytest=self._pytest,
        )
        with contextlib.closing(judge), contextlib.closing(self.without_tests()) as student:
            apart = Apart(judge, student, exercise.check_seconds, is_recorded)
            withheld = self._withheld if key.shares_files else None
            answers = sorted(programs.files_of(exercise, self.work)[0])
            apart.ask("connect", importing, answers, withheld, key.written)
            collected = apart.ask("collect", importing, *self._to_collect(self.files_of(keys)))
            if apart.recorder:
                steps, has_read_answer = apart.recorder.take(), collected.value
                apart.steps_at_import = None if has_read_answer else steps
            yield apart

    def without_tests(self) -> SandboxedProgram:
        """Its replies have no times or line numbers, so that right answers' replies are equal."""
        settings = replace(self.settings, is_secret=False, reports_places=False)
        settings.forbid, settings.must_call, settings.watch_loops = [], [], False
        return programs.as_folder(
            self.sandboxes,
            self.exercise,
            self.work,
            settings,
            {name: self.suite.files[name] for name in self.key.inputs},
            self.relay,
            without=self._withheld,
        )

    @property
    def _withheld(self) -> list[str]:
        tests = {*self.suite.files_to_collect, *(n for n in self.suite.files if "conftest" in n)}
        given = {*self.exercise.provided_files, *self.key.inputs}
        return [name for name in self.suite.files if name in tests or name not in given]

    def files_of(self, keys: Collection[str]) -> list[str]:
        named = {key.partition("::")[0] for key in keys}
        return [name for name in self.suite.files_to_collect if name in named]

    def collect(self, program: SandboxedProgram, files: Sequence[str], limit: Allowance) -> Reply:
        return ask(program, limit, "collect", *self._to_collect(files))

    def _to_collect(self, files: Sequence[str]) -> tuple[Any, ...]:
        return list(files), list(map(astuple, self.key.doctests)), self._pytest.arguments

    @cached_property
    def _pytest(self) -> PytestStart:
        suite, plugins = self.suite, _plugins_among(self.exercise.worker_packages)
        settings = {name: suite.files[name] for name in [suite.settings.file] if name}
        return PytestStart([*suite.pytest_arguments, *plugins], settings)


class Apart:
    """Passes the judge's requests on to the student's worker, and times that worker."""

    def __init__(
        self, judge: SandboxedProgram, student: SandboxedProgram, seconds: float, is_recorded: bool
    ) -> None:
        self._judge, self._student, self._judges_seconds = judge, student, seconds
        self.lost: Reply | None = None
        """Why one of the two workers is gone."""
        self._homes = judge.home(), student.home()
        self.recorder = Recorder(self._homes[1]) if is_recorded else None
        self.steps_at_import: list[Step] | None = None

    def run(self, key: str, following: str | None, given: Allowance, known: Outcome | None) -> Ran:
        reply = self.lost or self.ask("run_test", given, key, following, msgspec.to_builtins(known))
        ran = _as_ran(self.lost or reply, given)
        ran.steps = self.recorder.take() if self.recorder and ran.outcome else None
        return ran

    def ask(self, name: str, given: Allowance, *args: Any) -> Reply:
        if self.lost:
            return self.lost
        self._left, self._waiting = given
        own = Allowance(self._judges_seconds, given.waiting)
        reply = ask(self._judge, own, name, *args, call_back=self._forward)
        self.lost = self.lost or (reply if reply.failure else None)
        reply.seconds = given.seconds - self._left
        return reply

    def _forward(self, request: Message) -> Message:
        reply = self.lost
        if reply is None:
            exchange = Exchange(self._for_student(request), is_raw=True)
            exchange.call_back, exchange.may_wait = self._call_back, self._waiting
            reply = self._student.call(exchange, max(self._left, 0.001))
            self._left -= reply.seconds
        if reply.message is None:
            self.lost = reply
            return protocol.encode(Raised(CallFailure.CRASH, "the worker ended"))
        return self._for_judge(reply.message)

    def _call_back(self, request: Message) -> Message:
        exchange = Exchange(self._for_judge(request), call_back=self._forward, is_raw=True)
        if (answer := self._judge.call(exchange, 0).message) is None:
            raise Stopped(CallFailure.CHANNEL)
        return self._for_student(answer)

    def _for_student(self, message: Message) -> Message:
        message = moved(message, *self._homes)
        if self.recorder:
            self.recorder.sent(message)
        return message

    def _for_judge(self, message: Message) -> Message:
        if self.recorder:
            self.recorder.heard(message)
        return moved(message, *self._homes[::-1])


@contextlib.contextmanager
def kept_workers() -> Iterator[dict[str, SandboxedProgram]]:
    """Only one submission's tests share these, and its hidden ones always come last."""
    kept: dict[str, SandboxedProgram] = {}
    try:
        yield kept
    finally:
        for program in kept.values():
            program.close()


def ask(
    program: SandboxedProgram,
    given: Allowance,
    name: str,
    *args: Any,
    call_back: Callable[[Message], Message] | None = None,
) -> Reply:
    """Call a method of the worker's driver."""
    message = protocol.encode(Request(Operation.CALL, None, name, args))
    exchange = Exchange(message, call_back=call_back, may_wait=given.waiting)
    return program.call(exchange, given.seconds)


def ask_for_outcome(program: SandboxedProgram, given: Allowance, *args: Any) -> Ran:
    started = time.monotonic()
    ran = _as_ran(ask(program, given, "run_test", *args), given)
    ran.waited = time.monotonic() - started
    return ran


def _as_ran(reply: Reply, given: Allowance) -> Ran:
    if reply.failure:
        return Ran(reply, None, given.seconds)
    try:
        return Ran(reply, msgspec.convert(reply.value, Outcome), given.seconds)
    except (msgspec.ValidationError, UnicodeError):
        return Ran(Reply(CallFailure.CHANNEL), None, given.seconds)


@cache
def _plugins_among(packages: tuple[str, ...]) -> list[str]:
    """pytest's options that load the plugins among these packages, such as `pytest_mock`."""
    if not any(name.startswith("pytest_") for name in packages):
        return []
    points = importlib.metadata.entry_points(group="pytest11")
    return [f"-p{each.module}" for each in points if each.module.partition(".")[0] in packages]
