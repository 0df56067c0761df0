"""Reading `course.toml` and each `exercise.toml`."""

import ast
import difflib
import re
import tomllib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from importlib.util import decode_source
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from grader.errors import GraderError
from grader.files import BUILTIN

FORMAT = 1
_NO_SECONDS = r"=\s*[\d-]{10}[ T]\d+:\d\d(?![\d:])"
Settings = TypeVar("Settings")


class Assignment(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    exercises: tuple[str, ...]
    title: str = ""
    due: Any = None
    """A TOML date or date-time, or text. Without an offset it is in the course's time zone."""
    grace_minutes: Annotated[float, Meta(ge=0)] = 0
    late_percent_per_day: Annotated[float, Meta(ge=0, le=100)] = 0
    weight: Annotated[float, Meta(ge=0)] = 1
    """Its share of the term's total."""


class _CourseFile(Struct, forbid_unknown_fields=True):
    title: str
    format: int = FORMAT
    timezone: str | None = None
    assignments: tuple[Assignment, ...] = ()
    drop_lowest: Annotated[int, Meta(ge=0)] = 0
    slip_days: Annotated[int, Meta(ge=0)] = 0
    practice_examples: bool = False


class ManualItem(Struct, frozen=True, forbid_unknown_fields=True):
    """Something that a person marks, on top of the checks."""

    name: str
    points: Annotated[float, Meta(ge=0)]
    title: str = ""
    answer: str = ""
    """A file, a notebook's cell, or a task's code."""
    scheme: str = ""
    """For markers, in Markdown. It is left out of the handout."""


class TaskRules(Struct, frozen=True, forbid_unknown_fields=True):
    """How one task must be written."""

    forbid: tuple[str, ...] = ()
    loops: bool = True
    must_call: tuple[str, ...] = ()
    stands_alone: bool = False
    """It merely repeats an earlier task, so the reference never answers that one for it."""


class ExerciseSettings(Struct, frozen=True, forbid_unknown_fields=True):
    title: str
    packages: tuple[str, ...] = ("numpy",)
    """What students may import beside the standard library."""
    seconds: Annotated[float, Meta(gt=0)] = 3
    """The least CPU time that any check allows, however quick the reference is."""
    memory_mb: Annotated[int, Meta(ge=64)] = 2048
    files: tuple[str, ...] = ()
    """Data and provided modules, relative to the exercise's folder."""
    may_change_arguments: bool = False
    forbid: tuple[str, ...] = ()
    points: Annotated[float, Meta(ge=0)] | None = None
    """The total that the checks are scaled to."""
    tasks: dict[str, TaskRules] = {}
    manual: tuple[ManualItem, ...] = ()


@dataclass(frozen=True)
class Exercise:
    name: str
    course_root: Path
    settings: ExerciseSettings

    @property
    def title(self) -> str:
        return self.settings.title

    @property
    def folder(self) -> Path:
        return self.course_root / "exercises" / self.name

    @property
    def solution_folder(self) -> Path:
        return self.course_root / "solutions" / self.name

    @property
    def stub(self) -> Path:
        return self.folder / f"{self.name}.py"

    @property
    def public_checks(self) -> Path:
        return self.folder / "test_public.py"

    @property
    def recording(self) -> Path:
        """In a handout, what stands in for the solution folder."""
        return self.folder / "expected.bin"

    @property
    def reference(self) -> Path:
        return self.solution_folder / f"{self.name}.py"

    @property
    def hidden_checks(self) -> Path:
        return self.solution_folder / "test_hidden.py"

    @property
    def mistakes(self) -> Path:
        return self.solution_folder / "mistakes.py"

    @property
    def right_answers(self) -> list[Path]:
        return sorted((self.solution_folder / "right").glob("*.py"))

    @cached_property
    def tasks(self) -> tuple[str, ...]:
        """The functions and classes that the stub asks for, in order."""
        # In a handout the stub is the student's own file, so `release` keeps a list.
        listed = self.folder / "tasks.txt"
        if listed.exists():
            return tuple(listed.read_text(encoding="utf-8").split())
        return tuple(
            node.name
            for node in parse(self.stub).body
            if isinstance(node, ast.FunctionDef | ast.ClassDef) and not node.name.startswith("_")
        )


@dataclass(frozen=True)
class Course:
    root: Path
    title: str
    timezone: str | None
    assignments: tuple[Assignment, ...]
    exercises: dict[str, Exercise]
    """In teaching order."""
    drop_lowest: int = 0
    slip_days: int = 0
    practice_examples: bool = False

    @property
    def is_handout(self) -> bool:
        return not (self.root / "solutions").is_dir()

    @property
    def seed_path(self) -> Path:
        return self.root / "solutions" / "seed.txt"

    def require_solutions(self) -> None:
        if self.is_handout:
            raise GraderError(
                f"{self.root} has no solutions/ folder. Use `grader check` in a handout, "
                "or name the staff's course with --course."
            )

    def secret_seed(self) -> str:
        self.require_solutions()
        if not self.seed_path.is_file() or not (seed := read_source(self.seed_path).strip()):
            raise GraderError(f"The course has no seed. Put a long secret in {self.seed_path}.")
        return seed

    def assignment(self, name: str) -> Assignment:
        by_name = {assignment.name: assignment for assignment in self.assignments}
        _require_known("assignment", name, by_name)
        return by_name[name]

    def select(self, names: Sequence[str] = (), assignment: str | None = None) -> list[Exercise]:
        """The exercises that `--exercise` and `--assignment` name; all of them by default."""
        for name in names:
            _require_known("exercise", name, self.exercises)
        chosen = {*names, *(self.assignment(assignment).exercises if assignment else ())}
        if not self.exercises:
            raise GraderError(f"{self.root} has no exercises. Add one with `grader new NAME`.")
        return [item for name, item in self.exercises.items() if name in chosen or not chosen]


def find_course(folder: Path | None = None) -> Course:
    """The course named, else the one around the working directory, else the built-in one."""
    if folder is not None:
        return load_course(folder)
    here = Path.cwd()
    around = (place for place in (here, *here.parents) if (place / "course.toml").is_file())
    return load_course(next(around, BUILTIN))


def load_course(root: Path) -> Course:
    root = root.resolve()
    path = root / "course.toml"
    if not path.is_file():
        raise GraderError(f"{root} has no course.toml. Name a course, or run `grader init DIR`.")
    found = _read_settings(path, _CourseFile)
    present = sorted(file.parent.name for file in root.glob("exercises/*/exercise.toml"))
    listed = [name for assignment in found.assignments for name in assignment.exercises]
    for name in listed:
        if name not in present:
            raise GraderError(
                f"{path} lists {name!r}, but there is no exercises/{name}/exercise.toml. "
                "Restore that file, or take the name out."
            )
    for assignment in found.assignments:
        if not isinstance(assignment.due, datetime | date | str | None):
            raise GraderError(f"{path}: write `due` of {assignment.name} like 2027-03-01T23:59:00.")
    exercises = {
        name: Exercise(
            name,
            root,
            _read_settings(root / "exercises" / name / "exercise.toml", ExerciseSettings),
        )
        for name in dict.fromkeys([*listed, *present])
    }
    return Course(
        root,
        found.title,
        found.timezone,
        found.assignments,
        exercises,
        found.drop_lowest,
        found.slip_days,
        found.practice_examples,
    )


def read_source(path: Path) -> str:
    try:
        return decode_source(path.read_bytes())
    except FileNotFoundError:
        raise GraderError(f"{path} is missing. Restore it: the course needs it.") from None
    except (SyntaxError, UnicodeError) as error:
        raise GraderError(f"{path} cannot be read ({error}). Save it as UTF-8.") from error


def parse(path: Path) -> ast.Module:
    try:
        return ast.parse(read_source(path), str(path))
    except SyntaxError as error:
        raise GraderError(f"{path}, line {error.lineno}: {error.msg}. Fix that line.") from error


def _read_settings(path: Path, kind: type[Settings]) -> Settings:
    try:
        table = tomllib.loads(text := path.read_text(encoding="utf-8-sig"))
        if isinstance(table.get("format"), int) and table["format"] > FORMAT:
            raise GraderError(f"{path} is for a newer numgrade. Upgrade to read it.")
        return msgspec.convert(table, kind)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError, UnicodeError) as error:
        fix = "Fix that and run again."
        if isinstance(error, tomllib.TOMLDecodeError) and re.search(_NO_SECONDS, text):
            fix = "A time needs its seconds, as in 2027-03-01 17:00:00."
        raise GraderError(f"{path} is not valid: {error}. {fix}") from error


def _require_known(kind: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        close = difflib.get_close_matches(name, known, 1)
        fix = f"Did you mean {close[0]}?" if close else f"Choose from: {', '.join(known)}."
        raise GraderError(f"The course has no {kind} named {name!r}. {fix}")
