"""Digests of everything that a result depends on."""

import hashlib
import importlib.util
import re
import sys
from collections.abc import Iterable
from pathlib import Path

from grader.course import Course, Exercise
from grader.files import PACKAGE, TEMPLATES
from grader.source import Work

_IMPORT_LINE = re.compile(rb"(?m)^\s*(?:from|import)\s.*")


def digest(*parts: bytes) -> str:
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(b"%d:" % len(part))
        hashed.update(part)
    return hashed.hexdigest()[:32]


def of_code() -> str:
    built_in = PACKAGE / "builtin"
    return digest(
        *_contents(path for path in PACKAGE.rglob("*.py") if not path.is_relative_to(built_in))
    )


def of_grader() -> str:
    """Its code, and the Python and NumPy that it runs on."""
    numpy = importlib.util.find_spec("numpy")
    version = [Path(numpy.origin).with_name("version.py")] if numpy and numpy.origin else []
    return digest(of_code().encode(), sys.version.encode(), *_contents(version))


def of_templates(course: Course) -> str:
    folders = {TEMPLATES, course.root / "templates"}
    return digest(*_contents(path for folder in folders for path in folder.rglob("*")))


def of_exercise(course: Course, exercise: Exercise) -> str:
    """Its own files, the course's shared ones, and those of any exercise that they import."""
    shared = [
        path
        for folder in ("exercises", "solutions")
        for path in (course.root / folder).glob("*.py")
    ]
    parts, included, waiting = _contents(shared), set(), {exercise.name}
    while waiting:
        other = course.exercises[min(waiting)]
        included.add(other.name)
        parts += _contents(
            path
            for folder in (other.folder, other.solution_folder)
            for path in folder.rglob("*")
            if path.suffix not in (".md", ".pyc") and path.parent.name != "right"
        )
        imports = b" ".join(line for part in parts for line in _IMPORT_LINE.findall(part))
        words = set(re.findall(r"\w+", imports.decode(errors="replace")))
        waiting = (words & course.exercises.keys()) - included
    return digest(*parts)


def of_work(work: Work, exercises: dict[str, str]) -> dict[str, str]:
    """`exercises` has each one's digest. Any module may be imported, so all of them count."""
    code = digest(ascii(sorted(work.modules.items())).encode())
    remarks = (work.missing, work.unclear, work.concerns)
    return {
        name: digest(ascii([setup, code, *(said.get(name) for said in remarks)]).encode())
        for name, setup in exercises.items()
    }


def _contents(paths: Iterable[Path]) -> list[bytes]:
    files = sorted(path for path in paths if path.is_file())
    return [part for path in files for part in (path.name.encode(), path.read_bytes())]
