"""Keeps the two sides' copies of a working folder alike."""

import contextlib
import os
from collections.abc import Mapping
from pathlib import Path, PurePosixPath


class MirroredFolder:
    """One side's working folder. Links, which stand for the course's files, are left alone."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._seen: dict[str, int] = {}

    def changes(self) -> dict[str, bytes | None]:
        """Each new or changed file's content. A folder's name ends in `/`; None is a deletion."""
        found = self._contents()
        changed: dict[str, bytes | None] = dict.fromkeys(self._seen.keys() - found.keys())
        changed |= {
            name: data for name, data in found.items() if self._seen.get(name) != hash(data)
        }
        self._seen = {name: hash(data) for name, data in found.items()}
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

    def _contents(self) -> dict[str, bytes]:
        found: dict[str, bytes] = {}
        for folder, folders, files in os.walk(self.root):
            folders[:] = [name for name in folders if not name.startswith((".", "__pycache__"))]
            here = Path(folder).relative_to(self.root)
            found |= {f"{(here / name).as_posix()}/": b"" for name in folders}
            for path in (Path(folder, name) for name in files if not name.startswith(".")):
                if not path.is_symlink():
                    found[(here / path.name).as_posix()] = path.read_bytes()
        return found
