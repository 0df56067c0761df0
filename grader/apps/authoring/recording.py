"""Records what a handout needs to know of the solutions, without any of their code."""

import contextlib
import re
import warnings

from msgspec.structs import replace

from grader.course.mistakes import Mistake
from grader.errors import GraderError
from grader.grading import machine_speed
from grader.grading.answer_key import AnswerKey
from grader.grading.check_run import fresh_reply, same_reply
from grader.grading.examiner import Examiner
from grader.grading.recording import CheckKey, OrdinaryTest, Recording, SuiteKey
from grader.grading.runner.check import Check
from grader.text import one_line

_WITHHELD_MISTAKE = Mistake("", "", ())
_EXAMPLES = re.compile(r"(?m)^[ \t]*>>>.*(?:\n[ \t]*\S.*)*")


def record(examiner: Examiner, *, stand_in_data: bool) -> Recording:
    """Make the handout's recording. `examiner` must have only the public checks."""
    key, exercise = examiner.key, examiner.exercise
    seen: set[int] = set()
    checks = [check for check in examiner.checks if check.item]
    for check in examiner.checks:
        for test in (test for test in check.tests if test.status in ("failed", "stopped")):
            raise _unsound(exercise.name, check, f"the reference fails it: {test.message}")
    with warnings.catch_warnings(action="ignore"), contextlib.closing(key):
        key.compute_baselines(checks, mistakes=True)
        for check in sorted(checks, key=lambda check: not check.is_cheap):
            baseline = key.baseline(check)
            if not baseline.passed:
                raise _unsound(exercise.name, check, f"the reference fails it: {baseline.message}")
            seen |= _shown_mistakes(key, check, None if check.is_cheap else set(seen))
            if check.id in key.unrecordable:
                raise _unsound(
                    exercise.name, check, "its calls of the reference cannot be recorded"
                )
    public = "".join(path.read_text(encoding="utf-8") for path in exercise.folder.glob("*.py"))
    # A hint that no public check can lead to would only give a hidden check away.
    mistakes = [
        mistake if number in seen or mistake.loops or mistake.id in public else _WITHHELD_MISTAKE
        for number, mistake in enumerate(key.mistakes)
    ]
    if exercise.top_level_is_work and checks:
        key.top_level_seconds()
    for check in checks:
        _withhold_answers(key.of(check), everything=exercise.is_imported)
    ids = {check.id for check in examiner.checks}
    return replace(
        key.recording,
        points={name: worth for name, worth in key.recording.points.items() if name in ids},
        checks={name: kept for name, kept in key.recording.checks.items() if name in ids},
        top_level_is_work=exercise.top_level_is_work,
        mistakes=mistakes,
        stub_digests=key.stub_digests,
        pace=machine_speed.measure(),
        stand_in_data=stand_in_data,
        suites={
            side: _for_students(s) for side, s in key.recording.suites.items() if side == "public"
        },
    )


def _for_students(suite: SuiteKey) -> SuiteKey:
    """Only each test's outcome and time. Messages and a docstring's prose may show the solution."""

    def bare(test: OrdinaryTest) -> OrdinaryTest:
        found = test.found
        if doctest := examples.get(found.key):
            found = replace(found, words=re.findall(r"\w+", doctest.text))
        return replace(test, found=found, message="", outside=None, why_not_outside="")

    examples = {
        each.key: replace(each, text="\n\n".join(_EXAMPLES.findall(each.text)) + "\n")
        for each in suite.doctests
    }
    return replace(
        suite,
        tests=list(map(bare, suite.tests)),
        commands=list(map(bare, suite.commands)),
        doctests=list(examples.values()),
        written=None,
    )


def _withhold_answers(kept: CheckKey, *, everything: bool) -> None:
    """Remove recorded replies that would give the solution away, such as a variable's value.

    Those are the replies that need no input, of which the check may test only the type. A known
    mistake in another task returns the same value, so its replies are removed too.
    """
    assert kept.baseline
    names = kept.baseline.input_free_names
    secret = [fresh_reply(each.message()) for each in kept.baseline.answers if each.name in names]
    for trace in kept.mistakes.values():
        given = (answer for answer in trace.answers if answer.name in names)
        if any(same_reply(reply, answer) for answer in given for reply in secret):
            trace.answers.clear()
    if names or everything:
        kept.baseline.answers.clear()


def _shown_mistakes(key: AnswerKey, check: Check, among: set[int] | None) -> set[int]:
    called = set(key.baseline(check).tasks)
    shown = set()
    for number, mistake in enumerate(key.mistakes):
        if (
            mistake.loops
            or called.isdisjoint(mistake.tasks)
            or not (among is None or number in among)
        ):
            continue
        trace = key.mistake_trace(check, number)
        assert trace
        trace.message = ""
        if trace.passed:
            trace.answers.clear()
        else:
            shown.add(number)
    return shown


def _unsound(exercise: str, check: Check, why: str) -> GraderError:
    return GraderError(
        f"{exercise}, {check.id}: {one_line(why)}. Run `grader validate` and fix that."
    )
