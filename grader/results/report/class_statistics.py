"""What the overviews say about a class as a whole."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from grader.results.model import CheckResult, Status, total
from grader.results.report.attention import Concern
from grader.results.report.overview import LETTERS, Mistake, Overview, signature

BINS = 10
# "Nearly everyone failed": at most this share passed, of at least this many who tried.
SUSPECT_SHARE = 0.2
SUSPECT_TRIES = 5


@dataclass(frozen=True)
class CheckRate:
    exercise: str
    position: int
    check: CheckResult
    passed: int
    failed: int
    not_started: int
    not_graded: int

    @property
    def graded(self) -> int:
        return self.passed + self.failed + self.not_started

    @property
    def share_failed(self) -> float:
        return self.failed / (self.graded or 1)

    @property
    def suspect(self) -> bool:
        tries = self.passed + self.failed
        return tries >= SUSPECT_TRIES and self.passed <= SUSPECT_SHARE * tries


@dataclass(frozen=True)
class ExerciseRates:
    name: str
    checks: list[CheckRate]
    """The hardest first."""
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


@dataclass(frozen=True)
class Figures:
    """The summary of a class, or of one section."""

    students: int
    absent: int
    excused: int
    """How many handed in, but are left out of the scores since they are excused."""
    is_automatic: bool
    """The scores are those of the checks alone."""
    scored: int
    full_marks: int
    mean: float | None
    median: float | None
    histogram: list[int]


def figures(students: Sequence[Overview], *, automatic: bool) -> Figures:
    present = [one for one in students if not one.absent]
    counted = [one for one in present if not one.excused]
    scores = (_checks_alone(one) if automatic else (one.score, one.max_score) for one in counted)
    shares = [score / most for score, most in scores if score is not None and most]
    return Figures(
        students=len(students),
        absent=len(students) - len(present),
        excused=len(present) - len(counted),
        is_automatic=automatic,
        scored=len(shares),
        full_marks=sum(share >= 1 for share in shares),
        mean=statistics.fmean(shares) if shares else None,
        median=statistics.median(shares) if shares else None,
        histogram=histogram(shares),
    )


def _checks_alone(one: Overview) -> tuple[float | None, float]:
    scores, maxima = zip(*one.automatic, (0, 0), strict=True)
    return total(scores), total(maxima) or 0


def by_section(students: Sequence[Overview]) -> dict[str, list[Overview]]:
    found: dict[str, list[Overview]] = defaultdict(list)
    for one in students:
        for section in one.sections:
            found[section].append(one)
    return dict(sorted(found.items()))


def histogram(values: Sequence[float]) -> list[int]:
    found = Counter(max(0, min(BINS - 1, int(round(value * BINS, 6)))) for value in values)
    return [found[index] for index in range(BINS)]


def pass_rates(
    students: Sequence[Overview],
    exercises: Sequence[str],
    checks: Mapping[str, Sequence[CheckResult]],
    *,
    automatic: bool,
) -> list[ExerciseRates]:
    outcomes: dict[str, list[tuple[str, float | None]]] = defaultdict(list)
    for one in students:
        scores = one.automatic if automatic else zip(one.scores, one.max_scores, strict=True)
        for name, statuses, (score, most) in zip(one.exercises, one.statuses, scores, strict=True):
            share = score / most if score is not None and most else None
            outcomes[name].append((statuses, None if name in one.excused else share))
    return [_rates(name, checks[name], outcomes[name]) for name in exercises if checks.get(name)]


def _rates(
    name: str, checks: Sequence[CheckResult], outcomes: list[tuple[str, float | None]]
) -> ExerciseRates:
    prefix, width = signature(checks), len(checks)
    comparable = [
        (statuses[len(prefix) :], share)
        for statuses, share in outcomes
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
        rates.append(CheckRate(name, index, check, passed, failed, not_started, not_graded))
    rates.sort(key=lambda rate: -rate.share_failed)
    known = [share for _, share in comparable if share is not None]
    mean_share = sum(known) / len(known) if known else None
    return ExerciseRates(name, rates, mean_share, len(outcomes) - len(comparable))


def hardest(rates: Sequence[ExerciseRates]) -> list[CheckRate]:
    """The check that most students failed in each task, the hardest first."""
    failed = [rate for exercise in rates for rate in exercise.checks if rate.failed]
    by_task: dict[tuple[str, str], CheckRate] = {}
    for rate in sorted(failed, key=lambda rate: (not rate.suspect, -rate.share_failed)):
        # A check that nearly everyone failed may be at fault itself, so each of those is listed.
        by_task.setdefault(
            (rate.exercise, rate.check.id if rate.suspect else rate.check.task), rate
        )
    return list(by_task.values())


def common_mistakes(students: Sequence[Overview]) -> list[list[tuple[Overview, Mistake]]]:
    """For each recognised mistake, who made it; the commonest first."""
    found: dict[tuple[str, str], list[tuple[Overview, Mistake]]] = defaultdict(list)
    for one in students:
        for mistake in one.mistakes:
            found[mistake.exercise, mistake.name].append((one, mistake))
    return sorted(found.values(), key=len, reverse=True)


def needing_a_person(students: Sequence[Overview]) -> list[tuple[Concern, list[Overview]]]:
    """Each cause with whom it concerns, the widest first."""
    found: dict[str, tuple[Concern, list[Overview]]] = {}
    for one in students:
        for concern in one.concerns:
            found.setdefault(concern.text, (concern, []))[1].append(one)
    return sorted(found.values(), key=lambda item: -len(item[1]))


def identical_files(students: Sequence[Overview]) -> list[tuple[list[str], list[Overview]]]:
    """Groups of students with identical code, each with its exercises, largest group first."""
    by_code: dict[tuple[str, str], list[Overview]] = defaultdict(list)
    for one in students:
        for name, digest in zip(one.exercises, one.digests, strict=True):
            if digest:
                by_code[name, digest].append(one)
    found: dict[tuple[str, ...], tuple[list[str], list[Overview]]] = {}
    for (name, _), alike in by_code.items():
        if len({one.group or one.student for one in alike}) > 1:
            found.setdefault(tuple(one.student for one in alike), ([], alike))[0].append(name)
    return sorted(found.values(), key=lambda item: (-len(item[1]), -len(item[0])))


def leaderboards(students: Sequence[Overview]) -> list[Leaderboard]:
    found: dict[tuple[str, str, str], list[tuple[Overview, float]]] = defaultdict(list)
    for one in students:
        for (exercise, name), entry in one.measured.items():
            if math.isfinite(entry.value):
                found[exercise, name, entry.unit].append((one, entry.value))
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
