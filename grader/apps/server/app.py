"""The web application: its routes, and its error pages."""

import logging
from typing import Any

from flask import Flask, abort, g, jsonify, request
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge
from werkzeug.wrappers import Response

from grader.apps.review.guards import restrict
from grader.apps.review.navigation import PREFIX
from grader.apps.review.server import add_marking_pages, explain
from grader.apps.server import (
    access,
    api,
    instructor_views,
    launch_views,
    lesson_views,
    lms_views,
    request_views,
    staff_views,
    student_views,
)
from grader.apps.server.intake import MOST_BYTES, MOST_FILES, NeedsConsent
from grader.apps.server.site import Site
from grader.apps.server.web import assignment_named, page, site, term, visitor
from grader.classroom.submissions.limits import MB, PYTHON_BYTES
from grader.errors import GraderError
from grader.results.templating import render
from grader.text import one_line, safe_id

MOST_REQUEST_BYTES = MOST_BYTES + 4 * MB
TOO_LARGE = (
    f"An attempt can have {MOST_FILES:,} files and {MOST_BYTES // MB} MB, and a pasted file "
    f"{PYTHON_BYTES // MB} MB, so this was not taken. Leave out data sets and other large files."
)
NO_ROOM = (
    "The server could not read or write its disk ({}), so this was not done. Nothing was handed "
    "in, and no attempt is used up. Try again, and tell the staff if it goes on."
)
_log = logging.getLogger(__name__)


def create_app(running: Site) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config.update(
        SITE=running,
        MAX_CONTENT_LENGTH=MOST_REQUEST_BYTES,
        MAX_FORM_MEMORY_SIZE=PYTHON_BYTES,
        MAX_FORM_PARTS=2 * MOST_FILES,
    )
    app.before_request(access.admit)
    app.before_request(_prepare_staff_pages)
    app.after_request(restrict)
    app.add_url_rule("/health", view_func=health)
    app.add_url_rule("/<any(server.css, server.js):name>", view_func=style)
    for_students = access, api, launch_views, student_views, lesson_views, request_views
    for views in (*for_students, staff_views, instructor_views, lms_views):
        app.register_blueprint(views.pages)
    add_marking_pages(app, PREFIX)
    for kind in (GraderError, OSError, HTTPException):
        app.register_error_handler(kind, _explain)
    return app


def health() -> tuple[Response, int]:
    """For a monitor. It names no cause, since anyone may ask."""
    running = site()
    problems = running.watcher.problem or running.dispatcher.problems
    is_well = running.dispatcher.is_alive and not problems and running.store.data.has_room()
    return jsonify(status="ok" if is_well else "needs attention"), 200 if is_well else 503


def style(name: str) -> Response:
    kind = "text/css" if name.endswith(".css") else "text/javascript"
    headers = {"Cache-Control": "private, max-age=600"}
    return Response(render(f"server/{name}", None), headers=headers, mimetype=kind)


def _prepare_staff_pages() -> None:
    """Give the pages that `grader review` has too what they need to know of the server."""
    if "person" not in g or not visitor().is_staff:
        return
    assignments, people = term().assignments.values(), term().people.values()
    g.assignments = {safe_id(one.name): one.title for one in assignments}
    g.count_requests = request_views.count_waiting
    if g.results_of:
        # An extension or an excusal may come before anyone has handed in.
        create = request.blueprint in ("settle", "extensions")
        review = site().marking(assignment_named(g.results_of).name, create=create)
        if review is None:
            abort(404, "No attempt at this assignment has been graded yet.")
        g.review, g.marker, g.visitor = review, visitor().id, visitor().id
        g.requests_about = request_views.about
        g.names = {one.id: one.name for one in people if one.is_staff}
        g.staff_ids = {one.recipient.id: one.id for one in people if one.is_staff}


def _explain(error: Exception) -> Response:
    if "review" in g:
        return explain(error)
    reply: dict[str, Any] = {"warnings": error.warnings} if isinstance(error, NeedsConsent) else {}
    if isinstance(error, HTTPException):
        status, message = error.code or 400, error.description or error.name
        message = TOO_LARGE if isinstance(error, RequestEntityTooLarge) else message
    else:
        _log.error("%s: %s", one_line(request.path), one_line(str(error), 1000))
        status, message = 500, "The course has a fault. Please tell the staff."
        if isinstance(error, OSError):
            status, message = 507, NO_ROOM.format(error.strerror)
        elif "person" in g and visitor().is_staff:
            # It may quote what students must not see.
            message = str(error)
    if (
        request.path.startswith("/api/")
        or request.is_json
        or request.accept_mimetypes.best == "application/json"
    ):
        response: Response = jsonify(reply | {"error": one_line(message, None)})
        response.status_code = status
    else:
        response = page("problem.html", status, message=message, is_signed_out=status == 401)
    headers = error.get_headers() if isinstance(error, HTTPException) else []
    response.headers.extend([pair for pair in headers if pair[0] != "Content-Type"])
    return response
