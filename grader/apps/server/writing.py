"""Copying the attempts that count into an assignment's results folder, and applying policy."""

import sys
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path

import msgspec
from msgspec.structs import replace

from grader.apps.review.updating import as_update
from grader.apps.server.attempts import Attempt
from grader.apps.server.groups import share_with_newcomers, term_of
from grader.apps.server.standing import standings_with_work
from grader.apps.server.store import Final, Move, Store
from grader.apps.server.term import Person, Term, assignment_of, exercises_in
from grader.classroom import scope
from grader.classroom.locking import only_run_in
from grader.classroom.policy.policy import SERVED_ROSTER
from grader.classroom.policy.roster import Roster
from grader.classroom.reapplying import reapply
from grader.classroom.submissions.names import listed
from grader.files import write_whole
from grader.grading.fingerprints import digest
from grader.platforms.common.knowledge import LMS_KNOWLEDGE
from grader.results.folder import Damaged, Record, RecordHead
from grader.results.model import CheckResult, ExerciseResult, Result, Status, summed
from grader.results.report.overview import Overview

_ADDED = "This exercise was added after the attempt was graded. The staff will grade it."


class _Writing:
    def __init__(self, store: Store, name: str) -> None:
        course, self._sheets = (Path(store.database.setting(key)) for key in ("course", "policy"))
        self._store, self._term = store, Term(course, self._sheets, store)
        self._assignment = assignment_of(self._term.course, name)
        self._folder = store.data.results(name)
        self._state = store.state(name)
        self._term = term_of(store, self._term, self._assignment, self._state, time.time())
        self._counting: dict[str, Attempt] = {}
        self._dues: dict[str, datetime | None] = {}
        self._outdated: set[str] = set()
        """The students for whom an attempt that could count has an earlier course's result."""
        self._moves: dict[str, Move] = {}
        self._held = 0

    def run(self) -> None:
        store, name, state = self._store, self._assignment.name, self._state
        is_regraded = state.regrade and not store.queue.length(name, is_regrade=True)
        share_with_newcomers(store, self._term, self._assignment, time.time())
        self._choose(with_moves=bool(is_regraded))
        with only_run_in(self._folder):
            self._copy()
            self._save_contents()
        summary = reapply(
            self._term.course, self._folder, LMS_KNOWLEDGE, publish_hidden=state.shows_hidden
        )
        finals = dict(self._finals(summary.students))
        with store.database.transaction():
            store.save_finals(name, finals)
            store.update(
                name,
                written=time.time(),
                written_version=state.version_shown,
                previewed=state.regrade if is_regraded else "",
                held=self._held,
            )

    def _choose(self, *, with_moves: bool) -> None:
        for stand in standings_with_work(self._store, self._term, self._assignment, self._state):
            if not (now := stand.counting()):
                continue
            student = stand.person.id
            self._counting[student] = now
            self._dues[student] = stand.due if stand.is_extended else None
            self._held += stand.needs_regrade
            if stand.has_other_version(self._state.version):
                self._outdated.add(student)
            if with_moves:
                then = stand.counting(proposed=True) or now
                old = stand.automatic_score(now)[0], stand.outcome(now).max_score
                new = (
                    stand.automatic_score(then, proposed=True)[0],
                    stand.outcome(then, proposed=True).max_score,
                )
                if old != new:
                    self._moves[student] = Move(*old, *new)

    def _copy(self) -> None:
        folder, sharing = self._folder, defaultdict[Attempt, list[Person]](list)
        for student, attempt in self._counting.items():
            sharing[attempt].append(self._term.person(student))
        wanted = {people[0].recipient.id: (one, people) for one, people in sharing.items()}
        is_same_course = self._state.version_shown == self._state.written_version
        for name in set(folder.recorded()) - wanted.keys():
            # An absent student's record is made again, since the maximum may have changed.
            if not ((head := self._head(name)) and head.absent and is_same_course):
                folder.record_path(name).unlink()
        for name, (attempt, people) in wanted.items():
            head, members = self._head(name), tuple(one.recipient.identity for one in people)
            at = self._term.local(attempt.arrived).replace(microsecond=0)
            assert attempt.outcome
            dues = filter(None, (self._dues[one.id] for one in people))
            due = max(dues, key=datetime.timestamp, default=None) if people[1:] else None
            is_outdated = any(one.id in self._outdated for one in people)
            basis = is_outdated and self._state.version, self._assignment.exercises
            origin = f"{attempt.key} {digest(attempt.outcome.stamp, at.isoformat(), ascii(basis))}"
            if head is None or (head.origin, head.members, head.due) != (origin, members, due):
                record = self._store.attempts.record(attempt)
                automatic = self._completed(record.automatic, is_outdated=is_outdated)
                automatic = replace(automatic, student=name, identity=members[0], submitted_at=at)
                record = replace(record, automatic=automatic, members=members, due=due)
                # Without fingerprints, any later run in the folder finds it outdated too.
                known = {} if is_outdated else record.fingerprints
                self._save(name, replace(record, origin=origin, fingerprints=known))

    def _completed(self, result: Result, *, is_outdated: bool) -> Result:
        """The result with each of the assignment's exercises, so that no total leaves one out."""
        graded, course = {one.name: one for one in result.exercises}, self._term.course
        exercises = []
        for name in exercises_in(course, self._assignment):
            title, most = course.exercises[name].title, self._state.points.get(name, 0)
            check = CheckResult(
                id=name,
                title=title,
                task="",
                hidden=False,
                message=_ADDED,
                status=Status.NOT_GRADED,
                score=None,
                max_score=most,
            )
            added = ExerciseResult(
                name=name, title=title, score=None, max_score=most, checks=[check]
            )
            exercises.append(replace(graded.get(name, added), outdated=is_outdated))
        return replace(summed(result.student, result.course, exercises), notes=result.notes)

    def _head(self, name: str) -> RecordHead | None:
        try:
            return self._folder.record_head(name)
        except (Damaged, FileNotFoundError):
            return None

    def _save(self, name: str, record: Record) -> None:
        folder = self._folder
        for path, stored in record.files.items():
            if not folder.stored(stored).exists():
                folder.store(path, (self._store.data.files / stored).read_bytes())
        try:
            if earlier := folder.record(name):
                record.scores, record.override_basis = earlier.scores, earlier.override_basis
        except Damaged:
            pass
        folder.save_record(name, record)

    def _save_contents(self) -> None:
        roster = msgspec.json.encode(Roster(self._term.policy.roster, self._term.policy.staff))
        if not (path := self._folder.staff / SERVED_ROSTER).exists() or path.read_bytes() != roster:
            write_whole(path, roster, private=True)
        before = self._folder.contents()
        contents = replace(
            before,
            exercises=sorted(exercises_in(self._term.course, self._assignment)),
            course=scope.course_folder(self._term.course),
            policy=None if self._sheets == self._term.course.root else str(self._sheets),
            notes=list(self._notes()),
            stand_in_data=bool(self._store.database.setting("stand_in_data")),
            is_served=True,
        )
        if contents != before:
            self._folder.save_contents(contents)

    def _notes(self) -> Iterator[str]:
        without = (one for one in self._term.people.values() if one.id not in self._counting)
        left_out = [
            one.id for one in without if self._counting.keys() & set(self._term.team_of(one))
        ]
        if only := self._store.attempts.practising(self._assignment.name) - self._counting.keys():
            yield (
                f"{listed(sorted(only))} handed in only after the results were published, which is "
                "practice. To accept such an attempt, open it, and choose “Make this one count”."
            )
        if left_out:
            yield (
                f"{listed(left_out)} joined a group after it had handed in. Its work counts for "
                "them from the deadline on, or else once it is published, unless it was shared "
                "with someone who has left the group."
            )

    def _finals(self, overviews: Sequence[Overview]) -> Iterator[tuple[str, Final]]:
        by_id = {one.student: one for one in overviews}
        by_identity = {(one.name, one.email, frozenset(one.ids)): one for one in overviews}
        students = (one.id for one in self._term.people.values() if not one.is_staff)
        practising = self._store.attempts.practising(self._assignment.name)
        for person in map(self._term.person, {*students, *self._counting}):
            if not (found := _overview_of(person, by_identity) or by_id.get(person.recipient.id)):
                continue
            attempt = self._counting.get(person.id)
            outcome = attempt.outcome if attempt else None
            yield (
                person.id,
                Final(
                    name=found.student,
                    attempt=attempt.id if attempt else None,
                    stamp=outcome.stamp if outcome else "",
                    is_outdated=person.id in self._outdated,
                    score=found.score,
                    max_score=found.max_score,
                    remarks=found.remarks + ("has practice",) * (person.id in practising),
                    move=self._moves.get(person.id),
                ),
            )


def _overview_of(
    person: Person, by_identity: Mapping[tuple[str, str, frozenset[str]], Overview]
) -> Overview | None:
    """A results folder may name a student otherwise than the server, as among namesakes."""
    who = person.recipient.identity
    return by_identity.get((who.name or "", who.email or "", frozenset(who.ids.values())))


def main() -> None:
    with as_update():
        _Writing(Store(Path(sys.argv[1])), sys.argv[2]).run()
