"""Where one person stands on one assignment: their deadline, their attempts, and which counts."""

import dataclasses
import time
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from grader.apps.server.attempts import Attempt, Kind, Outcome, outcome_of
from grader.apps.server.groups import term_of
from grader.apps.server.store import Final, State, Store
from grader.apps.server.term import Person, Term
from grader.classroom.policy import Recipient
from grader.classroom.policy.entries import Excusal, Ruling
from grader.classroom.policy.lateness import own_deadline
from grader.classroom.policy.unconfirmed import Rulings
from grader.course import Assignment
from grader.results.model import Result


class Score(NamedTuple):
    points: float | None
    out_of: float
    is_public: bool = False
    """Hidden checks are left out of both."""


class Standing:
    def __init__(
        self,
        store: Store,
        term: Term,
        assignment: Assignment,
        person: Person,
        *,
        now: float | None = None,
        attempts: Sequence[Attempt] | None = None,
        state: State | None = None,
    ) -> None:
        self.store, self.assignment = store, assignment
        self.state = state or store.state(assignment.name)
        self.now = term.local(now or time.time())
        self.term = term = term_of(store, term, assignment, self.state, self.now.timestamp())
        self.person, self.deadline = term.person(person.id), term.deadline(assignment)
        team = (term.person(name).recipient for name in term.team_of(self.person))
        dues = (own_deadline(self.deadline, one.entries, term.policy.rules.zone) for one in team)
        self.due = max(filter(None, dues), key=datetime.timestamp, default=None)
        """A group has its members' latest deadline, so that no attempt is late for only some."""
        self.closes = self.deadline.closes_for(self.due)
        if attempts is None:
            attempts = store.attempts.of_student(assignment.name, person.id)
        self.attempts = attempts

    @property
    def has_opened(self) -> bool:
        opens = self.deadline.opens
        return not opens or self.now.timestamp() >= opens.timestamp()

    @property
    def is_closed(self) -> bool:
        return self.deadline.is_closed(self.due, self.now)

    @property
    def is_extended(self) -> bool:
        return self.due is not None and self.due != self.deadline.due

    @property
    def is_excused(self) -> bool:
        excusals = (one for one in self.person.recipient.entries if isinstance(one, Excusal))
        return any(one.assignment == self.assignment.name for one in excusals)

    @cached_property
    def is_published(self) -> bool:
        """Whether this person sees the results."""
        return self._is_time_for_results and not self.is_held

    @property
    def is_held(self) -> bool:
        return self._is_time_for_results and self.needs_regrade

    @property
    def needs_regrade(self) -> bool:
        """Whether the published scores come from other tests than this one does."""
        version = self.state.published_version
        return bool(self.state.published and version) and self.has_other_version(version)

    def has_other_version(self, version: str) -> bool:
        return any(one.outcome and one.outcome.version != version for one in self.contenders)

    @property
    def _is_time_for_results(self) -> bool:
        """A team gets no results while it has an extension."""
        return self.state.published is not None and self._extensions_end <= self.now.timestamp()

    @cached_property
    def _extensions_end(self) -> float:
        return (
            self.deadline.late_after(self.due).timestamp() if self.due and self.is_extended else 0
        )

    @property
    def requests_until(self) -> datetime | None:
        """When the time to question the published score ends, counted from when it was shown."""
        if not (self.is_published and self.assignment.regrade_days) or self.person.is_staff:
            return None
        shown = max(self.state.published or 0, self._extensions_end)
        return self.term.local(shown + self.assignment.regrade_days * 86_400)

    @property
    def feedback(self) -> str | None:
        """The `feedback` setting, while it holds anything back from this person."""
        return None if self.is_published else self.assignment.feedback or "public"

    @property
    def next_kind(self) -> Kind:
        if self.person.is_staff:
            return Kind.TRIAL
        if not self._is_time_for_results:
            return Kind.COUNTS
        # The published results would otherwise give later work an advantage over the class's.
        end = self.deadline.last_moment
        came_after_end = end and (self.state.published or 0) >= end.timestamp()
        return Kind.PRACTICE if came_after_end or self.state.shows_hidden else Kind.COUNTS

    @property
    def attempts_left(self) -> int | None:
        """How many more the team may make today, by the course's calendar. None is no limit."""
        if (most := self.assignment.attempts_per_day) is None or self.person.is_staff:
            return None
        today = (
            one for one in self.attempts if self.term.local(one.arrived).date() == self.now.date()
        )
        return max(0, most - sum(not (one.outcome and one.outcome.is_free) for one in today))

    def number(self, attempt: Attempt) -> int:
        return 1 + [one.id for one in self.attempts].index(attempt.id)

    def days_late(self, at: datetime) -> int:
        return self.deadline.days_late(self.due, at) if self.due and not self.person.is_staff else 0

    def percent_off(self, attempt: Attempt) -> float:
        if attempt.kind is not Kind.COUNTS or not self.assignment.late_percent_per_day:
            return 0
        return self.deadline.percent_off(self.days_late(self.term.local(attempt.arrived)))

    @cached_property
    def candidates(self) -> list[Attempt]:
        """The attempts that could count. Work after closing is one only if there is no other."""
        found = [one for one in self.attempts if one.kind is Kind.COUNTS]
        if not self.closes:
            return found
        is_closed, local = self.deadline.is_closed, self.term.local
        return [one for one in found if not is_closed(self.due, local(one.arrived))] or found

    @cached_property
    def contenders(self) -> list[Attempt]:
        """The graded attempts that the score depends on: the last, or all if the best counts."""
        graded = [one for one in self.candidates if one.outcome]
        return graded[-1:] if self.assignment.counts == "last" else graded

    def counting(self, *, proposed: bool = False) -> Attempt | None:
        """The graded attempt that counts. With `proposed`, as if the regrade were applied."""
        if len(self.contenders) <= 1:
            return next(iter(self.contenders), None)

        # An attempt that waits for a person counts if it could turn out best, so that they see it.
        # Shares are compared, since the maximum may have changed between attempts.
        def rank(attempt: Attempt) -> tuple[float, bool, float]:
            score, at_most = self.automatic_score(attempt, proposed=proposed)
            most = self.outcome(attempt, proposed=proposed).max_score
            return at_most / (most or 1), score is not None, attempt.arrived

        return max(self.contenders, key=rank)

    def result(self, attempt: Attempt, *, proposed: bool = False) -> Result:
        """Its automatic result, without exercises that have since left the assignment."""
        record = self.store.attempts.record(attempt, proposed=proposed)
        return record.automatic.limited_to(self.assignment.exercises)

    def outcome(self, attempt: Attempt, *, proposed: bool = False) -> Outcome:
        """The summary of `result`. The attempt must be graded."""
        stored = (attempt.proposed if proposed else None) or attempt.outcome
        assert stored
        if all(name in self.assignment.exercises for name in stored.exercises):
            return stored
        return outcome_of(self.result(attempt, proposed=proposed), stored.version, stored.stamp, ())

    def automatic_score(
        self, attempt: Attempt, *, proposed: bool = False
    ) -> tuple[float | None, float]:
        """What its checks earn after rulings and a late penalty, and the most that they could."""
        outcome = self.outcome(attempt, proposed=proposed)
        score, at_most = outcome.score, outcome.at_most
        if score is None:
            recipient = self.recipient_of(attempt)
            exercises = self.result(attempt, proposed=proposed).exercises
            ruled = [Rulings(recipient, one, {}).applied() for one in exercises]
            for old, new in zip(exercises, ruled, strict=True):
                pairs = zip(old.checks, new.checks, strict=True)
                at_most -= sum(b.max_score - (b.score or 0) for a, b in pairs if a is not b)
            score = at_most if all(one.score is not None for one in ruled) else None
        share = (100 - self.percent_off(attempt)) / 100
        return None if score is None else round(score * share, 6), round(at_most * share, 6)

    @property
    def hides_the_best(self) -> bool:
        """Whether saying which attempt counts would give hidden results away."""
        has_hidden = any(one.outcome and one.outcome.has_hidden for one in self.attempts)
        return self.assignment.counts == "best" and self.feedback == "public" and has_hidden

    def leading(self, *, as_staff: bool = False) -> Attempt | None:
        """The attempt that counts, or where that is secret, the best on the public checks."""
        if self.assignment.counts == "last":
            return self.candidates[-1] if self.candidates else None
        if as_staff or not self.hides_the_best:
            return self.counting()
        scores = [(self.score(one), one) for one in self.candidates]
        ranked = [((s.points or 0) / (s.out_of or 1), one.arrived, one) for s, one in scores if s]
        return max(ranked, key=lambda each: each[:2])[2] if ranked else None

    def score(self, attempt: Attempt, *, as_staff: bool = False) -> Score | None:
        """What the attempt's checks earn, as far as this person may know it."""
        if attempt.outcome is None:
            return None
        outcome = self.outcome(attempt)
        if as_staff or self.feedback != "public" or not outcome.has_hidden:
            return Score(self.automatic_score(attempt)[0], outcome.max_score)
        share, points = (100 - self.percent_off(attempt)) / 100, outcome.public_score
        return Score(None if points is None else points * share, outcome.public_max, True)

    @cached_property
    def final(self) -> Final | None:
        """The person's row in the results folder, if it is from the attempt that counts."""
        final, attempt = self.store.final(self.assignment.name, self.person.id), self.counting()
        if final is None or final.attempt != (attempt and attempt.id):
            return None
        # A zero for absence is not shown while there is still time.
        is_in_time = self.due and self.deadline.late_after(self.due) > self.now
        is_waiting = attempt is None and (self.candidates or is_in_time)
        # A published score stays in view until a regrade has been written, with all of its marks.
        is_stale = attempt and attempt.outcome and attempt.outcome.stamp != final.stamp
        return None if is_waiting or (is_stale and not self.state.published) else final

    @property
    def score_so_far(self) -> Score | None:
        if self.is_published and self.final:
            return Score(self.final.score, self.final.max_score)
        return self.score(attempt) if (attempt := self.leading()) else None

    def recipient_of(self, attempt: Attempt) -> Recipient:
        """This person as policy sees them, with their team's names and rulings."""
        team = list(map(self.term.person, attempt.team))
        others = (one.recipient for one in team if one.id != self.person.id)
        rulings = [row for one in others for row in one.entries if isinstance(row, Ruling)]
        own = self.person.recipient
        names = [one.name for one in team] if team[1:] else []
        return dataclasses.replace(own, entries=[*rulings, *own.entries], group=names, flags=[])


def standings_with_work(
    store: Store, term: Term, assignment: Assignment, state: State
) -> Iterator[Standing]:
    """One for each student who has attempts that could count. It knows only those attempts."""
    for student, attempts in store.attempts.by_student(assignment.name):
        if not (person := term.person(student)).is_staff:
            yield Standing(store, term, assignment, person, attempts=attempts, state=state)


def with_open_extension(anyone: Standing) -> list[str]:
    """The students who still have time on this assignment, when the class has none."""
    term, deadline, found = anyone.term, anyone.deadline, set[str]()
    for person in (one for one in term.people.values() if one.recipient.entries):
        due = own_deadline(deadline, person.recipient.entries, term.policy.rules.zone)
        if due and due != deadline.due and deadline.late_after(due) > anyone.now:
            found.update(term.team_of(person))
    return sorted(found)
