"""The ways in which a call can give no answer."""

import threading
from enum import StrEnum
from types import NoneType
from typing import Any


class CallFailure(StrEnum):
    NOT_STARTED = "not_started"
    MISSING = "missing"
    EXCEPTION = "exception"
    UNREADABLE = "unreadable"
    NOT_DATA = "not_data"
    IMPORT = "import"
    DENIED = "denied"
    EXIT = "exit"
    CRASH = "crash"
    TIME = "time"
    IDLE = "idle"
    MEMORY = "memory"
    THREADS = "threads"
    DISK = "disk"
    CHANNEL = "channel"
    INTERNAL = "internal"
    """Our own code in the worker raised, or the machine refused it something."""


class Stopped(Exception):
    """The worker ended, or must be ended."""

    def __init__(self, failure: CallFailure, detail: str = "") -> None:
        super().__init__(failure, detail)
        self.failure, self.detail = failure, detail


class OutOfTime(BaseException):
    """Raised in a worker that is about to be ended, to learn which line it was on."""


class SandboxFault(Exception):
    """The sandbox or the machine failed, and the student's code is not to blame."""


class Cancelled(KeyboardInterrupt):
    """The result is no longer wanted."""


CANCEL = threading.Event()
"""Another thread sets this to end the grading under way with `Cancelled`."""


def plain_parts(error: BaseException, text: str) -> tuple[list[Any], dict[str, Any]]:
    """An exception's arguments and public attributes, as far as they are numbers and strings.

    `text` stands in for the arguments if one is anything else.
    """
    is_plain = all(type(part) in (str, int, float, NoneType) for part in error.args)
    parts = error.args if is_plain else [text]
    attributes = list(vars(error).items())[:20]
    if isinstance(error, OSError):
        attributes += ((key, getattr(error, key)) for key in ("errno", "strerror", "filename"))
    return (
        [part[:2000] if type(part) is str else part for part in parts[:10]],
        {k: v for k, v in attributes if type(v) in (str, int, float) and k[0] != "_"},
    )
