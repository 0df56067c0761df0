"""What the solutions folder has to say about each check, worked out once and kept.

A handout has no solutions folder, so it carries a `Recording` of all this for the public checks.
"""

import math
from collections.abc import Callable
from functools import cached_property

import msgspec
import numpy as np
from msgspec import Struct

from grader.checks.attempt import Attempt
from grader.checks.plugin import Check
from grader.checks.verdict import Verdict
from grader.course import Course, Exercise
from grader.course.mistakes import Mistake, Variant, read_variants
from grader.course.model import read_source
from grader.errors import GraderError
from grader.results.model import Status
from grader.sandbox import replies
from grader.sandbox.codec import Message
from grader.sandbox.programs import Loaded, LocalProgram, Program, Request
from grader.sandbox.replies import Reply
from grader.sandbox.sharing import message_digest

FORMAT = 1
Run = Callable[[Check, Program, float], tuple[Attempt, Verdict]]


class Answer(Struct, array_like=True):
    """One reply, as bytes."""

    name: str
    tree: bytes
    buffers: list[bytes]
    question: bytes = b""

    @classmethod
    def of(cls, name: str, message: Message, question: bytes = b"") -> "Answer":
        return cls(name, message.tree, [part.tobytes() for part in message.buffers], question)

    def message(self) -> Message:
        return Message(self.tree, [np.frombuffer(part, np.uint8) for part in self.buffers])


class Trace(Struct, array_like=True):
    """How a check went with the reference, or a known mistake, in the student's place."""

    passed: bool
    message: str
    seconds: float
    answers: list[Answer]

    @property
    def tasks(self) -> list[str]:
        return [answer.name.partition(".")[0] for answer in self.answers]


class CheckKey(Struct):
    answers: list[Answer] = []
    """To the check's calls of `reference`, in order."""
    baseline: Trace | None = None
    mistakes: dict[int, Trace] = {}


class Recording(Struct):
    format: int = FORMAT
    mistakes: list[Mistake] = []
    checks: dict[str, CheckKey] = {}
    hidden_points: float = 0.0
    stand_in_data: bool = False
    pace: list[float] = []
    """Seconds that `pace.measure` took where this was recorded."""


class AnswerKey:
    def __init__(self, course: Course, exercise: Exercise, run: Run) -> None:
        self._course, self._exercise, self._run = course, exercise, run
        self.is_live = not course.is_handout
        self.recording = Recording() if self.is_live else _read_recording(exercise)
        self.unrecordable: set[str] = set()
        """Checks whose questions to the reference differ from run to run, or hold a function."""
        self._programs: dict[str, LocalProgram] = {}

    @cached_property
    def variants(self) -> list[Variant]:
        return read_variants(self._exercise)

    @cached_property
    def mistakes(self) -> list[Mistake]:
        return [item.mistake for item in self.variants] if self.is_live else self.recording.mistakes

    @cached_property
    def sources(self) -> dict[str, str]:
        return {
            **load_references(self._course),
            self._exercise.name: read_source(self._exercise.reference),
        }

    def reference(self, check: Check) -> Program:
        return _Reference(self, check)

    def known_baseline(self, check: Check) -> Trace | None:
        return self.of(check).baseline

    def baseline(self, check: Check) -> Trace:
        kept = self.of(check)
        if kept.baseline is None:
            kept.baseline = self._trace(check, self.program("as student"))
            # The least of a few runs is the one least disturbed.
            for _ in range(2 if check.time_limit and kept.baseline.seconds < 0.1 else 0):
                again = self._trace(check, self.program("as student"))
                kept.baseline.seconds = min(kept.baseline.seconds, again.seconds)
        return kept.baseline

    def mistake_trace(self, check: Check, number: int) -> Trace | None:
        kept = self.of(check).mistakes
        if number not in kept and self.is_live:
            program = self.program(f"mistake {number}", self.variants[number].source)
            kept[number] = self._trace(check, program)
        return kept.get(number)

    def of(self, check: Check) -> CheckKey:
        if check.id not in self.recording.checks:
            if not self.is_live:
                raise self.out_of_date()
            self.recording.checks[check.id] = CheckKey()
        return self.recording.checks[check.id]

    def out_of_date(self) -> GraderError:
        checks = self._exercise.public_checks
        return GraderError(f"{checks} was changed. Restore it from a fresh copy of the handout.")

    def program(self, role: str, source: str | None = None) -> LocalProgram:
        if role not in self._programs:
            name = self._exercise.name
            sources = self.sources if source is None else {**self.sources, name: source}
            program = LocalProgram.from_sources(name, sources, self._exercise.settings.packages)
            for module, line, problem in program.loaded.notes if source is None else ():
                path = self._course.exercises[module].reference
                raise GraderError(f"{path}, line {line}, does not load. {problem}")
            self._programs[role] = program
        return self._programs[role]

    def _trace(self, check: Check, program: Program) -> Trace:
        attempt, verdict = self._run(check, program, math.inf)
        program.close()
        if isinstance(attempt.error, GraderError):
            raise attempt.error
        answers = [
            Answer.of(call.name, call.reply.message)
            for call in attempt.calls
            # What a timed check returns is large, and says nothing that the others do not.
            if call.reply.message and not check.time_limit
        ]
        return Trace(verdict.status is Status.PASSED, verdict.message, attempt.seconds, answers)


class _Reference:
    """The reference for one run of one check: it answers from memory whenever it can."""

    loaded = Loaded()

    def __init__(self, key: AnswerKey, check: Check) -> None:
        self._key, self._check = key, check
        self._asked = 0
        self._history = b""
        """A digest of the calls so far that made or used objects; later answers depend on them."""
        self._unsent: list[Request] = []
        self._is_running = False

    def call(self, request: Request, seconds: float) -> Reply:
        answers, at = self._key.of(self._check).answers, self._asked
        self._asked += 1
        if not self._key.is_live:
            if at >= len(answers):
                raise self._key.out_of_date()
            return replies.parse(answers[at].message(), request.resolve)
        question = self._history + message_digest(request.message)
        calls_back = b'["handle",-' in request.message.tree
        if at < len(answers) and answers[at].question == question and not calls_back:
            reply = replies.parse(answers[at].message(), request.resolve)
            was_sent = False
        else:
            reply, was_sent = self._compute(request), True
            assert reply.message
            if at < len(answers) or calls_back:
                self._key.unrecordable.add(self._check.id)
            if at == len(answers):
                answers.append(Answer.of("", reply.message, question))
        assert reply.message
        if b'["handle",' in request.message.tree + reply.message.tree:
            self._history = question
            self._unsent += [] if was_sent else [request]
        return reply

    def _compute(self, request: Request) -> Reply:
        program = self._key.program("as reference")
        if not self._is_running:
            self._is_running = True
            program.close()
        for earlier in self._unsent:
            program.call(earlier, math.inf)
        self._unsent.clear()
        return program.call(request, math.inf)

    def close(self) -> None:
        """There is nothing to drop."""


def load_references(course: Course) -> dict[str, str]:
    """Every reference in the course, since one may import another."""
    written = [item for item in course.exercises.values() if item.reference.is_file()]
    return {item.name: read_source(item.reference) for item in written}


def _read_recording(exercise: Exercise) -> Recording:
    try:
        recording = msgspec.msgpack.decode(exercise.recording.read_bytes(), type=Recording)
    except (OSError, msgspec.DecodeError):
        recording = None
    if recording is None or recording.format != FORMAT:
        raise GraderError(
            f"{exercise.recording} is missing, damaged or for another version of the grader. "
            "Restore it from the handout, and run `pip install .` there."
        )
    return recording
