"""Runs the `grader` command with timers around its steps, and prints where the time went.

    python benchmarks/timers.py grade CLASS --out RESULTS --jobs 1

On one core, a step's wall time includes that of the workers which it waits for.
"""

import functools
import mmap
import os
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from grader.processes import REPEATABLE

OWN, CALLS, REST = "the students' own computing", "checks, and calls to workers", "start and end"


def time_students_code(path: str) -> None:
    """Called in the preloader. Workers add the time of their first run to a shared number."""
    from grader.sandbox.untrusted.host import Host

    with open(path, "r+b") as file:
        total = memoryview(mmap.mmap(file.fileno(), 0)).cast("d")
    callable_of = Host.callable_of

    def timed_callable_of(host, request):
        function, args, kwargs = callable_of(host, request)

        def timed(*args, **kwargs):
            start = time.thread_time()
            try:
                return function(*args, **kwargs)
            finally:
                total[0] += time.thread_time() - start

        settings = host.loader.settings
        return (function if settings.is_secret or settings.replaced else timed), args, kwargs

    Host.callable_of = timed_callable_of


class Timers:
    def __init__(self) -> None:
        self.seconds: Counter[str] = Counter()
        self._step, self._since = REST, time.perf_counter()

    def switch(self, step: str) -> str:
        now, earlier = time.perf_counter(), self._step
        self.seconds[earlier] += now - self._since
        self._step, self._since = step, now
        return earlier

    def wrap(self, owner: object, name: str, step: str) -> None:
        """Only a check is broken down further: any other step keeps all that it calls."""
        function = getattr(owner, name)

        @functools.wraps(function)
        def timed(*args, **kwargs):
            earlier = self.switch(step if self._step in (REST, CALLS) else self._step)
            try:
                return function(*args, **kwargs)
            finally:
                self.switch(earlier)

        setattr(owner, name, timed)


def main() -> None:
    timers = Timers()
    os.environ.update(REPEATABLE)
    from grader.apps import cli
    from grader.classroom.saving import Saver
    from grader.grading import answer_key, diagnosis, examiner, feedback, pool, reruns
    from grader.sandbox.trusted import forking, program, worker_link

    pool._can_fork = lambda: False  # The timers are in this process.
    for owner, name, step in (
        (examiner.Examiner, "examine", CALLS),
        (forking.ForkLauncher, "start", "starting, loading and ending workers"),
        (program.SandboxedProgram, "_run_top_level", "starting, loading and ending workers"),
        (worker_link.WorkerLink, "close", "starting, loading and ending workers"),
        (answer_key.AnswerKey, "baseline", "the reference, in checks that fail or are timed"),
        (reruns.Reruns, "charge_once", "second runs, which charge a bug once"),
        (diagnosis.Diagnoser, "diagnose", "naming mistakes"),
        (feedback, "check_result", "feedback and reports"),
        (Saver, "save", "feedback and reports"),
    ):
        timers.wrap(owner, name, step)
    with tempfile.NamedTemporaryFile() as own:
        own.truncate(8)
        hook = f"sys.path.append({str(Path(__file__).parent)!r}); import timers"
        forking._PRELOADER = (
            f"{hook}; timers.time_students_code({own.name!r}); {forking._PRELOADER}"
        )
        try:
            cli.main()
        finally:
            timers.switch(REST)
            timers.seconds[OWN] = memoryview(own.read()).cast("d")[0]
            timers.seconds[CALLS] -= timers.seconds[OWN]
            for step, seconds in timers.seconds.most_common():
                print(f"{seconds:9.2f} s  {step}", file=sys.stderr)


if __name__ == "__main__":
    main()
