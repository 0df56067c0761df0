"""Gives a hint, and the steps of a call, to the failures that no known mistake explains."""

import ast
import re
import traceback
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from grader.checks.failure import NOTHING, Failure
from grader.course.work import SourceFile, Work
from grader.grading.check_run import CheckRun
from grader.grading.examiner import Examiner
from grader.grading.explaining import errors, flow, output, results
from grader.grading.explaining.cases import UNKNOWN, Case, Rule, literal, parsed
from grader.grading.explaining.following import follow, never_ends
from grader.grading.feedback import located
from grader.results.model import CheckResult, Evidence, ExerciseResult, Status
from grader.sandbox.failures import CallFailure
from grader.sandbox.traces import Trace, described
from grader.text import plain

RULES: list[Rule] = [
    errors.endless_recursion,
    errors.wrong_parameters,
    errors.no_constructor,
    errors.raised,
    flow.endless_loop,
    flow.returned_none,
    results.generator,
    output.returned_not_printed,
    output.nearly_the_same,
    output.other_lines,
    results.wrong_type,
    flow.shared_default,
    flow.always_true,
    flow.leaves_in_first_round,
    flow.result_not_kept,
    flow.changed_while_looping,
    results.special_input,
    flow.loop_never_runs,
    results.always_the_same,
    results.unchanged,
    results.opposite,
    results.off_by_one,
    results.other_items,
    flow.last_decision,
]
"""The first that has something to say is used, so those that point at a line come first."""

_EXPLAINABLE = (Status.FAILED, Status.ERROR, Status.TIMED_OUT, Status.OUT_OF_MEMORY)
_MOST_FOLLOWED, _MOST_HANGS, _MOST_SHOWN_STEPS = 60, 2, 24
_TRUTH = {
    "True": r"assert {}(?:\n|$)|{} is not true",
    "False": r"assert not {}(?:\n|$)|{} is not false",
}


def explain(
    examiner: Examiner,
    work: Work,
    runs: Sequence[CheckRun],
    result: ExerciseResult,
    *,
    may_run: bool,
) -> dict[int, CheckResult]:
    """The checks that gain something, by position. Hidden ones are no evidence for public ones."""
    checks, changed = dict(zip(runs, result.checks, strict=True)), {}
    done: set[str] = set()
    for hidden in (False, True):
        side = [run for run in runs if run.check.hidden == hidden and run.task not in done]
        named = {run.task for run in side if checks[run].mistake not in (None, "returned_none")}
        tasks = {run.task for run in side if _needs_hint(run)} - named
        done |= {run.task for run in side if run.loses_points}
        if not tasks:
            continue
        own = [run for run in side if run.task in tasks]
        followed = _worth_following(own) if may_run and not examiner.exercise.is_imported else []
        traces = follow(examiner, work, followed, result.sources) if followed else {}
        for task in tasks:
            for run, case in _cases(
                [one for one in own if one.task == task], traces, result.sources
            ):
                changed[runs.index(run)] = _with_hint(checks[run], case)
    return changed


def _needs_hint(run: CheckRun) -> bool:
    is_explained = run.blocked_by or run.broken_rule or run.log.flags
    return run.verdict.status in _EXPLAINABLE and not is_explained and _shows_evidence(run)


def _shows_evidence(run: CheckRun) -> bool:
    return not any(test.found.decorated.get("hide_errors") for test in run.check.tests)


def _worth_following(runs: Sequence[CheckRun]) -> list[CheckRun]:
    # Only the rules for a wrong result compare it with the checks that pass.
    has_wrong_result = any(run.verdict.status is Status.FAILED for run in runs)
    small = [
        run
        for run in runs
        if run.check.is_cheap and len(run.log.calls) <= 50 and not run.replaced_tasks
        if _needs_hint(run) or (has_wrong_result and run.verdict.status is Status.PASSED)
    ]
    hangs = list(filter(never_ends, small))
    quick = [run for run in small if run not in hangs and run.log.seconds < 0.5]
    failures_first = sorted(quick, key=lambda run: not run.loses_points)[:_MOST_FOLLOWED]
    return [*(run for run in quick if run in failures_first), *hangs[:_MOST_HANGS]]


def _cases(
    runs: Sequence[CheckRun],
    traces: Mapping[CheckRun, list[Trace]],
    sources: Mapping[str, SourceFile],
) -> Iterator[tuple[CheckRun, Case]]:
    failures = {run: _case(run, traces.get(run, []), sources) for run in runs if _needs_hint(run)}
    passes = (one for run in runs if run not in failures for one in traces.get(run, ()))
    passing = [Case(sources, one) for one in passes]
    is_whole = all(map(traces.__contains__, runs)) and all(one.call for one in failures.values())
    for run, case in failures.items():
        if is_whole and case.call:
            name = case.call.name
            case.failing = [one for one in failures.values() if one.call and one.call.name == name]
            case.passing = [one for one in passing if one.call and one.call.name == name]
        yield run, case


def _case(run: CheckRun, traces: Sequence[Trace], sources: Mapping[str, SourceFile]) -> Case:
    case, last = Case(sources), traces[-1] if traces else None
    if (call := run.log.failing_call) is None:
        return case
    reply = call.reply
    if never_ends(run):
        case.call, case.timed_out = last, run.verdict.status is not Status.ERROR
        case.error = "" if case.timed_out else reply.detail
    elif run.verdict.status is Status.ERROR and (
        reply.failure is CallFailure.EXCEPTION or reply.places
    ):
        case.error = reply.detail
        if reply.places and located(sources, *reply.places[-1][:2]):
            case.place = reply.places[-1][:2]
        is_same = last and last.raised and reply.detail.startswith(last.raised.error)
        case.call = last if is_same else None
    elif run.verdict.status is Status.FAILED:
        case.expected, case.is_exact = _expected(run, traces), bool(run.outcome or run.log.compared)
        case.sides = _sides(run)
        is_program = last and last.name == "<module>"
        case.texts = _texts(run)
        is_about_call = case.expected or is_program or _may_be_output_of(last, case.texts)
        case.call = last if is_about_call else None
    return case


def _may_be_output_of(call: Trace | None, texts: tuple[str, str] | None) -> bool:
    """Whether the student's text is empty, or ends with a line that echoes the call's result."""
    if call is None or texts is None:
        return False
    output = texts[0].rstrip()
    return not output or output.endswith(f"\n{call.returned}")


def _expected(run: CheckRun, traces: Sequence[Trace]) -> str:
    """What the check compared the last call's result with, or "" if it compared something else."""
    if not traces or (last := traces[-1]).name == "<module>":
        return ""
    # In `withdraw(a, 5); assert balance(a) == 4`, the argument may be what is wrong.
    others = [each for each in traces[:-1] if each.name != last.name]
    given = [text for name, text in last.arguments.items() if name != "self"]
    changeable = any(text[:1] in "[{<" for text in given) and any(e.arguments for e in others)
    if run.task != last.name.partition(".")[0] and changeable:
        return ""
    error, sides = run.log.error, _sides(run)
    if run.outcome is None and isinstance(error, Failure):
        is_whole = error.expected is not NOTHING and described(error.returned) == last.returned
        is_result = is_whole and not error.compared and _may_be_result(run, 0, last)
        return described(error.expected) if is_result else ""
    for truth, pattern in _TRUTH.items():
        if re.match(pattern.replace("{}", re.escape(last.returned)), run.verdict.message):
            return truth if _may_be_result(run, 0, last) else ""
    if len(sides) != 2 or sides.count(last.returned) != 1:
        return ""
    if not _may_be_result(run, side := sides.index(last.returned), last):
        return ""
    other = sides[1 - side]
    # In `assert items == wanted`, the call may have returned what it should have put in `items`.
    if side == 1 and other in last.arguments.values():
        return ""
    # Both sides may be the student's, as in `f(a) == f(b)`.
    if traces[1:] and traces[-2].returned == other and run.verdict.message.count("(") > 1:
        return ""
    return other


def _sides(run: CheckRun) -> list[str]:
    if (outcome := run.outcome) is None:
        return [described(one) for one in run.log.compared or ()]
    return [*(outcome.compared or (one.strip() for one in (outcome.texts or ("",))[:2]))]


def _may_be_result(run: CheckRun, side: int, call: Trace) -> bool:
    """Whether that side of the failing line can be the call's result. `a.log` only equals it."""
    frames = traceback.extract_tb(run.log.error.__traceback__) if run.log.error else []
    own = [
        one.line for one in frames if run.check.item and one.filename == str(run.check.item.path)
    ]
    line = run.outcome.source if run.outcome else own[-1] if own else ""
    match parsed(line or "").body:
        case [ast.Assert(ast.Compare(left, _, [right]))]:
            operands = [left, right]
        case [ast.Assert(ast.UnaryOp(ast.Not(), only) | only)]:
            operands = [only]
        case [ast.Expr(ast.Call(function, operands))] if "assert" in ast.unparse(function):
            pass
        case _:
            return True
    match operands[side : side + 1]:
        case [ast.Call(ast.Attribute(attr=name))]:
            return name in (call.name.rpartition(".")[2], "approx")
        case [ast.Attribute() | ast.Subscript() | ast.BinOp()]:
            return False
        case [written] if literal(ast.unparse(written)) is not UNKNOWN:
            return False
    return True


def _texts(run: CheckRun) -> tuple[str, str] | None:
    """The student's text and the expected one, if the check compared two."""
    command, outcome, error = run.check.command, run.outcome, run.log.error
    pair: Sequence[object] = ()
    if command:
        is_whole = run.log.evidence and run.log.evidence.diff
        pair = (run.log.calls[0].reply.value, command.expected) if is_whole else ()
    elif outcome:
        pair = outcome.texts[:2] if outcome.texts and outcome.texts[2] else ()
    else:
        pair = (
            (error.returned, error.expected)
            if isinstance(error, Failure)
            else run.log.compared or ()
        )
    texts = [one for one in pair if type(one) is str and len(one) < 100_000]
    return (texts[0], texts[1]) if len(texts) == 2 else None


def _with_hint(check: CheckResult, case: Case) -> CheckResult:
    for rule in RULES:
        if (hint := rule(case)) and (text := hint.for_hidden if check.hidden else hint.text):
            cause = f"{rule.__name__} {hint.line}"
            check = replace(check, hint=plain(text, 600), cause=cause)
            break
    if not (call := case.call):
        return check
    evidence = check.evidence or Evidence()
    if check.ordinary and call.name != "<module>":
        evidence = replace(evidence, call=plain(case.written, 400))
        if case.expected:
            evidence = replace(
                evidence, returned=plain(call.returned), expected=plain(case.expected)
            )
    warnings = [plain(f"{case.where(*one[:2])}: {one[2]}", 300) for one in call.warnings]
    steps = []
    if call.is_complete and 1 < len(call.steps) <= _MOST_SHOWN_STEPS and not case.error:
        for step in call.steps:
            changes = ", ".join(f"{name} = {text}" for name, text in step.changed.items())
            # In a notebook, lines are counted within their cell.
            starts = (first for first, _ in case.sources[step.module].cells if first <= step.line)
            code = plain(case.code(step.module, step.line), 120)
            steps.append((step.line + 1 - max(starts, default=1), code, plain(changes, 160)))
    return replace(check, evidence=replace(evidence, steps=steps, warnings=warnings))
