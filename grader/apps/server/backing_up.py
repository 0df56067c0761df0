"""`grader backup`: a copy of a server's folder that can be served as it is."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from grader.apps.server.data import DataFolder
from grader.apps.server.database import Database
from grader.apps.server.term import Term
from grader.apps.server.watching import COURSE_PARTS
from grader.classroom.locking import only_run_in
from grader.classroom.policy.policy import MARKS, RUBRIC, SHEETS, find_sheet
from grader.errors import GraderError
from grader.results.folder import ResultsFolder

_MARKER = "backup.txt"
_ABOUT = "A backup of a numgrade server. Copy it before you serve it: see docs/guide/server.md.\n"


def back_up(data: DataFolder, out: DataFolder) -> tuple[int, str]:
    """Return how many attempts the copy has, and any warning.

    An earlier backup in `out` stays usable throughout.
    """
    data.require()
    if out.root.is_relative_to(data.root) or data.root.is_relative_to(out.root):
        raise GraderError(f"{out.root} and {data.root} overlap. Name another folder with --out.")
    is_backup = (out.root / _MARKER).exists() and not (out.root / "serving.lock").exists()
    if not is_backup and any(out.root.glob("*")):
        raise GraderError(f"{out.root} is not empty, and is no backup. Name another with --out.")
    out.create()
    (out.root / _MARKER).write_text(_ABOUT, encoding="utf-8")
    database, snapshot = Database(data.database), out.root / ".database.partial"
    snapshot.unlink(missing_ok=True)
    attempts = int(database.value("SELECT count(*) FROM attempts"))
    # Files are stored before the rows that name them, and never change. So the database is first.
    database.copy_to(snapshot)
    for name in set(os.listdir(data.files)) - set(os.listdir(out.files)):
        if not name.startswith("."):
            shutil.copy2(data.files / name, out.files / ".partial")
            (out.files / ".partial").replace(out.files / name)
    for folder in data.root.glob("results/*"):
        with only_run_in(ResultsFolder(folder)):
            _replace(out.root / "results" / folder.name, folder.iterdir())
    warning = ""
    if course := database.setting("course"):
        sheets = Path(database.setting("policy"))
        paths = [Path(course, name) for name in COURSE_PARTS] + [sheets / MARKS, sheets / RUBRIC]
        paths += filter(None, (find_sheet(sheets, name, []) for name in SHEETS))
        copy = out.root / "course"
        shutil.rmtree(broken := out.root / "course-broken", ignore_errors=True)
        try:
            Term(Path(course), sheets)
        except (GraderError, OSError) as error:
            copy = broken if copy.exists() else copy
            warning = f"The course cannot be read: {error} It is copied as it is, to {copy}."
        _replace(copy, (path for path in paths if path.exists()))
    for log in out.root.glob(f"{out.database.name}-*"):
        log.unlink()
    os.sync()
    snapshot.replace(out.database)
    return attempts, warning


def _replace(folder: Path, paths: Iterable[Path]) -> None:
    draft = folder.with_name(f".{folder.name}.partial")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(0o700, parents=True)
    for path in paths:
        if path.is_dir():
            ignore = shutil.ignore_patterns("__pycache__", ".*.partial")
            shutil.copytree(path, draft / path.name, ignore=ignore)
        else:
            shutil.copy2(path, draft)
    shutil.rmtree(folder, ignore_errors=True)
    draft.rename(folder)
