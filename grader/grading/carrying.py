"""One bug is charged once: a check that fails through an earlier task is run again without it."""

import ast
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import NamedTuple

from grader.course import Course, Exercise, read_source
from grader.grading.check_run import CheckRun
from grader.results.model import ExerciseResult, Status
from grader.sandbox.parsing import statements
from grader.sandbox.statements import dependencies
from grader.source import Work


class Task(NamedTuple):
    exercise: str
    name: str


class Rerun(NamedTuple):
    run: CheckRun
    used: Sequence[str]
    """The replaced tasks that it called."""
    is_fair: bool
    """False if the reference could not take a call as the student made it."""


RunAgain = Callable[[Sequence[CheckRun], Sequence[Task]], list[Rerun]]


class Carrier:
    """For one exercise of one submission. `grade` gives an earlier exercise's result."""

    def __init__(
        self, course: Course, exercise: Exercise, work: Work, grade: Callable[[str], ExerciseResult]
    ) -> None:
        self._course, self._exercise, self._work, self._grade = course, exercise, work, grade

    def carry(self, runs: list[CheckRun], loaded: Collection[str], again: RunAgain | None) -> None:
        """Without `again` there is no reference, so the runs only say what to mend first."""
        self._loaded, broken = loaded, list[Task]()
        for name, kind in self._exercise.task_kinds.items():
            failing = [run for run in runs if run.task == name and run.loses_points]
            blameless = [run for run in failing if not _is_unwritten(run)]
            if blameless and (earlier := self._broken_before(name, blameless, broken)):
                rules = self._exercise.settings.tasks.get(name)
                if again is None or (rules and rules.stands_alone):
                    for run in blameless:
                        run.mend_first = [task.name for task in earlier]
                else:
                    for run, rerun in zip(blameless, again(blameless, earlier), strict=True):
                        runs[runs.index(run)] = _better(run, rerun)
            is_broken = any(
                run.task == name and run.loses_points and not run.mend_first for run in runs
            )
            if kind != "variable" and (
                is_broken or (again and any(run.mend_first for run in failing))
            ):
                broken.append(Task(self._exercise.name, name))

    def _broken_before(
        self, name: str, runs: Sequence[CheckRun], broken: Sequence[Task]
    ) -> list[Task]:
        before = list(self._course.exercises)
        before = [
            each for each in before[: before.index(self._exercise.name)] if self._is_loaded(each)
        ]
        if not broken and not before:
            return []
        called = {call.task for run in runs for call in run.attempt.calls}
        reached = self._reached({name, *called})
        earlier = [task for task in broken if task.name in reached]
        for other in (self._course.exercises[each] for each in before):
            if wanted := [
                task
                for task, kind in other.task_kinds.items()
                if task in reached and kind != "variable"
            ]:
                failing = _broken_in(self._grade(other.name))
                earlier += [Task(other.name, task) for task in wanted if task in failing]
        return earlier

    def _is_loaded(self, exercise: str) -> bool:
        """Imported, or written in the same file."""
        modules = self._work.modules
        return exercise in modules and (
            exercise in self._loaded or modules[exercise].name == modules[self._exercise.name].name
        )

    def _reached(self, roots: Collection[str]) -> set[str]:
        """The names that these may use, in any of the loaded modules."""
        names: set[str] = set()
        while not names.issuperset(roots):
            names, _ = dependencies(self._statements, roots)
            modules = {*self._loaded, *self._module_aliases}
            dotted = (name.partition(".") for name in names)
            roots = {*names, *(last for first, _, last in dotted if last and first in modules)}
        return names

    @cached_property
    def _statements(self) -> list[ast.stmt]:
        files = (self._work.modules[name] for name in self._loaded if name in self._work.modules)
        # The student's code may reach an earlier task through a module that the course provides.
        provided = (
            path for name, path in self._exercise.provided_files.items() if name.endswith(".py")
        )
        texts = [*(file.text for file in files), *map(read_source, provided)]
        found = (each for text in texts for each in statements(text, self._exercise.name))
        return [each for each in found if isinstance(each, ast.stmt)]

    @cached_property
    def _module_aliases(self) -> set[str]:
        nodes = (node for statement in self._statements for node in ast.walk(statement))
        return {
            node.asname
            for node in nodes
            if isinstance(node, ast.alias)
            and node.asname
            and node.name.rpartition(".")[2] in self._loaded
        }


def _is_unwritten(run: CheckRun) -> bool:
    """The task itself is not started, as opposed to one that it needs."""
    call = run.attempt.interrupted
    is_own = (
        call is not None and call.task == run.task and not (call.reply.detail and call.reply.places)
    )
    return run.verdict.status is Status.NOT_STARTED and is_own


def _better(first: CheckRun, rerun: Rerun) -> CheckRun:
    again = rerun.run
    if again.verdict.is_our_fault:
        return again
    if not rerun.used:
        return first
    # A new exception may come from the reference's answer being in another form than the student's.
    is_new_error = again.verdict.status is Status.ERROR and again.verdict != first.verdict
    is_usable = rerun.is_fair and again.verdict.status is not Status.NOT_GRADED and not is_new_error
    if again.verdict.status is Status.PASSED or (
        is_usable and again.verdict.credit >= first.verdict.credit
    ):
        again.mended = rerun.used
        return again
    first.mend_first = rerun.used
    return first


def _broken_in(result: ExerciseResult) -> set[str]:
    return {
        check.task
        for check in result.checks
        if check.status not in (Status.PASSED, Status.NOT_GRADED) and not check.bonus
    }
