"""The HTTP API, which the pages and `grader submit --to` use too."""

import io
from functools import partial
from typing import IO, Any

import msgspec
from flask import Blueprint, abort, request, url_for
from werkzeug.wrappers import Response

from grader.apps.server.attempts import Kind
from grader.apps.server.intake import MOST_FILES, Uploads
from grader.apps.server.showing import result_of
from grader.apps.server.standing import Standing
from grader.apps.server.web import (
    ARRIVED,
    assignment_named,
    attempt_named,
    progress_of,
    site,
    standing_on,
    term,
    visitor,
)
from grader.classroom.saving import result_json
from grader.classroom.submissions.limits import FOLDER_DEPTH
from grader.text import one_line, plain, safe_id

pages = Blueprint("api", __name__, url_prefix="/api")

PASTED = "code:"
"""Starts the name of a form field whose text is a file."""
_LONGEST_WAIT, _LONGEST_PATH = 25, 1000


@pages.get("/assignments")
def assignments() -> Response:
    listed = [
        {
            "name": one.assignment.name,
            "title": one.assignment.title,
            "exercises": one.assignment.exercises,
            "submissions": url_for(".submit", name=safe_id(one.assignment.name)),
            "due": one.due,
            "closes": one.closes,
            "is_open": visitor().is_staff or (one.has_opened and not one.is_closed),
            "attempts_left": one.attempts_left,
            "attempts": [attempt.key for attempt in one.attempts],
        }
        for one in map(standing_on, term().assignments.values())
    ]
    return _json({"student": visitor().id, "name": visitor().name, "assignments": listed})


@pages.post("/assignments/<path:name>/submissions")
def submit(name: str) -> Response:
    assignment, person = assignment_named(name), visitor()
    site().intake.admit(person.id)
    arrived = float(request.headers[ARRIVED])
    stand = partial(Standing, site().store, term(), assignment, person, now=arrived)
    accepted = request.form.getlist("accepted") if "ask" in request.form else None
    attempt, is_new = site().intake.take(stand, _uploads(), accepted)
    if attempt.kind is Kind.COUNTS and site().store.queue.has(attempt):
        site().writers[assignment.name].expect(attempt.arrived)
    site().dispatcher.expect(None)
    page, status = (url_for(view, key=attempt.key) for view in ("student.attempt", ".submission"))
    return _json({"id": attempt.key, "is_new": is_new, "page": page, "status_url": status}, 202)


@pages.get("/submissions/<key>")
def submission(key: str) -> Response:
    standing, attempt = attempt_named(key)
    if (seconds := min(request.args.get("wait", 0.0, float), _LONGEST_WAIT)) > 0:
        site().long_poll(partial(site().dispatcher.wait_for, attempt, seconds))
    reply = progress_of(attempt) | {"id": key, "result": None}
    if reply["status"] == "done":
        standing, attempt = attempt_named(key)
        result = result_of(standing, attempt, as_staff=visitor().is_staff)
        reply["result"] = msgspec.Raw(result_json(result))
    about = {"number": standing.number(attempt), "attempts_left": standing.attempts_left}
    return _json(reply | about | {"arrived": term().local(attempt.arrived)})


def _uploads() -> Uploads:
    sent = [(one.filename, one.stream) for one in request.files.getlist("file") if one.filename]
    for field, text in request.form.items():
        if field.startswith(PASTED) and text.strip():
            # Browsers send a text area's lines with CRLF.
            typed = text.replace("\r\n", "\n").encode("utf-8", "replace")
            sent.append((field.removeprefix(PASTED), io.BytesIO(typed)))
    if not sent:
        abort(400, "No file came with this. Send each as a multipart field `file`, with its name.")
    if len(sent) > MOST_FILES:
        abort(413)
    uploads: dict[str, IO[bytes]] = {}
    for name, content in sent:
        if uploads.setdefault(path := _path(name), content) is not content:
            abort(400, f"{path} is there twice, so nothing was handed in. Leave one out.")
    return uploads


def _path(name: str) -> str:
    """The name only labels the content. No file is ever written under it."""
    parts = [part for part in name.replace("\\", "/").split("/") if part not in ("", ".", "..")]
    if not parts or len(parts) > FOLDER_DEPTH or len(name) > _LONGEST_PATH:
        abort(400, f"“{one_line(name, 80)}” cannot be a file's name, so nothing was handed in.")
    return plain("/".join(parts))


def _json(content: dict[str, Any], status: int = 200) -> Response:
    return Response(msgspec.json.encode(content), status, mimetype="application/json")
