"""Giving each row of the policy's sheets to the students whom it is about.

A student gets the same rows, and the same errors, whether they are scored alone or with the class.
Each row is matched once and filed under its students, and each student then collects their own.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

from grader.classroom.policy.allocation import (
    Allocator,
    Recipient,
    Student,
    group_key,
    section_label,
)
from grader.classroom.policy.directory import Directory
from grader.classroom.policy.entries import Entry, Extension, HandInTime, Override, Ruling
from grader.classroom.policy.items import ItemKey
from grader.classroom.policy.lms import LmsKnowledge
from grader.classroom.policy.marks import Mark, credited_failures
from grader.classroom.policy.people import ROSTER
from grader.classroom.sheets import quoted
from grader.classroom.submissions.names import listed
from grader.errors import GraderError
from grader.results.model import Identity


class AmbiguousRow(GraderError):
    def __init__(self, entry: Entry, label: str, students: list[str]) -> None:
        super().__init__(
            f"{entry.row.place}: {quoted(label)} fits several students. "
            f"Name one of them by id: {listed(students)}."
        )
        self.students = students


class StudentRows:
    """The rows, filed under the ids of the students whom they are about."""

    def __init__(
        self, entries: Iterable[Entry], allocator: Allocator, *, whole_class: bool
    ) -> None:
        self._matcher, self._lms = RowMatcher(allocator), allocator.lms
        self._marks: dict[tuple[str, ItemKey], list[Mark]] = defaultdict(list)
        self._of_work: dict[str, list[Entry]] = defaultdict(list)
        self._of_group: dict[str, list[Entry]] = defaultdict(list)
        self._own: dict[str, list[Entry]] = defaultdict(list)
        self._errors: dict[str, GraderError] = {}
        self._unmatched: list[Entry] = []
        for entry in entries:
            try:
                self._file(entry)
            except AmbiguousRow as error:
                for student in error.students:
                    self._errors.setdefault(student, error)
        if not whole_class:
            # A mark that matches nobody here is for a classmate, whose partial credit counts too.
            for entry in self._unmatched:
                if isinstance(entry, Mark):
                    self._marks[repr(entry.who), entry.key].append(entry)
        self._credited = credited_failures(self._marks.values())

    def give_to(self, recipient: Recipient) -> None:
        """Give the student their rows. A faulty row raises only if it may be about them."""
        student = recipient.id
        if student in self._errors:
            raise self._errors[student]
        for rows in (self._of_group[student], self._own[student]):
            refuse_repeats(((entry, student) for entry in rows), self._lms)
        recipient.entries = [*self._of_work[student], *self._of_group[student], *self._own[student]]
        recipient.credited = self._credited

    def notes(self) -> Iterator[str]:
        """For staff: the rows that match nobody."""
        rows, marks = {}, defaultdict(list)
        for entry in self._unmatched:
            if isinstance(entry, Mark):
                marks[entry.row.path].append(self._lms.label_of(entry.who))
            elif not isinstance(entry, Extension) or entry.by_staff:
                rows[entry.row.place] = self._lms.label_of(entry.who)
        for place, label in rows.items():
            yield f"{place}: {quoted(label)} matches no student, so the row does nothing."
        for path, labels in marks.items():
            yield f"{path}: the marks for {listed(dict.fromkeys(labels))} match no student here."

    def _file(self, entry: Entry) -> None:
        matcher = self._matcher
        if isinstance(entry, HandInTime) and matcher.is_set_aside(entry):
            return
        if isinstance(entry, Mark | Ruling):
            found, rows = matcher.authors(entry), self._of_work
        elif found := matcher.student(entry):
            rows = self._own
            if isinstance(entry, HandInTime) and self._is_of_another_assignment(entry, found[0]):
                self._errors.setdefault(found[0].id, entry.row.error(self._lms.wrong_worksheet))
        elif isinstance(entry, Extension) and (found := matcher.section(entry)):
            entry, rows = replace(entry, for_section=True), self._of_work
        else:
            found, rows = matcher.group(entry) or None, self._of_group
        if found is None:
            self._unmatched.append(entry)
            return
        # A submission has one time, whichever member the sheet names.
        for recipient in matcher.with_group(found) if isinstance(entry, HandInTime) else found:
            rows[recipient.id].append(entry)
            if isinstance(entry, Mark):
                self._marks[recipient.id, entry.key].append(entry)

    def _is_of_another_assignment(self, time: HandInTime, recipient: Recipient) -> bool:
        """Whether the participant numbers differ, as they do between assignments."""
        numbers = {who.ids.get(self._lms.participant_id) for who in (time.who, recipient.identity)}
        return time.assignment is None and len(numbers - {None}) > 1


def refuse_repeats(entries: Iterable[tuple[Entry, str]], lms: LmsKnowledge) -> None:
    """Raise if a student has two overrides, or two staff extensions, for the same thing."""
    seen: dict[object, Entry] = {}
    for entry, student in entries:
        if isinstance(entry, Override) or (isinstance(entry, Extension) and entry.by_staff):
            exercise = entry.exercise if isinstance(entry, Override) else None
            first = seen.setdefault((type(entry), student, entry.assignment, exercise), entry)
            if first is not entry:
                raise entry.row.error(
                    f"row {first.row.number} already covers {lms.label_of(entry.who)} "
                    f"for {exercise or entry.assignment or 'everything'}. Keep one of the two."
                )


class RowMatcher:
    def __init__(self, allocator: Allocator) -> None:
        self.lms = allocator.lms
        self._groups = allocator.groups
        self._submissions = allocator.allocation.recipients
        self._set_aside = allocator.allocation.set_aside
        self._students = allocator.students
        self._by_id = {recipient.id: recipient for recipient in allocator.allocation.everyone}

    @cached_property
    def _directory(self) -> Directory[Student]:
        return Directory(self._identities(), self.lms)

    def _identities(self) -> Iterator[tuple[Student, Identity]]:
        for student in self._students:
            yield student, student.identity
            for name in {one.id for one in student.recipients} | {one.id for one in student.own}:
                yield student, Identity(ids={ROSTER: name})

    def is_set_aside(self, entry: Entry) -> bool:
        return entry.who.ids.get(ROSTER) in self._set_aside

    def authors(self, entry: Entry) -> list[Recipient] | None:
        """All who share the submission that a row is about. None if it matches nobody."""
        if (name := entry.who.ids.get(ROSTER, "")) in self._submissions:
            return self._submissions[name]
        return self.with_group(self.student(entry) or self.group(entry)) or None

    def submission(self, entry: Entry) -> str | None:
        """The id of the submission that a row is about, or of the student if they are absent."""
        authors = self.authors(entry)
        return self._submission_of.get(authors[0].id, authors[0].id) if authors else None

    @cached_property
    def _submission_of(self) -> dict[str, str]:
        return {one.id: name for name, found in self._submissions.items() for one in found}

    def student(self, entry: Entry) -> list[Recipient]:
        if recipient := self._by_id.get(entry.who.ids.get(ROSTER, "")):
            return [recipient]
        found = self._directory.find(entry.who)
        if len(found) > 1:
            ids = [student.recipients[0].id for student in found]
            raise AmbiguousRow(entry, self.lms.label_of(entry.who), ids)
        return found[0].recipients if found else []

    def group(self, entry: Entry) -> list[Recipient]:
        label = self.lms.label_of(entry.who)
        members = self._groups.get(group_key(label), [])
        named = [recipient for member in members for recipient in member.recipients]
        return named or self._submissions.get(label, [])

    def section(self, entry: Entry) -> list[Recipient]:
        return self._sections.get(group_key(self.lms.label_of(entry.who)), [])

    @cached_property
    def _sections(self) -> dict[str, list[Recipient]]:
        found = defaultdict(list)
        for recipient in self._by_id.values():
            for name in recipient.sections:
                found[group_key(section_label(name))].append(recipient)
        return found

    def with_group(self, recipients: list[Recipient]) -> list[Recipient]:
        ids = {name for recipient in recipients for name in (recipient.id, *recipient.sharing)}
        return [self._by_id[name] for name in ids]
