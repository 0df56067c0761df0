"""What the server remembers about LMSs."""

import secrets
import time
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import msgspec
from msgspec import Struct

from grader.apps.server.database import Database
from grader.classroom.policy.roster import MARKER, STUDENT
from grader.platforms.lti.model import Platform
from grader.results.model import Identity

Value = TypeVar("Value")
_NONCE_SECONDS = 3600


class Tie(Struct, frozen=True):
    """The one course in an LMS that is tied to ours."""

    platform: Platform
    deployment: str
    context: str
    title: str
    roster_url: str | None = None
    columns_url: str | None = None


class Member(Struct, frozen=True, omit_defaults=True):
    """Someone in the tied course."""

    subject: str
    identity: Identity
    listed_as: str = ""
    """Their role in the LMS's list of members, if they are on it."""
    launched_as: str = ""
    """Their role in their last launch, if that was another."""
    has_left: bool = False
    person: str = ""
    """Their id here. It is empty while an instructor has to say who they are."""
    resembles: tuple[str, ...] = ()

    @property
    def role(self) -> str:
        # Moodle lists a non-editing teacher as a student, and launches them as a teacher.
        if self.listed_as == STUDENT and self.launched_as:
            return MARKER
        return self.listed_as or self.launched_as


class Sending(Struct, frozen=True):
    """What became of one student's grade in one column."""

    column: str
    label: str
    student: str
    action: str
    detail: str = ""
    score: float | None = None
    at: float | None = None
    """When we last sent it."""
    is_forced: bool = False
    """An instructor has read `detail`, and wants it sent all the same."""


class Kept(Generic[Value]):
    """A value that is stored as JSON in the table of settings."""

    def __init__(self, database: Database, name: str, kind: Any, empty: str) -> None:
        self._database, self._name, self._kind, self._empty = database, f"lms {name}", kind, empty

    def __call__(self) -> Value:
        stored = self._database.setting(self._name, self._empty)
        value: Value = msgspec.json.decode(stored, type=self._kind)
        return value

    def set(self, value: Value) -> None:
        self._database.set(self._name, msgspec.json.encode(value).decode())


class LmsRecords:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.platforms = Kept[list[Platform]](database, "platforms", list[Platform], "[]")
        self.tie = Kept[Tie | None](database, "tie", Tie | None, "null")
        self.issuer = Kept[str](database, "issuer", str, '""')
        """Whose subjects `members` has."""
        self.members = Kept[dict[str, Member]](database, "members", dict[str, Member], "{}")
        self.activities = Kept[dict[str, str]](database, "activities", dict[str, str], "{}")
        """By gradebook column: the assignment that its activity last opened."""
        self.changes = 0
        """How often this process has changed the members."""

    def sendings(self, assignment: str) -> Kept[list[Sending]]:
        return Kept(self._database, f"grades {assignment}", list[Sending], "[]")

    def add_platform(self, new: Platform) -> None:
        with self._database.transaction():
            key = new.issuer, new.client_id
            others = [one for one in self.platforms() if (one.issuer, one.client_id) != key]
            self.platforms.set([*others, new])

    @property
    def code(self) -> str:
        """Lets its holder register an LMS and tie a course. Tying one uses it up."""
        return self.secret("code", lambda: secrets.token_hex(10))

    def end_code(self) -> None:
        self._database.set("lms code", "")

    def secret(self, name: str, make: Callable[[], str]) -> str:
        """It is made when it is first asked for."""
        if not self._database.setting(key := f"lms {name}"):
            with self._database.transaction():
                self._database.set(key, self._database.setting(key) or make())
        return self._database.setting(key)

    def use_nonce(self, nonce: str) -> bool:
        """Whether this is its first use."""
        now, change = time.time(), self._database.change
        with self._database.transaction():
            change("DELETE FROM nonces WHERE used < ?", now - _NONCE_SECONDS)
            return bool(change("INSERT OR IGNORE INTO nonces VALUES (?, ?)", nonce, now))
