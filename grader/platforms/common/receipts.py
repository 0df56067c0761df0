"""Knowing which grades in an LMS are ours.

A receipt ends the comment that goes with each grade, so the LMS itself remembers what was sent.
The ledger keeps a copy for platforms that do not give comments back.
"""

import hashlib
import re
from pathlib import Path
from typing import Self

import msgspec

from grader.errors import GraderError
from grader.files import write_whole
from grader.results.model import Result

SCHEMA = 1
RECEIPT = re.compile(r"\[numgrade v1 (-?\d+(?:\.\d+)?|excused) ([0-9a-f]{12})\]")
# Receipts stay in the LMS, so a new field of Adjustment must not change their digests.
_ADJUSTMENT_FIELDS = ("kind", "reason", "before", "after", "exercise")


class Receipt(msgspec.Struct, frozen=True):
    score: float | None
    """None for an excusal."""
    digest: str

    @classmethod
    def of(cls, result: Result, score: float | None) -> Self:
        adjustments = [
            {name: getattr(change, name) for name in _ADJUSTMENT_FIELDS}
            for change in result.adjustments
        ]
        # Without messages and measurements: timings differ each time a fresh job grades.
        outcome = (
            (result.score, result.max_score, result.submitted_at, result.hidden_published),
            (adjustments, result.comments),
            [(c.id, c.status, c.score, c.mistake) for e in result.exercises for c in e.checks],
            *(exercise.manual for exercise in result.exercises if exercise.manual),
        )
        return cls(score, hashlib.sha256(msgspec.json.encode(outcome)).hexdigest()[:12])

    @classmethod
    def last_in(cls, text: str) -> Self | None:
        if not (found := RECEIPT.findall(text)):
            return None
        score, digest = found[-1]
        return cls(None if score == "excused" else float(score), digest)

    def __str__(self) -> str:
        score = "excused" if self.score is None else f"{self.score:.10g}"
        return f"[numgrade v1 {score} {self.digest}]"


class _Stored(msgspec.Struct):
    schema: int
    sent: dict[str, dict[str, Receipt]] = {}
    """By the assignment's address, then by the LMS's user id."""


class Ledger:
    def __init__(self, path: Path, address: str) -> None:
        self._path = path
        self._stored = _Stored(SCHEMA)
        if path.exists():
            try:
                self._stored = msgspec.json.decode(path.read_bytes(), type=_Stored)
            except msgspec.DecodeError as error:
                raise GraderError(
                    f"{path} is damaged ({error}). Delete it: pushing is safe without it."
                ) from error
            if self._stored.schema > SCHEMA:
                raise GraderError(f"{path} was written by a newer numgrade. Upgrade to read it.")
        self.sent = self._stored.sent.setdefault(address, {})

    def save(self) -> None:
        write_whole(self._path, msgspec.json.encode(self._stored))
