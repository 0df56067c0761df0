"""When each results folder is brought up to date. `writing` does it, in a process of its own."""

import contextlib
import os
import threading
import time
from collections.abc import Callable, Iterator

from grader.apps.review.updating import run_update
from grader.apps.server.attempts import Attempt, Kind
from grader.apps.server.groups import follow_roster
from grader.apps.server.store import Store
from grader.apps.server.watching import Watcher

_MAIN = "from grader.apps.server.writing import main; main()"
_LEAST_PAUSE, _MOST_PAUSE = 1.0, 15.0


class Writer:
    """Updates one folder. While that is pending, a marker file, `behind`, makes exports wait."""

    def __init__(self, store: Store, watcher: Watcher, assignment: str) -> None:
        self._store, self._watcher, self._assignment = store, watcher, assignment
        self._folder = store.data.results(assignment)
        self._state, self._running = threading.RLock(), threading.Lock()
        self._since: float | None = None
        """The time of the oldest change that no run has begun to write."""
        self._not_before, self._is_hurried = 0.0, False
        self.error = ""
        self.after: Callable[[], object] = lambda: None

    @property
    def is_running(self) -> bool:
        return self._running.locked()

    @property
    def is_pending(self) -> bool:
        return self._since is not None

    @property
    def is_due(self) -> bool:
        if not self.is_pending:
            return False
        is_awaited = not self.error and os.path.exists(self._folder.awaited)
        return self._is_hurried or is_awaited or time.monotonic() >= self._not_before

    def schedule(self) -> None:
        with self.changing(time.time()):
            pass

    @contextlib.contextmanager
    def changing(self, since: float) -> Iterator[None]:
        """Make a change that dates from `since`. No run starts or ends meanwhile."""
        with self._state:
            self._since = min(self._since or since, since)
            self.expect(since)
            yield

    def expect(self, since: float) -> None:
        """Mark the folder as behind, for something that has yet to be graded."""
        with self._state, contextlib.suppress(OSError):
            if not self._folder.behind.exists():
                self._mark(since)

    def flush(self) -> None:
        """Returns when every change so far is in the folder, or `error` says why it is not."""
        with self._running:
            with self._state:
                since, self._since, self._is_hurried = self._since, None, False
            if since is None:
                return
            if self._assignment not in self._watcher.term().assignments:
                self._folder.behind.unlink(missing_ok=True)
                return
            started = time.monotonic()
            try:
                self.error = run_update(_MAIN, str(self._store.data.root), self._assignment)
            except OSError as error:
                self.error = str(error)
            # Around a deadline, most of the machine is for grading.
            pause = _MOST_PAUSE if self.error else 4 * (time.monotonic() - started)
            self._not_before = time.monotonic() + min(max(pause, _LEAST_PAUSE), _MOST_PAUSE)
            with self._state, contextlib.suppress(OSError):
                if self.error:
                    self._since = min(self._since or since, since)
                waiting = [self._since, self._store.queue.oldest_arrival(self._assignment)]
                if oldest := min(filter(None, waiting), default=None):
                    self._mark(oldest)
                else:
                    self._folder.behind.unlink(missing_ok=True)

    def rename(self, new: str) -> None:
        with self._running, self._state:
            self._store.rename(self._assignment, new)
            self._since, self.error = None, ""

    def hurry(self) -> None:
        """Skip the pause before the next run."""
        self._is_hurried = True

    def _mark(self, since: float) -> None:
        self._folder.create()
        self._folder.behind.touch()
        os.utime(self._folder.behind, (since, since))


class Writers:
    """A `Writer` for each assignment, and a thread that runs them one at a time."""

    def __init__(self, store: Store, watcher: Watcher) -> None:
        self._store, self._watcher = store, watcher
        self._writers: dict[str, Writer] = {}
        self._policy: object = None
        self._stopping = threading.Event()

    def __getitem__(self, assignment: str) -> Writer:
        return self._writers.setdefault(assignment, Writer(self._store, self._watcher, assignment))

    def start(self) -> None:
        with contextlib.suppress(OSError):  # The dispatcher tries again, and says why it fails.
            self.follow_policy()
        threading.Thread(target=self._run, daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()
        for writer in list(self._writers.values()):
            writer.flush()

    def changing(self, attempt: Attempt) -> contextlib.AbstractContextManager[None]:
        """Hold this while storing the attempt's result."""
        if attempt.kind is not Kind.TRIAL:
            return self[attempt.assignment].changing(attempt.arrived)
        return contextlib.nullcontext()

    def schedule_if_used(self, assignment: str) -> None:
        if self._store.data.results(assignment).staff.is_dir():
            self[assignment].schedule()
            self[assignment].hurry()

    def follow_policy(self) -> None:
        """Schedule every folder, if the course or a sheet has changed."""
        term = self._watcher.term()
        if self._policy == (stamp := self._watcher.stamp_policy()):
            return
        for old in self._store.attempts.totals().keys() - term.assignments.keys():
            # An assignment with just the exercises of one that is gone has only been renamed.
            exercises = self._store.state(old).points.keys()
            same = [name for name, one in term.assignments.items() if exercises == {*one.exercises}]
            if len(same) == 1:
                self[old].rename(same[0])
        follow_roster(self._store, term, time.time())
        for name in term.assignments:
            if self._store.attempts.any_counts(name):
                self[name].schedule()
            self.schedule_if_used(name)
        self._policy = stamp

    def _run(self) -> None:
        while not self._stopping.wait(0.2):
            for writer in list(self._writers.values()):
                if writer.is_due:
                    writer.flush()
                    # The next marking page meets the same error, and shows it.
                    with contextlib.suppress(Exception):
                        writer.after()
