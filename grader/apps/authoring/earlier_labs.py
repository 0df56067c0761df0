"""What a suite that is being imported has in common with the course's other exercises."""

import ast
import importlib.util
from collections.abc import Collection
from pathlib import Path

from grader.apps.authoring.suite_layout import files_in, local_names
from grader.classroom.submissions.imports import imported_modules
from grader.course import Course, read_source
from grader.sandbox.names import DEFINITIONS
from grader.sandbox.parsing import parsed_statements


def missing_answers(course: Course, folder: Path) -> dict[str, Path]:
    """The modules of other exercises' answers that the folder's code imports, but lacks."""
    files = files_in(folder)
    texts = (read_source(folder / name) for name in files if name.endswith(".py"))
    lacking = {top for text in texts for top in imported_modules(text)} - local_names(files)
    return {
        path: file
        for exercise in course.exercises.values()
        for path, file in exercise.answer_files.items()
        if (top := path.partition("/")[0].removesuffix(".py")) in lacking
        and not importlib.util.find_spec(top)
    }


def carried_over(course: Course, folder: Path, answers: Collection[str]) -> list[str]:
    """Other exercises' answers that these keep whole, though they may add to them."""
    return [
        f"{name}/{path}"
        for name, exercise in course.exercises.items()
        for path, file in exercise.answer_files.items()
        if path in answers and path.endswith(".py")
        if set() < _definitions(file) <= _definitions(folder / path)
    ]


def _definitions(module: Path) -> set[str]:
    statements = parsed_statements(read_source(module))
    return {ast.dump(each) for each in statements if isinstance(each, DEFINITIONS)}
