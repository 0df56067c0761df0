"""Brightspace: `USER-FOLDER - NAME - TIME`, as a folder or followed by ` - FILE`."""

import re
from collections import defaultdict
from datetime import datetime

from grader.results.model import Identity
from grader.submissions.download import Download, attempt_notes, renamed
from grader.submissions.entries import Entry, Folder, folder_of
from grader.submissions.limits import Unreadable
from grader.submissions.model import Submission
from grader.submissions.names import Exercises, Kind, listed, may_hold_code, original, split
from grader.text import one_line

_NAME = re.compile(
    r"(?P<user>[0-9]+)-[0-9]+ - (?P<name>.{1,200}?) - "
    r"(?P<time>(?:(?! - ).){0,30}[0-9]{4}(?:(?! - ).){0,30})(?: - (?P<file>.+))?\Z"
)
_TIME = re.compile(
    r"(?P<date>.*[0-9]{4}.*?),?\s+(?P<hour>[0-9]{1,2})[:_.h]?(?P<minute>[0-9]{2})"
    r"\s*(?P<half>[AP]\.?M\.?)?",
    re.IGNORECASE,
)


def take(download: Download) -> None:
    students: dict[str, dict[str, list[Entry]]] = defaultdict(dict)
    names = {}
    for found, entry in download.take(_NAME.match):
        files = [renamed(entry, found["file"])] if found["file"] else _opened(entry)
        students[found["user"]].setdefault(found["time"], []).extend(files)
        names[found["user"]] = found["name"]
    if students:
        download.take(lambda name: name == "index.html" or None)
    for user, attempts in students.items():
        times = {text: time for text in attempts if (time := _time(text))}
        if len(times) == len(attempts):
            order = sorted(times, key=times.__getitem__, reverse=True)
            files, notes = _latest([attempts[text] for text in order], download.exercises)
            # A report sent afterwards does not make the code late.
            with_code = (text for text in order if any(map(_is_code, attempts[text])))
            submitted_at = times[next(with_code, order[0])]
        else:
            # With no order to go by, attempts that differ become rival candidates.
            files = [folder_of(text, entries) for text, entries in attempts.items()]
            submitted_at, notes = None, ()
            unread = listed(text for text in attempts if text not in times)
            download.notes.append(f"{user} has no time of submission: cannot read {unread}.")
        identity = Identity(one_line(names[user]), ids={"brightspace": user})
        download.submissions.append(
            Submission(user, folder_of(names[user], files), identity, (), submitted_at, notes=notes)
        )


def _opened(entry: Entry) -> list[Entry]:
    try:
        return entry.children() if isinstance(entry, Folder) else [entry]
    except Unreadable:
        return [entry]


def _is_code(entry: Entry) -> bool:
    return isinstance(entry, Folder) or may_hold_code(entry.name)


def _time(text: str) -> datetime | None:
    from dateutil import parser

    found = _TIME.fullmatch(text)
    # 03-04-2026 could be in March or in April.
    if not found or not re.search(r"[A-Za-z]|\A[0-9]{4}", found["date"]):
        return None
    try:
        return parser.parse(
            f"{found['date']} {found['hour']}:{found['minute']} {found['half'] or ''}",
            ignoretz=True,
        )
    except (ValueError, OverflowError):
        return None


def _latest(
    attempts: list[list[Entry]], exercises: Exercises
) -> tuple[list[Entry], tuple[str, ...]]:
    """Every upload is an attempt here, so files sent one by one stand until they are replaced."""

    def identity(entry: Entry) -> str:
        return exercises.of_file(entry.name) or original(split(entry.name)[0]).casefold()

    def is_whole(entry: Entry) -> bool:
        kind = split(entry.name)[1]
        bundle = kind in (Kind.ARCHIVE, Kind.NOTEBOOK) and not exercises.of_file(entry.name)
        return bundle or isinstance(entry, Folder)

    files = list(attempts[0])
    for earlier in attempts[1:]:
        if any(map(is_whole, files)):
            break
        code = list(filter(_is_code, files))
        replaced = set(map(identity, code))
        files += [
            each
            for each in earlier
            if identity(each) not in replaced and not (code and is_whole(each))
        ]
    if kept := [each.name for each in files[len(attempts[0]) :]]:
        return files, (f"From earlier uploads, these still count: {listed(kept)}.",)
    return files, attempt_notes(len(attempts))
