"""Taking an upload: the limits, what the student is warned of, and storing it."""

import contextlib
import os
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterator, Mapping
from fnmatch import fnmatchcase
from functools import partial
from typing import IO

from werkzeug.exceptions import Conflict, Forbidden, RequestEntityTooLarge, TooManyRequests

from grader.apps.server.attempts import Attempt, Kind
from grader.apps.server.data import stored_name, submission_of
from grader.apps.server.standing import Standing
from grader.apps.server.term import exercises_in
from grader.apps.server.watching import Watcher
from grader.classroom.submissions import Submission, Wanted
from grader.classroom.submissions.entries import File, PackedFile
from grader.classroom.submissions.limits import KEPT_BYTES, KEPT_FILES, MB
from grader.errors import GraderError
from grader.grading.fingerprints import digest
from grader.text import count, number

MOST_BYTES, MOST_FILES = KEPT_BYTES, KEPT_FILES
MOST_PER_MINUTE = 120
MOST_WAITING = 50
MOST_BYTES_PER_DAY = 2048 * MB
_UNCHECKED = (
    "The course has a fault just now, so nothing can say whether a file is missing. Make sure that "
    "all are there: no file is kept from an earlier attempt."
)
TIME = "%a %-d %b %Y, %H:%M %Z"

Uploads = Mapping[str, IO[bytes]]
"""Each file's content, by its path."""


class NeedsConsent(Conflict):
    def __init__(self, warnings: list[str]) -> None:
        super().__init__("Nothing is handed in yet. " + " ".join(warnings))
        self.warnings = warnings


class Intake:
    def __init__(self, watcher: Watcher) -> None:
        self._watcher = watcher
        self._recent: dict[str, deque[float]] = defaultdict(partial(deque, maxlen=MOST_PER_MINUTE))
        # Reading a large notebook takes much memory.
        self._reading = threading.Semaphore(2)

    def admit(self, person: str) -> None:
        """Count a request against the person's rate, before its files are parsed."""
        recent, now = self._recent[person], time.monotonic()
        if len(recent) == MOST_PER_MINUTE and now - recent[0] < 60:
            raise TooManyRequests(
                f"You have sent {MOST_PER_MINUTE} uploads in a minute. Wait, and send this again.",
                retry_after=60,
            )
        recent.append(now)

    def take(
        self,
        stand: Callable[[], Standing],
        uploads: Uploads,
        accepted: Collection[str] | None,
    ) -> tuple[Attempt, bool]:
        """Store and queue the attempt, and say if it is new: the latest may have the same files.

        `stand` reads the person's standing at the time of arrival. Unless `accepted` is None,
        any warning that is not in it stops the attempt. While the course's settings are broken,
        work is taken after closing too, since the broken edit may be an extension.
        """
        standing = stand()
        store, person, is_broken = standing.store, standing.person, bool(self._watcher.problem)
        size = sum(content.seek(0, os.SEEK_END) for content in uploads.values())
        if size > MOST_BYTES:
            raise RequestEntityTooLarge
        files = {path: stored_name(path, content) for path, content in uploads.items()}
        content = digest(*(part for pair in sorted(files.items()) for part in pair))
        if not _repeated(standing, content):
            _refuse(standing, size, is_broken=is_broken)
            if accepted is not None:
                with self._reading:
                    warnings = [*_about_time(standing), *_about_files(standing, uploads)]
                if not set(warnings) <= set(accepted):
                    raise NeedsConsent(warnings)
            for path, upload in uploads.items():
                store.data.store(path, upload)
        with store.database.transaction():
            # Read again under the lock: a second click or a teammate may have come between.
            standing = stand()
            if attempt := _repeated(standing, content):
                if _is_worth_grading_again(standing, attempt, self._watcher):
                    store.queue.add(attempt)
                return attempt, False
            _refuse(standing, size, is_broken=is_broken)
            for path, upload in uploads.items():
                if not (store.data.files / files[path]).exists():
                    store.data.store(path, upload)
            name, team = standing.assignment.name, standing.term.team_of(person)
            arrived, kind = standing.now.timestamp(), standing.next_kind
            attempt = store.attempts.add(name, person.id, team, arrived, kind, content, files, size)
            store.queue.add(attempt)
        return attempt, True


def _repeated(standing: Standing, content: str) -> Attempt | None:
    """The latest attempt, if the same files would add nothing to it."""
    last = standing.attempts[-1] if standing.attempts else None
    if last and last.digest == content and last.team == standing.term.team_of(standing.person):
        may_count_now = standing.next_kind is Kind.COUNTS and last.kind is not Kind.COUNTS
        return None if may_count_now else last
    return None


def _is_worth_grading_again(standing: Standing, attempt: Attempt, watcher: Watcher) -> bool:
    """Whether the last try failed, or a new attempt would be graded with another course."""
    if (outcome := attempt.outcome) is None:
        return False
    is_open = standing.person.is_staff or not standing.is_closed
    state = standing.state
    has_changed = (outcome.version, watcher.stamp_course()) != (state.version, state.course_stamp)
    return outcome.has_failed or (is_open and standing.next_kind is attempt.kind and has_changed)


def _refuse(standing: Standing, size: int, *, is_broken: bool) -> None:
    store, person, deadline = standing.store, standing.person, standing.deadline
    if not person.is_staff and not standing.has_opened:
        raise Forbidden(f"This assignment opens on {deadline.opens:{TIME}}.")
    if not person.is_staff and standing.is_closed and not is_broken:
        raise Forbidden(
            f"This assignment closed on {standing.closes:{TIME}}, so this was not taken. "
            "Ask the staff if you need an extension."
        )
    if standing.attempts_left == 0:
        most = count(standing.assignment.attempts_per_day or 0, "attempt")
        midnight = standing.now.replace(hour=23, minute=59, second=59)
        raise TooManyRequests(
            f"This assignment allows {most} a day, and today's are used, so this was not taken. "
            f"The next day starts at midnight {standing.now:%Z}.",
            retry_after=int(midnight.timestamp() - standing.now.timestamp()) + 2,
        )
    if sum(one.outcome is None for one in standing.attempts) >= MOST_WAITING:
        raise TooManyRequests(
            f"{MOST_WAITING} of your attempts are waiting, so this was not taken. "
            "Send it again when one is graded."
        )
    if store.attempts.bytes_since(person.id, time.time() - 86_400) + size > MOST_BYTES_PER_DAY:
        raise TooManyRequests(
            f"This would pass your limit of {MOST_BYTES_PER_DAY // MB:,} MB in 24 hours, so it was "
            "not taken. Leave out data sets and other large files."
        )


def _about_time(standing: Standing) -> Iterator[str]:
    if standing.next_kind is Kind.PRACTICE:
        yield "The results are published, so this attempt is practice, and will not count."
    elif standing.next_kind is Kind.COUNTS and standing.is_closed:
        yield "This assignment has closed. The attempt is kept, and counts only if the staff agree."
    elif cost := cost_of_lateness(standing):
        yield cost
    if standing.attempts_left == 1 and standing.assignment.attempts_per_day != 1:
        yield "This is your last attempt for today."


def cost_of_lateness(standing: Standing) -> str:
    can_count = standing.next_kind is Kind.COUNTS and standing.attempts_left != 0
    if not can_count or not (days := standing.days_late(standing.now)):
        return ""
    percent = standing.deadline.percent_off(days)
    cost = f"loses {number(percent)}% of its score" if percent else "loses no points for that"
    said = f"An attempt now is {count(days, 'day')} late, and {cost}."
    if standing.assignment.counts == "last" and standing.candidates:
        said += f" It counts in place of attempt {standing.number(standing.candidates[-1])}"
        said += ", even if it scores less."
    return said


def _about_files(standing: Standing, uploads: Uploads) -> list[str]:
    def load(content: IO[bytes]) -> bytes:
        content.seek(0)
        return content.read()

    if not (wanted := standing.term.wanted).keys() >= set(standing.assignment.exercises):
        return [_UNCHECKED] * bool(standing.candidates)
    files: list[File] = [
        PackedFile(path, content.seek(0, os.SEEK_END), partial(load, content))
        for path, content in uploads.items()
    ]
    # A course that is being edited must not stop the attempt.
    with contextlib.suppress(GraderError, OSError):
        warnings = list(dict.fromkeys(_gaps(standing, submission_of("", files), wanted)))
        if warnings and standing.candidates:
            warnings.append("Each attempt stands alone: no file is kept from an earlier one.")
        return warnings
    return []


def _gaps(standing: Standing, submission: Submission, wanted: Wanted) -> Iterator[str]:
    reading, course = submission.inspect(wanted), standing.term.course
    work, paths = reading.work, reading.inventory.paths if reading.inventory else []
    for name in exercises_in(course, standing.assignment):
        exercise, points = course.exercises[name], standing.state.points.get(name)
        worth = f"“{exercise.title}”" + (f" ({count(points, 'point')})" if points else "")
        if name in work.unclear:
            yield f"{work.unclear[name]} So this attempt cannot be graded."
            continue
        if name in work.missing and wanted.needs_code(name):
            yield f"{wanted.file_name(name)} is missing, so {worth} will score zero."
        else:
            for path in sorted(exercise.expected_answers - work.answers.get(name, {}).keys()):
                yield f"{path} is missing, so the checks of {worth} that need it will fail."
        names = [path.rpartition("/")[2] for path in paths]
        for pattern in sorted(wanted.written_answers.get(name, ())):
            if not any(fnmatchcase(each.lower(), pattern) for each in names):
                yield f"{pattern} is missing, so a marker may find no answer for it."
