"""Gradescope: a `submission_ID` folder each, described in `submission_metadata.yml`."""

import re
from collections import defaultdict
from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct

from grader.classroom.submissions.attempts import Attempt, from_attempts
from grader.classroom.submissions.download import Download, opened
from grader.classroom.submissions.entries import Entry, File, Refused
from grader.classroom.submissions.limits import MB, Unreadable, check_size
from grader.classroom.submissions.submission import Submission
from grader.classroom.submissions.wanted import Wanted
from grader.results.model import Identity
from grader.text import one_line

_METADATA = "submission_metadata.yml"
_LAST_RESULT_STOOD = (
    "Gradescope did not grade this submission, as it had no work or was over the limit on "
    "attempts. To count the one before it, activate that in Gradescope and export again."
)
_NOT_IN_FULL = "On Gradescope this was not graded in full. Rerun it there before you publish."


class _Submitter(Struct, rename=":{}".format):
    name: str = ""
    sid: str = ""
    email: str = ""


class _Record(Struct, rename=":{}".format):
    submitters: list[_Submitter] = []
    created_at: str = ""
    results: Any = None

    @property
    def flags(self) -> tuple[str, ...]:
        """For staff, from what our autograder noted in its results."""
        match self.results:
            case {"extra_data": {"over_the_limit": _}}:  # It is false for an upload with no work.
                return (_LAST_RESULT_STOOD,)
            case {"extra_data": {"graded_in_full": "false"}}:
                return (_NOT_IN_FULL,)
        return ()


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
        people = sorted(map(repr, (submission.identity, *submission.members)))
        attempts[submission.id if submission.identity == Identity() else repr(people)].append(
            submission
        )
    for same in attempts.values():
        download.submissions += _merged(same, download.exercises)


def _merged(same: list[Submission], exercises: Wanted) -> list[Submission]:
    """One submission from the same people's several, if their order is known."""
    by_time = {each.submitted_at.timestamp(): each for each in same if each.submitted_at}
    if len(same) == 1 or len(by_time) < len(same):
        return same
    in_order = [by_time[time] for time in sorted(by_time)]
    attempts = [Attempt(opened(each.root), each.submitted_at) for each in in_order]
    latest = in_order[-1]
    merged = from_attempts(
        latest.id, attempts, exercises, identity=latest.identity, members=latest.members
    )
    return [msgspec.structs.replace(merged, flags=latest.flags)]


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
    return Submission(student, entry, first, tuple(members), submitted_at, flags=record.flags)


def _identity(submitter: _Submitter) -> Identity:
    name, sid, email = (
        None if text in ("", "~", "null") else one_line(text)
        for text in (submitter.name, submitter.sid, submitter.email)
    )
    return Identity(name, email, {"sis": sid} if sid else {})
