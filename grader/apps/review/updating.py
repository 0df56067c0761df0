"""Bringing students' files up to date with the sheets, without making the marker wait."""

import contextlib
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Protocol

from grader.errors import GraderError
from grader.processes import REPEATABLE, python_command
from grader.results.folder import ResultsFolder

_QUIET_SECONDS = 1.0
_UPDATE = f"from {__name__} import main; main()"


class Updates(Protocol):
    """What keeps a results folder up to date for the marking pages."""

    error: str
    """Why the last update failed."""

    @property
    def is_running(self) -> bool: ...
    def schedule(self) -> None: ...
    def flush(self) -> None: ...


class Updater:
    """Each update is a process of its own, so that it never holds up a page."""

    def __init__(self, course: Path, folder: ResultsFolder, after: Callable[[], None]) -> None:
        self._course, self._folder, self._after = course, folder, after
        self._is_pending = False
        self._state, self._running = threading.Lock(), threading.Lock()
        self._timer: threading.Timer | None = None
        self.error = ""

    def schedule(self) -> None:
        """Call this both before and after changing a sheet. Exports wait until the update."""
        with self._state:
            self._folder.unapplied.touch()
            self._is_pending = True
            if self._timer:
                self._timer.cancel()
            self._timer = threading.Timer(_QUIET_SECONDS, self._in_background)
            self._timer.daemon = True
            self._timer.start()

    @property
    def is_running(self) -> bool:
        return self._running.locked()

    def _in_background(self) -> None:
        self.flush()
        # An error can be ignored here, since the next page request reports it.
        with contextlib.suppress(GraderError, OSError):
            self._after()

    def flush(self) -> None:
        """Returns when every saved change is in the results, or `error` says why it is not."""
        with self._running:
            with self._state:
                was_pending, self._is_pending = self._is_pending, False
            if not was_pending:
                return
            self.error = run_update(_UPDATE, str(self._course), str(self._folder.root))
            with self._state:
                self._is_pending |= bool(self.error)
                if self._is_pending:
                    self._folder.unapplied.touch()
                else:
                    self._folder.unapplied.unlink(missing_ok=True)


def run_update(code: str, *arguments: str) -> str:
    """Run code that uses `as_update` in a process of its own, and return why it failed, or ""."""
    done = subprocess.run(
        [*python_command(code), *arguments],
        env={**os.environ, **REPEATABLE},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        # Keep Ctrl+C from the update: it stops the server, which waits for this to end.
        start_new_session=True,
    )
    return (done.stderr.strip().splitlines() or ["It was stopped."])[-1] if done.returncode else ""


@contextlib.contextmanager
def as_update() -> Iterator[None]:
    if hasattr(os, "nice"):
        os.nice(10)
    try:
        yield
    except (GraderError, OSError) as error:
        sys.exit(" ".join(str(error).split()))


def main() -> None:
    from grader.classroom.reapplying import reapply
    from grader.course import load_course
    from grader.platforms.common.knowledge import LMS_KNOWLEDGE

    course, folder = map(Path, sys.argv[1:])
    with as_update():
        reapply(load_course(course), ResultsFolder(folder), LMS_KNOWLEDGE)
