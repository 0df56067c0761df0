"""What every staff-side package holds: the grader, the course, its data and what to install."""

import ast
import importlib.util
import sys
from collections.abc import Mapping
from pathlib import Path

from grader.apps.authoring.scaffolding import template_overrides
from grader.apps.authoring.student_install import distributions, requirements
from grader.course.imported import ImportedExercise
from grader.course.notebooks.cells import parse
from grader.course.notebooks.packages import imports_of
from grader.course.python_files import imported_modules
from grader.files import PACKAGE, TEMPLATES, copy_folder, write_whole
from grader.grading import Grader, Options
from grader.platforms.common.packages import PackageRequest
from grader.platforms.hosting.settings import PackageSettings

_ALWAYS_INSTALLED = {"grader", "pytest"}


def write_bundle(request: PackageRequest, folder: Path) -> PackageSettings:
    course, copy = request.course, folder / "course"
    with Grader(course, request.exercises, Options(stand_in_data=request.stand_in_data)) as grader:
        grader.prepare()
        files = grader.course_files()
    for name, content in files.items():
        write_whole(copy / name, content)
    copy_folder(PACKAGE, folder / "grader", "builtin")
    copy_folder(TEMPLATES, folder / "templates")
    if overrides := template_overrides(course.root):
        copy_folder(overrides, copy / "templates")
    packages = {name for exercise in request.exercises for name in exercise.importable}
    needed = [
        *requirements(),
        *distributions(packages),
        *_imported_by_staff(request, files),
    ]
    write_whole(folder / "requirements.txt", "\n".join(dict.fromkeys(needed)) + "\n")
    return PackageSettings(
        exercises=request.names,
        stand_in_data=request.stand_in_data,
        sandbox=request.sandbox,
        hidden_visibility=request.hidden_visibility,
        attempts_per_day=request.attempts_per_day,
    )


def _imported_by_staff(request: PackageRequest, files: Mapping[str, bytes]) -> list[str]:
    """The distributions that checks and data loaders import, such as a reference library."""
    others = request.course.exercises.keys() - set(request.names)
    imported: set[str] = set()
    for name, content in files.items():
        if name.endswith(".py") and others.isdisjoint(name.split("/")[1:2]):
            tree = ast.Module(parse(content.decode("utf-8-sig", "replace")) or [], [])
            modules = (module for node in ast.walk(tree) for module in imported_modules(node))
            imported.update(module.partition(".")[0] for module in modules)
    for exercise in request.exercises:
        if isinstance(exercise, ImportedExercise):
            found = imports_of(exercise.source, exercise.files_folder, exercise.all_files)
            imported |= {each.package for each in found}
    own = {part.removesuffix(".py") for name in files for part in name.split("/")}
    candidates = imported - own - sys.stdlib_module_names - _ALWAYS_INSTALLED
    return distributions({name for name in candidates if importlib.util.find_spec(name)})
