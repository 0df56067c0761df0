"""Names the mistake behind a failed check. A wrong name is worse than none.

So a mistake is named only if it fits the task's checks as a whole. Each known mistake is run
through the check, and its replies are compared with the student's. Matches are scored on the task's
other checks (the witnesses), and only a single best one is named. Failing that, `patterns` looks
for a general relation to the right answer, such as a flipped sign.
"""

import ast
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from grader.checks.failure import Failure
from grader.checks.proxies.target import target_of
from grader.checks.reading import as_array
from grader.course.mistakes import loop_depth
from grader.grading import patterns
from grader.grading.answer_key import AnswerKey
from grader.grading.check_run import CheckRun, fresh_reply, same_replies
from grader.grading.patterns import Diagnosis
from grader.results.model import Status
from grader.sandbox.failures import CallFailure
from grader.sandbox.protocol import Operation

_EXPLAINABLE = (Status.FAILED, Status.ERROR)
_TELLING = (CallFailure.EXCEPTION, CallFailure.NOT_DATA)


class Diagnoser:
    """Diagnoses the failed checks of one exercise of one submission."""

    def __init__(
        self, key: AnswerKey, runs: Sequence[CheckRun], sources: Mapping[str, str]
    ) -> None:
        self._key, self._runs, self._sources = key, runs, sources
        self._named: set[str] = set()
        self._matched: dict[tuple[CheckRun, int], bool] = {}

    def diagnose(self) -> dict[CheckRun, list[Diagnosis]]:
        found: dict[CheckRun, list[Diagnosis]] = {}
        # Start with the cheapest failure, since every known mistake is tried on the first one.
        failures = filter(_is_own_failure, self._runs)
        for run in sorted(
            failures,
            key=lambda run: (run.check.hidden, not run.check.is_cheap, len(run.log.calls)),
        ):
            found[run] = self._of(run)
            self._named.update(name for name, _ in found[run])
        for run, named in found.items():
            siblings = (other for other in found if _is_evidence_for(other, run, run.task))
            if run.log.last_resort and not any(map(found.get, siblings)):
                named += self._suspected(run, run.log.last_resort)
        return found

    def _of(self, run: CheckRun) -> list[Diagnosis]:
        status, log = run.verdict.status, run.log
        if status is Status.TIMED_OUT:
            return list(filter(None, [self._too_slow(run)]))
        if status not in _EXPLAINABLE or not log.calls:
            return []
        if log.interrupted and log.interrupted.reply.failure not in _TELLING:
            return []
        general = _general(run)
        # A check suspects from its input alone, and rounding fails on all kinds of input.
        is_rounded = general is not None and general[0] == "rounded"
        if not is_rounded and (suspected := self._suspected(run, log.suspected)):
            return suspected
        candidates = self._candidates(run)
        named = [number for number in candidates if self._key.mistakes[number].id in self._named]
        if known := self._known(run, named) or self._known(run, candidates):
            also_changes = log.changing_call and not self._changes_arguments(run, known)
            return [known, patterns.CHANGED_ARGUMENT] if also_changes else [known]
        return [general] if general else self._known_and_general(run)

    def _changes_arguments(self, run: CheckRun, known: Diagnosis) -> bool:
        numbers = (at for at in self._candidates(run) if self._key.mistakes[at].id == known[0])
        traces = filter(None, (self._key.mistake_trace(run.check, at) for at in numbers))
        return any(
            fresh_reply(each.message()).changed for trace in traces for each in trace.answers
        )

    def _suspected(self, run: CheckRun, names: Sequence[str]) -> list[Diagnosis]:
        hints = {mistake.id: mistake.hint for mistake in self._key.mistakes if mistake.id}
        return [(name, hints[name]) for name in names if name in hints and run.log.error]

    def _candidates(self, run: CheckRun) -> list[int]:
        called = {call.task for call in run.log.calls}
        return [
            number
            for number, mistake in enumerate(self._key.mistakes)
            if not (mistake.loops or called.isdisjoint(mistake.tasks) or run.check.time_limit)
        ]

    def _known_and_general(self, run: CheckRun) -> list[Diagnosis]:
        """Find two mistakes at once: a known mistake's answer, also negated, scaled or the like."""
        if (
            not run.check.is_cheap
            or run.log.interrupted
            or not _is_distinctive(run.replies[-1].value)
        ):
            return []
        pairs = set()
        for number in self._candidates(run):
            trace, mistake = self._key.mistake_trace(run.check, number), self._key.mistakes[number]
            if trace and not trace.passed and len(trace.answers) == len(run.replies):
                theirs = fresh_reply(trace.answers[-1].message()).value
                apart = Failure("", returned=run.replies[-1].value, expected=theirs)
                # A single number would too often match some mistake times some factor by chance.
                if np.size(_numbers(theirs)) > 1 and (
                    general := patterns.relation(apart, _lengths(run))
                ):
                    pairs.add(((mistake.id, mistake.hint), patterns.as_second_hint(general)))
        return list(pairs.pop()) if len(pairs) == 1 else []

    def _known(self, run: CheckRun, candidates: Sequence[int]) -> Diagnosis | None:
        called = {call.task for call in run.log.calls}
        witnesses = self._witnesses(run, run.task)
        fits: dict[Diagnosis, tuple[int, int]] = {}
        for number in candidates:
            mistake = self._key.mistakes[number]
            # On a data set a mistake is costly to try, so it must first show on a small input.
            if not run.check.is_cheap and not any(self._matches(one, number) for one in witnesses):
                continue
            if self._matches(run, number) and (fit := self._fit(number, witnesses)) is not None:
                # A helper's mistake should show in the helper's own checks too.
                at_home = self._witnesses(run, mistake.home) if mistake.home not in called else []
                shown = any(self._matches(one, number) for one in at_home)
                if at_home and not shown and not _is_distinctive(run.replies[-1].value):
                    continue
                found, rank = (mistake.id, mistake.hint), (fit, 1 if shown else -bool(at_home))
                fits[found] = max(rank, fits.get(found, rank))
        best = [found for found, rank in fits.items() if rank == max(fits.values())]
        return best[0] if len(best) == 1 else None

    def _witnesses(self, run: CheckRun, task: str) -> list[CheckRun]:
        return [
            other
            for other in self._runs
            if _is_evidence_for(other, run, task)
            and not (other.blocked_by or other.check.tests)
            and other.check.is_cheap
            and other.verdict.status in (Status.PASSED, *_EXPLAINABLE)
            and other.log.calls
        ]

    def _fit(self, number: int, witnesses: Sequence[CheckRun]) -> int | None:
        """Score how well the mistake explains the task's checks. None if they rule it out."""
        matched, unexplained, contradicted = [], 0, 0
        for witness in witnesses:
            trace = self._key.mistake_trace(witness.check, number)
            if trace is None:
                continue
            if witness.verdict.status is Status.PASSED:
                contradicted += not trace.passed
            elif self._matches(witness, number):
                matched.append(witness)
            elif not self._has_another_cause(witness):
                unexplained += 1
        # Labels, round numbers and exceptions can match by chance, so they need a perfect fit.
        if (contradicted or unexplained) and not any(
            _is_distinctive(witness.replies[-1].value) for witness in matched
        ):
            return None
        if contradicted >= len(matched):
            return None
        return len(matched) - unexplained - 2 * contradicted

    def _has_another_cause(self, run: CheckRun) -> bool:
        """Whether another known mistake convincingly explains this failure."""
        is_telling = bool(run.log.interrupted) or _is_distinctive(run.replies[-1].value)
        return bool(self._suspected(run, run.log.suspected)) or (
            is_telling and any(self._matches(run, number) for number in self._candidates(run))
        )

    def _matches(self, run: CheckRun, number: int) -> bool:
        if run.verdict.status is Status.PASSED:
            return False
        if (run, number) not in self._matched:
            trace = self._key.mistake_trace(run.check, number)
            self._matched[run, number] = (
                trace is not None
                and not trace.passed
                and len(trace.answers) == len(run.replies)
                and same_replies(run.replies, trace.answers)
            )
        return self._matched[run, number]

    def _too_slow(self, run: CheckRun) -> Diagnosis | None:
        call = run.log.interrupted
        if not run.check.time_limit or not call or call.reply.failure is CallFailure.IDLE:
            return None
        # If no check of the task finished, the loop is probably endless rather than slow.
        if not any(
            other.task == run.task and other.verdict.status in (Status.PASSED, Status.FAILED)
            for other in self._runs
        ):
            return None
        module, line, _ = run.log.definition(call.name)
        depth = _loops_at(self._sources.get(module, ""), line)
        fitting = [
            mistake
            for mistake in self._key.mistakes
            if run.task in mistake.tasks and 0 < mistake.loops <= depth
        ]
        deepest = max(fitting, key=lambda mistake: mistake.loops, default=None)
        return (deepest.id, deepest.hint) if deepest else None


def _general(run: CheckRun) -> Diagnosis | None:
    log = run.log
    if log.interrupted:
        return None
    if isinstance(failure := log.error, Failure):
        if failure.returned is None and any(call.reply.value is None for call in log.calls):
            return patterns.RETURNED_NONE if _was_called(run) else None
        if found := patterns.relation(failure, _lengths(run)):
            return found
    return patterns.CHANGED_ARGUMENT if log.changing_call else None


def _was_called(run: CheckRun) -> bool:
    return any(call.operation is Operation.CALL for call in run.log.calls)


def _is_own_failure(run: CheckRun) -> bool:
    is_explained = run.blocked_by or run.broken_rule or run.check.tests
    return run.verdict.status is not Status.PASSED and not is_explained


def _is_evidence_for(other: CheckRun, run: CheckRun, task: str) -> bool:
    """Hidden checks are no evidence for a public one, so the handout gives the same diagnosis."""
    return other.task == task and (run.check.hidden or not other.check.hidden)


def _lengths(run: CheckRun) -> dict[str, int]:
    last = run.log.calls[-1]
    named = zip(run.log.parameter_names(last), last.args, strict=True)
    return {
        name: len(value)
        for name, value in named
        if type(value) is list
        or (
            not target_of(value)
            and len(getattr(value, "shape", ()))
            and hasattr(value, "__array__")
        )
    }


def _numbers(value: Any) -> Any:
    try:
        return as_array(value, finite=False)
    except Failure:
        return np.empty(0)


def _is_distinctive(value: Any) -> bool:
    if (numbers := _numbers(value)).size:
        return patterns.is_distinctive(numbers)
    return isinstance(value, list | tuple) and any(map(_is_distinctive, value[:20]))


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
