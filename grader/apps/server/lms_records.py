"""What the server remembers about LMSs."""

import secrets
import time
from collections.abc import Callable, Iterable

import msgspec
from msgspec import Struct

from grader.apps.server.database import Database, Setting
from grader.classroom.policy.roster import MARKER, STUDENT
from grader.platforms.lti.model import Platform
from grader.results.model import Identity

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
    """The LMS's own id for them."""
    identity: Identity
    listed_as: str = ""
    """Their role in the LMS's list of members, if they are on it."""
    launched_as: str = ""
    """Their role in their last launch, if it differed from that."""
    has_left: bool = False
    person: str = ""
    """Their id here. It is empty while an instructor has to say who they are."""
    resembles: tuple[str, ...] = ()
    """The ids that the instructor can choose from."""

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


_MEMBER = msgspec.json.Decoder(Member)


class LmsRecords:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.platforms = Setting[list[Platform]](database, "lms platforms", list[Platform], "[]")
        self.tie = Setting[Tie | None](database, "lms tie", Tie | None, "null")
        self.issuer = Setting[str](database, "lms issuer", str, '""')
        """The LMS that the members' subjects belong to."""
        self.activities = Setting[dict[str, str]](database, "lms activities", dict[str, str], "{}")
        """By gradebook column: the assignment that its activity last opened."""
        self.changes = 0
        """How often this process has changed the members."""

    def member(self, subject: str) -> Member | None:
        return self._select("subject = ?", subject).get(subject)

    def members(self) -> dict[str, Member]:
        """By subject, in the order in which they first came."""
        return self._select("TRUE")

    def waiting(self) -> list[Member]:
        """The members of whom an instructor has to say who they are."""
        unnamed = self._select("json_extract(member, '$.person') IS NULL").values()
        return [one for one in unnamed if not one.has_left]

    def save_members(self, members: Iterable[Member]) -> None:
        sql = (
            "INSERT INTO lms_members VALUES (?, ?) "
            "ON CONFLICT (subject) DO UPDATE SET member = excluded.member"
        )
        with self._database.transaction():
            for one in members:
                self._database.change(sql, one.subject, msgspec.json.encode(one).decode())

    def forget_members(self) -> None:
        self._database.change("DELETE FROM lms_members")

    def _select(self, where: str, *values: object) -> dict[str, Member]:
        sql = f"SELECT subject, member FROM lms_members WHERE {where} ORDER BY rowid"
        return {subject: _MEMBER.decode(one) for subject, one in self._database.rows(sql, *values)}

    def sendings(self, assignment: str) -> Setting[list[Sending]]:
        return Setting(self._database, f"lms grades {assignment}", list[Sending], "[]")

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
