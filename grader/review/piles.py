"""One item's answers, sorted into piles that are each marked once."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from grader.policy.items import ItemKey
from grader.policy.manual import agreed_score, basis_key
from grader.policy.marks import Mark, current_marks
from grader.policy.rubric import Rubric
from grader.review.index import AnswerSummary, Submission


class Progress(StrEnum):
    UNMARKED = "unmarked"
    MARKED = "marked"
    CONFLICT = "conflict"
    CHANGED = "changed"
    """The answer is no longer the one that was marked."""


@dataclass
class Pile:
    """Answers that are alike, and that have the same mark or none."""

    summary: AnswerSummary
    marks: list[Mark]
    """The first member's current marks."""
    score: float | None
    progress: Progress
    problem: str
    members: list[Submission] = field(default_factory=list)


def piles_of(
    key: ItemKey, submissions: Sequence[Submission], marks: dict[str, list[Mark]], rubric: Rubric
) -> list[Pile]:
    """The largest groups come first. Marking an answer does not move it."""
    sizes = Counter(submission.answers[key].group_key for submission in submissions)
    first: dict[str, int] = {}
    piles: dict[object, Pile] = {}
    for submission in submissions:
        pile = pile_of(key, submission, marks, rubric)
        if pile.summary.is_explained and not pile.marks:
            continue
        first.setdefault(pile.summary.group_key, len(first))
        given = frozenset(
            (mark.score(rubric), frozenset(mark.ticked(rubric)), mark.comment)
            for mark in pile.marks
        )
        same = piles.setdefault((pile.summary.group_key, pile.progress, given), pile)
        if same is not pile:
            same.members.append(submission)
    return sorted(
        piles.values(),
        key=lambda pile: (-sizes[pile.summary.group_key], first[pile.summary.group_key]),
    )


def pile_of(
    key: ItemKey, submission: Submission, marks: dict[str, list[Mark]], rubric: Rubric
) -> Pile:
    """A pile of one."""
    summary = submission.answers[key]
    if not (own := current_marks(marks.get(submission.id, ()))):
        return Pile(summary, [], None, Progress.UNMARKED, "", [submission])
    found = agreed_score(own, rubric)
    student = submission.recipients[0].id
    marked = {
        mark.answer or submission.basis.get(basis_key(student, mark), summary.digest)
        for mark in own
    }
    if found.problem:
        progress = Progress.CONFLICT
    elif found.score is None:
        progress = Progress.UNMARKED
    else:
        progress = Progress.MARKED if summary.digest in marked else Progress.CHANGED
    return Pile(summary, own, found.score, progress, found.problem, [submission])
