"""Regrade requests: a student asks, and staff reply beside the answer and its mark."""

import contextlib
from collections.abc import Collection, Iterator
from typing import Any

from flask import Blueprint, abort, g, redirect, request, url_for
from werkzeug.wrappers import Response

from grader.apps.review import history
from grader.apps.server.regrade_requests import Item, RegradeRequest, items_of
from grader.apps.server.standing import Standing
from grader.apps.server.web import (
    assignment_named,
    one_page_of,
    page,
    site,
    standing_on,
    term,
    visitor,
)
from grader.classroom.policy.marks import current_marks
from grader.errors import GraderError
from grader.results.report.summary import overrides
from grader.text import plain, safe_id

pages = Blueprint("requests", __name__)

LONGEST_TEXT = 3000


@pages.post("/assignments/<name>/requests")
def ask(name: str) -> Response:
    standing = standing_on(assignment_named(name))
    key, student, text = standing.assignment.name, visitor().id, _typed("text")
    unsent = f" This was not sent: “{text}”"
    if not ((until := standing.requests_until) and standing.now <= until):
        abort(403, "The time to question this score has ended, or has not begun." + unsent)
    item = items_for(standing).get(request.form.get("item", ""))
    if not (item and standing.final):
        abort(409, "Your results are being brought up to date. Go back, and try again." + unsent)
    result, requests = standing.final.name, site().store.requests
    if requests.add(key, student, result, item, text, _marker_of(key, result, item)):
        _note(key, result, f"Questioned “{item.title}”: {text}")
    elif (item.key, text) not in [(one.key, one.text) for one in requests.of_student(key, student)]:
        abort(409, "You have questioned this item already." + unsent)
    return redirect(url_for("student.assignment", name=name, _anchor="requests"), 303)


@pages.get("/staff/requests")
def listing() -> Response:
    found = site().store.requests.for_staff(None if visitor().is_instructor else visitor().id)
    return page("requests.html", listing=one_page_of(found))


@pages.get("/staff/requests/<int:number>")
def opened(number: int) -> Response:
    """The answer with its mark, or for any other request the student's page."""
    found = _request(number)
    values: dict[str, Any] = {"results_of": safe_id(found.assignment)}
    if review := site().marking(assignment_named(found.assignment).name):
        with review.lock:
            review.refresh()
            for one in review.by_item.get((found.exercise, found.item), ()):
                if any(student.id == found.result for student in one.recipients):
                    values |= {"exercise": found.exercise, "item": found.item, "alias": one.alias}
                    return redirect(url_for("mark.answer", **values, alone=1))
    return redirect(url_for("settle.overview", **values, student=found.result))


@pages.post("/staff/requests/<int:number>")
def reply(number: int) -> tuple[dict[str, str], int]:
    found, text = _request(number), _typed("reply")
    if not (found.item or visitor().is_instructor):
        abort(403, "This request is for the instructors.")
    # The student must not read the reply beside the old mark.
    site().writers[found.assignment].flush()
    folder = site().store.data.results(found.assignment)
    item = items_of(folder.final_result(found.result)).get(found.key)
    if (text, score := item.score if item else None) != (found.reply, found.new_score):
        seen = "\n".join(request.form.get("seen", "").splitlines())
        if not site().store.requests.reply(found, text, visitor().id, seen, score):
            now = _request(number)
            error = f"Meanwhile {now.replier} replied: “{now.reply}” Send again to replace that."
            return {"error": error, "reply": now.reply}, 200 if now.reply == text else 409
        _note(found.assignment, found.result, f"Replied about “{found.title}”: {text}")
    return {"reply": text}, 200


def count_waiting() -> int:
    return site().store.requests.waiting(None if visitor().is_instructor else visitor().id)


def about(
    students: Collection[str], key: tuple[str, str] | None
) -> Iterator[tuple[RegradeRequest, bool]]:
    """These students' requests about one item, or any, each with whether an override covers it."""
    assignment = assignment_named(g.results_of).name
    for one in site().store.requests.of_assignment(assignment):
        if one.result in students and key in (None, (one.exercise, one.item)):
            final = site().store.data.results(assignment).final_result(one.result)
            yield one, one.exercise in overrides(final)


def items_for(standing: Standing) -> dict[str, Item]:
    """With their scores as they are published now."""
    if not (standing.is_published and standing.final):
        return {}
    folder = site().store.data.results(standing.assignment.name)
    return items_of(folder.final_result(standing.final.name))


def _marker_of(assignment: str, result: str, item: Item) -> str:
    # While a sheet is broken, the request goes to the instructors.
    with contextlib.suppress(GraderError):
        if item.name and (review := site().marking(assignment)):
            with review.lock:
                review.refresh()
                for name, marks in review.sheets.marks((item.exercise, item.name)).items():
                    recipients = review.submissions[name].recipients
                    if any(one.id == result for one in recipients):
                        named = (term().people.get(one.marker) for one in current_marks(marks))
                        return next((one.id for one in named if one and one.is_staff), "")
    return ""


def _request(number: int) -> RegradeRequest:
    return site().store.requests.with_id(min(number, 1 << 62)) or abort(
        404, "There is no such request."
    )


def _typed(field: str) -> str:
    text = plain("\n".join(request.form.get(field, "").strip().splitlines()))
    if not 0 < len(text) <= LONGEST_TEXT:
        abort(400, f"Write up to {LONGEST_TEXT:,} characters, and at least one.")
    return text


def _note(assignment: str, result: str, text: str) -> None:
    history.note(site().store.data.results(assignment), visitor().id, [result], text)
