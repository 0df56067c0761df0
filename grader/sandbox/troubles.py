"""The ways in which a call can give no answer."""

from enum import StrEnum


class Trouble(StrEnum):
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


class Stopped(Exception):
    """The worker ended, or must be ended."""

    def __init__(self, trouble: Trouble, detail: str = "") -> None:
        super().__init__(trouble, detail)
        self.trouble, self.detail = trouble, detail


class SandboxFault(Exception):
    """Our own machinery failed, through no doing of the code that it runs."""
