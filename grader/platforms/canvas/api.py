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

_INCLUDE = ["user", "submission_comments", "group"]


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


class Submission(Struct):
    user_id: int
    user: User | None = None
    group: WithId | None = None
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
            with parsing_response():
                self.api = Course(self.requester, {"id": self.course_id}).get_assignment(self.id)
        except LmsError as error:
            if error.status in (401, 403, 404):
                raise GraderError(
                    f"Cannot open {self.address} ({error}). Check the ids, and that CANVAS_TOKEN "
                    "is a current token of a teacher in that course."
                ) from None
            raise

    def submissions(self) -> list[Submission]:
        with parsing_response():
            return [_typed(one) for one in self.api.get_submissions(include=_INCLUDE)]

    def submission(self, user: str) -> Submission:
        with parsing_response():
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
