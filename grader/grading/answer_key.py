"""Computes and caches what the reference and the known mistakes answer in each check.

References and known mistakes run in workers of their own, as a student's code does. A handout has
no solutions folder, so it carries a `Recording` of all this for the public checks.
"""

import ast
import contextlib
import time
import warnings
from collections.abc import Callable, Collection, Sequence
from functools import cached_property

from msgspec.structs import replace

from grader.checks.proxies.comparing import EQUAL_BUT_DIFFERENT
from grader.checks.proxies.log import Call
from grader.checks.proxies.target import target_of
from grader.course import Course, Exercise, parse
from grader.course.mistakes import Mistake, Variant, read_variants
from grader.course.work import SourceFile, Work
from grader.errors import GraderError
from grader.grading import untouched
from grader.grading.check_run import CheckRun
from grader.grading.recording import Answer, CheckKey, Recording, Trace, read_recording
from grader.grading.reference import (
    REFERENCE_SECONDS,
    CachedReference,
    RelayedAnswers,
    RelayedReference,
)
from grader.grading.runner.check import Check
from grader.grading.runner.verdict import Verdict
from grader.overruns import Overrun
from grader.results.model import Status
from grader.sandbox.failures import SandboxFault
from grader.sandbox.parsing import parsed_statements
from grader.sandbox.trusted.program import Program, SandboxedProgram

_MISTAKE_SECONDS = 0.5


class AnswerKey:
    def __init__(
        self,
        course: Course,
        exercise: Exercise,
        run: Callable[[Check, Program, float], CheckRun],
        start: Callable[[Work], SandboxedProgram],
    ) -> None:
        self._course, self._exercise, self._run, self._start = course, exercise, run, start
        self.has_solutions = not course.is_handout
        self.recording = Recording() if self.has_solutions else read_recording(exercise)
        self.needs_saving = False
        self.unrecordable: set[str] = set()
        """Checks whose questions to the reference differ from run to run, or hold a function."""
        self._stored: set[str] = set()
        self._relayed = RelayedAnswers()
        self._mistake_loaded: int | None = None
        self._programs: dict[str, SandboxedProgram] = {}

    @cached_property
    def variants(self) -> list[Variant]:
        return read_variants(self._exercise)

    @cached_property
    def mistakes(self) -> list[Mistake]:
        if self.has_solutions and not self.recording.mistakes:
            self.recording.mistakes = [variant.mistake for variant in self.variants]
        return self.recording.mistakes

    @cached_property
    def work(self) -> Work:
        return reference_work(self._course, self._exercise)

    @cached_property
    def statements(self) -> list[ast.stmt]:
        """The top level of the reference's own modules."""
        modules = self._exercise.prepare(self._exercise.reference_work()).modules
        return [each for file in modules.values() for each in parsed_statements(file.text)]

    @cached_property
    def stub_digests(self) -> dict[str, str]:
        if self.has_solutions:
            self.recording.stub_digests = untouched.stub_digests(self._exercise)
        return self.recording.stub_digests

    def parameters(self, task: str) -> list[str]:
        """The reference function's parameter names, or [] unless all can be passed by keyword."""
        for each in reversed(self._statements):
            if isinstance(each, ast.FunctionDef) and each.name == task:
                given = each.args
                is_plain = not (given.posonlyargs or given.vararg or given.kwarg)
                return [one.arg for one in (*given.args, *given.kwonlyargs) if is_plain]
        return []

    @cached_property
    def _statements(self) -> list[ast.stmt]:
        exercise, modules = self._exercise, self._exercise.prepare(self.work).modules
        files = [modules[exercise.name]] if exercise.has_main else modules.values()
        return [each for file in files for each in parsed_statements(file.text)]

    def work_with(self, source: str) -> Work:
        """The reference work, with `source` in place of this exercise's module."""
        file = SourceFile(f"{self._exercise.name}.py", source)
        return replace(self.work, modules={**self.work.modules, self._exercise.name: file})

    def require_reference(self) -> None:
        """Raise if the reference does not parse. Run-time errors show in its first check."""
        if self._exercise.has_main and not self.work.modules[self._exercise.name].cells:
            parse(self._exercise.reference)

    def reference(self, check: Check, seconds: float) -> Program:
        return CachedReference(self, check, seconds)

    def relayed_reference(self) -> RelayedReference:
        """The reference that answers a student's own calls of a replaced task."""

        def start() -> Program:
            program = self._start(self.work)
            if self._exercise.has_main:
                program.run_to(None)
            return program

        return RelayedReference(start, self._relayed)

    def take_stored(self, recording: Recording) -> None:
        self.recording, self._stored = recording, set(recording.checks)

    def baseline(
        self, check: Check, *, here: bool = False, limit: float = REFERENCE_SECONDS
    ) -> Trace:
        """The trace of the check with the reference in the student's place.

        With `here`, a baseline stored by an earlier run is discarded and measured again.
        """
        kept = self.of(check)
        if here and check.id in self._stored:
            self._stored.remove(check.id)
            kept.baseline = None
        if kept.baseline is None:
            baseline = self._trace(check, self.program("as student"), limit)
            # Noise only adds time, so keep the fastest of three runs.
            for _ in range(2 if check.has_tight_limit and baseline.seconds < 0.1 else 0):
                again = self._trace(check, self.program("as student"), limit)
                baseline.seconds = min(baseline.seconds, again.seconds)
            kept.baseline = baseline
        return kept.baseline

    def compute_baselines(self, checks: Sequence[Check], *, mistakes: bool = False) -> None:
        checks = [check for check in checks if check.item]
        # A sandbox fault is ignored here: it recurs, and is reported, when a student is graded.
        with (
            contextlib.closing(self),
            contextlib.suppress(SandboxFault),
            warnings.catch_warnings(action="ignore"),
        ):
            for check in checks:
                self.baseline(check)
            for number, mistake in enumerate(self.mistakes if mistakes else ()):
                for check in (each for each in checks if each.is_cheap and not mistake.loops):
                    if not set(self.baseline(check).tasks).isdisjoint(mistake.tasks):
                        self.mistake_trace(check, number)

    def mistake_trace(self, check: Check, number: int) -> Trace | None:
        kept = self.of(check).mistakes
        if number not in kept and self.has_solutions:
            limit = max(_MISTAKE_SECONDS, 50 * self.baseline(check).seconds)
            program = self.program("as mistakes")
            if self._mistake_loaded != number:
                work = self._exercise.prepare(self.work_with(self.variants[number].source))
                program.load_instead({name: file.text for name, file in work.modules.items()})
                self._mistake_loaded = number
            kept[number] = self._trace(check, program, limit)
        return kept.get(number)

    def top_level_seconds(self) -> float:
        """The seconds that the reference's top-level statements take to run."""
        if self.recording.top_level_seconds is None and self.has_solutions:
            with contextlib.closing(self._start(self.work)) as program:
                program.run_to(None)
                self.recording.top_level_seconds = program.top_level.spent["needed"]
                self.needs_saving = True
        return self.recording.top_level_seconds or 0.0

    def of(self, check: Check) -> CheckKey:
        if check.id not in self.recording.checks:
            if not self.has_solutions:
                raise self.out_of_date()
            self.recording.checks[check.id] = CheckKey()
        return self.recording.checks[check.id]

    def out_of_date(self) -> GraderError:
        checks = self._exercise.public_checks
        return GraderError(f"{checks} was changed. Restore it from a fresh copy of the handout.")

    def program(self, role: str) -> SandboxedProgram:
        self.needs_saving = True
        if role not in self._programs:
            self._programs[role] = self._start(self.work)
        return self._programs[role]

    def close(self) -> None:
        """End its workers. What they answered is kept."""
        self._mistake_loaded = None
        while self._programs:
            self._programs.popitem()[1].close()

    def _trace(self, check: Check, program: Program, limit: float) -> Trace:
        started, run = time.monotonic(), self._run(check, program, limit)
        waits = time.monotonic() - started
        if run.verdict.is_our_fault:
            raise SandboxFault(run.verdict.message)
        if self._exercise.is_imported and (run.log.assumed_equal or run.log.forgery):
            run.log.unconfirmed = run.log.forgery or EQUAL_BUT_DIFFERENT
        elif run.log.assumed_equal and run.verdict.status is Status.PASSED:
            run.verdict = Verdict(Status.FAILED, EQUAL_BUT_DIFFERENT)
        calls = run.log.calls
        answers = [
            Answer.of(call.name, call.reply.message)
            for call in calls
            # A timed check's replies are large and add nothing to diagnosis, so they are not kept.
            if call.reply.message and not check.time_limit
        ]
        passed, seconds = (
            run.verdict.status is Status.PASSED,
            sum(c.reply.self_timed for c in calls),
        )
        if self._exercise.is_imported:
            # Imported tests may make thousands of calls, whose overhead is charged to the student.
            seconds = max(seconds, run.log.seconds / 10)
        objects, compared = sorted(run.log.objects_from), sorted(run.log.compared_attributes)
        size = run.log.reply_bytes
        overran = isinstance(run.log.error, Overrun) or run.verdict.status is Status.TIMED_OUT
        fixed = _input_free_names(calls, self._exercise.tasks)
        run.log.free_large_results(arguments=True)
        return Trace(
            passed,
            run.verdict.message,
            seconds,
            answers,
            None,
            compared,
            overran,
            size,
            fixed,
            objects,
            run.log.unconfirmed,
            sorted(run.log.changed),
            waits,
        )


def _input_free_names(calls: Sequence[Call], tasks: Collection[str]) -> list[str]:
    had_input, names = set(), []
    for call in calls:
        if call.task in tasks and (call.args or call.kwargs):
            had_input.add(call.task)
        value = call.reply.value
        if call.task not in had_input and value is not None and not target_of(value):
            names.append(call.name)
    return list(dict.fromkeys(names))


def reference_work(course: Course, exercise: Exercise) -> Work:
    """The exercise's reference, with those of the others that it may import."""
    work, waiting = exercise.reference_work(), dict(course.exercises)
    modules, answers = dict(work.modules), dict(work.answers)
    while named := [
        name
        for name in waiting.keys() - modules.keys()
        if waiting[name].reference.is_file() and any(name in file.text for file in modules.values())
    ]:
        for name in sorted(named):
            other = waiting.pop(name).reference_work()
            modules, answers = modules | other.modules, answers | other.answers
    return replace(work, modules=modules, answers=answers)
