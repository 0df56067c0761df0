"""What a worker and the processes that it started use together, as /proc shows it."""

import contextlib
import mmap
import os
import re
import time
from typing import NamedTuple

_STATE, _CHILDRENS_TIMES, _THREADS, _RESIDENT = 0, slice(13, 15), 17, 21


class Usage(NamedTuple):
    pids: list[int]
    is_asleep: bool
    """None of their threads is running, or waiting for a core."""
    threads: int
    resident_bytes: int
    """Counts the pages that processes share once for each. See `memory_bytes`."""
    childrens_seconds: float
    """The CPU time of all but the worker itself, including those that it has waited for."""


def usage(worker: int) -> Usage:
    members = {pid: status(pid) for pid in _members(worker)}
    ticks = sum(int(each) for found in members.values() for each in found[_CHILDRENS_TIMES])
    return Usage(
        list(members),
        all(_is_asleep(pid, found) for pid, found in members.items()),
        sum(int(found[_THREADS]) for found in members.values()),
        sum(int(found[_RESIDENT]) for found in members.values()) * mmap.PAGESIZE,
        ticks / os.sysconf("SC_CLK_TCK") + sum(cpu_seconds(p) or 0 for p in members if p != worker),
    )


def memory_bytes(pids: list[int]) -> int:
    """The memory that the processes hold together, apart from mapped files. Slow to read."""
    total = 0
    for pid in pids:
        with contextlib.suppress(OSError), open(f"/proc/{pid}/smaps_rollup", "rb") as file:
            total += sum(map(int, re.findall(rb"Pss_(?:Anon|Shmem): +(\d+)", file.read()))) << 10
    return total


def cpu_seconds(pid: int) -> float | None:
    try:
        # What clock_getcpuclockid(3) gives: the clock of all the process's threads together.
        return time.clock_gettime((~pid << 3) | 2)
    except OSError:
        return None


def has_ended(pid: int) -> bool:
    return status(pid)[_STATE] in "ZX"


def status(pid: int) -> list[str]:
    try:
        with open(f"/proc/{pid}/stat", encoding="latin-1") as file:
            return file.read().rpartition(")")[2].split()
    except OSError:
        # /proc may hide other users' processes. Assume sleep, so all non-CPU time is idle.
        return ["X" if cpu_seconds(pid) is None else "S", *["0"] * _RESIDENT]


def _is_asleep(pid: int, found: list[str]) -> bool:
    """The main thread may only be waiting for another, which a busy machine has not yet run."""
    states = [found[_STATE]]
    if found[_STATE] == "S" and int(found[_THREADS]) > 1:
        with contextlib.suppress(OSError):
            states += (status(int(tid))[_STATE] for tid in os.listdir(f"/proc/{pid}/task"))
    return all(state in "SZXT" for state in states)


def _members(worker: int) -> set[int]:
    members = {worker}
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        with contextlib.suppress(OSError):
            if os.getpgid(pid) == worker:
                members.add(pid)
    return members
