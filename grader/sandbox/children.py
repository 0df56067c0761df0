"""Lets confined Python start and stop processes as it would anywhere else.

Three things that `subprocess` and `multiprocessing` rely on would reach outside the sandbox:
signals, named semaphores and listening sockets. Each is replaced by something that only the
worker's own processes share. Every Python that a worker starts runs this file too, as its
`sitecustomize`, so it imports nothing of the grader's.
"""

import os
import sys
import time

TYPE_CHECKING = False  # Importing `typing` would slow down the start of each program.
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

SIGNALS = "signals"
"""A named pipe beside `pyvenv.cfg`. The fork server sends the signals that are asked for on it."""
_CORES = 2
_WRITING, _LARGEST_COPY = os.O_WRONLY | os.O_RDWR, 16 << 20


def install(prefix: str) -> None:
    def kill(pid: int, signal: int) -> None:
        if os.getpgid(pid) != os.getpgrp() or pid in (0, os.getpgrp()):
            raise PermissionError(1, "Operation not permitted")
        with open(f"{prefix}/{SIGNALS}", "wb", 0) as requests:
            requests.write(b"%d %d\n" % (pid, signal))

    os.kill, os.cpu_count = kill, lambda: _CORES
    vars(os)["process_cpu_count"] = os.cpu_count
    vars(os).update(utime=_only_look, chmod=_only_look)
    _retry(os, "fork")
    _leave_room(os, "system", "posix_spawn")
    after_import("subprocess", lambda subprocess: _leave_room(subprocess, "_fork_exec"))
    after_import("threading", lambda threading: _retry(threading.Thread, "start"))
    # scikit-learn would look for its libraries in /proc, which can be seen but not read.
    after_import("threadpoolctl", lambda library: vars(library).update(_HAS_PROCFS=False))
    after_import("multiprocessing", _fork_only)
    after_import("multiprocessing.synchronize", _unnamed_semaphores)
    after_import("multiprocessing.managers", _inherited_addresses)
    after_import("multiprocessing.heap", lambda heap: heap.Arena._dir_candidates.clear())


def copy_files_on_write(folder: str) -> None:
    """The course's files in the working folder are links into `folder`, which all workers share.
    Replace one by a copy as soon as it is opened for writing."""
    shared = os.path.join(os.path.realpath(folder), "")

    def audit(event: str, arguments: "tuple[Any, ...]") -> None:
        if event == "sqlite3.connect" or (event == "open" and arguments[2] & _WRITING):
            try:
                path = os.fsdecode(arguments[0])
                if not (os.path.islink(path) and os.path.realpath(path).startswith(shared)):
                    return
                with open(path, "rb") as original:
                    content = original.read(_LARGEST_COPY + 1)
                if len(content) <= _LARGEST_COPY:
                    os.unlink(path)
                    with open(path, "wb") as copy:
                        copy.write(content)
            except (OSError, TypeError, ValueError):
                return

    if os.path.isdir(folder) and os.listdir(folder):
        sys.addaudithook(audit)


def after_import(name: str, change: "Callable[[Any], object]") -> None:
    """Call `change` with the module: now if it is loaded, or else as soon as it is."""

    class Finder:
        @staticmethod
        def find_spec(wanted: str, path: object, target: object = None) -> "Any":
            if wanted != name:
                return None
            from importlib.util import find_spec

            sys.meta_path.remove(Finder)
            spec: Any = find_spec(name)
            if spec:
                run = spec.loader.exec_module
                spec.loader.exec_module = lambda module: (run(module), change(module))
            return spec

    if name in sys.modules:
        change(sys.modules[name])
    else:
        sys.meta_path.insert(0, Finder)


def _only_look(path: "Any", *_: object, dir_fd: int | None = None, **more: object) -> None:
    """Changing a file's times or mode does nothing here. But it must still fail if there is no such
    file, since that is how `Path.touch` learns that it must create one."""
    os.stat(path, dir_fd=dir_fd)


def _retry(owner: object, name: str) -> None:
    """Workers may share a user's allowance of processes, which a classmate's runaway code can use
    up until it is stopped. So wait a little before failing to start a process or a thread."""
    start = getattr(owner, name)

    def patiently(*args: object, **kwargs: object) -> object:
        errors: list[Exception] = []
        while len(errors) < 30:
            try:
                return start(*args, **kwargs)
            except (BlockingIOError, RuntimeError) as error:
                errors.append(error)
                if type(error) is RuntimeError and "start new thread" not in str(error):
                    break
            time.sleep(0.05)
        raise errors[0]

    setattr(owner, name, patiently)


def _leave_room(owner: object, *names: str) -> None:
    """A program such as a shell does not wait as `_retry` does. So it inherits the hard limit on
    processes, and runaway forks and threads meet the soft one first."""

    def with_hard_limit(start: "Any") -> "Any":
        def started(*args: object, **kwargs: object) -> object:
            soft, hard = resource.getrlimit(resource.RLIMIT_NPROC)
            resource.setrlimit(resource.RLIMIT_NPROC, (hard, hard))
            try:
                return start(*args, **kwargs)
            finally:
                resource.setrlimit(resource.RLIMIT_NPROC, (soft, hard))

        return started

    import resource

    for name in names:
        setattr(owner, name, with_hard_limit(getattr(owner, name)))
        _retry(owner, name)


def _fork_only(multiprocessing: "Any") -> None:
    """A spawned Python could not import a submission that was loaded from text."""
    contexts = multiprocessing.context._concrete_contexts
    contexts.update(dict.fromkeys(contexts, contexts["fork"]))
    multiprocessing.context._default_context._default_context = contexts["fork"]


def _unnamed_semaphores(synchronize: "Any") -> None:
    import ctypes
    import mmap
    from types import SimpleNamespace

    real, libc, pages = synchronize._multiprocessing.SemLock, ctypes.CDLL(None), []

    def semaphore(kind: int, value: int, most: int, *_: object) -> object:
        pages.append(page := mmap.mmap(-1, mmap.PAGESIZE))
        address = ctypes.addressof(ctypes.c_char.from_buffer(page))
        libc.sem_init(ctypes.c_void_p(address), True, value)
        return real._rebuild(address, kind, most, None)

    synchronize._multiprocessing = SimpleNamespace(SemLock=semaphore)


def _inherited_addresses(managers: "Any") -> None:
    """A manager's address is a pair of sockets, over which each client sends a new connection."""
    import socket
    from multiprocessing.connection import Connection, Pipe, answer_challenge, deliver_challenge
    from types import SimpleNamespace

    pairs: list[tuple[socket.socket, socket.socket]] = []
    start = managers.BaseManager.start

    def start_with_address(manager: "Any", *args: object, **kwargs: object) -> None:
        manager._address = f"pair {len(pairs)}"
        pairs.append(socket.socketpair())
        start(manager, *args, **kwargs)

    def listener(address: str, **_: object) -> object:
        end = pairs[int(address.split()[1])][0]
        return SimpleNamespace(
            address=address, accept=lambda: Connection(socket.recv_fds(end, 1, 1)[1][0])
        )

    def client(address: str, authkey: bytes) -> object:
        ours, theirs = Pipe()
        with theirs:
            socket.send_fds(pairs[int(address.split()[1])][1], [b"."], [theirs.fileno()])
        answer_challenge(ours, authkey)
        deliver_challenge(ours, authkey)
        return ours

    managers.BaseManager.start = start_with_address
    managers.listener_client["pickle"] = (listener, client)


if __name__ == "sitecustomize":
    install(sys.prefix)
    copy_files_on_write(f"{sys.prefix}/../files")
    # A program that sets no seed must get the same grade on each run.
    for _name in ("random", "numpy.random"):
        after_import(_name, lambda module: module.seed(0))
