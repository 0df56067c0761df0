"""Reading what Moodle holds for one student: the grade, the feedback, and who wrote them."""

import contextlib
import functools
import math
import threading
import time
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

from grader.platforms.common.gradebook import gradebook_number
from grader.platforms.common.http import TIMEOUT_SECONDS, LmsError, parsing_response
from grader.platforms.common.passback import LmsGrade
from grader.platforms.common.receipts import Receipt
from grader.platforms.moodle import replies
from grader.platforms.moodle.assignment import (
    CLEAR_FILTERS,
    MoodleAssignment,
    counted_attempt,
    handed_in_at,
)
from grader.platforms.moodle.client import MoodleError
from grader.platforms.moodle.replies import NEVER_QUEUED, Attempt, Grade, Plugin

REPORT = "report.html"
# We upload the report just before we save the grade. A grade saved any later is a person's.
_SECONDS_TO_SAVE = 10
_HIDDEN_FEEDBACK = (
    "someone has marked this since, and until it is released Moodle hides their comment and files "
    "from us; release it first, or use --overwrite to replace them"
)
_HIDDEN_GRADE = (
    "Moodle hides from us any grade or feedback that this group member has; "
    "see in Moodle that there is none to keep, then use --overwrite"
)


@dataclass(frozen=True)
class GradingState:
    attempt: int
    grade: LmsGrade
    workflow_state: str
    comment: replies.Text
    files: list[replies.File]
    is_unreadable: bool
    """True if there may be a grade that Moodle does not show us."""
    mailed: int


class GradingStates:
    def __init__(self, assignment: MoodleAssignment) -> None:
        self._assignment = assignment
        self._hidden_grades: dict[tuple[int, int], Grade] = {}
        self._mailed: dict[int, int] = {}
        self._read_since = 0
        self._lock = threading.Lock()
        self.refresh()

    def refresh(self) -> None:
        """Read what Moodle lists only for the whole class."""
        settings, records = self._assignment.settings, self._assignment.records
        with self._lock:
            if settings.markingworkflow or not settings.sendstudentnotifications:
                self._mailed = {one.userid: one.mailed for one in records("user_flags").userflags}
            # These settings keep grades out of the gradebook, and so out of a student's status.
            if settings.markingworkflow or settings.blindmarking:
                for one in records("grades", since=self._read_since).grades:
                    self._hidden_grades[one.userid, one.attemptnumber] = one
                    # A slow request may yet store a grade that is dated before this one.
                    self._read_since = max(self._read_since, one.timemodified - 2 * TIMEOUT_SECONDS)

    def read(self, user: int, *, with_obstacles: bool = True) -> GradingState:
        settings = self._assignment.settings
        attempts, last = self._assignment.history(user)
        attempt, state = counted_attempt(attempts), last.gradingstatus
        plugins = {one.type: one for one in attempt.feedbackplugins}
        comment = plugins.get("comments", Plugin("comments")).text
        record = attempt.grade or self._hidden_grades.get((user, attempt.attemptnumber))
        receipt, is_touched = Receipt.last_in(comment.text or ""), False
        is_latest, mailed = attempt is attempts[-1], self._mailed.get(user, NEVER_QUEUED)
        is_unreleased = settings.markingworkflow and state != "released"
        if is_unreleased and is_latest and not attempt.grade:
            if record:
                receipt, is_touched = self._hidden_feedback(record, attempt)
            # Files that a teacher sends in bulk leave no trace but a notification.
            is_touched |= mailed != NEVER_QUEUED
        # The class's list omits a group member who has no submission record of their own.
        is_listed = not settings.teamsubmission or (
            last.submission is not None and last.submission.attemptnumber == attempt.attemptnumber
        )
        may_be_graded = state == "graded" or (settings.markingworkflow and not is_listed)
        is_unreadable = may_be_graded and not record
        refusal = wait = ""
        if not is_latest:
            refusal = "a new attempt is open, and Moodle's gradebook takes no grade for an old one"
        elif with_obstacles:
            refusal = self._gradebook_obstacle(user)
        submitted_at, is_awaited = handed_in_at(attempt), False
        if with_obstacles and not (attempt.submission and attempt.submission.status == "submitted"):
            due = self._assignment.own_due(user, last.extensionduedate)
            if due is None:
                refusal = refusal or CLEAR_FILTERS
            elif submitted_at and due > time.time():
                wait = "a draft, and not due yet"
            else:
                is_awaited = due > time.time()
        hidden_feedback = _HIDDEN_FEEDBACK if is_touched else ""
        grade = LmsGrade(
            score=record.score if record else None,
            receipt=receipt,
            submitted_at=submitted_at,
            awaited=is_awaited,
            highest=settings.grade,
            refusal=refusal,
            needs_overwrite=_HIDDEN_GRADE if is_unreadable else hidden_feedback,
            wait=wait,
            reopens_below=self._reopens_below(attempt, is_unreleased),
            shares_attempts=settings.teamsubmission,
        )
        files = plugins.get("file", Plugin("file")).files
        number = attempt.attemptnumber
        return GradingState(number, grade, state, comment, files, is_unreadable, mailed)

    def _reopens_below(self, attempt: Attempt, is_unreleased: bool) -> float:
        settings = self._assignment.settings
        if 0 < settings.maxattempts <= attempt.attemptnumber + 1:
            return 0
        if settings.attemptreopenmethod == "automatic":
            return math.inf
        # Moodle compares the grade to pass with the gradebook's grade.
        is_kept_out = is_unreleased or (settings.is_blind and not settings.markinganonymous)
        if settings.attemptreopenmethod == "untilpass" and not is_kept_out:
            return gradebook_number(self._assignment.module.gradepass or "") or 0
        return 0

    def _gradebook_obstacle(self, user: int) -> str:
        """Why the gradebook would refuse a grade, if so. Moodle would still save our feedback."""
        assignment, items = self._assignment, []
        with contextlib.suppress(MoodleError):  # a marker need not be allowed into the gradebook
            found = assignment.client.read(
                "gradereport_user_get_grade_items",
                replies.Gradebook,
                courseid=assignment.module.course,
                userid=user,
            )
            items = [item for one in found.usergrades for item in one.gradeitems]
        for item in items:
            if item.cmid == assignment.module.id and not item.itemnumber:
                if item.gradeislocked:
                    return "the grade is locked in Moodle's gradebook; unlock it there"
                if item.gradeisoverridden:
                    return "a person overrode the grade in Moodle's gradebook; undo that there"
        return ""

    def _hidden_feedback(self, record: Grade, attempt: Attempt) -> tuple[Receipt | None, bool]:
        """Our receipt, and whether a person may have left feedback that we cannot see.

        Until a grade is released, the web services hide its comment and its list of files. A
        file can still be fetched by its name, so our report ends with a copy of the receipt.
        """
        # Opening the grading panel makes an empty record that is dated like the submission.
        dated_back = record.timemodified < record.timecreated or (
            attempt.submission and attempt.submission.timemodified == record.timemodified
        )
        if record.score is None and (record.grader or 0) <= 0 and dated_back:
            return None, False
        try:
            url = f"{self._feedback_files}/{record.id}/{REPORT}"
            with parsing_response(), self._assignment.client.fetch(url) as answer:
                receipt = Receipt.last_in(answer.content[-200:].decode("ascii", "ignore"))
                uploaded = answer.headers.get("Last-Modified")
        except LmsError as error:
            if error.transient:
                raise
            return None, True
        if not (receipt and uploaded):
            return receipt, True
        waited = record.timemodified - parsedate_to_datetime(uploaded).timestamp()
        return receipt, waited > _SECONDS_TO_SAVE

    @functools.cached_property
    def _feedback_files(self) -> str:
        module, client = self._assignment.module, self._assignment.client
        only_ours = [{"name": "cmid", "value": module.id}]
        sections = client.read(
            "core_course_get_contents",
            list[replies.Section],
            courseid=module.course,
            options=only_ours,
        )
        for found in (one for section in sections for one in section.modules):
            area = f"{found.contextid}/assignfeedback_file/feedback_files"
            return f"{client.site}/webservice/pluginfile.php/{area}"
        raise LmsError("Moodle does not list the assignment in its course.")
