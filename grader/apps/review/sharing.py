"""Dividing a question's answers among the markers. Answers that are alike go to one of them."""

import itertools
import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import msgspec
from flask import g

from grader.apps.review.piles import Pile, Progress
from grader.apps.review.questions import Question
from grader.apps.review.session import Session
from grader.classroom.policy.roster import INSTRUCTOR
from grader.classroom.sheets import folded
from grader.errors import GraderError
from grader.files import write_whole
from grader.text import safe_id

Way = Literal["evenly", "section", "marker"]
_FORMAT = 1


class Marker(NamedTuple):
    id: str
    """The name of their sheet."""
    name: str
    spellings: set[str]
    sections: set[str]
    is_instructor: bool


class Division(msgspec.Struct):
    by: Way
    markers: list[str] = []
    given: dict[str, str] = {}
    """Each group of answers that there was when it was divided evenly, with its marker."""


class _Stored(msgspec.Struct):
    format: int = _FORMAT
    questions: dict[str, Division] = {}


def markers_of(review: Session) -> list[Marker]:
    """The roster's staff."""
    lms, found = review.policy.rules.lms, []
    for who, role, sections in review.policy.staff:
        label = safe_id(lms.label_of(who))
        # A server keeps the id that a person was first invited under.
        label = g.get("staff_ids", {}).get(label, label)
        spellings = {
            folded(text) for text in (label, who.name, who.email, *who.ids.values()) if text
        }
        is_instructor = role == INSTRUCTOR
        found.append(
            Marker(label, who.name or label, spellings, set(map(folded, sections)), is_instructor)
        )
    return found


class Sharing:
    def __init__(self, review: Session) -> None:
        self._path, self._stored = review.folder.staff / "sharing.json", _Stored()
        if self._path.exists():
            try:
                self._stored = msgspec.json.decode(self._path.read_bytes(), type=_Stored)
            except msgspec.DecodeError as error:
                raise GraderError(
                    f"{self._path} is damaged. Delete it, and divide again."
                ) from error
            if self._stored.format > _FORMAT:
                raise GraderError(
                    f"{self._path} was written by a newer numgrade. Upgrade to read it."
                )
        self._review = review

    @cached_property
    def markers(self) -> list[Marker]:
        return markers_of(self._review)

    def division(self, question: Question) -> Division | None:
        return self._stored.questions.get("/".join(question.key))

    def owners(self, question: Question) -> Mapping[str, str]:
        """Each group of answers with its marker, or with "" if none fits. Empty if not divided."""
        found: dict[str, str] = {}
        if division := self.division(question):
            for pile in question.piles:
                if (group := pile.summary.group_key) not in found:
                    # Work that came later is spread by its hash.
                    among = self._candidates(division, pile) or [""]
                    spread = among[zlib.crc32(group.encode()) % len(among)]
                    found[group] = division.given.get(group, spread)
        return found

    def divide(self, question: Question, by: Way | None, markers: Sequence[str]) -> None:
        """Evenly shares out what is left to mark. With None, anyone takes any answer."""
        self._stored.questions.pop(key := "/".join(question.key), None)
        if by:
            self._stored.questions[key] = division = Division(by, list(markers) * (by == "evenly"))
            if by == "evenly":
                division.given = _evenly(question.piles, markers)
        write_whole(self._path, msgspec.json.encode(self._stored), private=True)

    def _candidates(self, division: Division, pile: Pile) -> list[str]:
        students = [student for one in pile.members for student in one.recipients]
        if division.by == "section":
            sections = {folded(name) for student in students for name in student.sections}
            places = {place for name in sections for place in self._by_section.get(name, ())}
            return [self.markers[place].id for place in sorted(places)]
        if division.by == "marker":
            for named in (student.marker for student in students if student.marker):
                return [self._by_spelling.get(folded(named)) or safe_id(named)]
        return division.markers

    @cached_property
    def _by_section(self) -> dict[str, list[int]]:
        """Each section's markers, by their place in `markers`."""
        found = defaultdict(list)
        for place, one in enumerate(self.markers):
            for name in one.sections:
                found[name].append(place)
        return found

    @cached_property
    def _by_spelling(self) -> dict[str, str]:
        """If a spelling fits several markers, the first on the roster wins."""
        return {text: one.id for one in reversed(self.markers) for text in one.spellings}


def _evenly(piles: Sequence[Pile], markers: Sequence[str]) -> dict[str, str]:
    left = (pile.summary.group_key for pile in piles if pile.progress is not Progress.MARKED)
    given = dict(zip(dict.fromkeys(left), itertools.cycle(markers)))
    done = {pile.summary.group_key: pile.marks[0].marker for pile in piles if pile.marks}
    return done | given
