"""One Canvas assignment, through the REST API."""

import re
from datetime import datetime
from typing import Any, TypeVar
from urllib.parse import urlencode, urlsplit

import msgspec
import requests
from msgspec import Struct

from grader.errors import GraderError
from grader.platforms.common.http import (
    LmsError,
    Session,
    origin,
    parsing_response,
    require_tls,
    secret_from_environment,
    split_address,
)
from grader.results.model import Identity
from grader.text import one_line

Answer = TypeVar("Answer")
_DENIED = (401, 403, 404)
_INCLUDE = ("user", "group")
COMMENTS = ("submission_comments", "submission_html_comments")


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


class CanvasAttempt(Struct):
    submitted_at: datetime | None = None
    submission_type: str | None = None
    attachments: list[Attachment] = []
    url: str | None = None
    body: str | None = None

    @property
    def uploads(self) -> list[Attachment]:
        """The uploaded files, without the screenshot that Canvas attaches to a link entry."""
        return self.attachments if self.submission_type in (None, "online_upload") else []


class CanvasSubmission(CanvasAttempt, kw_only=True):
    user_id: int
    attempt: int | None = None
    user: User | None = None
    group: WithId | None = None
    """The group when it was handed in or graded. A member who joined later has none."""
    cached_due_date: datetime | None = None
    """This student's own deadline."""
    late: bool = False
    seconds_late: float | None = None
    late_policy_status: str | None = None
    """A status, set by a teacher or by us, that overrides the lateness shown by the times."""
    points_deducted: float | None = None
    score: float | None = None
    entered_score: float | None = None
    """The score before Canvas's own late policy is applied."""
    excused: bool | None = None
    grader_id: int | None = None
    submission_comments: list[_Comment] = []
    submission_html_comments: list[_Comment] = []
    """The comments as stored. Older Canvas lacks this, and leaves the plain ones unaltered."""
    submission_history: list[CanvasAttempt] = []

    @property
    def identity(self) -> Identity:
        user = self.user or User()
        ids = {"canvas": str(self.user_id), "sis": user.sis_user_id, "username": user.login_id}
        known = {kind: one_line(id) for kind, id in ids.items() if id}
        return Identity(user.name and one_line(user.name), user.email, known)


class AssignmentSettings(Struct):
    name: str = ""
    points_possible: float | None = None
    grading_type: str | None = None
    published: bool = True
    group_category_id: int | None = None
    grade_group_students_individually: bool | None = None
    moderated_grading: bool | None = None
    grades_published: bool | None = None
    anonymize_students: bool | None = None


class _LatePolicy(Struct):
    late_submission_deduction_enabled: bool | None = None


class CanvasAssignment:
    def __init__(self, url: str, course_id: int | None, assignment_id: int | None) -> None:
        self._site, course_id, assignment_id = _locate(url, course_id, assignment_id)
        self._course = f"courses/{course_id}"
        self.path = f"{self._course}/assignments/{assignment_id}"
        self.address = f"{self._site}/{self.path}"
        token = secret_from_environment("CANVAS_TOKEN", "a Canvas access token")
        if not re.fullmatch(r"[!-~]+", token):
            raise GraderError("CANVAS_TOKEN holds spaces or odd characters. Copy the token again.")
        self._authorization = {"Authorization": f"Bearer {token}"}
        self.session = Session()
        self.session.secrets.append(token)
        try:
            self.settings = self.call("GET", self.path, AssignmentSettings)
        except LmsError as error:
            if error.status in _DENIED:
                raise GraderError(
                    f"Cannot open {self.address} ({error}). Check the ids, and that CANVAS_TOKEN "
                    "is a current token of a teacher in that course."
                ) from None
            raise

    def call(self, method: str, path: str, kind: type[Answer], **options: Any) -> Answer:
        url = f"{self._site}/api/v1/{path}"
        with parsing_response():
            answer = self.session.request(method, url, headers=self._authorization, **options)
            return decoded(answer, kind)

    def fetch(self, url: str, stream: bool = False) -> requests.Response:
        """GET a URL. Only Canvas gets the token, even after a redirect to another host."""
        require_tls(url)
        headers = self._authorization if origin(url) == origin(self._site) else {}
        return self.session.get(url, headers=headers, stream=stream)

    def submissions(self, *include: str) -> list[CanvasSubmission]:
        return self._list(f"{self.path}/submissions", list[CanvasSubmission], [*_INCLUDE, *include])

    def submission(self, user: str) -> CanvasSubmission:
        query = {"include[]": [*_INCLUDE, *COMMENTS]}
        return self.call("GET", f"{self.path}/submissions/{user}", CanvasSubmission, params=query)

    def groups(self) -> dict[int, int] | None:
        """Each user's group as it is now, or None if the token may not list the groups."""
        if not (category := self.settings.group_category_id):
            return {}
        try:
            groups = self._list(f"{self._course}/groups", list[_Group], ["users"])
        except LmsError as error:
            if error.status in _DENIED:
                return None
            raise
        ours = [group for group in groups if group.group_category_id == category]
        return {user.id: group.id for group in ours for user in group.users if user.id}

    def deducts_for_lateness(self) -> bool:
        try:
            found = self.call("GET", f"{self._course}/late_policy", dict[str, _LatePolicy])
        except LmsError as error:
            if error.status in _DENIED:  # 404 means that the course has no such policy.
                return error.status != 404
            raise
        return any(policy.late_submission_deduction_enabled for policy in found.values())

    def _list(self, path: str, page: type[list[Answer]], include: list[str]) -> list[Answer]:
        api, items = f"{self._site}/api/v1/", []
        query = urlencode({"include[]": include, "per_page": 100}, doseq=True)
        url: str | None = f"{api}{path}?{query}"
        while url:
            if not url.startswith(api):
                raise LmsError(
                    f"Canvas continues its list at {urlsplit(url).netloc}. "
                    "If that is your Canvas, give it as --url."
                )
            with parsing_response():
                answer = self.fetch(url)
                items += decoded(answer, page)
            url = answer.links.get("next", {}).get("url")
        return items


def decoded(answer: requests.Response, kind: type[Answer]) -> Answer:
    # Canvas may put this before JSON, so that no web page can run it as a script.
    content = answer.content.removeprefix(b"while(1);")
    return msgspec.json.decode(content, type=kind, strict=False)


def _locate(url: str, course_id: int | None, assignment_id: int | None) -> tuple[str, int, int]:
    """The site and the ids, from the options or from an address as the browser shows it."""
    site, _ = split_address(url)
    named = dict(re.findall(r"(course|assignment)(?:s/|_id=)(\d+)", url))
    course_id = course_id or int(named.get("course", 0))
    assignment_id = assignment_id or int(named.get("assignment", 0))
    if not course_id or not assignment_id:
        raise GraderError(
            "Which assignment? Give --url its address, like "
            "https://canvas.example.edu/courses/12/assignments/34."
        )
    return site, course_id, assignment_id
