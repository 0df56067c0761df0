"""The layout of the folder that `grader grade` writes."""

import contextlib
import os
import time
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from grader.errors import GraderError
from grader.files import make_private_folder, write_whole
from grader.results import storage
from grader.results.model import SCHEMA, Identity, Result

Stored = TypeVar("Stored")
RECORD_SCHEMA = 2
"""Schema 1 had no stored files, and knew a sheet's time of submission only in result.json."""
PULLED_FROM = ".pulled-from"
"""In a class folder: the address of the LMS assignment that it was fetched from."""
CLASS_SHEETS = ("submitted.csv", "extensions.csv", "roster.csv")
"""What an LMS says about a class, in the class folder. `staff/` has a copy."""
_SECONDS_FOR_SERVER, _SECONDS_TO_NOTICE = 30, 1.5
# A stored file keeps its ending only where opening it runs nothing.
_HARMLESS_ENDINGS = frozenset({".pdf", ".png", ".jpg", ".jpeg", ".gif", ".txt", ".md", ".ipynb"})


class Damaged(GraderError):
    """A stored file that cannot be read."""


class _RecordBase(msgspec.Struct, kw_only=True):
    schema: int = RECORD_SCHEMA
    members: tuple[Identity, ...] = ()
    late: bool = False
    due: datetime | None = None
    """The student's own deadline in the LMS."""
    listed_at: datetime | None = None
    listed_due: datetime | None = None
    """The time and extension from the download's sheets, in case a later download lacks them."""
    absent: bool = False
    """True if the record is for a student on the roster who handed in nothing."""
    origin: str = ""
    """In a server's folder: which result of which attempt this was made from."""


class _ResultHead(msgspec.Struct):
    identity: Identity = Identity()
    submitted_at: datetime | None = None
    flags: tuple[str, ...] = ()
    lms_attempt: str = ""
    timestamps: dict[str, str] = {}


class RecordHead(_RecordBase, kw_only=True):
    """The part of a record that says whose it is, which is quicker to read than the whole."""

    automatic: _ResultHead


class Record(_RecordBase, kw_only=True):
    """All that is kept about one submission between runs."""

    automatic: Result
    """The result before policy, with hidden details, for every exercise ever graded here."""
    hidden_published: bool = False
    fingerprints: dict[str, str] = {}
    """By exercise, the digests that its result depends on, as `POINTS/REST:WORK`."""
    override_basis: dict[str, float | str | None] = {}
    """The automatic score under each override, or the answer under each mark, when first seen."""
    scores: dict[str, float | None] = {}
    """The final score last written for each student whom this submission counts for."""
    written: str = ""
    """A digest of those students' files, and of what they were made from."""
    files: dict[str, str] = {}
    """By the path that it was handed in under: each file's name in `staff/files/`."""
    files_not_kept: dict[str, str] = {}
    """By path: why a file is not stored, such as "is a link"."""
    rivals: dict[str, list[str]] = {}
    """By exercise: the paths of all files that could be the answer, if staff have a choice."""
    choices: dict[str, str] = {}
    """By exercise: the file that was graded because staff chose it."""
    lone_script: bool = False
    """The submission is one Python file under the student's name."""
    upload_notes: tuple[str, ...] = ()
    """For the student, such as which attempt counts."""
    compressed_exercises: bytes = b""
    """Only on disk, in place of `automatic.exercises`: see `grader.results.storage`."""


class Contents(msgspec.Struct, kw_only=True):
    """What earlier runs graded into a folder, and with what."""

    schema: int = SCHEMA
    exercises: list[str] = []
    course: str | None = None
    """The course's folder; None for the built-in course."""
    policy: str | None = None
    """The folder that `--policy` last named."""
    pulled_from: str | None = None
    notes: list[str] = []
    """For staff, about the last download."""
    stand_in_data: bool = False
    confinement: str = "required"
    published: list[str] = []
    """The assignments whose `feedback` setting no longer holds anything back."""
    not_selected: list[str] = []
    """Students who handed in, and whom `--student` left without a result. They are not absent."""
    is_served: bool = False
    """`grader serve` writes this folder, and decides itself what students see of it."""


class _Version(msgspec.Struct):
    schema: int


@dataclass(frozen=True)
class ResultsFolder:
    root: Path

    @cached_property
    def staff(self) -> Path:
        return self.root / "staff"

    @property
    def unfinished(self) -> Path:
        """Exists while some results may be newer than others."""
        return self.staff / "unfinished"

    @property
    def unapplied(self) -> Path:
        """Exists while staff have saved a decision that the results do not show yet."""
        return self.staff / "unapplied"

    @property
    def behind(self) -> Path:
        """Exists while a server has something to add. Its time is that of the oldest such thing."""
        return self.staff / "behind"

    @property
    def awaited(self) -> Path:
        """Exists while a command waits for the server, which then makes no pause."""
        return self.staff / "awaited"

    @property
    def history(self) -> Path:
        return self.staff / "history.jsonl"

    def create(self) -> None:
        """Create the folder, private to its owner. An existing root keeps its mode."""
        self.root.mkdir(0o700, parents=True, exist_ok=True)
        make_private_folder(self.staff)
        if (students := self.root / "students").is_dir():
            make_private_folder(students)

    def student_files(self, student: str) -> tuple[Path, Path, Path]:
        return self.result_path(student), self.report_path(student), self.staff_report_path(student)

    def result_path(self, student: str) -> Path:
        return self.root / f"students/{student}/result.json"

    def report_path(self, student: str) -> Path:
        return self.root / f"students/{student}/report.html"

    def staff_report_path(self, student: str) -> Path:
        return self.staff / f"reports/{student}.html"

    def record_path(self, submission: str) -> Path:
        return self.staff / f"records/{submission}.json"

    def record(self, submission: str) -> Record | None:
        path = self.record_path(submission)
        if not path.exists():
            return None
        record = _read(path, Record)
        if record.compressed_exercises:
            with _reading(path):
                exercises = storage.expand(record.compressed_exercises, self._pictures)
            record.automatic = replace(record.automatic, exercises=exercises)
            record.compressed_exercises = b""
        return record

    def record_head(self, submission: str) -> RecordHead:
        return _read(self.record_path(submission), RecordHead)

    def save_record(self, submission: str, record: Record) -> None:
        exercises = storage.compress(record.automatic.exercises, self._pictures)
        automatic = replace(record.automatic, exercises=[])
        on_disk = replace(record, automatic=automatic, compressed_exercises=exercises)
        write_whole(self.record_path(submission), msgspec.json.encode(on_disk), private=True)

    def stored_files(self, record: Record) -> dict[str, Path]:
        """The stored copy of each file, by the path that it was handed in under."""
        return {path: self.stored(name) for path, name in record.files.items()}

    def stored(self, name: str) -> Path:
        return self.staff / f"files/{name}"

    def store(self, path: str, content: bytes) -> str:
        """Store a student's file, with one copy for equal content, and return its stored name."""
        return storage.store(self.staff / "files", content, stored_ending(path))

    @cached_property
    def _pictures(self) -> Path:
        return self.staff / "pictures"

    def recorded(self) -> list[str]:
        return sorted(path.stem for path in self.staff.glob("records/*.json"))

    def contents(self) -> Contents:
        path = self.staff / "contents.json"
        try:
            return _read(path, Contents) if path.is_file() else Contents()
        except Damaged as error:
            raise Damaged(
                f"{path} is damaged. Delete it, and grade again with the same --course, "
                "--assignment and --policy as before."
            ) from error

    def save_contents(self, contents: Contents) -> None:
        write_whole(self.staff / "contents.json", msgspec.json.encode(contents), private=True)

    def require_finished(self) -> None:
        if self.unfinished.exists():
            raise GraderError(
                f"Grading into {self.root} has not finished, so some results may be missing or "
                "stale. Run `grader grade` on the submissions to its end first."
            )

    def wait_for_server(self) -> None:
        """Wait until the folder has all that its server had taken by now."""
        if (contents := self.contents()).is_served:
            # It takes a moment to notice an edit to a sheet.
            sheets = Path(contents.policy or contents.course or self.root)
            with contextlib.suppress(OSError):
                paths = (sheets, *sheets.glob("*.*"), *sheets.glob("*/*.csv"))
                age = time.time() - max(path.stat().st_mtime for path in paths)
                time.sleep(_SECONDS_TO_NOTICE - age if 0 <= age < _SECONDS_TO_NOTICE else 0)
        asked = time.time()
        with contextlib.suppress(FileNotFoundError):
            while self.behind.stat().st_mtime <= asked:
                if time.time() > asked + _SECONDS_FOR_SERVER:
                    raise GraderError(
                        f"Some attempts or changes are not yet in {self.root}. Start `grader "
                        "serve` if it is stopped, see its staff page, and run this again."
                    )
                with contextlib.suppress(OSError):
                    self.awaited.touch()
                time.sleep(0.05)
        with contextlib.suppress(OSError):
            self.awaited.unlink()

    def course_folder(self) -> Path | None:
        """The course that graded these results or, if that has moved, the one that holds them.
        None for the built-in course."""
        if not (recorded := self.contents().course):
            return None
        places = (Path(recorded), *self.root.resolve().parents)
        return next((one for one in places if (one / "course.toml").is_file()), places[0])

    def final_result(self, student: str) -> Result:
        return _read(self.result_path(student), Result)

    def final_results(self) -> Iterator[Result]:
        """Each student's result as that student may see it, in order of id."""
        self.wait_for_server()
        self.require_finished()
        if self.unapplied.exists():
            raise GraderError(
                f"Marks or other changes are not yet in all the results in {self.root}. "
                "Run `grader review` or `grader grade` once."
            )
        paths = sorted(self.root.glob("students/*/result.json"))
        if not paths:
            raise GraderError(
                f"{self.root} holds no results. Name the folder given to `grader grade --out`."
            )
        return (_read(path, Result) for path in paths)


def stored_ending(path: str) -> str:
    ending = os.path.splitext(path)[1].lower()
    return ending if ending in _HARMLESS_ENDINGS else ""


def _read(path: Path, kind: type[Stored]) -> Stored:
    data = path.read_bytes()
    newest = RECORD_SCHEMA if issubclass(kind, _RecordBase) else SCHEMA
    with _reading(path):
        if msgspec.json.decode(data, type=_Version).schema > newest:
            raise GraderError(f"{path} was written by a newer numgrade. Upgrade to read it.")
        return msgspec.json.decode(data, type=kind)


@contextlib.contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (msgspec.DecodeError, UnicodeError, zlib.error, FileNotFoundError) as error:
        raise Damaged(f"{path} is damaged ({error}). Run `grader grade` to mend it.") from error
