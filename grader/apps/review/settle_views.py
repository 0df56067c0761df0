"""One student's page: their points, what staff decided, and who changed what."""

from collections.abc import Mapping
from datetime import UTC, datetime

from flask import Blueprint, abort, redirect, request, url_for
from werkzeug.wrappers import Response

from grader.apps.review.decisions import CHOICES, Case
from grader.apps.review.display import Display
from grader.apps.review.editing import Outdated
from grader.apps.review.history import changes_for
from grader.apps.review.sheet_changes import in_words, row_name
from grader.apps.review.web import note_change, page, session, up_to_date
from grader.errors import GraderError
from grader.results.report.attention import concerns
from grader.text import number

pages = Blueprint("settle", __name__, url_prefix="/settle")


@pages.get("/<student>")
@up_to_date
def overview(student: str) -> str:
    return _page(Case(session(), student))


def _page(case: Case, problem: str = "", typed: Mapping[str, str] | None = None) -> str:
    review = session()
    files, zone = case.submission.files, review.policy.rules.zone
    undecided = {one.name for one in case.record.automatic.exercises if not one.sources}
    chosen = review.policy.chosen_files(case.submission.id, review.exercises, case.record.files)
    return page(
        "settle.html",
        row_name=row_name,
        in_words=in_words,
        local=lambda at: at.astimezone(zone) if at.tzinfo and zone else at,
        history=[
            (datetime.fromtimestamp(one.at, zone or UTC), one)
            for one in changes_for(review.folder, [case.recipient.id])
        ],
        graded={
            one.name: {file.name for file in one.sources.values()} for one in case.final.exercises
        },
        did=request.args.get("did"),
        is_behind=review.folder.behind.exists(),
        case=case,
        final=case.final,
        concerns=concerns(case.final),
        display=Display(case.submission, names=True),
        rivals={
            name: [path for path in case.record.rivals.get(name, ()) if path in files]
            for name in review.exercises
            if files and name in (*case.record.rivals, *undecided, *chosen)
        },
        chosen=chosen,
        other_submissions=[
            Display(review.submissions[name], names=True) for name in case.recipient.rivals
        ],
        before=request.args.get("before"),
        problem=problem,
        typed=typed or {},
    )


@pages.post("/<student>")
def decide(student: str) -> Response | tuple[str, int]:
    review = session()
    with review.writing():
        case = Case(review, student)
        try:
            case.decide(request.form)
        except GraderError as error:
            return _page(case, str(error), request.form), 409 if type(error) is Outdated else 400
        action, now = request.form["action"], Case(review, student)
        changes = [f"Removed: {one}" for one in case.decided if one not in now.decided]
        changes += [one for one in now.decided if one not in case.decided]
        if action == "confirm" and now.versions != case.versions:
            changes.append("Confirmed an override that was flagged.")
        for text in changes:
            note_change(case.recipient.sharing if action in CHOICES else [case.recipient.id], text)
    if action in CHOICES:
        review.updater.flush()
    before = "none" if case.final.score is None else number(case.final.score)
    return redirect(url_for("settle.overview", student=student, before=before, did=action), 303)


@pages.get("/answer/<alias>")
@up_to_date
def by_alias(alias: str) -> Response:
    """Redirect from an alias to the student's page, for links on pages that hide names."""
    submission = session().by_alias.get(alias)
    if not (submission and submission.recipients):
        abort(404, "These results have no such student.")
    return redirect(url_for("settle.overview", student=submission.recipients[0].id))
