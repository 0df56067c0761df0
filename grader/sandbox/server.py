"""The fork server: a fresh interpreter that has imported NumPy and has never held a secret."""

import array
import contextlib
import gc
import io
import json
import mmap
import os
import signal
import socket
import sys
from collections.abc import Callable
from pathlib import Path
from types import FrameType
from typing import NoReturn

import numpy as np

from grader.sandbox import confine, wire, worker
from grader.sandbox.codec import Message, encode

_READY = wire.to_bytes(encode("ready"))
_REHEARSAL = "import numpy as np\ndef twice(x):\n    return np.asarray(x, float) * 2\n"


class _OutOfTime(BaseException):
    """Raised in a worker that is about to be ended, to learn which line it was on."""


def main() -> None:
    """Speaks JSON on a socket: a memory limit and a channel in, a pid out; then its exit code."""
    control = socket.socket(fileno=int(sys.argv[1]))
    packages, secrets, confined = json.loads(control.recv(1 << 20))
    with contextlib.suppress(OSError):
        # When the machine itself runs out of memory, the kernel should end a worker, not us.
        Path("/proc/self/oom_score_adj").write_text("1000", encoding="ascii")
    worker.warm_up(packages)
    _rehearse()
    size = int(Path("/proc/self/statm").read_text(encoding="ascii").split()[0]) * mmap.PAGESIZE
    errors = os.dup(2)
    worker.silence_standard_streams()
    os.dup2(errors, 2)
    os.close(errors)
    layers, last_step = (
        confine.confine_server(Path.cwd(), packages, secrets) if confined else ({}, lambda: None)
    )
    os.dup2(1, 2)
    os.environ["HOME"] = os.environ["TMPDIR"] = os.getcwd()
    if tempfile := sys.modules.get("tempfile"):
        vars(tempfile)["tempdir"] = None
    # A collection in a worker would otherwise touch, and so copy, every page of the server.
    gc.freeze()
    gc.enable()

    def say(answer: object) -> None:
        os.write(control.fileno(), json.dumps(answer).encode())

    say(layers)
    while True:
        memory, channels, _, _ = socket.recv_fds(control, 64, 1)
        if not channels:
            os._exit(0)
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
        confine.limit_worker(address_space)
        last_step()
        channel.send(_READY)
        worker.serve(channel.receive, channel.send)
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

    def receive(self) -> tuple[wire.Frame, Message]:
        frame = wire.read_frame(self._read, trusted=True)
        pristine, own = frame.message, worker.writable(frame.message)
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


def _rehearse() -> None:
    """Take a worker's path once here, so that no worker pays for its first use."""
    call = encode((None, "twice", (np.ones(2),), {}))
    script = [
        encode(("rehearsal", {"rehearsal": _REHEARSAL}, [], ["numpy"], [], False)),
        *[call] * 20,
    ]

    def receive() -> tuple[wire.Frame, Message]:
        frame = wire.read_frame(io.BytesIO(wire.to_bytes(script.pop(0))).read, trusted=True)
        return frame, frame.message

    streams = sys.stdin, sys.stdout, sys.stderr
    with contextlib.suppress(IndexError):
        worker.serve(receive, len)
    sys.stdin, sys.stdout, sys.stderr = streams
    del sys.modules["rehearsal"], sys.meta_path[-1]
