"""What staff see of the LMS: how to tie a course, who waits, and what became of each grade."""

from collections import Counter
from collections.abc import Iterator

from flask import Blueprint, redirect, request, url_for
from msgspec.structs import replace
from werkzeug.wrappers import Response

from grader.apps.server.lms import members
from grader.apps.server.lms.column import FORCE
from grader.apps.server.lms_records import Sending
from grader.apps.server.web import (
    assignment_named,
    is_searched_for,
    one_page_of,
    page,
    public_address,
    site,
    term,
)
from grader.platforms.common.pushing import Action
from grader.text import count

pages = Blueprint("lms", __name__, url_prefix="/staff")

_ROSTER_WAIT = 20


@pages.get("/lms")
def overview() -> Response:
    records, waiting = site().store.lms, site().store.lms.waiting()
    return page(
        "lms/overview.html",
        records=records,
        tie=records.tie(),
        address=public_address("lti.register", code=records.code),
        members=[one for one in records.members().values() if one.person],
        waiting=waiting,
        claims=Counter(name for one in waiting for name in one.resembles),
        someone_new=members.SOMEONE_NEW,
        tally=tally,
        problem=site().lms.problem,
    )


@pages.post("/lms")
def act() -> Response:
    records, action = site().store.lms, request.form.get("action")
    if action == "settle":
        subjects = (one.subject for one in records.waiting())
        choices = {subject: request.form.get(f"is {subject}", "") for subject in subjects}
        members.settle(site().store, term(), choices)
    elif action == "fetch":
        site().lms.fetch_roster(_ROSTER_WAIT)
    elif action == "new code":
        records.end_code()
    elif action == "untie":
        records.tie.set(None)
    return redirect(url_for("lms.overview"), 303)


@pages.get("/assignments/<name>/lms")
def grades(name: str) -> Response:
    assignment = assignment_named(name)
    rows = site().store.lms.sendings(assignment.name)()
    found = [one for one in rows if is_searched_for(term().person(one.student))]
    found.sort(key=lambda one: (one.action == Action.SENT, one.student))
    return page(
        "lms/grades.html",
        assignment=assignment,
        state=site().store.state(assignment.name),
        progress=site().grade_return[assignment.name],
        tie=site().store.lms.tie(),
        tally=tally(assignment.name),
        has_several=len({one.column for one in rows}) > 1,
        listing=one_page_of(found),
        query=request.args,
        key_of=_key,
        force=FORCE,
    )


@pages.post("/assignments/<name>/lms")
def send(name: str) -> Response:
    assignment, chosen = assignment_named(name).name, set(request.form.getlist("force"))
    kept = site().store.lms.sendings(assignment)
    with site().store.database.transaction():
        kept.set([replace(one, is_forced=one.is_forced or _key(one) in chosen) for one in kept()])
    site().grade_return.hurry(assignment)
    return redirect(url_for("lms.grades", name=name), 303)


def tally(assignment: str) -> str:
    actions = Counter(one.action for one in site().store.lms.sendings(assignment)())
    return ", ".join(f"{amount} {action}" for action, amount in actions.most_common())


def problems(*assignments: str) -> Iterator[str]:
    if waiting := site().store.lms.waiting():
        yield (
            f"{count(len(waiting), 'student')} of the LMS cannot come in until an instructor says "
            "who they are, on the page LMS."
        )
    if not site().store.lms.tie():
        return
    if site().lms.problem:
        yield f"The LMS's roster could not be fetched. {site().lms.problem}"
    for name in assignments:
        if (cause := site().grade_return[name].problem) and site().store.state(name).published:
            yield f"{name} has grades that wait to go to the LMS. {cause}"


def _key(row: Sending) -> str:
    """It has the reason in it, so that a page that is out of date forces nothing."""
    return f"{row.column} {row.student} {row.detail}"
