"""Naming the mistake. A wrong name is worse than none, so each has to fit all the evidence."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from grader.checks.attempt import Attempt
from grader.checks.compare import is_close
from grader.checks.failure import Failure
from grader.checks.plugin import Check
from grader.checks.reading import as_array
from grader.checks.verdict import Verdict, changing_call, parameter_names
from grader.course.mistakes import loop_depth
from grader.grading import patterns
from grader.grading.answer_key import Answer, AnswerKey
from grader.grading.patterns import Diagnosis
from grader.results.model import Status
from grader.sandbox import replies
from grader.sandbox.replies import Reply
from grader.sandbox.troubles import Trouble
from grader.values.handles import Handle

_EXPLAINABLE = (Status.FAILED, Status.ERROR)
_TELLING = (Trouble.EXCEPTION, Trouble.NOT_DATA)


@dataclass(eq=False)
class Outcome:
    check: Check
    attempt: Attempt
    verdict: Verdict

    @cached_property
    def task(self) -> str:
        return self.attempt.calls[0].name.partition(".")[0] if self.attempt.calls else ""

    @cached_property
    def replies(self) -> list[Reply]:
        """As they arrived: the check may since have sorted or changed the values."""
        arrived = (call.reply for call in self.attempt.calls)
        return [fresh_reply(reply.message) if reply.message else reply for reply in arrived]


def fresh_reply(message: Any) -> Reply:
    return replies.parse(message, lambda handle: Handle(0, "object"))


def same_reply(yours: Reply, answer: Answer) -> bool:
    theirs = fresh_reply(answer.message())
    if (yours.trouble, yours.detail) != (theirs.trouble, theirs.detail):
        return False
    return bool(yours.changed) == bool(theirs.changed) and is_close(
        yours.value, theirs.value, equal_nan=True
    )


class Diagnoser:
    """For one exercise of one submission."""

    def __init__(
        self, key: AnswerKey, outcomes: Sequence[Outcome], sources: Mapping[str, str]
    ) -> None:
        self._key, self._outcomes, self._sources = key, outcomes, sources
        self._matched: dict[tuple[Outcome, int], bool] = {}

    def diagnose(self, outcome: Outcome) -> Diagnosis | None:
        status, attempt = outcome.verdict.status, outcome.attempt
        if status is Status.TIMED_OUT:
            return self._too_slow(outcome)
        if status not in _EXPLAINABLE:
            return None
        if attempt.interrupted and attempt.interrupted.reply.trouble not in _TELLING:
            return None
        for mistake in self._key.mistakes if attempt.suspected and attempt.error else ():
            if mistake.id == attempt.suspected:
                return mistake.id, mistake.hint
        return self._known(outcome) or _general(outcome)

    def _known(self, outcome: Outcome) -> Diagnosis | None:
        called = {call.name.partition(".")[0] for call in outcome.attempt.calls}
        witnesses = self._witnesses(outcome, outcome.task)
        fits: dict[Diagnosis, tuple[int, int]] = {}
        for number, mistake in enumerate(self._key.mistakes):
            if mistake.loops or called.isdisjoint(mistake.tasks) or outcome.check.time_limit:
                continue
            # On images a mistake is costly to try, so it must have shown on a small input first.
            if not outcome.check.is_cheap and not any(
                self._matches(one, number) for one in witnesses
            ):
                continue
            if self._matches(outcome, number) and (fit := self._fit(number, witnesses)) is not None:
                # A helper's mistake should show in the helper's own checks too.
                at_home = (
                    self._witnesses(outcome, mistake.home) if mistake.home not in called else []
                )
                shown = any(self._matches(one, number) for one in at_home)
                if at_home and not shown and not _is_distinctive(outcome.replies[-1].value):
                    continue
                found, rank = (mistake.id, mistake.hint), (fit, 1 if shown else -bool(at_home))
                fits[found] = max(rank, fits.get(found, rank))
        best = [found for found, rank in fits.items() if rank == max(fits.values())]
        return best[0] if len(best) == 1 else None

    def _witnesses(self, outcome: Outcome, task: str) -> list[Outcome]:
        """A public check is judged on public evidence, so that the handout says the same."""
        return [
            other
            for other in self._outcomes
            if other.task == task
            and other.check.is_cheap
            and other.verdict.status in (Status.PASSED, *_EXPLAINABLE)
            and (outcome.check.hidden or not other.check.hidden)
        ]

    def _fit(self, number: int, witnesses: Sequence[Outcome]) -> int | None:
        """How well the mistake explains the task's checks; None if they speak against it."""
        matched, unexplained, contradicted = [], 0, 0
        for witness in witnesses:
            trace = self._key.mistake_trace(witness.check, number)
            if trace is None:
                continue
            if witness.verdict.status is Status.PASSED:
                contradicted += not trace.passed
            elif self._matches(witness, number):
                matched.append(witness)
            else:
                unexplained += 1
        # Labels, round numbers and exceptions can agree by chance: they must explain everything.
        if (contradicted or unexplained) and not any(
            _is_distinctive(witness.replies[-1].value) for witness in matched
        ):
            return None
        if contradicted >= len(matched):
            return None
        return len(matched) - unexplained - 2 * contradicted

    def _matches(self, outcome: Outcome, number: int) -> bool:
        if outcome.verdict.status is Status.PASSED:
            return False
        if (outcome, number) not in self._matched:
            trace = self._key.mistake_trace(outcome.check, number)
            self._matched[outcome, number] = (
                trace is not None
                and not trace.passed
                and len(trace.answers) == len(outcome.replies)
                and all(map(same_reply, reversed(outcome.replies), reversed(trace.answers)))
            )
        return self._matched[outcome, number]

    def _too_slow(self, outcome: Outcome) -> Diagnosis | None:
        call = outcome.attempt.interrupted
        if not outcome.check.time_limit or not call or call.reply.trouble is Trouble.IDLE:
            return None
        # Code that finishes nothing has an endless loop, not a slow one.
        if not any(
            other.task == outcome.task and other.verdict.status in (Status.PASSED, Status.FAILED)
            for other in self._outcomes
        ):
            return None
        module, line, _ = outcome.attempt.student.loaded.definitions.get(call.name, ("", 0, []))
        depth = _loops_at(self._sources.get(module, ""), line)
        fitting = [
            mistake
            for mistake in self._key.mistakes
            if outcome.task in mistake.tasks and 0 < mistake.loops <= depth
        ]
        deepest = max(fitting, key=lambda mistake: mistake.loops, default=None)
        return (deepest.id, deepest.hint) if deepest else None


def _general(outcome: Outcome) -> Diagnosis | None:
    attempt = outcome.attempt
    if attempt.interrupted:
        return None
    last, failure = attempt.calls[-1], attempt.error
    if isinstance(failure, Failure):
        if failure.returned is None and any(call.reply.value is None for call in attempt.calls):
            return patterns.RETURNED_NONE
        named = zip(parameter_names(attempt, last), last.args, strict=True)
        lengths = {
            name: len(value)
            for name, value in named
            if isinstance(value, list) or np.ndim(value if hasattr(value, "shape") else 0)
        }
        if found := patterns.relation(failure, lengths):
            return found
    return patterns.CHANGED_ARGUMENT if changing_call(attempt) else None


def _is_distinctive(value: Any) -> bool:
    try:
        return patterns.is_distinctive(as_array(value, finite=False))
    except Failure:
        parts = value if isinstance(value, list | tuple) else ()
        return any(map(_is_distinctive, parts[:20]))


def _loops_at(source: str, line: int) -> int:
    """How deep loops nest in the function on that line, with those of the functions it calls."""
    try:
        nodes = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef)]
        depths: dict[str, int] = {}
        for _ in range(3):
            depths = {node.name: loop_depth(node, {**depths, node.name: 0}) for node in nodes[:200]}
        return max((depths.get(node.name, 0) for node in nodes if node.lineno == line), default=0)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return 0
