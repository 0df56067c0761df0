"""What every page of the review server needs from the request."""

import functools
import zlib
from collections.abc import Callable, Iterable
from typing import Any, ParamSpec, TypeVar
from urllib.parse import unquote

from flask import g, request, url_for

from grader.apps.review import history
from grader.apps.review.navigation import may_decide, navigation
from grader.apps.review.session import Session
from grader.grading.fingerprints import digest
from grader.results.templating import environment
from grader.text import safe_id

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")


def session() -> Session:
    found: Session = g.review
    return found


def up_to_date(view: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Run the view with the session locked, after refreshing the session from disk."""

    @functools.wraps(view)
    def locked(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Returned:
        with session().lock:
            session().refresh()
            return view(*args, **kwargs)

    return locked


def marker_cookie() -> str:
    """The cookie's name. It depends on `--marker`, so a typed name does not outlive that option."""
    return f"numgrade_marker_{zlib.crc32(ascii(g.marker).encode()):x}"


def marker(typed: str = "") -> str:
    """The marker's name, which names their sheet.

    It is that of the person who is signed in, else `typed`, else the cookie, else the default.
    """
    if "person" in g:
        return str(g.marker)
    name = typed.strip() or unquote(request.cookies.get(marker_cookie(), ""))
    name = name or g.marker
    return safe_id(name.strip()[:40].lstrip("~"))


def note_change(students: Iterable[str], text: str) -> None:
    history.note(session().folder, marker(request.form.get("marker", "")), students, text)


def shows_names() -> bool:
    return request.cookies.get("numgrade_names") == "shown"


def page(template: str, **values: Any) -> str:
    review = session()
    found = environment(review.course.root).get_template(f"review/{template}")
    return found.render(
        url_for=url_for,
        course=review.course,
        marker=marker(),
        marker_cookie=marker_cookie(),
        results_id=digest(str(review.folder.root))[:16],
        person=g.get("person"),
        results_of=g.get("results_of"),
        name_of=lambda marker: g.get("names", {}).get(marker, marker),
        may_decide=may_decide(),
        navigation=navigation(g.get("results_of")),
        requests_about=g.get("requests_about", lambda *about: []),
        names=shows_names(),
        here=request.script_root + request.full_path.removesuffix("?"),
        stale=review.updater.error,
        **values,
    )
