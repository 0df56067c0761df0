"""Runs checks again in a spare worker, line by line. No verdict comes from that."""

import contextlib
import re
from collections.abc import Iterator, Mapping, Sequence

import msgspec

from grader.course.work import SourceFile, Work
from grader.grading.check_run import CheckRun
from grader.grading.examiner import Examiner
from grader.grading.feedback import located
from grader.grading.ordinary.key import run_command
from grader.grading.ordinary.workers import Allowance, ask_for_outcome
from grader.results.model import Status
from grader.sandbox import protocol
from grader.sandbox.protocol import Operation, Request
from grader.sandbox.traces import Trace
from grader.sandbox.trusted.program import Exchange, Program

_SECONDS = 1.0
_ADDRESS = re.compile("0x[0-9a-f]+")


def follow(
    examiner: Examiner, work: Work, runs: Sequence[CheckRun], sources: Mapping[str, SourceFile]
) -> dict[CheckRun, list[Trace]]:
    """The traces of each run that went as it did the first time. All are public, or all hidden."""
    found = [*_checks(examiner, work, runs), *_ordinary_tests(examiner, work, runs)]
    return {run: traces for run, traces in found if all(_is_sound(one, sources) for one in traces)}


def _checks(
    examiner: Examiner, work: Work, runs: Sequence[CheckRun]
) -> Iterator[tuple[CheckRun, list[Trace]]]:
    with contextlib.closing(examiner.start(work)) as program:
        for run in (one for one in runs if one.check.item):
            _take(program, stop=never_ends(run))
            again = examiner.run(run.check, program, _seconds(run))
            if never_ends(run) or _is_alike(again.verdict.message, run.verdict.message):
                yield run, _take(program)


def _ordinary_tests(
    examiner: Examiner, work: Work, runs: Sequence[CheckRun]
) -> Iterator[tuple[CheckRun, list[Trace]]]:
    if not (own := [one for one in runs if len(one.check.tests) == 1]):
        return
    workers = examiner.workers(work, hidden=own[0].check.hidden)
    keys = [one.check.tests[0].found.key for one in own if not one.check.command]
    with contextlib.closing(workers.project(workers.suite.files)) as program:
        if keys and workers.collect(program, workers.files_of(keys), Allowance(10)).failure:
            return
        for run in own:
            _take(program, stop=never_ends(run))
            given = Allowance(_seconds(run))
            if run.check.command:
                again = run_command(program, run.check.command, given).outcome
            else:
                key = keys.pop(0)
                again = ask_for_outcome(program, given, key, next(iter(keys), None)).outcome
            if again is None:
                return
            first = run.outcome
            if never_ends(run) or (first and _is_alike(first.message, again.message)):
                yield run, _take(program)


def _take(program: Program, *, stop: bool = False) -> list[Trace]:
    """With `stop`, the next call is ended once it has run for long."""
    message = protocol.encode(Request(Operation.APPLY, None, "trace", (stop,)))
    with contextlib.suppress(msgspec.DecodeError, TypeError, UnicodeError):
        return msgspec.json.decode(
            program.call(Exchange(message), _SECONDS).value, type=list[Trace]
        )
    return []


def _seconds(run: CheckRun) -> float:
    return _SECONDS / 4 if never_ends(run) else _SECONDS


def _is_alike(first: str, second: str) -> bool:
    return _ADDRESS.sub("", first) == _ADDRESS.sub("", second)


def never_ends(run: CheckRun) -> bool:
    is_recursion = (call := run.log.interrupted) and call.reply.detail.startswith("RecursionError")
    return bool(is_recursion) or run.verdict.status in (Status.TIMED_OUT, Status.OUT_OF_MEMORY)


def _is_sound(trace: Trace, sources: Mapping[str, SourceFile]) -> bool:
    """A worker can say anything."""
    if len(trace.steps) > 500 or len(trace.arguments) > 30:
        return False
    places = {
        (trace.module, trace.last_line or 1),
        *((one.module, one.line) for one in trace.steps),
    }
    places.update(one[:2] for one in trace.warnings)
    return all(located(sources, *place) for place in places)
