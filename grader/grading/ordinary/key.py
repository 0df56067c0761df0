"""Finds a suite's tests, and how each goes with the reference: beside it, and from outside."""

import contextlib
import copy
import re
import time
from itertools import pairwise, zip_longest

import msgspec

from grader.course.commands import Command, is_expected
from grader.errors import GraderError
from grader.grading.ordinary.workers import Allowance, Ran, Workers, ask
from grader.grading.recording import OrdinaryTest, SuiteKey
from grader.grading.reference import REFERENCE_SECONDS
from grader.sandbox.failures import CallFailure
from grader.sandbox.suites.records import Collected, Outcome, Run
from grader.sandbox.trusted.program import SandboxedProgram
from grader.text import one_line

_KEPT_BYTES = 32 << 20
_DELETES = re.compile(rb"os\.remove\(|\.unlink\(|rmtree\(")


def fill_key(workers: Workers, *, hidden: bool, confirm: bool) -> None:
    """`workers` hold the reference. Raises if the tests cannot be collected with it."""
    suite, key, exercise = workers.suite, workers.key, workers.exercise
    generous = Allowance(REFERENCE_SECONDS / 10 + exercise.check_seconds, exercise.check_seconds)
    key.doctests = suite.doctests
    if suite.files_to_collect or suite.doctests:
        _collect(workers, generous, hidden)
        _run_beside(workers, generous)
        if key.follows_public and (failures := _failures(key)):
            # These tests may have been written to run on their own.
            following, key.follows_public = copy.deepcopy(key.tests), False
            _run_beside(workers, generous)
            if _failures(key) >= failures:
                key.tests, key.follows_public = following, True
    if confirm and key.tests:
        _try_from_outside(workers, generous)
        while missed := _missed_inputs(workers):
            key.inputs += missed
            _try_from_outside(workers, generous)
    with contextlib.closing(workers.project(suite.files)) as program:
        for at, command in enumerate(suite.commands):
            key.commands.append(OrdinaryTest(Collected(str(at), "", command.name), hidden))
            _note(key.commands[-1], run_command(program, command, generous))


def run_command(program: SandboxedProgram, command: Command, given: Allowance) -> Ran:
    """The grader compares the output itself, so there is nothing to confirm."""
    started = time.monotonic()
    reply = ask(program, given, "run_command", command.run, command.input)
    ran = Ran(reply, None, given.seconds, time.monotonic() - started)
    if reply.failure:
        return ran
    run = reply.value = msgspec.convert(reply.value, Run)
    ran.outcome = outcome = Outcome("passed", has_started_program=True)
    if run.returncode or not is_expected(command, run.stdout):
        outcome.status, outcome.message = "failed", what_went_wrong(command, run)
    return ran


def what_went_wrong(command: Command, run: Run) -> str:
    if run.returncode:
        said = one_line(run.stderr.strip().rpartition("\n")[2], 300)
        return f"The program ended with the exit code {run.returncode}. {said}".strip()
    if not run.stdout.strip():
        return "The program printed nothing."
    wanted = {"included": "contain the expected text", "regex": "match the expected pattern"}
    if command.comparison in wanted:
        return f"The program's output does not {wanted[command.comparison]}."
    yours, right = (text.splitlines() for text in (run.stdout, command.expected or ""))
    for number, (line, expected) in enumerate(zip_longest(yours, right), 1):
        if line != expected:
            shown = ["nothing" if each is None else repr(each[:80]) for each in (expected, line)]
            return f"Line {number} of the output should be {shown[0]}, but is {shown[1]}."
    return "The program's output does not match."


def _collect(workers: Workers, given: Allowance, hidden: bool) -> None:
    suite, key = workers.suite, workers.key
    with contextlib.closing(workers.project(suite.files)) as program:
        reply = workers.collect(program, suite.files_to_collect, given)
        key.seconds = reply.seconds
        reply = reply if reply.failure else ask(program, given, "collected")
        if reply.failure:
            raise GraderError(
                f"The tests of {workers.exercise.name} cannot be loaded with the solution: "
                f"{one_line(reply.detail or reply.failure, 400)}. Mend that, and run again."
            )
        found = msgspec.convert(reply.value, list[Collected])
        key.groups = [ask(program, given, "selected", each).value for _, each in suite.groups]
    listed = {*suite.test_files, *(test.path or test.name for test in suite.doctests)}
    grouped = {name for group in key.groups for name in group}
    key.tests = [
        OrdinaryTest(each, hidden)
        for each in found
        if each.key in grouped or each.key.partition("::")[0] in listed
    ]


def _run_beside(workers: Workers, given: Allowance) -> None:
    by_key = {test.found.key: test for test in workers.key.tests}
    for name, ran in workers.beside(list(by_key), given, lambda _: given):
        _note(by_key[name], ran)
    if (program := workers.kept.get("beside")) and (folder := program.folder()):
        workers.key.stores = [
            name
            for name, path in workers.exercise.provided_files.items()
            if not (own := folder / name).is_symlink()
            and own.is_file()
            and own.read_bytes() != path.read_bytes()
        ]


def _failures(key: SuiteKey) -> int:
    return sum(test.status in ("failed", "stopped") for test in key.tests)


def _note(test: OrdinaryTest, ran: Ran) -> None:
    test.seconds, test.waits = ran.reply.seconds, ran.waited
    if outcome := ran.outcome:
        test.status, test.message, test.changed = outcome.status, outcome.message, outcome.changed
    else:
        test.status, test.message = "stopped", ran.reply.detail or f"{ran.reply.failure}"


def _try_from_outside(workers: Workers, given: Allowance) -> None:
    """Sharing files with the judge is slow. So it is done only if more tests then pass, or if
    they delete files, on which another right answer may depend."""
    key, best = workers.key, dict[str, Ran]()
    deletes = any(_DELETES.search(workers.suite.files[n]) for n in workers.suite.files_to_collect)
    tests = [test for test in key.tests if test.status != "stopped"]
    for shares_files in (deletes, not deletes):
        key.shares_files, steps = shares_files, None
        # A test that was too long is not tried again.
        found = {name: ran for name, ran in best.items() if ran.reply.failure is CallFailure.TIME}
        while waiting := [test.found.key for test in tests if test.found.key not in found]:
            with workers.apart(waiting, given, is_recorded=not found) as apart:
                steps = steps if found else apart.steps_at_import
                if apart.lost:
                    found |= dict.fromkeys(waiting, Ran(apart.lost))
                for name, following in pairwise([*waiting, None]):
                    if name and not apart.lost:
                        found[name] = apart.run(name, following, given, None)
        if best and sum(map(_follows, found.values())) <= sum(map(_follows, best.values())):
            key.shares_files = deletes
        else:
            best, key.steps = found, steps
        passed = (best[test.found.key] for test in tests if test.status == "passed")
        if all(_follows(ran) or ran.reply.failure is CallFailure.TIME for ran in passed):
            break
    outcomes = [ran.outcome for ran in best.values() if ran.outcome]
    key.written = sorted({name for outcome in outcomes for name in outcome.written})
    for outcome in outcomes:
        outcome.written = []
    room = _KEPT_BYTES
    for test in tests:
        ran = best[test.found.key]
        test.outside, test.outside_seconds = (
            ran.outcome if _follows(ran) else None,
            ran.reply.seconds,
        )
        test.stops_judge = ran.outcome is None
        room -= sum(len(part) for step in ran.steps or () for part in (step.tree, *step.buffers))
        test.steps = ran.steps if room > 0 else None
        test.why_not_outside = "" if _follows(ran) else _why(ran)
    recorded = [test for test in tests if test.steps is not None and key.steps is not None]
    backwards = _run_backwards(workers, recorded, given) if recorded[1:] else {}
    for test in recorded:
        first, second = best[test.found.key].outcome, backwards.get(test.found.key)
        if first and first.has_read_answer and not (second and second.has_read_answer):
            test.steps = None  # Later tests may rely on what it read.
        elif first and second:
            test.is_self_contained = first.requests == second.requests


def _missed_inputs(workers: Workers) -> list[str]:
    whys = (test.why_not_outside for test in workers.key.tests)
    missed = "".join(why for why in whys if why.startswith("FileNotFoundError"))
    data = (name for name in workers.suite.files if not name.endswith(".py"))
    return [
        name
        for name in data
        if name not in workers.key.inputs and re.search(rf"['/]{re.escape(name)}'", missed)
    ]


def _run_backwards(
    workers: Workers, tests: list[OrdinaryTest], given: Allowance
) -> dict[str, Outcome | None]:
    """Gives {} if a test then fails, as it relies on an earlier one. A fixture that several tests
    share then makes its requests in another of them."""
    names, outcomes = [test.found.key for test in tests], dict[str, Outcome | None]()
    with workers.apart(names, given) as apart:
        for test, following in zip(tests[::-1], [*names[-2::-1], None], strict=True):
            allowed = Allowance(1 + 10 * test.outside_seconds, 3 * test.waits)
            ran = apart.run(test.found.key, following, allowed, None)
            if test.outside and not _follows(ran):
                return {}
            outcomes[test.found.key] = ran.outcome
    return outcomes


def _follows(ran: Ran) -> bool:
    outcome = ran.outcome
    if outcome is None:
        return False
    return outcome.status == "passed" and not (outcome.cannot_follow or outcome.forgery)


def _why(ran: Ran) -> str:
    if ran.reply.failure is CallFailure.TIME:
        return "it makes too many calls, or takes too long"
    return one_line(ran.outcome.message if ran.outcome else ran.reply.detail or "it stopped", 200)
