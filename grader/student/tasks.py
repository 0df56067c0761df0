"""What a student means by a name, an exercise or one of its tasks, and grading just that."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from grader.classroom.submissions.definitions import defined_in_text
from grader.course import Course, Exercise
from grader.course.work import Work
from grader.errors import GraderError
from grader.files import is_course_code
from grader.grading import Confinement, Grader, Options
from grader.results.model import ExerciseResult

if TYPE_CHECKING:
    from grader.grading.runner.check import Check
    from grader.sandbox.trusted.program import Program


def find_tasks(
    course: Course, names: Sequence[str], defined: Collection[str] = ()
) -> dict[str, set[str]]:
    """The named tasks by exercise; an empty set means all. `defined` resolves ambiguous names."""
    found: dict[str, set[str]] = {}
    for name in names:
        exercise, _, task = (
            Path(name).name.removesuffix(".py").removesuffix(".ipynb").partition(".")
        )
        if exercise not in course.exercises:
            exercise, task = _owner_of(course, exercise, defined), exercise
        tasks = _choices(course.select([exercise])[0])
        if task and task not in tasks:
            raise GraderError(
                f"{exercise} has no task named {task!r}. Choose from: {', '.join(tasks)}."
            )
        found.setdefault(exercise, set()).update(tasks.get(task, ()))
    return found


def _choices(exercise: Exercise) -> dict[str, set[str]]:
    """The tasks that each name means. Where tests run whole files, a file's name is one too."""
    files = {}
    for path in exercise.expected_answers if exercise.suites or exercise.runs_programs else ():
        if path.endswith(".py") and (stem := Path(path).stem) != "__init__":
            text = exercise.starters.get(path, b"").decode(errors="replace")
            files[stem] = {stem, *defined_in_text(text).intersection(exercise.tasks)}
    return dict(sorted(files.items())) | {task: {task} for task in exercise.tasks}


def public_options(stand_in_data: bool) -> Options:
    """How a student's own machine grades: only the public checks, with a sandbox if it has one."""
    return Options(confinement=Confinement.IF_POSSIBLE, hidden=False, stand_in_data=stand_in_data)


def grade_tasks(
    grader: Grader, work: Work, name: str, tasks: Collection[str], program: Program | None = None
) -> ExerciseResult:
    """Grade only these tasks, or the whole exercise if there are none."""
    if not tasks:
        return grader.grade(work, name, program=program)
    exercise, unrun = grader.course.exercises[name], _without_data(grader, name, tasks)
    own = [*grader.checks_of(name, tasks), *unrun]
    if exercise.suites and not own:
        raise GraderError(f"No public test is about {min(tasks)} alone. Check all of {name}.")
    result, every = grader.grade(work, name, own, program), exercise.tasks
    earlier = every[: max((at for at, task in enumerate(every) if task in tasks), default=0)]
    if result.score != result.max_score and earlier:
        # The failure may come from an earlier task, so grade those too.
        more = [*grader.checks_of(name, {*earlier, *tasks}), *unrun]
        result = grader.grade(work, name, more, program)
    task_of = {check.id: task for check, task in unrun.items()}
    checks = [replace(check, task=task_of.get(check.id, check.task)) for check in result.checks]
    checks = [check for check in checks if check.task in tasks]
    return replace(result.with_checks(checks), hidden_points_not_run=0)


def _without_data(grader: Grader, name: str, tasks: Collection[str]) -> dict[Check, str]:
    """The checks that lack a data set, and so cannot show their task, by the one that they name."""
    from grader.grading.runner.reach import names_in, reached_from

    found, is_ours = {}, partial(is_course_code, root=grader.course.root)
    for check in (check for check in grader.checks_of(name, [""]) if check.datasets):
        functions, _ = reached_from(check.function.function, is_ours)
        if named := {task for each in functions for task in names_in(each) if task in tasks}:
            found[check] = min(named)
    return found


def _owner_of(course: Course, task: str, defined: Collection[str]) -> str:
    owners = [each for each in course.exercises.values() if task in _choices(each)]
    here = [
        each
        for each in owners
        if Path.cwd().is_relative_to(each.folder)
        or (each.tasks and set(each.tasks) <= set(defined))
    ]
    if len(here or owners) > 1:
        choices = " or ".join(f"{each.name}.{task}" for each in owners)
        raise GraderError(f"Several exercises have a task named {task!r}. Say {choices}.")
    return (here or owners)[0].name if owners else task
