"""What there is to mark, and the state of one answer's mark as the page's script needs it."""

import functools
import secrets
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from flask import abort, url_for

from grader.apps.review.comments import Comments
from grader.apps.review.index import Submission
from grader.apps.review.mark_sheets import Award
from grader.apps.review.piles import Pile, Progress, pile_of, tally
from grader.apps.review.session import Session
from grader.apps.review.web import session
from grader.classroom.marking import Answer
from grader.classroom.policy.items import TASK
from grader.classroom.policy.manual import answer_to
from grader.classroom.policy.marks import Mark, credited_failures, current_marks
from grader.classroom.policy.rubric import START, Rubric, version_of
from grader.course import Exercise
from grader.grading.staff_hints import StaffHint, read_hints
from grader.results.model import ExerciseResult


class Question:
    """A `[[manual]]` item, or a task whose failing code staff look through."""

    def __init__(self, review: Session, exercise: Exercise, name: str) -> None:
        self.review, self.exercise = review, exercise
        self.key = exercise.name, name
        self.item = next((one for one in exercise.settings.manual if one.name == name), None)
        self.task = "" if self.item else name.removeprefix(TASK)
        self.title = (self.item.title or name) if self.item else f"Failing code in {self.task}"

    @property
    def rubric(self) -> Rubric:
        return self.review.sheets.rubric(self.key)

    @property
    def piles(self) -> list[Pile]:
        return self.review.piles(self.key)

    def marks_of(self, submission: Submission) -> list[Mark]:
        """All of its marks, including those that were overruled."""
        return self.review.sheets.marks(self.key).get(submission.id, [])

    def address(self, view: str, **values: Any) -> str:
        return url_for(view, exercise=self.key[0], item=self.key[1], **values)

    def submission(self, alias: str) -> Submission:
        submission = self.review.by_alias.get(alias)
        if not (submission and submission.recipients and self.key in submission.answers):
            abort(404, "This answer is no longer among the results.")
        return submission

    def read_answer(self, submission: Submission) -> tuple[Answer, ExerciseResult]:
        record = self.review.folder.record(submission.id)
        for result in record.automatic.exercises if record else ():
            if result.name == self.exercise.name:
                return answer_to(self.exercise, self.key[1], result, submission.files), result
        abort(404, "This answer is no longer among the results.")

    def hints(self) -> dict[str, StaffHint]:
        return read_hints(self.review.policy.rules.hints_path(self.exercise)) if self.task else {}

    def hint_for(self, submission: Submission) -> str:
        hint = self.hints().get(submission.answers[self.key].group_key)
        return hint.text if hint else ""

    def credited(self) -> set[str]:
        """The failures for which a group has partial credit. Their other members are owed it."""
        marks = self.review.sheets.marks(self.key).values() if self.task else ()
        return {failure for _, failure in credited_failures(marks)}

    def owed(self, piles: Sequence[Pile]) -> int:
        """How many unmarked submissions fail like a group with credit. They have no total yet."""
        credited = self.credited()
        alike = [pile for pile in piles if pile.summary.group_key in credited]
        return tally(alike)[Progress.UNMARKED]

    def item_uses(self) -> Counter[str]:
        """How many submissions have each rubric item ticked."""
        uses, rubric = Counter[str](), self.rubric
        for pile in self.piles:
            ticked = {name for mark in pile.marks for name in mark.ticked(rubric)}
            for name in ticked:
                uses[name] += len(pile.members)
        return uses

    def moved_by_start(self, points: float) -> int:
        """How many submissions would get another score if the rubric started from `points`."""
        now = self.rubric
        if not now.criteria:
            return 0
        start = replace(next(iter(now.criteria.values())), id=START, points=points, deleted=False)
        then = replace(now, criteria=now.criteria | {START: start})
        each = (current_marks(self.marks_of(one)) for pile in self.piles for one in pile.members)
        return sum(any(mark.score(now) != mark.score(then) for mark in own) for own in each)


def questions_of(review: Session) -> list[Question]:
    found = []
    for name in review.exercises:
        exercise = review.course.exercises[name]
        found += [Question(review, exercise, item.name) for item in exercise.settings.manual]
        tasks = {item for owner, item in review.by_item if owner == name and item.startswith(TASK)}
        order = {TASK + task: index for index, task in enumerate(exercise.tasks)}
        in_order = sorted(tasks, key=lambda task: (order.get(task, len(order)), task))
        found += [Question(review, exercise, task) for task in in_order]
    return found


def question_named(exercise: str, item: str) -> Question:
    for question in questions_of(session()):
        if question.key == (exercise, item):
            return question
    abort(404, "These results have no such question.")


def hint_versions(text: str) -> list[str]:
    """The hint's version in a list, which is empty if there is no hint to overwrite."""
    return [version_of("h", text)] if text else []


def scale_version(name: str, points: float) -> str:
    """A version token for the item's maximum, or for the points that the rubric starts from."""
    return version_of("r", name, float(points))


def editor_state(
    question: Question, members: Sequence[Submission], answer: Answer, seen: set[str] | None = None
) -> dict[str, Any]:
    """The state of the marking page, for its script. `answer` is the first member's.

    `seen` has the versions that an open page holds: `v…` for a mark, `r…` for the rubric or the
    maximum, and `h…` for a hint. A random `t…` token makes the page's next edit unique.
    """
    shown, rubric, piles = members[0], question.rubric, question.piles
    each = [pile_of(question.key, one, question.review.sheets) for one in members]
    pile, conflicts = each[0], [one for one in each if one.progress is Progress.CONFLICT]
    # A conflict is settled only on a page whose members all have that same conflict.
    is_shared = all(one.progress is Progress.CONFLICT and one.given == pile.given for one in each)
    versions = {mark.exact_version(rubric) for one in each for mark in one.marks}
    hint = question.hint_for(shown)
    if seen is None:
        # In a conflict, the page starts from no mark, so that no key settles it by accident.
        seen = {*hint_versions(hint), *(() if conflicts else versions)}
    base = [mark for mark in pile.marks if mark.exact_version(rubric) in seen]
    scale = scale_version("most", rubric.most), scale_version(START, rubric.start)
    used = Counter(mark.comment for other in piles for mark in other.marks if mark.comment)
    used.update(text for one in piles for mark in one.marks for text in mark.line_comments.values())
    uses = question.item_uses()
    return {
        "progress": Progress.CONFLICT if conflicts else pile.progress,
        "problem": pile.problem,
        "apart": [
            question.address("mark.answer", alias=one.members[0].alias)
            for one in (() if is_shared else conflicts)
        ],
        "mark": _described(shown, base, rubric, answer) if base else None,
        "marks": [_described(shown, [mark], rubric, answer) for mark in pile.marks],
        "lines": Comments.of(shown, pile.marks, answer).by_index(answer.places()),
        "seen": sorted(
            {*seen, *scale, f"t{secrets.token_hex(8)}"}.union(*rubric.versions.values())
        ),
        "versions": sorted(versions) if is_shared else [],
        "twin": _twin(question, pile) if pile.progress is Progress.UNMARKED else None,
        "is_owed": bool(question.owed([pile])),
        "most": question.item.points if question.item else None,
        "hint": {"text": hint, "versions": hint_versions(hint)},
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


def _twin(question: Question, pile: Pile) -> dict[str, Any] | None:
    """The most common mark in the pile's group, with only the line comments that are shared."""
    key, summary = question.key, pile.summary
    twins = [
        other
        for other in question.piles
        if other.summary.group_key == summary.group_key and other.progress is Progress.MARKED
    ]
    if not (twin := max(twins, key=lambda other: len(other.members), default=None)):
        return None
    found = _described(twin.members[0], twin.marks, question.rubric, None)
    # Line comments carry over only between identical answers, not code that merely fails alike.
    identical = [one for one in twin.members if one.answers[key].digest == summary.digest]
    marks = [current_marks(question.marks_of(one)) for one in identical]
    if marks and any(mark.line_comments for mark in marks[0]):
        answer, _ = question.read_answer(identical[0])
        comments = Comments.of(identical[0], marks[0], answer)
        shared = functools.reduce(Comments.shared_with, marks[1:], comments)
        found["lines"] = shared.by_index(answer.places())
    return found


def _described(
    submission: Submission, marks: Sequence[Mark], rubric: Rubric, answer: Answer | None
) -> dict[str, Any]:
    """Describe `marks`, which agree on the points, as a single mark for the page."""
    mark = max(marks, key=lambda one: one.score(rubric) is not None)
    comments = Comments.of(submission, marks, answer)
    return asdict(Award.of(marks, rubric)) | {
        "marker": mark.marker,
        "version": mark.exact_version(rubric),
        "comment": comments.general,
        "lines": comments.by_index(answer.places() if answer else ()),
    }
