"""The Python files among an exercise's `answers`, as a student handed them in."""

import functools
from pathlib import Path

from grader.classroom.marking.answers import Files
from grader.classroom.submissions import Wanted, wanted_by
from grader.classroom.submissions.entries import DiskFile, tree_of
from grader.classroom.submissions.submission import read_entries
from grader.course import Exercise, load_course
from grader.course.work import SourceFile


def answer_modules(exercise: Exercise, files: Files) -> list[SourceFile]:
    """Those that grading finds. If it is in doubt, a marker sees every Python file."""
    entries = tree_of("", (DiskFile(name, str(path)) for name, path in files.items())).children()
    work = read_entries(entries, _wanted(exercise.course_root)).work
    if exercise.name in work.unclear:
        paths = {name: path for name, path in files.items() if name.endswith(".py")}
        return [
            SourceFile(name, path.read_text("utf-8", "replace")) for name, path in paths.items()
        ]
    answers = work.answers.get(exercise.name, {}).items()
    modules = (file for path, file in answers if path.endswith(".py") and file.content.strip())
    return [file.source() for file in modules]


@functools.cache
def _wanted(course_root: Path) -> Wanted:
    return wanted_by(load_course(course_root))
