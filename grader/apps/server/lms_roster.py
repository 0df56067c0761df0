"""One roster, from the LMS's members and the rows of roster.csv, which may add groups and roles."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from grader.apps.server.lms_records import Member
from grader.classroom.policy import Policy
from grader.classroom.policy.allocation import Enrolled
from grader.classroom.policy.directory import Directory, id_key, merged
from grader.classroom.policy.people import ROSTER
from grader.classroom.policy.roster import STUDENT, Staff
from grader.platforms.common.knowledge import LMS_KNOWLEDGE
from grader.results.model import Identity

Row = Enrolled | Staff


class Resemblance:
    """Which of some people each of some members looks like, by ids, email or name."""

    def __init__(self, members: Iterable[Member], people: Mapping[str, Identity]) -> None:
        directory = Directory(((one.subject, one.identity) for one in members), LMS_KNOWLEDGE)
        self._subjects = {name: directory.find(who, name) for name, who in people.items()}
        self.of: dict[str, list[str]] = defaultdict(list)
        """By subject: the people's ids."""
        for name, subjects in self._subjects.items():
            for subject in subjects:
                self.of[subject].append(name)

    def only(self, member: Member) -> str | None:
        """The person who looks like this member, if neither looks like anyone else."""
        names = self.of[member.subject]
        return names[0] if len(names) == 1 == len(self._subjects[names[0]]) else None


def with_members(
    policy: Policy, ids: Sequence[str], members: Sequence[Member], invited: Collection[str]
) -> Policy:
    """`ids` has the id of each of the policy's students, and then of each of its staff."""
    listed: list[Row] = [*policy.roster, *policy.staff]
    rows = dict(zip(ids, listed, strict=True))
    own = {one.subject: rows.pop(one.person, None) for one in members}
    # A row that was added later may name a student in another way, such as by email.
    without_row = [one for one in members if not own[one.subject] and one.role == STUDENT]
    unused = {
        n: r.identity for n, r in rows.items() if isinstance(r, Enrolled) and n not in invited
    }
    resemblance = Resemblance(without_row, unused)
    for member in without_row:
        if name := resemblance.only(member):
            own[member.subject] = rows.pop(name)
    everyone = [*(row.identity for row in rows.values()), *(one.identity for one in members)]
    uses = Counter(value for who in everyone for value in _values(who))
    people = list(rows.values())
    for member in members:
        row = own[member.subject]
        identity = _identity(member, row, uses)
        if isinstance(row, Staff):
            people.append(row._replace(identity=identity))
        elif member.has_left:
            continue
        elif member.role != STUDENT:
            people.append(Staff(identity, member.role, ()))
        else:
            people.append(replace(row, identity=identity) if row else Enrolled(identity, None))
    students = [one for one in people if isinstance(one, Enrolled)]
    return replace(policy, roster=students, staff=[one for one in people if isinstance(one, Staff)])


def _values(identity: Identity) -> set[str]:
    ids = (value for kind, value in identity.ids.items() if kind != "lti")
    return {id_key(value) for value in (identity.email, *ids) if value}


def _identity(member: Member, row: Row | None, uses: Mapping[str, int]) -> Identity:
    """People can edit their email and ids in an LMS, so one that two people have names neither."""
    name, email, ids = member.identity.name, member.identity.email, member.identity.ids
    unique = Identity(
        name,
        email if email and uses[id_key(email)] == 1 else None,
        {kind: one for kind, one in ids.items() if kind != "lti" and uses[id_key(one)] == 1},
    )
    both = merged(row.identity, unique) if row else unique
    ids = {ROSTER: member.person, **both.ids, "lti": member.subject}
    return Identity(both.name, both.email, ids)
