"""Starts workers by forking, on Linux. It imports nothing slow, so that preloading starts early."""

import contextlib
import importlib
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from grader import scratch
from grader.processes import python_command, was_restarted
from grader.sandbox.failures import SandboxFault
from grader.sandbox.trusted.launcher import Link, PytestStart, clean_environment
from grader.sandbox.trusted.workspace import Workspace, add_files

_PATIENCE = 300
_PRELOADER = (
    "import gc; gc.disable(); from grader.sandbox.untrusted.preloader import main; main({})"
)
_Child = tuple[int, Callable[[], object]]
"""A process id, and a function that waits for that process to exit."""


class ForkLauncher:
    """Owns a preloader and its fork servers. A forked grader process starts its own servers."""

    def __init__(
        self,
        packages: Sequence[str],
        modules: Sequence[str],
        secrets: Sequence[Path],
        *,
        confined: bool,
        on_demand: Sequence[str] = (),
    ) -> None:
        """Workers start with `packages` and `modules` loaded, and can also import `on_demand`."""
        self._settings = [packages, modules, on_demand, [str(path) for path in secrets], confined]
        self._preloaders = [_Preloader(self._settings)]
        self._servers: dict[int, list[_Server]] = {}
        """Keyed by the id of the grader process that started them."""
        self._layers: dict[str, str] | None = None

    def layers(self) -> dict[str, str]:
        return self._idle_server({}, None).layers if self._layers is None else self._layers

    def start(
        self, memory_bytes: int, files: Mapping[str, Path], pytest: PytestStart | None = None
    ) -> Link:
        try:
            return self._idle_server(files, pytest).start(memory_bytes)
        except SandboxFault:
            # The idle server was killed from outside, so try once more with another.
            return self._idle_server(files, pytest).start(memory_bytes)

    def close(self) -> None:
        for server in self._servers.pop(os.getpid(), ()):
            server.close()
        for preloader in self._preloaders:
            preloader.close()

    def _idle_server(self, files: Mapping[str, Path], pytest: PytestStart | None) -> "_Server":
        servers = self._servers.setdefault(os.getpid(), [])
        for server in [
            each for each in servers if each.made_for == (files, pytest) and not each.is_busy
        ]:
            if server.is_alive and server.workspace.reset():
                return server
            servers.remove(server)
            server.close()
        try:
            server = _Server(self._preloaders[-1], files, pytest)
        except SandboxFault:
            if self._layers is None:
                raise
            self._preloaders.append(_Preloader(self._settings))
            server = _Server(self._preloaders[-1], files, pytest)
        # Only the first server was probed, so later ones must have the same confinement layers.
        if self._layers is not None and self._layers.keys() != server.layers.keys():
            server.close()
            raise SandboxFault("the sandbox did not come back as it was")
        self._layers = server.layers
        servers.append(server)
        return server


class _Preloader:
    def __init__(self, settings: list[Any]) -> None:
        self._owner, self._cleanup = os.getpid(), contextlib.ExitStack()
        self.home = self._cleanup.enter_context(scratch.temporary_folder())
        self.home.chmod(0o711)
        (start := self.home / "start").mkdir(mode=0o700)
        self.requests, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        with theirs, open(self.home / "errors", "wb") as errors:
            # Once pytest is loaded the checks may be too, and a fork would copy them to workers.
            begin = _fork if was_restarted() and "pytest" not in sys.modules else _spawn
            if begin is _fork:
                _import_for_both_sides([*settings[0], *settings[1]])
            self._process: _Child | None = begin(start, theirs.fileno(), errors.fileno())
        self.requests.send(json.dumps([*settings, str(self.home)]).encode())

    def last_error(self) -> str:
        with contextlib.suppress(OSError):
            said = (self.home / "errors").read_text(encoding="utf-8", errors="replace")
            return said.strip().rpartition("\n")[2]
        return ""

    def close(self) -> None:
        if os.getpid() == self._owner and self._process:
            (pid, wait), self._process = self._process, None
            self.requests.close()
            with contextlib.suppress(OSError):
                os.killpg(pid, signal.SIGKILL)
            wait()
            self._cleanup.close()


def _spawn(folder: Path, requests: int, errors: int) -> _Child:
    process = subprocess.Popen(
        python_command(_PRELOADER.format(requests)),
        cwd=folder,
        env=clean_environment(folder),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=errors,
        pass_fds=[requests],
        start_new_session=True,
    )
    return process.pid, process.wait


def _import_for_both_sides(wanted: Sequence[str]) -> None:
    for module in ("numpy.random", "grader.sandbox.protocol", *{"pytest"}.intersection(wanted)):
        importlib.import_module(module)


def _fork(folder: Path, requests: int, errors: int) -> _Child:
    """Like `_spawn`, but forks, so that modules which both sides need are imported only once."""
    environment = clean_environment(folder)
    if pid := os.fork():
        return pid, lambda: os.waitpid(pid, 0)
    try:
        os.setsid()
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(environment)
        nowhere = os.open(os.devnull, os.O_RDWR)
        for standard, descriptor in enumerate((nowhere, nowhere, errors)):
            os.dup2(descriptor, standard)
        os.closerange(3, requests)
        os.closerange(requests + 1, 1 << 16)
        exec(_PRELOADER.format(requests), {})
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(1)


class _Server:
    def __init__(
        self, preloader: _Preloader, files: Mapping[str, Path], pytest: PytestStart | None
    ) -> None:
        self._preloader, self.made_for = preloader, (files, pytest)
        self.is_alive, self.is_busy = True, False
        self._control, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._control.settimeout(_PATIENCE)
        try:
            with theirs:
                self.workspace = Workspace(Path(tempfile.mkdtemp(dir=preloader.home)), files)
                add_files(self.workspace.scratch, pytest.files if pytest else {})
                cores, arguments = list(os.sched_getaffinity(0)), pytest and pytest.arguments
                settings = json.dumps([str(self.workspace.root), cores, arguments])
                with contextlib.suppress(ConnectionError):
                    socket.send_fds(preloader.requests, [settings.encode()], [theirs.fileno()])
        except OSError as error:
            raise SandboxFault(f"no folder could be made for a worker: {error}") from error
        self.layers: dict[str, str] = dict(self._receive())
        self.workspace.reset()

    def start(self, memory_bytes: int) -> Link:
        from grader.sandbox.trusted.worker_link import WorkerLink

        ours, theirs = socket.socketpair()
        with theirs, contextlib.suppress(OSError):
            socket.send_fds(self._control, [b"%d" % memory_bytes], [theirs.fileno()])
        self._worker, self.is_busy = self._receive(), True
        return WorkerLink(ours, self._worker, self.workspace.scratch, memory_bytes, self._reap)

    def close(self) -> None:
        if self.is_busy:
            with contextlib.suppress(SandboxFault):
                self._reap()
        with contextlib.suppress(OSError):
            # Forked graders hold copies of this socket, so `close` alone would not end it.
            self._control.shutdown(socket.SHUT_RDWR)
        self._control.close()
        scratch.remove(self.workspace.root)

    def _reap(self) -> int:
        """Kill the worker and return its exit code. Its pid cannot be reused before this."""
        self.is_busy = False
        with contextlib.suppress(OSError):
            self._control.send(b".")
        try:
            return int(self._receive())
        except SandboxFault:
            with contextlib.suppress(OSError):
                os.killpg(self._worker, signal.SIGKILL)
            raise

    def _receive(self) -> Any:
        try:
            return json.loads(self._control.recv(4096))
        except (OSError, ValueError) as error:
            self.is_alive = False
            cause = self._preloader.last_error() or "it was ended from outside"
            raise SandboxFault(f"the fork server stopped: {cause}") from error
