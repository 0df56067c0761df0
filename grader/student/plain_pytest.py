"""Lets plain `pytest` run a handout's checks. The student's code runs in pytest's own process,
so that a debugger and `breakpoint()` work."""

from collections import Counter
from collections.abc import Generator
from functools import cached_property
from typing import Any, NoReturn

import click
import pytest

from grader.checks import plugin
from grader.checks.attempt import running
from grader.checks.plugin import Check
from grader.checks.verdict import conclude
from grader.course import Exercise, load_course
from grader.errors import GraderError
from grader.grading.diagnosis import Outcome
from grader.grading.examiner import Examiner
from grader.grading.image_source import ImageSource
from grader.report import summary, terminal
from grader.results.model import ExerciseResult, Status
from grader.sandbox.loader import Loader
from grader.sandbox.programs import LocalProgram
from grader.student.workspace import read_work


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(plugin)
    try:
        config.pluginmanager.register(_Handout(config))
    except GraderError as error:
        raise pytest.UsageError(str(error)) from error


class _Sitting:
    """One exercise's checks, as far as pytest has run them."""

    def __init__(self, handout: "_Handout", exercise: Exercise) -> None:
        self._handout, self._exercise = handout, exercise
        self.examiner = Examiner(handout.course, exercise, [], _no_reruns, "", handout.images)
        handout.images.stand_in |= self.examiner.key.recording.stand_in_data
        self.outcomes: list[Outcome] = []

    @cached_property
    def program(self) -> LocalProgram:
        work, name = self._handout.work, self._exercise.name
        if name not in work.modules:
            pytest.fail(work.unclear.get(name) or work.missing[name], pytrace=False)
        scripts = {key: file for key, file in work.modules.items() if not file.cells}
        loader = Loader(
            {key: file.text for key, file in work.modules.items()},
            self._exercise.settings.packages,
            notebooks=work.modules.keys() - scripts.keys(),
            paths={
                key: str(self._handout.course.root / file.name) for key, file in scripts.items()
            },
        )
        return LocalProgram.from_loader(name, loader, capture=False)

    def result(self, outcomes: list[Outcome], *, diagnose: bool = True) -> ExerciseResult:
        files = self._handout.work.modules
        return self.examiner.result(
            outcomes, self.program, files, sandboxed=True, diagnose=diagnose
        )


class _Handout:
    def __init__(self, config: pytest.Config) -> None:
        self.course = load_course(config.rootpath)
        self.work = read_work(self.course, self.course.root)
        self.images = ImageSource("", False, self.course.root)
        self._sittings = {
            exercise.public_checks: _Sitting(self, exercise)
            for exercise in self.course.exercises.values()
        }
        self._checks: dict[str, tuple[_Sitting, Check]] = {}
        self._cases: Counter[str] = Counter()

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        if sitting := self._sittings.get(item.path.resolve()):
            self._cases[function := item.nodeid.partition("[")[0]] += 1
            check = plugin.describe(item, hidden=False, case=self._cases[function])
            self._checks[item.nodeid] = (sitting, check)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, None, None]:
        try:
            if item.nodeid in self._checks:
                sitting, check = self._checks[item.nodeid]
                limit = sitting.examiner.limit(check)
                running[:] = [sitting.examiner.attempt(check, sitting.program, limit)]
            return (yield)
        except GraderError as error:
            problem = str(error)
        pytest.fail(problem, pytrace=False)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        if item.nodeid not in self._checks:
            return (yield)
        (sitting, check), attempt = self._checks[item.nodeid], running[-1]
        try:
            yield
        except (KeyboardInterrupt, pytest.exit.Exception):
            raise
        except BaseException as error:
            attempt.error = error
        sitting.outcomes.append(outcome := Outcome(check, attempt, conclude(attempt)))
        if outcome.verdict.status is not Status.PASSED:
            # A mistake is named only on the evidence of all checks, so hints wait for the summary.
            (problem,) = summary.problems(sitting.result([outcome], diagnose=False))
            _, *lines = terminal.describe(problem)
            pytest.fail(click.unstyle("\n".join(lines)).lstrip(), pytrace=False)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        results = [one.result(one.outcomes) for one in self._sittings.values() if one.outcomes]
        if results:
            terminalreporter.section("numgrade")
        for result in results:
            for note in result.notes:
                at = note.location
                where = result.sources[at.module].where(at.line) if at else result.name
                terminalreporter.line(f"{where}: {note.message}")
            for problem in summary.problems(result):
                if problem.lead.hint:
                    terminalreporter.line(f"Hint for {problem.lead.task}: {problem.lead.hint}")
        if hidden := sum(result.hidden_points_not_run for result in results):
            terminalreporter.line(f"Hidden checks, not run here, are worth {hidden:g} more points.")


def _no_reruns(*_: object) -> NoReturn:
    raise GraderError("Plain pytest works in a handout. In a course, use `grader check`.")
