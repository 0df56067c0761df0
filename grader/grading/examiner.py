"""Runs an exercise's checks on one program, with time limits and retries.

A student must not lose points to a broken check or a slow machine. So a failure counts only if the
reference passes the same check, limits scale with the reference's time, and a time-out that could
be noise is retried in a fresh worker. A function that only ever hangs is soon given up on.
"""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any

from grader.checks.proxies.attempt import Attempt, Conventions
from grader.checks.proxies.log import Log
from grader.course import Course, Exercise
from grader.course.work import Work
from grader.errors import GraderError
from grader.grading import blame, machine_speed, programs, rules
from grader.grading.answer_key import AnswerKey
from grader.grading.check_run import CheckRun
from grader.grading.data_source import DataSource
from grader.grading.ordinary.running import GENEROUS, HANGS_BEFORE_STUCK, OrdinaryTests
from grader.grading.ordinary.workers import Workers
from grader.grading.reference import REFERENCE_SECONDS, ReferenceOverrun
from grader.grading.relay import ReferenceRelay
from grader.grading.runner.check import Check
from grader.grading.runner.suite import Suite
from grader.grading.runner.verdict import Verdict
from grader.grading.sandboxes import Sandboxes
from grader.grading.transcripts import Transcripts
from grader.overruns import Overrun
from grader.results.model import Status
from grader.sandbox import limits
from grader.sandbox.failures import CallFailure, SandboxFault
from grader.sandbox.protocol import Load
from grader.sandbox.trusted.launcher import can_fork
from grader.sandbox.trusted.program import Program, Relay, SandboxedProgram
from grader.sandbox.values.handles import Handle

_GENEROUS_AT_TOP_LEVEL = 20
Replaced = Sequence[tuple[str, str, Handle, list[str]]]
"""See `Load.replaced`."""


class Examiner:
    def __init__(
        self,
        course: Course,
        exercise: Exercise,
        suite: Suite | None,
        sandboxes: Sandboxes,
        data: DataSource,
        transcripts: Transcripts | None = None,
    ) -> None:
        """With no suite, pytest itself runs the checks, and this only prepares each attempt."""
        self.course, self.exercise, self.suite = course, exercise, suite
        self._sandboxes, self._data, self._transcripts = sandboxes, data, transcripts
        self.checks: list[Check] = suite.checks[exercise.name] if suite else []
        self.key = AnswerKey(course, exercise, self.run, self.start_staff_program)
        kinds, settings = exercise.task_kinds, exercise.settings
        self._conventions = Conventions(
            name=exercise.name,
            tasks=kinds.keys(),
            functions={name for name in kinds if kinds[name] == "function"},
            packages={"numpy", *settings.packages, *exercise.provided_modules},
            answers=exercise.expected_answers,
            may_change_arguments=settings.may_change_arguments,
            short_cuts=suite is None or suite.short_cuts,
            exact_types=exercise.is_imported,
            objects_persist=exercise.is_imported,
            shares_folder=exercise.is_imported,
            missing_raises=exercise.is_imported,
        )

    def keep_checks(self, *, hidden: bool) -> None:
        """Add the ordinary tests, scale the points, and drop hidden checks unless wanted."""
        recording, known = self.key.recording, len(self.key.recording.suites)
        self._ordinary = OrdinaryTests(
            self.exercise, self._sandboxes, recording, self._conventions.short_cuts
        )
        ordinary = self._ordinary.collect(lambda: self._staff(self.key.work), confirm=hidden)
        self.checks = sorted([*self.checks, *ordinary], key=lambda check: check.hidden)
        self.key.needs_saving |= len(recording.suites) > known
        if self.key.has_solutions:
            recording.points = _scaled_points(self.exercise, self.checks)
        checks = [replace(c, points=recording.points.get(c.id, c.points)) for c in self.checks]
        self.checks = [check for check in checks if hidden or not check.hidden]
        left_out = sum(check.points for check in checks[len(self.checks) :] if not check.bonus)
        recording.hidden_points = round(recording.hidden_points + left_out, 6)

    def start(
        self,
        work: Work,
        relay: Relay | None = None,
        replaced: Replaced = (),
    ) -> SandboxedProgram:
        """Start a student's program in the sandbox."""
        settings = self._settings(work, replaced)
        return programs.sandboxed(
            self._sandboxes, self.exercise, work, settings, self._top_level_limit, relay
        )

    def workers(self, work: Work, *, hidden: bool) -> Workers:
        """For the public or the hidden ordinary tests."""
        side = "hidden" if hidden else "public"
        suite, key = self.exercise.suites[side], self.key.recording.suites[side]
        settings = self._settings(work, ())
        return Workers(self._sandboxes, self.exercise, suite, key, work, settings, {})

    def start_staff_program(self, work: Work) -> SandboxedProgram:
        """Start the reference or a known mistake."""
        return programs.sandboxed(
            self._sandboxes, self.exercise, *self._staff(work), lambda: REFERENCE_SECONDS
        )

    def _settings(self, work: Work, replaced: Replaced) -> Load:
        settings = programs.load_settings(self.exercise, work, self.checks)
        settings.replaced = list(replaced)
        settings.top_level_is_work |= self.key.recording.top_level_is_work
        settings.runs_main = settings.top_level_is_work and not settings.stepwise
        return settings

    def _staff(self, work: Work) -> tuple[Work, Load]:
        """Bans are not watched in the course's own code, as that would slow it."""
        work = self.exercise.prepare(work)
        settings = programs.load_settings(self.exercise, work)
        settings.forbid, settings.watch_loops = [], False
        settings.top_level_is_work = settings.is_secret = True
        return work, settings

    def attempt(
        self, check: Check, program: Program, limit: float, stuck: Collection[str] = ()
    ) -> Attempt:
        def dataset(fixture: str) -> Any:
            value = self._data.get(fixture, check.hidden)
            attempt.log.stand_in_data |= fixture in self._data.generated
            return value

        # Checks that share a fixture which draws from `rng` must have the same seed.
        is_shared = self.suite and check.size_cap is None and self.suite.shares_generator(check)
        words = (self._data.seed if check.hidden else "public", self.exercise.name)
        seed = " ".join([*words, "shared" if is_shared else check.id])
        reference = self.key.reference(check, check.own_seconds + limit)
        attempt = Attempt(
            program,
            reference,
            self._conventions,
            seed,
            dataset,
            limit,
            check.hidden,
            stuck,
            check.size_cap,
        )
        if self.exercise.is_imported:
            known = self.key.of(check).baseline
            attempt.confirms = can_fork() and not (
                program.is_local or (known and known.unconfirmed)
            )
            attempt.may_wait = 3 * known.waits if known else check.own_seconds
        return attempt

    def run(
        self,
        check: Check,
        program: Program,
        limit: float,
        stuck: Collection[str] = (),
        *,
        only_outside: bool = False,
    ) -> CheckRun:
        assert self.suite
        attempt = self.attempt(check, program, limit, stuck)
        attempt.only_outside = only_outside
        verdict = self.suite.run(check, attempt)
        return CheckRun(check, attempt.log, verdict)

    def _run_student(
        self, check: Check, program: Program, limit: float, stuck: Collection[str]
    ) -> CheckRun:
        assert self.suite
        if self._transcripts and not (stuck or program.is_local or self.exercise.is_imported):
            if not self.suite.is_replayable(check):
                return self.run(check, program, limit, stuck)
            if run := self._transcripts.run(check, program, limit, self.attempt, self.suite.run):
                return run
            program.close()
        return self.run(check, program, limit, stuck)

    def limit(self, check: Check) -> float:
        if check.tests:
            return self._ordinary.limit(check)
        times, least = check.time_limit or (GENEROUS, self.exercise.settings.seconds)
        slowdown = self._slowdown()
        return max(least * max(1, slowdown), times * slowdown * self.key.baseline(check).seconds)

    def examine(
        self,
        program: Program,
        work: Work,
        checks: Sequence[Check],
        relay: ReferenceRelay | None = None,
        replaced: Replaced = (),
    ) -> list[CheckRun]:
        """Run the checks on `program`, and the ordinary tests in workers of their own."""

        def before_each(check: Check) -> None:
            if relay:
                relay.begin_check(check.id, 2 * self.limit(check))

        runs = self._examine(program, work, [c for c in checks if c.item], before_each)
        if ordinary := [check for check in checks if check.tests]:
            program.close()
            settings, loaded = self._settings(work, replaced), program.loaded
            programs.describe_files(loaded, self.exercise, work)
            try:
                runs += self._ordinary.run(ordinary, work, settings, loaded, relay, before_each)
            except SandboxFault as error:
                verdict = Verdict(Status.NOT_GRADED, str(error), is_our_fault=True)
                unrun = set(ordinary).difference(run.check for run in runs)
                runs += (CheckRun(check, Log(loaded, 0), verdict) for check in unrun)
        by_check = {run.check: run for run in runs}
        return [by_check[check] for check in checks]

    def _examine(
        self,
        program: Program,
        work: Work,
        checks: Sequence[Check],
        before_each: Callable[[Check], object],
    ) -> list[CheckRun]:
        runs = []
        hangs: Counter[str] = Counter()
        answered: set[str] = set()
        for check in checks:
            stuck = {name for name in hangs if hangs[name] >= HANGS_BEFORE_STUCK}
            before_each(check)
            run = self._examine_one(check, program, work, stuck - answered)
            for call in run.log.calls:
                failure = call.reply.failure
                if failure is None:
                    answered.add(call.name)
                elif failure in (CallFailure.TIME, CallFailure.IDLE) and not check.time_limit:
                    # A time-out of 10 s or more counts double, so that it is not waited for twice.
                    hangs[call.name] += 1 + (call.reply.seconds >= 10)
            run.log.free_large_results(arguments=run.verdict.status is Status.PASSED)
            runs.append(run)
        return runs

    def judge(self, run: CheckRun, work: Work) -> CheckRun:
        """Correct the check's own verdict by how the reference fares, and by the bans."""
        if self._needs_reference(run):
            if not run.verdict.check_crashed:
                run.log.free_large_results()
            baseline = self.key.baseline(run.check, here=blame.could_be_this_machine(run))
            run.verdict = blame.verdict_given_baseline(run, baseline)
        for call in (call for call in run.log.calls if call.command):
            call.reply.uses = list(rules.uses_in_text(self.exercise, run.check, work))
        rules.apply_bans(self.exercise, run, work)
        return run

    def _examine_one(
        self, check: Check, program: Program, work: Work, stuck: Collection[str]
    ) -> CheckRun:
        try:
            if self.exercise.is_imported:
                self.key.baseline(check)  # It says whether the test can run from outside.
            if (known := self.key.of(check).baseline) and known.overran:
                # The check timed out with the reference, so do not wait for it with every student.
                return CheckRun(check, Log(program.loaded, 0), blame.broken_check(known))
            run = self._run_within_limit(check, program, stuck)
            if isinstance(run.log.error, Overrun) and not run.verdict.is_our_fault:
                program.close()
                if not (baseline := self.key.baseline(check)).passed:
                    run.verdict = blame.broken_check(baseline)
                elif isinstance(run.log.error, ReferenceOverrun) and not known:
                    # The slow reference's answers and time are cached now, so the check can finish.
                    run = self._run_within_limit(check, program, stuck)
            return self.judge(run, work)
        except (GraderError, SandboxFault) as error:
            verdict = Verdict(Status.NOT_GRADED, str(error), is_our_fault=True)
            return CheckRun(check, Log(program.loaded, 0), verdict)

    def _needs_reference(self, run: CheckRun) -> bool:
        status, call = run.verdict.status, run.log.interrupted
        if status is Status.PASSED:
            return blame.is_in_doubt(run)
        if status is Status.NOT_STARTED:
            # A missing name that is no task of the stub may be a mistake in the check.
            return call is None or call.task not in self._conventions.tasks
        return status is not Status.NOT_GRADED or run.verdict.check_crashed

    def _run_within_limit(self, check: Check, program: Program, stuck: Collection[str]) -> CheckRun:
        # Most answers finish within the minimum limit, and then the reference need not be timed.
        least = check.time_limit[1] if check.time_limit else self.exercise.settings.seconds
        is_known = self.key.of(check).baseline if self.key.has_solutions else check.time_limit
        is_timed = check.has_tight_limit or is_known
        limit = self.limit(check) if is_timed else least
        run = self._run_student(check, program, limit, stuck)
        # A busy machine inflates CPU time, so a time-out that may be noise is retried afresh.
        for _ in range(2 if limit < 0.25 else 1):
            failure = run.log.interrupted.reply.failure if run.log.interrupted else None
            if run.verdict.status is not Status.TIMED_OUT or failure is CallFailure.IDLE:
                break
            self.key.baseline(check, here=True)
            could_be_noise = (failure is None and limit < 5) or (check.time_limit and limit < 1)
            if could_be_noise or self.limit(check) > limit:
                program.close()
                run = self.run(check, program, self.limit(check), stuck)
        return run

    def _top_level_limit(self) -> float:
        relative = _GENEROUS_AT_TOP_LEVEL * self._slowdown() * self.key.top_level_seconds()
        return max(limits.NEEDED_SECONDS, self.exercise.settings.seconds, relative)

    def _slowdown(self) -> float:
        pace = self.key.recording.pace
        return machine_speed.slowdown(pace) if pace else 1.0


def _scaled_points(exercise: Exercise, checks: Sequence[Check]) -> dict[str, float]:
    """Each check's scaled points, or {} if there is no fixed total. Bonuses are not scaled."""
    wanted, regular = exercise.settings.points, [check for check in checks if not check.bonus]
    written = sum(check.points for check in regular)
    if wanted is None or not (written or wanted):
        return {}
    if not written:
        raise GraderError(f"{exercise.name} has `points`, but no check to scale. Add one.")
    points, given, so_far = {}, 0.0, 0.0
    for check in regular:
        # The running total is rounded, so that the parts add up exactly.
        so_far += check.points
        points[check.id] = round(round(so_far / written * wanted, 4) - given, 4)
        given += points[check.id]
    return points
