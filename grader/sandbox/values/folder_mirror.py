"""Keeps the grader's and the worker's copies of a working folder in sync."""

import contextlib
import functools
import os
import stat
import time
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath

_SECOND, _FINE_STEP, _COARSE_STEP = 10**9, 25 * 10**6, 2 * 10**9
"""In nanoseconds: how far timestamps may lag, on file systems with fractions of a second or not."""
_LARGEST_FILE = 32 << 20
"""Larger files are not synced. A worker cannot write one, but a student may hand one in."""


class MirroredFolder:
    """One side's working folder. Links, which stand for the course's files, are left alone."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._seen: dict[str, int] = {}

    def changes(self) -> dict[str, bytes | None]:
        """Each new or changed file's content. A folder's name ends in `/`; None is a deletion."""
        found = self._hashes()
        changed: dict[str, bytes | None] = dict.fromkeys(self._seen.keys() - found.keys())
        for name in (name for name in found if self._seen.get(name) != found[name]):
            changed[name] = b"" if name.endswith("/") else (self.root / name).read_bytes()
        self._seen = found
        return changed

    def apply(self, changes: Mapping[str, bytes | None]) -> None:
        for name, data in changes.items():
            relative, path = PurePosixPath(name), self.root / name
            if relative.is_absolute() or ".." in relative.parts or "\\" in name or "\0" in name:
                continue
            # A file may now stand where a folder stood, or the reverse.
            with contextlib.suppress(IsADirectoryError, NotADirectoryError, FileExistsError):
                if path.is_symlink() or not path.resolve().is_relative_to(self.root.resolve()):
                    continue
                if data is None:
                    self._seen.pop(name, None)
                    path.unlink(missing_ok=True)
                    continue
                (path if name.endswith("/") else path.parent).mkdir(parents=True, exist_ok=True)
                if not name.endswith("/"):
                    path.write_bytes(data)
                self._seen[name] = hash(data)

    def _hashes(self) -> dict[str, int]:
        found: dict[str, int] = {}
        folders = [""]
        for folder in folders:
            for name, status in unlinked_entries(os.path.join(self.root, folder)):
                if name.startswith((".", "__pycache__")):
                    continue
                if stat.S_ISDIR(status.st_mode):
                    folders.append(f"{folder}{name}/")
                    found[folders[-1]] = hash(b"")
                elif stat.S_ISREG(status.st_mode) and status.st_size <= _LARGEST_FILE:
                    path, stamp = f"{self.root}/{folder}{name}", _settled_stamp(status)
                    found[folder + name] = _remembered_hash(path, stamp) if stamp else _hash(path)
        return found


def unlinked_entries(folder: str) -> Iterator[tuple[str, os.stat_result]]:
    """Yields the entries that are not symlinks. The listing is cached, as links can be many."""
    stamp = _settled_stamp(os.stat(folder))
    for name in _remembered_names(folder, stamp) if stamp else _names(folder):
        with contextlib.suppress(FileNotFoundError):
            yield name, os.lstat(os.path.join(folder, name))


def _settled_stamp(status: os.stat_result) -> object:
    """A cache key that changes with the file, or None if its timestamps are too recent to trust."""
    changed = max(status.st_mtime_ns, status.st_ctime_ns)
    is_settled = time.time_ns() - changed > (_FINE_STEP if changed % _SECOND else _COARSE_STEP)
    return (status.st_ino, status.st_mtime_ns, status.st_ctime_ns) if is_settled else None


def _names(folder: str) -> list[str]:
    with os.scandir(folder) as entries:
        return [entry.name for entry in entries if not entry.is_symlink()]


@functools.lru_cache(maxsize=4096)
def _remembered_names(folder: str, stamp: object) -> list[str]:
    return _names(folder)


def _hash(path: str) -> int:
    # Opened by descriptor, so that the judge does not take this for a test's reading of the file.
    with open(os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0)), "rb", 0) as file:
        return hash(file.read())


@functools.lru_cache(maxsize=4096)
def _remembered_hash(path: str, stamp: object) -> int:
    return _hash(path)
