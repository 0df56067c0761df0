"""The attempts that wait to be graded. One leaves in the transaction that stores its result."""

import time
from collections.abc import Collection, Iterator
from typing import NamedTuple

from grader.apps.server.attempts import Attempt, Kind
from grader.apps.server.database import Database

_ONE = "attempt = ? AND is_regrade = ?"


class Ticket(NamedTuple):
    attempt: int
    is_regrade: bool


class Queue:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, attempt: Attempt, *, is_regrade: bool = False) -> None:
        sql = "INSERT OR IGNORE INTO queue VALUES (?, ?, ?, ?, 0)"
        self._database.change(sql, attempt.id, is_regrade, attempt.assignment, time.time())

    def remove(self, ticket: Ticket) -> bool:
        """Whether it was still there."""
        return bool(self._database.change(f"DELETE FROM queue WHERE {_ONE}", *ticket))

    def drop_regrades(self, assignment: str) -> None:
        self._database.change("DELETE FROM queue WHERE assignment = ? AND is_regrade", assignment)

    def in_order(self, assignment: str, *, is_regrade: bool) -> Iterator[Ticket]:
        sql = "SELECT attempt FROM queue WHERE assignment = ? AND is_regrade = ?"
        rows = self._database.rows(f"{sql} ORDER BY since, attempt", assignment, is_regrade)
        return (Ticket(attempt, is_regrade) for (attempt,) in rows)

    def send_to_back(self, attempt: Attempt) -> None:
        """Put the other attempts of this one's author behind everyone who is waiting now."""
        self._database.change(
            "UPDATE queue SET since = ? WHERE is_regrade = 0 AND attempt IN (SELECT id "
            "FROM attempts INDEXED BY attempts_of_author WHERE assignment = ? AND author = ?)",
            *(time.time(), attempt.assignment, attempt.author),
        )

    def tries(self, ticket: Ticket) -> int:
        """How often grading it has failed."""
        return self._database.value(f"SELECT tries FROM queue WHERE {_ONE}", *ticket) or 0

    def count_try(self, ticket: Ticket) -> None:
        self._database.change(f"UPDATE queue SET tries = tries + 1 WHERE {_ONE}", *ticket)

    def has(self, attempt: Attempt) -> bool:
        return bool(self._database.value(f"SELECT 1 FROM queue WHERE {_ONE}", attempt.id, False))

    def count_ahead_of(self, attempt: Attempt, without: Collection[Ticket]) -> int:
        left_out = ", ".join(str(one.attempt) for one in without if not one.is_regrade)
        sql = (
            "SELECT count(*) FROM queue WHERE assignment = ? AND is_regrade = 0 "
            f"AND (since, attempt) < (SELECT since, attempt FROM queue WHERE {_ONE}) "
            f"AND attempt NOT IN ({left_out})"
        )
        return int(self._database.value(sql, attempt.assignment, attempt.id, False))

    def length(self, assignment: str, *, is_regrade: bool = False) -> int:
        sql = "SELECT count(*) FROM queue WHERE assignment = ? AND is_regrade = ?"
        return int(self._database.value(sql, assignment, is_regrade))

    def oldest_arrival(self, assignment: str) -> float | None:
        """When the first of the waiting attempts that could count came in."""
        oldest: float | None = self._database.value(
            "SELECT min(arrived) FROM queue CROSS JOIN attempts ON id = attempt "
            "WHERE queue.assignment = ? AND is_regrade = 0 AND kind = ?",
            *(assignment, Kind.COUNTS),
        )
        return oldest

    def assignments(self) -> list[str]:
        return self._database.distinct("queue", "assignment")
