"""Adding the marks that people gave to one student's automatic result."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from grader.course import Exercise
from grader.marking import Files, find_answer, task_answer
from grader.policy.items import TASK, ItemKey
from grader.policy.marks import Mark, current_marks
from grader.policy.rubric import START, Rubric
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
"""What lay under each override and hand-typed mark when it was first applied."""


@dataclass(frozen=True)
class AgreedScore:
    """What the marks for one answer come to."""

    score: float | None
    problem: str = ""
    """For staff: why marks that exist give no score."""


def agreed_score(marks: Sequence[Mark], rubric: Rubric) -> AgreedScore:
    """`marks` are the current ones. Markers who agree on the points are not in conflict."""
    scored = [(mark, score) for mark in marks if (score := mark.score(rubric)) is not None]
    if len({score for _, score in scored}) > 1:
        given = " and ".join(f"{number(score)} in {mark.place}" for mark, score in scored)
        return AgreedScore(None, f"has conflicting marks: {given}")
    for mark in marks:
        if mark.breakdown and rubric.disputed & {START, *mark.breakdown}:
            return AgreedScore(
                None, "is marked with a rubric item that two sheets score differently"
            )
        if any(
            worth is None and name not in rubric.criteria for name, worth in mark.breakdown.items()
        ):
            return AgreedScore(None, f"is marked with an id that no rubric has, in {mark.place}")
    for mark, score in scored:
        if score > rubric.most:
            return AgreedScore(
                None, f"has {number(score)} out of {number(rubric.most)} in {mark.place}"
            )
    return AgreedScore(scored[0][1] if scored else None)


def points_lost(result: ExerciseResult, task: str) -> float:
    """The most that partial credit can add."""
    checks = [check for check in result.checks if check.task == task and not check.bonus]
    return round(sum(one.max_score - one.score for one in checks if one.score is not None), 6)


class HandMarking:
    def __init__(
        self,
        marks: Sequence[Mark],
        rubrics: dict[ItemKey, Rubric],
        files: Files | None,
        basis: Basis,
        student: str,
        *,
        absent: bool,
    ) -> None:
        self._marks, self._rubrics, self._files = marks, rubrics, files
        self._basis, self._student, self._absent = basis, student, absent
        self.flags: list[str] = []
        self.basis_keys: set[str] = set()

    def added_to(self, result: ExerciseResult, exercise: Exercise) -> ExerciseResult:
        manual = [
            self._marked(result, exercise, item.name, item.title or item.name, item.points)
            for item in exercise.settings.manual
        ]
        tasks = {mark.item for mark in self._marks if mark.exercise == result.name}
        tasks -= {item.name for item in manual}
        manual += filter(None, (self._partial(result, exercise, name) for name in sorted(tasks)))
        if not manual:
            return result
        return replace(
            result,
            manual=manual,
            score=total([result.score, *(item.score for item in manual)]),
            max_score=round(result.max_score + sum(item.max_score for item in manual), 6),
        )

    def _partial(
        self, result: ExerciseResult, exercise: Exercise, name: str
    ) -> ManualResult | None:
        task, marks = name.removeprefix(TASK), self._current_marks((result.name, name))
        if marks and result.checks and all(check.task != task for check in result.checks):
            self.flags.append(f"{marks[0].place} is for {task}, which has no checks. Correct it.")
        lost = points_lost(result, task)
        if not marks or not lost:
            return None
        found = self._marked(result, exercise, name, f"Partial credit for {task}", float("inf"))
        if found.score is None and not any(mark.points is not None for mark in marks):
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
        if found.problem:
            self.flags.append(f"{label} {found.problem}. Settle it in `grader review`.")
            return unmarked
        if found.score is None and not name.startswith(TASK):
            # There is nothing to mark, unless it is in doubt whether the student is absent.
            is_nothing = not most or (self._absent and result.score is not None)
            return (
                replace(unmarked, score=0, comments=_remarks(marks, result))
                if is_nothing
                else unmarked
            )
        if self._has_changed(marks, result, exercise):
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
        return replace(
            unmarked, score=found.score, rubric=criteria, comments=_remarks(marks, result)
        )

    def _current_marks(self, key: ItemKey) -> list[Mark]:
        return current_marks([mark for mark in self._marks if mark.key == key])

    def _has_changed(self, marks: list[Mark], result: ExerciseResult, exercise: Exercise) -> bool:
        name, source = marks[0].item, result.sources.get(result.name)
        item = next((item for item in exercise.settings.manual if item.name == name), None)
        if item and self._files is not None:
            now = find_answer(exercise, item, self._files, source).digest
        elif not item and source:
            now = task_answer(exercise, name.removeprefix(TASK), source).digest
        else:
            return False
        marked = set()
        for mark in marks:
            if not mark.answer:
                self.basis_keys.add(key := basis_key(self._student, mark))
                self._basis.setdefault(key, now)
            marked.add(mark.answer or self._basis[key])
        return now not in marked


def basis_key(student: str, mark: Mark) -> str:
    """It holds the mark's version, so that editing the row confirms it afresh."""
    return f"{student}/{mark.exercise}/{mark.item}/{mark.version}"


def _remarks(marks: list[Mark], result: ExerciseResult) -> list[Remark]:
    remarks = [Remark(mark.comment) for mark in marks if mark.comment]
    for mark in marks:
        for place, text in mark.line_comments.items():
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
