"""The process that grades one assignment's attempts, with the course as it was at its start.

A course's tests are imported, so they cannot be loaded again. After an edit the server starts a new
process, and a course that cannot be loaded takes only that process with it.
"""

import contextlib
import gc
import io
import signal
import sys
import traceback
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from grader.apps.server.attempts import outcome_of, pack
from grader.apps.server.data import DataFolder, submission_of
from grader.apps.server.messages import Broken, Capacity, Failed, Graded, Order, Ready, Start
from grader.apps.server.queue import Ticket
from grader.apps.server.term import assignment_of, exercises_in, without_broken
from grader.classroom.jobs import Job
from grader.classroom.planning import Plan, Planner
from grader.classroom.submissions import wanted_by
from grader.classroom.submissions.entries import DiskFile
from grader.course import load_course
from grader.course.work import Work
from grader.errors import GraderError
from grader.grading import Grader, files_read
from grader.grading.fingerprints import Fingerprints, digest
from grader.grading.pool import Pool
from grader.results.folder import ResultsFolder
from grader.results.model import ExerciseResult

_IDLE_SECONDS = 60
_GAVE_UP = (
    "Grading this attempt failed several times, which is no verdict on your work. It uses up no "
    "attempt. Send the same files to have it tried again."
)


@dataclass(frozen=True)
class _Uploads(ResultsFolder):
    """Has a `Planner` keep the files that it unpacks with the server's others."""

    def stored(self, name: str) -> Path:
        return DataFolder(self.root).files / name

    def store(self, path: str, content: bytes) -> str:
        return DataFolder(self.root).store(path, io.BytesIO(content))


class _Grading:
    def __init__(self, start: Start) -> None:
        course = load_course(start.course)
        self._names = names = exercises_in(course, assignment_of(course, start.assignment))
        course = without_broken(course, keep=names)
        self._fingerprints = Fingerprints(course, start.options, names)
        self._uploads = _Uploads(start.data)
        self._planner = Planner(
            course, self._uploads, [], wanted_by(course), self._fingerprints, names, names
        )
        self.grader = Grader(course, course.select(names), start.options)
        self._version = ""

    def prepare(self) -> Ready:
        grader, course = self.grader, self.grader.course
        grader.prepare()
        grader.precompute_reference(self._names)
        self._version = digest(
            *(
                self._fingerprints.of_exercise(name, self._names, files_read.outside(course, name))
                for name in self._names
            )
        )
        nothing = Work(missing=dict.fromkeys(self._names, ""))
        points = {name: grader.grade(nothing, name).max_score for name in self._names}
        read = [course.root / path for path in files_read.in_course(course)]
        return Ready(self._version, points, read)

    def plan(self, order: Order) -> Plan:
        files = [DiskFile(path, str(self._uploads.stored(n))) for path, n in order.files.items()]
        if order.give_up:
            # Reading the files may be what failed. They are kept as they came.
            plan = self._planner.plan(Job(submission_of("attempt", []), in_download=True))
            plan.work = Work(unclear=dict.fromkeys(self._names, _GAVE_UP))
            plan.record = replace(plan.record, files=order.files)
            return plan
        return self._planner.plan(Job(submission_of("attempt", [*files]), in_download=True))

    def grade(self, order: Order) -> Graded:
        plan = self.plan(order)
        return self.finish(order, plan, [self.grader.grade(plan.work, n) for n in plan.to_grade])

    def finish(self, order: Order, plan: Plan, graded: Sequence[ExerciseResult]) -> Graded:
        record = self._planner.with_results(plan, graded)
        packed = pack(record)
        at_fault = () if order.give_up else plan.work.unclear
        outcome = outcome_of(record.automatic, self._version, digest(packed), at_fault)
        size = sum(self._uploads.stored(name).stat().st_size for name in record.files.values())
        return Graded(order.ticket, outcome, packed, size)


def _orders(server: Connection) -> Iterator[Order]:
    """The orders that have come. Raises EOFError once the server has no more, or has died."""
    while server.poll():
        yield server.recv()


def _grade_here(grading: _Grading, server: Connection, processes: int) -> None:
    # The collector would otherwise touch, and so copy, every page that the processes share.
    gc.freeze()
    running: dict[Any, Ticket] = {}
    with Pool(grading.grade, processes, grading.grader.close) as pool:
        while True:
            for order in _orders(server):
                running[pool.submit(order)] = order.ticket
            if not running and not server.poll(_IDLE_SECONDS):
                pool.stop_idle(keep=1)
            for future in pool.wait(also=[server]) if running else ():
                ticket, error = running.pop(future), future.exception()
                server.send(Failed(ticket, _cause(error)) if error else future.result())


def _grade_on_cluster(grading: _Grading, server: Connection, address: str) -> None:
    from grader.classroom.cluster import connected

    running: dict[Any, tuple[Order, Plan]] = {}
    with connected(grading.grader, address) as cluster:
        threads = 0
        while True:
            if threads != (threads := cluster.threads()):
                server.send(Capacity(threads))
            server.poll(0 if running else 5)
            for order in _orders(server):
                plan = grading.plan(order)
                running[cluster.submit(plan)] = order, plan
            for future, graded in cluster.finished(list(running), 0.05) if running else ():
                server.send(grading.finish(*running.pop(future), graded))


def _cause(error: BaseException) -> str:
    if isinstance(error, GraderError | OSError):
        return str(error)
    traceback.print_exception(error)
    return f"{type(error).__name__}: {error}"


def main() -> None:
    # On this signal, leave the `with` blocks, so that no worker stays behind.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    server = Connection(int(sys.argv[1]))
    with contextlib.suppress(EOFError, ConnectionError):
        start: Start = server.recv()
        try:
            grading = _Grading(start)
            with grading.grader:
                server.send(grading.prepare())
                if start.scheduler:
                    _grade_on_cluster(grading, server, start.scheduler)
                else:
                    _grade_here(grading, server, start.processes)
        except (EOFError, ConnectionError):
            raise
        except Exception as error:
            server.send(Broken(_cause(error)))
