"""The course, its policy and its people, as they were read at one moment."""

import contextlib
import copy
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from grader.apps.server.lms_roster import with_members
from grader.apps.server.store import Store
from grader.classroom.policy import Policy, Recipient, load_policy
from grader.classroom.policy.allocation import group_key
from grader.classroom.policy.deadlines import Deadline
from grader.classroom.policy.directory import unpadded
from grader.classroom.policy.people import ROSTER
from grader.classroom.policy.policy import Groups, find_sheet
from grader.classroom.policy.roster import INSTRUCTOR, STUDENT
from grader.classroom.submissions import Wanted, wanted_by
from grader.course import Assignment, Course, load_course
from grader.errors import GraderError
from grader.grading.fingerprints import digest
from grader.platforms.common.knowledge import LMS_KNOWLEDGE
from grader.results.model import Identity
from grader.text import safe_id


@dataclass(frozen=True)
class Person:
    id: str
    role: str
    recipient: Recipient
    """The person as `classroom.policy` knows them, with their rows of the sheets."""
    group: str = ""

    @property
    def name(self) -> str:
        return self.recipient.identity.name or self.id

    @property
    def is_staff(self) -> bool:
        return self.role != STUDENT

    @property
    def is_instructor(self) -> bool:
        return self.role == INSTRUCTOR


class Term:
    def __init__(self, root: Path, sheets: Path, store: Store | None = None) -> None:
        """The store knows who was given a link, who came from an LMS, and who has left."""
        self.course = load_course(root)
        self.policy = load_policy(self.course, sheets, LMS_KNOWLEDGE, with_marks=False)
        self.assignments = assignments_of(self.course)
        self._invited = store.tokens.invited() if store else {}
        members = [one for one in store.lms.members().values() if one.person] if store else []
        if self._invited and not members and not find_sheet(sheets, "roster", []):
            raise GraderError(f"{sheets} has no roster.csv any more. Put it back.")
        if members:
            ids = [one.id for one in _people(self.policy, self._invited, {})]
            self.policy = with_members(self.policy, ids, members, self._invited)
        self._by_subject = {one.subject: one.person for one in members}
        self._enrol()
        self._former = self._without_namesakes(store.names() if store else {})

    def _without_namesakes(self, names: Mapping[str, str]) -> dict[str, str]:
        """The names of those who have left. Policy would give their work to a namesake."""
        if not (gone := names.keys() - self.people.keys()):
            return {}
        roster = self.policy.roster_directory()
        return {one: names[one] for one in gone if not roster.find(Identity(names[one]))}

    def _enrol(self) -> None:
        people = _people(self.policy, self._invited, self._by_subject)
        self.people = {one.id: one for one in people}
        self.groups: Groups = {
            one.id: (one.group, tuple(one.recipient.sections))
            for one in self.people.values()
            if one.group or one.recipient.sections
        }
        self.groups_id = digest(ascii(sorted(self.groups.items())))
        self.regrouped: dict[str, Term] = {}
        """This term with the groups of other times, by their id."""
        self._teams: dict[str, list[str]] = defaultdict(list)
        for person in self.people.values():
            self._teams[group_key(person.group)].append(person.id)

    def with_groups(self, groups: Groups) -> "Term":
        other = copy.copy(self)
        other.policy = self.policy.with_groups(self._by_label(groups))
        other._enrol()
        return other

    def _by_label(self, groups: Groups) -> Groups:
        """The same groups, keyed as `Policy.with_groups` wants them."""
        known = (self.people[name] for name in groups if name in self.people)
        return {LMS_KNOWLEDGE.label_of(one.recipient.identity): groups[one.id] for one in known}

    def person(self, name: str) -> Person:
        """The person with this id, even if they have left the roster."""
        return self.people.get(name) or Person(
            name, STUDENT, Recipient(name, Identity(self._former.get(name), ids={ROSTER: name}))
        )

    def team_of(self, person: Person) -> tuple[str, ...]:
        return tuple(sorted(self._teams[group_key(person.group)])) if person.group else (person.id,)

    def deadline(self, assignment: Assignment) -> Deadline:
        return self.policy.rules.deadlines.get(assignment.name) or Deadline(assignment, None)

    def local(self, timestamp: float) -> datetime:
        """The time in the course's zone, or else in this machine's."""
        zone = self.policy.rules.zone
        return datetime.fromtimestamp(timestamp, zone).astimezone(zone)

    @cached_property
    def wanted(self) -> Wanted:
        """What students hand in, for the exercises whose files can be read."""
        return wanted_by(without_broken(self.course))


def without_broken(course: Course, keep: Collection[str] = ()) -> Course:
    """The course without the exercises that cannot be read, so that they stop no others."""
    readable = {}
    for name, exercise in course.exercises.items():
        with contextlib.suppress(*() if name in keep else (GraderError, OSError, SyntaxError)):
            _ = exercise.tasks, exercise.answer_paths
            readable[name] = exercise
    return replace(course, exercises=readable)


def assignments_of(course: Course) -> dict[str, Assignment]:
    """In a course that has none, each exercise is an assignment. Each has a title."""
    found = course.assignments or [
        Assignment(name=name, title=exercise.title, exercises=(name,))
        for name, exercise in course.exercises.items()
    ]
    return {one.name: replace(one, title=one.title or one.name) for one in found if one.exercises}


def assignment_of(course: Course, name: str) -> Assignment:
    if (found := assignments_of(course).get(name)) is None:
        raise GraderError(f"course.toml has no assignment {name}.")
    return found


def exercises_in(course: Course, assignment: Assignment) -> list[str]:
    """In teaching order, as a results folder has them."""
    return [name for name in course.exercises if name in assignment.exercises]


def _people(
    policy: Policy, invited: Collection[str], by_subject: Mapping[str, str]
) -> Iterator[Person]:
    students = zip(policy.assign([]).absent, policy.roster, strict=True)
    found = [(STUDENT, recipient, enrolled.group or "") for recipient, enrolled in students]
    for identity, role, _ in policy.staff:
        found.append((role, Recipient(safe_id(LMS_KNOWLEDGE.label_of(identity)), identity), ""))
    known = {recipient.id for _, recipient, _ in found} | {*by_subject.values()}
    unclaimed = {unpadded(name.casefold()): name for name in invited if name not in known}
    for role, recipient, group in found:
        name, identity = recipient.id, recipient.identity
        if (subject := identity.ids.get("lti", "")) in by_subject:
            name = by_subject[subject]
        elif unclaimed and name not in invited:
            # A new roster may lead with another kind of id, or spell it in another case or without
            # leading zeros. People keep their links and attempts.
            ids = filter(None, (name, *identity.ids.values(), identity.email))
            labels = (unpadded(safe_id(one).casefold()) for one in ids)
            name = unclaimed.pop(next((one for one in labels if one in unclaimed), ""), name)
        yield Person(name, role, recipient, group)
