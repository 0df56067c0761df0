"""The layout of the folder that `grader grade` writes."""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import msgspec

from grader.errors import GraderError
from grader.files import write_whole
from grader.results.model import SCHEMA, Identity, Result

Stored = TypeVar("Stored")
PULLED_FROM = ".pulled-from"
"""In a class folder: the address of the LMS assignment that it was fetched from."""
# A stored file keeps its ending only where opening it runs nothing.
_HARMLESS_ENDINGS = frozenset({".pdf", ".png", ".jpg", ".jpeg", ".gif", ".txt", ".md", ".ipynb"})


class Damaged(GraderError):
    """A stored file that cannot be read."""


class Record(msgspec.Struct, kw_only=True):
    """All that is kept about one submission between runs."""

    schema: int = SCHEMA
    automatic: Result
    """Before policy, with hidden details, for every exercise that was ever graded here."""
    members: tuple[Identity, ...] = ()
    late: bool = False
    absent: bool = False
    """It stands for a student on the roster who handed in nothing."""
    hidden_published: bool = False
    fingerprints: dict[str, str] = {}
    """By exercise: a digest of everything that its result depends on."""
    override_basis: dict[str, float | None] = {}
    """The automatic score that lay under each override when it was first applied."""
    scores: dict[str, float | None] = {}
    """The final score last written for each student whom this submission counts for."""
    written: str = ""
    """A digest of what those students' files were last made from."""
    files: dict[str, str] = {}
    """By the path that it was handed in under: each file's name in `staff/files/`."""
    files_not_kept: dict[str, str] = {}
    """By path: why a file is not stored, such as "is a link"."""
    rivals: dict[str, list[str]] = {}
    """By exercise: the paths of all files that could be the answer, if staff have a choice."""


class Contents(msgspec.Struct, kw_only=True):
    """What earlier runs graded into a folder, and with what."""

    schema: int = SCHEMA
    exercises: list[str] = []
    course: str | None = None
    """The course's folder; None for the built-in course."""
    policy: str | None = None
    """The folder that `--policy` last named."""
    pulled_from: str | None = None


class _Version(msgspec.Struct):
    schema: int


@dataclass(frozen=True)
class ResultsFolder:
    root: Path

    @property
    def staff(self) -> Path:
        return self.root / "staff"

    @property
    def unfinished(self) -> Path:
        """Exists while some results may be newer than others."""
        return self.staff / "unfinished"

    def result_path(self, student: str) -> Path:
        return self.root / "students" / student / "result.json"

    def report_path(self, student: str) -> Path:
        return self.root / "students" / student / "report.html"

    def staff_report_path(self, student: str) -> Path:
        return self.staff / "reports" / f"{student}.html"

    def record_path(self, submission: str) -> Path:
        return self.staff / "records" / f"{submission}.json"

    def record(self, submission: str) -> Record | None:
        path = self.record_path(submission)
        return _read(path, Record) if path.exists() else None

    def handed_in(self, submission: str) -> dict[str, Path]:
        """The stored copy of each file, by the path that it was handed in under."""
        record = self.record(submission)
        return {path: self.stored(name) for path, name in record.files.items()} if record else {}

    def stored(self, name: str) -> Path:
        return self.staff / "files" / name

    def store(self, path: str, content: bytes) -> str:
        """Keep a student's file, once for all who hand in the same. Returns its stored name."""
        ending = os.path.splitext(path)[1].lower()
        name = hashlib.sha256(content).hexdigest()[:32] + ending * (ending in _HARMLESS_ENDINGS)
        target = self.stored(name)
        if not target.is_file() or target.stat().st_size != len(content):
            # Several jobs may store the same content at once, so each writes a file of its own.
            own = target.with_name(f".{name}.{os.getpid()}")
            write_whole(own, content)
            os.replace(own, target)
        return name

    def recorded(self) -> list[str]:
        return sorted(path.stem for path in self.staff.glob("records/*.json"))

    def contents(self) -> Contents:
        path = self.staff / "contents.json"
        return _read(path, Contents) if path.is_file() else Contents()

    def save_contents(self, contents: Contents) -> None:
        write_whole(self.staff / "contents.json", msgspec.json.encode(contents))

    def final_results(self) -> Iterator[Result]:
        """Each student's result as that student may see it, in order of id."""
        if self.unfinished.exists():
            raise GraderError(
                f"Grading into {self.root} has not finished, so some results may be missing or "
                "stale. Run `grader grade` to its end first."
            )
        paths = sorted(self.root.glob("students/*/result.json"))
        if not paths:
            raise GraderError(
                f"{self.root} holds no results. Name the folder given to `grader grade --out`."
            )
        return (_read(path, Result) for path in paths)


def _read(path: Path, kind: type[Stored]) -> Stored:
    data = path.read_bytes()
    try:
        if msgspec.json.decode(data, type=_Version).schema > SCHEMA:
            raise GraderError(f"{path} was written by a newer numgrade. Upgrade to read it.")
        return msgspec.json.decode(data, type=kind)
    except msgspec.DecodeError as error:
        raise Damaged(f"{path} is damaged ({error}). Delete it and grade again.") from error
