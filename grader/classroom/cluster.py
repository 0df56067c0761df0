"""Grading on a Dask cluster. The client reads submissions and writes results; workers grade."""

import hashlib
import itertools
import uuid
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from grader.classroom import fingerprints
from grader.classroom.desk import Case, Desk, Filed, Opened
from grader.classroom.remote import Bundle, Job, Outcome, grade_on_this_worker
from grader.errors import GraderError
from grader.grading import Grader

_WAITING_PER_THREAD = 4


def grade_on_cluster(
    desk: Desk, cases: Sequence[Case], address: str, grader: Grader
) -> Iterator[Filed]:
    try:
        import distributed
    except ImportError:
        raise GraderError("--scheduler needs Dask. Install numgrade's `dask` extra.") from None
    options = msgspec.structs.replace(grader.options, secrets=())
    names = [exercise.name for exercise in grader.exercises]
    bundle = msgspec.msgpack.encode(
        Bundle(fingerprints.of_code(), grader.course_files(), names, options)
    )
    name = hashlib.sha256(bundle).hexdigest()
    try:
        client = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise GraderError(
            f"No Dask scheduler answers at {address} ({error}). Check the address and TLS settings."
        ) from error
    with client:
        # Dask warns of a large task, but unlike scattered data it outlives the workers holding it.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            course = client.submit(bytes, bundle, key=f"course-{uuid.uuid4().hex}")
        running: dict[str, Opened] = {}
        finished, waiting = distributed.as_completed(loop=client.loop), iter(cases)

        def submit(case: Case) -> Any:
            opened = desk.open(case)
            assert opened.work is not None
            job = msgspec.msgpack.encode(Job(opened.work, list(opened.stale)))
            key = f"grade-{uuid.uuid4().hex}"
            running[key] = opened
            return client.submit(grade_on_this_worker, name, course, job, key=key, retries=2)

        def fill() -> None:
            # Only a few submissions are in flight, however large the class and the cluster grow.
            room = _WAITING_PER_THREAD * max(2, sum(client.nthreads().values())) - len(running)
            finished.update([submit(case) for case in itertools.islice(waiting, max(room, 0))])

        fill()
        for batch in finished.batches():
            try:
                outcomes = client.gather(batch)
            except Exception as error:
                raise GraderError(
                    f"The cluster failed ({type(error).__name__}: {error}). Each worker needs this "
                    "version of numgrade. Run the command again to carry on."
                ) from error
            done = [running.pop(future.key) for future in batch]
            fill()
            for opened, encoded in zip(done, outcomes, strict=True):
                outcome = msgspec.msgpack.decode(encoded, type=Outcome)
                if outcome.refusal:
                    raise GraderError(f"On a Dask worker: {outcome.refusal}")
                yield desk.file(opened, outcome.exercises)
