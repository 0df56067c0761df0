"""Taking work in: from what was handed in to each student's source text."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from importlib.util import decode_source
from pathlib import Path

from msgspec import Struct

from grader.errors import GraderError
from grader.results.model import Identity
from grader.source import SourceFile, Work

Wanted = Mapping[str, Sequence[str]]


class Submission(Struct, frozen=True):
    id: str
    path: Path
    identity: Identity = Identity()
    members: tuple[Identity, ...] = ()
    submitted_at: datetime | None = None
    late: bool = False

    def read(self, wanted: Wanted) -> Work:
        return read_folder(self.path, wanted)


class ClassList(Struct, frozen=True):
    submissions: list[Submission]
    notes: list[str]


def find_submissions(
    path: Path, wanted: Wanted, known_ids: Collection[str] = (), ignore: Collection[Path] = ()
) -> ClassList:
    if not path.is_dir():
        raise GraderError(f"{path} is not a folder; give a folder with a folder for each student.")
    folders = sorted(each for each in path.iterdir() if each.is_dir() and each not in ignore)
    return ClassList([Submission(folder.name, folder) for folder in folders], [])


def read_folder(folder: Path, wanted: Wanted) -> Work:
    work = Work()
    for name in wanted:
        places = (f"{name}.py", f"exercises/{name}/{name}.py")
        for place in places:
            if (folder / place).is_file():
                work.modules[name] = SourceFile(place, decode_source((folder / place).read_bytes()))
                break
        else:
            work.missing[name] = f"No {name}.py was found."
    return work
