"""What all staff see: work as it arrives, the queue, and the class's scores."""

from collections import Counter
from collections.abc import Iterator

from flask import Blueprint, abort, request
from werkzeug.wrappers import Response

from grader.apps.server import lms_views
from grader.apps.server.attempts import Attempt
from grader.apps.server.standing import with_open_extension
from grader.apps.server.student_views import assignment_page
from grader.apps.server.web import (
    assignment_named,
    is_searched_for,
    one_page_of,
    page,
    site,
    standing_on,
    term,
)
from grader.text import count

pages = Blueprint("staff", __name__, url_prefix="/staff")

_MOST_ARRIVALS = 10


@pages.get("/")
def overview() -> Response:
    store, names = site().store, term().assignments
    latest = (one for name in names for one in store.attempts.latest(name, _MOST_ARRIVALS))
    newest = sorted(latest, key=lambda one: -one.arrived)[:_MOST_ARRIVALS]
    totals = store.attempts.totals()
    gone = [
        f"course.toml no longer has {name}, for which attempts are stored. They count again once "
        "an assignment has that name, or the same exercises."
        for name in totals.keys() - names.keys()
    ]
    return page(
        "staff.html",
        store=store,
        totals=totals,
        arrivals=_with_status(newest),
        problems=[*_problems(*names), *gone],
    )


@pages.get("/assignments/<name>")
def assignment(name: str) -> Response:
    store, found = site().store, assignment_named(name)
    name, state, finals = found.name, store.state(found.name), store.finals(found.name)
    students = {*finals, *(one.id for one in term().people.values() if not one.is_staff)}
    moves = store.moves(name) if state.is_previewed else {}
    listed = sorted(moves if "moves" in request.args else students)
    counted = [one for one in finals.values() if one.attempt]
    own = standing_on(found)
    # Loading the course tells whether an edit has changed how it grades.
    site().dispatcher.expect(name)
    return page(
        "class.html",
        assignment=found,
        state=state,
        finals=finals,
        counted=counted,
        students=len(students),
        outdated=sum(one.is_outdated for one in counted),
        listing=one_page_of(list(filter(is_searched_for, map(term().person, listed)))),
        query=request.args,
        moves=moves,
        directions=Counter(move.direction for move in moves.values()),
        waiting=store.queue.length(name),
        to_regrade=store.queue.length(name, is_regrade=True),
        is_behind=store.data.results(name).behind.exists(),
        extended=with_open_extension(own),
        has_old_groups=own.term.groups_id != term().groups_id,
        is_due=(own.deadline.last_moment or own.now) <= own.now,
        arrivals=_with_status(store.attempts.latest(name, _MOST_ARRIVALS)),
        problems=list(_problems(name)),
        is_tied=bool(store.lms.tie()),
        lacks_activity=site().grade_return[name].lacks_activity,
        sent=lms_views.tally(name),
    )


@pages.get("/assignments/<name>/students/<student>")
def student(name: str, student: str) -> Response:
    found = assignment_named(name)
    if student not in term().people:
        # The marking pages know a student by their id in the results folder.
        finals = site().store.finals(found.name).items()
        student = next((who for who, final in finals if final.name == student), student)
    standing = standing_on(found, term().person(student))
    if student not in term().people and not standing.attempts:
        abort(404, "This course has no such student.")
    return assignment_page(standing)


def _with_status(attempts: list[Attempt]) -> list[tuple[Attempt, str]]:
    def status(attempt: Attempt) -> str:
        if (attempt.id, False) in site().dispatcher.running:
            return "grading"
        return "" if attempt.outcome else "waiting"

    return [(one, status(one)) for one in attempts]


def _problems(*names: str) -> Iterator[str]:
    now = site()
    if now.watcher.problem:
        yield f"{now.watcher.problem} Until that is mended, the last good settings are in use."
    yield from lms_views.problems(*names)
    if paused := now.dispatcher.problems.get(""):
        yield paused
    for name in names:
        if (state := now.store.state(name)).published and state.held and state.is_previewed:
            yield (
                f"{name} has changed since it was published. The newer scores of "
                f"{count(state.held, 'student')} are held back until you apply its regrade."
            )
        causes = {
            "cannot be graded, so its attempts wait": now.dispatcher.problems.get(name),
            "has results that are not up to date": now.writers[name].error,
            "has no new handout": now.handouts.problems.get(name),
        }
        for what, cause in causes.items():
            if cause and cause != now.watcher.problem:
                yield f"{name} {what}. {cause}"
