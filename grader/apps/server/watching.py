"""Following edits to the course and its sheets. After a broken edit, the last good ones stay."""

import contextlib
import os
import shutil
import threading
from pathlib import Path

import tomlkit

from grader.apps.server.store import Store
from grader.apps.server.term import Term
from grader.classroom.policy.policy import MARKS, RUBRIC, SHEETS
from grader.errors import GraderError
from grader.files import write_whole
from grader.grading.stamps import stamp_trees

COURSE_PARTS = ("course.toml", "conftest.py", "exercises", "solutions", "templates")
_KEPT_SHEETS = ("roster", "extensions")


class Watcher:
    def __init__(self, store: Store, root: Path, sheets: Path) -> None:
        self.root, self.sheets, self._store = root, sheets, store
        self._lock = threading.Lock()
        self.problem = ""
        """Why the files cannot be read as they are now."""
        self.course_stamp = self.stamp_course()
        self._stamp = self._stamp_settings()
        try:
            self._term = self._load(self._stamp)
        except (GraderError, OSError) as error:
            kept = store.data.last_good
            if store.database.setting("course") != str(root) or not kept.is_dir():
                raise
            self.problem, self._term = str(error), Term(kept, kept, store)

    def term(self) -> Term:
        """The term as the files give it now, or else as they last could be read."""
        if self._stamp_settings() != self._stamp:
            with self._lock:
                if (stamp := self._stamp_settings()) != self._stamp:
                    try:
                        self._term, self.problem = self._load(stamp), ""
                    except (GraderError, OSError) as error:
                        self.problem = str(error)
                    self._stamp = stamp
        return self._term

    def stamp_course(self) -> str:
        """Stamp the files that grading depends on. `term` sees their edits only after this."""
        self.course_stamp = stamp_trees(self.root / name for name in COURSE_PARTS)
        return self.course_stamp

    def stamp_policy(self) -> object:
        """A stamp of all that final scores depend on, beside the attempts."""
        return self._stamp, stamp_trees(self.sheets / name for name in (MARKS, RUBRIC))

    def _stamp_settings(self) -> object:
        names: list[str] = []
        with contextlib.suppress(OSError):
            names = sorted(os.listdir(self.sheets))
        # A sheet may have been renamed by a download, as in "ML - roster (1).csv".
        sheets = [n for n in names if any(sheet.rstrip("s") in n.lower() for sheet in SHEETS)]
        paths = [self.root / "course.toml", *(self.sheets / name for name in sheets)]
        return self.course_stamp, self._store.lms.changes, stamp_trees(paths)

    def _load(self, stamp: object) -> Term:
        term = Term(self.root, self.sheets, self._store)
        term.course.require_solutions()
        with contextlib.suppress(OSError, GraderError):  # A full disk must not stop the server.
            named = (one for one in term.people.values() if one.recipient.identity.name)
            self._store.names.set(self._store.names() | {one.id: one.name for one in named})
            self._store.database.set("course", str(self.root))
            self._store.database.set("policy", str(self.sheets))
            self._save_last_good(term, stamp)
        return term

    def _save_last_good(self, term: Term, stamp: object) -> None:
        """Copy enough to take work after a restart: the assignments, the roster and extensions."""
        kept = self._store.data.last_good
        draft = kept.with_name(f".{kept.name}.partial")
        shutil.rmtree(draft, ignore_errors=True)
        write_whole(draft / "course.toml", (self.root / "course.toml").read_bytes())
        for name, exercise in term.course.exercises.items():
            settings = tomlkit.dumps({"title": exercise.title})
            write_whole(draft / "exercises" / name / "exercise.toml", settings)
        for path in term.policy.paths:
            if any(sheet.rstrip("s") in path.name.lower() for sheet in _KEPT_SHEETS):
                write_whole(draft / path.name, path.read_bytes())
        # A file that has changed since `term` was read may be broken.
        if self._stamp_settings() == stamp:
            shutil.rmtree(kept, ignore_errors=True)
            draft.rename(kept)
