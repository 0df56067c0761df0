"""Turns a run of a check into the result that a student reads."""

import hashlib
import re
from collections.abc import Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from grader.checks import display
from grader.checks.failure import NOTHING, Failure
from grader.checks.proxies.log import Call, Log
from grader.checks.proxies.target import target_of
from grader.checks.reading import RESULT
from grader.course.work import SourceFile
from grader.grading.check_run import CheckRun
from grader.grading.patterns import Diagnosis
from grader.results.model import (
    CheckResult,
    Evidence,
    Location,
    Measurement,
    NamedMistake,
    Panel,
    Picture,
    Status,
    share_of,
)
from grader.sandbox.failures import CallFailure
from grader.sandbox.names import assigned_names
from grader.sandbox.parsing import parsed_statements
from grader.sandbox.protocol import Operation
from grader.text import plain

_NO_EVIDENCE = (CallFailure.NOT_STARTED, CallFailure.MISSING, CallFailure.UNREADABLE)
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+(?=>)")
"""The address in an object's default `repr`, which differs from run to run."""
_WHERE = re.compile(r"\n *\+ +(?:where|and) .*")
"""pytest's account of a value. It shows arguments as they are after the call."""


def check_result(
    run: CheckRun, diagnoses: Sequence[Diagnosis], sources: Mapping[str, SourceFile]
) -> CheckResult:
    check, log, verdict = run.check, run.log, run.verdict
    call = None if verdict.status in (Status.PASSED, Status.NOT_GRADED) else log.failing_call
    measurements = list(log.measurements)
    if check.time_limit and verdict.status in (Status.PASSED, Status.FAILED, Status.TIMED_OUT):
        limit = (round(log.limit, 3),)
        measurements.append(Measurement("CPU time", round(log.seconds, 3), "seconds", limit))
    pictures = [] if check.hidden else _pictures(log)
    if run.replaced_tasks:
        measurements, pictures = _with_stand_ins(run.replaced_tasks, measurements, pictures)
    is_graded = verdict.status is not Status.NOT_GRADED
    named = [NamedMistake(name, plain(hint)) for name, hint in diagnoses]
    location = _location(log, call, sources) if call else None
    return CheckResult(
        id=check.id,
        title=check.title,
        task=run.task,
        hidden=check.hidden,
        status=verdict.status,
        score=share_of(check.points, verdict.credit) if is_graded else None,
        max_score=check.points,
        message=plain(_ADDRESS.sub("", _message(run, call)), 2000),
        mistake=named[0].id if named else None,
        hint=named[0].hint if named else None,
        more_mistakes=named[1:],
        mended=list(run.replaced_tasks),
        mend_first=list(run.blocked_by),
        bonus=check.bonus,
        unconfirmed=plain(run.unconfirmed, 2000),
        unconfirmed_credit=run.unconfirmed_credit,
        ordinary=bool(check.tests),
        broken_rule=_broken_rule(run),
        signature=_signature(run, call) if call else "",
        location=located(sources, *run.broken_rule[:2]) if run.broken_rule else location,
        measurements=measurements,
        evidence=evidence(log, sources) if call else None,
        pictures=pictures,
    )


def _with_stand_ins(
    tasks: Sequence[str], measurements: list[Measurement], pictures: list[Picture]
) -> tuple[list[Measurement], list[Picture]]:
    """Label what the reference helped to make, and keep it off the leaderboard."""
    said = f" (with our {' and '.join(tasks)} in place of yours)"

    def labelled(panel: Panel) -> Panel:
        return replace(panel, label=panel.label + said * (panel.label != "Expected"))

    return (
        [replace(found, name=found.name + said, leaderboard=False) for found in measurements],
        [replace(picture, panels=list(map(labelled, picture.panels))) for picture in pictures],
    )


def _message(run: CheckRun, call: Call | None) -> str:
    """The verdict's message, with "the result" replaced by the variable's name if it is one."""
    message, compared = run.verdict.message, getattr(run.log.error, "returned", NOTHING)
    if any(made.reply.changes for made in run.log.calls):
        message = _WHERE.sub("", message)
    is_variable = call and _reads_variable(call) and compared is not NOTHING
    if call and is_variable and display.shown(compared) == display.shown(call.reply.value):
        return re.sub(rf"(?i)\b{RESULT}\b", lambda _: f"`{call.name}`", message, count=1)
    return message


def _broken_rule(run: CheckRun) -> str:
    """Describe the broken rule in the course's words only, so that a hidden check may show it."""
    if not run.broken_rule:
        return ""
    used = run.broken_rule[2]
    if used.startswith("call "):
        return f"This task must call your own `{used.removeprefix('call ')}`."
    what = "a loop" if used == "loop" else f"`{used}`"
    return f"Your code uses {what}, which this task does not allow."


def _reads_variable(call: Call) -> bool:
    return call.operation is Operation.GET and call.owner is None


def located(sources: Mapping[str, SourceFile], module: str, line: int) -> Location | None:
    """The location, or None if there is no such line: a worker can report any place it likes."""
    exists = module in sources and 1 <= line <= sources[module].text.count("\n") + 1
    return Location(module, line) if exists else None


def _signature(run: CheckRun, call: Call) -> str:
    """A hash that groups equal failures. Values are rounded, so that float noise is ignored."""
    reply = call.reply
    what = (
        re.sub(r"0x[0-9a-f]+|\n.*", "", reply.detail)
        if reply.failure
        else display.shown(reply.value, 4)
    )
    rule = run.broken_rule[2] if run.broken_rule else ""
    described = f"{run.verdict.status} {call.name} {reply.failure} {rule} {what}"
    return hashlib.sha256(described.encode(errors="replace")).hexdigest()[:12]


def _location(log: Log, call: Call, sources: Mapping[str, SourceFile]) -> Location | None:
    definition = log.definition(call.name)
    module, line, _ = call.reply.places[-1] if call.reply.places else definition
    return located(sources, module, line) or _assignment(log, call.task, sources)


def _assignment(log: Log, name: str, sources: Mapping[str, SourceFile]) -> Location | None:
    """The last top-level statement that had set this variable when the check ran."""
    for module, file in list(sources.items())[:1]:
        end = dict(file.checkpoints).get(log.checkpoint, len(file.text))
        for statement in reversed(parsed_statements(file.text)):
            if statement.lineno <= end and name in assigned_names(statement):
                return Location(module, statement.lineno)
    return None


def evidence(log: Log, sources: Mapping[str, SourceFile]) -> Evidence | None:
    call = log.failing_call
    if call is None or call.reply.failure in _NO_EVIDENCE:
        return None
    if log.evidence:
        frames = "\n".join([log.evidence.traceback, _traceback(call, sources)]).strip()
        return replace(log.evidence, traceback=frames)
    failure = log.error if isinstance(log.error, Failure) else Failure("")
    if not isinstance(log.error, Failure) and log.compared and not log.interrupted:
        failure.returned, failure.expected = log.compared
    returned = failure.returned
    if returned is NOTHING and not call.reply.failure:
        returned = call.reply.value
    grid, digits = None, display.digits_to_tell_apart(returned, failure.expected)
    if failure.wrong is not None and np.shape(failure.expected) == failure.wrong.shape:
        yours, theirs = np.asarray(returned), np.asarray(failure.expected)
        worst = np.unravel_index(np.argmax(failure.wrong), failure.wrong.shape)
        digits = display.digits_to_tell_apart(yours[worst], theirs[worst])
        grid = None if display.is_table(returned) else display.grid(yours, theirs, failure.wrong)
    inputs: dict[str, str] = {}
    written = ".".join(_written(log, step, inputs) for step in _chain(log, call))
    return Evidence(
        call="" if _reads_variable(call) else plain(written, 400),
        inputs=list(inputs.items()),
        expected="" if failure.expected is NOTHING else display.shown(failure.expected, digits),
        returned="" if returned is NOTHING else display.shown(returned, digits),
        compared=plain(failure.compared, 200),
        grid=grid,
        diff=display.text_diff(returned, failure.expected),
        operands=[(plain(name, 60), plain(text, 100)) for name, text in call.reply.operands[:8]],
        traceback=_traceback(call, sources),
        output=plain(
            "".join((made.reply.output + made.reply.errors)[:4001] for made in log.calls[:50]),
            4000,
        ),
    )


def _chain(log: Log, call: Call) -> list[Call]:
    """The call, preceded by the calls that created its object and set it up."""
    target = target_of(call.owner)
    if target is None or target.origin not in log.calls or target.origin is call:
        return [call]
    earlier = log.calls[: next(at for at, made in enumerate(log.calls) if made is call)]
    setting_up = [
        made for made in earlier if made.owner is call.owner and made.reply.value is call.owner
    ]
    return [target.origin, *setting_up[-1:], call]


def _written(log: Log, call: Call, inputs: dict[str, str]) -> str:
    """Format a call like `fit(X, y, lam=0.1)`. Long values go into `inputs`, under their name."""
    if call.command:
        inputs |= {name: plain(text, 1200) for name, text in call.kwargs.items()}
        return call.command
    if call.operation is Operation.GET:
        return call.name.rpartition(".")[2]
    names = log.parameter_names(call)
    all_are_named = all(name.isidentifier() for name in names)
    parts, by_keyword = [], False
    for at, (name, value) in enumerate([*zip(names, call.args, strict=True), *call.kwargs.items()]):
        if value is call.owner and value is not None:
            continue
        name = plain(name) if name.isidentifier() else f"argument{at + 1}"
        is_short = issubclass(type(value), int | float | str | np.generic | type(None))
        # Python allows no positional argument after a keyword.
        by_keyword |= at >= len(names) or (is_short and all_are_named)
        text = display.shown(value)
        if not is_short:
            label = name
            while label in inputs:
                label += "2"
            inputs[label], text = text, label
        parts.append(f"{name}={text}" if by_keyword else text)
    return f"{call.name.rpartition('.')[2]}({', '.join(parts)})"


def _traceback(call: Call, sources: Mapping[str, SourceFile]) -> str:
    lines = []
    for module, line, function in dict.fromkeys(call.reply.places[-6:]):
        if located(sources, module, line):
            code = sources[module].text.split("\n")[line - 1].strip()
            lines += [f"{sources[module].where(line)}, in {function[:60]}", f"    {code[:200]}"]
    return plain("\n".join([*lines, call.reply.detail[:2000]]).strip()) if lines else ""


def _pictures(log: Log) -> list[Picture]:
    if not log.pictures:
        return []
    from grader.results.drawing.compose import render

    drawn = (render(title, panels) for title, panels in log.pictures)
    return [picture for picture in drawn if picture]
