"""Workers as fresh processes, for Windows and macOS. They are kept apart, but not confined."""

import contextlib
import functools
import os
import queue
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from grader import scratch
from grader.processes import python_command
from grader.sandbox import frames
from grader.sandbox.failures import CANCEL, CallFailure, Cancelled, SandboxFault, Stopped
from grader.sandbox.trusted.launcher import clean_environment
from grader.sandbox.trusted.workspace import Workspace, add_files
from grader.sandbox.values.codec import BadMessage
from grader.sandbox.values.message import Message


class Spawner:
    """Keeps the next worker warming up while this one works."""

    def __init__(self, packages: Sequence[str]) -> None:
        self._packages = list(packages)
        self._next = SpawnedWorker(self._packages, {})

    def layers(self) -> dict[str, str]:
        return {}

    def start(
        self, memory_bytes: int, files: Mapping[str, Path], pytest: object = None
    ) -> "SpawnedWorker":
        if self._next.files != files:
            self._next.close()
            self._next = SpawnedWorker(self._packages, files)
        worker, self._next = self._next, SpawnedWorker(self._packages, files)
        try:
            worker.allow(60)
            worker.receive()
        except Stopped as error:
            worker.close()
            raise SandboxFault(f"Python could not import {', '.join(self._packages)}") from error
        return worker

    def close(self) -> None:
        self._next.close()


class SpawnedWorker:
    def __init__(self, packages: list[str], files: Mapping[str, Path]) -> None:
        self.files, self._cleanup = files, contextlib.ExitStack()
        root = self._cleanup.enter_context(scratch.temporary_folder())
        self.folder = Workspace(root, files).scratch
        start = "from grader.sandbox.untrusted.worker import serve_standard_streams as serve; "
        start += f"serve({packages!r})"
        self._process = subprocess.Popen(
            python_command(start),
            cwd=self.folder,
            env=clean_environment(self.folder),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._deadline = 0.0
        # Pipes cannot be read with a time limit on Windows, but a queue can.
        self._replies: queue.SimpleQueue[Message | CallFailure] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def allow(
        self, seconds: float, extend: Callable[[], float] | None = None, waiting: float = 0
    ) -> None:
        self._extend = extend
        # The worker reports its own CPU time, so this wall-clock deadline only catches hangs.
        self._deadline = time.monotonic() + 2 * seconds + 1 + waiting

    def lap(self) -> None:
        return None

    def send(self, message: Message, new_check: bool = False) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError):
            self._process.stdin.write(frames.to_bytes(message, new_check))
            self._process.stdin.flush()

    def receive(self) -> Message:
        reply = None
        while reply is None:
            if CANCEL.is_set():
                raise Cancelled
            with contextlib.suppress(queue.Empty):
                reply = self._replies.get(timeout=0.02)
            if reply is None and time.monotonic() > self._deadline:
                if not self._extend:
                    raise Stopped(CallFailure.TIME)
                self.allow(self._extend())
        if isinstance(reply, CallFailure):
            raise Stopped(reply)
        return reply

    def interrupt(self) -> None:
        return None

    def add_files(self, files: Mapping[str, bytes]) -> None:
        add_files(self.folder, files)

    def shortage(self) -> None:
        return None

    def close(self) -> None:
        assert self._process.stdin
        self._process.kill()
        self._process.wait()
        with contextlib.suppress(OSError):
            self._process.stdin.close()
        self._cleanup.close()

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as stream:
            reader = frames.Reader(functools.partial(os.read, stream.fileno()))
            try:
                while True:
                    self._replies.put(reader.next_message())
            except (EOFError, OSError):
                exited = 0 <= self._process.wait() < 256
                self._replies.put(CallFailure.EXIT if exited else CallFailure.CRASH)
            except BadMessage:
                self._replies.put(CallFailure.CHANNEL)
