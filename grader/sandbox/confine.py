"""Shuts the fork server in, once, so that every worker is born confined.

Each layer is put on if this machine has it. Whether they add up to enough is for the probe to say.
"""

import contextlib
import ctypes
import os
import resource
import shutil
import stat
import sys
from collections.abc import Callable, Collection
from importlib.machinery import PathFinder
from pathlib import Path

from grader.sandbox import readable
from grader.sandbox.limits import MAX_FILE_BYTES, MAX_OPEN_FILES, MAX_THREADS

_libc = ctypes.CDLL(None, use_errno=True)
_PR_SET_PDEATHSIG, _PR_SET_KEEPCAPS = 1, 8
_CAPABILITY_VERSION, _CAP_DAC_OVERRIDE, _CAP_DAC_READ_SEARCH = 0x20080522, 1, 2
_NOBODY = 65534
_NEVER_IMPORTED = shutil.ignore_patterns("test", "tests", "idlelib", "*.opt-?.pyc", "*.a", "*.pyi")


def confine_server(
    scratch: Path, packages: Collection[str], secrets: Collection[str]
) -> tuple[dict[str, str], Callable[[], None]]:
    """Returns the layers that are on, and the last step, for each worker to take itself."""
    layers = {}
    try:
        from grader.sandbox import syscalls
    except (ImportError, RuntimeError, OSError):
        has_seccomp = False
    else:
        has_seccomp = True
    files = readable.python_files(packages, secrets)
    sys.meta_path.insert(sys.meta_path.index(PathFinder), readable.HidesUnreadable)
    is_root = os.geteuid() == 0
    ruleset = _landlock(scratch, [*files, *readable.shared_libraries(secrets)])
    if ruleset:
        layers["landlock"] = "reads Python and the allowed packages, writes a scratch folder"
    elif is_root and _enter_jail(scratch, files):
        layers["chroot"] = "sees only Python, the allowed packages and a scratch folder"
    # A Python under root's home is out of any other user's reach; Landlock then decides alone.
    hidden = ruleset is not None and not all(map(_open_to_all, [*files, scratch.parent]))
    if is_root and (user := _leave_root(keep_file_access=hidden)):
        layers["user"] = f"runs as user {user}"
        resource.setrlimit(resource.RLIMIT_NPROC, (64 * MAX_THREADS, 64 * MAX_THREADS))
    if ruleset:
        ctypes.set_errno(0)
        ruleset()
    if has_seccomp:
        with contextlib.suppress(OSError):
            last_step = syscalls.worker_filter().load
            syscalls.restrict_server(may_write="landlock" in layers or "chroot" in layers)
            layers["seccomp"] = "no network, processes or signals"
            return layers, last_step
    return layers, lambda: None


def limit_worker(address_space: int) -> None:
    _libc.prctl(_PR_SET_PDEATHSIG, 9, 0, 0, 0)
    for kind, wanted in (
        (resource.RLIMIT_AS, address_space),
        (resource.RLIMIT_FSIZE, MAX_FILE_BYTES),
        (resource.RLIMIT_NOFILE, MAX_OPEN_FILES),
        (resource.RLIMIT_CORE, 0),
    ):
        ceiling = resource.getrlimit(kind)[1]
        value = wanted if ceiling == resource.RLIM_INFINITY else min(wanted, ceiling)
        resource.setrlimit(kind, (value, value))


def _landlock(scratch: Path, files: list[Path]) -> Callable[[], None] | None:
    try:
        from landlock import FSAccess, LandlockError, Ruleset
    except ImportError:
        return None
    try:
        # The binding reads errno even after a call that succeeded.
        ctypes.set_errno(0)
        rules = Ruleset()
        for path in [*files, Path("/dev/urandom")]:
            listing = FSAccess.READ_DIR if path.is_dir() else FSAccess(0)
            rules.allow(path, rules=FSAccess.READ_FILE | listing)
        rules.allow(os.devnull, rules=FSAccess.all_file() & ~FSAccess.EXECUTE)
        rules.allow(scratch, rules=FSAccess.all() & ~FSAccess.EXECUTE)
    except (LandlockError, OSError):
        return None
    apply: Callable[[], None] = rules.apply
    return apply


def _enter_jail(scratch: Path, files: list[Path]) -> bool:
    """Without Landlock, root can still give workers a root folder with nothing else in it."""
    jail = scratch.parent
    os.umask(0o022)
    for path in files:
        copy = jail / path.relative_to("/")
        copy.parent.mkdir(parents=True, exist_ok=True)
        if path.is_dir():
            _mirror(path, copy)
        else:
            _link(path, copy)
    # The system's libraries stay outside, so those that compiled modules need are loaded now.
    for folder in (Path(entry) for entry in sys.path if entry.endswith("lib-dynload")):
        for module in folder.glob("*.so"):
            if not module.name.startswith(("_tk", "_test", "_curses", "readline")):
                with contextlib.suppress(OSError):
                    ctypes.CDLL(str(module))
    with contextlib.suppress(OSError):
        (jail / "dev").mkdir(exist_ok=True)
        os.mknod(jail / "dev/null", stat.S_IFCHR, os.makedev(1, 3))
        (jail / "dev/null").chmod(0o666)
    try:
        os.chroot(jail)
    except OSError:
        return False
    os.chdir(f"/{scratch.name}")
    return True


def _mirror(folder: Path, copy: Path) -> None:
    copy.mkdir(exist_ok=True)
    names = os.listdir(folder)
    for name in set(names) - _NEVER_IMPORTED(str(folder), names):
        if not (folder / name).is_dir():
            _link(folder / name, copy / name)
        elif not (folder / name).is_symlink():
            _mirror(folder / name, copy / name)


def _link(file: Path, copy: Path) -> None:
    if copy.exists() or not file.exists():
        return
    # A hard link shares its permissions, so only a file that others may just read can be linked.
    if file.stat().st_mode & 0o006 == 0o004:
        with contextlib.suppress(OSError):
            return os.link(os.path.realpath(file), copy)
    shutil.copy2(file, copy)
    copy.chmod(0o755)


def _open_to_all(path: Path) -> bool:
    found = os.stat(path).st_mode & stat.S_IROTH
    return bool(found) and all(os.stat(above).st_mode & stat.S_IXOTH for above in path.parents)


def _leave_root(*, keep_file_access: bool) -> int | None:
    _libc.prctl(_PR_SET_KEEPCAPS, int(keep_file_access), 0, 0, 0)
    # A user of its own, where the container has one to give, keeps servers' limits apart.
    for user in (50_000 + os.getpid() % 10_000, _NOBODY):
        with contextlib.suppress(OSError):
            os.chown(".", user, user)
            os.setgroups([])
            os.setresgid(user, user, user)
            os.setresuid(user, user, user)
            break
    else:
        return None
    for capability in (_CAP_DAC_READ_SEARCH, _CAP_DAC_OVERRIDE) if keep_file_access else ():
        header = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION, 0)
        only_this = (ctypes.c_uint32 * 6)(1 << capability, 1 << capability)
        if _libc.capset(header, only_this) == 0:
            break
    return user
