"""What a student reads and downloads. None of it is given before the assignment opens."""

import concurrent.futures
import contextlib
import functools
from pathlib import Path
from urllib.parse import unquote

from flask import Blueprint, abort, request, send_file, url_for
from markupsafe import Markup
from werkzeug.wrappers import Response

from grader.apps.review.display import IMAGE_TYPES
from grader.apps.review.file_views import send_handed_in
from grader.apps.review.rendering import markdown
from grader.apps.server.intake import TIME
from grader.apps.server.term import exercises_in
from grader.apps.server.web import assignment_named, page, site, standing_on, term, visitor
from grader.course import Assignment, Exercise

pages = Blueprint("lessons", __name__, url_prefix="/assignments/<name>")

_SECONDS_FOR_HANDOUT = 20


@pages.get("/lesson")
def lesson(name: str) -> Response:
    assignment = _opened(name)
    parts = []
    for exercise in _exercises(assignment):
        text = ""
        with contextlib.suppress(OSError):
            text = (exercise.folder / "README.md").read_text("utf-8-sig", "replace")
        images = url_for(".image", name=name, exercise=exercise.name)
        parts.append((exercise, _rendered(text, images)))
    return page("lesson.html", assignment=assignment, parts=parts)


@pages.get("/lesson/<exercise>")
def image(name: str, exercise: str) -> Response:
    """A picture in the exercise's folder, or one that all exercises share."""
    folders = (one.folder.resolve() for one in _exercises(_opened(name)) if one.name == exercise)
    for folder in folders:
        with contextlib.suppress(OSError, ValueError):
            path = (folder / request.args.get("path", "")).resolve()
            is_public = path.is_relative_to(folder) or path.parent == folder.parent
            if is_public and path.suffix.lower() in IMAGE_TYPES and path.is_file():
                return send_handed_in(path, path.name)
    abort(404, "The lesson has no such picture.")


@pages.get("/handout.zip")
def handout(name: str) -> Response:
    assignment, handouts = _opened(name), site().handouts
    build = handouts.build(assignment.name, retry=visitor().is_staff)
    site().long_poll(lambda: concurrent.futures.wait([build], _SECONDS_FOR_HANDOUT))
    if not build.done():
        response = page("preparing.html", 202, assignment=assignment)
        response.headers["Refresh"] = "3"
        return response
    if not (path := handouts.path(assignment.name)).is_file():
        cause = handouts.problems.get(assignment.name, "") if visitor().is_staff else ""
        abort(503, f"The handout cannot be made just now. {cause or 'Please tell the staff.'}")
    return send_file(path, as_attachment=True, download_name=path.name)


def _opened(name: str) -> Assignment:
    standing = standing_on(assignment_named(name))
    if not (standing.has_opened or visitor().is_staff):
        abort(403, f"This assignment opens on {standing.deadline.opens:{TIME}}.")
    return standing.assignment


def _exercises(assignment: Assignment) -> list[Exercise]:
    return [term().course.exercises[name] for name in exercises_in(term().course, assignment)]


@functools.lru_cache(maxsize=64)
def _rendered(text: str, images: str) -> Markup:
    def resolve(link: str) -> str | None:
        is_picture = Path(unquote(link)).suffix.lower() in IMAGE_TYPES and "://" not in link
        return f"{images}?path={link}" if is_picture else None

    return markdown(text, resolve, in_full=False)
