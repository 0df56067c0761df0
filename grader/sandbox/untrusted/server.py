"""A fork server: it confines itself, and then forks one worker at a time."""

import array
import contextlib
import json
import mmap
import os
import signal
import socket
import tempfile
import traceback
from collections.abc import Callable
from pathlib import Path
from types import FrameType
from typing import NoReturn

import numpy as np

from grader.sandbox import frames, protocol
from grader.sandbox.confinement.layers import confine_server, limit_worker
from grader.sandbox.confinement.readable import Readable
from grader.sandbox.untrusted.worker import Worker
from grader.values.codec import Message


class _OutOfTime(BaseException):
    """Raised in a worker that is about to be ended, to learn which line it was on."""


def main(
    control: socket.socket, folder: Path, cores: list[int], readable: Readable | None
) -> NoReturn:
    """Speaks JSON on a socket: a memory limit and a channel in, a pid out; then its exit code."""
    try:
        _serve(control, folder, cores, readable)
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(0)


def _serve(
    control: socket.socket, folder: Path, cores: list[int], readable: Readable | None
) -> None:
    with contextlib.suppress(OSError):
        os.sched_setaffinity(0, cores)
    with contextlib.suppress(OSError):
        # When the machine itself runs out of memory, the kernel should end a worker, not us.
        Path("/proc/self/oom_score_adj").write_text("1000", encoding="ascii")
    size = int(Path("/proc/self/statm").read_text(encoding="ascii").split()[0]) * mmap.PAGESIZE
    os.chdir(folder / "scratch")
    layers, last_step = (
        confine_server(Path.cwd(), folder / "files", readable) if readable else ({}, lambda: None)
    )
    os.dup2(1, 2)
    os.environ["HOME"] = os.environ["TMPDIR"] = os.getcwd()
    tempfile.tempdir = None

    def say(answer: object) -> None:
        os.write(control.fileno(), json.dumps(answer).encode())

    say(layers)
    while True:
        memory, channels, _, _ = socket.recv_fds(control, 64, 1)
        if not channels:
            return
        pid = os.fork()
        if pid == 0:
            control.close()
            _work(channel_at=channels[0], address_space=size + int(memory), last_step=last_step)
        os.close(channels[0])
        try:
            say(pid)
            os.read(control.fileno(), 1)
        finally:
            os.kill(pid, signal.SIGKILL)
        say(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))


def _work(channel_at: int, address_space: int, last_step: Callable[[], None]) -> NoReturn:
    try:
        channel = _Channel(channel_at)
        signal.signal(signal.SIGUSR1, _out_of_time)
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        short_of = limit_worker(address_space)
        last_step()
        channel.send(frames.to_bytes(protocol.encode(protocol.Ready(short_of))))
        Worker(channel.receive, channel.send).serve()
    finally:
        os._exit(1)


def _out_of_time(number: int, frame: FrameType | None) -> None:
    raise _OutOfTime


class _Channel:
    def __init__(self, descriptor: int) -> None:
        self.socket = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM, 0, descriptor)
        self.unread = bytearray()
        self.files = array.array("i")

    def send(self, data: bytes) -> None:
        left = memoryview(data)
        while left:
            left = left[os.write(self.socket.fileno(), left) :]

    def receive(self) -> tuple[frames.Frame, Message]:
        frame = frames.read_frame(self._read, trusted=True)
        pristine, own = frame.message, frame.message.writable()
        for at in frame.shared:
            file = self.files.pop(0)
            for message in (pristine, own):
                private = mmap.mmap(file, 0, access=mmap.ACCESS_COPY)
                message.buffers[at] = np.frombuffer(private, np.uint8)
            os.close(file)
        return frame._replace(message=own), pristine

    def _read(self, size: int) -> bytes:
        while len(self.unread) < size:
            data, extras, _, _ = self.socket.recvmsg(1 << 16, 256)
            if not data:
                break
            self.unread += data
            for _, _, descriptors in extras:
                self.files.frombytes(descriptors)
        taken = bytes(self.unread[:size])
        del self.unread[:size]
        return taken
