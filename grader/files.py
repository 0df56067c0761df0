"""Where the grader's own files lie, and how it writes files."""

import contextlib
import functools
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import platformdirs

PACKAGE = Path(__file__).resolve().parent
# A wheel carries the course and templates inside the package; a checkout has them beside it.
BUILTIN = PACKAGE / "builtin" if (PACKAGE / "builtin").is_dir() else PACKAGE.parent
TEMPLATES = BUILTIN / "templates"
CACHE = platformdirs.user_cache_path("numgrade")
ANSWER_CACHE = CACHE / "answers"
"""What the references and known mistakes answer. It is as secret as the solutions."""
DATABASE = "numgrade.db"
"""The name of a server's database in its data folder."""
KEEPS_FOLDER = ".gitkeep"
"""The file that stands for an empty folder. It is the only dotfile that is handed out."""


@functools.cache
def is_grader_code(filename: str) -> bool:
    """Whether a module's file is the grader's own. In a wheel, the built-in course is not."""
    path = Path(filename).resolve()
    return path.is_relative_to(PACKAGE) and not path.is_relative_to(PACKAGE / "builtin")


@functools.cache
def is_course_code(filename: str, root: Path) -> bool:
    """Whether the file is in the course at `root`, and is not in a venv or the grader itself."""
    inside = filename.removeprefix(f"{root}{os.sep}")
    return inside != filename and "site-packages" not in inside and not is_grader_code(filename)


def copy_folder(source: Path, destination: Path, *leave_out: str) -> None:
    """Copy a folder without caches, dotfiles and backups, and make the copy writable."""
    matching = shutil.ignore_patterns("__pycache__", ".*", "*~", "*.orig", "*.bak", *leave_out)

    def litter(folder: str, names: list[str]) -> set[str]:
        return matching(folder, names) - {KEEPS_FOLDER}

    shutil.copytree(
        source, destination, ignore=litter, copy_function=shutil.copyfile, dirs_exist_ok=True
    )
    for folder, _, _ in os.walk(destination):
        os.chmod(folder, os.stat(folder).st_mode | 0o700)


def open_private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def make_private_folder(path: Path) -> None:
    path.mkdir(0o700, parents=True, exist_ok=True)
    # Some file systems have no modes, and the folder may be a colleague's.
    with contextlib.suppress(PermissionError):
        path.chmod(0o700)


@contextlib.contextmanager
def whole_file(path: Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """Write a file so that a reader, or a run after a crash, sees all of it or the old one.

    Only its owner can read a `private` one.
    """
    path.parent.mkdir(0o700 if private else 0o777, parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    try:
        with open(partial, "wb", opener=open_private if private else None) as file:
            yield file
        os.replace(partial, path)
    except BaseException as error:
        partial.unlink(missing_ok=True)
        if isinstance(error, OSError) and not error.filename:
            error.filename = str(path)
        raise


def write_whole(path: Path, content: str | bytes, *, private: bool = False) -> None:
    with whole_file(path, private=private) as file:
        file.write(content.encode("utf-8", "replace") if isinstance(content, str) else content)
