"""A worker's folders: the course's files, and a scratch folder that links to them."""

import contextlib
import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from grader import scratch


class Workspace:
    def __init__(self, root: Path, files: Mapping[str, Path]) -> None:
        """`root` is also the worker's root folder where chroot stands in for Landlock."""
        self.root, self.scratch, self._names = root, root / "scratch", list(files)
        self.scratch.mkdir(mode=0o700, parents=True)
        (root / "files").mkdir()
        for name, source in files.items():
            (copy := root / "files" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)
            copy.chmod(0o444)
        for folder in (root, *(Path(found) for found, _, _ in os.walk(root / "files"))):
            folder.chmod(0o755)
        self._link_files()

    def reset(self) -> bool:
        """Undo all that the last worker did in the scratch folder; False if something remains."""
        with contextlib.suppress(OSError):
            if self._is_untouched():
                return True
            for entry in list(self.scratch.iterdir()):
                if entry.is_dir() and not entry.is_symlink():
                    scratch.remove(entry)
                else:
                    entry.unlink()
            if not os.listdir(self.scratch):
                self._link_files()
                return True
        return False

    def _link_files(self) -> None:
        for name in self._names:
            (link := self.scratch / name).parent.mkdir(parents=True, exist_ok=True)
            try:
                link.symlink_to(os.path.relpath(self.root / "files" / name, link.parent))
            except OSError:
                # Windows lets few users make links.
                shutil.copyfile(self.root / "files" / name, link)
        self._folders = [Path(folder) for folder, _, _ in os.walk(self.scratch)]
        if hasattr(os, "chown"):
            owner = self.scratch.stat()
            for folder in self._folders[1:]:
                os.chown(folder, owner.st_uid, owner.st_gid)
        self._as_made = self._listing()

    def _is_untouched(self) -> bool:
        return self._listing() == self._as_made

    def _listing(self) -> set[tuple[str, int, int]]:
        found = set()
        for folder in self._folders:
            with os.scandir(folder) as entries:
                for entry in entries:
                    status = entry.stat(follow_symlinks=False)
                    found.add((entry.path, status.st_ino, status.st_mode))
        return found
