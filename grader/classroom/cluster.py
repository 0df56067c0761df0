"""Grading on a Dask cluster. The client reads submissions and writes results; workers grade."""

import contextlib
import hashlib
import itertools
import logging
import sys
import time
import uuid
import warnings
from collections.abc import Iterator
from typing import Any

import msgspec

from grader.classroom.cluster_worker import Bundle, Reply, Request, grade_on_this_worker
from grader.classroom.planning import Plan
from grader.errors import GraderError
from grader.grading import Grader, fingerprints
from grader.results.model import ExerciseResult
from grader.text import one_line

_WAITING_PER_THREAD = 4
_SECONDS_WITHOUT_WORKERS = 20


def grade_on_cluster(
    grader: Grader, plans: Iterator[Plan], address: str
) -> Iterator[tuple[Plan, list[ExerciseResult]]]:
    """Yield each plan with its results, as they arrive."""
    with connected(grader, address) as cluster:
        running: dict[Any, Plan] = {}
        while True:
            # Only a few submissions are in flight, however large the class and the cluster grow.
            room = _WAITING_PER_THREAD * max(2, cluster.threads()) - len(running)
            for plan in itertools.islice(plans, max(room, 0)):
                running[cluster.submit(plan)] = plan
            if not running:
                return
            for future, graded in cluster.finished(list(running)):
                yield running.pop(future), graded


@contextlib.contextmanager
def connected(grader: Grader, address: str) -> Iterator["Cluster"]:
    """The cluster at this address, with the grader's course sent to it."""
    options = msgspec.structs.replace(grader.options, secrets=())
    names = [exercise.name for exercise in grader.exercises]
    bundle = Bundle(fingerprints.of_code(), grader.course_files(), names, options)
    with _connect(address) as client:
        yield Cluster(client, msgspec.msgpack.encode(bundle))


def _connect(address: str) -> Any:
    try:
        import distributed
    except ImportError:
        raise GraderError("--scheduler needs Dask. Run `pip install distributed`.") from None
    # Dask logs tracebacks as it reconnects, for failures that we report in one line.
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        return distributed.Client(address, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise GraderError(
            f"No Dask scheduler answers at {address} ({error}). Check the address and TLS settings."
        ) from error


class Cluster:
    def __init__(self, client: Any, bundle: bytes) -> None:
        self._client = client
        self._name = hashlib.sha256(bundle).hexdigest()
        self._had_workers = False
        self._empty_since: float | None = None
        # Dask warns about a large task, but a task survives the loss of workers, and scattered data
        # does not.
        with _failures(), warnings.catch_warnings(action="ignore", category=UserWarning):
            self._course = client.submit(bytes, bundle, key=f"course-{uuid.uuid4().hex}")

    def threads(self) -> int:
        """Count the workers' threads. Wait for a first worker, but give up if all have left."""
        with _failures():
            threads: int = sum(self._client.nthreads().values())
        if threads:
            self._had_workers, self._empty_since = True, None
        elif self._empty_since is None:
            self._empty_since = time.monotonic()
            print("The Dask cluster has no workers. Waiting for one.", file=sys.stderr, flush=True)
        elif self._had_workers and time.monotonic() > self._empty_since + _SECONDS_WITHOUT_WORKERS:
            raise GraderError(
                f"Every Dask worker has been gone for {_SECONDS_WITHOUT_WORKERS} seconds. Start "
                "one, or leave out --scheduler, and run the command again to carry on."
            )
        return threads

    def submit(self, plan: Plan) -> Any:
        request = Request(plan.work, list(plan.to_grade))
        arguments = (self._name, self._course, msgspec.msgpack.encode(request))
        with _failures():
            key = f"grade-{uuid.uuid4().hex}"
            return self._client.submit(grade_on_this_worker, *arguments, key=key, retries=2)

    def finished(
        self, futures: list[Any], seconds: float = 1
    ) -> list[tuple[Any, list[ExerciseResult]]]:
        """The futures that are done, with their results, after waiting up to `seconds` for one."""
        import distributed

        with _failures(), self._client.as_current():
            with contextlib.suppress(TimeoutError):
                distributed.wait(futures, timeout=seconds, return_when="FIRST_COMPLETED")
            replies = []
            for future in (future for future in futures if future.done()):
                # A result is lost if its worker goes before we fetch it. Dask computes it anew.
                with contextlib.suppress(TimeoutError):
                    encoded = self._client.sync(self._gather, future, callback_timeout=5)
                    replies.append((future, msgspec.msgpack.decode(encoded, type=Reply)))
        for refusal in (reply.refusal for _, reply in replies if reply.refusal):
            raise GraderError(f"On a Dask worker: {refusal}")
        return [(future, reply.exercises) for future, reply in replies]

    async def _gather(self, future: Any) -> Any:
        return await self._client.gather(future, asynchronous=True)


@contextlib.contextmanager
def _failures() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Dask raises a dozen unrelated types, and also a task's own.
        raise GraderError(
            f"The cluster failed ({type(error).__name__}: {one_line(str(error))}). The scheduler "
            "must be running, and each worker needs this version of numgrade. Run the command "
            "again to carry on."
        ) from error
