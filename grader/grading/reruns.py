"""Charges each bug once: a task does not lose points for a bug in an earlier task that it calls.

A failed check is run again with the broken earlier tasks answered by the reference (see `relay`),
and a valid rerun counts unless it is worse. A task is replaced only if it has lost points itself,
and if that evades no ban. Otherwise the result names the tasks to fix first.
"""

import ast
import contextlib
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from grader.course import read_source
from grader.course.work import Work
from grader.grading import rules
from grader.grading.check_run import CheckRun
from grader.grading.examiner import Examiner, Replaced
from grader.grading.relay import ReferenceRelay, Use
from grader.grading.runner.check import Check
from grader.results.model import CheckResult, ExerciseResult, Status
from grader.sandbox.parsing import parsed_statements
from grader.sandbox.statements import dependencies, is_placeholder
from grader.sandbox.trusted.program import Program


class Task(NamedTuple):
    exercise: str
    name: str


class OtherExercises(NamedTuple):
    """The earlier exercises that the same submission may import."""

    result: Callable[[str], ExerciseResult]
    examiner: Callable[[str], Examiner] | None = None
    """None if no reference can answer in a task's place, as in a handout."""
    graded: Collection[str] = ()
    """The exercises that count in this grade."""


class Reruns:
    """Reruns the failed checks of one exercise of one submission."""

    def __init__(self, examiner: Examiner, work: Work, others: OtherExercises) -> None:
        self._examiner, self._course, self._exercise = examiner, examiner.course, examiner.exercise
        self._work, self._others, self._can_replace = work, others, others.examiner is not None
        self._replaced: dict[Check, Sequence[Task]] = {}
        """For each check that was rerun, the tasks that the reference answered."""

    def charge_once(self, runs: list[CheckRun], loaded: Collection[str]) -> None:
        """Update `runs` in place. `loaded` names the modules that the student's code imported."""
        self._loaded, self._runs, broken = loaded, runs, list[Task]()
        for name, kind in self._exercise.task_kinds.items():
            failing = [run for run in runs if run.task == name and run.loses_points]
            blameless = [run for run in failing if not _is_unwritten(run)]
            if blameless and (earlier := self._broken_before(name, blameless, broken)):
                self._rerun_task(blameless, earlier)
            is_broken = any(
                run.task == name and run.loses_points and not run.blocked_by for run in runs
            )
            is_blocked = self._can_replace and any(run.blocked_by for run in failing)
            if kind != "variable" and (is_broken or is_blocked):
                broken.append(Task(self._exercise.name, name))

    @contextlib.contextmanager
    def program_for(self, run: CheckRun) -> Iterator[Program]:
        """A fresh worker, with the same tasks replaced as in `run`."""
        tasks = self._replaced[run.check] if run.replaced_tasks else ()
        with self._program_without(tasks) as (program, _, _):
            yield program

    def _rerun_task(self, failing: Sequence[CheckRun], earlier: Sequence[Task]) -> None:
        by_tasks: dict[tuple[Task, ...], list[CheckRun]] = {}
        for run in failing:
            tasks = tuple(task for task in earlier if self._may_replace(task, run))
            by_tasks.setdefault(tasks, []).append(run)
        for tasks, group in by_tasks.items():
            better = self._rerun(group, tasks) if tasks else group
            for first, run in zip(group, better, strict=True):
                self._runs[self._runs.index(first)] = run
                if run.loses_points and not run.blocked_by:
                    run.blocked_by = [task.name for task in earlier if task not in tasks]

    def _rerun(self, failing: Sequence[CheckRun], tasks: Sequence[Task]) -> list[CheckRun]:
        """For each failing run, the better of it and its rerun with `tasks` replaced."""
        checks, examiner = [run.check for run in failing], self._examiner
        self._replaced |= dict.fromkeys(checks, tasks)
        with self._program_without(tasks) as (program, relay, replaced):
            runs = examiner.examine(program, self._work, checks, relay, replaced)
        uses = [relay.uses.get(check.id, Use()) for check in checks]
        # A replaced task that the top-level code called counts as used by every check.
        at_top = uses[0].tasks if self._exercise.top_level_is_work else []
        return [
            self._better(first, again, use.tasks or at_top, use.has_failed)
            for first, again, use in zip(failing, runs, uses, strict=True)
        ]

    @contextlib.contextmanager
    def _program_without(
        self, tasks: Sequence[Task]
    ) -> Iterator[tuple[Program, ReferenceRelay, Replaced]]:
        assert self._others.examiner
        keys = {task.exercise: self._others.examiner(task.exercise).key for task in tasks}
        relay = ReferenceRelay(tasks, lambda name: keys[name].relayed_reference())
        replaced = [
            (module, task.name, relay.handle(at), keys[task.exercise].parameters(task.name))
            for at, task in enumerate(tasks)
            for module in self._homes_of(task)
        ]
        with (
            contextlib.closing(relay),
            contextlib.closing(self._examiner.start(self._work, relay, replaced)) as program,
        ):
            yield program, relay, replaced

    def _homes_of(self, task: Task) -> list[str]:
        """The modules in which the name stands for this task, and not for a namesake."""
        files, modules = self._files_of(task.exercise), self._work.modules
        own = [name for name in modules if modules[name].name in files]
        defining = [name for name in modules if _defines(modules[name].text, task.name)]
        if not {*own}.isdisjoint(defining):
            return own
        taken = {file for each in self._course.exercises for file in self._files_of(each)}
        return [*own, *(name for name in defining if modules[name].name not in taken)]

    def _files_of(self, exercise: str) -> set[str]:
        main, answers = self._work.modules.get(exercise), self._work.answers.get(exercise, {})
        return {file.name for file in (main, *answers.values()) if file}

    def _better(
        self, first: CheckRun, again: CheckRun, used: Sequence[str], reference_failed: bool
    ) -> CheckRun:
        if again.verdict.is_our_fault:
            return again
        # A rerun that never called the check's own task earns nothing: the reference did the work.
        is_own = self._exercise.is_imported or any(
            call.task == first.task for call in again.log.calls
        )
        if not used or (again.verdict.credit and not is_own):
            return first
        # The reference's answer may be in another form than the student's, and so raise an error.
        is_new_error = again.verdict.status is Status.ERROR and again.verdict != first.verdict
        is_usable = (
            not reference_failed
            and again.verdict.status is not Status.NOT_GRADED
            and not is_new_error
        )
        if again.verdict.status is Status.PASSED or (
            is_usable and again.verdict.credit >= first.verdict.credit
        ):
            again.replaced_tasks = used
            return again
        first.blocked_by = used
        return first

    def _may_replace(self, task: Task, run: CheckRun) -> bool:
        """True if `task` has lost points itself and replacing it evades none of the run's bans."""
        settings = self._exercise.settings.tasks.get(run.task)
        stands_alone = settings and settings.stands_alone
        if stands_alone or not (self._can_replace and self._has_lost_points(task)):
            return False
        home = self._course.exercises[task.exercise]
        assert self._others.examiner
        reached, theirs = dependencies(self._others.examiner(home.name).key.statements, [task.name])
        # In mutual recursion, the reference would do the work of the check's own task too.
        is_circle = home is self._exercise and run.task in reached
        if is_circle or _fails_on(run, task.name):
            return False
        if task.name in rules.required_by(self._exercise, run.task):
            return True
        bans = rules.bans_of(self._exercise, run.task, [run.check])
        bans = bans.beyond(rules.bans_of(home, task.name))
        if not (bans.names or bans.loops):
            return True
        own = dependencies(self._statements, [task.name])[1]
        # An empty function does not show that the student could have kept to the caller's bans.
        is_empty = any(getattr(s, "name", "") == task.name and is_placeholder(s) for s in own)
        return not (is_empty or bans.may_be_broken_by(own | theirs))

    def _has_lost_points(self, task: Task) -> bool:
        if task.exercise == self._exercise.name:
            lost = (run.check for run in self._runs if run.task == task.name and run.loses_points)
            return any(check.points and not check.bonus for check in lost)
        failed = self._failed_checks(task.exercise)
        return task.exercise in self._others.graded and any(
            check.task == task.name and check.max_score for check in failed
        )

    def _broken_before(
        self, name: str, runs: Sequence[CheckRun], broken: Sequence[Task]
    ) -> list[Task]:
        before = list(self._course.exercises)
        before = [
            each for each in before[: before.index(self._exercise.name)] if self._is_loaded(each)
        ]
        if not broken and not before:
            return []
        called = {call.task for run in runs for call in run.log.calls}
        reached = self._reached({name, *called})
        earlier = [task for task in broken if task.name in reached]
        for other in (self._course.exercises[each] for each in before):
            # In a file that both exercises share, a task that both check is under test here.
            is_shared = self._files_of(other.name) & self._files_of(self._exercise.name)
            names = reached - {run.task for run in self._runs} if is_shared else reached
            if wanted := [
                task
                for task, kind in other.task_kinds.items()
                if task in names and kind != "variable"
            ]:
                failing = {check.task for check in self._failed_checks(other.name)}
                earlier += [Task(other.name, task) for task in wanted if task in failing]
        return earlier

    def _failed_checks(self, exercise: str) -> list[CheckResult]:
        checks = self._others.result(exercise).checks
        unharmed = (Status.PASSED, Status.NOT_GRADED)
        return [check for check in checks if check.status not in unharmed and not check.bonus]

    def _is_loaded(self, exercise: str) -> bool:
        """Whether the student's code imports that exercise, or has it in the same file."""
        modules = self._work.modules
        loaded = (modules[name] for name in (self._exercise.name, *self._loaded) if name in modules)
        return not self._files_of(exercise).isdisjoint(file.name for file in loaded)

    def _reached(self, roots: Collection[str]) -> set[str]:
        """The names that `roots` use, directly or indirectly, in any loaded module."""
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
        return [each for text in texts for each in parsed_statements(text)]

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


def _fails_on(run: CheckRun, task: str) -> bool:
    """Whether an ordinary test fails where it asserts something of `task` itself."""
    words = re.findall(r"\w+", run.outcome.source if run.outcome else "")
    is_assertion = run.verdict.status is Status.FAILED
    return is_assertion and task in words and run.task not in words and task != run.task


def _defines(text: str, name: str) -> bool:
    return bool(re.search(rf"(?m)^(async def|def|class) +{name}\b", text))


def _is_unwritten(run: CheckRun) -> bool:
    """Whether the check's own task is not started, rather than a task that it calls."""
    call = run.log.interrupted
    is_own = not call or (call.task == run.task and not (call.reply.detail and call.reply.places))
    return run.verdict.status is Status.NOT_STARTED and is_own
