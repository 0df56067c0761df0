"""What the marking page's script sends: a mark, a change to the rubric, or a hint."""

import contextlib
import hashlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from typing import Annotated, Any

import msgspec
from flask import Blueprint, abort, g, request

from grader.apps.review import earlier, history
from grader.apps.review.comments import Comments
from grader.apps.review.editing import Outdated, require_seen
from grader.apps.review.index import Submission
from grader.apps.review.mark_sheets import Award, Draft, Edit, as_changed
from grader.apps.review.questions import (
    Question,
    editor_state,
    hint_versions,
    question_named,
    scale_version,
)
from grader.apps.review.web import marker, session
from grader.classroom.marking import Answer
from grader.classroom.policy.manual import agreed_score
from grader.classroom.policy.marks import Mark, current_marks
from grader.classroom.policy.rubric import START, Rubric
from grader.grading.staff_hints import StaffHint, save_hint
from grader.text import count, number, one_line, plain

pages = Blueprint("save", __name__, url_prefix="/mark/<exercise>/<path:item>/answer/<alias>")
Text = Annotated[str, msgspec.Meta(max_length=20_000)]
Points = Annotated[float, msgspec.Meta(ge=-1e6, le=1e6)]


class _FromPage(msgspec.Struct, kw_only=True):
    members: dict[str, str]
    """The submissions that the page stands for: each alias, with the digest of its answer."""
    seen: frozenset[str] = frozenset()
    """The versions of the marks, the rubric's items and the hint that the page has shown."""
    marker: str = ""
    """The name at the top of the page. Each tab has its own."""


class _MarkSent(_FromPage, kw_only=True):
    digest: str
    only_comments: bool = False
    """The marker has given no points with this edit, so each member keeps their own."""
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
    uses: int | None = None
    """How many marks had the item, as far as the page knew."""
    moves: int = 0
    """How many marks the marker has agreed to move by switching the start."""


class _HintSent(_FromPage, kw_only=True):
    text: Text


class _WouldMove(Outdated):
    def __init__(self, start: float, moves: int) -> None:
        origin, way = ("full marks", "raise") if start else ("zero", "lower")
        super().__init__(f"Starting from {origin} would {way} {count(moves, 'mark')}.")
        self.moves = moves


@pages.post("/<any(mark, rubric, hint):kind>")
def save(exercise: str, item: str, alias: str, kind: str) -> tuple[dict[str, Any], int]:
    """Save an edit with the sheets locked, noting whether the request has been saved before.

    Each reply puts a new random token in `seen`, so only a repeat has the same digest.
    """
    form, apply = _KINDS[kind]
    try:
        sent = msgspec.json.decode(request.get_data(), type=form)
    except msgspec.DecodeError as error:
        abort(400, f"That cannot be saved: {error}.")
    review, name = session(), marker(sent.marker)
    if "person" in g and sent.marker not in ("", name):
        abort(409, f"This is {sent.marker}’s edit, but {name} is now signed in.")
    digest = hashlib.sha256(msgspec.json.encode((name, request.path, request.data))).hexdigest()
    with review.writing(), (review.folder.staff / "edits").open("a+", encoding="ascii") as saved:
        question = question_named(exercise, item)
        shown = question.submission(alias)
        saved.seek(0)
        edit = Edit(name, f"e{digest[:8]}", sent.seen, digest[:24] in saved.read())
        try:
            with _noted(question, name):
                reply = apply(question, shown, sent, edit)
        except Outdated as error:
            asked = {"moves": error.moves} if isinstance(error, _WouldMove) else {}
            return _state(question, shown, sent) | asked | {"error": str(error)}, 409
        saved.write(f"{digest[:24]}\n")
    return reply, 200


@contextlib.contextmanager
def _noted(question: Question, by: str) -> Iterator[None]:
    """Put in the history each mark that changes, whether by itself or through the rubric."""

    def marks() -> dict[Submission, tuple[float | None, list[tuple[str, object]]]]:
        return {
            one: (pile.score, [(mark.comment, mark.line_comments) for mark in pile.marks])
            for pile in question.piles
            for one in pile.members
            if pile.marks
        }

    before = marks()
    yield
    after, changed = marks(), defaultdict[float | None, list[str]](list)
    for one in before.keys() | after.keys():
        if before.get(one) != after.get(one):
            changed[after.get(one, [None])[0]] += (student.id for student in one.recipients)
    for score, students in changed.items():
        points = "no points yet" if score is None else count(score, "point")
        text = f"Marked “{question.title}”: {points}."
        history.note(session().folder, by, students, text, "/".join(question.key))


def _members(question: Question, shown: Submission, sent: _FromPage) -> list[Submission]:
    """The page's submissions, except any whose answer has changed since the page was loaded."""
    members = [shown]
    for alias, digest in sent.members.items():
        one = session().by_alias.get(alias)
        answer = one.answers.get(question.key) if one and one.recipients else None
        if one and one is not shown and answer and answer.digest == digest:
            members.append(one)
    return members


def _state(
    question: Question, shown: Submission, sent: _FromPage, **new: Collection[str]
) -> dict[str, Any]:
    """The page's next state. `new` replaces the seen versions of marks (`v`) or hint (`h`)."""
    seen: set[str] = set()
    for letter in "vh":
        seen.update(new.get(letter, [one for one in sent.seen if one.startswith(letter)]))
    answer, _ = question.read_answer(shown)
    return editor_state(question, _members(question, shown, sent), answer, seen)


def _mark(question: Question, shown: Submission, sent: _MarkSent, edit: Edit) -> dict[str, Any]:
    answer, _ = question.read_answer(shown)
    if answer.digest != sent.digest and not edit.is_repeat:
        abort(409, "This answer was handed in again. Reload the page to see it.")
    members = _members(question, shown, sent)
    if sent.only_comments:
        sent.seen -= _in_dispute(question, members, sent.seen)
        edit = replace(edit, seen=sent.seen)
    elif not edit.is_repeat:
        _require_rubric_seen(sent, question.rubric)
    drafts = _drafts(question, members, answer, sent)
    for member in members:
        earlier.keep(question, member)
    return _state(question, shown, sent, v=session().sheets.save_marks(edit, question.key, drafts))


def _in_dispute(question: Question, members: list[Submission], seen: Collection[str]) -> set[str]:
    """The versions of seen marks that now conflict. A comment alone must not replace them."""
    rubric = question.rubric
    each = (_seen_marks(current_marks(question.marks_of(one)), rubric, seen) for one in members)
    disputed = (own for own in each if agreed_score(own, rubric).problem)
    return {mark.exact_version(rubric) for own in disputed for mark in own}


def _seen_marks(marks: Sequence[Mark], rubric: Rubric, seen: Collection[str]) -> list[Mark]:
    return current_marks([mark for mark in marks if mark.exact_version(rubric) in seen])


def _require_rubric_seen(sent: _MarkSent, rubric: Rubric) -> None:
    """Raise `Outdated` if a change to the rubric would alter the points that the page showed."""
    if sent.points or sent.ticked:
        cause = f"Meanwhile the maximum has become {number(rubric.most)}."
        require_seen([scale_version("most", rubric.most)], sent.seen, cause)
    for name in sent.ticked:
        if not (item := rubric.criteria.get(name)):
            raise Outdated("An item that you ticked is no longer in the rubric.")
        if item.deleted or item.version not in sent.seen:
            raise Outdated(as_changed(item, f"“{item.text}”" if item.deleted else "an item"))
        cause = f"The rubric now starts from {number(rubric.start)}."
        require_seen([scale_version(START, rubric.start)], sent.seen, cause)


def _drafts(
    question: Question, members: list[Submission], answer: Answer, sent: _MarkSent
) -> dict[str, Draft]:
    """Draft each member's mark: the same points, and their own comments with the page's edits."""
    review, key, rubric = question.review, question.key, question.rubric
    award = None if sent.only_comments else _award(sent, rubric)
    seen_marks = {one: _seen_marks(question.marks_of(one), rubric, sent.seen) for one in members}
    before = Comments.of(members[0], seen_marks[members[0]], answer)
    general = before.general, plain("\n".join(sent.comment.strip().splitlines()))
    lines = before.by_index(answer.places())
    changes = {
        index: (lines.get(index, ""), one_line(sent.lines.get(index, ""), None))
        for index in {*lines, *sent.lines}
    }
    summary = members[0].answers[key]
    alike = sum(one.answers[key].group_key == summary.group_key for one in review.by_item[key])
    drafts = {}
    for member, marks in seen_marks.items():
        own = member.answers[key]
        has_lines = changes or any(mark.line_comments for mark in marks)
        theirs = question.read_answer(member)[0] if has_lines else None
        anchors = theirs.anchors() if theirs else {}
        # During a regrade, the index may be older than the answer that was just read.
        digest = answer.digest if member is members[0] else own.digest
        # Edits to line comments apply only to identical answers, since the others' lines differ.
        same = enumerate(anchors) if digest == answer.digest else ()
        on_lines = {place: changes[index] for index, place in same if index in changes}
        comments = Comments.of(member, marks, theirs).revised(general, on_lines)
        # Credit given to one member alone is personal: others who fail alike are not owed it.
        is_groups = len(members) > 1 or alike == 1 or any(mark.failure for mark in marks)
        # Use only marks that still stand, so that points overruled meanwhile do not come back.
        standing = _seen_marks(current_marks(question.marks_of(member)), rubric, sent.seen)
        drafts[member.id] = Draft(
            award or Award.of(standing, rubric),
            comments.general,
            comments.on_lines,
            {place: anchors[place] for place in comments.on_lines if place in anchors},
            digest,
            own.group_key if question.task and is_groups and not own.is_explained else "",
        )
    return drafts


def _award(sent: _MarkSent, rubric: Rubric) -> Award:
    if ticked := [one.id for one in rubric.offered if one.id in sent.ticked]:
        worth = sum(rubric.criteria[name].points for name in ticked)
        return Award(
            rubric.clamped(rubric.start + worth + sent.adjustment), ticked, sent.adjustment
        )
    if sent.points is not None and not 0 <= sent.points <= rubric.most:
        abort(400, f"Give points from 0 to {number(rubric.most)}.")
    return Award(sent.points)


def _rubric(
    question: Question, shown: Submission, sent: _CriterionSent, edit: Edit
) -> dict[str, Any]:
    key, current, text = question.key, question.rubric, one_line(sent.text, None)
    if sent.id not in ("", START, *current.criteria):
        abort(409, "That item is no longer in the rubric. Reload the page.")
    if not text and sent.id != START:
        abort(400, "Say what the item is for. The student will read it.")
    if sent.deleted and sent.uses == 0 and not edit.is_repeat and question.item_uses()[sent.id]:
        raise Outdated("Meanwhile somebody has ticked this item.")
    points = current.most if sent.id == START and sent.points else round(sent.points, 6)
    moves = question.moved_by_start(points) if sent.id == START and not edit.is_repeat else 0
    if moves not in (0, sent.moves):
        raise _WouldMove(points, moves)
    name = session().sheets.save_criterion(edit, key, sent.id, points, text, deleted=sent.deleted)
    return _state(question, shown, sent) | {"id": name}


def _hint(question: Question, shown: Submission, sent: _HintSent, edit: Edit) -> dict[str, Any]:
    summary, text = shown.answers[question.key], one_line(sent.text, None)
    if not question.task or summary.is_explained:
        abort(400, "Hints are for failures that no known mistake explains. Write a comment here.")
    now = question.hint_for(shown)
    if now != text and not edit.is_repeat:
        require_seen(hint_versions(now), edit.seen, f"Meanwhile the hint has become “{now}”.")
        path = session().policy.rules.hints_path(question.exercise)
        save_hint(path, StaffHint(question.task, summary.group_key, text, summary.preview))
    return _state(question, shown, sent, h=hint_versions(text))


_KINDS: dict[str, tuple[type[_FromPage], Callable[..., dict[str, Any]]]] = {
    "mark": (_MarkSent, _mark),
    "rubric": (_CriterionSent, _rubric),
    "hint": (_HintSent, _hint),
}
