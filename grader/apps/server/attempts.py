"""Attempts and their results, as the database holds them."""

import itertools
import secrets
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from typing import Any

import msgspec
from msgspec import Struct

from grader.apps.server.database import Database
from grader.results.folder import Record
from grader.results.model import Result, Status
from grader.results.withholding import before_publishing


class Kind(StrEnum):
    COUNTS = "counts"
    PRACTICE = "practice"
    """Handed in after the student could see the published results."""
    TRIAL = "trial"
    """Handed in by staff."""
    SET_ASIDE = "set aside"
    """An instructor chose another attempt."""


class Outcome(Struct, frozen=True, gc=False):
    """What lists need to know of an attempt's result, before any policy."""

    version: str
    """A digest of the course that it was graded with."""
    stamp: str
    """A digest of the result."""
    score: float | None
    max_score: float
    public_score: float | None
    public_max: float
    has_hidden: bool
    at_most: float
    """The score if each check that has yet to be graded passes."""
    has_failed: bool
    """Some check was not graded, through no fault of the files."""
    is_free: bool
    """It uses up none of the day's attempts."""
    exercises: tuple[str, ...]


class Attempt(Struct, frozen=True, gc=False):
    id: int
    key: str
    """Its name in URLs, which cannot be guessed."""
    assignment: str
    author: str
    team: tuple[str, ...]
    """All who share it, including the author."""
    arrived: float
    kind: Kind
    digest: str
    """Equal for equal files."""
    outcome: Outcome | None = None
    proposed: Outcome | None = None
    """From a regrade that staff have not applied yet."""


_COLUMNS = "id, key, attempts.assignment, author, team, arrived, kind, digest, outcome, proposed"
_OUTCOME = msgspec.json.Decoder(Outcome)
_TEAM = msgspec.json.Decoder(tuple[str, ...])
_OF_MEMBERS = "members JOIN attempts ON id = attempt WHERE members.assignment = ?"


class Attempts:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(
        self,
        assignment: str,
        author: str,
        team: Sequence[str],
        arrived: float,
        kind: Kind,
        digest: str,
        files: Mapping[str, str],
        size: int,
    ) -> Attempt:
        """`files` has the stored name of each file, by the path that it was handed in under."""
        change, key = self._database.change, secrets.token_hex(12)
        with self._database.transaction():
            change(
                "INSERT INTO attempts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL)",
                *(key, assignment, author, _json(team), arrived, kind, digest, size),
            )
            number = self._database.value("SELECT last_insert_rowid()")
            for student in team:
                change("INSERT INTO members VALUES (?, ?, ?)", assignment, student, number)
            for path, stored in files.items():
                change("INSERT INTO uploads VALUES (?, ?, ?)", number, path, stored)
        return Attempt(number, key, assignment, author, tuple(team), arrived, kind, digest)

    def with_key(self, key: str) -> Attempt | None:
        return next(self._select("attempts WHERE key = ?", key), None)

    def with_id(self, number: int) -> Attempt:
        return next(self._select("attempts WHERE id = ?", number))

    def of_student(self, assignment: str, student: str) -> list[Attempt]:
        """In order of arrival."""
        found = self._select(f"{_OF_MEMBERS} AND student = ?", assignment, student)
        return _in_order(found)

    def by_student(self, assignment: str) -> Iterator[tuple[str, list[Attempt]]]:
        """Each student who has attempts that could count, with those in order of arrival."""
        rows = self._database.rows(
            f"SELECT student, {_COLUMNS} FROM {_OF_MEMBERS} AND kind = ? ORDER BY student",
            *(assignment, Kind.COUNTS),
        )
        for student, own in itertools.groupby(rows, lambda row: row[0]):
            yield student, _in_order(_attempt(row[1:]) for row in own)

    def latest(self, assignment: str, most: int) -> list[Attempt]:
        newest = "attempts WHERE assignment = ? ORDER BY arrived DESC LIMIT ?"
        return list(self._select(newest, assignment, most))

    def failed(self, assignment: str) -> list[Attempt]:
        where = "assignment = ? AND json_extract(outcome, '$.has_failed')"
        return list(self._select(f"attempts WHERE {where}", assignment))

    def choose(self, attempt: Attempt) -> None:
        """Make it count for its team, in place of all their other attempts so far."""
        with self._database.transaction():
            for student in attempt.team:
                for other in self.of_student(attempt.assignment, student):
                    if other.kind is Kind.COUNTS or other.id == attempt.id:
                        kind = Kind.COUNTS if other.id == attempt.id else Kind.SET_ASIDE
                        sql = "UPDATE attempts SET kind = ? WHERE id = ?"
                        self._database.change(sql, kind, other.id)

    def share(self, attempt: Attempt, student: str) -> None:
        """Add the student to its team."""
        change, row = self._database.change, (attempt.assignment, student, attempt.id)
        with self._database.transaction():
            team = sorted({*self.with_id(attempt.id).team, student})
            change("UPDATE attempts SET team = ? WHERE id = ?", _json(team), attempt.id)
            change("INSERT OR IGNORE INTO members VALUES (?, ?, ?)", *row)

    def students(self) -> list[str]:
        """Everyone who has made or shared an attempt."""
        return self._database.distinct("members", "student")

    def any_counts(self, assignment: str) -> bool:
        sql = "SELECT 1 FROM attempts WHERE assignment = ? AND kind = ?"
        return bool(self._database.value(sql, assignment, Kind.COUNTS))

    def practising(self, assignment: str) -> set[str]:
        """The students who have a practice attempt."""
        sql = f"SELECT student FROM {_OF_MEMBERS} AND kind = ?"
        return {student for (student,) in self._database.rows(sql, assignment, Kind.PRACTICE)}

    def last_id(self) -> int:
        return self._database.value("SELECT max(id) FROM attempts") or 0

    def totals(self) -> dict[str, int]:
        """How many attempts each assignment has."""
        return dict(self._database.rows("SELECT assignment, count(*) FROM attempts GROUP BY 1"))

    def bytes_since(self, author: str, since: float) -> int:
        sql = "SELECT total(size) FROM attempts WHERE author = ? AND arrived > ?"
        return int(self._database.value(sql, author, since))

    def files(self, attempt: Attempt) -> dict[str, str]:
        sql = "SELECT path, stored FROM uploads WHERE attempt = ? ORDER BY path"
        return dict(self._database.rows(sql, attempt.id))

    def record(self, attempt: Attempt, *, proposed: bool = False) -> Record:
        # The current record stands in for a proposed one that was applied a moment ago.
        sql = "SELECT record FROM records WHERE attempt = ? AND is_regrade <= ? ORDER BY is_regrade"
        packed = self._database.value(f"{sql} DESC", attempt.id, proposed)
        return msgspec.json.decode(zlib.decompress(packed), type=Record)

    def save_result(
        self, number: int, outcome: Outcome, record: bytes, size: int, *, proposed: bool
    ) -> None:
        """`record` is from `pack`, and `size` is that of the files once they are unpacked."""
        change, column = self._database.change, "proposed" if proposed else "outcome"
        with self._database.transaction():
            change("REPLACE INTO records VALUES (?, ?, ?)", number, proposed, record)
            change(
                f"UPDATE attempts SET {column} = ?, size = max(size, ?) WHERE id = ?",
                *(_json(outcome), size, number),
            )

    def end_regrade(self, assignment: str, *, apply: bool) -> None:
        """Make the proposed results the current ones, or else drop them."""
        regraded = "assignment = ? AND proposed IS NOT NULL"
        records = f"is_regrade AND attempt IN (SELECT id FROM attempts WHERE {regraded})"
        verb = "UPDATE OR REPLACE records SET is_regrade = 0" if apply else "DELETE FROM records"
        kept = "proposed" if apply else "outcome"
        with self._database.transaction():
            self._database.change(f"{verb} WHERE {records}", assignment)
            sql = f"UPDATE attempts SET outcome = {kept}, proposed = NULL WHERE {regraded}"
            self._database.change(sql, assignment)

    def _select(self, source: str, *values: object) -> Iterator[Attempt]:
        return map(_attempt, self._database.rows(f"SELECT {_COLUMNS} FROM {source}", *values))


def outcome_of(result: Result, version: str, stamp: str, at_fault: Collection[str]) -> Outcome:
    """`at_fault` names the exercises that were not graded because of the files."""
    names = tuple(one.name for one in result.exercises)
    public = before_publishing(result, "public")
    checks = [check for one in result.exercises for check in one.checks]
    ungraded = [
        check
        for one in result.exercises
        for check in one.checks
        if check.status is Status.NOT_GRADED and one.name not in at_fault
    ]
    earned = sum(check.score or 0 for check in checks)
    has_failed = any(not check.is_unconfirmed for check in ungraded)
    # Otherwise one unreadable file would buy free feedback on all the other exercises.
    is_partly_read = 0 < len({*at_fault} & {*names}) < len(names)
    return Outcome(
        version=version,
        stamp=stamp,
        score=result.score,
        max_score=result.max_score,
        public_score=public.score,
        public_max=public.max_score,
        has_hidden=any(check.hidden for check in checks),
        at_most=round(earned + sum(check.max_score for check in ungraded), 6),
        has_failed=has_failed,
        is_free=has_failed or (public.score is None and not is_partly_read),
        exercises=names,
    )


def pack(record: Record) -> bytes:
    return zlib.compress(msgspec.json.encode(record))


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _in_order(attempts: Iterable[Attempt]) -> list[Attempt]:
    return sorted(attempts, key=lambda one: (one.arrived, one.id))


def _attempt(row: Sequence[Any]) -> Attempt:
    number, key, assignment, author, team, arrived, kind, digest, outcome, proposed = row
    return Attempt(
        *(number, key, assignment, author, _TEAM.decode(team), arrived, Kind(kind), digest),
        outcome=_OUTCOME.decode(outcome) if outcome else None,
        proposed=_OUTCOME.decode(proposed) if proposed else None,
    )
