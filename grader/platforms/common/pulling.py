"""Fetching an assignment's submissions into a folder that `grader grade` reads."""

import csv
import io
import re
import shutil
from collections.abc import Iterator
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Protocol

import msgspec
import requests

from grader.errors import GraderError
from grader.files import write_whole
from grader.platforms.common.http import LmsError, parsing_response
from grader.results.folder import PULLED_FROM

SCHEMA = 1
LARGEST_FILE_MB = 200


class RemoteFile(msgspec.Struct, frozen=True):
    id: int | str
    """Changes when the content does, and is safe as a file name."""
    name: str
    url: str
    size: int | None = None


class RemoteSubmission(msgspec.Struct, frozen=True):
    student: str
    """The LMS's number for the student, which names the folder."""
    submitted_at: datetime | None
    """None if nothing is handed in."""
    files: list[RemoteFile]


class PullSource(Protocol):
    name: str
    """The LMS's, as users know it."""
    address: str

    def submissions(self) -> list[RemoteSubmission]: ...

    def fetch(self, url: str) -> requests.Response:
        """A streamed response."""


class PullStatus(StrEnum):
    FETCHED = "fetched"
    UP_TO_DATE = "up to date"
    NOTHING = "not handed in"
    FAILED = "failed"


class _Marker(msgspec.Struct):
    """Which attempt a folder holds. A folder without one is not ours to replace."""

    schema: int
    assignment: str
    submitted_at: datetime
    attachments: list[int | str]


def pull(source: PullSource, out: Path) -> Iterator[tuple[str, PullStatus, str]]:
    """Each student's id and status, and anything to say about it."""
    for marker in _markers(source, out).values():
        if marker.assignment != source.address:
            raise GraderError(f"{out} holds work for {marker.assignment}. Choose another --out.")
    submissions = source.submissions()
    write_whole(out / PULLED_FROM, source.address)
    try:
        for submission in submissions:
            student = submission.student
            try:
                yield student, *_refresh(source, submission, out / student)
            except LmsError as error:
                _write_placeholder(submission, source, out / student)
                yield student, PullStatus.FAILED, str(error)
    finally:
        _write_times(source, out)


def _write_placeholder(submission: RemoteSubmission, source: PullSource, folder: Path) -> None:
    """An archive that cannot be read is not graded; an absent student would get a zero."""
    if submission.submitted_at and not folder.exists():
        write_whole(folder / "could-not-be-downloaded.zip", b"")
        marker = _Marker(SCHEMA, source.address, submission.submitted_at, [0])
        write_whole(folder / _marker_name(source), msgspec.json.encode(marker))


def _refresh(
    source: PullSource, submission: RemoteSubmission, folder: Path
) -> tuple[PullStatus, str]:
    if submission.submitted_at is None:
        return PullStatus.NOTHING, ""
    files = submission.files
    wanted = _Marker(SCHEMA, source.address, submission.submitted_at, [f.id for f in files])
    if folder.exists():
        if not (folder / _marker_name(source)).exists():
            return PullStatus.FAILED, f"{folder} was not made by `grader pull`. Move it away."
        if _read_marker(folder / _marker_name(source)) == wanted:
            return PullStatus.UP_TO_DATE, ""
    # The earlier attempt stays until all of the new one is here.
    partial, earlier = (folder.with_name(f".{folder.name}.{end}") for end in ("partial", "old"))
    for leftover in (partial, earlier):
        shutil.rmtree(leftover, ignore_errors=True)
    try:
        partial.mkdir()
        for file in files:
            path = partial / _file_name(file)
            _download(source, file, partial / str(file.id) / path.name if path.exists() else path)
        if not files:  # As in an LMS's own download, so that `grade` leaves it to a person.
            write_whole(partial / "text.html", f"See the entry in {source.name}.")
        write_whole(partial / _marker_name(source), msgspec.json.encode(wanted))
        if folder.exists():
            folder.rename(earlier)
        partial.rename(folder)
        shutil.rmtree(earlier, ignore_errors=True)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    return PullStatus.FETCHED, "" if files else "handed in text or a link, but no file"


def _file_name(file: RemoteFile) -> str:
    """The student chose it, so it must be one harmless name that fits any file system."""
    name = re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", file.name)
    name = name.encode("utf-8", "replace")[-200:].decode("utf-8", "ignore").strip(". ")
    return name if name and not name.isdecimal() else f"file_{file.id}"


def _download(source: PullSource, file: RemoteFile, path: Path) -> None:
    too_large = LmsError(f"{path.name} is over {LARGEST_FILE_MB} MB. Ask for the code alone.")
    if (file.size or 0) > LARGEST_FILE_MB << 20:
        raise too_large
    if not file.url:
        raise LmsError(f"{source.name} gives no address for {path.name}. Pull again later.")
    path.parent.mkdir(exist_ok=True)
    with parsing_response(), source.fetch(file.url) as answer, path.open("wb") as copy:
        for chunk in answer.iter_content(1 << 16):
            copy.write(chunk)
            if copy.tell() > LARGEST_FILE_MB << 20:
                raise too_large
        if file.size not in (None, copy.tell()):
            raise LmsError(f"Got {copy.tell()} bytes for {path.name}, not {file.size}. Pull again.")


def _marker_name(source: PullSource) -> str:
    return f".{source.name.lower()}.json"


def _markers(source: PullSource, out: Path) -> dict[str, _Marker]:
    return {
        path.parent.name: _read_marker(path)
        for path in sorted(out.glob(f"[0-9]*/{_marker_name(source)}"))
    }


def _read_marker(path: Path) -> _Marker:
    try:
        marker = msgspec.json.decode(path.read_bytes(), type=_Marker)
    except msgspec.DecodeError as error:
        raise GraderError(f"{path} is damaged ({error}). Delete its folder.") from error
    if marker.schema > SCHEMA:
        raise GraderError(f"{path} was written by a newer numgrade. Upgrade to read it.")
    return marker


def _write_times(source: PullSource, out: Path) -> None:
    """From the folders, not from the LMS: each time belongs to the attempt that will be graded."""
    sheet = io.StringIO()
    writer = csv.writer(sheet, lineterminator="\n")
    writer.writerow(["student", "submitted_at"])
    writer.writerows(
        (name, one.submitted_at.isoformat()) for name, one in _markers(source, out).items()
    )
    write_whole(out / "submitted.csv", sheet.getvalue())
