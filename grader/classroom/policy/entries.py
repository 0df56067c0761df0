"""The rows of the sheets that are about one student, once they are read."""

import hashlib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from grader.classroom.policy.deadlines import days_after
from grader.classroom.policy.times import Moment
from grader.classroom.sheets import Row
from grader.results.model import Identity


@dataclass(frozen=True, kw_only=True)
class Entry:
    row: Row
    who: Identity
    assignment: str | None
    note: str = ""
    """The reason for an extension or an excusal, which only staff see."""

    @property
    def place(self) -> str:
        return f"{self.row.path.name}, row {self.row.number}"


@dataclass(frozen=True, kw_only=True)
class Extension(Entry):
    due: datetime | None
    days: float = 0
    hours: float = 0
    by_staff: bool = True
    """False if it came with the class, from the LMS."""
    for_section: bool = False
    """It then counts beside a student's own extension, and not in its place."""

    def applied_to(self, due: datetime) -> datetime:
        """An extension never brings a deadline forward."""
        if self.due is not None:
            return max(due, self.due, key=datetime.timestamp)
        moved = days_after(due, self.days).astimezone(UTC) + timedelta(hours=self.hours)
        return moved.astimezone(due.tzinfo)


@dataclass(frozen=True, kw_only=True)
class Override(Entry):
    exercise: str | None
    score: float
    is_percent: bool
    reason: str
    confirmed: str = ""
    """When staff last confirmed it despite a flag."""


@dataclass(frozen=True, kw_only=True)
class Adjust(Entry):
    """Points added or taken away, whatever the score is."""

    exercise: str | None
    points: float
    reason: str


@dataclass(frozen=True, kw_only=True)
class StaffComment(Entry):
    exercise: str | None
    text: str


@dataclass(frozen=True, kw_only=True)
class HandInTime(Entry):
    moment: Moment
    by_staff: bool
    """True if the row is from the policy folder, and so overrides the time from the download."""
    flag: str = ""
    """For staff: what else the LMS says of this submission, such as that it is a draft."""
    on_time_flag: str = ""
    """Set if the LMS itself shows it as on time: what staff are told in place of a penalty."""


@dataclass(frozen=True, kw_only=True)
class Excusal(Entry):
    """The assignment is left out of this student's total for the term."""


@dataclass(frozen=True, kw_only=True)
class Choice(Entry):
    """Staff's choice of the file for an exercise or, if both are empty, of the submission."""

    submission: str
    exercise: str | None
    file: str
    version: str = ""
    """The `files_version` of the submission that it is for. A row typed by hand may have none."""


@dataclass(frozen=True, kw_only=True)
class Ruling(Entry):
    """Staff's decision on a pass that could not be confirmed from outside."""

    exercise: str
    test: str
    decision: str
    """`accept` or `reject`."""
    code: str
    """The version of the student's code that it is for. A row typed by hand may have none."""


def chosen_files(
    choices: Iterable[Choice],
    submission: str,
    exercises: Collection[str],
    files: Mapping[str, str] | None = None,
) -> dict[str, str]:
    """The file that staff chose as the answer, for each of `exercises` that has one.

    Given the `files` of the submission's record, choices that were made for others are left out.
    """
    return {
        one.exercise: one.file
        for one in choices
        if one.submission == submission and one.exercise and one.exercise in exercises
        if files is None or one.version in ("", files_version(files))
    }


def files_version(files: Mapping[str, str]) -> str:
    return "f" + hashlib.sha256(ascii(sorted(files.items())).encode()).hexdigest()[:10]
