"""Students' questions about a published score, and the staff's replies."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from grader.apps.server.database import Database
from grader.classroom.policy.items import TASK
from grader.results.model import Result


class Item(NamedTuple):
    """What a student can question: a mark by hand, an exercise's checks, or else the total."""

    exercise: str
    name: str
    title: str
    score: float | None

    @property
    def key(self) -> str:
        return f"{self.exercise}/{self.name}"


class RegradeRequest(NamedTuple):
    id: int
    assignment: str
    student: str
    result: str
    """The student's id in the results folder."""
    exercise: str
    item: str
    title: str
    text: str
    asked: float
    score: float | None
    """The item's score when it was questioned."""
    marker: str
    """Who gave that mark. If it is "", the request is for the instructors."""
    reply: str
    replied: float | None
    replier: str
    new_score: float | None
    """The item's score when the reply was sent."""

    @property
    def key(self) -> str:
        return f"{self.exercise}/{self.item}"


def items_of(final: Result) -> dict[str, Item]:
    found = []
    for one in () if final.absent else final.exercises:
        found += [Item(one.name, item.name, item.title, item.score) for item in one.manual]
        if one.checks:
            # With partial credit, which is how a marker would change it.
            by_hand = sum(item.score or 0 for item in one.manual if not item.name.startswith(TASK))
            score = None if one.score is None else round(one.score - by_hand, 6)
            found.append(Item(one.name, "", f"The checks of “{one.title}”", score))
    found.append(Item("", "", "The total, or a late penalty", final.score))
    return {item.key: item for item in found}


class RegradeRequests:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(
        self, assignment: str, student: str, result: str, item: Item, text: str, marker: str
    ) -> bool:
        """False if the student has questioned this item before."""
        sql = (
            "INSERT OR IGNORE INTO requests (assignment, student, result, exercise, item, title, "
            "score, text, asked, marker) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        )
        values = assignment, student, result, *item, text, time.time(), marker
        return bool(self._database.change(sql, *values))

    def reply(
        self, request: RegradeRequest, text: str, by: str, seen: str, score: float | None
    ) -> bool:
        """False if the reply is no longer the one that was `seen`."""
        values = text, time.time(), by, score, request.id, seen
        changed = "reply = ?, replied = ?, replier = ?, new_score = ?"
        sql = f"UPDATE requests SET {changed} WHERE id = ? AND reply = ?"
        return bool(self._database.change(sql, *values))

    def with_id(self, number: int) -> RegradeRequest | None:
        return next(self._select("id = ?", number), None)

    def of_student(self, assignment: str, student: str) -> list[RegradeRequest]:
        return list(self._select("assignment = ? AND student = ?", assignment, student))

    def of_assignment(self, assignment: str) -> list[RegradeRequest]:
        return list(self._select("assignment = ?", assignment))

    def for_staff(self, marker: str | None) -> list[RegradeRequest]:
        """One marker's, or all. Those that wait come first, in order of arrival."""
        found = self._select("? IS NULL OR marker = ? COLLATE NOCASE", marker, marker)
        return sorted(found, key=lambda one: (bool(one.replied), -(one.replied or -one.asked)))

    def waiting(self, marker: str | None) -> int:
        where = "replied IS NULL AND (? IS NULL OR marker = ? COLLATE NOCASE)"
        return int(
            self._database.value(f"SELECT count(*) FROM requests WHERE {where}", marker, marker)
        )

    def _select(self, where: str, *values: object) -> Iterator[RegradeRequest]:
        rows = self._database.rows(f"SELECT * FROM requests WHERE {where} ORDER BY id", *values)
        return map(RegradeRequest._make, rows)
