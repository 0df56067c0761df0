"""All that a server keeps: its folder, its database, and the tables in that."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from grader.apps.server.attempts import Attempts
from grader.apps.server.data import DataFolder
from grader.apps.server.database import Database, Setting
from grader.apps.server.lms_records import LmsRecords
from grader.apps.server.queue import Queue
from grader.apps.server.regrade_requests import RegradeRequests
from grader.apps.server.tokens import Tokens
from grader.text import number


class State(Struct, frozen=True):
    """What the server remembers about an assignment."""

    published: float | None = None
    """When staff published the results."""
    publisher: str = ""
    """Who has asked to publish, while that waits for a regrade."""
    published_version: str = ""
    """The `version` that graded the published scores."""
    held: int = 0
    """How many students have a score from another version, which they do not see yet."""
    shows_hidden: bool = False
    """Published reports show the hidden checks in full."""
    regrade: str = ""
    """The id of the regrade that is running, or that waits for staff to apply it."""
    regrade_version: str = ""
    """The `version` that it grades with."""
    previewed: str = ""
    """The id of the last regrade whose changes are all in the finals."""
    version: str = ""
    """A digest of the course, as it last loaded."""
    course_stamp: str = ""
    """The stamp that the course's files had then."""
    written: float = 0
    """When the results folder was last brought up to date."""
    written_version: str = ""
    """The version with which the results folder's absent students got their maximum."""
    groups: str = ""
    """The id of the groups that it had at its deadline. The module `groups` stores those."""
    points: dict[str, float] = {}
    """What each exercise's checks are worth."""
    former_names: tuple[str, ...] = ()
    """What it was called before. An LMS's activities may still use them."""

    @property
    def version_shown(self) -> str:
        """The `version` of the scores that students see, or are about to see."""
        return self.published_version if self.published and not self.publisher else self.version

    @property
    def is_previewed(self) -> bool:
        """Whether a regrade with today's tests has ended, and can be applied."""
        has_ended = bool(self.regrade) and self.previewed == self.regrade
        return has_ended and self.regrade_version == self.version


class Move(Struct, frozen=True, gc=False):
    """How a regrade would change what a student's checks earn."""

    before: float | None
    old_max: float
    after: float | None
    new_max: float

    @property
    def direction(self) -> str:
        if self.before is None or self.after is None:
            return "other"
        gain = self.after / (self.new_max or 1) - self.before / (self.old_max or 1)
        return "up" if gain > 0 else "down" if gain < 0 else "other"

    def __str__(self) -> str:
        sides = (self.before, self.old_max), (self.after, self.new_max)
        texts = ("not graded" if a is None else f"{number(a)} / {number(b)}" for a, b in sides)
        return " → ".join(texts)


class Final(Struct, frozen=True, gc=False):
    """One student's row of the results folder."""

    name: str
    """The student's id there."""
    attempt: int | None
    stamp: str
    """The stamp of the attempt's outcome when this row was written."""
    is_outdated: bool
    score: float | None
    max_score: float
    remarks: tuple[str, ...]
    move: Move | None = None
    """Set if the regrade changes what the checks earn, or their maximum."""


_FINAL = msgspec.json.Decoder(Final)


class Store:
    def __init__(self, root: Path) -> None:
        self.data = DataFolder(root.resolve())
        self.data.create()
        self.database = Database(self.data.database)
        self.attempts = Attempts(self.database)
        self.queue = Queue(self.database)
        self.tokens = Tokens(self.database)
        self.requests = RegradeRequests(self.database)
        self.lms = LmsRecords(self.database)
        self.names = Setting[dict[str, str]](self.database, "names", dict[str, str], "{}")
        """By id, for everyone who has ever been on the roster."""

    def state(self, assignment: str) -> State:
        stored = self.database.value("SELECT state FROM assignments WHERE name = ?", assignment)
        return msgspec.json.decode(stored, type=State) if stored else State()

    def update(self, assignment: str, **changes: Any) -> None:
        with self.database.transaction():
            before = self.state(assignment)
            if (after := replace(before, **changes)) != before:
                encoded = msgspec.json.encode(after).decode()
                self.database.change("REPLACE INTO assignments VALUES (?, ?)", assignment, encoded)

    def rename(self, old: str, new: str) -> None:
        """Move an assignment's attempts and results to another name, which may have attempts."""
        source, target = self.data.results(old).root, self.data.results(new).root
        with self.database.transaction():
            for table in ("attempts", "members", "queue", "requests"):
                sql = f"UPDATE OR IGNORE {table} SET assignment = ? WHERE assignment = ?"
                self.database.change(sql, new, old)
            self.database.change("DELETE FROM finals WHERE assignment = ?", old)
            self.database.change(
                "UPDATE OR REPLACE assignments SET name = ? WHERE name = ?", new, old
            )
            self.update(new, former_names=(*self.state(new).former_names, old))
        if source.exists() and source != target:
            if target.exists():
                target.rename(target.with_name(f".{target.name}.{time.time_ns()}"))
            source.rename(target)

    def final(self, assignment: str, student: str) -> Final | None:
        sql = "SELECT final FROM finals WHERE assignment = ? AND student = ?"
        stored = self.database.value(sql, assignment, student)
        return _FINAL.decode(stored) if stored else None

    def finals(self, assignment: str) -> dict[str, Final]:
        sql = "SELECT student, final FROM finals WHERE assignment = ?"
        return {name: _FINAL.decode(stored) for name, stored in self.database.rows(sql, assignment)}

    def moves(self, assignment: str) -> dict[str, Move]:
        return {name: one.move for name, one in self.finals(assignment).items() if one.move}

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
