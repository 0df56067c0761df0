"""A student's pages: their assignments, and their attempts at one. Staff see them too."""

import contextlib
from pathlib import PurePosixPath

from flask import Blueprint, abort, redirect, url_for
from werkzeug.wrappers import Response

from grader.apps.review.file_views import send_handed_in
from grader.apps.server.api import PASTED
from grader.apps.server.attempts import Attempt
from grader.apps.server.changes import Changes, changes_between
from grader.apps.server.intake import cost_of_lateness
from grader.apps.server.request_views import items_for
from grader.apps.server.showing import Report, checks_of, rendered, report_of
from grader.apps.server.standing import Standing
from grader.apps.server.term import exercises_in
from grader.apps.server.web import (
    assignment_named,
    attempt_named,
    page,
    progress_of,
    site,
    standing_on,
    term,
    visitor,
)
from grader.errors import GraderError

pages = Blueprint("student", __name__)

_PASTABLE = (".py", ".txt", ".md", ".csv", ".json", ".sql")


@pages.get("/")
def home() -> Response:
    if visitor().is_staff:
        return redirect(url_for("staff.overview"))
    return page("home.html", standings=list(map(standing_on, term().assignments.values())))


@pages.get("/assignments/<name>")
def assignment(name: str) -> Response:
    return assignment_page(standing_on(assignment_named(name)))


@pages.get("/attempts/<key>")
def attempt(key: str) -> Response:
    return assignment_page(*attempt_named(key))


@pages.get("/attempts/<key>/files/<int:number>")
def file(key: str, number: int) -> Response:
    files = list(site().store.attempts.files(attempt_named(key)[1]).items())
    path, stored = files[number] if number < len(files) else abort(404, "There is no such file.")
    return send_handed_in(site().store.data.files / stored, PurePosixPath(path).name)


def assignment_page(standing: Standing, shown: Attempt | None = None) -> Response:
    """Without `shown`, it has the latest attempt, or once it is published, the one that counts."""
    as_staff, is_own = visitor().is_staff, standing.person.id == visitor().id
    if shown is None and standing.attempts:
        is_settled = standing.is_published or not is_own
        shown = (is_settled and standing.leading(as_staff=as_staff)) or standing.attempts[-1]
    can_hand_in = is_own and (as_staff or (standing.has_opened and not standing.is_closed))
    if can_hand_in:
        site().dispatcher.expect(standing.assignment.name)
    progress = progress_of(shown) if shown else None
    report, changes = _report(standing, shown, as_staff=as_staff)
    files = _answer_files(standing)
    return page(
        "assignment.html",
        standing=standing,
        as_staff=as_staff,
        is_own=is_own,
        can_hand_in=can_hand_in,
        late_cost=cost_of_lateness(standing) if can_hand_in else "",
        wanted=files,
        pastable={PASTED + path: path for path in files if path.endswith(_PASTABLE)},
        shown=shown,
        # One that was graded after `shown` was read is fetched by the page's script.
        waiting=progress if progress and (progress["status"] != "done" or not report) else None,
        files=list(site().store.attempts.files(shown)) if shown else [],
        requests=site().store.requests.of_student(standing.assignment.name, standing.person.id),
        items=items_for(standing),
        report=report,
        changes=changes,
    )


def _report(
    standing: Standing, shown: Attempt | None, *, as_staff: bool
) -> tuple[Report | None, Changes | None]:
    if not (shown and shown.outcome):
        return None if shown or as_staff else report_of(standing, None, None), None
    record, result = site().store.attempts.record, checks_of(standing, shown, as_staff=as_staff)
    report = rendered(standing, result) if as_staff else report_of(standing, shown, result)
    earlier = standing.attempts[: standing.number(shown) - 1]
    if not (earlier and (last := earlier[-1]).outcome):
        return report, None
    old = record(last), checks_of(standing, last, as_staff=as_staff)
    return report, changes_between(old, (record(shown), result))


def _answer_files(standing: Standing) -> list[str]:
    course, wanted, files = standing.term.course, standing.term.wanted, []
    with contextlib.suppress(GraderError, OSError):
        for name in filter(wanted.__contains__, exercises_in(course, standing.assignment)):
            if wanted.needs_code(name) and course.exercises[name].has_main:
                files.append(wanted.file_name(name))
            files += sorted(course.exercises[name].expected_answers)
            files += sorted(wanted.written_answers.get(name, ()))
    return list(dict.fromkeys(files))
