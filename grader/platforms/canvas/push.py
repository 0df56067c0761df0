"""`grader push canvas`."""

import html
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

from msgspec import Struct

from grader.errors import GraderError
from grader.platforms.canvas.api import (
    COMMENTS,
    AssignmentSettings,
    Attachment,
    CanvasAssignment,
    CanvasSubmission,
    WithId,
    decoded,
)
from grader.platforms.canvas.download import attempt_name
from grader.platforms.common.http import LmsError, parsing_response
from grader.platforms.common.passback import (
    LmsGrade,
    read_report,
    require_same_assignment,
    seconds_late_to_keep,
)
from grader.platforms.common.receipts import Receipt
from grader.results.folder import ResultsFolder
from grader.results.model import Identity, Result, is_open

_ANONYMOUS = (
    " is graded anonymously. Its zip names nobody, so grade what `grader pull canvas` fetches. "
    "Students see nothing until you post the grades in Canvas."
)
_GROUP_UNKNOWN = (
    "Canvas would give this grade to their whole group, and the token may not list the groups; "
    "use a teacher's token"
)
_EXCUSE: dict[str, str | int] = {"submission[excuse]": "true"}


class _UploadTicket(Struct):
    upload_url: str
    upload_params: dict[str, Any] = {}


class CanvasTarget:
    attaches_report = True
    sets_lateness = True

    def __init__(self, folder: ResultsFolder, results: Sequence[Result], **address: Any) -> None:
        assignment = CanvasAssignment(**address)
        self._assignment, self._folder = assignment, folder
        settings = assignment.settings
        self.title = f"Canvas assignment “{settings.name}”"
        self.address = assignment.address
        require_same_assignment(folder, self.address, self.title)
        self.points: float | None = settings.points_possible or None
        _refuse_unready(settings, self.title)
        if settings.anonymize_students:
            self.title += _ANONYMOUS
        self._own_id = assignment.call("GET", "users/self", WithId).id
        self._groups = {} if settings.grade_group_students_individually else assignment.groups()
        self._deducts = assignment.deducts_for_lateness()
        self._listed = assignment.submissions(*COMMENTS)
        self._last_read: dict[str, CanvasSubmission] = {}
        self._groups_now = {user: one.group for user, one in self.lms_grades().items() if one.group}

    def people(self, results: Sequence[Result]) -> list[tuple[str, Identity]]:
        return [(str(one.user_id), one.identity) for one in self._listed]

    def lms_grades(self) -> dict[str, LmsGrade]:
        return {str(one.user_id): self._lms_grade(one) for one in self._listed}

    def lms_grade(self, user: str) -> LmsGrade:
        self._last_read[user] = self._assignment.submission(user)
        return self._lms_grade(self._last_read[user])

    def _lms_grade(self, found: CanvasSubmission) -> LmsGrade:
        # Students can comment too, so only a receipt from us or from whoever graded counts.
        staff = {self._own_id, found.grader_id} - {None}
        stored = found.submission_html_comments or found.submission_comments
        comments = sorted(stored, key=lambda comment: comment.id)
        ours = "\n".join(one.comment or "" for one in comments if one.author_id in staff)
        due = found.cached_due_date
        if self._groups is None:
            group = found.group.id if found.group else None
        else:
            group = self._groups.get(found.user_id)
        # Excused work is not called late until a grade replaces the excusal.
        is_late = found.late or (found.excused and found.submitted_at)
        is_deducted = is_late and (self._deducts or bool(found.points_deducted))
        return LmsGrade(
            score=found.score if found.entered_score is None else found.entered_score,
            receipt=Receipt.last_in(ours),
            excused=bool(found.excused),
            submitted_at=found.submitted_at,
            due=due,
            awaited=not found.submitted_at and is_open(due),
            group=str(group) if group else None,
            attempt_names=(attempt_name(file.id for file in found.uploads),),
            seconds_late=int(found.seconds_late or 0) if is_deducted else 0,
            lateness_set_by_hand=found.late_policy_status == "late",
            refusal=_GROUP_UNKNOWN if self._groups is None and not group else "",
        )

    def send(self, user: str, result: Result, score: float, comment: str) -> None:
        path = self._path(user)
        # One call for the grade, the report and the receipt: none can arrive alone.
        form: dict[str, str | int] = {
            "submission[posted_grade]": f"{score:.10g}",
            "prefer_points_over_scheme": "true",
            **self._comment(user, comment),
            "comment[file_ids][]": self._upload(path, self._folder.report_path(result.student)),
        }
        seen, excused = self._lms_grade(self._last_read[user]), []
        if (seconds := seconds_late_to_keep(result, seen)) < seen.seconds_late:
            form["submission[late_policy_status]"] = "late"
            form["submission[seconds_late_override]"] = seconds
            # Canvas gives that status to the whole group, in place of any member's excusal.
            excused = [one for one in self._teammates(user) if self.lms_grade(one).excused]
        try:
            self._assignment.call("PUT", path, WithId, data=form)
        finally:
            for member in excused:
                self._excuse_again(member)

    def excuse(self, user: str, comment: str) -> None:
        form = _EXCUSE | self._comment(user, comment)
        self._assignment.call("PUT", self._path(user), WithId, data=form)

    def _excuse_again(self, user: str) -> None:
        try:
            self._assignment.call("PUT", self._path(user), WithId, data=_EXCUSE)
        except LmsError as error:
            raise LmsError(f"See that their teammate {user} is still excused ({error}).") from None

    def _teammates(self, user: str) -> list[str]:
        groups = self._groups_now
        return [one for one in groups if one != user and groups[one] == groups.get(user)]

    def _path(self, user: str) -> str:
        return f"{self._assignment.path}/submissions/{user}"

    def _comment(self, user: str, text: str) -> dict[str, str | int]:
        form: dict[str, str | int] = {"comment[text_comment]": _as_comment(text)}
        if attempt := self._last_read[user].attempt:  # Or Canvas shows it under attempt 1.
            form["comment[attempt]"] = attempt
        return form

    def _upload(self, submission_path: str, report: Path) -> int:
        assignment, content = self._assignment, read_report(report)
        about = {"name": report.name, "size": len(content), "content_type": "text/html"}
        ticket = assignment.call(
            "POST", f"{submission_path}/comments/files", _UploadTicket, data=about
        )
        with parsing_response():
            answer = assignment.session.post(
                ticket.upload_url,
                data=ticket.upload_params,
                files={"file": (report.name, content, "text/html")},
                allow_redirects=False,
            )
            if "Location" in answer.headers and (answer.is_redirect or not answer.content):
                answer = assignment.fetch(urljoin(ticket.upload_url, answer.headers["Location"]))
            return decoded(answer, Attachment).id


def _as_comment(text: str) -> str:
    """Escape a comment only if it has `<` or `&`.

    Canvas's API parses every comment as HTML, but its pages do so only if it holds a tag.
    """
    if "<" in text or "&" in text:
        return html.escape(text, quote=False).replace("\n", "<br>\n")
    return text


def _refuse_unready(settings: AssignmentSettings, title: str) -> None:
    if settings.grading_type in ("pass_fail", "not_graded"):
        raise GraderError(f"{title} takes no points. Set it to display grades as points.")
    if not settings.published:
        raise GraderError(f"{title} is not published. Publish it, then push again.")
    if settings.moderated_grading and not settings.grades_published:
        raise GraderError(
            f"{title} is moderated, so Canvas takes no grade until the moderator releases them. "
            "Turn off Moderated Grading, or release the grades first."
        )
