"""Who changed what, and when: one line of JSON for each change that was made on a page."""

import contextlib
import time
from collections.abc import Collection, Iterable

import msgspec

from grader.results.folder import ResultsFolder


class Change(msgspec.Struct, frozen=True):
    at: float
    by: str
    students: list[str]
    text: str
    topic: str = ""
    """Of one person's changes in a row to the same topic, only the last is shown."""
    format: int = 1


def note(
    folder: ResultsFolder, by: str, students: Iterable[str], text: str, topic: str = ""
) -> None:
    line = msgspec.json.encode(Change(time.time(), by, sorted(students), text, topic))
    with folder.history.open("ab") as file:
        # The line break comes first, so that a line cut short by a crash spoils no other.
        file.write(b"\n" + line)


def changes_for(folder: ResultsFolder, students: Collection[str]) -> list[Change]:
    """The latest first."""
    found: list[Change] = []
    names = [msgspec.json.encode(student) for student in students]
    with contextlib.suppress(FileNotFoundError), folder.history.open("rb") as lines:
        for line in (line for line in lines if any(name in line for name in names)):
            with contextlib.suppress(msgspec.DecodeError):
                change = msgspec.json.decode(line, type=Change)
                if any(student in change.students for student in students):
                    # A mark is saved as it is typed.
                    if found and _continues(found[-1], change):
                        found.pop()
                    found.append(change)
    return found[::-1]


def _continues(last: Change, change: Change) -> bool:
    is_alike = change.topic and (last.by, last.topic) == (change.by, change.topic)
    return bool(is_alike and change.at - last.at < 60)
