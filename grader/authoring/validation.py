"""Proves one exercise fair to right answers and strict with wrong ones."""

import ast
import math
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from grader.checks.plugin import Check
from grader.course.mistakes import Mistake, Variant
from grader.course.model import parse, read_source
from grader.grading.engine import Engine
from grader.grading.sandboxes import Sandboxes
from grader.results.model import CheckResult, ExerciseResult, Status
from grader.sandbox import replies
from grader.sandbox.codec import Message, decode, encode
from grader.sandbox.programs import Loaded, Program, Request
from grader.sandbox.replies import Reply
from grader.sandbox.sharing import message_digest
from grader.source import SourceFile, Work

_RIGHT_ANSWERS = 2
_GUESSES = 6
_NONE = encode(("returned", None, [], "", 0.0, False))


class Validation:
    def __init__(self, engine: Engine, name: str, sandboxes: Sandboxes) -> None:
        self._engine, self._name, self._sandboxes = engine, name, sandboxes
        self._examiner = engine.examiners[name]
        self._exercise, self._key = self._examiner.exercise, self._examiner.key
        self._checks = self._examiner.checks

    def problems(self, *, first_seed: bool) -> Iterator[str]:
        """Other seeds change only the hidden checks, so the costly public ones are left out."""
        checks = [check for check in self._checks if first_seed or check.hidden or check.is_cheap]
        if first_seed:
            yield from self._form()
        lost = list(self._losses("the reference", self._exercise.reference, checks))
        yield from lost
        if lost:
            return
        for path in self._exercise.right_answers:
            yield from self._losses(f"right/{path.name}", path, checks)
        for variant in self._key.variants:
            yield from self._mistake(variant)
        with warnings.catch_warnings(action="ignore"):
            yield from self._guessing()
        if first_seed:
            yield from self._stub()
            for check in self._checks:
                if not check.hidden and check.id in self._key.unrecordable:
                    yield (
                        f"{check.id} cannot run in a handout: it passes the reference a function, "
                        "or something that depends on the student's answer"
                    )

    def _grade(self, source: str, checks: Sequence[Check]) -> ExerciseResult:
        sources = {**self._key.sources, self._name: source}
        work = Work({name: SourceFile(f"{name}.py", text) for name, text in sources.items()})
        return self._engine.grade(work, self._name, self._sandboxes, checks)

    def _form(self) -> Iterator[str]:
        exercise = self._exercise
        if not (exercise.folder / "README.md").is_file():
            yield "there is no README.md for students"
        if len(exercise.right_answers) < _RIGHT_ANSWERS:
            yield f"it needs {_RIGHT_ANSWERS} other right answers in its solutions' right/ folder"
        written = {ast.dump(parse(path)) for path in (exercise.reference, *exercise.right_answers)}
        if len(written) <= len(exercise.right_answers):
            yield "two of its right answers are the same code"
        reference = dict(_signatures(parse(exercise.reference).body))
        for name, signature in _signatures(parse(exercise.stub).body):
            if reference.get(name) != signature:
                theirs = (
                    f"`{name}({reference[name]})`" if name in reference else "no such signature"
                )
                yield f"the stub has `{name}({signature})`, but the reference has {theirs}"

    def _losses(self, who: str, path: Path, checks: Sequence[Check]) -> Iterator[str]:
        result = self._grade(read_source(path), checks)
        for note in result.notes:
            yield f"{who} does not load cleanly: {note.message}"
        for check in result.checks:
            if check.status is not Status.PASSED:
                yield f"{who} loses points on {_described(check)}"

    def _stub(self) -> Iterator[str]:
        result = self._grade(read_source(self._exercise.stub), self._checks)
        for check in result.checks:
            if check.status is not Status.NOT_STARTED:
                yield f"the stub does not show as not started on {_described(check)}"

    def _mistake(self, variant: Variant) -> Iterator[str]:
        who, name = f"the mistake {variant.name}", variant.mistake.id
        likely = self._likely_to_show(variant.mistake)
        result = self._grade(variant.source, likely)
        if name not in {check.mistake for check in result.checks} and likely != self._checks:
            result = self._grade(variant.source, self._checks)
        named = {check.mistake for check in result.checks} - {None}
        for note in result.notes:
            yield f"{who} does not load cleanly: {note.message}"
        for check in result.checks:
            if "NameError" in check.message:
                yield f"{who} uses a name that it cannot see: {check.message}"
        for flag in result.flags:
            yield f"on {who}, {flag} (read answers with as_array or as_parts)"
        if result.score is None:
            ungraded = next(check for check in result.checks if check.score is None)
            yield f"{who} cannot be graded by {_described(ungraded)}"
        elif result.score == result.max_score:
            yield f"{who} loses no points"
        elif others := named & {mistake.id for mistake in self._key.mistakes} - {name}:
            yield f"{who} is diagnosed as {', '.join(sorted(map(str, others)))}"
        elif name not in named:
            yield f"{who} loses points but is not diagnosed: no check tells it from the others"

    def _likely_to_show(self, mistake: Mistake) -> list[Check]:
        """The cheap checks of each task that it can touch. A slow mistake needs the timed too."""
        cheap = [check for check in self._checks if check.is_cheap]
        called = {check: self._key.baseline(check).tasks for check in cheap}
        touched = {tasks[0] for tasks in called.values() if set(tasks) & set(mistake.tasks)}
        return [
            check
            for check in self._checks
            if (check.time_limit and mistake.loops)
            or touched.intersection(called.get(check, ())[:1])
        ]

    def _guessing(self) -> Iterator[str]:
        def passes(check: Check, program: Program) -> bool:
            return self._examiner.run(check, program, math.inf)[1].credit > 0

        memory = _Memoriser(self._key.program("as student"))
        for check in self._checks:
            if not check.hidden:
                passes(check, memory)
            if passes(check, _Parrot(lambda request: _NONE)):
                yield f"{check.id} is passed by code that only returns None"
        for check in self._checks:
            if check.hidden and any(passes(check, memory.parrot(at)) for at in range(_GUESSES)):
                yield f"{check.id} is passed by code that only repeats the public checks' answers"


class _Parrot:
    """A submission that computes nothing."""

    loaded = Loaded()

    def __init__(self, answer: Callable[[Request], Message]) -> None:
        self._answer = answer

    def call(self, request: Request, seconds: float) -> Reply:
        return replies.parse(self._answer(request), request.resolve)

    def close(self) -> None:
        """There is nothing to drop."""


class _Memoriser(_Parrot):
    """Passes calls on to the reference, and remembers its answers."""

    def __init__(self, reference: Program) -> None:
        self._reference = reference
        self._by_input: dict[bytes, Message] = {}
        self._by_function: dict[str, list[Message]] = defaultdict(list)

    def call(self, request: Request, seconds: float) -> Reply:
        reply = self._reference.call(request, seconds)
        assert reply.message
        self._by_input[message_digest(request.message)] = reply.message
        self._by_function[_function_of(request)].append(reply.message)
        return reply

    def parrot(self, guess: int) -> _Parrot:
        """Knows the public inputs' answers, and gives one of those for any other input."""

        def answer(request: Request) -> Message:
            seen = self._by_function.get(_function_of(request), [_NONE])
            return self._by_input.get(message_digest(request.message), seen[guess % len(seen)])

        return _Parrot(answer)


def _function_of(request: Request) -> str:
    return str(decode(request.message, copy=False)[1])


def _described(check: CheckResult) -> str:
    return f"{check.id} ({check.status}): {check.message}"


def _signatures(body: Sequence[ast.stmt], prefix: str = "") -> Iterator[tuple[str, str]]:
    for node in body:
        if isinstance(node, ast.ClassDef):
            yield from _signatures(node.body, f"{node.name}.")
        elif isinstance(node, ast.FunctionDef) and (node.name[0] != "_" or node.name == "__init__"):
            for argument in ast.walk(node.args):
                if isinstance(argument, ast.arg):
                    argument.annotation = None
            yield prefix + node.name, ast.unparse(node.args)
