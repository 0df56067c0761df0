"""Digests of everything that a result depends on."""

import contextlib
import functools
import hashlib
import importlib.metadata
import importlib.util
import os
import re
import sys
import time
import tomllib
from collections.abc import Iterable, Sequence
from pathlib import Path

import msgspec

from grader.course import Course, Exercise
from grader.files import PACKAGE, TEMPLATES
from grader.grading.options import Options
from grader.results.model import ExerciseResult
from grader.source import Work

_IMPORT_LINE = re.compile(rb"(?m)^\s*(?:from|import)\s.*")
# Policy is applied afresh on every run, so these keys of course.toml never call for grading.
_NOT_GRADING = ("title", "format", "timezone", "assignments", "drop_lowest", "slip_days")
# In an exercise's folders: what only readers, `validate`, the demo or policy use.
_UNREAD = ("README.md", "right", "demo.toml", "staff_hints.toml")


class Fingerprints:
    """The course's side of a result, as the files are when this is made."""

    def __init__(self, course: Course, options: Options) -> None:
        self._course = course
        self._started = time.time_ns()
        self._digests: dict[Path, str] = {}
        self._known: dict[tuple[object, ...], str] = {}
        self._exercises: dict[str, tuple[str, set[str]]] = {}
        settings = tomllib.loads((course.root / "course.toml").read_text(encoding="utf-8-sig"))
        shared = [
            path
            for pattern in ("conftest.py", "exercises/*.py", "solutions/*.py")
            for path in course.root.glob(pattern)
        ]
        self._shared_imports = self._imported_exercises(shared)
        self._common = digest(
            of_code(),
            sys.version,
            of_package("numpy"),
            course.secret_seed(),
            ascii((options.stand_in_data, options.confinement)),
            ascii([item for item in sorted(settings.items()) if item[0] not in _NOT_GRADING]),
            self._of_files(shared),
        )

    def of_course(self, result: ExerciseResult) -> str:
        """The exercise, those that it or the student's code imports, and what its checks read."""
        return self.of_exercise(result.name, result.sources, result.files_read)

    def of_exercise(self, name: str, modules: Iterable[str], files_read: Sequence[str]) -> str:
        used = frozenset({name, *modules}.intersection(self._course.exercises))
        key = (name, used, *files_read)
        if key not in self._known:
            names = list(used | self._shared_imports)
            for each in names:
                names += self._of_own_files(each)[1].difference(names)
            self._known[key] = digest(
                name,
                self._common,
                *(self._of_own_files(name)[0] for name in self._course.exercises if name in names),
                self._of_files(self._course.root / path for path in files_read),
            )
        return self._known[key]

    def _of_own_files(self, name: str) -> tuple[str, set[str]]:
        """Its digest, and the exercises that its files import."""
        if name not in self._exercises:
            exercise = self._course.exercises[name]
            files = _files_of(exercise)
            packages = map(of_package, exercise.settings.packages)
            self._exercises[name] = (
                digest(self._of_files(files), *packages),
                self._imported_exercises(files),
            )
        return self._exercises[name]

    def _imported_exercises(self, files: Iterable[Path]) -> set[str]:
        code = b"\n".join(path.read_bytes() for path in files if path.suffix == ".py")
        imports = b" ".join(_IMPORT_LINE.findall(code)).decode(errors="replace")
        return set(re.findall(r"\w+", imports)).intersection(self._course.exercises)

    def _of_files(self, paths: Iterable[Path]) -> str:
        parts = []
        for path in sorted(paths):
            if path not in self._digests:
                self._digests[path] = self._of_file(path)
            root = self._course.root
            name = path.relative_to(root) if path.is_relative_to(root) else path
            parts += [name.as_posix(), self._digests[path]]
        return digest(*parts)

    def _of_file(self, path: Path) -> str:
        try:
            if path.is_dir():
                names = (each.name for each in path.iterdir() if not _is_litter(each.name))
                return digest(*sorted(names))
            if not path.is_file():
                return "absent"
            if self._started < path.stat().st_mtime_ns <= time.time_ns():
                # Grading may have read the earlier content, so the next run must not trust this.
                return f"changed after {self._started}"
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
        except OSError:
            return "unreadable"


def digest(*parts: str | bytes) -> str:
    hashed = hashlib.sha256()
    for part in parts:
        data = part.encode("utf-8", "surrogatepass") if isinstance(part, str) else part
        hashed.update(b"%d:" % len(data))
        hashed.update(data)
    return hashed.hexdigest()[:32]


@functools.cache
def of_code() -> str:
    return _of_tree(PACKAGE, ".py")


def of_templates(course: Course) -> str:
    return digest(_of_tree(TEMPLATES), _of_tree(course.root / "templates"))


@functools.cache
def of_package(name: str) -> str:
    """Its version and those of the packages that it requires. Nothing is imported."""
    top = name.partition(".")[0]
    spec = importlib.util.find_spec(top)
    if spec is None or top in sys.stdlib_module_names:
        return "none"
    code = [Path(spec.origin).read_bytes()] if spec.origin and spec.has_location else []
    waiting = (
        [top] if _distribution(top) else importlib.metadata.packages_distributions().get(top, [])
    )
    # Only its files tell the version of a package that was never installed.
    folders = () if waiting else spec.submodule_search_locations or ()
    versions: dict[str, str] = {}
    for wanted in waiting:
        if wanted not in versions and (found := _distribution(wanted)):
            metadata = found.metadata
            versions[wanted] = metadata["Version"]
            always = [line for line in metadata.get_all("Requires-Dist", ()) if "extra" not in line]
            waiting += [re.split(r"[^\w.-]", line)[0] for line in always]
    return digest(
        ascii(sorted(versions.items())), *code, *(_of_tree(each, ".py") for each in folders)
    )


def of_work(work: Work, exercises: Iterable[str]) -> dict[str, str]:
    """By exercise. Any module may be imported, so all of them count."""
    code = digest(msgspec.msgpack.encode(work.modules, order="deterministic"))
    remarks = (work.missing, work.unclear, work.concerns)
    return {
        name: digest(code, work.notebooks.get(name, b""), *(by.get(name, "") for by in remarks))
        for name in exercises
    }


def _files_of(exercise: Exercise) -> list[Path]:
    tops = [
        path
        for folder in (exercise.folder, exercise.solution_folder)
        for path in folder.glob("*")
        if path.name not in _UNREAD and not _is_litter(path.name)
    ]
    return [
        path
        for top in {*exercise.provided_files.values(), *tops}
        for path in (top.rglob("*") if top.is_dir() else [top])
        if path.is_file() and path.suffix != ".pyc" and not _is_litter(path.name)
    ]


def _is_litter(name: str) -> bool:
    return name in ("__pycache__", ".DS_Store", ".ipynb_checkpoints") or name.endswith(
        ("~", ".swp")
    )


def _distribution(name: str) -> importlib.metadata.Distribution | None:
    return next(iter(importlib.metadata.distributions(name=name)), None)


def _of_tree(root: str | Path, ending: str = "") -> str:
    parts: list[str | bytes] = []
    for folder, inside, names in os.walk(root):
        # In a wheel, the built-in course lies inside the package.
        inside[:] = sorted(set(inside) - {"__pycache__", "builtin"})
        for name in sorted(name for name in names if name.endswith(ending)):
            with contextlib.suppress(OSError), open(os.path.join(folder, name), "rb", 0) as file:
                parts += [name, file.read()]
    return digest(*parts)
