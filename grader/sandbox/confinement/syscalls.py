"""The system calls that confined code may make. Any other fails with "not permitted"."""

import ctypes
import errno
import fcntl
import os
import resource
import socket
import termios
from collections.abc import Callable
from typing import Any

import pyseccomp as seccomp

_COMPUTING = """
    brk mmap munmap mremap mprotect madvise mbind msync futex rseq set_robust_list membarrier
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall exit exit_group
    clock_gettime clock_getres gettimeofday time times nanosleep clock_nanosleep pause alarm
    setitimer getitimer sched_yield sched_getaffinity getcpu getrusage getrandom getrlimit
    getpid getppid gettid getuid geteuid getgid getegid getgroups uname sysinfo umask
    getresuid getresgid getpriority
    read readv pread64 write writev pwrite64 lseek close dup dup2 dup3 pipe pipe2
    poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2
    stat lstat fstat newfstatat statx access faccessat faccessat2 readlink readlinkat
    getdents64 getcwd chdir fchdir recvmsg recvfrom sendmsg sendto getsockname getsockopt shutdown
"""
_STARTING_PROGRAMS = """
    clone fork vfork execve wait4 waitid getpgid getpgrp getsid arch_prctl set_tid_address
    close_range rt_sigsuspend rt_sigtimedwait timer_create timer_settime fadvise64 statfs fstatfs
"""
_WRITING = "mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 ftruncate fsync fdatasync"
# The fork server needs these; each worker gives them up before it loads any code.
_SERVING = "kill prctl seccomp setrlimit"
# A new namespace, or CLONE_PARENT or CLONE_PIDFD.
_UNSAFE_CLONE_FLAGS = [1 << bit for bit in (12, 15, 17, 25, 26, 27, 28, 29, 30)]
_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER = 22, 2
_KINDS_OF_LIMIT = 16


class _Program(ctypes.Structure):
    """The kernel's `sock_fprog`."""

    _fields_ = (("instructions", ctypes.c_ushort), ("code", ctypes.c_char_p))


def restrict_server(*, may_write: bool) -> None:
    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))

    def allow(name: str, *conditions: Any, action: Any = seccomp.ALLOW) -> None:
        # Each processor family lacks some of these calls.
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) >= 0:
            rules.add_rule(action, name, *conditions)

    for (
        name
    ) in f"{_COMPUTING} {_SERVING} {_STARTING_PROGRAMS} setpgid {_WRITING * may_write}".split():
        allow(name)
    for name, flags in (("open", 1), ("openat", 2)):
        # Older Landlock lets a read-only open truncate the file.
        alters = os.O_ACCMODE | os.O_TRUNC | (0 if may_write else os.O_CREAT)
        allow(name, seccomp.Arg(flags, seccomp.MASKED_EQ, alters, os.O_RDONLY))
        for mode in (os.O_WRONLY, os.O_RDWR) if may_write else ():
            allow(name, seccomp.Arg(flags, seccomp.MASKED_EQ, os.O_ACCMODE, mode))
    # `shutil.copy`, SQLite and file locks need these to succeed, so they return 0 and do nothing.
    pretend = seccomp.ERRNO(0)
    for name in ("chmod", "fchmod", "fchmodat", "utimensat", "flock"):
        allow(name, action=pretend)
    for lock in (fcntl.F_SETLK, fcntl.F_SETLKW):
        allow("fcntl", seccomp.Arg(1, seccomp.EQ, lock), action=pretend)
    # `shutil.copy2` does without extended attributes only if the file system seems to lack them.
    for name in ("listxattr", "llistxattr", "flistxattr"):
        allow(name, action=seccomp.ERRNO(errno.ENOTSUP))
    # F_SETOWN is left out as it can signal other processes, and locks as they can block them.
    for command in ("GETFD", "SETFD", "GETFL", "GETLK", "DUPFD", "DUPFD_CLOEXEC"):
        allow("fcntl", seccomp.Arg(1, seccomp.EQ, getattr(fcntl, f"F_{command}")))
    allow(
        "fcntl",
        seccomp.Arg(1, seccomp.EQ, fcntl.F_SETFL),
        seccomp.Arg(2, seccomp.MASKED_EQ, os.O_ASYNC, 0),
    )
    allow("setsid", action=pretend)
    for request in (termios.TCGETS, termios.FIOCLEX, termios.FIONCLEX, termios.FIONBIO):
        allow("ioctl", seccomp.Arg(1, seccomp.EQ, request))
    # asyncio wakes itself through a pair of sockets. A connected stream can reach nothing else.
    stream = seccomp.Arg(1, seccomp.MASKED_EQ, 0xF, socket.SOCK_STREAM)
    allow("socketpair", seccomp.Arg(0, seccomp.EQ, socket.AF_UNIX), stream)
    allow("prlimit64", seccomp.Arg(0, seccomp.EQ, 0))
    # A filter cannot see clone3's flags. Told that it does not exist, libc uses clone.
    rules.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")
    rules.load()


def worker_filter() -> Callable[[], None]:
    """Returns a function by which a worker gives up the calls that only its server needs."""
    rules = seccomp.SyscallFilter(seccomp.ALLOW)
    refuse = seccomp.ERRNO(errno.EPERM)
    for name in _SERVING.split():
        rules.add_rule(refuse, name)
    for flag in _UNSAFE_CLONE_FLAGS:
        rules.add_rule(refuse, "clone", seccomp.Arg(0, seccomp.MASKED_EQ, flag, flag))
    # No process can leave the worker's group, so all of them are measured and killed together.
    rules.add_rule(seccomp.ERRNO(0), "setpgid")
    # A worker that is still root could raise its limits. Deep recursions ask for a larger stack,
    # which counts as memory anyway, and the limit on processes does not bind root.
    for kind in {*range(_KINDS_OF_LIMIT)} - {resource.RLIMIT_STACK, resource.RLIMIT_NPROC}:
        is_kind = seccomp.Arg(1, seccomp.MASKED_EQ, 0xFFFFFFFF, kind)
        rules.add_rule(refuse, "prlimit64", is_kind, seccomp.Arg(2, seccomp.NE, 0))
    # Compile to BPF once here, since `rules.load` would compile again in every worker.
    read, write = os.pipe()
    with open(read, "rb") as compiled:
        with open(write, "wb") as file:
            rules.export_bpf(file)
        code = compiled.read()
    program = ctypes.byref(_Program(len(code) // 8, code))
    prctl = ctypes.CDLL(None, use_errno=True).prctl

    def load() -> None:
        if prctl(_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, program, 0, 0):
            raise OSError(ctypes.get_errno(), "the filter could not be loaded")

    return load
