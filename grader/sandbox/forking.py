"""The trusted side of the fork server and of its workers, on Linux."""

import contextlib
import json
import os
import select
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from grader.sandbox import wire
from grader.sandbox.codec import BadMessage, Message
from grader.sandbox.launching import clean_environment, empty, python_command
from grader.sandbox.replies import SandboxFault, Stopped, Trouble
from grader.sandbox.sharing import SharedBuffers
from grader.sandbox.watchdog import TICK, Watchdog

_PATIENCE = 300


class ForkServer:
    """Starts warming up as soon as it is made, and starts again if it is ever lost."""

    def __init__(self, packages: Sequence[str], secrets: Sequence[Path], *, confined: bool) -> None:
        self._settings = json.dumps([packages, [str(path) for path in secrets], confined]).encode()
        self.shared = SharedBuffers()
        self._launch()

    def _launch(self) -> None:
        self._home = Path(tempfile.mkdtemp(prefix="numgrade-"))
        # The folder between is the worker's root where chroot stands in for Landlock.
        self.scratch = self._home / "root" / "scratch"
        self.scratch.mkdir(mode=0o700, parents=True)
        self.scratch.parent.chmod(0o755)
        self._home.chmod(0o711)
        self._control, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        with theirs, open(self._home / "errors", "wb") as errors:
            command = python_command("from grader.sandbox.server import main; main()")
            self._process = subprocess.Popen(
                [*command, str(theirs.fileno())],
                cwd=self.scratch,
                env=clean_environment(self.scratch),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=errors,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self._control.settimeout(_PATIENCE)
        self._control.send(self._settings)
        self._layers: dict[str, str] | None = None

    def layers(self) -> dict[str, str]:
        if self._layers is None:
            self._layers = dict(self._hear())
        return self._layers

    def start(self, memory_bytes: int) -> "ForkedWorker":
        if self._process.poll() is not None or not empty(self.scratch):
            before = self.layers()
            self.close()
            self._launch()
            if self.layers().keys() != before.keys():
                raise SandboxFault("the sandbox did not come back as it was")
        self.layers()
        ours, theirs = socket.socketpair()
        with theirs, contextlib.suppress(OSError):
            socket.send_fds(self._control, [b"%d" % memory_bytes], [theirs.fileno()])
        worker = ForkedWorker(self, ours, self._hear())
        try:
            worker.allow(_PATIENCE)
            worker.receive()
        except Stopped as error:
            worker.close()
            raise SandboxFault("a worker could not confine itself") from error
        return worker

    def reap(self) -> int:
        """End the current worker and give its exit code. Until then its pid stays its own."""
        with contextlib.suppress(OSError):
            self._control.send(b".")
        return int(self._hear())

    def close(self) -> None:
        self._control.close()
        self._process.kill()
        self._process.wait()
        self.shared.close()
        if self.scratch.exists():
            empty(self.scratch)
        shutil.rmtree(self._home, ignore_errors=True)

    def _hear(self) -> Any:
        try:
            return json.loads(self._control.recv(4096))
        except (OSError, ValueError) as error:
            self._process.kill()
            self._process.wait()
            said = (self._home / "errors").read_text(encoding="utf-8", errors="replace").strip()
            cause = said.rpartition("\n")[2] or "it was ended from outside"
            raise SandboxFault(f"the fork server stopped: {cause}") from error


class ForkedWorker:
    def __init__(self, server: ForkServer, channel: socket.socket, pid: int) -> None:
        self._server, self._channel, self._pid = server, channel, pid
        self._watchdog = Watchdog(pid, server.scratch)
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
        shared = self._server.shared.descriptors(message)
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
                self._exit_code = self._server.reap()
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
