"""Sending published scores to the LMS's gradebook, by the rules of `grader push`.

What is still to be sent is the difference between the results and the gradebook. Both outlast a
restart or an outage, so the two are simply compared again: after each change, start and failure.
"""

import contextlib
import dataclasses
import threading
import time
from collections.abc import Iterator, Mapping, Sequence

from filelock import FileLock
from msgspec.structs import replace

from grader.apps.server.lms.link import Link, problem_text
from grader.apps.server.lms_records import Sending, Tie
from grader.apps.server.standing import Standing
from grader.apps.server.store import Store
from grader.apps.server.term import Term
from grader.apps.server.watching import Watcher
from grader.course import Assignment
from grader.errors import GraderError
from grader.platforms.common.passback import read_results
from grader.platforms.common.pushing import Action, Step, plan, send_all
from grader.platforms.common.receipts import Ledger
from grader.platforms.lti.client import LtiClient
from grader.platforms.lti.model import SERVER_GRADE_SCOPES
from grader.platforms.lti.push import LtiTarget
from grader.platforms.lti.services import LineItem, line_items
from grader.results.model import Identity, Result
from grader.text import safe_id

FORCE = "choose “Send ours”"
_NOT_SHOWN = (
    "the LMS took our score, but shows another; in Moodle's gradebook, clear “Overridden” for it"
)
_USUAL_PAUSE, _FIRST_RETRY, _LAST_RETRY = 3600.0, 2.0, 300.0
_CONNECTIONS = 4


@dataclasses.dataclass
class Progress:
    """Where the sending of one assignment stands."""

    stamp: object = None
    next_at: float = 0
    retry_pause: float = 0
    compared: float | None = None
    problem: str = ""
    is_running: bool = False


class GradeReturn:
    def __init__(self, store: Store, watcher: Watcher, link: Link) -> None:
        self._store, self._watcher, self._link = store, watcher, link
        self._progress: dict[str, Progress] = {}

    def __getitem__(self, assignment: str) -> Progress:
        return self._progress.setdefault(assignment, Progress())

    def hurry(self, assignment: str) -> None:
        self[assignment].stamp = None

    def start(self) -> None:
        threading.Thread(target=self._run, daemon=True).start()

    def _run(self) -> None:
        while True:
            time.sleep(0.5)
            with contextlib.suppress(OSError):
                if tie := self._store.lms.tie():
                    for assignment in self._watcher.term().assignments.values():
                        self._follow(tie, assignment)

    def _follow(self, tie: Tie, assignment: Assignment) -> None:
        store, name = self._store, assignment.name
        state, progress = store.state(name), self[name]
        stamp = tie, state.published, state.written, store.lms.activities()
        is_current = stamp == progress.stamp and time.time() < progress.next_at
        if is_current or not state.published or store.data.results(name).behind.exists():
            return
        progress.stamp, progress.is_running = stamp, True
        try:
            progress.next_at, has_failed = self._compare(tie, assignment)
            progress.compared, progress.problem = time.time(), ""
        except Exception as error:
            progress.problem, has_failed = problem_text(error), True
        progress.retry_pause = has_failed * min(
            2 * progress.retry_pause or _FIRST_RETRY, _LAST_RETRY
        )
        if has_failed:
            progress.next_at = time.time() + progress.retry_pause
        progress.is_running = False

    def _compare(self, tie: Tie, assignment: Assignment) -> tuple[float, bool]:
        """Return when to look again, and whether any grade failed."""
        store, name = self._store, assignment.name
        if not (url := tie.columns_url):
            raise GraderError("The LMS has not offered its gradebook. Open an activity there once.")
        client = self._link.client(tie, SERVER_GRADE_SCOPES, url)
        columns = [one for one in line_items(client, url) if self._opens(one) == assignment]
        kept, rows = store.lms.sendings(name), list[Sending]()
        before = {(one.column, one.student): one for one in kept()}
        # The teacher may be about to add the activity.
        shown, next_at = self._shown(assignment) if columns else ({}, time.time() + 60)
        with FileLock(store.data.results(name).staff / "push.lock"):
            for column in columns if shown else ():
                rows += self._send(client, name, column, shown, before)
        with store.database.transaction():
            # An instructor may have chosen "Send ours" meanwhile.
            forced = {replace(one, is_forced=False) for one in {*kept()} - {*before.values()}}
            kept.set([replace(one, is_forced=one in forced) for one in rows])
        return next_at, any(one.action == Action.FAILED for one in rows)

    def _opens(self, column: LineItem) -> Assignment | None:
        # A copied activity may keep the column's id, so what a launch said comes first.
        name = self._store.lms.activities().get(column.id) or column.resource_id or ""
        return assignment_called(self._store, self._watcher.term(), name)

    def _shown(self, assignment: Assignment) -> tuple[dict[str, Result], float]:
        """The results that students may see, by their id, and when that may next change."""
        store, term, now = self._store, self._watcher.term(), time.time()
        results = {one.student: one for one in read_results(store.data.results(assignment.name))}
        shown, next_at = {}, now + _USUAL_PAUSE
        for member in store.lms.members().values():
            if (person := term.people.get(member.person)) is None or person.is_staff:
                continue
            standing = Standing(store, term, assignment, person, now=now)
            if standing.is_published and standing.final and standing.final.name in results:
                identity = Identity(ids={"lti": member.subject})
                result = results[standing.final.name]
                shown[person.id] = replace(result, student=person.id, identity=identity)
            elif standing.due:
                ends = standing.due, standing.deadline.late_after(standing.due)
                next_at = min([next_at, *(at.timestamp() for at in ends if at.timestamp() > now)])
        return shown, next_at

    def _send(
        self,
        client: LtiClient,
        assignment: str,
        column: LineItem,
        shown: Mapping[str, Result],
        before: Mapping[tuple[str, str], Sending],
    ) -> Iterator[Sending]:
        folder, results = self._store.data.results(assignment), list(shown.values())
        target = LtiTarget(client, folder, results, column.id)
        ledger = Ledger(folder.staff / "pushed.json", target.address)
        steps = plan(target, results, ledger, (), overwrite=False)
        forced = {one.student for one in _still_forced(steps, column, before)}
        if forced:
            steps = [one for one in steps if one.result.student not in forced]
            steps += plan(target, results, ledger, forced, overwrite=True)
        steps = list(send_all(target, steps, ledger, _CONNECTIONS))
        there = target.lms_grades() if any(one.action is Action.SENT for one in steps) else {}
        for step in steps:
            sent = step.receipt if step.action is Action.SENT else None
            if sent and not there[step.user].has(sent.score):
                step = dataclasses.replace(step, action=Action.HELD, detail=_NOT_SHOWN)
            old = before.get((column.id, step.result.student))
            if step.action is Action.FAILED and old and old.student in forced:
                # The stored rows then stay as they are, and so does the instructor's choice.
                raise GraderError(step.detail)
            is_there = step.action in (Action.SENT, Action.UP_TO_DATE)
            yield Sending(
                column.id,
                column.label,
                step.result.student,
                Action.SENT if is_there else step.action,
                "" if is_there else _detail(step),
                step.result.score,
                time.time() if step.action is Action.SENT else old.at if old else None,
            )


def assignment_called(store: Store, term: Term, name: str) -> Assignment | None:
    """The assignment that an activity names, even if it has been renamed since."""
    today = {safe_id(key): one for key, one in term.assignments.items()}
    renamed = (
        one for one in today.values() if name in map(safe_id, store.state(one.name).former_names)
    )
    return today.get(name) or next(renamed, None)


def _still_forced(
    steps: Sequence[Step], column: LineItem, before: Mapping[tuple[str, str], Sending]
) -> Iterator[Sending]:
    """An instructor's choice holds only for the two grades that they saw."""
    for step in steps:
        old = before.get((column.id, step.result.student))
        if old and old.is_forced and old.detail == _detail(step):
            yield old


def _detail(step: Step) -> str:
    return step.detail.replace("use --overwrite", FORCE)
