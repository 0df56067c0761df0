"""Giving each row of the policy's sheets to the students whom it is about."""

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
from grader.results.model import Identity


def give_rows(entries: Iterable[Entry], allocator: Allocator) -> list[Entry]:
    """Give each student their rows, and return the rows that match nobody."""
    matcher, lms, unmatched = RowMatcher(allocator), allocator.lms, []
    # By student, in the order in which they apply.
    of_work, of_group, own = (defaultdict[str, list[Entry]](list) for _ in range(3))
    marks: dict[tuple[str, ItemKey], list[Mark]] = defaultdict(list)
    for entry in entries:
        if isinstance(entry, HandInTime) and matcher.is_set_aside(entry):
            continue
        if isinstance(entry, Mark | Ruling):
            found, rows = matcher.authors(entry), of_work
        elif found := matcher.student(entry):
            rows = own
            if isinstance(entry, HandInTime) and _is_of_another_assignment(entry, found[0], lms):
                raise entry.row.error(lms.wrong_worksheet)
        elif isinstance(entry, Extension) and (found := matcher.section(entry)):
            entry, rows = replace(entry, for_section=True), of_work
        else:
            found, rows = matcher.group(entry) or None, of_group
        if found is None:
            unmatched.append(entry)
            continue
        # A submission has one time, whichever member the sheet names.
        for recipient in matcher.with_group(found) if isinstance(entry, HandInTime) else found:
            rows[recipient.id].append(entry)
            if isinstance(entry, Mark):
                marks[recipient.id, entry.key].append(entry)
    credited = credited_failures(marks.values())
    for recipient in allocator.allocation.everyone:
        student = recipient.id
        for rows in (of_group, own):
            refuse_repeats(((entry, student) for entry in rows[student]), lms)
        recipient.entries = [*of_work[student], *of_group[student], *own[student]]
        recipient.credited = credited
    return unmatched


def notes_on(unmatched: Iterable[Entry], lms: LmsKnowledge) -> Iterator[str]:
    rows, marks = {}, defaultdict(list)
    for entry in unmatched:
        if isinstance(entry, Mark):
            marks[entry.row.path].append(lms.label_of(entry.who))
        elif not isinstance(entry, Extension) or entry.by_staff:
            rows[entry.row.place] = lms.label_of(entry.who)
    for place, label in rows.items():
        yield f"{place}: {quoted(label)} matches no student, so the row does nothing."
    for path, labels in marks.items():
        yield f"{path}: the marks for {listed(dict.fromkeys(labels))} match no student here."


def _is_of_another_assignment(time: HandInTime, recipient: Recipient, lms: LmsKnowledge) -> bool:
    """Whether the participant numbers differ, as they do between assignments."""
    numbers = {who.ids.get(lms.participant_id) for who in (time.who, recipient.identity)}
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
            raise entry.row.error(
                f"{quoted(self.lms.label_of(entry.who))} fits several students. "
                f"Name one of them by id: {listed(ids)}."
            )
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
