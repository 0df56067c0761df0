"""Feeding the queue to the grading processes, and storing what comes back.

One thread does all of it. An attempt stays in the queue until its result is stored, so whatever
goes wrong here, it is only graded again.
"""

import contextlib
import itertools
import logging
import queue
import threading
import time
from collections.abc import Callable, Iterator
from functools import partial

from grader.apps.server.attempts import Attempt
from grader.apps.server.grading_process import GradingProcess
from grader.apps.server.messages import Capacity, Failed, Graded, Message, Order, Ready, Start
from grader.apps.server.queue import Ticket
from grader.apps.server.store import Store
from grader.apps.server.watching import Watcher
from grader.apps.server.writers import Writers
from grader.grading.options import Options
from grader.text import one_line

LOADING_SECONDS = 50
"""How long a page waits for a course to load."""
_MOST_TRIES = 3
_MOST_IDLE = 3
_PROCESSES_PER_JOB = 10
_RETRY_SECONDS, _PAUSE_SECONDS = 30, 3
_log = logging.getLogger(__name__)


class Dispatcher:
    def __init__(
        self,
        store: Store,
        watcher: Watcher,
        writers: Writers,
        options: Options,
        jobs: int,
        scheduler: str | None,
    ) -> None:
        self._store, self._watcher, self._writers = store, watcher, writers
        self._options, self._jobs, self._scheduler = options, jobs, scheduler
        self._events: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        self._processes: list[GradingProcess] = []
        self._current: dict[str, GradingProcess] = {}
        """By assignment: the process that gets new attempts. Others finish theirs, and end."""
        self._expected: set[str] = set()
        """The assignments to start a process for, even if nothing is queued."""
        self._loaded: set[str] = set()
        """The assignments that have been loaded since the server started."""
        self._retry: dict[str, tuple[str, float]] = {}
        """By broken assignment: the course's stamp, and when to try again if that stays."""
        self._is_stopping = False
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._progress = threading.Condition()
        self.problems: dict[str, str] = {}
        """Why an assignment cannot be graded now. The key "" stands for all."""
        self.running: frozenset[Ticket] = frozenset()

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._is_stopping = True
        self.expect(None)
        self._thread.join()

    @property
    def is_alive(self) -> bool:
        return self._thread.is_alive()

    def expect(self, assignment: str | None) -> None:
        """Look at the queue now, and have a process ready for this assignment."""
        self._events.put(partial(self._expected.update, [assignment] if assignment else []))

    def wait_for(self, attempt: Attempt, seconds: float) -> None:
        with self._progress:
            self._progress.wait_for(lambda: not self._store.queue.has(attempt), seconds)

    def wait_until_loaded(self, assignment: str, seconds: float = LOADING_SECONDS) -> bool:
        """Whether the assignment's state has the version and points that the course now has."""

        def is_loaded() -> bool:
            return self._store.state(assignment).course_stamp == self._watcher.course_stamp

        def is_broken() -> bool:
            return self._retry.get(assignment, ("", 0))[0] == self._watcher.course_stamp

        self._watcher.stamp_course()
        if not is_loaded():
            self.expect(assignment)
            with self._progress:
                self._progress.wait_for(lambda: is_loaded() or is_broken(), seconds)
        return is_loaded()

    def place_of(self, attempt: Attempt) -> int:
        """Its place among the assignment's waiting attempts, from 1."""
        return 1 + self._store.queue.count_ahead_of(attempt, without=self.running)

    def _run(self) -> None:
        while not self._is_stopping:
            try:
                with contextlib.suppress(queue.Empty):
                    # A slow attempt leaves its lane without any event, so look again soon.
                    self._events.get(timeout=0.1 if self.running else 1)()
                    while True:
                        self._events.get_nowait()()
                self._dispatch()
            except Exception as error:
                self.problems[""] = one_line(f"Grading is paused: {error}", 500)
                _log.error(self.problems[""], exc_info=not isinstance(error, OSError))
                time.sleep(_PAUSE_SECONDS)
        for process in self._processes:
            process.stop()
        for process in self._processes:
            process.wait()

    def _dispatch(self) -> None:
        # The queue is read before the files are stamped, so that no attempt is graded with a
        # course that is older than the attempt.
        names, latest = self._store.queue.assignments(), self._store.attempts.last_id()
        stamp = self._watcher.stamp_course()
        self._writers.follow_policy()
        for name, process in list(self._current.items()):
            if not process.is_current(stamp):
                del self._current[name]
                self._expected.add(name)
        known = self._watcher.term().assignments
        for name in self.problems.keys() - {*names}:
            if name in known:
                self._expected.add(name)
            elif name or not names:
                del self.problems[name]
        for name in {*names, *self._expected}:
            self._expected.discard(name)
            self._start_process(name, stamp)
        ready = [process for process in self._current.values() if process.is_ready]
        try:
            for is_regrade, process in itertools.product((False, True), ready):
                for ticket, attempt in self._next_for(process, latest, is_regrade=is_regrade):
                    self._begin(process, ticket, attempt)
        finally:
            self.running = frozenset(
                ticket for process in self._processes for ticket in process.running
            )
        idle = [
            process for process in ready if not process.running and process.assignment not in names
        ]
        for process in sorted(idle, key=lambda process: process.last_used)[:-_MOST_IDLE]:
            del self._current[process.assignment]
        for process in self._processes:
            if not process.running and process not in self._current.values():
                process.stop()

    def _start_process(self, name: str, stamp: str) -> None:
        broken_stamp, retry_at = self._retry.get(name, ("", 0))
        if name in self._current:
            self._current[name].last_used = time.monotonic()
        elif stamp != broken_stamp or time.monotonic() > retry_at:
            start = Start(
                *(self._watcher.root, self._store.data.root, name, self._options),
                *(self._jobs * _PROCESSES_PER_JOB, self._scheduler),
            )
            # The extra lane keeps the cores busy while a result is stored.
            self._current[name] = process = GradingProcess(start, stamp, self._jobs + 1, self._post)
            self._processes.append(process)

    def _next_for(
        self, process: GradingProcess, latest: int, *, is_regrade: bool
    ) -> list[tuple[Ticket, Attempt]]:
        running = {ticket: one for each in self._processes for ticket, one in each.running.items()}
        live = (one.attempt for ticket, one in running.items() if not ticket.is_regrade)
        busy = {student for attempt in live for student in attempt.team}

        def startable() -> Iterator[tuple[Ticket, Attempt]]:
            for ticket in self._store.queue.in_order(process.assignment, is_regrade=is_regrade):
                if ticket not in running and ticket.attempt <= latest:
                    attempt = self._store.attempts.with_id(ticket.attempt)
                    if is_regrade or busy.isdisjoint(attempt.team):
                        busy.update(attempt.team)
                        yield ticket, attempt

        # A regrade gets only the cores that live attempts leave free.
        room = max(0, process.lanes - 1 - len(running)) if is_regrade else process.free_lanes()
        return list(itertools.islice(startable(), room))

    def _begin(self, process: GradingProcess, ticket: Ticket, attempt: Attempt) -> None:
        give_up = self._store.queue.tries(ticket) >= _MOST_TRIES
        process.begin(Order(ticket, self._store.attempts.files(attempt), give_up), attempt)

    def _post(self, process: GradingProcess, message: Message) -> None:
        self._events.put(partial(self._receive, process, message))

    def _receive(self, process: GradingProcess, message: Message) -> None:
        if isinstance(message, Ready):
            self._ready(process, message)
        elif isinstance(message, Capacity):
            process.lanes = process.capacity = message.threads + 1
        elif isinstance(message, Graded | Failed):
            process.end(message.ticket)
            self._finish(message)
        else:
            self._ended(process, message.cause)

    def _ready(self, process: GradingProcess, ready: Ready) -> None:
        store, name = self._store, process.assignment
        process.mark_ready(ready)
        if self._current.get(name) is not process:
            return
        self.problems.pop(name, None)
        is_new = store.state(name).version != ready.version
        with store.database.transaction():
            if is_new or name not in self._loaded:
                # An edit or a restart may have mended what they failed for.
                for attempt in store.attempts.failed(name):
                    store.queue.add(attempt)
            store.update(
                name, version=ready.version, course_stamp=process.course_stamp, points=ready.points
            )
        self._loaded.add(name)
        self._notify()
        if is_new:
            self._writers.schedule_if_used(name)

    def _finish(self, message: Graded | Failed) -> None:
        store, ticket = self._store, message.ticket
        attempt = store.attempts.with_id(ticket.attempt)
        tries = store.queue.tries(ticket)
        if isinstance(message, Failed):
            _log.warning("Attempt %s was not graded: %s", attempt.key, one_line(message.cause, 500))
            store.queue.count_try(ticket)
            if tries >= _MOST_TRIES:
                raise OSError(message.cause)
        elif message.outcome.has_failed and not tries:
            store.queue.count_try(ticket)
        elif ticket.is_regrade:
            self._save_proposed(attempt, message)
        else:
            with self._writers.changing(attempt), store.database.transaction():
                self._save(message)
                store.queue.send_to_back(attempt)
            self._notify()

    def _save_proposed(self, attempt: Attempt, graded: Graded) -> None:
        store, name = self._store, attempt.assignment
        # If the course was edited meanwhile, the ticket stays, for the next process.
        if graded.outcome.version == store.state(name).version:
            self._save(graded)
            if not any(store.queue.in_order(name, is_regrade=True)):
                self._writers.schedule_if_used(name)

    def _save(self, graded: Graded) -> None:
        ticket, outcome, record, size = graded
        with self._store.database.transaction():
            if self._store.queue.remove(ticket):
                self._store.attempts.save_result(
                    ticket.attempt, outcome, record, size, proposed=ticket.is_regrade
                )
        self.problems.pop("", None)

    def _notify(self) -> None:
        with self._progress:
            self._progress.notify_all()

    def _ended(self, process: GradingProcess, cause: str) -> None:
        name = process.assignment
        self._processes.remove(process)
        if self._current.get(name) is process:
            del self._current[name]
            if not process.is_ready:
                if self.problems.get(name) != cause:
                    _log.warning("%s cannot be graded: %s", one_line(name), one_line(cause, 500))
                self.problems[name] = cause
                self._retry[name] = process.course_stamp, time.monotonic() + _RETRY_SECONDS
                self._notify()
        for ticket in process.running:
            self._finish(Failed(ticket, cause))
