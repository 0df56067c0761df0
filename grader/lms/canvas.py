"""One Canvas assignment, through the REST API."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urljoin, urlsplit

import msgspec
import requests
from canvasapi.course import Course
from canvasapi.requester import Requester
from canvasapi.submission import Submission as ApiSubmission
from msgspec import Struct

from grader.errors import GraderError
from grader.lms.http import (
    LmsError,
    Session,
    origin,
    require_tls,
    secret_from_environment,
    understood,
)
from grader.lms.passback import Standing
from grader.lms.receipts import Receipt
from grader.results.folder import ResultsFolder
from grader.results.model import Identity, Result

_INCLUDE = ["user", "submission_comments", "group"]


class Attachment(Struct):
    id: int
    display_name: str = ""
    filename: str = ""
    url: str = ""
    size: int | None = None


class _User(Struct):
    name: str | None = None
    sis_user_id: str | None = None
    login_id: str | None = None
    email: str | None = None


class _Comment(Struct):
    id: int = 0
    author_id: int | None = None
    comment: str | None = None


class _Known(Struct):
    id: int | None = None


class _UploadTicket(Struct):
    upload_url: str
    upload_params: dict[str, Any] = {}


class Submission(Struct):
    user_id: int
    user: _User | None = None
    group: _Known | None = None
    attempt: int | None = None
    submitted_at: datetime | None = None
    cached_due_date: datetime | None = None
    score: float | None = None
    entered_score: float | None = None
    """Before Canvas's own late policy."""
    excused: bool | None = None
    grader_id: int | None = None
    attachments: list[Attachment] = []
    submission_comments: list[_Comment] = []


class CanvasAssignment:
    def __init__(self, url: str, course_id: int | None, assignment_id: int | None) -> None:
        self.site, self.course_id, self.id = _locate(url, course_id, assignment_id)
        self.address = f"{self.site}/courses/{self.course_id}/assignments/{self.id}"
        self._token = secret_from_environment("CANVAS_TOKEN", "a Canvas access token")
        if not re.fullmatch(r"[!-~]+", self._token):
            raise GraderError("CANVAS_TOKEN holds spaces or odd characters. Copy the token again.")
        self.session = Session()
        self.session.secrets.append(self._token)
        self.session.hooks["response"].append(self._require_own_pages)
        self.requester = Requester(self.site, self._token)
        self.requester._session = self.session  # canvasapi has no time-outs or retries of its own
        try:
            with understood():
                self.api = Course(self.requester, {"id": self.course_id}).get_assignment(self.id)
        except LmsError as error:
            if error.status in (401, 403, 404):
                raise GraderError(
                    f"Cannot open {self.address} ({error}). Check the ids, and that CANVAS_TOKEN "
                    "is a current token of a teacher in that course."
                ) from None
            raise

    def submissions(self) -> list[Submission]:
        with understood():
            return [_typed(one) for one in self.api.get_submissions(include=_INCLUDE)]

    def submission(self, user: str) -> Submission:
        with understood():
            return _typed(self.api.get_submission(int(user), include=_INCLUDE))

    def fetch(self, url: str, stream: bool = False) -> requests.Response:
        """Only Canvas itself gets the token; requests drops it on a redirect to another host."""
        require_tls(url)
        own = origin(url) == origin(self.site)
        headers = {"Authorization": f"Bearer {self._token}"} if own else {}
        return self.session.get(url, headers=headers, stream=stream)

    def _require_own_pages(self, response: requests.Response, **_: Any) -> None:
        following = response.links.get("next", {}).get("url")
        if following and not following.startswith(f"{self.site}/api/v1/"):
            raise LmsError(
                f"Canvas continues its list at {urlsplit(following).netloc}. "
                "If that is your Canvas, give it as --url."
            )


class CanvasTarget:
    attaches_report = True

    def __init__(self, assignment: CanvasAssignment, folder: ResultsFolder) -> None:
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
        with understood():
            myself = assignment.requester.request("GET", "users/self")
            self._own_id = msgspec.json.decode(myself.content, type=_Known).id
        self._listed = assignment.submissions()

    def people(self, results: Sequence[Result]) -> list[tuple[str, Identity]]:
        return [(str(one.user_id), _identity(one)) for one in self._listed]

    def standings(self) -> dict[str, Standing]:
        return {str(one.user_id): self._standing(one) for one in self._listed}

    def standing(self, user: str) -> Standing:
        return self._standing(self._assignment.submission(user))

    def _standing(self, found: Submission) -> Standing:
        # Students can comment too, so only a receipt from us or from whoever graded counts.
        staff = {self._own_id, found.grader_id} - {None}
        comments = sorted(found.submission_comments, key=lambda comment: comment.id)
        ours = "\n".join(one.comment or "" for one in comments if one.author_id in staff)
        due = found.cached_due_date
        group = found.group.id if found.group and self._grades_groups else None
        return Standing(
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
        with understood():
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
    user = found.user or _User()
    ids = {"canvas": str(found.user_id), "sis": user.sis_user_id, "username": user.login_id}
    return Identity(user.name, user.email, {kind: id for kind, id in ids.items() if id})


def _typed(found: ApiSubmission) -> Submission:
    fields = {**vars(found), "attachments": [vars(file) for file in found.attachments]}
    return msgspec.convert(fields, Submission, strict=False)


def _locate(url: str, course_id: int | None, assignment_id: int | None) -> tuple[str, int, int]:
    """The site and the ids, from the options or from an address as the browser shows it."""
    url = url.strip() if "://" in url else f"https://{url.strip()}"
    require_tls(url)
    parts = urlsplit(url)
    named = dict(re.findall(r"(course|assignment)(?:s/|_id=)(\d+)", url))
    course_id = course_id or int(named.get("course", 0))
    assignment_id = assignment_id or int(named.get("assignment", 0))
    if not course_id or not assignment_id:
        raise GraderError(
            "Which assignment? Give --url its address, like "
            "https://canvas.example.edu/courses/12/assignments/34."
        )
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}", course_id, assignment_id
