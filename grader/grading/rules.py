"""How a task must be written: without certain names, without loops, or with the student's own."""

from collections.abc import Sequence

from grader.course import Exercise
from grader.course.settings import TaskRules
from grader.grading.check_run import CheckRun
from grader.results.model import Status
from grader.runner.check import Check
from grader.runner.verdict import Verdict
from grader.source import Work

_LOOPS = ("numpy.vectorize", "numpy.frompyfunc", "numpy.apply_along_axis")
"""These loop in Python under another name."""
_NONE = TaskRules()


def watched_names(exercise: Exercise, checks: Sequence[Check]) -> list[str]:
    owners = (exercise.settings, *exercise.settings.tasks.values(), *checks)
    names = {name for owner in owners for name in owner.forbid}  # type: ignore[attr-defined]
    return sorted(names.union(_LOOPS) if forbids_loops(exercise, checks) else names)


def apply_bans(exercise: Exercise, run: CheckRun, work: Work) -> None:
    """A check that would earn points fails instead, if the code that ran broke a ban."""
    if not run.verdict.credit:
        return
    for call in (call for call in run.attempt.calls if call.reply.uses):
        rules = exercise.settings.tasks.get(call.task, _NONE)
        is_marked = call.task == run.task
        forbidden = {*exercise.settings.forbid, *rules.forbid, *run.check.forbid * is_marked}
        no_loops = not rules.loops or (run.check.forbids_loops and is_marked)
        for module, line, used in call.reply.uses:
            where = f" ({work.modules[module].where(line)})" if module in work.modules else ""
            if used in forbidden:
                problem = (
                    f"uses `{used}`{where}, which this task does not allow. Compute it yourself"
                )
            elif no_loops and used in ("loop", *_LOOPS):
                what = "a loop" if used == "loop" else f"`{used}`, which is a loop"
                problem = f"uses {what}{where}. This task is to be done with whole arrays"
            else:
                continue
            run.broken_rule = (module, line, used)
            run.verdict = Verdict(Status.FAILED, f"`{call.name}` {problem}.")
            return


def apply_required_calls(exercise: Exercise, runs: Sequence[CheckRun]) -> None:
    """Over all of a task's checks, since a right answer may need no call for some inputs."""
    for task, rules in exercise.settings.tasks.items():
        own = [run for run in runs if run.task == task]
        calls = (call for run in own for call in run.attempt.calls if call.task == task)
        used = {what for call in calls for _, _, what in call.reply.uses}
        used |= {f"call {name}" for run in own for name in run.mended}
        for name in rules.must_call:
            for run in own if f"call {name}" not in used else ():
                if run.verdict.credit:
                    module, line, _ = run.attempt.student.loaded.definitions.get(task, ("", 0, []))
                    run.broken_rule = (module, line, f"call {name}")
                    run.verdict = Verdict(Status.FAILED, f"`{task}` must call your own `{name}`.")


def forbids_loops(exercise: Exercise, checks: Sequence[Check]) -> bool:
    in_a_task = any(not rules.loops for rules in exercise.settings.tasks.values())
    return in_a_task or any(check.forbids_loops for check in checks)
