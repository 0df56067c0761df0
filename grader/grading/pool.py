"""A pool of forked processes, which start with all that this one has computed.

A process that dies inside a step (see `grader.overruns`) is replaced, and its item is tried again
with that step failing at once. So one check or picture cannot take the rest of the work with it.
"""

from __future__ import annotations

import contextlib
import itertools
import math
import os
import signal
import sys
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Self, TypeVar

from grader import overruns
from grader.errors import GraderError

if TYPE_CHECKING:
    from concurrent.futures import Future
    from multiprocessing.connection import Connection

Item = TypeVar("Item")
Done = TypeVar("Done")

_MOST_RESTARTS = 50


class ProcessDied(GraderError):
    pass


class Pool(Generic[Item, Done]):
    """Runs `work` on each item in one of `jobs` processes. Items and results are pickled.

    It has no thread, since forking beside threads is not safe. So futures advance only in `wait`.
    """

    def __init__(
        self,
        work: Callable[[Item], Done],
        jobs: int,
        at_exit: Callable[[], None] = lambda: None,
        *,
        reuse: bool = True,
    ) -> None:
        """`at_exit` runs in each process. Without `reuse`, each takes one item."""
        cores = sorted(os.sched_getaffinity(0))
        # A job and its worker never run at once, so pinning both to one core is quickest.
        self._processes = [
            _Process(work, at_exit, [cores[at]] if jobs == len(cores) else cores)
            for at in range(jobs)
        ]
        self._reuse, self._queue = reuse, deque[_Task]()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._processes:
            process.ask_to_stop()
        for process in self._processes:
            process.stop()

    @property
    def has_room(self) -> bool:
        """Whether an item would start at once."""
        return any(process.task is None for process in self._processes)

    def submit(self, item: Item, deadline: float = math.inf) -> Future[Done]:
        """Queue an item. At `deadline` (in `time.monotonic`), its future gets a TimeoutError."""
        from concurrent.futures import Future

        self._queue.append(task := _Task(item, Future(), deadline, {}))
        self._start_queued()
        return task.future

    def wait(
        self, seconds: float = math.inf, also: Sequence[Connection] = ()
    ) -> list[Future[Done]]:
        """Waits for a running item, or for input on `also`, and gives the futures that are done."""
        from multiprocessing.connection import wait

        busy = {process: process.task for process in self._processes if process.task}
        left = [task.deadline - time.monotonic() for task in busy.values()]
        timeout = max(0, min(seconds, 86_400, *left)) if busy or also else 0
        ready = wait([*also, *(process.connection for process in busy)], timeout)
        for process, task in busy.items():
            if process.connection in ready:
                process.receive()
            elif time.monotonic() >= task.deadline:
                process.kill()
                task.future.set_exception(TimeoutError())
            if not (self._reuse or process.task):
                process.stop()
        self._start_queued()
        return [task.future for task in busy.values() if task.future.done()]

    def stop_idle(self, keep: int = 0) -> None:
        """Stop idle processes, but the first `keep`, to free memory. They restart when needed."""
        for process in self._processes[keep:]:
            if process.task is None:
                process.stop()

    def _start_queued(self) -> None:
        for process in self._processes:
            if self._queue and process.task is None:
                process.send(self._queue.popleft())


def usable_jobs(asked: int | None, items: int) -> int:
    return max(1, min(asked or len(os.sched_getaffinity(0)), items)) if _can_fork() else 1


def forked_map(
    work: Callable[[Item], Done],
    items: Sequence[Item],
    jobs: int,
    at_exit: Callable[[], None] = lambda: None,
    *,
    reuse: bool = True,
) -> Iterator[Done]:
    """As `forked_stream`, but the processes inherit the items, so those need not be pickled."""
    return forked_stream(lambda at: work(items[at]), range(len(items)), jobs, at_exit, reuse=reuse)


def forked_stream(
    work: Callable[[Item], Done],
    items: Iterable[Item],
    jobs: int,
    at_exit: Callable[[], None] = lambda: None,
    *,
    reuse: bool = True,
) -> Iterator[Done]:
    """Yield the results in order, from a `Pool`, or from this process if it cannot fork."""
    if not _can_fork():
        yield from map(work, items)
        return
    waiting, futures = iter(items), deque["Future[Done]"]()
    with Pool(work, jobs, at_exit, reuse=reuse) as pool:
        while True:
            while pool.has_room and (following := list(itertools.islice(waiting, 1))):
                futures.append(pool.submit(following[0]))
            if not futures:
                return
            for future in pool.wait():
                future.result()  # Raise any item's error at once, even out of order.
            while futures and futures[0].done():
                yield futures.popleft().result()


def _can_fork() -> bool:
    return sys.platform == "linux" and hasattr(os, "fork")


class _Task(NamedTuple):
    item: Any
    future: Future[Any]
    deadline: float
    fatal: dict[bytes, str]
    """The steps that have killed a process on this item, each with its message."""


class _Process:
    """One forked process, started when it is first needed and again after its death."""

    connection: Connection

    def __init__(
        self, work: Callable[[Any], object], at_exit: Callable[[], None], cores: list[int]
    ) -> None:
        self._work, self._at_exit, self._cores = work, at_exit, cores
        self._progress = overruns.Progress()
        self._child: Any = None
        self.task: _Task | None = None

    def send(self, task: _Task) -> None:
        import multiprocessing

        if self._child is None:
            self._progress.write(b"")
            self.connection, theirs = multiprocessing.Pipe()
            self._child = multiprocessing.get_context("fork").Process(
                target=self._serve, args=(theirs,)
            )
            with theirs:
                self._child.start()
        self.task = task
        with contextlib.suppress(ConnectionError):  # If the process has died, `receive` handles it.
            self.connection.send((task.item, task.fatal))

    def receive(self) -> None:
        """Settles the task's future, unless the process died and the task was started again."""
        task, self.task = self.task, None
        assert task
        try:
            result, error = self.connection.recv()
        except (EOFError, ConnectionError):
            self._start_again(task)
            return
        if error:
            task.future.set_exception(error)
        else:
            task.future.set_result(result)

    def ask_to_stop(self) -> None:
        if self._child and self.task:
            self._child.terminate()
        elif self._child:
            with contextlib.suppress(OSError):
                self.connection.send(None)

    def stop(self) -> None:
        if self._child:
            self.ask_to_stop()
            self._child.join(10 if self.task else None)
            self.kill()

    def kill(self) -> None:
        self._child.kill()
        self._child.join()
        self.connection.close()
        self._child = self.task = None

    def _start_again(self, task: _Task) -> None:
        self._child.join()
        was_stuck, step = self._child.exitcode == -signal.SIGPROF, self._progress.read()
        self.stop()
        cause = "would not end" if was_stuck else "was ended, perhaps for lack of memory"
        if not step or len(task.fatal) >= _MOST_RESTARTS:
            advice = "Run the command again, with fewer --jobs if it repeats."
            task.future.set_exception(ProcessDied(f"A process of the grader {cause}. {advice}"))
            return
        self.send(task._replace(fatal={**task.fatal, step: f"The grader's own process {cause}."}))

    def _serve(self, connection: Connection) -> None:
        import multiprocessing.util

        def stop(*_: object) -> None:
            try:
                self._at_exit()
            finally:
                os._exit(1)

        def follow_parent() -> None:
            if parent := multiprocessing.parent_process():
                parent.join()
                os.kill(os.getpid(), signal.SIGTERM)

        with contextlib.suppress(OSError):
            os.sched_setaffinity(0, self._cores)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, stop)
        multiprocessing.util.Finalize(None, self._at_exit, exitpriority=1)
        threading.Thread(target=follow_parent, daemon=True).start()
        while task := connection.recv():
            item, fatal = task
            overruns.supervise(self._progress, fatal)
            try:
                connection.send((self._work(item), None))
            except Exception as error:
                error.add_note(f"In a forked process:\n{traceback.format_exc()}")
                connection.send((None, error))
