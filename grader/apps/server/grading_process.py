"""The server's end of one grading process."""

import contextlib
import multiprocessing
import os
import statistics
import subprocess
import threading
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from grader.apps.server.attempts import Attempt
from grader.apps.server.messages import Broken, Message, Order, Ready, Start
from grader.apps.server.queue import Ticket
from grader.grading.stamps import stamp_trees
from grader.processes import REPEATABLE, python_command

_MAIN = "from grader.apps.server.grading import main; main()"
_SLOW_SECONDS, _SLOW_FACTOR = 0.3, 4
"""An attempt is slow once it has run this long, and so many times as long as the median."""


class Running(NamedTuple):
    attempt: Attempt
    since: float


class GradingProcess:
    def __init__(
        self,
        start: Start,
        stamp: str,
        lanes: int,
        post: Callable[["GradingProcess", Message], None],
    ) -> None:
        """`post` is called in another thread with each message. The last is always `Broken`."""
        self.assignment, self.course_stamp = start.assignment, stamp
        self.lanes = lanes
        """How many attempts run at once, without the unusually slow ones."""
        self.capacity = start.processes
        """How many may run at once, with those."""
        self.running: dict[Ticket, Running] = {}
        self.is_ready, self.last_used = False, time.monotonic()
        self._is_stopping = False
        self._files_read: list[Path] = []
        self._files_stamp = stamp_trees([])
        self._seconds: deque[float] = deque(maxlen=21)
        self._connection, theirs = multiprocessing.Pipe()
        with theirs:
            self._child = subprocess.Popen(
                [*python_command(_MAIN), str(theirs.fileno())],
                env={**os.environ, **REPEATABLE},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                # Keep Ctrl+C from it, which would look like a failure of the attempts.
                start_new_session=True,
            )
        self._send(start)
        threading.Thread(target=self._listen, args=[post], daemon=True).start()

    def mark_ready(self, ready: Ready) -> None:
        self.is_ready, self._files_read = True, ready.files_read
        self._files_stamp = stamp_trees(ready.files_read)

    def is_current(self, course_stamp: str) -> bool:
        stamps = course_stamp, stamp_trees(self._files_read)
        return stamps == (self.course_stamp, self._files_stamp)

    def free_lanes(self) -> int:
        """How many more live attempts may start.

        One that takes far longer than usual, such as an endless loop, runs on beside the lanes.
        """
        usual = statistics.median(self._seconds) if self._seconds else float("inf")
        cutoff = time.monotonic() - max(_SLOW_SECONDS, _SLOW_FACTOR * usual)
        live = (one for ticket, one in self.running.items() if not ticket.is_regrade)
        in_lanes = sum(one.since > cutoff for one in live)
        return max(0, min(self.lanes - in_lanes, self.capacity - len(self.running)))

    def begin(self, order: Order, attempt: Attempt) -> None:
        self.running[order.ticket] = Running(attempt, time.monotonic())
        self._send(order)

    def end(self, ticket: Ticket) -> None:
        self.last_used = time.monotonic()
        self._seconds.append(self.last_used - self.running.pop(ticket).since)

    def stop(self) -> None:
        # A second signal would interrupt its cleaning up.
        if not self._is_stopping:
            self._is_stopping = True
            self._child.terminate()

    def wait(self) -> None:
        try:
            self._child.wait(15)
        except subprocess.TimeoutExpired:
            self._child.kill()

    def _send(self, message: Start | Order) -> None:
        with contextlib.suppress(OSError):  # If the process has died, `_listen` says so.
            self._connection.send(message)

    def _listen(self, post: Callable[["GradingProcess", Message], None]) -> None:
        last = Broken("The grading process was stopped, perhaps for lack of memory.")
        with contextlib.suppress(EOFError, OSError):
            # Its children hold the connection too, so its death may not close that.
            while (is_waiting := self._connection.poll(1)) or self._child.poll() is None:
                if is_waiting and isinstance(message := self._connection.recv(), Broken):
                    last = message
                elif is_waiting:
                    post(self, message)
        post(self, last)
        self.wait()
