"""Digests of a handout's files as released, used to tell them from a student's edits."""

import hashlib
from pathlib import Path

import msgspec

from grader.errors import GraderError
from grader.files import write_whole

FORMAT = 1
TOOLING = ".numgrade"
PATH = f"{TOOLING}/manifest.json"


class _Manifest(msgspec.Struct):
    format: int
    files: dict[str, str]


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digests(folder: Path) -> dict[str, str]:
    return {
        name: digest(path)
        for path in sorted(folder.rglob("*"))
        if path.is_file() and "__pycache__" not in path.parts
        if (name := path.relative_to(folder).as_posix()) != PATH
    }


def read(handout: Path) -> dict[str, str]:
    try:
        found = msgspec.json.decode((handout / PATH).read_bytes(), type=_Manifest)
    except (OSError, msgspec.DecodeError):
        raise GraderError(
            f"{handout} is not a whole handout: it lacks {PATH}. Get it again."
        ) from None
    if found.format > FORMAT:
        raise GraderError(f"{handout} is for a newer numgrade. Run `pip install .` in it first.")
    return found.files


def write(handout: Path, files: dict[str, str]) -> None:
    write_whole(handout / PATH, msgspec.json.encode(_Manifest(FORMAT, files)))


def originals(handout: Path, exercise: str) -> Path:
    """Where a handout keeps copies of the files that a student, or a run of tests, may change."""
    return handout / TOOLING / "starters" / exercise
