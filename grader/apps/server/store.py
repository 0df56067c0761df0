"""All that a server keeps: its folder, its database, and the tables in that."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from grader.apps.server.attempts import Attempts
from grader.apps.server.data import DataFolder
from grader.apps.server.database import Database
from grader.apps.server.queue import Queue
from grader.apps.server.tokens import Tokens


class State(Struct, frozen=True):
    """What the server remembers about an assignment."""

    published: float | None = None
    """When staff published the results."""
    shows_hidden: bool = False
    """Published reports show the hidden checks in full."""
    regrade: str = ""
    """The id of the regrade that is running, or that waits for staff to apply it."""
    previewed: str = ""
    """The id of the last regrade whose changes are all in the finals."""
    version: str = ""
    """A digest of the course, as it last loaded."""
    course_stamp: str = ""
    """The stamp that the course's files had then."""
    written_version: str = ""
    """The version with which the results folder's absent students got their maximum."""
    points: dict[str, float] = {}
    """What each exercise's checks are worth."""


class Final(Struct, frozen=True, gc=False):
    """One student's row of the results folder."""

    name: str
    """The student's id there."""
    attempt: int | None
    stamp: str
    version: str
    score: float | None
    max_score: float
    remarks: tuple[str, ...]
    move: tuple[float | None, float | None] | None = None
    """What the checks earn now and after the regrade, if it changes that."""


_FINAL = msgspec.json.Decoder(Final)


class Store:
    def __init__(self, root: Path) -> None:
        self.data = DataFolder(root.resolve())
        self.data.create()
        self.database = Database(self.data.database)
        self.attempts = Attempts(self.database)
        self.queue = Queue(self.database)
        self.tokens = Tokens(self.database)

    def state(self, assignment: str) -> State:
        stored = self.database.value("SELECT state FROM assignments WHERE name = ?", assignment)
        return msgspec.json.decode(stored, type=State) if stored else State()

    def update(self, assignment: str, **changes: Any) -> None:
        with self.database.transaction():
            before = self.state(assignment)
            if (after := replace(before, **changes)) != before:
                encoded = msgspec.json.encode(after).decode()
                self.database.change("REPLACE INTO assignments VALUES (?, ?)", assignment, encoded)

    def final(self, assignment: str, student: str) -> Final | None:
        sql = "SELECT final FROM finals WHERE assignment = ? AND student = ?"
        stored = self.database.value(sql, assignment, student)
        return _FINAL.decode(stored) if stored else None

    def finals(self, assignment: str) -> dict[str, Final]:
        sql = "SELECT student, final FROM finals WHERE assignment = ?"
        return {name: _FINAL.decode(stored) for name, stored in self.database.rows(sql, assignment)}

    def save_finals(self, assignment: str, finals: Mapping[str, Final]) -> None:
        # Compared first, so that uploads wait only for the rows that changed.
        before, change = self.finals(assignment), self.database.change
        changed = {name: final for name, final in finals.items() if before.get(name) != final}
        with self.database.transaction():
            for name in before.keys() - finals.keys():
                change("DELETE FROM finals WHERE assignment = ? AND student = ?", assignment, name)
            for name, final in changed.items():
                encoded = msgspec.json.encode(final).decode()
                change("REPLACE INTO finals VALUES (?, ?, ?)", assignment, name, encoded)
