"""Lets plain `pytest` run a handout's checks. The student's code runs in pytest's own process,
so that a debugger and `breakpoint()` work."""

import contextlib
import dataclasses
import math
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Generator, Iterator
from functools import cached_property, partial
from types import ModuleType
from typing import Any

import click
import pytest

from grader.checks.proxies.attempt import running
from grader.course import Exercise, load_course
from grader.errors import GraderError
from grader.grading import Confinement
from grader.grading.check_run import CheckRun
from grader.grading.data_source import DataSource
from grader.grading.examiner import Examiner
from grader.grading.reruns import OtherExercises
from grader.grading.runner import fixtures, surroundings
from grader.grading.runner.check import Check, describe
from grader.grading.runner.isolation import Isolation
from grader.grading.runner.suite import HANDOUT_CONFTEST
from grader.grading.runner.verdict import conclude
from grader.grading.sandboxes import Sandboxes
from grader.grading.submission import explained, result_of
from grader.grading.untouched import mark_untouched
from grader.results.metadata import check_metadata
from grader.results.model import ExerciseResult, Status
from grader.results.report import summary, terminal
from grader.sandbox import pytest_internals
from grader.student.local_program import LocalProgram
from grader.student.workspace import read_work


def pytest_configure(config: pytest.Config) -> None:
    try:
        handout = _Handout(config)
    except GraderError as error:
        raise pytest.UsageError(str(error)) from error
    for plugin in (
        fixtures,
        fixtures.dataset_fixtures(handout.data.datasets),
        handout.isolation,
        handout,
    ):
        config.pluginmanager.register(plugin)
    if (config.rootpath / HANDOUT_CONFTEST).is_file():
        config.pluginmanager.import_plugin("exercises.course_conftest")


class _ExerciseRun:
    """One exercise's checks, as far as pytest has run them."""

    def __init__(self, handout: "_Handout", exercise: Exercise) -> None:
        self.exercise, self._course = exercise, handout.course
        self.work = exercise.prepare(handout.work)
        no_workers = Sandboxes(Confinement.OFF, [], [])
        self.examiner = Examiner(handout.course, exercise, None, no_workers, handout.data)
        handout.data.stand_in |= self.examiner.key.recording.stand_in_data
        self.runs: list[CheckRun] = []
        self._imported: dict[str, ModuleType] = {}

    def is_check(self, item: pytest.Item) -> bool:
        """False for an ordinary test, which pytest runs with no help from the grader."""
        path, name = item.path.resolve(), re.split(r"::|\[", item.nodeid)[1]
        is_among_checks = path in self.exercise.files_of_checks
        return is_among_checks and name not in self.exercise.test_file(path).ordinary_names

    @contextlib.contextmanager
    def in_folder(self) -> Iterator[None]:
        """Ordinary tests import the answers, whose names another exercise's may share."""
        exercise = self.exercise
        with contextlib.ExitStack() as stack:
            stack.enter_context(surroundings.in_exercise_folder(exercise))
            if exercise.suites:
                patch = stack.enter_context(pytest.MonkeyPatch.context())
                patch.chdir(exercise.folder)
                patch.setattr(sys, "path", [str(exercise.folder), *sys.path])
                sys.modules.update(self._imported)
                stack.callback(self._put_answers_away)
            yield

    def _put_answers_away(self) -> None:
        packages = self.exercise.answer_packages - self.exercise.provided_modules
        names = [name for name in sys.modules if name.partition(".")[0] in packages]
        self._imported = {name: sys.modules.pop(name) for name in names}

    @cached_property
    def program(self) -> LocalProgram:
        work, name = self.work, self.exercise.name
        if name not in work.modules:
            pytest.fail(work.unclear.get(name) or work.missing[name], pytrace=False)
        return LocalProgram(self.exercise, work, self.examiner.checks, root=self._course.root)

    def result(self, runs: list[CheckRun]) -> ExerciseResult:
        """Without hints, since a mistake is named only on the evidence of all checks."""
        loaded = self.program.loaded
        return explained(self.examiner, runs, loaded, self.work.modules, diagnose=False)


class _Handout:
    def __init__(self, config: pytest.Config) -> None:
        self.course = load_course(config.rootpath)
        if not self.course.is_handout:
            raise GraderError("Plain pytest works in a handout. In a course, use `grader check`.")
        self.work = read_work(self.course, self.course.root)
        self.data = DataSource(self.course, "", stand_in=False)
        with_checks = (each for each in self.course.exercises.values() if each.files_of_checks)
        self._exercises = {
            path: one
            for one in (_ExerciseRun(self, each) for each in with_checks)
            for path in one.exercise.public_files
        }
        self._checks: dict[str, tuple[_ExerciseRun, Check]] = {}
        self._cases: Counter[str] = Counter()
        self._late_failures: list[str] = []
        self._plugins = config.pluginmanager
        self.isolation = Isolation(self.data.datasets)
        self._debugs = bool(config.getoption("usepdb", False))

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, Any]:
        one = self._exercises.get(collector.path.resolve())
        with one.in_folder() if one else contextlib.nullcontext():
            return (yield)

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        if (one := self._exercises.get(item.path.resolve())) and one.is_check(item):
            self._cases[function := item.nodeid.partition("[")[0]] += 1
            case = self._cases[function]
            check = describe(item, one.exercise, case=case, datasets=self.data.datasets)
            worth = one.examiner.key.recording.points.get(check.id, check.points)
            one.examiner.checks.append(check := dataclasses.replace(check, points=worth))
            self._checks[item.nodeid] = (one, check)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, Any]:
        one = self._exercises.get(item.path.resolve())
        with one.in_folder() if one else contextlib.nullcontext():
            return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, None, None]:
        if item.nodeid not in self._checks:
            return (yield)
        one, check = self._checks[item.nodeid]
        try:
            limit = math.inf if self._debugs else one.examiner.limit(check)
            running[:] = [one.examiner.attempt(check, one.program, limit)]
            self.isolation.start_check()
        except GraderError as error:
            pytest.fail(str(error), pytrace=False)
        with self._judging(one, check, is_last_step=False):
            yield

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        if item.nodeid not in self._checks:
            return (yield)
        with self._judging(*self._checks[item.nodeid], is_last_step=True):
            yield

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> None:
        """Tear down all fixtures, as grading does, so recorded answers are asked for in order."""
        if item.nodeid in self._checks:
            pytest_internals.tear_down_all(self._checks[item.nodeid][1].function)
            running.clear()

    @contextlib.contextmanager
    def _judging(self, one: _ExerciseRun, check: Check, *, is_last_step: bool) -> Iterator[None]:
        attempt, error = running[-1], None
        try:
            yield
        except (KeyboardInterrupt, pytest.exit.Exception):
            raise
        except BaseException as raised:
            error = raised
        if error is None and not is_last_step:
            return
        attempt.finish(error)
        run = one.examiner.judge(CheckRun(check, attempt.log, conclude(attempt.log)), one.work)
        one.runs.append(run)
        mark_untouched([run], one.examiner.key.stub_digests, one.work, one.exercise)
        if run.verdict.status is Status.PASSED:
            return
        if self._debugs and attempt.log.interrupted and one.program.last_error:
            # Raise with the original traceback, so that the debugger opens in the student's frame.
            raise one.program.last_error.with_traceback(one.program.last_traceback) from None
        (problem,) = summary.problems(one.result([run]))
        _, *lines = terminal.describe(problem)
        if self._debugs and (call := attempt.log.failing_call) and not call.command:
            # A wrong answer has no traceback into the student's code, so repeat the call.
            if capture := self._plugins.get_plugin("capturemanager"):
                capture.suspend_global_capture(in_=True)
            print(click.unstyle("\n".join(lines)))
            one.program.debug(one.program.number_of(call.reply))
        raise pytest.fail.Exception(
            click.unstyle("\n".join(lines)).lstrip(), pytrace=False
        ) from None

    @cached_property
    def _results(self) -> dict[str, ExerciseResult]:
        results: dict[str, ExerciseResult] = {}
        for one in dict.fromkeys(one for one in self._exercises.values() if one.runs):
            # pytest may not have been asked to run an earlier exercise's checks.
            earlier = defaultdict(partial(one.result, []), results)
            # `must_call` is judged on all of a task's checks, so only after pytest has passed them.
            passed = [run for run in one.runs if not run.loses_points]
            results[one.exercise.name] = result_of(
                one.examiner,
                one.work,
                one.runs,
                one.program.loaded,
                OtherExercises(earlier.__getitem__),
            )
            self._late_failures += (run.verdict.message for run in passed if run.loses_points)
        return results

    @pytest.hookimpl(optionalhook=True)
    def pytest_json_modifyreport(self, json_report: dict[str, Any]) -> None:
        """Gives each test of `pytest --json-report` its points and the named mistake."""
        for test in json_report.get("tests", ()):
            if test["nodeid"] in self._checks:
                one, check = self._checks[test["nodeid"]]
                result = self._results.get(one.exercise.name)
                for found in result.checks if result else ():
                    if found.id == check.id:
                        test["metadata"] = check_metadata(found)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        results = self._results.values()
        if results:
            terminalreporter.section("numgrade")
        for message in dict.fromkeys(self._late_failures):
            terminalreporter.line(f"This will lose points in grading: {message}")
        for result in results:
            for note in result.notes:
                at = note.location
                where = result.sources[at.module].where(at.line) if at else result.name
                terminalreporter.line(f"{where}: {note.message}")
            for path in self.work.edited.get(result.name, ()):
                terminalreporter.line(f"You have changed {path}. Grading uses the course's copy.")
            for lead in (problem.lead for problem in summary.problems(result)):
                if lead.hint:
                    terminalreporter.line(f"Hint for {lead.task}: {lead.hint}")
                if lead.mend_first:
                    terminalreporter.line(f"Before {lead.task}, mend {', '.join(lead.mend_first)}.")
        if hidden := sum(result.hidden_points_not_run for result in results):
            terminalreporter.line(f"Hidden checks, not run here, are worth {hidden:g} more points.")
