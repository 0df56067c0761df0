"""Stops an endless loop in the student's own process, on any system and without ending it."""

import contextlib
import ctypes
import threading
import time
from collections.abc import Iterator

_TICK = 0.1


class OutOfTime(BaseException):
    """Not an Exception, so that the student's code does not swallow it."""


@contextlib.contextmanager
def cpu_limit(seconds: float) -> Iterator[None]:
    """Raise `OutOfTime` in the body. Waiting is not counted, so a debugger can stay open."""
    thread, end = ctypes.c_ulong(threading.get_ident()), time.process_time() + seconds
    done, lock = threading.Event(), threading.Lock()

    def watch() -> None:
        while not done.wait(_TICK):
            with lock:
                if time.process_time() > end and not done.is_set():
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(OutOfTime))

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        while not done.is_set():
            with contextlib.suppress(OutOfTime), lock:
                done.set()
