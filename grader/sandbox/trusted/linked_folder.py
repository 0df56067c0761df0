"""A working folder of symlinks to the course's files, restored and reused between students."""

import os
import shutil
import stat
from collections.abc import Mapping
from pathlib import Path

from grader import scratch
from grader.files import KEEPS_FOLDER

_LINK = stat.S_IFLNK


class LinkedFolder:
    def __init__(self, root: Path, targets: Mapping[str, str]) -> None:
        """`targets` maps each link's path under `root` to what it points to."""
        self.root = root
        self._wanted: dict[str, dict[str, str | None]] = {"": {}}
        """Maps each folder, parents first, to its entries' link targets (None for a subfolder)."""
        for name, target in targets.items():
            *folders, file = name.split("/")
            parent = ""
            for folder in folders:
                self._wanted[parent][folder] = None
                self._wanted.setdefault(parent := f"{parent}{folder}/", {})
            if file != KEEPS_FOLDER:
                self._wanted[parent][file] = target
        self._made: dict[str, tuple[int, int]] = {}
        self.restore()

    def restore(self) -> None:
        """Undo every change, recreating only the entries that changed. May raise OSError."""
        for relative, wanted in self._wanted.items():
            folder = os.path.join(self.root, relative)
            with os.scandir(folder) as entries:
                kept = {entry.name for entry in list(entries) if self._keep(entry)}
            for name in wanted.keys() - kept:
                self._make(folder + name, wanted[name])

    def _keep(self, entry: os.DirEntry[str]) -> bool:
        """Returns True if the entry is unchanged since it was made; otherwise removes it."""
        if made := self._made.get(entry.path):
            # Inodes are reused, but comparing them is safe since workers cannot create symlinks.
            if entry.is_symlink() and (entry.inode(), _LINK) == made:
                return True
            if entry.is_dir(follow_symlinks=False) and _identity(entry.path) == made:
                return True
        if not entry.is_dir(follow_symlinks=False):
            os.unlink(entry.path)
            return False
        scratch.remove(Path(entry.path))
        if os.path.lexists(entry.path):
            raise OSError(f"{entry.path} could not be removed")
        return False

    def _make(self, path: str, target: str | None) -> None:
        if target is None:
            os.mkdir(path)
            if hasattr(os, "chown"):
                owner = self.root.stat()
                os.chown(path, owner.st_uid, owner.st_gid)
        else:
            try:
                os.symlink(target, path)
            except OSError:
                # Windows lets few users make links.
                shutil.copyfile(os.path.join(os.path.dirname(path), target), path)
        self._made[path] = _identity(path)


def _identity(path: str) -> tuple[int, int]:
    status = os.lstat(path)
    return status.st_ino, _LINK if stat.S_ISLNK(status.st_mode) else status.st_mode
