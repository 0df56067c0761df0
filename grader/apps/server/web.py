"""What every page of the server needs from the request."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Generic, NamedTuple, TypeVar
from urllib.parse import urlencode

from flask import abort, current_app, g, request, url_for
from werkzeug.wrappers import Response

from grader.apps.review.guards import POLICY
from grader.apps.review.navigation import navigation
from grader.apps.server.attempts import Attempt
from grader.apps.server.intake import TIME
from grader.apps.server.site import Site
from grader.apps.server.standing import Standing
from grader.apps.server.term import Person, Term
from grader.course import Assignment
from grader.results.templating import render
from grader.text import safe_id

ARRIVED = "X-Numgrade-Arrived"
"""The header in which `serving` gives the time of a request's last byte."""
_ROWS_PER_PAGE = 100
Row = TypeVar("Row")


class Listing(NamedTuple, Generic[Row]):
    """One page of a long list."""

    rows: Sequence[Row]
    first: int
    total: int
    earlier: str | None
    later: str | None


def site() -> Site:
    found: Site = current_app.config["SITE"]
    return found


def term() -> Term:
    if "term" not in g:
        g.term = site().watcher.term()
    found: Term = g.term
    return found


def visitor() -> Person:
    found: Person = g.person
    return found


def public_address(endpoint: str, **values: Any) -> str:
    path = url_for(endpoint, **values).removeprefix(request.script_root)
    return (site().url or request.url_root).rstrip("/") + path


def assignment_named(name: str) -> Assignment:
    """Addresses have the name's `safe_id`, since it may hold a slash."""
    known = term().assignments
    found = known.get(name) or next((known[key] for key in known if safe_id(key) == name), None)
    return found or abort(404, f"This course has no assignment {name}.")


def standing_on(assignment: Assignment, person: Person | None = None) -> Standing:
    return Standing(site().store, term(), assignment, person or visitor())


def attempt_named(key: str) -> tuple[Standing, Attempt]:
    """An attempt that the visitor may see, with the standing of a student who shares it."""
    attempt, person = site().store.attempts.with_key(key), visitor()
    if attempt is None or not (person.is_staff or person.id in attempt.team):
        abort(404, "You have no such attempt.")
    if person.id not in attempt.team:
        asked = request.args.get("student", "")
        person = term().person(asked if asked in attempt.team else attempt.author)
    return standing_on(assignment_named(attempt.assignment), person), attempt


def progress_of(attempt: Attempt) -> dict[str, Any]:
    """Its status. While it is not done, also its place and a sentence for the student."""
    dispatcher = site().dispatcher
    if not site().store.queue.has(attempt):
        return {"status": "done"}
    if (attempt.id, False) in dispatcher.running:
        return {"status": "grading", "message": "Handed in. Grading…"}
    place = dispatcher.place_of(attempt)
    message = (
        "Handed in. It is next." if place == 1 else f"Handed in. It is number {place} in line."
    )
    if dispatcher.problems.keys() & {"", attempt.assignment}:
        # The cause may quote hidden tests, so only staff see it.
        message = (
            "Handed in, and stored with its time. It cannot be graded just now, through no fault "
            "of yours, and will be as soon as the staff have mended that."
        )
    return {"status": "waiting", "place": place, "message": message}


def one_page_of(rows: Sequence[Row]) -> Listing[Row]:
    def address(start: int) -> str:
        return f"?{urlencode(request.args.to_dict() | {'start': start})}"

    start = min(max(0, request.args.get("start", 0, int)), max(0, len(rows) - 1))
    end = start + _ROWS_PER_PAGE
    earlier = address(max(0, start - _ROWS_PER_PAGE)) if start else None
    later = address(end) if end < len(rows) else None
    return Listing(rows[start:end], start + 1, len(rows), earlier, later)


def is_searched_for(person: Person) -> bool:
    words = request.args.get("find", "").strip().casefold()
    return words in f"{person.id} {person.name} {person.group}".casefold()


def page(template: str, status: int = 200, **values: Any) -> Response:
    """Only our own templates are used, so that no edit to the course can break a page."""
    now = term()

    def when(at: datetime | float) -> str:
        return f"{now.local(at.timestamp() if isinstance(at, datetime) else at):{TIME}}"

    values |= {"term": now, "person": g.get("person"), "when": when, "slug": safe_id}
    values["may_be_framed"] = request.blueprint == "lti"
    assignment = values.get("assignment") or (
        "standing" in values and values["standing"].assignment
    )
    is_staff = "assignments" in g
    values["navigation"] = is_staff and navigation(safe_id(assignment.name) if assignment else None)
    text = render(f"server/{template}", None, url_for=url_for, **values)
    # Reports have their styles inline.
    policy = POLICY.replace("style-src 'self'", "style-src 'self' 'unsafe-inline'")
    return Response(text, status, {"Content-Security-Policy": policy}, mimetype="text/html")
