"""Running other programs, and timing them."""

from __future__ import annotations

import contextlib
import ctypes
import os
import resource
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from assignment import CHECKS

_PR_SET_CHILD_SUBREAPER = 36


def write(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


class BenchError(RuntimeError):
    """A peer failed, or did not give a correct submission full marks."""


class Cost(NamedTuple):
    wall: float
    cpu: float

    def per(self, count: int) -> Cost:
        return Cost(self.wall / count, self.cpu / count)


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(action: Callable[[], object]) -> Cost:
    wall, cpu = time.perf_counter(), children_cpu()
    action()
    return Cost(time.perf_counter() - wall, children_cpu() - cpu)


def adopt_orphans() -> None:
    """The sandbox's processes outlive the grader for a moment, and their time must count too."""
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def wait_for_orphans() -> None:
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()


def require_full_marks(peer: str, scores: Sequence[float], count: int) -> None:
    if list(scores) != [len(CHECKS)] * count:
        raise BenchError(f"{peer}: wanted {count} scores of {len(CHECKS)}, got {list(scores)}")


@dataclass(frozen=True)
class Venv:
    """Runs a virtual environment's programs, isolated from the user's settings."""

    path: Path
    home: Path
    timeout: float = 900.0

    def environment(self) -> dict[str, str]:
        return {
            "PATH": f"{self.path / 'bin'}{os.pathsep}{os.defpath}",
            "HOME": str(self.home),
            "TMPDIR": str(self.home),
            "LANG": "C.UTF-8",
            "OPENBLAS_NUM_THREADS": "1",
            "OMP_NUM_THREADS": "1",
            # Other packages in a shared venv must not slow plain pytest down.
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        }

    def run(self, cwd: Path, program: str, *arguments: str) -> str:
        """Return the program's stdout; raise BenchError if it fails."""
        self.home.mkdir(parents=True, exist_ok=True)
        with subprocess.Popen(
            [str(self.path / "bin" / program), *arguments],
            cwd=cwd,
            env=self.environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        ) as process:
            try:
                out, err = process.communicate(timeout=self.timeout)
            except (subprocess.TimeoutExpired, KeyboardInterrupt):
                os.killpg(process.pid, signal.SIGKILL)
                raise
        if process.returncode != 0:
            raise BenchError(f"{program} exited {process.returncode}:\n{(out + err)[-2000:]}")
        return out
