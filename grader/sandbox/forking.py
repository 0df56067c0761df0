"""The trusted side of the fork server. It starts the server before we load NumPy ourselves."""

import contextlib
import json
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from grader.processes import python_command
from grader.sandbox.launching import Link, clean_environment, empty
from grader.sandbox.troubles import SandboxFault, Stopped

_PATIENCE = 300


class ForkServer:
    """Starts warming up as soon as it is made, and starts again if it is ever lost."""

    def __init__(self, packages: Sequence[str], secrets: Sequence[Path], *, confined: bool) -> None:
        self._settings = json.dumps([packages, [str(path) for path in secrets], confined]).encode()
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
            command = python_command(
                "import gc; gc.disable(); from grader.sandbox.server import main; main()"
            )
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

    def start(self, memory_bytes: int) -> Link:
        from grader.sandbox.forked import ForkedWorker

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
        worker = ForkedWorker(ours, self._hear(), self.scratch, self._reap)
        try:
            worker.allow(_PATIENCE)
            worker.receive()
        except Stopped as error:
            worker.close()
            raise SandboxFault("a worker could not confine itself") from error
        return worker

    def _reap(self) -> int:
        """End the current worker and give its exit code. Until then its pid stays its own."""
        with contextlib.suppress(OSError):
            self._control.send(b".")
        return int(self._hear())

    def close(self) -> None:
        self._control.close()
        self._process.kill()
        self._process.wait()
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
