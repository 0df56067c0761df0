"""The one navigation of all staff pages, in `grader review` and on a server."""

from typing import Any, NamedTuple
from urllib.parse import quote

from flask import Flask, g, request, url_for
from markupsafe import Markup

from grader.results.templating import render

PREFIX = "/results/<results_of>"
"""Where an assignment's pages are, if there are several assignments."""


class Link(NamedTuple):
    text: str
    address: str
    is_current: bool = False


def follow_assignment_in_addresses(app: Flask) -> None:
    """Put the address's assignment in `g.results_of`, and from there into each link."""

    @app.url_value_preprocessor
    def take(endpoint: str | None, values: dict[str, Any] | None) -> None:
        g.results_of = values.pop("results_of", None) if values else None

    @app.url_defaults
    def give(endpoint: str, values: dict[str, Any]) -> None:
        if g.results_of and app.url_map.is_endpoint_expecting(endpoint, "results_of"):
            values.setdefault("results_of", g.results_of)


def may_decide() -> bool:
    """In `grader review` everyone may. On a server, only instructors."""
    return "person" not in g or bool(g.person.is_instructor)


def navigation(current: str | None) -> Markup:
    """`g.assignments` has each assignment's title, by its name in addresses."""
    titles: dict[str, str] = g.get("assignments", {})
    pages = _pages_of(current) if current or not titles else []
    nth = next((nth for nth, link in enumerate(pages) if link.is_current), 0)
    others = [
        Link(title, _pages_of(key)[nth].address, key == current) for key, title in titles.items()
    ]
    course = []
    if "person" in g:
        waiting = g.count_requests()
        course = [
            _link("Course", "staff.overview"),
            *[_link("People", "instructor.people"), _link("LMS", "lms.overview")] * may_decide(),
        ]
        course.append(_link("Requests" + f" ({waiting})" * bool(waiting), "requests.listing"))
    values = {"course": course, "others": others, "pages": pages}
    return Markup(render("review/nav.html", None, title=titles.get(current or ""), **values))


def _pages_of(key: str | None) -> list[Link]:
    pages = [
        _link("Dashboard", "files.written", results_of=key, name="index.html"),
        _link("Marking", "mark.overview", results_of=key),
    ]
    if may_decide():
        pages.append(_link("Markers", "team.overview", results_of=key))
        pages.append(_link("Extensions", "extensions.overview", results_of=key))
    return [_link("Attempts", "staff.assignment", name=key), *pages] if "person" in g else pages


def _link(text: str, endpoint: str, **values: Any) -> Link:
    address = url_for(endpoint, **values)
    return Link(text, address, address == quote(request.script_root + request.path))
