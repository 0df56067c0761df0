"""Watches a worker and its children from outside: CPU time, waiting, threads, memory and files."""

import contextlib
import os
import stat
import time
from collections.abc import Callable
from pathlib import Path

from grader.sandbox import limits
from grader.sandbox.failures import CallFailure, SandboxFault, Stopped
from grader.sandbox.trusted import process_group
from grader.sandbox.values.folder_mirror import unlinked_entries

TICK = 0.02
_SECONDS_BEFORE_YIELDING, _NICENESS = 0.1, 12


class Watchdog:
    """Only CPU time and sleep count against a worker, so a busy machine changes no verdict."""

    def __init__(self, pid: int, scratch: Path, memory_bytes: int) -> None:
        self._pid, self._scratch = pid, scratch
        self._memory_bytes = memory_bytes
        self._lap_start = self._own = self._children = self._children_seen = 0.0
        self._given = 0, 0
        self.begin_check()
        self.allow(0)

    def begin_check(self) -> None:
        self._idle_in_check, self._check_start = 0.0, self._lap_start

    def allow(
        self, seconds: float, extend: Callable[[], float] | None = None, waiting: float = 0
    ) -> None:
        self._allowed, self._extend, self._idle = seconds, extend, -waiting
        self._idle_in_check -= waiting
        self._started = self._polled = time.monotonic()
        self._cpu_seen = self._lap_start

    def exempt_files(self, files: int, size: int) -> None:
        """Exempt the files that the worker was given from its disk quota."""
        self._given = files, size

    def lap(self) -> float:
        start, self._lap_start = self._lap_start, self._cpu()
        # Measuring is slow, so do it only if other processes had time to run, or files to grow.
        elapsed = time.monotonic() - self._started
        if elapsed - (self._lap_start - start) > TICK / 10:
            self._usage()
            self._lap_start = self._cpu()
        if self._lap_start - start > TICK / 10:
            self._check_scratch()
        return self._lap_start - start

    def poll(self, *, is_talking: bool) -> None:
        now = time.monotonic()
        if now - self._polled < TICK:
            return
        usage, cpu = self._usage(), self._cpu()
        used = cpu - self._lap_start
        if used > _SECONDS_BEFORE_YIELDING:
            # So that endless loops do not slow everyone else's feedback.
            with contextlib.suppress(OSError):
                os.setpriority(os.PRIO_PGRP, self._pid, _NICENESS)
        if usage.is_asleep:
            # Cap the gap, as a long one means that the grader was busy. Discount it if the worker
            # is sending messages, since it then mostly sleeps waiting for our replies.
            gap = min(now - self._polled, 5 * TICK) - (cpu - self._cpu_seen)
            idle = max(0.0, gap) * (0.1 if is_talking else 1)
            self._idle, self._idle_in_check = self._idle + idle, self._idle_in_check + idle
        self._polled, self._cpu_seen = now, cpu
        if used > self._allowed and self._extend:
            self.allow(max(self._allowed, self._extend()))
            return
        if used > self._allowed:
            raise Stopped(CallFailure.TIME)
        # The main thread may be waiting for other threads, so allow more idle time if any exist.
        fair = 20 if usage.threads > len(usage.pids) else 1
        in_call = min(limits.IDLE_SECONDS, max(self._allowed, 0.25)) + fair * used
        in_check = limits.IDLE_SECONDS_IN_CHECK + self._allowed + fair * (cpu - self._check_start)
        if self._idle > in_call or self._idle_in_check > in_check:
            raise Stopped(CallFailure.IDLE)
        self._check_scratch()
        if now - self._started > 120 + 50 * self._allowed:
            raise SandboxFault("the machine gave the worker almost no CPU time")

    def wait_for_exit(self) -> bool:
        for _ in range(200):
            if process_group.has_ended(self._pid):
                return True
            time.sleep(TICK / 4)
        return False

    def _cpu(self) -> float:
        self._own = process_group.cpu_seconds(self._pid) or self._own
        return self._own + self._children

    def _usage(self) -> process_group.Usage:
        """Measure all of the worker's processes, and stop them if they are past a limit."""
        usage = process_group.usage(self._pid)
        # The sum falls when a process ends that no one waits for. Its time stays counted.
        self._children += max(0, usage.childrens_seconds - self._children_seen)
        self._children_seen = usage.childrens_seconds
        if usage.threads > limits.MAX_THREADS:
            raise Stopped(CallFailure.THREADS)
        # One process alone is held by its rlimit, and gets a MemoryError that says where.
        may_be_over = len(usage.pids) > 1 and usage.resident_bytes > self._memory_bytes
        if may_be_over and process_group.memory_bytes(usage.pids) > self._memory_bytes:
            raise Stopped(CallFailure.MEMORY)
        return usage

    def _check_scratch(self) -> None:
        files, size, folders = -self._given[0], -self._given[1], [str(self._scratch)]
        while folders:
            try:
                for name, status in unlinked_entries(folder := folders.pop()):
                    files, size = files + 1, size + status.st_size
                    if files > limits.MAX_SCRATCH_FILES or size > limits.MAX_SCRATCH_BYTES:
                        raise Stopped(CallFailure.DISK)
                    if stat.S_ISDIR(status.st_mode):
                        folders.append(os.path.join(folder, name))
            except FileNotFoundError:
                continue
            except OSError as error:
                # An unreadable folder could hide any amount of data, so it counts as over quota.
                raise Stopped(CallFailure.DISK) from error
