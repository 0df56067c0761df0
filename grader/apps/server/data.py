"""The layout of the server's data folder, and storing uploads in it."""

import hashlib
import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from grader.classroom.submissions import Submission
from grader.classroom.submissions.entries import File, tree_of
from grader.classroom.submissions.limits import KEPT_BYTES
from grader.errors import GraderError
from grader.files import DATABASE, make_private_folder
from grader.results.folder import ResultsFolder, stored_ending
from grader.text import safe_id


@dataclass(frozen=True)
class DataFolder:
    root: Path

    @property
    def database(self) -> Path:
        return self.root / DATABASE

    @property
    def files(self) -> Path:
        """All that was handed in, by the hash of its content. No file here ever changes."""
        return self.root / "files"

    @property
    def last_good(self) -> Path:
        """The last settings and roster that could be read."""
        return self.root / "last-good"

    @property
    def handouts(self) -> Path:
        return self.root / "handouts"

    def results(self, assignment: str) -> ResultsFolder:
        return ResultsFolder(self.root / "results" / safe_id(assignment))

    def create(self) -> None:
        if (self.root / "course.toml").exists() and not self.database.exists():
            raise GraderError(f"{self.root} is a course. Give --data a folder of its own.")
        make_private_folder(self.root)
        make_private_folder(self.files)
        # Git must never pick up students' work, wherever this folder lies.
        if not (ignore := self.root / ".gitignore").exists():
            ignore.write_text("*\n", encoding="utf-8")

    def require(self) -> None:
        if not self.database.is_file():
            raise GraderError(f"{self.root} is no server's folder. Name the one given to --data.")

    def has_room(self) -> bool:
        """Whether the largest attempt would fit."""
        return shutil.disk_usage(self.root).free > KEPT_BYTES

    def store(self, path: str, content: IO[bytes]) -> str:
        """Store a file so that it survives a power cut, and return its name in `files`."""
        name = stored_name(path, content)
        if not (self.files / name).exists():
            handle, partial = tempfile.mkstemp(".partial", ".", self.files)
            try:
                with open(handle, "wb") as file:
                    shutil.copyfileobj(content, file)
                    file.flush()
                    os.fsync(handle)
                os.replace(partial, self.files / name)
            finally:
                Path(partial).unlink(missing_ok=True)
        # Even a name that is there may have been written just now, by another thread.
        folder = os.open(self.files, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
        return name


def stored_name(path: str, content: IO[bytes]) -> str:
    """The same name that a results folder gives this content."""
    hashed = hashlib.sha256()
    content.seek(0)
    while part := content.read(1 << 18):
        hashed.update(part)
    content.seek(0)
    return hashed.hexdigest()[:32] + stored_ending(path)


def submission_of(name: str, files: list[File]) -> Submission:
    """One Python file alone is matched by what it defines, whatever its name."""
    root = tree_of(name, files)
    is_lone = len(files) == 1 and files[0].name.lower().endswith(".py")
    return Submission(name, root.children()[0] if is_lone else root)
