"""Comparing a class's submissions with each other and with the reference."""

import functools
import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from grader.classroom.marking.finding import stubs_of
from grader.classroom.policy.entries import Choice, chosen_files
from grader.classroom.similarity.copies import Copy, Digest, whole_copies, without_repeats
from grader.classroom.similarity.fragments import Fragments
from grader.classroom.similarity.ranking import Index, Overlap
from grader.classroom.submissions import Submission, wanted_by
from grader.course import Course, Exercise
from grader.course.work import SourceFile, Work
from grader.grading.pool import forked_map, usable_jobs
from grader.text import count

REFERENCE = "(reference solution)"
Code = list[tuple[SourceFile, Fragments]]
Author = Submission | None
"""None stands for the reference."""
_fragments = functools.lru_cache(maxsize=64)(Fragments)


def name_of(author: Author) -> str:
    return author.id if author else REFERENCE


@dataclass(frozen=True)
class Match:
    exercise: str
    share: float
    evidence: float


@dataclass(frozen=True)
class Pair:
    first: Submission
    second: Author
    matches: list[Match]

    @property
    def names(self) -> tuple[str, str]:
        return self.first.id, name_of(self.second)

    @property
    def strength(self) -> float:
        return sum(match.share * match.evidence for match in self.matches)


@dataclass(frozen=True)
class SharedAnswer:
    """A group's answer to one exercise."""

    exercise: str
    original: Author
    """The author whose version the others are compared with."""
    copies: list[tuple[Author, Match]]
    identical: list[list[Submission]]
    """The sets of members whose text is the same, letter for letter; the largest first."""
    fragments: int


@dataclass(frozen=True)
class Group:
    """Three or more who have the same answer, or nearly. The reference may be one of them."""

    students: list[Submission]
    has_reference: bool
    answers: list[SharedAnswer] = field(default_factory=list)

    @property
    def strength(self) -> tuple[int, int]:
        same_text = max((len(same) for one in self.answers for same in one.identical), default=0)
        return same_text, len(self.students) * sum(answer.fragments for answer in self.answers)


class Comparison:
    def __init__(
        self,
        course: Course,
        exercises: Sequence[Exercise],
        submissions: Sequence[Submission],
        choices: Sequence[Choice],
        least_share: float,
        jobs: int | None,
    ) -> None:
        self.course = course
        self.submissions = submissions
        self.least_share = least_share
        self.exercises = [exercise.name for exercise in exercises]
        self.indexes: dict[str, Index] = {}
        self._authors: list[Author] = [*submissions, None]
        self._wanted = wanted_by(course)
        by_id = {submission.id: submission for submission in submissions}

        def work(id: str) -> Work:
            return by_id[id].inspect(self._wanted, chosen_files(choices, id, self.exercises)).work

        self._work = functools.lru_cache(2)(work)
        # Code from any stub is discounted, since one notebook can hold several exercises.
        self._stubs = {
            name: Fragments("\n".join(stubs_of(one))) for name, one in course.exercises.items()
        }
        self.given = {piece for stub in self._stubs.values() for piece in stub.lines}
        processes = usable_jobs(jobs, len(submissions) // 25)
        read = list(forked_map(self._read, submissions, processes))
        self.notes = [note for _, notes in read for note in notes]
        self.with_code = sum(any(one.text for one in digests) for digests, _ in read)
        self._groups: dict[tuple[int, ...], Group] = {}
        matches = defaultdict(list)
        for position, name in enumerate(self.exercises):
            answers = [*(digests[position] for digests, _ in read), self._digest(None, name)]
            for found in self._compare(name, answers):
                matches[found.first, found.second].append(Match(name, found.share, found.evidence))
        self.groups = sorted(self._groups.values(), key=lambda group: group.strength, reverse=True)
        self.pairs = [
            Pair(
                submissions[first], self._authors[second], sorted(found, key=lambda m: -m.evidence)
            )
            for (first, second), found in sorted(matches.items())
        ]
        self.pairs.sort(key=lambda pair: -round(pair.strength, 6))

    def answer(self, author: Author, exercise: str) -> Code:
        """The exercise's files and the helper files that they import."""
        found = self.course.exercises[exercise]
        # Compare the code as it would run: without provided modules or a notebook's test cells.
        work = self._work(author.id) if author else found.reference_work()
        own = [
            name
            for path, file in work.answers.get(exercise, {}).items()
            if not found.is_as_handed_out(path, file.content)
            for name in found.module_names(path)[:1]
        ]
        work = found.prepare(work) if author or own else work
        helpers = work.modules.keys() - {*self.course.exercises, *found.provided_modules}
        answer: Code = []
        names = list(dict.fromkeys([exercise] * found.has_main + own))
        names = names if exercise in work.modules else []
        for name in names:
            fragments = _fragments(work.modules[name].text)
            answer.append((work.modules[name], fragments))
            names += sorted((fragments.imports & helpers).difference(names))
        return answer

    def _compare(self, name: str, answers: Sequence[Digest]) -> list[Overlap]:
        """Adds this exercise's groups, and returns its pairs."""
        self._note_widespread(name, answers)
        sets = whole_copies(answers, self.least_share)
        groups = [copies for copies in sets if len(copies) > 2]
        for copies in groups:
            self._add_group(name, copies, answers)
        index = self.indexes[name] = Index(without_repeats(answers, groups))
        # Pairs within a group are left out as redundant. But a group of most of the class may only
        # share lecture code, so its pairs stay unless they are exact copies.
        group_of = {
            copy.author: number
            for number, copies in enumerate(groups)
            for copy in copies
            if 2 * len(copies) <= len(answers) or copy.share == 1
        }
        pairs = {
            (found.first, found.second): found
            for found in index.overlaps(self.least_share)
            if group_of.get(found.first, -1) != group_of.get(found.second, -2)
        }
        for copies in sets:
            first, second, *others = sorted(copy.author for copy in copies)
            if not others and answers[first].text == answers[second].text:
                evidence = index.weight(answers[first].fragments)
                pairs.setdefault((first, second), Overlap(first, second, 1, evidence))
        return list(pairs.values())

    def _add_group(self, name: str, copies: list[Copy], answers: Sequence[Digest]) -> None:
        members = tuple(sorted(copy.author for copy in copies))
        students = [author for at in members if (author := self._authors[at])]
        by_text = defaultdict(list)
        for at, student in zip(members, students, strict=False):
            by_text[answers[at].text].append(student)
        identical = sorted((same for same in by_text.values() if same[1:]), key=len, reverse=True)
        others = [
            (self._authors[copy.author], Match(name, copy.share, copy.shared)) for copy in copies
        ]
        answer = SharedAnswer(name, others[0][0], others[1:], identical, copies[0].shared)
        group = Group(students, has_reference=len(students) < len(members))
        self._groups.setdefault(members, group).answers.append(answer)

    def _note_widespread(self, name: str, answers: Sequence[Digest]) -> None:
        """Note if many have the reference's code, a leak that ranking would discount as common."""
        *students, reference = (answer.fragments for answer in answers)
        if not len(reference):
            return
        alike = sum(np.isin(reference, answer).mean() >= 0.9 for answer in students)
        if alike >= 3 and alike >= sum(map(bool, map(len, students))) / 5:
            self.notes.insert(
                0,
                f"{name}: {count(int(alike), 'submission')} hold nearly all of the reference "
                "solution. It has leaked, or there is only one way to write it.",
            )

    def _read(self, submission: Submission) -> tuple[list[Digest], list[str]]:
        unclear = self._work(submission.id).unclear
        notes = [
            f"{submission.id} is not compared: {unclear[name]}"
            for name in self.exercises
            if name in unclear
        ]
        notes += [
            f"{submission.id}: only the parts of {source.name} that are valid Python are compared."
            for name in self.exercises
            for source, found in self.answer(submission, name)
            if not found.complete
        ]
        digests = [self._digest(submission, name) for name in self.exercises]
        return digests, list(dict.fromkeys(notes))

    def _digest(self, author: Author, exercise: str) -> Digest:
        answer, tasks = self.answer(author, exercise), self._stubs[exercise].definitions
        kinds = self.course.exercises[exercise].task_kinds.values()
        own = {piece for _, found in answer for piece in found.lines} - self.given
        text = "\n".join(source.text for source, _ in answer).strip()
        # Code that was pasted beside the untouched tasks, as from a lecture, is no answer.
        in_tasks = (
            piece in own and line in found.definitions[task]
            for _, found in answer
            for task in tasks.keys() & found.definitions.keys()
            for piece, lines in found.lines.items()
            for line in lines
        )
        return Digest(
            np.array(sorted(own), np.int64),
            hashlib.sha256(text.encode("utf-8", "replace")).digest() if text else b"",
            not tasks or "variable" in kinds or any(in_tasks),
        )
