"""What the overviews say about a class as a whole."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from grader.report.overview import LETTERS, Mistake, Overview, signature
from grader.results.model import CheckResult, Status

BINS = 10
# "Nearly everyone failed": at most this share passed, of at least this many who tried.
SUSPECT_SHARE = 0.2
SUSPECT_TRIES = 5


@dataclass(frozen=True)
class CheckRate:
    exercise: str
    check: CheckResult
    passed: int
    failed: int
    not_started: int
    not_graded: int

    @property
    def graded(self) -> int:
        return self.passed + self.failed + self.not_started

    @property
    def suspect(self) -> bool:
        tries = self.passed + self.failed
        return tries >= SUSPECT_TRIES and self.passed <= SUSPECT_SHARE * tries


@dataclass(frozen=True)
class ExerciseRates:
    name: str
    checks: list[CheckRate]
    mean_share: float | None
    """The mean score as a share of the points."""
    other_checks: int
    """How many students were graded with another list of checks, and are left out here."""


@dataclass(frozen=True)
class Leaderboard:
    exercise: str
    name: str
    unit: str
    places: list[tuple[int, Overview, float]]


def shares(students: Sequence[Overview]) -> list[float]:
    """Each known score as a share of its maximum, in rising order."""
    return sorted(
        one.score / one.max_score for one in students if one.score is not None and one.max_score
    )


def histogram(values: Sequence[float]) -> list[int]:
    found = Counter(max(0, min(BINS - 1, int(round(value * BINS, 6)))) for value in values)
    return [found[index] for index in range(BINS)]


def pass_rates(
    students: Sequence[Overview],
    exercises: Sequence[str],
    checks: Mapping[str, Sequence[CheckResult]],
) -> list[ExerciseRates]:
    outcomes: dict[str, list[tuple[str, float | None]]] = defaultdict(list)
    for one in students:
        for name, statuses, score in zip(one.exercises, one.statuses, one.scores, strict=True):
            outcomes[name].append((statuses, score))
    return [_rates(name, checks[name], outcomes[name]) for name in exercises if checks.get(name)]


def _rates(
    name: str, checks: Sequence[CheckResult], outcomes: list[tuple[str, float | None]]
) -> ExerciseRates:
    prefix, width = signature(checks), len(checks)
    comparable = [
        (statuses[len(prefix) :], score)
        for statuses, score in outcomes
        if statuses.startswith(prefix)
    ]
    letters = "".join([row for row, _ in comparable])
    rates = []
    for index, check in enumerate(checks):
        column = letters[index::width]
        passed, not_started, not_graded = (
            column.count(LETTERS[status])
            for status in (Status.PASSED, Status.NOT_STARTED, Status.NOT_GRADED)
        )
        failed = len(column) - passed - not_started - not_graded
        rates.append(CheckRate(name, check, passed, failed, not_started, not_graded))
    scores = [score for _, score in comparable if score is not None]
    possible = len(scores) * sum(check.max_score for check in checks)
    mean_share = sum(scores) / possible if possible else None
    return ExerciseRates(name, rates, mean_share, len(outcomes) - len(comparable))


def common_mistakes(students: Sequence[Overview]) -> list[tuple[Mistake, list[Overview]]]:
    """Each recognised mistake with who made it, the commonest first."""
    found: dict[tuple[str, str], tuple[Mistake, list[Overview]]] = {}
    for one in students:
        for mistake in one.mistakes:
            found.setdefault((mistake.exercise, mistake.name), (mistake, []))[1].append(one)
    return sorted(found.values(), key=lambda item: -len(item[1]))


def needing_a_person(students: Sequence[Overview]) -> list[tuple[str, list[Overview]]]:
    """Each reason with whom it concerns, the widest first."""
    found: dict[str, list[Overview]] = defaultdict(list)
    for one in students:
        for reason in one.attention:
            found[reason].append(one)
    return sorted(found.items(), key=lambda item: -len(item[1]))


def leaderboards(students: Sequence[Overview]) -> list[Leaderboard]:
    found: dict[tuple[str, str, str], list[tuple[Overview, float]]] = defaultdict(list)
    for one in students:
        for entry in one.entries:
            if math.isfinite(entry.value):
                found[entry.exercise, entry.name, entry.unit].append((one, entry.value))
    boards = []
    for (exercise, name, unit), entries in found.items():
        entries.sort(key=lambda entry: entry[1], reverse=unit != "seconds")
        ranks: dict[float, int] = {}
        places = [
            (ranks.setdefault(value, position), one, value)
            for position, (one, value) in enumerate(entries, 1)
        ]
        boards.append(Leaderboard(exercise, name, unit, places))
    return boards
