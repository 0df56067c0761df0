"""Fetching an assignment's submissions into a folder that `grader grade` reads."""

import hashlib
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import Protocol

import msgspec
import requests
from msgspec import Struct

from grader.classroom.sheets import csv_text
from grader.errors import GraderError
from grader.files import write_whole
from grader.platforms.common import pulled
from grader.platforms.common.http import LmsError, parsing_response
from grader.results.folder import PULLED_FROM
from grader.results.model import Identity
from grader.text import for_cell

# Sheets refuse later years as typing errors, but in an LMS they mean “no deadline”.
_FAR_FUTURE = datetime(2099, 1, 1, tzinfo=UTC)
_NEWER_ATTEMPT = "The LMS has a newer attempt, which could not be downloaded. Pull again."
MARKER_SCHEMA = 1
LARGEST_FILE_MB = 200


class RemoteStudent(Struct, frozen=True):
    id: str
    """The LMS's number for the student."""
    identity: Identity
    due: datetime | None = None
    """This student's own deadline in the LMS."""


class RemoteFile(Struct, frozen=True):
    id: int | str
    """Changes when the content does."""
    name: str
    url: str = ""
    size: int | None = None
    folder: str = ""
    """Where the student put it, such as `/src/`."""
    text: str | None = None
    """The content, for a typed entry or a link, which has nothing to download."""


class RemoteAttempt(Struct, frozen=True):
    submitted_at: datetime
    files: Sequence[RemoteFile]


class RemoteSubmission(Struct, frozen=True):
    students: Sequence[str]
    """The id of everyone whom it counts for. The first names its folder."""
    attempts: Sequence[RemoteAttempt]
    """The attempts, oldest first."""
    flags: Sequence[str] = ()
    """For staff: why a person should look at this."""


class Listing(Struct, frozen=True):
    students: Sequence[RemoteStudent]
    """Every student, including those who handed in nothing."""
    submissions: Sequence[RemoteSubmission]


class PullSource(Protocol):
    name: str
    """The name of the LMS, as users know it."""
    address: str

    def listing(self) -> Listing: ...

    def fetch(self, url: str) -> requests.Response:
        """A streamed response."""


class Marker(Struct):
    """Records which attempt a folder holds. A folder without a marker is never replaced."""

    schema: int
    assignment: str
    submitted_at: datetime
    attachments: list[int | str]
    earlier: list[datetime] | None = None
    """The time of each earlier attempt, whose files are in a folder of its position."""


class PullStatus(StrEnum):
    FETCHED = "fetched"
    UP_TO_DATE = "up to date"
    NOTHING = "not handed in"
    FAILED = "failed"


def pull(source: PullSource, out: Path, connections: int) -> Iterator[tuple[str, PullStatus, str]]:
    """Download the class into `out`, yielding each student's id, status and any remark."""
    for marker in _markers(source, out).values():
        if marker.assignment != source.address:
            raise GraderError(f"{out} holds work for {marker.assignment}. Choose another --out.")
    earlier = _earlier_index(out)
    listing = source.listing()
    write_whole(out / PULLED_FROM, source.address)
    pool = ThreadPoolExecutor(connections)
    try:
        ended = pool.map(lambda each: _refresh(source, each, out), listing.submissions)
        for submission, (status, remark) in zip(listing.submissions, ended, strict=True):
            for position, student in enumerate(submission.students):
                yield student, status, "" if position else remark
    finally:
        pool.shutdown(cancel_futures=True)
        _write_index(source, listing, earlier, out)
    with_work = {student for each in listing.submissions for student in each.students}
    yield from ((s.id, PullStatus.NOTHING, "") for s in listing.students if s.id not in with_work)


def _refresh(source: PullSource, submission: RemoteSubmission, out: Path) -> tuple[PullStatus, str]:
    folder, *of_teammates = (SubmissionFolder(source, out / name) for name in submission.students)
    latest = submission.attempts[-1]
    try:
        is_new = folder.refresh(submission)
    except LmsError as error:
        if not folder.path.exists():
            folder.write_placeholder(latest.submitted_at)
        return PullStatus.FAILED, str(error)
    # The group's work replaces what its members handed in before.
    for replaced in of_teammates:
        if replaced.marker():
            shutil.rmtree(replaced.path)
    if not is_new:
        return PullStatus.UP_TO_DATE, ""
    remarks = list(submission.flags)
    if all(file.text is not None for file in latest.files):
        remarks.append("handed in text or a link, but no file")
    return PullStatus.FETCHED, " ".join(remarks)


def _markers(source: PullSource, out: Path) -> dict[str, Marker]:
    folders = (SubmissionFolder(source, path) for path in sorted(out.glob("[!.]*/")))
    return {each.path.name: marker for each in folders if (marker := each.marker())}


def _earlier_index(out: Path) -> pulled.Index:
    path = out / pulled.INDEX
    index = pulled.decode_index(path.read_bytes()) if path.is_file() else pulled.Index()
    for sheet in (out / "roster.csv", out / "extensions.csv"):
        if sheet.is_file() and _digest(sheet.read_bytes()) != index.sheets.get(sheet.name):
            raise GraderError(
                f"{sheet} is not as `grader pull` wrote it, and would be lost. "
                "Move it to the course's folder, or the one that you give as --policy."
            )
    return index


def _write_index(source: PullSource, listing: Listing, earlier: pulled.Index, out: Path) -> None:
    """Write the index and sheets. Times come from the folders, so that they match the files."""
    identities = {student.id: student.identity for student in listing.students}
    submissions = {each.students[0]: each for each in listing.submissions}
    index = pulled.Index()
    times: dict[str, datetime] = {}
    for name, marker in _markers(source, out).items():
        at = marker.submitted_at
        if submission := submissions.get(name):
            students = [identities[student] for student in submission.students]
            flags = list(submission.flags)
            if at != submission.attempts[-1].submitted_at:
                flags.append(_NEWER_ATTEMPT)
            times |= dict.fromkeys(submission.students, at)
        else:
            students = earlier.folders[name].students if name in earlier.folders else []
            flags = [f"{source.name} no longer lists this work. Delete its folder if it is void."]
            times.setdefault(name, at)
        index.folders[name] = pulled.Pulled(
            students=students, submitted_at=at, earlier=marker.earlier or [], flags=flags
        )
    dues = (
        [each.id, min(each.due, _FAR_FUTURE).isoformat()] for each in listing.students if each.due
    )
    sheets = {
        "roster.csv": _roster(listing),
        "extensions.csv": [["student", "due"], *dues],
        "submitted.csv": [
            ["student", "submitted_at"],
            *([s, t.isoformat()] for s, t in times.items()),
        ],
    }
    for name, rows in sheets.items():
        content = csv_text(rows).encode("utf-8", "replace")
        write_whole(out / name, content)
        index.sheets[name] = _digest(content)
    write_whole(out / pulled.INDEX, msgspec.json.encode(index))


def _roster(listing: Listing) -> list[list[str]]:
    kinds = sorted({kind for student in listing.students for kind in student.identity.ids})
    rows = [["id", "name", "email", *kinds]]
    for student in listing.students:
        who = student.identity
        cells = [student.id, who.name, who.email, *map(who.ids.get, kinds)]
        rows.append([for_cell(cell or "") for cell in cells])
    return rows


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


class SubmissionFolder:
    """A folder that is kept equal to a submission in the LMS."""

    def __init__(self, source: PullSource, path: Path) -> None:
        self._source, self.path = source, path
        self._marker_name = f".{source.name.lower()}.json"

    def marker(self) -> Marker | None:
        path = self.path / self._marker_name
        if not path.is_file():
            return None
        try:
            marker = msgspec.json.decode(path.read_bytes(), type=Marker)
        except msgspec.DecodeError as error:
            raise GraderError(f"{path} is damaged ({error}). Delete its folder.") from error
        if marker.schema > MARKER_SCHEMA:
            raise GraderError(f"{path} was written by a newer numgrade. Upgrade to read it.")
        return marker

    def refresh(self, submission: RemoteSubmission) -> bool:
        """Download the submission if it is new, and return whether it was.

        The old files stay until all the new ones have arrived.
        """
        latest = submission.attempts[-1]
        ids = [file.id for file in latest.files]
        wanted = Marker(MARKER_SCHEMA, self._source.address, latest.submitted_at, ids)
        if held := self.marker():
            is_same = (held.submitted_at, held.attachments) == (latest.submitted_at, ids)
            if is_same and held.earlier is not None:
                return False
        elif self.path.exists():
            raise LmsError(f"{self.path} was not made by `grader pull`. Move it away.")
        partial, old = (
            self.path.with_name(f".{self.path.name}.{end}") for end in ("partial", "old")
        )
        for leftover in (partial, old):
            shutil.rmtree(leftover, ignore_errors=True)
        try:
            partial.mkdir()
            self._download_all(latest.files, partial)
            wanted.earlier = self._download_earlier(
                submission.attempts[:-1], partial / pulled.EARLIER
            )
            if not latest.files:  # Leave a file, as the LMS's download does, so staff decide.
                write_whole(partial / "text.html", f"See the entry in {self._source.name}.")
            write_whole(partial / self._marker_name, msgspec.json.encode(wanted))
            if held:
                self.path.rename(old)
            partial.rename(self.path)
            shutil.rmtree(old, ignore_errors=True)
        finally:
            shutil.rmtree(partial, ignore_errors=True)
        return True

    def write_placeholder(self, submitted_at: datetime) -> None:
        """Write an unreadable archive, so that the student is left ungraded, not given zero."""
        write_whole(self.path / "could-not-be-downloaded.zip", b"")
        marker = Marker(MARKER_SCHEMA, self._source.address, submitted_at, [0])
        write_whole(self.path / self._marker_name, msgspec.json.encode(marker))

    def _download_earlier(self, attempts: Sequence[RemoteAttempt], folder: Path) -> list[datetime]:
        """Download earlier attempts, which hold the code if the latest is only a report."""
        times: list[datetime] = []
        for attempt in attempts:
            place = folder / str(len(times))
            try:
                self._download_all(attempt.files, place)
                times.append(attempt.submitted_at)
            except LmsError as error:
                if error.transient:
                    raise
                # A file that is too large or gone is often why there is a later attempt.
                shutil.rmtree(place, ignore_errors=True)
        return times

    def _download_all(self, files: Iterable[RemoteFile], folder: Path) -> None:
        for position, file in enumerate(files):
            parts = [_harmless(part) for part in (*file.folder.split("/"), file.name) if part]
            path = folder.joinpath(*parts or ["file"])
            if path.exists() or any(parent.is_file() for parent in path.parents):
                path = folder / f"copy-{position}" / path.name
            if file.text is None:
                self._download(file, path)
            else:
                write_whole(path, file.text)

    def _download(self, file: RemoteFile, path: Path) -> None:
        source = self._source
        too_large = LmsError(f"{path.name} is over {LARGEST_FILE_MB} MB. Ask for the code alone.")
        if (file.size or 0) > LARGEST_FILE_MB << 20:
            raise too_large
        if not file.url:
            raise LmsError(f"{source.name} gives no address for {path.name}. Pull again later.")
        path.parent.mkdir(parents=True, exist_ok=True)
        with parsing_response(), source.fetch(file.url) as answer, path.open("wb") as copy:
            for chunk in answer.iter_content(1 << 16):
                copy.write(chunk)
                if copy.tell() > LARGEST_FILE_MB << 20:
                    raise too_large
            if file.size not in (None, copy.tell()):
                raise LmsError(
                    f"Got {copy.tell()} bytes for {path.name}, not {file.size}. Pull again.",
                    transient=True,
                )


def _harmless(name: str) -> str:
    """Turn a name that the student chose into one that is safe on any file system."""
    name = re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", name)
    return name.encode("utf-8", "replace")[-200:].decode("utf-8", "ignore").strip(". ") or "file"
