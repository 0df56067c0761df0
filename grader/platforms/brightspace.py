"""D2L Brightspace: its download of an assignment, and the grade import.

A download has `USER-FOLDER - NAME - TIME`, as a folder or followed by ` - FILE`.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from grader.classroom.sheets import Sheet, folded, read_sheet
from grader.classroom.submissions.attempts import Attempt, from_attempts
from grader.classroom.submissions.download import Download, opened, renamed
from grader.classroom.submissions.entries import Entry, folder_of
from grader.classroom.submissions.names import listed
from grader.platforms.common import gradebook
from grader.platforms.common.exporting import Export
from grader.platforms.common.gradebook import Column
from grader.platforms.common.grades import Grade
from grader.results.model import Identity
from grader.text import number, one_line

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
        files = [renamed(entry, found["file"])] if found["file"] else opened(entry)
        students[found["user"]].setdefault(found["time"], []).extend(files)
        names[found["user"]] = found["name"]
    if students:
        download.take(lambda name: name == "index.html" or None)
    for user, uploads in students.items():
        times = {text: time for text in uploads if (time := _time(text))}
        if len(times) == len(uploads):
            attempts = [
                Attempt(uploads[text], times[text]) for text in sorted(times, key=times.__getitem__)
            ]
        else:
            # The order is unknown, so each upload gets a folder, and those that differ are rivals.
            attempts = [Attempt([folder_of(text, entries) for text, entries in uploads.items()])]
            unread = listed(text for text in uploads if text not in times)
            download.notes.append(f"{user} has no time of submission: cannot read {unread}.")
        identity = Identity(one_line(names[user]), ids={"brightspace": user})
        download.submissions.append(
            from_attempts(user, attempts, download.exercises, identity=identity)
        )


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


_KEYS = ["OrgDefinedId", "Username"]
_END = "End-of-Line Indicator"
_SUFFIX = " Points Grade"
# Lab 3 Points Grade <Numeric MaxPoints:20 Weight:10>
_HEADING = re.compile(rf"(?i)(?P<title>.+){_SUFFIX}(?: ?<(?P<about>.*)>)?")


def export(run: Export) -> None:
    if run.template:
        _from_template(run, run.template)
        return
    keyed = []
    for grade, score in gradebook.scaled(run, run.grades()):
        keys = [grade.identity.ids.get("sis", ""), gradebook.username_of(grade)]
        # An id of unknown kind beside the student number could contradict it.
        if keys[0] and "username" not in grade.identity.ids:
            keys[1] = ""
        if any(keys):
            keyed.append((keys, score))
            _warn_of_cap(run, grade, score, run.points or grade.max_score)
        else:
            gradebook.unmatchable(run, grade, "Org Defined ID or username")
    used = [index for index in range(len(_KEYS)) if any(keys[index] for keys, _ in keyed)]
    title = gradebook.column_title(run)
    heading = title if _HEADING.fullmatch(title) else title + _SUFFIX
    rows = ([*(keys[index] for index in used), number(score), "#"] for keys, score in keyed)
    gradebook.write_rows(run, [*(_KEYS[index] for index in used), heading, _END], rows)


def _from_template(run: Export, path: Path) -> None:
    sheet = read_sheet(
        path,
        lambda cells: not set(map(folded, _KEYS)).isdisjoint(map(folded, cells)),
        "the column OrgDefinedId or Username, or export the grades from Brightspace again",
    )
    column = gradebook.choose_column(sheet, list(_columns(sheet)), run.column)
    keys = {name: index for name in _KEYS if (index := sheet.column(name)) is not None}
    filled = gradebook.fill(run, run.grades(), gradebook.people_in(sheet), column)
    for _, grade, score in filled:
        _warn_of_cap(run, grade, score, column.points or run.points or grade.max_score)
    rows = ([*(row[key] for key in keys.values()), number(score), "#"] for row, _, score in filled)
    gradebook.write_rows(run, [*keys, column.heading, _END], rows)


def _warn_of_cap(run: Export, grade: Grade, score: float, most: float) -> None:
    if score > most:
        run.notes.append(
            f"{grade.student} has {number(score)}, which Brightspace caps at "
            f"{number(most)} unless the item has Can Exceed on."
        )


def _columns(sheet: Sheet) -> Iterator[Column]:
    for index in range(len(sheet.header.cells)):
        if found := _HEADING.fullmatch(sheet.header[index][:1000]):
            most = re.search(r"(?i)Max ?Points: ?(\d[\d.,]*)", found["about"] or "")
            points = gradebook.gradebook_number(most[1]) if most else None
            yield Column(index, found[0], found["title"], points)
