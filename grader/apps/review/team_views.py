"""The page on which the marking is divided, with each marker's progress and mean."""

import statistics
from collections import defaultdict
from dataclasses import dataclass, field
from typing import cast, get_args

from flask import Blueprint, redirect, request, url_for
from werkzeug.wrappers import Response

from grader.apps.review.piles import Progress
from grader.apps.review.questions import Question, questions_of
from grader.apps.review.sharing import Sharing, Way
from grader.apps.review.web import page, session, up_to_date
from grader.classroom.policy.marks import current_marks
from grader.text import safe_id

pages = Blueprint("team", __name__, url_prefix="/markers")


@dataclass
class Share:
    """One marker's part in one question."""

    left: int = 0
    """Counted as they are read: answers that are alike count once."""
    scores: list[float] = field(default_factory=list)
    """One for each submission that they marked."""

    @property
    def mean(self) -> float | None:
        return statistics.fmean(self.scores) if self.scores else None


@pages.get("/")
@up_to_date
def overview() -> str:
    return _page()


@pages.post("/")
@up_to_date
def divide() -> Response | tuple[str, int]:
    form, sharing = request.form, Sharing(session())
    by = cast(Way, form["by"]) if form.get("by") in get_args(Way) else None
    typed = (name.strip() for name in form.get("others", "").split(","))
    markers = list(
        dict.fromkeys([*form.getlist("among"), *(safe_id(name) for name in typed if name)])
    )
    if by == "evenly" and not markers:
        return _page("Choose the markers to divide it among."), 400
    for question in _questions():
        if form.get("question") in ("", "/".join(question.key)):
            sharing.divide(question, by, markers)
    return redirect(url_for(".overview"), 303)


def _questions() -> list[Question]:
    return [question for question in questions_of(session()) if question.item]


def _page(problem: str = "") -> str:
    review = session()
    sharing, roster = Sharing(review), review.policy.roster
    return page(
        "team.html",
        rows=[(one, sharing.division(one), _shares(one, sharing)) for one in _questions()],
        markers=sharing.markers,
        names_by_id={one.id: one.name for one in sharing.markers},
        has_sections=any(one.sections for one in roster),
        has_markers=any(one.marker for one in roster),
        problem=problem,
    )


def _shares(question: Question, sharing: Sharing) -> dict[str, Share]:
    """By marker. The key "" has the answers that are no one's yet."""
    owners, shares = sharing.owners(question), defaultdict[str, Share](Share)
    for pile in question.piles:
        shares[owners.get(pile.summary.group_key, "")].left += pile.progress is not Progress.MARKED
        for member in pile.members if pile.score is not None else ():
            marks = current_marks(question.marks_of(member))
            for marker in {one.marker for one in marks if one.score(question.rubric) is not None}:
                shares[marker].scores.append(pile.score or 0)
    return {name: one for name, one in sorted(shares.items()) if one.left or one.scores}
