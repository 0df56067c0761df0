"""Turns an outcome into the result that a student reads."""

from collections.abc import Mapping

import numpy as np

from grader.checks import display
from grader.checks.attempt import Attempt, Call
from grader.checks.failure import NOTHING, Failure
from grader.checks.verdict import changing_call, parameter_names
from grader.grading.diagnosis import Outcome
from grader.grading.patterns import Diagnosis
from grader.results.model import CheckResult, Evidence, Location, Measurement, Picture, Status
from grader.sandbox.troubles import Trouble
from grader.source import SourceFile
from grader.text import plain

_NO_EVIDENCE = (Trouble.NOT_STARTED, Trouble.MISSING, Trouble.UNREADABLE)


def check_result(
    outcome: Outcome, diagnosis: Diagnosis | None, sources: Mapping[str, SourceFile]
) -> CheckResult:
    check, attempt, verdict = outcome.check, outcome.attempt, outcome.verdict
    call = None if verdict.status in (Status.PASSED, Status.NOT_GRADED) else _failing_call(attempt)
    measurements = list(attempt.measurements)
    if check.time_limit and verdict.status in (Status.PASSED, Status.FAILED, Status.TIMED_OUT):
        limit = (round(attempt.limit, 3),)
        measurements.append(Measurement("CPU time", round(attempt.seconds, 3), "seconds", limit))
    is_graded = verdict.status is not Status.NOT_GRADED
    return CheckResult(
        id=check.id,
        title=check.title,
        task=outcome.task,
        hidden=check.hidden,
        status=verdict.status,
        score=round(check.points * verdict.credit, 6) if is_graded else None,
        max_score=check.points,
        message=plain(verdict.message, 2000),
        mistake=diagnosis[0] if diagnosis else None,
        hint=plain(diagnosis[1]) if diagnosis else None,
        location=_location(attempt, call, sources) if call else None,
        measurements=measurements,
        evidence=_evidence(attempt, call, sources) if call else None,
        pictures=[] if check.hidden else _pictures(attempt),
    )


def located(sources: Mapping[str, SourceFile], module: str, line: int) -> Location | None:
    """Workers can claim any place, so only a line that exists is believed."""
    exists = module in sources and 1 <= line <= sources[module].text.count("\n") + 1
    return Location(module, line) if exists else None


def _failing_call(attempt: Attempt) -> Call | None:
    if attempt.interrupted or not attempt.calls:
        return attempt.interrupted
    if attempt.error is None:
        return changing_call(attempt)
    returned = getattr(attempt.error, "returned", NOTHING)
    giving = (call for call in reversed(attempt.calls) if call.reply.value is returned)
    # An attribute is often read last only for a picture.
    calls = (call for call in reversed(attempt.calls) if not call.reads_attribute)
    return next(giving, None) or next(calls, attempt.calls[-1])


def _location(attempt: Attempt, call: Call, sources: Mapping[str, SourceFile]) -> Location | None:
    definition = attempt.student.loaded.definitions.get(call.name, ("", 0, []))
    module, line, _ = call.reply.places[-1] if call.reply.places else definition
    return located(sources, module, line)


def _evidence(attempt: Attempt, call: Call, sources: Mapping[str, SourceFile]) -> Evidence | None:
    if call.reply.trouble in _NO_EVIDENCE:
        return None
    failure = attempt.error if isinstance(attempt.error, Failure) else Failure("")
    returned = failure.returned
    if returned is NOTHING and not call.reply.trouble:
        returned = call.reply.value
    grid = None
    if failure.wrong is not None and np.shape(failure.expected) == failure.wrong.shape:
        grid = display.grid(returned, np.asarray(failure.expected), failure.wrong)
    inputs: dict[str, str] = {}
    written = ".".join(_written(attempt, step, inputs) for step in _chain(attempt, call))
    return Evidence(
        call=plain(written, 400),
        inputs=list(inputs.items()),
        expected="" if failure.expected is NOTHING else display.shown(failure.expected),
        returned="" if returned is NOTHING else display.shown(returned),
        grid=grid,
        traceback=_traceback(call, sources),
        output=plain("".join(made.reply.output for made in attempt.calls[:50]), 4100),
    )


def _chain(attempt: Attempt, call: Call) -> list[Call]:
    """The call, after those that made its object and set it up."""
    if call.owner is None or call.owner._origin is None:
        return [call]
    earlier = attempt.calls[: next(at for at, made in enumerate(attempt.calls) if made is call)]
    setting_up = [
        made for made in earlier if made.owner is call.owner and made.reply.value is call.owner
    ]
    return [call.owner._origin, *setting_up[-1:], call]


def _written(attempt: Attempt, call: Call, inputs: dict[str, str]) -> str:
    """`fit(X, y, lam=0.1)`, with the values that are too long for that added to `inputs`."""
    if call.reads_attribute:
        return call.name.rpartition(".")[2]
    parts = []
    named = [*zip(parameter_names(attempt, call), call.args, strict=True), *call.kwargs.items()]
    for name, value in named:
        name, text = plain(name), display.shown(value)
        if isinstance(value, int | float | str | np.generic | None):
            parts.append(f"{name}={text}" if name.isidentifier() else text)
            continue
        while name in inputs:
            name += "2"
        inputs[name] = text
        parts.append(name)
    return f"{call.name.rpartition('.')[2]}({', '.join(parts)})"


def _traceback(call: Call, sources: Mapping[str, SourceFile]) -> str:
    lines = []
    for module, line, function in dict.fromkeys(call.reply.places[-6:]):
        if located(sources, module, line):
            code = sources[module].text.split("\n")[line - 1].strip()
            lines += [f"{sources[module].where(line)}, in {function[:60]}", f"    {code[:200]}"]
    return plain("\n".join([*lines, call.reply.detail[:2000]]).strip()) if lines else ""


def _pictures(attempt: Attempt) -> list[Picture]:
    if not attempt.pictures:
        return []
    from grader import pictures

    drawn = (pictures.render(title, panels) for title, panels in attempt.pictures)
    return [picture for picture in drawn if picture]
