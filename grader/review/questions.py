"""What there is to mark, and the state of one answer's mark as the page's script needs it."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

from flask import abort, url_for

from grader.course import Exercise, ManualItem
from grader.marking import Answer
from grader.policy.items import TASK, ItemKey
from grader.policy.marks import Mark
from grader.policy.rubric import START, Rubric
from grader.results.model import ExerciseResult
from grader.review.index import Submission, answer_to
from grader.review.piles import Pile, Progress
from grader.review.session import Session
from grader.text import number


@dataclass(frozen=True)
class Question:
    """A `[[manual]]` item, or a task whose failing code staff look through."""

    exercise: Exercise
    name: str
    item: ManualItem | None

    @property
    def key(self) -> ItemKey:
        return self.exercise.name, self.name

    @property
    def task(self) -> str:
        return "" if self.item else self.name.removeprefix(TASK)

    @property
    def title(self) -> str:
        return (self.item.title or self.name) if self.item else f"Failing code in {self.task}"

    def address(self, view: str, **values: Any) -> str:
        return url_for(view, exercise=self.exercise.name, item=self.name, **values)


def questions_of(review: Session) -> list[Question]:
    found = []
    for name in review.exercises:
        exercise = review.course.exercises[name]
        found += [Question(exercise, item.name, item) for item in exercise.settings.manual]
        tasks = {item for owner, item in review.by_item if owner == name and item.startswith(TASK)}
        order = {TASK + task: index for index, task in enumerate(exercise.tasks)}
        in_order = sorted(tasks, key=lambda task: (order.get(task, len(order)), task))
        found += [Question(exercise, task, None) for task in in_order]
    return found


def question_named(review: Session, exercise: str, item: str) -> Question:
    for question in questions_of(review):
        if question.key == (exercise, item):
            return question
    abort(404, "These results have no such question.")


def submission_at(review: Session, question: Question, alias: str) -> Submission:
    submission = review.index.by_alias.get(alias)
    if not (submission and submission.recipients and question.key in submission.answers):
        abort(404, "This answer is no longer among the results.")
    return submission


def read_answer(
    review: Session, question: Question, submission: Submission
) -> tuple[Answer, ExerciseResult]:
    record = review.folder.record(submission.id)
    for result in record.automatic.exercises if record else ():
        if result.name == question.exercise.name:
            return answer_to(review.course, question.key, result, submission.files), result
    abort(404, "This answer is no longer among the results.")


def tally(piles: Sequence[Pile]) -> Counter[str]:
    """How many submissions are at each stage, and how many in `all`."""
    counts: Counter[str] = Counter()
    for pile in piles:
        counts[pile.progress] += len(pile.members)
        counts["all"] += len(pile.members)
    return counts


def editor_state(
    review: Session, question: Question, pile: Pile, answer: Answer, own: Collection[str] = ()
) -> dict[str, Any]:
    """`own` holds the versions of the marks that the page has just saved."""
    rubric, piles = review.sheets.rubric(question.key), review.piles(question.key)
    by_submission = review.sheets.marks(question.key)
    is_conflict = pile.progress is Progress.CONFLICT
    scored = [mark for mark in pile.marks if mark.score(rubric) is not None] or pile.marks
    # In a conflict, the page builds only on its own mark, so that no key settles it by accident.
    base = [mark for mark in pile.marks if mark.version in own]
    base = base or ([] if is_conflict else [*scored, *pile.marks])
    everyones = {mark.version for one in pile.members for mark in by_submission.get(one.id, ())}
    twins = [
        other
        for other in piles
        if other.summary.group_key == pile.summary.group_key and other.progress is Progress.MARKED
    ]
    used = Counter(mark.comment for other in piles for mark in other.marks if mark.comment)
    used.update(text for one in piles for mark in one.marks for text in mark.line_comments.values())
    uses = Counter[str]()
    for other in piles:
        for name in {name for mark in other.marks for name in mark.ticked(rubric)}:
            uses[name] += len(other.members)
    places = answer.places()
    return {
        "progress": pile.progress,
        "problem": pile.problem,
        "mark": _described(_merged(base), rubric, places) if base else None,
        "marks": [_described(mark, rubric, places) for mark in pile.marks],
        "seen": sorted(own if own or is_conflict else everyones),
        "versions": sorted(everyones),
        "twin": _described(twins[0].marks[0], rubric, [])
        if twins and pile.progress is Progress.UNMARKED
        else None,
        "rubric": [
            {
                "id": one.id,
                "points": one.points,
                "text": one.text,
                "uses": uses[one.id],
                "disputed": one.id in rubric.disputed,
            }
            for one in rubric.offered
        ],
        "start": rubric.start,
        "start_disputed": START in rubric.disputed,
        "comments": [text for text, _ in used.most_common(200)],
        "tally": tally(piles),
    }


def _merged(marks: list[Mark]) -> Mark:
    """Markers who agree on the points may each have left a comment."""
    comments = dict.fromkeys(mark.comment for mark in marks if mark.comment)
    on_lines = {at: text for mark in marks[::-1] for at, text in mark.line_comments.items()}
    return replace(marks[0], comment="\n".join(comments), line_comments=on_lines)


def _described(mark: Mark, rubric: Rubric, places: list[str]) -> dict[str, Any]:
    score = mark.score(rubric)
    ticked = [name for name in mark.ticked(rubric) if name in rubric.criteria]
    lines = {places.index(at): text for at, text in mark.line_comments.items() if at in places}
    # A comment whose line has gone is not lost with the next save.
    moved = [f"{at}: {text}" for at, text in mark.line_comments.items() if at not in places]
    from_rubric = rubric.start + sum(rubric.criteria[name].points for name in ticked)
    is_by_rubric = ticked and score is not None and rubric.clamped(from_rubric) != score
    return {
        "marker": mark.marker,
        "points": score,
        "shown": "no points" if score is None else number(score),
        "ticked": ticked,
        "adjustment": round(score - from_rubric, 6) if is_by_rubric and score is not None else 0,
        "comment": "\n".join(filter(None, [mark.comment, *(moved if places else ())])),
        "lines": lines,
    }
