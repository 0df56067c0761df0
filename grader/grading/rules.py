"""Enforces how a task must be written: forbidden names, no loops, and required calls."""

import ast
import builtins
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from grader.course import Exercise
from grader.course.settings import TaskRules
from grader.course.work import Work
from grader.grading.check_run import CheckRun
from grader.grading.runner.check import Check
from grader.grading.runner.verdict import Verdict
from grader.results.model import Status
from grader.sandbox.names import bound_names
from grader.sandbox.parsing import parsed_statements
from grader.sandbox.protocol import Place
from grader.sandbox.statements import dependencies

_LOOPS = ("numpy.vectorize", "numpy.frompyfunc", "numpy.apply_along_axis")
"""These count as loops, since they run a Python loop internally."""
_NONE = TaskRules()


class Bans(NamedTuple):
    names: set[str]
    loops: bool

    def beyond(self, other: "Bans") -> "Bans":
        return Bans(self.names - other.names, self.loops and not other.loops)

    def may_be_broken_by(self, code: Iterable[ast.stmt]) -> bool:
        """A static, cautious test, for code that cannot be watched as it runs."""
        words = {name.rpartition(".")[2] for name in (*self.names, *(*_LOOPS, "map") * self.loops)}
        for node in (node for statement in code for node in ast.walk(statement)):
            is_loop = isinstance(node, ast.For | ast.While | ast.comprehension)
            spelt = [getattr(node, field, None) for field in ("id", "attr", "name")]
            spelt += ["matmul"] * _is_product(node)
            if (self.loops and is_loop) or not words.isdisjoint(spelt):
                return True
        return False


def _is_product(node: ast.AST) -> bool:
    return isinstance(getattr(node, "op", None), ast.MatMult)


def bans_of(exercise: Exercise, task: str, checks: Sequence[Check] = ()) -> Bans:
    """The bans on a task, including those that marks on its `checks` add."""
    rules = exercise.settings.tasks.get(task, _NONE)
    names = {*exercise.settings.forbid, *rules.forbid, *(n for c in checks for n in c.forbid)}
    if task in _own_functions(exercise, names):
        names.remove(task)
    return Bans(names, not rules.loops or any(check.forbids_loops for check in checks))


def required_by(exercise: Exercise, task: str) -> Sequence[str]:
    return exercise.settings.tasks.get(task, _NONE).must_call


def watched_names(exercise: Exercise, checks: Sequence[Check]) -> list[str]:
    """The forbidden library and builtin names, which the worker must watch for."""
    names = _all_forbidden(exercise, checks)
    names -= _own_functions(exercise, names)
    return sorted(names.union(_LOOPS) if forbids_loops(exercise, checks) else names)


def watched_tasks(exercise: Exercise, checks: Sequence[Check]) -> list[str]:
    """The tasks that another task must call or may not call, which the worker must watch for."""
    required = {name for rules in exercise.settings.tasks.values() for name in rules.must_call}
    return sorted(required | _own_functions(exercise, _all_forbidden(exercise, checks)))


def apply_bans(exercise: Exercise, run: CheckRun, work: Work) -> None:
    """A check that would earn points fails instead, if the code that ran broke a ban."""
    if not run.verdict.credit:
        return
    for call in (call for call in run.log.calls if call.reply.uses):
        bans = bans_of(exercise, call.task, [run.check] * (call.task == run.task))
        for module, line, use in call.reply.uses:
            used = use.removeprefix("call ")
            where = f" ({work.modules[module].where(line)})" if module in work.modules else ""
            if used in bans.names:
                problem = (
                    f"uses `{used}`{where}, which this task does not allow. Compute it yourself"
                )
            elif bans.loops and use in ("loop", *_LOOPS):
                what = "a loop" if used == "loop" else f"`{used}`, which is a loop"
                problem = f"uses {what}{where}. This task is to be done with whole arrays"
            else:
                continue
            is_general = used in exercise.settings.forbid
            if is_general or not _is_in_required_call(exercise, call.task, work, module, line):
                run.broken_rule = (module, line, used)
                run.verdict = Verdict(Status.FAILED, f"`{call.name}` {problem}.")
                return


def _is_in_required_call(exercise: Exercise, task: str, work: Work, module: str, line: int) -> bool:
    """Whether the task gets to that line only through a function that it must call.

    That function is held to its own bans, in its own checks.
    """
    if not (required := required_by(exercise, task)):
        return False
    by_module = {name: parsed_statements(file.text) for name, file in work.modules.items()}
    code = [each for found in by_module.values() for each in found]
    rest = [each for each in code if getattr(each, "name", None) not in required]
    theirs = dependencies(code, required)[1] - dependencies(rest, [task])[1]
    return any(
        each.lineno <= line <= (each.end_lineno or 0)
        for each in theirs.intersection(by_module.get(module, ()))
    )


def _all_forbidden(exercise: Exercise, checks: Sequence[Check]) -> set[str]:
    owners = (exercise.settings, *exercise.settings.tasks.values(), *checks)
    return {name for owner in owners for name in owner.forbid}  # type: ignore[attr-defined]


def _own_functions(exercise: Exercise, names: set[str]) -> set[str]:
    """The names that are tasks. A builtin's name, such as `sum`, always means the builtin."""
    return {name for name in names if name in exercise.task_kinds and not hasattr(builtins, name)}


def apply_required_calls(exercise: Exercise, runs: Sequence[CheckRun]) -> None:
    """Fail a task only if no check saw its required call, since some inputs may need none."""
    for task, rules in exercise.settings.tasks.items():
        own = [run for run in runs if run.task == task]
        calls = (call for run in own for call in run.log.calls if call.task == task)
        used = {what for call in calls for _, _, what in call.reply.uses}
        used |= {f"call {name}" for run in own for name in run.replaced_tasks}
        for name in rules.must_call:
            for run in own if f"call {name}" not in used else ():
                if run.verdict.credit:
                    module, line, _ = run.log.definition(task)
                    run.broken_rule = (module, line, f"call {name}")
                    run.verdict = Verdict(Status.FAILED, f"`{task}` must call your own `{name}`.")


def forbids_loops(exercise: Exercise, checks: Sequence[Check]) -> bool:
    in_a_task = any(not rules.loops for rules in exercise.settings.tasks.values())
    return in_a_task or any(check.forbids_loops for check in checks)


def within_task(exercise: Exercise, task: str, work: Work, uses: Sequence[Place]) -> list[Place]:
    """The uses that count for an ordinary test of the task. It may call other tasks too."""
    if not uses or task not in exercise.task_kinds:
        return list(uses)
    by_module = {name: parsed_statements(file.text) for name, file in work.modules.items()}
    reached = dependencies([each for code in by_module.values() for each in code], [task])[1]
    return [
        (module, line, use)
        for module, line, use in uses
        if use in exercise.settings.forbid
        or any(
            each.lineno <= line <= (each.end_lineno or 0)
            for each in reached.intersection(by_module.get(module, ()))
        )
    ]


def uses_in_text(exercise: Exercise, check: Check, work: Work) -> Iterator[Place]:
    """The banned names and loops in a whole program's text, since it is not watched as it runs."""
    bans = bans_of(exercise, check.task, [check])
    for module in work.modules if bans.names or bans.loops else ():
        code = parsed_statements(work.modules[module].text)
        nodes = [node for statement in code for node in ast.walk(statement)]
        meant = dict.fromkeys(bound_names(n for n in nodes if isinstance(n, ast.stmt)), "")
        meant |= {node.arg: "" for node in nodes if isinstance(node, ast.arg)}
        for node in nodes:
            for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
                full = f"{getattr(node, 'module', '')}.{alias.name}".lstrip(".")
                meant[alias.asname or alias.name] = full
        for node in nodes:
            if isinstance(node, ast.For | ast.While | ast.ListComp | ast.GeneratorExp):
                yield module, node.lineno, "loop"
            elif isinstance(node, ast.BinOp | ast.AugAssign) and _is_product(node):
                banned = (name for name in sorted(bans.names) if name.endswith(".matmul"))
                if "__matmul__" not in meant:
                    yield from ((module, node.lineno, name) for name in banned)
            elif isinstance(node, ast.Name | ast.Attribute):
                first, dot, rest = ast.unparse(node).partition(".")
                if (name := meant.get(first, first) + dot + rest) in bans.names:
                    yield module, node.lineno, name
