"""Decides which students each submission counts for.

Every student gets a result, and no result id is under two submissions. Submissions are matched to
the roster and shared with the author's group. A student then gets the one that staff chose, else
their own, else their group's latest. A match that is in doubt is flagged, not guessed.
"""

import itertools
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from typing import Protocol

from grader.classroom.policy.directory import Directory, have_a_part_in_common, merged
from grader.classroom.policy.entries import Entry
from grader.classroom.policy.items import ItemKey
from grader.classroom.policy.lms import LmsKnowledge
from grader.classroom.policy.times import in_order
from grader.classroom.sheets import folded
from grader.classroom.submissions.names import listed
from grader.results.model import Identity
from grader.text import safe_id


@dataclass(frozen=True)
class Enrolled:
    identity: Identity
    group: str | None
    sections: tuple[str, ...] = ()
    marker: str = ""
    """Who marks this student's work, as the roster spells it."""


class HandedIn(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def identity(self) -> Identity: ...
    @property
    def members(self) -> tuple[Identity, ...]:
        """Who else shares it. If the author is among them, the roster's groups add nobody."""

    @property
    def submitted_at(self) -> datetime | None: ...
    @property
    def due(self) -> datetime | None:
        """The student's own deadline in the LMS."""

    @property
    def late(self) -> bool:
        """True if the LMS marks the submission as late, which it does without giving a time."""


@dataclass(eq=False)
class Recipient:
    """A student who gets a result."""

    id: str
    """The student's id, which is safe to use as a file name."""
    identity: Identity
    flags: list[str] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)
    """The rows of the policy's sheets that are about this student; their own come last."""
    sharing: Collection[str] = ()
    """The ids of everyone whom the same submission counts for."""
    group: Sequence[str] = ()
    """The names of those students, if there are several."""
    rivals: Sequence[str] = ()
    """The submissions that could count for this student, if there are several."""
    credited: Collection[tuple[ItemKey, str]] = ()
    """The failures for which a group in this class has partial credit."""
    sections: Sequence[str] = ()
    marker: str = ""


@dataclass
class Allocation:
    recipients: dict[str, list[Recipient]]
    """The recipients of each submission, by its id. No recipient id is under two submissions."""
    absent: list[Recipient]
    """Students on the roster with no submission. A flagged one may have one, so gets no zero."""
    notes: list[str]
    """Messages for staff."""
    set_aside: set[str] = field(default_factory=set)
    """Submissions that count for nobody, since staff chose another."""

    @property
    def everyone(self) -> list[Recipient]:
        return [one for group in (*self.recipients.values(), self.absent) for one in group]


@dataclass(eq=False)
class Student:
    identity: Identity
    group: str | None = None
    sections: Sequence[str] = ()
    marker: str = ""
    own: list[HandedIn] = field(default_factory=list)
    shared: list[HandedIn] = field(default_factory=list)
    """Handed in by others of the student's group."""
    flags: list[str] = field(default_factory=list)
    recipients: list[Recipient] = field(default_factory=list)


class Allocator:
    def __init__(
        self,
        roster: Sequence[Enrolled],
        handed_in: Sequence[HandedIn],
        zone: tzinfo | None,
        preferred: Collection[str],
        lms: LmsKnowledge,
    ) -> None:
        self.lms = lms
        self._preferred = preferred
        self._passed_over: set[str] = set()
        self._zone = zone
        self._has_roster = bool(roster)
        self.students = [
            Student(one.identity, one.group, one.sections, one.marker) for one in roster
        ]
        self._drop_stale_numbers(handed_in)
        self._enrolled = Directory(((one, one.identity) for one in self.students), lms)
        self._unlisted: dict[str, Student] = {}
        self.groups: dict[str, list[Student]] = defaultdict(list)
        for student in self.students:
            if student.group:
                self.groups[group_key(student.group)].append(student)
        self._group_ids: dict[str, dict[str, str]] = {}
        self._unlisted_groups: list[str] = []
        self.allocation = Allocation({submission.id: [] for submission in handed_in}, [], [])
        for submission in sorted(handed_in, key=lambda item: item.id):
            self._match_students(submission)
        authors = [(one.id, student.identity) for student in self.students for one in student.own]
        self._ids = StudentIds([submission.id for submission in handed_in], authors, lms)
        for student in self.students:
            self._give_result(student)
            for recipient in student.recipients:
                recipient.sections, recipient.marker = student.sections, student.marker
        for submission in handed_in:
            self._link_recipients(submission)

    def _drop_stale_numbers(self, handed_in: Sequence[HandedIn]) -> None:
        """Drop the roster's participant numbers if none matches: each assignment has new ones."""
        kind = self.lms.participant_id
        current = {submission.identity.ids.get(kind) for submission in handed_in} - {None}
        if current and not any(one.identity.ids.get(kind) in current for one in self.students):
            for student in self.students:
                ids = {other: id for other, id in student.identity.ids.items() if other != kind}
                rest = Identity(student.identity.name, student.identity.email, ids)
                student.identity = rest if self.lms.label_of(rest) else student.identity

    def _match_students(self, submission: HandedIn) -> None:
        if submission.identity in submission.members:
            self._student(submission.identity, submission.id).own.append(submission)
            for other in (one for one in submission.members if one != submission.identity):
                self._student(other).shared.append(submission)
            return
        if team := self._team(submission):
            # In a group assignment the number is the group's, and may equal a student's.
            if number := submission.identity.ids.get(self.lms.participant_id):
                self._group_ids[submission.id] = {f"{self.lms.participant_id}_group": number}
        else:
            member = self._named_member(submission.identity)
            author = self._student(member or submission.identity, submission.id)
            author.own.append(submission)
            self._detect_unlisted_group(submission, author)
            if member:
                return
            team = [author]
        team = [*team, *map(self._student, submission.members)]
        groups = dict.fromkeys(group_key(student.group) for student in team if student.group)
        for student in dict.fromkeys([*team, *(one for key in groups for one in self.groups[key])]):
            if not student.own or student.own[-1] is not submission:
                student.shared.append(submission)

    def _detect_unlisted_group(self, submission: HandedIn, author: Student) -> None:
        """Note group work that the roster lacks, by a group's name beside a member's id."""
        given, enrolled = submission.identity.name, author.identity.name
        may_be_a_member = any(kind in submission.identity.ids for kind in self.lms.member_ids)
        if self.groups or not may_be_a_member or not (given and enrolled):
            return
        if not have_a_part_in_common(given, enrolled):
            self._unlisted_groups.append(given)

    def _team(self, submission: HandedIn) -> list[Student]:
        """The roster's group, if the submission is named after one and not after a student."""
        identity = submission.identity
        group = self.groups.get(group_key(identity.name or submission.id))
        if not group:
            return []
        if self.lms.participant_id in identity.ids:
            return [] if self._enrolled.find(Identity(identity.name)) else group
        return [] if self._enrolled.find(identity, submission.id) else group

    def _named_member(self, identity: Identity) -> Identity | None:
        """The member in a `Group-Member` name, which older numbered downloads give group work."""
        name = identity.name or ""
        is_numbered = self.lms.participant_id in identity.ids
        if self.groups and is_numbered and not self._enrolled.find(Identity(name)):
            for dash in re.finditer("-", name):
                if group_key(name[: dash.start()]) in self.groups:
                    return Identity(name[dash.end() :], identity.email, identity.ids)
        return None

    def _student(self, identity: Identity, submission: str | None = None) -> Student:
        found = self._enrolled.find(identity, submission)
        if len(found) == 1:
            found[0].identity = merged(found[0].identity, identity)
            return found[0]
        # Without a roster match, two identities are one student only if they are exactly equal.
        key = repr(identity if identity.ids or identity.email else (identity, submission))
        if key not in self._unlisted:
            self._unlisted[key] = student = Student(identity)
            self.students.append(student)
            if self._has_roster:
                label = submission or self.lms.label_of(identity)
                problem = (
                    f"{label} fits several students on the roster "
                    f"({listed([self.lms.label_of(other.identity) for other in found])})"
                    if found
                    else f"{label} matches nobody on the roster"
                )
                student.flags.append(f"{problem}. Add the id to the right student's row.")
                self.allocation.notes.append(student.flags[-1])
                for other in found:
                    other.flags.append(f"{problem}, so that submission may be this student's.")
        return self._unlisted[key]

    def _give_result(self, student: Student) -> None:
        candidates = [*student.own, *student.shared]
        rivals = sorted(submission.id for submission in candidates)
        chosen = [submission for submission in candidates if submission.id in self._preferred]
        is_settled = len(chosen) == 1
        if is_settled:
            self._passed_over.update(set(rivals) - {chosen[0].id})
        else:
            chosen = student.own or sorted(student.shared, key=self._time, reverse=True)[:1]
        if len(chosen) > 1:
            self.allocation.notes.append(
                f"{self.lms.label_of(student.identity)} handed in "
                f"{listed([one.id for one in student.own])}. "
                "Each has a result. Choose the one that counts in `grader review`."
            )
        for submission in chosen:
            flags = list(student.flags)
            if len(rivals) > 1 and not is_settled:
                flags.append(
                    f"Several submissions could count for this student ({listed(rivals)}), "
                    f"and this result is for {submission.id}. Choose one in `grader review`."
                )
            identity = merged(
                student.identity, Identity(ids=self._group_ids.get(submission.id, {}))
            )
            own = [one.id for one in student.own if one is submission] or [
                one.id for one in student.own
            ]
            name = own[0] if own else self._ids.new(student.identity)
            choices = rivals if len(rivals) > 1 else ()
            student.recipients.append(Recipient(name, identity, flags, rivals=choices))
            self.allocation.recipients[submission.id].append(student.recipients[-1])
        if not chosen:
            if self._unlisted_groups:
                student.flags.append(
                    f"The download has work by groups ({listed(self._unlisted_groups)}), and does "
                    "not name their members. Add a column `group` to the roster."
                )
            absent = Recipient(self._ids.new(student.identity), student.identity, student.flags)
            student.recipients.append(absent)
            self.allocation.absent.append(absent)

    def _link_recipients(self, submission: HandedIn) -> None:
        recipients = self.allocation.recipients[submission.id]
        if not recipients and submission.id in self._passed_over:
            self.allocation.set_aside.add(submission.id)
        elif not recipients:
            # Every member has other work that counts. This still gets a result, for staff to see.
            flag = f"{submission.id} counts for nobody: each member has another submission."
            recipients.append(Recipient(submission.id, Identity(), [flag]))
            self.allocation.notes.append(flag)
        recipients.sort(key=lambda recipient: recipient.id != submission.id)
        sharing = frozenset(recipient.id for recipient in recipients)
        names = [recipient.identity.name or recipient.id for recipient in recipients]
        for recipient in recipients:
            recipient.sharing = sharing
            recipient.group = names if len(names) > 1 else ()

    def _time(self, submission: HandedIn) -> float:
        at = submission.submitted_at
        return float("-inf") if at is None else in_order(at, self._zone)


def group_key(name: str) -> str:
    return folded(name) or name


def section_label(name: str) -> str:
    """How a sheet names a section under `student`, so that it is not taken for an id."""
    return name if group_key(name).startswith("section") else f"section {name}"


class StudentIds:
    """Ids for students who have no submission of their own. Each names a folder of results."""

    def __init__(
        self, taken: Iterable[str], authors: Iterable[tuple[str, Identity]], lms: LmsKnowledge
    ) -> None:
        """`authors` pairs the id of each submission with who handed it in."""
        self._lms = lms
        self._taken = set(map(_file_key, taken))
        kinds = Counter(
            kind
            for submission, identity in authors
            for kind, label in _labels(identity).items()
            if label == submission
        )
        # The kind of id that names most submissions, so that all folders look alike.
        self._usual_kind = max(kinds, key=kinds.__getitem__, default="")

    def new(self, identity: Identity) -> str:
        label = _labels(identity).get(self._usual_kind) or self._lms.label_of(identity)
        name = next(name for name in _file_names(label) if _file_key(name) not in self._taken)
        self._taken.add(_file_key(name))
        return name


def _labels(identity: Identity) -> dict[str, str | None]:
    return {**identity.ids, "email": identity.email}


def _file_key(name: str) -> str:
    """Equal for names that macOS or Windows would take for one file."""
    return unicodedata.normalize("NFC", name).casefold()


def _file_names(label: str) -> Iterator[str]:
    """The label made safe as a file name, then other names in case that one is taken."""
    yield safe_id(label)
    yield from (safe_id(label, f"-{number}") for number in itertools.count(2))
