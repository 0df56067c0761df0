"""What the marking page's script sends: a mark, a change to the rubric, or a hint."""

from typing import Annotated, Any, TypeVar

import msgspec
from flask import Blueprint, abort, request

from grader.grading.staff_hints import StaffHint, save_hint
from grader.marking import Answer
from grader.policy.marks import current_marks
from grader.policy.rubric import START, Rubric
from grader.review.editing import amount
from grader.review.index import Submission
from grader.review.mark_sheets import Draft
from grader.review.piles import Progress, pile_of
from grader.review.questions import (
    Question,
    editor_state,
    question_named,
    read_answer,
    submission_at,
)
from grader.review.web import marker, session, up_to_date
from grader.text import number, one_line, plain

pages = Blueprint("save", __name__, url_prefix="/mark/<exercise>/<path:item>/answer/<alias>")
Text = Annotated[str, msgspec.Meta(max_length=20_000)]
Points = Annotated[float, msgspec.Meta(ge=-1e6, le=1e6)]


class _FromPage(msgspec.Struct, kw_only=True):
    members: dict[str, str]
    """The submissions that the page stands for: each alias, with the digest of its answer."""
    seen: list[str] = []


class _MarkSent(_FromPage, kw_only=True):
    digest: str
    points: Points | None = None
    """Used only if nothing is ticked."""
    ticked: list[str] = []
    adjustment: Points = 0
    comment: Text = ""
    lines: dict[int, Text] = {}


class _CriterionSent(_FromPage, kw_only=True):
    id: str = ""
    points: Points
    text: Text = ""
    deleted: bool = False


class _HintSent(_FromPage, kw_only=True):
    text: Text


Sent = TypeVar("Sent", bound=_FromPage)


def _received(kind: type[Sent]) -> Sent:
    try:
        return msgspec.json.decode(request.get_data(), type=kind)
    except msgspec.DecodeError as error:
        abort(400, f"That cannot be saved: {error}.")


def _members(question: Question, shown: Submission, sent: _FromPage) -> list[Submission]:
    """Without any who have handed in something else since the page was made."""
    members = [shown]
    for alias, digest in sent.members.items():
        one = session().index.by_alias.get(alias)
        answer = one.answers.get(question.key) if one and one.recipients else None
        if one and one is not shown and answer and answer.digest == digest:
            members.append(one)
    return members


def _state(
    question: Question, members: list[Submission], answer: Answer, own: list[str]
) -> dict[str, Any]:
    review, key = session(), question.key
    marks, rubric = review.sheets.marks(key), review.sheets.rubric(key)
    each = [pile_of(key, one, marks, rubric) for one in members]
    pile = next((one for one in each if one.progress is Progress.CONFLICT), each[0])
    pile.members = members
    return editor_state(review, question, pile, answer, own)


@pages.post("/mark")
@up_to_date
def mark(exercise: str, item: str, alias: str) -> dict[str, Any]:
    review, sent = session(), _received(_MarkSent)
    question = question_named(review, exercise, item)
    key, shown = question.key, submission_at(review, question, alias)
    members, (answer, _) = _members(question, shown, sent), read_answer(review, question, shown)
    if answer.digest != sent.digest:
        abort(409, "This answer was handed in again. Reload the page to see it.")
    lines = {index: one_line(text, None) for index, text in sent.lines.items() if text.strip()}
    with review.writing():
        rubric = review.sheets.rubric(key)
        ticked = [one.id for one in rubric.offered if one.id in sent.ticked]
        points = _points(sent, ticked, rubric)
        drafts = {}
        for member in members:
            digest = member.answers[key].digest
            if digest != answer.digest:
                # An answer that is not identical has other lines, and keeps its comments on them.
                earlier = current_marks(review.sheets.marks(key).get(member.id, ()))
                on_lines = earlier[0].line_comments if earlier else {}
            else:
                places = read_answer(review, question, member)[0].places() if lines else []
                on_lines = {at: lines[index] for index, at in enumerate(places) if index in lines}
            comment = plain("\n".join(sent.comment.strip().splitlines()))
            drafts[member.id] = Draft(points, ticked, sent.adjustment, comment, on_lines, digest)
        saved = review.sheets.save_marks(marker(), key, drafts, set(sent.seen))
    return _state(question, members, answer, sorted(saved))


def _points(sent: _MarkSent, ticked: list[str], rubric: Rubric) -> float | None:
    if ticked:
        worth = sum(rubric.criteria[name].points for name in ticked)
        return rubric.clamped(rubric.start + worth + sent.adjustment)
    if sent.ticked:
        return None
    if sent.points is not None and not 0 <= sent.points <= rubric.most:
        abort(400, f"Give points from 0 to {number(rubric.most)}.")
    return sent.points


@pages.post("/rubric")
@up_to_date
def rubric(exercise: str, item: str, alias: str) -> dict[str, Any]:
    review, sent = session(), _received(_CriterionSent)
    question = question_named(review, exercise, item)
    shown, text = submission_at(review, question, alias), one_line(sent.text, None)
    if sent.id not in ("", START, *review.sheets.rubric(question.key).criteria):
        abort(409, "That item is no longer in the rubric. Reload the page.")
    if not text and sent.id != START:
        abort(400, "Say what the item is for. The student will read it.")
    points = "full" if sent.id == START and sent.points else amount(sent.points)
    with review.writing():
        name = review.sheets.save_criterion(
            marker(), question.key, sent.id, points, text, deleted=sent.deleted
        )
    answer, _ = read_answer(review, question, shown)
    return _state(question, _members(question, shown, sent), answer, sent.seen) | {"id": name}


@pages.post("/hint")
@up_to_date
def hint(exercise: str, item: str, alias: str) -> dict[str, Any]:
    review, sent = session(), _received(_HintSent)
    question = question_named(review, exercise, item)
    summary = submission_at(review, question, alias).answers[question.key]
    if not question.task or summary.is_explained:
        abort(400, "Hints are for failures that no known mistake explains. Write a comment here.")
    with review.writing():
        path = review.policy.rules.hints_path(question.exercise)
        save_hint(
            path,
            StaffHint(question.task, summary.group_key, one_line(sent.text, None), summary.preview),
        )
    return {}
