"""Fetching a Canvas assignment's submissions into a folder that `grader grade` reads."""

import csv
import io
import re
import shutil
from collections.abc import Iterator
from datetime import datetime
from enum import StrEnum
from pathlib import Path

import msgspec

from grader.errors import GraderError
from grader.files import write_whole
from grader.lms.canvas import Attachment, CanvasAssignment, Submission
from grader.lms.http import LmsError, understood
from grader.results.folder import PULLED_FROM

SCHEMA = 1
MARKER = ".canvas.json"
LARGEST_FILE_MB = 200


class Outcome(StrEnum):
    FETCHED = "fetched"
    UP_TO_DATE = "up to date"
    NOTHING = "not handed in"
    FAILED = "failed"


class _Marker(msgspec.Struct):
    """Which attempt a folder holds. A folder without one is not ours to replace."""

    schema: int
    assignment: str
    submitted_at: datetime
    attachments: list[int]


def pull(assignment: CanvasAssignment, out: Path) -> Iterator[tuple[str, Outcome, str]]:
    """Each student's id and outcome, and anything to say about it."""
    for marker in _markers(out).values():
        if marker.assignment != assignment.address:
            raise GraderError(f"{out} holds work for {marker.assignment}. Choose another --out.")
    submissions = assignment.submissions()
    write_whole(out / PULLED_FROM, assignment.address)
    try:
        for submission in submissions:
            student = str(submission.user_id)
            try:
                yield student, *_refresh(assignment, submission, out / student)
            except LmsError as error:
                _stand_in_for(submission, assignment, out / student)
                yield student, Outcome.FAILED, str(error)
    finally:
        _write_times(out)


def _stand_in_for(submission: Submission, assignment: CanvasAssignment, folder: Path) -> None:
    """An archive that cannot be read is not graded; an absent student would get a zero."""
    if submission.submitted_at and not folder.exists():
        write_whole(folder / "could-not-be-downloaded.zip", b"")
        marker = _Marker(SCHEMA, assignment.address, submission.submitted_at, [0])
        write_whole(folder / MARKER, msgspec.json.encode(marker))


def _refresh(
    assignment: CanvasAssignment, submission: Submission, folder: Path
) -> tuple[Outcome, str]:
    if submission.submitted_at is None:
        return Outcome.NOTHING, ""
    files = submission.attachments
    wanted = _Marker(SCHEMA, assignment.address, submission.submitted_at, [f.id for f in files])
    if folder.exists():
        if not (folder / MARKER).exists():
            return Outcome.FAILED, f"{folder} was not made by `grader pull`. Move it away."
        if _read_marker(folder / MARKER) == wanted:
            return Outcome.UP_TO_DATE, ""
    # The earlier attempt stays until all of the new one is here.
    partial, earlier = (folder.with_name(f".{folder.name}.{end}") for end in ("partial", "old"))
    for leftover in (partial, earlier):
        shutil.rmtree(leftover, ignore_errors=True)
    try:
        partial.mkdir()
        for file in files:
            path = partial / _file_name(file)
            _download(
                assignment, file, partial / str(file.id) / path.name if path.exists() else path
            )
        if not files:  # As in Canvas's own download, so that `grade` leaves it to a person.
            write_whole(partial / "text.html", "See the entry in Canvas.")
        write_whole(partial / MARKER, msgspec.json.encode(wanted))
        if folder.exists():
            folder.rename(earlier)
        partial.rename(folder)
        shutil.rmtree(earlier, ignore_errors=True)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    return Outcome.FETCHED, "" if files else "handed in text or a link, but no file"


def _file_name(file: Attachment) -> str:
    """The student chose it, so it must be one harmless name that fits any file system."""
    name = re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", file.display_name or file.filename)
    name = name.encode("utf-8", "replace")[-200:].decode("utf-8", "ignore").strip(". ")
    return name if name and not name.isdecimal() else f"file_{file.id}"


def _download(assignment: CanvasAssignment, file: Attachment, path: Path) -> None:
    too_large = LmsError(f"{path.name} is over {LARGEST_FILE_MB} MB. Ask for the code alone.")
    if (file.size or 0) > LARGEST_FILE_MB << 20:
        raise too_large
    if not file.url:
        raise LmsError(f"Canvas gives no address for {path.name}. Pull again later.")
    path.parent.mkdir(exist_ok=True)
    with understood(), assignment.fetch(file.url, stream=True) as answer, path.open("wb") as copy:
        for chunk in answer.iter_content(1 << 16):
            copy.write(chunk)
            if copy.tell() > LARGEST_FILE_MB << 20:
                raise too_large
        if file.size not in (None, copy.tell()):
            raise LmsError(f"Got {copy.tell()} bytes for {path.name}, not {file.size}. Pull again.")


def _markers(out: Path) -> dict[str, _Marker]:
    return {path.parent.name: _read_marker(path) for path in sorted(out.glob(f"[0-9]*/{MARKER}"))}


def _read_marker(path: Path) -> _Marker:
    try:
        marker = msgspec.json.decode(path.read_bytes(), type=_Marker)
    except msgspec.DecodeError as error:
        raise GraderError(f"{path} is damaged ({error}). Delete its folder.") from error
    if marker.schema > SCHEMA:
        raise GraderError(f"{path} was written by a newer numgrade. Upgrade to read it.")
    return marker


def _write_times(out: Path) -> None:
    """From the folders, not from Canvas: each time belongs to the attempt that will be graded."""
    sheet = io.StringIO()
    writer = csv.writer(sheet, lineterminator="\n")
    writer.writerow(["student", "submitted_at"])
    writer.writerows((name, one.submitted_at.isoformat()) for name, one in _markers(out).items())
    write_whole(out / "submitted.csv", sheet.getvalue())
