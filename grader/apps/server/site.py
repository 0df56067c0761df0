"""The parts of a running server."""

import secrets
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from grader.apps.review.session import Session
from grader.apps.server.dispatching import Dispatcher
from grader.apps.server.handouts import Handouts
from grader.apps.server.intake import Intake
from grader.apps.server.lms.grades import GradeReturn
from grader.apps.server.lms.tied_course import TiedCourse
from grader.apps.server.publishing import Publisher
from grader.apps.server.store import Store
from grader.apps.server.watching import Watcher
from grader.apps.server.writers import Writers
from grader.grading.options import Options
from grader.grading.pool import usable_jobs

THREADS = 64


@dataclass(frozen=True)
class Settings:
    course: Path
    sheets: Path
    data: Path
    url: str | None = None
    """The address that people use, if a proxy stands in front."""
    jobs: int | None = None
    scheduler: str | None = None
    stand_in_data: bool = False


class Site:
    def __init__(self, store: Store, settings: Settings) -> None:
        self.store, self.url = store, settings.url
        self.watcher = watcher = Watcher(store, settings.course, settings.sheets)
        private = [store.data.root, store.data.database, *watcher.term().policy.paths]
        self.options = Options(
            stand_in_data=settings.stand_in_data, secrets=tuple(map(str, private))
        )
        self.writers = Writers(store, watcher)
        jobs = usable_jobs(settings.jobs, 1024)
        self.dispatcher = Dispatcher(
            store, watcher, self.writers, self.options, jobs, settings.scheduler
        )
        self.publisher = Publisher(store, watcher, self.writers)
        self.intake = Intake(watcher)
        self.handouts = Handouts(store.data, watcher, stand_in_data=settings.stand_in_data)
        self.lms = TiedCourse(store, watcher)
        self.grade_return = GradeReturn(store, watcher, self.lms)
        self._long_polls = threading.Semaphore(THREADS * 3 // 4)
        # Browsers share cookies between ports and paths, and several servers may be running.
        self.cookie = store.database.setting("cookie") or f"numgrade_{secrets.token_hex(4)}"
        store.database.set("cookie", self.cookie)
        store.database.set("stand_in_data", "yes" * settings.stand_in_data)
        self._sessions: dict[str, Session] = {}
        self._opening = threading.Lock()

    def long_poll(self, wait: Callable[[], object]) -> None:
        """Call `wait`, unless that would leave too few threads for uploads and pages."""
        if self._long_polls.acquire(blocking=False):
            try:
                wait()
            finally:
                self._long_polls.release()

    def marking(self, assignment: str, *, create: bool = False) -> Session | None:
        """What the marking pages know of the assignment. It is None until there are results."""
        with self._opening:
            if assignment not in self._sessions:
                folder, writer = self.store.data.results(assignment), self.writers[assignment]
                if not (folder.contents().is_served and folder.recorded()):
                    if create:
                        writer.schedule()
                    writer.flush()
                if not folder.recorded():
                    return None
                session = Session(folder.root, self.watcher.root, None, writer)
                self._sessions[assignment], writer.after = session, session.refresh
            return self._sessions[assignment]
