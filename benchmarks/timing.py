"""Timing one command: its wall time, the CPU time of all its processes, and its peak memory.

Memory is that of the grader's largest process, without the sandbox's workers.
"""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

from running import adopt_orphans, children_cpu, wait_for_orphans

GRADER = str(Path(sys.executable).with_name("grader"))


def run(label: str, *arguments: object, cwd: Path, each: int = 1, repeats: int = 1) -> None:
    # A child's peak memory starts at its parent's, so a small process starts the command.
    command = [sys.executable, __file__, GRADER, *map(str, arguments)]
    runs = [json.loads(subprocess.check_output(command, cwd=cwd)) for _ in range(repeats)]
    wall, cpu, memory = map(statistics.median, zip(*runs, strict=True))
    share = f"{wall / each * 1000:8.1f} ms each" if each > 1 else ""
    print(f"{label:<44}{wall:8.2f} s{cpu:8.2f} s CPU{memory:6.0f} MB{share}", flush=True)


def _measure(command: list[str]) -> None:
    adopt_orphans()
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    wall, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
    wait_for_orphans()
    print(json.dumps([wall, children_cpu(), usage.ru_maxrss >> 10]))
    sys.exit(process.returncode)


if __name__ == "__main__":
    _measure(sys.argv[1:])
