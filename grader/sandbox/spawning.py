"""Workers as fresh processes, for Windows and macOS. They are kept apart, but not confined."""

import contextlib
import queue
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from pathlib import Path

from grader.processes import python_command
from grader.sandbox import wire
from grader.sandbox.codec import BadMessage, Message
from grader.sandbox.launching import clean_environment
from grader.sandbox.troubles import SandboxFault, Stopped, Trouble


class Spawner:
    """Keeps the next worker warming up while this one works."""

    def __init__(self, packages: Sequence[str]) -> None:
        self._packages = list(packages)
        self._next = SpawnedWorker(self._packages)

    def layers(self) -> dict[str, str]:
        return {}

    def start(self, memory_bytes: int) -> "SpawnedWorker":
        worker, self._next = self._next, SpawnedWorker(self._packages)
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
    def __init__(self, packages: list[str]) -> None:
        self._scratch = Path(tempfile.mkdtemp(prefix="numgrade-"))
        start = f"from grader.sandbox import worker; worker.serve_standard_streams({packages!r})"
        self._process = subprocess.Popen(
            python_command(start),
            cwd=self._scratch,
            env=clean_environment(self._scratch),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._deadline = 0.0
        # Pipes cannot be read with a time limit on Windows, but a queue can.
        self._replies: queue.SimpleQueue[Message | Trouble] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def allow(self, seconds: float) -> None:
        # The worker reports its own CPU time; the clock only ends a call that never returns.
        self._deadline = time.monotonic() + 2 * seconds + 1

    def lap(self) -> None:
        return None

    def send(self, message: Message, new_check: bool = False) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError):
            self._process.stdin.write(wire.to_bytes(message, new_check))
            self._process.stdin.flush()

    def receive(self) -> Message:
        try:
            reply = self._replies.get(timeout=max(0, self._deadline - time.monotonic()))
        except queue.Empty:
            raise Stopped(Trouble.TIME) from None
        if isinstance(reply, Trouble):
            raise Stopped(reply)
        return reply

    def last_words(self) -> None:
        return None

    def close(self) -> None:
        assert self._process.stdin
        self._process.kill()
        self._process.wait()
        with contextlib.suppress(OSError):
            self._process.stdin.close()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as stream:
            try:
                while True:
                    self._replies.put(wire.read_frame(stream.read).message)
            except (EOFError, OSError):
                exited = 0 <= self._process.wait() < 256
                self._replies.put(Trouble.EXIT if exited else Trouble.CRASH)
            except BadMessage:
                self._replies.put(Trouble.CHANNEL)
