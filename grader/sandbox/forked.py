"""The trusted end of a forked worker's channel."""

import contextlib
import os
import select
import signal
import socket
import time
from collections.abc import Callable
from pathlib import Path

from grader.sandbox import wire
from grader.sandbox.codec import BadMessage, Message
from grader.sandbox.sharing import SharedBuffers
from grader.sandbox.troubles import Stopped, Trouble
from grader.sandbox.watchdog import TICK, Watchdog

_shared = SharedBuffers()
os.register_at_fork(after_in_child=_shared.close)


class ForkedWorker:
    def __init__(
        self, channel: socket.socket, pid: int, scratch: Path, reap: Callable[[], int]
    ) -> None:
        self._channel, self._pid, self._reap = channel, pid, reap
        self._watchdog = Watchdog(pid, scratch)
        self._unread = bytearray()
        self._exit_code: int | None = None
        self._parting = 0.0
        channel.setblocking(False)
        self._poll = select.poll()
        self._poll.register(channel, select.POLLIN)

    def allow(self, seconds: float) -> None:
        self._watchdog.allow(seconds)

    def lap(self) -> float:
        return self._watchdog.lap()

    def send(self, message: Message, new_check: bool = False) -> None:
        shared = _shared.descriptors(message)
        left = memoryview(wire.to_bytes(message, new_check, shared))
        files = list(shared.values())
        while left:
            try:
                if files:
                    left, files = left[socket.send_fds(self._channel, [left], files) :], []
                else:
                    left = left[self._channel.send(left) :]
            except BlockingIOError:
                self._wait(select.POLLOUT)
            except ConnectionError:
                raise self._ended() from None

    def receive(self) -> Message:
        try:
            return wire.read_frame(self._read).message
        except EOFError:
            raise self._ended() from None
        except BadMessage:
            raise Stopped(Trouble.CHANNEL) from None

    def last_words(self) -> Message | None:
        self._parting = time.monotonic() + 0.25
        with contextlib.suppress(Stopped, OSError):
            os.kill(self._pid, signal.SIGUSR1)
            return self.receive()
        return None

    def close(self) -> None:
        if self._exit_code is None:
            self._exit_code = 0
            try:
                self._exit_code = self._reap()
            finally:
                self._channel.close()

    def _read(self, size: int) -> bytes:
        while len(self._unread) < size:
            self._wait(select.POLLIN)
            try:
                data = self._channel.recv(1 << 16)
            except ConnectionError:
                break
            if not data:
                break
            self._unread += data
        taken = bytes(memoryview(self._unread)[:size])
        del self._unread[:size]
        return taken

    def _wait(self, event: int) -> None:
        self._poll.modify(self._channel, event)
        while True:
            ready = self._poll.poll(TICK * 1000)
            if not self._parting:
                self._watchdog.look(is_talking=bool(ready))
            elif time.monotonic() > self._parting:
                raise Stopped(Trouble.TIME)
            if ready:
                return

    def _ended(self) -> Stopped:
        closed_it_itself = not self._watchdog.wait_for_exit()
        self.close()
        code = self._exit_code or 0
        if closed_it_itself:
            return Stopped(Trouble.CHANNEL)
        if code == -signal.SIGKILL:
            # Workers cannot send signals: this is the kernel, short of memory.
            return Stopped(Trouble.MEMORY)
        if code < 0:
            return Stopped(Trouble.CRASH, signal.strsignal(-code) or "")
        return Stopped(Trouble.EXIT)
