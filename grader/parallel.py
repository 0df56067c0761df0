"""Spreading work over forked processes, which start with all that this one has computed."""

import contextlib
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from grader.errors import GraderError

Item = TypeVar("Item")
Done = TypeVar("Done")

_inherited: list[Any] = []


def usable_jobs(asked: int | None, items: int) -> int:
    if sys.platform != "linux" or not hasattr(os, "fork"):
        return 1
    return max(1, min(asked or len(os.sched_getaffinity(0)), items))


def forked_map(
    work: Callable[[Item], Done],
    items: Sequence[Item],
    jobs: int,
    at_exit: Callable[[], None] = lambda: None,
) -> Iterator[Done]:
    """Results in order. Only they are pickled. `at_exit` runs in each forked process."""
    if jobs == 1:
        yield from map(work, items)
        return
    import multiprocessing
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

    _inherited[:] = [work, items]
    context = multiprocessing.get_context("fork")
    started = context.Value("i", 0) if jobs == len(os.sched_getaffinity(0)) else None
    pool = ProcessPoolExecutor(jobs, context, initializer=_start, initargs=(at_exit, started))
    try:
        yield from pool.map(
            _do, range(len(items)), chunksize=min(8, 1 + len(items) // (100 * jobs))
        )
    except BrokenExecutor as error:
        raise GraderError(
            "A process of the grader was ended from outside, perhaps for lack of memory. "
            "Run the command again, with fewer --jobs if it repeats."
        ) from error
    except BaseException:
        for process in multiprocessing.active_children():
            process.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _do(index: int) -> Any:
    work, items = _inherited
    return work(items[index])


def _start(at_exit: Callable[[], None], started: Any) -> None:
    """`started` counts the jobs, if there is one for each core."""
    import multiprocessing.util

    def stop(*_: object) -> None:
        try:
            at_exit()
        finally:
            os._exit(1)

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os.kill(os.getpid(), signal.SIGTERM)

    if started is not None:
        # A job and its worker take turns, which is quickest on one core.
        with started.get_lock(), contextlib.suppress(OSError):
            os.sched_setaffinity(0, [sorted(os.sched_getaffinity(0))[started.value]])
            started.value += 1
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, stop)
    multiprocessing.util.Finalize(None, at_exit, exitpriority=1)
    threading.Thread(target=follow_parent, daemon=True).start()
