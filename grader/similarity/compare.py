"""Comparing a class's submissions with each other and with the reference."""

import functools
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from grader.course.model import Course, Exercise, read_source
from grader.parallel import forked_map, usable_jobs
from grader.similarity.fragments import Fragments
from grader.similarity.ranking import Hashes, Index
from grader.source import SourceFile, Work
from grader.submissions import Submission, Wanted
from grader.text import count

REFERENCE = "(reference solution)"
Answer = list[tuple[SourceFile, Fragments]]


@dataclass(frozen=True)
class Match:
    exercise: str
    share: float
    evidence: float


@dataclass(frozen=True)
class Pair:
    first: Submission
    second: Submission | None
    """None for the reference."""
    matches: list[Match]

    @property
    def names(self) -> tuple[str, str]:
        return self.first.id, self.second.id if self.second else REFERENCE

    @property
    def strength(self) -> float:
        return sum(match.share * match.evidence for match in self.matches)


class Comparison:
    def __init__(
        self,
        course: Course,
        exercises: Sequence[Exercise],
        submissions: Sequence[Submission],
        least_share: float,
        jobs: int | None,
    ) -> None:
        self.course = course
        self.submissions = submissions
        self.wanted = {exercise.name: exercise.tasks for exercise in exercises}
        by_id = {submission.id: submission for submission in submissions}
        self._work = functools.lru_cache(2)(lambda id: by_id[id].read(self.wanted))
        self.notes: list[str] = []
        self.indexes: dict[str, Index] = {}
        read = self._read_all(jobs)
        self.notes += [note for _, notes in read for note in notes]
        self.with_code = sum(any(map(len, hashes.values())) for hashes, _ in read)
        # Every stub is given, since one notebook can hold several exercises.
        given = _hashes(Fragments(read_source(one.stub)) for one in course.exercises.values())
        matches = defaultdict(list)
        for name in self.wanted:
            answers = [hashes[name] for hashes, _ in read]
            reference = _hashes(found for _, found in self.answer(None, name))
            self._note_widespread(name, answers, np.setdiff1d(reference, given))
            self.indexes[name] = Index([*answers, reference], given)
            for found in self.indexes[name].overlaps(least_share):
                matches[found.first, found.second].append(Match(name, found.share, found.evidence))
        authors = [*submissions, None]
        self.pairs = [
            Pair(submissions[first], authors[second], sorted(found, key=lambda m: -m.evidence))
            for (first, second), found in sorted(matches.items())
        ]
        self.pairs.sort(key=lambda pair: -round(pair.strength, 6))

    def answer(self, author: Submission | None, exercise: str) -> Answer:
        if author is None:
            path = self.course.exercises[exercise].reference
            source = SourceFile(path.name, read_source(path))
            return [(source, Fragments(source.text))]
        return _answer(self._work(author.id), exercise, self.course.exercises)

    def _read_all(self, jobs: int | None) -> list[tuple[dict[str, Hashes], list[str]]]:
        read = functools.partial(_read, self.wanted, frozenset(self.course.exercises))
        processes = usable_jobs(jobs, len(self.submissions) // 25)
        return list(forked_map(read, self.submissions, processes))

    def _note_widespread(self, name: str, answers: Sequence[Hashes], reference: Hashes) -> None:
        """Discounting what most of the class wrote must not hide a leak to most of the class."""
        if not len(reference):
            return
        alike = sum(np.isin(reference, answer).mean() >= 0.9 for answer in answers)
        if alike >= 3 and alike >= sum(map(bool, map(len, answers))) / 5:
            self.notes.insert(
                0,
                f"{name}: {count(int(alike), 'submission')} hold nearly all of the reference "
                "solution. It has leaked, or there is only one way to write it.",
            )


def _read(
    wanted: Wanted, exercises: Collection[str], submission: Submission
) -> tuple[dict[str, Hashes], list[str]]:
    work = submission.read(wanted)
    answers = {name: _answer(work, name, exercises) for name in wanted}
    notes = [f"{submission.id} is not compared: {reason}" for reason in work.unclear.values()]
    notes += [
        f"{submission.id}: only the parts of {source.name} that are valid Python are compared."
        for answer in answers.values()
        for source, found in answer
        if not found.complete
    ]
    hashes = {name: _hashes(found for _, found in answer) for name, answer in answers.items()}
    return hashes, list(dict.fromkeys(notes))


def _answer(work: Work, exercise: str, exercises: Collection[str]) -> Answer:
    """The exercise's file and the helper files that it imports."""
    answer: Answer = []
    names = [exercise] if exercise in work.modules else []
    for name in names:
        found = _fragments(work.modules[name].text)
        answer.append((work.modules[name], found))
        names += sorted(found.imports.intersection(work.modules).difference(names, exercises))
    return answer


_fragments = functools.lru_cache(maxsize=64)(Fragments)


def _hashes(files: Iterable[Fragments]) -> Hashes:
    return np.fromiter({fragment for found in files for fragment in found.lines}, np.int64)
