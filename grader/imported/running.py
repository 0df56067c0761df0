"""Runs an imported test as a check, in the state that running the notebook in order would give it.

A test runs twice, and the cells once. First it runs from outside, against a fork of the worker that
is then thrown away. Then it runs in the worker itself, which gives the verdict and leaves behind
whatever the test would in a kernel. In that order, the fork cannot have seen what the test expects.

Earlier tests run too, unscored, as the worker advances to the test's cell. A worker that is past
the test is restarted, unless a hidden test passes there anyway. A public test never runs in a
worker after hidden code.
"""

import ast
import builtins
import contextlib
import weakref
from collections.abc import Iterator
from dataclasses import dataclass, field

from grader.checks.failure import Failure
from grader.checks.proxies import randomness
from grader.checks.proxies.asking import apply
from grader.checks.proxies.attempt import Attempt, Interrupted, current, running
from grader.checks.proxies.log import Log
from grader.checks.proxies.module import Module
from grader.course.imported import ImportedExercise
from grader.course.notebooks import code
from grader.course.notebooks.late_tests import late_checkpoint
from grader.course.notebooks.model import Test
from grader.errors import GraderError
from grader.imported.beside import run_beside
from grader.imported.cases import CaseFailed, run_case
from grader.imported.namespace import Namespace
from grader.imported.origins import Origins
from grader.imported.rebinding import Provided, Rebound
from grader.imported.surroundings import seed_generators
from grader.imported.worker import Worker
from grader.imported.working_folder import WorkingFolder
from grader.overruns import Overrun
from grader.sandbox.failures import CallFailure, SandboxFault
from grader.text import one_line

_STUDENT = Module(of_student=True)
_PLUMBING = (".__state__", ".__classes__")
_SECONDS_TO_REPLAY = 60.0
"""The assumed time of a test that has not yet been timed on this submission."""


@dataclass
class _Progress:
    """How far one worker has come through the notebook's tests."""

    names: Namespace
    worker: Worker
    done: set[Test] = field(default_factory=set)
    cell_index: int = -1
    is_out_of_order: bool = False


@dataclass
class _Submission:
    rebound: Rebound
    seconds: dict[Test, float | None] = field(default_factory=dict)
    """Each test's CPU time. None if the test killed the worker."""


class Runner:
    def __init__(self, exercise: ImportedExercise) -> None:
        self._source = source = exercise.source
        self._origins, self._folder = Origins(source), WorkingFolder(exercise)
        self._exercise, self._provided = exercise, Provided(source)
        hidden = {test.name for test in source.tests if test.hidden}
        self._sequences = {
            False: [test for test in source.tests if not test.hidden],
            True: [test for test in source.tests if test.hidden or test.name not in hidden],
        }
        self._submissions = weakref.WeakKeyDictionary[object, _Submission]()

    def run(self, test: Test, task: str) -> None:
        __tracebackhide__ = True
        attempt = current()
        if attempt.student not in self._submissions:
            text = getattr(attempt.student, "main_source", "")
            self._submissions[attempt.student] = _Submission(self._provided.rebound_in(text))
        progress, seconds = _progress(attempt), self._submissions[attempt.student].seconds
        try:
            if progress and not self._can_go_on(progress, test):
                may_be_late = test.hidden and attempt.conventions.short_cuts
                if may_be_late and self._passes_without_restart(attempt, test, task, progress):
                    return
                attempt.student.close()
                attempt.start_over()
            self._reach(attempt, test)
            if attempt.only_outside:
                return self._run_cases(attempt, test)
            outside = self._from_outside(attempt, test) if attempt.confirms else None
            if not _progress(attempt):  # That run killed the worker.
                attempt.start_over()
                self._reach(attempt, test)
            self._decide(attempt, test, task, outside)
        finally:
            seconds[test] = attempt.log.seconds if _progress(attempt) else None

    def _decide(self, attempt: Attempt, test: Test, task: str, outside: Log | None) -> None:
        """Run the test in the worker. The outside run confirms a pass, or explains a failure."""
        __tracebackhide__ = True
        try:
            self._beside(attempt, test, task)
        except (Failure, Interrupted) as error:
            credit = getattr(error, "credit", 0.0)
            if not (outside and outside.error):
                raise
            if credit > getattr(outside.error, "credit", 0.0):
                self._doubt(attempt, test, outside)
            if credit or not _explains(outside):
                raise
            # It knows the call that failed, with its inputs.
            attempt.log = outside
            raise outside.error from None
        finally:
            if outside and attempt.log is not outside:
                attempt.log.adopt_trust(outside)
        if outside and outside.error:
            # A test that expects any exception is not passed by code that is still unwritten.
            call = outside.interrupted
            if call and call.reply.failure in (CallFailure.NOT_STARTED, CallFailure.UNREADABLE):
                attempt.log = outside
                raise outside.error
            self._doubt(attempt, test, outside)
        attempt.log.free_large_results(arguments=True)

    def _doubt(self, attempt: Attempt, test: Test, outside: Log) -> None:
        # A handout lacks the solution, which is needed to tell where each name should come from.
        if not self._exercise.solution_folder.is_dir():
            return
        log = attempt.log
        log.unconfirmed = one_line(str(outside.error) or type(outside.error).__name__, 600)
        scope = self._origins.scopes[test.checkpoint]
        rebound = self._submissions[attempt.student].rebound
        used = {name for case in test.cases for name in code.names_used(case)} & rebound.names
        for name in sorted(used):
            origin = scope.origins.get(name)
            if name in rebound.data or (origin and type(origin.statement) is ast.Assign):
                log.unconfirmed += f" The student changed the provided `{name}`."
            elif origin.statement if origin else hasattr(builtins, name):
                log.replaced = f"Your code replaces `{name}`, which the test relies on."

    def _passes_without_restart(
        self, attempt: Attempt, test: Test, task: str, progress: _Progress
    ) -> bool:
        """Try a hidden test out of order, to save a restart. A failure is retried in order."""
        attempt.run_to(late_checkpoint(test.checkpoint))
        if _progress(attempt) is not progress or test in progress.done:
            return False
        progress.is_out_of_order = True
        outside = self._from_outside(attempt, test) if attempt.confirms else None
        if outside and outside.error:
            return False
        try:
            self._decide(attempt, test, task, outside)
        except (Failure, Interrupted):
            return False
        return True

    def _can_go_on(self, progress: _Progress, test: Test) -> bool:
        """Whether the worker is not past the test, and has run no test outside its sequence."""
        is_past = progress.cell_index > self._origins.scopes[test.checkpoint].cell_index
        if progress.is_out_of_order or is_past or test in progress.done:
            return False
        return progress.done.issubset(self._sequences[test.hidden])

    def _reach(self, attempt: Attempt, test: Test) -> None:
        while not self._catch_up(attempt, test):
            attempt.student.close()

    def _catch_up(self, attempt: Attempt, test: Test) -> bool:
        """Run the cells and earlier tests up to this test. False if the worker died on the way."""
        state, sequence = attempt.student.worker_state, self._sequences[test.hidden]
        progress, seconds = _progress(attempt), self._submissions[attempt.student].seconds
        for each in sequence[: sequence.index(test) + 1]:
            took = seconds.get(each, _SECONDS_TO_REPLAY)
            if each is not test and (took is None or (progress and each in progress.done)):
                continue
            attempt.run_to(each.checkpoint)
            # A statement hung or crashed and the worker was replaced, so start again.
            if progress and state.progress is not progress:
                return False
            progress = state.progress = progress or self._new_progress(attempt)
            if each is not test:
                with _apart(attempt, attempt.limit + 3 * (took or 0)) as unscored:
                    # Later tests must get this one's helpers and values from the course's side.
                    if attempt.confirms and _defined_by(each):
                        self._from_outside(unscored, each)
                    if state.progress:
                        self._beside(unscored, each, "")
                if not state.progress:
                    seconds[each] = None
                    return False
        return True

    def _new_progress(self, attempt: Attempt) -> _Progress:
        worker, exercise = Worker(), self._exercise
        names = Namespace(worker, self._origins, exercise.helper_folders)
        own = {name for path in exercise.answer_files for name in exercise.module_names(path)}
        # A folder of answers is a package, with or without an __init__.py.
        folders = {name.rpartition(".")[0] for name in own if "." in name}
        names.modules.answers = own | {
            name for name in folders if name.partition(".")[0] not in exercise.provided_modules
        }
        names.shares_names = self._source.tool == "nbgrader"
        names.restored = self._submissions[attempt.student].rebound.data
        return _Progress(names, worker)

    def _beside(self, attempt: Attempt, test: Test, task: str) -> None:
        __tracebackhide__ = True
        progress: _Progress = attempt.student.worker_state.progress
        progress.done.add(test)
        progress.cell_index = self._origins.scopes[test.checkpoint].cell_index
        if not attempt.confirms:
            progress.names.forget(_defined_by(test))
        files = self._exercise.staff_files if test.hidden else {}
        run_beside(test, task, files, is_shared=progress.names.shares_names)

    def _from_outside(self, attempt: Attempt, test: Test) -> Log:
        """The log of a run against a fork of the worker. It has an `error` if the test failed."""
        progress: _Progress = attempt.student.worker_state.progress
        names = progress.names
        _switch(attempt, "branch")
        before = dict(dict.items(names))
        with _apart(attempt, attempt.limit) as outside:
            self._run_cases(outside, test)
        if _progress(attempt) is progress:
            _switch(attempt, "leave")
            attempt.student.worker_state.graphs = None  # Their handles ended with the branch.
            stale = (n for n in _defined_by(test) if dict.get(names, n) is before.get(n))
            names.forget(set(stale) if outside.log.error else ())
        return outside.log

    def _run_cases(self, attempt: Attempt, test: Test) -> None:
        """Run the test in the grader, on proxies of the student's names."""
        __tracebackhide__ = True
        progress: _Progress = attempt.student.worker_state.progress
        names, scope = progress.names, self._origins.scopes[test.checkpoint]
        progress.worker.lookups_that_failed.clear()
        names.asks_for_imports = scope.is_about_imports(test)
        randomness.reset_global_generators(f"{attempt.seed} {test.name}")
        if (seeding := self._source.seeding) and not seeding.variable:
            seed_generators(seeding.value)
        try:
            with self._folder.entered(test, attempt, names):
                for case in test.cases:
                    if not case.continues:
                        names.enter(scope)
                    run_case(case, names, test.points)
            _require_an_answer(attempt, test)
        except CaseFailed as stopped:
            raise _explained(attempt, progress, stopped) from None
        except Overrun as error:
            attempt.student.close()  # It may have stopped in the middle of a request.
            raise Failure(str(error)) from None


def _progress(attempt: Attempt) -> _Progress | None:
    progress: _Progress | None = attempt.student.worker_state.progress
    return progress


def _explains(outside: Log) -> bool:
    """Whether this run failed on something that it got from the student's code."""
    is_raised = any(error is outside.error for error, _ in outside.raised)
    return bool(outside.calls) and (is_raised or isinstance(outside.error, Failure | Interrupted))


def _defined_by(test: Test) -> set[str]:
    return {name for case in test.cases for name in code.defines(case.code)}


def _switch(attempt: Attempt, operation: str) -> None:
    """Enter or leave a branch. That is not the student's doing, so it has a log of its own."""
    with _apart(attempt, _SECONDS_TO_REPLAY):
        apply(_STUDENT, operation)


@contextlib.contextmanager
def _apart(attempt: Attempt, limit: float) -> Iterator[Attempt]:
    """A separate attempt. What stops it goes into its own log, and is not raised."""
    other, error = attempt.another(limit), None
    running.append(other)
    try:
        yield other
    except (GraderError, SandboxFault):
        raise
    except (Exception, SystemExit, Interrupted) as raised:
        error = raised
    finally:
        running.pop()
        other.finish(error)


def _explained(attempt: Attempt, progress: _Progress, stopped: CaseFailed) -> BaseException:
    """Pick the error to report, preferring the student's own exception or a missing task."""
    log = attempt.log
    if any(raised is stopped.cause for raised, _ in log.raised):
        return stopped.cause or stopped.failure
    log.calls[:] = [call for call in log.calls if not call.name.endswith(_PLUMBING)]
    if not stopped.failure.credit:
        for name in filter(attempt.conventions.tasks.__contains__, progress.names.missing):
            log.interrupted = log.interrupted or progress.worker.lookups_that_failed.get(name)
    return stopped.failure


def _require_an_answer(attempt: Attempt, test: Test) -> None:
    """Re-raise errors from missing code, so that `pytest.raises(Exception)` cannot pass on it."""
    for error, call in attempt.log.raised:
        is_expected = any(type(error).__name__ in case.code for case in test.cases)
        is_ordinary = call.reply.failure in (CallFailure.EXCEPTION, CallFailure.MISSING)
        if not (is_ordinary or is_expected):
            raise error
