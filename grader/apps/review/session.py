"""All that the review server knows, kept in step with the files that it is read from.

The files are the truth: a regrade, a spreadsheet or another server may change them at any time.
So each page starts with `refresh`, which compares stamps of the course, the records and the sheets,
in that order. It reads what has changed, and drops the stamps of whatever was built on that.
"""

import contextlib
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock

from grader.apps.review.index import Submission, read_submissions
from grader.apps.review.mark_sheets import MarkSheets
from grader.apps.review.piles import Pile, piles_of
from grader.apps.review.updating import Updater, Updates
from grader.classroom.locking import only_run_in
from grader.classroom.policy import Allocation, Policy, Recipient, load_policy
from grader.classroom.policy.entries import Excusal
from grader.classroom.policy.items import ItemKey, Items
from grader.classroom.policy.policy import SERVED_ROSTER, SHEETS, find_sheet
from grader.classroom.policy.row_matching import RowMatcher
from grader.course import Assignment, Course, load_course
from grader.errors import GraderError
from grader.files import BUILTIN
from grader.grading.stamps import stamp_trees
from grader.platforms.common.knowledge import LMS_KNOWLEDGE
from grader.results.folder import CLASS_SHEETS, ResultsFolder

_HELD_SECONDS = 300
_LOCK = ".sheets.lock"


def _sheets_in(folder: Path) -> list[Path | None]:
    return [find_sheet(folder, name, []) for name in SHEETS]


class Session:
    """Hold `lock` while using it."""

    course: Course
    policy: Policy
    """Without the marks and rubrics, which change all the time and are in `sheets`."""
    allocation: Allocation
    sheets: MarkSheets
    by_alias: dict[str, Submission]
    by_item: dict[ItemKey, list[Submission]]
    """The submissions that have something to mark, and count for somebody."""

    def __init__(
        self,
        results: Path,
        course: Path | None,
        policy: Path | None,
        updater: Updates | None = None,
    ) -> None:
        self.folder = ResultsFolder(results.resolve())
        if not self.folder.recorded():
            raise GraderError(
                f"{results} holds no results. Name the folder given to `grader grade --out`."
            )
        self._course_root = (course or self.folder.course_folder() or BUILTIN).resolve()
        if not course and not (self._course_root / "course.toml").is_file():
            raise GraderError(
                f"{results} was graded with the course in {self._course_root}, which is not there. "
                "Say where it is now with --course."
            )
        self.course = load_course(self._course_root)
        self.course.require_solutions()
        self.policy_folder = self._settle_folders(policy)
        self.lock = threading.RLock()
        self.exercises: list[str] = []
        """The exercises that the results cover, in teaching order."""
        self.submissions: dict[str, Submission] = {}
        self.updater: Updates = updater or Updater(self._course_root, self.folder, self.refresh)
        self._stamps: dict[str, object] = {}
        self._piles: dict[ItemKey, tuple[object, list[Pile]]] = {}
        self._open: dict[str, tuple[ItemKey, str, float]] = {}

    def _settle_folders(self, policy: Path | None) -> Path:
        """Record the course and policy folders for `grader grade`, and return the policy folder."""
        with only_run_in(self.folder):
            contents = self.folder.contents()
            before = (contents.course, contents.policy)
            if contents.exercises and self.course.exercises.keys().isdisjoint(contents.exercises):
                raise GraderError(
                    f"{self._course_root} has none of the exercises in {self.folder.root}. "
                    "Name the course that they were graded with."
                )
            is_builtin = self._course_root == BUILTIN
            contents.course = None if is_builtin else str(self._course_root)
            if policy:
                contents.policy = str(policy.resolve())
            elif is_builtin and not (contents.policy or any(_sheets_in(BUILTIN))):
                # The built-in course is part of the installation, which is no place for marks.
                (self.folder.root / "policy").mkdir(exist_ok=True)
                contents.policy = str(self.folder.root / "policy")
            folder = Path(contents.policy or self._course_root)
            load_policy(self.course, folder, LMS_KNOWLEDGE, self.folder.staff / "submitted.csv")
            if before != (contents.course, contents.policy):
                self.folder.save_contents(contents)
        return folder

    def refresh(self) -> None:
        """Take in whatever a regrade, a spreadsheet or another marker's copy has changed."""
        with self.lock:
            root, staff = self._course_root, self.folder.staff
            settings = [
                root / "course.toml",
                root / "templates",
                *root.glob("exercises/*/exercise.toml"),
            ]
            with self._if_changed("course", stamp_trees(settings)) as changed:
                if changed:
                    self.course, self.submissions = load_course(root), {}
                    if self._stamps:
                        self.updater.schedule()
                    self._stamps.clear()
            stored = staff / "records"
            # Each record is written whole and renamed, which changes its folder's time.
            records = stored.exists() and stored.stat().st_mtime_ns, self.folder.unfinished.exists()
            # Only a regrade, which may bring new work, writes this file. Our own updates do not.
            with self._if_changed("run", stamp_trees([staff / "contents.json"])) as changed:
                if changed:
                    self._stamps.pop("records", None)
            if not self.updater.is_running or "records" not in self._stamps:
                with self._if_changed("records", records) as changed:
                    if changed:
                        self._read_records()
            self._refresh_policy()
            if self.sheets.refresh():
                self.updater.schedule()

    def _read_records(self) -> None:
        covered = self.folder.contents().exercises
        exercises = [name for name in self.course.exercises if name in covered]
        known = self.submissions if exercises == self.exercises else {}
        self.submissions = read_submissions(self.folder, self.course, exercises, known)
        self.by_alias = {one.alias: one for one in self.submissions.values()}
        self.exercises = exercises
        self._stamps.pop("recipients", None)

    @property
    def assignments(self) -> list[Assignment]:
        """Those of which the results cover any exercise."""
        return [one for one in self.course.assignments if {*one.exercises} & {*self.exercises}]

    def handed_in(self) -> list[Submission]:
        return [one for one in self.submissions.values() if not one.absent]

    def _refresh_policy(self) -> None:
        staff, handed_in = self.folder.staff, self.handed_in()
        sheets = [*filter(None, _sheets_in(self.policy_folder)), staff / SERVED_ROSTER]
        stamps = stamp_trees(sheets)
        with self._if_changed("sheets", stamps) as changed:
            if changed and "sheets" in self._stamps:
                self.updater.schedule()
        # A regrade writes these, and has applied them itself.
        from_lms = stamp_trees(staff / name for name in CLASS_SHEETS)
        people = [(one.id, one.identity, one.members, one.submitted_at) for one in handed_in]
        with self._if_changed("policy", (stamps, from_lms, people, self.exercises)) as changed:
            if changed:
                policy = self.load_policy(with_marks=False)
                self.policy, self.allocation = policy, policy.assign(handed_in)
                self._stamps.pop("recipients", None)
        # Only these decide whom a mark is for, so an override does not read the marks again.
        students = self.policy.roster, self.policy.choices, people
        with self._if_changed("students", students) as changed:
            if changed:
                matcher = RowMatcher(self.policy.allocator(handed_in))
                self.sheets = MarkSheets(self.policy_folder, Items(self.course), matcher)
        with self._if_changed("recipients", True) as changed:
            if changed:
                self.by_item, self._piles = {}, {}
                for submission in handed_in:
                    submission.recipients = self.allocation.recipients[submission.id]
                    excused = [self._excused_exercises(one) for one in submission.recipients]
                    for key in submission.answers:
                        if any(key[0] not in names for names in excused):
                            self.by_item.setdefault(key, []).append(submission)

    def _excused_exercises(self, student: Recipient) -> set[str]:
        excused = (row.assignment or "" for row in student.entries if isinstance(row, Excusal))
        return {name for one in excused for name in self.course.assignment(one).exercises}

    @contextlib.contextmanager
    def _if_changed(self, name: str, stamp: object) -> Iterator[bool]:
        """Yield whether `stamp` changed. It is stored only on success, so an error is retried."""
        yield self._stamps.get(name) != stamp
        self._stamps[name] = stamp

    def load_policy(self, *, with_marks: bool) -> Policy:
        times = self.folder.staff / "submitted.csv"
        policy = load_policy(
            self.course, self.policy_folder, LMS_KNOWLEDGE, times, with_marks=with_marks
        )
        return policy.covering(self.exercises)

    def piles(self, key: ItemKey) -> list[Pile]:
        revision = self.sheets.revision
        if key not in self._piles or self._piles[key][0] is not revision:
            self._piles[key] = revision, piles_of(key, self.by_item.get(key, []), self.sheets)
        return self._piles[key][1]

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        """Lock the sheets for a change, since another server may be using the same ones."""
        # The lock file is beside the sheets and world-writable, so that it works across users.
        with self.lock, FileLock(self.policy_folder / _LOCK, mode=0o666):
            self.refresh()
            self.updater.schedule()
            try:
                yield
            finally:
                self.updater.schedule()

    def hold(self, visitor: str, key: ItemKey, group_key: str) -> None:
        """Note what a browser has open, so that the other markers are sent elsewhere."""
        self._open[visitor] = (key, group_key, time.monotonic() + _HELD_SECONDS)

    def held_by_others(self, visitor: str, key: ItemKey) -> set[str]:
        return {
            group_key
            for other, (item, group_key, until) in self._open.items()
            if other != visitor and item == key and until > time.monotonic()
        }
