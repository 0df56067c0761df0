"""Confines the fork server once, so that every worker forked from it inherits the confinement.

Each layer is applied if this machine has it. `trusted.probe` tests whether the result is enough.
"""

import contextlib
import ctypes
import os
import resource
import stat
from collections.abc import Callable
from pathlib import Path

from grader.sandbox.children import SIGNALS
from grader.sandbox.confinement import chroot, programs
from grader.sandbox.confinement.readable import Readable
from grader.sandbox.limits import MAX_FILE_BYTES, MAX_OPEN_FILES, MAX_THREADS

_libc = ctypes.CDLL(None, use_errno=True)
_prctl = _libc.prctl
_PR_SET_PDEATHSIG, _PR_SET_KEEPCAPS, _PR_SET_CHILD_SUBREAPER = 1, 8, 36
_PR_CAP_AMBIENT, _PR_CAP_AMBIENT_RAISE = 47, 2
_CAPABILITY_VERSION, _CAP_DAC_OVERRIDE, _CAP_DAC_READ_SEARCH = 0x20080522, 1, 2
_NOBODY = 65534


try:
    from grader.sandbox.confinement import syscalls
except (ImportError, RuntimeError, OSError):
    _HAS_SECCOMP = False
else:
    _HAS_SECCOMP = True


def confine_server(scratch: Path, readable: Readable) -> tuple[dict[str, str], Callable[[], None]]:
    """Returns the active layers, and a function that each worker calls to finish confinement."""
    layers, files = {}, readable.python
    readable.hide_the_rest()
    is_root = os.geteuid() == 0
    others = 0 if is_root else _tasks_of_this_user()
    ruleset = _landlock(scratch, readable)
    if ruleset:
        layers["landlock"] = "reads Python and the allowed packages, writes a scratch folder"
    elif is_root and chroot.enter_jail(scratch, files):
        layers["chroot"] = "sees only Python, the allowed packages and a scratch folder"
    # Other users cannot reach a Python under root's home, so keep root's file access in that case
    # and leave the restriction to Landlock.
    hidden = ruleset is not None and not all(map(_open_to_all, [*files, scratch.parent]))
    if is_root and (user := _leave_root(keep_file_access=hidden)):
        layers["user"] = f"runs as user {user}"
    # The watchdog enforces the limit. This only holds a fork bomb until the watchdog next looks.
    # `children` keeps the room above the soft limit for programs that workers start.
    ceiling = resource.getrlimit(resource.RLIMIT_NPROC)[1]
    wanted = (others + times * MAX_THREADS for times in (16, 24))
    soft, hard = (min(one, ceiling) if ceiling >= 0 else one for one in wanted)
    resource.setrlimit(resource.RLIMIT_NPROC, (soft, hard))
    programs.enter_environment(Path.cwd().parent / "python")
    if ruleset:
        ctypes.set_errno(0)
        ruleset()
    if _HAS_SECCOMP:
        with contextlib.suppress(OSError):
            last_step = syscalls.worker_filter()
            syscalls.restrict_server(may_write="landlock" in layers or "chroot" in layers)
            layers["seccomp"] = "no network, and no signals to other processes"
            return layers, last_step
    return layers, lambda: None


def worker_limits(address_space: int) -> tuple[list[tuple[int, int]], list[str]]:
    """Returns the rlimits to set, and the names of those that the machine's hard limits cut."""
    limits, short_of = [], []
    for name, kind, wanted in (
        ("memory", resource.RLIMIT_AS, address_space),
        ("file size", resource.RLIMIT_FSIZE, MAX_FILE_BYTES),
        ("open files", resource.RLIMIT_NOFILE, MAX_OPEN_FILES),
        ("core dumps", resource.RLIMIT_CORE, 0),
    ):
        ceiling = resource.getrlimit(kind)[1]
        value = wanted if ceiling == resource.RLIM_INFINITY else min(wanted, ceiling)
        limits.append((kind, value))
        short_of += [name] * (value < wanted)
    return limits, short_of


def adopt_orphans() -> None:
    _prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def limit_worker(limits: list[tuple[int, int]]) -> None:
    _prctl(_PR_SET_PDEATHSIG, 9, 0, 0, 0)
    for kind, value in limits:
        resource.setrlimit(kind, (value, value))


def _landlock(scratch: Path, readable: Readable) -> Callable[[], None] | None:
    try:
        from landlock import FSAccess, Ruleset

        # The binding reads errno even after a call that succeeded.
        ctypes.set_errno(0)
        rules = Ruleset()
        run, root = FSAccess.READ_FILE | FSAccess.EXECUTE, scratch.parent
        for access, paths in (
            (FSAccess(0), readable.listable),
            (FSAccess.READ_FILE, [*readable.python, *readable.system_data, Path("/dev/urandom")]),
            (run, [*readable.libraries, *readable.programs, root]),
            (FSAccess.WRITE_FILE, [root / "python" / SIGNALS]),
        ):
            for path in paths:
                if access or path.is_dir():
                    rules.allow(path, rules=access | FSAccess(FSAccess.READ_DIR * path.is_dir()))
        rules.allow(os.devnull, rules=FSAccess.all_file() & ~FSAccess.EXECUTE)
        rules.allow(scratch, rules=FSAccess.all())
    except Exception:
        # The binding can raise anything while it builds its error about missing Landlock.
        return None
    apply: Callable[[], None] = rules.apply
    return apply


def _tasks_of_this_user() -> int:
    """The processes and threads that count against RLIMIT_NPROC already."""
    count = 0
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError):
            found = os.stat(f"/proc/{pid}/task")
            count += found.st_nlink - 2 if found.st_uid == os.getuid() else 0
    return count


def _open_to_all(path: Path) -> bool:
    found = os.stat(path).st_mode & stat.S_IROTH
    return bool(found) and all(os.stat(above).st_mode & stat.S_IXOTH for above in path.parents)


def _leave_root(*, keep_file_access: bool) -> int | None:
    _prctl(_PR_SET_KEEPCAPS, int(keep_file_access), 0, 0, 0)
    # Prefer a uid of this server's own, since RLIMIT_NPROC is counted per user.
    for user in (50_000 + os.getpid() % 10_000, _NOBODY):
        with contextlib.suppress(OSError):
            for folder, _, _ in os.walk("."):
                os.chown(folder, user, user)
            os.setgroups([])
            os.setresgid(user, user, user)
            os.setresuid(user, user, user)
            break
    else:
        return None
    for capability in (_CAP_DAC_READ_SEARCH, _CAP_DAC_OVERRIDE) if keep_file_access else ():
        header = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION, 0)
        only_this = (ctypes.c_uint32 * 6)(*[1 << capability] * 3)
        if _libc.capset(header, only_this) == 0:
            # An ambient capability is kept by the programs that a worker starts.
            _prctl(_PR_CAP_AMBIENT, _PR_CAP_AMBIENT_RAISE, capability, 0, 0)
            break
    return user
