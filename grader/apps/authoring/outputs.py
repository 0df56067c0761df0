"""Finds the files of an old assignment that are its solution's output, left from an earlier run.

Such a file would give the answer away, and pass a test for work that writes nothing. It is one that
the solution writes during the tests, and that the solution passes them without.
"""

import contextlib
import os
from collections.abc import Callable, Collection, Iterator
from itertools import pairwise

from grader.course.imported import ImportedExercise
from grader.grading.examiner import Examiner
from grader.grading.ordinary.key import run_command
from grader.grading.ordinary.workers import Allowance, ask
from grader.sandbox.trusted.program import SandboxedProgram
from grader.sandbox.trusted.workspace import add_files

_MOST_TRIED_SINGLY = 10


def drop_outputs(suspects: Collection[str], try_without: Callable[[set[str]], bool]) -> None:
    """`try_without` drops those files if the solution does as well without, and says so."""
    if not suspects or try_without({*suspects}) or len(suspects) == 1:
        return
    dropped = set[str]()
    for name in sorted(suspects)[:_MOST_TRIED_SINGLY]:
        if try_without(dropped | {name}):
            dropped.add(name)


def rewritten_files(examiner: Examiner, names: Collection[str]) -> set[str]:
    """Those of these files that are written or deleted while the tests run on the solution."""
    found, work = set[str](), examiner.key.work

    @contextlib.contextmanager
    def watching(program: SandboxedProgram) -> Iterator[SandboxedProgram]:
        with contextlib.closing(program):
            before = _stamps(program, names)
            yield program
            after = _stamps(program, names)
            found.update(name for name in before if after.get(name) != before[name])

    exercise = examiner.exercise
    given = Allowance(exercise.check_seconds, exercise.check_seconds)
    for side in exercise.suites if names else ():
        workers = examiner.workers(work, hidden=side == "hidden")
        with watching(workers.project(workers.suite.files)) as program:
            if keys := [test.found.key for test in workers.key.tests if test.status == "passed"]:
                workers.collect(program, workers.suite.files_to_collect, given)
            for key, following in pairwise([*keys, None]):
                ask(program, given, "run_test", key, following)
            for command in workers.suite.commands:
                run_command(program, command, given)
    if names and isinstance(exercise, ImportedExercise):
        # Running a notebook's test runs those above it too.
        for last in {check.hidden: check for check in examiner.checks}.values():
            program = examiner.start_staff_program(work)
            if folder := program.folder():
                add_files(folder, exercise.staff_files)  # Else they come with their test.
            with watching(program):
                examiner.run(last, program, given.seconds)
                program.run_to(None)
    return found


def _stamps(program: SandboxedProgram, names: Collection[str]) -> dict[str, object]:
    """An empty file is left out: it gives nothing away, and an answer may rely on it."""
    folder = program.folder()
    paths = {name: folder / name for name in names} if folder else {}
    return {
        name: (os.lstat(path).st_ino, path.stat().st_mtime_ns)
        for name, path in paths.items()
        if path.is_file() and path.stat().st_size
    }
