"""The review server: who may use it, and what a page may do."""

import secrets
from pathlib import Path
from urllib.parse import quote

from flask import Flask, abort, g, jsonify, make_response, redirect, request, url_for
from werkzeug.exceptions import HTTPException
from werkzeug.wrappers import Response

from grader.apps.review import (
    extension_views,
    file_views,
    mark_views,
    saving,
    settle_views,
    team_views,
    unconfirmed_views,
)
from grader.apps.review.guards import (
    address_without_token,
    is_from_another_site,
    own_address,
    restrict,
)
from grader.apps.review.navigation import PREFIX, follow_assignment_in_addresses
from grader.apps.review.session import Session
from grader.apps.review.web import marker_cookie, page, session
from grader.errors import GraderError
from grader.results.templating import environment
from grader.text import one_line

_YEAR = 365 * 24 * 3600
_NEEDS_TOKEN = "Open the address that `grader review` printed, with its token."


def create_app(
    reviews: dict[str, Session], marker: str, token: str, one_time_tokens: set[str]
) -> Flask:
    """`reviews` has each results folder by its name in addresses, which one alone does not need."""
    first, is_single = next(iter(reviews)), len(reviews) == 1
    app = Flask(__name__, static_folder=None)
    app.config.update(
        MAX_CONTENT_LENGTH=4 << 20,
        # Blocks DNS rebinding, in which another site's name is made to point at this machine.
        TRUSTED_HOSTS=["localhost", "127.0.0.1", "[::1]"],
    )
    # Browsers share cookies between ports, and several servers may be running.
    cookie = f"numgrade_{secrets.token_hex(4)}"

    @app.before_request
    def admit() -> Response | None:
        asked = g.results_of
        g.results_of = None if is_single else asked if asked in reviews else first
        g.review, g.marker = reviews[g.results_of or first], marker
        g.assignments = {} if is_single else {name: name for name in reviews}
        if request.routing_exception and request.routing_exception.code == 400:
            return _text("Open this server as localhost or 127.0.0.1.", 400)
        offered = request.args.get("token", "")
        held, _, g.visitor = request.cookies.get(cookie, "").partition(".")
        if request.method == "GET" and (_same(offered, token) or offered in one_time_tokens):
            one_time_tokens.discard(offered)
            response = redirect(address_without_token())
            # A browser that opens the address again is still the same visitor.
            visit = f"{token}.{g.visitor if _same(held, token) else secrets.token_hex(8)}"
            response.set_cookie(cookie, visit, httponly=True, samesite="Lax")
            return response
        if not _same(held, token):
            return _text(_NEEDS_TOKEN, 403)
        if is_from_another_site():
            return _text("Another site cannot use this server.", 403)
        if asked and asked not in reviews:
            abort(404, "These results are not among those that `grader review` was given.")
        return None

    app.after_request(restrict)
    app.add_url_rule("/", "home", lambda: redirect(url_for("mark.overview")))
    add_marking_pages(app, "" if is_single else PREFIX)
    for kind in (GraderError, OSError, HTTPException):
        app.register_error_handler(kind, explain)
    return app


def add_marking_pages(app: Flask, prefix: str) -> None:
    """Before each of these pages, the app must set `g.review`, `g.marker` and `g.visitor`."""
    follow_assignment_in_addresses(app)
    assets = "<any(review.css, staff.css, review.js, page.js, unsaved.js, settle.js):name>"
    app.add_url_rule(f"{prefix}/{assets}", view_func=asset)
    app.add_url_rule(f"{prefix}/preferences", view_func=preferences, methods=["POST"])
    marking = mark_views, saving, team_views, unconfirmed_views
    for views in (*marking, settle_views, extension_views, file_views):
        app.register_blueprint(views.pages, url_prefix=prefix + (views.pages.url_prefix or ""))


def asset(name: str) -> Response:
    text = environment(session().course.root).get_template(f"review/{name}").render()
    response = Response(text, mimetype="text/css" if name.endswith(".css") else "text/javascript")
    response.headers["Cache-Control"] = "private, max-age=600"
    return response


def preferences() -> Response:
    response = redirect(own_address(request.form.get("back", "/")), 303)
    if "marker" in request.form:
        name = quote(request.form["marker"].strip()[:40])
        response.set_cookie(marker_cookie(), name, max_age=_YEAR, samesite="Lax")
    if "names" in request.form:
        response.set_cookie("numgrade_names", request.form["names"][:10], samesite="Lax")
    return response


def _same(offered: str, token: str) -> bool:
    return secrets.compare_digest(offered.encode("utf-8", "replace"), token.encode())


def _text(message: str, status: int) -> Response:
    return Response(message + "\n", status, mimetype="text/plain")


def explain(error: Exception) -> Response:
    status, message = 400, str(error)
    if isinstance(error, HTTPException):
        status, message = error.code or 400, error.description or error.name
    elif isinstance(error, OSError):
        place = f"{Path(error.filename)}: " if error.filename else ""
        status = 500
        message = f"{place}{error.strerror}. If a spreadsheet has the file open, close it."
    if request.is_json:
        return make_response(jsonify(error=one_line(message, None)), status)
    return make_response(page("problem.html", message=message), status)
