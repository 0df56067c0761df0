"""Lets an exercise's ordinary tests run in its folder of a handout, with or without the grader."""

import fnmatch
import shlex
from pathlib import Path, PurePosixPath

from grader.course import Exercise
from grader.files import write_whole

_USUAL_NAMES = ("test_*.py", "*_test.py")


def stands_alone(exercise: Exercise) -> bool:
    """Whether its public tests are all ordinary, so that pytest needs no plugin for them."""
    has_checks = set(exercise.files_of_checks).intersection(exercise.public_files)
    return "public" in exercise.suites and not has_checks


def plain_command(exercise: Exercise) -> str:
    """What runs its public tests in its folder. Empty if only the grader can."""
    if not stands_alone(exercise):
        return ""
    suite = exercise.suites["public"]
    if suite.files_to_collect:
        return "python -m pytest"
    files = dict.fromkeys(test.path or test.name for test in suite.doctests)
    return shlex.join(["python", "-m", "doctest", *files]) if files else ""


def make_runnable(exercise: Exercise, folder: Path) -> None:
    """`folder` is the exercise's folder in the handout."""
    if not (suite := exercise.suites.get("public")):
        return
    # A test may start a script by its name, which it can in grading.
    for path in (folder / name for name in (*exercise.answer_paths, *exercise.provided_files)):
        if path.is_file():
            with path.open("rb") as file:
                path.chmod(path.stat().st_mode | 0o111 * (file.read(2) == b"#!"))
    if suite.settings.file or not stands_alone(exercise):
        return
    names = sorted({PurePosixPath(name).name for name in suite.files_to_collect})
    unusual = [n for n in names if not any(fnmatch.fnmatch(n, usual) for usual in _USUAL_NAMES)]
    homes = (_home_of(folder / path) for path in exercise.answer_paths if path.endswith(".py"))
    inner = (home.relative_to(folder).as_posix() for home in homes if home.is_relative_to(folder))
    doctests = {
        f"--doctest-glob={t.name}" if not t.path else "--doctest-modules" for t in suite.doctests
    }
    flags = {option for test in suite.doctests for option in test.options}
    write_whole(
        folder / "pytest.ini",
        "# Keeps pytest from using the settings at the top of the handout.\n"
        "[pytest]\n"
        f"addopts = {shlex.join(['--continue-on-collection-errors', *sorted(doctests)])}\n"
        f"doctest_optionflags = {' '.join(sorted(flags))}\n"
        f"pythonpath = {shlex.join(dict.fromkeys(['.', *inner]))}\n"
        + f"python_files = {shlex.join([*_USUAL_NAMES, *unusual])}\n"
        * bool(unusual),
    )


def _home_of(file: Path) -> Path:
    """The folder that must be on the import path for the file, and its package, to be found."""
    return next(folder for folder in file.parents if not (folder / "__init__.py").exists())
