"""Following who is in the tied course, and deciding who each of them is here.

A member is known by issuer and subject. Names, emails and other ids count only once, when a member
is first seen and may be someone whom the server knows already.
"""

import contextlib
import itertools
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from grader.apps.server.lms_records import Member
from grader.apps.server.lms_roster import Resemblance
from grader.apps.server.store import Store
from grader.apps.server.term import Person, Term
from grader.classroom.policy.directory import id_key
from grader.classroom.policy.roster import STUDENT
from grader.platforms.common.http import LmsError
from grader.platforms.common.knowledge import LMS_KNOWLEDGE
from grader.platforms.lti.launches import Launch
from grader.platforms.lti.model import role_of
from grader.platforms.lti.services import Membership
from grader.text import safe_id

SOMEONE_NEW = "/"
"""The choice for a member who is none of the people whom they resemble. No id can be this."""


def follow_list(store: Store, term: Term, listed: Sequence[Membership]) -> None:
    with_role = {str(one.user_id): one for one in listed if role_of(one.roles)}
    if not with_role:
        raise LmsError("The LMS lists no one in the course, so the roster stays as it was.")
    with changing(store, term) as members:
        for subject, old in members.items():
            if old.listed_as and subject not in with_role:
                members[subject] = replace(old, has_left=True)
        for subject, one in with_role.items():
            old, role = members.get(subject, Member(subject, one.identity())), role_of(one.roles)
            is_stale = old.has_left or old.listed_as not in ("", role) or old.launched_as == role
            members[subject] = replace(
                old,
                identity=one.identity(),
                listed_as=role,
                launched_as="" if is_stale else old.launched_as,
                has_left=False,
            )


def note_launch(store: Store, term: Term, launch: Launch) -> Member:
    role, old = role_of(launch.roles), store.lms.member(launch.sub)

    def updated(member: Member | None) -> Member:
        member = member or Member(launch.sub, launch.identity)
        return replace(member, launched_as="" if role == member.listed_as else role, has_left=False)

    if old and old.person and updated(old) == old:
        return old
    with changing(store, term) as members:
        members[launch.sub] = updated(members.get(launch.sub))
    return members[launch.sub]


def end_launched_role(store: Store, term: Term, person: str) -> None:
    """A role that the LMS's list does not show has to be shown again, by a new launch."""
    with changing(store, term) as members:
        for subject, one in members.items():
            if one.person == person and one.listed_as:
                members[subject] = replace(one, launched_as="")


def settle(store: Store, term: Term, choices: Mapping[str, str]) -> None:
    """Apply what an instructor said of the members who wait: a person's id, by subject."""
    with changing(store, term) as members:
        claimed = {one.person for one in members.values()}
        taken = _taken_ids(_ids_in_use(store), term, members)
        for subject, name in choices.items():
            if (member := members.get(subject)) is None or member.person:
                continue
            if name == SOMEONE_NEW:
                members[subject] = replace(member, person=_new_id(member, taken), resembles=())
            elif name in member.resembles and name not in claimed:
                members[subject] = replace(member, person=name, resembles=())
                claimed.add(name)


@contextlib.contextmanager
def changing(store: Store, term: Term) -> Iterator[dict[str, Member]]:
    """The members, to edit. New ones are then given their ids."""
    with store.database.transaction():
        members = dict(before := store.lms.members())
        yield members
        _identify(store, term, members)
        changed = [one for one in members.values() if one != before.get(one.subject)]
        store.lms.save_members(changed)
        for member in changed:
            if (old := before.get(member.subject)) and old.role == STUDENT != member.role:
                # A student's session lasts too long for staff, who may lose their role again.
                store.tokens.close_sessions(member.person)
    store.lms.changes += bool(changed)


def _identify(store: Store, term: Term, members: dict[str, Member]) -> None:
    if not (new := [one for one in members.values() if not (one.person or one.has_left)]):
        return
    in_use = _ids_in_use(store)
    unclaimed = sorted({*term.people, *in_use} - {one.person for one in members.values()})
    resemblance = Resemblance(new, {n: term.person(n).recipient.identity for n in unclaimed})
    taken = _taken_ids(in_use, term, members)

    def has_something_to_lose(name: str) -> bool:
        return name in in_use or term.person(name).is_staff

    for member in new:
        name, alike = resemblance.only(member), resemblance.of[member.subject]
        is_student = member.role == STUDENT
        if name and (
            _is_proven(member, term.person(name))
            or (is_student and not has_something_to_lose(name))
        ):
            members[member.subject] = replace(member, person=name, resembles=())
        elif is_student and any(map(has_something_to_lose, alike)):
            members[member.subject] = replace(member, resembles=tuple(alike))
        else:
            members[member.subject] = replace(member, person=_new_id(member, taken), resembles=())


def _is_proven(member: Member, person: Person) -> bool:
    """Whether the roster gives their subject, or both their email and another id of theirs."""
    ours, theirs = person.recipient.identity, member.identity
    if ours.ids.get("lti") == member.subject:
        return True
    email = id_key(theirs.email or "")
    ids = {id_key(value) for kind, value in theirs.ids.items() if kind != "lti"} - {email}
    is_same = (
        email and email == id_key(ours.email or "") and ids & {*map(id_key, ours.ids.values())}
    )
    return bool(is_same) and person.is_staff == (member.role != STUDENT)


def _ids_in_use(store: Store) -> set[str]:
    return {*store.tokens.invited(), *store.attempts.students()}


def _taken_ids(in_use: set[str], term: Term, members: Mapping[str, Member]) -> set[str]:
    ids = *term.people, *in_use
    labels = (one.recipient.id for one in term.people.values())
    return set(map(id_key, (*ids, *labels, *(one.person for one in members.values()))))


def _new_id(member: Member, taken: set[str]) -> str:
    label = LMS_KNOWLEDGE.label_of(member.identity)
    names = (safe_id(label, f"-{nth}" * (nth > 1)) for nth in itertools.count(1))
    name = next(one for one in names if id_key(one) not in taken)
    taken.add(id_key(name))
    return name
