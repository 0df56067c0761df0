"""One Canvas assignment, through the REST API."""

import re
from datetime import datetime
from typing import Any
from urllib.parse import urlsplit

import msgspec
import requests
from canvasapi.course import Course
from canvasapi.requester import Requester
from canvasapi.submission import Submission as ApiSubmission
from msgspec import Struct

from grader.errors import GraderError
from grader.platforms.common.http import (
    LmsError,
    Session,
    origin,
    parsing_response,
    require_tls,
    secret_from_environment,
)
from grader.results.model import Identity
from grader.text import one_line

_DENIED = (401, 403, 404)
_INCLUDE = ("user", "group")


class Attachment(Struct):
    id: int
    display_name: str = ""
    filename: str = ""
    url: str = ""
    size: int | None = None


class User(Struct):
    name: str | None = None
    sis_user_id: str | None = None
    login_id: str | None = None
    email: str | None = None


class _Comment(Struct):
    id: int = 0
    author_id: int | None = None
    comment: str | None = None


class WithId(Struct):
    id: int | None = None


class _Group(Struct):
    id: int
    group_category_id: int | None = None
    users: list[WithId] = []


class Attempt(Struct):
    submitted_at: datetime | None = None
    submission_type: str | None = None
    attachments: list[Attachment] = []
    url: str | None = None
    body: str | None = None

    @property
    def uploads(self) -> list[Attachment]:
        """Canvas attaches a screenshot to a link entry."""
        return self.attachments if self.submission_type in (None, "online_upload") else []


class Submission(Attempt, kw_only=True):
    user_id: int
    user: User | None = None
    group: WithId | None = None
    """The group when it was handed in or graded. A member who joined later has none."""
    cached_due_date: datetime | None = None
    """This student's own."""
    late: bool = False
    seconds_late: float | None = None
    late_policy_status: str | None = None
    """Set by hand, or by us, in place of what the times say."""
    points_deducted: float | None = None
    score: float | None = None
    entered_score: float | None = None
    """Before Canvas's own late policy."""
    excused: bool | None = None
    grader_id: int | None = None
    submission_comments: list[_Comment] = []
    submission_history: list[Attempt] = []

    @property
    def identity(self) -> Identity:
        user = self.user or User()
        ids = {"canvas": str(self.user_id), "sis": user.sis_user_id, "username": user.login_id}
        known = {kind: one_line(id) for kind, id in ids.items() if id}
        return Identity(user.name and one_line(user.name), user.email, known)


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
        self._course = Course(self.requester, {"id": self.course_id})
        try:
            with parsing_response():
                self.api = self._course.get_assignment(self.id)
        except LmsError as error:
            if error.status in _DENIED:
                raise GraderError(
                    f"Cannot open {self.address} ({error}). Check the ids, and that CANVAS_TOKEN "
                    "is a current token of a teacher in that course."
                ) from None
            raise

    def submissions(self, include: str) -> list[Submission]:
        with parsing_response():
            found = self.api.get_submissions(include=[*_INCLUDE, include])
            return [_typed(one) for one in found]

    def submission(self, user: str) -> Submission:
        with parsing_response():
            include = [*_INCLUDE, "submission_comments"]
            return _typed(self.api.get_submission(int(user), include=include))

    def groups(self) -> dict[int, int] | None:
        """Each user's group as it is now, or None if the token may not list the groups."""
        if not (category := getattr(self.api, "group_category_id", None)):
            return {}
        try:
            with parsing_response():
                listed = [vars(each) for each in self._course.get_groups(include=["users"])]
                groups = msgspec.convert(listed, list[_Group], strict=False)
        except LmsError as error:
            if error.status in _DENIED:
                return None
            raise
        ours = [group for group in groups if group.group_category_id == category]
        return {user.id: group.id for group in ours for user in group.users if user.id}

    def deducts_for_lateness(self) -> bool:
        try:
            with parsing_response():
                answer = self.requester.request("GET", f"courses/{self.course_id}/late_policy")
                return bool(answer.json()["late_policy"].get("late_submission_deduction_enabled"))
        except LmsError as error:
            if error.status in _DENIED:  # 404 means that the course has no such policy.
                return error.status != 404
            raise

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
