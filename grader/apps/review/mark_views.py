"""The pages for marking: all questions, one question's answers, and one answer."""

import statistics
from collections.abc import Mapping

from flask import Blueprint, g, redirect, request, url_for
from werkzeug.wrappers import Response

from grader.apps.review import rendering
from grader.apps.review.display import Display
from grader.apps.review.earlier import as_marked
from grader.apps.review.mark_sheets import Award
from grader.apps.review.piles import Pile, Progress, pile_of, tally
from grader.apps.review.questions import Question, editor_state, question_named, questions_of
from grader.apps.review.sharing import Sharing
from grader.apps.review.unconfirmed import unconfirmed_passes
from grader.apps.review.web import marker, page, session, up_to_date
from grader.classroom.marking.finding import prompt_of
from grader.grading.staff_hints import unexplained_failures

pages = Blueprint("mark", __name__, url_prefix="/mark")


def _position(piles: list[Pile], alias: str | None) -> int | None:
    holding = (any(one.alias == alias for one in pile.members) for pile in piles)
    return next((index for index, holds in enumerate(holding) if holds), None)


def _groups(piles: list[Pile]) -> list[str]:
    """The distinct group keys. A group spans several piles if its members' marks differ."""
    return list(dict.fromkeys(pile.summary.group_key for pile in piles))


def _waiting(question: Question, piles: list[Pile]) -> list[Pile]:
    """The piles left to mark. A hint settles failing code, unless the same failure has credit."""
    settled = question.hints().keys() - question.credited()
    settled -= {pile.summary.group_key for pile in piles if pile.score}
    return [
        pile
        for pile in piles
        if pile.progress is not Progress.MARKED
        and not (pile.progress is Progress.UNMARKED and pile.summary.group_key in settled)
    ]


def _queue(waiting: list[Pile], owners: Mapping[str, str], name: str) -> list[Pile]:
    return [
        pile for pile in waiting if owners[pile.summary.group_key].casefold() == name.casefold()
    ]


@pages.get("/")
@up_to_date
def overview() -> str:
    rows, sharing, mine = [], Sharing(session()), {}
    for question in questions_of(session()):
        piles = question.piles
        if question.item or piles:
            counts = tally(piles)
            counts["owed"] = question.owed(piles)
            rows.append((question, counts, _waiting(question, piles), _groups(piles)))
            if owners := sharing.owners(question):
                mine[question.key] = len(_queue(rows[-1][2], owners, marker()))
    passes = unconfirmed_passes(session())
    folder = session().policy_folder
    return page("overview.html", rows=rows, mine=mine, passes=passes, folder=folder)


@pages.get("/<exercise>/<path:item>/all")
@up_to_date
def answers(exercise: str, item: str) -> str:
    question = question_named(exercise, item)
    piles, rubric = question.piles, question.rubric
    chosen, words = request.args.get("with", ""), request.args.get("find", "")
    shown = []
    for position, pile in enumerate(piles, 1):
        ticked = (name for mark in pile.marks for name in mark.ticked(rubric))
        has_words = words.strip().casefold() in pile.summary.preview.casefold()
        if has_words and chosen in ("", pile.progress, *ticked):
            shown.append((position, pile))
    scores = [pile.score for pile in piles if pile.score is not None for _ in pile.members]
    return page(
        "answers.html",
        words=words,
        mean=statistics.fmean(scores) if scores else None,
        question=question,
        shown=shown,
        chosen=chosen,
        tally=tally(piles),
        rubric=rubric,
        hints=question.hints(),
        display_of=Display,
    )


@pages.get("/<exercise>/<path:item>/together")
@up_to_date
def together(exercise: str, item: str) -> Response:
    question = question_named(exercise, item)
    if not (picked := request.args.getlist("with")):
        return redirect(question.address("mark.answers"))
    return redirect(question.address("mark.answer", alias=picked[0], **{"with": picked[1:]}))


@pages.get("/<exercise>/<path:item>/next")
@up_to_date
def next_unmarked(exercise: str, item: str) -> Response:
    """Redirect to the next pile to mark, leaving those that other markers have open until last."""
    question = question_named(exercise, item)
    review, piles = question.review, question.piles
    here = _position(piles, request.args.get("after"))
    in_turn = piles if here is None else piles[here + 1 :] + piles[: here + 1]
    waiting = _waiting(question, in_turn)
    if owners := Sharing(review).owners(question):
        # A marker who helps with another's queue stays in that one.
        whose = marker() if here is None else owners[piles[here].summary.group_key]
        if "help" in request.args:
            waiting.reverse()
        else:
            waiting = _queue(waiting, owners, request.args.get("of", whose))
    held = review.held_by_others(g.visitor, question.key)
    if not waiting:
        return redirect(url_for("mark.overview"))
    pile = min(waiting, key=lambda pile: pile.summary.group_key in held)
    review.hold(g.visitor, question.key, pile.summary.group_key)
    return redirect(question.address("mark.answer", alias=pile.members[0].alias))


@pages.get("/<exercise>/<path:item>/answer/<alias>")
@up_to_date
def answer(exercise: str, item: str, alias: str) -> str:
    question = question_named(exercise, item)
    review, key, piles, rubric = question.review, question.key, question.piles, question.rubric
    submission = question.submission(alias)
    pile = pile_of(key, submission, review.sheets)
    position = _position(piles, alias)
    if position is None:
        position, piles = len(piles), [*piles, pile]
    group = piles[position].members
    if "alone" not in request.args:
        pile.members = group
    # Answers picked from the list join the pile only if they have the same points and progress.
    picked = set(request.args.getlist("with")) - {one.alias for one in group}
    chosen = [other for other in piles if any(one.alias in picked for one in other.members)]
    also = [
        other
        for other in chosen
        if other.progress is pile.progress in (Progress.UNMARKED, Progress.MARKED)
        and Award.of(other.marks, rubric) == Award.of(pile.marks, rubric)
    ]
    pile.members = [*pile.members, *(one for other in also for one in other.members)]
    found, result = question.read_answer(submission)
    review.hold(g.visitor, key, pile.summary.group_key)
    failure = next((one for one in unexplained_failures(result) if one.task == question.task), None)
    scheme = question.item.scheme if question.item else ""
    prompt = prompt_of(question.exercise, question.item) if question.item else ""
    members = sorted(pile.members, key=lambda one: one is not submission)
    state = editor_state(question, members, found) | {
        "members": {one.alias: one.answers[key].digest for one in pile.members},
        "digest": found.digest,
        "lost": max(one.answers[key].lost for one in pile.members),
    }
    return page(
        "answer.html",
        question=question,
        pile=pile,
        group=group,
        also=also,
        left_out=len(chosen) - len(also),
        groups=_groups(piles),
        following=group[(group.index(submission) + 1) % len(group)],
        position=position + 1,
        piles=piles,
        is_held=pile.summary.group_key in review.held_by_others(g.visitor, key),
        answer=found,
        earlier=as_marked(question, submission, found),
        display=Display(submission),
        display_of=Display,
        result=result,
        failure=failure,
        scheme=rendering.markdown(scheme, lambda link: None, in_full=False),
        prompt=rendering.markdown(prompt, lambda link: None, in_full=False),
        state=state,
    )
