"""The interfaces that forked and spawned workers share, and the environment that they start in."""

from __future__ import annotations

import os
import site
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

import platformdirs

from grader.processes import REPEATABLE, WORKER_START

if TYPE_CHECKING:
    from grader.sandbox.values.message import Message

_PASSED_ON = ("PYTHONPATH", "PYTHONHOME", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "SYSTEMROOT")


class Link(Protocol):
    """The trusted end of one worker. Methods that wait raise `Stopped` or `SandboxFault`."""

    folder: Path
    """Its working directory."""

    def allow(
        self, seconds: float, extend: Callable[[], float] | None = None, waiting: float = 0
    ) -> None:
        """Allow this much CPU time since the last `lap`. On overrun, ask `extend` for more."""

    def send(self, message: Message, new_check: bool = False) -> None: ...

    def receive(self) -> Message: ...

    def lap(self) -> float | None:
        """CPU seconds since the last lap, if they can be read from outside."""

    def interrupt(self) -> Message | None:
        """Interrupt a worker that is out of time, to learn where it was."""

    def add_files(self, files: Mapping[str, bytes]) -> None:
        """Put the student's own files in its working directory, before any code is loaded."""

    def shortage(self) -> str | None:
        """Describes any resource of which the machine gives less than the stated limit."""

    def close(self) -> None: ...


class PytestStart(NamedTuple):
    """How a worker will start pytest, which a launcher may do ahead of time."""

    arguments: list[str]
    files: Mapping[str, bytes]
    """The settings that the arguments name."""


class Launcher(Protocol):
    """Starts workers for one set of packages. Those that run at once share nothing."""

    def layers(self) -> dict[str, str]:
        """The layers of confinement that are on, each with what it does."""

    def start(
        self, memory_bytes: int, files: Mapping[str, Path], pytest: PytestStart | None = None
    ) -> Link:
        """Start a worker that can read `files` at those paths in its working directory."""

    def close(self) -> None: ...


def can_fork() -> bool:
    return sys.platform == "linux" and hasattr(os, "fork")


def clean_environment(scratch: Path) -> dict[str, str]:
    """A worker's environment. Few of the grader's variables pass, since they may hold tokens."""
    return {
        **{name: os.environ[name] for name in _PASSED_ON if name in os.environ},
        **dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP"), str(scratch)),
        **REPEATABLE,
        **WORKER_START,
        "PATH": os.environ.get("PATH", "") if sys.platform == "win32" else os.defpath,
        "USER": "student",
        "PYTHONUSERBASE": site.getuserbase(),
        "JOBLIB_MULTIPROCESSING": "0",
        "LOKY_MAX_CPU_COUNT": "1",
        "MPLBACKEND": "agg",
        "MPLCONFIGDIR": str(platformdirs.user_cache_path("numgrade") / "matplotlib"),
    }
