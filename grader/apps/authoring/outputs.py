"""Finds the files of a suite that its solution writes. One may be left from an earlier run, and
would then pass a test for work that writes nothing."""

import contextlib

from grader.grading.examiner import Examiner
from grader.grading.ordinary.key import run_command
from grader.grading.ordinary.workers import Allowance, ask


def rewritten_files(examiner: Examiner) -> set[str]:
    """The files that are written or deleted while the tests run on the solution."""
    exercise, found = examiner.exercise, set[str]()
    given = Allowance(exercise.check_seconds, exercise.check_seconds)
    for side in exercise.suites:
        workers = examiner.workers(examiner.key.work, hidden=side == "hidden")
        with contextlib.closing(workers.project(workers.suite.files)) as program:
            before = ask(program, given, "stamps").value or {}
            if keys := [test.found.key for test in workers.key.tests if test.status == "passed"]:
                workers.collect(program, workers.suite.files_to_collect, given)
            for key, following in zip(keys, [*keys[1:], None], strict=False):
                ask(program, given, "run_test", key, following)
            for command in workers.suite.commands:
                run_command(program, command, given)
            after = ask(program, given, "stamps").value or before
        found.update(name for name in before if after.get(name) != before[name])
    return found
