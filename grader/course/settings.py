"""What `course.toml` and `exercise.toml` may say."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from grader.errors import GraderError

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
    """Its share of its category, or else of the term's total."""
    opens: Any = None
    closes: Any = None
    """No work is taken outside these times, which are written like `due`."""
    attempts_per_day: Annotated[int, Meta(ge=1)] | None = None
    counts: Literal["last", "best"] = "last"
    feedback: Literal["public", "scores"] | None = None
    """What students see until staff publish. If unset, `serve` takes "public" and `grade` all."""
    regrade_days: Annotated[float, Meta(ge=0, le=3660)] = 7
    """On a server: for how long after publishing a student may question a score."""
    category: str | None = None


class Category(Struct, frozen=True, forbid_unknown_fields=True):
    """Assignments that have one subtotal in the gradebook."""

    name: Annotated[str, Meta(min_length=1)]
    weight: Annotated[float, Meta(ge=0, le=1e9)]
    """Its share of the term's total."""
    drop_lowest: Annotated[int, Meta(ge=0)] = 0


class DatasetSettings(Struct, frozen=True, forbid_unknown_fields=True):
    source: str
    """A URL, or a path relative to the course."""
    checksum: Annotated[str, Meta(pattern="^(sha256:)?[0-9a-fA-F]{64}$")]
    loader: str
    """`file.py:function` or `package.module:function`. It is given the fetched file's path."""


class CourseSettings(Struct, frozen=True, forbid_unknown_fields=True):
    title: str
    format: int = FORMAT
    timezone: str | None = None
    assignments: tuple[Assignment, ...] = ()
    drop_lowest: Annotated[int, Meta(ge=0)] = 0
    slip_days: Annotated[int, Meta(ge=0)] = 0
    practice_examples: bool = False
    datasets: dict[Annotated[str, Meta(pattern=r"^[A-Za-z]\w*$")], DatasetSettings] = {}
    categories: tuple[Category, ...] = ()


class ManualItem(Struct, frozen=True, forbid_unknown_fields=True):
    """Something that a person marks, on top of the checks."""

    name: str
    points: Annotated[float, Meta(ge=0)]
    title: str = ""
    answer: str = ""
    """A file, a notebook's cell, or a task's code."""
    scheme: str = ""
    """For markers, in Markdown. It is left out of the handout."""
    bonus: bool = False
    """Extra credit: its points are not part of the maximum."""


class TaskRules(Struct, frozen=True, forbid_unknown_fields=True):
    """How one task must be written."""

    forbid: tuple[str, ...] = ()
    loops: bool = True
    must_call: tuple[str, ...] = ()
    stands_alone: bool = False
    """If true, earlier tasks are never replaced in its reruns, since it merely repeats them."""


class ImportSettings(Struct, frozen=True, forbid_unknown_fields=True):
    left_out: tuple[str, ...] = ()
    """Tests that the notebook's own solution did not pass."""


class ExerciseSettings(Struct, frozen=True, forbid_unknown_fields=True):
    title: str
    packages: tuple[str, ...] = ("numpy",)
    """What students may import beside the standard library."""
    optional_packages: tuple[str, ...] = ()
    """More that they may import, if it is installed. Workers do not load these ahead."""
    seconds: Annotated[float, Meta(gt=0)] = 3
    """The minimum CPU time that any check allows, however quick the reference is."""
    check_seconds: Annotated[float, Meta(gt=0)] | None = None
    """The time limit on a check's own code, not counting the code that it calls."""
    memory_mb: Annotated[int, Meta(ge=64)] = 2048
    files: tuple[str, ...] = ()
    """Data and provided modules, relative to the exercise's folder."""
    answers: tuple[str, ...] = ()
    """Further files and packages that students hand in. The course's copies are solutions."""
    carried_over: tuple[str, ...] = ()
    """Earlier exercises' answers that are its own too, each as `EXERCISE/PATH`, oldest first."""
    tests: tuple[str, ...] | None = None
    hidden_tests: tuple[str, ...] | None = None
    """Files and folders of tests. By default, all that pytest would take from each folder."""
    left_out: tuple[str, ...] = ()
    """The ids of ordinary tests that count for nothing, such as those that the solution fails."""
    may_change_arguments: bool = False
    forbid: tuple[str, ...] = ()
    points: Annotated[float, Meta(ge=0)] | None = None
    """The total that the checks are scaled to."""
    tasks: dict[str, TaskRules] = {}
    manual: tuple[ManualItem, ...] = ()
    also_named: tuple[str, ...] = ()
    """Other names, without a suffix, that a student's file may have."""
    imported: ImportSettings | None = None
    """Present if the exercise is derived from an nbgrader or Otter notebook."""


def read_settings(path: Path, kind: type[Settings]) -> Settings:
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
