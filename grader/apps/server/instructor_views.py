"""What only an instructor does: regrade, publish, and give out links."""

import time

from flask import Blueprint, abort, redirect, request, url_for
from werkzeug.wrappers import Response

from grader.apps.review import history
from grader.apps.server.attempts import Kind
from grader.apps.server.groups import take_groups
from grader.apps.server.inviting import link_to
from grader.apps.server.lms.members import end_launched_role
from grader.apps.server.standing import with_open_extension
from grader.apps.server.web import (
    assignment_named,
    attempt_named,
    is_searched_for,
    one_page_of,
    page,
    site,
    standing_on,
    term,
    visitor,
)
from grader.classroom.submissions.names import listed

pages = Blueprint("instructor", __name__, url_prefix="/staff")


@pages.post("/assignments/<name>/regrade")
def regrade(name: str) -> Response:
    """The form names the regrade that its page showed, so a second click or tab does nothing."""
    assignment, publisher = assignment_named(name), site().publisher
    action, key = request.form.get("action"), assignment.name
    with publisher.lock:
        state = site().store.state(key)
        is_early = action == "apply" and not state.is_previewed
        if request.form.get("seen") != state.regrade or is_early:
            abort(
                409, "Meanwhile the regrade was started, applied or discarded, so nothing was done."
            )
        if action == "start":
            publisher.start_regrade(assignment)
        elif action == "apply":
            publisher.apply_regrade(key, visitor().id)
        else:
            publisher.discard_regrade(key)
    site().dispatcher.expect(key)
    return redirect(url_for("staff.assignment", name=name), 303)


@pages.post("/assignments/<name>/publish")
def publish(name: str) -> Response:
    store, assignment = site().store, assignment_named(name)
    key, shows_hidden = assignment.name, "hidden" in request.form
    if shows_hidden and (extended := with_open_extension(standing_on(assignment))):
        abort(409, f"The hidden checks cannot be shown while {listed(extended)} can still hand in.")
    # Loading the course tells whether a test has been edited since the attempts were graded.
    if not (store.state(key).published or site().dispatcher.wait_until_loaded(key)):
        cause = site().dispatcher.problems.get(key, "The tests are still loading. Try again.")
        abort(409, f"Nothing was published. {cause}")
    with site().publisher.lock:
        before, writer = store.state(key), site().writers[key]
        store.update(key, shows_hidden=shows_hidden)
        writer.schedule()
        writer.flush()
        if writer.error:
            store.update(key, shows_hidden=before.shows_hidden)
            abort(409, f"Nothing was published. {writer.error}")
        if not before.published:
            store.update(key, publisher=visitor().id)
            site().publisher.advance(assignment)
    return redirect(url_for("staff.assignment", name=name), 303)


@pages.post("/assignments/<name>/withdraw")
def withdraw(name: str) -> Response:
    key = assignment_named(name).name
    with site().publisher.lock, site().writers[key].changing(time.time()):
        site().store.update(key, published=None, publisher="", shows_hidden=False)
    return redirect(url_for("staff.assignment", name=name), 303)


@pages.post("/assignments/<name>/groups")
def regroup(name: str) -> Response:
    key = assignment_named(name).name
    with site().writers[key].changing(time.time()):
        take_groups(site().store, term(), key)
    return redirect(url_for("staff.assignment", name=name), 303)


@pages.post("/attempts/<key>/count")
def count_attempt(key: str) -> Response:
    standing, attempt = attempt_named(key)
    if attempt.kind is Kind.TRIAL:
        abort(409, "A trial by staff counts for no one.")
    store, writer = site().store, site().writers[attempt.assignment]
    with writer.changing(time.time()):
        store.attempts.choose(attempt)
    writer.flush()
    finals = filter(None, (store.final(attempt.assignment, name) for name in attempt.team))
    text = f"Made attempt {standing.number(attempt)} the one that counts."
    folder = store.data.results(attempt.assignment)
    history.note(folder, visitor().id, (one.name for one in finals), text, "attempt")
    return redirect(url_for("student.attempt", key=key, student=standing.person.id), 303)


@pages.route("/people", methods=["GET", "POST"])
def people() -> Response:
    tokens, issued = site().store.tokens, None
    if request.method == "POST":
        person = term().people.get(request.form.get("person", ""))
        if person is None:
            abort(404, "The roster has no such person.")
        if request.form.get("action") != "issue":
            tokens.revoke(person.id)
            end_launched_role(site().store, term(), person.id)
            return redirect(request.script_root + request.full_path, 303)
        with site().store.database.transaction():
            old = tokens.invited().get(person.id)
            if request.form.get("seen", "") != (str(old.issued) if old else ""):
                abort(
                    409,
                    f"{person.name} has a new link already. It works, but cannot be shown again.",
                )
            issued = person, link_to(site().url or request.url_root, tokens.issue(person.id))
    found = [one for _, one in sorted(term().people.items()) if is_searched_for(one)]
    values = {"listing": one_page_of(found), "query": request.args, "issued": issued}
    return page("people.html", 200, invited=tokens.invited(), **values)
