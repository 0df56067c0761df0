"""Puts one program through one exercise's checks."""

import warnings
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence

from grader.checks.attempt import Attempt
from grader.checks.compare import assert_close
from grader.checks.failure import Failure
from grader.checks.plugin import Check
from grader.checks.verdict import Verdict
from grader.course import Course, Exercise
from grader.datasets import Images
from grader.errors import GraderError
from grader.grading import feedback, pace
from grader.grading.answer_key import AnswerKey
from grader.grading.diagnosis import Diagnoser, Outcome, fresh_reply, same_reply
from grader.results.model import ExerciseResult, Note, Status, total
from grader.sandbox.programs import Loaded, Program, Request
from grader.sandbox.replies import Reply
from grader.sandbox.troubles import Trouble
from grader.source import SourceFile
from grader.text import one_line, plain

GENEROUS = 50
"""Without a `time_limit`, a check allows this many times the reference's CPU time."""
_HANGS_BEFORE_STUCK = 2
_OUR_FAULT = "This check could not be graded, through no fault of yours."


class Examiner:
    def __init__(
        self,
        course: Course,
        exercise: Exercise,
        checks: Sequence[Check],
        run_check: Callable[[Check, Attempt], Verdict],
        seed: str,
        images: Callable[[bool], Images],
    ) -> None:
        """`images(hidden)` gives the data for a public or a hidden check."""
        self.exercise, self.checks = exercise, list(checks)
        self._run_check, self._seed, self._images = run_check, seed, images
        self.key = AnswerKey(course, exercise, self.run)

    def attempt(
        self, check: Check, program: Program, limit: float, stuck: Collection[str] = ()
    ) -> Attempt:
        seed = f"{self._seed if check.hidden else 'public'} {self.exercise.name} {check.id}"
        reference = self.key.reference(check)
        return Attempt(program, reference, seed, lambda: self._images(check.hidden), limit, stuck)

    def run(
        self, check: Check, program: Program, limit: float, stuck: Collection[str] = ()
    ) -> tuple[Attempt, Verdict]:
        attempt = self.attempt(check, program, limit, stuck)
        return attempt, self._run_check(check, attempt)

    def limit(self, check: Check) -> float:
        times, least = check.time_limit or (GENEROUS, self.exercise.settings.seconds)
        slowdown = 1.0 if self.key.is_live else pace.slowdown(self.key.recording.pace)
        return max(least * max(1, slowdown), times * slowdown * self.key.baseline(check).seconds)

    def _outcomes(self, program: Program, checks: Sequence[Check]) -> list[Outcome]:
        outcomes = []
        hangs: Counter[str] = Counter()
        answered: set[str] = set()
        for check in checks:
            stuck = {name for name, times in hangs.items() if times >= _HANGS_BEFORE_STUCK}
            outcome = self._examine(check, program, stuck - answered)
            for call in outcome.attempt.calls:
                if call.reply.trouble is None:
                    answered.add(call.name)
                elif call.reply.trouble in (Trouble.TIME, Trouble.IDLE) and not check.time_limit:
                    # After one long wait, a second is not worth the class's time.
                    hangs[call.name] += 1 + (call.reply.seconds >= 10)
            if outcome.verdict.status is not Status.PASSED:
                outcome.attempt.drop_bulk()
            outcomes.append(outcome)
        return outcomes

    def grade(
        self,
        program: Program,
        files: Mapping[str, SourceFile],
        *,
        sandboxed: bool,
        only: Sequence[Check] | None = None,
    ) -> ExerciseResult:
        with warnings.catch_warnings(action="ignore"):
            try:
                outcomes = self._outcomes(program, self.checks if only is None else only)
            finally:
                program.close()
            return self.result(outcomes, program, files, sandboxed=sandboxed)

    def outline(self) -> ExerciseResult:
        """The checks as nothing at all fares on them, which shows the task that each is about."""
        nothing = _Unwritten()
        with warnings.catch_warnings(action="ignore"):
            outcomes = [Outcome(check, *self.run(check, nothing, 1)) for check in self.checks]
            return self.result(outcomes, nothing, {}, sandboxed=True, diagnose=False)

    def result(
        self,
        outcomes: list[Outcome],
        program: Program,
        files: Mapping[str, SourceFile],
        *,
        sandboxed: bool,
        diagnose: bool = True,
    ) -> ExerciseResult:
        sources = {name: files[name] for name in program.loaded.modules if name in files}
        diagnoser = Diagnoser(self.key, outcomes, {key: file.text for key, file in sources.items()})
        checks, flags = [], [flag for outcome in outcomes for flag in outcome.attempt.flags]
        for outcome in outcomes:
            try:
                diagnosis = diagnoser.diagnose(outcome) if diagnose else None
                checks.append(feedback.check_result(outcome, diagnosis, sources))
            except Exception as error:
                # The verdict stands, even if it cannot be explained.
                outcome.attempt.calls.clear()
                outcome.attempt.interrupted = None
                checks.append(feedback.check_result(outcome, None, sources))
                flags.append(f"Feedback for {outcome.check.id} is incomplete: {error!r}")
        return ExerciseResult(
            name=self.exercise.name,
            title=self.exercise.title,
            score=total(check.score for check in checks),
            max_score=round(sum(check.max_score for check in checks), 6),
            checks=checks,
            notes=[
                Note(plain(message, 500), feedback.located(sources, module, line))
                for module, line, message in sorted(program.loaded.notes)
            ],
            sources=sources,
            hidden_points_not_run=self.key.recording.hidden_points,
            flags=[one_line(flag, 300) for flag in dict.fromkeys(flags)],
            sandboxed=sandboxed,
            stand_in_data=any(outcome.attempt.stand_in_data for outcome in outcomes),
        )

    def _examine(self, check: Check, program: Program, stuck: Collection[str]) -> Outcome:
        try:
            outcome = self._run_fairly(check, program, stuck)
            if outcome.verdict.status is Status.PASSED or not outcome.attempt.calls:
                return outcome
            # A name that the stub does not have is the check's own slip.
            is_task = outcome.attempt.calls[-1].name.partition(".")[0] in self.exercise.tasks
            if outcome.verdict.status is not Status.NOT_STARTED or not is_task:
                outcome.verdict = self._assign_blame(outcome)
            return outcome
        except GraderError as error:
            attempt = self.attempt(check, program, 0)
            return Outcome(check, attempt, Verdict(Status.NOT_GRADED, str(error)))

    def _run_fairly(self, check: Check, program: Program, stuck: Collection[str]) -> Outcome:
        # Nearly every answer is within the least limit, and then the reference need not be timed.
        least = check.time_limit[1] if check.time_limit else self.exercise.settings.seconds
        is_timed = check.time_limit or (self.key.is_live and self.key.known_baseline(check))
        limit = self.limit(check) if is_timed else least
        attempt, verdict = self.run(check, program, limit, stuck)
        # A busy machine adds some CPU time too, so what could be noise is tried again, afresh.
        for _ in range(2 if limit < 0.25 else 1):
            trouble = attempt.interrupted.reply.trouble if attempt.interrupted else None
            if verdict.status is not Status.TIMED_OUT or trouble is Trouble.IDLE:
                break
            could_be_noise = (trouble is None and limit < 5) or (check.time_limit and limit < 1)
            if could_be_noise or self.limit(check) > 1.2 * limit:
                program.close()
                attempt, verdict = self.run(check, program, self.limit(check), stuck)
        return Outcome(check, attempt, verdict)

    def _assign_blame(self, outcome: Outcome) -> Verdict:
        """A check that the reference cannot pass, or that trips on a right answer, is broken."""
        verdict, attempt = outcome.verdict, outcome.attempt
        if verdict.status is Status.NOT_GRADED and not verdict.check_crashed:
            return verdict
        baseline = self.key.baseline(outcome.check)
        if not baseline.passed:
            return Verdict(
                Status.NOT_GRADED, f"{_OUR_FAULT} The reference fails it: {baseline.message}"
            )
        if not verdict.check_crashed:
            return verdict
        if baseline.answers and all(map(same_reply, outcome.replies, baseline.answers)):
            return Verdict(Status.NOT_GRADED, f"{_OUR_FAULT} It stopped with {verdict.message}")
        for call, reply, answer in zip(
            attempt.calls, outcome.replies, baseline.answers, strict=False
        ):
            try:
                what = f"the result of `{call.name}`"
                assert_close(
                    reply.value, fresh_reply(answer.message()).value, what=what, equal_nan=True
                )
            except Failure as failure:
                if failure.of_form:
                    attempt.error = failure
                    return Verdict(Status.FAILED, str(failure))
        attempt.flags.append(
            f"{outcome.check.id} raised on an answer that differs from the reference's, and was "
            f"failed. Confirm that the answer is wrong: {verdict.message}"
        )
        unusable = f"What `{attempt.calls[-1].name}` returned cannot be used as the task describes"
        return Verdict(Status.FAILED, f"{unusable}: {verdict.message}")


class _Unwritten:
    loaded = Loaded()

    def call(self, request: Request, seconds: float) -> Reply:
        return Reply(Trouble.NOT_STARTED)

    def close(self) -> None:
        """There is nothing to drop."""
