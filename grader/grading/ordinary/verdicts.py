"""Turns the runs of an ordinary test into a verdict and its evidence."""

from collections.abc import Sequence

from grader.checks import display
from grader.checks.failure import Failure
from grader.checks.proxies.log import Call, Log
from grader.course import Exercise
from grader.course.commands import Command
from grader.course.work import Work
from grader.grading import rules
from grader.grading.check_run import CheckRun
from grader.grading.ordinary.workers import Ran
from grader.grading.recording import OrdinaryTest
from grader.grading.runner.check import Check
from grader.grading.runner.verdict import FASTER_WITH_NUMPY, Verdict, no_answer
from grader.results.model import Evidence, Status
from grader.sandbox.failures import CallFailure
from grader.sandbox.protocol import Loaded, Operation
from grader.sandbox.suites.records import Outcome, Run, places_in
from grader.sandbox.trusted.replies import Reply
from grader.text import one_line, plain

_PASSED = Verdict(Status.PASSED, credit=1.0)
_OWN_WORDING = (CallFailure.NOT_STARTED, CallFailure.MEMORY, CallFailure.DENIED, CallFailure.DISK)


def needs_confirming(test: OrdinaryTest, inside: Ran) -> bool:
    outcome = inside.outcome
    return bool(test.outside and outcome and (outcome.status == "passed" or outcome.score))


def is_confirmed(inside: Ran, outside: Ran) -> bool:
    ours, other = inside.outcome, outside.outcome
    if not (ours and other) or other.cannot_follow:
        return False
    if ours.score is None:
        return other.status == "passed"
    return other.status == ours.status and (other.score or 0) >= ours.score


def check_run(
    check: Check,
    runs: Sequence[tuple[OrdinaryTest, Ran, Ran | None]],
    loaded: Loaded,
    exercise: Exercise,
    work: Work,
) -> CheckRun:
    """A check of several tests gets the verdict of the worst one."""
    judged = [_judged(check, *each, loaded) for each in runs]
    run = min(judged, key=lambda run: (not run.loses_points, bool(run.verdict.credit)))
    outcomes = [inside.outcome for _, inside, _ in runs if inside.outcome]
    uses = [use for outcome in outcomes for use in outcome.uses]
    if any(outcome.has_started_program for outcome in outcomes):
        uses += rules.uses_in_text(exercise, check, work)
    run.log.calls[0].reply.uses = rules.within_task(exercise, check.task, work, uses)
    rules.apply_bans(exercise, run, work)
    return run


def _judged(
    check: Check, test: OrdinaryTest, inside: Ran, outside: Ran | None, loaded: Loaded
) -> CheckRun:
    outcome, log = inside.outcome, Log(loaded, inside.limit, seconds=inside.reply.seconds)
    reply = Reply(outcome.failure, outcome.message, outcome.message) if outcome else inside.reply
    log.calls.append(call := Call(check.task, Operation.CALL, (), {}, reply))
    run = CheckRun(check, log, _beside(check, test, inside, log, call), outcome=outcome)
    if run.loses_points:
        log.error, log.interrupted = Failure(run.verdict.message), call if reply.failure else None
        if test.status in ("failed", "stopped"):
            said = f"The reference fails it: {test.message}"
            run.verdict = Verdict(Status.NOT_GRADED, f"This check could not be graded. {said}")
        elif outcome:
            _add_evidence(run, outcome, inside.reply.value)
        else:
            log.evidence = Evidence()
        if hidden_text := test.found.decorated.get("hide_errors"):
            run.verdict = run.verdict._replace(message=str(hidden_text))
            log.evidence, reply.places = Evidence(), ()
    if run.verdict.credit and outcome and test.status == "passed":
        _confirm(run, test, inside, outside)
    return run


def _beside(check: Check, test: OrdinaryTest, ran: Ran, log: Log, call: Call) -> Verdict:
    """The verdict of plain Python."""
    if (outcome := ran.outcome) is None:
        verdict = no_answer(log, call)
        said = verdict.message.replace(FASTER_WITH_NUMPY, "")
        return verdict._replace(
            message=said.replace(f"`{call.name}`", "Your file") if ran.is_at_import else said
        )
    if test.status in ("skipped", "xfailed") and outcome.status != "failed":
        why = "is skipped" if test.status == "skipped" else "is expected to fail"
        return _PASSED._replace(message=f"This test {why}, and is worth nothing.")
    credit = float(outcome.status == "passed")
    if outcome.score is not None and (weight := test.found.decorated.get("weight")):
        credit = min(outcome.score / weight, 1) if outcome.score > 0 else 0
        if outcome.status == "passed" and credit < 1:
            return Verdict(
                Status.FAILED, f"The test gives {outcome.score:g} of {weight:g}.", credit
            )
    if outcome.status == "passed":
        is_slow = check.time_limit and log.seconds > ran.limit
        return no_answer(log, call) if is_slow else _PASSED
    if outcome.status == "skipped":
        said = f"This test was skipped for your code, but not for the solution ({outcome.message})."
        return Verdict(Status.NOT_STARTED, said)
    if outcome.failure is CallFailure.NOT_STARTED:
        name = outcome.places[-1][2] if outcome.places else call.name
        call.reply.detail = "" if call.name in name.split(".") else f"`{name}`"
    if outcome.failure in _OWN_WORDING:
        return no_answer(log, call)._replace(credit=credit)
    if outcome.failure:
        who = "Your code" if outcome.places else "The test"
        return Verdict(Status.ERROR, f"{who} stopped with {outcome.message}", credit)
    return Verdict(Status.FAILED, outcome.message or f"`{outcome.source}` fails.", credit)


def _confirm(run: CheckRun, test: OrdinaryTest, inside: Ran, outside: Ran | None) -> None:
    other = outside.outcome if outside else None
    changed = sorted({*(inside.outcome.changed if inside.outcome else ())} - {*test.changed})
    forgery = other.forgery if other and test.outside else ""
    forgery = f"Your code replaces `{changed[0][:80]}`." if changed else forgery
    if forgery:
        run.log.flags.append(f"Tests that passed were failed as a forgery: {forgery}")
        run.log.error, run.log.evidence = Failure(forgery), Evidence()
        run.verdict = Verdict(Status.FAILED, f"This pass does not count. {forgery}")
    elif test.outside and not (outside and is_confirmed(inside, outside)):
        reply = outside.reply if outside else Reply()
        said = other.message or other.status if other else reply.detail or reply.failure
        run.verdict = run.wait_for_a_person(str(said))


def _add_evidence(run: CheckRun, outcome: Outcome, value: object) -> None:
    reply = run.log.calls[0].reply
    if run.check.command and isinstance(value, Run):
        reply.places, reply.value = places_in(value.stderr), value.stdout
        run.log.evidence = _of_program(run.check.command, value)
        if reply.places:
            run.verdict = run.verdict._replace(status=Status.ERROR)
            reply.detail = one_line(value.stderr.strip().rpartition("\n")[2], 300)
        return
    reply.places = outcome.places
    diff = ""
    if outcome.texts:
        first, second, is_expected = outcome.texts
        sides = ("yours", "expected") if is_expected else ("left side", "right side")
        diff = display.text_diff(first, second, sides)
    run.log.evidence = Evidence(
        traceback=plain(f"The test\n    {outcome.source[:300]}") if outcome.source else "",
        operands=[(plain(name, 60), plain(text, 100)) for name, text in outcome.operands[:8]],
        output=plain(outcome.output, 4000),
        diff=diff,
    )


def _of_program(command: Command, run: Run) -> Evidence:
    wanted = command.expected or ""
    is_compared = command.expected is not None and not run.returncode
    is_whole = command.comparison in ("same", "exact")
    texts = [text.replace("\r\n", "\n") for text in (run.stdout, wanted)]
    if command.comparison == "exact":
        texts = [f"{text.strip()}\n" for text in texts]
    return Evidence(
        call=plain(command.run, 400),
        inputs=[("input", plain(command.input, 1200))] * bool(command.input),
        expected=plain(wanted, 1200) * is_compared,
        returned=plain(run.stdout, 1200) * is_compared,
        diff=display.text_diff(texts[0], texts[1]) * (is_compared and is_whole),
        output=plain(
            run.stdout * (not is_compared) + run.stderr * (not places_in(run.stderr)), 4000
        ),
    )
