"""An assignment keeps the groups that it had at its deadline, or when it was published.

The roster has one column of groups, so regrouping for the next assignment would otherwise move
shared attempts, extensions and overrides of this one. A student who changes section stays in the
old one too, and so keeps its extension.
"""

import msgspec

from grader.apps.server.store import State, Store
from grader.apps.server.term import Term
from grader.course import Assignment


def term_of(store: Store, term: Term, assignment: Assignment, state: State, now: float) -> Term:
    """The term with this assignment's groups."""
    if state.groups in ("", term.groups_id) or not _is_over(term, assignment, state, now):
        return term
    if state.groups not in term.regrouped:
        stored = store.database.setting(f"groups {state.groups}")
        term.regrouped[state.groups] = term.with_groups(msgspec.json.decode(stored))
    return term.regrouped[state.groups]


def follow_roster(store: Store, term: Term, now: float) -> None:
    """Note the roster's groups for each assignment that is not over, or has no attempts."""
    for name, assignment in term.assignments.items():
        state = store.state(name)
        is_fixed = _is_over(term, assignment, state, now) and store.attempts.any_counts(name)
        if state.groups != term.groups_id and not (state.groups and is_fixed):
            take_groups(store, term, name)


def take_groups(store: Store, term: Term, assignment: str) -> None:
    with store.database.transaction():
        store.database.set(f"groups {term.groups_id}", msgspec.json.encode(term.groups).decode())
        store.update(assignment, groups=term.groups_id)


def share_with_newcomers(store: Store, term: Term, assignment: Assignment, now: float) -> None:
    """Who joined a group after it had handed in, and has no attempt, gets the group's.

    This waits until the groups are fixed, so that a slip in the roster shows no one's work.
    """
    grouped = [one for one in term.people.values() if one.group and not one.is_staff]
    if not (grouped and _is_over(term, assignment, store.state(assignment.name), now)):
        return
    attempts = dict(store.attempts.by_student(assignment.name))
    for person in (one for one in grouped if one.id not in attempts):
        team = term.team_of(person)
        own = {one for name in team for one in attempts.get(name, ()) if {*one.team} <= {*team}}
        for attempt in own:
            store.attempts.share(attempt, person.id)


def _is_over(term: Term, assignment: Assignment, state: State, now: float) -> bool:
    due = term.deadline(assignment).due
    return due.timestamp() < now if due else state.published is not None
