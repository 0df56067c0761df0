"""The index of a class folder that `grader pull` wrote, which tells `grader grade` who is who."""

from datetime import UTC, datetime

import msgspec

from grader.errors import GraderError
from grader.results.model import Identity
from grader.submissions.download import Download
from grader.submissions.entries import DiskFile, PackedFile
from grader.submissions.model import Submission

SCHEMA = 1
INDEX = "pulled.json"
SHEETS = ("roster.csv", "extensions.csv", "submitted.csv")


class Pulled(msgspec.Struct, kw_only=True):
    students: list[Identity]
    submitted_at: datetime
    lms_attempt: str
    flags: list[str] = []


class Index(msgspec.Struct, kw_only=True):
    schema: int = SCHEMA
    folders: dict[str, Pulled] = {}
    sheets: dict[str, str] = {}
    """The digest of each sheet as it was written, to notice a person's edits."""


def attempt_name(submitted_at: datetime) -> str:
    """For `Result.lms_attempt`."""
    return submitted_at.astimezone(UTC).isoformat()


def decode_index(content: bytes) -> Index:
    try:
        index = msgspec.json.decode(content, type=Index)
    except msgspec.DecodeError as error:
        raise GraderError(f"{INDEX} is damaged ({error}). Delete it and pull again.") from error
    if index.schema > SCHEMA:
        raise GraderError(f"{INDEX} was written by a newer numgrade. Upgrade to read it.")
    return index


def take(download: Download) -> None:
    found = next((each for each in download.entries if each.name == INDEX), None)
    if not isinstance(found, DiskFile | PackedFile):
        return
    folders = decode_index(found.load()).folders
    download.take(lambda name: name in (INDEX, *SHEETS) or None)
    for pulled, entry in download.take(folders.get):
        first, *members = pulled.students or [Identity()]
        download.submissions.append(
            Submission(
                entry.name,
                entry,
                first,
                tuple(members),
                pulled.submitted_at,
                flags=tuple(pulled.flags),
                lms_attempt=pulled.lms_attempt,
            )
        )
