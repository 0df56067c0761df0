"""Finds the student's own answer to another exercise, in a file or in a notebook."""

import contextlib
import importlib.util
import io
import sys
from importlib.abc import Loader as ModuleLoader
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from grader.course import Exercise, load_course
from grader.course.work import Work
from grader.errors import GraderError
from grader.grading.programs import load_settings
from grader.sandbox.untrusted.exceptions import describe
from grader.sandbox.untrusted.loader import Loader
from grader.student.workspace import read_work

_imported: dict[str, str] = {}
"""The text that each of the student's modules is known to have been imported from."""


def find_exercise(name: str, root: str) -> ModuleSpec | None:
    try:
        course = load_course(Path(root))
        work = read_work(course, course.root)
    except GraderError:
        return None
    if not course.is_handout or (file := work.modules.get(name)) is None:
        return None
    _imported[name] = file.text
    if file.cells:
        return ModuleSpec(name, _NotebookLoader(course.exercises[name], work))
    return importlib.util.spec_from_file_location(name, course.root / file.name)


def import_again(work: Work, folder: Path, namespace: dict[str, Any]) -> None:
    """If a module that a notebook imported has been saved since, give the notebook the new one."""
    old = {
        name: sys.modules[name]
        for name, file in work.modules.items()
        if (path := getattr(sys.modules.get(name), "__file__", None))
        and (path == f"{name}.py" or Path(path).resolve() == (folder / file.name).resolve())
        and vars(sys.modules[name]) is not namespace
    }
    if all(_imported.get(name) == work.modules[name].text for name in old):
        return
    # All of them, since one may hold another's functions.
    for name, module in old.items():
        del sys.modules[name]
        # Python trusts its bytecode for a file of the same size, saved within the same second.
        if cached := getattr(module.__spec__, "cached", None):
            with contextlib.suppress(OSError):
                Path(cached).unlink()
    newer: dict[int, object] = {}
    for name, module in old.items():
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                newer[id(module)] = fresh = importlib.import_module(name)
        except Exception as error:
            sys.modules.update(old)
            _imported.clear()
            problem = f"{work.modules[name].name} cannot be imported ({describe(error)})"
            raise GraderError(f"{problem}. Mend it, save it, and run this again.") from error
        _imported[name] = work.modules[name].text
        for key, value in vars(module).items():
            if isinstance(value, FunctionType | type) and key in vars(fresh):
                newer[id(value)] = vars(fresh)[key]
    namespace.update({key: newer[id(old)] for key, old in namespace.items() if id(old) in newer})


class _NotebookLoader(ModuleLoader):
    """Imports a notebook as grading does, skipping experiments and statements that fail."""

    def __init__(self, exercise: Exercise, work: Work) -> None:
        self._settings = load_settings(exercise, work)
        self._settings.forbid, self._settings.watch_loops = [], False
        self._settings.stepwise = False

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        with contextlib.redirect_stdout(io.StringIO()):
            return Loader(self._settings).load(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        """Do nothing, since `create_module` has already run the code."""
