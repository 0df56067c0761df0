"""Fetching each student's repository at a recorded commit.

A commit's date can be forged, so the head at the time of the first fetch is what counts.
Nothing is checked out: each commit becomes an archive, which is read like any other submission.
"""

import os
import re
import resource
import subprocess
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from grader.classroom.policy import load_policy
from grader.classroom.policy.lateness import own_deadline
from grader.classroom.sheets import Row, csv_text, folded, quoted, read_sheet
from grader.classroom.submissions import Submission
from grader.classroom.submissions.entries import folder_of
from grader.course import load_course
from grader.errors import GraderError
from grader.files import write_whole
from grader.platforms.common.knowledge import LMS_KNOWLEDGE
from grader.platforms.hosting.settings import PackageSettings
from grader.scratch import temporary_folder
from grader.text import one_line, safe_id

_SECONDS = 180
_LARGEST_FILE = 500 << 20
_PATH = re.compile(r"\w[\w.-]*(/\w[\w.-]*)+")
_COMMIT = re.compile(r"[0-9a-f]{40}")
# A repository's own attributes could leave files out of its archive, or rewrite them.
_AS_COMMITTED = "* -export-ignore -export-subst -ident -filter -text -working-tree-encoding\n"


class Repository(NamedTuple):
    student: str
    repository: str
    commit: str = ""
    recorded_at: str = ""


def collect(folder: Path, server: str) -> dict[str, str]:
    """Fills `class/` and adds to `commits.csv`. Returns, by student, why a fetch failed."""
    listed = _read(folder / "repositories.csv", server)
    if not listed:
        raise GraderError("repositories.csv lists nobody. Add a row like s01,my-course/lab-s01.")
    record, out = folder / "commits.csv", folder / "class"
    known = _read(record, server) if record.exists() else {}
    if out.exists():
        raise GraderError(f"{out} is left from an earlier run. Remove it.")
    enrolment = Enrolment(folder, listed)
    out.mkdir()
    _, ceiling = resource.getrlimit(resource.RLIMIT_FSIZE)
    if ceiling == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_FSIZE, (_LARGEST_FILE, ceiling))
    failures = dict.fromkeys(enrolment.unlisted(), "they are on the roster, but not listed")
    for student in failures:
        write_whole(out / student / "not-in-repositories.zip", b"")

    def fetch(wanted: Repository) -> None:
        earlier = known.get(wanted.student)
        if earlier and enrolment.had_more_time(earlier.student, earlier.recorded_at):
            earlier = None
        if not wanted.commit and earlier and earlier.repository == wanted.repository:
            wanted = earlier
        archive = out / f"{wanted.student}.tar"
        try:
            commit = _archive(f"{server}/{wanted.repository}.git", wanted.commit, archive)
        except subprocess.SubprocessError as error:
            said = error.stderr if isinstance(error, subprocess.CalledProcessError) else ""
            failures[wanted.student] = one_line(said or "it is too slow or too large", 300)
            archive.unlink(missing_ok=True)
            # An archive that cannot be read is not graded; an absent student would get a zero.
            write_whole(out / wanted.student / "repository-could-not-be-fetched.zip", b"")
            return
        if not earlier or (earlier.repository, earlier.commit) != (wanted.repository, commit):
            now = datetime.now(UTC).isoformat(timespec="seconds")
            known[wanted.student] = wanted._replace(commit=commit, recorded_at=now)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(fetch, listed.values()))
    write_whole(record, csv_text([Repository._fields, *sorted(known.values())]))
    return dict(sorted(failures.items()))


def _archive(url: str, commit: str, archive: Path) -> str:
    with temporary_folder() as bare:

        def git(*arguments: str) -> str:
            return subprocess.run(
                ["git", f"--git-dir={bare}", *arguments],
                env={**os.environ, "GIT_TERMINAL_PROMPT": "0"},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_SECONDS,
                check=True,
            ).stdout.strip()

        git("init", "--quiet", "--bare")
        write_whole(bare / "info" / "attributes", _AS_COMMITTED)
        git("fetch", "--quiet", "--depth=1", "--no-tags", "--", url, commit or "HEAD")
        found = git("rev-parse", "--verify", "FETCH_HEAD^{commit}")
        git("archive", "--format=tar", f"--output={archive}", found)
        return found


def _read(path: Path, server: str) -> dict[str, Repository]:
    sheet = read_sheet(
        path,
        lambda cells: {"student", "repository"} <= set(map(folded, cells)),
        "the headings student and repository",
    )
    columns = [sheet.column(name) for name in Repository._fields]
    found: dict[str, Repository] = {}
    for row in sheet.rows:
        student, address, commit, recorded_at = (row[column] for column in columns)
        if safe_id(student) != student or student.startswith(("=", "+", "-", "@", "~")):
            raise row.error(f"{quoted(student)} cannot name a folder. Use the student's id.")
        if student.casefold() in found:
            raise row.error(f"{quoted(student)} is listed twice. Keep one row.")
        if commit and not _COMMIT.fullmatch(commit.lower()):
            raise row.error(f"{quoted(commit)} is not a whole commit id. Give all 40 digits.")
        repository = _on_server(row, address, server)
        found[student.casefold()] = Repository(student, repository, commit.lower(), recorded_at)
    return {entry.student: entry for entry in found.values()}


def _on_server(row: Row, address: str, server: str) -> str:
    """Reduce an address to `owner/name`. A repository on any other server is refused."""
    path = address.removeprefix(f"{server}/").removeprefix(f"git@{urlsplit(server).hostname}:")
    path = path.rstrip("/").removesuffix(".git")
    if not _PATH.fullmatch(path):
        raise row.error(f"{quoted(address)} is no repository on {server}. Write it as owner/name.")
    return path


class Enrolment:
    """What the course's roster and extensions say about the students in repositories.csv."""

    def __init__(self, package: Path, students: Iterable[str]) -> None:
        course, exercises = load_course(package / "course"), PackageSettings.read(package).exercises
        policy = load_policy(course, course.root, LMS_KNOWLEDGE)
        self._zone = policy.rules.zone
        self._deadlines = [one for one in policy.deadlines_for(exercises) if one.due]
        self._allocation = policy.assign([Submission(id, folder_of(id, [])) for id in students])

    def unlisted(self) -> list[str]:
        """Students on the roster whom staff left out of repositories.csv. They get no zero."""
        return [student.id for student in self._allocation.absent]

    def had_more_time(self, student: str, recorded_at: str) -> bool:
        """Whether the student's extension was still open when their commit was recorded."""
        try:
            recorded = datetime.fromisoformat(recorded_at).astimezone()
        except ValueError:
            return False
        return any(
            due and due != deadline.due and deadline.late_after(due) > recorded
            for recipient in self._allocation.recipients.get(student, ())
            for deadline in self._deadlines
            for due in [own_deadline(deadline, recipient.entries, self._zone)]
        )
