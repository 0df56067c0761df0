"""Finds the files of an old assignment that are its solution's output, left from an earlier run.

Such a file would give the answer away, and pass a test for work that writes nothing. So the tests
are run on the solution with the file and without it, and what they leave is compared.
"""

import ast
import contextlib
import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from posixpath import basename, normpath

from grader.course.file_strings import strings_in
from grader.course.imported import ImportedExercise
from grader.errors import GraderError
from grader.grading.examiner import Examiner
from grader.grading.ordinary.key import run_command
from grader.grading.ordinary.workers import Allowance, ask
from grader.sandbox.trusted.program import SandboxedProgram
from grader.sandbox.trusted.workspace import add_files

_MOST_TRIED_SINGLY = 10
_MAY_WRITE = re.compile(r"write|dump|save|print\(|connect|touch|\.to_|open\(.*'[wax]")
_TIME_OR_LONG_NUMBER = re.compile(rb"\d[\d.:/-]{4,}")

Changes = Mapping[str, bytes | None]
"""The content of each file that a run wrote, and None for each that it deleted."""


def old_outputs(
    data: Mapping[str, Path],
    solution: ast.AST,
    tests: str,
    run_without: Callable[[Collection[str]], Changes],
) -> set[str]:
    """Raises for a file that is needed, but that an earlier run has added to."""
    written, code = run_without(()) if data else {}, ast.unparse(solution)
    read = set(map(basename, strings_in(solution)[0]))

    def is_output(name: str, fresh: Changes) -> bool:
        old = data[name].read_bytes()
        after, new = written.get(name, old), fresh.get(name)
        if new is None:
            return after is None
        had, made = set(_words(old)), set(_words(new))
        is_a_start = had < made or bool(old and not had)  # Such as a table's header, or `[]`.
        is_overwritten = after == new and basename(name) not in read
        return not is_a_start and (had == made or is_overwritten)

    together = run_without(written) if written else {}
    outputs = only_written(data, solution) | {name for name in written if is_output(name, together)}
    # One missing input stops the whole run, and a solution may write only a file that is absent.
    named = (n for n in sorted(data) if _MAY_WRITE.search(code) and basename(n) in code + tests)
    unsure = [name for name in dict.fromkeys([*sorted(written), *named]) if name not in outputs]
    outputs.update(n for n in unsure[:_MOST_TRIED_SINGLY] if is_output(n, run_without([n])))
    for name in sorted(written.keys() - outputs):
        had, after = _words(data[name].read_bytes()), _words(written[name] or b"")
        if had < after and had.keys() == after.keys():
            raise GraderError(
                f"{name} already has what the solution adds to it, so work that adds nothing may "
                "pass. Put back the file as students get it, or name it with --provided."
            )
    return outputs


def only_written(names: Collection[str], solution: ast.AST) -> set[str]:
    """Those that the solution's code replaces, and never reads."""
    read, written = strings_in(solution)
    paths = set(map(normpath, written))
    return {name for name in paths.intersection(names) if basename(name) not in map(basename, read)}


def _words(content: bytes) -> Counter[bytes]:
    return Counter(re.findall(rb"\w+", _TIME_OR_LONG_NUMBER.sub(b"0", content)))


def drop_outputs(outputs: Collection[str], try_without: Callable[[set[str]], bool]) -> None:
    """`try_without` drops those files if the solution does as well without, and says so."""
    if not outputs or try_without({*outputs}) or len(outputs) == 1:
        return
    dropped = set[str]()
    for name in sorted(outputs)[:_MOST_TRIED_SINGLY]:
        if try_without(dropped | {name}):
            dropped.add(name)


def changes_by_solution(
    examiner: Examiner, names: Collection[str], without: Collection[str] = ()
) -> Changes:
    """What running the tests on the solution does to these files, if it starts `without` some."""
    found, work = dict[str, bytes | None](), examiner.key.work

    @contextlib.contextmanager
    def watching(program: SandboxedProgram) -> Iterator[SandboxedProgram]:
        with contextlib.closing(program):
            folder = program.folder()
            paths = {name: folder / name for name in names} if folder else {}
            for name in paths.keys() & without:
                paths[name].unlink(missing_ok=True)
            before = {name: _stamp(path) for name, path in paths.items()}
            yield program
            for name, path in paths.items():
                if (stamp := _stamp(path)) != before[name]:
                    content = path.read_bytes() if stamp else None
                    found[name] = _joined(found.get(name), content)

    exercise = examiner.exercise
    given = Allowance(exercise.check_seconds, exercise.check_seconds)
    for side in exercise.suites:
        workers = examiner.workers(work, hidden=side == "hidden")
        with watching(workers.project(workers.suite.files)) as program:
            if keys := [test.found.key for test in workers.key.tests if test.status == "passed"]:
                workers.collect(program, workers.suite.files_to_collect, given)
            for key, following in pairwise([*keys, None]):
                ask(program, given, "run_test", key, following)
            for command in workers.suite.commands:
                run_command(program, command, given)
    if isinstance(exercise, ImportedExercise):
        # Running a notebook's test runs those above it too.
        for last in {check.hidden: check for check in examiner.checks}.values():
            program = examiner.start_staff_program(work)
            if folder := program.folder():
                add_files(folder, exercise.staff_files)  # Else they come with their test.
            with watching(program):
                examiner.run(last, program, given.seconds)
                program.run_to(None)
    return found


def _joined(public: bytes | None, hidden: bytes | None) -> bytes | None:
    """The two sides' tests run apart here, but wrote to one file in the old assignment."""
    return public + b"\n" + hidden if public and hidden and public != hidden else hidden


def _stamp(path: Path) -> tuple[int, int] | None:
    return (os.lstat(path).st_ino, path.stat().st_mtime_ns) if path.is_file() else None
