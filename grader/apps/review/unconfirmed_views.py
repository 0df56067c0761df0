"""The page on which staff settle all passes that could not be confirmed from outside."""

from flask import Blueprint, redirect, request, url_for
from werkzeug.wrappers import Response

from grader.apps.review.display import Block, Display
from grader.apps.review.editing import Outdated
from grader.apps.review.unconfirmed import UnconfirmedPass, decide, unconfirmed_passes
from grader.apps.review.web import note_change, page, session, up_to_date
from grader.classroom.marking import Part
from grader.errors import GraderError

pages = Blueprint("unconfirmed", __name__, url_prefix="/unconfirmed")


@pages.get("/")
@up_to_date
def overview() -> str:
    return _page()


@pages.post("/")
def settle() -> Response | tuple[str, int]:
    form = request.form
    keys, seen = (form.get(name, "").split() for name in ("passes", "seen"))
    with session().writing():
        try:
            for one in decide(session(), keys, decision := form.get("decision", ""), seen):
                verb = {"accept": "Accepted", "reject": "Rejected"}.get(decision, "Reopened")
                students = (student.id for student in one.submission.recipients)
                note_change(students, f"{verb} the unconfirmed pass of “{one.check.title}”")
        except GraderError as error:
            return _page(str(error)), 409 if type(error) is Outdated else 400
    return redirect(url_for(".overview", _anchor=form.get("place") or None), 303)


def _page(problem: str = "") -> str:
    passes = unconfirmed_passes(session())
    by_test: dict[tuple[str, str], list[UnconfirmedPass]] = {}
    for one in passes:
        by_test.setdefault((one.exercise.name, one.check.id), []).append(one)
    return page(
        "unconfirmed.html",
        passes=passes,
        groups=list(by_test.values()),
        displays={one.alias: Display(one) for one in {one.submission for one in passes}},
        code_of=_code_of,
        folder=session().policy_folder,
        problem=problem,
    )


def _code_of(one: UnconfirmedPass, display: Display) -> list[Block]:
    files = {source.name: source.text.rstrip() for source in one.exercise.sources.values()}
    return display.blocks([Part("code", name, text) for name, text in files.items() if text])
