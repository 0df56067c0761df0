"""Gradescope: a `submission_ID` folder each, described in `submission_metadata.yml`."""

import re
from collections import defaultdict
from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct

from grader.results.model import Identity
from grader.submissions.download import Download, attempt_notes
from grader.submissions.entries import Entry, File, Refused
from grader.submissions.limits import MB, Unreadable, check_size
from grader.submissions.model import Submission
from grader.text import one_line

_METADATA = "submission_metadata.yml"


class _Submitter(Struct, rename=":{}".format):
    name: str = ""
    sid: str = ""
    email: str = ""


class _Record(Struct, rename=":{}".format):
    submitters: list[_Submitter] = []
    created_at: str = ""


def take(download: Download) -> None:
    taken = download.take(lambda name: name == _METADATA or None)
    if not taken:
        return
    try:
        records = _load(taken[0][1])
    except Unreadable as error:
        download.notes.append(
            f"{_METADATA} {error}, so names and times are unknown. Export the submissions again."
        )
        return
    entries = dict(download.take(lambda name: name if name in records else None))
    attempts = defaultdict(list)
    for name, fields in records.items():
        entry = entries.get(name, Refused(name, f"is in {_METADATA} but not in the download"))
        submission = _submission(entry, fields, download.notes)
        attempts[submission.id, repr(submission.members)].append(submission)
    for same in attempts.values():
        times = [each.submitted_at.timestamp() for each in same if each.submitted_at]
        if len(set(times)) == len(same):
            latest = same[times.index(max(times))]
            same = [msgspec.structs.replace(latest, notes=attempt_notes(len(same)))]
        download.submissions += same


def _load(metadata: Entry) -> dict[str, Any]:
    import yaml

    if not isinstance(metadata, File):
        raise Unreadable("is not an ordinary file")
    check_size(metadata.size, 256 * MB)
    try:
        # The base loader makes only strings, so the student number 0042 is not read as octal.
        records = yaml.load(metadata.load(), getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError) as error:
        raise Unreadable(f"is damaged ({one_line(str(error), 100)})") from error
    if not isinstance(records, dict):
        raise Unreadable("lists no submissions")
    return records


def _submission(entry: Entry, fields: Any, notes: list[str]) -> Submission:
    try:
        record = msgspec.convert(fields, _Record)
    except msgspec.ValidationError as error:
        notes.append(f"{one_line(entry.name)} has a damaged record ({one_line(str(error))}).")
        return Submission(entry.name, entry)
    submitted_at = None
    try:
        submitted_at = datetime.fromisoformat(re.sub(r" (?=[-+Z])", "", record.created_at))
    except ValueError:
        notes.append(f"{one_line(entry.name)} has no time of submission that can be read.")
    first, *members = [_identity(each) for each in record.submitters] or [Identity()]
    student = first.ids.get("sis") or first.email or entry.name
    return Submission(student, entry, first, tuple(members), submitted_at)


def _identity(submitter: _Submitter) -> Identity:
    name, sid, email = (
        None if text in ("", "~", "null") else one_line(text)
        for text in (submitter.name, submitter.sid, submitter.email)
    )
    return Identity(name, email, {"sis": sid} if sid else {})
