"""Who is asking, and whether they may. A page that is not listed here is for instructors."""

from urllib.parse import urlsplit

from flask import Blueprint, abort, g, redirect, request, url_for
from werkzeug.wrappers import Response

from grader.apps.review.guards import address_without_token, is_from_another_site, own_address
from grader.apps.server.term import Person
from grader.apps.server.tokens import SESSION_SECONDS
from grader.apps.server.web import page, site, term

pages = Blueprint("access", __name__)

# Each has names of blueprints and of single endpoints.
_FOR_ANYONE = {"access", "health", "style", "lti"}
_FOR_STUDENTS = {"api", "student", "lessons", "requests.ask"}
_FOR_MARKERS = {"staff", "requests", "mark", "save", "files", "asset", "preferences"}
_FOR_MARKERS |= {"settle.overview", "settle.by_alias", "unconfirmed.overview", "lms.grades"}
# An LMS has the browser post to these. They trust no cookie.
_FOR_OTHER_SITES = {"lti.login", "lti.launch"}

_NO_LINK = "Open your personal link to sign in. If you have none, ask the course's staff."
_NO_LAUNCH = "To sign in, open an activity of this course in your LMS, or your personal link."
_DEAD_LINK = "This link does not work, or no longer does. Ask the course's staff for a new one."


def admit() -> Response | None:
    names = {request.endpoint, request.blueprint}
    if is_from_another_site(urlsplit(site().url or "").netloc) and not names & _FOR_OTHER_SITES:
        abort(403, "Another site cannot use this server.")
    if request.method == "GET" and "token" in request.args:
        return _follow_link(request.args["token"])
    if names & _FOR_ANYONE:
        return None
    if (person := signed_in()) is None:
        how = _NO_LAUNCH if site().store.lms.tie() else _NO_LINK
        abort(401, _DEAD_LINK if request.authorization else how)
    g.person = person
    if request.args.get("as", person.id) != person.id:
        abort(409, f"This browser is now signed in as {person.name}. Reload the page.")
    if request.routing_exception or names & _FOR_STUDENTS or person.is_instructor:
        return None
    if not (person.is_staff and names & _FOR_MARKERS):
        abort(403, f"This is for {'instructors' if person.is_staff else 'the staff'}.")
    return None


@pages.post("/sign-in")
def sign_in() -> Response:
    return _open_session(request.form.get("token", ""), own_address(request.form.get("to", "")))


@pages.post("/sign-out")
def sign_out() -> Response:
    site().store.tokens.close_session(request.cookies.get(site().cookie, ""))
    response = redirect(url_for("student.home"), 303)
    response.delete_cookie(site().cookie, request.script_root or "/")
    return response


@pages.get("/sign-in")
def dead_link() -> Response:
    abort(401, _DEAD_LINK)


def signed_in() -> Person | None:
    if (sent := request.authorization) and sent.type == "bearer":
        return _owner(sent.token or "")
    return _owner(request.cookies.get(site().cookie, ""), is_session=True)


def _owner(token: str, *, is_session: bool = False) -> Person | None:
    """Whoever has left the roster is nobody."""
    return term().people.get(site().store.tokens.owner(token, is_session=is_session) or "")


def _follow_link(token: str) -> Response:
    owner, current, to = _owner(token), signed_in(), address_without_token()
    if owner and current and owner.id == current.id:
        return redirect(to)
    if owner and current and request.headers.get("Sec-Fetch-Site") != "none":
        # Another site could otherwise sign a student in as a classmate, who then gets their work.
        return page("switch.html", owner=owner, current=current, token=token, to=to)
    return _open_session(token, to)


def _open_session(token: str, to: str) -> Response:
    owner = _owner(token)
    with site().store.database.transaction():
        # The link may have been revoked just now.
        if owner and site().store.tokens.owner(token):
            return sign_in_as(owner, to)
    return redirect(url_for("access.dead_link"), 303)


def sign_in_as(person: Person, to: str, seconds: int = SESSION_SECONDS) -> Response:
    session = site().store.tokens.open_session(person.id, seconds)
    site().store.tokens.close_session(request.cookies.get(site().cookie, ""))
    response = redirect(to, 303)
    response.set_cookie(
        site().cookie,
        session,
        seconds,
        path=request.script_root or "/",
        secure=(site().url or "").startswith("https:"),
        httponly=True,
        samesite="Lax",
    )
    return response
