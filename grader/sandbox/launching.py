"""What starting a worker means, however it is started."""

from __future__ import annotations

import os
import shutil
import site
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import platformdirs

from grader.processes import STEADY_TIMING

if TYPE_CHECKING:
    from grader.sandbox.codec import Message

_PASSED_ON = ("PYTHONPATH", "PYTHONHOME", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "SYSTEMROOT")


class Link(Protocol):
    """The trusted end of one worker. Methods that wait raise `Stopped`."""

    def allow(self, seconds: float) -> None:
        """Give the worker this much CPU time, counted from the last `lap`."""

    def send(self, message: Message, new_check: bool = False) -> None: ...

    def receive(self) -> Message: ...

    def lap(self) -> float | None:
        """CPU seconds since the last lap, if they can be read from outside."""

    def last_words(self) -> Message | None:
        """Interrupt a worker that is out of time, to learn where it was."""

    def close(self) -> None: ...


class Launcher(Protocol):
    """Starts workers for one set of packages, one worker at a time."""

    def layers(self) -> dict[str, str]:
        """The layers of confinement that are on, each with what it does."""

    def start(self, memory_bytes: int) -> Link: ...

    def close(self) -> None: ...


def can_fork() -> bool:
    return sys.platform == "linux" and hasattr(os, "fork")


def launcher(packages: Sequence[str], secrets: Sequence[Path], *, confined: bool) -> Launcher:
    if can_fork():
        from grader.sandbox.forking import ForkServer

        return ForkServer(packages, secrets, confined=confined)
    from grader.sandbox.spawning import Spawner

    return Spawner(packages)


def clean_environment(scratch: Path) -> dict[str, str]:
    """Nothing of the grader's own, which may hold tokens."""
    return {
        **{name: os.environ[name] for name in _PASSED_ON if name in os.environ},
        **dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP"), str(scratch)),
        **STEADY_TIMING,
        "PATH": os.environ.get("PATH", "") if sys.platform == "win32" else os.defpath,
        "PYTHONUSERBASE": site.getuserbase(),
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        "MALLOC_ARENA_MAX": "1",
        # Freed memory is kept for the next array, or students would be timed on page faults.
        "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
        "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
        "MPLBACKEND": "agg",
        "MPLCONFIGDIR": str(platformdirs.user_cache_path("numgrade") / "matplotlib"),
    }


def empty(folder: Path) -> bool:
    """Remove all that a worker left in a folder; False if something remains."""
    if not os.listdir(folder):
        return True
    if sys.platform == "linux":
        # These two cope with folders that are unreadable or nested deeper than any path.
        for command in (["chmod", "-R", "u+rwx", "."], ["find", ".", "-mindepth", "1", "-delete"]):
            subprocess.run(command, cwd=folder, capture_output=True, check=False)
    else:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(exist_ok=True)
    return not os.listdir(folder)
