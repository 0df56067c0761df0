"""Blackboard Learn: its download of an assignment, and the Grade Center upload.

A download has `TITLE_USERNAME_attempt_TIME_FILE`, with a `.txt` receipt for each attempt.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import datetime
from itertools import takewhile
from pathlib import Path

from grader.classroom.sheets import Sheet, folded, quoted, read_sheet
from grader.classroom.submissions.attempts import Attempt, from_attempts
from grader.classroom.submissions.download import Download, renamed
from grader.classroom.submissions.entries import Entry, File
from grader.classroom.submissions.limits import MB, Unreadable
from grader.errors import GraderError
from grader.platforms.common import gradebook
from grader.platforms.common.exporting import Export
from grader.platforms.common.gradebook import Column
from grader.results.model import Identity
from grader.text import number, one_line

_NAME = re.compile(
    r"(?P<head>.+?_.+?)_attempt_(?P<time>[0-9]{4}(?:-[0-9]{2}){5})(?:\.txt|_(?P<file>.+))\Z"
)
_STUDENT = re.compile(r"Name: (.*) \((.+)\)\s*$")
_ORIGINAL = re.compile(r"Original filename: ([^\r\n]+)\r?\n[ \t]*Filename: ([^\r\n]+)")


def take(download: Download) -> None:
    students: dict[str, dict[str, list[tuple[str | None, Entry]]]] = defaultdict(dict)
    for found, entry in download.take(
        lambda name: _NAME.match(name) if "_attempt_" in name else None
    ):
        students[found["head"]].setdefault(found["time"], []).append((found["file"], entry))
    title = "_".join(_shared_start([head.split("_")[:-1] for head in students]))
    for head, uploads in students.items():
        attempts, name, username = [], None, _username(head, title, download.known_ids)
        for time, files in sorted(uploads.items()):
            receipt = "".join(_text(entry) for file, entry in files if file is None)
            student = _STUDENT.match(receipt.partition("\n")[0][:500])
            if student:
                name = one_line(student[1])
                username = student[2] if head.endswith(f"_{student[2]}") else username
            originals = {stored: given for given, stored in _ORIGINAL.findall(receipt)}
            entries = [
                renamed(entry, re.split(r"[/\\]", originals.get(entry.name, file))[-1])
                for file, entry in files
                if file
            ]
            attempts.append(Attempt(entries, _time(time, head, download.notes)))
        identity = Identity(name, ids={"username": one_line(username)})
        download.submissions.append(
            from_attempts(username, attempts, download.exercises, identity=identity)
        )


def _time(text: str, head: str, notes: list[str]) -> datetime | None:
    try:
        return datetime.strptime(text, "%Y-%m-%d-%H-%M-%S")
    except ValueError:
        notes.append(f"{one_line(head)} has no time of submission: {text} is no date.")
        return None


def _shared_start(names: list[list[str]]) -> list[str]:
    columns = zip(*names, strict=False)
    return [words[0] for words in takewhile(lambda words: len(set(words)) == 1, columns)]


def _username(head: str, title: str, known_ids: Collection[str]) -> str:
    """Split the username from `TITLE_USERNAME`, where both may contain underscores."""
    endings = [head[found.end() :] for found in re.finditer("_", head)]
    known = [ending for ending in endings if ending in known_ids]
    return known[0] if known else head[len(title) + 1 :] if title else endings[-1]


def _text(receipt: Entry) -> str:
    with suppress(Unreadable):
        if isinstance(receipt, File) and receipt.size <= MB:
            lines = receipt.load().decode("utf-8-sig", "replace").splitlines()
            return "\n".join(line[:1000] for line in lines)
    return ""


_KEYS = ["Last Name", "First Name", "Username"]
# Lab 3 [Total Pts: 20 Score] |55120
_HEADING = re.compile(r"(?P<title>.*?) ?(?:\[(?P<about>[^\[\]]*)\] ?)?\|(?P<id>\d+)")


def export(run: Export) -> None:
    if run.template:
        _from_template(run, run.template)
        return
    rows = []
    for grade, score in gradebook.scaled(run, run.grades()):
        if username := gradebook.username_of(grade):
            rows.append([username, number(score)])
        else:
            gradebook.unmatchable(run, grade, "username")
    heading = gradebook.column_title(run)
    if not _HEADING.fullmatch(heading):
        run.notes.append(
            f"Blackboard makes {quoted(heading)} a new text column worth 0 points. "
            "To fill a column that exists, give --template."
        )
    gradebook.write_rows(run, ["Username", heading], rows)


def _from_template(run: Export, path: Path) -> None:
    sheet = read_sheet(
        path,
        lambda cells: "username" in map(folded, cells),
        "the column Username, or download the Grade Center again",
    )
    column = gradebook.choose_column(sheet, list(_columns(sheet)), run.column)
    if shown := re.search(r"(Percentage|Letter|Complete/Incomplete)\] ?\|\d+$", column.heading):
        raise GraderError(
            f"{path}: {quoted(column.title)} is shown as {shown[1]}, so points would be misread. "
            "Set its primary display to Score, then download it again."
        )
    keys = [sheet.column(heading) for heading in _KEYS]
    filled = gradebook.fill(run, run.grades(), gradebook.people_in(sheet), column)
    rows = ([*(row[key] for key in keys), number(score)] for row, _, score in filled)
    gradebook.write_rows(run, [*_KEYS, column.heading], rows)


def _columns(sheet: Sheet) -> Iterator[Column]:
    for index in range(len(sheet.header.cells)):
        if found := _HEADING.fullmatch(sheet.header[index][:1000]):
            about = found["about"] or ""
            # Totals are calculated ("up to 100"), and text columns hold no points.
            if "up to" not in about and not about.endswith(" Text"):
                amount = re.search(r"\d[\d.,]*", about)
                points = gradebook.gradebook_number(_ungrouped(amount[0])) if amount else None
                yield Column(index, found[0], found["title"], points, found["id"])


def _ungrouped(amount: str) -> str:
    """Remove thousands separators, or Blackboard's 1,000 would be read as a decimal comma."""
    return re.sub(r",(?=\d{3}(?!\d))", "", amount)
