"""What a handout holds of the grader, and what `pip install .` fetches for it."""

import importlib.metadata
import re
import shutil
import sys
from pathlib import Path

from packaging.requirements import Requirement

from grader.course.python_files import imported_packages
from grader.files import PACKAGE, TEMPLATES, copy_folder
from grader.grading import Grader

# An import contract in pyproject.toml keeps these from needing anything else.
_CODE = """
    __init__.py __main__.py errors.py exercise_imports.* files.py overruns.py pictures.py
    processes.py py.typed scratch.py text.py checks course grading imported results sandbox student
    apps/__init__.py apps/cli/__init__.py apps/cli/options.py apps/cli/student.py
    classroom/__init__.py classroom/marking classroom/sheets.py classroom/submissions
"""
_TEMPLATES = "base.css report report.html"
_LIBRARIES = """
    click jinja2 landlock msgspec numpy packaging pillow platformdirs pygments pyseccomp pytest
    pytest-json-report requests tomlkit watchfiles
"""
_FOR_DOWNLOADS = {"pooch", "tqdm"}


def copy_for_students(destination: Path) -> None:
    for root, name, patterns in ((PACKAGE, "grader", _CODE), (TEMPLATES, "templates", _TEMPLATES)):
        for path in (path for pattern in patterns.split() for path in root.glob(pattern)):
            copy = destination / name / path.relative_to(root)
            copy.parent.mkdir(parents=True, exist_ok=True)
            (copy_folder if path.is_dir() else shutil.copyfile)(path, copy)


def requirements_for_students(grader: Grader) -> list[str]:
    """The pip requirements of the student's commands, the exercises, their checks and lessons."""
    packages = {package for exercise in grader.exercises for package in exercise.settings.packages}
    packages |= _imported_by_checks(grader)
    for exercise in (each for each in grader.exercises if "public" in each.suites):
        public = exercise.suites["public"].imports.intersection(exercise.suite_imports)
        packages |= {name.partition(".")[0] for name in public} - {"grader", "pytest"}
    lessons = (
        path.read_text(encoding="utf-8", errors="replace")
        for exercise in grader.exercises
        for pattern in ("*.md", "*.ipynb")
        for path in exercise.folder.glob(pattern)
    )
    named = set(re.findall(r"\b(?:matplotlib|pandas|load_data)\b", "\n".join(lessons)))
    wanted = {*_LIBRARIES.split(), *packages, *named}
    if "load_data" in named or any(dataset.is_remote for dataset in grader.datasets()):
        wanted |= _FOR_DOWNLOADS
    ours = [line for line in requirements() if Requirement(line).name in wanted]
    return ours + distributions(packages)


def requirements() -> list[str]:
    return [
        line for line in importlib.metadata.requires("numgrade") or () if "extra ==" not in line
    ]


def _imported_by_checks(grader: Grader) -> set[str]:
    """The installed packages that public checks, their helpers and their data's loaders import."""
    paths = {path for dataset in grader.datasets() for path in dataset.code()}
    for exercise in grader.exercises:
        suite = grader.examiner(exercise.name).suite
        assert suite
        paths |= suite.course_files(exercise)
    public = (path for path in paths if not path.is_relative_to(grader.course.root / "solutions"))
    names = imported_packages(public) - {"exercises", "solutions", "grader", "pytest", "numpy"}
    names -= sys.stdlib_module_names
    return names.intersection(importlib.metadata.packages_distributions() if names else ())


def distributions(packages: set[str]) -> list[str]:
    """What to install for the packages that a course allows beyond the grader's own."""
    others = packages - {"numpy", "pandas", "matplotlib"} - sys.stdlib_module_names
    providers = importlib.metadata.packages_distributions() if others else {}
    return sorted({name for package in others for name in providers.get(package, [package])})
