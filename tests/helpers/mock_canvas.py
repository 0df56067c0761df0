"""Canvas's submissions API and its file store, with the rules that their documentation gives."""

import email
import email.policy
import html
import math
import re
import threading

from mock_server import MockServer

TOKEN = "7~canvas-test-token"
TEACHER = 900
ASSIGNMENT = "/api/v1/courses/12/assignments/34"


class Storage(MockServer):
    """Another host, which must never see the token."""

    def __init__(self):
        super().__init__()
        self.files = {}
        self.confirm_at = None

    def answer(self, request):
        if "Authorization" in request.headers:
            return 400, b"only one kind of authorisation is allowed", {}
        if request.method == "GET":
            return 200, self.files[int(request.path.rpartition("/")[2])], {}
        heading = f"Content-Type: {request.headers['Content-Type']}\r\n\r\n".encode()
        message = email.message_from_bytes(heading + request.body, policy=email.policy.HTTP)
        fields = {
            part.get_param("name", header="content-disposition"): part.get_payload(decode=True)
            for part in message.iter_parts()
        }
        if list(fields) != ["key", "size", "file"] or int(fields["size"]) != len(fields["file"]):
            return 400, b"the parameters must be unchanged, and the file last", {}
        number = int(fields["key"])
        self.files[number] = fields["file"]
        if number % 2:
            return 201, {"id": number}, {}
        return 303, b"", {"Location": f"{self.confirm_at}/api/v1/files/{number}/create_success"}


class Canvas(MockServer):
    def __init__(self, storage):
        super().__init__()
        self.storage = storage
        storage.confirm_at = self.url
        self.assignment = {"id": 34, "course_id": 12, "name": "Lab", "points_possible": 4}
        self.submissions = {}
        self.before_single_read = lambda user: None
        self.groups = {}
        self.late_policy = None
        self._files = 0
        self._lock = threading.Lock()

    @property
    def env(self):
        return {"CANVAS_URL": f"{self.url}/courses/12/assignments/34", "CANVAS_TOKEN": TOKEN}

    def enrol(self, user, **fields):
        self.submissions[user] = {
            "assignment_id": 34,
            "user_id": user,
            "user": {"name": f"Student {user}", "login_id": f"s{user}"},
            "score": None,
            "submitted_at": None,
            "submission_comments": [],
            **fields,
        }

    def hand_in(self, user, when, files, **fields):
        attachments = []
        for name, content in files:
            self._files += 1
            self.storage.files[self._files] = content
            url = f"{self.url}/files/{self._files}"
            attachments.append(
                {"id": self._files, "display_name": name, "url": url, "size": len(content)}
            )
        attempt = {"submission_type": "online_upload" if files else "online_text_entry"}
        attempt |= {"submitted_at": when, "attachments": attachments, **fields}
        for member in self._team(user):
            submission = self.submissions[member]
            submission.update(attempt, group={"id": self.groups.get(user)})
            submission.setdefault("submission_history", []).append(attempt)
            submission["attempt"] = len(submission["submission_history"])

    def grade(self, user, score, grader=TEACHER):
        submission = self.submissions[user]
        if self.late_policy and submission.get("late"):
            submission["points_deducted"] = math.ceil(submission["seconds_late"] / 86_400)
        lowered = score and score - submission.get("points_deducted", 0)
        submission.update(entered_score=score, score=lowered, grader_id=grader)

    def _team(self, user):
        group = self.groups.get(user)
        return [member for member in self.groups if self.groups[member] == group] or [user]

    def comment(self, user, text, author, report=None, attempt=1):
        comments = self.submissions[user]["submission_comments"]
        comment = {"id": len(comments), "author_id": author, "comment": text, "file": report}
        comments.append(comment | {"attempt": attempt})

    def scores(self):
        return {user: one.get("entered_score") for user, one in self.submissions.items()}

    def comments(self, user):
        return self.submissions[user]["submission_comments"]

    def answer(self, request):
        with self._lock:
            return self._answer(request)

    def _answer(self, request):
        if not request.headers.get("User-Agent"):
            return 403, b"a User-Agent is required", {}
        if (given := request.headers.get("Authorization")) != f"Bearer {TOKEN}":
            return 401, {"errors": f"Invalid access token {given}"}, {"WWW-Authenticate": "Bearer"}
        if request.path.startswith("/files/"):
            return 302, b"", {"Location": self.storage.url + request.path}
        if found := re.fullmatch(r"/api/v1/files/(\d+)/create_success", request.path):
            return 200, {"id": int(found[1])}, {}
        if request.path == "/api/v1/users/self":
            return 200, {"id": TEACHER}, {}
        if request.path == "/api/v1/courses/12/late_policy" and self.late_policy:
            return 200, {"late_policy": self.late_policy}, {}
        if request.path == "/api/v1/courses/12/groups":
            teams = {group: self._team(user) for user, group in self.groups.items()}
            listed = [{"id": 99, "group_category_id": 6, "users": [{"id": 1}]}] + [
                {"id": group, "group_category_id": 5, "users": [{"id": user} for user in team]}
                for group, team in teams.items()
            ]
            return 200, *self.page(request, listed)
        if request.path == ASSIGNMENT:
            return 200, self.assignment, {}
        if request.path == f"{ASSIGNMENT}/submissions":
            return 200, *self.page(
                request, [self._shown(user, request) for user in self.submissions]
            )
        found = re.fullmatch(rf"{ASSIGNMENT}/submissions/(\d+)(/comments/files)?", request.path)
        if not found or (user := int(found[1])) not in self.submissions:
            return 404, {"errors": "The specified resource does not exist."}, {}
        if found[2]:
            self._files += 1
            parameters = {"key": self._files, "size": request.form["size"]}
            return 200, {"upload_url": self.storage.url, "upload_params": parameters}, {}
        if request.method == "PUT":
            self._update(user, request.form)
        else:
            self.before_single_read(user)
        return 200, self._shown(user, request), {}

    def _update(self, user, form):
        if form.get("submission[excuse]") == "true":
            assert "submission[posted_grade]" not in form
            self.submissions[user].update(excused=True, entered_score=None, score=None)
        for member in self._team(user) if "submission[posted_grade]" in form else ():
            submission = self.submissions[member]
            is_passed_over = member != user and submission.get("excused")
            if form.get("submission[late_policy_status]") == "late":
                seconds = int(form["submission[seconds_late_override]"])
                submission.update(late_policy_status="late", seconds_late=seconds, excused=False)
            if not is_passed_over:
                submission["excused"] = False
                self.grade(member, float(form["submission[posted_grade]"]))
        if text := form.get("comment[text_comment]"):
            file = form.get("comment[file_ids][]")
            report = file and self.storage.files[int(file)].decode()
            self.comment(user, text, TEACHER, report, int(form.get("comment[attempt]", 1)))

    def _shown(self, user, request):
        left_out = {"user", "group", "submission_comments", "submission_history"}
        left_out |= {"submission_html_comments"}
        left_out -= {*request.query.get("include[]", ())}
        stored = self.comments(user)
        shown = self.submissions[user] | {
            "submission_html_comments": stored,
            "submission_comments": [one | {"comment": as_text(one["comment"])} for one in stored],
        }
        if shown.get("excused"):
            shown |= {"late": False, "points_deducted": None}
        return {key: value for key, value in shown.items() if key not in left_out}


def as_text(comment):
    """Canvas parses a comment as HTML, so a tag that is never closed takes the rest with it."""
    return html.unescape(re.sub(r"<[a-zA-Z/!?][^>]*>?", "", comment))
