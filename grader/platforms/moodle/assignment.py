"""One Moodle assignment: its settings, students, submissions and deadlines."""

import re
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from typing import Any, TypeVar
from urllib.parse import parse_qs

from grader.errors import GraderError
from grader.platforms import CONNECTIONS
from grader.platforms.common.http import LmsError, split_address
from grader.platforms.moodle import replies
from grader.platforms.moodle.client import MoodleClient, MoodleError
from grader.platforms.moodle.replies import Attempt, Participant
from grader.results.model import Identity
from grader.text import one_line

Item = TypeVar("Item")
Answer = TypeVar("Answer")
CLEAR_FILTERS = (
    "a filter in your own view of the assignment's Submissions hides a student, so Moodle will "
    "not tell their due date. Clear the filters there"
)
_SERVICES_OFF = "The site answered 403. Have its administrator turn on mobile web services."


class MoodleAssignment:
    def __init__(self, url: str) -> None:
        site, module_id = _locate(url)
        self.address = f"{site}/mod/assign/view.php?id={module_id}"
        self.client = client = MoodleClient(site)
        try:
            found = client.read(
                "core_course_get_course_module", replies.ModuleReply, cmid=module_id
            )
        except LmsError as error:
            cause = _SERVICES_OFF if error.status == 403 else error
            raise GraderError(f"Cannot open {self.address}. {cause}") from None
        self.module = found.cm
        listed = client.read(
            "mod_assign_get_assignments",
            replies.Courses,
            courseids=[self.module.course],
            includenotenrolledcourses=1,
        )
        by_id = {one.id: one for course in listed.courses for one in course.assignments}
        if self.module.modname != "assign" or self.module.instance not in by_id:
            raise GraderError(f"{self.address} is no assignment of yours. Copy its address again.")
        self.settings = by_id[self.module.instance]
        self.title = f"Moodle assignment “{one_line(self.settings.name)}”"

    def participants(self) -> list[Participant]:
        found = self.client.read(
            "mod_assign_list_participants",
            list[Participant],
            assignid=self.settings.id,
            groupid=0,
            filter="",
            includeenrolments=0,
            tablesort=0,
        )
        if not found:
            raise GraderError(
                f"{self.title} lists no students. Use the token of a teacher who sees all groups."
            )
        return sorted(found, key=lambda one: one.id)

    def identity(self, participant: Participant) -> Identity:
        ids = {
            "moodle_user": str(participant.id),
            "sis": participant.idnumber,
            "username": participant.username,
        }
        name = one_line(participant.fullname)
        if self.settings.is_blind and (numbered := re.match(r"\D*(\d+)", name)):
            # Moodle adds the real name for a teacher who may see it.
            name, ids["moodle"] = numbered[0], numbered[1]
        return Identity(name, participant.email, {kind: id for kind, id in ids.items() if id})

    def records(self, kind: str, **arguments: Any) -> replies.AssignmentRecords:
        """All `submissions`, `grades`, `user_flags` or `user_mappings`, of the latest attempts."""
        found = self.client.read(
            f"mod_assign_get_{kind}", replies.Records, assignmentids=[self.settings.id], **arguments
        )
        for warning in found.warnings:
            if warning.warningcode == "1":
                raise MoodleError(one_line(warning.message), "nopermissions")
        return found.assignments[0] if found.assignments else replies.AssignmentRecords()

    def history(self, user: int) -> tuple[list[Attempt], replies.LastAttempt]:
        """Every attempt with its feedback, oldest first; and the state of the last one."""
        status = self.client.read(
            "mod_assign_get_submission_status",
            replies.Status,
            assignid=self.settings.id,
            userid=user,
        )
        last, feedback = status.lastattempt, status.feedback or replies.Feedback()
        if last is None:
            raise LmsError("Moodle does not show this student's submission. Check their role.")
        work = last.teamsubmission if self.settings.teamsubmission else last.submission
        latest = Attempt(work.attemptnumber if work else 0, work, feedback.grade, feedback.plugins)
        return sorted([*status.previousattempts, latest], key=lambda one: one.attemptnumber), last

    def own_due(self, user: int, extension: int | None) -> int | None:
        """The student's due date with overrides and extensions: 0 if none, None if hidden."""
        try:
            dates = self.client.read(
                "mod_assign_get_participant",
                replies.OwnDates,
                assignid=self.settings.id,
                userid=user,
            )
        except MoodleError as error:
            if error.code != "userisfilteredout":
                raise
            return extension or None
        return max(dates.duedate, extension or 0)


def counted_attempt(attempts: Sequence[Attempt]) -> Attempt:
    """The last that was submitted, or else the last draft. Moodle may have opened a later one."""
    submitted = [one for one in attempts if one.submission and one.submission.status == "submitted"]
    drafts = [one for one in attempts if one.submission and one.submission.is_draft]
    return (submitted or drafts or attempts[:1])[-1]


def handed_in_at(attempt: Attempt) -> datetime | None:
    work = attempt.submission
    has_work = work is not None and (work.status == "submitted" or work.is_draft)
    return moment(work.timemodified) if work and has_work else None


def moment(unix_time: int | None) -> datetime | None:
    return datetime.fromtimestamp(unix_time, UTC) if unix_time else None


def for_each(ask: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
    """Map `ask` over `items` in threads, for calls that cover one student at a time."""
    with ThreadPoolExecutor(CONNECTIONS) as pool:
        return list(pool.map(ask, items))


def _locate(url: str) -> tuple[str, int]:
    """The site and the activity's id, from an address as the browser shows it."""
    site, parts = split_address(url)
    folder, is_assignment, _ = parts.path.partition("/mod/assign/view.php")
    module_id = parse_qs(parts.query).get("id", [""])[0]
    if not (is_assignment and re.fullmatch(r"[0-9]{1,18}", module_id)):
        raise GraderError(
            "Which assignment? Give --url its address, like "
            "https://moodle.example.edu/mod/assign/view.php?id=123."
        )
    return site + folder, int(module_id)
