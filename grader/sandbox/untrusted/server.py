"""A fork server: it confines itself, and then forks one worker at a time."""

import contextlib
import functools
import gc
import json
import mmap
import os
import posix  # `os.kill` is replaced here, since workers may not use it.
import re
import select
import signal
import socket
import sys
import tempfile
import traceback
from pathlib import Path
from types import FrameType
from typing import NoReturn

from grader.sandbox import frames, protocol
from grader.sandbox.children import SIGNALS
from grader.sandbox.confinement import programs
from grader.sandbox.confinement.layers import (
    adopt_orphans,
    confine_server,
    limit_worker,
    worker_limits,
)
from grader.sandbox.confinement.readable import Readable
from grader.sandbox.failures import OutOfTime
from grader.sandbox.untrusted.channel import Channel
from grader.sandbox.untrusted.worker import Worker


def main(
    control: socket.socket,
    folder: Path,
    cores: list[int],
    readable: Readable | None,
    pytest: list[str] | None,
) -> NoReturn:
    """Run the server. For each worker, `control` brings a memory limit and a channel, and gets back
    the pid and later the exit code. `pytest` has the arguments with which workers will run it."""
    try:
        _serve(control, folder, cores, readable, pytest)
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(0)


def _serve(
    control: socket.socket,
    folder: Path,
    cores: list[int],
    readable: Readable | None,
    pytest: list[str] | None,
) -> None:
    with contextlib.suppress(OSError):
        os.sched_setaffinity(0, cores)
    with contextlib.suppress(OSError):
        # Make the kernel's OOM killer choose a worker, which inherits this, before the grader.
        Path("/proc/self/oom_score_adj").write_text("1000", encoding="ascii")
    size = int(Path("/proc/self/statm").read_text(encoding="ascii").split()[0]) * mmap.PAGESIZE
    os.chdir(folder / "scratch")
    adopt_orphans()
    signals = []
    if readable:
        programs.make_environment(folder / "python", readable.packages)
        signals.append(os.open(folder / "python" / SIGNALS, os.O_RDWR | os.O_NONBLOCK))
    layers, last_step = confine_server(Path.cwd(), readable) if readable else ({}, lambda: None)
    os.dup2(1, 2)
    os.environ["HOME"] = os.environ["TMPDIR"] = os.getcwd()
    tempfile.tempdir = None

    signal.signal(signal.SIGUSR1, _out_of_time)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Build as much as possible before forking, since each page that a worker writes to is copied.
    worker = Worker()
    if pytest is not None:
        sys.modules["grader.sandbox.suites.session"].prepare(pytest)
        gc.freeze()

    @functools.cache
    def prepared(memory: bytes) -> tuple[list[tuple[int, int]], bytes]:
        limits, short_of = worker_limits(size + int(memory))
        return limits, frames.to_bytes(protocol.encode(protocol.Ready(short_of)))

    control.send(json.dumps(layers).encode())
    while True:
        memory, channels, _, _ = socket.recv_fds(control, 64, 1)
        if not channels:
            return
        limits, ready = prepared(memory)
        pid = os.fork()
        if pid == 0:
            try:
                os.setpgid(0, 0)
                for descriptor in (control.detach(), *signals):
                    os.close(descriptor)
                channel = Channel(channels[0], channels[0])
                limit_worker(limits)
                last_step()
                channel.send(ready)
                worker.serve(channel)
            finally:
                os._exit(1)
        os.close(channels[0])
        try:
            control.send(b"%d" % pid)
            while control.fileno() not in select.select([control.fileno(), *signals], [], [])[0]:
                _send_signals(os.read(signals[0], 4096), pid)
            control.recv(1)
        finally:
            code = _end(pid)
        for pipe in signals:
            with contextlib.suppress(BlockingIOError):
                os.read(pipe, 1 << 20)
        control.send(b"%d" % code)


def _send_signals(requests: bytes, worker: int) -> None:
    """Send the signals that a worker's processes ask for, but only to its descendants."""
    for pid, number in re.findall(rb"([1-9]\d{0,7}) (\d\d?)\n", requests):
        with contextlib.suppress(OSError):
            if int(pid) != worker == os.getpgid(int(pid)):
                posix.kill(int(pid), int(number))


def _end(worker: int) -> int:
    """Kill the worker and all that it started, wait until they are gone, and give its exit code."""
    posix.kill(worker, signal.SIGKILL)
    with contextlib.suppress(ProcessLookupError):
        os.killpg(worker, signal.SIGKILL)
    status = os.waitpid(worker, 0)[1]
    with contextlib.suppress(ChildProcessError):
        while True:
            os.waitpid(-worker, 0)
    return os.waitstatus_to_exitcode(status)


def _out_of_time(number: int, frame: FrameType | None) -> None:
    raise OutOfTime
