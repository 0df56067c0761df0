"""Grades one exercise of one submission: run, charge each bug once, explain."""

import contextlib
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TypeVar

from msgspec.structs import replace

from grader.checks.proxies.log import Log
from grader.course.work import SourceFile, Work
from grader.errors import GraderError
from grader.grading import feedback, practice, rules
from grader.grading.check_run import CheckRun
from grader.grading.diagnosis import Diagnoser
from grader.grading.examiner import Examiner
from grader.grading.explaining.hints import explain
from grader.grading.patterns import Diagnosis
from grader.grading.reruns import OtherExercises, Reruns
from grader.grading.runner.check import Check
from grader.grading.runner.verdict import Verdict
from grader.grading.untouched import mark_untouched
from grader.overruns import Overrun, Step
from grader.results.model import Evidence, ExerciseResult, Note, Status, exercise_result
from grader.sandbox.failures import CallFailure
from grader.sandbox.protocol import Loaded
from grader.sandbox.trusted.program import Exchange, Program, WorkerState
from grader.sandbox.trusted.replies import Reply
from grader.text import count, one_line, plain

_FEEDBACK_SECONDS = 10
Made = TypeVar("Made")


def grade(
    examiner: Examiner,
    work: Work,
    checks: Sequence[Check],
    program: Program,
    others: OtherExercises,
) -> ExerciseResult:
    with warnings.catch_warnings(action="ignore"), contextlib.closing(examiner.key):
        with contextlib.closing(program):
            runs = examiner.examine(program, work, checks)
        result = result_of(examiner, work, runs, program.loaded, others)
        if any(run.loses_points for run in runs):
            explaining = partial(
                explain, examiner, work, runs, result, may_run=not program.is_local
            )
            for at, check in (_optional("A hint", explaining, result.flags) or {}).items():
                result.checks[at] = check
        return result


def result_of(
    examiner: Examiner, work: Work, runs: list[CheckRun], loaded: Loaded, others: OtherExercises
) -> ExerciseResult:
    """Apply the rules that need all of an exercise's runs, updating `runs`, and explain them."""
    exercise, reruns = examiner.exercise, Reruns(examiner, work, others)
    mark_untouched(runs, examiner.key.stub_digests, work, exercise)
    if any(run.loses_points for run in runs):
        reruns.charge_once(runs, loaded.modules)
    rules.apply_required_calls(exercise, runs)
    result = explained(examiner, runs, loaded, work.modules)

    def example_for(run: CheckRun) -> Evidence | None:
        with reruns.program_for(run) as program:
            example = practice.find_example(examiner, run, program)
        return feedback.evidence(example.log, result.sources) if example else None

    for at, run in enumerate(runs if others.examiner and examiner.course.practice_examples else ()):
        if practice.needs_example(run, runs):
            what = f"The practice example for {run.check.id}"
            example = _optional(what, partial(example_for, run), result.flags)
            result.checks[at] = replace(result.checks[at], practice=example)
    return result


def explained(
    examiner: Examiner,
    runs: Sequence[CheckRun],
    loaded: Loaded,
    files: Mapping[str, SourceFile],
    *,
    diagnose: bool = True,
) -> ExerciseResult:
    sources = {
        name: examiner.exercise.as_shown(files[name]) for name in loaded.modules if name in files
    }
    checks, flags = [], [flag for run in runs for flag in run.log.flags]
    if waiting := [run for run in runs if run.unconfirmed]:
        flags.append(
            f"{count(len(waiting), 'check')} could not be confirmed. {waiting[0].unconfirmed}"
        )
    diagnoses: dict[CheckRun, list[Diagnosis]] = {}
    if diagnose and any(run.loses_points for run in runs):
        diagnoser = Diagnoser(examiner.key, runs, {name: f.text for name, f in sources.items()})
        diagnoses = _optional("Naming the mistake", diagnoser.diagnose, flags) or {}
    for run in runs:
        in_full = partial(feedback.check_result, run, diagnoses.get(run, ()), sources)
        is_bare = run.verdict.status is Status.PASSED and not run.log.pictures
        check = in_full() if is_bare else _optional(f"Feedback for {run.check.id}", in_full, flags)
        if check is None:
            run.log.forget_evidence()
            check = feedback.check_result(run, (), sources)
        checks.append(check)
    return exercise_result(
        examiner.exercise.name,
        examiner.exercise.title,
        checks,
        notes=[
            Note(plain(message, 500), feedback.located(sources, module, line))
            for module, line, message in sorted(loaded.notes, key=lambda note: note[:2])
        ],
        sources=sources,
        hidden_points_not_run=examiner.key.recording.hidden_points,
        flags=[one_line(flag, 300) for flag in dict.fromkeys(flags)],
        stand_in_data=any(run.log.stand_in_data for run in runs),
    )


def _optional(what: str, make: Callable[[], Made], flags: list[str]) -> Made | None:
    """Make a piece of feedback. If that fails or is too slow, add a flag and return None."""
    try:
        with Step(what, _FEEDBACK_SECONDS, f"It took over {_FEEDBACK_SECONDS} s."):
            return make()
    except (Exception, Overrun) as error:
        why = error if isinstance(error, GraderError | Overrun) else repr(error)
        flags.append(f"{what} failed, though the score is right. {why}")
        return None


def outline(examiner: Examiner) -> ExerciseResult:
    """Run the checks on an empty submission, to learn which task each one tests."""
    with warnings.catch_warnings(action="ignore"), contextlib.closing(examiner.key):
        unrun = Verdict(Status.NOT_STARTED)
        runs = [
            examiner.run(check, Unwritten(), 1)
            if check.item
            else CheckRun(check, Log(Loaded(), 1), unrun)
            for check in examiner.checks
        ]
        return explained(examiner, runs, Loaded(), {}, diagnose=False)


class Unwritten:
    """An empty program, which answers every call with "not started"."""

    is_local = False

    def __init__(self) -> None:
        self.loaded, self.worker_state = Loaded(), WorkerState()

    def call(self, exchange: Exchange, seconds: float) -> Reply:
        return Reply(CallFailure.NOT_STARTED)

    def run_to(self, checkpoint: str | None) -> Reply:
        return Reply(CallFailure.NOT_STARTED)

    def begin_check(self) -> None:
        """Do nothing, since there is no state to reset."""

    close = begin_check
