"""`grader push canvas`."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urljoin

import msgspec
from canvasapi.submission import Submission as ApiSubmission
from msgspec import Struct

from grader.errors import GraderError
from grader.platforms.canvas.api import Attachment, CanvasAssignment, Submission, User, WithId
from grader.platforms.common.http import (
    LmsError,
    parsing_response,
)
from grader.platforms.common.passback import LmsGrade
from grader.platforms.common.receipts import Receipt
from grader.results.folder import ResultsFolder
from grader.results.model import Identity, Result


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
        if getattr(api, "grading_type", None) in ("pass_fail", "not_graded"):
            raise GraderError(f"{self.title} takes no points. Set it to display grades as points.")
        if not getattr(api, "published", True):
            raise GraderError(f"{self.title} is not published. Publish it, then push again.")
        self._grades_groups = bool(getattr(api, "group_category_id", None)) and not getattr(
            api, "grade_group_students_individually", False
        )
        with parsing_response():
            myself = assignment.requester.request("GET", "users/self")
            self._own_id = msgspec.json.decode(myself.content, type=WithId).id
        self._listed = assignment.submissions()

    def people(self, results: Sequence[Result]) -> list[tuple[str, Identity]]:
        return [(str(one.user_id), _identity(one)) for one in self._listed]

    def lms_grades(self) -> dict[str, LmsGrade]:
        return {str(one.user_id): self._lms_grade(one) for one in self._listed}

    def lms_grade(self, user: str) -> LmsGrade:
        return self._lms_grade(self._assignment.submission(user))

    def _lms_grade(self, found: Submission) -> LmsGrade:
        # Students can comment too, so only a receipt from us or from whoever graded counts.
        staff = {self._own_id, found.grader_id} - {None}
        comments = sorted(found.submission_comments, key=lambda comment: comment.id)
        ours = "\n".join(one.comment or "" for one in comments if one.author_id in staff)
        due = found.cached_due_date
        group = found.group.id if found.group and self._grades_groups else None
        return LmsGrade(
            score=found.score if found.entered_score is None else found.entered_score,
            receipt=Receipt.last_in(ours),
            excused=bool(found.excused),
            submitted_at=found.submitted_at,
            awaited=not found.submitted_at and due is not None and due > datetime.now(UTC),
            group=str(group) if group else None,
        )

    def send(self, user: str, result: Result, score: float, comment: str) -> None:
        assignment = self._assignment
        ids = {"course_id": assignment.course_id, "assignment_id": assignment.id, "user_id": user}
        with parsing_response():
            report = self._upload(user, result.student)
            # One call for the grade, the report and the receipt: none can arrive alone.
            ApiSubmission(assignment.requester, ids).edit(
                submission={"posted_grade": f"{score:.10g}"},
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


def _identity(found: Submission) -> Identity:
    user = found.user or User()
    ids = {"canvas": str(found.user_id), "sis": user.sis_user_id, "username": user.login_id}
    return Identity(user.name, user.email, {kind: id for kind, id in ids.items() if id})
