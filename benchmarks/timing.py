"""Timing one command: its wall time, the CPU time of all its processes, and its peak memory.

Memory is that of the grader's largest process, without the sandbox's workers.
"""

import contextlib
import re
import statistics
import subprocess
import sys
import threading
import time
from pathlib import Path

from running import adopt_orphans, children_cpu, wait_for_orphans

GRADER = str(Path(sys.executable).with_name("grader"))


def run(label: str, *arguments: object, cwd: Path, each: int = 1, repeats: int = 1) -> None:
    adopt_orphans()
    runs = [_measure([GRADER, *map(str, arguments)], cwd) for _ in range(repeats)]
    wall, cpu, memory = map(statistics.median, zip(*runs, strict=True))
    share = f"{wall / each * 1000:8.1f} ms each" if each > 1 else ""
    print(f"{label:<44}{wall:8.2f} s{cpu:8.2f} s CPU{memory:6.0f} MB{share}", flush=True)


def _measure(command: list[str], cwd: Path) -> tuple[float, float, int]:
    started, cpu, peaks = time.perf_counter(), children_cpu(), [0]
    process = subprocess.Popen(command, cwd=cwd, stdout=subprocess.DEVNULL)
    threading.Thread(target=_sample_memory, args=(process, peaks)).start()
    if process.wait():
        sys.exit(f"{' '.join(command)}: exit status {process.returncode}")
    wall = time.perf_counter() - started
    wait_for_orphans()
    return wall, children_cpu() - cpu, max(peaks)


def _sample_memory(process: subprocess.Popen[bytes], peaks: list[int]) -> None:
    """`getrusage` would count the workers, and the memory of the process that started it."""
    main = Path(f"/proc/{process.pid}")
    while process.returncode is None:
        with contextlib.suppress(OSError):
            children = (main / f"task/{process.pid}/children").read_text().split()
            for one in (main, *map(main.with_name, children)):
                if (one / "cmdline").read_bytes() == (main / "cmdline").read_bytes():
                    found = re.findall(r"VmHWM:\s*(\d+)", (one / "status").read_text())
                    peaks += [int(kilobytes) >> 10 for kilobytes in found]
        time.sleep(0.04)
