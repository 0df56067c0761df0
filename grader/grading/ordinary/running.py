"""Runs an exercise's ordinary tests on a submission, and decides each verdict.

| Beside the student's code | From outside | The test |
|---|---|---|
| fails | need not run | fails |
| passes | passes, or cannot follow the reference either | passes |
| passes | anything, with evidence of tampering | fails, and staff are told |
| passes | fails otherwise | waits for a person |

The hidden tests go on in the public tests' workers, as in one run of pytest. They are sent only
once the public verdicts are final, so nothing hidden can reach a public result.
"""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise

from grader.course import Exercise
from grader.course.work import Work
from grader.grading import machine_speed
from grader.grading.check_run import CheckRun
from grader.grading.ordinary import verdicts
from grader.grading.ordinary.checks import checks_of
from grader.grading.ordinary.key import fill_key, run_command
from grader.grading.ordinary.replaying import Replay
from grader.grading.ordinary.workers import Allowance, Ran, Workers, kept_workers
from grader.grading.recording import OrdinaryTest, Recording, SuiteKey
from grader.grading.runner.check import Check
from grader.grading.sandboxes import Sandboxes
from grader.sandbox import limits
from grader.sandbox.failures import CallFailure
from grader.sandbox.protocol import Load, Loaded
from grader.sandbox.suites.records import MORE_TESTS
from grader.sandbox.trusted.program import Relay
from grader.sandbox.trusted.replies import Reply

GENEROUS = 50
"""Without a `time_limit`, a check allows this many times the reference's CPU time."""
HANGS_BEFORE_STUCK = 2
_SECONDS_WHEN_STUCK = 0.25


class OrdinaryTests:
    def __init__(
        self, exercise: Exercise, sandboxes: Sandboxes, recording: Recording, short_cuts: bool
    ) -> None:
        self._short_cuts = short_cuts
        self._exercise, self._sandboxes, self._recording = exercise, sandboxes, recording
        self._left_out: set[int] = set()

    def collect(self, reference: Callable[[], tuple[Work, Load]], *, confirm: bool) -> list[Check]:
        """The checks. The reference runs, and with `confirm` the judge, unless the key is known."""
        checks, public, keys = list[Check](), set[str](), self._recording.suites
        with kept_workers() as kept:
            for side, suite in self._exercise.suites.items():
                if side not in keys and self._exercise.solution_folder.is_dir():
                    key = SuiteKey(follows_public=side == "hidden" and self._only_adds_tests())
                    workers = Workers(
                        self._sandboxes, self._exercise, suite, key, *reference(), kept
                    )
                    workers.is_followed = side == "public" and self._only_adds_tests()
                    fill_key(workers, hidden=side == "hidden", confirm=confirm)
                    keys[side] = key
        for side, suite in self._exercise.suites.items():
            if side in keys:
                checks += checks_of(
                    self._exercise, suite, keys[side], hidden=side == "hidden", public=public
                )
                public = {test.found.key for test in keys[side].tests}
        left_out = [check for check in checks if check.id in self._exercise.settings.left_out]
        self._left_out = {id(t) for check in left_out for t in check.tests if t.status != "stopped"}
        return [check for check in checks if check not in left_out]

    def limit(self, check: Check) -> float:
        return sum(self._allowance(check, test).seconds for test in check.tests)

    def run(
        self,
        checks: Sequence[Check],
        work: Work,
        settings: Load,
        loaded: Loaded,
        relay: Relay | None = None,
        before_each: Callable[[Check], object] = lambda check: None,
    ) -> Iterator[CheckRun]:
        with kept_workers() as kept:
            for side, suite in self._exercise.suites.items():
                if own := [check for check in checks if check.hidden == (side == "hidden")]:
                    key = self._recording.suites[side]
                    workers = Workers(
                        self._sandboxes, self._exercise, suite, key, work, settings, kept, relay
                    )
                    if side == "public" and any(check.hidden for check in checks):
                        workers.is_followed = self._recording.suites["hidden"].follows_public
                    inside = self._beside(workers, own, before_each)
                    outside = self._apart(workers, own, inside, before_each)
                    for check in own:
                        runs = [(t, inside[id(t)], outside.get(id(t))) for t in check.tests]
                        yield verdicts.check_run(check, runs, loaded, self._exercise, work)

    def _only_adds_tests(self) -> bool:
        """Whether the hidden files are all tests. Code may look for data as it is imported."""
        public, hidden = (self._exercise.suites.get(side) for side in ("public", "hidden"))
        if not (public and hidden):
            return False
        return all(
            public.files[name] == content
            if name in public.files
            else name not in self._exercise.provided_files and name in hidden.files_to_collect
            for name, content in hidden.files.items()
        )

    def _beside(
        self, workers: Workers, checks: Sequence[Check], before_each: Callable[[Check], object]
    ) -> dict[int, Ran]:
        owners = {id(test): check for check in checks for test in check.tests}
        hangs: Counter[str] = Counter()
        results: dict[int, Ran] = {}

        def allowance(test: OrdinaryTest) -> Allowance:
            if (check := owners.get(id(test))) is None:
                return self._allowance(None, test)
            before_each(check)
            given = self._allowance(check, test)
            if hangs[check.task] < HANGS_BEFORE_STUCK:
                return given
            return Allowance(min(given.seconds, _SECONDS_WHEN_STUCK + 5 * test.seconds))

        def note(test: OrdinaryTest, ran: Ran) -> None:
            results[id(test)] = ran
            if check := owners.get(id(test)):
                # A task that has ever finished is not stuck, however often it hangs later.
                is_hang = ran.reply.failure in (CallFailure.TIME, CallFailure.IDLE)
                hangs[check.task] += 1 if is_hang else -len(owners) * bool(ran.outcome)

        tests = self._sequence(workers.key, checks)
        importing = self._importing(workers.key)
        for name, ran in workers.beside(list(tests), importing, lambda n: allowance(tests[n])):
            note(tests[name], ran)
        with contextlib.closing(workers.project(workers.suite.files)) as program:
            for check in checks:
                if check.command:
                    note(
                        check.tests[0],
                        run_command(program, check.command, allowance(check.tests[0])),
                    )
        return results

    def _apart(
        self,
        workers: Workers,
        checks: Sequence[Check],
        inside: dict[int, Ran],
        before_each: Callable[[Check], object],
    ) -> dict[int, Ran]:
        """Confirm the passes in the cheapest way that agrees with them."""
        owners = {id(test): check for check in checks for test in check.tests}
        tests = list(self._sequence(workers.key, checks).values())
        needed = [
            t for t in tests if id(t) in owners and verdicts.needs_confirming(t, inside[id(t)])
        ]
        if not needed:
            return {}

        def judged(chosen: list[OrdinaryTest], last: str | None) -> Iterator[tuple[int, Ran]]:
            following = dict(pairwise([*(test.found.key for test in chosen), last]))
            while chosen:
                keys = [test.found.key for test in chosen]
                with workers.apart(keys, self._importing(workers.key)) as apart:
                    is_lost_at_import = bool(apart.lost)
                    for key in keys:
                        test, *chosen = chosen
                        if check := owners.get(id(test)):
                            before_each(check)
                        given = self._outside_allowance(test)
                        yield id(test), apart.run(key, following[key], given, test.outside)
                        if apart.lost and not is_lost_at_import:
                            break

        # Fixtures are torn down where they were beside the student's code.
        end = next(at for at, test in enumerate(tests, 1) if test is needed[-1])
        last = tests[end].found.key if tests[end:] else MORE_TESTS if workers.is_followed else None
        if self._short_cuts and not workers.relay:
            results = self._replayed(workers, tests[:end], inside)
            if len(rest := [test for test in needed if id(test) not in results]) < len(needed):
                results.update(judged(rest, last))
                if all(verdicts.is_confirmed(inside[id(t)], results[id(t)]) for t in rest):
                    return results
        # Failed tests run too, since a later one may rely on what they leave behind.
        whole = [test for test in tests[:end] if inside[id(test)].outcome and not test.stops_judge]
        return dict(judged(whole, last))

    def _replayed(
        self, workers: Workers, tests: Sequence[OrdinaryTest], inside: dict[int, Ran]
    ) -> dict[int, Ran]:
        """The tests that a replay confirms. Past one that it cannot, it goes on only if no later
        test can rely on that one."""
        key, results = workers.key, dict[int, Ran]()
        if key.steps is None:
            return {}
        student = workers.kept.get("without tests") or workers.without_tests()
        workers.kept["without tests"], replay = student, Replay(student)
        if not replay.is_alike(key.steps, *self._importing(key)):
            return {}
        has_differed = False
        for test in tests:
            steps = test.steps if inside[id(test)].outcome else None
            if steps is None or not replay.is_alike(steps, *self._outside_allowance(test)):
                if not test.is_self_contained:
                    break
                has_differed = True
            # A test that asks for nothing can only look at what earlier ones got.
            elif test.outside and not test.outside.has_read_answer and (steps or not has_differed):
                results[id(test)] = Ran(Reply(), test.outside)
        return results

    def _outside_allowance(self, test: OrdinaryTest) -> Allowance:
        given = self._allowance(None, test)
        return given._replace(seconds=given.seconds + GENEROUS * test.outside_seconds)

    def _sequence(self, key: SuiteKey, checks: Sequence[Check]) -> dict[str, OrdinaryTest]:
        """The tests to run. Later ones may rely on what earlier ones leave behind, so those that
        are left out run too, and so do a hidden file's public tests."""
        wanted = {id(test) for check in checks for test in check.tests} | self._left_out
        public = self._recording.suites.get("public")
        repeated = {t.found.key for t in public.tests} if public and public is not key else set()
        files = {test.found.key.partition("::")[0] for test in key.tests if id(test) in wanted}
        return {
            test.found.key: test
            for test in key.tests
            if id(test) in wanted
            or (test.found.key in repeated and test.found.key.partition("::")[0] in files)
        }

    def _allowance(self, check: Check | None, test: OrdinaryTest) -> Allowance:
        usual = GENEROUS, self._exercise.settings.seconds
        times, least = (check and check.time_limit) or usual
        seconds = max(least * max(1, self._slowdown), times * self._slowdown * test.seconds)
        return Allowance(seconds, 3 * test.waits)

    def _importing(self, key: SuiteKey) -> Allowance:
        least = max(limits.NEEDED_SECONDS, self._exercise.settings.seconds)
        return Allowance(max(least, 20 * self._slowdown * key.seconds))

    @cached_property
    def _slowdown(self) -> float:
        return machine_speed.slowdown(self._recording.pace) if self._recording.pace else 1.0
