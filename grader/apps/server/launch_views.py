"""What an LMS's users pass through. These pages may be in its frames, so they need no cookie.

Each step hands the next a "pass": a short-lived JWT of ours, which holds what the step has checked.
"""

import hmac
import re
import secrets
import time
from typing import Any

import jwt
import msgspec
from flask import Blueprint, abort, jsonify, redirect, request, url_for
from werkzeug.wrappers import Response

from grader.apps.server.access import sign_in_as, signed_in
from grader.apps.server.dispatching import LOADING_SECONDS
from grader.apps.server.intake import TIME
from grader.apps.server.lms import members
from grader.apps.server.lms.grades import assignment_called
from grader.apps.server.term import Person, exercises_in
from grader.apps.server.tokens import SESSION_SECONDS
from grader.apps.server.web import page, public_address, site, term
from grader.classroom.policy.roster import INSTRUCTOR, STUDENT
from grader.course import Assignment
from grader.platforms.common.http import LmsError, require_tls
from grader.platforms.lti import deep_links, launches, registration
from grader.platforms.lti.keys import public_jwk
from grader.platforms.lti.launches import Launch, Refused
from grader.platforms.lti.model import Platform, role_of
from grader.text import safe_id

pages = Blueprint("lti", __name__, url_prefix="/lti")

_PASS_SECONDS = {"launch": 600, "teacher": 3600, "enter": 1800}
_STAFF_SESSION_SECONDS = 24 * 3600
# Where the LMS's list of members does not show a role, only the next launch shows its loss.
_UNLISTED_ROLE_SECONDS = 4 * 3600
_ROSTER_WAIT = 5
_AGAIN = "Open the activity in the LMS again."


@pages.after_request
def allow_frames(response: Response) -> Response:
    if policy := response.headers.get("Content-Security-Policy"):
        policy = re.sub(r"(frame-ancestors|form-action) [^;]*", r"\1 *", policy)
        response.headers["Content-Security-Policy"] = policy
    return response


@pages.get("/keys")
def keys() -> Response:
    return jsonify(keys=[public_jwk(site().lms.key)])


@pages.get("/canvas.json")
def canvas() -> Response:
    return jsonify(registration.canvas_configuration(_tool()))


@pages.route("/register", methods=["GET", "POST"])
def register() -> Response:
    """An LMS opens this with its own configuration. Opened by hand, it asks for that."""
    if not _is_setup_code(request.args.get("code", "")):
        abort(403, "This address does not work, or no longer does. Ask the course's instructor.")
    try:
        if url := request.args.get("openid_configuration"):
            require_tls(_tool().launch_url)
            token = request.args.get("registration_token", "")
            platform = registration.register(_tool(), url, token)
        elif request.method == "POST":
            platform = _typed_platform()
        else:
            return page("lms/register.html", tool=_tool(), json=public_address("lti.canvas"))
    except LmsError as error:
        abort(400, f"Nothing was registered. {error}")
    site().store.lms.add_platform(platform)
    return page("lms/registered.html", platform=platform)


@pages.route("/login", methods=["GET", "POST"])
def login() -> Response:
    asked, nonce = request.values, secrets.token_hex(16)
    platform = _platform(asked.get("iss"), asked.get("client_id"))
    state = _pass("launch", iss=platform.issuer, client=platform.client_id, nonce=nonce)
    response = redirect(launches.login_address(platform, asked, _tool().launch_url, state, nonce))
    # It tells the last page that this browser began the launch. Each tab has its own.
    where = url_for("lti.launch")
    response.set_cookie(f"launch_{nonce}", "1", _PASS_SECONDS["launch"], path=where, samesite="Lax")
    return response


@pages.post("/launch")
def launch() -> Response:
    if "error" in request.form:
        abort(403, f"The LMS did not sign you in. {_AGAIN} It said: {request.form['error'][:99]}")
    state = _checked("launch", request.form.get("state", ""))
    platform = _platform(state["iss"], state["client"])
    try:
        message = launches.verified(request.form.get("id_token", ""), platform, state["nonce"])
        if not site().store.lms.use_nonce(state["nonce"]):
            raise Refused("it has been used already")
    except Refused as reason:
        abort(403, f"The launch was refused, because {reason}. {_AGAIN}")
    return _welcome(platform, message, f"launch_{state['nonce']}")


@pages.post("/tie")
def tie() -> Response:
    platform, message = _teachers_launch()
    with site().store.database.transaction():
        is_tied = site().lms.is_tied_to(platform, message)
        if may_tie := not is_tied and _is_setup_code(request.form.get("code", "")):
            site().lms.tie(platform, message)
    if not (is_tied or may_tie):
        return page("lms/tie.html", 403, launch=message, proof=request.form["pass"], wrong=True)
    return _welcome(platform, message, is_repeat=is_tied)


@pages.post("/pick")
def pick() -> Response:
    platform, message = _teachers_launch()
    if not (message.deep_linking and site().lms.is_tied_to(platform, message)):
        abort(403, "This course of the LMS is not tied to this server.")
    picked = [one for n, one in term().assignments.items() if n in request.form.getlist("name")]
    if not picked:
        return _list_to_pick(message, request.form["pass"], "Pick an assignment.")
    limit = time.monotonic() + LOADING_SECONDS
    for name in (one.name for one in picked):
        if not site().dispatcher.wait_until_loaded(name, limit - time.monotonic()):
            cause = site().dispatcher.problems.get(name) and "It cannot be graded: see its page."
            problem = f"The points of {name} are not known yet. {cause or 'Try again shortly.'}"
            return _list_to_pick(message, request.form["pass"], problem)
    activities = list(map(_activity, picked))
    token = deep_links.response(platform, message, site().lms.key, _tool().launch_url, activities)
    return page("lms/picked.html", to=message.deep_linking.deep_link_return_url, token=token)


@pages.post("/enter")
def enter() -> Response:
    person, assignment = signed_in(), request.form.get("assignment", "")
    # For staff, each launch starts the session anew.
    if person and person.id == request.form.get("person") and not person.is_staff:
        return redirect(_page_of(person, assignment), 303)
    proof = _checked("enter", request.form["pass"])
    if (person := term().people.get(proof["person"])) is None:
        abort(403, "You are no longer in this course.")
    seconds = _STAFF_SESSION_SECONDS if person.is_staff else SESSION_SECONDS
    if proof.get("is_unlisted") and person.is_staff:
        seconds = _UNLISTED_ROLE_SECONDS
    return sign_in_as(person, _page_of(person, assignment), seconds)


def _welcome(
    platform: Platform, message: Launch, cookie: str = "", *, is_repeat: bool = False
) -> Response:
    """A launch that is repeated from its pass gives no role, which may have ended since."""
    tied, role = site().lms, role_of(message.roles)
    if not tied.is_tied_to(platform, message):
        if role == INSTRUCTOR:
            return page(
                "lms/tie.html", launch=message, proof=_teachers_pass(platform, message), wrong=False
            )
        abort(403, "The teacher has not yet tied this course of the LMS to this server.")
    if not role:
        abort(403, "The LMS does not name you as a student or teacher of this course.")
    has_new_roster = tied.note_addresses(platform, message)
    known = site().store.lms.member(message.sub)
    is_unchanged = known and not known.has_left and role in (known.listed_as, known.launched_as)
    if has_new_roster or not is_unchanged:
        tied.fetch_roster(_ROSTER_WAIT)
    if not (is_repeat and (member := known)):
        member = members.note_launch(site().store, site().watcher.term(), message)
    if (person := site().watcher.term().people.get(member.person)) is None:
        abort(403, _why_not_in(member.person))
    if message.deep_linking and role != STUDENT:
        return _list_to_pick(message, _teachers_pass(platform, message))
    assignment = assignment_called(site().store, term(), message.assignment)
    values = {"who": person, "opens": assignment, "name": message.assignment, "cookie": cookie}
    is_unlisted = member.role not in (STUDENT, member.listed_as)
    proof = _pass("enter", person=person.id, is_unlisted=is_unlisted)
    return page("lms/enter.html", 200, proof=proof, **values)


def _why_not_in(person: str) -> str:
    if person:
        return "The course has a fault, so you cannot be added just now. Please tell the staff."
    return (
        "You may be someone whom this course knows already, so an instructor must first confirm "
        "who you are. Tell the staff, or use your personal link if you have one."
    )


def _page_of(person: Person, name: str) -> str:
    if (assignment := assignment_called(site().store, term(), name)) is None:
        return url_for("student.home")
    endpoint = "staff.assignment" if person.is_staff else "student.assignment"
    return url_for(endpoint, name=safe_id(assignment.name))


def _list_to_pick(message: Launch, proof: str, problem: str = "") -> Response:
    many = message.deep_linking and message.deep_linking.accept_multiple
    return page("lms/pick.html", proof=proof, many=many, problem=problem)


def _activity(assignment: Assignment) -> deep_links.Activity:
    course, due = term().course, term().deadline(assignment).due
    exercises = (course.exercises[name] for name in exercises_in(course, assignment))
    by_hand = sum(
        item.points for one in exercises for item in one.settings.manual if not item.bonus
    )
    points = round(sum(site().store.state(assignment.name).points.values()) + by_hand, 6)
    text = f"Due {due:{TIME}}." if due else ""
    return deep_links.Activity(safe_id(assignment.name), assignment.title, text, points, due)


def _tool() -> registration.Tool:
    urls = (public_address(f"lti.{name}") for name in ("login", "launch", "keys"))
    return registration.Tool(term().course.title, *urls)


def _typed_platform() -> Platform:
    typed = {name: request.form.get(name, "").strip() for name in Platform.__struct_fields__}
    if not (typed["issuer"] and typed["client_id"]):
        raise LmsError("Give both the issuer and the client id.")
    for name in ("login_url", "token_url", "keys_url"):
        require_tls(typed[name])
    return Platform(**typed)


def _platform(issuer: str | None, client_id: str | None) -> Platform:
    """A platform need not name the client id. The latest registration is then meant."""
    for platform in reversed(site().store.lms.platforms()):
        if platform.issuer == issuer and platform.client_id == (client_id or platform.client_id):
            return platform
    abort(403, "This LMS is not registered with this server. Ask the course's instructor.")


def _is_setup_code(typed: str) -> bool:
    # The whole address may have been pasted.
    code = typed.strip().lower().rpartition("=")[2]
    return hmac.compare_digest(code.encode("utf-8", "replace"), site().store.lms.code.encode())


def _teachers_pass(platform: Platform, message: Launch) -> str:
    return _pass("teacher", both=msgspec.to_builtins((platform, message)))


def _teachers_launch() -> tuple[Platform, Launch]:
    both = _checked("teacher", request.form.get("pass", ""))["both"]
    return msgspec.convert(both, tuple[Platform, Launch])


def _pass(step: str, **facts: Any) -> str:
    claims = {**facts, "aud": step, "exp": int(time.time()) + _PASS_SECONDS[step]}
    return jwt.encode(claims, _secret(), "HS256")


def _checked(step: str, token: str) -> dict[str, Any]:
    try:
        return jwt.decode(token, _secret(), ["HS256"], audience=step)
    except jwt.InvalidTokenError:
        abort(403, f"This page has expired, or did not come from this server. {_AGAIN}")


def _secret() -> str:
    return site().store.lms.secret("passes", secrets.token_hex)
