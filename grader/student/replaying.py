"""`grader.replay(...)`: one public check in the student's own Python, with its exact inputs."""

import contextlib
import sys
from typing import Any

import click

from grader.checks.failure import NOTHING
from grader.checks.proxies.target import target_of
from grader.course import find_course
from grader.errors import GraderError
from grader.grading import Grader
from grader.grading.submission import explained
from grader.results.report import summary, terminal
from grader.sandbox.protocol import Operation
from grader.student.data import wants_stand_in
from grader.student.local_program import LocalProgram
from grader.student.notebook import live_program
from grader.student.tasks import public_options
from grader.student.workspace import read_work, work_folder


class Replay:
    """The call that a check is about. Each argument is also an attribute, as in `case.X`."""

    def __init__(self, program: LocalProgram, call: int, names: list[str], expected: Any) -> None:
        self._program, self._call, self.expected = program, call, expected
        self.function, self.args, self.kwargs = program.call_again(call)
        self.inputs = {**dict(zip(names, self.args, strict=False)), **self.kwargs}

    def __getattr__(self, name: str) -> Any:
        try:
            return vars(self)["inputs"][name]
        except KeyError:
            raise AttributeError(name) from None

    def run(self) -> Any:
        """Make the call again, on fresh copies of its inputs."""
        function, args, kwargs = self._program.call_again(self._call)
        return function(*args, **kwargs)

    def debug(self) -> None:
        """Make the call again in the debugger, stopping at its first line."""
        self._program.debug(self._call)

    def __repr__(self) -> str:
        inputs = "".join(f".{name}, " for name in self.inputs if name.isidentifier())
        return f"<this call's {inputs}.expected, .run() and .debug()>"


def replay_check(
    name: str, check_id: str, namespace: dict[str, Any], folder: str | None, *, debug: bool
) -> Replay:
    course = find_course(folder)
    (exercise,) = course.select([name])
    with (
        Grader(course, [exercise], public_options(wants_stand_in())) as grader,
        contextlib.closing(grader.examiner(name).key),
    ):
        checks = {check.id.removeprefix("public::"): check for check in grader.checks(name)}
        if (check := checks.get(check_id.removeprefix("public::"))) is None:
            raise GraderError(f"{name} has no public check {check_id!r}. Copy the report's line.")
        if check.tests:
            raise GraderError(f"That test runs as it is. Use `pytest --pdb` in {exercise.folder}.")
        program, files = live_program(exercise, namespace)
        if not any(task in program.loaded.definitions for task in exercise.tasks):
            work = exercise.prepare(read_work(course, root := work_folder(course)))
            if name not in work.modules:
                raise GraderError(work.unclear.get(name) or work.missing[name])
            program, files = LocalProgram(exercise, work, root=root), work.modules
        run = grader.examiner(name).run(check, program, float("inf"), only_outside=True)
        result = explained(grader.examiner(name), [run], program.loaded, files, diagnose=False)
    problems = summary.problems(result)
    print(click.unstyle("\n".join(terminal.describe(problems[0]))) if problems else "It passes.")
    if program.last_error:
        # For `pdb.pm()` and `%debug`.
        sys.last_value, sys.last_traceback = program.last_error, program.last_traceback
    calls = [each for each in run.log.calls if each.operation is Operation.CALL]
    if (call := run.log.failing_call or next(reversed(calls), None)) is None or call.command:
        raise GraderError("That check made no call that can be replayed.")
    expected = getattr(run.log.error, "expected", (run.log.compared or [None])[-1])
    if expected is NOTHING or target_of(expected):
        expected = None
    replay = Replay(program, program.number_of(call.reply), run.log.parameter_names(call), expected)
    if debug:
        replay.debug()
    return replay
