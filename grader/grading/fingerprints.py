"""Digests of everything that a result depends on."""

import contextlib
import functools
import hashlib
import importlib.metadata
import importlib.util
import os
import platform
import re
import sys
import time
import tomllib
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from grader import __version__
from grader.course import Course, Exercise
from grader.course.datasets import datasets_of
from grader.course.work import Work
from grader.files import DATABASE, PACKAGE, TEMPLATES
from grader.grading.options import Options
from grader.results.model import ExerciseResult

_IMPORT_LINE = re.compile(r"(?m)^[ \t]*(?:from|import)\s.*")
_PART_OF_PATH = re.compile(r"""(?<=["'/])[^"'/\n]+(?=["'/])""")
_NOT_DATA = ("exercises", "solutions", "course.toml")
# Keys of course.toml that need no regrade when they change, since policy is applied on every run.
_NOT_GRADING = (
    *("title", "format", "timezone", "assignments"),
    *("categories", "drop_lowest", "slip_days"),
)
# Files in an exercise's folders that grading does not depend on.
_UNREAD = ("README.md", "right", "demo.toml", "hints.toml", "staff_hints.toml")
_LITTER = {
    *("__pycache__", ".DS_Store", ".ipynb_checkpoints"),
    *(".pytest_cache", ".hypothesis", ".mypy_cache", ".ruff_cache", ".coverage"),
}
# Keys of exercise.toml that change no check's points.
_NOT_POINTS = ("title", "manual")


class _Digests(NamedTuple):
    points: str
    rest: str


class Fingerprints:
    """Digests of the course's files that a result depends on, as they are when this is created.

    Reads made in C cannot be observed, so every file that could have been read counts: all of
    `exercises/` and `solutions/`, and any other course file that the code there names. Another
    exercise's folders count only if the code names them or the student imports that exercise.

    What decides points has a digest apart from the rest: the known mistakes, titles, and the
    versions of the grader, Python and packages.
    """

    def __init__(self, course: Course, options: Options, graded: Collection[str] = ()) -> None:
        """`graded` names the result's exercises, which affects whose bugs are charged once."""
        self._course, self._graded = course, graded
        self._started = time.time_ns()
        self._digests: dict[Path, str] = {}
        self._known: dict[tuple[object, ...], _Digests] = {}
        self._exercises: dict[str, tuple[_Digests, set[str]]] = {}
        root = course.root
        shared = [root / "conftest.py"]
        for path in (*root.glob("exercises/*"), *root.glob("solutions/*")):
            shared += [] if path.name in (*course.exercises, *_UNREAD) else _files_in(path)
        of_shared, self._named_by_shared = self._with_what_they_name(shared)
        loaders = [path for dataset in datasets_of(course).values() for path in dataset.code()]
        settings = _settings_without(_NOT_GRADING, root / "course.toml")
        mode = ascii((options.stand_in_data, options.confinement))
        self._common = _Digests(
            digest(settings, of_shared, self._of_files(loaders)),
            digest(of_code(), sys.version, of_package("numpy"), mode),
        )

    def of_course(self, result: ExerciseResult) -> str:
        points, rest = self._of_exercise(result.name, result.sources, result.files_read)
        return f"{digest(points, *sorted(result.sources.keys() & self._graded))}/{rest}"

    def of_exercise(self, name: str, modules: Iterable[str], files_read: Sequence[str]) -> str:
        return digest(*self._of_exercise(name, modules, files_read))

    def may_change_points(self, result: ExerciseResult, stored: str) -> bool:
        """Whether the course has changed in what decides points, since `of_course` gave `stored`.

        The fingerprints of version 0.2.0 and earlier do not tell.
        """
        points, has_parts, _ = stored.partition("/")
        return bool(has_parts) and points != self.of_course(result).partition("/")[0]

    def _of_exercise(
        self, name: str, modules: Iterable[str], files_read: Sequence[str]
    ) -> _Digests:
        used = frozenset({name, *modules}.intersection(self._course.exercises))
        key = (name, used, *files_read)
        if key not in self._known:
            names = list(used | self._named_by_shared)
            for each in names:
                names += self._of_own_files(each)[1].difference(names)
            own = (self._of_own_files(each)[0] for each in self._course.exercises if each in names)
            points, rest = zip(self._common, *own, strict=True)
            read = self._of_files(self._course.root / path for path in files_read)
            self._known[key] = _Digests(digest(name, *points, read), digest(*rest))
        return self._known[key]

    def _of_own_files(self, name: str) -> tuple[_Digests, set[str]]:
        if name not in self._exercises:
            exercise = self._course.exercises[name]
            settings = exercise.folder / "exercise.toml"
            apart = settings, exercise.mistakes, exercise.folder / "README.md"
            of_files, named = self._with_what_they_name(files := _files_of(exercise), apart)
            points = digest(of_files, _settings_without(_NOT_POINTS, settings))
            read = [path for path in apart if path in files]
            rest = digest(self._of_files(read), *map(of_package, exercise.importable))
            self._exercises[name] = _Digests(points, rest), named
        return self._exercises[name]

    def _with_what_they_name(
        self, files: list[Path], apart: Iterable[Path] = ()
    ) -> tuple[str, set[str]]:
        """Digest the files and the top-level paths that they name; also list exercises named."""
        scripts = (path for path in files if path.suffix == ".py" and path.is_file())
        code = b"\n".join(path.read_bytes() for path in scripts).decode(errors="replace")
        in_paths = set(_PART_OF_PATH.findall(code))
        imported = set(re.findall(r"\w+", " ".join(_IMPORT_LINE.findall(code))))
        tops = (self._course.root / name for name in in_paths.difference(_NOT_DATA))
        named = [path for top in tops if top in self._tops for path in _files_in(top)]
        of_files = self._of_files({*files, *named}.difference(apart))
        return of_files, (in_paths | imported) & {*self._course.exercises}

    @functools.cached_property
    def _tops(self) -> set[Path]:
        """What the course's root holds, without results folders and a server's data."""
        tops = self._course.root.iterdir()
        return {top for top in tops if not ((top / "staff").is_dir() or (top / DATABASE).is_file())}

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
                names = (each.name for each in path.iterdir() if not is_litter(each.name))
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
    """A digest of the package's version and its dependencies', made without importing it."""
    top = name.partition(".")[0]
    spec = importlib.util.find_spec(top)
    if spec is None or top in sys.stdlib_module_names:
        return "none"
    code = [Path(spec.origin).read_bytes()] if spec.origin and spec.has_location else []
    waiting = (
        [top] if _distribution(top) else importlib.metadata.packages_distributions().get(top, [])
    )
    # A package that was not installed with pip has no version, so its files are hashed.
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
    """A digest of the work for each exercise. All modules count, since any may be imported."""
    code = digest(
        msgspec.msgpack.encode((work.modules, work.answers, work.edited), order="deterministic")
    )
    remarks = (work.missing, work.unclear, work.concerns)
    return {
        name: digest(code, work.notebooks.get(name, b""), *(by.get(name, "") for by in remarks))
        for name in exercises
    }


def _settings_without(keys: Collection[str], path: Path) -> str:
    settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    return ascii([item for item in sorted(settings.items()) if item[0] not in keys])


def _files_of(exercise: Exercise) -> list[Path]:
    tops = [
        path
        for folder in (exercise.folder, exercise.solution_folder)
        for path in folder.glob("*")
        if path.name not in _UNREAD and not is_litter(path.name)
    ]
    return [path for top in {*exercise.provided_files.values(), *tops} for path in _files_in(top)]


def _files_in(top: Path) -> list[Path]:
    paths = top.rglob("*") if top.is_dir() else [top]
    kept = (p for p in paths if not any(map(is_litter, p.parts[len(top.parts) - 1 :])))
    return [path for path in kept if path.is_file() and path.suffix != ".pyc"]


def is_litter(name: str) -> bool:
    return name in _LITTER or name.endswith(("~", ".swp"))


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


@functools.cache
def versions(packages: tuple[str, ...]) -> dict[str, str]:
    """The versions that a result records, for people to read."""
    found = {"python": platform.python_version(), "numgrade": __version__}
    for package in dict.fromkeys(("numpy", *packages)):
        if package not in sys.stdlib_module_names:
            found[package] = _version_of(package)
    return found


def _version_of(package: str) -> str:
    if version := getattr(sys.modules.get(package), "__version__", None):
        return str(version)
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        providers = importlib.metadata.packages_distributions().get(package, [])
        return " ".join(map(importlib.metadata.version, providers))
