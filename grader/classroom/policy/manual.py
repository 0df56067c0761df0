"""Adding the marks that people gave to one student's automatic result."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from grader.classroom.marking import Answer, Files, find_answer, is_same_answer, task_answer
from grader.classroom.policy.allocation import Recipient
from grader.classroom.policy.items import TASK, ItemKey
from grader.classroom.policy.marks import Mark, current_marks
from grader.classroom.policy.rubric import START, Rubric
from grader.course import Exercise, ManualItem
from grader.grading.staff_hints import unexplained_failures
from grader.results.model import (
    ExerciseResult,
    Location,
    ManualResult,
    Remark,
    RubricItem,
    total,
)
from grader.text import number

Basis = dict[str, float | str | None]
"""The score or answer that each override and hand-typed mark was first applied to."""


@dataclass(frozen=True)
class AgreedScore:
    """What the marks for one answer come to."""

    score: float | None
    problem: str = ""
    """For staff: why marks that exist give no score."""


def agreed_score(marks: Sequence[Mark], rubric: Rubric) -> AgreedScore:
    """The score that an answer's current `marks` agree on, or the reason why there is none."""
    scored = [(mark, score) for mark in marks if (score := mark.score(rubric)) is not None]
    if len({score for _, score in scored}) > 1:
        given = " and ".join(f"{number(score)} in {mark.place}" for mark, score in scored)
        return AgreedScore(None, f"has conflicting marks: {given}")
    for mark in marks:
        if mark.breakdown and rubric.disputed & {START, *mark.breakdown}:
            return AgreedScore(
                None, "is marked with a rubric item that two sheets score differently"
            )
        unknown = [mark.breakdown[name] for name in mark.ticked(rubric) - rubric.criteria.keys()]
        if None in unknown or (unknown and mark.points is None and START not in mark.breakdown):
            return AgreedScore(None, f"is marked with an id that no rubric has, in {mark.place}")
    for mark, score in scored:
        if score > rubric.most:
            return AgreedScore(
                None, f"has {number(score)} out of {number(rubric.most)} in {mark.place}"
            )
    return AgreedScore(scored[0][1] if scored else None)


def points_lost(result: ExerciseResult, task: str) -> float:
    """The points that the task's checks lost, which is the most that partial credit can add."""
    checks = [check for check in result.checks if check.task == task and not check.bonus]
    return round(sum(one.max_score - one.score for one in checks if one.score is not None), 6)


@dataclass(frozen=True)
class Marked:
    """A mark and the answer it was given for, which `basis` remembers if the row does not."""

    mark: Mark
    basis: Basis
    student: str

    def key(self, place: str = "") -> str:
        """The mark's key in the basis. It has the version, so editing the row reconfirms it."""
        mark = self.mark
        return f"{self.student}/{mark.exercise}/{mark.item}/{mark.version}{place}"

    def is_for(self, digest: str) -> bool:
        return is_same_answer(str(self.mark.answer or self.basis.get(self.key(), digest)), digest)

    def unrecorded(self, answer: Answer) -> Basis:
        """The basis entries for what the row omits: the answer's digest and the lines' anchors."""
        mark = self.mark
        found: Basis = {} if mark.answer else {self.key(): answer.digest}
        anchors = answer.anchors() if mark.line_comments and self.is_for(answer.digest) else {}
        lacking = mark.line_comments.keys() - mark.line_anchors.keys()
        return found | {self.key(place): anchors.get(place) for place in lacking}

    def comments_on(self, answer: Answer | None) -> tuple[list[str], dict[str, str]]:
        """The mark's general comments, and its line comments keyed by where the lines are now.

        A line comment becomes a general one that quotes the line if that line is gone, or if the
        answer has changed and several lines read the same.
        """
        mark, on_lines = self.mark, {}
        general = [mark.comment] * bool(mark.comment)
        if answer is None or not mark.line_comments:
            return general, mark.line_comments
        places = {anchor: place for place, anchor in answer.anchors().items()}
        is_same = self.is_for(answer.digest)
        for place, text in mark.line_comments.items():
            anchor = str(mark.line_anchors.get(place) or self.basis.get(self.key(place)) or "")
            is_found = anchor in places and (is_same or anchor.startswith("1/1 "))
            if is_found or (is_same and not anchor):
                on_lines[places.get(anchor, place)] = text
            else:
                line = f"`{anchor.split(None, 1)[-1]}`" if anchor else place.rpartition(", ")[2]
                general.append(f"On {line} of an earlier version: {text}")
        return general, on_lines


class HandMarking:
    def __init__(
        self,
        recipient: Recipient,
        rubrics: dict[ItemKey, Rubric],
        files: Files | None,
        basis: Basis,
        *,
        absent: bool,
    ) -> None:
        self._marks = [entry for entry in recipient.entries if isinstance(entry, Mark)]
        self._recipient, self._rubrics, self._files = recipient, rubrics, files
        self._basis, self._absent = basis, absent
        self.flags: list[str] = []
        self.basis_keys: set[str] = set()

    def added_to(self, result: ExerciseResult, exercise: Exercise) -> ExerciseResult:
        manual = [self._item(result, exercise, item) for item in exercise.settings.manual]
        tasks = {mark.item for mark in self._marks if mark.exercise == result.name}
        tasks -= {item.name for item in manual}
        owed = {
            TASK + failure.task
            for failure in (unexplained_failures(result) if self._recipient.credited else ())
            if ((result.name, TASK + failure.task), failure.id) in self._recipient.credited
        }
        partial = (
            self._partial(result, exercise, name, name in owed) for name in sorted(tasks | owed)
        )
        manual += filter(None, partial)
        if not manual:
            return result
        return replace(
            result,
            manual=manual,
            score=total([result.score, *(item.score for item in manual)]),
            max_score=round(result.max_score + sum(item.max_score for item in manual), 6),
        )

    def _item(self, result: ExerciseResult, exercise: Exercise, item: ManualItem) -> ManualResult:
        found = self._marked(result, exercise, item.name, item.title or item.name, item.points)
        if not item.bonus:
            return found
        title = f"{found.title} (extra credit, up to {number(item.points)})"
        return replace(found, title=title, max_score=0)

    def _partial(
        self, result: ExerciseResult, exercise: Exercise, name: str, is_owed: bool
    ) -> ManualResult | None:
        """The task's partial credit. If `is_owed`, a missing mark leaves it pending, not zero."""
        task, marks = name.removeprefix(TASK), self._current_marks((result.name, name))
        if marks and result.checks and all(check.task != task for check in result.checks):
            self.flags.append(f"{marks[0].place} is for {task}, which has no checks. Correct it.")
        lost = points_lost(result, task)
        if not (marks or is_owed) or not lost:
            return None
        title = f"Partial credit for {task}"
        found = ManualResult(name=name, title=title, score=None, max_score=0)
        found = self._marked(result, exercise, name, title, float("inf")) if marks else found
        if found.score is None and not any(mark.points is not None for mark in marks):
            if is_owed:
                self.flags.append(
                    f"Others whose {task} in {result.name} fails in the same way have partial "
                    "credit. Give it, or 0, in `grader review`."
                )
            else:
                found = replace(found, score=0)
        return replace(found, score=found.score and min(found.score, lost), max_score=0)

    def _marked(
        self, result: ExerciseResult, exercise: Exercise, name: str, title: str, most: float
    ) -> ManualResult:
        marks = self._current_marks((result.name, name))
        rubric = self._rubrics.get((result.name, name)) or Rubric(most)
        found = agreed_score(marks, rubric)
        unmarked = ManualResult(name=name, title=title, score=None, max_score=most)
        label = f"“{title}” in {result.name}"
        answer = self._answer(name, result, exercise) if marks else None
        marked = [Marked(mark, self._basis, self._recipient.id) for mark in marks]
        for one in marked:
            for key, value in one.unrecorded(answer).items() if answer else ():
                self.basis_keys.add(key)
                self._basis.setdefault(key, value)
        if found.problem:
            self.flags.append(f"{label} {found.problem}. Settle it in `grader review`.")
            return unmarked
        remarks = _remarks(marked, answer, result)
        if found.score is None and not name.startswith(TASK):
            # An item worth no points, or of a student who is surely absent, needs no marking.
            is_nothing = not most or (self._absent and result.score is not None)
            return replace(unmarked, score=0, comments=remarks) if is_nothing else unmarked
        if answer and not any(one.is_for(answer.digest) for one in marked):
            self.flags.append(
                f"The answer to {label} has changed since it was marked in {marks[0].place}. "
                "Confirm or change the mark in `grader review`."
            )
        fullest = max(marks, key=lambda mark: len(mark.ticked(rubric)))
        ticked = fullest.ticked(rubric)
        if not set(ticked) <= rubric.criteria.keys():
            self.flags.append(
                f"{label} is marked with a rubric item that is in no sheet, so it keeps its "
                "old points. Copy that marker's sheet into rubric/."
            )
        criteria = [RubricItem(one.text, one.points) for one in rubric.offered if one.id in ticked]
        if ticked and (adjustment := fullest.adjustment(rubric)):
            criteria.append(RubricItem("The marker's adjustment", adjustment))
        return replace(unmarked, score=found.score, rubric=criteria, comments=remarks)

    def _current_marks(self, key: ItemKey) -> list[Mark]:
        return current_marks([mark for mark in self._marks if mark.key == key])

    def _answer(self, name: str, result: ExerciseResult, exercise: Exercise) -> Answer | None:
        is_item = any(item.name == name for item in exercise.settings.manual)
        is_at_hand = self._files is not None if is_item else bool(result.own_sources)
        return answer_to(exercise, name, result, self._files or {}) if is_at_hand else None


def answer_to(exercise: Exercise, name: str, result: ExerciseResult, files: Files) -> Answer:
    """What a mark for `name` is about: the answer to that item, or that task's code."""
    for item in exercise.settings.manual:
        if item.name == name:
            return find_answer(exercise, item, files, result.sources.get(result.name))
    return task_answer(exercise, name.removeprefix(TASK), *result.own_sources)


def _remarks(marks: list[Marked], answer: Answer | None, result: ExerciseResult) -> list[Remark]:
    comments = [one.comments_on(answer) for one in marks]
    remarks = [Remark(text) for general, _ in comments for text in general]
    for _, on_lines in comments:
        for place, text in on_lines.items():
            location = _location(place, result)
            remarks.append(Remark(text if location else f"{place}: {text}", location))
    return list(dict.fromkeys(remarks))


def _location(place: str, result: ExerciseResult) -> Location | None:
    found = re.fullmatch(r"(.+?)(?:, cell (\d+))?, line (\d+)", place)
    for module, source in result.sources.items():
        if found and source.name == found[1]:
            starts = {str(cell): first for first, cell in source.cells}
            line = starts.get(found[2], 1) + int(found[3]) - 1
            if line <= source.text.count("\n") + 1 and source.where(line) == place:
                return Location(module, line)
    return None
