"""When published scores go to the LMS's gradebook.

What is still to be sent is the difference between the results and the gradebook. Both outlast a
restart or an outage, so the two are simply compared again: after each change, start and failure.
"""

import contextlib
import dataclasses
import threading
import time

from filelock import FileLock
from msgspec.structs import replace

from grader.apps.server.lms.column import Scores, send
from grader.apps.server.lms.tied_course import TiedCourse, problem_text
from grader.apps.server.lms_records import Sending, Tie
from grader.apps.server.store import Store
from grader.apps.server.term import Term
from grader.apps.server.watching import Watcher
from grader.course import Assignment
from grader.errors import GraderError
from grader.platforms.common.pushing import Action
from grader.platforms.lti.model import SERVER_GRADE_SCOPES
from grader.platforms.lti.services import LineItem, line_items
from grader.text import safe_id

_USUAL_PAUSE, _FIRST_RETRY, _LAST_RETRY = 3600.0, 2.0, 300.0
_SOON = 60
"""The teacher may be about to add a missing activity."""


@dataclasses.dataclass
class Progress:
    """Where the sending of one assignment stands."""

    stamp: object = None
    next_at: float = 0
    retry_pause: float = 0
    compared: float | None = None
    problem: str = ""
    is_running: bool = False
    lacks_activity: bool = False


class GradeReturn:
    def __init__(self, store: Store, watcher: Watcher, tied: TiedCourse) -> None:
        self._store, self._watcher, self._tied = store, watcher, tied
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
        if not state.published:
            return
        stamp = tie, state.published, state.published_version, state.written, store.lms.activities()
        is_current = stamp == progress.stamp and time.time() < progress.next_at
        if is_current or store.data.results(name).behind.exists():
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
        client = self._tied.client(tie, SERVER_GRADE_SCOPES, url)
        columns = [one for one in line_items(client, url) if self._opens(one) == assignment]
        self[name].lacks_activity = not columns
        kept, rows, next_at = store.lms.sendings(name), list[Sending](), time.time() + _SOON
        before = kept()
        if columns:
            scores = Scores(store, self._watcher.term(), assignment)
            next_at = min(scores.changes_at, time.time() + _USUAL_PAUSE)
            with FileLock(scores.folder.staff / "push.lock"):
                for column in columns:
                    rows += send(client, column, scores, before)
        with store.database.transaction():
            # An instructor may have chosen "Send ours" meanwhile.
            forced = {replace(one, is_forced=False) for one in {*kept()} - {*before}}
            kept.set([replace(one, is_forced=one in forced) for one in rows])
        return next_at, any(one.action == Action.FAILED for one in rows)

    def _opens(self, column: LineItem) -> Assignment | None:
        # A copied activity may keep the column's id, so what a launch said comes first.
        name = self._store.lms.activities().get(column.id) or column.resource_id or ""
        return assignment_called(self._store, self._watcher.term(), name)


def assignment_called(store: Store, term: Term, name: str) -> Assignment | None:
    """The assignment that an activity names, even if it has been renamed since."""
    today = {safe_id(key): one for key, one in term.assignments.items()}
    renamed = (
        one for one in today.values() if name in map(safe_id, store.state(one.name).former_names)
    )
    return today.get(name) or next(renamed, None)
