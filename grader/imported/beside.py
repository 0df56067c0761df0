"""Runs a notebook's test in the student's worker, and judges it as nbgrader or Otter would."""

import ast
import contextlib
from collections.abc import Mapping

import msgspec

from grader.checks.failure import Failure
from grader.checks.proxies.asking import apply
from grader.checks.proxies.attempt import current
from grader.checks.proxies.module import Module
from grader.course.notebooks import code
from grader.course.notebooks.model import Case, Style, Test
from grader.imported.cases import is_expected_output, require_full_score
from grader.imported.explaining import comparable, quoted, statement_at, wrong_text
from grader.imported.rewriting import shows_value
from grader.results.model import Evidence
from grader.sandbox.failures import CallFailure
from grader.sandbox.protocol import Place
from grader.text import plain

_STUDENT = Module(of_student=True)


class _Ran(msgspec.Struct):
    printed: str
    own: str
    """The part that the test's own code printed."""
    errors: str
    changed: list[str]
    number: float | None = None
    shown: str | None = None
    class_name: str = ""
    failure: CallFailure | None = None
    detail: str = ""
    line: int = 0
    places: list[Place] = []
    missing: str | None = None


def run_beside(test: Test, task: str, files: Mapping[str, bytes], *, is_shared: bool) -> None:
    """Raises Failure unless the test earns all its points."""
    __tracebackhide__ = True
    attempt = current()
    for case in test.cases:
        arguments = code.python(case.code), str(case.style), is_shared, case.continues, dict(files)
        try:
            ran = msgspec.convert(apply(_STUDENT, "run case", *arguments, label=task), _Ran)
        except msgspec.ValidationError:
            raise Failure("Your code disturbed the test.") from None
        attempt.log.changed.update(ran.changed)
        call = attempt.log.calls[-1]
        call.args, call.reply.value, call.reply.output = (), None, ran.printed
        attempt.log.evidence = Evidence(output=plain(ran.printed, 4000))
        if ran.failure:
            call.reply.places = ran.places
            if is_missing := ran.missing in (task, *attempt.conventions.tasks):
                call.name = ran.missing or task
            is_unwritten = ran.failure is CallFailure.NOT_STARTED or is_missing
            if ran.places or is_unwritten or ran.failure is CallFailure.UNREADABLE:
                call.reply.failure = CallFailure.MISSING if is_missing else ran.failure
                call.reply.detail = "" if is_unwritten else ran.detail
                attempt.stop_at(call)
            raise Failure(
                f"{_explained(case, ran)} {ran.own.strip()[-600:]} {case.failure_message}".strip()
            )
        _judge(case, ran, test.points)


def _judge(case: Case, ran: _Ran, points: float) -> None:
    is_shown = shows_value(case.code)
    if case.style is Style.CELL:
        if ran.errors.strip():
            raise Failure(ran.errors.strip())
        require_full_score(ran.number if is_shown else None, points, ran.own)
    elif case.style is Style.DOCTEST:
        shown = f"{ran.shown}\n" if is_shown and ran.shown is not None else ""
        value: object = None
        with contextlib.suppress(ValueError, SyntaxError, MemoryError, RecursionError, TypeError):
            value = ast.literal_eval(shown) if shown.startswith("{") else None
        is_right = is_expected_output(case, ran.printed + shown, ran.own + shown, value)
        if not (is_right or (ran.class_name and comparable(case.expected) == ran.class_name)):
            raise wrong_text(case, ran.printed + shown)


def _explained(case: Case, ran: _Ran) -> str:
    node, (kind, _, said) = statement_at(ran.line, case), ran.detail.partition(": ")
    reason = " ".join(said.split())[:600]
    if node is None or isinstance(node, ast.Raise):
        return reason or f"The test raised {kind}."
    if kind in ("AssertionError", "Failed"):
        return (
            f"{quoted(node.test if isinstance(node, ast.Assert) else node)} fails. {reason}".strip()
        )
    return f"{quoted(node)} stops with {kind}: {reason}"
