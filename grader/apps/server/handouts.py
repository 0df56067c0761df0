"""Each assignment's handout as a zip. It is made when asked for, and again after an edit."""

import shutil
import sys
import tempfile
import threading
from concurrent.futures import Future
from pathlib import Path

from grader.apps.review.updating import as_update, run_update
from grader.apps.server.data import DataFolder
from grader.apps.server.term import assignment_of, exercises_in
from grader.apps.server.watching import Watcher
from grader.course import load_course
from grader.text import safe_id

_MAIN = f"from {__name__} import main; main()"


class Handouts:
    def __init__(self, data: DataFolder, watcher: Watcher, *, stand_in_data: bool) -> None:
        self._data, self._watcher, self._stand_in_data = data, watcher, stand_in_data
        self._builds: dict[str, tuple[str, Future[None]]] = {}
        self._asking, self._building = threading.Lock(), threading.Lock()
        self.problems: dict[str, str] = {}

    def path(self, assignment: str) -> Path:
        """The last one that could be made."""
        return self._data.handouts / f"{safe_id(assignment)}.zip"

    def build(self, assignment: str, *, retry: bool = False) -> Future[None]:
        """The build for the course as it is now. With `retry`, one that failed starts again."""
        stamp = self._watcher.course_stamp
        with self._asking:
            made_from, future = self._builds.get(assignment, ("", Future()))
            if made_from != stamp or (retry and future.done() and assignment in self.problems):
                future = Future()
                self._builds[assignment] = stamp, future
                threading.Thread(target=self._run, args=[assignment, future], daemon=True).start()
            return future

    def _run(self, assignment: str, future: Future[None]) -> None:
        paths = map(str, (self._watcher.root, self.path(assignment)))
        try:
            with self._building:
                self.problems.pop(assignment, None)
                if error := run_update(_MAIN, *paths, assignment, "yes" * self._stand_in_data):
                    self.problems[assignment] = error
        finally:
            future.set_result(None)


def main() -> None:
    from grader.apps.authoring.handout import release

    root, path, name, stand_in_data = sys.argv[1:]
    archive = Path(path)
    with as_update():
        course = load_course(Path(root))
        exercises = course.select(exercises_in(course, assignment_of(course, name)))
        archive.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=archive.parent, prefix=".") as draft:
            folder = Path(draft, archive.stem)
            release(course, exercises, folder, notebooks=False, stand_in_data=bool(stand_in_data))
            Path(shutil.make_archive(str(folder), "zip", draft, folder.name)).replace(archive)
