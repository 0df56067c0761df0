"""`grader push canvas`."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urljoin

import msgspec
from canvasapi.submission import Submission as ApiSubmission
from msgspec import Struct

from grader.errors import GraderError
from grader.platforms.canvas.api import Attachment, CanvasAssignment, Submission, WithId
from grader.platforms.canvas.download import attempt_name
from grader.platforms.common.http import (
    LmsError,
    parsing_response,
)
from grader.platforms.common.passback import LmsGrade, seconds_late_to_keep
from grader.platforms.common.receipts import Receipt
from grader.results.folder import ResultsFolder
from grader.results.model import Identity, Result

_ANONYMOUS = (
    " is graded anonymously. Its zip names nobody, so grade what `grader pull canvas` fetches. "
    "Students see nothing until you post the grades in Canvas."
)
_GROUP_UNKNOWN = (
    "Canvas would give this grade to their whole group, and the token may not list the groups; "
    "use a teacher's token"
)


class _UploadTicket(Struct):
    upload_url: str
    upload_params: dict[str, Any] = {}


class CanvasTarget:
    attaches_report = True

    def __init__(self, folder: ResultsFolder, results: Sequence[Result], **address: Any) -> None:
        assignment = CanvasAssignment(**address)
        self._assignment, self._folder = assignment, folder
        api = assignment.api
        self.title = f"Canvas assignment “{getattr(api, 'name', assignment.id)}”"
        self.address = assignment.address
        if (origin := folder.contents().pulled_from) not in (None, self.address):
            raise GraderError(
                f"{folder.root} has grades for {origin}, not for {self.title}. Give that as --url."
            )
        self.points: float | None = getattr(api, "points_possible", None) or None
        _refuse_unready(api, self.title)
        if getattr(api, "anonymize_students", False):
            self.title += _ANONYMOUS
        self._grades_groups = bool(getattr(api, "group_category_id", None)) and not getattr(
            api, "grade_group_students_individually", False
        )
        with parsing_response():
            myself = assignment.requester.request("GET", "users/self")
            self._own_id = msgspec.json.decode(myself.content, type=WithId).id
        self._groups = assignment.groups() if self._grades_groups else {}
        self._deducts = assignment.deducts_for_lateness()
        self._listed = assignment.submissions("submission_comments")
        self._last_read: dict[str, LmsGrade] = {}

    def people(self, results: Sequence[Result]) -> list[tuple[str, Identity]]:
        return [(str(one.user_id), one.identity) for one in self._listed]

    def lms_grades(self) -> dict[str, LmsGrade]:
        return {str(one.user_id): self._lms_grade(one) for one in self._listed}

    def lms_grade(self, user: str) -> LmsGrade:
        self._last_read[user] = self._lms_grade(self._assignment.submission(user))
        return self._last_read[user]

    def _lms_grade(self, found: Submission) -> LmsGrade:
        # Students can comment too, so only a receipt from us or from whoever graded counts.
        staff = {self._own_id, found.grader_id} - {None}
        comments = sorted(found.submission_comments, key=lambda comment: comment.id)
        ours = "\n".join(one.comment or "" for one in comments if one.author_id in staff)
        due = found.cached_due_date
        if self._groups is None:
            group = found.group.id if found.group else None
        else:
            group = self._groups.get(found.user_id)
        is_deducted = found.late and (self._deducts or bool(found.points_deducted))
        return LmsGrade(
            score=found.score if found.entered_score is None else found.entered_score,
            receipt=Receipt.last_in(ours),
            excused=bool(found.excused),
            submitted_at=found.submitted_at,
            awaited=not found.submitted_at and due is not None and due > datetime.now(UTC),
            group=str(group) if group else None,
            attempt_names=(attempt_name(file.id for file in found.uploads),),
            seconds_late=int(found.seconds_late or 0) if is_deducted else 0,
            refusal=_GROUP_UNKNOWN if self._groups is None and not group else "",
        )

    def send(self, user: str, result: Result, score: float, comment: str) -> None:
        assignment = self._assignment
        ids = {"course_id": assignment.course_id, "assignment_id": assignment.id, "user_id": user}
        change: dict[str, str | int] = {"posted_grade": f"{score:.10g}"}
        seen = self._last_read[user]
        if (seconds := seconds_late_to_keep(result, seen)) < seen.seconds_late:
            change |= {"late_policy_status": "late", "seconds_late_override": seconds}
        with parsing_response():
            report = self._upload(user, result.student)
            # One call for the grade, the report and the receipt: none can arrive alone.
            ApiSubmission(assignment.requester, ids).edit(
                submission=change,
                comment={"text_comment": comment, "file_ids": [report]},
                prefer_points_over_scheme=True,
            )

    def _upload(self, user: str, student: str) -> int | None:
        """canvasapi's own uploader posts a second comment, and confirms without the token."""
        assignment, path = self._assignment, self._folder.report_path(student)
        try:
            content = path.read_bytes()
        except OSError as error:
            raise LmsError(f"{path}: {error.strerror}. Grade again to write it.") from error
        place = f"courses/{assignment.course_id}/assignments/{assignment.id}/submissions/{user}"
        answer = assignment.requester.request(
            "POST",
            f"{place}/comments/files",
            name=path.name,
            size=len(content),
            content_type="text/html",
        )
        ticket = msgspec.json.decode(answer.content, type=_UploadTicket)
        answer = assignment.session.post(
            ticket.upload_url,
            data=ticket.upload_params,
            files={"file": (path.name, content, "text/html")},
            allow_redirects=False,
        )
        if "Location" in answer.headers and (answer.is_redirect or not answer.content):
            answer = assignment.fetch(urljoin(ticket.upload_url, answer.headers["Location"]))
        stored = answer.content.removeprefix(b"while(1);")
        return msgspec.json.decode(stored, type=Attachment).id


def _refuse_unready(api: Any, title: str) -> None:
    if getattr(api, "grading_type", None) in ("pass_fail", "not_graded"):
        raise GraderError(f"{title} takes no points. Set it to display grades as points.")
    if not getattr(api, "published", True):
        raise GraderError(f"{title} is not published. Publish it, then push again.")
    if getattr(api, "moderated_grading", False) and not getattr(api, "grades_published", False):
        raise GraderError(
            f"{title} is moderated, so Canvas takes no grade until the moderator releases them. "
            "Turn off Moderated Grading, or release the grades first."
        )
